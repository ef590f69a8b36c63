"""One file that named lists are written into: its places, and what sync would make of it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.editing.edits import checked, edit_of
from gfxctl.lists.editing.hunks import Hunk, hunks_of
from gfxctl.lists.editing.pieces import neighbours
from gfxctl.lists.editing.places import PlaceFinder, marked_run, marks_in
from gfxctl.lists.editing.rewrite import Edit, spliced
from gfxctl.lists.editing.spelling import wanted_ids
from gfxctl.lists.facts import families_in
from gfxctl.lists.text import checkout
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameRun
from gfxctl.lists.text.tokens import NameToken
from gfxctl.run.config.keys import Config
from gfxctl.run.config.list_config import ListPlace, words_of
from gfxctl.run.config.named_lists import ResolvedList
from gfxctl.run.writing import FileWrite
from gfxctl.wording import quoted

ResolvedPlaces = list[tuple[ResolvedList, ListPlace]]


class BrokenPlace(NamedTuple):
    name: str  # the list's
    file: str
    notice: Notice


class PlaceState(NamedTuple):
    resolved: ResolvedList
    path: str
    line: int
    held: Sequence[str]
    wanted: Sequence[str]

    @property
    def name(self) -> str:
        return self.resolved.name

    @property
    def is_stale(self) -> bool:
        return set(self.held) != set(self.wanted)


class _Found(NamedTuple):
    name: str  # the list's
    place: ListPlace
    run: NameRun
    is_firm: bool


def synced_runs(config: Config, path: str, document: Document, warn: Warn) -> list[tuple[int, str]]:
    """Where each run that sync writes starts, with its list. `path` is from the config's folder."""
    places = [
        (str(definition.name), place)
        for definition in config.lists.values()
        for place in definition.places
        if place.file == path or posixpath.normpath(place.file) == path
    ]
    # A place that cannot be found is only a warning here, because `sync` is the one to refuse it.
    found = _find(document, places, lambda name, notice: warn(of_list(name, notice)))
    return sorted((each.run.start, each.name) for each in found)


def of_list(name: str, notice: Notice) -> Notice:
    return Notice(notice.code, f"lists.{name}: {notice.message}", notice.hint)


def _find(
    document: Document, places: Sequence[tuple[str, ListPlace]], fail: Callable[[str, Notice], None]
) -> Iterator[_Found]:
    """The runs that each list's places lead to. `fail` is told of those that lead to none."""
    finder = PlaceFinder(document, {place.after for _, place in places if place.after})
    marks = marks_in(document) if any(not place.after for _, place in places) else {}
    for name, place in places:
        if not place.after and name not in marks:
            message = f"{document.path} has no comment `gfxctl: list {name}`."
            hint = "Put one on the line above the list, or give the place an `after`."
            fail(name, Notice("no-such-place", message, hint))
        for mark in [None] if place.after else marks.get(name, []):
            try:
                if mark is None:
                    yield _Found(name, place, *finder.after(place.after, place.skip))
                else:
                    yield _Found(name, place, marked_run(document, mark), True)
            except InputError as error:
                fail(name, error.notice)


