"""Whether the HSA runtime that the software loads can reach a GPU under WSL, which has no KFD."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from shlex import quote

from gfxctl.binary.code.needs import read_needs
from gfxctl.data.references import cited, version_of
from gfxctl.diagnosis.examined.stack import GpuStack
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.globs import glob
from gfxctl.host.software.ld_cache import read_cache
from gfxctl.host.software.rocm import LIB_FOLDERS
from gfxctl.host.system import System
from gfxctl.run.installed.loader import find_library
from gfxctl.version import Version

_VARIABLE = "HSA_ENABLE_DXG_DETECTION"
_HSA = "libhsa-runtime64"
_BRIDGE = "librocdxg.so"


def check_wsl(stack: GpuStack) -> Iterator[Diagnosis]:
    system, own, others = stack.environment.system, _of_pytorch(stack), _others(stack)
    if any(_is_for_wsl(system, each) for each in own or others):
        return
    # A wheel whose copy was deleted loads the system's.
    rocm = (stack.installed if stack.pytorch and others and not own else stack.runtime).rocm
    has_bridge = _BRIDGE in (read_cache(system) or {}) or find_library(system, _BRIDGE)
    if rocm is None or rocm < version_of("wsl-bridge"):
        yield from (_own_runtime(stack, each) for each in own[:1])
    elif own and not has_bridge and any(_is_for_wsl(system, each) for each in others):
        yield _own_runtime(stack, own[0])
    elif own or not (stack.ready and stack.runtime == stack.installed):
        # Otherwise rocminfo has listed a GPU through this very runtime.
        yield from _bridge(stack, rocm, bool(has_bridge), bool(own))


def _bridge(stack: GpuStack, rocm: Version, is_found: bool, is_own: bool) -> Iterator[Diagnosis]:
    value, command = stack.env.get(_VARIABLE), f"`export {_VARIABLE}=1`"
    install = f"Install librocdxg, which doctor did not find, from {cited('wsl-bridge')[0]}."
    if value != "1" if rocm < version_of("wsl-default") else value == "0":
        state = "not set" if value is None else "not 1"
        message = f"Under WSL, ROCm {rocm} finds no GPU while {_VARIABLE} is {state}."
        fix = command if is_found else f"{install} Then: {command}"
        yield Diagnosis("driver-missing", "error", message, fix, None, cited("wsl-default"))
    elif is_own and not is_found:
        message = f"PyTorch's own {_HSA}.so needs AMD's librocdxg to reach a GPU under WSL."
        yield Diagnosis("driver-missing", "error", message, install, None, cited("wsl-bridge"))


def _own_runtime(stack: GpuStack, file: str) -> Diagnosis:
    message = f"PyTorch brings its own {_HSA}.so, which cannot reach a GPU under WSL."
    first = "Delete" if stack.rocm else "Install AMD's ROCm for WSL. Then delete"
    folder = quote(posixpath.dirname(file))
    fix = f"{first} that file, so that ROCm's own is loaded: `rm {folder}/{_HSA}*`"
    return Diagnosis("driver-missing", "error", message, fix, None, cited("wsl-wheel"))


def _of_pytorch(stack: GpuStack) -> list[str]:
    system, torch = stack.environment.system, stack.pytorch
    return glob(system, f"torch/lib/{_HSA}*", torch.site) if torch else []


def _others(stack: GpuStack) -> list[str]:
    """The HSA runtime of a program, or of the installed ROCm."""
    if stack.install:
        return [each for each in stack.loaded.files if _HSA in each]
    if not (rocm := stack.rocm):
        return []
    return [f for lib in LIB_FOLDERS for f in glob(rocm.system, f"{lib}/{_HSA}*", rocm.prefix)]


def _is_for_wsl(system: System, file: str) -> bool:
    """AMD's earlier runtime for WSL, in the package hsa-runtime-rocr4wsl, needs no bridge."""
    needs = read_needs(system.path(file))
    return needs is not None and "libdxcore.so" in needs.libraries
