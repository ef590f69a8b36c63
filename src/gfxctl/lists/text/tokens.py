"""The names of targets exactly as a text writes them, with their quotes and suffixes."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import merge
from string import ascii_letters, digits
from typing import Any, NamedTuple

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
_WORD_CHARACTERS = frozenset(f"{ascii_letters}{digits}_")
_QUOTES = ('\\"', '"', "'", "``", "`", "**")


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


def find_tokens(text: str) -> list[NameToken]:
    return sorted(item for pattern in _NAMES for item in _items(text, pattern.finditer(text)))


class PackedTokens(Sequence[NameToken]):
    """What `find_tokens` finds, in four bytes for each. A token is made when it is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        found = (_items(text, pattern.finditer(text)) for pattern in _NAMES)
        self._starts = array("I", (item.start + len(item.wrap) for item in merge(*found)))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        text, start = self._text, self._starts[index]
        return next(_items(text, filter(None, (each.match(text, start) for each in _NAMES))))

    def index_from(self, offset: int) -> int:
        """The index of the first token whose name starts at `offset` or later."""
        return bisect_left(self._starts, offset)


def _items(text: str, matches: Iterator[re.Match[str]]) -> Iterator[NameToken]:
    for match in matches:
        start, end = match.span()
        if text[start - 2 : start] == "__" == text[end : end + 2]:
            wrap = "__"
            outside = text[start - 3 : start - 2] + text[end + 2 : end + 3]
            if re.search(r"\w", outside) and text[start - 4 : start - 2] != "-D":
                continue
        elif text[start - 1 : start] in _WORD_CHARACTERS or _GOES_ON.match(text, end):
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
