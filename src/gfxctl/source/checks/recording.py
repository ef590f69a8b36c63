"""Where each subject is used, and in which lanes clang certainly emits it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from gfxctl.source.checks.constants import Constants, Scope
from gfxctl.source.checks.reach import MAX_INSTANCES, Instance, Reach, Rules
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.preprocessor.state import Lane, distinct_lanes, indexes_of
from gfxctl.source.syntax.flow import Function, Site
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.syntax.tokens import Token

UNUSED = "nothing calls it"  # a use, but no finding
_UNBALANCED = "the brackets of this file do not balance, so scan may misjudge its functions"
_OPTIMIZED = Rules(optimized=True)


class Occurrence(NamedTuple):
    path: str
    line: int
    subject: Subject


@dataclass
class Use:
    """How the builds that reach an occurrence use it. Each key is a build's index."""

    macro: str | None  # the macro that expands to it
    doubts: dict[int, str | None] = field(default_factory=dict)  # why it may not be emitted
    certain: int = 0  # the lanes with no doubt
    confirmed: dict[int, bool] = field(default_factory=dict)  # by a compiler


class UseTable(dict[Occurrence, Use]):
    def __init__(self, faulty: Callable[[Subject], int]) -> None:
        self.faulty = faulty  # gives the lanes that a subject may break

    def certain(self, visit: Visit, token: Token, subject: Subject) -> int:
        use = self.get(Occurrence(visit.file.path, visit.file.line(token.offset), subject))
        return use.certain if use else 0

    def record(
        self, visit: Visit, token: Token, subject: Subject, lanes: int, doubt: str | None
    ) -> None:
        if not lanes:
            return
        occurrence = Occurrence(visit.file.path, visit.file.line(token.offset), subject)
        use = self.setdefault(occurrence, Use(token.via))
        for index in indexes_of(lanes & ~use.certain):
            if doubt is None or use.doubts.get(index, UNUSED) == UNUSED:
                use.doubts[index] = doubt
        use.certain |= lanes if doubt is None else 0


class Recorder:
    """Records what the checks find in one declaration, with any doubt that clang emits it."""

    def __init__(self, uses: UseTable, reach: Reach, visit: Visit, balanced: bool = True) -> None:
        self.uses, self.reach, self.outlines, self.visit = uses, reach, reach.outlines, visit
        self._own_doubt = None if balanced else _UNBALANCED
        self.depends_on_unit = False  # whether another translation unit may find something else

    def report(self, site: Site, subject: Subject, lanes: int, token: Token | None = None) -> None:
        """Tracing callers is slow, so it is done only for the lanes that the subject may break."""
        uses, token = self.uses, token or site.token
        faulty = lanes & uses.faulty(subject)
        # The report lists every builtin, and compares FP8 operations between the builds.
        is_always_kept = subject.kind == "builtin" or subject.takes_fp8
        if not (faulty or is_always_kept):
            return
        lanes &= ~uses.certain(self.visit, token, subject)
        if is_always_kept:
            uses.record(self.visit, token, subject, lanes & ~faulty, None)
        if lanes & faulty:
            for own, doubt in self._doubts(site, subject, lanes & faulty).items():
                uses.record(self.visit, token, subject, own, doubt or self._own_doubt)

    def _doubts(self, site: Site, subject: Subject, lanes: int) -> dict[int, str | None]:
        is_builtin = subject.kind == "builtin"
        rules = self._builtin_rules(site) if is_builtin else _OPTIMIZED
        doubts = self.reach.doubts(self.visit, site, lanes, rules)
        is_final = doubts and set(doubts.values()) <= {None, site.context.doubt}
        self.depends_on_unit |= not is_final
        return {lanes: UNUSED} if is_builtin and not doubts else doubts

    def _builtin_rules(self, site: Site) -> Rules:
        all_builds, visit = self.outlines.memory.all_builds, self.visit
        if site.function.kind == "template":
            return Rules(optimized=all_builds.table.fails_late(site.token.text))
        piece = visit.pieces[visit.piece_at(site.token.offset)]
        return Rules(chosen_by_if=not piece.lanes & all_builds.no_target)

    def value(self, texts: list[str], site: Site, lane: Lane) -> int | None:
        """The value of a constant expression that names no parameter of a template."""
        if not site.function.parameters.isdisjoint(texts):
            return None
        constants = Constants(self.outlines, lane)
        value = constants.value(texts, Scope(site.function.flow))
        self.depends_on_unit |= constants.looked_outside
        return value

    def instances(
        self, function: Function, lanes: int
    ) -> Iterator[tuple[Lane, Instance, Constants]]:
        if not (function.own_parameters and lanes):
            return
        self.depends_on_unit = True
        instances = self.reach.instances(self.visit, function, lanes, _OPTIMIZED)
        for instance in islice(instances, MAX_INSTANCES):
            for lane in distinct_lanes(instance.lanes):
                yield lane, instance, Constants(self.outlines, lane)

    def report_instance(self, site: Site, subject: Subject, lanes: int, instance: Instance) -> int:
        """Only if it is certain: a branch on a template's argument often avoids this very fault."""
        lanes &= self.uses.faulty(subject)
        if not lanes or self._own_doubt or self.reach.doubt(site, lanes, _OPTIMIZED):
            return 0
        self.uses.record(self.visit, site.token, subject, lanes := lanes & instance.emitted(), None)
        return lanes
