"""The libraries that a program would load, and their device code."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from gfxctl.binary.code.needs import read_needs
from gfxctl.binary.model import DeviceCode
from gfxctl.diagnosis.backends import Backends, find_backends
from gfxctl.diagnosis.installs import Install
from gfxctl.diagnosis.software import LIBRARY, kernels_in, read_code
from gfxctl.folders import FolderWalk, hidden_folders
from gfxctl.host.software.vulkan import LOADER
from gfxctl.host.system import System
from gfxctl.run.installed.loader import ROCM_LIBRARY, closure

MOST_FILES = 20_000  # that are looked at in a program's folder

_MAGIC = ("\x7fELF", "MZ")


class Loaded(NamedTuple):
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


def load(install: Install, env: Mapping[str, str]) -> Loaded:
    system, layout = install.system, install.layout
    backends = find_backends(install, layout, env) if layout else Backends()
    unchecked = []
    if layout and layout.runtimes and not backends.chosen:
        unchecked.append(f"which of {install.title}'s runtimes is selected")
    files: list[str] = []
    starter = None
    if layout:
        # The executable of a program with an installer only starts the part that uses the GPU.
        starter = None if layout.folders else install.executable
        roots = [*filter(None, [backends.rocm, starter])]
    elif install.executable:
        roots = [install.executable]
        unchecked.append("plug-ins that it opens as it runs (give its folder for those)")
    else:
        files = list(islice(_files(system, install.folder), MOST_FILES + 1))
        roots = [path for path in files[:MOST_FILES] if _is_own_binary(system, path)]
        unchecked += [f"its files after the first {MOST_FILES:,}"] if files[MOST_FILES:] else []
    # A program with an installer puts its own folders before those of the variable.
    first = [] if not layout or not layout.folders else [*map(posixpath.dirname, roots[:1])]
    first += backends.libraries if roots else ()
    path = [*first, *filter(None, env.get("LD_LIBRARY_PATH", "").split(os.pathsep))]
    # Windows looks beside the executable, and a launcher may lead the loader to a folder's copy.
    last = [*map(posixpath.dirname, filter(LIBRARY.fullmatch, files))]
    found, missing = closure(system, roots, path, list(dict.fromkeys(last)))
    if starter and LOADER in {*missing, *map(posixpath.basename, found)}:
        backends = backends._replace(vulkan=backends.vulkan or starter)  # it is linked in
    of_rocm = [each for each in found if ROCM_LIBRARY.match(posixpath.basename(each))]
    rocblas = next((each for each in of_rocm if "rocblas." in each.rpartition("/")[2]), None)
    if any(read_needs(system.path(each)) is None for each in roots[:1]):
        unchecked.append("libraries outside its folder, since it is no ELF file")
    if rocblas:
        folders = [posixpath.dirname(each) for each in (system.resolve(rocblas), rocblas)]
    elif "librocblas" in " ".join(missing):
        folders = []
    else:
        folders = [*reversed(first), *_kernel_parents(files), *_beside(roots)]
    kernels, folder = kernels_in(system, env, "rocblas", folders)
    own = read_code(system, (each for each in found if each not in of_rocm))
    return Loaded(
        own=tuple(code for code in own if code.kind in ("host", "other")),
        of_rocm=tuple(code for code in read_code(system, of_rocm) if code.kind == "host"),
        rocblas=kernels,
        rocblas_folder=folder,
        missing=tuple(name for name in missing if ROCM_LIBRARY.match(name)),
        runtime=next((each for each in of_rocm if "amdhip64" in each), None),
        backends=backends,
        unchecked=(
            *unchecked,
            *(["its rocBLAS's kernel files"] if rocblas and not kernels else []),
        ),
        files=tuple(found),
        folders=tuple(first),
    )


def _kernel_parents(files: Sequence[str]) -> Iterator[str]:
    parts = (path.partition("/rocblas/library/") for path in files)
    return iter(dict.fromkeys(parent for parent, middle, _ in parts if middle))


def _beside(roots: Sequence[str]) -> list[str]:
    """A library of Windows finds rocBLAS beside itself."""
    return [posixpath.dirname(each) for each in roots if each.lower().endswith((".dll", ".exe"))]


def _files(system: System, folder: str) -> Iterator[str]:
    walk = FolderWalk(system.path(folder), hidden_folders)
    return (f"{folder}/{entry.name}" for entry in walk if entry.kind == "file")


def _is_own_binary(system: System, path: str) -> bool:
    """ROCm's libraries count only if one of these loads them."""
    name = posixpath.basename(path)
    is_other = name.endswith((".o", ".obj", ".co", ".hsaco")) or "/CMakeFiles/" in path
    return not (is_other or ROCM_LIBRARY.match(name)) and system.text(path, 4).startswith(_MAGIC)
