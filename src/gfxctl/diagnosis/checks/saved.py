"""The checks of a saved machine, which has its GPUs as they were seen but no files or variables."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.diagnosis.checks.devices import check_driver
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import Severity
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.verdicts.stand_ins import judge_pair

_THERE = "Run `gfxctl doctor` on that machine, as the same user and in the same job"
_SILENT = "the saved file does not tell"
_SEVERITY: dict[str, Severity] = {"bad": "error", "risky": "warning"}


def _driver(stack: GpuStack) -> Iterator[Diagnosis]:
    if stack.machine.source in ("lspci", "target-list"):
        raise Skipped(_SILENT)
    yield from check_driver(stack)


def _access(stack: GpuStack) -> Iterator[Diagnosis]:
    gpus = [gpu for gpu in stack.machine.gpus if gpu.state != "no-driver"]
    if closed := [gpu for gpu in gpus if gpu.accessible is False or gpu.state == "unreadable"]:
        message = f"The user who saved it could not open {len(closed)} of {len(gpus)} GPUs."
        severity: Severity = "error" if len(closed) == len(gpus) else "warning"
        yield Diagnosis("kfd-access", severity, message, f"{_THERE}: it names the group to join.")
    elif not any(gpu.accessible for gpu in gpus):
        raise Skipped(_SILENT)


def _visibility(stack: GpuStack) -> Iterator[Diagnosis]:
    seen = {gpu.visible for gpu in stack.ready}
    if seen == {False}:
        fix = f"{_THERE}: it shows what each variable leaves."
        yield Diagnosis("visibility-masks", "error", "Every GPU was hidden when it was saved.", fix)
    elif True not in seen:
        raise Skipped(_SILENT)


def _override(stack: GpuStack) -> Iterator[Diagnosis]:
    fix = f"`unset {GFX_VERSION}` there, and take it out of the profile or job that sets it."
    if any(notice.code == "bad-override" for notice in stack.machine.warnings):
        yield Diagnosis("override-malformed", "error", f"{GFX_VERSION} named no target.", fix)
    for real, shown in dict.fromkeys((gpu.target, gpu.effective_target) for gpu in stack.in_use):
        if real and shown and real != shown:
            pair = judge_pair(real, shown, stack.catalog)
            message = f"{GFX_VERSION} made {real} run as {shown}. {pair.reason}"
            if severity := _SEVERITY.get(pair.status):
                yield Diagnosis("override-wrong", severity, message, fix, real, pair.sources)
            else:
                advice = f"If anything crashes, try without it: `unset {GFX_VERSION}`"
                yield Diagnosis("override-in-force", "info", message, advice, real, pair.sources)
    if stack.machine.source != "kfd":
        raise Skipped("a tool's output can hide an override")


SAVED = {"driver": _driver, "access": _access, "visibility": _visibility, "override": _override}
