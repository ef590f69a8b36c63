"""doctor on the kernel, the firmware, an APU's memory, WSL and a Python's packages."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gfxctl.host.python.site_packages import user_folders
from gfxctl.host.system import System
from gfxctl.reports.doctor import doctor
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from tests.binary.samples import library, linking, tensile_files, under, write
from tests.host.trees import GIB, Tree
from tests.reports.patients import SITE, examine, machine, problems, with_wheel
from tests.reports.programs import with_ollama

CARD = "sys/bus/pci/devices/0000:03:00.0"
DEFECT = [("known-defect", "error")]
DXG = "HSA_ENABLE_DXG_DETECTION"


def booted(folder, target, kernel, *, fixed=False, mes=0x80, dkms=None, line="ro quiet", count=1):
    tree = Tree(folder / "machine")
    for _ in range(count):
        tree.gpu(target, cwsr_size=19185664 if fixed else None)
    tree.devices().file("proc/sys/kernel/osrelease", f"{kernel}\n").file("proc/cmdline", line)
    if mes:
        tree.file(f"{CARD}/fw_version/mes_fw_version", f"{mes:#010x}\n")
    return tree.file("sys/module/amdgpu/version", dkms) if dkms else tree


def wheel(tree, target, label="2.9.1+rocm7.2"):
    return with_wheel(tree, *[(target,)] * 4, label=label)


def only(report, code):
    (finding,) = (each for each in report.findings if each.code == code)
    return finding


@pytest.mark.parametrize(
    ("kernel", "facts", "named"),
    [
        ("6.8.0-51-generic", {}, "6.18.4"),
        ("6.14.0-1017-oem", {}, "6.18.4"),
        ("6.14.0-1018-oem", {"fixed": True}, None),
        ("6.12.122+deb13-amd64", {"fixed": True}, None),
        ("6.18.4-arch1-1", {"fixed": True}, None),
        ("6.18.4", {"fixed": True, "mes": 0x83}, "0x83"),
        ("6.18.4", {"fixed": True, "mes": 0x83, "line": "amdgpu.cwsr_enable=0"}, "0x83"),
        ("6.17.0-22-generic", {"fixed": True, "dkms": "6.16.13"}, "amdgpu-dkms 6.16.13"),
        ("6.16.13", {"fixed": True}, None),
    ],
)
def test_strix_halo(tmp_path, kernel, facts, named):
    report = examine(wheel(booted(tmp_path, "gfx1151", kernel, **facts), "gfx1151"))
    assert (problems(report), report.verdict.works) == ((DEFECT, "no") if named else ([], "yes"))
    assert not named or named in report.verdict.message


def test_a_machine_without_software_is_told_of_its_kernel(tmp_path):
    report = examine(booted(tmp_path, "gfx1151", "6.8.0-51-generic"))
    assert problems(report) == [("known-defect", "warning")]
    assert "6.18.4" in only(report, "known-defect").fix


def test_firmware_that_cannot_be_read_is_named_as_unread(tmp_path):
    tree = wheel(booted(tmp_path, "gfx1151", "6.18.4", fixed=True, mes=None), "gfx1151")
    report = examine(tree)
    assert (problems(report), report.exit_code) == ([], 0)
    assert "depending on the MES firmware" in report.findings[-1].message
    tree.file("sys/class/drm/card1/device/fw_version/mes_fw_version", "0x00000083\n")
    assert problems(examine(tree)) == DEFECT


@pytest.mark.parametrize(
    ("system", "label", "works"),
    [("6.4.2", "2.9.1+rocm7.2", "yes"), ("7.2.1", "2.9.1+rocm6.4", "no")],
)
def test_the_rocm_that_is_loaded_counts(tmp_path, system, label, works):
    tree = booted(tmp_path, "gfx1151", "6.18.4", fixed=True).rocm(system)
    assert examine(wheel(tree, "gfx1151", label)).verdict.works == works


@pytest.mark.parametrize(("at", "works"), [("/opt/rocm", "no"), ("/usr", "unknown")])
def test_a_distribution_may_have_patched_its_rocm(tmp_path, at, works):
    tree = booted(tmp_path, "gfx1151", "6.18.4", fixed=True).rocm("7.1.1", at)
    write(tree.root / at[1:] / "lib/rocblas/library", tensile_files("gfx1151"))
    assert examine(tree).verdict.works == works


@pytest.mark.parametrize(
    ("hip", "works"), [("6.4.60402", "no"), ("7.2.70201", "yes"), ("7", "unknown")]
)
def test_ollama_brings_its_own_rocm(tmp_path, hip, works):
    tree = booted(tmp_path, "gfx1151", "6.18.4", fixed=True).rocm("7.2.1")
    files = {
        "libggml-hip.so": linking(f"libamdhip64.so.{hip}", ["gfx1151"]),
        f"libamdhip64.so.{hip}": library(),
        **under("rocblas/library", tensile_files("gfx1151")),
    }
    write(tree.root / "usr/local/lib/ollama/rocm", files)
    assert examine(tree, program="ollama").verdict.works == works


@pytest.mark.parametrize(("dkms", "works"), [("6.12.12", "no"), ("6.14.14", "yes"), (None, "yes")])
def test_ollama_needs_the_driver_of_rocm_7(tmp_path, dkms, works):
    tree = with_ollama(booted(tmp_path, "gfx1100", "6.8.0-51-generic", dkms=dkms))
    assert examine(tree, program="ollama").verdict.works == works


@pytest.mark.parametrize(
    ("line", "loaded", "warns"),
    [
        ("quiet", None, True),
        ("quiet amdgpu.cwsr_enable=0", None, False),
        ('amdgpu.cwsr-enable="0"', None, False),
        ("amdgpu.cwsr_enable=0 amdgpu.cwsr_enable=1", None, True),
        ("quiet -- amdgpu.cwsr_enable=0", None, True),
        ("quiet", "0", False),
        ("amdgpu.cwsr_enable=0", "1", True),
    ],
)
def test_a_workaround_on_the_command_line_counts(tmp_path, line, loaded, warns):
    tree = wheel(booted(tmp_path, "gfx1103", "7.0.14", line=line), "gfx1103")
    if loaded:
        tree.file("sys/module/amdgpu/parameters/cwsr_enable", f"{loaded}\n")
    report = examine(tree)
    assert problems(report) == [("known-defect", "warning")] * warns
    assert ("amdgpu.cwsr_enable=0" in report.verdict.next) == warns


@pytest.mark.parametrize(
    ("count", "env", "warns"), [(1, {}, False), (2, {}, True), (2, {"NCCL_PROTO": "Simple"}, False)]
)
def test_rccls_defect_needs_two_gpus_and_no_workaround(tmp_path, count, env, warns):
    tree = booted(tmp_path, "gfx1201", "6.17.9", count=count)
    report = examine(wheel(tree, "gfx1201", "2.9.1+rocm7.2.1"), **env)
    assert problems(report) == [("known-defect", "warning")] * warns


@pytest.mark.parametrize(
    ("kernel", "dkms", "works"),
    [("6.12.3", None, "no"), ("6.8.0", None, "yes"), ("6.8.0", "6.16.6", "unknown")],
)
def test_amds_driver_replaces_the_kernels(tmp_path, kernel, dkms, works):
    tree = wheel(booted(tmp_path, "gfx1012", kernel, dkms=dkms), "gfx1012", "2.13.0+rocm10.0.0")
    assert examine(tree).verdict.works == works


@pytest.mark.parametrize(("kernel", "warns"), [("6.18.6", True), ("6.17.12", False)])
def test_comfyui_is_known_by_its_folder(tmp_path, kernel, warns):
    tree = wheel(booted(tmp_path, "gfx1100", kernel), "gfx1100")
    assert problems(examine(tree)) == []
    tree.file("ComfyUI/comfy/cli_args.py")
    (tree.root / "venv").rename(tree.root / "ComfyUI/venv")
    assert ("--disable-pinned-memory" in examine(tree, program="/ComfyUI").verdict.next) == warns


def test_a_saved_machine_has_its_kernel_and_driver(tmp_path, gfxctl):
    def saved(name, **facts):
        tree = booted(tmp_path / name, "gfx1151", **facts).rocm("7.2.1")
        (file := tmp_path / f"{name}.json").write_text(
            gfxctl("detect", "--json", "--sysroot", str(tree.root)).out
        )
        return str(file)

    files = saved("old", kernel="6.8.0-51-generic"), saved("dkms", kernel="6.17.0", dkms="6.16.13")
    inputs = (Inputs(Options(saved=(each,), no_config=True), {}) for each in files)
    old, worst = (doctor(Inquiry(each)).verdict for each in inputs)
    assert (worst.works, old.works) == ("no", "unknown")
    assert "amdgpu-dkms" in worst.message
    assert "6.18.4" in old.next


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("proc/cmdline", "ro nomodeset", "`nomodeset` off"),
        ("etc/modprobe.d/a.conf", "# x\nblacklist amdgpu\n", "/etc/modprobe.d/a.conf"),
        ("usr/lib/modprobe.d/a.conf", "install amdgpu /bin/false", "/usr/lib/modprobe.d/a.conf"),
        ("proc/cmdline", "i915.nomodeset module_blacklist=amdgpu2", "sudo modprobe"),
        *(
            ("proc/cmdline", f"{name}=nouveau,amdgpu", f"`{name}=amdgpu` off")
            for name in ("modprobe.blacklist", "module_blacklist")
        ),
        ("etc/modprobe.d/a.conf", "#blacklist amdgpu\nblacklist amdgpu_x", "sudo modprobe"),
        ("etc/modprobe.d/a.conf.bak", "blacklist amdgpu", "sudo modprobe"),
    ],
)
def test_what_keeps_the_driver_from_loading_is_named(tmp_path, file, text, named):
    fix = only(examine(machine(tmp_path).card(0x744C).file(file, text)), "driver-missing").fix
    assert named in fix
    assert ("sudo modprobe" in fix) == (named == "sudo modprobe")


def apu(folder, memory, shared, reserved=0.5, kernel="6.18.4", **facts):
    tree = booted(folder, "gfx1151", kernel, fixed=True, **facts)
    tree.file("proc/meminfo", f"MemTotal:       {memory << 20} kB\n")
    tree.file(f"{CARD}/mem_info_gtt_total", f"{shared * GIB}\n")
    return tree.file(f"{CARD}/mem_info_vram_total", f"{int(reserved * GIB)}\n")


@pytest.mark.parametrize(
    ("sizes", "facts", "words"),
    [
        ((126, 63), {}, ["113 GiB, put `ttm.pages_limit=29622272`"]),
        ((16, 8), {"dkms": "6.16.6"}, ["12 GiB", "`amdttm.pages_limit=3145728`"]),
        ((32, 16, 96), {}, ["BIOS reserve only 0.5 GiB", "114 GiB"]),
        ((32, 16), {"kernel": "6.8.0"}, ["Linux 6.10 or later"]),
        ((64, 20), {"line": "amdgpu.gttsize=20480"}, ["take `amdgpu.gttsize` off"]),
    ],
)
def test_an_apus_limit_can_be_raised(tmp_path, sizes, facts, words):
    finding = only(examine(apu(tmp_path, *sizes, **facts)), "apu-memory")
    assert finding.severity == "info"
    assert f"{sizes[1]} GiB of the machine's {sizes[0]} GiB" in finding.message
    assert [each for each in words if each not in finding.fix] == []


def test_no_advice_on_memory_where_it_would_not_help(tmp_path):
    raised, beside = apu(tmp_path / "a", 126, 120), apu(tmp_path / "b", 64, 32).gpu("gfx1100")
    for tree in (raised, beside.devices()):
        assert "apu-memory" not in {each.code for each in examine(tree).findings}


def wsl(folder):
    return Tree(folder).file("dev/dxg")


def test_wsl_with_a_wheels_own_runtime(tmp_path):
    tree, lib = with_wheel(wsl(tmp_path)), tmp_path / SITE / "torch/lib"
    write(lib, {"libhsa-runtime64.so": library()})
    report = examine(tree)
    assert (problems(report), report.verdict.works) == ([("driver-missing", "error")], "no")
    assert f"`rm /{SITE}/torch/lib/libhsa-runtime64*`" in report.verdict.next
    write(lib, {"libhsa-runtime64.so": linking("libdxcore.so")})
    assert problems(examine(tree)) == []


@pytest.mark.parametrize(
    ("rocm", "value", "fails"),
    [("7.2.1", None, True), ("7.2.1", "1", False), ("7.13.0", None, False), ("7.13.0", "0", True)],
)
def test_wsl_needs_a_variable_before_7_13(tmp_path, rocm, value, fails):
    tree = wheel(wsl(tmp_path), "gfx1201", f"2.9.1+rocm{rocm}").rocm(rocm)
    tree.file("opt/rocm/lib/librocdxg.so").file(f"{SITE}/torch/lib/libhsa-runtime64.so")
    report = examine(tree, **({DXG: value} if value else {}))
    assert (report.verdict.next == f"`export {DXG}=1`") == fails == bool(problems(report))


def test_a_newer_wheel_needs_the_bridge_or_the_earlier_runtime(tmp_path):
    tree = wheel(wsl(tmp_path), "gfx1201").file(f"{SITE}/torch/lib/libhsa-runtime64.so")
    assert "Install librocdxg" in examine(tree, **{DXG: "1"}).verdict.next
    earlier = {"libhsa-runtime64.so.1": linking("libdxcore.so")}
    write(tree.rocm("7.2.0").root / "opt/rocm/lib", earlier)
    assert "`rm " in examine(tree).verdict.next
    (tmp_path / SITE / "torch/lib/libhsa-runtime64.so").unlink()
    assert problems(examine(tree)) == []


def test_the_earlier_runtime_for_wsl_needs_no_variable(tmp_path):
    tree = wsl(tmp_path).rocm("7.2.0")
    assert DXG in examine(tree).verdict.next
    write(tmp_path / "opt/rocm/lib", {"libhsa-runtime64.so.1": linking("libdxcore.so")})
    assert problems(examine(tree)) == []


@pytest.mark.parametrize("python", [None, "/usr/bin/python3"])
@pytest.mark.parametrize(
    ("env", "found"),
    [
        ({}, "2.9.1"),
        ({"PYTHONUSERBASE": "/base"}, "2.8.0"),
        ({"PYTHONNOUSERSITE": "1"}, "2.7.0"),
    ],
)
def test_the_users_own_packages_come_first(tmp_path, python, env, found):
    tree = Tree(tmp_path).file("usr/bin/python3.12").link("usr/bin/python3", "python3.12")
    for version, prefix in (("2.9.1", "/home/a/.local"), ("2.8.0", "/base"), ("2.7.0", "/usr")):
        tree.pytorch(version, venv=prefix)
    tree.file("home/a/.local/lib/python3.10/site-packages/torch/version.py", "__version__ = '2.1'")
    env = {"HOME": "/home/a", "PATH": "/usr/bin", "VIRTUAL_ENV": "", **env}
    assert examine(tree, python, **env).pytorch_version == found


@pytest.mark.parametrize(("shares", "found"), [("false", None), ("true", "2.9.1")])
def test_a_venv_has_them_only_with_the_systems(tmp_path, shares, found):
    tree = Tree(tmp_path).pytorch("2.9.1", venv="/home/a/.local").file("usr/lib/python3.12/os.py")
    tree.file("venv/pyvenv.cfg", f"home = /usr/bin\ninclude-system-site-packages = {shares}\n")
    assert examine(tree, HOME="/home/a").pytorch_version == found


@pytest.mark.parametrize("name", ["PYTHONUSERBASE", "PYTHONNOUSERSITE"])
@pytest.mark.parametrize("value", ["", "0", "1"])
def test_the_users_folder_is_the_one_that_python_takes(tmp_path, monkeypatch, name, value):
    version = "{}.{}".format(*sys.version_info)
    for base in (".local", "0", "1"):
        (tmp_path / base / f"lib/python{version}/site-packages").mkdir(parents=True)
    env = {"HOME": str(tmp_path), name: value}
    if value and name == "PYTHONUSERBASE":
        env[name] = str(tmp_path / value)
    command = [
        Path(sys.executable).resolve(),
        "-c",
        "import json, sys; print(json.dumps(sys.path))",
    ]
    path = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    real = [each for each in path if each.startswith(str(tmp_path))]
    assert user_folders(System(None, env, None), version) == real


def unbundled(folder, hip="libamdhip64.so.7"):
    tree = machine(folder, "gfx1100").pytorch("2.9.1", hip="7.0.51831")
    write(tree.root / SITE / "torch/lib", {"libtorch_hip.so": linking(hip, ["gfx1100"])})
    return tree


def test_a_torch_that_needs_another_rocm_cannot_be_imported(tmp_path):
    tree = unbundled(tmp_path).rocm("6.4.2").file("opt/rocm/lib/libamdhip64.so.6")
    report = examine(tree, LD_LIBRARY_PATH="/opt/rocm/lib")
    assert problems(report) == [("mixed-rocm-versions", "error")]
    assert "libamdhip64.so.7" in report.verdict.message
    assert "pip install" in report.verdict.next
    tree.rocm("7.0.2", "/opt/rocm-7.0.2").file("opt/rocm-7.0.2/lib/libamdhip64.so.7")
    assert examine(tree).verdict.next.endswith("`export LD_LIBRARY_PATH=/opt/rocm-7.0.2/lib`")
    assert examine(tree, LD_LIBRARY_PATH="/opt/rocm-7.0.2/lib").verdict.works != "no"


@pytest.mark.parametrize(
    "files",
    [
        ["torch/_rocm_init.py", "_rocm_sdk_core/lib/libamdhip64.so.7"],
        ["torch/lib/libamdhip64-1f7b8bcc.so.7"],
    ],
)
def test_a_torch_whose_libraries_come_with_it(tmp_path, files):
    tree = unbundled(tmp_path, files[-1].rpartition("/")[2])
    assert problems(examine(tree)) == [("mixed-rocm-versions", "error")]
    for each in files:
        tree.file(f"{SITE}/{each}")
    assert problems(examine(tree)) == []


def with_companion(tree, name, version, pin, label=None):
    tree.file(f"{SITE}/{name}-{version}.dist-info/METADATA", f"Requires-Dist: {pin}\n")
    return tree.file(f"{SITE}/{name}/version.py", f"__version__ = '{label or version}'\n")


@pytest.mark.parametrize(
    ("companion", "why"),
    [
        (("0.24.1+rocm6.4", "torch (==2.9.1)"), None),
        (("0.24.1+rocm6.4.2.git1a2b", "torch==2.9.1+rocm6.4.2.git3c"), None),
        (("0.24.1", "torch>=2.8"), None),
        (("0.23.0+rocm6.4", "torch==2.8.0"), "PyTorch 2.8.0"),
        (("0.24.1", "torch==2.9.1", "0.24.1+cu128"), "CUDA"),
        (("0.24.1+cpu", "torch"), "the CPU"),
        (("0.24.1+rocm6.3", "torch==2.9.1"), "ROCm 6.3"),
    ],
)
def test_a_torchvision_that_does_not_match(tmp_path, companion, why):
    tree = with_companion(with_wheel(machine(tmp_path, "gfx1100")), "torchvision", *companion)
    report = examine(tree)
    assert problems(report) == [("python-environment", "warning")] * bool(why)
    if why:
        assert f"is for {why}" in report.verdict.message
        assert shlex.split(report.verdict.next.split("`")[1])[-3:] == [
            "https://download.pytorch.org/whl/rocm6.4",
            "torch==2.9.1+rocm6.4",
            "torchvision==0.24.1+rocm6.4",
        ]


def test_pip_finds_the_match_for_a_torch_that_the_data_lacks(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1100"), label="2.9.7+rocm6.4")
    report = examine(with_companion(tree, "torchaudio", "2.8.0", "torch==2.8.0"))
    assert "pip install torch==2.9.7+rocm6.4 torchaudio`" in report.verdict.next


@pytest.mark.parametrize("program", [None, "/app"])
def test_pip_does_not_mend_a_distributions_rocm_or_a_program(tmp_path, program):
    tree = machine(tmp_path, "gfx1201").rocm("6.1.2", "/opt/rocm" if program else "/usr")
    files = {"a": linking("librocblas.so.4"), "librocblas.so.4": library()}
    write(tree.root / "app", {**files, **under("rocblas/library", tensile_files("gfx1100"))})
    report = examine(tree, program=program)
    assert report.verdict.works == "no"
    assert not any("pip" in each.fix for each in report.findings)


def test_saved_machines_with_other_kernels_get_their_own_verdicts(gfxctl, tmp_path):
    for name, kernel in (("old", "6.8.0"), ("new", "6.18.4")):
        (tmp_path / name).mkdir()
        tree = booted(tmp_path / name, "gfx1151", kernel, fixed=True).rocm("7.2.1")
        (tmp_path / f"{name}.json").write_text(
            gfxctl("detect", "--sysroot", tree.root, "--json").out
        )
    done = gfxctl("doctor", "--from", "old.json", "--from", "new.json", "--json")
    assert [each["verdict"]["works"] for each in done.json["result"]["machines"]] == [
        "unknown",
        "yes",
    ]
