"""The checks of the kernel's side: a driver for each card, and the right to use it."""

from __future__ import annotations

import stat
from collections.abc import Iterator
from contextlib import suppress

from gfxctl.data.references import cited
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped, listed
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import Severity
from gfxctl.host.gpus.kernel import COMMAND_LINE, amdgpu_blockers
from gfxctl.host.gpus.pci import LEGACY_DRIVER
from gfxctl.host.machine import Gpu, distinct
from gfxctl.host.system import System
from gfxctl.wording import joined

KFD = "/dev/kfd"
_FLAGS = "`--device /dev/kfd --device /dev/dri`"


def is_wsl(system: System) -> bool:
    kernel = system.text("/proc/sys/kernel/osrelease") or system.text("/proc/version")
    marked = "microsoft" in kernel.lower() or "WSL_DISTRO_NAME" in system.env
    return marked or system.exists("/dev/dxg")


def is_container(system: System) -> bool:
    marks = ("/.dockerenv", "/run/.containerenv", "/.singularity.d")
    variables = ("container", "KUBERNETES_SERVICE_HOST")
    return any(map(system.exists, marks)) or any(name in system.env for name in variables)


def check_driver(stack: GpuStack) -> Iterator[Diagnosis]:
    machine = stack.machine
    if stack.os == "wsl" and not stack.is_saved:
        from gfxctl.diagnosis.checks.wsl import check_wsl

        yield from check_wsl(stack)
    if not machine.gpus:
        yield from _no_gpu(stack)
    yield from _without_driver(stack)
    if unnamed := [gpu for gpu in machine.gpus if gpu.state == "ready" and not gpu.target]:
        where = listed(gpu.pci or "an unknown address" for gpu in unnamed)
        message = f"The driver does not tell the target of the GPU at {where}."
        yield Diagnosis("unreadable", "warning", message, "Install a newer amdgpu driver.")


def _without_driver(stack: GpuStack) -> Iterator[Diagnosis]:
    idle = [gpu for gpu in stack.machine.gpus if gpu.state == "no-driver"]
    others_work = len(idle) < len(stack.machine.gpus)
    for driver in dict.fromkeys(gpu.driver for gpu in idle):
        cards = [gpu for gpu in idle if gpu.driver == driver]
        where = listed(
            f"{gpu.pci or 'an unknown address'} ({gpu.target or gpu.device_id})" for gpu in cards
        )
        problem, fix = _driver_problem(stack.system, driver)
        # A card kept for virtual machines, or a server's display chip, is left out on purpose.
        meant = driver in ("vfio-pci", "pci-stub", LEGACY_DRIVER)
        severity: Severity = "error" if not others_work else "info" if meant else "warning"
        message = f"ROCm cannot use the AMD GPU at {where}: it has {problem}."
        yield Diagnosis("driver-missing", severity, message, fix, cards[0].target)


def _no_gpu(stack: GpuStack) -> Iterator[Diagnosis]:
    system, notices = stack.system, stack.machine.warnings
    troubles = [each for each in notices if each.code.endswith(("tool", "-failed", "-timeout"))]
    for notice in troubles:
        yield Diagnosis("unreadable", "warning", notice.message, notice.hint or "Run it yourself.")
    if troubles:
        return
    fix = "If there is one, `lspci -d 1002:` should list it."
    if is_wsl(system) or system.os == "windows":
        fix = "Here the GPU comes from AMD's Windows driver; check that it is installed."
    elif is_container(system):
        fix = f"If the host has one, start the container with {_FLAGS}."
    yield Diagnosis("no-gpu", "info", "No AMD GPU was found.", fix)


def _driver_problem(system: System, driver: str | None) -> tuple[str, str]:
    if system.os == "windows":
        return "no driver from AMD", "Install AMD Software for it."
    if driver is None and (bars := list(amdgpu_blockers(system))):
        return _barred(system, bars)
    if driver is None:
        where = "On the host, load" if is_container(system) else "Load"
        fix = f"{where} it with `sudo modprobe amdgpu`; `sudo dmesg` says why it fails."
        return "no driver", fix
    if driver == "amdgpu":
        fix = "`sudo dmesg | gfxctl explain` says why the driver left it out."
        return "the amdgpu driver, but no compute (KFD) node", fix
    return f"the {driver} driver", "To use it with ROCm, bind it to amdgpu."


def _barred(system: System, bars: list[tuple[str, str]]) -> tuple[str, str]:
    booted = joined([f"`{what}`" for what, file in bars if file == COMMAND_LINE])
    places = [f"{booted} off the kernel's command line"] if booted else []
    places += [f"the line `{what}` out of {file}" for what, file in bars if file != COMMAND_LINE]
    # The initramfs has its own copy of modprobe's files.
    rebuild = ", rebuild the initramfs" if bars[-1][1] != COMMAND_LINE else ""
    where = "On the host, take" if is_container(system) else "Take"
    reasons = joined(distinct(f"`{what}`" for what, _ in bars))
    return f"no driver, because of {reasons}", f"{where} {joined(places)}{rebuild}, and reboot."


