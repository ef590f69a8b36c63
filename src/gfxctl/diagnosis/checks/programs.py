"""The check of programs that are not in Python: how they start, and on which back end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gfxctl.diagnosis import advice
from gfxctl.diagnosis.checks.devices import KFD, check_access
from gfxctl.diagnosis.checks.discovery import (
    SKIPS,
    check_integrated,
    wrong_choice,
)
from gfxctl.diagnosis.checks.gfx_version import check_gfx_version
from gfxctl.diagnosis.checks.masks import check_igpu, check_visibility
from gfxctl.diagnosis.checks.program_code import (
    check_code,
    check_files,
    first_error,
    lacks_on,
    rocm_gpus,
    with_other_ways,
)
from gfxctl.diagnosis.checks.service import check_devices, check_unit, runs_other_files
from gfxctl.diagnosis.checks.vulkan import check_vulkan, vulkan_gpus
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.fitness import (
    other_ways,
)
from gfxctl.diagnosis.installs import Install
from gfxctl.diagnosis.runner import Check
from gfxctl.diagnosis.subject import Skipped, Subject
from gfxctl.findings import Severity

# The checks of what only ROCm needs.
OF_ROCM = ("driver", "access", "visibility", "override", "igpu", "kernel")


def check_programs(subject: Subject) -> Iterator[Finding]:
    if subject.environment.given and not subject.install:
        raise Skipped("only the Python that was named is checked")
    if not (programs := [subject] if subject.install else subject.others):
        raise Skipped("Ollama and LM Studio are not here; name another program's folder")
    for each in programs:
        yield from each.fact(program_findings)
    if not any(each.fact(on_vulkan) for each in programs):
        subject.working()  # which says so if there is no GPU


def program_findings(subject: Subject) -> list[Finding]:
    install = subject.install
    assert install is not None
    if not subject.fact(on_vulkan) and not subject.ready:
        return []
    found = [*_program(subject, install)]
    if not subject.is_named:  # the other checks have not looked at it
        checks = (check_visibility, check_gfx_version) if subject.service else ()
        whose = f"{install.title}'s service" if subject.service else install.title
        own = (_run(partial(unless_on_vulkan, c), subject) for c in (*checks, check_igpu))
        found[:0] = [replace(f, message=f"For {whose}: {f.message}") for each in own for f in each]
    return [replace(each, fix=subject.where_set(each.fix)) for each in found]


def on_vulkan(subject: Subject) -> bool:
    """Whether the work goes to Vulkan: the program has no ROCm part, or that gets no GPU."""
    install = subject.install
    if not (install and subject.loaded.backends.vulkan and vulkan_gpus(subject)):
        return False
    if not subject.loaded.uses_rocm:
        return True
    return _rocm_gets_no_gpu(subject, install) and not first_error(check_vulkan(subject, install))


def unless_on_vulkan(check: Check, subject: Subject) -> Iterator[Finding]:
    """A check of ROCm's side. What it finds is no error where all the software is on Vulkan."""
    if subject.fact(on_vulkan) and not subject.loaded.uses_rocm:
        raise Skipped("the program uses Vulkan, and this concerns ROCm")
    for finding in check(subject):
        is_harmless = finding.severity == "error" and _is_all_on_vulkan(subject)
        yield _milder(finding) if is_harmless else finding


def _is_all_on_vulkan(subject: Subject) -> bool:
    if subject.install or subject.any_pytorch or subject.rocm:
        return subject.fact(on_vulkan)
    return bool(subject.others) and all(each.fact(on_vulkan) for each in subject.others)


def _rocm_gets_no_gpu(subject: Subject, install: Install) -> bool:
    checks = (check_access, check_visibility, check_gfx_version)
    errors = [each for check in checks for each in _run(check, subject) if not each.target]
    if not subject.ready or first_error([*errors, *_devices(subject, install)]):
        return True
    if not (install.layout and (install.layout.skips_gpus or install.layout.runtimes)):
        return False
    lacks = (first_error(lacks_on(subject, install, gpu)) for gpu in rocm_gpus(subject, install))
    # With a rocBLAS but no kernels of its own for the GPU, it takes the GPU and then fails.
    return bool(subject.loaded.missing) or all(f and f.code != "no-kernel-image" for f in lacks)


def _program(subject: Subject, install: Install) -> Iterator[Finding]:
    if subject.service:
        yield from check_unit(subject, install, subject.service)
    if runs_other_files(install):
        return
    if subject.fact(on_vulkan):
        yield from check_vulkan(subject, install)
        yield from check_integrated(subject, install, vulkan_gpus(subject), "vulkan")
        yield from _why_not_rocm(subject, install) if subject.loaded.uses_rocm else ()
    elif subject.loaded.uses_rocm:
        yield from _devices(subject, install)
        yield from check_files(subject, install)
        yield from check_code(subject, install)
        yield from check_integrated(subject, install, rocm_gpus(subject, install), "rocm")
    else:
        yield wrong_choice(subject, install) or _without_backend(subject, install)


def _why_not_rocm(subject: Subject, install: Install) -> Iterator[Finding]:
    yield from map(_milder, (*_devices(subject, install), *check_files(subject, install)))
    for gpu in rocm_gpus(subject, install) if subject.ready else ():
        if lack := first_error(lacks_on(subject, install, gpu)):
            fix = f"Vulkan takes the GPU in ROCm's place.{other_ways(subject, gpu.target or '')}"
            is_meant_for_rocm = lack.code == SKIPS
            yield _milder(lack) if is_meant_for_rocm else replace(lack, severity="info", fix=fix)
    if install.layout and install.layout.runtimes:
        message = f"Only {install.title}'s Vulkan runtime can use it, and another may be selected."
        yield Finding("unreadable", "warning", message, install.programs[0].fallback)


def _devices(subject: Subject, install: Install) -> Iterator[Finding]:
    if subject.service:
        nodes = (KFD, *filter(None, (gpu.render_node for gpu in subject.ready)))
        yield from check_devices(install, subject.service, nodes)


def _without_backend(subject: Subject, install: Install) -> Finding:
    if fix := advice.own_fix(install.programs, "no-backend", {}):
        message = f"{install.title} has neither its ROCm part nor Vulkan, so it uses no AMD GPU."
        fix = with_other_ways(subject, install, subject.in_use[0], fix)
        severity: Severity = "error" if subject.is_named else "warning"
        return Finding("program-not-rocm", severity, message, fix)
    message = (
        f"doctor found no HIP code in {install.title}. It may be a script, compile its kernels as "
        "it runs, use Vulkan or OpenCL, or not be built for AMD GPUs."
    )
    fix = (
        "Give doctor the folder with its libraries, or its Python with --python. If it fails, "
        "give its output to `gfxctl explain`."
    )
    return Finding("unreadable", "warning", message, fix)


def _run(check: Check, subject: Subject) -> list[Finding]:
    with suppress(Skipped):
        return [*check(subject)]
    return []


def _milder(finding: Finding) -> Finding:
    return replace(finding, severity="warning") if finding.severity == "error" else finding