class ListFile:
    """Making one reads the file and works out its new text. Nothing is written."""

    def __init__(self, path: Path, name: str, places: ResolvedPlaces, catalog: Catalog) -> None:
        self.name = name  # the path from the config's folder
        self.states: list[PlaceState] = []  # in the order of the file
        self.broken: list[BrokenPlace] = []
        self.warnings: list[Notice] = []
        self.hunks: list[Hunk] = []
        self.change: FileWrite | None = None
        self._catalog, self._families = catalog, families_in(catalog)
        self._lists = {resolved.name: resolved for resolved, _ in places}
        self._places = [(resolved.name, place) for resolved, place in places]
        try:
            self.change = self._changed(path)
        except InputError as error:
            self.broken += (BrokenPlace(each, name, error.notice) for each in self._lists)
        if self.change:
            self._read_back(Document(name, checkout.decoded(self.change.new)))

    def _changed(self, path: Path) -> FileWrite | None:
        document = Document(self.name, _read(path, self.name))
        edits = [*self._edits(document)]
        if self.broken or not edits:
            return None
        edits = checked(document, edits)
        self.hunks = hunks_of(document, edits)
        old, new = (map(checkout.encoded, spliced(document.text, each)) for each in ((), edits))
        return FileWrite(path, b"".join(old), b"".join(new))

    def _break(self, name: str, notice: Notice) -> None:
        self.broken.append(BrokenPlace(name, self.name, notice))

    def _located(self, document: Document) -> list[_Found]:
        """The places that can be found, in the order of the file. The others are noted."""
        apart: list[_Found] = []
        for each in sorted(_find(document, self._places, self._break), key=lambda e: e.run.start):
            if apart and each.run.start < apart[-1].run.end:
                where = document.place(each.run.start)
                message = f"This place and one of lists.{apart[-1].name} both lead to {where}."
                hint = "Remove one place, or change its `after`."
                self._break(each.name, Notice("shared-place", message, hint))
            else:
                apart.append(each)
        return apart

    def _edits(self, document: Document) -> Iterator[Edit]:
        located = self._located(document)
        starts = {found.run.items[0].unwrapped().start for found in located}
        for name, place, run, is_firm in located:
            resolved = self._lists[name]
            targets = [str(each) for each in resolved.targets]
            spelt = words_of(resolved.definition.targets)
            ids = wanted_ids(run, targets, self._families, spelt, self._settings_of)
            held = [*dict.fromkeys(item.id for item in run.items)]
            state = PlaceState(resolved, self.name, document.line(run.start), held, ids)
            self.states.append(state)
            later = neighbours(document, run, 1)
            try:
                if rest := [*takewhile(lambda item: item.unwrapped().start not in starts, later)]:
                    self._tell_of_rest(state, document.line(rest[0].start), rest)
                if state.is_stale and not is_firm:
                    self._tell_of_loose_anchor(state, place)
                edit = edit_of(document, run, ids, self._families, place.separator, self._warn)
                if state.is_stale:
                    yield edit
            except InputError as error:
                self._break(name, error.notice)
        self._tell_of_unused_marks(document)

    def _settings_of(self, name: str) -> Sequence[str]:
        processor = self._catalog.processors.get(name)
        return processor.suffixes if processor else ()

    def _warn(self, *notices: Notice) -> None:
        self.warnings += notices

    def _tell_of_rest(self, state: PlaceState, line: int, rest: Sequence[NameToken]) -> None:
        """A place ends where something else interrupts its targets, which is easy to overlook."""
        message = (
            f"the list goes on at {self.name}:{line}, after something that is no target or with "
            "another separator, and sync writes only the part before that."
        )
        hint = "Put the targets together, or give the other part a list of its own."
        if any(item.id in state.wanted for item in rest):
            raise InputError("split-place", message, hint)
        self._warn(Notice("split-place", f"lists.{state.name}: {message}", hint))

    def _tell_of_loose_anchor(self, state: PlaceState, place: ListPlace) -> None:
        """If the anchor's own list has gone, this is the next one along."""
        message = f"{quoted(place.after)} only stands near the list at {self.name}:{state.line}"
        hint = (
            "If that is the right list, set `after` to text just before it, or mark it with the "
            f"comment `gfxctl: list {state.name}`."
        )
        if not set(state.held) & set(state.wanted):
            message += ", which would lose all its targets and so may be another one."
            raise InputError("loose-place", message, hint)
        message = f"lists.{state.name}: {message}, so check that it is the right one."
        self._warn(Notice("loose-place", message, hint))

    def _tell_of_unused_marks(self, document: Document) -> None:
        used = {name for name, place in self._places if not place.after}
        for name, offsets in marks_in(document).items():
            if name not in used:
                where = document.place(offsets[0])
                message = f"{where} is marked for the list {name}, which has no such place."
                hint = f'Add {{ file = "{self.name}" }} to `in` of lists.{name}, or mend the name.'
                self._warn(Notice("unused-mark", message, hint))

    def _read_back(self, document: Document) -> None:
        """The next run must find every place again, with just what this one wrote."""
        located = self._located(document)
        if not self.broken:
            for (name, _, run, _), state in zip(located, self.states, strict=True):
                if {item.id for item in run.items} != set(state.wanted):
                    self._break(name, Notice("", "It would lead to other targets."))
        message = f"The new {self.name} could not be synced again."
        hint = "Choose an `after` that holds no target, and keep other names apart from the list."
        self.broken = [
            each._replace(notice=Notice("unstable-place", f"{message} {each.notice.message}", hint))
            for each in self.broken
        ]


def _read(path: Path, name: str) -> str:
    try:
        if (data := checkout.read_bytes(path)) is not None:
            return checkout.decoded(data)
        problem = "is not a text file" if os.path.lexists(path) else "does not exist"
    except checkout.Unreadable as error:
        problem = str(error)
    hint = "`file` is a path from the config's folder, to a file in UTF-8."
    raise InputError("bad-place", f"{quoted(name, 200)} {problem}.", hint)
