"""Delete the written spans that observed ones have replaced at every release that they hold."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gfxctl.data.builds import Package
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OSES, Component, Os, Span, TargetList
from gfxctl.verdicts.versions import rocm_of
from gfxctl.version import Range, Version
from tools.refresh.computing import Current, write_if_changed
from tools.toml_editing import read_document


def replaced(catalog: Catalog) -> dict[str, list[int]]:
    """For each written file, the places of such spans among its own."""
    found = {}

    def look(file: str, spans: Sequence[Span | TargetList], is_replaced: Callable) -> None:
        written = (each for each in spans if not each.is_observed)
        if places := [place for place, span in enumerate(written) if is_replaced(span)]:
            found[file] = places

    for name in catalog.files("components"):
        if not (component := catalog.component(name)).channel:
            releases = list(catalog.releases(component.axis).names)
            products = component._replace(spans=catalog.by_product(name), ports=())
            for file, each in ((f"components/{name}", component), (f"by_product/{name}", products)):
                look(file, each.spans, lambda s, c=each, r=releases: _in_component(c, r, s))
    for axis in catalog.files("builds"):
        package = catalog.package(axis)
        look(f"builds/{axis}", package.file.spans, lambda s, p=package: _in_builds(catalog, p, s))
    observed = [each.versions for each in catalog.all_lists if each.is_observed]
    look("all", catalog.all_lists, lambda s: _all_held(catalog, s.versions, observed))
    return found


def _settles(spans: Sequence[Span], os: Os, version: Version, rocm: Version | None = None) -> bool:
    whole = (each for each in spans if each.is_observed and each.others and os in each.oses)
    return any(each.versions.holds(version) and each.rocm.holds(rocm) for each in whole)


def _in_component(component: Component, releases: Sequence[Version], span: Span) -> bool:
    """A span that a port copies to Windows is needed there too."""
    alone = component._replace(spans=(span,))
    return all(
        _settles(component.spans_on(os), os, version)
        for os in OSES
        for each in alone.spans_on(os)
        for version in filter(each.versions.holds, releases)
    )


def _in_builds(catalog: Catalog, package: Package, span: Span) -> bool:
    def cases() -> Iterator[bool]:
        for build in package.builds:
            rocm, channel = rocm_of(catalog, build), build.channel.name
            is_held = span.versions.holds(build.version) and span.rocm.holds(rocm)
            if is_held and channel in span.channels:
                spans = package.spans_of(channel)
                yield from (_settles(spans, os, build.version, rocm) for os in span.oses)

    settled = list(cases())
    return bool(settled) and all(settled) and not (span.documented or span.preferred)


def _all_held(catalog: Catalog, versions: Range, observed: Sequence[Range]) -> bool:
    releases = filter(versions.holds, catalog.releases("rocm").names)
    return all(any(each.holds(release) for each in observed) for release in releases)


def prune(data: Path) -> int:
    """How many spans it deleted."""
    found = replaced(Current(data))
    for name, places in found.items():
        document = read_document(path := data / f"{name}.toml")
        for place in reversed(places):
            del document["span"][place]
        if not document["span"]:
            del document["span"]
            document.get("defaults", {}).pop("span", None)
        write_if_changed(path, document.as_string().strip("\n") + "\n")
    return sum(map(len, found.values()))
