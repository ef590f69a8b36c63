"""The checks of which GPUs are visible: the variables, and an integrated GPU among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gfxctl.data.references import cited, version_of
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped, listed, named
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import Severity
from gfxctl.host.gpus.visibility import MASKS, AppliedMask, known_to_hsa, layers
from gfxctl.host.machine import Gpu
from gfxctl.wording import counted, quoted

_ROCR, _HIP, _CUDA = MASKS


def check_visibility(stack: GpuStack) -> Iterator[Diagnosis]:
    gpus, env = stack.machine.gpus, stack.env
    if not any(gpu.node is not None for gpu in gpus):
        raise Skipped("the runtime's list of GPUs is not known")
    applied = layers(gpus, env, stack.rules)
    for position, layer in enumerate(applied):
        if layer.before and (not layer.after or layer.bad_entry is not None):
            steps = ", then ".join(map(_step, applied[: position + 1]))
            message = f"Of {counted(len(applied[0].before), 'GPU')}, {steps}."
            severity: Severity = "warning" if layer.after else "error"
            fix = _mend(layer, position > 0, _hiding_all(stack) or layer.variable)
            yield Diagnosis("visibility-masks", severity, message, fix)
    yield from _against_pytorch(stack)
    if applied and applied[-1].variable == _HIP and env.get(_CUDA, env[_HIP]) != env[_HIP]:
        message = f"{_CUDA}={quoted(env[_CUDA])} is ignored, because {_HIP} is set."
        yield Diagnosis("visibility-masks", "info", message, f"`unset {_CUDA}`")


def _against_pytorch(stack: GpuStack) -> Iterator[Diagnosis]:
    """PyTorch counts the entries of both variables itself, in _parse_visible_devices."""
    env, pytorch = stack.env, stack.pytorch
    if not (pytorch and pytorch.install.version >= version_of("pytorch-counts-masks")):
        return
    if _HIP in env and _ROCR in env and env[_HIP].count(",") > env[_ROCR].count(","):
        message = (
            f"{_HIP}={quoted(env[_HIP])} has more entries than {_ROCR}={quoted(env[_ROCR])}, "
            "and PyTorch raises an error on that as soon as it counts the GPUs."
        )
        fix = f"Choose the GPUs with one of the two: `unset {_HIP}`"
        sources = cited("pytorch-counts-masks")
        yield Diagnosis("visibility-masks", "error", message, fix, None, sources)


def _step(layer: AppliedMask) -> str:
    step = f"{layer.variable}={quoted(layer.value)} leaves {len(layer.after) or 'none'}"
    if layer.is_fatal:
        return f"{step}: it has an empty entry, on which the runtime fails"
    if layer.bad_entry is None:
        return step
    return f"{step}: its list ends at {quoted(layer.bad_entry)}, which names no further GPU"


def _hiding_all(stack: GpuStack) -> str:
    """The variables that leave no GPU, with those that would do so once these are gone."""
    env, names = dict(stack.env), []
    while empty := [
        e for e in layers(stack.machine.gpus, env, stack.rules) if e.before and not e.after
    ]:
        names.append(empty[0].variable)
        del env[names[-1]]
    return " ".join(names)


def _mend(layer: AppliedMask, is_second: bool, names: str) -> str:
    last = len(layer.before) - 1
    valid = f"0 to {last}" if last else "only 0"
    within = f"It counts from 0 within what {_ROCR} has left, so it" if is_second else "It"
    return f"{within} can name {valid}, with commas between. To use all: `unset {names}`"


def check_igpu(stack: GpuStack) -> Iterator[Diagnosis]:
    if not any(map(stack.is_spare_igpu, stack.ready)):
        raise Skipped("there is no integrated GPU beside a discrete one")
    if stack.install and stack.install.skips_gpus:
        raise Skipped(f"{stack.install.title} passes over a GPU that it has no code for")
    visible = [gpu for gpu in stack.ready if gpu.visible is not False]
    for gpu in filter(stack.is_spare_igpu, visible):
        severity, problem = _lack(stack, gpu)
        if problem:
            place = "visible" if gpu.hip_index is None else f"device {gpu.hip_index}"
            discrete = listed(named(each) for each in stack.ready if not each.integrated)
            message = f"The integrated {named(gpu)} is {place}, and {problem}."
            fix = f"Use only the discrete {discrete}: {_hide(stack)}"
            yield Diagnosis("igpu-beside-dgpu", severity, message, fix, gpu.target)


def _lack(stack: GpuStack, gpu: Gpu) -> tuple[Severity, str | None]:
    answers = stack.required_parts(gpu)
    if lacking := [name for name, answer in answers.items() if answer is False]:
        return "error", f"there is no code for it in {' and '.join(lacking)}"
    packages = stack.extensions.items()
    if lacking := [name for name, files in packages if stack.runs_any(files, gpu) is False]:
        return "warning", f"there is no code for it in {listed(lacking)}"
    if stack.pytorch and stack.runs(stack.rocm_kernels.rocblas, gpu) is False:
        return "info", "the system's rocBLAS has no code for it, although PyTorch has"
    if any(answers.values()) or (status := stack.status("rocblas", gpu)) == "supported":
        return "info", None
    if status == "unsupported":
        return "warning", f"ROCm {stack.rocm_version} does not build rocBLAS for it"
    return "info", "software that has no code for it will fail there"


def _hide(stack: GpuStack) -> str:
    """The command that leaves the discrete GPUs, in the terms of the variables that are set."""
    gpus = stack.machine.gpus
    usable = [position for position, gpu in enumerate(gpus) if gpu.node is not None]
    if not usable:  # a tool's list, which is in HIP's order
        return f"`export {_HIP}={_discrete(gpus, range(len(gpus)))}`"
    applied = layers(gpus, stack.env, stack.rules)
    left = next((layer.after for layer in applied if layer.variable == _ROCR), usable)
    rocr = known_to_hsa(gpus, left, stack.env, stack.rules)
    chosen = [each for each in (applied[-1].after if applied else usable) if each in rocr]
    if indices := _discrete(gpus, rocr, chosen) or _discrete(gpus, rocr):
        return f"`export {_HIP}={indices}`"
    others = " ".join(name for name in (_HIP, _CUDA) if name in stack.env)
    return f"`{f'unset {others}; ' if others else ''}export {_ROCR}={_discrete(gpus, usable)}`"


def _discrete(gpus: Sequence[Gpu], order: Sequence[int], among: Sequence[int] | None = None) -> str:
    """The indices in `order` of the discrete GPUs, or of those that are also in `among`."""
    kept = order if among is None else among
    return ",".join(str(order.index(each)) for each in kept if not gpus[each].integrated)
