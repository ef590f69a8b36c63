"""The tables in data/computed/, from all the observed files.

Each computed file has the name of the written file that the catalog puts it in front of.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from gfxctl.data.catalog import COMPUTED, Catalog, read_values
from gfxctl.data.model import COMPILER, OSES, Texts
from gfxctl.target import SETTINGS, Target
from gfxctl.version import Version, parse_version
from tools.refresh.observed import (
    Built,
    Listing,
    Observed,
    as_toml,
    in_order,
    keys_of,
    load_source,
    sources_in,
)
from tools.toml_editing import bound

Table = dict[str, Any]
_BASES = ("measured", "cited", "inferred")  # in the order in which their spans count


class Current(Catalog):
    """The data as it is on disk now. A plain catalog of the shipped data shares old readings."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._parsed = {}


class Written(Current):
    """The data without what is computed."""

    def _values(self, name: str) -> Table:
        values = read_values(self.folder, name)
        return {"span": [], **values} if name.startswith(("all", "by_product/")) else values


def _numbers(name: str) -> list[str | int]:
    """Sorts v0.1.7 before v0.1.7.post2, and that before v0.1.7.post10."""
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def computed_files(data: Path) -> dict[Path, str]:
    """The text of each file that data/computed/ must hold."""
    by_source = {
        source: [files[name] for name in sorted(files, key=_numbers)]
        for source in sources_in(data)
        if (files := load_source(data, source))
    }
    files = _Computation(Written(data), by_source).files()
    return {data / COMPUTED / f"{name}.toml": as_toml(files[name]) for name in sorted(files)}


def write_computed(data: Path) -> None:
    files = computed_files(data)
    for path in set((data / COMPUTED).rglob("*.toml")) - files.keys():
        path.unlink()
    for path, text in files.items():
        write_if_changed(path, text)


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        (new := path.with_suffix(".new")).write_text(text, "utf-8", newline="\n")
        new.replace(path)


