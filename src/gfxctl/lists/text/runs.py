"""Runs of targets in any text: names that only a repeated joint holds apart.

A joint is what closes one entry, an operator, and what opens the next. In
`defined(__gfx90a__) || defined(__gfx942__)` those are `)`, `||` and `defined(`. What opens the
second entry must also stand before the first, so one rule covers flags, YAML sequences, chains of
comparisons and forms that we have never met.
"""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import Any, NamedTuple

from gfxctl.lists.text.brackets import enclosing
from gfxctl.lists.text.document import Document

_REST = (
    r"[0-9][0-9a-zA-Z]*"
    r"(?:(?:[-_][0-9]{1,2})?[-_]generic|[-_]strict|-(?:all|[di]gpu|dcgpu)\b)?"
    r"(?P<suffix>(?::[a-z]+[+-](?![a-z]{2})|:xnack|:sramecc)*)"
)
# One pattern for each spelling, because `re` is many times faster with a literal start.
_NAMES = [
    re.compile(f"gfx{_REST}"),
    re.compile(f"GFX{_REST}"),
    re.compile("amdgcnspirv(?P<suffix>)"),
]
_GOES_ON = re.compile(r"\w|[-.][a-zA-Z0-9]")
_QUOTES = ('\\"', '"', "'", "``", "`", "**")
# It takes all the space that there is, so a failed match does not try each shorter stretch.
_SPACE = r"(?:[ \t]|[\\`^]?\r?\n)*(?![ \t\r\n])"
_DELIMITER = re.compile(
    r"(?P<tail>(?:sv?|\*)?\)*[\"']?\)*(?::\s*(?:(?:struct\{\})?\{\}|[Tt]rue)|:(?=\s*case )"
    r"|(?:, \d\))? [=!]= (?:0|-1|[\w:]*npos)\)?|(?:</\w+>)+| \]\]?|\s?\}| (?:not )?in [\w.]+)?)"
    rf"(?P<space>{_SPACE}"
    r"(?P<operator>,\s+(?:and|or)(?=\s)|\|\||&&|\\*[;|]|[,/]|<br ?/?>"
    r"|(?:and|or|AND|OR|-or?|&)(?=\s)|)"
    rf"{_SPACE})(?P<lead>[^\n]{{0,80}})"
)
_SPLIT_STRING = re.compile(r"""([;, ]?)(["'])[ \t]*[+\\]?\r?\n\s*(?:\+ *)?\2([;, ]?)""")
_BLOCK_COMMENT = r"/\*(?:(?!\*/)[\s\S])*\*/"
_COMMENT_LINES = re.compile(rf"\n[ \t]*{_BLOCK_COMMENT}[ \t]*(?=\r?\n)")
_PADDING = re.compile("^: +")  # gofmt lines up a map's values
_CONJUNCTION = re.compile(r"(,\s+)?(and|or|&)")
LONGEST_DELIMITER = 1000
LONGEST_RUN = 10_000  # entries; a run is cut just after that


def shown(name: str) -> str:
    """A name as people write it, which for a family is gfx110X."""
    return re.sub(r"(?<=\d)x\b", "X", name)


class NameToken(NamedTuple):
    """A name as it stands in the text. `start` and `end` take in its quotes and underscores."""

    start: int
    end: int
    name: str  # as a target list spells it: gfx11-generic for __gfx11_generic__
    suffix: str
    wrap: str  # what stands on both sides of it: a quote, `__` or nothing
    upper: bool

    @property
    def id(self) -> str:
        return self.name + self.suffix

    @property
    def shown(self) -> str:
        return shown(self.id)

    def unwrapped(self) -> NameToken:
        size = len(self.wrap)
        return self._replace(start=self.start + size, end=self.end - size, wrap="")


class Delimiter(NamedTuple):
    tail: str
    operator: str
    lead: str


class NameRun(NamedTuple):
    items: tuple[NameToken, ...]
    delimiter: Delimiter | None  # None for a name that stands alone

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end

    @property
    def is_macros(self) -> bool:
        return self.items[0].wrap == "__"


