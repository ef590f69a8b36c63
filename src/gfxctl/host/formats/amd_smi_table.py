"""The table that amd-smi prints when it is given no command. It names products, not targets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.host.formats.lspci import ADDRESS
from gfxctl.host.formats.text import (
    ENDS_EARLY,
    lines,
    machine_of,
    number,
    numbering_flaw,
    pieces,
    size,
)
from gfxctl.host.gpus.products import identified, target_of_name
from gfxctl.host.machine import Gpu, Machine
from gfxctl.version import version_or_none

_TITLE = "| AMD-SMI "
_CARD = re.compile(rf"\| ({ADDRESS}) +([^|]*)\|")
_INDICES = re.compile(r"\| +([0-9]{1,4}) +(\S+) +\S+ +\S+ +\|(?:.*/([0-9]+ MB))?")


def read_table(text: str) -> Iterator[Machine]:
    if _TITLE in text or "GPU-Name" in text or "Mem-Usage" in text or " W |" in text:
        yield from filter(None, map(_machine, pieces(text, re.compile(re.escape(_TITLE)))))


def _machine(text: str) -> Machine | None:
    gpus: list[Gpu] = []
    indices = []
    is_ruled = is_closed = False
    for line in lines(text):
        if card := _CARD.match(line):
            gpus.append(_gpu(card[1], card[2].strip()))
            is_closed = False
        elif gpus and (row := _INDICES.match(line)):
            indices.append(int(row[1]))
            index = number(row[2])
            gpus[-1] = replace(gpus[-1], hip_index=index, memory_bytes=size(row[3]))
        elif line.startswith(("|--", "|==", "| Platform")):
            is_ruled = True
        elif line.startswith("+--") and (gpus or is_ruled):
            is_closed = True
    if not gpus and not text.startswith(_TITLE):
        return None
    # Without the rules between its rows it is what grep left, and has no end to look for.
    is_whole = is_closed or (bool(gpus) and not is_ruled)
    flaw = numbering_flaw(indices, 0, len(gpus) if is_ruled else None) if is_whole else ENDS_EARLY
    rocm = version_or_none(_stated(text, "ROCm") or "")
    return replace(
        machine_of("amd-smi", gpus, flaw=flaw),
        rocm_version=str(rocm) if rocm else None,
        driver_version=_stated(text, "amdgpu"),
        kernel_version=_stated(text, "OS kernel"),
    )


def _stated(text: str, what: str) -> str | None:
    found = re.search(rf"{what} [Vv]ersion: +([0-9]\S*) .*\|", text)
    return found[1] if found else None


def _gpu(address: str, name: str) -> Gpu:
    """The name may be a PCI id, or have lost its start, as "...deon 8060S Graphics" has."""
    if name.startswith("0x") and (device_id := chips.device_id(number(name))):
        gpu = identified(device_id, None)
    else:
        target = target_of_name(name.lstrip("."))
        if name.startswith("..."):
            target = target or target_of_name(name.partition(" ")[2])
        gpu = replace(identified(None, None, target), name=name)
    return replace(gpu, pci=f"{address[:-1]}0", partition=int(address[-1]))
