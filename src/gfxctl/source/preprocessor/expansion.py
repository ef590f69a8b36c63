"""A unit's declarations as each lane sees them, outlined once for all the units that agree."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from gfxctl.data.builtins import IS_INVOCABLE
from gfxctl.source.preprocessor.files import ANY_SUBJECT, LONE_BRACE, Project
from gfxctl.source.preprocessor.predefined import Builds
from gfxctl.source.preprocessor.preprocess import Unit, Visit
from gfxctl.source.preprocessor.state import Definition, Lane, distinct_lanes
from gfxctl.source.syntax.declarations import Declaration, Layout, cut, uncut
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import INCLUDE, Flow
from gfxctl.source.syntax.macros import Expander, Macro
from gfxctl.source.syntax.outline import Outline, outline
from gfxctl.source.syntax.tokens import Token

_REMEMBERED = 8  # readings of one declaration
_MAX_DEFINITIONS = 8  # of an uncertain macro, each of which gets an outline
_CALLER_TOKENS = 3000  # what a mere caller's macros may expand to


class _Entry(NamedTuple):
    names: set[str]  # every token that could have been a macro
    asked: list[tuple[str, str]]  # the predicates, with their operands
    state: object  # what those were, and the doubts
    outlines: list[Outline]
    whole: bool


class Memory:
    """The work that translation units share, as most of them read the same headers."""

    def __init__(self, project: Project, all_builds: Builds) -> None:
        self.project, self.all_builds = project, all_builds
        self.scanned = frozenset(project.paths)
        self.harmless: dict[Declaration, int] = {}  # the lanes in which no unit need read each
        self.layouts: dict[object, Layout] = {}
        self.finished: set[tuple[Flow, int]] = set()  # no other unit can add to these lanes
        self.entries: defaultdict[tuple[SourceFile, Declaration], deque[_Entry]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )


class Place(NamedTuple):
    """A declaration in a unit."""

    visit: Visit
    declaration: Declaration


class Outlines:
    """Finds a unit's declarations, and outlines each when it is first asked for."""

    def __init__(self, memory: Memory, unit: Unit) -> None:
        self.memory, self.unit = memory, unit
        self._layouts: dict[Visit, list[tuple[int, Layout]]] = {}
        self._defining: dict[str, list[tuple[Place, int]]] = {}
        self._naming: dict[tuple[str, bool], dict[Place, int]] = {}
        self._outlines: dict[tuple[Place, int, bool], list[tuple[int, Outline]]] = {}

    def layouts(self, visit: Visit) -> list[tuple[int, Layout]]:
        if visit not in self._layouts:
            self._layouts[visit] = list(self._cut(visit))
        return self._layouts[visit]

    def _cut(self, visit: Visit) -> Iterator[tuple[int, Layout]]:
        file, known = visit.file, self.memory.layouts
        hides_braces = not self.memory.project.spellers(LONE_BRACE).isdisjoint(file.words)
        masks = {piece.lanes for piece in visit.pieces}
        for lane in distinct_lanes(self.unit.lanes):
            live = {mask for mask in masks if lane.within(mask)}
            nodes = tuple(piece.node for piece in visit.pieces if piece.lanes in live)
            if (key := (hides_braces, nodes)) not in known:
                known[key] = uncut(file, nodes) if hides_braces else cut(file, nodes)
            yield lane.alike, known[key]

    def at(self, visit: Visit, offsets: Iterable[int], *, heads: bool = False) -> dict[Place, int]:
        """The declarations around these offsets, with their lanes."""
        found: dict[Declaration, int] = {}
        if wanted := tuple(offsets):
            for lanes, layout in self.layouts(visit):
                for each in layout.around(wanted, heads):
                    found[each] = found.get(each, 0) | lanes
        return {Place(visit, each): lanes for each, lanes in found.items()}

    def defining(self, name: str) -> list[tuple[Place, int]]:
        """The declarations of a constant or an alias of this name."""
        if name not in self._defining:
            self._defining[name] = [
                (Place(visit, each), lanes)
                for visit in self.unit.visits
                if name in visit.file.words
                for lanes, layout in self.layouts(visit)
                for each in layout.definitions.get(name, ())
            ]
        return self._defining[name]

    def naming(self, name: str, *, heads: bool = False) -> dict[Place, int]:
        """The declarations that may spell the name; with `heads`, outside a function's body."""
        if (name, heads) not in self._naming:
            spellers = self.memory.project.spellers(name)
            found = self._naming[name, heads] = {}
            for visit in self.unit.visits:
                if not spellers.isdisjoint(visit.file.words):
                    found |= self.at(visit, visit.file.offsets(spellers), heads=heads)
        return self._naming[name, heads]

    def of(self, place: Place, lanes: int, *, needed: bool = False) -> list[tuple[int, Outline]]:
        """Outlines with their lanes. A lane has several if a builtin's macro is uncertain.

        Unless all of it is `needed`, a declaration whose macros expand very far is cut short.
        """
        if (found := self._outlines.get((place, lanes, needed))) is None:
            found = self._outlines[place, lanes, needed] = []
            entries = self.memory.entries[place.visit.file, place.declaration]
            for lane in distinct_lanes(lanes):
                reading = _Reading(self.memory, self.unit, place, lane)
                entry = next(
                    (e for e in entries if e.state == reading.state(e.names, e.asked)), None
                )
                if entry is None or (needed and not entry.whole):
                    entries.appendleft(entry := reading.read(needed))
                found += [(lane.alike, each) for each in entry.outlines]
        return found

    def seen_by(self, lane: Lane, places: Iterable[tuple[Place, int]]) -> Iterator[Flow]:
        """The code of these declarations, as one group of builds has it."""
        for place, lanes in places:
            if lane.within(lanes):
                yield from (each.flow for own, each in self.of(place, lanes) if lane.within(own))