def runs_of(document: Document, found: Sequence[NameToken], position: int = 0) -> Iterator[NameRun]:
    """A name in a comment between two entries does not end their run, and is not part of it."""
    while position < len(found):
        items, delimiter = [found[position]], None
        position += 1
        for ahead in range(position, min(len(found), position + LONGEST_RUN)):
            item = found[ahead]
            if item.start - items[-1].end > LONGEST_DELIMITER:
                break
            if link := _link(document, items[-1], item, delimiter):
                items[-1], item, delimiter = link
                items.append(item)
                position = ahead + 1
            elif not document.in_comment(item.start) or document.in_comment(items[-1].start):
                break
        yield NameRun(tuple(items), delimiter)


def _in_line_comment(document: Document, item: NameToken) -> bool:
    before = document.before(item.start)
    return document.comment_start(before) < len(before)


def find_tokens(text: str) -> list[NameToken]:
    return sorted(item for pattern in _NAMES for item in _items(text, pattern.finditer(text)))


class PackedTokens(Sequence[NameToken]):
    """What `find_items` finds, in four bytes for each. An item is made when it is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        found = (_items(text, pattern.finditer(text)) for pattern in _NAMES)
        self.starts = array("I", (item.start + len(item.wrap) for item in merge(*found)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        text, start = self._text, self.starts[index]
        return next(_items(text, filter(None, (each.match(text, start) for each in _NAMES))))


def index_from(items: Sequence[NameToken], offset: int) -> int:
    """Of the first item whose name starts at `offset` or later."""
    if isinstance(items, PackedTokens):
        return bisect_left(items.starts, offset)
    return bisect_left(items, offset, key=lambda item: item.start + len(item.wrap))


def _items(text: str, matches: Iterator[re.Match[str]]) -> Iterator[NameToken]:
    for match in matches:
        start, end = match.span()
        if text[start - 2 : start] == "__" == text[end : end + 2]:
            wrap = "__"
            outside = text[start - 3 : start - 2] + text[end + 2 : end + 3]
            if re.search(r"\w", outside) and text[start - 4 : start - 2] != "-D":
                continue
        elif (start and _is_word(text[start - 1])) or _GOES_ON.match(text, end):
            continue
        else:
            wrap = ""
            for quote in _QUOTES:
                if text.startswith(quote, end) and text.endswith(quote, 0, start):
                    wrap = quote
                    break
        name = text[start : match.start("suffix")].lower().replace("_", "-")
        upper = text[start] == "G"
        yield NameToken(start - len(wrap), end + len(wrap), name, match["suffix"], wrap, upper)


def _is_word(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


def is_conjunction(gap: str) -> bool:
    """Whether this is the "and" before the last entry of a sentence's list."""
    return _CONJUNCTION.fullmatch(gap.strip()) is not None


def in_one_array(document: Document, last: NameToken, later: NameToken) -> bool:
    """Whether only #if lines, or entries that are no targets, part the ends of two runs."""
    if later.start - last.end > LONGEST_DELIMITER or "__" in (last.wrap, later.wrap):
        return False
    between = document.text[last.end : later.start]
    if document.language == "cmake" and re.fullmatch(r'([\s";]|#.*\n|\$\{\w+\})+', between):
        return True  # a command's arguments make one list, however they are quoted
    bullet = document.before(last.start)
    if bullet.strip() == "-" and document.before(later.start) == bullet:
        first, *lines = between.split("\n")
        return not _code(document, first) and all(
            line.startswith(bullet) or not _code(document, line) for line in lines
        )
    if not last.wrap:
        return bool(re.fullmatch(r"([;,] ?)([\w${}()-]+\1)+|( \$[{(]\w+[})])+ ", between))
    code = re.sub(rf"""{_BLOCK_COMMENT}|(#|//).*|"[^"\n]*"|'[^'\n]*'|\$\{{\w+\}}""", "", between)
    return bool(re.fullmatch(r"\s*,[\s,]*", code))


