"""The `--from` readers and the amdsmi back end, on what AMD's real tools print."""

import json
import sys

import pytest

from tests.stand_in import machine

TARGETS = ["gfx1100", "gfx90a", "gfx942", "gfx1030", "gfx1101", "gfx1036"]
COMMANDS = {
    "rocminfo": ["", "| grep Name"],
    "rocm_agent_enumerator": [""],
    "amd-smi": ["static", "static --json", "static --asic --bus"],
    "rocm-smi": [
        *("", "| grep -v ==", "--showhw", "--showproductname", "--showid"),
        *("--showproductname --json", "--showproductname --csv", "--showid --showbus --csv"),
    ],
}
DETECT = """
import json, os
from gfxctl.host.software.rocm import find_rocm
from gfxctl.host.system import System
from gfxctl.host.tools import Tools
system = System.at(None, os.environ)
found = Tools(system, system.run, find_rocm(system)).ask(has_cards=True)
print(json.dumps([found.source, [(gpu.target, gpu.pci) for gpu in found.gpus]]))
"""


@pytest.fixture
def root(tmp_path):
    return machine.machine(tmp_path / "machine", TARGETS)


def _has(debian, tool):
    return (debian.root / "usr/bin" / tool).is_symlink() or (
        debian.root / "usr/bin" / tool
    ).exists()


def test_the_readers_find_every_gpu(debian, root, gfxctl):
    lines = [f"{tool} {rest}" for tool in COMMANDS if _has(debian, tool) for rest in COMMANDS[tool]]
    found = {}
    for line in lines:
        printed = debian.run(
            root, "sh", "-c", f"exec 2>&1; {line}", env=debian.for_amdsmi if "-smi" in line else {}
        ).stdout
        run = gfxctl("detect", "--from", "-", "--json", stdin=printed)
        found[line] = (
            run.code,
            [gpu["target"] for gpu in (run.json["result"] or {}).get("gpus", ())],
        )
    assert found == dict.fromkeys(lines, (0, TARGETS))
    assert len(lines) >= 3


def test_the_back_ends_for_a_machine_without_kfd(debian, root):
    env = debian.for_amdsmi if _has(debian, "amd-smi") else {}
    source, gpus = json.loads(debian.run(root, sys.executable, "-c", DETECT, env=env).stdout)
    assert source == ("amdsmi" if _has(debian, "amd-smi") else "rocminfo")
    assert [target for target, _ in gpus] == TARGETS
    assert [pci[-7:] for _, pci in gpus] == [f"{n + 1:02x}:00.0" for n in range(len(TARGETS))]
