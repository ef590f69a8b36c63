"""The check of PYTORCH_ROCM_ARCH, which builds split at semicolons and spaces and pass on as it is.

gfxctl's own commands read it more kindly than that, so it is not parsed with their parser.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.references import cited
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped, listed, named
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.errors import InputError
from gfxctl.findings import Severity
from gfxctl.run.selection import VARIABLE
from gfxctl.target import SPIRV, Target, parse_target
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import did_you_mean, quoted


def check_arch_variable(stack: GpuStack) -> Iterator[Diagnosis]:
    if VARIABLE not in stack.env:
        raise Skipped(f"{VARIABLE} is not set")
    value = stack.env[VARIABLE]
    words = [word for word in re.split("[; ,]", value) if word]
    sources = cited("arch-variable")
    if not words:
        message = f"{VARIABLE} is set but names no target, which stops a build of PyTorch."
        yield Diagnosis("no-gpu-at-build", "warning", message, f"`unset {VARIABLE}`", None, sources)
        return
    if "native" in words:
        return
    try:
        targets = _exactly(stack, words)
    except InputError as error:
        message = f"{VARIABLE}: {error.message}"
        fix = _corrected(stack, value) or error.hint or "Correct it."
        yield Diagnosis("invalid-target-id", "error", message, fix, None, sources)
        return
    if "," in value:
        message = f"{VARIABLE} has commas, and builds split it only at semicolons and spaces."
        yield Diagnosis("list-separator", "warning", message, _export(targets), None, sources)
    known = stack.catalog.processors
    for target in targets:
        if target.processor not in known and target.processor != SPIRV:
            message = f"{VARIABLE} has {target}, a target that gfxctl does not know."
            fix = did_you_mean(target.processor, known) or "Check its spelling."
            yield Diagnosis("invalid-target-id", "warning", message, fix, str(target))
    yield from _omissions(stack, targets)


def _exactly(stack: GpuStack, words: list[str]) -> list[Target]:
    """The targets, if clang would take each word as it is written."""
    for word in words:
        if word != word.strip().lower():
            raise InputError("bad-target", f"{quoted(word)} is not a target as it is written.")
        parse_target(word)
    return list(TargetNames(stack.catalog, {}).build_list(words))


def _corrected(stack: GpuStack, value: str) -> str | None:
    try:
        targets = TargetNames(stack.catalog, {}).build_list([value])
    except InputError as error:
        return error.hint
    return _export(list(targets)) if targets else None


def _export(targets: list[Target]) -> str:
    return f"`export {VARIABLE}='{';'.join(map(str, targets))}'`"


def _omissions(stack: GpuStack, targets: list[Target]) -> Iterator[Diagnosis]:
    from gfxctl.run.installed.will_run import built_for

    built = built_for(targets)
    omitted = [gpu for gpu in stack.ready if stack.runs(built, gpu) is False]
    # Where ROCm cannot load any code for a GPU, the variable is not to blame.
    omitted = [gpu for gpu in omitted if not stack.rules.lacks(gpu.effective_target)]
    main = [gpu for gpu in omitted if not stack.is_spare_igpu(gpu)]
    if gpus := main or omitted:
        severity: Severity = "warning" if main else "info"
        added = dict.fromkeys(Target(stack.device(gpu).processor) for gpu in gpus)
        message = (
            f"{VARIABLE} leaves out {listed(map(named, gpus))}, so what is built here will not "
            "run on that GPU."
        )
        fix = f"Unless that is meant: {_export([*targets, *added])}"
        yield Diagnosis("arch-list-omits-gpu", severity, message, fix, gpus[0].effective_target)
