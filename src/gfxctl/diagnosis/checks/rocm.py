"""The checks of the installed ROCm: that it covers the GPUs, and is the only one in play."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data.references import cited
from gfxctl.diagnosis.builds import install_step
from gfxctl.diagnosis.environment import with_variables
from gfxctl.diagnosis.finding import Finding, unread_code
from gfxctl.diagnosis.fitness import holds, lack_of_kernels, why, with_way_out
from gfxctl.diagnosis.subject import Skipped, Subject, listed, named
from gfxctl.findings import Severity
from gfxctl.host.machine import Gpu
from gfxctl.host.software.rocm import ROOT_VARIABLES, find_all_rocm, find_rocm
from gfxctl.host.system import System
from gfxctl.run.installed.kernels import LIBRARIES
from gfxctl.version import Version

_LOADER = "LD_LIBRARY_PATH"


def check_rocm(subject: Subject) -> Iterator[Finding]:
    if subject.rocm is None and subject.rocm_version is None:
        raise Skipped(
            "the saved file names no ROCm" if subject.is_saved else "no ROCm is installed"
        )
    gpus = subject.working()
    if subject.rocm_version is None and subject.rocm_kernels.rocblas is None:
        raise Skipped("the installed ROCm does not tell its version; give it with --rocm")
    for gpu in gpus:
        yield from _coverage(subject, gpu)


def _coverage(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    device, pytorch = subject.device(gpu), subject.pytorch
    title = f"ROCm {subject.rocm_version}" if subject.rocm_version else "The installed ROCm"
    # A PyTorch that brings its own ROCm works whatever the system's lacks.
    grave: Severity = "warning" if pytorch and pytorch.install.brings_rocm else "error"

    def finding(code: str, severity: Severity, problem: str, component: str) -> Finding:
        verdict = subject.verdict(component, device)
        fix = install_step(subject, "rocm", [gpu.target or device.processor])
        sources = verdict.sources if verdict else ()
        return Finding(code, severity, f"{title}{problem}", fix, device.processor, sources)

    def way_out(found: Finding) -> Finding:
        return found if pytorch else with_way_out(subject, gpu, found)

    compiler = subject.verdict("compiler", device)
    if compiler and compiler.status == "unsupported":
        problem = f" cannot compile for {named(gpu)}."
        yield way_out(finding("gpu-not-covered", grave, problem, "compiler"))
        return
    if device.processor in subject.catalog.shipped_processors and subject.installed.rules.lacks(
        device.processor
    ):
        problem = f"'s runtime does not know {named(gpu)}."
        yield way_out(finding("gpu-not-covered", grave, problem, "rocblas"))
        return
    if compiler and compiler.status == "unknown":
        message = f"gfxctl cannot tell whether {title} covers {named(gpu)}. {compiler.reason}"
        yield Finding("coverage-unknown", "info", message, "Upgrade gfxctl.", device.processor)
    kernels = subject.rocm_kernels
    for component, name, code, files in (
        ("rocblas", "rocBLAS", "rocblas-tensile-missing", kernels.rocblas),
        ("hipblaslt", "hipBLASLt", "hipblaslt-unsupported", kernels.hipblaslt),
    ):
        if pytorch and files and files == getattr(subject.pytorch_kernels, component):
            continue  # the pytorch check reports on these very files
        seen, verdict = holds(subject, files, device), subject.verdict(component, device)
        variable = LIBRARIES[component].variable
        if seen is False:
            assert files is not None
            problem = f"'s {name} {lack_of_kernels(subject, files, gpu)}."
            if variable in subject.env:
                problem += f" It reads only the folder that {variable} names."
            elif verdict and verdict.status == "supported":
                problem += " That release builds them, so this package left them out."
        elif seen is None and files and component == "rocblas":
            message = f"In {title}'s rocBLAS, {why(subject, files, device)}."
            yield unread_code(message, "Install it again.", device.processor)
            return
        elif seen is None and verdict and verdict.status == "unsupported":
            problem = f" does not build {name} for {named(gpu)}."
        elif seen is None and component == "rocblas" and verdict and verdict.status != "supported":
            problem = (
                f" may lack rocBLAS for {named(gpu)}, and doctor found no kernel files to go by."
            )
            yield finding("coverage-unknown", "info", f"{problem} {verdict.reason}", component)
            return
        else:
            continue
        if component == "rocblas":
            severity = grave if seen is False else "warning"
            found = finding(code, severity, problem, component)
            if seen is False and variable in subject.env:
                found = replace(found, fix=f"`unset {variable}`")
            yield way_out(found)
            return
        message = f"{title}{problem} Most programs then use rocBLAS."
        yield Finding(code, "info", message, "Nothing needs doing.", device.processor)


def check_versions(subject: Subject) -> Iterator[Finding]:
    in_play = dict(_in_play(subject.system))
    if len(set(in_play.values())) > 1:
        steps = ", ".join(f"{source} has {version}" for source, version in in_play.items())
        message = f"Several ROCm versions are in play: {steps}."
        fix = "Point them all at one, or a program may load parts of each."
        yield Finding("mixed-rocm-versions", "warning", message, fix, None, cited("mixed-rocm"))
    else:
        versions = {each.version for each in find_all_rocm(subject.system) if each.version}
        if len(versions) > 1 and subject.rocm and subject.rocm.version:
            names = listed(map(str, sorted(versions)))
            message = f"ROCm {names} are installed. Builds use {subject.rocm.version}."
            yield Finding("mixed-rocm-versions", "info", message, "ROCM_PATH chooses another.")
    yield from _against_pytorch(subject, in_play.get(_LOADER))


def _in_play(system: System) -> Iterator[tuple[str, Version]]:
    """The ROCm that each variable leads to, and /opt/rocm's where no variable replaces it."""
    env = system.env

    def led_to(variable: str, value: str, origin: str) -> Version | None:
        installs = find_all_rocm(with_variables(system, {variable: value}))
        return next((each.version for each in installs if each.origin == origin), None)

    named_root = False
    for variable in (*ROOT_VARIABLES, "PATH"):
        if env.get(variable) and (version := led_to(variable, env[variable], variable)):
            named_root = True
            yield variable, version
    for folder in filter(None, env.get(_LOADER, "").split(os.pathsep)):
        prefix = folder.rstrip("/").rpartition("/")[0]
        if prefix and (version := led_to("ROCM_PATH", prefix, "ROCM_PATH")):
            default = None if named_root else find_rocm(with_variables(system, {}))
            if default and default.version and default.origin == "default":
                yield "the default installation", default.version
            yield _LOADER, version
            return


def _against_pytorch(subject: Subject, loaded: Version | None) -> Iterator[Finding]:
    pytorch = subject.pytorch
    if pytorch is None or (built := pytorch.install.rocm) is None:
        return
    installed = subject.rocm.version if subject.rocm else None
    opening = f"PyTorch was built with ROCm {built}"
    if loaded and loaded.series != built.series:
        message = f"{opening}, but {_LOADER} leads to the libraries of ROCm {loaded}."
        fix = f"Take that ROCm out of {_LOADER}, or install a PyTorch built for it."
        yield Finding("mixed-rocm-versions", "warning", message, fix, None, cited("mixed-rocm"))
    elif installed and installed.series != built.series:
        if pytorch.install.brings_rocm:
            message = f"{opening} and brings it along; the system has {installed}."
            fix = "That matters only for extensions built here, which can load both."
            yield Finding("mixed-rocm-versions", "info", message, fix)
        else:
            message = f"{opening}, but loads the system's, which is {installed}."
            fix = f"Install a PyTorch built for ROCm {installed}."
            yield Finding("mixed-rocm-versions", "warning", message, fix)