def check_access(stack: GpuStack) -> Iterator[Diagnosis]:
    system = stack.system
    if is_wsl(system) or system.os == "windows":
        raise Skipped("the GPU is reached through Windows's driver")
    gpus = [gpu for gpu in stack.machine.gpus if gpu.state != "no-driver"]
    if not gpus:
        raise Skipped("no GPU has a driver")
    denied = [gpu for gpu in gpus if gpu.state == "unreadable"]
    if denied:
        yield _withheld(system, f"{len(denied)} of {len(gpus)} GPUs cannot be read", gpus, denied)
    if not system.is_live and not system.exists("/dev"):
        raise Skipped("the sysroot has no dev folder")
    if not system.exists(KFD):
        yield _missing(system, f"The driver has the GPU, but there is no {KFD}.", "error")
    elif absent := [gpu for gpu in gpus if gpu.render_node and not system.exists(gpu.render_node)]:
        problem = f"There is no {listed(gpu.render_node for gpu in absent)}"
        yield _withheld(system, problem, gpus, [*absent, *denied])
    if not stack.service:  # for a service, the programs check asks whether its user may
        yield from _permissions(system, gpus)


def _permissions(system: System, gpus: list[Gpu]) -> Iterator[Diagnosis]:
    closed: dict[tuple[int, int], list[str]] = {}
    for path in filter(system.exists, (KFD, *(gpu.render_node for gpu in gpus if gpu.render_node))):
        if not system.can_open(path):
            status = system.path(path).stat()
            closed.setdefault((status.st_gid, stat.S_IMODE(status.st_mode)), []).append(path)
    for (group, mode), paths in closed.items():
        yield not_permitted(system, paths, group, mode)


def _withheld(system: System, problem: str, gpus: list[Gpu], lost: list[Gpu]) -> Diagnosis:
    if len(lost) >= len(gpus):
        message = f"{problem}, so the runtime has no GPU."
        if any(gpu.state == "unreadable" for gpu in lost) and not is_container(system):
            fix = "A batch job can use only the GPUs that it asked for; ask for one."
            return Diagnosis("kfd-access", "error", message, fix)
        return _missing(system, message, "error")
    message = f"{problem}, so the runtime has only the other GPUs."
    if is_container(system) or any(gpu.state == "unreadable" for gpu in lost):
        fix = f"That is right if the job or container was given only those; else use {_FLAGS}."
        return Diagnosis("kfd-access", "info", message, fix, sources=cited("containers"))
    return _missing(system, message, "warning")


def _missing(system: System, message: str, severity: Severity) -> Diagnosis:
    if is_container(system):
        fix = f"Start the container with {_FLAGS}."
    else:
        fix = (
            "`sudo udevadm trigger` makes the device files again. If this is a container or a "
            f"sandbox, start it with {_FLAGS}."
        )
    return Diagnosis("kfd-access", severity, message, fix, sources=cited("containers"))


def not_permitted(system: System, paths: list[str], gid: int, mode: int) -> Diagnosis:
    name, members = group_of(system, gid)
    owner = f"the group {name} ({gid})" if name else f"group {gid}"
    message = f"This user may not open {listed(paths)}, owned by {owner} with mode {mode:04o}."
    if is_container(system):
        fix = (
            f"Start the container with `--group-add {gid}`, as the host's group names mean nothing "
            "in it. With rootless Podman, use `--group-add keep-groups`."
        )
    elif mode & 0o060 != 0o060 or gid == 0:
        fix = "Give it to the group render with mode 0660 in a udev rule, and join that group."
    elif system.env.get("USER") in members:
        fix = "You joined that group after this session began: log out and in again."
    else:
        from shlex import quote

        fix = f'`sudo usermod -a -G {quote(name or str(gid))} "$USER"`, then log out and in again.'
    return Diagnosis("kfd-access", "error", message, fix, sources=cited("groups"))


def group_of(system: System, gid: int) -> tuple[str | None, list[str]]:
    """The group's name and members. A live machine may have them from a directory service."""
    if system.is_live:
        import grp

        with suppress(KeyError):
            group = grp.getgrgid(gid)
            return group.gr_name, group.gr_mem
    for line in system.text("/etc/group", 1 << 22).splitlines():
        fields = line.split(":")
        if len(fields) == 4 and fields[2] == str(gid):
            return fields[0], fields[3].split(",")
    return None, []
