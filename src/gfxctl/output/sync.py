"""`sync` as text: what each place gains and loses and why, and under --check the diff."""

from __future__ import annotations

import os.path
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff
from itertools import count, islice

from gfxctl.output.annotations import annotation
from gfxctl.output.terminal import say, tell
from gfxctl.reports.sync import ListChange, Sync, SyncedFile
from gfxctl.run.context import Context
from gfxctl.wording import counted, joined


def show(report: Sync, context: Context, as_annotations: bool = False) -> None:
    if report.refusal:
        return
    for file in report.files:
        if as_annotations:
            path = os.path.relpath(report.folder / file.path).replace(os.sep, "/")
            say(_annotation(change, path, report.written) for change in file.changes)
            continue
        if not report.written:
            say(_diff(file))
        for change in file.changes:
            say([f"{change.path}:{change.line}: list {change.list}"])
            say(f"  {line}" for line in _reasons(change))
    dropped: dict[str, list[str]] = {}
    for each in report.dropped:
        dropped.setdefault(each.list, []).append(each.target)
    for name, targets in dropped.items():
        why = f"`gfxctl arch-list {name} --why` gives the reasons."
        tell("dropped", f"The data rules {joined(targets)} out of the list {name}. {why}")
    places, stale = counted(report.place_count, "place"), len(report.changes)
    if not stale:
        tell("in sync", f"{places}, with nothing to change")
    elif report.written:
        tell("synced", f"{stale} of {places}, in {counted(len(report.files), 'file')}")
    else:
        tell("out of sync", f"{stale} of {places}. Run `gfxctl sync` to write them.")


def _diff(file: SyncedFile) -> Iterator[str]:
    yield from (f"--- a/{file.path}", f"+++ b/{file.path}")
    gained = 0  # lines, by the hunks so far
    for hunk in file.hunks:
        old, new = map(_numbered, (hunk.old, hunk.new))
        for line in islice(unified_diff(old, new, n=1, lineterm=""), 2, None):
            if head := re.fullmatch(r"@@ -(\d+)(\S*) \+(\d+)(\S*) @@", line):
                before, after = (int(head[each]) + hunk.line - 1 for each in (1, 3))
                line = f"@@ -{before}{head[2]} +{after + gained}{head[4]} @@"
            yield line.partition("\n")[0]
        gained += len(new) - len(old)


def _numbered(text: str) -> list[str]:
    """difflib is quadratic in lines that repeat, so each that sync cannot touch gets its count."""
    lines = text.lstrip("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
    counts: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [line if "gfx" in line.lower() else f"{line}\n{next(counts[line])}" for line in lines]


def _reasons(change: ListChange) -> Iterator[str]:
    alike: dict[tuple[str, str], list[str]] = {}
    for each in change.reasons:
        verb = "gains" if each.target in change.added else "loses"
        alike.setdefault((verb, each.reason), []).append(each.target)
    return (f"{verb} {', '.join(names)}: {reason}" for (verb, reason), names in alike.items())


def _annotation(change: ListChange, path: str, written: bool) -> str:
    state = "was written." if written else "is out of sync. Run `gfxctl sync`."
    message = "\n".join((f"The list {change.list} {state}", *_reasons(change)))
    return annotation("notice" if written else "error", path, change.line, "gfxctl sync", message)
