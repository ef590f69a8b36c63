"""The macros of one translation unit, for all targets at once.

A build is the device compile for one target and wave size. Throughout scan, `builds` is a set of
them, as an integer with one bit for each. A macro's state lists its definitions with their builds.
Where a build has several, its definition is uncertain.
"""

from __future__ import annotations

import enum
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, reduce
from operator import itemgetter, or_

from gfxctl.source.syntax.macros import Macro


class Absent(enum.Enum):
    UNDEFINED = enum.auto()  # by #undef, by -U, or because the project's #define was passed over
    UNSEEN = enum.auto()  # nothing that was read says anything of it

    __hash__ = object.__hash__  # Enum's own runs in Python, and states are hashed all the time


Definition = Macro | Absent
MacroState = tuple[tuple[int, Definition], ...]
EVERY_BUILD = -1
NEVER_SEEN: MacroState = ((EVERY_BUILD, Absent.UNSEEN),)


def indexes_of(builds: int) -> Iterator[int]:
    return (index for index in range(builds.bit_length()) if builds >> index & 1)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def combine(*parts: tuple[int, MacroState]) -> MacroState:
    """The state that has each part's definitions in that part's builds."""
    merged: dict[Definition, int] = {}
    for builds, state in parts:
        for own, definition in state:
            if own & builds:
                merged[definition] = merged.get(definition, 0) | own & builds
    return tuple((builds, definition) for definition, builds in merged.items())


def builds_with(state: MacroState, kind: type[Definition]) -> int:
    """The builds in which the macro may be defined (Macro), or may not be (Absent)."""
    found = 0
    for builds, definition in state:
        if isinstance(definition, kind):
            found |= builds
    return found


class BuildGroup:
    """Builds that share one piece of work. Each look-up drops those that differ from the first."""

    def __init__(self, builds: int) -> None:
        self.bit = builds & -builds
        self.builds = builds

    def within(self, builds: int) -> bool:
        inside = bool(builds & self.bit)
        self.builds &= builds if inside else ~builds
        return inside

    def definitions(self, state: MacroState) -> list[Definition]:
        return [definition for builds, definition in state if self.within(builds)]


def groups_of(builds: int) -> Iterator[BuildGroup]:
    """Yields a group of all the builds, then one of those that the caller's look-ups dropped."""
    while builds:
        group = BuildGroup(builds)
        yield group
        builds &= ~group.builds


class MacroTable:
    """The present states, and a log of the changes. A time is an index into the log."""

    def __init__(self, predefined: Mapping[str, MacroState]) -> None:
        self.predefined = predefined
        self.states = dict(predefined)
        self.log: list[tuple[str, MacroState, MacroState]] = []  # name, before, after

    def __getitem__(self, name: str) -> MacroState:
        return self.states.get(name, NEVER_SEEN)

    def __setitem__(self, name: str, state: MacroState) -> None:
        before = self.states.get(name, NEVER_SEEN)
        if state != before:
            self.log.append((name, before, state))
            self.states[name] = state

    def assign(self, name: str, builds: int, definition: Definition) -> None:
        if name in self.states:
            self[name] = combine((builds, ((EVERY_BUILD, definition),)), (~builds, self[name]))
        else:
            self[name] = ((builds, definition), (~builds, Absent.UNSEEN))

    def mark_seen(self, names: Iterable[str], builds: int) -> None:
        for name in names:
            state = self[name]
            if unseen := builds & sum(own for own, each in state if each is Absent.UNSEEN):
                others = tuple(entry for entry in state if entry[1] is not Absent.UNSEEN)
                seen = ((unseen, Absent.UNDEFINED), *others)
                self[name] = combine((~unseen, state), (unseen, seen))

    def undo(self, time: int, builds: int) -> dict[str, MacroState]:
        """Take back, in these builds, the changes since `time`; return what they had led to."""
        originals = {name: before for name, before, _ in reversed(self.log[time:])}
        reached = {name: self[name] for name in originals}
        for name, original in originals.items():
            self[name] = combine((~builds, reached[name]), (builds, original))
        return reached

    @cached_property
    def history(self) -> Mapping[str, list[tuple[int, MacroState]]]:
        """Each name's changes, to be read once the unit is complete."""
        changes = defaultdict(list)
        for time, (name, _, after) in enumerate(self.log):
            changes[name].append((time, after))
        return dict(changes)

    def changes(self, name: str, start: int, end: int) -> bool:
        changes, time = self.history.get(name), itemgetter(0)
        if not changes or start == end or changes[-1][0] < start:
            return False
        return bisect_left(changes, start, key=time) < bisect_left(changes, end, key=time)

    def at(self, name: str, time: int) -> MacroState:
        changes = self.history.get(name, [])
        index = bisect_left(changes, time, key=itemgetter(0))
        return changes[index - 1][1] if index else self.predefined.get(name, NEVER_SEEN)
