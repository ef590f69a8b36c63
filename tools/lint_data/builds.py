"""builds/*.toml: the table of builds."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.data.builds import Build, Package, PackageFile
from gfxctl.data.catalog import Catalog
from gfxctl.verdicts.installs.commands import install_of
from gfxctl.verdicts.versions import rocm_of
from tools.lint_data.common import repeated, rivals, span_faults, undefined
from tools.lint_data.releases import released

# The data has no lists for these, but they are the only builds for the oldest ROCm releases.
_BEFORE_THE_DATA = {("pytorch", (2, 3)), ("pytorch", (2, 4))}


def check(catalog: Catalog) -> Iterator[str]:
    for name in catalog.files("builds"):
        file, where = catalog.load(f"builds/{name}", PackageFile), f"builds/{name}"
        if name not in catalog.axes:
            yield f"{where}: no releases/{name}.toml"
            continue
        if catalog.component(file.component).axis != name:
            yield f"{where}: the axis of {file.component} is not {name}"
        named = {row.channel for row in file.rows} | {c for s in file.spans for c in s.channels}
        if file.default_channel:
            named.add(file.default_channel)
        if missing := sorted(named - file.channels.keys()):
            yield f"{where}: undefined channel {', '.join(missing)}"
            continue
        yield from _rows(catalog, where, catalog.package(name))
        yield from _spans(catalog, where, catalog.package(name))


def _named(package: Package, build: Build) -> str:
    return f"builds/{package.name}: {package.label(build)} in {build.channel.name}"


def _rows(catalog: Catalog, where: str, package: Package) -> Iterator[str]:
    builds = package.builds
    yield from repeated(
        where,
        (f"{package.label(b)} in {b.channel.name} on {os}" for b in builds for os in b.row.oses),
    )
    own, rocms = catalog.releases(package.name).names, catalog.releases("rocm").names
    for build in builds:
        row, at = build.row, _named(package, build)
        if bool(row.version) == (package.name == "rocm"):
            yield f"{at}: ROCm's own rows have no version, and all others need one"
        for pythons in filter(None, (row.python, row.windows_python)):
            if len(pythons) != 2 or pythons[0] > pythons[1] or not row.python:
                yield f"{at}: python must be the first and the last, such as 3.11 and 3.14"
        if build.channel.nightly or row.is_observed:
            continue
        in_series = any(each.series == build.rocm.series for each in rocms)
        if not (in_series if build.is_for_series else build.rocm in rocms):
            yield f"{at}: that ROCm is not among the releases"
        is_early = (package.name, build.version.series) in _BEFORE_THE_DATA
        if row.version and build.version not in own and not is_early:
            yield f"{at}: {build.name} is not among the releases"


def _spans(catalog: Catalog, where: str, package: Package) -> Iterator[str]:
    for span in package.file.spans:
        yield from span_faults(catalog, where, package.name, span)
        yield from undefined(catalog, where, span.names)
        if not span.channels or not (span.names or span.others):
            yield f"{where}: a span needs a channel, and either targets or others"
        for name in sorted(set(span.requires or ()) - set(catalog.component_names)):
            yield f"{where}: undefined component {name}"
    for channel in package.file.channels:
        deciding = [span for span in package.spans_of(channel) if span.others]
        yield from rivals(f"{where}, the spans of {channel} with others", deciding)


def commands(catalog: Catalog) -> Iterator[str]:
    """A row with `python` promises a command."""
    for package in map(catalog.package, catalog.files("builds")):
        for build in package.builds:
            if build.row.python:
                faults = (*_command(build), *_targets(catalog, package, build))
                yield from (f"{_named(package, build)}: {fault}" for fault in faults)


def _command(build: Build) -> Iterator[str]:
    channel, row = build.channel, build.row
    if not (channel.requirements and channel.sources):
        yield "it has python, so its channel needs requirements and sources"
        return
    try:
        install = install_of(build, "linux", ["gfx942"])
    except (AttributeError, IndexError, KeyError, ValueError) as error:
        yield f"nothing fills a blank in its requirements; it may lack companions ({error})"
        return
    templates, filled = (
        channel.requirements + channel.from_pypi,
        install.from_index + install.from_pypi,
    )
    if len(filled) < len(templates) and not (row.note and install.from_index):
        yield "it lacks its last companion, and no note says why"
    if row.companions and f"{{{len(row.companions)}}}" not in "".join(templates):
        yield "it has more companions than its requirements take"
    if install.index_url and not install.index_url.startswith("https://"):
        yield "its index is not https"
    yield from (f"{each} is not pinned" for each in filled if "==" not in each)


def _targets(catalog: Catalog, package: Package, build: Build) -> Iterator[str]:
    spans, rocm = package.spans_of(build.channel.name), rocm_of(catalog, build)
    version = catalog.releases(package.name).stand_in(build.version, [s.versions for s in spans])
    here = (each for each in spans if each.versions.holds(version) and each.rocm.holds(rocm))
    if not any(each.supported or each.others == "supported" for each in here):
        yield "no span gives it a target"


def unstated(catalog: Catalog) -> Iterator[str]:
    """The releases whose builds nobody has stated. A nightly is no build of a release."""
    packages = catalog.packages()
    for name, package in packages.items():
        for release in released(catalog, name):
            # Other projects' patch releases take the builds of their series.
            builds = (b for b in package.builds_of(release) if name != "rocm" or b.rocm == release)
            if all(each.channel.nightly for each in builds):
                yield f"builds/{name}: no row has {catalog.releases(name).label(release)}"
    built = {each.rocm.series for each in packages["pytorch"].builds if not each.channel.nightly}
    for major, minor in sorted({each.series for each in released(catalog, "rocm")} - built):
        yield f"builds/pytorch: no row is for ROCm {major}.{minor}"
