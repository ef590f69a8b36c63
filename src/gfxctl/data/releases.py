"""The releases of one project, and which of them speaks for a given version."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

from gfxctl.data.decoding import Bounds
from gfxctl.data.model import Evidence, Observed, Sources, Texts
from gfxctl.data.reasons import ReleaseName
from gfxctl.version import Range, Version, parse_version


class Pin(NamedTuple):
    """The release of this project that some releases of PyTorch pin."""

    versions: Bounds
    version: Version
    basis: Evidence
    sources: Sources
    note: str = ""
    is_observed: Observed = False


class ReleasesFile(NamedTuple):
    title: str
    sources: Sources
    releases: Texts  # as upstream spells them
    observed: Texts = ()  # those that only the observed files know
    side: Texts = ()  # special-purpose tags, never carried forward
    upcoming: Texts = ()  # what the main branch calls itself; never a default
    nightlies: tuple[Version, ...] = ()
    dates: Annotated[None, lambda for_people: None] = None
    pins: Annotated[tuple[Pin, ...], "pin"] = ()


class Releases:
    def __init__(self, file: ReleasesFile) -> None:
        self.title, self.sources, self.pins = file.title, file.sources, file.pins
        names = file.releases + file.side + file.upcoming + file.observed
        self.names = dict(sorted((parse_version(name), name) for name in names))  # oldest first
        self.side = frozenset(map(parse_version, file.side))
        self.nightlies = frozenset(each.series for each in file.nightlies)
        # Nobody has checked the written tables against these.
        self.observed = frozenset(map(parse_version, file.observed))
        self._mainline = sorted(self.observed.union(map(parse_version, file.releases)))

    def mainline(self, line: str = "") -> list[Version]:
        return [each for each in self._mainline if each.line == line]

    @property
    def newest(self) -> Version:
        return self.mainline()[-1]

    def later_patches(self, version: Version) -> list[Version]:
        same = (each for each in self.mainline(version.line) if each[:2] == version[:2])
        return [each for each in same if each > version]

    def name(self, version: Version) -> ReleaseName:
        return ReleaseName(self.names.get(version) or version)

    def label(self, version: Version) -> str:
        return f"{self.title} {self.name(version)}"

    def last_that(self, version: Version, has_facts: Callable[[Version], object]) -> Version:
        """The release that answers for a version. Observed ones without facts are skipped."""
        version = self.stand_in(version) or version
        while version in self.observed and not has_facts(version):
            if not (earlier := [each for each in self.mainline() if each < version]):
                break
            version = earlier[-1]
        return version

    def stand_in(self, version: Version, checked: Sequence[Range] = ()) -> Version | None:
        """The version whose facts answer for `version`, given the ranges that have facts.

        That is `version` itself, an earlier release if the answer is carried forward, or None
        before the first release and in a gap. Written releases in different series are never
        interpolated: ROCm 7.9 is older than 7.2 and supports less.
        """
        release = version if version in self.names else self._for_unlisted(version)
        if not (release and checked) or release in self.side or _has(checked, release):
            return release
        with_facts = (each for each in reversed(self._line_of(release)) if _has(checked, each))
        if (last := next(with_facts, release)) <= release:
            return last
        before = next((each for each in with_facts if each < release), release)
        return before if before.series == release.series or release in self.observed else release

    def _for_unlisted(self, version: Version) -> Version | None:
        """The release before it, if that ends its series or the whole line, or it is a nightly."""
        line = self._line_of(version)
        earlier = [each for each in line if each < version]
        series = [each for each in line if each.series == version.series]
        if earlier and (
            earlier[-1] in (line[-1], *series[-1:]) or version.series in self.nightlies
        ):
            return earlier[-1]
        return version if series else None

    def _line_of(self, version: Version) -> list[Version]:
        return [each for each in self.names if each.line == version.line and each not in self.side]


def _has(ranges: Sequence[Range], version: Version) -> bool:
    return any(each.holds(version) for each in ranges)
