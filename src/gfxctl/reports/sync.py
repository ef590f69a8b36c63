"""Writing the named lists into the project's files."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import EXIT_NO, EXIT_YES, Caution, InputError, Notice
from gfxctl.lists.editing.hunks import Hunk
from gfxctl.lists.facts import Families, families_in
from gfxctl.lists.text.tokens import shown
from gfxctl.reports.report import Report
from gfxctl.run.config.list_files import BrokenPlace, ListFile, PlaceState, ResolvedPlaces, of_list
from gfxctl.run.config.named_lists import NamedLists, ResolvedList, dropped_from, why_absent
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.writing import write_all
from gfxctl.target import processor_of
from gfxctl.wording import joined, quoted, some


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


@dataclass(frozen=True)
class DroppedTarget:
    list: str
    target: str
    reason: str


class SyncedFile(NamedTuple):
    path: str
    hunks: Sequence[Hunk]
    changes: Sequence[ListChange]


@dataclass(frozen=True)
class Sync(Report):
    changes: tuple[ListChange, ...]
    place_count: int
    written: bool
    dropped: tuple[DroppedTarget, ...] = ()  # what a list asks for and the data rules out
    files: tuple[SyncedFile, ...] = field(default=(), metadata={"json": False})
    folder: Path = field(default=Path(), metadata={"json": False})
    refusal: Notice | None = field(default=None, metadata={"json": False})

    @property
    def exit_code(self) -> int:
        return EXIT_NO if self.refusal or (self.changes and not self.written) else EXIT_YES

    @property
    def error(self) -> Notice | None:
        return self.refusal


def sync(inquiry: Inquiry, check: bool) -> Sync:
    """Every file is worked out before the first is written."""
    config, families = inquiry.inputs.config, families_in(inquiry.catalog)
    placed = [each for each in config.lists.values() if each.places]
    if not config.path or not placed:
        message = f"{config.path} has no list with a place (`in`)."
        hint = "`gfxctl lint --draft` drafts one from the build lists. Add --all for other lists."
        raise InputError("no-lists", message if config.path else "There is no config.", hint)
    folder = Path(os.path.realpath(config.path.absolute().parent))
    lists = NamedLists(config, inquiry.catalog, inquiry.warn)
    resolved = [lists.resolve(each.name) for each in placed]
    if refusal := next(filter(None, map(_refusal, resolved)), None):
        return Sync((), sum(len(each.places) for each in placed), False, refusal=refusal)
    dropped = tuple(_dropped(resolved, inquiry))
    files = _files(folder, resolved, inquiry)
    states = [state for file in files for state in file.states]
    inquiry.warn(*_hand_edits(states, families))
    changed = [_synced(file, families) for file in files if file.change]
    if not check:
        hint = "Check its folder's permissions and the free space."
        write_all([file.change for file in files if file.change], hint)
    changes = tuple(change for file in changed for change in file.changes)
    return Sync(changes, len(states), bool(changed) and not check, dropped, tuple(changed), folder)


def _refusal(resolved: ResolvedList) -> Notice | None:
    name, sifted = resolved.name, resolved.sifted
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


def _dropped(lists: Sequence[ResolvedList], inquiry: Inquiry) -> Iterator[DroppedTarget]:
    """What the data rules out. A target that the config names singly also gets a warning."""
    for resolved in lists:
        name, versions = resolved.name, resolved.versions
        for verdict, is_named in dropped_from(resolved):
            yield DroppedTarget(name, verdict.target, verdict.reason)
            if is_named:
                end = f"dropped from the list {name} at ROCm {versions.rocm}."
                one, several = f"is {end} {verdict.reason}", f"are {end} {verdict.reason_for_any}"
                hint = "Change the list's versions, or add the target to `keep` or to `except`."
                inquiry.warn(Caution("dropped-target", verdict.target, one, several, hint))


def _files(folder: Path, lists: Sequence[ResolvedList], inquiry: Inquiry) -> list[ListFile]:
    """Each file with its new text worked out. It raises if any place is broken."""
    by_file: dict[Path, ResolvedPlaces] = {}
    broken = []
    real = cache(lambda file: Path(os.path.realpath(folder / file)))
    for resolved, place in ((each, place) for each in lists for place in each.definition.places):
        path = real(place.file)
        if path.is_relative_to(folder) and ".git" not in path.relative_to(folder).parts:
            by_file.setdefault(path, []).append((resolved, place))
        else:
            message = f"{quoted(place.file, 200)} is outside the project in {folder}."
            hint = "sync writes only below the config's folder, and follows no link out of it."
            notice = Notice("outside-project", message, hint)
            broken.append(BrokenPlace(resolved.name, place.file, notice))
    files = [
        ListFile(path, path.relative_to(folder).as_posix(), places, inquiry.catalog)
        for path, places in by_file.items()
    ]
    if broken := broken + [each for file in files for each in file.broken]:
        raise _all_broken(broken, inquiry)
    inquiry.warn(*(each for file in files for each in file.warnings))
    return files


def _all_broken(broken: Sequence[BrokenPlace], inquiry: Inquiry) -> InputError:
    """A run has one error, so of several places each gets a warning and the error names them."""
    notices = [of_list(name, notice) for name, _, notice in broken]
    if len(notices) == 1:
        return InputError(notices[0].code, notices[0].message, notices[0].hint)
    inquiry.warn(*notices)
    where = some([*dict.fromkeys(f"{name} in {file}" for name, file, _ in broken)], 50)
    message = f"{len(broken)} places are broken, so no file was changed: {where}."
    return InputError(notices[0].code, message, "The warnings say how to mend each.")


def _hand_edits(states: Sequence[PlaceState], families: Families) -> Iterator[Notice]:
    """A GPU that differs at just one of a list's places was probably edited there by hand."""

    def gpus(ids: Sequence[str]) -> set[str]:
        return {gpu for each in ids for gpu in families.get(each, [processor_of(each)])}

    differences = [gpus(state.held) ^ gpus(state.wanted) for state in states]
    places = Counter(state.name for state in states)
    differing = Counter(
        (state.name, gpu) for state, each in zip(states, differences, strict=True) for gpu in each
    )
    for state, difference in zip(states, differences, strict=True):
        alone = {gpu for gpu in difference if differing[state.name, gpu] == 1 < places[state.name]}
        held = gpus(state.held)
        parts = (("has", sorted(alone & held)), ("lacks", sorted(alone - held)))
        if alone:
            what = " and ".join(f"{verb} {joined(names)}" for verb, names in parts if names)
            yield Notice(
                "hand-edit",
                f"{state.path}:{state.line} {what}, unlike the list {state.name} and its other "
                "places. That looks like an edit by hand, which sync undoes.",
                f"To keep it, make the same change to lists.{state.name} in the config.",
            )


