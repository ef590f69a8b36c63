"""The checks of a saved machine, which has its GPUs as they were seen but no files or variables."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.diagnosis.checks.devices import check_driver
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.subject import Skipped, Subject
from gfxctl.findings import Severity
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.verdicts.stand_ins import judge_pair

_THERE = "Run `gfxctl doctor` on that machine, as the same user and in the same job"
_SILENT = "the saved file does not tell"
_SEVERITY: dict[str, Severity] = {"bad": "error", "risky": "warning"}


def check_saved_driver(subject: Subject) -> Iterator[Finding]:
    if subject.machine.source in ("lspci", "target-list"):
        raise Skipped(_SILENT)
    yield from check_driver(subject)


def check_saved_access(subject: Subject) -> Iterator[Finding]:
    gpus = [gpu for gpu in subject.machine.gpus if gpu.state != "no-driver"]
    if closed := [gpu for gpu in gpus if gpu.accessible is False or gpu.state == "unreadable"]:
        message = f"The user who saved it could not open {len(closed)} of {len(gpus)} GPUs."
        severity: Severity = "error" if len(closed) == len(gpus) else "warning"
        yield Finding("kfd-access", severity, message, f"{_THERE}: it names the group to join.")
    elif not any(gpu.accessible for gpu in gpus):
        raise Skipped(_SILENT)


def check_saved_visibility(subject: Subject) -> Iterator[Finding]:
    seen = {gpu.visible for gpu in subject.ready}
    if seen == {False}:
        fix = f"{_THERE}: it shows what each variable leaves."
        yield Finding("visibility-masks", "error", "Every GPU was hidden when it was saved.", fix)
    elif True not in seen:
        raise Skipped(_SILENT)


def check_saved_gfx_version(subject: Subject) -> Iterator[Finding]:
    fix = f"`unset {GFX_VERSION}` there, and take it out of the profile or job that sets it."
    if any(notice.code == "bad-override" for notice in subject.machine.warnings):
        yield Finding("override-malformed", "error", f"{GFX_VERSION} named no target.", fix)
    for real, shown in dict.fromkeys((gpu.target, gpu.effective_target) for gpu in subject.in_use):
        if real and shown and real != shown:
            pair = judge_pair(real, shown, subject.catalog)
            message = f"{GFX_VERSION} made {real} run as {shown}. {pair.reason}"
            if severity := _SEVERITY.get(pair.status):
                yield Finding("override-wrong", severity, message, fix, real, pair.sources)
            else:
                advice = f"If anything crashes, try without it: `unset {GFX_VERSION}`"
                yield Finding("override-in-force", "info", message, advice, real, pair.sources)
    if subject.machine.source != "kfd":
        raise Skipped("a tool's output can hide an override")
