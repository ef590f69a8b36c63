"""`recommend` as text. stdout has a package's command alone, or the way for a program."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TextIO

from gfxctl.output.origins import tell_implicit
from gfxctl.output.terminal import say, wrapped
from gfxctl.reports.recommend import Recommend
from gfxctl.run.context import Context


def show(report: Recommend, context: Context, *, why: bool) -> None:
    tell_implicit(context)
    if report.is_program:
        _show_way(report, why)
        return
    say(_explanation(report, why), sys.stderr)
    if report.command:
        say(report.command.split("\n"))


def _show_way(report: Recommend, why: bool) -> None:
    """Without steps, the summary is the error that follows."""
    out = sys.stdout if report.steps else sys.stderr
    steps = (_text(step, f"{n}. ", "   ", out) for n, step in enumerate(report.steps, 1))
    blocks = (
        _text(report.summary, "", "", out) if report.steps else [],
        [line for step in steps for line in step],
        list(_alternatives(report, out, cited=why)),
        list(_items("Keep in mind:", report.conditions, out)),
    )
    say([line for block in blocks if block for line in ("", *block)][1:], out)
    sys.stdout.flush()
    reasons = _standings(report, why, "") if why or report.refusal else ()
    say([*reasons, *_ending(report, why)], sys.stderr)


def _explanation(report: Recommend, why: bool) -> Iterator[str]:
    err = sys.stderr
    if report.command:
        yield from _text(report.summary, "", "", err)
    yield from _standings(report, why, "  " if report.command else "")
    before = takewhile(lambda step: f"\n{report.command}" not in step, report.steps)
    yield from _items("Before you install:", (*report.conditions, *before), err)
    yield from _alternatives(report, err, cited=True)
    yield from _ending(report, why)
    if report.command and err.isatty():
        yield ""


def _standings(report: Recommend, why: bool, indent: str) -> Iterator[str]:
    for each in report.targets:
        name = f"{', '.join(each.products)} ({each.target})" if each.products else each.target
        yield from _text(f"{name}: {each.standing}. {each.reason}", indent, "    ", sys.stderr)
        is_bad = each.standing == "broken"
        yield from (f"    {source}" for source in each.sources if why or is_bad)


def _alternatives(report: Recommend, stream: TextIO, *, cited: bool) -> Iterator[str]:
    ways = (
        "\n".join(filter(None, (way.text, way.command, *(way.sources[:1] if cited else ()))))
        for way in report.alternatives
    )
    return _items("Other ways:", list(ways), stream)


def _ending(report: Recommend, why: bool) -> Iterator[str]:
    yield from _items("Sources:", report.sources if why else (), sys.stderr)
    checked = "This was checked against the index. " if report.checked_online else ""
    more = "" if why else " --why gives its sources."
    yield f"{checked}The data is from {report.data_date}.{more}"


def _items(title: str, items: Sequence[str], stream: TextIO) -> Iterator[str]:
    if items:
        yield title
    for item in items:
        yield from _text(item, "  - ", "    ", stream)


def _text(text: str, indent: str, hanging: str, stream: TextIO) -> list[str]:
    """The first line is wrapped for a terminal. The others are to be copied, and stay whole."""
    sentence, *lines = text.split("\n")
    first = wrapped(sentence, indent, hanging) if stream.isatty() else [indent + sentence]
    return [*first, *(f"{hanging}  {line}" for line in lines)]
