"""`support` on a terminal: the matrix in blocks that fit its width, and the reasons."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from gfxctl.data.model import Status
from gfxctl.output.origins import describe
from gfxctl.output.support.matrix import (
    PROGRAMS_NOTE,
    Cell,
    Row,
    column_names,
    legend,
    rows,
    telling_first,
)
from gfxctl.output.terminal import console, plain, width, wrapped
from gfxctl.reports.support import Support
from gfxctl.run.context import Context

_STYLES: dict[Status | None, str] = {
    "supported": "green",
    "experimental": "yellow",
    "unsupported": "red",
    "unknown": "cyan",
    None: "",
}


def show(report: Support, context: Context, *, whole: bool, why: bool) -> None:
    names = [plain(name) for name in column_names(report)]
    table = rows(report, whole)
    origins = describe(context)
    lines = [*_dim(origins[:1].upper() + origins[1:]), *_matrix(names, table)]
    notes = [legend(table), "" if why else "--why gives reasons and sources"]
    lines += [Text(), *_dim("; ".join(filter(None, notes)))] if any(notes) else []
    lines += _dim(PROGRAMS_NOTE) if report.programs else []
    if why:
        lines += _reasons(report)
    console().print(Text("\n").join(lines), soft_wrap=True)


def _dim(paragraph: str) -> list[Text]:
    return [Text(line, "dim") for line in wrapped(paragraph)]


def _matrix(names: list[str], table: list[Row]) -> Iterator[Text]:
    blocks = _blocks(names, table)
    if len(blocks) > 1:  # many targets and few components read better turned on their side
        labels = [row.short or row.label for row in table]
        turned = [Row("", name, [row.cells[i] for row in table]) for i, name in enumerate(names)]
        if len(turned_blocks := _blocks(labels, turned)) == 1:
            names, table, blocks = labels, turned, turned_blocks
    for block in blocks:
        yield from _block(names, table, block)


def _blocks(headings: Sequence[str], table: Sequence[Row]) -> list[dict[int, int]]:
    """The columns, each with its width, split into runs that fit on a line."""
    label = max(len(row.label) for row in table)
    blocks: list[dict[int, int]] = []
    room = 0
    for index, heading in enumerate(headings):
        needed = max(len(heading), *(len(plain(row.cells[index].text)) for row in table))
        if needed + 1 > room:
            blocks.append({})
            room = width() - label - 1
        blocks[-1][index] = needed
        room -= needed + 1
    return blocks


def _block(
    headings: Sequence[str], table: Sequence[Row], columns: dict[int, int]
) -> Iterator[Text]:
    label_width = max(len(row.label) for row in table)
    spare = width() - label_width - 1 - sum(columns.values())
    gap = " " * (2 if spare >= 2 * len(columns) else 1)

    def line(label: str, cells: Sequence[Cell], style: str = "") -> Text:
        text = Text(label.ljust(label_width + 1), style)
        for index, size in columns.items():
            text.append(gap + plain(cells[index].text).ljust(size), _STYLES[cells[index].status])
        text.rstrip()
        return text

    yield Text()
    yield line("", [Cell(heading) for heading in headings], "bold")
    for section, members in groupby(table, lambda row: row.section):
        if section:
            rule = label_width + 1 + sum(size + len(gap) for size in columns.values())
            yield Text.assemble((section, "bold"), (" ".ljust(rule - len(section), "-"), "dim"))
        yield from (line(row.label, row.cells) for row in members)


def _reasons(report: Support) -> Iterator[Text]:
    for target, verdicts in telling_first(report):
        yield Text()
        yield Text(plain(target), "bold")
        for verdict in verdicts:
            name = " ".join(filter(None, (verdict.component, verdict.version)))
            status = (verdict.status, _STYLES[verdict.status])
            yield Text.assemble(f"  {name}: ", status, f" ({verdict.basis})")
            yield from map(Text, wrapped(verdict.reason, "    "))
            yield from (Text(f"    {plain(line)}") for line in verdict.porting)
            yield from (Text(f"    {source}", "dim") for source in verdict.sources)
