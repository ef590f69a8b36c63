"""Whether a program's ROCm part loads and has code for the GPUs, and what else would do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gfxctl.diagnosis.advice.overrides import with_override_advice
from gfxctl.diagnosis.advice.programs import capitalised, other_ways, own_fix, with_fallback
from gfxctl.diagnosis.checks.device_code import its_targets, lack_of_kernels, obstacles
from gfxctl.diagnosis.checks.discovery import SKIPS, refusals, vulkan_step
from gfxctl.diagnosis.checks.vulkan import check_vulkan
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack, listed, named
from gfxctl.diagnosis.finding import Diagnosis, first_error, unread_code
from gfxctl.findings import Severity
from gfxctl.host.machine import Gpu
from gfxctl.wording import ended, quoted


def check_files(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    from gfxctl.run.installed.loader import loader_fix

    loaded = stack.loaded
    if loaded.missing:
        message = (
            f"{capitalised(install.title)} needs {listed(map(quoted, loaded.missing))}, "
            "which the loader will not find."
        )
        found = [loader_fix(install.system, name, stack.env) for name in loaded.missing]
        fix = found[0] if all(found) else None
        fix = fix or own_fix(install.programs, "library-of-other-rocm")
        fix = fix or (
            "Install the ROCm that it was built with, or get a build for the ROCm that you have."
        )
        yield Diagnosis("mixed-rocm-versions", "error", message, fix)
    for code in (*loaded.own, *filter(None, [loaded.rocblas])):
        if code.kind == "other":
            message = f"{quoted(Path(code.input).name or 'Its rocBLAS folder')} {code.note}."
            yield unread_code(message, f"Install {install.title} again.")


def check_code(stack: GpuStack, install: ProgramInstall) -> Iterator[Diagnosis]:
    lacks = {gpu: [*lacks_on(stack, install, gpu)] for gpu in rocm_gpus(stack, install)}
    skips = install.skips_gpus and not all(map(first_error, lacks.values()))
    for gpu, findings in lacks.items():
        for finding in findings:
            if finding.severity != "error":
                yield finding
                continue
            if finding.code != SKIPS:
                fix = with_other_ways(stack, install, gpu, finding.fix)
                finding = with_override_advice(stack, gpu, replace(finding, fix=fix))
            if skips:
                note = f" {install.title} passes it over and uses the other GPUs."
                finding = replace(finding, severity="warning", message=finding.message + note)
            yield finding
            break


def with_other_ways(stack: GpuStack, install: ProgramInstall, gpu: Gpu, fix: str) -> str:
    """The fix for a GPU that the program's ROCm part lacks."""
    programs, target = install.programs, gpu.target or ""
    if way := _way_to_vulkan(stack, install):
        programs = (programs[0]._replace(fallback=way), *programs[1:])
    fix = with_fallback(fix, programs, stack.catalog, target, stack.os)
    return f"{ended(fix)}{more}" if (more := other_ways(stack, target)) else fix


def _way_to_vulkan(stack: GpuStack, install: ProgramInstall) -> str:
    """What Vulkan still needs here; empty where the program's general advice says that."""
    lead = f"{install.title} can use the GPU through Vulkan, which needs no ROCm."
    if stack.loaded.backends.vulkan and (obstacle := first_error(check_vulkan(stack, install))):
        return f"{lead} {obstacle.fix}"
    if install.discovery:
        return f"{lead} {vulkan_step(stack, install)}".rstrip()
    step = install.layout and stack.loaded.backends.vulkan and install.layout.to_vulkan
    return f"{lead} {step}" if step else ""


def lacks_on(stack: GpuStack, install: ProgramInstall, gpu: Gpu) -> Iterator[Diagnosis]:
    """What keeps the program's ROCm part from the GPU, the most basic first."""
    loaded, name = stack.loaded, stack.device(gpu).processor
    title, real = capitalised(install.title), gpu.target or name
    if not all(stack.required_parts(gpu).values()):
        yield from obstacles(stack, install.title, (*loaded.own, loaded.rocblas), gpu)
    yield from refusals(stack, install, gpu)
    if loaded.rocblas and stack.runs(loaded.rocblas, gpu) is False:
        message = (
            f"{title} loads the rocBLAS in {quoted(loaded.rocblas_folder or '', 300)}, which "
            f"{lack_of_kernels(stack, loaded.rocblas, gpu)}."
        )
        is_bundled = f"{loaded.rocblas_folder}/".startswith(f"{install.folder}/")
        fix = _other_rocblas(install, real, is_bundled=is_bundled)
        if "ROCBLAS_TENSILE_LIBPATH" in stack.env:
            fix = "It reads the folder that a variable names: `unset ROCBLAS_TENSILE_LIBPATH`"
        yield Diagnosis("rocblas-tensile-missing", "error", message, fix, name)
    if lacking := stack.lacking(loaded.own, gpu):
        which = listed(quoted(Path(code.input).name) for code in lacking)
        where = "" if which == install.title else f" in {which}"
        message = f"{title} has no code for {named(gpu)}{where}{its_targets(lacking[0])}."
        fix = own_fix(install.programs, "no-code", real) or (
            f"Get a build for {real}, or build it with --offload-arch={real} (in CMake, "
            "CMAKE_HIP_ARCHITECTURES)."
        )
        is_partial = stack.runs_any(loaded.own, gpu) is not False
        message += " Its other files have." if is_partial else ""
        yield Diagnosis("no-kernel-image", "warning" if is_partial else "error", message, fix, name)
    if lacking := stack.lacking(loaded.of_rocm, gpu):
        which = listed(quoted(Path(code.input).name) for code in lacking)
        message = f"{title} loads {which}, with no code for {named(gpu)}, so those calls fail."
        severity: Severity = "warning" if loaded.own or loaded.rocblas else "error"
        yield Diagnosis("no-kernel-image", severity, message, _other_rocblas(install, real), name)


def _other_rocblas(install: ProgramInstall, target: str, *, is_bundled: bool = False) -> str:
    if own := own_fix(install.programs, "rocblas-missing", target):
        return own
    if is_bundled:
        return f"That copy came with the program, so get a build of it for {target}."
    return (
        f"It must be built or started with a ROCm that has {target}. "
        f"`gfxctl recommend rocm {target}` lists them."
    )


def rocm_gpus(stack: GpuStack, install: ProgramInstall) -> list[Gpu]:
    """A spare integrated GPU is left to the igpu check, if that looks at this program."""
    return stack.working() or (stack.in_use if install.skips_gpus else [])
