"""Which of a program's ways take some GPUs, the best first."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import YES, Os, Texts
from gfxctl.data.programs import load_programs, load_ways
from gfxctl.data.remarks import load_remarks
from gfxctl.data.ways import Backend, Way, WayNote
from gfxctl.target import Target
from gfxctl.verdicts.claims import Claim
from gfxctl.verdicts.installs.advice import Advice, advise
from gfxctl.verdicts.installs.choosing import Request, deciding
from gfxctl.verdicts.installs.standings import Standings
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.stand_ins import gfx_version_of, reported_stand_ins
from gfxctl.version import Version


class Route(NamedTuple):
    """A way as it is for these GPUs."""

    way: Way
    targets: tuple[Target, ...]
    stand_in: str = ""  # the target that an override passes them off as
    build: Advice | None = None  # of the package that the program runs on

    @property
    def rocm(self) -> Version | None:
        return self.build.build.rocm if self.build and self.build.build else self.way.rocm


class Router:
    """Finds routes for one program, at its newest release."""

    def __init__(self, catalog: Catalog, program: str, standings: Standings) -> None:
        self.catalog, self._standings = catalog, standings
        self.program, self.facts = load_programs(catalog)[program], load_ways(catalog)[program]
        newest = self.program.newest
        self.version = catalog.releases(newest).newest if newest else None

    def routes(self, request: Request, in_container: bool = False) -> list[Route]:
        """The routes that use a GPU, the best first. An integrated one beside a card is omitted."""
        targets = deciding(request.targets)
        here = (way for way in self.facts.ways if request.os in way.oses and way.backend != "cpu")
        ways = [way for way in here if way.container or not in_container]
        ways.sort(key=lambda way: any(self._is_named(way.last_for, each) for each in targets))
        found = (self._route(way, request._replace(targets=targets)) for way in ways)
        return sorted(filter(None, found), key=lambda route: bool(route.stand_in))

    def notes(
        self, backend: Backend | None, targets: tuple[Target, ...], os: Os
    ) -> Iterator[WayNote]:
        for note in self.facts.notes:
            is_for_way = os in note.oses and note.backend in (None, backend)
            if is_for_way and any(self._takes(note, each, os, None) for each in targets):
                yield note

    def variables(self, route: Route, os: Os) -> Mapping[str, str]:
        backend, integrated = route.way.backend, self.facts.integrated
        found: dict[str, str] = {}
        for name in (each.processor for each in route.targets):
            if integrated and self.version and chips.is_integrated(name, None):
                found |= integrated.needed(route.stand_in or name, backend, self.version)
        if route.stand_in:
            found["HSA_OVERRIDE_GFX_VERSION"] = gfx_version_of(route.stand_in)
        for note in self.notes(backend, route.targets, os):
            found |= note.variables
        return found

    def claim(self, component: str, target: Target, os: Os, rocm: Version | None) -> Claim:
        return self._standings.resolver(os, rocm).claim(Question(component), target)

    def build(self, request: Request) -> Advice:
        return advise(self.catalog, request._replace(package=self.facts.package), self._standings)

    def _route(self, way: Way, request: Request) -> Route | None:
        targets, os = request.targets, request.os
        if self.facts.package:
            advice, oldest = self.build(request), self.facts.oldest_package
            is_usable = advice.install and not (oldest and advice.install.build.version < oldest)
            return Route(way, targets, build=advice) if is_usable else None
        if all(self._takes(way, each, os, way.rocm) for each in targets):
            return Route(way, targets)
        if not way.override or os != "linux":
            return None
        # The variable holds for every GPU, so they must all run as the same target.
        stand_in, *others = {self._runs_as(way, each) for each in targets}
        return Route(way, targets, stand_in) if stand_in and not others else None

    def _runs_as(self, way: Way, target: Target) -> str:
        name = target.processor
        names = filter(None, (name, *reported_stand_ins(name), way.risky_stand_ins.get(name)))
        return next((n for n in names if self._takes(way, Target(n), "linux", way.rocm)), "")

    def _takes(self, row: Way | WayNote, target: Target, os: Os, rocm: Version | None) -> bool:
        is_listed = not row.targets or self._is_named(row.targets, target)
        if not is_listed or self._is_named(row.but, target):
            return False
        if not row.component:
            return True
        claim = self.claim(row.component, target, os, rocm)
        # What only a defect makes experimental is still a way, and the defect is told with it.
        is_released = claim.status == "supported" or any(
            each.stops_use_everywhere for each in claim.defects
        )
        return claim.status in YES and is_released and not target.is_generic

    def _is_named(self, names: Texts, target: Target) -> bool:
        listed = names and load_remarks(self.catalog).expanded(names)
        return not {target.processor, *target.products}.isdisjoint(listed)


def named_in_ways(catalog: Catalog) -> set[str]:
    """Every target and product that a way or a note singles out."""
    named: list[str] = []
    for facts in load_ways(catalog).values():
        named += (name for way in facts.ways for name in way.targets + way.but + way.last_for)
        named += (name for note in facts.notes for name in note.targets + note.but)
    return set(load_remarks(catalog).expanded(tuple(named)))
