"""Choosing the newest build that is known to have every GPU."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gfxctl.data import chips
from gfxctl.data.builds import Build, Package, Python
from gfxctl.data.model import Os
from gfxctl.target import Target
from gfxctl.verdicts.installs.standings import (
    BEST_FIRST,
    USABLE,
    Standing,
    Standings,
    TargetStanding,
)
from gfxctl.version import Version


class VersionLimit(NamedTuple):
    """A version, or unless `exact` the newest of its series: 2.9 takes 2.9.1; 2.9.0 does not."""

    version: Version
    exact: bool = False

    def __str__(self) -> str:
        return str(self.version) if self.exact else str(self.version).removesuffix(".0")

    def takes(self, version: Version, *, is_series: bool = False) -> bool:
        is_loose = is_series or not (self.exact or self.version.patch)
        return version.series == self.version.series and (
            is_loose or version.patch == self.version.patch
        )


class Request(NamedTuple):
    """None sets no limit."""

    package: str
    targets: tuple[Target, ...]
    os: Os = "linux"
    rocm: VersionLimit | None = None
    version: VersionLimit | None = None
    python: Python | None = None
    # The Python was found and not asked for, so where no build has it another one is offered.
    python_is_found: bool = False


class Pick(NamedTuple):
    build: Build
    targets: tuple[TargetStanding, ...]

    @property
    def standing(self) -> Standing:
        """That of the GPU that fares worst. There is no GPU where none could be read."""
        return max((each.standing for each in self.targets), key=BEST_FIRST.index, default="none")

    @property
    def unseen(self) -> list[str]:
        """The targets whose packages are only inferred to be on the index."""
        return [each.target for each in self.targets if each.is_unseen]


def candidates(standings: Standings, package: Package, request: Request) -> Iterator[Pick]:
    """The builds within the request's limits that have every GPU, broken or not, best first."""
    names = {target.processor for target in request.targets}
    preferred = [s for s in package.file.spans if s.preferred and names.intersection(s.supported)]

    def is_preferred(build: Build) -> bool:
        spans = (each for each in preferred if build.channel.name in each.channels)
        return any(s.versions.holds(build.version) and s.rocm.holds(build.rocm) for s in spans)

    builds = _within(package, request._replace(targets=()))
    for build in sorted(builds, key=is_preferred, reverse=True) if preferred else builds:
        found = [standings.of(package, build, request.os, each) for each in request.targets]
        if all(found):
            yield Pick(build, tuple(filter(None, found)))


def choose(standings: Standings, package: Package, request: Request) -> Pick | None:
    """A release whose device packages were seen beats a newer one where they are inferred."""
    usable = (each for each in candidates(standings, package, request) if each.standing in USABLE)
    newest = next(usable, None)
    names = {each.processor for each in deciding(request.targets)}
    if newest is None or names.isdisjoint(newest.unseen):
        return newest
    releases = (each for each in usable if each.standing != "nightly" and each.build.row.python)
    return next((each for each in releases if names.isdisjoint(each.unseen)), newest)


def why_overruled(standings: Standings, package: Package, request: Request) -> str:
    """For the first GPU. It is empty unless the config rules out a build within the limits."""
    builds = _within(package, request._replace(targets=()))
    return standings.overruled(package, builds, request.os, request.targets[0])


def deciding(targets: tuple[Target, ...]) -> tuple[Target, ...]:
    """The GPUs that decide: an integrated one does so only where there is no card."""
    return tuple(t for t in targets if not chips.is_integrated(t.processor, None)) or targets


@lru_cache(maxsize=64)
def _within(package: Package, request: Request) -> list[Build]:
    builds = (each for each in package.builds if is_within(each, request))
    return sorted(builds, key=lambda each: not each.row.python)


def is_within(build: Build, request: Request) -> bool:
    """A build for which gfxctl has no command counts only where its version was asked for."""
    rocm, version, python = request.rocm, request.version, request.python
    if request.os not in build.row.oses or not (build.row.python or rocm or version):
        return False
    if python and build.row.python:
        first, last = build.pythons(request.os)
        if not first <= python <= last:
            return False
    return has_versions(build, request)


def has_versions(build: Build, request: Request) -> bool:
    rocm, version = request.rocm, request.version
    return (
        (rocm is None or rocm.takes(build.rocm, is_series=build.is_for_series))
        and (version is None or version.takes(build.version))
        and (version is None or version.version.line in ("", build.channel.line))
    )
