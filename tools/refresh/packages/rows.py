"""A build that an index has, as a row of the table of builds."""

from collections.abc import Iterable

from gfxctl.data.builds import Python
from gfxctl.data.model import Os, Texts
from gfxctl.indexes.builds import ChannelPages, PublishedBuild, unbroken
from gfxctl.indexes.simple import IndexFile
from gfxctl.verdicts.installs.commands import dotted
from gfxctl.version import parse_version
from tools.refresh.observed import Built

PUBLISHED_FOR: tuple[Os, ...] = ("linux", "windows")


def own_files(build: PublishedBuild) -> list[IndexFile]:
    return next(iter(build.pins.values()))


def python_range(pythons: Iterable[Python]) -> Texts:
    """The first and the last of the newest run that has no gap."""
    return tuple(map(dotted, unbroken(found))) if (found := set(pythons)) else ()


def rocm_range(rocm: str, is_series: bool) -> Texts:
    major, minor, patch, _ = parse_version(rocm)
    if is_series:
        return f"{major}.{minor}", f"{major}.{minor + 1}"
    return rocm, f"{major}.{minor}.{patch + 1}"


def rows_of(listing: ChannelPages, build: PublishedBuild, oses: Iterable[Os]) -> tuple[Built, ...]:
    """One row, with a command for those of `oses` on which all that it needs can be installed.

    A row without a command does not replace one that the data has.
    """
    channel, url = listing.channel, listing.index.url
    row = Built(channel.name, build.rocm, (url,), tuple(oses))
    needs = [[each] for each in build.devices] if channel.has_devices else [[]]
    pythons = {
        os: found
        for os in row.oses
        if (found := python_range(each for need in needs for each in build.pythons(os, need)))
    }
    if build.companions is None or not pythons:
        known = (each for each in listing.package.builds if each.channel.name == channel.name)
        is_stated = any((each.name, each.rocm_name) == (build.name, build.rocm) for each in known)
        return () if is_stated else (row,)
    first, *rest = pythons.values()
    wanted = sum("{1}" in each or "{2}" in each for each in channel.requirements)
    lacking = channel.requirements[-1].partition("==")[0] if len(build.companions) < wanted else ""
    is_own = url.rstrip("/") == channel.index_url.format(rocm=build.rocm).rstrip("/")
    row = row._replace(
        oses=tuple(pythons),
        python=first,
        windows_python=rest[0] if rest and rest[0] != first else (),
        companions=build.companions,
        index_url="" if is_own else url,
        note=lacking and f"The index has no {lacking} that is known to go with it.",
    )
    return (row,)
