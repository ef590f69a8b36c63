"""C++ text as preprocessing tokens: https://eel.is/c++draft/lex.phases, phases 2 and 3."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate, islice, repeat
from operator import sub
from typing import NamedTuple

_SPLICE = re.compile(r"\\[ \t]*\n")
# A literal ends at a quote after an even number of backslashes, or else with its line.
_STRING = r'"[^\n]*?(?:(?<!\\)(?:\\\\)*"|(?=\n)|\Z)'
_CHARACTER = _STRING[1:].replace('"', "'")
_COMMENT_OR_LITERAL = re.compile(
    rf"""
    //[^\n]* | /\*.*?(?:\*/|\Z)
    | "(?:(?<=\bR")|(?<=\b[uUL]R")|(?<=\bu8R"))(?P<raw>[^\s()\\]{{0,16}})\(.*?(?:\)(?P=raw)"|\Z)
    | {_STRING}
    | '(?:(?<![0-9a-fA-F]')|(?<=\bu8')){_CHARACTER}  # after a digit it separates digits
    """,
    re.VERBOSE | re.DOTALL,
)
_TOKEN = re.compile(
    rf"""
    \s* (?: [A-Za-z_][\w$]* | [(),;\[\]{{}}] | (?:[^\W\d]|\$)[\w$]*
    | (?:-?[0-9][\w.]*,\s*){{32,4096}}  # a stretch of a generated table is one token
    | \.?[0-9](?:[eEpP][-+]|'?[\w.])*
    | {_STRING} | '{_CHARACTER}
    | \#\# | :: | -> | \.\.\. | && | \|\| | << | >> | [-+*/%&|^<>=!]= | \S )
    """,
    re.VERBOSE,
)
_LITERAL = re.compile(rf"{_STRING}|'(?<![0-9a-fA-F]'){_CHARACTER}")
WORD = re.compile(r"\b[^\W\d]\w*")
RAW_NEWLINE = "\v"
_RAW = str.maketrans({"\n": RAW_NEWLINE, '"': " ", "\\": " "})


class Token(NamedTuple):
    text: str
    offset: int  # for a token of a macro's body, that of the macro's use
    via: str | None = None  # the macro, as the code names it, that gave this token
    doubt: str | None = None  # a macro of uncertain definition that it came through
    hidden: frozenset[str] = frozenset()  # the macros that must not expand again


_NONE = frozenset[str]()
# From all its fields, in a third of the time that Token() takes.
new_token: Callable[[Iterable[object]], Token] = partial(tuple.__new__, Token)


def is_name(text: str) -> bool:
    """An empty text, which stands for the end of the tokens, is none."""
    return text[:1].isalpha() or text[:1] in ("_", "$")


def join_lines(text: str) -> tuple[str, list[int]]:
    """The text without its line continuations, and the offsets at which they were."""
    parts = _SPLICE.split(text)
    return "".join(parts), list(accumulate(map(len, parts[:-1])))


def blank_comments(text: str) -> str:
    """The text, just as long, with spaces for comments and a plain string for each raw one."""
    return _COMMENT_OR_LITERAL.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] == "/":
        return " " * len(text)
    if match["raw"] is None:
        return text
    margin = len(match["raw"]) + 1
    return f'"{text[margin + 1 : -margin - 1].translate(_RAW).center(len(text) - 2)}"'


def blank_strings(text: str) -> str:
    """The text, just as long, with nothing between quotes."""
    return _LITERAL.sub(lambda match: '"'.ljust(len(match[0]) - 1) + '"'[: len(match[0]) - 1], text)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """In steps that each run in C, as most of a scan's tokens come from here."""
    spaced = _TOKEN.findall(text[start:end].rstrip())
    texts = list(map(str.lstrip, spaced))
    ends = islice(accumulate(map(len, spaced), initial=start), 1, None)
    offsets = map(sub, ends, map(len, texts))
    fields = zip(texts, offsets, repeat(None), repeat(None), repeat(_NONE), strict=False)
    return list(map(new_token, fields))
