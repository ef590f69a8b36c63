"""The checks of a Python environment: PyTorch, its kernel libraries and other HIP extensions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from gfxctl.data.references import cited
from gfxctl.diagnosis.builds import install_step, python_command
from gfxctl.diagnosis.finding import Finding, unread_code
from gfxctl.diagnosis.fitness import (
    held,
    holds,
    lack_of_kernels,
    obstacles,
    package_holds,
    why,
    with_way_out,
)
from gfxctl.diagnosis.subject import Skipped, Subject, listed, named
from gfxctl.findings import Severity
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.machine import Gpu, distinct
from gfxctl.target import is_processor

_EXPERIMENTAL = "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL"
_NVIDIA = 0x10DE
_PLACEHOLDER = (
    r"(rocm|(?:rocm_sdk_|amd_torch|jax_rocm)\w+)-(0\.0\.0|0\.0\.1\.dev0|0\.1\.0)\.dist-info"
)


def check_pytorch(subject: Subject) -> Iterator[Finding]:
    yield from _placeholders(subject)
    found = subject.any_pytorch
    if found is None:
        raise Skipped("this Python has no PyTorch; --python names another")
    if not found.install.is_rocm:
        yield _not_rocm(subject, found.install.label)
        return
    from gfxctl.diagnosis.checks.imports import mismatched_companions, missing_libraries

    yield from mismatched_companions(subject, found)
    if missing := list(missing_libraries(subject, found)):
        yield from missing
        return
    gpus = subject.working()
    kernels = subject.pytorch_kernels
    if kernels.own is None and kernels.rocblas is None:
        raise Skipped("its libraries are not in torch/lib")
    for gpu in gpus:
        files = (kernels.own, kernels.rocblas)
        essential = obstacles(subject, "PyTorch", files, subject.device(gpu))
        essential = essential or [*_own_code(subject, gpu), *_rocblas(subject, gpu)]
        failures = [each for each in essential if each.severity == "error"]
        for finding in essential:
            yield with_way_out(subject, gpu, finding) if finding in failures[:1] else finding
        if not failures:
            yield from _hipblaslt(subject, gpu)
            yield from _attention(subject, gpu)
            yield from _other_libraries(subject, gpu)


def _placeholders(subject: Subject) -> Iterator[Finding]:
    """The empty packages that hold the names of AMD's on PyPI."""
    names = (name for site in subject.environment.folders for name in subject.system.names(site))
    for match in filter(None, (re.fullmatch(_PLACEHOLDER, name, re.ASCII) for name in names)):
        name = match[1].replace("_", "-")
        target = name.partition("-device-")[2]
        has_torch = "torch" in name or subject.any_pytorch
        package = "jax" if "jax" in name else "pytorch" if has_torch else "rocm"
        message = (
            f"{name} {match[2]} is a placeholder from PyPI, and holds no kernels or libraries."
        )
        fix = (
            f"Remove it with `{python_command(subject)} -m pip uninstall {name}`. The real one is "
            f"on AMD's index: `gfxctl recommend {package}` prints the command for it."
        )
        gpu = target if is_processor(target) else None
        yield Finding("placeholder-package", "warning", message, fix, gpu, cited("device-packages"))


def _not_rocm(subject: Subject, label: str) -> Finding:
    system = subject.system
    vendors = (system.text(f"{DEVICES}/{name}/vendor") for name in system.names(DEVICES))
    # Beside an NVIDIA card, a CUDA build is most likely what the user wants.
    has_nvidia = any(re.fullmatch(f"0x0*{_NVIDIA:x}", vendor) for vendor in vendors)
    is_meant = not subject.ready or (has_nvidia and "cpu" not in label)
    severity: Severity = "info" if is_meant else "error"
    message = f"PyTorch {label} is not a ROCm build, so it cannot use an AMD GPU."
    targets = distinct(gpu.target for gpu in subject.in_use if not subject.is_sideline(gpu))
    fix = "For an AMD GPU, `gfxctl recommend pytorch` prints what to install in its place."
    if targets:
        fix = install_step(subject, "pytorch", targets)
    return Finding("pytorch-not-rocm", severity, message, fix)


