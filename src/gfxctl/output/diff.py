"""`diff` as text: per target, what it gains and loses."""

from __future__ import annotations

from itertools import groupby

from gfxctl.data.model import FIRM, WORST_FIRST, Basis, Status
from gfxctl.output.origins import tell_implicit
from gfxctl.output.terminal import say, wrapped
from gfxctl.reports.diff import Change, Diff
from gfxctl.run.context import Context


def show(report: Diff, context: Context, *, why: bool) -> None:
    tell_implicit(context)
    say([f"ROCm {report.from_} -> {report.to}"])
    column = max((len(change.component) for change in report.changes), default=0)
    for target, changes in groupby(report.changes, lambda change: change.target):
        say(["", target])
        for change in changes:
            was, now = _state(change.from_, change.from_basis), _state(change.to, change.to_basis)
            say([f"  {_sign(change)} {change.component:{column}}  {was} -> {now}"])
            if why:
                say(wrapped(f"Before: {change.from_reason}", "      "))
                say(wrapped(f"After: {change.to_reason}", "      "))
                say(f"      {source}" for source in change.sources)
    changed = {change.target for change in report.changes}
    if same := [target for target in report.targets if target not in changed]:
        say(["", *wrapped(f"No change: {' '.join(same)}", hanging="  ")])
    if changed:
        say(["", "+ gained, - lost, ? unknown on one side"])


def _sign(change: Change) -> str:
    if "unknown" in (change.from_, change.to):
        return "?"
    return "+" if WORST_FIRST.index(change.to) > WORST_FIRST.index(change.from_) else "-"


def _state(status: Status, basis: Basis) -> str:
    return status if basis in (*FIRM, "none") else f"{status} ({basis})"
