"""The page's advice, as `gfxctl recommend` gives it.

Advice holds a mark (the standing or the backend), the build, the summary and the reason, steps,
notes, sources, and whether the config's facts changed it. A GPU's row has the advice of a command
that names no version, then with each --rocm, then with each --pytorch, as far as those flags count.
Only the first has the other ways to install, which take most of the time to work out.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Os, Processor
from gfxctl.data.programs import load_programs, load_ways
from gfxctl.reports.page.pools import RELEASE, TARGET, Pools
from gfxctl.reports.page.runs import Runs, release_names
from gfxctl.run.install_request import wanted, wanted_pair
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import Advice, advice_on, advise, standing_alone
from gfxctl.verdicts.installs.choosing import Request, VersionLimit, choose, is_within
from gfxctl.verdicts.installs.commands import steps_of
from gfxctl.verdicts.installs.standings import Standings
from gfxctl.verdicts.stand_ins import reported_stand_ins
from gfxctl.verdicts.ways.advice import ProgramAdvice, advise_program


class _BlankRelease(VersionLimit):
    """The release of a menu. It is printed as a blank, so that its neighbours share the text."""

    def __str__(self) -> str:
        return RELEASE


class _Recommendation(NamedTuple):
    mark: str
    build: str
    summary: str
    reason: str
    steps: tuple[str, ...]
    notes: tuple[str, ...]
    sources: tuple[str, ...]

    @property
    def answer(self) -> Hashable:
        return self.mark, self.summary, self.reason, self.steps


class _BuildChoice(NamedTuple):
    """All that the limits on a package's versions change in the advice for one target."""

    build: int | None  # the id of the one that is taken
    why_none: Hashable = None


class _Recommender:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._standings = catalog, Standings(catalog)
        self._packages = catalog.packages()

    def tell(self, request: Request, with_other_ways: bool) -> _Recommendation:
        catalog, standings = self._catalog, self._standings
        if (package := self._packages.get(request.package)) is None:
            way = advise_program(catalog, request, standings=standings)
            is_nightly = way.uses_gpu and way.targets[0].standing == "nightly"
            mark = "nightly" if is_nightly else way.backend or "unknown"
            return _told(mark, "", way, way.steps, with_other_ways)
        if with_other_ways:
            advice = advise(catalog, request, standings)
        else:
            pick = choose(standings, package, request)
            advice = advice_on(catalog, standings, request, pick, (), lacks_python=False)
        steps = steps_of(advice.install, "pip", None) if advice.install else ()
        build = package.label(advice.build) if advice.build else ""
        return _told(advice.targets[0].standing, build, advice, steps, with_other_ways)

    def choice(self, request: Request) -> _BuildChoice:
        package, standings = self._packages[request.package], self._standings
        if pick := choose(standings, package, request):
            return _BuildChoice(id(pick.build))
        limits = str(request.rocm), str(request.version)
        return _BuildChoice(None, (standing_alone(standings, package, request), limits))


def _told(
    mark: str,
    build: str,
    advice: Advice | ProgramAdvice,
    steps: Iterable[str],
    with_other_ways: bool,
) -> _Recommendation:
    (own,), ways = advice.targets, advice.alternatives if with_other_ways else ()
    others = (f"{way.text} `{way.command}`" if way.command else way.text for way in ways)
    sources = dict.fromkeys(chain(own.sources, advice.sources, *(way.sources for way in ways)))
    notes = (*advice.conditions, *others)
    return _Recommendation(
        mark, build, advice.summary, own.reason, tuple(steps), notes, tuple(sources)
    )


