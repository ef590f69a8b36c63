"""Writing other targets into a run, in the separator, quoting and layout that it has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gfxctl.lists.editing.styles import ListStyle
from gfxctl.lists.text.brackets import code_after, enclosing
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import Delimiter, NameRun, is_conjunction
from gfxctl.lists.text.tokens import NameToken, shown

_NARROWEST = 79  # a list that fills its lines is not wrapped sooner than this
_PART = 1 << 18  # characters
_BLANK_LINES = re.compile(r"(?m)^[ \t\r]*\n")


class Edit(NamedTuple):
    """`text` in place of what lies between two offsets."""

    start: int
    end: int
    text: str


@dataclass
class _Entry:
    id: str
    text: str
    gap: str | None = None  # before it, within its row
    is_new: bool = False


@dataclass
class _Row:
    """One line of a run. None stands for the lead or trail that the middle rows have."""

    entries: list[_Entry] = field(default_factory=list)
    above: str = ""  # whole lines: comments and blank ones
    lead: str | None = None
    trail: str | None = None
    comment: str = ""
    newline: str | None = None


def spliced(text: str, edits: Sequence[Edit]) -> Iterator[str]:
    """The text after the edits, which are in order. It comes in parts, to save memory."""
    position = 0
    for start, end, new in (*edits, Edit(len(text), len(text), "")):
        yield from (text[at : min(at + _PART, start)] for at in range(position, start, _PART))
        yield new
        position = end


def in_order(run: NameRun, ids: Sequence[str]) -> list[str]:
    """`ids` as the run would have them: those that stay in their order, with their repeats."""
    entries = [_Entry(item.id, "") for item in run.items]
    (row,) = _with([_Row(entries)], ids, run.items, one_a_row=False)
    return [entry.id for entry in row.entries]


def rewrite(
    document: Document, run: NameRun, ids: Sequence[str], style: ListStyle | None = None
) -> Edit:
    """The edit that puts `ids`, of which there is at least one, in place of the run.

    Entries that stay keep their bytes and their lines, and a new one follows the one before it in
    `ids`. `style` is needed when a run of one name gets more.
    """
    items = (run.items[0].unwrapped(),) if style and style.in_string else run.items
    lines = _RunLines(document, items, style)
    lines.hold(ids)
    if document.language == "python":
        lines.foot = _as_tuple(document, run, lines.foot, lines.count, style)
    new = lines.text(style.quote if style else "")
    # What stands before and after the run on its lines is part of the edit only if it changes.
    head, foot = document.before(items[0].start), document.after(items[-1].end)
    if new.startswith(head):
        new, head = new[len(head) :], ""
    while foot and new.endswith(foot[-1]):
        new, foot = new[:-1], foot[:-1]
    return Edit(items[0].start - len(head), items[-1].end + len(foot), new)


class _RunLines:
    """The lines of one run, taken apart into rows so that entries can come and go."""

    def __init__(self, document: Document, items: Sequence[NameToken], style: ListStyle | None):
        text, start, end = document.text, items[0].start, items[-1].end
        head, foot, rows = document.before(start), document.after(end), _rows(document, items)
        self._items, self._rows, self._head, self.foot = items, rows, head, foot
        self._gap, self._trail, self._lead = _gaps(rows, style)
        self._newline = rows[0].newline or _newline(text, start - len(head), end + len(foot))
        self._width = max(_NARROWEST, *map(len, (head + text[start:end] + foot).splitlines()))
        self._is_filled = len(rows) > 1 and bool(self._gap)
        self._below = self._conjunction = ""
        if (last := rows[-1].entries[-1]).gap and is_conjunction(last.gap):
            self._conjunction, last.gap = last.gap, None
            self._gap = self._gap or ", "
        if len(rows) > 1 or not self._gap:
            last_line = (head + text[start:end]).rpartition("\n")[2]
            self.foot, rows[-1].comment = _less_comment(document, last_line, foot, self._trail)
        # The comment that marks the list stays on the first row, whichever entry is there.
        self._mark = rows[0].comment if "gfxctl: list" in rows[0].comment else ""
        rows[0].comment = rows[0].comment.removeprefix(self._mark)
        is_go_map = document.path.endswith(".go") and not self._gap and self._trail.startswith(": ")
        self._is_lined_up = is_go_map and _is_lined_up(rows, self.foot)

    @property
    def count(self) -> int:
        return sum(len(row.entries) for row in self._rows)

    def hold(self, ids: Sequence[str]) -> None:
        rows = _with(self._rows, ids, self._items, one_a_row=not self._gap)
        self._rows, self._below = _without_empty(self._wrapped(rows) if self._is_filled else rows)
        # Comments whose entries have gone may end up outside the brackets. Blank lines do not.
        if self._head.strip() != self._lead.strip():
            self._rows[0].above = _BLANK_LINES.sub("", self._rows[0].above)
        if re.search(r"[\])}]", self.foot):
            self._below = _BLANK_LINES.sub("", self._below)
        if self._conjunction and len(last := self._rows[-1].entries) > 1:
            last[-1].gap = self._conjunction.lstrip(",") if self.count == 2 else self._conjunction

    def text(self, quote: str) -> str:
        """The whole lines, with `quote` round all the entries together."""
        first, last = self._rows[0], self._rows[-1]
        first.lead, last.trail = self._head + quote, quote + self.foot
        first.comment = self._mark + first.comment
        if self._is_lined_up:
            _line_up(self._rows, self._trail)
        text = "".join(
            row.above
            + (self._lead if row.lead is None else row.lead)
            + self._joined(row.entries)
            + (self._trail if row.trail is None else row.trail)
            + row.comment
            + ("" if row is last else row.newline or self._newline)
            for row in self._rows
        )
        below = self._below.removesuffix("\n").removesuffix("\r")
        return text + self._newline + below if self._below else text

    def _joined(self, entries: Sequence[_Entry]) -> str:
        return entries[0].text + "".join((e.gap or self._gap) + e.text for e in entries[1:])

    def _wrapped(self, rows: list[_Row]) -> list[_Row]:
        """New entries that do not fit on their line go on new ones below it."""
        result, width = [], self._width - len(self._trail.rstrip("\\ "))
        for number, row in enumerate(rows):
            room = width - len((row.lead or "") if number else self._head)
            moved: list[_Entry] = []
            while len(row.entries) > 1 and len(self._joined(row.entries)) > room:
                if not (new := [index for index, entry in enumerate(row.entries) if entry.is_new]):
                    break
                moved.insert(0, row.entries.pop(new[-1]))
            result.append(row)
            room = width - len(self._lead)
            for entry in moved:
                if result[-1] is row or len(self._joined([*result[-1].entries, entry])) > room:
                    result.append(_Row(lead=row.lead if number else None))
                result[-1].entries.append(entry)
        return result


def _newline(text: str, start: int, end: int) -> str:
    """For new lines beside the one from `start` to `end`. A file may have both kinds."""
    above = text[max(0, start - 3) : start]
    is_own = text[end : end + 1] in ("\r", "\n") and not above.rstrip("\r\n").endswith("\\")
    return "\r\n" if (text[end] == "\r" if is_own else above.endswith("\r\n")) else "\n"


def _less_comment(document: Document, before: str, foot: str, trail: str) -> tuple[str, str]:
    """What follows the last entry: the part that ends the list, and the entry's own comment."""
    line = before + foot
    cut = len(document.without_comment(line).rstrip()) - len(before)
    # A comment after the closing bracket is the list's, and nothing may follow a continuation mark.
    is_own = (
        cut >= 0 and not re.search(r"[\])]", foot[:cut]) and not trail.endswith(("\\", "`", "^"))
    )
    return (foot[:cut], foot[cut:]) if is_own else (foot, "")


