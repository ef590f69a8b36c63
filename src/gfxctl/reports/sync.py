"""Writing the named lists into the project's files."""

from __future__ import annotations

import ast
import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.errors import EXIT_NO, EXIT_YES, InputError, Notice, Warn
from gfxctl.lists import checkout
from gfxctl.lists.document import Document
from gfxctl.lists.facts import families_in
from gfxctl.lists.places import locate, obstacle, rewritten, sequel, wanted_ids
from gfxctl.lists.runs import Run, find_items, shown
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.list_config import Place, words_of
from gfxctl.run.named_lists import NamedLists, Resolved, why_absent
from gfxctl.run.writing import Change, write_all
from gfxctl.target import processor_of
from gfxctl.wording import quoted


@dataclass(frozen=True)
class Reason:
    target: str
    reason: str


@dataclass(frozen=True)
class ListChange:
    list: str
    path: str  # from the config's folder
    line: int
    added: tuple[str, ...]
    removed: tuple[str, ...]
    reasons: tuple[Reason, ...]


class FileChange(NamedTuple):
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Sync(Report):
    changes: tuple[ListChange, ...]
    place_count: int
    written: bool
    files: tuple[FileChange, ...] = field(default=(), metadata={"json": False})
    folder: Path = field(default=Path(), metadata={"json": False})
    refusal: Notice | None = field(default=None, metadata={"json": False})

    @property
    def exit_code(self) -> int:
        return EXIT_NO if self.refusal or (self.changes and not self.written) else EXIT_YES

    @property
    def error(self) -> Notice | None:
        return self.refusal


class _Job(NamedTuple):
    resolved: Resolved
    place: Place


def sync(inquiry: Inquiry, check: bool) -> Sync:
    """Every file is worked out before the first is written."""
    config = inquiry.inputs.config
    placed = [each for each in config.lists.values() if each.places]
    if not config.path or not placed:
        raise InputError(
            "no-lists",
            f"{config.path} has no list with a place (`in`)."
            if config.path
            else "There is no config.",
            "`gfxctl lint --draft` prints one that adopts this project's lists.",
        )
    folder = Path(os.path.realpath(config.path.absolute().parent))
    lists = NamedLists(config, inquiry.catalog, inquiry.warn)
    by_file: dict[Path, list[_Job]] = {}
    count = sum(len(each.places) for each in placed)
    for definition in placed:
        resolved = lists.resolve(definition.name)
        if refusal := _refusal(resolved):
            return Sync((), count, False, refusal=refusal)
        for place in definition.places:
            path = _inside(folder, place.file, definition.name)
            by_file.setdefault(path, []).append(_Job(resolved, place))
    changes: list[ListChange] = []
    files: dict[Path, FileChange] = {}
    for path, jobs in by_file.items():
        name = path.relative_to(folder).as_posix()
        document = Document(name, _read(path, name, jobs[0].resolved.definition.name))
        text, found = _synced(document, jobs, inquiry.catalog, inquiry.warn)
        changes += found
        if found:
            files[path] = FileChange(name, document.text, text)
    if not check:
        _write(files)
    return Sync(tuple(changes), count, bool(files) and not check, tuple(files.values()), folder)


def _refusal(resolved: Resolved) -> Notice | None:
    name, sifted = resolved.definition.name, resolved.sifted
    if sifted.misspelt:
        message = f"The list {name} has a name that its build refuses, so no file was changed."
        return Notice("refused-spelling", message, sifted.misspelt[0].reason)
    if sifted.kept:
        return None
    reason = next(filter(None, (why_absent(resolved, each) for each in resolved.origins)), "")
    return Notice(
        "empty-list",
        f"The list {name} is empty at ROCm {resolved.versions.rocm}, so no file was changed. "
        f"{reason}".rstrip(),
        "Builds take an empty list for their own defaults. Choose other targets or versions.",
    )


def _inside(folder: Path, file: str, name: str) -> Path:
    path = Path(os.path.realpath(folder / file))
    if not path.is_relative_to(folder) or ".git" in path.relative_to(folder).parts:
        raise InputError(
            "outside-project",
            f"lists.{name}: {quoted(file, 200)} is outside the project in {folder}.",
            "sync writes only below the config's folder, and follows no link out of it.",
        )
    return path


def _read(path: Path, file: str, name: str) -> str:
    try:
        text = checkout.read_text(path)
        problem = "is not a text file" if os.path.lexists(path) else "does not exist"
    except checkout.Unreadable as error:
        text, problem = None, str(error)
    if text is None:
        hint = "`file` is a path from the config's folder, to a file in UTF-8."
        raise InputError("bad-place", f"lists.{name}: {quoted(file, 200)} {problem}.", hint)
    return text


def _located(document: Document, jobs: Sequence[_Job]) -> Iterator[tuple[Run, _Job]]:
    items = find_items(document.text)
    for job in jobs:
        try:
            yield locate(document, items, job.place.after, job.place.skip), job
        except InputError as error:
            message = f"lists.{job.resolved.definition.name}: {error.message}"
            raise InputError(error.code, message, error.hint) from None


