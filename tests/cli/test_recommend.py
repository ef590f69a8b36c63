"""`gfxctl recommend`. tests/installs has the same commands run by pip and uv."""

import csv
import datetime
import re
import shlex

import pytest

from gfxctl.data.rows import data_date

STABLE = "https://stable.repo.amd.com/rocm/whl-next/"


@pytest.fixture
def recommend(gfxctl):
    """The JSON result, for Linux unless the arguments say otherwise."""

    def run(arguments, code=0, env=None):
        words = shlex.split(arguments)
        os = [] if "--os" in words or "--from" in words else ["--os", "linux"]
        done = gfxctl("recommend", *words, *os, "--json", env=env)
        assert done.code == code, done.err
        result = done.json["result"]
        assert (result["command"] is None) == (code != 0)
        return result

    return run


def standings(result):
    return [each["standing"] for each in result["targets"]]


def venv(tmp_path, version):
    (tmp_path / "venv").mkdir()
    (tmp_path / "venv/pyvenv.cfg").write_text(f"home = /usr/bin\nversion_info = {version}\n")
    return {"VIRTUAL_ENV": tmp_path / "venv"}


def test_stdout_is_the_command_alone(gfxctl):
    done = gfxctl("recommend", "pytorch", "RX 9070 XT", "--rocm", "10.2", "--os", "linux")
    assert done.out == (
        f'python -m pip install --index-url {STABLE} "torch[device-gfx1201]==2.15.0+rocm10.2.0" '
        '"torchvision[device-gfx1201]==0.29.2+rocm10.2.0" "torchaudio==2.11.1+rocm10.2.0"\n'
    )
    assert "Radeon RX 9070 XT (gfx1201): official." in done.err
    assert "amdgpu driver 31.40.1 to 31.70.0" in done.err
    assert "Instinct" not in done.err
    assert f"The data is from {data_date()}." in done.err


def test_the_researched_cases(recommend, shared):
    with (shared / "research/install-cases.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    words = {
        "published, reported wrong": "broken",
        "old index or nightly": "published",
        "documented by vLLM": "official",
    }
    for row in rows:
        gpus = re.sub(r" \(.*\)", "", row["gpu"]).replace("beside a Raphael iGPU", "gfx1036")
        has_none = row["command"].startswith("none")
        result = recommend(f"{row['framework']} {gpus} --os {row['os']}", code=int(has_none))
        assert [each["target"] for each in result["targets"]] == row["target"].split(";")
        assert standings(result) == words.get(row["standing"], row["standing"]).split(";"), gpus
        if row["framework"] == "vllm":  # vLLM's page has this pinned form beside the floating one
            assert "--extra-index-url https://wheels.vllm.ai/rocm/0." in result["command"]
            assert result["command"].startswith("python3.12 -m venv")
        elif row["target"] == "gfx906":  # ours adds the companions and the local version
            assert result["command"].startswith(row["command"].removesuffix('"') + '+rocm6.3"')
        elif not has_none:
            assert result["command"] == row["command"]


