"""The checks of a Python environment: PyTorch, its kernel libraries and other HIP extensions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from gfxctl.data.references import cited
from gfxctl.diagnosis.advice.builds import from_torchs_index, install_step, python_command
from gfxctl.diagnosis.advice.overrides import with_override_advice
from gfxctl.diagnosis.checks.device_code import its_targets, lack_of_kernels, obstacles, why
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped, listed, named
from gfxctl.diagnosis.finding import Diagnosis, first_error, unread_code
from gfxctl.findings import Severity
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.machine import Gpu
from gfxctl.target import is_processor

_EXPERIMENTAL = "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL"
_NVIDIA = 0x10DE
_PLACEHOLDER = (
    r"(rocm|(?:rocm_sdk_|amd_torch|jax_rocm)\w+)-(0\.0\.0|0\.0\.1\.dev0|0\.1\.0)\.dist-info"
)


def check_pytorch(stack: GpuStack) -> Iterator[Diagnosis]:
    yield from _placeholders(stack)
    found = stack.any_pytorch
    if found is None:
        raise Skipped("this Python has no PyTorch; --python names another")
    if not found.install.is_rocm:
        yield _not_rocm(stack, found.install.label)
        return
    from gfxctl.diagnosis.checks.imports import mismatched_companions, missing_libraries

    yield from mismatched_companions(stack, found)
    if missing := list(missing_libraries(stack, found)):
        yield from missing
        return
    gpus = stack.working()
    kernels = stack.pytorch_kernels
    if kernels.own is None and kernels.rocblas is None:
        raise Skipped("its libraries are not in torch/lib")
    for gpu in gpus:
        basic = obstacles(stack, "PyTorch", (kernels.own, kernels.rocblas), gpu)
        basic = basic or [*_own_code(stack, gpu), *_rocblas(stack, gpu)]
        error = first_error(basic)
        yield from (with_override_advice(stack, gpu, f) if f is error else f for f in basic)
        if not error:
            yield from _hipblaslt(stack, gpu)
            yield from _attention(stack, gpu)
            yield from _other_libraries(stack, gpu)


def _placeholders(stack: GpuStack) -> Iterator[Diagnosis]:
    """The empty packages that hold the names of AMD's on PyPI."""
    names = (name for site in stack.environment.folders for name in stack.system.names(site))
    for match in filter(None, (re.fullmatch(_PLACEHOLDER, name, re.ASCII) for name in names)):
        name = match[1].replace("_", "-")
        target = name.partition("-device-")[2]
        has_torch = "torch" in name or stack.any_pytorch
        package = "jax" if "jax" in name else "pytorch" if has_torch else "rocm"
        message = (
            f"{name} {match[2]} is a placeholder from PyPI, and holds no kernels or libraries."
        )
        fix = (
            f"Remove it with `{python_command(stack)} -m pip uninstall {name}`. The real one is "
            f"on AMD's index: `gfxctl recommend {package}` prints the command for it."
        )
        gpu = target if is_processor(target) else None
        sources = cited("device-packages")
        yield Diagnosis("placeholder-package", "warning", message, fix, gpu, sources)


def _not_rocm(stack: GpuStack, label: str) -> Diagnosis:
    system = stack.system
    vendors = (system.text(f"{DEVICES}/{name}/vendor") for name in system.names(DEVICES))
    # Beside an NVIDIA card, a CUDA build is most likely what the user wants.
    has_nvidia = any(re.fullmatch(f"0x0*{_NVIDIA:x}", vendor) for vendor in vendors)
    is_meant = not stack.ready or (has_nvidia and "cpu" not in label)
    severity: Severity = "info" if is_meant else "error"
    message = f"PyTorch {label} is not a ROCm build, so it cannot use an AMD GPU."
    fix = "For an AMD GPU, `gfxctl recommend pytorch` prints what to install in its place."
    if targets := stack.main_targets:
        fix = install_step(stack, "pytorch", targets)
    return Diagnosis("pytorch-not-rocm", severity, message, fix)


