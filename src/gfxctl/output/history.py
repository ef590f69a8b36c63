"""`history` as text: for each target and component, the releases that say yes and no."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from gfxctl.output.origins import tell_implicit
from gfxctl.output.support.matrix import MARKS, WORDS, Cell, Row, legend
from gfxctl.output.terminal import say, width, wrapped
from gfxctl.reports.history import History, ReleaseRange
from gfxctl.run.context import Context


def show(report: History, context: Context, *, why: bool) -> None:
    tell_implicit(context)
    column = max((len(each.component) for each in report.ranges), default=0) + 4
    cells: list[Cell] = []
    for target, of_target in groupby(report.ranges, lambda each: each.target):
        typed = ", ".join(report.typed[target])
        say([f"{typed} ({target})" if typed else target])
        for title, of_project in groupby(of_target, lambda each: each.title):
            say([f"  By {title} release" if title else "  At every release"])
            for component, ranges in groupby(of_project, lambda each: each.component):
                runs = [list(run) for _, run in groupby(ranges, lambda r: (r.status, r.line))]
                cells += map(_cell, runs)
                say(_reasons(component, runs) if why else _packed(component, column, runs))
        say([""])
    notes = [legend([Row("", "", cells)]), "" if why else "--why gives reasons and sources"]
    say(wrapped("; ".join(filter(None, notes))))


def _cell(run: Sequence[ReleaseRange]) -> Cell:
    """A run of one status gets the mark of any part that was not read at its own release."""
    status = run[0].status
    basis = next((e.basis for e in run if e.basis in MARKS and status != "unknown"), None)
    return Cell(WORDS[status] + (MARKS[basis] if basis else ""), status, basis)


def _span(run: Sequence[ReleaseRange]) -> str:
    first, last = run[0].from_, run[-1].through
    releases = first if first == last else f"{first} to {last}"
    return f"{_cell(run).text} {releases}" if releases else _cell(run).text


def _packed(component: str, column: int, runs: Sequence[Sequence[ReleaseRange]]) -> Iterator[str]:
    line = f"    {component:{column - 2}}"
    indent = " " * len(line)
    for index, run in enumerate(runs):
        text = _span(run) + ("," if index + 1 < len(runs) else "")
        if index and len(line) + len(text) > width():
            yield line.rstrip()
            line = indent
        line += f"{text} "
    yield line.rstrip()


def _reasons(component: str, runs: Sequence[Sequence[ReleaseRange]]) -> Iterator[str]:
    yield f"    {component}"
    for run in runs:
        yield from wrapped(f"{_span(run)}: {run[-1].reason}", " " * 6, " " * 8)
        yield from (f"        {source}" for source in run[-1].sources[:1])
