"""Whether a program's ROCm part loads and has code for the GPUs, and what else would do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from gfxctl.diagnosis import advice
from gfxctl.diagnosis.checks.discovery import (
    SKIPS,
    refusals,
    vulkan_step,
)
from gfxctl.diagnosis.checks.vulkan import check_vulkan
from gfxctl.diagnosis.finding import Finding, unread_code
from gfxctl.diagnosis.fitness import (
    essentials,
    held,
    holds,
    lack_of_kernels,
    obstacles,
    other_ways,
    package_holds,
    with_way_out,
)
from gfxctl.diagnosis.installs import Install
from gfxctl.diagnosis.subject import Subject, listed, named
from gfxctl.findings import Severity
from gfxctl.host.machine import Gpu
from gfxctl.wording import ended, quoted


def check_files(subject: Subject, install: Install) -> Iterator[Finding]:
    from gfxctl.run.installed.loader import loader_fix

    loaded = subject.loaded
    if loaded.missing:
        message = (
            f"{advice.capitalised(install.title)} needs {listed(map(quoted, loaded.missing))}, "
            "which the loader will not find."
        )
        found = [loader_fix(install.system, name, subject.env) for name in loaded.missing]
        fix = found[0] if all(found) else None
        fix = fix or advice.own_fix(install.programs, "library-of-other-rocm", {})
        fix = fix or (
            "Install the ROCm that it was built with, or get a build for the ROCm that you have."
        )
        yield Finding("mixed-rocm-versions", "error", message, fix)
    for code in (*loaded.own, *filter(None, [loaded.rocblas])):
        if code.kind == "other":
            message = f"{quoted(Path(code.input).name or 'Its rocBLAS folder')} {code.note}."
            yield unread_code(message, f"Install {install.title} again.")


def check_code(subject: Subject, install: Install) -> Iterator[Finding]:
    lacks = {gpu: [*lacks_on(subject, install, gpu)] for gpu in rocm_gpus(subject, install)}
    skips = (
        install.layout and install.layout.skips_gpus and not all(map(first_error, lacks.values()))
    )
    for gpu, findings in lacks.items():
        for finding in findings:
            if finding.severity != "error":
                yield finding
                continue
            if finding.code != SKIPS:
                fix = with_other_ways(subject, install, gpu, finding.fix)
                finding = with_way_out(subject, gpu, replace(finding, fix=fix))
            if skips:
                note = f" {install.title} passes it over and uses the other GPUs."
                finding = replace(finding, severity="warning", message=finding.message + note)
            yield finding
            break


def with_other_ways(subject: Subject, install: Install, gpu: Gpu, fix: str) -> str:
    """The fix for a GPU that the program's ROCm part lacks."""
    programs, target = install.programs, gpu.target or ""
    if way := _way_to_vulkan(subject, install):
        programs = (programs[0]._replace(fallback=way), *programs[1:])
    fix = advice.with_fallback(fix, programs, subject.catalog, target, subject.os)
    return f"{ended(fix)}{more}" if (more := other_ways(subject, target)) else fix


def _way_to_vulkan(subject: Subject, install: Install) -> str:
    """What Vulkan still needs here; empty where the program's general advice says that."""
    lead = f"{install.title} can use the GPU through Vulkan, which needs no ROCm."
    if subject.loaded.backends.vulkan and (obstacle := first_error(check_vulkan(subject, install))):
        return f"{lead} {obstacle.fix}"
    if install.layout and install.layout.discovery:
        return f"{lead} {vulkan_step(subject, install)}".rstrip()
    step = install.layout and subject.loaded.backends.vulkan and install.layout.to_vulkan
    return f"{lead} {step}" if step else ""


def lacks_on(subject: Subject, install: Install, gpu: Gpu) -> Iterator[Finding]:
    """The most basic first."""
    loaded, device = subject.loaded, subject.device(gpu)
    name, title = device.processor, advice.capitalised(install.title)
    fields = {"target": gpu.target or name, "gpu": gpu.target or name}
    if not all(essentials(subject, device).values()):
        yield from obstacles(subject, install.title, (*loaded.own, loaded.rocblas), device)
    yield from refusals(subject, install, gpu)
    if loaded.rocblas and holds(subject, loaded.rocblas, device) is False:
        message = (
            f"{title} loads the rocBLAS in {quoted(loaded.rocblas_folder or '', 300)}, which "
            f"{lack_of_kernels(subject, loaded.rocblas, gpu)}."
        )
        fix = advice.own_fix(install.programs, "rocblas-missing", fields)
        if "ROCBLAS_TENSILE_LIBPATH" in subject.env:
            fix = "It reads the folder that a variable names: `unset ROCBLAS_TENSILE_LIBPATH`"
        elif not fix and f"{loaded.rocblas_folder}/".startswith(f"{install.folder}/"):
            fix = f"That copy came with the program, so get a build of it for {fields['target']}."
        fix = fix or _newer(gpu)
        yield Finding("rocblas-tensile-missing", "error", message, fix, name)
    if lacking := [code for code in loaded.own if holds(subject, code, device) is False]:
        which = listed(quoted(Path(code.input).name) for code in lacking)
        where = "" if which == install.title else f" in {which}"
        message = f"{title} has no code for {named(gpu)}{where}{held(lacking[0])}."
        fix = advice.own_fix(install.programs, "no-code", fields) or (
            f"Get a build for {fields['target']}, or build it with "
            f"--offload-arch={fields['target']} (in CMake, CMAKE_HIP_ARCHITECTURES)."
        )
        is_partial = package_holds(subject, list(loaded.own), device) is not False
        message += " Its other files have." if is_partial else ""
        yield Finding("no-kernel-image", "warning" if is_partial else "error", message, fix, name)
    if lacking := [code for code in loaded.of_rocm if holds(subject, code, device) is False]:
        which = listed(quoted(Path(code.input).name) for code in lacking)
        message = f"{title} loads {which}, with no code for {named(gpu)}, so those calls fail."
        own = advice.own_fix(install.programs, "rocblas-missing", fields)
        severity: Severity = "warning" if loaded.own or loaded.rocblas else "error"
        yield Finding("no-kernel-image", severity, message, own or _newer(gpu), name)


def _newer(gpu: Gpu) -> str:
    return (
        f"It must be built or started with a ROCm that has {gpu.target}. "
        f"`gfxctl recommend rocm {gpu.target}` lists them."
    )


def rocm_gpus(subject: Subject, install: Install) -> list[Gpu]:
    """The igpu check has an integrated GPU beside a discrete one, unless it skips the program."""
    skips = install.layout and install.layout.skips_gpus
    return subject.working() or (subject.in_use if skips else [])


def first_error(findings: Iterable[Finding]) -> Finding | None:
    return next((each for each in findings if each.severity == "error"), None)
