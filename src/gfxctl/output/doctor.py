"""`doctor` as text, and as Markdown for a bug report."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gfxctl import __version__
from gfxctl.diagnosis.running.steps import STEPS, Run
from gfxctl.output.findings import StyledLine, paragraph, write
from gfxctl.output.terminal import say
from gfxctl.reports.doctor import CheckedMachine, Doctor, DoctorGpu
from gfxctl.run.context import Context
from gfxctl.wording import some


def show(report: Doctor, context: Context) -> None:
    lines: list[StyledLine] = []
    # The worst off is last, where the eye lands.
    for machine in reversed(report.machines):
        lines += [("", None), ("", None)] if lines else []
        lines += _examined(machine, report.runs)
    write(lines)


def _examined(machine: CheckedMachine, runs: Sequence[Run]) -> Iterator[StyledLine]:
    if machine.names:
        yield f"Machine  {some(machine.names)}", "Machine"
    yield from ((line, None) for line in (*_machine(machine), ""))
    for check in machine.checks:
        yield from _row(check.status, check.name, check.reason or "")
    for title, steps in _attempts(runs):
        yield from (("", None), (title, "Run"))
        yield from (line for each in steps for line in _row(*each))
    verdict = machine.verdict
    for finding in machine.findings:
        yield from (("", None), (f"{finding.severity}: {finding.code}", finding.severity))
        yield from paragraph(finding.message, "  ")
        if finding.fix != verdict.next:
            yield from paragraph(f"Next: {finding.fix}", "  ")
    if verdict.not_checked:
        yield "", None
        yield from paragraph(f"Not checked: {'; '.join(verdict.not_checked)}.", "", "  ")
    yield "", None
    for label, text in (("Verdict", verdict.message), ("Next", verdict.next)):
        first, *rest = paragraph(f"{label}: {text}", "", "  ")
        yield from ((first[0], label), *rest)


def _row(status: str, name: str, text: str) -> list[StyledLine]:
    head = f"{status:<8} {name:<14}"
    first, *rest = paragraph(text, f"{head} ", " " * 24) or [(head.rstrip(), None)]
    return [(first[0], status), *rest]


def _attempts(runs: Sequence[Run]) -> Iterator[tuple[str, tuple[tuple[str, str, str], ...]]]:
    """A title and the steps that were tried. GPUs that fared alike stand together."""
    devices: dict[tuple[str, str, tuple[tuple[str, str, str], ...]], list[str]] = {}
    for start in range(0, len(runs), len(STEPS)):
        first, steps = runs[start], runs[start : start + len(STEPS)]
        tried = [each for each in steps if each.status != "skipped" or _is_missed(each)]
        setting = " ".join(f"{name}={value}" for name, value in first.variables.items())
        key = (
            first.target or "no known GPU",
            setting,
            tuple((r.status, r.step, r.detail) for r in tried),
        )
        devices.setdefault(key, []).extend([] if first.device is None else [str(first.device)])
    for (target, setting, rows), indices in devices.items():
        place = f"; device {_span(indices)}" if indices else ""
        yield f"Run      {target}{place}{f'; with {setting}' if setting else ''}", rows


def _is_missed(run: Run) -> bool:
    """Of a skipped step, whether the verdict is the weaker for it."""
    return run.step == "numbers" or run.answer.unloaded is not None


def show_markdown(report: Doctor, context: Context) -> None:
    """Everything that comes from the machine stands in code blocks, where it cannot be markup."""
    lines = [f"### gfxctl {__version__} doctor"]
    for machine in report.machines:
        for title, body in _sections(report, machine).items():
            text = [report.private.redact(line) for line in body] or ["none"]
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", "".join(text))))
            lines += ["", f"**{title}**", "", f"{fence}text", *text, fence]
    say(lines)


def _sections(report: Doctor, machine: CheckedMachine) -> dict[str, list[str]]:
    findings = [
        line
        for each in machine.findings
        for line in (f"{each.severity}: {each.code}", f"  {each.message}", f"  Next: {each.fix}")
    ]
    runs = [
        line
        for title, steps in _attempts(report.runs)
        for line in (title, *(f"{status:<8} {name:<14} {text}" for status, name, text in steps))
    ]
    return {
        "Machine": [
            *_machine(machine),
            *([f"System   {report.platform}"] if report.platform else []),
        ],
        "Variables": [f"{name}={value[:200]}" for name, value in report.variables.items()],
        "Checks": [f"{c.status:<8} {c.name:<14} {c.reason or ''}".rstrip() for c in machine.checks],
        **({"Runs": runs} if runs else {}),
        "Findings": findings,
        "Verdict": [machine.verdict.message, f"Next: {machine.verdict.next}"],
    }


def _machine(report: CheckedMachine) -> Iterator[str]:
    kinds = Counter(map(_described, report.gpus))
    for kind, count in kinds.items():
        indices = [str(g.hip_index) for g in report.gpus if _described(g) == kind]
        place = "" if "None" in indices else f"; device {_span(indices)}"
        yield f"GPU      {f'{count} x ' if count > 1 else ''}{kind}{place}"
    if not kinds:
        yield "GPU      none"
    unnumbered = "installed, of unknown version" if report.has_rocm else "none found"
    yield f"ROCm     {report.rocm_version or unnumbered}"
    if report.reads_python:
        yield f"PyTorch  {report.pytorch_version or 'none found'}"
    for each in report.programs:
        name = "" if each.name.startswith("the ") else f"{each.name}, "
        yield f"Program  {name}in {each.path}/{', as a service' if each.service else ''}"


def _span(indices: list[str]) -> str:
    numbers = sorted(map(int, indices))
    is_run = len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    return f"{numbers[0]} to {numbers[-1]}" if is_run else ", ".join(map(str, numbers))


def _described(gpu: DoctorGpu) -> str:
    target = gpu.target or "unknown target"
    if gpu.effective_target not in (None, gpu.target):
        target += f" as {gpu.effective_target}"
    notes = (gpu.name, "integrated" if gpu.integrated else None)
    return ", ".join(
        filter(None, (target, *notes, "not visible" if gpu.visible is False else None))
    )