def _own_code(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    code, device = subject.pytorch_kernels.own, subject.device(gpu)
    if code is None:
        return
    found, name = subject.judge(code, device), device.processor
    if found.runs:
        return
    if found.shadowed_by:
        severity: Severity = "warning" if found.runs is None else "error"
        fix = "Upgrade PyTorch, or delete the small archives with xnack in their names."
        yield Finding(
            "xnack-mismatch", severity, f"PyTorch {found.reason}.", fix, name, cited("xnack-stubs")
        )
    elif found.runs is None:
        message = f"PyTorch's libtorch_hip {found.reason}."
        yield unread_code(message, "Install PyTorch again.", name)
    elif code.reference:
        problem = (
            f"PyTorch keeps its kernels in one package for each GPU, and has none for {named(gpu)}."
        )
        yield _device_package(subject, "error", problem, name)
    elif any(target.processor == name for target in code.targets):
        mode = "on" if device.xnack else "off"
        message = f"PyTorch {found.reason}. Here xnack is {mode}."
        fix = f"Install a build for plain {name}, which runs with any setting."
        yield Finding("xnack-mismatch", "error", message, fix, name)
    else:
        little = "next to no" if found.extent == "some" else "no"
        message = f"PyTorch has {little} code for {named(gpu)}{held(code)}."
        fix = install_step(subject, "pytorch", [gpu.target or name])
        yield Finding("no-kernel-image", "error", message, fix, name)


def _device_package(subject: Subject, severity: Severity, problem: str, name: str) -> Finding:
    assert subject.pytorch is not None
    wanted = quote(f"torch[device-{name}]=={subject.pytorch.install.label}")
    python = python_command(subject)
    fix = f"`{python} -m pip install {wanted}`, with the --index-url that torch came from."
    return Finding("device-package-missing", severity, problem, fix, name, cited("device-packages"))


def _rocblas(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    code, device = subject.pytorch_kernels.rocblas, subject.device(gpu)
    if code is None:
        return
    answer, name = holds(subject, code, device), device.processor
    if answer is None:
        message = f"In PyTorch's rocBLAS, {why(subject, code, device)}."
        yield unread_code(message, "Install it again.", name)
    elif not answer:
        message = (
            f"Matrix products abort, since PyTorch's rocBLAS {lack_of_kernels(subject, code, gpu)}."
        )
        fix = install_step(subject, "pytorch", [gpu.target or name])
        if "ROCBLAS_TENSILE_LIBPATH" in subject.env:
            fix = "It reads the folder that a variable names: `unset ROCBLAS_TENSILE_LIBPATH`"
        elif _is_split(subject):
            fix = _device_package(subject, "error", message, name).fix
        yield Finding("rocblas-tensile-missing", "error", message, fix, name)


def _is_split(subject: Subject) -> bool:
    own = subject.pytorch_kernels.own
    return own is not None and own.reference is not None


def _hipblaslt(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    device = subject.device(gpu)
    if holds(subject, subject.pytorch_kernels.hipblaslt, device) is not False:
        return
    verdict = subject.verdict("pytorch-hipblaslt", device)
    message = f"PyTorch's hipBLASLt has no kernel files for {named(gpu)}"
    if verdict and verdict.status == "unsupported":
        message, fix = f"{message}; PyTorch uses rocBLAS there.", "Nothing needs doing."
        yield Finding("hipblaslt-unsupported", "info", message, fix, device.processor)
    else:
        message = f"{message}, and PyTorch may call it there."
        fix = "Keep it to rocBLAS: `export TORCH_BLAS_PREFER_HIPBLASLT=0`"
        yield Finding("hipblaslt-unsupported", "warning", message, fix, device.processor)


def _attention(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    device = subject.device(gpu)
    name, answer = device.processor, holds(subject, subject.pytorch_kernels.aotriton, device)
    verdict = subject.verdict("pytorch-flash-attention", device)
    status = verdict.status if verdict else "unknown"
    if answer is False:
        problem = f"PyTorch has no AOTriton attention kernels for {named(gpu)}"
        if status == "unsupported":
            message = f"{problem}, so attention is slower and needs more memory."
            yield Finding("attention-unsupported", "info", message, "Nothing needs doing.", name)
        elif _is_split(subject):
            message = (
                f"{problem}, so fused attention fails. They come in the amd-torch-device package "
                "of the GPU's family, which the GPU's own does not always bring along."
            )
            yield _device_package(subject, "warning", message, name)
        else:
            message = f"{problem}, so fused attention is not used or fails."
            fix = "Install a PyTorch that has them, or use the math backend."
            yield Finding("attention-unsupported", "warning", message, fix, name)
    elif answer and status == "experimental" and _EXPERIMENTAL not in subject.env:
        message = f"AOTriton's attention is experimental on {name}, so PyTorch may pass it over."
        fix = f"To opt in: `export {_EXPERIMENTAL}=1`"
        yield Finding("attention-unsupported", "info", message, fix, name)


def _other_libraries(subject: Subject, gpu: Gpu) -> Iterator[Finding]:
    device = subject.device(gpu)
    files = subject.pytorch_kernels.others
    if lacking := [
        Path(code.input).name for code in files if holds(subject, code, device) is False
    ]:
        message = f"In torch/lib there is no code for {named(gpu)} in {listed(lacking)}."
        fix = "Only what calls those libraries fails; some are built for few GPUs on purpose."
        yield Finding("no-kernel-image", "info", message, fix, device.processor)


def check_extensions(subject: Subject) -> Iterator[Finding]:
    gpus = subject.working()
    if not subject.extensions:
        raise Skipped("this Python has no other package with HIP code")
    for gpu in gpus:
        device = subject.device(gpu)
        name = device.processor
        for package, files in subject.extensions.items():
            if not package_holds(subject, files, device) and (
                found := obstacles(subject, package, files, device)
            ):
                yield from found
                continue
            lacking = [code for code in files if holds(subject, code, device) is False]
            if not lacking:
                continue
            which = listed(Path(code.input).name for code in lacking)
            message = f"{package} has no code for {named(gpu)} in {which}{held(lacking[0])}."
            fix = (
                f"Install or build it for {name}. A PyTorch extension takes its targets from "
                "PYTORCH_ROCM_ARCH."
            )
            if package_holds(subject, files, device) is not False:
                message += " Its other libraries have."
                fix = f"If a call into that one fails, build it again for {name}."
                yield Finding("no-kernel-image", "warning", message, fix, name)
            elif all(code.reference for code in lacking):
                fix = f"Install the package's [device-{name}] extra, from the same index."
                yield Finding(
                    "device-package-missing", "error", message, fix, name, cited("device-packages")
                )
            else:
                yield Finding("no-kernel-image", "error", message, fix, name)
