"""The checks of the installed ROCm: that it covers the GPUs, and is the only one in play."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data.references import cited
from gfxctl.diagnosis.advice.builds import install_step
from gfxctl.diagnosis.advice.overrides import with_override_advice
from gfxctl.diagnosis.advice.programs import LACKS
from gfxctl.diagnosis.checks.device_code import lack_of_kernels, why
from gfxctl.diagnosis.examined.environment import with_variables
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped, listed, named
from gfxctl.diagnosis.finding import Diagnosis, milder, unread_code
from gfxctl.findings import Severity
from gfxctl.host.machine import Gpu
from gfxctl.host.software.rocm import ROOT_VARIABLES, find_all_rocm, find_rocm
from gfxctl.host.system import System
from gfxctl.run.installed.kernels import LIBRARIES
from gfxctl.version import Version

_LOADER = "LD_LIBRARY_PATH"


def check_rocm(stack: GpuStack) -> Iterator[Diagnosis]:
    if stack.rocm is None and stack.rocm_version is None:
        reason = "the saved file names no ROCm" if stack.is_saved else "no ROCm is installed"
        raise Skipped(reason)
    gpus = stack.working()
    if stack.rocm_version is None and stack.rocm_kernels.rocblas is None:
        raise Skipped("the installed ROCm does not tell its version; give it with --rocm")
    for gpu in gpus:
        for finding in _coverage(stack, gpu):
            if stack.pytorch:  # one that brings its own ROCm works whatever the system's lacks
                yield milder(finding) if stack.pytorch.install.brings_rocm else finding
            else:
                is_lack = finding.code in LACKS
                yield with_override_advice(stack, gpu, finding) if is_lack else finding


def _coverage(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    name, compiler = stack.device(gpu).processor, stack.verdict("compiler", gpu)
    if compiler and compiler.status == "unsupported":
        problem = f" cannot compile for {named(gpu)}."
        yield _finding(stack, gpu, "gpu-not-covered", "error", problem, "compiler")
    elif name in stack.catalog.shipped_processors and stack.installed.rules.lacks(name):
        problem = f"'s runtime does not know {named(gpu)}."
        yield _finding(stack, gpu, "gpu-not-covered", "error", problem)
    else:
        if compiler and compiler.status == "unknown":
            doubt = f"gfxctl cannot tell whether {_title(stack)} covers {named(gpu)}."
            message = f"{doubt} {compiler.reason}"
            yield Diagnosis("coverage-unknown", "info", message, "Upgrade gfxctl.", name)
        if found := _rocblas(stack, gpu) or _hipblaslt(stack, gpu):
            yield found


def _rocblas(stack: GpuStack, gpu: Gpu) -> Diagnosis | None:
    files, verdict = stack.rocm_kernels.rocblas, stack.verdict("rocblas", gpu)
    if files is None:
        if verdict is None or verdict.status == "supported":
            return None
        if verdict.status == "unsupported":
            problem = f" does not build rocBLAS for {named(gpu)}."
            return _finding(stack, gpu, "rocblas-tensile-missing", "warning", problem)
        problem = f" may lack rocBLAS for {named(gpu)}, and doctor found no kernel files to go by."
        return _finding(stack, gpu, "coverage-unknown", "info", f"{problem} {verdict.reason}")
    # The pytorch check reports on the files that PyTorch loads.
    if files == stack.pytorch_kernels.rocblas or (runs := stack.runs(files, gpu)):
        return None
    if runs is None:
        message = f"In {_title(stack)}'s rocBLAS, {why(stack, files, gpu)}."
        return unread_code(message, "Install it again.", stack.device(gpu).processor)
    problem = f"'s rocBLAS {lack_of_kernels(stack, files, gpu)}.{_cause(stack, gpu, 'rocblas')}"
    found = _finding(stack, gpu, "rocblas-tensile-missing", "error", problem)
    variable = LIBRARIES["rocblas"].variable
    return replace(found, fix=f"`unset {variable}`") if variable in stack.env else found


def _hipblaslt(stack: GpuStack, gpu: Gpu) -> Diagnosis | None:
    files = stack.rocm_kernels.hipblaslt
    if (files and files == stack.pytorch_kernels.hipblaslt) or (runs := stack.runs(files, gpu)):
        return None
    if files and runs is False:
        problem = f"'s hipBLASLt {lack_of_kernels(stack, files, gpu)}."
        problem += _cause(stack, gpu, "hipblaslt")
    elif stack.status("hipblaslt", gpu) == "unsupported":
        problem = f" does not build hipBLASLt for {named(gpu)}."
    else:
        return None
    message = f"{_title(stack)}{problem} Most programs then use rocBLAS."
    name = stack.device(gpu).processor
    return Diagnosis("hipblaslt-unsupported", "info", message, "Nothing needs doing.", name)


def _cause(stack: GpuStack, gpu: Gpu, library: str) -> str:
    """A sentence on why the library's kernel files are not there, if that is known."""
    if (variable := LIBRARIES[library].variable) in stack.env:
        return f" It reads only the folder that {variable} names."
    is_built = stack.status(library, gpu) == "supported"
    return " That release builds them, so this package left them out." if is_built else ""


