import os
import shutil
import threading

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.diagnosis.checks.parallel import run_checks
from gfxctl.diagnosis.examined.stack import GpuStack
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.errors import InputError
from gfxctl.host.system import System
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair
from tests.binary.samples import kpack_archive, kpack_library, library, tensile_files, under, write
from tests.host.trees import Tree
from tests.reports.patients import (
    LT,
    SITE,
    WHEEL,
    examine,
    inquiry_on,
    machine,
    problems,
    with_wheel,
)

GFX_VERSION = "HSA_OVERRIDE_GFX_VERSION"


def only(report, code):
    (finding,) = (each for each in report.findings if each.code == code)
    return finding


@pytest.mark.parametrize("targets", [["gfx942"] * 8, ["gfx1100"], ["gfx1030"], ["gfx1201"], []])
def test_a_healthy_machine_raises_no_warning(tmp_path, targets):
    report = examine(with_wheel(machine(tmp_path, *targets).rocm("6.4.2")))
    assert (problems(report), report.exit_code) == ([], 0)
    statuses = {check.name: check.status for check in report.checks}
    assert (statuses["pytorch"] == "skipped") == (not targets)


def test_the_real_machines_raise_no_warning(shared):
    folders = sorted((shared / "machines").iterdir())
    assert len(folders) >= 8
    for folder in folders:
        assert problems(examine(Tree(folder))) == [], folder.name


@pytest.mark.parametrize(
    ("driver", "other", "severity"),
    [(None, [], "error"), (None, ["gfx1100"], "warning"), ("vfio-pci", ["gfx1100"], "info")],
)
def test_a_card_without_a_driver(tmp_path, driver, other, severity):
    report = examine(machine(tmp_path, *other).card(0x73BF, driver=driver))
    finding = only(report, "driver-missing")
    assert (finding.severity, finding.target) == (severity, "gfx1030")
    assert report.exit_code == (severity == "error")


@pytest.mark.parametrize("mark", [".dockerenv", "run/.containerenv"])
def test_a_container_without_kfd_gets_the_flags(tmp_path, mark):
    tree = Tree(tmp_path).gpu("gfx942").devices(kfd=False).file(mark)
    finding = only(examine(tree), "kfd-access")
    assert finding.severity == "error"
    assert finding.fix == "Start the container with `--device /dev/kfd --device /dev/dri`."


@pytest.mark.parametrize(
    ("without", "mark", "severity"),
    [([128, 129], ".dockerenv", "error"), ([129], ".dockerenv", "info"), ([129], "a", "warning")],
)
def test_missing_render_nodes(tmp_path, without, mark, severity):
    tree = Tree(tmp_path).gpu("gfx942").gpu("gfx942").devices(without=without).file(mark)
    finding = only(examine(tree), "kfd-access")
    assert finding.severity == severity
    assert "/dev/dri/renderD129" in finding.message


def test_a_job_that_was_given_some_gpus_is_healthy(tmp_path):
    assert problems(examine(Tree(tmp_path).gpu("gfx90a").unreadable_gpu().devices())) == []


def test_a_job_that_was_given_none_is_not(tmp_path):
    report = examine(Tree(tmp_path).unreadable_gpu().devices())
    assert problems(report) == [("kfd-access", "error")]


@pytest.fixture
def closed(tmp_path, monkeypatch):
    """A machine whose /dev/kfd this user may not open, which files cannot show to root."""
    tree = machine(tmp_path, "gfx942")
    kfd = tree.root / "dev/kfd"
    kfd.chmod(0o660)
    if os.getuid() == 0:
        os.chown(kfd, -1, 109)
    monkeypatch.setattr(System, "can_open", lambda self, path: path != "/dev/kfd")
    return tree.file("etc/group", f"render:x:{kfd.stat().st_gid}:bo\n"), kfd.stat().st_gid


def test_the_owning_group_is_named(closed):
    tree, gid = closed
    finding = only(examine(tree, USER="al"), "kfd-access")
    assert f"/dev/kfd, owned by the group render ({gid})" in finding.message
    assert "usermod -a -G render" in finding.fix
    assert "usermod" not in only(examine(tree, USER="bo"), "kfd-access").fix
    assert f"--group-add {gid}" in only(examine(tree.file(".dockerenv")), "kfd-access").fix


@pytest.mark.parametrize(
    "mark", [("dev/dxg", ""), ("proc/sys/kernel/osrelease", "6.6.87-microsoft-standard-WSL2")]
)
@pytest.mark.parametrize("gpus", [0, 1])
def test_wsl_gets_no_advice_on_kfd(tmp_path, mark, gpus):
    tree = Tree(tmp_path).gpu("gfx1201") if gpus else Tree(tmp_path)
    report = examine(tree.devices(kfd=False).file(*mark).file(".dockerenv"))
    assert not any("kfd" in each.message + each.fix for each in report.findings)