@pytest.mark.parametrize(
    ("arguments", "first", "standing"),
    [
        ("pytorch gfx942 --rocm 7.14", "torch[device-gfx942]==2.12.0+rocm7.14.1", "official"),
        ("pytorch gfx942 --rocm 7.14.0", "torch[device-gfx942]==2.12.0+rocm7.14.0", "official"),
        ("pytorch gfx942 --pytorch 2.11", "torch[device-gfx942]==2.11.0+rocm10.0.0", "official"),
        ("pytorch gfx1100 --pytorch 2.9", "torch==2.9.1+rocm6.4", "published"),
        ("pytorch gfx1100 --pytorch 2.9.0", "torch==2.9.0+rocm6.4", "published"),
        ("pytorch gfx1100 --pytorch 2.8.0+rocm6.3", "torch==2.8.0+rocm6.3", "published"),
        (
            "pytorch gfx942 --pytorch 2.12.0+rocm7.14.0",
            "torch[device-gfx942]==2.12.0+rocm7.14.0",
            "official",
        ),
        ("torch@2.8.0+rocm6.3 gfx1100", "torch==2.8.0+rocm6.3", "published"),
        ("pytorch gfx1100 --rocm 7.2.4", "torch==2.14.1+rocm7.2", "published"),
        ("pytorch gfx1100 --pytorch 2.10", "torch==2.10.0+rocm7.1", "published"),
        ("pytorch gfx1100 --python 3.10", "torch[device-gfx1100]==2.14.0+rocm10.1.0", "official"),
        ("pytorch gfx908 --rocm 10.2", "torch[device-gfx908]==2.15.0+rocm10.2.0", "published"),
        # PyPI has the plugin of 0.12.1, but not the pjrt package that it requires.
        ("jax gfx1151", "jax-rocm10-plugin==0.12.0.*", "published"),
        ("jax gfx942 --rocm 10.0", "jax-rocm10-plugin==0.11.2.*", "published"),
        ("pytorch gfx908", "torch[device-gfx908]==2.13.0+rocm10.0.0", "official"),
        ("pytorch gfx1010", "torch[device-gfx1010]==2.13.0+rocm10.0.0", "published"),
        ("pytorch gfx1250", "torch[device-gfx1250]==2.14.0+rocm10.1.0", "published"),
        ("pytorch gfx906", "torch==2.7.0+rocm6.3", "published"),
        ("pytorch gfx900", "torch==2.9.1+rocm6.3", "published"),
        ("pytorch gfx90c", "torch[device-gfx90c]==2.16.0a0+rocm10.3.0a20261101", "nightly"),
        (
            "pytorch gfx90a:xnack+ --rocm 10.2",
            "torch[device-gfx90a]==2.15.0+rocm10.2.0",
            "official",
        ),
        ("jax@0.11.1 gfx942 --rocm 10.1", "rocm[libraries,device-gfx942]==10.1.0", "official"),
        ("jax gfx942 --python 3.11", "rocm[libraries,device-gfx942]==7.14.1", "official"),
        ("rocm@10.0 gfx1031", "rocm[libraries,device-gfx1031]==10.0.0", "published"),
        ("vllm gfx1100 --rocm 7.0.2", "vllm==0.18.0+rocm700", "official"),
    ],
)
def test_the_newest_build_within_the_limits(recommend, arguments, first, standing):
    result = recommend(arguments)
    assert (result["requirements"][0], standings(result)) == (first, [standing])


def test_several_gpus_get_the_newest_build_that_has_them_all(recommend):
    result = recommend("pytorch gfx1201 gfx908")
    assert result["requirements"][0] == "torch[device-gfx1201,device-gfx908]==2.13.0+rocm10.0.0"


def test_official_goes_by_product_and_system(recommend):
    assert standings(recommend("pytorch RX 7800 XT --os wsl")) == ["official"]
    unlisted = recommend("pytorch RX 7700 XT --os wsl")
    assert standings(unlisted) == ["published"]
    assert any(way["command"].endswith("--os windows") for way in unlisted["alternatives"])


def test_a_target_alone_is_not_taken_for_all_its_products(recommend):
    assert "name yours" in recommend("pytorch gfx1101 --os wsl")["targets"][0]["reason"]
    assert "name yours" not in recommend("pytorch gfx90a")["targets"][0]["reason"]


def test_a_package_that_nobody_has_seen_comes_with_its_warning_and_a_safer_build(recommend):
    result = recommend("pytorch gfx1031 --rocm 10.2")
    assert "no extra device-gfx1031" in " ".join(result["conditions"])
    assert any("--rocm 10.0.0" in way["command"] for way in result["alternatives"])
    assert "no extra" not in " ".join(recommend("pytorch gfx1030 --rocm 10.2")["conditions"])


def test_a_build_whose_device_package_was_seen_comes_first(recommend):
    for gpus in ("gfx1031", "gfx1035", "gfx1031 gfx1100"):
        result = recommend(f"pytorch {gpus}")
        assert result["rocm"] == "10.0.0"
        assert "no extra" not in " ".join(result["conditions"])
    assert recommend("pytorch gfx1100 gfx1036")["rocm"] == recommend("pytorch gfx1100")["rocm"]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("--os linux", ["python3 -m venv .venv", ". .venv/bin/activate"]),
        ("--os linux --format uv --python 3.12", ["uv venv --python 3.12", ". .venv/bin/activate"]),
        ("--os windows --python 3.13", ["py -3.13 -m venv .venv", r".\.venv\Scripts\activate"]),
    ],
)
def test_the_steps_make_an_environment_first(gfxctl, recommend, flags, lines):
    result = recommend(f"pytorch gfx1201 {flags}")
    assert (result["backend"], result["variables"]) == ("rocm", {})
    assert [step.split("\n")[1:] for step in result["steps"]] == [lines, [result["command"]]]
    done = gfxctl("recommend", "pytorch", "gfx1201", *flags.split())
    assert done.out == result["command"] + "\n"
    assert all(line in done.err for line in lines)