def _finding(
    stack: GpuStack, gpu: Gpu, code: str, severity: Severity, problem: str, part: str = "rocblas"
) -> Diagnosis:
    """`problem` follows the ROCm's name, and the data on `part` gives the sources."""
    name, verdict = stack.device(gpu).processor, stack.verdict(part, gpu)
    fix = install_step(stack, "rocm", [gpu.target or name])
    sources = verdict.sources if verdict else ()
    return Diagnosis(code, severity, f"{_title(stack)}{problem}", fix, name, sources)


def _title(stack: GpuStack) -> str:
    return f"ROCm {stack.rocm_version}" if stack.rocm_version else "The installed ROCm"


def check_versions(stack: GpuStack) -> Iterator[Diagnosis]:
    in_play = dict(_in_play(stack.system))
    if len(set(in_play.values())) > 1:
        steps = ", ".join(f"{source} has {version}" for source, version in in_play.items())
        message = f"Several ROCm versions are in play: {steps}."
        fix = "Point them all at one, or a program may load parts of each."
        yield Diagnosis("mixed-rocm-versions", "warning", message, fix, None, cited("mixed-rocm"))
    else:
        versions = {each.version for each in find_all_rocm(stack.system) if each.version}
        if len(versions) > 1 and stack.rocm and stack.rocm.version:
            names = listed(map(str, sorted(versions)))
            message = f"ROCm {names} are installed. Builds use {stack.rocm.version}."
            yield Diagnosis("mixed-rocm-versions", "info", message, "ROCM_PATH chooses another.")
    yield from _against_pytorch(stack, in_play.get(_LOADER))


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


def _against_pytorch(stack: GpuStack, loaded: Version | None) -> Iterator[Diagnosis]:
    pytorch = stack.pytorch
    if pytorch is None or (built := pytorch.install.rocm) is None:
        return
    installed = stack.rocm.version if stack.rocm else None
    opening = f"PyTorch was built with ROCm {built}"
    if loaded and loaded.series != built.series:
        message = f"{opening}, but {_LOADER} leads to the libraries of ROCm {loaded}."
        fix = f"Take that ROCm out of {_LOADER}, or install a PyTorch built for it."
        yield Diagnosis("mixed-rocm-versions", "warning", message, fix, None, cited("mixed-rocm"))
    elif installed and installed.series != built.series:
        if pytorch.install.brings_rocm:
            message = f"{opening} and brings it along; the system has {installed}."
            fix = "That matters only for extensions built here, which can load both."
            yield Diagnosis("mixed-rocm-versions", "info", message, fix)
        else:
            message = f"{opening}, but loads the system's, which is {installed}."
            fix = f"Install a PyTorch built for ROCm {installed}."
            yield Diagnosis("mixed-rocm-versions", "warning", message, fix)
