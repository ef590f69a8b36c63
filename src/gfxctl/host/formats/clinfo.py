"""clinfo: AMD's own, whose lines are `Label: value`, and the one that distributions ship."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.formats.text import (
    EFFECTIVE_ONLY,
    device_target,
    lines,
    machine_of,
    number,
    pieces,
    size,
)
from gfxctl.host.gpus.products import identified, target_of_name
from gfxctl.host.machine import Gpu, Machine

_SIGNS = ("CL_DEVICE_TYPE_", "Number of platforms", "Board Name (AMD)", "-- Device #")
_PAIR = re.compile(r"(?:[`+]-- )?([^:\t]{1,60}?)(?::|\t|  )\s*(.*)")
_NO_DEVICE = Notice(
    "tool-failed",
    "clinfo shows no AMD GPU, but it shows none either where OpenCL is not set up for one.",
    "`gfxctl detect --json` on that machine needs no OpenCL.",
)


def read_clinfo(text: str) -> Iterator[Machine]:
    if any(sign in text for sign in _SIGNS):
        yield from filter(None, map(_machine, pieces(text, re.compile("Number of platforms"))))


def _devices(text: str) -> tuple[list[dict[str, str]], bool]:
    """Each device's values by their labels, and whether all that it announces are there."""
    devices: list[dict[str, str]] = []
    announced, platforms = [], 1
    # After these words, the distributions' clinfo names some devices a second time.
    for line in lines(text.partition("NULL platform behavior")[0]):
        label, value = pair.groups() if (pair := _PAIR.match(line)) else ("", "")
        if label == "Number of devices":
            announced.append(number(value) or 0)
        elif label == "Number of platforms":
            platforms = number(value) or 0
        elif value.startswith("CL_DEVICE_TYPE_"):
            devices.append({"Device Type": value})
        elif label == "Device Name" or label.startswith("Device #"):
            devices.append({"Name": value})
        elif devices:
            devices[-1].setdefault(label, value)
    if not announced and "Platform Name" not in text:  # it is a list, or what grep left
        return devices, True
    are_whole = all("Name" in each and "Device Type" in each for each in devices)
    return devices, are_whole and (sum(announced), len(announced)) == (len(devices), platforms)


def _machine(text: str) -> Machine | None:
    devices, is_whole = _devices(text)
    if not devices and not text.startswith("Number of platforms"):
        return None
    # Mesa's OpenCL lists the same cards again, under other names.
    own = [each for each in devices if device_target(each.get("Name")) or _board(each)]
    gpus = list(map(_gpu, own or filter(_is_amds, devices)))
    if not gpus:
        return Machine("clinfo", warnings=(_NO_DEVICE,), complete=False)
    flaw = None if is_whole else "lacks some of the devices that it announces"
    machine = machine_of("clinfo", gpus, EFFECTIVE_ONLY, flaw=flaw)
    return replace(machine, os="windows") if "cl_khr_d3d1" in text else machine


def _board(device: Mapping[str, str]) -> str | None:
    is_cpu = "CPU" in device.get("Device Type", "")
    return None if is_cpu else device.get("Board name") or device.get("Device Board Name (AMD)")


def _is_amds(device: Mapping[str, str]) -> bool:
    vendor = device.get("Vendor ID") or device.get("Device Vendor ID")
    return vendor in ("1002h", "0x1002") and "GPU" in device.get("Device Type", "")


def _gpu(device: Mapping[str, str]) -> Gpu:
    """Older drivers give the chip's name, such as Ellesmere, in place of the target."""
    name, board = device.get("Name"), _board(device)
    isa = device_target(name)
    device_id = chips.device_id(number(device.get("Device PCI-e ID (AMD)")))
    target = isa.processor if isa else chips.target_of(device_id)
    target = target or target_of_name(board) or target_of_name(name and name.partition(" (")[0])
    return replace(
        identified(device_id, None, target),
        name=board or (None if isa else name),
        memory_bytes=size(device.get("Global memory size", "").partition(" ")[0]),
        sramecc=isa.sramecc if isa else None,
        xnack=isa.xnack if isa else None,
    )