def test_a_detected_gpu_counts_as_its_product(recommend, tmp_path):
    (tmp_path / "info.txt").write_text(
        "device#                           0\n"
        "Name:                             AMD Radeon RX 7600 XT\n"
        "gcnArchName:                      gfx1102\n"
    )
    (target,) = recommend("pytorch --from info.txt")["targets"]
    assert (target["products"], target["standing"]) == (["Radeon RX 7600 XT"], "published")


@pytest.mark.parametrize(
    ("arguments", "standing", "way"),
    [
        ("pytorch gfx803", "none", "Vulkan"),
        ("pytorch gfx1033", "broken", "Vulkan"),
        ("pytorch gfx906 --rocm 7.2", "none", "PyTorch 2.7.0 for ROCm 6.3"),
        ("pytorch gfx906 --rocm 10.2", "none", "PyTorch 2.7.0 for ROCm 6.3"),
        ("pytorch gfx1103 --rocm 7.2", "none", "With no limit on versions"),  # no rocBLAS kernels
        ("pytorch gfx942 --os windows", "none", "On Linux"),
        ("pytorch gfx1201 --pytorch 2.14 --rocm 6.4", "none", "With no limit on versions"),
        ("jax gfx1100 --os wsl", "none", "On Linux"),
        ("jax@0.11.0 gfx942 --rocm 10.0", "broken", "With no limit on versions"),
        ("pytorch gfx1151 --rocm 7.1", "broken", "With no limit on versions"),
        ("vllm gfx1201 --python 3.13", "none", "With Python 3.12"),
        ("rocm gfx803", "none", "To see what does work"),
        ("vllm gfx1102", "none", "AMD builds a vLLM of its own"),
    ],
)
def test_where_nothing_works_there_is_no_command_but_another_way(
    gfxctl, recommend, arguments, standing, way
):
    result = recommend(arguments, code=1)
    assert standings(result) == [standing]
    assert way in " ".join(each["text"] for each in result["alternatives"])
    assert (result["requirements"], result["index_url"]) == ([], None)
    done = gfxctl("recommend", *arguments.split(), env={"GFXCTL_OS": "linux"})
    assert done.out == ""
    assert "error: No build of " in done.err


@pytest.mark.parametrize("target", ["gfx1300", "gfx1154", "gfx11-generic", "gfx1250-strict"])
def test_an_extra_that_is_not_published_is_never_named(recommend, target):
    result = recommend(f"pytorch gfx1100 {target}", code=1)
    assert standings(result) == ["official", "none"]
    assert result["alternatives"][0]["text"].startswith("For gfx1100 alone")


@pytest.mark.parametrize(
    "arguments",
    [
        "pytorch MI50",
        "pytorch gfx906 --rocm 7.2",
        "jax gfx942 --python 3.11",
        "rocm gfx1201 gfx90c",
    ],
)
def test_each_alternative_command_gives_the_build_that_it_names(gfxctl, arguments):
    result = gfxctl("recommend", *arguments.split(), "--os", "linux", "--json").json["result"]
    ways = [way for way in result["alternatives"] if way["command"]]
    assert ways
    for way in ways:
        other = gfxctl(*shlex.split(way["command"])[1:], "--json").json["result"]
        assert other["summary"].partition(", from")[0] in way["text"]


def test_the_active_environment_gives_the_python(recommend, tmp_path):
    result = recommend("pytorch gfx1201", env=venv(tmp_path, "3.10.12"))
    assert (result["python"], result["rocm"]) == ("3.10", "10.1.0")
    assert result["alternatives"][0]["text"].startswith("With Python 3.11 to 3.14")


def test_the_python_on_path_counts_only_for_this_machines_gpus(recommend, tree):
    tree.gpu("gfx1201").file("usr/bin/python3.10", "")
    (tree.root / "usr/bin/python3").symlink_to("python3.10")
    env = {"PATH": "/usr/bin"}
    assert recommend(f"pytorch --sysroot {tree.root}", env=env)["python"] == "3.10"
    assert recommend(f"pytorch gfx1201 --sysroot {tree.root}", env=env)["python"] is None