class _Reading:
    """One declaration in one lane."""

    def __init__(self, memory: Memory, unit: Unit, place: Place, lane: Lane) -> None:
        self._memory, self._macros, self._lane = memory, unit.macros, lane
        self._file, self._declaration = place.visit.file, place.declaration
        visit = place.visit
        self._starts = [start for start, _ in place.declaration.parts]
        indexes = [visit.piece_at(start) for start in self._starts]
        self._times = [visit.times[index] for index in indexes]
        self._doubts = [
            next((cause for own, cause in doubts if lane.within(own)), None) if doubts else None
            for doubts in (visit.pieces[index].doubts for index in indexes)
        ]
        self._names: set[str] = set()
        self._asked: list[tuple[str, str]] = []
        self._uncertain: dict[str, int] = {}  # macros, with how many definitions each may have
        self._choice, self._whole = 0, True

    def state(self, names: set[str], asked: list[tuple[str, str]]) -> object:
        """All that an outline depends on, besides the text."""
        macros, times = self._macros, self._times
        defined = {}
        for name in macros.states.keys() & names:
            own = times if macros.changes(name, times[0], times[-1]) else times[:1]
            possible = [self._definitions(name, time) for time in own]
            if any(possible):
                defined[name] = possible
        return defined, self._doubts, [self._answer(*question) for question in asked]

    def _definitions(self, name: str, time: int) -> list[Definition]:
        """None at all, if it is certainly no macro."""
        found = self._lane.definitions(self._macros.at(name, time))
        return found if any(isinstance(each, Macro) for each in found) else []

    def read(self, needed: bool) -> _Entry:
        tokens: list[Token] = []
        for start, end in self._declaration.parts:
            tokens += self._file.tokens(start, end) if start < end else [Token(INCLUDE, end)]
        self._names = set(map(attrgetter("text"), tokens))
        outlines = [self._outline(tokens, 0, needed)]
        spellers = self._memory.project.spellers(ANY_SUBJECT)
        choices = max((n for name, n in self._uncertain.items() if name in spellers), default=1)
        for choice in range(1, min(choices, _MAX_DEFINITIONS)):
            outlines.append(self._outline(tokens, choice, needed))
        state = self.state(self._names, self._asked)
        return _Entry(self._names, self._asked, state, outlines, self._whole)

    def _outline(self, tokens: list[Token], choice: int, needed: bool) -> Outline:
        """With each uncertain macro's first definition, or its second, and so on."""
        self._choice = choice
        names = self._macros.states
        if not names.keys().isdisjoint(self._names):
            expander = Expander(self._lookup, names=names)
            if needed:
                tokens = expander.expand(tokens)
            else:
                tokens, self._whole = expander.beginning(tokens, _CALLER_TOKENS)
        flow = Flow(tokens, self._predicate, self._doubt if any(self._doubts) else _own_doubt)
        self._names.update(flow.texts)
        return outline(flow, self._declaration.on_demand)

    def _part(self, token: Token) -> int:
        return bisect_right(self._starts, token.offset) - 1

    def _lookup(self, token: Token) -> tuple[Macro | None, bool]:
        name = token.text
        self._names.add(name)
        definitions = self._definitions(name, self._times[self._part(token)])
        possible = [each for each in definitions if isinstance(each, Macro)]
        if not possible:
            return None, False
        macro = possible[min(self._choice, len(possible) - 1)]
        self._names.update(macro.body)
        if len(possible) > 1:
            self._uncertain[name] = len(possible)
        # Identical definitions in every possible branch leave no doubt.
        texts = {each.text if isinstance(each, Macro) else None for each in definitions}
        return macro, len(texts) > 1

    def _doubt(self, token: Token) -> str | None:
        return _own_doubt(token) or self._doubts[self._part(token)]

    def _predicate(self, name: str, operand: str) -> bool | None:
        self._asked.append((name, operand))
        return self._answer(name, operand)

    def _answer(self, name: str, operand: str) -> bool | None:
        all_builds = self._memory.all_builds
        if name == IS_INVOCABLE:
            is_invocable = all_builds.table.is_invocable
            return all_builds.ask(self._lane, lambda b: is_invocable(operand, b.probed, b.wave))
        if not operand.startswith('"'):
            return None
        return all_builds.ask(
            self._lane, lambda b: b.target.processor == operand.strip('"') if b.wave else None
        )


def _own_doubt(token: Token) -> str | None:
    return token.doubt and f"the macro {token.doubt} has no certain definition"
