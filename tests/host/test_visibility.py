import pytest
from hypothesis import given
from hypothesis import strategies as st

from gfxctl.host.detect import detect_machine
from gfxctl.host.gpus.visibility import MASKS, apply_masks
from gfxctl.host.machine import Gpu

ROCR, HIP, CUDA = MASKS
UUIDS = ["GPU-aa11000000000000", "GPU-aa22000000000000", "GPU-bb33000000000000", None]
GPUS = [Gpu("gfx942", node=node, uuid=uuid) for node, uuid in enumerate(UUIDS, 1)]


@pytest.mark.parametrize(
    ("env", "order", "code"),
    [
        ({}, [0, 1, 2, 3], None),
        ({ROCR: "2,0"}, [2, 0], None),
        ({ROCR: " 0x2 , 01,"}, [2, 1], None),
        ({ROCR: "0,9,1"}, [0], "bad-mask"),
        ({ROCR: "1,1,2"}, [1], "bad-mask"),
        ({ROCR: "1,x,2"}, [1], "bad-mask"),
        ({ROCR: "gpu-BB,GPU-aa2"}, [2, 1], None),
        ({ROCR: "GPU-aa"}, [], "gpus-hidden"),
        ({ROCR: "GPU-XX"}, [], "gpus-hidden"),
        ({ROCR: "-1"}, [], "gpus-hidden"),
        ({ROCR: ""}, [], "gpus-hidden"),
        ({HIP: "3,1,1,0"}, [3, 1, 0], None),
        ({HIP: "0, 1"}, [0], "bad-mask"),
        ({HIP: "01"}, [], "gpus-hidden"),
        ({HIP: "GPU-aa"}, [0], None),
        ({HIP: "GPU-AA"}, [], "gpus-hidden"),
        ({CUDA: "2"}, [2], None),
        ({HIP: "1", CUDA: "2"}, [1], None),
        ({HIP: "", CUDA: "2"}, [], "gpus-hidden"),
        ({ROCR: "3,2", HIP: "1"}, [2], None),
        ({ROCR: "1", CUDA: "1"}, [], "gpus-hidden"),
        ({"GPU_DEVICE_ORDINAL": "1"}, [0, 1, 2, 3], None),
    ],
)
def test_masks(env, order, code):
    gpus, notices = apply_masks(GPUS, env)
    assert [g.hip_index for g in gpus] == [order.index(i) if i in order else None for i in range(4)]
    assert [notice.code for notice in notices] == ([code] if code else [])


def test_rocr_reads_a_leading_zero_as_octal():
    gpus, _ = apply_masks([Gpu("gfx942", node=node) for node in range(12)], {ROCR: "010,10,0xb"})
    assert [gpu.node for gpu in gpus if gpu.visible] == [8, 10, 11]


@given(st.dictionaries(st.sampled_from(MASKS), st.text("0123,x -GPU") | st.text('0,"é\u0663\n\0')))
def test_hip_indices_never_have_gaps(env):
    indices = sorted(gpu.hip_index for gpu in apply_masks(GPUS, env)[0] if gpu.visible)
    assert indices == list(range(len(indices)))


def test_an_override_changes_only_the_effective_target(tree):
    system = tree.gpu("gfx1031").gpu("gfx1030").system(HSA_OVERRIDE_GFX_VERSION="10.3.0")
    machine = detect_machine(system)
    assert machine.targets == ("gfx1031", "gfx1030")
    assert [gpu.effective_target for gpu in machine.gpus] == ["gfx1030", "gfx1030"]
    assert [notice.code for notice in machine.warnings] == ["override"]


def test_a_nodes_own_override_wins_and_counts_cpu_nodes(tree):
    env = {"HSA_OVERRIDE_GFX_VERSION": "11.0.0", "HSA_OVERRIDE_GFX_VERSION_2": "9.0.10"}
    gpus = detect_machine(tree.gpu("gfx1103").gpu("gfx90c").system(**env)).gpus
    assert [gpu.effective_target for gpu in gpus] == ["gfx1100", "gfx90a"]


@pytest.mark.parametrize("value", ["", "gfx1030", "10.3", "10.3.0 ", "10.3.0.1", "9.0.a"])
def test_a_malformed_override_hides_every_gpu_but_loses_none(tree, value):
    machine = detect_machine(tree.gpu("gfx1031").system(HSA_OVERRIDE_GFX_VERSION=value))
    assert [(gpu.target, gpu.hip_index) for gpu in machine.gpus] == [("gfx1031", None)]
    assert [notice.code for notice in machine.warnings] == ["bad-override"]