def test_a_conda_environment_gives_the_python(recommend, tmp_path):
    (tmp_path / "conda-meta").mkdir()
    for name in ("python-dateutil-2.9.0-py_0.json", "python-3.9.20-h1_0.json"):
        (tmp_path / "conda-meta" / name).touch()
    assert recommend("pytorch gfx1100", env={"CONDA_PREFIX": tmp_path})["version"] == "2.8.0"


def test_where_no_build_has_that_python_the_command_makes_an_environment(recommend, tmp_path):
    env = venv(tmp_path, "3.13.1")
    command = recommend("vllm gfx1201 --format uv", env=env)["command"]
    assert command.startswith("uv venv --python 3.12 .venv-3.12 && uv pip install --python .venv-3")


def test_a_config_limits_the_versions_and_its_targets_are_not_the_gpus(gfxctl, recommend, tmp_path):
    (tmp_path / "gfxctl.toml").write_text('format = 1\nrocm = "6.4"\ntargets = ["gfx942"]\n')
    assert recommend("pytorch gfx1100")["rocm"] == "6.4"
    done = gfxctl("recommend", "pytorch", "--sysroot", tmp_path)
    assert (done.code, done.out) == (2, "")
    assert "no AMD GPU" in done.err


def test_real_machines(gfxctl, recommend, shared):
    laptop = shared / "machines/krackan-apu-laptop"
    env = {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}
    done = gfxctl("recommend", "pytorch", "--sysroot", laptop, env=env)
    assert "torch[device-gfx1152]" in done.out
    assert "HSA_OVERRIDE_GFX_VERSION is set" in done.err
    both = recommend(f"pytorch --from {shared}/captures/rx7900gre-plus-igpu.rocminfo.txt")
    assert "device-gfx1100,device-gfx1036" in both["command"]
    wsl = recommend(f"pytorch --from {shared}/captures/wsl-rx9070xt.rocminfo.txt")
    assert "librocdxg" in " ".join(wsl["conditions"])


def test_the_installed_rocm_sets_no_limit(recommend, tmp_path):
    (tmp_path / "opt/rocm/.info").mkdir(parents=True)
    (tmp_path / "opt/rocm/.info/version").write_text("6.4.1-83\n")
    assert recommend(f"pytorch gfx1100 --sysroot {tmp_path}") == recommend("pytorch gfx1100")


def test_a_machine_that_was_not_read_gets_no_command(recommend, tmp_path):
    (tmp_path / "good.txt").write_text(
        "device# 0\nName: AMD Radeon RX 7600\ngcnArchName: gfx1102\n"
    )
    (tmp_path / "bad.txt").write_text("nothing that gfxctl knows\n")
    recommend("pytorch --from good.txt --from bad.txt", code=3)


@pytest.mark.parametrize(("days", "warns"), [(90, False), (91, True)])
def test_old_data_is_warned_of_and_changes_no_answer(gfxctl, monkeypatch, days, warns):
    fresh = gfxctl("recommend", "pytorch", "gfx1201")
    then = datetime.date.today() - datetime.timedelta(days)
    monkeypatch.setattr("gfxctl.reports.recommend.data_date", then.isoformat)
    done = gfxctl("recommend", "pytorch", "gfx1201")
    assert (f"data is {days} days old" in done.err) == warns
    assert (done.code, done.out) == (0, fresh.out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pytroch gfx942", "Did you mean pytorch?"),
        ("gfx942", "Name one of pytorch, jax, rocm, vllm first"),
        ("pytorch gfx942 --python latest", "is not a Python version"),
        ("pytorch@2.9 gfx942 --pytorch 2.8", "--pytorch"),
        ("jax@ gfx942", "is not a valid JAX version"),
    ],
)
def test_bad_input(gfxctl, arguments, message):
    done = gfxctl("recommend", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("status", ["unsupported", "experimental"])
def test_an_override_that_rules_out_every_build_is_the_reason(gfxctl, tmp_path, status):
    (tmp_path / "gfxctl.toml").write_text(
        f'[[overrides]]\ncomponent = "rocblas"\ntargets = ["gfx942"]\nstatus = "{status}"\n'
        'reason = "It hangs for us."\n'
    )
    run = gfxctl("recommend", "pytorch", "gfx942", "gfx803", "--rocm", "7.1", "--json")
    reasons = {each["target"]: each["reason"] for each in run.json["result"]["targets"]}
    assert run.code == 1
    assert "It hangs for us." in reasons["gfx942"]
    assert reasons["gfx803"].startswith("No source shows kernels")
