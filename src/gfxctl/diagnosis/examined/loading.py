"""The libraries that a program would load, and their device code."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from gfxctl.binary.code.needs import read_needs
from gfxctl.binary.model import DeviceCode
from gfxctl.diagnosis.examined.backends import Backends, find_backends
from gfxctl.diagnosis.examined.libraries import LIBRARY, kernels_in, read_code
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.folders import FolderWalk, hidden_folders
from gfxctl.host.software.vulkan import LOADER
from gfxctl.host.system import System
from gfxctl.run.installed.loader import ROCM_LIBRARY, closure

MOST_FILES = 20_000  # that are looked at in a program's folder

_MAGIC = ("\x7fELF", "MZ")


class LoadedLibraries(NamedTuple):
    own: tuple[DeviceCode, ...]  # the program's executables and libraries that hold HIP code
    of_rocm: tuple[DeviceCode, ...]  # ROCm's libraries among those that it loads
    rocblas: DeviceCode | None  # the kernel files of the rocBLAS that it loads
    rocblas_folder: str | None
    missing: tuple[str, ...]  # libraries of ROCm that the loader would not find
    runtime: str | None  # the HIP runtime that it loads
    backends: Backends
    unchecked: tuple[str, ...]
    files: tuple[str, ...]  # its own and all that they need, in the loader's order
    folders: tuple[str, ...]  # where it has the loader look before LD_LIBRARY_PATH

    @property
    def uses_rocm(self) -> bool:
        return bool(self.own or self.of_rocm or self.rocblas or self.runtime or self.missing)


def load(install: ProgramInstall, env: Mapping[str, str]) -> LoadedLibraries:
    system, layout, backends = install.system, install.layout, find_backends(install, env)
    # The executable of a program with an installer only starts the part that uses the GPU.
    has_installer = bool(layout and layout.folders)
    executable = None if has_installer else install.executable
    roots, files, unchecked = _roots(install, backends, executable)
    # Such a program also puts its own folders before those of the variable.
    first = [*map(posixpath.dirname, roots[:1])] if has_installer else []
    first += backends.libraries if roots else ()
    path = [*first, *filter(None, env.get("LD_LIBRARY_PATH", "").split(os.pathsep))]
    # Windows looks beside the executable, and a launcher may lead the loader to a folder's copy.
    last = [*map(posixpath.dirname, filter(LIBRARY.fullmatch, files))]
    found, missing = closure(system, roots, path, list(dict.fromkeys(last)))
    if layout and executable and LOADER in {*missing, *map(posixpath.basename, found)}:
        backends = backends._replace(vulkan=backends.vulkan or executable)  # it is linked in
    of_rocm = [*filter(_is_rocms, found)]
    if roots and read_needs(system.path(roots[0])) is None:
        unchecked.append("libraries outside its folder, since it is no ELF file")
    rocblas = _rocblas_folders(system, of_rocm)
    guesses = [] if "librocblas" in " ".join(missing) else _likely_folders(first, files, roots)
    kernels, folder = kernels_in(system, env, "rocblas", rocblas or guesses)
    if rocblas and not kernels:
        unchecked.append("its rocBLAS's kernel files")
    return LoadedLibraries(
        own=read_code(system, filterfalse(_is_rocms, found), "host", "other"),
        of_rocm=read_code(system, of_rocm, "host"),
        rocblas=kernels,
        rocblas_folder=folder,
        missing=tuple(filter(ROCM_LIBRARY.match, missing)),
        runtime=next((each for each in of_rocm if "amdhip64" in each), None),
        backends=backends,
        unchecked=tuple(unchecked),
        files=tuple(found),
        folders=tuple(first),
    )


def _roots(
    install: ProgramInstall, backends: Backends, executable: str | None
) -> tuple[list[str], list[str], list[str]]:
    """The files that loading starts from, all those of a plain folder, and what is left out."""
    if install.layout:
        is_open = install.layout.runtimes and not backends.chosen
        unchecked = [f"which of {install.title}'s runtimes is selected"] if is_open else []
        return [*filter(None, [backends.rocm, executable])], [], unchecked
    if executable:
        return [executable], [], ["plug-ins that it opens as it runs (give its folder for those)"]
    walk = FolderWalk(install.system.path(install.folder), hidden_folders)
    every = (f"{install.folder}/{entry.name}" for entry in walk if entry.kind == "file")
    files = list(islice(every, MOST_FILES + 1))
    roots = [path for path in files[:MOST_FILES] if _is_own_binary(install.system, path)]
    return roots, files, [f"its files after the first {MOST_FILES:,}"] if files[MOST_FILES:] else []


def _rocblas_folders(system: System, libraries: Sequence[str]) -> list[str]:
    """Where the rocBLAS among them really is, and where its link is."""
    file = next((each for each in libraries if "rocblas." in posixpath.basename(each)), None)
    return [posixpath.dirname(each) for each in (system.resolve(file), file)] if file else []


def _likely_folders(first: list[str], files: list[str], roots: list[str]) -> list[str]:
    """Where a rocBLAS that no library names may be. A library of Windows finds it beside itself."""
    parts = (path.partition("/rocblas/library/") for path in files)
    with_kernels = dict.fromkeys(parent for parent, middle, _ in parts if middle)
    beside = (posixpath.dirname(each) for each in roots if each.lower().endswith((".dll", ".exe")))
    return [*reversed(first), *with_kernels, *beside]


def _is_rocms(path: str) -> bool:
    return bool(ROCM_LIBRARY.match(posixpath.basename(path)))


def _is_own_binary(system: System, path: str) -> bool:
    """ROCm's libraries count only if one of these loads them."""
    is_other = path.endswith((".o", ".obj", ".co", ".hsaco")) or "/CMakeFiles/" in path
    return not (is_other or _is_rocms(path)) and system.text(path, 4).startswith(_MAGIC)
