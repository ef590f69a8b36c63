"""The kernels that the installed rocBLAS, hipBLASLt, hipSPARSELt and AOTriton would really read."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.errors import InputError
from gfxctl.host.python.pytorch import find_pytorch
from gfxctl.host.python.site_packages import package_folders
from gfxctl.host.software.rocm import LIB_FOLDERS, find_rocm
from gfxctl.host.system import System
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from gfxctl.binary.model import DeviceCode, Inventory


class KernelLibrary(NamedTuple):
    title: str
    file: str  # a pattern for the shared library's name
    folders: tuple[str, ...]  # its kernels are in the first that is there, seen from that file
    variable: str | None  # names another folder of kernels


def _tensile(title: str, variable: str, *first: str) -> KernelLibrary:
    return KernelLibrary(title, title.lower(), (*first, f"{title.lower()}/library"), variable)


# As determine_tensile_base_path in rocBLAS's tensile_host.cpp tries them.
_ROCBLAS_FIRST = ("../../Tensile/library", "library", "../rocblas/library")
# Before ROCm 6.1, rocBLAS looked for a GPU's subfolder only in its own folder, not the variable's.
_OLD_ROCBLAS = re.compile(r"librocblas\.so\.(?:[0-3]|4\.0)(?:\..*)?")
LIBRARIES = {
    "rocblas": _tensile("rocBLAS", "ROCBLAS_TENSILE_LIBPATH", *_ROCBLAS_FIRST),
    "hipblaslt": _tensile("hipBLASLt", "HIPBLASLT_TENSILE_LIBPATH"),
    "hipsparselt": _tensile("hipSPARSELt", "ROCSPARSELT_TENSILE_LIBPATH"),
    "aotriton": KernelLibrary("AOTriton", "aotriton_v[0-9]+", ("aotriton.images",), None),
}


class InstalledCopy(NamedTuple):
    """One copy of a library, as real paths."""

    file: Path | None
    kernels: Path | None
    setting: str | None = None  # the variable that names the kernels, with its value


def find_installed(
    system: System, name: str, places: Iterable[list[str]] | None = None
) -> list[InstalledCopy]:
    """The copy that a program would load: PyTorch's own, else pip's, else the ROCm root's.

    There are several only where pip has installed one package for each family of GPUs.
    `places` are the folders to look in instead, for a program with libraries of its own.
    """
    library = LIBRARIES[name]
    found: list[InstalledCopy] = []
    for folders in _places(system) if places is None else places:
        copies = (_in_folder(system, library, folder) for folder in folders)
        if found := list(dict.fromkeys(copy for copy in copies if copy)):
            break
    if (folder := system.env.get(library.variable or "")) is not None:  # even if it is empty
        kernels = _first(system, [folder] if folder else [])
        setting = f"{library.variable}={quoted(folder, 300)}"
        return [InstalledCopy(file, kernels, setting) for file in [c.file for c in found] or [None]]
    return found


def installed_code(system: System, name: str, copies: list[InstalledCopy]) -> DeviceCode:
    """The copies as `will_run` takes them: one must run, with its kernels and its own bundles."""
    first, *others = (_code(system, name, copy) for copy in copies)
    return replace(first, rivals=tuple(others))


def _code(system: System, name: str, copy: InstalledCopy) -> DeviceCode:
    from gfxctl.binary.model import DeviceCode, holding, unreadable

    empty = replace(holding("tensile", [frozenset()]), input=copy.setting or str(copy.kernels))
    try:
        # AOTriton's library holds only the code that picks an image.
        own = read_installed(system, copy.file).files if copy.file and name != "aotriton" else ()
        if copy.kernels:
            kernels, *damaged = _kernels(system, name, copy, copy.kernels) or [empty]
        elif copy.setting or name == "aotriton":
            kernels, damaged = empty, []
        else:  # a build may keep them where we did not look
            note = "has no folder of kernels beside it"
            kernels, damaged = DeviceCode("tensile", note=note, input=str(copy.file)), []
    except InputError as error:
        return replace(unreadable(f"cannot be read. {error.message}"), input=empty.input)
    return replace(kernels, requires=(*damaged, *(code for code in own if code.kind != "data")))


def _kernels(system: System, name: str, copy: InstalledCopy, folder: Path) -> list[DeviceCode]:
    """The folder, and then those of its files that cannot be read."""
    from gfxctl.binary import ids
    from gfxctl.binary.code import tensile
    from gfxctl.binary.model import holding, unreadable

    is_old = copy.file is not None and _OLD_ROCBLAS.fullmatch(copy.file.resolve().name)
    is_flat = copy.setting is not None and (name != "rocblas" or bool(is_old))

    def is_wanted(entry: str) -> bool:
        is_kernel = tensile.is_code(entry) or tensile.is_table(entry)
        return is_kernel or (ids.is_target_name(entry) and not is_flat)

    files = read_installed(system, folder, None if name == "aotriton" else is_wanted).files
    kernels = [code for code in files if code.kind in ("tensile", "aotriton") and not code.name]
    damaged = [code for code in files if code.state == "unknown" and code not in kernels]
    entries = system.names(_as_machine_spells(system, folder))
    if is_flat and name != "rocblas" and any(map(ids.is_target_name, entries)):
        note = "has a subfolder for each GPU, which only some releases look into"
        flat = kernels[0] if kernels else holding("tensile", [frozenset()])
        return [replace(flat, state="unknown", note=note, input=str(folder)), *damaged]
    if not kernels and not copy.setting and any((folder / each).is_file() for each in entries):
        note = "has files that gfxctl cannot read as kernels"
        return [replace(unreadable(note), input=str(folder))]
    return [*kernels, *damaged]


def read_installed(
    system: System, path: Path, is_wanted: Callable[[str], bool] | None = None
) -> Inventory:
    """Read a real path. Under a sysroot, no link leads out of it."""
    from gfxctl.binary.inventory import take_inventory
    from gfxctl.folders import real_path

    def resolve(path: Path) -> Path:
        return real_path(path) if system.is_live else system.path(_as_machine_spells(system, path))

    return take_inventory([path], resolve=resolve, is_wanted=is_wanted)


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


def _in_folder(system: System, library: KernelLibrary, folder: str) -> InstalledCopy | None:
    pattern = rf"(?:lib)?{library.file}(?:-[0-9a-f]{{8}})?(?:\.so[.0-9]*|\.dll)"
    names = [name for name in system.names(folder) if re.fullmatch(pattern, name)]
    file = _first(system, (f"{folder}/{name}" for name in reversed(names)))
    # Debian puts the library's version between: rocblas/4.4.1/library for librocblas.so.4.4.
    parent, _, last = library.folders[-1].rpartition("/")
    major = "".join(re.findall(r"\.so\.([0-9]+)", file.name)) if file else ""
    versions = reversed(system.names(f"{folder}/{parent}")) if parent else ()
    numbered = [f"{parent}/{name}/{last}" for name in versions if name[0].isdigit()]
    own = [each for each in numbered if each.split("/")[1].partition(".")[0] == major]
    folders = (*own, *library.folders[0 if file else -1 :], *numbered)
    found = InstalledCopy(file, _first(system, (f"{folder}/{name}" for name in folders)))
    return found if any(found) else None


def _first(system: System, paths: Iterable[str]) -> Path | None:
    for path in paths:
        with suppress(OSError):
            if system.exists(path):
                return system.path(path)
    return None