def _link(
    document: Document, first: NameToken, second: NameToken, so_far: Delimiter | None
) -> tuple[NameToken, NameToken, Delimiter] | None:
    """The two names and their joint, if they are neighbours in one run."""
    text = document.text
    if text.find("\n", first.end, second.start) >= 0:
        split = _SPLIT_STRING.fullmatch(text, first.unwrapped().end, second.unwrapped().start)
        if split and len(split[1] + split[3]) == 1:
            delimiter = Delimiter("", (split[1] + split[3]).strip(), "")
            if so_far in (None, delimiter):
                return first.unwrapped(), second.unwrapped(), delimiter
    found = _delimiter(document, first, second)
    if found and not found.lead and not found.tail and is_conjunction(found.operator):
        if second.wrap in ('"', "'") and document.language != "prose":
            return None  # two different tests, one that ends in a name and one that starts with one
        found = found._replace(operator=",")
    return (first, second, found) if found and so_far in (None, found) else None


def _delimiter(document: Document, first: NameToken, second: NameToken) -> Delimiter | None:
    text = document.text
    gap = text[first.end : second.start]
    if document.in_block_comment(first.start) != document.in_block_comment(second.start):
        return None
    if "\n" in gap:
        *ended, last = _COMMENT_LINES.sub("", gap).split("\n")
        if _in_line_comment(document, first) or _in_line_comment(document, second):
            return None
        # What closes the first entry may hold a quote, so comments are sought in the whole line.
        before = document.before(first.end)
        ended[0] = (before + ended[0])[len(before) : document.comment_start(before + ended[0])]
        kept = [line for line in ended[1:] if not line.strip() or _code(document, line)]
        gap = "\n".join([ended[0].rstrip(), *kept, last])
    elif _in_line_comment(document, first) != _in_line_comment(document, second):
        return None
    match = _DELIMITER.fullmatch(gap)
    if not match or not match["space"] or (first.wrap == "__") != (second.wrap == "__"):
        return None
    tail, operator, lead = _PADDING.sub(": ", match["tail"]), match["operator"], match["lead"]
    before, after = document.before(first.start), _PADDING.sub(": ", document.after(second.end))
    if not before.endswith(lead) or not after.startswith(tail):
        return None
    if lead and before.endswith(f"!{lead}"):
        return None
    if any(tail.count(end) + lead.count(end) != lead.count(start) for start, end in ("()", "[]")):
        return None  # the two are not in the same brackets
    if operator == ";" and first.wrap and document.language != "cmake":
        return None  # it ends a statement
    # The key of a mapping's next entry is no neighbour; but a colon also ends a `case` of Go.
    is_key = re.match(r"\s*:(?!:)|\s*=[^=]", after) and (
        "\n" in gap or "{" in before or before.rstrip().endswith(":")
    )
    if is_key and not tail and not lead and operator in ("", ",") and not _in_case(document, first):
        return None
    if not operator and "\n" in gap:
        continued = re.search(r"[\\`^]\r?\n", gap)
        if lead and not continued and not lead.startswith("--") and before != last:
            return None
        in_block = lead.startswith(("- ", "* ")) or (not lead and document.language == "cmake")
        if not in_block and re.search(r"\n\s*\n", gap) and not _in_words(document, first):
            return None
    elif not operator and lead and not (lead.lstrip("\"'")[:1] == "-" or tail == ")" != lead):
        return None
    return Delimiter(tail, operator, lead)


def _in_words(document: Document, item: NameToken) -> bool:
    """Whether it is in an array that has no commas, as a shell's and Nix's are."""
    if document.language in ("prose", "python") or not (bracket := enclosing(document, item.start)):
        return False
    return bracket.heading.endswith(("=", "@") if bracket.character == "(" else "= ")


def _in_case(document: Document, item: NameToken) -> bool:
    earlier = document.text[max(0, item.start - 400) : item.start]
    return re.search(r"\b(case|if|elif)\s[^:{}]*$", earlier) is not None


def _code(document: Document, line: str) -> str:
    return line[: document.comment_start(line)].strip()
