"""remarks.toml."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.data.builds import Package
from gfxctl.data.catalog import Catalog
from gfxctl.data.remarks import Remark, load_remarks
from tools.lint_data.common import plain, undefined


def check(catalog: Catalog) -> Iterator[str]:
    remarks, packages = load_remarks(catalog), catalog.packages()
    products = {name for names in catalog.products.values() for name in names}
    for names in remarks.lists.values():
        yield from undefined(catalog, "remarks", (each for each in names if each not in products))
    for each in (*remarks.conditions, *remarks.other_ways):
        yield from undefined(catalog, "remarks", remarks.expanded(each.targets))
        yield from plain("remarks", each.text)
        for name in sorted(set(each.packages) - packages.keys()):
            yield f"remarks: undefined package {name}"
        yield from _builds(each, [packages[n] for n in each.packages or packages if n in packages])
    for each in remarks.other_ways:
        if each.channels or any(each.rocm):
            yield "remarks: an other_way is said of no build, so it takes no range or channels"


def _builds(remark: Remark, about: list[Package]) -> Iterator[str]:
    for name in sorted(set(remark.channels) - {c for p in about for c in p.file.channels}):
        yield f"remarks: undefined channel {name}"
    if not any(
        remark.rocm.holds(build.rocm) and set(remark.oses) & set(build.row.oses)
        for package in about
        for build in package.builds
        if not remark.channels or build.channel.name in remark.channels
    ):
        yield f"remarks: no build fits {remark.text!r}"
