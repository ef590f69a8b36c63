"""Where the installed rocBLAS, hipBLASLt, hipSPARSELt and AOTriton keep their kernels."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.host.python import package_folders
from gfxctl.host.pytorch import find_pytorch
from gfxctl.host.rocm import LIB_FOLDERS, find_rocm
from gfxctl.host.system import System

if TYPE_CHECKING:
    from gfxctl.binary.model import Inventory


class Library(NamedTuple):
    title: str
    file: str  # a pattern for the shared library's name
    folder: str  # its kernels, beside that file
    variable: str | None  # names another folder of kernels


def _tensile(title: str, variable: str) -> Library:
    return Library(title, title.lower(), f"{title.lower()}/library", variable)


LIBRARIES = {
    "rocblas": _tensile("rocBLAS", "ROCBLAS_TENSILE_LIBPATH"),
    "hipblaslt": _tensile("hipBLASLt", "HIPBLASLT_TENSILE_LIBPATH"),
    "hipsparselt": _tensile("hipSPARSELt", "ROCSPARSELT_TENSILE_LIBPATH"),
    "aotriton": Library("AOTriton", "aotriton_v[0-9]+", "aotriton.images", None),
}


class Installed(NamedTuple):
    """One copy of a library, as real paths. At least one of the two is there."""

    file: Path | None
    kernels: Path | None


def find_installed(
    system: System, name: str, places: Iterable[list[str]] | None = None
) -> list[Installed]:
    """The copy that a program would load: PyTorch's own, else pip's, else the ROCm root's.

    There are several only where pip has installed one package for each family of GPUs.
    `places` are the folders to look in instead, for a program with libraries of its own.
    """
    library = LIBRARIES[name]
    found: list[Installed] = []
    for folders in _places(system) if places is None else places:
        copies = (_in_folder(system, library, folder) for folder in folders)
        if found := list(dict.fromkeys(copy for copy in copies if copy)):
            break
    if folder := system.env.get(library.variable or ""):
        kernels = system.path(folder) if system.exists(folder) else None
        files = [copy.file for copy in found] or [None]
        return [Installed(file, kernels) for file in files if file or kernels]
    return found


def read_installed(system: System, path: Path) -> Inventory:
    """Read a real path. Under a sysroot, no link leads out of it."""
    from gfxctl.binary.inventory import take_inventory

    def resolve(path: Path) -> Path:
        return system.path(_as_machine_spells(system, path))

    return take_inventory([path]) if system.is_live else take_inventory([path], resolve=resolve)


def _as_machine_spells(system: System, path: Path) -> str:
    if system.is_live:
        return str(path)
    if not path.is_relative_to(system.root):
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    return f"/{path.relative_to(system.root).as_posix()}"


def _places(system: System) -> Iterator[list[str]]:
    if (pytorch := find_pytorch(system)) and pytorch.is_rocm:
        yield [f"{_as_machine_spells(system, pytorch.path)}/lib"]
    for folder in package_folders(system):
        packages = [name for name in system.names(folder) if name.startswith("_rocm_sdk_libraries")]
        yield [f"{folder}/{package}/{lib}" for package in packages for lib in ("lib", "bin")]
    # The libraries can be installed without the files by which a ROCm root is known.
    rocm = find_rocm(system)
    roots = [system.env.get("ROCM_PATH"), *([rocm.prefix] if rocm else ["/opt/rocm", "/usr"])]
    if root := next((root for root in roots if root and system.exists(root)), None):
        yield from ([f"{root}/{lib}"] for lib in LIB_FOLDERS)


def _in_folder(system: System, library: Library, folder: str) -> Installed | None:
    pattern = rf"(?:lib)?{library.file}(?:-[0-9a-f]{{8}})?(?:\.so[.0-9]*|\.dll)"
    files = (f"{folder}/{name}" for name in system.names(folder) if re.fullmatch(pattern, name))
    # Debian puts the version between: rocblas/4.4.1/library.
    parent, _, last = library.folder.rpartition("/")
    versions = reversed(system.names(f"{folder}/{parent}")) if parent else ()
    folders = (library.folder, *(f"{parent}/{name}/{last}" for name in versions))
    found = Installed(
        _first(system, files), _first(system, (f"{folder}/{name}" for name in folders))
    )
    return found if any(found) else None


def _first(system: System, paths: Iterator[str]) -> Path | None:
    for path in paths:
        with suppress(OSError):
            if system.exists(path):
                return system.path(path)
    return None