def _as_tuple(
    document: Document, run: NameRun, foot: str, count: int, style: ListStyle | None
) -> str:
    """Python's tuple of one needs a comma, in brackets or not, which it loses as it grows."""
    tail, operator, lead = run.delimiter or Delimiter()
    start, end = run.start - len(lead), run.end + len(tail)
    is_listed = operator == "," and bool(run.items[0].wrap or lead) and count == 1
    if not (is_listed or (style and style.gap == ", ")) or document.open_quote(start) is not None:
        return foot
    earlier, later = document.code_before(start), code_after(document, end)
    is_bare = not earlier.endswith(",") and not enclosing(document, start)
    if document.in_comment(start) or not (is_bare or earlier.endswith("(")):
        return foot
    if is_listed:
        is_alone = later.startswith(")") or (is_bare and not later.startswith(","))
        return f"{foot[: len(tail)]},{foot[len(tail) :]}" if is_alone else foot
    return foot[1:] if foot.startswith(",)") or (is_bare and later == "," == foot[:1]) else foot


def _rows(document: Document, items: Sequence[NameToken]) -> list[_Row]:
    text, rows, previous = document.text, [_Row()], None
    for item in items:
        gap = text[previous.end : item.start] if previous else None
        if previous and gap and "\n" in gap:
            ending, _, rest = gap.partition("\n")
            row, before = rows[-1], document.before(previous.end)
            row.newline = "\r\n" if ending.endswith("\r") else "\n"
            line = before + ending.removesuffix("\r")
            cut = document.comment_start(line)
            cut = len(line[:cut].rstrip()) if cut < len(line) else cut
            row.trail, row.comment = line[len(before) : cut], line[cut:]
            above, newline, lead = rest.rpartition("\n")
            rows.append(_Row(above=above + newline, lead=lead))
            gap = None
        rows[-1].entries.append(_Entry(item.id, text[item.start : item.end], gap))
        previous = item
    return rows


