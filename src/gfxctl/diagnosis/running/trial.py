"""Run the software that the verdict is about, and revise the examination by what happened."""

from __future__ import annotations

from collections.abc import Callable

from gfxctl.diagnosis.checks.parallel import CheckFinding, CheckResult
from gfxctl.diagnosis.conclusion import RunSummary, SoftwareStatus, software_of
from gfxctl.diagnosis.examination import Examination
from gfxctl.diagnosis.examined.stack import Skipped
from gfxctl.diagnosis.finding import gravest_first
from gfxctl.diagnosis.running.findings import CHECK, merged_findings
from gfxctl.diagnosis.running.plan import ProbePlan, plan_program, plan_pytorch, plan_rocm
from gfxctl.diagnosis.running.runs import ProbeRunner
from gfxctl.diagnosis.running.steps import Run


def try_out(
    read: Examination, seconds: float, progress: Callable[[str], None]
) -> tuple[Examination, tuple[Run, ...], RunSummary | None]:
    try:
        plan, software = _plan(read)
    except Skipped as reason:
        skipped = CheckResult(CHECK, "skipped", str(reason))
        return read._replace(checks=(*read.checks, skipped)), (), None
    attempts = ProbeRunner(plan, seconds, progress).attempts()

    def concerns(finding: CheckFinding) -> bool:
        return finding.check != "extensions" and (not software or software.is_concerned(finding))

    findings = merged_findings(plan.stack, attempts, read.findings, concerns)
    runs = tuple(run for each in attempts for run in each.runs)
    own = CheckResult(CHECK, "ok", None)
    if all(each.status == "skipped" for each in runs):
        own = CheckResult(CHECK, "skipped", "doctor found no HIP library to run")
    checks = [_revised(each, findings) for each in (*read.checks, own)]
    passed = [each for each in attempts if not each.variables and each.is_clean]
    tried = RunSummary(
        [each.gpu for each in passed if each.passed("code") or each.passed("numbers")],
        bool(passed) and all(each.passed("numbers") for each in passed),
    )
    return read._replace(checks=tuple(checks), findings=findings), runs, tried


def _plan(read: Examination) -> tuple[ProbePlan, SoftwareStatus | None]:
    stack = read.stack
    if any(each.status == "failed" for each in read.checks):
        raise Skipped("a check failed, so it is not known what to run")
    software = next(software_of(stack, read.findings), None)
    is_wrong = any((f.code, f.severity) == ("pytorch-not-rocm", "error") for f in read.findings)
    if stack.pytorch or is_wrong or (stack.any_pytorch and stack.environment.given):
        return plan_pytorch(stack), software if stack.pytorch else None
    if software is None:
        raise Skipped("there is no software to run")
    if not software.run:
        raise Skipped(f"doctor can run only ROCm, and knows of none that {software.title} uses")
    program = software.stack
    if program.service and not all(gpu.accessible is not False for gpu in program.ready):
        raise Skipped("this user may not open the GPU, which says nothing about the service")
    return (plan_program if program.install else plan_rocm)(program), software


def _revised(check: CheckResult, findings: tuple[CheckFinding, ...]) -> CheckResult:
    """A check whose finding has become the run's keeps its status."""
    own = gravest_first(each for each in findings if each.check == check.name)
    return CheckResult(check.name, own[0].severity if own else check.status, check.reason)