@pytest.mark.parametrize(
    ("env", "severity", "words"),
    [
        ({"ROCR_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "1"}, "error", "leaves 1, then"),
        ({"HIP_VISIBLE_DEVICES": "2"}, "error", "leaves none"),
        ({"HIP_VISIBLE_DEVICES": ""}, "error", "leaves none"),
        ({"ROCR_VISIBLE_DEVICES": "0,2"}, "warning", "ends at '2'"),
        ({"HIP_VISIBLE_DEVICES": "0", "CUDA_VISIBLE_DEVICES": "1"}, "info", "is ignored"),
    ],
)
def test_visibility_variables(tmp_path, env, severity, words):
    finding = only(examine(machine(tmp_path, "gfx90a", "gfx90a"), **env), "visibility-masks")
    assert finding.severity == severity
    assert words in finding.message
    assert f"unset {list(env)[-1]}" in finding.fix


@pytest.mark.parametrize(
    ("order", "env", "command"),
    [
        (("gfx1036", "gfx1100"), {}, "export HIP_VISIBLE_DEVICES=1"),
        (("gfx1100", "gfx1036"), {}, "export HIP_VISIBLE_DEVICES=0"),
        (("gfx1100", "gfx1036", "gfx1201"), {}, "export HIP_VISIBLE_DEVICES=0,2"),
        (("gfx1100", "gfx1036"), {"ROCR_VISIBLE_DEVICES": "1,0"}, "export HIP_VISIBLE_DEVICES=1"),
        (("gfx1100", "gfx1036"), {"HIP_VISIBLE_DEVICES": "1"}, "export HIP_VISIBLE_DEVICES=0"),
        (("gfx1100", "gfx1036"), {"ROCR_VISIBLE_DEVICES": "1"}, "export ROCR_VISIBLE_DEVICES=0"),
    ],
)
def test_the_index_that_hides_an_igpu_is_this_machines(tmp_path, order, env, command):
    tree = with_wheel(machine(tmp_path, *order))
    report = examine(tree, **env)
    assert problems(report) == [("igpu-beside-dgpu", "error")]
    assert report.findings[0].fix.endswith(f"`{command}`")
    name, value = command.removeprefix("export ").split("=")
    assert problems(examine(tree, **{**env, name: value})) == []


def test_an_igpu_that_the_software_covers_is_fine(tmp_path):
    both = (*WHEEL, "gfx1036")
    assert problems(examine(with_wheel(machine(tmp_path, "gfx1036", "gfx1100"), both, both))) == []


def test_an_igpu_that_rocm_does_not_cover(tmp_path):
    report = examine(machine(tmp_path, "gfx1036", "gfx1100").rocm("6.4.2"))
    assert problems(report) == [("igpu-beside-dgpu", "warning")]


@pytest.mark.parametrize("value", ["", "gfx1030", "1030", "10.3", '"10.3.0"', "10.3.0 "])
def test_a_malformed_override(tmp_path, value):
    report = examine(machine(tmp_path, "gfx1031"), **{GFX_VERSION: value})
    assert problems(report) == [("override-malformed", "error")]
    assert ("10.3.0 is gfx1030" in report.findings[0].message) == (value not in ("", "10.3"))


@pytest.mark.parametrize(
    ("target", "value", "expected"),
    [
        ("gfx90a", "10.3.0", [("override-wrong", "error")]),
        ("gfx90a", "9.4.2", [("override-wrong", "error")]),
        ("gfx1100", "12.0.1", [("override-wrong", "error")]),
        ("gfx1010", "10.3.0", [("override-wrong", "error")]),
        ("gfx1103", "11.0.0", [("override-wrong", "warning")]),
        ("gfx1100", "11.0.0", [("override-unneeded", "warning")]),
        ("gfx1031", "10.3.0", []),
    ],
)
def test_override_pairs(tmp_path, target, value, expected):
    assert (
        problems(examine(with_wheel(machine(tmp_path, target)), **{GFX_VERSION: value})) == expected
    )


def test_an_override_that_the_software_has_outgrown(tmp_path):
    both = (*WHEEL, "gfx1031")
    report = examine(
        with_wheel(machine(tmp_path, "gfx1031"), both, both), **{GFX_VERSION: "10.3.0"}
    )
    assert problems(report) == [("override-unneeded", "warning")]


def test_an_override_to_a_target_that_the_software_lacks(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1100"))
    finding = only(examine(tree, **{GFX_VERSION: "11.0.1"}), "no-kernel-image")
    assert finding.fix.endswith(f"`unset {GFX_VERSION}`")


def test_an_override_that_also_hits_a_second_gpu(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1201", "gfx1032"))
    finding = only(examine(tree, **{GFX_VERSION: "10.3.0"}), "override-wrong")
    assert (finding.severity, finding.target) == ("error", "gfx1201")
    assert finding.fix.endswith(f"export {GFX_VERSION}_2=10.3.0`")
    assert problems(examine(tree, **{f"{GFX_VERSION}_2": "10.3.0"})) == []


def test_an_override_for_the_cpus_node(tmp_path):
    report = examine(machine(tmp_path, "gfx1031"), **{f"{GFX_VERSION}_0": "10.3.0"})
    assert "1 (gfx1031)" in only(report, "override-wrong").fix


def test_gfx_version_ofs():
    assert [gfx_version_of(name) for name in ("gfx90a", "gfx1201")] == ["9.0.10", "12.0.1"]
    assert judge_pair("gfx1201", "gfx1250", Catalog()).status == "bad"
    assert judge_pair("gfx1200", "gfx1201", Catalog()).status == "unreported"


def suggestions(report):
    return [each.fix for each in report.findings if f"export {GFX_VERSION}" in each.fix]


def test_an_override_is_suggested_as_unofficial(tmp_path):
    (fix,) = suggestions(examine(with_wheel(machine(tmp_path, "gfx1031"))))
    assert "unofficial" in fix
    assert fix.endswith(f"`export {GFX_VERSION}=10.3.0`")


@pytest.mark.parametrize("target", ["gfx1010", "gfx1103", "gfx1150", "gfx906"])
def test_no_override_is_suggested_for_a_bad_pair(tmp_path, target):
    report = examine(with_wheel(machine(tmp_path, target)))
    assert (report.exit_code, suggestions(report)) == (1, [])


def test_no_override_is_suggested_unless_every_library_has_the_stand_in(tmp_path):
    assert not suggestions(examine(with_wheel(machine(tmp_path / "a", "gfx1031"), rocblas=LT)))
    tree = with_wheel(machine(tmp_path / "b", "gfx1151"), hipblaslt=("gfx942",))
    assert not suggestions(examine(tree))
    tree = with_wheel(machine(tmp_path / "c", "gfx1031"))
    write(tree.root / SITE, {"ext/_C.so": library(["gfx942"])})
    assert not suggestions(examine(tree))


@pytest.mark.parametrize(
    ("target", "version", "expected"),
    [
        ("gfx1250", "7.2.0", [("gpu-not-covered", "error")]),
        ("gfx950", "6.2.0", [("gpu-not-covered", "error")]),
        ("gfx1031", "6.4.2", [("rocblas-tensile-missing", "warning")]),
        ("gfx1030", "6.4.2", []),
        ("gfx1399", "6.4.2", []),
    ],
)
def test_what_a_rocm_covers(tmp_path, target, version, expected):
    assert problems(examine(machine(tmp_path, target).rocm(version))) == expected


@pytest.mark.parametrize(("target", "count"), [("gfx1031", 0), ("gfx942", 1)])
def test_the_installed_kernels_outrank_the_data(tmp_path, target, count):
    tree = machine(tmp_path, target).rocm("6.4.2")
    write(tree.root / "opt/rocm/lib/rocblas/library", tensile_files("gfx1031"))
    assert problems(examine(tree)) == [("rocblas-tensile-missing", "error")] * count


@pytest.mark.parametrize(
    ("env", "is_mixed"),
    [
        ({}, False),
        ({"ROCM_PATH": "/opt/rocm-6.4.2", "LD_LIBRARY_PATH": "/opt/rocm-6.4.2/lib"}, False),
        ({"ROCM_PATH": "/opt/rocm", "LD_LIBRARY_PATH": "/a:/opt/rocm-6.4.2/lib"}, True),
        ({"LD_LIBRARY_PATH": "/opt/rocm-6.4.2/lib"}, True),
        ({"ROCM_PATH": "/opt/rocm", "PATH": "/opt/rocm-6.4.2/bin"}, True),
    ],
)
def test_several_rocm_versions(tmp_path, env, is_mixed):
    tree = machine(tmp_path, "gfx942").rocm("7.2.0").rocm("6.4.2", "/opt/rocm-6.4.2")
    finding = only(examine(tree.file("opt/rocm-6.4.2/bin/hipcc"), **env), "mixed-rocm-versions")
    assert finding.severity == ("warning" if is_mixed else "info")
    assert all(version in finding.message for version in ("7.2.0", "6.4.2"))


def test_a_wheels_own_rocm_clashes_only_through_the_loader(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx942").rocm("7.2.0"))
    assert problems(examine(tree)) == []
    clash = examine(tree, LD_LIBRARY_PATH="/opt/rocm/lib")
    assert problems(clash) == [("mixed-rocm-versions", "warning")]


@pytest.mark.parametrize(
    ("value", "expected", "mended"),
    [
        ("gfx942;gfx1100", None, None),
        ("gfx942 gfx11-generic", None, None),
        ("gfx942", ("arch-list-omits-gpu", "warning"), "gfx942;gfx1100"),
        ("gfx942,gfx1100", ("list-separator", "warning"), "gfx942;gfx1100"),
        ("GFX1100", ("invalid-target-id", "error"), "gfx1100"),
        ('"gfx1100"', ("invalid-target-id", "error"), "gfx1100"),
        ("gfx1100\r", ("invalid-target-id", "error"), "gfx1100"),
        ("gfx1100:xnack+", ("invalid-target-id", "error"), None),
        ("gfx1100;gfx90a;gfx90a:xnack+", ("invalid-target-id", "error"), None),
        ("11.0.0", ("invalid-target-id", "error"), None),
        ("gfx1100;gfx943", ("invalid-target-id", "warning"), None),
        ("", ("no-gpu-at-build", "warning"), None),
    ],
)
def test_the_list_of_targets(tmp_path, value, expected, mended):
    report = examine(machine(tmp_path, "gfx1100"), PYTORCH_ROCM_ARCH=value)
    assert problems(report) == ([expected] if expected else [])
    assert not mended or report.findings[0].fix.endswith(f"PYTORCH_ROCM_ARCH='{mended}'`")


def test_a_cuda_build(tmp_path):
    tree = machine(tmp_path, "gfx1100").pytorch("2.9.1+cu128", cuda="12.8")
    assert problems(examine(tree)) == [("pytorch-not-rocm", "error")]
    assert problems(examine(tree.card(0x2684, vendor=0x10DE))) == []


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ("own", ("no-kernel-image", "error")),
        ("rocblas", ("rocblas-tensile-missing", "error")),
        ("hipblaslt", ("hipblaslt-unsupported", "warning")),
        ("aotriton", ("attention-unsupported", "warning")),
    ],
)
def test_each_part_of_pytorch_must_hold_the_gpu(tmp_path, part, expected):
    report = examine(with_wheel(machine(tmp_path, "gfx90a", "gfx942"), **{part: ("gfx90a",)}))
    assert problems(report) == [expected]
    assert report.findings[0].target == "gfx942"


def test_a_few_files_built_for_other_gpus_are_normal(tmp_path):
    own = library(WHEEL, WHEEL, ["gfx942", "gfx1031"])
    assert problems(examine(with_wheel(machine(tmp_path / "a", "gfx1100"), own))) == []
    report = examine(with_wheel(machine(tmp_path / "b", "gfx1031"), own))
    assert "next to no code" in only(report, "no-kernel-image").message


def test_code_for_the_other_xnack_setting(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx90a"), ("gfx90a:xnack+",))
    assert problems(examine(tree)) == [("xnack-mismatch", "error")]
    assert problems(examine(tree, HSA_XNACK="1")) == []


def test_an_unreadable_library_is_no_yes_and_no_no(tmp_path):
    report = examine(with_wheel(machine(tmp_path, "gfx942"), library(WHEEL)[:300]))
    assert (problems(report), report.exit_code) == ([("unreadable", "warning")], 3)


def split_wheel(folder, target, archives, rocm="7.14.0"):
    own = kpack_library("torch_hip", "../.kpack/torch_@GFXARCH@.kpack")
    tree = with_wheel(machine(folder, target), own, label=f"2.12.0+rocm{rocm}")
    write(tree.root / SITE / "torch/.kpack", archives)
    return tree


@pytest.mark.parametrize("installed", [[], ["gfx942"], ["gfx942", "gfx1100"]])
def test_a_device_package(tmp_path, installed):
    archives = {f"torch_{t}.kpack": kpack_archive({"torch_hip#0": [t]}) for t in installed}
    report = examine(split_wheel(tmp_path, "gfx1100", archives))
    if "gfx1100" in installed:
        assert problems(report) == []
    else:
        assert problems(report) == [("device-package-missing", "error")]
        assert "install 'torch[device-gfx1100]==2.12.0+rocm7.14.0'" in report.findings[0].fix


@pytest.mark.parametrize(
    ("rocm", "severities"), [("7.14.0", ["error"]), ("10.0.0", ["warning"]), ("10.1.0", [])]
)
def test_a_stub_archive_shadows_the_full_one_in_some_releases(tmp_path, rocm, severities):
    full = kpack_archive({f"torch_hip#{index}": ["gfx90a"] for index in range(99)})
    archives = {"torch_gfx90a.kpack": full, "torch_gfx90a:xnack-.kpack": kpack_archive({})}
    report = examine(split_wheel(tmp_path, "gfx90a", archives, rocm))
    assert problems(report) == [("xnack-mismatch", severity) for severity in severities]


def test_extensions(tmp_path):
    tree = machine(tmp_path, "gfx1201")
    files = {
        "good/_C.so": library(WHEEL),
        "host/_C.so": library(),
        "deep/jit/module.abi3.so": library(["gfx942"]),
        **under("both", {"a.so": library(["gfx942"]), "b.so": library(WHEEL)}),
    }
    write(tree.root / SITE, files)
    found = {f.message.split()[0]: f.severity for f in examine(tree).findings}
    assert found == {"deep": "error", "both": "warning"}


@pytest.mark.parametrize(
    "python", ["/venv/bin/python", "/venv", "{root}/venv/bin/python", "python"]
)
def test_ways_to_name_a_python(tmp_path, python):
    tree = with_wheel(machine(tmp_path, "gfx906"))
    report = examine(tree, python.format(root=tree.root), VIRTUAL_ENV="/other", PATH="/venv/bin")
    assert only(report, "no-kernel-image").target == "gfx906"


def test_a_python_outside_the_sysroot(tmp_path):
    other = with_wheel(Tree(tmp_path / "elsewhere")).root
    report = examine(machine(tmp_path, "gfx906"), f"{other}/venv/bin/python")
    assert problems(report) == [("no-kernel-image", "error"), ("rocblas-tensile-missing", "error")]


def test_a_system_python_has_only_its_own_versions_packages(tmp_path):
    tree = machine(tmp_path, "gfx942").file("usr/bin/python3.11").file("usr/bin/python3.12")
    tree.link("usr/bin/python3", "python3.12").pytorch("2.9.1+cpu", venv="/usr/local")
    tree.file("usr/lib/python3/dist-packages/a.py")
    assert examine(tree, "/usr/bin/python3").pytorch_version == "2.9.1+cpu"
    assert examine(tree, "/usr/bin/python3.11").pytorch_version is None


def test_a_pytorch_installed_for_development(tmp_path):
    tree = machine(tmp_path, "gfx942").pytorch("2.13.0a0", hip="7.2.1", venv="/src")
    tree.file(f"{SITE}/easy-install.pth", "import os\n/src/lib/python3.12/site-packages\n")
    assert examine(tree).pytorch_version == "2.13.0a0"


@pytest.mark.parametrize("python", ["", "/nowhere/python", "/p/shims/python", "/bin/ls", "/etc"])
def test_what_is_no_python(tmp_path, python):
    tree = machine(tmp_path).file("p/shims/python").file("bin/ls").file("etc/a")
    with pytest.raises(InputError, match=r"sys\.executable"):
        examine(tree, python)


def test_no_link_leads_out_of_the_sysroot(tmp_path):
    outside = write(tmp_path / "outside", {"_C.so": library(["gfx906"])})
    tree = machine(tmp_path, "gfx942").link(f"{SITE}/a", outside)
    assert examine(tree.link(f"{SITE}/b/_C.so", outside / "_C.so")).findings == ()


def test_a_check_that_crashes_or_hangs_does_not_stop_the_rest(tmp_path):
    release = threading.Event()

    def crashes(stack):
        yield Diagnosis("early", "info", "Seen first.", "None.")
        raise ValueError("boom")

    checks = {"hangs": lambda s: release.wait() and (), "crashes": crashes, "passes": lambda s: ()}
    results, findings = run_checks(GpuStack(inquiry_on(machine(tmp_path)), None), checks, 1.0)
    release.set()
    assert [each.status for each in results] == ["failed", "failed", "ok"]
    assert [(f.check, f.code) for f in findings] == [
        *(("hangs", "check-failed"), ("crashes", "check-failed"), ("crashes", "early"))
    ]
    assert "in time" in findings[0].message
    assert "ValueError: boom" in findings[1].message


def test_cannot_tell_names_the_part_that_was_not_found(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1100"))
    for folder in [*tmp_path.glob("**/torch/lib/rocblas")]:
        shutil.rmtree(folder)
    verdict = examine(tree).verdict
    assert verdict.works == "unknown"
    assert "no GPU code that it could read for PyTorch's rocBLAS." in verdict.message
