"""gfxctl against the source of the runtime. Each test names the lines that it follows.

ROCr  https://github.com/ROCm/rocm-systems/tree/1b1610fc2b2ab32af71e6e04e4d4a6a4ae597992/projects/rocr-runtime
CLR   https://github.com/ROCm/clr/tree/f9f995c6d0aecec28debd3db0f41df0c15ec003d/rocclr
Linux https://github.com/torvalds/linux/tree/6f0f335b73a9264050e031879ad04c551c05959c/drivers/gpu/drm/amd
"""

import pytest

from gfxctl.host.detect import detect_machine
from gfxctl.host.gpus.visibility import MASKS
from gfxctl.host.system import System
from tests.binary.samples import library, tensile_files, under, write
from tests.host.trees import codes
from tests.reports.patients import examine, problems, with_wheel

ROCR, HIP, CUDA = MASKS
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


@pytest.fixture
def three(tree):
    return tree.gpu("gfx1030").gpu("gfx1031").gpu("gfx1100").devices()


def indices(tree, env):
    return [gpu.hip_index for gpu in detect_machine(tree.system(**env)).gpus]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({HIP: '"2,0"'}, [1, None, 0]),
        ({CUDA: ' "1" '}, [None, 0, None]),
        ({HIP: '"0,1'}, [None, None, None]),
        ({HIP: "'0'"}, [None, None, None]),
        ({HIP: '""', CUDA: "2"}, [None, None, 0]),
        ({HIP: '""'}, [0, 1, 2]),
        ({ROCR: '"0"'}, [None, None, None]),
    ],
)
def test_hip_takes_off_double_quotes_and_rocr_does_not(three, env, expected):
    """CLR utils/flags.cpp:50-75 and 184; device/rocm/rocdevice.cpp:496-499."""
    assert indices(three, env) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0,,1", [None, None, None]),
        (",0", [None, None, None]),
        ("0, ", [None, None, None]),
        ("0,", [0, None, None]),
        ("0,7,,1", [0, None, None]),
        ("0,1,2,,", [0, 1, 2]),
    ],
)
def test_rocr_throws_on_an_empty_entry_that_it_reaches(three, value, expected):
    """ROCr core/runtime/amd_filter_device.cpp: 84 splits, 154 bounds the loop, 164 throws."""
    assert indices(three, {ROCR: value}) == expected
    if expected[0] is None:
        (finding,) = (f for f in examine(three, **{ROCR: value}).findings if f.severity == "error")
        assert "empty entry" in finding.message


@pytest.mark.parametrize(("label", "grave"), [("2.9.1+rocm6.4", True), ("2.5.1+rocm6.2", False)])
def test_pytorch_raises_on_a_hip_mask_that_is_longer_than_rocrs(tree, label, grave):
    """_parse_visible_devices in PyTorch's torch/cuda/__init__.py; ROCm/TheRock#2208 shows it from
    2.7 on, and pytorch/pytorch#140398 that 2.5 does not.
    """
    with_wheel(tree.gpu("gfx1100").gpu("gfx1100").devices(), label=label)
    found = problems(examine(tree, **{ROCR: "1", HIP: "0,1"}))
    assert (("visibility-masks", "error") in found) == grave
    assert problems(examine(tree, **{ROCR: "1,0", HIP: "0,1"})) == []


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({OVERRIDE: "10.3.9"}, [None, None, None]),
        ({f"{OVERRIDE}_2": "10.3.9"}, [0, None, 1]),
        ({f"{OVERRIDE}_2": "10.200.0"}, [0, None, 1]),
        ({f"{OVERRIDE}_1": "10.3.9", ROCR: "2,0,1", HIP: "1"}, [None, 0, None]),
    ],
)
def test_an_override_to_no_isa_drops_that_gpu_after_rocrs_mask(three, env, expected):
    """ROCr core/runtime/amd_gpu_agent.cpp:134-148 throws, and amd_topology.cpp:166-172 goes on
    without the GPU, at 401, after the mask was applied at 379.
    """
    assert indices(three, env) == expected
    assert ("override-wrong", "error") in problems(examine(three, **env))


def test_an_override_past_its_limits_stops_the_runtime(three):
    """ROCr libhsakmt/src/topology.c:1240-1246."""
    assert indices(three, {f"{OVERRIDE}_2": "64.0.0"}) == [None, None, None]


