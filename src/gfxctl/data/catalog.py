"""The support data with a project's additions. Each file is read whole when it is first needed."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from gfxctl.data.builds import Package, PackageFile
from gfxctl.data.decoding import BadValue, decode, parse_toml
from gfxctl.data.model import (
    COMPILER,
    HARDWARE,
    Component,
    Defect,
    Group,
    Processor,
    Rule,
    Sources,
    Span,
    TargetList,
    Texts,
)
from gfxctl.data.releases import Releases, ReleasesFile
from gfxctl.data.rows import pairs
from gfxctl.errors import InputError
from gfxctl.target import sort_key
from gfxctl.version import Version
from gfxctl.wording import did_you_mean, quoted

if TYPE_CHECKING:
    from gfxctl.data.products import ProductNames

DATA = Path(__file__).parent
COMPUTED = "computed"  # the tables that tools/refresh makes from the observed files

_SHIPPED: dict[str, object] = {}
_T = TypeVar("_T")


class Additions(NamedTuple):
    """What a project's config adds to the data, or overrides in it."""

    processors: Mapping[str, Processor] = {}
    components: Mapping[str, Component] = {}
    overrides: Mapping[str, tuple[Rule, ...]] = {}


class _TargetsFile(NamedTuple):
    sources: Sources
    checked: Texts
    target: Mapping[str, Processor]