def _own_code(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    code, device = stack.pytorch_kernels.own, stack.device(gpu)
    if code is None:
        return
    found, name = stack.coverage(code, gpu), device.processor
    if found.runs:
        return
    if found.shadowed_by:
        severity: Severity = "warning" if found.runs is None else "error"
        fix = "Upgrade PyTorch, or delete the small archives with xnack in their names."
        message = f"PyTorch {found.reason}."
        yield Diagnosis("xnack-mismatch", severity, message, fix, name, cited("xnack-stubs"))
    elif found.runs is None:
        message = f"PyTorch's libtorch_hip {found.reason}."
        yield unread_code(message, "Install PyTorch again.", name)
    elif code.reference:
        problem = (
            f"PyTorch keeps its kernels in one package for each GPU, and has none for {named(gpu)}."
        )
        yield _device_package(stack, "error", problem, name)
    elif any(target.processor == name for target in code.targets):
        mode = "on" if device.xnack else "off"
        message = f"PyTorch {found.reason}. Here xnack is {mode}."
        fix = f"Install a build for plain {name}, which runs with any setting."
        yield Diagnosis("xnack-mismatch", "error", message, fix, name)
    else:
        little = "next to no" if found.extent == "some" else "no"
        message = f"PyTorch has {little} code for {named(gpu)}{its_targets(code)}."
        fix = install_step(stack, "pytorch", [gpu.target or name])
        yield Diagnosis("no-kernel-image", "error", message, fix, name)


def _device_package(stack: GpuStack, severity: Severity, problem: str, name: str) -> Diagnosis:
    assert stack.pytorch is not None
    fix = from_torchs_index(stack, f"torch[device-{name}]=={stack.pytorch.install.label}")
    sources = cited("device-packages")
    return Diagnosis("device-package-missing", severity, problem, fix, name, sources)


def _rocblas(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    code, name = stack.pytorch_kernels.rocblas, stack.device(gpu).processor
    if code and stack.runs(code, gpu) is None:
        message = f"In PyTorch's rocBLAS, {why(stack, code, gpu)}."
        yield unread_code(message, "Install it again.", name)
    elif code and not stack.runs(code, gpu):
        message = (
            f"Matrix products abort, since PyTorch's rocBLAS {lack_of_kernels(stack, code, gpu)}."
        )
        fix = install_step(stack, "pytorch", [gpu.target or name])
        if "ROCBLAS_TENSILE_LIBPATH" in stack.env:
            fix = "It reads the folder that a variable names: `unset ROCBLAS_TENSILE_LIBPATH`"
        elif _is_split(stack):
            fix = _device_package(stack, "error", message, name).fix
        yield Diagnosis("rocblas-tensile-missing", "error", message, fix, name)


def _is_split(stack: GpuStack) -> bool:
    """Whether PyTorch keeps its kernels in one package for each GPU."""
    own = stack.pytorch_kernels.own
    return own is not None and own.reference is not None


def _hipblaslt(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    if stack.runs(stack.pytorch_kernels.hipblaslt, gpu) is not False:
        return
    name = stack.device(gpu).processor
    problem = f"PyTorch's hipBLASLt has no kernel files for {named(gpu)}"
    if stack.status("pytorch-hipblaslt", gpu) == "unsupported":
        message = f"{problem}; PyTorch uses rocBLAS there."
        yield Diagnosis("hipblaslt-unsupported", "info", message, "Nothing needs doing.", name)
    else:
        message = f"{problem}, and PyTorch may call it there."
        fix = "Keep it to rocBLAS: `export TORCH_BLAS_PREFER_HIPBLASLT=0`"
        yield Diagnosis("hipblaslt-unsupported", "warning", message, fix, name)


def _attention(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    name, status = stack.device(gpu).processor, stack.status("pytorch-flash-attention", gpu)
    answer = stack.runs(stack.pytorch_kernels.aotriton, gpu)
    if answer is False:
        problem = f"PyTorch has no AOTriton attention kernels for {named(gpu)}"
        if status == "unsupported":
            message = f"{problem}, so attention is slower and needs more memory."
            yield Diagnosis("attention-unsupported", "info", message, "Nothing needs doing.", name)
        elif _is_split(stack):
            message = (
                f"{problem}, so fused attention fails. They come in the amd-torch-device package "
                "of the GPU's family, which the GPU's own does not always bring along."
            )
            yield _device_package(stack, "warning", message, name)
        else:
            message = f"{problem}, so fused attention is not used or fails."
            fix = "Install a PyTorch that has them, or use the math backend."
            yield Diagnosis("attention-unsupported", "warning", message, fix, name)
    elif answer and status == "experimental" and _EXPERIMENTAL not in stack.env:
        message = f"AOTriton's attention is experimental on {name}, so PyTorch may pass it over."
        fix = f"To opt in: `export {_EXPERIMENTAL}=1`"
        yield Diagnosis("attention-unsupported", "info", message, fix, name)


def _other_libraries(stack: GpuStack, gpu: Gpu) -> Iterator[Diagnosis]:
    if lacking := stack.lacking(stack.pytorch_kernels.others, gpu):
        which = listed(Path(code.input).name for code in lacking)
        message = f"In torch/lib there is no code for {named(gpu)} in {which}."
        fix = "Only what calls those libraries fails; some are built for few GPUs on purpose."
        yield Diagnosis("no-kernel-image", "info", message, fix, stack.device(gpu).processor)


def check_extensions(stack: GpuStack) -> Iterator[Diagnosis]:
    gpus = stack.working()
    if not stack.extensions:
        raise Skipped("this Python has no other package with HIP code")
    for gpu in gpus:
        for package in stack.extensions:
            yield from _extension(stack, package, gpu)


def _extension(stack: GpuStack, package: str, gpu: Gpu) -> list[Diagnosis]:
    files, name = stack.extensions[package], stack.device(gpu).processor
    if not stack.runs_any(files, gpu) and (found := obstacles(stack, package, files, gpu)):
        return found
    if not (lacking := stack.lacking(files, gpu)):
        return []
    which = listed(Path(code.input).name for code in lacking)
    message = f"{package} has no code for {named(gpu)} in {which}{its_targets(lacking[0])}."
    if stack.runs_any(files, gpu) is not False:
        message += " Its other libraries have."
        fix = f"If a call into that one fails, build it again for {name}."
        return [Diagnosis("no-kernel-image", "warning", message, fix, name)]
    if all(code.reference for code in lacking):
        fix = f"Install the package's [device-{name}] extra, from the same index."
        sources = cited("device-packages")
        return [Diagnosis("device-package-missing", "error", message, fix, name, sources)]
    fix = (
        f"Install or build it for {name}. A PyTorch extension takes its targets from "
        "PYTORCH_ROCM_ARCH."
    )
    return [Diagnosis("no-kernel-image", "error", message, fix, name)]
