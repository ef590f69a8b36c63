"""Whether PyTorch and the packages that are built with it can be imported, by their files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from gfxctl.data.references import cited
from gfxctl.diagnosis.advice.builds import companion_step, from_torchs_index, install_step
from gfxctl.diagnosis.examined.libraries import FoundPytorch
from gfxctl.diagnosis.examined.stack import GpuStack, listed
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.python.pytorch import Companion, find_companions
from gfxctl.run.installed.loader import ROCM_LIBRARY, closure, loader_fix, sdk_folders
from gfxctl.version import built_with, version_or_none

_FIRST = ("libtorch_global_deps.so", "libtorch_hip.so")  # as torch/__init__.py loads them


def missing_libraries(stack: GpuStack, torch: FoundPytorch) -> Iterator[Diagnosis]:
    environment, lib = stack.environment, f"{torch.site}/torch/lib"
    if environment.is_apart or stack.is_saved:
        return  # the libraries of its machine are not here
    system, env = environment.system, stack.env
    roots = [each for each in re.split("[: ]", env.get("LD_PRELOAD", "")) if "/" in each]
    roots += [f"{lib}/{name}" for name in _FIRST]
    # AMD's wheels load their rocm-sdk packages first, and conda's Python has its lib as an RPATH.
    preloads = system.exists(f"{torch.site}/torch/_rocm_init.py")
    last, prefix = [lib], torch.site.rpartition("/lib")[0]
    if preloads:
        last += [folder for site in environment.sites for folder in sdk_folders(system, site)]
    if system.exists(f"{prefix}/conda-meta"):
        last.append(f"{prefix}/lib")
    path = env.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    if not (missing := list(filter(ROCM_LIBRARY.match, closure(system, roots, path, last)[1]))):
        return
    message = f"PyTorch cannot be imported, since the loader does not find {listed(missing)}."
    if not torch.install.brings_rocm and stack.rocm and stack.rocm.version:
        message += f" The installed ROCm is {stack.rocm.version}."
    if preloads:
        command = from_torchs_index(stack, f"torch=={torch.install.label}")
        fix = f"It takes them from AMD's packages: {command}"
    elif step := loader_fix(system, missing[0], env):
        fix = step
    elif stack.main_targets:
        fix = install_step(stack, "pytorch", stack.main_targets)
    else:
        fix = "`gfxctl recommend pytorch` prints a build that brings its ROCm along."
    yield Diagnosis("mixed-rocm-versions", "error", message, fix, None, cited("mixed-rocm"))


def mismatched_companions(stack: GpuStack, torch: FoundPytorch) -> Iterator[Diagnosis]:
    environment, label = stack.environment, torch.install.label
    companions = find_companions(environment.system, environment.folders)
    wrong = {each: why for each in companions if (why := _mismatch(each, torch))}
    if wrong:
        whys = ", and ".join(f"{each.name} {each.label} {why}" for each, why in wrong.items())
        message = f"{whys}. With PyTorch {label}, importing or using that can fail."
        fix = companion_step(stack, label, [each.name for each in wrong])
        yield Diagnosis("python-environment", "warning", message, fix)


def _mismatch(companion: Companion, torch: FoundPytorch) -> str | None:
    pinned, own = version_or_none(companion.torch.partition("+")[0]), torch.install
    if pinned and pinned[:3] != own.version[:3]:
        return f"is for PyTorch {companion.torch}"
    if re.search(r"\+cu[0-9]", companion.label):
        return "is for CUDA"
    if companion.label.endswith("+cpu"):
        return "is for the CPU alone"
    theirs, ours = built_with(companion.label), built_with(own.label)
    if theirs and ours and theirs.series != ours.series:
        return f"is for ROCm {theirs.major}.{theirs.minor}"
    return None
