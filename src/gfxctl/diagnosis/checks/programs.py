"""The check of programs that are not in Python: what they would load, and how they are started."""

from __future__ import annotations

import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from gfxctl.diagnosis import advice
from gfxctl.diagnosis.builds import install_step
from gfxctl.diagnosis.checks.devices import KFD, group_of
from gfxctl.diagnosis.checks.gfx_version import check_gfx_version
from gfxctl.diagnosis.checks.masks import check_igpu, check_visibility
from gfxctl.diagnosis.finding import Finding, Severity
from gfxctl.diagnosis.fitness import (
    essentials,
    held,
    holds,
    lack_of_kernels,
    obstacles,
    package_holds,
    with_way_out,
)
from gfxctl.diagnosis.installs import Install
from gfxctl.diagnosis.subject import Skipped, Subject, listed, named
from gfxctl.host.gfx_version import GFX_VERSION
from gfxctl.host.machine import Gpu
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from gfxctl.host.service import Service


def check_programs(subject: Subject) -> Iterator[Finding]:
    if subject.install:
        yield from _program(subject, subject.install)
        return
    if subject.environment.given:
        raise Skipped("only the Python that was named is checked")
    if not subject.others:
        raise Skipped("Ollama and LM Studio are not here; name another program's folder")
    subject.working()
    for other in subject.others:
        yield from _found(other)


def _found(subject: Subject) -> Iterator[Finding]:
    """A program that doctor found by itself, which the other checks have not looked at."""
    install = subject.install
    assert install is not None
    found: list[Finding] = []
    for check in (check_visibility, check_gfx_version) if subject.service else ():
        with suppress(Skipped):
            found += check(subject)
    with suppress(Skipped):
        found += check_igpu(subject)
    whose = f"{install.title}'s service" if install.service else install.title
    found = [replace(each, message=f"For {whose}: {each.message}") for each in found]
    for each in (*found, *_program(subject, install)):
        yield replace(each, fix=subject.where_set(each.fix))


def _program(subject: Subject, install: Install) -> Iterator[Finding]:
    gpus, loaded = subject.working(), subject.loaded
    title = advice.capitalised(install.title)
    if subject.service:
        yield from _service(subject, install, subject.service)
    if not loaded.uses_rocm:
        yield _without_rocm(subject, install)
        return
    if loaded.missing:
        message = (
            f"{title} needs {listed(map(quoted, loaded.missing))}, which the loader will not find."
        )
        fix = advice.own_fix(install.programs, "library-of-other-rocm", {}) or (
            "Install the ROCm that it was built with; if that is here, add its lib folder to "
            "LD_LIBRARY_PATH. Or get a build for the ROCm that you have."
        )
        yield Finding("mixed-rocm-versions", "error", message, fix)
    for code in (*loaded.own, *filter(None, [loaded.rocblas])):
        if code.kind == "other":
            message = f"{quoted(Path(code.input).name or 'Its rocBLAS folder')} {code.note}."
            yield Finding("unreadable", "warning", message, f"Install {install.title} again.")
    works = any(all(essentials(subject, subject.device(gpu)).values()) for gpu in gpus)
    skips = bool(install.layout and install.layout.skips_gpus)
    for gpu in gpus:
        lacks = list(_lacks(subject, install, gpu))
        for finding in lacks:
            if finding.severity == "error":
                about = (install.programs, subject.catalog, gpu.target or "", subject.os)
                fix = advice.with_fallback(finding.fix, *about)
                finding = with_way_out(subject, gpu, replace(finding, fix=fix))
                if skips and works:
                    note = f" {title} passes it over and uses the other GPUs."
                    finding = replace(finding, severity="warning", message=finding.message + note)
                elif skips and loaded.has_fallback:
                    note = f" {title} passes it over, and may use it through Vulkan."
                    finding = replace(finding, severity="warning", message=finding.message + note)
                yield finding
                break
            yield finding


def _without_rocm(subject: Subject, install: Install) -> Finding:
    if fix := advice.own_fix(install.programs, "no-backend", {}):
        message = f"{install.title} is installed without its ROCm part"
        if subject.loaded.has_fallback:
            message += ". It may use the GPU through Vulkan, which doctor does not check."
            return Finding("program-not-rocm", "info", message, f"To use ROCm instead: {fix}")
        severity: Severity = "error" if subject.is_named else "warning"
        return Finding("program-not-rocm", severity, f"{message}, so it uses no AMD GPU.", fix)
    message = (
        f"doctor found no HIP code in {install.title}. It may be a script, compile its kernels as "
        "it runs, use Vulkan or OpenCL, or not be built for AMD GPUs."
    )
    fix = (
        "Give doctor the folder with its libraries, or its Python with --python. If it fails, "
        "give its output to `gfxctl explain`."
    )
    return Finding("unreadable", "warning", message, fix)


def _lacks(subject: Subject, install: Install, gpu: Gpu) -> Iterator[Finding]:
    """The most basic first."""
    loaded, device = subject.loaded, subject.device(gpu)
    name, title = device.processor, advice.capitalised(install.title)
    fields = {"target": gpu.target or name, "gpu": gpu.target or name}
    if not all(essentials(subject, device).values()):
        yield from obstacles(subject, install.title, (*loaded.own, loaded.rocblas), device)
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
        fix = fix or _newer(subject, gpu)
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
        yield Finding("no-kernel-image", severity, message, own or _newer(subject, gpu), name)


def _newer(subject: Subject, gpu: Gpu) -> str:
    step = install_step(subject, "rocm", [gpu.target or ""])
    return f"It needs another ROCm, and must be built or started with that one. {step}"


def _service(subject: Subject, install: Install, service: Service) -> Iterator[Finding]:
    system = install.system
    if service.unread:
        message = f"This user may not read {listed(service.unread)}, with the service's variables."
        yield Finding("unreadable", "warning", message, "Run doctor with sudo.")
    if (value := subject.shell.get(GFX_VERSION)) and not any(GFX_VERSION in n for n in service.env):
        message = f"{GFX_VERSION}={quoted(value)} is set in this shell, but not for the service."
        fix = f"If {install.title} needs it: `export {GFX_VERSION}={quote(value)}`"
        yield Finding("override-in-force", "info", message, fix)
    paths = (KFD, *(gpu.render_node for gpu in subject.ready if gpu.render_node))
    closed: dict[str, list[str]] = {}
    for path in filter(system.exists, paths) if service.user != "root" else ():
        status = system.path(path).stat()
        name, members = group_of(system, status.st_gid)
        is_member = service.user in (name, *members) or {name, str(status.st_gid)} & {
            *service.groups
        }
        if not (is_member or stat.S_IMODE(status.st_mode) & 0o006 == 0o006):
            closed.setdefault(name or str(status.st_gid), []).append(posixpath.normpath(path))
    for group, nodes in closed.items():
        message = (
            f"{install.title}'s service runs as {service.user}, who is not in the group {group} "
            f"that owns {listed(nodes)}."
        )
        fix = (
            f"`sudo usermod -a -G {quote(group)} {quote(service.user)}`, then "
            f"`sudo systemctl restart {service.name}`"
        )
        if group in ("root", "0"):
            fix = "Give it to the group render with mode 0660 in a udev rule, and run doctor again."
        yield Finding("kfd-access", "error", message, fix)
