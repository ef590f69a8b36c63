"""The best way onto some GPUs in steps, with the other ways and what to keep in mind."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OS_TITLES, Os
from gfxctl.data.reasons import worded
from gfxctl.data.ways import BACKEND_TITLES, Backend, ProgramFormat
from gfxctl.target import Target
from gfxctl.verdicts.installs.alternatives import Alternative
from gfxctl.verdicts.installs.choosing import Request
from gfxctl.verdicts.installs.commands import Install
from gfxctl.verdicts.installs.standings import Standings, TargetStanding
from gfxctl.verdicts.stand_ins import judge_pair
from gfxctl.verdicts.ways.choosing import Route, Router
from gfxctl.verdicts.ways.defects import known_defects
from gfxctl.verdicts.ways.steps import formats_of, setting_lines, steps_for
from gfxctl.version import Version
from gfxctl.wording import joined


class ProgramAdvice(NamedTuple):
    summary: str
    backend: Backend | None  # None where gfxctl cannot tell, or only the request's limits say no
    form: ProgramFormat
    targets: tuple[TargetStanding, ...]
    alternatives: tuple[Alternative, ...] = ()
    steps: tuple[str, ...] = ()  # each a sentence, and on its further lines what to copy
    variables: Mapping[str, str] = {}
    command: str | None = None  # what installs the package, sets the variables or starts the image
    conditions: tuple[str, ...] = ()  # notes, then known defects
    sources: tuple[str, ...] = ()
    install: Install | None = None
    version: Version | None = None
    rocm: Version | None = None

    @property
    def uses_gpu(self) -> bool:
        return self.backend in ("rocm", "vulkan")


def advise_program(
    catalog: Catalog,
    request: Request,
    form: ProgramFormat | None = None,
    backend: Backend | None = None,
    standings: Standings | None = None,
) -> ProgramAdvice:
    """How the program whose id is `request.package` gets onto the GPUs, at its newest release.

    `form` must be among the program's `formats_of`. `standings` saves work over many calls.
    """
    router = Router(catalog, request.package, standings or Standings(catalog))
    form = form or formats_of(router.facts, request.os)[0]
    routes = router.routes(request, form == "container")
    if route := next((each for each in routes if backend in (None, each.way.backend)), None):
        other = next((each for each in routes if each.way.backend != route.way.backend), None)
        return _onto_gpu(router, route, other, request, form)
    return _without_gpu(router, request, form, backend)


def _onto_gpu(
    router: Router, route: Route, other: Route | None, request: Request, form: ProgramFormat
) -> ProgramAdvice:
    way, os, build = route.way, request.os, route.build
    defects = known_defects(router, route, other, os)
    notes = list(router.notes(way.backend, route.targets, os))
    variables, steps = router.variables(route, os), steps_for(router, route, request, form)
    integrated = router.facts.integrated
    is_integrated = integrated and variables.keys() & integrated.variables.keys()
    cited = chain(
        way.sources,
        integrated.sources if integrated and is_integrated else (),
        build.sources if build else (),
        *(each.sources for each in notes),
        *defects.values(),
    )
    conditions = chain(
        _left_out(router, route, request),
        build.conditions if build else (),
        (each.text for each in notes if each.text),
        defects,
    )
    return ProgramAdvice(
        f"{_headline(router, route, os)} {_described(router, route)}",
        way.backend,
        form,
        tuple(_standing(router, request, each, route) for each in request.targets),
        tuple(_other_ways(router, route, other, request, form)),
        tuple(steps),
        variables,
        _command(router, route, request, form),
        tuple(conditions),
        tuple(dict.fromkeys(cited)),
        build and build.install,
        router.version,
        route.rocm,
    )


def _without_gpu(
    router: Router, request: Request, form: ProgramFormat, backend: Backend | None
) -> ProgramAdvice:
    """The CPU is the answer only if no GPU has a way here, and the data has met them all."""
    os, title = request.os, router.program.title
    targets = tuple(_standing(router, request, each, None) for each in request.targets)
    here = tuple(_with_fewer_limits(router, request))
    elsewhere = (Request(request.package, request.targets, each) for each in ("windows", "linux"))
    others = here or tuple(way for each in elsewhere for way in _offer(router, each))
    gpus = _gpus(request.targets) + (" at once" if here and request.targets[1:] else "")
    limits = f" through {BACKEND_TITLES[backend]}" if backend else ""
    limits += " in an official container" if form == "container" else ""
    limits += " at these versions" if request.rocm or request.version else ""
    summary = f"No way is known for {title} to use {gpus}{limits} on {OS_TITLES[os]}."
    if here or form == "container" or not all(_is_met(router, each) for each in request.targets):
        return ProgramAdvice(summary, None, form, targets, others)
    route = Route(next(way for way in router.facts.ways if way.backend == "cpu"), request.targets)
    notes = {each.text: each.sources for each in router.notes("cpu", request.targets, os)}
    notes |= known_defects(router, route, None, os)
    return ProgramAdvice(
        f"{summary} {route.way.text}",
        "cpu",
        form,
        targets,
        others,
        tuple(steps_for(router, route, request, form)),
        conditions=tuple(notes),
        sources=tuple(dict.fromkeys(chain(route.way.sources, *notes.values()))),
    )


def _is_met(router: Router, target: Target) -> bool:
    known = router.catalog.shipped_processors.get(target.processor)
    return bool(known and known.architecture) and not target.is_generic


def _gpus(targets: tuple[Target, ...]) -> str:
    return joined(list(dict.fromkeys(each.processor for each in targets)))


def _headline(router: Router, route: Route, os: Os) -> str:
    through = f"through {BACKEND_TITLES[route.way.backend]} on {OS_TITLES[os]}"
    return f"{router.program.title} can use {_gpus(route.targets)} {through}."


def _described(router: Router, route: Route) -> str:
    if route.build:
        return f"{route.way.text} {route.build.summary}"
    if not route.stand_in:
        return route.way.text
    names = [each.processor for each in route.targets if each.processor != route.stand_in]
    reasons = dict.fromkeys(judge_pair(n, route.stand_in, router.catalog).reason for n in names)
    lead = f"An unofficial override makes {joined(names)} run the code for {route.stand_in}."
    return " ".join([lead, *reasons])


def _left_out(router: Router, route: Route, request: Request) -> Iterator[str]:
    if names := _gpus(tuple(each for each in request.targets if each not in route.targets)):
        lead = f"These steps leave out the integrated {names}: name it alone to get steps for it."
        yield f"{lead} {router.facts.beside_card}"


def _command(router: Router, route: Route, request: Request, form: ProgramFormat) -> str | None:
    if route.build:
        return route.build.command("uv" if form == "uv" else "pip")
    if form == "container":
        return steps_for(router, route, request, form)[0].partition("\n")[2]
    return "\n".join(setting_lines(router, route, request.os, form)) or None


def _standing(
    router: Router, request: Request, target: Target, chosen: Route | None
) -> TargetStanding:
    """A GPU that the chosen route leaves out is judged alone."""
    alone, name = request._replace(targets=(target,)), target.processor
    route = chosen if chosen and target in chosen.targets else None
    if router.facts.package:
        build = route.build if route and route.build else router.build(alone)
        return next(each for each in build.targets if each.target == name)
    route = route or next(iter(router.routes(alone)), None)
    if not (route or _is_met(router, target)):
        reason = f"gfxctl's data does not say what runs on {name}."
        return TargetStanding(name, target.products, "none", reason, ())
    reason = f"No source shows a way onto {name} on {OS_TITLES[request.os]}."
    sources: tuple[str, ...] = ()
    if route:
        reason = _headline(router, route._replace(targets=(target,)), request.os)
        sources = route.way.sources
    if component := router.program.newest:
        claim = router.claim(component, target, request.os, None)
        reason += f" {worded(claim.why, name)}"
        sources = tuple(dict.fromkeys(sources + claim.sources))
    return TargetStanding(name, target.products, "published" if route else "none", reason, sources)


def _other_ways(
    router: Router, route: Route, other: Route | None, request: Request, form: ProgramFormat
) -> Iterator[Alternative]:
    if other:
        backend = other.way.backend
        variables = [f"{n}={v}" for n, v in router.variables(other, request.os).items()]
        needs = f" It takes {joined(variables)}." if variables else ""
        flags = f" --backend {backend}" + (" --format container" if form == "container" else "")
        text = f"{BACKEND_TITLES[backend]}: {_described(router, other)}{needs}"
        yield Alternative(text, _asking(router, request) + flags, other.way.sources)
    if route.way.container and form != "container":
        line = _command(router, route, request, "container")
        yield Alternative(f"In a container (--format container):\n{line}", None, route.way.sources)
    if route.build:
        yield from (each for each in route.build.alternatives if each.command)


def _with_fewer_limits(router: Router, request: Request) -> list[Alternative]:
    """With any backend, format and versions, for all the GPUs or else for each alone."""
    free = Request(request.package, request.targets, request.os)
    alone = (free._replace(targets=(target,)) for target in free.targets)
    return _offer(router, free) or [way for each in alone for way in _offer(router, each)]


def _offer(router: Router, request: Request) -> list[Alternative]:
    best, command = router.routes(request)[:1], _asking(router, request)
    return [Alternative(_headline(router, r, request.os), command, r.way.sources) for r in best]


def _asking(router: Router, request: Request) -> str:
    names = (f'"{t.products[0]}"' if t.products else t.processor for t in request.targets)
    return f"gfxctl recommend {router.program.title.lower()} {' '.join(names)} --os {request.os}"