def _synced(file: ListFile, families: Families) -> SyncedFile:
    changes = [_change(state, families) for state in file.states if state.is_stale]
    return SyncedFile(file.name, file.hunks, changes)


def _change(state: PlaceState, families: Families) -> ListChange:
    added = [each for each in state.wanted if each not in state.held]
    removed = [each for each in state.held if each not in state.wanted]
    reasons = (_reason(state.resolved, each, families, each in added) for each in added + removed)
    gained, lost = (tuple(map(shown, each)) for each in (added, removed))
    return ListChange(state.name, state.path, state.line, gained, lost, tuple(reasons))


def _reason(resolved: ResolvedList, name: str, families: Families, added: bool) -> Reason:
    definition = resolved.definition
    held = {each.processor for each in resolved.targets}
    processors = families.get(name, [processor_of(name)])
    if added:
        origin = resolved.origins[processors[0]]
        source = "names it" if processors[0] in origin.lower() else f"has it through {origin}"
        if processors[0] not in resolved.exempt:
            asked = " and ".join(definition.components) or "the compiler"
            source += f", and {asked} does not rule it out at ROCm {resolved.versions.rocm}"
        return Reason(shown(name), f"The list {definition.name} {source}.")
    if not (gone := [each for each in processors if each not in held]):
        return Reason(name, f"The list {definition.name} spells it with other suffixes.")
    why = why_absent(resolved, gone[0]) or (
        f"It is not among the targets of the list {definition.name}. If it was added here by "
        "hand, add it to the list in the config, because sync undoes that edit."
    )
    return Reason(shown(name), f"Its member {gone[0]} goes. {why}" if name in families else why)
