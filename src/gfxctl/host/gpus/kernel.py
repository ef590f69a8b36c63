"""What any user can read of the running kernel, of its amdgpu driver and of a GPU's firmware."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.host.globs import glob
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.machine import Gpu, Machine
from gfxctl.host.system import System
from gfxctl.version import Version

COMMAND_LINE = "/proc/cmdline"
_MODPROBE = ("/usr/lib", "/lib", "/usr/local/lib", "/run", "/etc")  # a later file hides an earlier
_NUMBERS = re.compile(r"([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,6}))?")


def kernel_release(machine: Machine) -> Version | None:
    """AMD's tools give the kernel's release as the version of the kernel's own driver."""
    driver = "" if packaged_driver(machine) else machine.driver_version
    return _numbers(machine.kernel_version or driver or "")


def packaged_driver(machine: Machine) -> Version | None:
    """The version of amdgpu-dkms's module, which is that of the kernel it was taken from."""
    text = machine.driver_version or ""
    is_own = text == machine.kernel_version or not re.fullmatch(r"[0-9.]+", text)
    return None if is_own else _numbers(text)


def _numbers(text: str) -> Version | None:
    match = _NUMBERS.match(text)
    return Version(int(match[1]), int(match[2]), int(match[3] or 0)) if match else None


def command_line(system: System) -> list[tuple[str, str]]:
    """Each name and value. As in kernel/params.c, - and _ in a name are alike, and -- ends it."""
    words = re.findall(r'(?:[^\s"]|"[^"]*")+', system.text(COMMAND_LINE))
    parts = (word.replace('"', "").partition("=") for word in words[: [*words, "--"].index("--")])
    return [(name.replace("-", "_"), value) for name, _, value in parts]


def parameter(system: System, name: str) -> str | None:
    """The value in force of one such as amdgpu.cwsr_enable. Empty is the default, None unread."""
    module, _, key = name.partition(".")
    if value := system.text(f"/sys/module/{module}/parameters/{key}"):
        return value
    return dict(command_line(system)).get(name, "") if system.text(COMMAND_LINE) else None


def amdgpu_blockers(system: System) -> Iterator[tuple[str, str]]:
    """Each setting that keeps amdgpu from loading at boot, and the file that has it.

    amdgpu.modeset=0 is none: Linux 6.1 has no such parameter, and 6.12 goes on with it.
    """
    for name, value in command_line(system):
        if name == "nomodeset":
            yield name, COMMAND_LINE
        elif name in ("module_blacklist", "modprobe.blacklist") and "amdgpu" in value.split(","):
            yield f"{name}=amdgpu", COMMAND_LINE
    paths = (path for each in _MODPROBE for path in glob(system, f"{each}/modprobe.d/*.conf"))
    for path in {path.rpartition("/")[2]: path for path in paths}.values():
        for line in system.text(path).splitlines():
            if re.match(r"\s*(blacklist\s+amdgpu|install\s+amdgpu\s+\S*(true|false))(\s|$)", line):
                yield " ".join(line.split()[:2]), path


def device_number(system: System, gpu: Gpu, file: str) -> int | None:
    """The number in one of amdgpu's files for the card, such as mem_info_gtt_total."""
    cards = glob(system, "/sys/class/drm/card*/device/" + file)
    # A copy of a machine may have the files only there, which will do if they can be no other's.
    is_alone = len(cards) == 1 and not glob(system, f"{DEVICES}/*/{file}")
    text = system.text(cards[0] if is_alone else f"{DEVICES}/{gpu.pci}/{file}", 32)
    return int(text, 0) if re.fullmatch(r"0x[0-9a-f]+|0|[1-9][0-9]*", text) else None


def system_memory(system: System) -> int | None:
    """In bytes. It leaves out what the BIOS reserves for an integrated GPU."""
    match = re.search(r"(?m)^MemTotal: +([0-9]{1,20}) kB", system.text("/proc/meminfo"))
    return int(match[1]) * 1024 if match else None
