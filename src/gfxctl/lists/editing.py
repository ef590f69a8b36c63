"""Edits of lists: making one that can be vouched for, and applying several to a file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.document import Document
from gfxctl.lists.places import obstacle, rewritten
from gfxctl.lists.runs import Item, Run


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edit_of(
    document: Document,
    items: Sequence[Item],
    run: Run,
    ids: Sequence[str],
    families: Collection[str],
    separator: str | None = None,
    warn: Warn | None = None,
) -> Edit:
    def refuse(*notices: Notice) -> None:
        raise InputError(notices[0].code, notices[0].message, notices[0].hint)

    if why := obstacle(document, run, families):
        where = f"{document.path}:{document.line(run.start)}"
        raise InputError("bad-place", f"{where} cannot be written, because {why}.")
    old, new = document.text, rewritten(document, run, ids, separator, warn or refuse)
    start = run.start if old[: run.start] == new[: run.start] else 0
    end = next(n for n in range(run.end, len(old) + 1) if new.endswith(old[n:]))
    return Edit(start, end, new[start : len(new) - len(old) + end])


def edited(document: Document, edits: Iterable[Edit]) -> str:
    parts, position = [], 0
    for edit in sorted(edits):
        parts += (document.text[position : edit.start], edit.text)
        position = edit.end
    return "".join((*parts, document.text[position:]))