def test_an_override_of_zero_is_none(three):
    """ROCr core/runtime/amd_gpu_agent.cpp:134."""
    machine = detect_machine(three.system(**{OVERRIDE: "0.0.0"}))
    assert (machine.gpus, machine.warnings) == (detect_machine(three.system()).gpus, ())


@pytest.mark.parametrize("closed", ["/dev/dri/renderD129", "/dev/kfd"])
def test_one_device_file_that_may_not_be_opened_loses_every_gpu(three, monkeypatch, closed):
    """ROCr libhsakmt/src/topology.c:714-718 lets only ENOENT and EPERM pass; 803-805 gives up."""
    monkeypatch.setattr(System, "can_open", lambda _, path: path != closed)  # root may open all
    machine = detect_machine(three.system())
    assert [(gpu.hip_index, gpu.visible) for gpu in machine.gpus] == [(None, False)] * 3
    assert (len(machine.targets), codes(machine)) == (3, ["no-access"])


def test_a_missing_render_node_loses_only_its_gpu(tree):
    """ROCr libhsakmt/src/topology.c:717 and 806-807."""
    assert indices(tree.gpu("gfx90a").gpu("gfx90a").devices(without=[128]), {}) == [None, 0]


@pytest.mark.parametrize(
    ("targets", "asked", "noretry", "expected"),
    [
        *((target, "1", "-1", True) for target in ("gfx90a", "gfx942", "gfx950")),
        *((target, "1", "-1", False) for target in ("gfx900", "gfx906", "gfx908", "gfx1010")),
        ("gfx906", "1", None, False),
        ("gfx906", "1", "0", True),
        ("gfx906", None, "0", True),
        ("gfx906", "0", "0", False),
        ("gfx90a", "1", "1", True),
        ("gfx90a", None, "-1", False),
        ("gfx90a", None, None, None),
        ("gfx90a gfx908", "1", "-1", False),
        ("gfx90a gfx1100", "1", "0", False),
        ("gfx90c", "1", "-1", None),
        ("gfx1100", "1", "0", None),
    ],
)
def test_xnack(tree, targets, asked, noretry, expected):
    """ROCr core/driver/kfd/amd_kfd_driver.cpp:542-568; in Linux, kfd_process_xnack_mode in
    amdkfd/kfd_process.c and amdgpu_gmc_noretry_set in amdgpu/amdgpu_gmc.c.
    """
    for target in targets.split():
        tree.gpu(target)
    if noretry:
        tree.file("sys/module/amdgpu/parameters/noretry", f"{noretry}\n")
    machine = detect_machine(tree.system(**({"HSA_XNACK": asked} if asked else {})))
    assert machine.gpus[0].xnack is expected
    assert codes(machine) == ["xnack-refused"] * (asked == "1" and expected is False)


def debian(tree, hip, root="usr/lib/x86_64-linux-gnu"):
    built = ("gfx900", "gfx1010", "gfx1030")
    kernels = under("rocblas/2.47.0/library", tensile_files(*built))
    write(tree.root / root, {"librocblas.so.0": library(built), **kernels})
    status = f"Package: libamdhip64-5\nStatus: install ok installed\nVersion: {hip}\n\n"
    return tree.file("var/lib/dpkg/status", status).file("usr/bin/hipconfig").devices()


@pytest.mark.parametrize(
    ("target", "hip", "works"),
    [
        *((target, "5.7.1-6", True) for target in ("gfx1032", "gfx1036", "gfx1012", "gfx90c")),
        ("gfx1100", "5.7.1-6", False),
        ("gfx1032", "6.4.3-5", False),
    ],
)
def test_debians_rocm_loads_a_siblings_code(gfxctl, tree, target, hip, works):
    """In Debian 13, rocm-hipamd's patch 0026, lines 94-109, and rocblas's 0012, lines 38-62."""
    debian(tree.gpu(target), hip)
    assert (("rocblas-tensile-missing", "error") not in problems(examine(tree))) == works
    run = gfxctl("check", "--for", "rocblas", "--installed", "--sysroot", tree.root)
    assert run.code == (0 if works else 1)


def test_debians_patches_do_not_reach_amds_packages_beside_them(tree):
    debian(tree.gpu("gfx1032").rocm("6.2.0"), "5.7.1-6", root="opt/rocm/lib")
    assert ("rocblas-tensile-missing", "error") in problems(examine(tree))
