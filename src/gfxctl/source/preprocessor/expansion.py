"""A unit's declarations as each build sees them, outlined once for all the units that agree."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from gfxctl.data.builtins import IS_INVOCABLE
from gfxctl.source.preprocessor.files import ANY_CONSTRUCT, LONE_BRACE, Project
from gfxctl.source.preprocessor.predefined import BuildSets
from gfxctl.source.preprocessor.preprocess import TranslationUnit, Visit
from gfxctl.source.preprocessor.state import BuildGroup, Definition, groups_of
from gfxctl.source.syntax.declarations import Declaration, DeclarationCutter, FileLayout, uncut
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import INCLUDE, Flow
from gfxctl.source.syntax.macros import Expander, Macro
from gfxctl.source.syntax.outline import Outline
from gfxctl.source.syntax.tokens import Token

_REMEMBERED = 8  # readings of one declaration
_MAX_DEFINITIONS = 8  # of an uncertain macro, each of which gets an outline
_CALLER_TOKENS = 3000  # how far macros expand in a declaration that is read only for its calls


class _CachedOutlines(NamedTuple):
    names: set[str]  # every token that could have been a macro
    asked: list[tuple[str, str]]  # the predicates, with their operands
    state: object  # what those were, and the doubts
    outlines: list[Outline]
    whole: bool


class ScanCache:
    """The work that translation units share, as most of them read the same headers."""

    def __init__(self, project: Project, all_builds: BuildSets) -> None:
        self.project, self.all_builds = project, all_builds
        self.scanned = frozenset(project.paths)
        self.layouts: dict[object, FileLayout] = {}
        self.finished: set[tuple[Flow, int]] = set()  # no other unit can add to these builds
        self.entries: defaultdict[tuple[SourceFile, Declaration], deque[_CachedOutlines]] = (
            defaultdict(lambda: deque(maxlen=_REMEMBERED))
        )


class UnitDeclaration(NamedTuple):
    """A declaration in a unit."""

    visit: Visit
    declaration: Declaration


class Outlines:
    """Finds a unit's declarations, and outlines each when it is first asked for."""

    def __init__(self, cache: ScanCache, unit: TranslationUnit) -> None:
        self.cache, self.unit = cache, unit
        self._layouts: dict[Visit, list[tuple[int, FileLayout]]] = {}
        self._defining: dict[str, list[tuple[UnitDeclaration, int]]] = {}
        self._naming: dict[tuple[str, bool], dict[UnitDeclaration, int]] = {}
        self._outlines: dict[tuple[UnitDeclaration, int, bool], list[tuple[int, Outline]]] = {}

    def layouts(self, visit: Visit) -> list[tuple[int, FileLayout]]:
        if (found := self._layouts.get(visit)) is not None:
            return found
        found = self._layouts[visit] = []
        file, known = visit.file, self.cache.layouts
        hides_braces = not self.cache.project.expanding_to(LONE_BRACE).isdisjoint(file.words)
        masks = {piece.builds for piece in visit.pieces}
        for group in groups_of(self.unit.builds):
            live = {mask for mask in masks if group.within(mask)}
            nodes = tuple(piece.node for piece in visit.pieces if piece.builds in live)
            if (key := (hides_braces, nodes)) not in known:
                known[key] = (
                    uncut(file, nodes) if hides_braces else DeclarationCutter(file).cut(nodes)
                )
            found.append((group.builds, known[key]))
        return found

    def at(
        self, visit: Visit, offsets: Iterable[int], *, heads: bool = False
    ) -> dict[UnitDeclaration, int]:
        """The declarations around these offsets, with their builds."""
        found: dict[Declaration, int] = {}
        if wanted := tuple(offsets):
            for builds, layout in self.layouts(visit):
                for each in layout.around(wanted, heads):
                    found[each] = found.get(each, 0) | builds
        return {UnitDeclaration(visit, each): builds for each, builds in found.items()}

    def defining(self, name: str) -> list[tuple[UnitDeclaration, int]]:
        """The declarations of a constant or an alias of this name."""
        if name not in self._defining:
            self._defining[name] = [
                (UnitDeclaration(visit, each), builds)
                for visit in self.unit.visits
                if name in visit.file.words
                for builds, layout in self.layouts(visit)
                for each in layout.definitions.get(name, ())
            ]
        return self._defining[name]

    def naming(self, name: str, *, heads: bool = False) -> dict[UnitDeclaration, int]:
        """The declarations that may spell the name; with `heads`, outside a function's body."""
        if (name, heads) not in self._naming:
            names = self.cache.project.expanding_to(name)
            found = self._naming[name, heads] = {}
            for visit in self.unit.visits:
                if not names.isdisjoint(visit.file.words):
                    found |= self.at(visit, visit.file.offsets(names), heads=heads)
        return self._naming[name, heads]

    def of(
        self, place: UnitDeclaration, builds: int, *, needed: bool = False
    ) -> list[tuple[int, Outline]]:
        """Outlines with their builds. A build has several if a builtin's macro is uncertain.

        Unless all of it is `needed`, a declaration whose macros expand very far is cut short.
        """
        if (found := self._outlines.get((place, builds, needed))) is None:
            found = self._outlines[place, builds, needed] = []
            entries = self.cache.entries[place.visit.file, place.declaration]
            for group in groups_of(builds):
                reading = _Outliner(self.cache, self.unit, place, group)
                entry = next(
                    (e for e in entries if e.state == reading.state(e.names, e.asked)), None
                )
                if entry is None or (needed and not entry.whole):
                    entries.appendleft(entry := reading.read(needed))
                found += [(group.builds, each) for each in entry.outlines]
        return found

    def seen_by(
        self, group: BuildGroup, places: Iterable[tuple[UnitDeclaration, int]]
    ) -> Iterator[Flow]:
        """The code of these declarations, as one group of builds has it."""
        for place, builds in places:
            if group.within(builds):
                yield from (each.flow for own, each in self.of(place, builds) if group.within(own))


