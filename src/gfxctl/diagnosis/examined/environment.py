"""The Python environment that doctor looks into, found from files: nothing in it is run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.host.python.site_packages import package_folders, site_folders, user_folders
from gfxctl.host.system import System
from gfxctl.wording import quoted

_HINT = "Give the path that `python -c 'import sys; print(sys.executable)'` prints."
_SITES = ("site-packages", "dist-packages")
_PYTHON = re.compile(r"(?:python|pypy)(3\.\d+t?)?[\w.]*", re.IGNORECASE)
_EDITABLE_TORCH = re.compile(r"""['"]torch['"]: ['"]([^'"]+)[/\\]torch['"]""")


class PythonEnvironment(NamedTuple):
    system: System  # on which it is the active environment
    folders: tuple[str, ...]  # what it imports from, in order
    given: str | None  # --python
    is_apart: bool = False  # it lies outside the sysroot

    @property
    def sites(self) -> list[str]:
        """The folders that packages are installed into, as against source trees."""
        return [folder for folder in self.folders if folder.endswith(_SITES)]


def find_environment(machine: System, python: str | None) -> PythonEnvironment:
    """That of `python`, which is an interpreter's path or name or its environment's folder."""
    if python is None:
        return _activated(machine, _complete(machine, package_folders(machine)), None)
    if (place := locate(machine, python)) is None:
        raise InputError("bad-python", f"There is no Python at {quoted(python, 300)}.", _HINT)
    system, path = place
    if system.path(path).is_dir():
        prefix, version = path, None
    else:
        prefix, version = _prefix(system, path, python)
    if is_apart := system.is_live and not machine.is_live:
        # As a root of its own, so that nothing else of the real machine is read.
        system, prefix = System(Path(prefix or "/"), {}, None), "/."
    if system.exists(f"{prefix}/pyvenv.cfg"):
        folders = list(
            package_folders(with_variables(system, {**system.env, "VIRTUAL_ENV": prefix}))
        )
    else:
        # The user's own folder comes first, and pip installs beside a distribution's Python.
        prefixes = ["/usr/local", "/usr"] if prefix in ("", "/usr") else [prefix]
        found = user_folders(system, version) if version else []
        found += [folder for each in prefixes for folder in site_folders(system, each)]
        folders = [*filter(None, system.env.get("PYTHONPATH", "").split(os.pathsep)), *found]
    if version:
        other = re.compile(rf"/python(?!{re.escape(version)}/)3\.\d+t?/")
        folders = [folder for folder in folders if not other.search(folder)]
    environment = _activated(system, _complete(system, folders), python)
    if not environment.sites:
        message = f"{quoted(python, 300)} has no site-packages folder beside it."
        raise InputError("bad-python", message, _HINT)
    return environment._replace(is_apart=is_apart)


def without_packages(system: System) -> PythonEnvironment:
    """For a program that is not in Python, and so loads nothing from the active environment."""
    return _activated(system, (), None)


def _activated(system: System, folders: tuple[str, ...], given: str | None) -> PythonEnvironment:
    env = {"PYTHONPATH": os.pathsep.join(folders), "VIRTUAL_ENV": os.devnull}
    return PythonEnvironment(with_variables(system, {**system.env, **env}), folders, given)


def with_variables(system: System, env: Mapping[str, str]) -> System:
    return System(None if system.is_live else system.root, env, None)


def is_python(name: str) -> bool:
    return bool(_PYTHON.fullmatch(name))


def locate(system: System, given: str) -> tuple[System, str] | None:
    """A path is looked for in the sysroot first. One that is only outside it is read there."""
    if given.strip(".") and not re.search(r"[/\\]", given):
        names = (given, f"{given}.exe")
        on_path = (f"{folder}/{name}" for folder in system.search_path() for name in names)
        if found := next(filter(system.exists, on_path), None):
            return system, found
    if not system.is_live and given.startswith("/") and system.exists(given):
        return system, given
    absolute = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 - links stay
    real = Path(os.path.realpath(absolute.parent), absolute.name)
    if not system.is_live and real.is_relative_to(system.root):
        path = f"/{real.relative_to(system.root).as_posix()}"
    else:
        system, path = System(None, system.env, None), absolute.as_posix()
    return (system, path) if given and system.exists(path) else None


def _prefix(system: System, path: str, given: str) -> tuple[str, str | None]:
    """The installation's folder, and the version if the program's name tells it."""
    real = Path(system.resolve(path)).as_posix()
    for candidate in (path, real):
        folder = candidate.rpartition("/")[0]
        for prefix in (folder.rpartition("/")[0], folder):
            if system.exists(f"{prefix}/pyvenv.cfg"):
                return prefix, None
    folder, _, name = real.rpartition("/")
    match = _PYTHON.fullmatch(name)
    if not match or folder.endswith("/shims"):
        message = f"{quoted(given, 300)} is not Python itself, and doctor runs nothing to find it."
        raise InputError("bad-python", message, _HINT)
    return folder.removesuffix("/bin"), match[1]


def _complete(system: System, folders: Iterable[str]) -> tuple[str, ...]:
    """The folders that exist, each once, with those that their .pth files add."""
    found: dict[str, str] = {}
    for folder in filter(system.exists, folders):
        for each in (folder, *filter(system.exists, _added(system, folder))):
            found.setdefault(system.resolve(each), each)
    return tuple(found.values())


def _added(system: System, site: str) -> Iterator[str]:
    for name in system.names(site) if site.endswith(_SITES) else ():
        if name.endswith(".pth"):
            for line in map(str.strip, system.text(f"{site}/{name}").splitlines()):
                if line and not line.startswith(("#", "import ", "import\t")) and "\0" not in line:
                    yield Path(site, line).as_posix()
        elif name.startswith("__editable___torch_"):
            yield from _EDITABLE_TORCH.findall(system.text(f"{site}/{name}"))