class AdviceRows:
    """Advice on each package and program, which are its subjects."""

    def __init__(self, runs: Runs, pools: Pools) -> None:
        self._runs, self._catalog, self._pools = runs, runs.catalog, pools
        self._ours, self._shipped = _Recommender(self._catalog), _Recommender(Catalog())
        self._affected = _affected(self._catalog)
        self._places: dict[Hashable, int] = {}
        self._choices: dict[Hashable, tuple[_BuildChoice, ...]] = {}
        ways, programs = load_ways(self._catalog), load_programs(self._catalog)
        self.titles = {name: each.title for name, each in self._catalog.packages().items()}
        self.titles |= {name: programs[name].title for name in ways}
        # The package whose versions limit the subject. Most programs have none.
        self._runs_on = {name: ways[name].package if name in ways else name for name in self.titles}

    def axes(self, subject: str) -> list[str]:
        """The projects whose release can be chosen for it."""
        package = self._runs_on[subject]
        return ["rocm", "pytorch"] if package == "pytorch" else ["rocm"] if package else []

    def rows(self, subject: str, os: Os, gpus: Sequence[Target]) -> list[int]:
        """One for each GPU."""
        usual = self._request(subject, os)
        columns = [[self._in_full(usual._replace(targets=(gpu,))) for gpu in gpus]]
        known: dict[Hashable, list[int]] = {}
        for request in self._at_each_release(subject, os):
            if (likeness := self._likeness(request)) not in known:
                known[likeness] = [self._at_release(request, likeness, gpu) for gpu in gpus]
            columns.append(known[likeness])
        return [self._pools.row(row) for row in zip(*columns, strict=True)]

    def unlimited(self, program: str, os: Os, gpu: Target) -> int:
        """The way at any version, which is what `gfxctl support` shows."""
        return self._in_full(Request(program, (gpu,), os))

    def _at_each_release(self, subject: str, os: Os) -> Iterator[Request]:
        for axis in self.axes(subject):
            for name in release_names(self._catalog, axis):
                if axis == "rocm":
                    request = self._request(subject, os, name)
                    yield request._replace(rocm=_blanked(request.rocm, name))
                else:
                    request = self._request(subject, os, None, name)
                    yield request._replace(version=_blanked(request.version, name))

    def _request(self, subject: str, os: Os, *versions: str | None) -> Request:
        """`versions` are those of --rocm and --pytorch."""
        run, package = self._runs.at(os, *versions), self._runs_on[subject]
        if package == "pytorch":
            return Request(subject, (), os, *wanted_pair(run))
        return Request(subject, (), os, wanted(run, "rocm") if package else None)

    def _likeness(self, request: Request) -> Hashable:
        """Two requests that have the same one get the same advice, but for the release's name."""
        package = self._catalog.package(self._runs_on[request.package])
        builds = tuple(id(each) for each in package.builds if is_within(each, request))
        # Advice on a package that can be built from source also tells of that, at the very release.
        has_source = not self._catalog.component(package.file.component).channel
        limits = str(request.rocm), str(request.version), has_source and request.rocm
        return package.name, request.os, builds, limits

    def _in_full(self, request: Request) -> int:
        key = request, request.targets[0].products  # targets compare without their products
        if key not in self._places:
            self._places[key] = self._stored(request, with_other_ways=True)
        return self._places[key]

    def _at_release(self, request: Request, likeness: Hashable, gpu: Target) -> int:
        """Most releases lead to the same build as some other, and a product to its target's."""
        name = gpu.processor
        if (choices := self._choices.get((likeness, name))) is None:
            asked = request._replace(
                package=self._runs_on[request.package], targets=(Target(name),)
            )
            choices = tuple(each.choice(asked) for each in self._recommenders(name))
            self._choices[likeness, name] = choices
        products = gpu.products if any(each.build for each in choices) else ()
        if (key := (request.package, request.os, name, products, choices)) not in self._places:
            asked = request._replace(targets=(Target(name, products=products),))
            self._places[key] = self._stored(asked, with_other_ways=False)
        return self._places[key]

    def _recommenders(self, target: str) -> list[_Recommender]:
        return [self._ours, self._shipped] if target in self._affected else [self._ours]

    def _stored(self, request: Request, with_other_ways: bool) -> int:
        """The config's facts have changed the advice if the data alone gives other advice."""
        target = request.targets[0].processor
        told, *shipped = (
            each.tell(request, with_other_ways) for each in self._recommenders(target)
        )
        is_projects = any(each.answer != told.answer for each in shipped)

        def places(texts: Iterable[str]) -> tuple[int, ...]:
            return self._pools.places(text.replace(target, TARGET) for text in texts)

        words = places((told.build, told.summary, told.reason))
        lists = places(told.steps), places(told.notes), self._pools.places(told.sources)
        return self._pools.advice[(told.mark, is_projects, words, *lists)]


def _affected(catalog: Catalog) -> set[str]:
    """The targets that the config speaks of, and those that may take their answers from one."""
    additions = catalog.additions
    if not additions.components.keys().isdisjoint(Catalog().component_names):
        return set(catalog.processors)
    rules = chain(*additions.overrides.values())
    named = {*additions.processors, *(name for rule in rules for name in rule.targets)}
    risky = [way.risky_stand_ins for each in load_ways(catalog).values() for way in each.ways]

    def related(name: str, processor: Processor) -> Iterator[str | None]:
        yield from (name, processor.variant_of, *processor.members, *reported_stand_ins(name))
        yield from (each.get(name) for each in risky)

    return {n for n, each in catalog.processors.items() if not named.isdisjoint(related(n, each))}


def _blanked(limit: VersionLimit | None, name: str) -> VersionLimit | None:
    return _BlankRelease(*limit) if limit and str(limit) == name else limit
