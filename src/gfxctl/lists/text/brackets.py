"""The brackets round a place in a file, and the code that follows that place."""

from __future__ import annotations

import re
from typing import NamedTuple

from gfxctl.lists.text.document import CONDITIONAL, Document

_SIGHT = 4000  # characters that are searched in each direction, which keeps the time linear
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|(?<![^\WbfrBFR])'(?:[^'\\]|\\.)*'""")
_BRACKETS = re.compile(r"[()\[\]{}]")
_INNER_COMMENT = re.compile(r"/\*.*?\*/")


class Bracket(NamedTuple):
    offset: int
    character: str
    heading: str  # the code that leads up to it

    @property
    def is_applied(self) -> bool:
        """Whether it follows a name or a value, as the brackets of a call or an index do."""
        return bool(re.search(r"[\w)\]>]$", self.heading[-1:])) and self.character != "{"


def without_strings(line: str) -> str:
    """The line at its own length, with nothing between the quotes of each string."""
    return _STRING.sub(lambda string: f'"{" " * (len(string[0]) - 2)}"', line)


def code_in(document: Document, line: str) -> str:
    """The line less its comment. A line of the preprocessor's conditions is no code."""
    if document.language == "c" and CONDITIONAL.match(line):
        return ""
    return document.without_comment(line)


def enclosing(document: Document, offset: int) -> Bracket | None:
    """The innermost bracket that is open at `offset`."""
    text, depth, end, floor = document.text, 0, offset, max(0, offset - _SIGHT)
    while end >= floor:
        start = max(floor, text.rfind("\n", floor, end) + 1)
        if _BRACKETS.search(text, start, end):
            line = text[start:end]
            code = without_strings(line if end == offset else code_in(document, line))
            for match in reversed([*_BRACKETS.finditer(code)]):
                depth += 1 if match[0] in ")]}" else -1
                if depth < 0:
                    at = start + match.start()
                    spaced = " " if text[at - 1 : at].isspace() else ""
                    return Bracket(at, match[0], document.code_before(at)[-200:] + spaced)
        end = start - 1
    return None


def code_after(document: Document, offset: int) -> str:
    """The rest of the line, or else the next line that has code."""
    first, *others = document.text[offset : offset + _SIGHT].split("\n")
    rest = document.code_from(offset, first)
    for line in (rest, *others):
        code = line if line is rest else code_in(document, line)
        if code := _INNER_COMMENT.sub("", code).strip(" \t\r\\"):
            return code
    return ""
