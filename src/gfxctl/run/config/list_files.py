"""One file that named lists are written into: its places, and what sync would make of it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.editing.edits import Edit, checked, edit_of
from gfxctl.lists.editing.hunks import Hunk, hunks_of
from gfxctl.lists.editing.pieces import neighbours
from gfxctl.lists.editing.places import AnchoredRun, PlaceFinder
from gfxctl.lists.editing.rewrite import spliced
from gfxctl.lists.editing.spelling import wanted_ids
from gfxctl.lists.facts import families_in
from gfxctl.lists.text import checkout
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameToken, PackedTokens
from gfxctl.run.config.keys import Config
from gfxctl.run.config.list_config import ListPlace, words_of
from gfxctl.run.config.named_lists import ResolvedList
from gfxctl.run.writing import FileWrite
from gfxctl.wording import quoted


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
        return self.resolved.definition.name

    @property
    def is_stale(self) -> bool:
        return set(self.held) != set(self.wanted)


class WrittenSpan(NamedTuple):
    start: int
    end: int
    name: str  # the list's


def written_spans(config: Config, path: str, document: Document, warn: Warn) -> list[WrittenSpan]:
    """The runs that sync writes in the file at `path` from the config's folder, in their order.

    A place that cannot be found is a warning here, because `sync` is the one to refuse it.
    """
    places = [
        (str(definition.name), place)
        for definition in config.lists.values()
        for place in definition.places
        if place.file == path or posixpath.normpath(place.file) == path
    ]
    spans = []
    for index, found in _found(document, PackedTokens(document.text), places) if places else ():
        name = places[index][0]
        if isinstance(found, InputError):
            warn(Notice(found.code, f"lists.{name}: {found.message}", found.hint))
        else:
            spans.append(WrittenSpan(found.run.start, found.run.end, name))
    return sorted(spans)


def _found(
    document: Document, items: Sequence[NameToken], places: Sequence[tuple[str, ListPlace]]
) -> Iterator[tuple[int, AnchoredRun | InputError]]:
    """For each list's name and place in this file: its index, with each run or else an error."""
    finder = PlaceFinder(document, items, {place.after for _, place in places if place.after})
    for index, (name, place) in enumerate(places):
        offsets = [0] if place.after else finder.marks.get(name, [])
        if not offsets:
            message = f"{document.path} has no comment `gfxctl: list {name}`."
            hint = "Put one on the line above the list, or give the place an `after`."
            yield index, InputError("no-such-place", message, hint)
        for at in offsets:
            try:
                yield (
                    index,
                    finder.after(place.after, place.skip) if place.after else finder.marked(at),
                )
            except InputError as error:
                yield index, error


class ListFile:
    """Making one reads the file and works out its new text. Nothing is written."""

    def __init__(
        self,
        path: Path,
        name: str,
        places: Sequence[tuple[ResolvedList, ListPlace]],
        catalog: Catalog,
    ) -> None:
        self.name = name  # the path from the config's folder
        self.states: list[PlaceState] = []  # in the order of the file
        self.broken: list[BrokenPlace] = []
        self.warnings: list[Notice] = []
        self.hunks: list[Hunk] = []
        self.change: FileWrite | None = None
        self._places, self._catalog, self._families = places, catalog, families_in(catalog)
        self._named = [(str(resolved.definition.name), place) for resolved, place in places]
        try:
            change = self._changed(path)
        except InputError as error:
            for each in dict.fromkeys(name for name, _ in self._named):
                self.broken.append(BrokenPlace(each, self.name, error.notice))
            return
        if change:
            self._read_back(checkout.decoded(change.new))
            self.change = change

    def _changed(self, path: Path) -> FileWrite | None:
        document = Document(self.name, _read(path, self.name))
        edits = [*self._edits(document)]
        if self.broken or not edits:
            return None
        edits = checked(document, edits)
        self.hunks = hunks_of(document, edits)
        old, new = (map(checkout.encoded, spliced(document.text, each)) for each in ((), edits))
        return FileWrite(path, b"".join(old), b"".join(new))

    def _break(self, index: int, notice: Notice) -> None:
        self.broken.append(BrokenPlace(self._named[index][0], self.name, notice))

    def _located(
        self, document: Document, items: Sequence[NameToken]
    ) -> list[tuple[int, AnchoredRun]]:
        """The places that can be found, in the order of the file. The others are noted."""
        found = []
        for index, each in _found(document, items, self._named):
            if isinstance(each, InputError):
                self._break(index, each.notice)
            else:
                found.append((index, each))
        apart: list[tuple[int, AnchoredRun]] = []
        for index, each in sorted(found, key=lambda pair: pair[1].run.start):
            if apart and each.run.start < apart[-1][1].run.end:
                message = (
                    f"This place and one of lists.{self._named[apart[-1][0]][0]} both lead to "
                    f"{self.name}:{document.line(each.run.start)}."
                )
                hint = "Remove one place, or change its `after`."
                self._break(index, Notice("shared-place", message, hint))
            else:
                apart.append((index, each))
        return apart

    def _edits(self, document: Document) -> Iterator[Edit]:
        items = PackedTokens(document.text)
        located = self._located(document, items)
        starts = {found.run.items[0].unwrapped().start for _, found in located}
        for index, (run, is_firm) in located:
            resolved, place = self._places[index]
            targets = [str(each) for each in resolved.targets]
            spelt = words_of(resolved.definition.targets)
            ids = wanted_ids(run, targets, self._families, spelt, self._settings_of)
            held = [*dict.fromkeys(item.id for item in run.items)]
            state = PlaceState(resolved, self.name, document.line(run.start), held, ids)
            self.states.append(state)
            rest = []
            for item in neighbours(document, items, run, 1):
                if item.unwrapped().start in starts:
                    break
                rest.append(item)
            try:
                if rest:
                    self._tell_of_rest(state, document.line(rest[0].start), rest)
                if state.is_stale and not is_firm:
                    self._tell_of_loose_anchor(state, place)
                edit = edit_of(
                    document, items, run, ids, self._families, place.separator, self._warn
                )
            except InputError as error:
                self._break(index, error.notice)
                continue
            if state.is_stale:
                yield edit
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
        used = {name for name, place in self._named if not place.after}
        for name, offsets in PlaceFinder(document, (), ()).marks.items():
            if name not in used:
                where = f"{self.name}:{document.line(offsets[0])}"
                message = f"{where} is marked for the list {name}, which has no such place."
                hint = f'Add {{ file = "{self.name}" }} to `in` of lists.{name}, or mend the name.'
                self._warn(Notice("unused-mark", message, hint))

    def _read_back(self, text: str) -> None:
        """The next run must find every place again, with just what this one wrote."""
        located = self._located(Document(self.name, text), PackedTokens(text))
        if not self.broken:
            for (index, (run, _)), state in zip(located, self.states, strict=True):
                if {item.id for item in run.items} != set(state.wanted):
                    self._break(index, Notice("", "It would lead to other targets."))
        message = f"The new {self.name} could not be synced again."
        hint = "Choose an `after` that holds no target, and keep other names apart from the list."
        self.broken = [
            each._replace(notice=Notice("unstable-place", f"{message} {each.notice.message}", hint))
            for each in self.broken
        ]


def _read(path: Path, name: str) -> str:
    try:
        text = checkout.read_text(path)
        problem = "is not a text file" if os.path.lexists(path) else "does not exist"
    except checkout.Unreadable as error:
        text, problem = None, str(error)
    if text is None:
        hint = "`file` is a path from the config's folder, to a file in UTF-8."
        raise InputError("bad-place", f"{quoted(name, 200)} {problem}.", hint)
    return text
