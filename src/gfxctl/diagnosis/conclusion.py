"""doctor's last word: whether the machine should work, and the one thing to do next."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from gfxctl.diagnosis.advice.builds import install_step
from gfxctl.diagnosis.advice.programs import capitalised
from gfxctl.diagnosis.checks.parallel import CheckFinding, CheckResult
from gfxctl.diagnosis.checks.programs import OF_ROCM, on_vulkan, program_findings
from gfxctl.diagnosis.checks.service import runs_other_files
from gfxctl.diagnosis.checks.vulkan import vulkan_gpus
from gfxctl.diagnosis.examined.stack import GpuStack, listed, named
from gfxctl.diagnosis.finding import Diagnosis, first_error
from gfxctl.host.machine import Gpu, distinct

UNSETTLED = ("check-failed", "unreadable")  # the codes of what doctor could not look at

_NOT_RUN = "the GPU at work (`--run` tries it)"
_AFTER_RUN = "the program itself, and large or long work on the GPU"
_OF_SOFTWARE = ("rocm", "pytorch", "programs")
_OF_BUILDS = ("rocm-versions", "arch-variable", "extensions")
_OF_SHELL = ("visibility", "override", "igpu")
_IF_IT_FAILS = "Run your program. If it fails, give its output to `gfxctl explain`."


@dataclass(frozen=True)
class Conclusion:
    """Whether the machine should work, and the one thing to do next."""

    works: Literal["yes", "no", "unknown"]
    message: str
    next: str
    not_checked: tuple[str, ...] = ()


class RunSummary(NamedTuple):
    """What came of `--run`."""

    gpus: list[Gpu]  # those that loaded its code or computed, with no failure that matters
    is_confirmed: bool  # each of them got its numbers right


class SoftwareStatus(NamedTuple):
    """PyTorch, a program or the installed ROCm, and what the conclusion says of it."""

    stack: GpuStack
    title: str
    works: bool | None
    gpus: list[Gpu]
    findings: Sequence[Diagnosis]  # of the check that reports on it
    apart: Collection[str]  # the checks whose other findings do not concern it
    run: str  # the sentence on `--run`, if that can try it
    trial: str = _IF_IT_FAILS  # the next step without `--run`, if nothing is wrong
    way: str = ""  # the words after the GPU's name, if the work does not go through ROCm
    outlook: str = "should work"

    def is_concerned(self, finding: CheckFinding) -> bool:
        own = (each.message for each in self.findings)
        return finding.check not in self.apart or finding.message in own


def conclude(
    stack: GpuStack,
    checks: Sequence[CheckResult],
    findings: Sequence[CheckFinding],
    tried: RunSummary | None = None,
) -> Conclusion:
    error = first_error(findings)
    # What a check did not manage to read is not asked for again: that could hang.
    if any(each.status == "failed" for each in checks) or not _has_gpu(stack, tried):
        return _no(error, []) if error else _without_a_gpu(findings)
    software = list(software_of(stack, findings))
    at_work = _NOT_RUN if any(each.run for each in software) else "the GPU at work"
    unchecked = (*dict.fromkeys(_unchecked(stack)), _AFTER_RUN if tried else at_work)
    if error:
        conclusion = _no(error, software)
    elif software:
        main, rest = _after_run(software[0], tried), "".join(map(_aside, software[1:]))
        conclusion = _outlook(stack, main, findings, rest)
    else:
        conclusion = _without_software(stack)
    return replace(conclusion, not_checked=unchecked)


def _no(error: CheckFinding, software: Sequence[SoftwareStatus]) -> Conclusion:
    message = f"No, not as it is. {error.message}"
    if fine := [each.title for each in software if each.works and not each.is_concerned(error)]:
        message += f" That does not affect {listed(fine)}."
    return Conclusion("no", message, error.fix)


def _after_run(software: SoftwareStatus, tried: RunSummary | None) -> SoftwareStatus:
    if tried and tried.gpus:
        outlook = "works" if tried.is_confirmed else software.outlook
        software = software._replace(works=True, gpus=tried.gpus, outlook=outlook)
    return software._replace(run="") if tried else software


def _has_gpu(stack: GpuStack, tried: RunSummary | None) -> bool:
    is_found = bool(stack.ready or (tried and tried.gpus))
    return is_found or any(each.fact(on_vulkan) for each in stack.programs)


def _outlook(
    stack: GpuStack, main: SoftwareStatus, findings: Sequence[CheckFinding], rest: str
) -> Conclusion:
    """Of a machine without an error. `rest` is what there is to say of other software."""
    findings = [*filter(main.is_concerned, findings)]
    reason: Diagnosis | None = next((each for each in findings if each.code in UNSETTLED), None)
    own, where = next(iter(main.findings), None), f"{listed(map(named, main.gpus))}{main.way}"
    works: Literal["yes", "unknown"] = "yes"
    if main.works is False:
        message = f"No, {main.title} does not cover {where}.{rest}"
        return Conclusion("no", message, own.fix if own else _IF_IT_FAILS)
    if main.works is None or reason:
        message = f"doctor cannot tell whether {main.title} works on {where}."
        message += "" if reason else _unseen_parts(main)
        works, reason = "unknown", reason or own
        message += f" {reason.message}{rest}" if reason else rest
    elif reason := next((each for each in findings if each.severity == "warning"), None):
        message = f"{capitalised(main.title)} {main.outlook} on {where}, but: "
        message += reason.message
    elif stack.is_saved:
        message = f"As far as the saved file tells, {main.title} should work on {where}."
    else:
        message = f"Yes, {main.title} {main.outlook} on {where}.{rest}"
    if reason:
        return Conclusion(works, f"{message} {main.run}".rstrip(), reason.fix)
    return Conclusion(works, message, main.run or main.trial)


def _unseen_parts(software: SoftwareStatus) -> str:
    answers = (each for gpu in software.gpus for each in software.stack.required_parts(gpu).items())
    unseen = distinct(title for title, runs in answers if runs is None)
    return f" It found no GPU code that it could read for {listed(unseen)}." if unseen else ""


def _without_a_gpu(findings: Sequence[CheckFinding]) -> Conclusion:
    """Also where a check failed, so that the GPUs may not have been read."""
    gap = next((each for each in findings if each.code in UNSETTLED), None)
    if gap is None and (absent := next((f for f in findings if f.code == "no-gpu"), None)):
        return Conclusion("no", "No: doctor found no AMD GPU to run on.", absent.fix)
    if reason := gap or next(iter(findings), None):
        return Conclusion("unknown", f"doctor cannot tell. {reason.message}", reason.fix)
    message = "doctor cannot tell, since it knows the target of no GPU here."
    return Conclusion("unknown", message, "Run `gfxctl detect` on the machine itself.")


def _without_software(stack: GpuStack) -> Conclusion:
    gpus = listed(map(named, _gpus(stack)))
    step = install_step(stack, "pytorch", distinct(gpu.target for gpu in _gpus(stack)))
    if stack.is_saved:
        message = f"doctor cannot tell: the saved file has {gpus}, but names no ROCm."
        either = f"Give its ROCm's version with --rocm. If it has none: {step}"
        return Conclusion("unknown", message, either)
    message = (
        f"Not yet. The driver has {gpus}, but doctor found no software for it: no ROCm, no PyTorch "
        "for ROCm, no Ollama and no LM Studio."
    )
    return Conclusion("no", message, step)


def _aside(software: SoftwareStatus) -> str:
    if software.works is None:
        return f" doctor cannot tell about {software.title}."
    outlook = "should work" if software.works else "will not work"
    return f" {capitalised(software.title)} {outlook}."


def software_of(stack: GpuStack, findings: Sequence[CheckFinding]) -> Iterator[SoftwareStatus]:
    """What the user most likely runs comes first."""

    def part(title: str, works: bool | None, check: str) -> SoftwareStatus:
        own = [each for each in findings if each.check == check]
        python = stack.environment.given
        run = _run(stack, *(["--python", python] if python else []))
        return SoftwareStatus(stack, title, works, _gpus(stack), own, _OF_SOFTWARE, run)

    if stack.pytorch:
        works = _all_true(_on_each_gpu(stack))
        yield part(f"PyTorch {stack.pytorch.install.label}", works, "pytorch")
    yield from map(_program, stack.programs)
    if not stack.install and (stack.rocm or stack.rocm_version):
        title = f"ROCm {stack.rocm_version}" if stack.rocm_version else "the installed ROCm"
        yield part(title, _rocm_works(stack), "rocm")


def _program(stack: GpuStack) -> SoftwareStatus:
    install, findings = stack.install, stack.fact(program_findings)
    assert install is not None
    layout, is_vulkan = install.layout, stack.fact(on_vulkan)
    apart = {*_OF_SOFTWARE, *_OF_BUILDS, *(OF_ROCM if is_vulkan else ())}
    apart |= {*_OF_SHELL} if stack.service else set()
    can_run = stack.loaded.uses_rocm and not is_vulkan and not runs_other_files(install)
    return SoftwareStatus(
        stack,
        install.title,
        _program_works(stack, findings),
        vulkan_gpus(stack) if is_vulkan else _gpus(stack),
        findings,
        () if stack.is_named else apart,
        _run(stack, install.argument) if can_run else "",
        layout.trial if layout else _IF_IT_FAILS,
        " through Vulkan" if is_vulkan else "",
    )


def _program_works(stack: GpuStack, findings: Sequence[Diagnosis]) -> bool | None:
    if any(f.severity == "error" or f.code == "program-not-rocm" for f in findings):
        return False
    if any(each.code in UNSETTLED for each in findings):
        return None
    if stack.fact(on_vulkan):
        return True
    answers = _on_each_gpu(stack)
    if stack.install and stack.install.skips_gpus:  # then one GPU is enough
        return any(answers) or None
    return _all_true(answers)


def _run(stack: GpuStack, *arguments: str) -> str:
    if stack.is_saved or stack.os == "windows":
        return ""
    return f"`{shlex.join(['gfxctl', 'doctor', *arguments, '--run'])}` tries it on the GPU."


def _gpus(stack: GpuStack) -> list[Gpu]:
    """The GPUs that get the work. A spare integrated one counts if only it is visible."""
    return (stack.ready and stack.working()) or stack.in_use


def _on_each_gpu(stack: GpuStack) -> list[bool | None]:
    return [_all_true(stack.required_parts(gpu).values()) for gpu in _gpus(stack)]


def _all_true(answers: Collection[bool | None]) -> bool | None:
    """None if one of them is unknown, or if there are none."""
    return False if False in answers else True if answers and all(answers) else None


def _rocm_works(stack: GpuStack) -> bool | None:
    """By its rocBLAS's files, and without those by the support data."""
    if files := stack.rocm_kernels.rocblas:
        return _all_true([stack.runs(files, gpu) for gpu in _gpus(stack)])
    statuses = (stack.status("rocblas", gpu) or "" for gpu in _gpus(stack))
    return _all_true([{"supported": True, "unsupported": False}.get(each) for each in statuses])


def _unchecked(stack: GpuStack) -> Iterator[str]:
    if stack.is_saved:
        yield "that machine's own files, variables and permissions"
    for each in stack.programs:
        assert each.install is not None
        yield from each.loaded.unchecked
        if each.fact(on_vulkan):
            yield "whether the Vulkan driver is new enough for the GPU"
        if each.service:
            yield f"{each.install.title} when it is started by hand, with a shell's variables"
    if not stack.install and not stack.is_saved:
        yield "other programs and containers (give doctor a program's folder)"
        if stack.rocm and stack.rocm_kernels.rocblas is None:
            yield "the system's rocBLAS, whose kernel files were not found"
