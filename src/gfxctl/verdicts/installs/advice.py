"""The build to install with its conditions, or why there is none; and what else could be done."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from gfxctl.data.builds import Build, Package
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OS_TITLES
from gfxctl.data.remarks import Remark, Remarks, load_remarks
from gfxctl.verdicts.installs.alternatives import Alternative, other_builds
from gfxctl.verdicts.installs.choosing import Pick, Request, candidates, choose, why_overruled
from gfxctl.verdicts.installs.commands import (
    Install,
    PackageFormat,
    dotted,
    install_of,
    pythons_of,
    written,
)
from gfxctl.verdicts.installs.standings import USABLE, Standings, TargetStanding
from gfxctl.wording import joined


class Advice(NamedTuple):
    summary: str  # a sentence that names the build, or says that there is none
    install: Install | None
    targets: tuple[TargetStanding, ...]
    conditions: tuple[str, ...]
    alternatives: tuple[Alternative, ...]
    sources: tuple[str, ...]  # of the build and its conditions
    build: Build | None = None  # it can be known without a command that installs it

    def command(self, form: PackageFormat = "pip") -> str | None:
        return written(self.install, form) if self.install else None


def advise(catalog: Catalog, request: Request, standings: Standings | None = None) -> Advice:
    """`standings` saves work over many calls."""
    products = tuple(each.products for each in request.targets)  # targets compare without them
    return _advise(catalog, request, products, standings or Standings(catalog))


@lru_cache(maxsize=32)
def _advise(catalog: Catalog, request: Request, _: object, standings: Standings) -> Advice:
    package = catalog.package(request.package)
    pick = choose(standings, package, request)
    lacks_python = pick is None and request.python is not None and request.python_is_found
    if lacks_python:
        request = request._replace(python=None)
        pick = choose(standings, package, request)
    alternatives = tuple(other_builds(standings, package, request, pick))
    return advice_on(catalog, standings, request, pick, alternatives, lacks_python=lacks_python)


def advice_on(
    catalog: Catalog,
    standings: Standings,
    request: Request,
    pick: Pick | None,
    alternatives: tuple[Alternative, ...],
    *,
    lacks_python: bool,
) -> Advice:
    """With `lacks_python`, no build had the Python that was found, so `request` names none."""
    package, shared = catalog.package(request.package), load_remarks(catalog)
    if pick and not (build := pick.build).row.python:
        built = f"{build.channel.publisher} has built {package.label(build)}"
        summary = f"{built}, but gfxctl has no command that installs it."
        return Advice(summary, None, pick.targets, (), alternatives, build.row.sources, build)
    if pick is None or pick.standing == "nightly":
        ways = _that_hold(shared, shared.other_ways, request, None)
        alternatives += tuple(Alternative(way.text, None, way.sources) for way in ways)
    if pick is None:
        return _no_build(standings, package, request, alternatives)

    build = pick.build
    first, last = build.pythons(request.os)
    needs_own = lacks_python or (request.python is None and first == last)
    names = [each.target for each in pick.targets]
    install = install_of(build, request.os, names, last if needs_own else None)
    remarks = _that_hold(shared, shared.conditions, request, build)
    conditions = _conditions(install, pick.unseen)
    cited = chain(build.row.sources, build.channel.sources, *(each.sources for each in remarks))
    return Advice(
        f"{package.label(build)}, from {build.channel.publisher}, on {OS_TITLES[request.os]}.",
        install,
        pick.targets,
        (*conditions, *(each.text for each in remarks)),
        alternatives,
        tuple(dict.fromkeys(cited)),
        build,
    )


def _that_hold(
    shared: Remarks, remarks: tuple[Remark, ...], request: Request, build: Build | None
) -> list[Remark]:
    names = {target.processor for target in request.targets}
    return [
        each
        for each in remarks
        if request.os in each.oses and each.rocm.holds(build and build.rocm)
        if not each.packages or request.package in each.packages
        if not each.channels or (build and build.channel.name in each.channels)
        if not each.targets or names.intersection(shared.expanded(each.targets))
    ]


def _no_build(
    standings: Standings, package: Package, request: Request, alternatives: tuple[Alternative, ...]
) -> Advice:
    alone = tuple(
        standing_alone(standings, package, request._replace(targets=(t,))) for t in request.targets
    )
    names = [each.target for each in alone]
    summary = (
        f"No build of {asked_for(package, request)} is known to work on {where(request, alone)}."
    )
    support = f"gfxctl support {' '.join(names)} --os {request.os}"
    alternatives = alternatives or (Alternative("To see what does work:", support),)
    return Advice(summary, None, alone, (), alternatives, ())


def where(request: Request, alone: tuple[TargetStanding, ...]) -> str:
    """The GPUs that have no build, and the system."""
    lacking = [each.target for each in alone if each.standing not in USABLE]
    gpus = joined(lacking, "or") or f"{joined([each.target for each in alone])} at once"
    return gpus + _under(request)


def asked_for(package: Package, request: Request) -> str:
    rocm = request.rocm and (
        f"{request.rocm}" if package.name == "rocm" else f"for ROCm {request.rocm}"
    )
    return " ".join(str(part) for part in (package.title, request.version, rocm) if part)


def _under(request: Request) -> str:
    python = f" with Python {dotted(request.python)}" if request.python else ""
    return f" under {OS_TITLES[request.os]}{python}"


def _conditions(install: Install, unseen_targets: list[str]) -> Iterator[str]:
    build = install.build
    yield f"It needs Python {pythons_of(build, install.os)} on x86-64, in a virtual environment."
    if install.new_python:
        yield f"The pip and uv commands make one, {install.folder}. Activate it afterwards."
    yield from filter(None, (*build.channel.notes, build.row.note))
    if extras := [f"device-{name}" for name in unseen_targets]:
        yield (
            f"If pip or uv warns that there is no extra {joined(extras, 'or')}, the install "
            "still succeeds, but has no kernels for that GPU and will not work on it."
        )


def standing_alone(standings: Standings, package: Package, request: Request) -> TargetStanding:
    """How one GPU fares by itself, when no build has all that were asked for."""
    if picks := list(candidates(standings, package, request)):
        return next((each for each in picks if each.standing in USABLE), picks[0]).targets[0]
    target = request.targets[0]
    asked = f"{asked_for(package, request)}{_under(request)}"
    reason = f"No source shows kernels for {target.processor} in a build of {asked}."
    if not any(candidates(standings, package, request._replace(targets=()))):
        reason = f"gfxctl knows no build of {asked}, for any GPU."
    elif target.is_generic:
        reason = "Builds are published for single GPUs, not for generic targets. Name the GPU."
    else:
        reason = why_overruled(standings, package, request) or reason
    reason += standings.of_source(
        package, request.os, target, request.rocm and request.rocm.version
    )
    sources = dict.fromkeys(url for each in package.file.channels.values() for url in each.sources)
    return TargetStanding(target.processor, target.products, "none", reason, tuple(sources))
