"""The last guard of an edit: a Python, JSON or TOML file that parsed must still parse."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import tomli

from gfxctl.lists.editing.rewrite import Edit, spliced
from gfxctl.lists.text.document import Document

# Python's parser takes some hundred bytes of memory for each that it reads.
_PARSED_WHOLE = 128 << 10
_PARSERS: dict[str, Callable[[str], object]] = {
    "py": ast.parse,
    "pyi": ast.parse,
    "json": json.loads,
    "toml": tomli.loads,
}
# What one logical line of Python may need round it to be a program.
_FRAMES = (
    *("%s", "%s pass", "%s\ndef f(): pass", "%s\n case 0: pass"),
    *("if 0: pass\n%s", "if 0: pass\n%s pass", "match 0:\n %s", "match 0:\n %s pass"),
)
_TOKEN = re.compile(
    r"""(?s)("{3}|'{3})[^\\]*?(?:\\.[^\\]*?)*?\1|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|"""
    r"""'[^'\\\n]*(?:\\.[^'\\\n]*)*'|#[^\n]*|\\\r?\n|(?P<mark>[()\[\]{},\n])"""
)


def still_parses(document: Document, edits: Sequence[Edit]) -> bool:
    """`edits` are in order. Of a large file, only the entries that hold them are parsed."""
    text, parse = document.text, _PARSERS.get(document.path.rpartition(".")[2].lower())
    if not parse or not edits:
        return True
    if len(text) <= _PARSED_WHOLE:
        return _parses(parse, "".join(spliced(text, edits))) or not _parses(parse, text)
    for edit, head, foot in _surroundings(text, edits):
        old, new = (
            (head + each + foot).strip() for each in (text[edit.start : edit.end], edit.text)
        )
        if len(old) > _PARSED_WHOLE:
            return False
        frames = (frame for frame in _FRAMES if _parses(parse, frame % old))
        if (frame := next(frames, None)) and not _parses(parse, frame % new):
            return False
    return True


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Bytes that are not UTF-8 are right in a file that declares another encoding.
            parse(text.lstrip("\ufeff").encode("utf-8", "replace").decode())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


@dataclass(slots=True)
class _Extent:
    """An entry between commas, or outside all brackets a logical line."""

    start: int
    end: int


def _surroundings(text: str, edits: Sequence[Edit]) -> Iterator[tuple[Edit, str, str]]:
    """Each edit with its logical line's text before and after, less the other entries."""
    for edit, levels in _nesting(text, edits):
        inner = [*levels[1::2], _Extent(edit.start, edit.end)]
        heads, feet = [], []
        for entry, within in zip(levels[::2], inner, strict=True):
            heads.append(text[entry.start : within.start][-_PARSED_WHOLE:])
            feet.append(text[within.end : entry.end][:_PARSED_WHOLE].removesuffix(","))
        yield edit, "".join(heads), "".join(reversed(feet))


def _nesting(text: str, edits: Sequence[Edit]) -> list[tuple[Edit, list[_Extent]]]:
    """What holds each edit, from the outside in: its line, a bracket's contents, an entry, ..."""
    stack, size = [_Extent(0, len(text))], len(text)
    held: list[tuple[Edit, list[_Extent]]] = []
    pending, quiet_until = list(reversed(edits)), 0
    for token in _TOKEN.finditer(text):
        if not (mark := token["mark"]):
            continue
        at = token.start()
        while pending and pending[-1].start <= at:
            quiet_until = pending[-1].end
            held.append((pending.pop(), stack.copy()))
        if at < quiet_until:
            continue
        if mark in "([{":
            stack += (_Extent(at + 1, size), _Extent(at + 1, size))
        elif mark == ("," if len(stack) > 1 else "\n"):
            stack[-1].end = at + 1
            stack[-1] = _Extent(at + 1, size)
            if not pending and len(stack) == 1:
                break
        elif mark in ")]}" and len(stack) > 1:
            stack.pop().end = stack.pop().end = at
    return [*held, *((edit, stack) for edit in pending)]
