"""A program on disk: one that the user names, or one that is found where it installs."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.layouts import Layout, load_layouts
from gfxctl.diagnosis.environment import is_python, locate
from gfxctl.errors import InputError
from gfxctl.host.globs import glob
from gfxctl.host.system import System
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from gfxctl.data.programs import Program
    from gfxctl.host.service import Service

# Where programs that are written in Python keep their environment.
_ENVIRONMENTS = (".", "venv", ".venv", "env", "python_embeded", "../python_embeded", "python_env")


class Install(NamedTuple):
    title: str
    system: System
    folder: str  # of its libraries, as the machine spells it
    executable: str | None = None
    programs: tuple[Program, ...] = ()  # what the data knows it as, and what that runs on
    service: Service | None = None

    @property
    def layout(self) -> Layout | None:
        return self.programs[0].layout if self.programs else None

    def newest(self, patterns: Iterable[str]) -> list[str]:
        """For each pattern, the match in its folder with the highest numbers in its name."""
        found = (glob(self.system, pattern, self.folder) for pattern in patterns)
        return [max(paths, key=_by_numbers) for paths in found if paths]


def find_installs(system: System, catalog: Catalog) -> list[Install]:
    """The programs that have an installer, where PATH or the installer leads."""
    found = []
    for program, layout in load_layouts(catalog).items():
        if layout.folders:
            names = (
                f"{each}/{name}" for each in system.search_path() for name in layout.executables
            )
            folders = [
                f for name in filter(system.exists, names) for f in _beside(system, layout, name)
            ]
            folders += [_expanded(each, system.env) for each in layout.folders]
            if folder := next((f for f in folders if "$" not in f and system.exists(f)), None):
                found.append(_known(system, catalog, program, folder, None))
    return found


def named_program(machine: System, catalog: Catalog, given: str) -> Install | str:
    """The program that a path or a name stands for; for one in Python, the path of its Python."""
    for each in find_installs(machine, catalog):
        if _key(given) == _key(each.programs[0].id):
            return each
    place = locate(machine, given)
    if place is None:
        hint = "Give its folder, its executable, a name on PATH, ollama or lm-studio."
        raise InputError("bad-path", f"No program {quoted(given, 300)} was found.", hint)
    system, path = place
    is_folder = system.path(path).is_dir()
    if python := _python_of(system, path, is_folder):
        return python
    real = system.resolve(path).replace(os.sep, "/")
    for program, layout in load_layouts(catalog).items():
        if folder := _folder_of(system, layout, real, is_folder):
            return _known(system, catalog, program, folder, None if is_folder else real)
    name = quoted(posixpath.basename(real) or real)
    if is_folder:
        return Install(f"the program in {name}", system, real)
    return Install(name, system, posixpath.dirname(real), real)


def _known(
    system: System, catalog: Catalog, program: str, folder: str, executable: str | None
) -> Install:
    from gfxctl.data.programs import with_foundations  # most machines have none of them
    from gfxctl.host.service import read_service

    name = load_layouts(catalog)[program].service
    service = read_service(system, name) if name else None
    programs = with_foundations(catalog, {program})
    return Install(programs[0].title, system, folder, executable, programs, service)


def _expanded(folder: str, env: Mapping[str, str]) -> str:
    """A layout's folder may start with a variable. One that is not set stays as it is."""
    head, slash, rest = folder.partition("/")
    return env.get(head[1:], head) + slash + rest if head.startswith("$") else folder


def _beside(system: System, layout: Layout, executable: str) -> Iterator[str]:
    folder = posixpath.dirname(system.resolve(executable).replace(os.sep, "/"))
    found = (path for each in layout.beside for path in glob(system, each, folder))
    return map(posixpath.normpath, found)


def _folder_of(system: System, layout: Layout, path: str, is_folder: bool) -> str | None:
    """The folder of libraries, if the path is this program's."""
    if not is_folder:
        if not any(fnmatch(posixpath.basename(path), each) for each in layout.executables):
            return None
        folders = list(_beside(system, layout, path))
        return next((f for f in folders if _has_code(system, layout, f)), next(iter(folders), None))
    # The folder of libraries itself or one inside it, known by its name, or a folder above it.
    for name in layout.beside:
        tail = "/" + name.removeprefix("../")
        if layout.folders and f"{tail}/" in f"{path}/":
            return f"{path}/".partition(f"{tail}/")[0] + tail
    for folder in (posixpath.normpath(f"{path}/{each}") for each in layout.beside):
        is_inside = f"{folder}/".startswith(f"{path.rstrip('/')}/")
        if is_inside and (
            system.exists(folder) if layout.folders else _has_code(system, layout, folder)
        ):
            return folder
    return None


def _has_code(system: System, layout: Layout, folder: str) -> bool:
    return any(glob(system, each, folder) for each in (*layout.code, *layout.fallback_files))


def _python_of(system: System, path: str, is_folder: bool) -> str | None:
    """The environment in a folder, the interpreter that a script names, or a Python itself."""
    if is_folder:
        folders = (posixpath.normpath(f"{path}/{each}") for each in _ENVIRONMENTS)
        marks = ("pyvenv.cfg", "conda-meta", "Lib/site-packages")
        return next((f for f in folders if any(system.exists(f"{f}/{m}") for m in marks)), None)
    if is_python(posixpath.basename(path)):
        return path
    line = re.match(r"#! ?(/\S+)", system.text(path, 512))
    if line and is_python(posixpath.basename(line[1])):
        return line[1]
    return _python_of(system, posixpath.dirname(path), True) if path.endswith(".py") else None


def _key(name: str) -> str:
    return re.sub(r"[ _-]", "", name.lower())


def _by_numbers(path: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path)]
