"""Finding the run that an anchor or a mark leads to, and choosing an anchor for a run."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.lists.editing.anchor_scope import LINES_APART, scope_of
from gfxctl.lists.text.brackets import code_in
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameRun, runs_of
from gfxctl.wording import quoted

_LONG_ANCHOR = 60
_FEW_ANCHORS = 30  # up to here, a search for each is quicker than one search for all
_EMPTY = re.compile(r"""(?:["']?[ \t]*[:=])?[ \t]*(?:\[\s*\]|""|'')[ \t\r]*(?:[,)\n]|\Z)""")
_OPENERS = re.compile(r"""[ \t:="'`\[({]*""")
_MARK = re.compile(r"gfxctl: ?list +([A-Za-z](?:[\w.-]*\w)?)")
_OPENS_COMMENT = re.compile(r"(?i)(?:^|\s)(#+|//+|/\*+|<!--|\.\.|--|;+|::|rem)\s*$")


class AnchoredRun(NamedTuple):
    run: NameRun
    is_firm: bool  # if not, the anchor only stands near the run


class PlaceFinder:
    """The places of one file. `anchors` are all that will be sought."""

    def __init__(self, document: Document, anchors: Collection[str]) -> None:
        self._document = document
        self._ends = _occurrences(document.text, {n for each in anchors for n in _needles(each)})

    def after(self, anchor: str, skip: int = 0) -> AnchoredRun:
        """The first run after `anchor` and `skip` others, if it is the anchor's own."""
        document, end = self._document, self._end_of(anchor)
        runs = _runs_from(document, end)
        # After an empty list, the next run is some other list's.
        first = None if _EMPTY.match(document.text, end) else next(runs, None)
        run = next(islice(runs, skip - 1, None), None) if skip else first
        if not first or not run:
            raise InputError(
                "no-such-place",
                f"No target follows {quoted(anchor)} in {document.path}.",
                "Write one or two targets there, so that sync can see how the list is laid out.",
            )
        if (scope := scope_of(document, end, first.start)) == "none":
            raise InputError(
                "no-such-place",
                f"No target follows {quoted(anchor)} in {document.place(end - 1)}. "
                f"The next list, on line {document.line(first.start)}, belongs to something else.",
                "Write one or two targets there, or set `after` to text just before the list.",
            )
        is_own = "\n" not in document.text[first.end : run.start]
        is_firm = scope == "firm" and (is_own or scope_of(document, end, run.start) == "firm")
        return AnchoredRun(run, is_firm)

    def _end_of(self, anchor: str) -> int:
        document = self._document
        if not (ends := sorted({end for each in _needles(anchor) for end in self._ends[each]})):
            raise InputError(
                "no-such-place",
                f"{document.path} does not contain {quoted(anchor)}.",
                "Set `after` to text that stands just before the list, exactly as the file has it.",
            )
        if len(ends) > 1:
            first, second = (document.line(end - 1) for end in ends[:2])
            raise InputError(
                "ambiguous-place",
                f"{document.path} contains {quoted(anchor)} twice, on lines {first} and {second}.",
                "Make `after` longer, or use text further up that occurs only once.",
            )
        return ends[0]


def marks_in(document: Document) -> dict[str, list[int]]:
    """The offsets of the comments `gfxctl: list NAME`, by name."""
    found: dict[str, list[int]] = {}
    for match in _MARK.finditer(document.text):
        at = match.start()
        if _OPENS_COMMENT.search(document.before(at)) and document.open_quote(at) is None:
            found.setdefault(match[1].lower(), []).append(at)
    return found


def marked_run(document: Document, offset: int) -> NameRun:
    """The run on the line of the mark at `offset`, or else the one that the next line opens."""
    before = document.before(offset)
    is_trailing = bool(_OPENS_COMMENT.sub("", before).strip())
    start = offset - len(before) if is_trailing else offset + len(document.after(offset))
    run = next(_runs_from(document, start), None)
    if run and run.start - start < LINES_APART * _LONG_ANCHOR:
        *above, own = document.text[start : run.start].split("\n")
        opening, *others = [code for e in above if (code := code_in(document, e)).strip()] or [""]
        own = own.removesuffix(run.lead) if run.delimiter else re.sub(r"[\w=-]+$", "", own)
        is_next = not opening or not re.search(r"\w", "".join((*others, own)))
        end = document.text.find(opening, start) + len(opening) - len(opening.lstrip()) + 1
        index = document.tokens.index_from(run.start)
        is_whole = not index or next(runs_of(document, document.tokens, index - 1)).end <= run.start
        if is_next and is_whole and (not opening or scope_of(document, end, run.start) == "firm"):
            return run
    raise InputError(
        "no-such-place",
        f"No list starts at the mark in {document.place(offset)}.",
        "Put the comment on the list's first line, or alone on the line above that.",
    )


def _runs_from(document: Document, offset: int) -> Iterator[NameRun]:
    """A remark such as "gfx950 needs ROCm 7" is no list, unless `offset` leads right to it."""
    runs = runs_of(document, document.tokens, document.tokens.index_from(offset))
    return (run for run in runs if not _is_mention(document, run, offset))


def accepts(document: Document, run: NameRun, after: str, skip: int = 0) -> bool:
    """Whether sync takes that anchor to this run, with no doubt that the run is the anchor's own.

    `obstacle` says whether it could then write the run.
    """
    try:
        found = PlaceFinder(document, [after]).after(after, skip)
    except InputError:
        return False
    return found.is_firm and found.run.items == run.items


def _is_mention(document: Document, run: NameRun, anchor_end: int) -> bool:
    if _OPENERS.fullmatch(document.text, anchor_end, max(anchor_end, run.start)):
        return False
    if document.in_comment(run.start):
        return len(run.items) == 1 or not document.in_comment(anchor_end - 1)
    return len(run.items) == 1 and bool(re.search(r"\w[-/]$", document.before(run.start)))


def _needles(anchor: str) -> set[str]:
    """Git may have changed the file's line ends."""
    return {plain := anchor.replace("\r\n", "\n"), plain.replace("\n", "\r\n")}


def _occurrences(text: str, needles: Collection[str]) -> dict[str, list[int]]:
    """Where the first two occurrences of each end. Many are sought in one pass."""
    ends: dict[str, list[int]] = {needle: [] for needle in needles}
    if len(needles) <= _FEW_ANCHORS:
        for needle, found in ends.items():
            start = -1
            while len(found) < 2 and (start := text.find(needle, start + 1)) >= 0:
                found.append(start + len(needle))
        return ends
    lengths, start = {len(needle) for needle in needles}, -1
    pattern = re.compile(_any_of(sorted(needle[:_LONG_ANCHOR] for needle in needles)))
    while match := pattern.search(text, start + 1):
        start = match.start()
        for needle in ends.keys() & {text[start : start + length] for length in lengths}:
            if len(ends[needle]) < 2:
                ends[needle].append(start + len(needle))
    return ends


def _any_of(texts: Sequence[str]) -> str:
    """A pattern that matches where one of these sorted texts starts. It is a trie."""
    common = os.path.commonprefix(texts)  # noqa: RUF071 (they are not paths)
    if common == texts[0]:
        return re.escape(common)
    branches = groupby((each[len(common) :] for each in texts), key=lambda rest: rest[0])
    return f"{re.escape(common)}(?:{'|'.join(_any_of([*rests]) for _, rests in branches)})"


def anchor_of(document: Document, run: NameRun, floor: int) -> str | None:
    """Text that sync `accepts` for this run. It starts at `floor` or later, after other lists."""
    for candidate in _candidates(document, run.items[0].unwrapped().start, floor):
        is_printable = re.sub("[\n\t]", "", candidate).isprintable()
        if is_printable and accepts(document, run, candidate):
            return candidate
    return None


def _candidates(document: Document, start: int, floor: int) -> Iterator[str]:
    """The nearest lines first, and then more and more of them together."""
    text = document.text[max(floor, start - 4000) : start].lstrip("\ufeff").replace("\r\n", "\n")
    if floor:  # what closes the list before it may change with that list
        text = re.sub(r"^[^\w\n]*", "", text)
    # What opens the first entry changes with the entry, so it is no part of an anchor.
    lines = re.sub(r"""(\\?["'`]+|__|\*\*)$""", "", text).split("\n")[-LINES_APART:]
    worded = [line.strip() for line in reversed(lines) if re.search(r"\w", line)]
    code = [line for line in worded if document.comment_start(line) > 0]
    if len(lines) > 1 and len(lines[-1]) <= _LONG_ANCHOR and re.search(r"\w", lines[-1]):
        yield lines[-1].strip()
        yield "\n" + lines[-1].rstrip()  # its indent may tell it from the others
    for line in (*code[:8], *worded):
        if len(line) > _LONG_ANCHOR:
            yield line[-_LONG_ANCHOR:].partition(" ")[2] or line[-_LONG_ANCHOR:]
        yield line
    for count in range(2, len(lines) + 1):
        if joined := "\n".join(lines[-count:]).strip():
            yield joined
