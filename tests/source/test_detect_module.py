"""detect() in the generated Python module. tests/stand_in compares it with real runtimes."""

import runpy
import subprocess
import sys

import pytest

from gfxctl.host.detect import detect_machine
from gfxctl.host.system import System


@pytest.fixture
def detect(gfxctl, tmp_path):
    gfxctl("header", "-o", "gates.py")
    return runpy.run_path(str(tmp_path / "gates.py"))["detect"]


def test_an_unlisted_gpu_is_listed(detect, tree):
    tree.gpu("gfx1100").gpu("gfx1453").rocm("10.2.0")
    assert detect(tree.root, {"HIP_VISIBLE_DEVICES": "1,0"}) == ["gfx1453", "gfx1100"]


def test_no_gpu_is_not_the_same_as_no_way_to_look(detect, tree):
    assert detect(tree.root, {}) == []
    assert detect(tree.file("dev/dxg").root, {}) is None


def test_an_old_kernel_that_tells_no_target(detect, tree):
    assert detect(tree.gpu("gfx906", gfx_target_version=None).root, {}) == ["gfx906"]
    assert detect(tree.gpu("gfx1453", gfx_target_version=0).root, {}) is None


def test_it_agrees_with_the_command_on_every_captured_machine(detect, shared):
    compared = 0
    for root in sorted((shared / "machines").iterdir()):
        found = detect_machine(System.at(root, {}))
        if found.source == "kfd":
            listed = sorted((g for g in found.gpus if g.visible), key=lambda gpu: gpu.hip_index)
            assert detect(root, {}) == [gpu.effective_target for gpu in listed], root.name
            compared += 1
    assert compared >= 5


def test_it_needs_nothing_but_python(detect, tmp_path):
    script = "import gates; print(gates.detect() in ([], None) or gates.detect()[0][:3] == 'gfx')"
    done = subprocess.run(
        [sys.executable, "-S", "-E", "-c", script], cwd=tmp_path, capture_output=True
    )
    assert done.stdout.strip() == b"True"
