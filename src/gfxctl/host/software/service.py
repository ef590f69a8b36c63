"""What a systemd service runs, as whom and with which variables, from its unit: systemd.exec(5)."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gfxctl.host.globs import glob
from gfxctl.host.system import System

# In the order of systemd.unit(5), where an earlier folder hides a later one's file.
_FOLDERS = (
    *("/etc/systemd/system.control", "/run/systemd/system.control"),
    *("/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system"),
    *("/usr/lib/systemd/system", "/lib/systemd/system"),
)
_LISTS = (
    *("Environment", "EnvironmentFile", "UnsetEnvironment"),
    *("SupplementaryGroups", "DeviceAllow"),
)
_SEARCHED = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


class Service(NamedTuple):
    name: str
    executable: str  # what ExecStart runs
    settings: Mapping[str, Sequence[str]]  # the lines in force under [Service], by their key
    env: Mapping[str, str]
    unread: tuple[str, ...]  # files with more variables that this user may not read

    def words(self, *keys: str) -> list[str]:
        return [word for key in keys for word in _words(*self.settings.get(key, ()))]

    def is_on(self, key: str) -> bool:
        """Whether the setting is there, and is not a false boolean: systemd.syntax(7)."""
        return any(word.lower() not in ("0", "no", "false", "off") for word in self.words(key))

    @property
    def user(self) -> str:
        return next(iter(self.words("User")), self.name if self.is_on("DynamicUser") else "root")


def read_service(system: System, name: str) -> Service | None:
    """None if there is no such unit, or it is masked."""
    unit = next(filter(system.exists, (f"{each}/{name}.service" for each in _FOLDERS)), None)
    if unit is None or not system.text(unit):
        return None
    unread: list[str] = []

    def read(path: str) -> str:
        try:
            return system.read(path).replace("\0", "\n")
        except PermissionError:
            unread.append(path)
        except OSError:
            pass
        return ""

    settings: dict[str, list[str]] = {}
    for path in (unit, *_drop_ins(system, name)):
        for key, value in _assignments(read(path), "[Service]"):
            earlier = settings.get(key, []) if value and key in _LISTS else []
            settings[key] = [*earlier, value] if value else []
    service = Service(name, "", settings, {}, ())
    env = dict(word.split("=", 1) for word in service.words("Environment") if "=" in word)
    for pattern in service.words("EnvironmentFile"):
        for path in glob(system, pattern.removeprefix("-")):
            env |= {key: " ".join(_words(value)) for key, value in _assignments(read(path), None)}
    unset = service.words("UnsetEnvironment")
    env = {key: value for key, value in env.items() if not {key, f"{key}={value}"} & set(unset)}
    # These prefixes change nothing that we look at: systemd.service(5). "+" and "!" do, and stay.
    command = next(iter(service.words("ExecStart")), "").lstrip("@-:")
    places = (f"{folder}/{command}" for folder in _SEARCHED if command and "/" not in command)
    executable = next(filter(system.exists, places), command)
    return service._replace(executable=executable, env=env, unread=tuple(unread))


def _drop_ins(system: System, name: str) -> list[str]:
    """The files that amend the unit, in the order in which they apply."""
    by_name = {
        file: f"{folder}/{kind}.d/{file}"
        for kind in ("service", f"{name}.service")
        for folder in reversed(_FOLDERS)
        for file in system.names(f"{folder}/{kind}.d")
        if file.endswith(".conf")
    }
    return [by_name[file] for file in sorted(by_name)]


def _assignments(text: str, section: str | None) -> Iterator[tuple[str, str]]:
    lines = (line.strip() for line in text.splitlines())
    joined = "\n".join(line for line in lines if not line.startswith(("#", ";")))
    current = None
    for line in joined.replace("\\\n", " ").splitlines():
        key, equals, value = line.partition("=")
        if line.startswith("["):
            current = line
        elif equals and current == section:
            yield key.strip(), value.strip()


def _words(*lines: str) -> Iterator[str]:
    for line in lines:
        with suppress(ValueError):  # systemd too ignores a line whose quotes do not close
            yield from shlex.split(line)
