"""`support` as GitHub-flavoured Markdown, for a job summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from gfxctl.output.origins import describe
from gfxctl.output.support.matrix import PROGRAMS_NOTE, column_names, legend, rows, telling_first
from gfxctl.output.terminal import say
from gfxctl.reports.support import Support
from gfxctl.run.context import Context


def show(report: Support, context: Context, *, whole: bool, why: bool) -> None:
    table = rows(report, whole)
    lines = [
        _row(["Component", *map(_escaped, column_names(report))]),
        _row(["---"] * (len(report.targets) + 1)),
    ]
    for section, members in groupby(table, lambda row: row.section):
        if section:
            lines.append(_row([f"**{_escaped(section)}**", *[""] * len(report.targets)]))
        lines += (_row(map(_escaped, (r.label, *(c.text for c in r.cells)))) for r in members)
    origins = describe(context)
    programs = PROGRAMS_NOTE if report.programs else ""
    for note in filter(None, (legend(table), programs, origins[:1].upper() + origins[1:])):
        lines += ["", _escaped(note)]
    say([*lines, *(_reasons(report) if why else ())])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|^[-+#=]", r"\\\g<0>", text)


def _reasons(report: Support) -> Iterator[str]:
    for target, verdicts in telling_first(report):
        yield from ("", f"### {_escaped(target)}", "")
        for verdict in verdicts:
            links = [f"[source {n}](<{url}>)" for n, url in enumerate(verdict.sources, 1)]
            finding = f"- **{_escaped(verdict.component)}**: {verdict.status} ({verdict.basis})."
            yield " ".join([finding, _escaped(verdict.reason), *links])
            if verdict.porting:
                yield from (f"  {line}" for line in ("```text", *verdict.porting, "```"))
