"""Runs the checks side by side, so that one that crashes or hangs does not stop the rest."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from gfxctl.diagnosis.examined.stack import GpuStack, Skipped
from gfxctl.diagnosis.finding import Diagnosis, gravest_first
from gfxctl.errors import missing_package

TIME_LIMIT = 90.0  # seconds, for all of them together

DoctorCheck = Callable[[GpuStack], Iterable[Diagnosis]]


@dataclass(frozen=True)
class CheckResult:
    """A check's outcome: the severity of its worst finding, if it ran and has one."""

    name: str
    status: Literal["ok", "info", "warning", "error", "skipped", "failed"]
    reason: str | None  # why it was skipped


@dataclass(frozen=True)
class CheckFinding(Diagnosis):
    """A finding, and the check that made it."""

    check: str = ""


class _CheckInProgress:
    skipped: str | None = None
    failure: str | None = "did not finish in time"
    fix = "Run doctor again; if that stays, report it with what GFXCTL_DEBUG=1 prints."

    def __init__(self, name: str, check: DoctorCheck) -> None:
        self.name, self.check = name, check
        self.findings: list[Diagnosis] = []

    def perform(self, stack: GpuStack) -> None:
        try:
            for finding in self.check(stack):
                self.findings.append(finding)
            self.failure = None
        except Skipped as reason:
            self.skipped, self.failure = str(reason), None
        except Exception as error:
            self.failure = f"failed with {type(error).__name__}: {error}"
            if missing := missing_package(error):
                self.failure = "cannot read libraries"
                self.fix = f"{missing.message} {missing.hint}"
            if os.environ.get("GFXCTL_DEBUG"):
                raise


def run_checks(
    stack: GpuStack, checks: Mapping[str, DoctorCheck], time_limit: float = TIME_LIMIT
) -> tuple[tuple[CheckResult, ...], tuple[CheckFinding, ...]]:
    """The results in the checks' order, and the findings with the worst first."""
    runs = [_CheckInProgress(name, check) for name, check in checks.items()]
    # A daemon thread that hangs, as on a dead network mount, does not keep the program from ending.
    threads = [threading.Thread(target=run.perform, args=(stack,), daemon=True) for run in runs]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + time_limit
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    results, findings = [], []
    for run in runs:
        failure, found = run.failure, list(dict.fromkeys(run.findings))
        if failure:
            message = (
                f"The {run.name} check {failure.rstrip('.')}, so it may have missed something."
            )
            found.append(Diagnosis("check-failed", "warning", message, run.fix))
            results.append(CheckResult(run.name, "failed", None))
        elif found:
            results.append(CheckResult(run.name, gravest_first(found)[0].severity, None))
        else:
            results.append(CheckResult(run.name, "skipped" if run.skipped else "ok", run.skipped))
        findings += [CheckFinding(**vars(each), check=run.name) for each in found]
    return tuple(results), gravest_first(findings)
