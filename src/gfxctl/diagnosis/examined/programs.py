"""A program on disk: one that the user names, or one that is found where it installs."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatch
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.layouts import Discovery, Layout
from gfxctl.data.programs import (
    PYTORCH,
    Program,
    load_layouts,
    load_programs,
    name_key,
    with_foundations,
)
from gfxctl.diagnosis.examined.environment import is_python, locate
from gfxctl.errors import InputError
from gfxctl.host.globs import glob
from gfxctl.host.software.service import Service, read_service
from gfxctl.host.system import System
from gfxctl.wording import quoted

# Where programs that are written in Python keep their environment.
_ENVIRONMENTS = (".", "venv", ".venv", "env", "python_embeded", "../python_embeded", "python_env")


class ProgramInstall(NamedTuple):
    title: str
    system: System
    folder: str  # of its libraries, as the machine spells it
    executable: str | None = None
    programs: tuple[Program, ...] = ()  # what the data knows it as, and what that runs on
    service: Service | None = None
    argument: str = ""  # that makes doctor look at it

    @property
    def layout(self) -> Layout | None:
        return self.programs[0].layout if self.programs else None

    @property
    def discovery(self) -> Discovery | None:
        return self.layout.discovery if self.layout else None

    @property
    def skips_gpus(self) -> bool:
        """Whether it passes over a GPU that it has no code for, and uses the others."""
        return bool(self.layout and self.layout.skips_gpus)

    @property
    def is_recent(self) -> bool:
        """Whether its files show a version for which its layout's `discovery` holds."""
        return bool(self.discovery and self.newest(self.discovery.marks))

    @property
    def is_bypassed(self) -> bool:
        """Whether its unit starts something else, such as a script or a container."""
        if not (self.layout and self.service and self.service.executable):
            return False
        started = _started(self.system, self.layout, self.service)
        return not started or self.system.resolve(started) != self.system.resolve(self.folder)

    def newest(self, patterns: Iterable[str], within: Collection[str] = ()) -> list[str]:
        """For each pattern, the match in its folder with the highest numbers in its name.

        With `within`, only a match in a subfolder that has one of those names.
        """
        found = []
        for pattern in patterns:
            paths = glob(self.system, pattern, self.folder)
            if within and "/" in pattern:
                paths = [p for p in paths if {*p.removeprefix(self.folder).split("/")} & {*within}]
            found += sorted(paths, key=_by_numbers)[-1:]
        return found


def find_installs(system: System, catalog: Catalog) -> list[ProgramInstall]:
    """The programs that have an installer, where their unit, PATH or the installer leads."""
    found = []
    for program, layout in load_layouts(catalog).items():
        if layout.folders:
            service = _service(system, layout)
            folders = [*filter(None, [_started(system, layout, service)])]
            for executable in _on_path(system, layout):
                folders += _beside(system, layout, executable)
            folders += [_expanded(each, system.env) for each in layout.folders]
            if folder := next((f for f in folders if "$" not in f and system.exists(f)), None):
                found.append(_known(system, catalog, program, folder, None, program))
    return found


def named_program(machine: System, catalog: Catalog, given: str) -> ProgramInstall | str:
    """The program that a path or a name stands for; for one in Python, the path of its Python."""
    for each in find_installs(machine, catalog):
        if name_key(given) == name_key(each.programs[0].id):
            return each
    system, path = locate(machine, given) or (machine, _by_name(machine, catalog, given))
    is_folder = system.path(path).is_dir()
    if python := _python_of(system, path, is_folder):
        return python
    real = system.resolve(path).replace(os.sep, "/")
    for program, layout in load_layouts(catalog).items():
        if folder := _folder_of(system, layout, real, is_folder):
            return _known(system, catalog, program, folder, None if is_folder else real, given)
    name = quoted(posixpath.basename(real) or real)
    if is_folder:
        return ProgramInstall(f"the program in {name}", system, real, argument=given)
    return ProgramInstall(name, system, posixpath.dirname(real), real, argument=given)


def _by_name(system: System, catalog: Catalog, given: str) -> str:
    """An executable of the known program with this name."""
    hint = "Give its folder, its executable, a name on PATH, ollama, lm-studio or llama.cpp."
    for program in load_programs(catalog).values():
        if name_key(given) != name_key(program.id):
            continue
        if layout := program.layout:
            if executable := next(_on_path(system, layout), None):
                return executable
            hint = f"If {program.title} is installed, give its folder or its executable."
        elif PYTORCH in (program.id, program.runs_on):
            hint = f"Give {program.title}'s folder, or its Python with --python."
    raise InputError("bad-path", f"No program {quoted(given, 300)} was found.", hint)


def _known(
    system: System,
    catalog: Catalog,
    program: str,
    folder: str,
    executable: str | None,
    argument: str,
) -> ProgramInstall:
    layout, programs = load_layouts(catalog)[program], with_foundations(catalog, {program})
    title, service = programs[0].title, _service(system, layout)
    install = ProgramInstall(title, system, folder, executable, programs, service, argument)
    is_second_copy = install.is_bypassed and _started(system, layout, service)
    return install._replace(service=None) if is_second_copy else install


def _service(system: System, layout: Layout) -> Service | None:
    return read_service(system, layout.service) if layout.service else None


def _started(system: System, layout: Layout, service: Service | None) -> str | None:
    """The folder of libraries of the copy that the unit starts."""
    if service and service.executable.startswith("/") and system.exists(service.executable):
        real = system.resolve(service.executable).replace(os.sep, "/")
        return _folder_of(system, layout, real, is_folder=False)
    return None


def _on_path(system: System, layout: Layout) -> Iterator[str]:
    names = (f"{each}/{name}" for each in system.search_path() for name in layout.executables)
    return filter(system.exists, names)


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
    return any(glob(system, each, folder) for each in (*layout.code, *layout.vulkan))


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


def _by_numbers(path: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path)]
