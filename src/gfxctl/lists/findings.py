"""What lint reports, and how a finding that repeats is reported once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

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
    folds_widely: bool = field(default=False, metadata={"json": False})
    source: str = field(default="", metadata={"json": False})  # the text of its line


class Complaint(NamedTuple):
    """The words of a finding. One that is not certain can only be a warning."""

    message: str
    fix: str
    is_certain: bool = False


def warning_on(
    document: Document, span: tuple[int, int], code: LintCode, names: Iterable[str], why: Complaint
) -> ListFinding:
    place = document.path, span[0], tuple(names)
    return ListFinding(code, "warning", why.message, *place, why.fix, span[1], span=span)


def folded(findings: Sequence[ListFinding]) -> list[ListFinding]:
    """A warning goes into an earlier one of its code that has all its targets. Each error stays."""
    files = Counter(kind for kind, _ in {((e.code, e.targets), e.path) for e in findings})
    kept: dict[ListFinding, dict[Repeat, None]] = {}
    firsts: dict[object, list[ListFinding]] = {}
    for each in findings:
        folds_widely = each.folds_widely or files[each.code, each.targets] > _FEW_FILES
        peers = firsts.setdefault((each.code, folds_widely or each.path), [])
        wider = (peer for peer in peers[:_MOST_KINDS] if {*each.targets} <= {*peer.targets})
        if each.severity == "warning" and (first := next(wider, None)):
            if (each.path, each.line) != (first.path, first.line):
                kept[first][Repeat(each.path, each.line)] = None
        else:
            if each.severity == "warning":
                peers.append(each)
            kept[each] = {}
    return [replace(each, also=tuple(repeats)) for each, repeats in kept.items()]


def folded_by_text(findings: Sequence[ListFinding]) -> Iterator[ListFinding]:
    """For --add and --retire: a test suite may choose its GPUs by one line in a hundred files."""
    alike: dict[object, list[ListFinding]] = {}
    for number, each in enumerate(findings):
        alike.setdefault(each.source.strip() if each.folds_widely else number, []).append(each)
    for first, *others in alike.values():
        also = (repeat for e in others for repeat in (Repeat(e.path, e.line), *e.also))
        yield replace(first, also=(*first.also, *also))
