"""What each limit of a request costs: the builds that are better, or newer, with it lifted."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial

from gfxctl.data.builds import Build, Package
from gfxctl.data.model import OS_TITLES
from gfxctl.verdicts.installs.choosing import Pick, Request, candidates, choose
from gfxctl.verdicts.installs.commands import dotted, pythons_of
from gfxctl.verdicts.installs.standings import BEST_FIRST, Standing, Standings
from gfxctl.wording import joined

# The words that lead into a build, the changed request, and the build if there is one.
_Offers = Iterator[tuple[str, Request, Pick | None]]


@dataclass(frozen=True)
class Alternative:
    text: str
    command: str | None  # the gfxctl command that goes into it
    sources: tuple[str, ...] = ()


def other_builds(
    standings: Standings,
    package: Package,
    request: Request,
    pick: Pick | None,
    is_gone: Callable[[Request, Pick], bool] = lambda *_: False,
) -> Iterator[Alternative]:
    seen = {_key(request, pick.build)} if pick else set()
    for lead, changed, other in _offers(standings, package, request, pick):
        if other and other.build.row.python and _key(changed, other.build) not in seen:
            seen.add(_key(changed, other.build))
            text = f"{lead} {package.label(other.build)} ({other.standing})."
            if not is_gone(changed, other):
                yield Alternative(text, asking(package, changed, other.build))


def _key(request: Request, build: Build) -> Hashable:
    return request.os, request.targets, build.name, build.rocm_name


def _rank(pick: Pick | None) -> int:
    return BEST_FIRST.index(pick.standing if pick else "none")


def _offers(standings: Standings, package: Package, request: Request, pick: Pick | None) -> _Offers:
    best = partial(choose, standings, package)
    free = request._replace(rocm=None, version=None)
    yield "With no limit on versions, there is", free, best(free)
    for limited in (request, free) if request.python else ():
        if (other := best(limited._replace(python=None))) and other.build.row.python:
            newest = other.build.pythons(request.os)[1]
            changed = request._replace(python=newest, python_is_found=False)
            yield f"With Python {pythons_of(other.build, request.os)}, there is", changed, other
            break
    if pick and pick.standing == "official":
        return
    if pick:
        yield from _other_releases(standings, package, request, pick)
    if len(request.targets) > 1:
        ranks = {t: _rank(best(request._replace(targets=(t,)))) for t in request.targets}
        if (top := min(ranks.values())) < _rank(pick):
            # Those that fare best, which for a card beside an integrated GPU is the card.
            changed = request._replace(targets=tuple(t for t in ranks if ranks[t] == top))
            names = joined([each.processor for each in changed.targets])
            lead = f"For {names} alone, with other GPUs hidden by HIP_VISIBLE_DEVICES, there is"
            yield lead, changed, best(changed)
    here = _rank(best(free._replace(python=None)))
    for os in ("linux", "windows"):
        changed = free._replace(os=os, python=None)
        if _rank(other := best(changed)) < here:
            yield f"On {OS_TITLES[os]}, there is", changed, other


def _other_releases(
    standings: Standings, package: Package, request: Request, pick: Pick
) -> _Offers:
    """For a build that is not official: a safer one, or for an old one a newer."""
    every = list(candidates(standings, package, request._replace(rocm=None)))

    def first(standing: Standing) -> Pick | None:
        fitting = (each for each in every if each.standing == standing)
        return next((each for each in fitting if standing == "nightly" or not each.unseen), None)

    yield "With AMD's support, there is", request, first("official")
    if pick.unseen:
        yield "The newest that has been seen on the index is", request, first("published")
    is_old = pick.build.rocm.major < package.builds[0].rocm.major
    if is_old and pick == choose(standings, package, request._replace(rocm=None, version=None)):
        yield "The only build for a newer ROCm is", request, first("nightly")


def asking(package: Package, request: Request, build: Build) -> str:
    """The command that recommends just this build, whatever a config says."""
    name = package.name if package.name in ("pytorch", "rocm") else f"{package.name}@{build.name}"
    words = ["gfxctl", "recommend", name]
    for target in request.targets:
        words += [f'"{product}"' for product in target.products] or [target.processor]
    words += ["--rocm", build.rocm_name.partition("a")[0]]
    if package.name == "pytorch":
        words += ["--pytorch", str(build.version)]
    if request.python and not request.python_is_found:
        words += ["--python", dotted(request.python)]
    return " ".join([*words, "--os", request.os])
