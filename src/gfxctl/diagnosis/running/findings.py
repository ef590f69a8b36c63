"""What was run outranks what was read: a failure is a finding, and a pass withdraws one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gfxctl.diagnosis.advice.programs import LACKS, other_ways
from gfxctl.diagnosis.causes.findings import causes_in
from gfxctl.diagnosis.checks.parallel import CheckFinding
from gfxctl.diagnosis.examined.stack import GpuStack, named
from gfxctl.diagnosis.finding import gravest_first
from gfxctl.diagnosis.running.steps import Attempt, Run, RunStep, is_minor
from gfxctl.findings import Severity
from gfxctl.host.gpus.gfx_version import gfx_version_variable
from gfxctl.host.machine import Gpu
from gfxctl.variables import settings
from gfxctl.verdicts.stand_ins import judge_pair

CHECK = "run"

# The findings that say that a step cannot pass.
_FORETOLD: dict[RunStep, tuple[str, ...]] = {
    "devices": (
        *("driver-missing", "kfd-access", "visibility-masks", "override-malformed"),
        *("gpu-not-covered", "no-gpu"),
    ),
    "code": ("no-kernel-image", "device-package-missing", "xnack-mismatch"),
    "rocblas": ("rocblas-tensile-missing",),
    "hipblaslt": ("hipblaslt-unsupported",),
    "pytorch": ("pytorch-not-rocm", "python-environment", "attention-unsupported"),
    "numbers": ("known-defect",),
}
# Those that can account for any failure, though a pass says nothing against them.
_MAY_EXPLAIN = ("igpu-beside-dgpu", "override-wrong", "mixed-rocm-versions")
_EXPLAIN_AS_NOTES = ("no-gpu", "kfd-access", "hipblaslt-unsupported", "pytorch-not-rocm")
# Those for which an override that passed is the next step.
_FOR_AN_OVERRIDE = (*LACKS, "override-wrong", "run-failed", "wrong-results")
_FAILED: dict[RunStep, str] = {
    "devices": "HIP does not find {}.",
    "code": "The program's code does not load on {}.",
    "rocblas": "rocBLAS fails on {}.",
    "hipblaslt": "hipBLASLt fails on {}.",
    "pytorch": "PyTorch fails on {}.",
    "numbers": "The results on {} are wrong.",
}
_REPORT = (
    "Upgrade the kernel, its firmware and ROCm. If that does not help, report it to AMD with what "
    "doctor prints after --run --report."
)
_ANEW = "Install PyTorch into a new virtual environment, as `gfxctl recommend pytorch` says."
_HUNG = (
    "`sudo dmesg | gfxctl explain` says whether the driver reports a fault. If the machine is only "
    "slow, give --timeout more seconds."
)


def merged_findings(
    stack: GpuStack,
    attempts: Sequence[Attempt],
    read: Sequence[CheckFinding],
    concerns: Callable[[CheckFinding], bool],
) -> tuple[CheckFinding, ...]:
    """All the findings, the worst first. `concerns` tells those on the software that was run."""
    own = [each for each in attempts if not each.variables]
    kept = [_withdrawn(f) if concerns(f) and _is_refuted(stack, f, own) else f for f in read]
    found, used = [], []
    for attempt in own:
        trials = [t for t in attempts if t.variables and t.gpu.target == attempt.gpu.target]
        for run in _worth_telling(attempt):
            reason = _reason([*filter(concerns, kept)], attempt, run)
            finding = reason or _unforeseen(stack, attempt.gpu, run)
            finding = replace(
                finding,
                message=f"{_FAILED[run.step].format(_which(attempt, own))} {finding.message}",
                severity=_severity(stack, attempt, run, own, reason),
                check=CHECK,
            )
            if trials and run is attempt.failure:
                finding = _with_trial(stack, finding, trials[-1])
            found.append(finding)
            used.append(reason)
    found = [stack.with_fix_where_set(each) for each in dict.fromkeys(found)]
    return gravest_first([*found, *(each for each in kept if each not in used)])


def _is_about(finding: CheckFinding, gpu: Gpu) -> bool:
    return finding.target in (None, gpu.target, gpu.effective_target)


def _is_refuted(stack: GpuStack, finding: CheckFinding, own: Sequence[Attempt]) -> bool:
    """Whether the run passed a step which, by this finding, could not pass."""
    about = [each for each in own if _is_about(finding, each.gpu)]
    is_of_rocm = finding.code in ("gpu-not-covered", "mixed-rocm-versions")
    if finding.is_unread_code or (is_of_rocm and finding.severity == "error"):
        return bool(about) and all(each.is_clean and each.passed("numbers") for each in about)
    step = next((step for step, codes in _FORETOLD.items() if finding.code in codes), None)
    if step in (None, "pytorch", "numbers") or finding.severity != "error":
        return False
    if finding.code == "kfd-access" and stack.service:  # it runs as another user than we do
        return False
    # A library can take the work and launch nothing, and PyTorch has its own rules for masks.
    proof: RunStep = step if step in ("devices", "code") and not stack.pytorch else "numbers"
    return bool(about) and all(each.passed(step) and each.passed(proof) for each in about)


def _withdrawn(finding: CheckFinding) -> CheckFinding:
    message = f"The run passed, which outranks what doctor had read: {finding.message}"
    fix = "Nothing needs doing."
    return replace(finding, code="run-passed", severity="info", message=message, fix=fix)


def _worth_telling(attempt: Attempt) -> Iterator[Run]:
    """The failures after the first one mostly follow from it."""
    if attempt.failure:
        yield attempt.failure
        yield from (r for r in attempt.runs if r.answer.has_hung and r is not attempt.failure)
    if attempt.failure is None or attempt.failure.step == "numbers":
        yield from (r for r in attempt.runs if r.status == "failed" and is_minor(r.answer))


def _which(attempt: Attempt, own: Sequence[Attempt]) -> str:
    """The GPU in a sentence, with its index if another of its kind did not fail."""
    gpu, device = attempt.gpu, attempt.runs[0].device
    is_alone = attempt.failure and any(e.gpu.target == gpu.target and not e.failure for e in own)
    return f"{named(gpu)}, device {device}" if is_alone and device is not None else named(gpu)


def _reason(read: Sequence[CheckFinding], attempt: Attempt, run: Run) -> CheckFinding | None:
    """The finding from the files that accounts for a failure, as it has the exact fix."""
    codes = _FORETOLD[run.step]
    if not is_minor(run.answer):
        failed = (r for r in attempt.runs if r.status == "failed" and not is_minor(r.answer))
        codes = (*(code for each in failed for code in _FORETOLD[each.step]), *_MAY_EXPLAIN)
    fitting = (
        each
        for each in read
        if each.code in codes and _is_about(each, attempt.gpu)
        if each.severity != "info" or each.code in _EXPLAIN_AS_NOTES
    )
    return None if run.answer.has_hung else next(fitting, None)


def _unforeseen(stack: GpuStack, gpu: Gpu, run: Run) -> CheckFinding:
    finding = CheckFinding("run-failed", "error", run.detail, _REPORT, gpu.target)
    if run.answer.has_hung:
        return replace(finding, fix=_HUNG)
    if run.step == "numbers":
        fix = f"Use a build with code for {gpu.target} in place of the override."
        is_overridden = gpu.effective_target != gpu.target
        return replace(finding, code="wrong-results", fix=fix if is_overridden else _REPORT)
    if run.answer.unloaded:
        fix = f"Get a build of the program for {gpu.target}, and for the ROCm that it loads."
        return replace(finding, code="no-kernel-image", fix=fix)
    log = f"GPU 0: {gpu.effective_target}\n{run.answer.output}\n{run.detail}\n"
    for cause in causes_in(log, stack.catalog)[:1]:
        hedge = "" if cause.certainty in ("certain", "likely") else "This may be why: "
        code = finding.code if cause.code == "not-arch" else cause.code
        message = f"{run.detail} {hedge}{cause.message}"
        return CheckFinding(code, "error", message, cause.fix, gpu.target, cause.sources)
    return replace(finding, fix=_ANEW) if stack.pytorch else finding


def _severity(
    stack: GpuStack, attempt: Attempt, run: Run, own: Sequence[Attempt], reason: CheckFinding | None
) -> Severity:
    """A failure is an error unless the software can do without that part, or that GPU."""
    if is_minor(run.answer):
        return reason.severity if reason else "warning" if run.step == "code" else "info"
    if run.answer.has_hung or (reason and reason.severity == "error"):
        return "error"
    layout = stack.install.layout if stack.install else None
    is_spare = run.step == "devices" or stack.is_spare_igpu(attempt.gpu)
    is_spare |= bool(layout and layout.skips_gpus and run.step != "numbers")
    return "warning" if is_spare and any(each.failure is None for each in own) else "error"


def _with_trial(stack: GpuStack, finding: CheckFinding, trial: Attempt) -> CheckFinding:
    setting = " ".join(f"{name}={value}" for name, value in trial.variables.items())
    message = f"{finding.message} With {setting}, "
    if failure := trial.failure:
        message += f"the step {failure.step} fails"
        message += ", after the others have passed." if failure.step == "numbers" else " too."
        return replace(finding, message=message, fix=finding.without_offer or finding.fix)
    gpu, shown = trial.gpu, trial.runs[0].answer.devices[trial.runs[0].device or 0][0]
    variable = gfx_version_variable(gpu, stack.env, stack.rules)
    if stack.is_spare_igpu(gpu) or finding.code not in _FOR_AN_OVERRIDE:
        fix = finding.fix
    elif shown == gpu.target:
        fix = f"That is the GPU's own target, so take the override away: `unset {variable}`"
    else:
        pair = judge_pair(gpu.target or "", shown or "", stack.catalog)
        command = "; ".join(settings(trial.variables, "shell"))
        fix = f"AMD does not support that override. {pair.reason} To set it: `{command}`."
        fix += other_ways(stack, gpu.target or "")
    return replace(finding, message=f"{message}no step fails.", fix=fix)