class _Outliner:
    """One declaration in one build."""

    def __init__(
        self, cache: ScanCache, unit: TranslationUnit, place: UnitDeclaration, group: BuildGroup
    ) -> None:
        self._cache, self._macros, self._group = cache, unit.macros, group
        self._file, self._declaration = place.visit.file, place.declaration
        visit = place.visit
        self._starts = [start for start, _ in place.declaration.parts]
        indexes = [visit.piece_at(start) for start in self._starts]
        self._times = [visit.times[index] for index in indexes]
        self._doubts = [
            next((cause for own, cause in doubts if group.within(own)), None) if doubts else None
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
        found = self._group.definitions(self._macros.at(name, time))
        return found if any(isinstance(each, Macro) for each in found) else []

    def read(self, needed: bool) -> _CachedOutlines:
        tokens: list[Token] = []
        for start, end in self._declaration.parts:
            tokens += self._file.tokens(start, end) if start < end else [Token(INCLUDE, end)]
        self._names = set(map(attrgetter("text"), tokens))
        outlines = [self._outline(tokens, 0, needed)]
        macros = self._cache.project.expanding_to(ANY_CONSTRUCT)
        choices = max((n for name, n in self._uncertain.items() if name in macros), default=1)
        for choice in range(1, min(choices, _MAX_DEFINITIONS)):
            outlines.append(self._outline(tokens, choice, needed))
        state = self.state(self._names, self._asked)
        return _CachedOutlines(self._names, self._asked, state, outlines, self._whole)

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
        return Outline(flow, self._declaration.on_demand)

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
        all_builds = self._cache.all_builds
        if name == IS_INVOCABLE:
            is_invocable = all_builds.table.is_invocable
            return all_builds.ask(self._group, lambda b: is_invocable(operand, b.probed, b.wave))
        if not operand.startswith('"'):
            return None
        return all_builds.ask(
            self._group, lambda b: b.target.processor == operand.strip('"') if b.wave else None
        )


def _own_doubt(token: Token) -> str | None:
    return token.doubt and f"the macro {token.doubt} has no certain definition"
