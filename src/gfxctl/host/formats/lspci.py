"""lspci's output. `lspci -nn` prints the ids that tell a target; else the chip's name must."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.formats.text import machine_of
from gfxctl.host.gpus.pci import GPU_CLASSES
from gfxctl.host.gpus.products import identified
from gfxctl.host.machine import Gpu, Machine

ADDRESS = r"(?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
_LINE = re.compile(rf"(?m)^[ \t]*({ADDRESS}) ([^:\n]{{4,80}}): (.{{0,400}})")
_CLASS_NAMES = ("VGA compatible", "3D controller", "Display controller", "Processing accelerators")
_BY_ID = Notice(
    "pci-ids-only",
    "lspci lists cards alone: the targets come from their ids or names, and no HIP index is known.",
    "Use `lspci -nn`, or better `gfxctl detect --json`.",
)
_VENDOR = re.compile(r"Advanced Micro Devices(?:, Inc\.)?(?: \[AMD\](?: nee ATI)?)?|AMD/ATI\]")
_AFTER_NAME = re.compile(r" *(?:\[1002:|\(rev |\(prog-if )")


def read_lspci(text: str) -> Iterator[Machine]:
    """An address that repeats starts another machine."""
    machines: list[dict[str, Gpu | None]] = []
    for match in _LINE.finditer(text):
        if not machines or match[1] in machines[-1]:
            machines.append({})
        machines[-1][match[1]] = _gpu(*match.groups())
    for devices in machines:
        gpus = [gpu for gpu in devices.values() if gpu]
        if gpus:
            yield machine_of("lspci", gpus, _BY_ID)
        # Every machine has a host bridge at 00:00.0. Without it, grep has chosen these lines.
        elif any(address.endswith("00:00.0") for address in devices):
            yield Machine("lspci")
        else:
            yield machine_of("lspci", [], flaw="is only some of its lines, and none is an AMD GPU")


def _gpu(address: str, kind: str, description: str) -> Gpu | None:
    is_gpu = kind.startswith(_CLASS_NAMES) or any(f"{c:04x}" in kind for c in GPU_CLASSES)
    ids = re.search(r"(?:\b1002:|\] Device )([0-9a-f]{4})\b", description)
    vendors = list(_VENDOR.finditer(description))
    if not is_gpu or not (vendors or (ids and "1002:" in ids[0])):
        return None
    device = chips.device_id(int(ids[1], 16)) if ids else None
    name = _AFTER_NAME.split(description[vendors[-1].end() :])[0].strip() if vendors else ""
    name = "" if name.startswith("Device") else name
    # lspci leaves the domain out only where every device is in domain 0.
    pci = address if address.count(":") == 2 else f"0000:{address}"
    gpu = identified(device, None if chips.is_too_old(device) else name)
    return replace(gpu, pci=pci, name=chips.name_of(device) or name or None)