def _gaps(rows: list[_Row], style: ListStyle | None) -> tuple[str, str, str]:
    """For new entries: the gap in a row (none if each has its own), and a row's end and start."""
    if style and "\n" in style.gap:
        trail, _, lead = style.gap.partition("\n")
        return "", trail, lead
    gaps = [entry.gap for row in rows for entry in row.entries if entry.gap]
    # The shortest, because a longer one lines up a column.
    inline = min((gap for gap in gaps if not is_conjunction(gap)), key=len, default="")
    if len(rows) == 1:
        return (style.gap if style else inline or ", "), "", ""
    return inline, rows[0].trail or "", rows[1].lead or ""


def _with(
    rows: list[_Row], ids: Sequence[str], items: Sequence[NameToken], one_a_row: bool
) -> list[_Row]:
    """The rows with the new entries, and without the old ones that go."""
    present, wanted = {item.id for item in items}, set(ids)
    following: dict[str | None, list[_Entry]] = {}
    anchor = None
    for each in ids:
        if each in present:
            anchor = each
        else:
            following.setdefault(anchor, []).append(_Entry(each, _spelt(each, items), is_new=True))
    result = []
    for row in rows:
        first = following.pop(None, [])
        kept = [entry for entry in row.entries if entry.id in wanted]
        if one_a_row:
            last = [new for entry in kept for new in following.pop(entry.id, [])]
            row.entries = kept
            result += [*(_Row([new]) for new in first), row, *(_Row([new]) for new in last)]
        else:
            row.entries = first + [e for old in kept for e in (old, *following.pop(old.id, []))]
            result.append(row)
    return result


def _spelt(target: str, items: Sequence[NameToken]) -> str:
    # In YAML, one entry with a suffix may be quoted among bare ones.
    model = next((item for item in items if bool(item.suffix) == (":" in target)), items[0])
    name, colon, suffix = target.partition(":")
    if model.wrap == "__":
        return f"__{name.replace('-', '_')}__"
    name = name.upper() if model.upper else shown(name)
    return f"{model.wrap}{name}{colon}{suffix}{model.wrap}"


def _is_lined_up(rows: list[_Row], foot: str) -> bool:
    trails = [row.trail or foot for row in rows]
    copies = [replace(row, trail=trail) for row, trail in zip(rows, trails, strict=True)]
    _line_up(copies, "")
    return [row.trail for row in copies] == trails


def _line_up(rows: list[_Row], trail: str) -> None:
    """As gofmt has a map: between blank lines, the values start in one column."""
    blocks: list[list[_Row]] = []
    for row in rows:
        if not blocks or _BLANK_LINES.search(row.above):
            blocks.append([])
        blocks[-1].append(row)
    for block in blocks:
        widest = max(len(row.entries[0].text) for row in block)
        for row in block:
            padding = " " * (widest - len(row.entries[0].text))
            row.trail = re.sub("^: +", f": {padding}", row.trail or trail)


def _without_empty(rows: list[_Row]) -> tuple[list[_Row], str]:
    """The rows that have entries, and the comment lines that are left over below them."""
    result, above = [], ""
    for row in rows:
        above += row.above
        if row.entries:
            result.append(replace(row, above=above))
            above = ""
    return result, above
