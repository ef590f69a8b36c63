"""The installed libraries whose device code decides whether a GPU works, read from their files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.diagnosis.examined.environment import PythonEnvironment, with_variables
from gfxctl.folders import FolderWalk
from gfxctl.host.python.pytorch import PytorchInstall
from gfxctl.host.software.rocm import RocmInstall
from gfxctl.host.system import System
from gfxctl.run.installed.kernels import LIBRARIES, find_installed, installed_code, read_installed

if TYPE_CHECKING:
    from gfxctl.binary.model import DeviceCode

LIBRARY = re.compile(r".*\.(?:so(?:\.[0-9.]+)?|pyd|dll)")
_TORCH_HIP = ("libtorch_hip.so", "torch_hip.dll")
_KERNEL_LIBRARIES = ("rocblas", "hipblaslt", "aotriton")
_SDK = "_rocm_sdk_"  # the folders of AMD's rocm-sdk-* packages
# No HIP code is in these, or it is judged with PyTorch; NVIDIA's libraries are also very large.
_NOT_EXTENSIONS = ("torch", "torch.libs", "nvidia", "triton", "__pycache__")


class FoundPytorch(NamedTuple):
    install: PytorchInstall
    site: str  # the folder that holds torch/, as the machine spells it


class KernelLibraries(NamedTuple):
    """What PyTorch's speed and its working depend on. None is what was not found."""

    own: DeviceCode | None = None  # libtorch_hip
    rocblas: DeviceCode | None = None
    hipblaslt: DeviceCode | None = None
    aotriton: DeviceCode | None = None
    others: tuple[DeviceCode, ...] = ()  # the rest of torch/lib


def read_kernels(environment: PythonEnvironment, torch: FoundPytorch) -> KernelLibraries:
    from gfxctl.binary.model import unreadable

    system, lib = environment.system, f"{torch.site}/torch/lib"
    names = system.names(lib)
    files = read_code(system, (f"{lib}/{name}" for name in names if LIBRARY.fullmatch(name)))
    own = next((code for code in files if Path(code.input).name in _TORCH_HIP), None)
    if own is None and any(name in _TORCH_HIP for name in names):
        own = unreadable("holds no device code that gfxctl can read")
    others = tuple(code for code in files if code is not own and code.kind == "host")
    rocblas, hipblaslt, aotriton = (_kernels(system, name) for name in _KERNEL_LIBRARIES)
    return KernelLibraries(own, rocblas, hipblaslt, aotriton, others)


def read_rocm_kernels(system: System, rocm: RocmInstall | None) -> KernelLibraries:
    """Those of the installation, and not of a PyTorch that would come first."""
    if rocm and rocm.origin != "pip":
        env = {"ROCM_PATH": rocm.prefix, "PYTHONPATH": "", "VIRTUAL_ENV": os.devnull}
        system = with_variables(system, {**system.env, **env})
    return KernelLibraries(None, _kernels(system, "rocblas"), _kernels(system, "hipblaslt"))


def kernels_in(
    system: System, env: Mapping[str, str], name: str, folders: Iterable[str]
) -> tuple[DeviceCode | None, str | None]:
    """The kernel files of a library that is in the first of these folders to have any."""
    system = with_variables(system, env)
    for folder in folders:
        if (code := _kernels(system, name, [[folder]])) is not None:
            return code, env.get(LIBRARIES[name].variable or "", folder)
    return None, None


def _kernels(system: System, name: str, places: list[list[str]] | None = None) -> DeviceCode | None:
    """The kernel files that the library would load; None if it is not installed."""
    copies = find_installed(system, name, places)
    if not copies:
        return None
    code = installed_code(system, name, copies)
    # Where only the library's file was found, the support data answers for its kernels.
    is_unfound = not any(each.kernels or each.setting for each in copies) and not code.bundles
    return None if is_unfound and not any(each.archive_missing for each in code.requires) else code


def read_extensions(environment: PythonEnvironment) -> dict[str, list[DeviceCode]]:
    """The HIP libraries of every other package, by its name. An earlier package hides a later."""
    system = environment.system
    found: dict[str, list[DeviceCode]] = {}
    seen = set(_NOT_EXTENSIONS)
    for site in environment.sites:
        for name in system.names(site):
            if name in seen or name.startswith(_SDK) or name.endswith("-info"):
                continue
            seen.add(name)
            if hip := read_code(system, _libraries(system, f"{site}/{name}"), "host"):
                found.setdefault(name.partition(".")[0], []).extend(hip)
    return found


def _libraries(system: System, package: str) -> Iterator[str]:
    if LIBRARY.fullmatch(package):
        yield package
    with suppress(OSError):
        for entry in FolderWalk(system.path(package)):
            if entry.kind == "file" and LIBRARY.fullmatch(entry.path.name):
                yield f"{package}/{entry.name}"


def read_code(system: System, paths: Iterable[str], *kinds: str) -> tuple[DeviceCode, ...]:
    """The device code of these kinds, or of any. Each file is read once, by its first name."""
    real: dict[str, Path] = {}
    for path in filter(system.exists, paths):
        if system.path(path).is_file():
            folder, _, name = path.rpartition("/")
            real.setdefault(system.resolve(path), system.path(folder) / name)
    found = (code for path in real.values() for code in read_installed(system, path).files)
    return tuple(code for code in found if not kinds or code.kind in kinds)
