"""Writing to stdout and stderr so that text from users, logs and files stays text."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from gfxctl.errors import Notice

if TYPE_CHECKING:
    from rich.console import Console

Message = tuple[str, str]  # a label, such as "warning", and its text

# Control characters, line separators and the marks that reorder text.
_ACTIVE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """One line of text with everything that a terminal would act on spelt out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> Console:
    """A rich console without markup. Importing rich is slow, so arch-list never calls this."""
    from rich.console import Console

    class RaisingConsole(Console):
        def on_broken_pipe(self) -> None:  # rich would exit 1, which means "no"
            raise BrokenPipeError

    return RaisingConsole(stderr=stderr, width=width(), markup=False, highlight=False, emoji=False)


def width() -> int:
    """The terminal's width, and 80 in a pipe unless COLUMNS is set."""
    import shutil

    is_known = sys.stdout.isatty() or "COLUMNS" in os.environ
    return max(40, shutil.get_terminal_size().columns) if is_known else 80


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """A paragraph as lines that fit; words and links are never broken."""
    import textwrap

    return textwrap.wrap(
        plain(text),
        width(),
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def say(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Write lines, to stdout unless `stream` is given."""
    (stream or sys.stdout).write("".join(f"{plain(line)}\n" for line in lines))


def tell(label: str, text: str) -> None:
    """A message on stderr: wrapped for a terminal, and one line for a log."""
    line = f"{label}: {text}"
    say(wrapped(line, hanging="  ") if sys.stderr.isatty() else [line], sys.stderr)


def tell_all(messages: Iterable[Message]) -> None:
    for label, text in messages:
        tell(label, text)


def tell_notice(label: str, notice: Notice) -> None:
    tell(label, f"{notice.message} {notice.hint}" if notice.hint else notice.message)
