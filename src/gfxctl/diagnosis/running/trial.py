"""Run the software that the verdict is about, and revise the examination by what happened."""

from __future__ import annotations

from collections.abc import Callable

from gfxctl.diagnosis.conclusion import Software, Tried, software_of
from gfxctl.diagnosis.examination import Examination
from gfxctl.diagnosis.runner import CheckFinding, CheckResult
from gfxctl.diagnosis.running.findings import CHECK, weighed
from gfxctl.diagnosis.running.plan import Plan, plan_program, plan_pytorch, plan_rocm
from gfxctl.diagnosis.running.runs import Runner
from gfxctl.diagnosis.running.steps import Run
from gfxctl.diagnosis.subject import Skipped
from gfxctl.findings import GRAVEST_FIRST


def try_out(
    read: Examination, seconds: float, progress: Callable[[str], None]
) -> tuple[Examination, tuple[Run, ...], Tried | None]:
    try:
        plan, software = _plan(read)
    except Skipped as reason:
        skipped = CheckResult(CHECK, "skipped", str(reason))
        return read._replace(checks=(*read.checks, skipped)), (), None
    attempts = Runner(plan, seconds, progress).attempts()

    def concerns(finding: CheckFinding) -> bool:
        is_of_other = finding.check == "extensions" or (
            software and not software.is_concerned(finding)
        )
        return not is_of_other

    findings = weighed(plan.subject, attempts, read.findings, concerns)
    runs = tuple(run for each in attempts for run in each.runs)
    own = CheckResult(CHECK, "ok", None)
    if all(each.status == "skipped" for each in runs):
        own = CheckResult(CHECK, "skipped", "doctor found no HIP library to run")
    checks = [_revised(each, findings) for each in (*read.checks, own)]
    passed = [each for each in attempts if not each.variables and each.is_clean]
    tried = Tried(
        [each.gpu for each in passed if each.passed("code") or each.passed("numbers")],
        bool(passed) and all(each.passed("numbers") for each in passed),
    )
    return read._replace(checks=tuple(checks), findings=findings), runs, tried


def _plan(read: Examination) -> tuple[Plan, Software | None]:
    subject = read.subject
    if any(each.status == "failed" for each in read.checks):
        raise Skipped("a check failed, so it is not known what to run")
    software = next(software_of(subject, read.findings), None)
    is_wrong = any((f.code, f.severity) == ("pytorch-not-rocm", "error") for f in read.findings)
    if subject.pytorch or is_wrong or (subject.any_pytorch and subject.environment.given):
        return plan_pytorch(subject), software if subject.pytorch else None
    if software is None:
        raise Skipped("there is no software to run")
    if not software.run:
        raise Skipped(f"doctor can run only ROCm, and knows of none that {software.title} uses")
    program = software.subject
    if program.service and not all(gpu.accessible is not False for gpu in program.ready):
        raise Skipped("this user may not open the GPU, which says nothing about the service")
    return (plan_program if program.install else plan_rocm)(program), software


def _revised(check: CheckResult, findings: tuple[CheckFinding, ...]) -> CheckResult:
    """A check whose finding has become the run's keeps its status."""
    severities = {each.severity for each in findings if each.check == check.name}
    worst = next((each for each in GRAVEST_FIRST if each in severities), check.status)
    return CheckResult(check.name, worst, check.reason)