class Catalog:
    """Making one is cheap: all catalogs of the shipped data share what has been parsed."""

    def __init__(self, folder: Path = DATA, additions: Additions | None = None) -> None:
        self.folder = folder
        self.additions = additions or Additions()
        self._parsed = _SHIPPED if folder == DATA else {}

    def _once(self, name: str, make: Callable[[], _T]) -> _T:
        # Threads that race may each parse, but all get the value that was stored first. A lock
        # would stay held for ever in a process that forks meanwhile, as PyTorch's loaders do.
        if name not in self._parsed:
            self._parsed.setdefault(name, make())
        return cast("_T", self._parsed[name])

    def load(self, name: str, kind: type[_T]) -> _T:
        """NAME.toml as a `kind`. The value is shared, so it must never be changed."""

        def read() -> _T:
            path = self.folder / f"{name}.toml"
            try:
                return decode(kind, self._values(name), path.stem, self.sources)
            except BadValue as error:
                raise error.in_file(path) from None

        return self._once(f"{name}.toml", read)

    def _values(self, name: str) -> dict[str, Any]:
        values, computed = read_values(self.folder, name), f"{COMPUTED}/{name}"
        if os.path.exists(f"{self.folder}/{computed}.toml"):  # noqa: PTH110 (pathlib is slower)
            return _in_front(read_values(self.folder, computed), values)
        return values

    def load_json(self, name: str) -> Any:
        """A generated file, which the tool that writes it has checked."""
        import json

        file = f"{name}.json"
        return self._once(file, lambda: json.loads((self.folder / file).read_bytes()))

    def files(self, folder: str) -> tuple[str, ...]:
        """The names of the TOML files in a folder of the data."""

        def names() -> tuple[str, ...]:
            found = (name.rpartition(".") for name in os.listdir(self.folder / folder))  # noqa: PTH208
            return tuple(sorted(stem for stem, _, ending in found if ending == "toml"))

        return self._once(f"{folder}/", names)

    @property
    def loaded(self) -> frozenset[str]:
        """The files that have been read, relative to the folder."""
        return frozenset(self._parsed)

    @property
    def sources(self) -> Mapping[str, str]:
        """URLs by name."""
        return self._once("sources.txt", lambda: dict(pairs("sources.txt", str(self.folder))))

    @cached_property
    def shipped_processors(self) -> Mapping[str, Processor]:
        """Those of the data itself, in the order of `sort_key`."""

        def processors() -> dict[str, Processor]:
            sources, _, by_name = self.load("targets", _TargetsFile)
            found = (by_name[name] for name in sorted(by_name, key=sort_key))
            return {
                each.name: each
                if each.is_observed
                else each._replace(sources=each.sources + sources)
                for each in found
            }

        return self._once("processors", processors)

    @cached_property
    def checked(self) -> frozenset[str]:
        """The targets for which every component has been checked."""
        return frozenset(self.load("targets", _TargetsFile).checked)

    @cached_property
    def processors(self) -> Mapping[str, Processor]:
        if not self.additions.processors:
            return self.shipped_processors
        known = {**self.shipped_processors, **self.additions.processors}
        return {name: known[name] for name in sorted(known, key=sort_key)}

    @cached_property
    def members(self) -> Mapping[str, tuple[str, ...]]:
        """The processors that each target covers, which only a generic one does."""
        return {name: each.members for name, each in self.processors.items()}

    @property
    def products(self) -> Mapping[str, tuple[str, ...]]:
        """Product names by target."""
        return self.product_names.products

    @property
    def product_names(self) -> "ProductNames":
        from gfxctl.data.products import ProductNames, ProductsFile

        return self._once("products", lambda: ProductNames(self.load("products", ProductsFile)))

    @cached_property
    def groups(self) -> Mapping[str, Group]:
        """By lower-case name; `all` and `native` are not among them."""
        groups = self.load("groups", dict[str, dict[str, Group]])["group"]
        return {name.lower(): group for name, group in groups.items()}

    @property
    def all_lists(self) -> tuple[TargetList, ...]:
        return self.load("all", dict[str, tuple[TargetList, ...]])["span"]

    @property
    def defects(self) -> tuple[Defect, ...]:
        return self.load("defects", dict[str, tuple[Defect, ...]])["defect"]

    @cached_property
    def component_names(self) -> tuple[str, ...]:
        shipped = sorted((*self.files("features"), *self.files("components")))
        return tuple(dict.fromkeys([*shipped, *self.additions.components]))

    @property
    def axes(self) -> tuple[str, ...]:
        """The projects that have releases, ROCm and PyTorch first."""
        return tuple(dict.fromkeys(["rocm", "pytorch", *self.files("releases")]))

    def component(self, name: str) -> Component:
        return self.additions.components.get(name) or self._shipped(name)

    def is_added(self, component: Component) -> bool:
        return component is self.additions.components.get(component.name)

    def in_channel(self, component: Component, channel: str) -> Component:
        """The component with the lists of one publisher's builds."""
        spans = self.package(component.axis).spans_of(channel)
        return component._replace(channel=channel, spans=spans)

    def required(self, name: str, by: Component) -> Component:
        """What `by` requires. A config replaces that for ours only if it is `replaceable`."""
        if self.is_added(by) or self._shipped(name).replaceable:
            return self.component(name)
        return self._shipped(name)

    def _shipped(self, name: str) -> Component:
        for folder in ("components", "features"):
            if name in self.files(folder):
                found = self.load(f"{folder}/{name}", Component)
                if channel := found.channel:
                    return self._once(f"{name}@{channel}", partial(self.in_channel, found, channel))
                return found
        raise InputError(
            "unknown-component",
            f"There is no component {quoted(name)}.",
            did_you_mean(name, self.component_names) or "`gfxctl list components` names them all.",
        )

    def by_product(self, name: str) -> tuple[Span, ...]:
        """The component's lists of products, if it has some."""
        if name in self.additions.components or name not in self.files("by_product"):
            return ()
        return self.load(f"by_product/{name}", dict[str, tuple[Span, ...]])["span"]

    def components(self) -> list[Component]:
        """Every component: hardware, ROCm's, those with their own releases, PyTorch's."""
        place = {HARDWARE: 0, "rocm": 1, "pytorch": 3}
        return sorted(
            map(self.component, self.component_names),
            key=lambda each: (place.get(each.axis, 2), each.name not in (COMPILER, "official")),
        )

    def features(self) -> list[Component]:
        """The hardware features among `components()`."""
        names = {*self.files("features"), *self.additions.components}
        found = (self.component(name) for name in self.component_names if name in names)
        return [each for each in found if each.axis == HARDWARE]

    def releases(self, axis: str) -> Releases:
        name = f"releases/{axis}"
        return self._once(name, lambda: Releases(self.load(name, ReleasesFile)))

    def package(self, axis: str) -> Package:
        name = f"builds/{axis}"
        return self._once(name, lambda: Package(self.load(name, PackageFile), self.releases(axis)))

    def packages(self) -> dict[str, Package]:
        """Those that can be installed with a command. PyTorch, which most people want, is first."""
        names = sorted(self.files("builds"), key=lambda name: name != "pytorch")
        return {name: each for name in names if (each := self.package(name)).has_commands}

    def is_paired(self, axis: str) -> bool:
        """Whether the project's releases each go with some ROCm releases only."""
        return axis != "rocm" and axis in self.files("builds")

    def all_targets(self, rocm: Version) -> TargetList:
        """The group `all`. Outside the data it is that of the release before, or of the first."""
        if holding := [each for each in self.all_lists if each.versions.holds(rocm)]:
            return holding[0]
        lists = sorted(self.all_lists, key=lambda each: each.versions.start or rocm)
        begun = [each for each in lists if (each.versions.start or rocm) <= rocm]
        return begun[-1] if begun else lists[0]


def _in_front(computed: dict[str, Any], written: dict[str, Any]) -> dict[str, Any]:
    """The written file with the computed one's entries first in each of its lists."""
    for key, value in computed.items():
        if isinstance(value, dict):
            written[key] = _in_front(value, written.get(key, {}))
        elif isinstance(value, list):
            own = written.get(key, [])
            written[key] = value + (own if isinstance(own, list) else [own])
        else:
            written[key] = value
    return written


def read_values(folder: Path, name: str) -> dict[str, Any]:
    """NAME.toml. Each [defaults.KEY] gives its keys to every [[KEY]] that does not state them."""
    path = folder / f"{name}.toml"
    file = parse_toml(path.read_text(encoding="utf-8"), path)
    for key, defaults in file.pop("defaults", {}).items():
        file[key] = [defaults | table for table in file.get(key, ())]
    return file
