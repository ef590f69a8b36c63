"""The output of hipInfo, the device lister of HIP on Windows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.host.formats.text import (
    EFFECTIVE_ONLY,
    ENDS_EARLY,
    device_target,
    gpu_with,
    machine_of,
    number,
    numbering_flaw,
    pairs,
    size,
)
from gfxctl.host.machine import Gpu, Machine, pci_address

_TARGET = "gcnArchName"
_PEERS = ("peers", "non-peers")
# The HIP versions of RDNA 1 to 4, whose "multiprocessors" are pairs of compute units.
_COUNTS_PAIRS = {(10, 1), (10, 3), (11, 0), (11, 5), (12, 0)}


def read_hipinfo(text: str) -> Iterator[Machine]:
    if _TARGET not in text and "device#" not in text:
        return
    devices: list[dict[str, str]] = []
    for label, value in pairs(text):
        if index := re.fullmatch(r"device#\s+([0-9]{1,4})", label):
            if index[1] == "0" and devices:
                yield _machine(devices)
                devices = []
            devices.append({"device#": index[1]})
        elif label == _TARGET and (not devices or _TARGET in devices[-1]):  # as findstr leaves it
            devices.append({label: value})
        elif devices:
            devices[-1].setdefault(label, value)
        elif label in _PEERS and "device#" in value:
            devices.append({label: value})
    if devices:
        if "peers:" in text.rpartition("\n")[2]:  # the list may have been cut
            devices[-1].pop("non-peers", None)
        yield _machine(devices)


def _machine(devices: list[dict[str, str]]) -> Machine:
    """Each device ends with a list of all the devices, as its peers and its non-peers."""
    numbers = [int(each["device#"]) for each in devices if "device#" in each]
    listed = " ".join(each.get(key, "") for each in devices for key in _PEERS)
    count = max([len(devices), *(int(n) + 1 for n in re.findall("#([0-9]{1,4})", listed))])
    flaw = numbering_flaw(numbers, 0, count) if numbers or "#" in listed else None
    if "warpSize" in devices[-1] and "non-peers" not in devices[-1]:
        flaw = ENDS_EARLY
    if any("device#" in each and _TARGET not in each for each in devices):
        flaw = flaw or ENDS_EARLY
    named = (each for each in devices if _TARGET in each or "device#" in each)
    gpus = (_gpu(device, position) for position, device in enumerate(named))
    # hipInfo comes with HIP for Windows; on Linux it is only a sample to build.
    return replace(machine_of("hipinfo", gpus, EFFECTIVE_ONLY, flaw=flaw), os="windows")


def _gpu(device: dict[str, str], position: int) -> Gpu:
    get = device.get
    index, bus = number(get("device#")), number(get("pciBusID"))
    location = (bus or 0) << 8 | (number(get("pciDeviceID")) or 0) << 3
    return replace(
        gpu_with(device_target(get(_TARGET))),
        hip_index=position if index is None else index,
        visible=True,
        name=get("Name") or None,
        pci=None if bus is None else pci_address(number(get("pciDomainID")) or 0, location),
        asic_revision=number(get("asicRevision")),
        compute_units=_compute_units(device),
        memory_bytes=size(get("totalGlobalMem")),
        lds_bytes=size(get("sharedMemPerBlock")),
        wave_size=number(get("warpSize")),
        integrated={"0": False, "1": True}.get(get("isIntegrated", "")),
    )


def _compute_units(device: dict[str, str]) -> int | None:
    count = number(device.get("multiProcessorCount"))
    version = number(device.get("major")), number(device.get("minor"))
    if count and version in _COUNTS_PAIRS:
        return 2 * count
    return count if version[0] in (8, 9) else None
