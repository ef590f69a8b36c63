"""The lines that edits change, as a diff shows them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gfxctl.lists.editing.rewrite import Edit, spliced
from gfxctl.lists.text.document import Document


class Hunk(NamedTuple):
    """Whole lines before and after, with one more above and below."""

    line: int
    old: str
    new: str


def hunks_of(document: Document, edits: Sequence[Edit]) -> list[Hunk]:
    """`edits` are in order."""
    text = document.text
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        start, end, group = groups.pop() if groups else (0, -1, [])
        if edit.start > end or not group:
            above = text.rfind("\n", 0, max(0, text.rfind("\n", 0, edit.start))) + 1
            if above > end:
                groups += [(start, end, group)] if group else []
                start, group = above, []
        if end < len(text) and (not group or text.find("\n", edit.end, end - 1) < 0):
            end = edit.end
            for _ in range(2):
                end = text.find("\n", end) + 1 or len(text)
        group.append(Edit(edit.start - start, edit.end - start, edit.text))
        groups.append((start, end, group))
    return [
        Hunk(document.line(start), text[start:end], "".join(spliced(text[start:end], group)))
        for start, end, group in groups
    ]