def _synced(
    document: Document, jobs: Sequence[_Job], catalog: Catalog, warn: Warn
) -> tuple[str, list[ListChange]]:
    families = families_in(catalog)
    located = sorted(_located(document, jobs), key=lambda pair: pair[0].start)
    for (run, one), (later, other) in pairwise(located):
        if later.start < run.end:
            raise InputError(
                "shared-place",
                f"lists.{one.resolved.definition.name} and lists.{other.resolved.definition.name} "
                f"both lead to {document.path}:{document.line(later.start)}.",
                "Remove one place, or change its `after`.",
            )
    items, starts = find_items(document.text), {run.start for run, _ in located}
    current, changes, wanted = document, [], {}
    for run, job in reversed(located):  # from the end, so that the other runs stay where they are
        resolved, line = job.resolved, document.line(run.start)
        name, targets = resolved.definition.name, [str(each) for each in resolved.targets]
        if why := obstacle(document, run, families):
            message = f"lists.{name}: {document.path}:{line} cannot be written, because {why}."
            raise InputError(
                "bad-place", message, "Make it a plain row of targets, or drop the place."
            )
        ids = wanted_ids(run, targets, families, words_of(resolved.definition.targets))
        wanted[job.place] = set(ids)
        if (rest := sequel(document, items, run)) and rest.start not in starts:
            _tell_of_rest(document, name, rest, ids, warn)
        own = list(dict.fromkeys(item.id for item in run.items))
        if set(own) != set(ids):
            text = rewritten(current, run, ids, job.place.separator, warn)
            current = Document(document.path, text)
            added, removed = [i for i in ids if i not in own], [i for i in own if i not in ids]
            reasons = [_reason(resolved, each, families, each in added) for each in added + removed]
            added, removed = ([*map(shown, each)] for each in (added, removed))
            changes.append(
                ListChange(name, document.path, line, (*added,), (*removed,), (*reasons,))
            )
    if changes:
        _read_back(current, jobs, wanted)
        if not _parses(current) and _parses(document):
            raise InputError(
                "bad-place",
                f"No file was changed, because the new {document.path} would no longer parse.",
                "One of its places is no plain row of targets. Rewrite it as one, or drop it.",
            )
    return current.text, changes[::-1]


def _tell_of_rest(document: Document, name: str, rest: Run, ids: Sequence[str], warn: Warn) -> None:
    """A place ends where something else interrupts its targets, which is easy to overlook."""
    message = (
        f"lists.{name}: the list goes on at {document.path}:{document.line(rest.start)}, after "
        "something that is no target, and sync writes only the part before that."
    )
    hint = "Put the targets together, or give the other part a list of its own."
    if any(item.id in ids for item in rest.items):
        raise InputError("split-place", message, hint)
    warn(Notice("split-place", message, hint))


def _read_back(document: Document, jobs: Sequence[_Job], wanted: Mapping[Place, set[str]]) -> None:
    """The next run must find every place again, with just what this one wrote."""
    try:
        wrong = [
            job
            for run, job in _located(document, jobs)
            if {item.id for item in run.items} != wanted[job.place]
        ]
        problem = f"lists.{wrong[0].resolved.definition.name} would not read back." if wrong else ""
    except InputError as error:
        problem = error.message
    if problem:
        raise InputError(
            "unstable-place",
            f"No file was changed, because the new {document.path} could not be synced again: "
            f"{problem}",
            "Choose an `after` that holds no target, and keep other names apart from the list.",
        )


def _parses(document: Document) -> bool:
    """A last guard for the languages that Python itself can read. True for the others."""
    parsers: dict[str, Callable[[str], object]] = {"py": ast.parse, "json": json.loads}
    parse = parsers.get(document.path.rpartition(".")[2], str)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            parse(document.text.lstrip("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _reason(
    resolved: Resolved, name: str, families: Mapping[str, Sequence[str]], added: bool
) -> Reason:
    definition = resolved.definition
    held = {each.processor for each in resolved.targets}
    processors = families.get(name, [processor_of(name)])
    if added:
        origin = resolved.origins[processors[0]]
        source = "names it" if processors[0] in origin.lower() else f"has it through {origin}"
        passes = (
            f", and {' and '.join(definition.components) or 'the compiler'} does not rule it out"
        )
        at = f"{passes} at ROCm {resolved.versions.rocm}" * (processors[0] not in resolved.exempt)
        return Reason(shown(name), f"The list {definition.name} {source}{at}.")
    if not (gone := [each for each in processors if each not in held]):
        return Reason(name, f"The list {definition.name} spells it with other suffixes.")
    why = (
        why_absent(resolved, gone[0])
        or f"It is not among the targets of the list {definition.name}."
    )
    return Reason(shown(name), f"Its member {gone[0]} goes. {why}" if name in families else why)


def _write(files: Mapping[Path, FileChange]) -> None:
    changes = [Change(path, *map(checkout.encoded, each[1:])) for path, each in files.items()]
    write_all(changes, "Check its folder's permissions and the free space.")
