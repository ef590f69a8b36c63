"""Where each construct is used, and in which builds clang certainly emits it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from gfxctl.source.checks.constants import Constants, NameScope
from gfxctl.source.checks.reach import MAX_INSTANCES, EmitRules, Instance, Reachability
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.preprocessor.state import BuildGroup, groups_of, indexes_of
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.flow import Function, Site
from gfxctl.source.syntax.tokens import Token

UNUSED = "nothing calls it"  # a use, but no finding
_UNBALANCED = "the brackets of this file do not balance, so scan may misjudge its functions"
_OPTIMIZED = EmitRules(optimized=True)


class Occurrence(NamedTuple):
    path: str
    line: int
    construct: Construct


@dataclass
class Use:
    """How the builds that reach an occurrence use it. Each key is a build's index."""

    macro: str | None  # the macro that expands to it
    doubts: dict[int, str | None] = field(default_factory=dict)  # why it may not be emitted
    certain: int = 0  # the builds with no doubt
    confirmed: dict[int, bool] = field(default_factory=dict)  # by a compiler


class UseTable(dict[Occurrence, Use]):
    def __init__(self, faulty: Callable[[Construct], int]) -> None:
        self.faulty = faulty  # gives the builds that a construct may break

    def certain(self, visit: Visit, token: Token, construct: Construct) -> int:
        use = self.get(Occurrence(visit.file.path, visit.file.line(token.offset), construct))
        return use.certain if use else 0

    def record(
        self, visit: Visit, token: Token, construct: Construct, builds: int, doubt: str | None
    ) -> None:
        if not builds:
            return
        occurrence = Occurrence(visit.file.path, visit.file.line(token.offset), construct)
        use = self.setdefault(occurrence, Use(token.via))
        for index in indexes_of(builds & ~use.certain):
            if doubt is None or use.doubts.get(index, UNUSED) == UNUSED:
                use.doubts[index] = doubt
        use.certain |= builds if doubt is None else 0


class Recorder:
    """Records what the checks find in one declaration, with any doubt that clang emits it."""

    def __init__(
        self, uses: UseTable, reach: Reachability, visit: Visit, balanced: bool = True
    ) -> None:
        self.uses, self.reach, self.outlines, self.visit = uses, reach, reach.outlines, visit
        self._own_doubt = None if balanced else _UNBALANCED
        self.depends_on_unit = False  # whether another translation unit may find something else

    def report(
        self, site: Site, construct: Construct, builds: int, token: Token | None = None
    ) -> None:
        """Tracing callers is slow, so it is done only in the builds that this may break."""
        uses, token = self.uses, token or site.token
        faulty = builds & uses.faulty(construct)
        # The report lists every builtin, and compares FP8 operations between the builds.
        is_always_kept = construct.kind == "builtin" or construct.takes_fp8
        if not (faulty or is_always_kept):
            return
        builds &= ~uses.certain(self.visit, token, construct)
        if is_always_kept:
            uses.record(self.visit, token, construct, builds & ~faulty, None)
        if builds & faulty:
            for own, doubt in self._doubts(site, construct, builds & faulty).items():
                uses.record(self.visit, token, construct, own, doubt or self._own_doubt)

    def _doubts(self, site: Site, construct: Construct, builds: int) -> dict[int, str | None]:
        is_builtin = construct.kind == "builtin"
        rules = self._builtin_rules(site) if is_builtin else _OPTIMIZED
        doubts = self.reach.doubts(self.visit, site, builds, rules)
        is_final = doubts and set(doubts.values()) <= {None, site.context.doubt}
        self.depends_on_unit |= not is_final
        return {builds: UNUSED} if is_builtin and not doubts else doubts

    def _builtin_rules(self, site: Site) -> EmitRules:
        all_builds, visit = self.outlines.cache.all_builds, self.visit
        if site.function.kind == "template":
            return EmitRules(optimized=all_builds.table.fails_late(site.token.text))
        piece = visit.pieces[visit.piece_at(site.token.offset)]
        return EmitRules(chosen_by_if=not piece.builds & all_builds.no_target)

    def value(self, texts: list[str], site: Site, group: BuildGroup) -> int | None:
        """The value of a constant expression that names no parameter of a template."""
        if not site.function.parameters.isdisjoint(texts):
            return None
        constants = Constants(self.outlines, group)
        value = constants.value(texts, NameScope(site.function.flow))
        self.depends_on_unit |= constants.looked_outside
        return value

    def instances(
        self, function: Function, builds: int
    ) -> Iterator[tuple[BuildGroup, Instance, Constants]]:
        if not (function.own_parameters and builds):
            return
        self.depends_on_unit = True
        instances = self.reach.instances(self.visit, function, builds, _OPTIMIZED)
        for instance in islice(instances, MAX_INSTANCES):
            for group in groups_of(instance.builds):
                yield group, instance, Constants(self.outlines, group)

    def report_instance(
        self, site: Site, construct: Construct, builds: int, instance: Instance
    ) -> int:
        """Only if it is certain: a branch on a template's argument often avoids this very fault."""
        builds &= self.uses.faulty(construct)
        if not builds or self._own_doubt or self.reach.doubt(site, builds, _OPTIMIZED):
            return 0
        builds &= instance.emitted()
        self.uses.record(self.visit, site.token, construct, builds, None)
        return builds
