"""Findings as paragraphs. A command in backticks stays on one line, so that it can be copied."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

from gfxctl.output.terminal import console, plain, say, wrapped

_GLUE = "\ue000"  # stands for a space that must not break
_STYLES = {"error": "bold red", "warning": "bold yellow", "failed": "bold yellow", "ok": "green"}
_STYLES |= {"passed": "green"}
_STYLES |= {" yes": "green", " no": "red", " experimental": "yellow", " unknown": "cyan"}

# A line, and the word in it that is coloured by its meaning.
StyledLine = tuple[str, str | None]


def paragraph(text: str, indent: str, hanging: str | None = None) -> list[StyledLine]:
    glued = re.sub(r"`[^`]*`", lambda match: match[0].replace(" ", _GLUE), text)
    return [(line.replace(_GLUE, " "), None) for line in wrapped(glued, indent, hanging)]


def write(lines: Iterable[StyledLine]) -> None:
    if not sys.stdout.isatty():
        say(line for line, _ in lines)
        return
    from rich.text import Text

    out = console()
    for line, word in lines:
        text = Text(plain(line))
        if word and (start := text.plain.find(word)) >= 0:
            text.stylize(_STYLES.get(word, "bold"), start, start + len(word))
        out.print(text, soft_wrap=True)
