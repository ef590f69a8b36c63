"""`explain` as text: the likeliest cause in full, the others by name, and the one next step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gfxctl.diagnosis.causes.findings import LogFinding
from gfxctl.output.findings import StyledLine, paragraph, write
from gfxctl.reports.explain import ExplainedLog, Explanation
from gfxctl.run.context import Context
from gfxctl.wording import some

_NOTHING = "Nothing in this log is a known sign of a cause."
_OF_MACHINE = "The log does not settle the cause, but the machine has a fault that may be it:"
_OS = {"windows": "Windows", "wsl": "WSL"}


def show(report: Explanation, context: Context) -> None:
    parts = [
        paragraph(_told(report.log), ""),
        list(_causes(report.findings)) if report.findings else paragraph(_NOTHING, ""),
        paragraph(f"Next: {report.next}", ""),
    ]
    write([line for part in parts if part for line in (("", None), *part)][1:])


def _told(log: ExplainedLog) -> str:
    parts = (
        None if log.program == "pytorch" and log.pytorch_version else log.title,
        log.os and _OS[log.os],
        log.pytorch_version and f"PyTorch {log.pytorch_version}",
        log.rocm_version and f"ROCm {log.rocm_version}",
        log.gpus and f"{'GPUs' if log.gpus[1:] else 'GPU'} {some(log.gpus)}",
        log.gpus and log.built_for and f"built for {some(log.built_for)}",
    )
    told = [part for part in parts if part]
    return f"From the log: {'; '.join(told)}." if told else ""


def _causes(findings: Sequence[LogFinding]) -> Iterator[StyledLine]:
    first, *rest = findings
    word = first.severity if first.certainty == "certain" else first.certainty
    if first.line:
        yield f"line {first.line}: {first.quote}", f"line {first.line}"
    else:
        yield from paragraph(_OF_MACHINE, "")
    yield "", None
    yield f"  {word}: {_named(first)}", word
    yield from paragraph(" ".join(filter(None, (first.message, first.evidence))), "    ")
    if same := [each.code for each in rest if each.line == first.line]:
        yield from paragraph(f"Also possible: {', '.join(dict.fromkeys(same))}.", "  ", "    ")
    heads = {each.line: each for each in reversed(rest) if each.line != first.line}
    if others := [f"{_named(heads[line])} ({_where(line)})" for line in sorted(heads)]:
        yield from paragraph(f"Also found: {', '.join(others)}. --json has each.", "  ", "    ")


def _named(finding: LogFinding) -> str:
    return f"{finding.code} on {finding.target}" if finding.target else finding.code


def _where(line: int) -> str:
    return f"line {line}" if line else "on this machine"
