"""The check of how much of the machine's memory an integrated GPU may use."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.data.references import cited, version_of
from gfxctl.diagnosis.checks.devices import is_container
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.gpus.kernel import (
    command_line,
    device_number,
    kernel_release,
    packaged_driver,
    parameter,
    system_memory,
)
from gfxctl.host.machine import Gpu

_GIB = 1 << 30
_PAGE = 4096
_RESERVED = _GIB // 2  # what AMD advises for the BIOS
_MOST = 0.9  # of the memory; AMD's amd-ttm asks before it goes higher
_LEFT = 4 * _GIB  # the least that we leave to the rest of the machine


def check_memory(stack: GpuStack) -> Iterator[Diagnosis]:
    apus = [gpu for gpu in stack.working() or stack.in_use if gpu.integrated]
    if not apus:
        raise Skipped("the work goes to no integrated GPU")
    if stack.os != "linux" or (memory := system_memory(stack.system)) is None:
        raise Skipped("the machine's memory cannot be read")
    yield from _limit(stack, apus[0], memory)


def _limit(stack: GpuStack, gpu: Gpu, memory: int) -> Iterator[Diagnosis]:
    system, dkms = stack.system, packaged_driver(stack.machine)
    module = "amdttm" if dkms or system.exists("/sys/module/amdttm") else "ttm"
    pages = parameter(system, f"{module}.pages_limit") or ""
    allowed = int(pages) * _PAGE if pages.isdecimal() else None
    # amdgpu.gttsize changes the total, but ROCm keeps to the limit too.
    limits = list(filter(None, (device_number(system, gpu, "mem_info_gtt_total"), allowed)))
    if not limits:
        raise Skipped("the driver does not tell the GPU's memory limit")
    shared, reserved = min(limits), device_number(system, gpu, "mem_info_vram_total") or 0
    message = f"{gpu.target} may use {_size(shared)} of the machine's {_size(memory)} of memory"
    message += f", or the {_size(reserved)} that the BIOS reserves for it." if reserved else "."
    first, usable = "", max(shared, reserved)
    driver, sharing = dkms or kernel_release(stack.machine), version_of("apu-shares")
    if driver and driver < sharing:
        usable, newer = reserved, f"Linux {sharing.major}.{sharing.minor}"
        message += f" Before {newer}, ROCm keeps to what the BIOS reserves."
        first = f"move to {newer} or later, "
    if _most(memory) < usable + _GIB and reserved > _RESERVED:
        memory += reserved - _RESERVED
        first += f"have the BIOS reserve only {_size(_RESERVED)}, "
    if (most := _most(memory)) < usable + _GIB:
        return
    if "amdgpu.gttsize" in dict(command_line(system)):
        first += "take `amdgpu.gttsize` off the kernel's command line, "
    kernel = "the host's kernel" if is_container(system) else "the kernel"
    fix = (
        f"To let it use {_size(most)}, {first}put `{module}.pages_limit={most // _PAGE}` on "
        f"{kernel}'s command line, and reboot."
    )
    yield Diagnosis("apu-memory", "info", message, fix, gpu.target, cited("apu-memory"))


def _most(memory: int) -> int:
    return int(min(memory * _MOST, memory - _LEFT)) // _GIB * _GIB


def _size(size: int) -> str:
    return f"{round(size / _GIB, 1):g} GiB"
