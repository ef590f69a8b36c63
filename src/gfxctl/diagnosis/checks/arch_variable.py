"""The check of PYTORCH_ROCM_ARCH, which builds split at semicolons and spaces and pass on as it is.

gfxctl's own commands read it more kindly than that, so it is not parsed with their parser.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.references import cited
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.subject import Skipped, Subject, listed, named
from gfxctl.errors import InputError
from gfxctl.findings import Severity
from gfxctl.run.selection import VARIABLE
from gfxctl.target import SPIRV, Target, parse_target
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import did_you_mean, quoted


def check_arch_variable(subject: Subject) -> Iterator[Finding]:
    if VARIABLE not in subject.env:
        raise Skipped(f"{VARIABLE} is not set")
    value = subject.env[VARIABLE]
    words = [word for word in re.split("[; ,]", value) if word]
    sources = cited("arch-variable")
    if not words:
        message = f"{VARIABLE} is set but names no target, which stops a build of PyTorch."
        yield Finding("no-gpu-at-build", "warning", message, f"`unset {VARIABLE}`", None, sources)
        return
    if "native" in words:
        return
    try:
        targets = _exactly(subject, words)
    except InputError as error:
        message = f"{VARIABLE}: {error.message}"
        fix = _corrected(subject, value) or error.hint or "Correct it."
        yield Finding("invalid-target-id", "error", message, fix, None, sources)
        return
    if "," in value:
        message = f"{VARIABLE} has commas, and builds split it only at semicolons and spaces."
        yield Finding("list-separator", "warning", message, _export(targets), None, sources)
    known = subject.catalog.processors
    for target in targets:
        if target.processor not in known and target.processor != SPIRV:
            message = f"{VARIABLE} has {target}, a target that gfxctl does not know."
            fix = did_you_mean(target.processor, known) or "Check its spelling."
            yield Finding("invalid-target-id", "warning", message, fix, str(target))
    yield from _omissions(subject, targets)


def _exactly(subject: Subject, words: list[str]) -> list[Target]:
    """The targets, if clang would take each word as it is written."""
    for word in words:
        if word != word.strip().lower():
            raise InputError("bad-target", f"{quoted(word)} is not a target as it is written.")
        parse_target(word)
    return list(TargetNames(subject.catalog, {}).build_list(words))


def _corrected(subject: Subject, value: str) -> str | None:
    try:
        targets = TargetNames(subject.catalog, {}).build_list([value])
    except InputError as error:
        return error.hint
    return _export(list(targets)) if targets else None


def _export(targets: list[Target]) -> str:
    return f"`export {VARIABLE}='{';'.join(map(str, targets))}'`"


def _omissions(subject: Subject, targets: list[Target]) -> Iterator[Finding]:
    from gfxctl.run.installed.will_run import built_for

    built = built_for(targets)
    omitted = [g for g in subject.ready if subject.judge(built, subject.device(g)).runs is False]
    # Where ROCm cannot load any code for a GPU, the variable is not to blame.
    omitted = [gpu for gpu in omitted if not subject.rules.lacks(gpu.effective_target)]
    main = [gpu for gpu in omitted if not subject.is_sideline(gpu)]
    if gpus := main or omitted:
        severity: Severity = "warning" if main else "info"
        added = dict.fromkeys(Target(subject.device(gpu).processor) for gpu in gpus)
        message = (
            f"{VARIABLE} leaves out {listed(map(named, gpus))}, so what is built here will not "
            "run on that GPU."
        )
        fix = f"Unless that is meant: {_export([*targets, *added])}"
        yield Finding("arch-list-omits-gpu", severity, message, fix, gpus[0].effective_target)
