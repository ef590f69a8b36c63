"""Runs the checks side by side, so that one that crashes or hangs does not stop the rest."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.subject import Skipped, Subject
from gfxctl.errors import missing_package
from gfxctl.findings import GRAVEST_FIRST

TIME_LIMIT = 90.0  # seconds, for all of them together

Check = Callable[[Subject], Iterable[Finding]]


@dataclass(frozen=True)
class CheckResult:
    """A check's outcome: the severity of its worst finding, if it ran and has one."""

    name: str
    status: Literal["ok", "info", "warning", "error", "skipped", "failed"]
    reason: str | None  # why it was skipped


@dataclass(frozen=True)
class CheckFinding(Finding):
    """A finding, and the check that made it."""

    check: str = ""


class _Run:
    skipped: str | None = None
    failure: str | None = "did not finish in time"
    fix = "Run doctor again; if that stays, report it with what GFXCTL_DEBUG=1 prints."

    def __init__(self, name: str, check: Check) -> None:
        self.name, self.check = name, check
        self.findings: list[Finding] = []

    def perform(self, subject: Subject) -> None:
        try:
            for finding in self.check(subject):
                self.findings.append(finding)
            self.failure = None
        except Skipped as reason:
            self.skipped, self.failure = str(reason), None
        except Exception as error:
            self.failure = f"failed with {type(error).__name__}: {error}"
            if missing := missing_package(error):
                self.failure, self.fix = (
                    "cannot read libraries",
                    f"{missing.message} {missing.hint}",
                )
            if os.environ.get("GFXCTL_DEBUG"):
                raise


def run_checks(
    subject: Subject, checks: Mapping[str, Check], time_limit: float = TIME_LIMIT
) -> tuple[tuple[CheckResult, ...], tuple[CheckFinding, ...]]:
    """The results in the checks' order, and the findings with the worst first."""
    runs = [_Run(name, check) for name, check in checks.items()]
    # A daemon thread that hangs, as on a dead network mount, does not keep the program from ending.
    threads = [threading.Thread(target=run.perform, args=(subject,), daemon=True) for run in runs]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + time_limit
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    results, findings = [], []
    for run in runs:
        failure, found = run.failure, list(dict.fromkeys(run.findings))
        severities = [each for each in GRAVEST_FIRST if any(f.severity == each for f in found)]
        if failure:
            message = (
                f"The {run.name} check {failure.rstrip('.')}, so it may have missed something."
            )
            found.append(Finding("check-failed", "warning", message, run.fix))
            results.append(CheckResult(run.name, "failed", None))
        elif severities:
            results.append(CheckResult(run.name, severities[0], None))
        else:
            results.append(CheckResult(run.name, "skipped" if run.skipped else "ok", run.skipped))
        findings += [CheckFinding(**vars(each), check=run.name) for each in found]
    findings.sort(key=lambda each: GRAVEST_FIRST.index(each.severity))
    return tuple(results), tuple(findings)
