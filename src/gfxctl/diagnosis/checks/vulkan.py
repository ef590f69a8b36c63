"""What a Vulkan back end needs: its libraries, a driver for AMD, and a render node."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.diagnosis.advice.programs import other_ways
from gfxctl.diagnosis.checks.devices import not_permitted
from gfxctl.diagnosis.checks.service import check_devices
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack, listed, named
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.globs import glob
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.machine import Gpu
from gfxctl.host.software.ld_cache import configured_folders
from gfxctl.host.software.vulkan import LOADER, ONLY, amd_drivers
from gfxctl.host.system import System
from gfxctl.wording import quoted

# They choose among the drivers or the devices, in an order that only Vulkan knows.
_FILTERS = ("VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE", "GGML_VK_VISIBLE_DEVICES")
_INSTALL = (
    "Install your distribution's Vulkan driver for AMD. On Debian and Ubuntu: "
    "`sudo apt install mesa-vulkan-drivers`"
)


def vulkan_gpus(stack: GpuStack) -> list[Gpu]:
    """Vulkan needs no compute node and ignores ROCm's variables. A card comes first."""
    gpus = [
        replace(gpu, effective_target=gpu.target)
        for gpu in stack.machine.gpus
        if gpu.state == "ready" or (gpu.state == "no-driver" and gpu.driver == "amdgpu")
    ]
    return [gpu for gpu in gpus if not gpu.integrated] or gpus


def check_vulkan(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    assert install.layout is not None
    gpus, trial = vulkan_gpus(stack), install.layout.trial
    if stack.is_saved or stack.os != "linux":
        message = f"{install.title} uses Vulkan, whose driver doctor can see only on Linux itself."
        yield Diagnosis("unreadable", "warning", message, trial)
        return
    yield from _driver(stack, install)
    yield from _render_nodes(stack, install, gpus)
    if filters := listed(name for name in _FILTERS if name in stack.env):
        message = f"doctor does not know which Vulkan devices {filters} leaves."
        yield Diagnosis("unreadable", "warning", message, trial)
    if not {gpu.target for gpu in gpus} & _with_driver(stack, install):
        message = f"gfxctl knows no Vulkan driver for {listed(map(named, gpus))}."
        fix = other_ways(stack, gpus[0].target or "").strip() or trial
        yield Diagnosis("unreadable", "warning", message, fix)


def _with_driver(stack: GpuStack, install: ProgramInstall) -> set[str]:
    """The targets for which `recommend` knows a way through Vulkan."""
    from gfxctl.data.remarks import load_remarks

    lists = load_remarks(stack.catalog)
    ways = (way for each in install.programs if each.install for way in each.install.ways)
    vulkan = (way for way in ways if way.backend == "vulkan" and "linux" in way.oses)
    return {target for way in vulkan for target in lists.expanded(way.targets)}


def _driver(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    from gfxctl.run.installed.loader import closure

    system, backend = install.system, stack.loaded.backends.vulkan or ""
    path = [*filter(None, stack.env.get("LD_LIBRARY_PATH", "").split(":"))]
    own = [posixpath.dirname(backend), install.folder]
    if LOADER in closure(system, [backend], path, own)[1]:
        message = f"{install.title} uses Vulkan, but there is no {LOADER}."
        yield Diagnosis("vulkan-driver-missing", "error", message, _INSTALL)
    elif not any(_loads(system, each, path) for each in amd_drivers(system, stack.env)):
        message = (
            f"{install.title} would use Vulkan, but no Vulkan driver for AMD GPUs is installed."
        )
        fix = _INSTALL
        if only := next(filter(stack.env.get, ONLY), None):
            message = f"{only}={quoted(stack.env[only], 300)} leaves Vulkan no driver for AMD."
            fix = f"`unset {only}`"
        yield Diagnosis("vulkan-driver-missing", "error", message, fix)


def _loads(system: System, driver: str, path: list[str]) -> bool:
    """Whether the library is there, and not as the 32-bit copy that games install."""
    folders = [*path, "/usr/lib64", "/usr/lib", *glob(system, "/usr/lib/*-linux-gnu")]
    folders += configured_folders(system)
    files = [driver] if "/" in driver else [f"{each}/{driver}" for each in folders]
    return any(system.exists(each) and system.text(each, 5) != "\x7fELF\x01" for each in files)


def _render_nodes(stack: GpuStack, install: ProgramInstall, gpus: list[Gpu]) -> Iterator[Diagnosis]:
    system = install.system
    if not system.is_live and not system.exists("/dev"):
        return
    nodes = [gpu.render_node for gpu in gpus if gpu.render_node]
    for gpu in (each for each in gpus if not each.render_node):
        names = system.names(f"{DEVICES}/{gpu.pci}/drm")
        nodes += [f"/dev/dri/{name}" for name in names if name.startswith("renderD")]
    if not (present := [*filter(system.exists, nodes)]):
        message = f"There is no {listed(nodes) or 'render node'}, by which Vulkan reaches the GPU."
        fix = "Start a container with `--device /dev/dri`. Elsewhere, run `sudo udevadm trigger`."
        yield Diagnosis("kfd-access", "error", message, fix)
    elif stack.service:
        yield from check_devices(install, stack.service, present)
    elif not any(map(system.can_open, present)):
        status = system.path(present[0]).stat()
        yield not_permitted(system, present, status.st_gid, status.st_mode & 0o7777)
