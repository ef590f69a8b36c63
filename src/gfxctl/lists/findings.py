"""What lint reports."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from gfxctl.findings import LineFinding
from gfxctl.lists.text.document import Document

LintCode = Literal[
    "unknown-target",
    "duplicate-target",
    "retired-target",
    "unbuildable-target",
    "refused-list",
    "missing-target",
    "lists-disagree",
    "prefix-test",
    "treats-differently",
    "names-retired",
]
CODES: tuple[LintCode, ...] = get_args(LintCode)

_FEW_FILES = 3  # up to here, the same fault in a build list is named in each file
_MOST_KINDS = 200  # of one code that later findings are compared with, to keep the time linear
_SILENCER = re.compile(r"gfxctl: ?ignore\b(?:\[([^\]\n]*)\])?")


@dataclass(frozen=True)
class Repeat:
    path: str
    line: int


@dataclass(frozen=True)
class ListFinding(LineFinding):
    FIRST_KEYS = ("code", "severity", "path", "line", "targets")

    code: LintCode
    severity: Literal["error", "warning"]
    fix: str
    end_line: int
    edit: Literal["made", "possible", "manual"] | None = None  # with --add and --retire
    also: tuple[Repeat, ...] = ()  # the other places of which the same holds
    # The lines of its list or statement, on which a comment may silence it.
    span: tuple[int, int] = field(default=(0, 0), metadata={"json": False})
    # Whether its repeats in other files fold into it, as well as those in its own.
    is_habit: bool = field(default=False, metadata={"json": False})
    source: str = field(default="", metadata={"json": False})  # the text of its line


def folded(findings: Sequence[ListFinding]) -> list[ListFinding]:
    """A warning goes into an earlier one of its code that has all its targets. Each error stays."""
    files = Counter(kind for kind, _ in {((e.code, e.targets), e.path) for e in findings})
    kept: dict[ListFinding, dict[Repeat, None]] = {}
    firsts: dict[object, list[ListFinding]] = {}
    for each in findings:
        is_habit = each.is_habit or files[each.code, each.targets] > _FEW_FILES
        peers = firsts.setdefault((each.code, is_habit or each.path), [])
        wider = (peer for peer in peers[:_MOST_KINDS] if {*each.targets} <= {*peer.targets})
        if each.severity == "warning" and (first := next(wider, None)):
            if (each.path, each.line) != (first.path, first.line):
                kept[first][Repeat(each.path, each.line)] = None
        else:
            peers += [each] * (each.severity == "warning")
            kept[each] = {}
    return [replace(each, also=tuple(repeats)) for each, repeats in kept.items()]


def is_silenced(
    finding: ListFinding, document: Document, ignored: Callable[[str], Collection[str]]
) -> bool:
    """`ignored` gives what the config silences for a path."""
    words = {*ignored(finding.path), *silenced(document, *finding.span)}
    return finding.code in words or words.issuperset(finding.targets)


def silenced(document: Document, first: int, last: int) -> set[str]:
    """The codes and targets silenced on those lines, or by a comment alone on the line above."""
    if not document.addresses_us:
        return set()
    above = document.lines(first - 1, first - 1) if first > 1 else ""
    own_line = re.match(r"\W*(rem\s+)?gfxctl:", above, re.IGNORECASE)
    words: set[str] = set()
    for match in _SILENCER.finditer(above * bool(own_line) + document.lines(first, last)):
        words.update(re.findall(r"[\w-]+", match[1].lower()) if match[1] else CODES)
    return words
