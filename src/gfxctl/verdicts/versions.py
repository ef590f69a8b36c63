"""The versions and the OS for which a question is answered, and which versions go together."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from gfxctl.data.builds import Build, Package
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OS_TITLES, Os
from gfxctl.data.reasons import ReasonParts, said
from gfxctl.verdicts.claims import Claim
from gfxctl.version import Version, is_amds_build
from gfxctl.wording import joined

Axis = Literal["rocm", "pytorch", "pytorch_rocm", "os"]


class Versions(NamedTuple):
    """The ROCm, the PyTorch and the OS at which a resolver answers."""

    rocm: Version
    # None where none was given or is installed: PyTorch's own components then take the newest
    # that is built for the ROCm.
    pytorch: Version | None = None
    # The ROCm that the installed PyTorch was built with, which its components use.
    pytorch_rocm: Version | None = None
    os: Os = "linux"
    # Whether the PyTorch's label or its install shows that someone has built it for its ROCm.
    is_pair_built: bool = False
    # A ROCm that nobody asked for gives way to the one that a component's publisher builds for.
    # One that was found gives way only to a build that brings its own.
    rocm_origin: Literal["asked", "found", "default"] = "asked"


def as_labelled(catalog: Catalog, pytorch: Version, label: str) -> Version:
    """2.12.0+rocm7.14.0 is AMD's branch. Where the data has no such branch, upstream answers."""
    from gfxctl.data.references import version_of  # most runs name no PyTorch

    branch = _on_line(catalog, pytorch, "amd")
    return branch if branch.line and is_amds_build(label, version_of("therock")) else pytorch


def _on_line(catalog: Catalog, pytorch: Version, line: str) -> Version:
    series = (each.series for each in catalog.releases("pytorch").mainline(line))
    return pytorch._replace(line=line) if pytorch.series in series else pytorch


def _is_for(build: Build, os: Os) -> bool:
    """WSL takes Linux's builds. Whether they run there is for the lists of targets to say."""
    return ("linux" if os == "wsl" else os) in build.row.oses


def newest(package: Package, builds: Iterable[Build], os: Os) -> Build | None:
    """The release to take unasked. Where there is one: for this OS, cited, and its publisher's."""

    def rank(build: Build) -> tuple[bool, bool, bool, Version, Version]:
        is_own = build.channel.name == package.file.default_channel
        return _is_for(build, os), build.row.basis == "cited", is_own, build.version, build.rocm

    return max((each for each in builds if not each.channel.nightly), key=rank, default=None)


def known_rocm(catalog: Catalog, rocm: Version, axis: str) -> Version:
    """This ROCm, or the last one before it if it is newer than the project's known builds."""

    def has_build(release: Version) -> bool:
        builds = catalog.package(axis).builds
        return any(each.goes_with(release) and not each.channel.nightly for each in builds)

    return catalog.releases("rocm").last_that(rocm, has_build)


def build_for(
    catalog: Catalog, rocm: Version, os: Os, axis: str = "pytorch", channel: str = ""
) -> Build | None:
    """The newest build for this ROCm, if the data knows of one."""
    package, known = catalog.package(axis), known_rocm(catalog, rocm, axis)
    builds = (each for each in package.builds if channel in ("", each.channel.name))
    fitting = (b for b in builds if b.goes_with(known) and b.version not in package.releases.side)
    return newest(package, fitting, os)


def pytorch_for(catalog: Catalog, rocm: Version, os: Os) -> Version | None:
    build = build_for(catalog, rocm, os)
    return build and pytorch_of(catalog, build)


def pytorch_of(catalog: Catalog, build: Build) -> Version:
    return _on_line(catalog, build.version, build.channel.line)


def rocm_for(
    catalog: Catalog, version: Version, os: Os = "linux", axis: str = "pytorch", channel: str = ""
) -> Version | None:
    """The newest ROCm that this release is built for. None if the data knows of no last one."""
    package = catalog.package(axis)
    build = newest(package, package.builds_of(package.known(version), channel), os)
    return rocm_of(catalog, build) if build and not build.row.or_later else None


def rocm_of(catalog: Catalog, build: Build) -> Version:
    """A build for a whole series is asked about at the last release of it."""
    later = catalog.releases("rocm").later_patches(build.rocm) if build.is_for_series else []
    return max(later, default=build.rocm)


def publishers_builds(package: Package, release: Version, os: Os, channel: str) -> list[Build]:
    """The channel's, and then its publisher's other released ones. Without a channel, anyone's."""
    builds = [each for each in package.builds_of(release) if _is_for(each, os)]
    if not (own := package.file.channels.get(channel)):
        return builds
    others = (b for b in builds if b.channel.publisher == own.publisher and not b.channel.nightly)
    return [b for b in builds if b.channel is own] + [b for b in others if b.channel is not own]


def pair_claim(
    package: Package, release: Version, label: str, rocm: Version, os: Os, channel: str = ""
) -> Claim:
    """Whether anyone, or with `channel` that publisher, builds the release for this ROCm."""
    builds = publishers_builds(package, release, os, channel)
    if fitting := [b for b in builds if b.goes_with(rocm) and channel in ("", b.channel.name)]:
        row = min((each.row for each in fitting), key=lambda row: row.basis != "cited")
        if not channel:
            return Claim("supported", row.basis, ())
        words = said("This is its build for ROCm {}.{}.", *rocm.series)
        return Claim("supported", row.basis, words, row.sources)
    on = "" if os == "linux" else f" on {OS_TITLES[os]}"
    why = said("Nobody is known to build {} for ROCm {}{}.", label, rocm, on)
    if released := [each for each in builds if not each.channel.nightly]:
        return _built_for_others(released, label, rocm, channel, why)
    return Claim("unknown", "none", why)


def _built_for_others(
    builds: list[Build], label: str, rocm: Version, channel: str, why: ReasonParts
) -> Claim:
    """It is a no only where the builds for other ROCm releases cannot work with this one."""
    sources = tuple(source for each in builds for source in each.row.sources)
    basis = max((each.row.basis for each in builds), key=lambda basis: basis != "cited")
    first = min(builds, key=lambda each: each.rocm)
    if first.row.or_later:
        why = said("{} needs ROCm {} or later, and this is ROCm {}.", label, first.rocm_name, rocm)
        return Claim("unsupported", basis, why, sources)
    series = [f"{major}.{minor}" for major, minor in sorted({each.rocm.series for each in builds})]
    is_ruled_out = basis == "cited" and (first.channel.brings_rocm or rocm < first.rocm)
    if channel and (is_ruled_out or rocm.major not in {each.rocm.major for each in builds}):
        wording = "{} builds {} only for ROCm {}, and this is ROCm {}."
        why = said(wording, first.channel.publisher, label, joined(series), rocm)
        why += said("--rocm {} answers for the newest of those builds.", series[-1])
        return Claim("unsupported", basis, why, sources)
    return Claim("unknown", basis, why + said("It is built for ROCm {}.", joined(series)), sources)
