"""What caused the errors in this log, and what is the next step?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from gfxctl.diagnosis.causes.case import LogCase
from gfxctl.diagnosis.causes.evidence import LogEvidence
from gfxctl.diagnosis.causes.findings import LogFinding, findings_of, step_without_a_cause
from gfxctl.diagnosis.causes.log_facts import LogFacts, searched_signatures
from gfxctl.diagnosis.causes.machine_evidence import MachineEvidence
from gfxctl.diagnosis.causes.steps import where_set
from gfxctl.errors import InputError, contradiction
from gfxctl.logs.reading import read_log
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry


@dataclass(frozen=True)
class ExplainedLog:
    """What the log tells about itself. None and empty are what it does not say."""

    program: str | None
    os: Literal["windows", "wsl"] | None
    rocm_version: str | None
    pytorch_version: str | None
    gpus: tuple[str, ...]
    built_for: tuple[str, ...]
    accepts: tuple[str, ...]
    title: str | None = field(default=None, metadata={"json": False})


@dataclass(frozen=True)
class Explanation(Report):
    findings: tuple[LogFinding, ...]  # the likeliest cause first
    used_machine: bool
    log: ExplainedLog
    next: str  # the one step to take, which is the first finding's fix if there is one


def explain(
    inquiry: Inquiry, log: Sequence[str], *, use_host: bool = True, python: str | None = None
) -> Explanation:
    """`log` is a path or the words of a message; nothing and "-" are standard input."""
    _refuse_bad_options(inquiry, log, use_host, python)
    catalog = inquiry.catalog
    hits, unread = read_log(log, searched_signatures(catalog))
    facts = LogFacts(hits, catalog)
    rocm = inquiry.version("rocm") if inquiry.inputs.options.rocm else None
    machine = MachineEvidence(inquiry, python, facts) if use_host else None
    case = LogCase(catalog, facts, LogEvidence(facts, catalog, rocm), machine)
    findings = tuple(replace(each, fix=where_set(case, each.fix)) for each in findings_of(case))
    if unread and not any(each.line for each in findings):
        raise InputError(unread.code, unread.message, unread.hint)
    if unread:
        inquiry.warn(unread)
    step = findings[0].fix if findings else where_set(case, step_without_a_cause(case))
    return Explanation(findings, bool(machine and machine.was_used), _told(facts), step)


def _refuse_bad_options(
    inquiry: Inquiry, log: Sequence[str], use_host: bool, python: str | None
) -> None:
    """Bad options are refused even if the log would never lead to their use."""
    options = inquiry.inputs.options
    if not use_host and (options.saved or options.sysroot or python is not None):
        message = "--no-host contradicts --from, --sysroot and --python."
        raise InputError("usage", message, "Leave one off.")
    if options.saved and python is not None:
        raise contradiction("--from", "--python")
    if list(log) in ([], ["-"]) and "-" in options.saved:
        message = "The log and --from cannot both be standard input."
        raise InputError("usage", message, "Save one of them to a file.")
    if options.saved:
        inquiry.fleet()
    if python is not None:
        from gfxctl.diagnosis.examined.environment import find_environment

        find_environment(inquiry.inputs.system, python)


def _told(facts: LogFacts) -> ExplainedLog:
    program = next(iter(facts.programs), None)
    return ExplainedLog(
        program=program.id if program else None,
        os=facts.os,
        rocm_version=str(facts.rocm) if facts.rocm else None,
        pytorch_version=facts.pytorch,
        gpus=tuple(dict.fromkeys(each.processor for each in facts.devices)),
        built_for=tuple(map(str, facts.built.targets)) if facts.built else (),
        accepts=tuple(map(str, facts.accepted.targets)) if facts.accepted else (),
        title=program.title if program else None,
    )
