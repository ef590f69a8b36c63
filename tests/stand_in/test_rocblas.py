"""`--installed` and doctor against the real rocBLAS, for GPUs and for folders of kernels."""

import shutil

import pytest

from tests.stand_in import machine

GPUS = [
    "gfx906",
    "gfx90a",
    "gfx90c",
    "gfx942",
    "gfx1030",
    "gfx1031",
    "gfx1100",
    "gfx1103",
    "gfx1201",
]
VARIABLE = "ROCBLAS_TENSILE_LIBPATH"
# In each, gfx1100's files are put into these subfolders; "." is the folder itself.
LAYOUTS = {
    "flat": (["."], []),
    "in its subfolder": (["gfx1100"], []),
    "in both": ([".", "gfx1100"], []),
    "beside its empty subfolder": (["."], ["gfx1100"]),
    "beside another's empty subfolder": (["."], ["gfx1030"]),
    "in another's subfolder": (["gfx1030"], []),
    "one level down": (["library"], []),
    "two levels down": (["rocblas/library"], []),
    "nowhere": ([], []),
}


@pytest.fixture
def ask(debian, gfxctl, tmp_path):
    """Whether rocBLAS takes a product, and what `check --installed` and doctor say."""

    def run(gpu, env):
        root = machine.machine(tmp_path / f"machine{len(list(tmp_path.iterdir()))}", [gpu])
        (real,) = debian.ask([{"machine": root, "env": env, "gemm": True}])
        ours = [
            debian.gfxctl(root, *line.split(), "--json", env=env)
            for line in ("check native --for rocblas --installed", "doctor")
        ]
        return real.get("gemm", False), ours[0]["result"]["verdicts"][0], ours[1]["result"]

    return run


def _agree(works, verdict, doctor):
    assert verdict["basis"] == "measured", verdict
    assert (verdict["status"] != "unsupported") == works, verdict
    assert doctor["verdict"]["works"] == ("yes" if works else "no"), doctor["verdict"]


@pytest.mark.parametrize("gpu", GPUS)
def test_each_gpu(ask, gpu):
    _agree(*ask(gpu, {}))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_folder_that_the_variable_names(ask, debian, tmp_path, layout):
    (own,) = (debian.root / debian.libraries[1:]).glob("rocblas/*/library")
    filled, empty = LAYOUTS[layout]
    for name in (".", *filled, *empty):
        (tmp_path / "kernels" / name).mkdir(parents=True, exist_ok=True)
    for file in own.iterdir():
        if "gfx1100" in file.name or "gfx" not in file.name:
            for name in filled:
                (tmp_path / "kernels" / name / file.name).symlink_to(
                    f"/{file.relative_to(debian.root)}"
                )
    _agree(*ask("gfx1100", {VARIABLE: str(tmp_path / "kernels")}))


@pytest.mark.parametrize("value", ["", "/nowhere", "/usr/lib/x86_64-linux-gnu/rocblas"])
def test_a_variable_that_names_no_kernels(ask, value):
    works, verdict, doctor = ask("gfx1100", {VARIABLE: value})
    _agree(works, verdict, doctor)
    assert (works, VARIABLE in doctor["verdict"]["next"]) == (False, True)


def test_kernels_that_were_copied_under_another_gpus_name(ask, debian, tmp_path):
    (own,) = (debian.root / debian.libraries[1:]).glob("rocblas/*/library")
    (tmp_path / "kernels").mkdir()
    for file in own.iterdir():
        if "gfx1102" in file.name or "gfx" not in file.name:
            shutil.copy(file, tmp_path / "kernels" / file.name.replace("gfx1102", "gfx1103"))
    _agree(*ask("gfx1103", {VARIABLE: str(tmp_path / "kernels")}))
