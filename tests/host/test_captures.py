"""Real machines' trees and real tools' output, against the list of GPUs that comes with them."""

import csv
import re
from collections import Counter

import pytest

from gfxctl.data import chips
from gfxctl.host.cluster.saved import read_saved
from gfxctl.host.detect import detect_machine
from gfxctl.host.system import System

KINDS = ("sysfs", "rocminfo", "hipinfo", "amd-smi", "lspci", "collect_env")


@pytest.fixture(scope="module")
def captures(shared):
    """The machine and the expected GPUs for each path."""
    with (shared / "captures.tsv").open() as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return {
        path: (load(shared / path), expected)
        for path, kind, _, expected, *_ in rows
        if kind.startswith(KINDS)
    }


def load(path):
    if path.is_dir():
        return detect_machine(System.at(path, {}))
    saved = read_saved([str(path)])
    assert (len(saved.machines), saved.broken) == (1, ())
    return saved.machines[0]


def test_every_capture_gives_its_gpus(captures):
    assert len(captures) > 30
    for path, (machine, expected) in captures.items():
        named = re.findall(r"(gfx\w+)(?:\([^)]*\))?(?: x(\d+))?", expected)
        found = Counter(gpu.target for gpu in machine.gpus if gpu.target)
        assert found == {target: int(count or 1) for target, count in named}, path
        is_whole = "excerpt" not in path and (bool(named) or expected == "none")
        assert machine.complete == is_whole, path


def test_the_pci_table_agrees_with_every_real_gpu(captures):
    pairs = {(g.device_id, g.target) for machine, _ in captures.values() for g in machine.gpus}
    differing = {(id_, target) for id_, target in pairs if id_ and chips.target_of(id_) != target}
    assert differing == {("0x73df", "gfx1030"), ("0x74a1", "gfx941")}  # an override; early silicon


@pytest.mark.parametrize(
    ("path", "field", "values"),
    [
        ("machines/mi308x-x8-cpx", "card", [card for card in range(8) for _ in range(4)]),
        ("machines/mi308x-x8-cpx", "partition", [0, 1, 2, 3] * 8),
        ("machines/mi308x-x8-cpx", "node", list(range(2, 34))),
        ("machines/mi210-x8", "sramecc", [True] * 8),
        ("machines/krackan-apu-laptop", "integrated", [True]),
        ("machines/krackan-apu-laptop", "pci", ["0000:c4:00.0"]),
        ("machines/w6600m-laptop", "render_node", ["/dev/dri/renderD129"]),
        ("machines/w6600m-laptop", "compute_units", [28]),
        ("captures/mi355x-excerpt.rocminfo.txt", "lds_bytes", [160 * 1024] * 2),
        ("captures/mi300a-x4.rocminfo.txt", "card", [0, 1, 2, 3]),
        ("captures/rx7900gre-plus-igpu.rocminfo.txt", "integrated", [False, True]),
        ("captures/windows-igpu-first.hipinfo.txt", "compute_units", [2, 96]),
        ("captures/strixhalo-rocm712.amd-smi-static.txt", "memory_bytes", [64 << 30]),
    ],
)
def test_fields(captures, path, field, values):
    assert [getattr(gpu, field) for gpu in captures[path][0].gpus] == values


def test_rocm_versions(shared):
    assert load(shared / "machines/rocm-conda-7.2.4").rocm_version == "7.2.4"
    debian = load(shared / "machines/rocm-debian12")
    assert (debian.rocm_version, debian.rocm_path) == (None, "/usr")
