"""The macros of one translation unit, for all targets at once.

Each target is a lane, and a set of lanes is an integer with one bit for each. A macro's state
lists its definitions with their lanes; a lane that is in several has an uncertain definition.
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
State = tuple[tuple[int, Definition], ...]
EVERY_LANE = -1
NEVER_SEEN: State = ((EVERY_LANE, Absent.UNSEEN),)


def indexes_of(lanes: int) -> Iterator[int]:
    return (index for index in range(lanes.bit_length()) if lanes >> index & 1)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def combine(*parts: tuple[int, State]) -> State:
    """The state that has each part's definitions in that part's lanes."""
    merged: dict[Definition, int] = {}
    for lanes, state in parts:
        for own, definition in state:
            if own & lanes:
                merged[definition] = merged.get(definition, 0) | own & lanes
    return tuple((lanes, definition) for definition, lanes in merged.items())


def assigned(state: State, lanes: int, definition: Definition) -> State:
    return combine((lanes, ((EVERY_LANE, definition),)), (~lanes, state))


def lanes_with(state: State, kind: type[Definition]) -> int:
    """The lanes in which the macro may be defined (Macro), or may not be (Absent)."""
    found = 0
    for lanes, definition in state:
        if isinstance(definition, kind):
            found |= lanes
    return found


class Lane:
    """One lane, and the lanes that have agreed with it in every look-up so far."""

    def __init__(self, lanes: int) -> None:
        self.bit = lanes & -lanes
        self.alike = lanes

    def within(self, lanes: int) -> bool:
        inside = bool(lanes & self.bit)
        self.alike &= lanes if inside else ~lanes
        return inside

    def definitions(self, state: State) -> list[Definition]:
        return [definition for lanes, definition in state if self.within(lanes)]


def distinct_lanes(lanes: int) -> Iterator[Lane]:
    """Yields a lane, and after the caller's look-ups the next lane that differed."""
    while lanes:
        lane = Lane(lanes)
        yield lane
        lanes &= ~lane.alike


class MacroTable:
    """The present states, and a log of the changes. A time is an index into the log."""

    def __init__(self, predefined: Mapping[str, State]) -> None:
        self.predefined = predefined
        self.states = dict(predefined)
        self.log: list[tuple[str, State, State]] = []  # name, before, after

    def __getitem__(self, name: str) -> State:
        return self.states.get(name, NEVER_SEEN)

    def __setitem__(self, name: str, state: State) -> None:
        before = self.states.get(name, NEVER_SEEN)
        if state != before:
            self.log.append((name, before, state))
            self.states[name] = state

    def assign(self, name: str, lanes: int, definition: Definition) -> None:
        if name in self.states:
            self[name] = assigned(self.states[name], lanes, definition)
        else:
            self[name] = ((lanes, definition), (~lanes, Absent.UNSEEN))

    def mark_seen(self, names: Iterable[str], lanes: int) -> None:
        for name in names:
            state = self[name]
            if unseen := lanes & sum(own for own, each in state if each is Absent.UNSEEN):
                others = tuple(entry for entry in state if entry[1] is not Absent.UNSEEN)
                seen = ((unseen, Absent.UNDEFINED), *others)
                self[name] = combine((~unseen, state), (unseen, seen))

    def undo(self, time: int, lanes: int) -> dict[str, State]:
        """Take back, in these lanes, the changes since `time`; return what they had led to."""
        originals = {name: before for name, before, _ in reversed(self.log[time:])}
        reached = {name: self[name] for name in originals}
        for name, original in originals.items():
            self[name] = combine((~lanes, reached[name]), (lanes, original))
        return reached

    @cached_property
    def history(self) -> Mapping[str, list[tuple[int, State]]]:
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

    def at(self, name: str, time: int) -> State:
        changes = self.history.get(name, [])
        index = bisect_left(changes, time, key=itemgetter(0))
        return changes[index - 1][1] if index else self.predefined.get(name, NEVER_SEEN)
