"""Windows: hipInfo where a HIP SDK has it, and always the display adapters in the registry."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.gpus.pci import with_other_cards
from gfxctl.host.gpus.products import identified
from gfxctl.host.machine import Gpu, Machine, pci_address
from gfxctl.host.software.rocm import RocmInstall
from gfxctl.host.system import System
from gfxctl.host.tools import Tools

DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
# Every PCI device that Windows has seen, with or without a driver; and each display driver's key.
DEVICES = r"SYSTEM\CurrentControlSet\Enum\PCI"
DRIVERS = rf"SYSTEM\CurrentControlSet\Control\Class\{DISPLAY_CLASS}"
_AMD_ID = r"(?i)VEN_1002&DEV_([0-9a-f]{4})"
_GPU_CLASS = r"(?i)CC_(0300|0302|0380|1200)"
_NO_VENDOR = "VEN_0000"  # a placeholder, such as Wine's, which shows nothing of the hardware
_NO_SUCH_DEVNODE = 0x0D  # CR_NO_SUCH_DEVNODE in cfgmgr32.h

RegistryValues = Mapping[str, str]  # by their names in lower case


class Registry:
    """HKEY_LOCAL_MACHINE, for reading. The methods raise OSError."""

    def subkeys(self, path: str) -> list[str]:
        if sys.platform != "win32":
            raise OSError("this is not Windows")
        import winreg

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            return [winreg.EnumKey(key, index) for index in range(winreg.QueryInfoKey(key)[0])]

    def values(self, path: str) -> RegistryValues:
        if sys.platform != "win32":
            raise OSError("this is not Windows")
        import winreg

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            found = (winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1]))
            return {name.lower(): str(value) for name, value, _ in found}

    def is_removed(self, instance: str) -> bool:
        """The registry keeps a card that was taken out, and only the device tree lacks it."""
        if sys.platform != "win32":
            raise OSError("this is not Windows")
        import ctypes

        locate = ctypes.windll.cfgmgr32.CM_Locate_DevNodeW
        return bool(locate(ctypes.byref(ctypes.c_ulong()), instance, 0) == _NO_SUCH_DEVNODE)


class _Adapter(NamedTuple):
    hardware_id: str
    device: RegistryValues
    driver: RegistryValues


def detect_windows(system: System, rocm: RocmInstall | None) -> Machine:
    listed = read_adapters(Registry())
    found = Tools(system, system.run, rocm).ask(bool(listed.gpus)) if system.run else listed
    if found.gpus:
        unlisted = [replace(gpu, visible=False) for gpu in listed.gpus]
        found = replace(found, gpus=tuple(with_other_cards(found.gpus, unlisted)))
    else:
        found = replace(listed, warnings=(*found.warnings, *listed.warnings))
    if sys.platform == "win32":
        found = replace(found, kernel_version=".".join(map(str, sys.getwindowsversion()[:3])))
    return replace(found, driver_version=listed.driver_version)


def read_adapters(registry: Registry) -> Machine:
    """The AMD adapters. It is incomplete unless the registry was read and shows some adapter."""
    adapters: list[_Adapter] = []
    problem = None
    try:
        adapters.extend(_adapters(registry))
    except OSError as error:
        problem = f"The display adapters cannot be read from the registry: {error}."
    if not adapters:
        problem = problem or "The registry lists no display adapter at all."
    amd = [each for each in adapters if re.search(_AMD_ID, each.hardware_id)]
    gpus = tuple(sorted(map(_gpu, amd), key=lambda gpu: gpu.pci or ""))
    notices = []
    if problem:
        hint = "Put hipInfo on PATH, or name the targets."
        notices.append(Notice("registry-failed", problem, hint))
    for gpu in gpus:
        if gpu.state == "no-driver":
            message = f"The AMD GPU with the PCI id {gpu.device_id} does not have AMD's driver."
            notices.append(Notice("no-driver", message, "Install AMD Software for it."))
    versions = (each.driver.get("driverversion") for each in amd if _has_driver(each))
    return Machine(
        "registry" if gpus else "none",
        gpus,
        warnings=tuple(notices),
        complete=problem is None,
        driver_version=next(filter(None, versions), None),
    )


def _adapters(registry: Registry) -> Iterator[_Adapter]:
    drivers = {
        f"{DISPLAY_CLASS}\\{name}": registry.values(f"{DRIVERS}\\{name}")
        for name in _subkeys(registry, DRIVERS)
        if name.isdecimal()  # beside them is Properties, which only the system may open
    }
    unclaimed = dict(drivers)
    seen = set()
    for model in _subkeys(registry, DEVICES):
        if model.upper().startswith(_NO_VENDOR):
            continue
        for instance in registry.subkeys(f"{DEVICES}\\{model}"):
            device = registry.values(f"{DEVICES}\\{model}\\{instance}")
            key = device.get("driver", "").lower()
            ids = device.get("hardwareid", "") + device.get("compatibleids", "")
            is_display = DISPLAY_CLASS in key + device.get("classguid", "").lower()
            if is_display or device.get("class") == "Display" or re.search(_GPU_CLASS, ids):
                unclaimed.pop(key, None)
                seen.update(re.findall(_AMD_ID, model.lower()))
                if not registry.is_removed(f"PCI\\{model}\\{instance}"):
                    yield _Adapter(model, device, drivers.get(key, {}))
    for driver in unclaimed.values():
        hardware_id = driver.get("matchingdeviceid", "")
        if hardware_id and seen.isdisjoint(re.findall(_AMD_ID, hardware_id.lower())):
            yield _Adapter(hardware_id, {}, driver)


def _subkeys(registry: Registry, path: str) -> list[str]:
    try:
        return registry.subkeys(path)
    except FileNotFoundError:
        return []


def _has_driver(adapter: _Adapter) -> bool:
    """Without AMD's, a card has Microsoft's basic display driver, which matches by class."""
    is_matched = re.search(_AMD_ID, adapter.driver.get("matchingdeviceid", "")) is not None
    return is_matched or adapter.device.get("service", "").lower().startswith("amd")


def _gpu(adapter: _Adapter) -> Gpu:
    device_id = chips.device_id(int(re.findall(_AMD_ID, adapter.hardware_id)[0], 16))
    has_driver = _has_driver(adapter)
    named = adapter.driver.get("driverdesc") or adapter.device.get("devicedesc", "").split(";")[-1]
    # As in "@System32\drivers\pci.sys,#65536;PCI bus %1, device %2, function %3;(3,0,0)".
    place = re.search(r"\((\d+),(\d+),(\d)\)$", adapter.device.get("locationinformation", ""))
    bus, slot, function = map(int, place.groups()) if place else (0, 0, 0)
    memory = adapter.driver.get("hardwareinformation.qwmemorysize", "")
    return replace(
        identified(device_id, named if has_driver else None),
        visible=None if has_driver else False,
        state="ready" if has_driver else "no-driver",
        integrated=chips.is_integrated(chips.target_of(device_id), device_id),  # by the id alone
        pci=pci_address(0, bus << 8 | slot << 3 | function) if place else None,
        memory_bytes=int(memory) if memory.isdecimal() else None,
    )
