"""The check of programs that are not in Python: how they start, and on which back end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gfxctl.diagnosis.advice.programs import other_ways, own_fix
from gfxctl.diagnosis.checks.devices import KFD, check_access
from gfxctl.diagnosis.checks.discovery import SKIPS, check_integrated, wrong_choice
from gfxctl.diagnosis.checks.gfx_version import check_gfx_version
from gfxctl.diagnosis.checks.masks import check_igpu, check_visibility
from gfxctl.diagnosis.checks.parallel import DoctorCheck
from gfxctl.diagnosis.checks.program_code import (
    check_code,
    check_files,
    lacks_on,
    rocm_gpus,
    with_other_ways,
)
from gfxctl.diagnosis.checks.service import check_devices, check_unit, runs_other_files
from gfxctl.diagnosis.checks.vulkan import check_vulkan, vulkan_gpus
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped
from gfxctl.diagnosis.finding import Diagnosis, first_error, milder
from gfxctl.findings import Severity

# The checks of what only ROCm needs.
OF_ROCM = ("driver", "access", "visibility", "override", "igpu", "kernel")


def check_programs(stack: GpuStack) -> Iterator[Diagnosis]:
    if stack.environment.given and not stack.install:
        raise Skipped("only the Python that was named is checked")
    if not (programs := stack.programs):
        raise Skipped("Ollama and LM Studio are not here; name another program's folder")
    for each in programs:
        yield from each.fact(program_findings)
    if not any(each.fact(on_vulkan) for each in programs):
        stack.working()  # which says so if there is no GPU


def program_findings(stack: GpuStack) -> list[Diagnosis]:
    install = stack.install
    assert install is not None
    if not stack.fact(on_vulkan) and not stack.ready:
        return []
    found = [*_program(stack, install)]
    if not stack.is_named:  # the other checks have not looked at it
        checks = (check_visibility, check_gfx_version) if stack.service else ()
        whose = f"{install.title}'s service" if stack.service else install.title
        own = (_unless_skipped(partial(unless_on_vulkan, c), stack) for c in (*checks, check_igpu))
        found[:0] = [replace(f, message=f"For {whose}: {f.message}") for each in own for f in each]
    return [stack.with_fix_where_set(each) for each in found]


def on_vulkan(stack: GpuStack) -> bool:
    """Whether the work goes to Vulkan: the program has no ROCm part, or that gets no GPU."""
    install = stack.install
    if not (install and stack.loaded.backends.vulkan and vulkan_gpus(stack)):
        return False
    if not stack.loaded.uses_rocm:
        return True
    return _rocm_gets_no_gpu(stack, install) and not first_error(check_vulkan(stack, install))


def unless_on_vulkan(check: DoctorCheck, stack: GpuStack) -> Iterator[Diagnosis]:
    """A check of ROCm's side. What it finds is no error where all the software is on Vulkan."""
    if stack.fact(on_vulkan) and not stack.loaded.uses_rocm:
        raise Skipped("the program uses Vulkan, and this concerns ROCm")
    for finding in check(stack):
        is_harmless = finding.severity == "error" and _is_all_on_vulkan(stack)
        yield milder(finding) if is_harmless else finding


def _is_all_on_vulkan(stack: GpuStack) -> bool:
    if stack.install or stack.any_pytorch or stack.rocm:
        return stack.fact(on_vulkan)
    return bool(stack.others) and all(each.fact(on_vulkan) for each in stack.others)


def _rocm_gets_no_gpu(stack: GpuStack, install: ProgramInstall) -> bool:
    checks = (check_access, check_visibility, check_gfx_version)
    errors = [f for check in checks for f in _unless_skipped(check, stack) if not f.target]
    if not stack.ready or first_error([*errors, *_devices(stack, install)]):
        return True
    if not (install.skips_gpus or (install.layout and install.layout.runtimes)):
        return False
    lacks = (first_error(lacks_on(stack, install, gpu)) for gpu in rocm_gpus(stack, install))
    # With a rocBLAS but no kernels of its own for the GPU, it takes the GPU and then fails.
    return bool(stack.loaded.missing) or all(f and f.code != "no-kernel-image" for f in lacks)


def _program(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    if stack.service:
        yield from check_unit(stack, install, stack.service)
    if runs_other_files(install):
        return
    if stack.fact(on_vulkan):
        yield from check_vulkan(stack, install)
        yield from check_integrated(stack, install, vulkan_gpus(stack), "vulkan")
        yield from _why_not_rocm(stack, install) if stack.loaded.uses_rocm else ()
    elif stack.loaded.uses_rocm:
        yield from _devices(stack, install)
        yield from check_files(stack, install)
        yield from check_code(stack, install)
        yield from check_integrated(stack, install, rocm_gpus(stack, install), "rocm")
    else:
        yield wrong_choice(stack, install) or _without_backend(stack, install)


def _why_not_rocm(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    yield from map(milder, (*_devices(stack, install), *check_files(stack, install)))
    for gpu in rocm_gpus(stack, install) if stack.ready else ():
        if lack := first_error(lacks_on(stack, install, gpu)):
            ways = other_ways(stack, gpu.target or "")
            fix = f"Vulkan takes the GPU in ROCm's place.{ways}"
            is_meant_for_rocm = lack.code == SKIPS
            yield milder(lack) if is_meant_for_rocm else replace(lack, severity="info", fix=fix)
    if install.layout and install.layout.runtimes:
        message = f"Only {install.title}'s Vulkan runtime can use it, and another may be selected."
        yield Diagnosis("unreadable", "warning", message, install.programs[0].fallback)


def _devices(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    if stack.service:
        nodes = (KFD, *filter(None, (gpu.render_node for gpu in stack.ready)))
        yield from check_devices(install, stack.service, nodes)


def _without_backend(stack: GpuStack, install: ProgramInstall) -> Diagnosis:
    if fix := own_fix(install.programs, "no-backend"):
        message = f"{install.title} has neither its ROCm part nor Vulkan, so it uses no AMD GPU."
        fix = with_other_ways(stack, install, stack.in_use[0], fix)
        severity: Severity = "error" if stack.is_named else "warning"
        return Diagnosis("program-not-rocm", severity, message, fix)
    message = (
        f"doctor found no HIP code in {install.title}. It may be a script, compile its kernels as "
        "it runs, use Vulkan or OpenCL, or not be built for AMD GPUs."
    )
    fix = (
        "Give doctor the folder with its libraries, or its Python with --python. If it fails, "
        "give its output to `gfxctl explain`."
    )
    return Diagnosis("unreadable", "warning", message, fix)


def _unless_skipped(check: DoctorCheck, stack: GpuStack) -> list[Diagnosis]:
    with suppress(Skipped):
        return [*check(stack)]
    return []
