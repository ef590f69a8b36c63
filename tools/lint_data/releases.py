"""releases/*.toml with their pins, and the group `all`."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.data.catalog import Catalog
from gfxctl.data.releases import ReleasesFile
from gfxctl.version import Version, parse_version
from tools.lint_data.common import overlaps, plain, repeated, undefined, written


def released(catalog: Catalog, axis: str) -> list[Version]:
    """The written releases on every line, without side tags and what is upcoming."""
    return sorted(map(parse_version, catalog.load(f"releases/{axis}", ReleasesFile).releases))


def check(catalog: Catalog) -> Iterator[str]:
    yield from overlaps("all", [each.versions for each in written(catalog.all_lists)])
    for each in catalog.all_lists:
        yield from undefined(catalog, "all", each.targets)
    for axis in catalog.axes:
        releases, where = catalog.releases(axis), f"releases/{axis}"
        yield from repeated(where, map(str, released(catalog, axis)))
        yield from overlaps(f"{where} pins", [pin.versions for pin in written(releases.pins)])
        for pin in written(releases.pins):
            yield from plain(where, pin.note)
            if pin.version not in releases.names:
                yield f"{where}: {pin.version} is no release of {releases.title}"
            if not all(pin.versions):
                yield f"{where}: a pin needs both from and until"
            elif not any(map(pin.versions.holds, catalog.releases("pytorch").names)):
                yield f"{where}: the pin from {pin.versions.start} holds no release"


def unpinned(catalog: Catalog) -> Iterator[str]:
    """From its first pin on, a project has one for every PyTorch that is written down."""
    for axis in catalog.axes:
        if ranges := [pin.versions for pin in catalog.releases(axis).pins]:
            first = min(each.start for each in ranges if each.start)
            for release in released(catalog, "pytorch"):
                if (
                    not release.line
                    and release >= first
                    and not any(each.holds(release) for each in ranges)
                ):
                    yield f"releases/{axis}: no pin holds {release}"
