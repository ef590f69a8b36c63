"""Writing other targets into a run, in the separator, quoting and layout that it has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gfxctl.lists.editing.styles import ListStyle
from gfxctl.lists.text.brackets import code_after, enclosing
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameRun, NameToken, is_conjunction, shown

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
    `ids`. `growth` is needed when a run of one name gets more.
    """
    text, items = document.text, run.items
    if style and style.in_string:
        items = (items[0].unwrapped(),)
    start, end = items[0].start, items[-1].end
    head, foot = old_head, old_foot = document.before(start), document.after(end)
    rows = _rows(document, items)
    inline, trail, lead = _gaps(rows, style)
    newline = rows[0].newline or _newline(text, start - len(head), end + len(foot))
    width = max(_NARROWEST, *map(len, (head + text[start:end] + foot).splitlines()))
    is_filled = len(rows) > 1 and inline is not None
    conjunction = None
    if (last := rows[-1].entries[-1]).gap and is_conjunction(last.gap):
        conjunction, last.gap = last.gap, None
        inline = inline or ", "
    if lead is not None:
        last_line = (head + text[start:end]).rpartition("\n")[2]
        foot, rows[-1].comment = _less_comment(document, last_line, foot, trail or "")
    mark = rows[0].comment if "gfxctl: list" in rows[0].comment else ""  # it stays on the first row
    rows[0].comment = rows[0].comment.removeprefix(mark)
    is_go_map = document.path.endswith(".go") and inline is None and (trail or "").startswith(": ")
    is_lined_up = is_go_map and _is_lined_up(rows, foot)

    rows = _with(rows, ids, items, one_a_row=inline is None)
    if is_filled:
        rows = _wrapped(rows, width, len(head), inline or "", lead or "", trail or "")
    rows, below = _without_empty(rows)
    # Comments whose entries have gone may end up outside the list's brackets. Blank lines do not.
    if head.strip() != (lead or "").strip():
        rows[0].above = _BLANK_LINES.sub("", rows[0].above)
    if re.search(r"[\])}]", foot):
        below = _BLANK_LINES.sub("", below)
    count = sum(len(row.entries) for row in rows)
    if conjunction and len(rows[-1].entries) > 1:
        rows[-1].entries[-1].gap = conjunction.lstrip(",") if count == 2 else conjunction
    if document.language == "python":
        foot = _as_tuple(document, run, foot, count, style)
    if style:
        head, foot = head + style.quote, style.quote + foot
    rows[0].lead, rows[0].comment, rows[-1].trail = head, mark + rows[0].comment, foot
    if is_lined_up:
        _line_up(rows, trail or "")
    new = "".join(
        row.above
        + (row.lead if row.lead is not None else lead or "")
        + _joined(row.entries, inline or "")
        + (row.trail if row.trail is not None else trail or "")
        + row.comment
        + ((row.newline or newline) if row is not rows[-1] else "")
        for row in rows
    )
    if below:
        new += newline + below.removesuffix("\n").removesuffix("\r")
    # What stands before and after the run on its lines is part of the edit only if it changes.
    if new.startswith(old_head):
        new, old_head = new[len(old_head) :], ""
    if new.endswith(old_foot):
        new, old_foot = new[: len(new) - len(old_foot)], ""
    while old_foot and new.endswith(old_foot[-1]):
        new, old_foot = new[:-1], old_foot[:-1]
    return Edit(start - len(old_head), end + len(old_foot), new)


def _newline(text: str, start: int, end: int) -> str:
    """For new lines beside the one from `start` to `end`. A file may have both kinds."""
    above = text[max(0, start - 3) : start]
    is_own = text[end : end + 1] in ("\r", "\n") and not above.rstrip("\r\n").endswith("\\")
    return "\r\n" if (text[end] == "\r" if is_own else above.endswith("\r\n")) else "\n"


def _less_comment(document: Document, before: str, foot: str, trail: str) -> tuple[str, str]:
    """What follows the last entry: the part that ends the list, and the entry's own comment."""
    line = before + foot
    cut = len(line[: document.comment_start(line)].rstrip()) - len(before)
    # A comment after the closing bracket is the list's, and nothing may follow a continuation mark.
    is_own = (
        cut >= 0 and not re.search(r"[\])]", foot[:cut]) and not trail.endswith(("\\", "`", "^"))
    )
    return (foot[:cut], foot[cut:]) if is_own else (foot, "")


def _as_tuple(
    document: Document, run: NameRun, foot: str, count: int, style: ListStyle | None
) -> str:
    """Python's tuple of one needs a comma, in brackets or not, which it loses as it grows."""
    tail, operator, lead = run.delimiter or ("", "", "")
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
        return foot[: len(tail)] + "," * is_alone + foot[len(tail) :]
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


def _gaps(rows: list[_Row], style: ListStyle | None) -> tuple[str | None, str | None, str | None]:
    """What a new entry gets: the gap within a row, and the end and the start of a row."""
    if style and "\n" in style.gap:
        trail, _, lead = style.gap.partition("\n")
        return None, trail, lead
    gaps = [entry.gap for row in rows for entry in row.entries if entry.gap]
    # The shortest, because a longer one lines up a column.
    inline = min((gap for gap in gaps if not is_conjunction(gap)), key=len, default=None)
    if len(rows) == 1:
        return (style.gap if style else inline or ", "), None, None
    return inline, rows[0].trail, rows[1].lead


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


def _joined(entries: Sequence[_Entry], inline: str) -> str:
    return entries[0].text + "".join((entry.gap or inline) + entry.text for entry in entries[1:])


def _wrapped(
    rows: list[_Row], width: int, head: int, inline: str, lead: str, trail: str
) -> list[_Row]:
    """New entries that do not fit on their line go on new ones below it."""
    result = []
    for number, row in enumerate(rows):
        room = width - len(trail.rstrip("\\ ")) - (len(row.lead or "") if number else head)
        moved: list[_Entry] = []
        while len(row.entries) > 1 and len(_joined(row.entries, inline)) > room:
            if not (new := [index for index, entry in enumerate(row.entries) if entry.is_new]):
                break
            moved.insert(0, row.entries.pop(new[-1]))
        result.append(row)
        room = width - len(trail.rstrip("\\ ")) - len(lead)
        for entry in moved:
            if result[-1] is row or len(_joined([*result[-1].entries, entry], inline)) > room:
                result.append(_Row(lead=row.lead if number else None))
            result[-1].entries.append(entry)
    return result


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
