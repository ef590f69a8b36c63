"""The builds that the live indexes can install for a request: the data's, and unmet ones."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from gfxctl.data.builds import Build, BuildRow, Channel, Package
from gfxctl.data.model import OS_TITLES
from gfxctl.indexes.builds import ChannelPages, PublishedBuild, unbroken
from gfxctl.indexes.simple import PYPI, Index, unreadable
from gfxctl.run.online.index_url import IndexUrl
from gfxctl.verdicts.installs.choosing import Pick, Request, candidates, has_versions, is_within
from gfxctl.verdicts.installs.commands import dotted, install_of
from gfxctl.verdicts.installs.standings import USABLE, Standings
from gfxctl.version import parse_version, version_or_none
from gfxctl.wording import some

_LEFT_OUT = "It leaves out torchaudio, because the index does not show which one goes with it."


class Offers:
    """`given` replaces every channel's index. `gpus` are for one that does not list its own."""

    def __init__(
        self, standings: Standings, package: Package, given: IndexUrl | None, gpus: Iterable[str]
    ) -> None:
        self._standings, self._package, self._given, self._gpus = standings, package, given, gpus
        self._index = cache(Index)
        self._listings: dict[tuple[str, str], ChannelPages] = {}
        # Why a build was passed over, by its label.
        self.lacks: dict[tuple[Request, str], str] = {}

    def known(self, request: Request) -> Iterator[Pick]:
        """The data's builds for the request that the index has too, best first."""
        for pick in candidates(self._standings, self._package, request):
            is_usable = pick.standing in USABLE and pick.build.row.python
            if is_usable and (build := self._as_listed(request, pick.build, in_data=True)):
                yield Pick(build, tuple(each.seen() for each in pick.targets))

    def unmet(self, request: Request) -> Iterator[Pick]:
        """Those with a version, OS, Python or GPU that the data lacks, newest first, broken too."""
        standings, package, os = self._standings, self._package, request.os
        builds = sorted(
            self._discovered(request), key=lambda b: (b.rocm, _night(b), b.version), reverse=True
        )
        for each in sorted(builds, key=lambda build: build.channel.nightly):
            if not has_versions(each, request):
                continue
            in_data = each in package.builds and is_within(each, request)
            told = [in_data and standings.of(package, each, os, t) for t in request.targets]
            if not all(told) and (build := self._as_listed(request, each, in_data=False)):
                pairs = zip(told, request.targets, strict=True)
                found = [
                    own.seen() if own else standings.on_index(package, build, os, target)
                    for own, target in pairs
                ]
                if all(found):
                    yield Pick(build, tuple(filter(None, found)))

    def rules_out(self, request: Request, pick: Pick) -> bool:
        """Whether an index that has been read lacks this build of the data's."""
        is_read = (pick.build.channel.name, self._url(pick.build)) in self._listings
        return is_read and not self._as_listed(request, pick.build, in_data=True)

    def _url(self, build: Build) -> str:
        own = install_of(build, "linux", ()).index_url or PYPI
        return self._given.whole if self._given else own

    def _listing(self, channel: Channel, url: str) -> ChannelPages:
        if (channel.name, url) not in self._listings:
            index = self._index(url)
            listing = ChannelPages(index, self._package, channel, self._gpus)
            if index.statuses == {403} and not index.projects():
                raise unreadable(index.url, "it refuses every request")
            if self._given and not index.has_files and not index.projects():
                raise unreadable(index.url, "there is no package index at that address")
            self._listings[channel.name, url] = listing
        return self._listings[channel.name, url]

    def _discovered(self, request: Request) -> Iterator[Build]:
        """From the first channel's index, one for the ROCm that was asked for, and those read."""
        first = next(iter(self._package.file.channels.values()))
        self._listing(first, self._given.whole if self._given else first.index_url.split("{")[0])
        for each in self._package.builds:
            is_asked = request.rocm and request.rocm.version.series == each.rocm.series
            if each.row.python and (self._given or is_asked):
                self._listing(each.channel, self._url(each))
        for listing in self._listings.values():
            channel = listing.channel
            own = (b for b in self._package.builds if b.channel is channel and b.row.python)
            known = {(each.name, each.rocm_name): each for each in own}
            for found in listing.builds():
                if build := known.get((found.name, found.rocm)) or self._new(listing, found):
                    yield build

    def _new(self, listing: ChannelPages, found: PublishedBuild) -> Build | None:
        """None without a ROCm or a torchvision, and for a pre-release on a channel of releases."""
        channel, rocm = listing.channel, version_or_none(found.rocm)
        is_early = re.search("[a-z]", found.name) and not channel.nightly
        if rocm is None or found.companions is None or is_early:
            return None
        versions = () if self._package.name == "rocm" else (found.name,)
        is_short = "{2}" in "".join(channel.requirements) and not found.companions[1:]
        row = BuildRow(channel.name, (found.rocm,), (), versions, companions=found.companions)
        row = row._replace(index_url=listing.index.url, note=_LEFT_OUT if is_short else "")
        return Build(channel, row, found.name, parse_version(found.name), found.rocm, rocm)

    def _as_listed(self, request: Request, build: Build, *, in_data: bool) -> Build | None:
        """The build with the Pythons for which the index has all of it, if the request's is one."""
        listing = self._listing(build.channel, self._url(build))
        names, os = [each.processor for each in request.targets], request.os
        if build.channel.has_devices and not (listing.is_listed or {*names} <= {*listing.targets}):
            raise unreadable(listing.index.url, "it has no list of its GPUs' packages")
        found = listing.build(build.name, build.rocm_name, build.row.companions)
        if build.channel.from_pypi and not self._given:
            rest = build.channel._replace(requirements=build.channel.from_pypi)
            beside = ChannelPages(self._index(PYPI), self._package, rest).build(build.name, "", ())
            found = found._replace(pins={**found.pins, **beside.pins})
        pythons = found.pythons(os, names)
        if in_data:
            first, last = build.pythons(os)
            pythons = [each for each in pythons if first <= each <= last]
        if not pythons or request.python not in (None, *pythons):
            python = f" and Python {dotted(request.python)}" if request.python else ""
            missing = some(found.missing(os, request.python, names), 3) or "a whole set of wheels"
            why = f"{listing.index.url} lacks {missing} for {OS_TITLES[os]}{python}"
            self.lacks[request, self._package.label(build)] = why
            return None
        ends = tuple(parse_version(dotted(each)) for each in unbroken(pythons, request.python))
        url = self._given.shown if self._given else build.row.index_url
        return build._replace(row=build.row._replace(python=ends, windows_python=(), index_url=url))


def _night(build: Build) -> str:
    return build.rocm_name if build.channel.nightly else ""