class _Computation:
    def __init__(self, written: Written, by_source: Mapping[str, Sequence[Observed]]) -> None:
        self._written, self._by_source = written, by_source
        self._every = [each for files in by_source.values() for each in files]
        self._files: dict[str, Table] = defaultdict(dict)
        self._releases: dict[str, list[Version]] = {}

    def files(self) -> dict[str, Table]:
        for axis in self._written.axes:
            self._add_releases(axis)
        self._add_targets()
        self._add_products()
        self._add_spans()
        self._add_all()
        self._add_builds()
        self._add_pins()
        return self._files

    def _append(self, file: str, key: str, values: Iterable[object]) -> None:
        for value in values:
            self._files[file].setdefault(key, []).append(value)

    def _add_releases(self, axis: str) -> None:
        written = self._written.releases(axis)
        known = {*written.mainline(), *written.side}
        seen = {parse_version(each.release): each for each in self._every if each.axis == axis}
        for version in sorted(seen.keys() - known):
            key = "side" if seen[version].is_side else "observed"
            self._append(f"releases/{axis}", key, [seen[version].release])
        self._releases[axis] = sorted(v for v in {*written.names, *seen} if not v.line)

    def _add_targets(self) -> None:
        """A target that only upstream names becomes known, with nothing said of its hardware."""
        first: dict[str, Texts] = {}  # the first source that names each target
        for observed in self._every:
            for each in (each for each in observed.lists if not each.of.startswith("by_product/")):
                for name in each.supported + each.experimental + each.unsupported + each.unknown:
                    first.setdefault(name, each.sources[:1])
            for name in observed.products:
                first.setdefault(name, (observed.read[0].url,))
        for name in in_order(first.keys() - self._written.processors.keys()):
            table = {"suffixes": SETTINGS, "observed": True, "sources": first[name]}
            self._files["targets"].setdefault("target", {})[name] = table

    def _add_products(self) -> None:
        for observed in self._every:
            for target, names in observed.products.items():
                for name in names:
                    if name not in self._written.products.get(target, ()):
                        own = self._files["products"].setdefault("products", {})
                        own[target] = list(dict.fromkeys([*own.get(target, ()), name]))

    def _lists(self) -> Iterator[tuple[str, Observed, Listing]]:
        """Each source's lists. Where a ROCm's packages have code, its compiler made that code."""
        for source, files in self._by_source.items():
            for observed in files:
                compiled: dict[Texts, list[Listing]] = defaultdict(list)
                for each in observed.lists:
                    yield source, observed, self._without_generics(each)
                    if observed.axis == "rocm" and each.basis == "measured" and each.supported:
                        compiled[each.oses].append(each)
                for oses, lists in compiled.items():
                    names = in_order(name for each in lists for name in each.supported)
                    what = "the targets that AMD's packages have code for"
                    listing = Listing(f"components/{COMPILER}", what, "measured", lists[0].sources)
                    yield source, observed, listing._replace(oses=oses, supported=names)

    def _without_generics(self, listing: Listing) -> Listing:
        """Generic code serves its members, and perhaps GPUs that the data has not met."""
        members = self._written.members
        generics = {name for name in listing.supported if Target(name).is_generic}
        if listing.basis != "measured" or not generics:
            return listing
        names = (each for name in listing.supported for each in members.get(name) or [name])
        others = listing.others if generics <= members.keys() else listing.others and "unknown"
        return listing._replace(supported=in_order(names), complete=False, others=others)

    def _add_spans(self) -> None:
        lines: dict[tuple[Any, ...], dict[Version, Table]] = defaultdict(dict)
        for source, observed, each in self._lists():
            if each.of != "all":
                table = keys_of(each)
                del table["of"]
                if each.rocm:
                    table["rocm"] = dict(zip(("from", "until"), each.rocm, strict=True))
                # Of two tags of one release, the later replaces the earlier.
                line = each.of, observed.axis, source, each.channel, each.oses, each.rocm
                lines[line][parse_version(observed.release)] = table
        spans: dict[str, list[Table]] = defaultdict(list)
        for (file, axis, *_), tables in sorted(lines.items()):
            spans[file] += self._merged(axis, tables)
        for file, found in spans.items():
            found.sort(key=lambda span: (_BASES.index(span["basis"]), "others" not in span))
            self._append(file, "span", found)

    def _merged(self, axis: str, tables: Mapping[Version, Table]) -> Iterator[Table]:
        """One table for each run of releases that are alike, citing the last and the first."""

        def content(version: Version) -> Table | None:
            return {**tables[version], "sources": ()} if version in tables else None

        for table, run in groupby(self._releases[axis], content):
            if table:
                first, last = (versions := list(run))[0], versions[-1]
                sources = dict.fromkeys((*tables[last]["sources"], *tables[first]["sources"]))
                after = last._replace(patch=last.patch + 1)
                bounds = {"from": bound(first), "until": bound(after), "observed": True}
                yield {**bounds, **table, "sources": tuple(sources)}

    def _add_all(self) -> None:
        """The release's own list, or else the last one, with each GPU that has a package."""
        listed: dict[Version, Table] = {}
        shipped: dict[Version, list[Listing]] = defaultdict(list)
        for _, observed, each in self._lists():
            version = parse_version(observed.release)
            if each.of == "all":
                listed[version] = {"targets": in_order(each.supported), "sources": each.sources}
            elif each.of == "builds/rocm":
                shipped[version].append(each)
        last: Table = {"targets": (), "sources": ()}
        for version in self._releases["rocm"]:
            holding = (each for each in self._written.all_lists if each.versions.holds(version))
            written = next(({"targets": e.targets, "sources": e.sources} for e in holding), None)
            last = listed.get(version) or written or last
            names = {name for each in shipped[version] for name in each.supported}
            if not names <= set(last["targets"]):
                sources = (*shipped[version][0].sources[:1], *last["sources"])
                last = {"targets": in_order({*names, *last["targets"]}), "sources": sources}
            if last is not written:
                listed[version] = last
        self._append("all", "span", self._merged("rocm", listed))

    def _add_builds(self) -> None:
        rows: dict[tuple[str, str, Version, Version], Table] = {}
        for observed in self._every:
            for built in observed.builds:
                key = parse_version(observed.release), parse_version(built.rocm)
                row = keys_of(self._with_written(observed.axis, key[0], built))
                version = {} if observed.axis == "rocm" else {"version": observed.release}
                rows[(observed.axis, built.channel, *key)] = {**version, **row, "observed": True}
        for key in sorted(rows):
            self._append(f"builds/{key[0]}", "build", [rows[key]])

    def _with_written(self, axis: str, version: Version, built: Built) -> Built:
        """An index shows neither what runs on WSL, nor which companions its publisher chose."""
        for each in self._written.package(axis).builds_of(version, built.channel):
            if (each.version, each.rocm) == (version, parse_version(built.rocm)):
                has_wsl = "wsl" in each.row.oses and "linux" in built.oses
                oses = tuple(os for os in OSES if os in built.oses or (has_wsl and os == "wsl"))
                built = built._replace(oses=oses)
                if each.row.companions and each.row.python:
                    sources = (*built.sources, *each.row.sources)
                    companions, note = each.row.companions, each.row.note
                    built = built._replace(companions=companions, note=note, sources=sources)
        return built

    def _add_pins(self) -> None:
        pins: dict[str, dict[Version, Table]] = defaultdict(dict)
        for observed in self._every:
            for pin in observed.pins:
                table = {"version": pin.version, "basis": pin.basis, "sources": pin.sources}
                pins[pin.project][parse_version(observed.release)] = table
        for project, tables in pins.items():
            self._append(f"releases/{project}", "pin", self._merged("pytorch", tables))
