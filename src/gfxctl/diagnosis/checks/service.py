"""What a program's unit does to it: systemd.exec(5) and systemd.resource-control(5)."""

from __future__ import annotations

import stat
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from shlex import quote

from gfxctl.diagnosis.checks.devices import KFD, group_of
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack, listed
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.host.software.service import Service
from gfxctl.host.system import System
from gfxctl.variables import editing
from gfxctl.wording import quoted

_OTHER_FILES = ("RootDirectory", "RootImage")
# These can hide files, devices or system calls, or add variables, in ways that we do not follow.
_UNFOLLOWED = (
    *("BindPaths", "BindReadOnlyPaths", "TemporaryFileSystem", "InaccessiblePaths", "NoExecPaths"),
    *("MountImages", "ExtensionImages", "ExtensionDirectories", "PassEnvironment", "PAMName"),
    *("SystemCallFilter", "MemoryDenyWriteExecute", "SELinuxContext", "AppArmorProfile"),
)
_HOMES = ("/home/", "/root/", "/run/user/")


def runs_other_files(install: ProgramInstall) -> bool:
    """Whether the files that doctor found say nothing about the service."""
    service = install.service
    return bool(service and (install.is_bypassed or any(map(service.is_on, _OTHER_FILES))))


def check_unit(stack: GpuStack, install: ProgramInstall, service: Service) -> Iterator[Diagnosis]:
    whose = f"{install.title}'s service"
    ask = f"Its log tells: `journalctl -b -u {service.name} | gfxctl explain`"
    if install.is_bypassed:
        message = (
            f"{whose} starts {quoted(service.executable, 300)}, so doctor does not know which "
            "libraries and variables it gets."
        )
        yield Diagnosis("unreadable", "warning", message, ask)
    if unfollowed := listed(f"{key}=" for key in _unfollowed(install, service)):
        message = f"{whose} has {unfollowed}, which may keep it from the GPU or its libraries."
        yield Diagnosis("unreadable", "warning", message, ask)
    if service.unread:
        message = f"This user may not read {listed(service.unread)}, with the service's variables."
        yield Diagnosis("unreadable", "warning", message, "Run doctor with sudo.")
    if (value := stack.shell.get(GFX_VERSION)) and not any(GFX_VERSION in n for n in service.env):
        message = f"{GFX_VERSION}={quoted(value)} is set in this shell, but not for the service."
        fix = "A service gets only the variables of its unit."
        yield Diagnosis("override-in-force", "info", message, fix)


def _unfollowed(install: ProgramInstall, service: Service) -> Iterator[str]:
    yield from filter(service.is_on, (*_OTHER_FILES, *_UNFOLLOWED))
    if service.is_on("ProtectHome") and install.system.resolve(install.folder).startswith(_HOMES):
        yield "ProtectHome"
    # systemd 252 makes it DeviceAllow=char-rtc, which denies every device that is not listed.
    if service.is_on("ProtectClock") and not service.settings.get("DeviceAllow"):
        yield "ProtectClock"
    if _allows_by_number(service):
        yield "DeviceAllow"


def check_devices(
    install: ProgramInstall, service: Service, nodes: Iterable[str]
) -> Iterator[Diagnosis]:
    """Whether the service may open those of the device files that are there."""
    system, whose = install.system, f"{install.title}'s service"
    paths = [*filter(system.exists, nodes)]

    def denial(message: str, *lines: str) -> Diagnosis:
        fix = f"Put `{'` and `'.join(lines)}` under [Service] {editing(service.name)}"
        return Diagnosis("kfd-access", "error", message, fix)

    is_bound = service.is_on("BindPaths") or service.is_on("BindReadOnlyPaths")
    if paths and service.is_on("PrivateDevices") and not is_bound:
        yield denial(f"{whose} has PrivateDevices on, which hides every GPU.", "PrivateDevices=no")
    if denied := [path for path in paths if _is_denied(system, service, path)]:
        message = f"{whose} may open only the devices of DeviceAllow=, and not {listed(denied)}."
        yield denial(message, *(f"DeviceAllow={path} rw" for path in denied))
    for group, closed in _closed(system, service, paths).items():
        who = f"{whose} runs as {service.user}"
        message = f"{who}, who is not in the group {group} that owns {listed(closed)}."
        if not group:
            message = f"{who}, and only root may open {listed(closed)}."
            fix = "Give it to the group render with mode 0660 in a udev rule, and run doctor again."
            yield Diagnosis("kfd-access", "error", message, fix)
        elif service.is_on("DynamicUser") or service.user.isdecimal():  # usermod needs a name
            yield denial(message, f"SupplementaryGroups={group}")
        else:
            fix = (
                f"`sudo usermod -a -G {quote(group)} {quote(service.user)}`, then "
                f"`sudo systemctl restart {service.name}`"
            )
            yield Diagnosis("kfd-access", "error", message, fix)


def _allows_by_number(service: Service) -> bool:
    return any(word.startswith("/dev/char/") for word in service.words("DeviceAllow"))


def _is_denied(system: System, service: Service, path: str) -> bool:
    entries = [line.replace('"', "").split() for line in service.settings.get("DeviceAllow", ())]
    is_closed = entries or {"closed", "strict"} & {*service.words("DevicePolicy")}
    group = "char-kfd" if path == KFD else "char-drm"  # as /proc/devices names them
    rights = "".join(
        "".join(rest) or "rwm"
        for device, *rest in filter(None, entries)
        if (device.startswith("char-") and fnmatchcase(group, device))
        or (device.startswith("/dev/") and system.resolve(device) == system.resolve(path))
    )
    return bool(is_closed) and not {*rights} >= {*"rw"} and not _allows_by_number(service)


def _closed(system: System, service: Service, paths: list[str]) -> dict[str, list[str]]:
    """The files that its user may not open, by the group that may; "" where none may."""
    closed: dict[str, list[str]] = {}
    given = {*service.words("Group", "SupplementaryGroups")}
    accounts = (line.split(":") for line in system.text("/etc/passwd", 1 << 22).splitlines())
    user, primary = next(
        ((each[0], each[3]) for each in accounts if len(each) > 3 and service.user in each[:3:2]),
        (service.user, service.user),
    )
    given |= set() if service.words("Group") else {primary}
    for path in paths if user not in ("root", "0") else ():
        status = system.path(path).stat()
        name, members = group_of(system, status.st_gid)
        mode, group = stat.S_IMODE(status.st_mode), name or str(status.st_gid)
        is_member = user in members or {group, str(status.st_gid)} & given
        if mode & (needed := 0o060 if is_member else 0o006) != needed:
            can_join = mode & 0o060 == 0o060 and group not in ("root", "0")
            closed.setdefault(group if can_join else "", []).append(path)
    return closed
