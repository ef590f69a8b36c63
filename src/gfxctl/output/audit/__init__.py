"""`audit` as text: a table of files for each input, then what is missing and what changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gfxctl.output.audit.answers import changes, groups, per_target, shortfalls
from gfxctl.output.audit.files import tables
from gfxctl.output.terminal import say, wrapped
from gfxctl.reports.audit import Audit
from gfxctl.run.context import Context
from gfxctl.wording import counted


def show(report: Audit, context: Context) -> None:
    blocks = _table_alone if report.table and report.groups else _everything
    say(
        [line for block in map(list, blocks(report, context)) if block for line in ("", *block)][1:]
    )


def _table_alone(report: Audit, context: Context) -> list[Iterable[str]]:
    """With the failures that no cell can show."""
    return [
        groups(report, context),
        shortfalls("Missing:", [item for item in report.missing if not item.input], report),
        shortfalls("Forbidden:", report.unwanted, report),
        _other_failures(report),
    ]


def _everything(report: Audit, context: Context) -> list[Iterable[str]]:
    return [
        *tables(report.files, report.verbose),
        _account(report) if report.verbose else (),
        changes(report) if report.baseline is not None else (),
        per_target(report),
        shortfalls("Missing:", report.missing, report),
        shortfalls("Forbidden:", report.unwanted, report),
        shortfalls("Cannot tell:", report.undecided, report),
        groups(report, context),
        _conclusion(report, context),
    ]


def _account(report: Audit) -> Iterator[str]:
    yield f"Read {counted(report.read, 'binary file')}{', and ignored:' if report.ignored else '.'}"
    for each in report.ignored:
        yield from wrapped(each.reason, f"  {each.count:>7,}  ", " " * 11)


def _conclusion(report: Audit, context: Context) -> Iterator[str]:
    is_sure = not (report.failed or report.undecided or report.unreadable or context.doubt)
    if report.by_file and is_sure:
        yield "Each file has what was stated for it."
    elif report.required and is_sure:
        yield from wrapped(f"Nothing required is missing: {' '.join(report.required)}")
    if report.forbidden and is_sure and not report.by_file:
        yield from wrapped(f"Nothing forbidden is there: {' '.join(report.forbidden)}")
    yield from _other_failures(report)


def _other_failures(report: Audit) -> Iterator[str]:
    if "fail-on-loss" in report.failed:
        yield f"{counted(sum(bool(each.lost) for each in report.changes), 'file')} lost a target."
    if "fail-on-no-code" in report.failed:
        yield "Without GPU code:"
        yield from (f"  {path}" for path in report.without_code)
