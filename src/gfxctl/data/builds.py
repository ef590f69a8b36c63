"""The table of builds: who builds which release for which ROCm, OS, Python and GPUs."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, NamedTuple

from gfxctl.data.decoding import Name
from gfxctl.data.model import Evidence, Observed, Os, Oses, Sources, Span, Texts
from gfxctl.data.releases import Releases
from gfxctl.version import Version, parse_version

Python = tuple[int, int]


class Channel(NamedTuple):
    """One publisher's line of builds. The requirements are templates that a build fills in."""

    name: Name
    publisher: str
    sources: Sources = ()
    line: str = ""  # the `Version.line` that asks for this channel
    nightly: bool = False
    brings_rocm: bool = False  # its wheels hold ROCm, so the installed one does not count
    index_url: str = ""
    beside_pypi: bool = False  # the index lacks the package's dependencies
    requirements: Texts = ()
    from_pypi: Texts = ()
    notes: Texts = ()

    @property
    def has_devices(self) -> bool:
        """Whether a command names the GPUs, each of which has a package of AMD's."""
        return any("{devices}" in each for each in self.requirements)


class BuildRow(NamedTuple):
    """A build of each of `version` for each of `rocm`. Two numbers stand for a whole series."""

    channel: str
    rocm: Texts
    sources: Sources
    version: Texts = ()  # ROCm's own builds need none
    or_later: bool = False  # it takes any later ROCm too, and no earlier one
    companions: Texts = ()  # the versions of what is installed with it
    oses: Oses = ("linux",)
    python: tuple[Version, ...] = ()  # the first and the last; without them there is no command
    windows_python: tuple[Version, ...] = ()
    index_url: str = ""
    basis: Evidence = "cited"
    note: str = ""
    is_observed: Observed = False


class PackageFile(NamedTuple):
    name: Name
    component: str  # the one that answers for these builds, with each channel's lists
    channels: Annotated[Mapping[str, Channel], "channel"]
    rows: Annotated[tuple[BuildRow, ...], "build"]
    default_channel: str = ""  # whose builds choose a version that was not given, if it has one
    spans: Annotated[tuple[Span, ...], "span"] = ()


class Build(NamedTuple):
    channel: Channel
    row: BuildRow
    name: str  # the package's own version, as the wheels spell it
    version: Version
    rocm_name: str  # as the wheels spell it: 10.2.0, or 7.2 for a whole series
    rocm: Version

    @property
    def is_for_series(self) -> bool:
        return self.rocm_name.count(".") == 1

    def pythons(self, os: Os) -> tuple[Python, Python]:
        first, last = (os != "linux" and self.row.windows_python) or self.row.python
        return first.series, last.series

    def goes_with(self, rocm: Version) -> bool:
        return rocm >= self.rocm if self.row.or_later else rocm[:2] == self.rocm[:2]


class Package:
    """One project's part of the table of builds."""

    def __init__(self, file: PackageFile, releases: Releases) -> None:
        self.file, self.name, self.title = file, file.name, releases.title
        self.releases = releases
        self.has_commands = any(channel.requirements for channel in file.channels.values())

    @cached_property
    def builds(self) -> list[Build]:
        """By channel, and in each the newest first."""
        found = sorted(self._expanded(), key=lambda each: (each.rocm, each.version), reverse=True)
        return [each for name in self.file.channels for each in found if each.channel.name == name]

    @cached_property
    def _by_series(self) -> dict[tuple[int, int], list[Build]]:
        found: dict[tuple[int, int], list[Build]] = {}
        for build in self.builds:
            found.setdefault(build.version.series, []).append(build)
        return found

    def _expanded(self) -> Iterator[Build]:
        """An observed build takes the place of the written one."""
        observed = set()
        for row in self.file.rows:
            channel = self.file.channels[row.channel]
            for rocm in row.rocm:
                for name in row.version or (rocm,):
                    build = Build(
                        channel, row, name, parse_version(name), rocm, parse_version(rocm)
                    )
                    key = row.channel, build.version, build.rocm
                    if row.is_observed:
                        observed.add(key)
                    if row.is_observed or key not in observed:
                        yield build

    def builds_of(self, version: Version, channel: str = "") -> list[Build]:
        """Those of one release. A channel without that very patch offers the rest of its series."""
        series = [
            each
            for each in self._by_series.get(version.series, ())
            if channel in ("", each.channel.name) and version.line in ("", each.channel.line)
        ]
        exact = [each for each in series if each.version.patch == version.patch]
        if version in self.releases.side:
            return exact
        channels = {each.channel.name for each in exact}
        return exact + [each for each in series if each.channel.name not in channels]

    def known(self, version: Version) -> Version:
        """The version itself if it has builds, or else the earlier release that answers for it."""
        if self.builds_of(version):
            return version
        return self.releases.last_that(version, self.builds_of)

    def spans_of(self, channel: str) -> tuple[Span, ...]:
        return tuple(span for span in self.file.spans if channel in span.channels)

    def label(self, build: Build) -> str:
        rocm = f"ROCm {build.rocm_name}"
        return f"{self.title} {build.name} for {rocm}" if build.row.version else rocm
