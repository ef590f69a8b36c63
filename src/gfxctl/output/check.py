"""`check` as text: one line per target and component, with the reason for each that is no yes."""

from __future__ import annotations

from gfxctl.data.model import Verdict
from gfxctl.output.alike import merged
from gfxctl.output.origins import tell_implicit
from gfxctl.output.terminal import say, tell
from gfxctl.reports.check import Check
from gfxctl.run.context import Context
from gfxctl.wording import counted


def show(report: Check, context: Context) -> None:
    tell_implicit(context)
    for index, group in enumerate(report.groups):
        heading = f"{counted(len(group.nodes), 'node')}, ROCm {group.rocm_version or 'unknown'}"
        say([*([""] if index else []), f"{heading}: {group.title}", *map(_line, group.verdicts)])
    if not report.groups:
        say(map(_line, report.verdicts))
    quiet = ("supported",) if report.strict else ("supported", "experimental")  # it was warned of
    told = (
        each
        for each in report.verdicts
        if each.status not in quiet or (each.status, each.basis) == ("supported", "override")
    )
    for verdict in merged(told):
        # Below several groups of nodes, a bare target would seem to belong to the last.
        label = f"why {verdict.target} is {verdict.status}" if report.groups else verdict.target
        tell(label, " ".join((verdict.reason, *verdict.sources[:1])))


def _line(verdict: Verdict) -> str:
    name = f"{verdict.component} {verdict.version}" if verdict.version else verdict.component
    return f"{verdict.target}: {name} is {verdict.status} ({verdict.basis})"
