"""components/, features/ and by_product/, each by itself, and what they require of each other."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import COMPILER, HARDWARE, OSES, Component, Span
from gfxctl.target import parse_target
from tools.lint_data.common import overlaps, plain, reason, repeated, rivals, span_faults, undefined

# ollama bundles its ROCm, so the one that is asked about has no say.
_OWN_COMPILER = (COMPILER, "ollama")


def check(catalog: Catalog) -> Iterator[str]:
    features = catalog.files("features")
    yield from repeated("components/", (*catalog.files("components"), *features))
    for each in catalog.components():
        if (each.axis == HARDWARE) != (each.name in features):
            yield f"{each.name}: a component needs an axis, and a feature has none"
        elif each.axis != HARDWARE and each.axis not in catalog.axes:
            yield f"{each.name}: no releases/{each.axis}.toml"
        else:
            yield from _feature(catalog, each) if each.axis == HARDWARE else _spans(catalog, each)
            yield from _rules(catalog, each)
            yield from _products(catalog, each)
    yield from _cycles(catalog)


def _whole(where: str, span: Span) -> Iterator[str]:
    """Outside the table of builds, one span settles every target."""
    if not (span.others or span.is_observed):
        yield f"{where}: a span needs others"
    if span.channels or span.documented or span.preferred:
        yield f"{where}: channel, documented and preferred are for the spans in builds/"


def _feature(catalog: Catalog, feature: Component) -> Iterator[str]:
    name = feature.name
    yield from overlaps(name, [span.versions for span in feature.spans])
    for span in feature.spans:
        yield from _whole(name, span)
        yield from repeated(name, span.names)
        yield from undefined(catalog, name, span.names)
        if any((*span.versions, *span.rocm, feature.requires, span.requires, span.rocm_floors)):
            yield f"{name}: a hardware feature depends on no version"


def _spans(catalog: Catalog, component: Component) -> Iterator[str]:
    name = component.name
    for span in component.spans:
        requires = component.requires if span.requires is None else span.requires
        if name not in _OWN_COMPILER and COMPILER not in requires:
            yield f"{name}: does not require {COMPILER}"
    if component.channel:
        if catalog.load(f"components/{name}", Component).spans or component.ports:
            yield f"{name}: its lists are in builds/{component.axis}.toml, so it has none itself"
        if component.channel not in catalog.package(component.axis).file.channels:
            yield f"{name}: undefined channel {component.channel}"
        return
    for os in OSES:
        yield from rivals(name, component.spans_on(os))
    for span in component.spans:
        yield from _whole(name, span)
        yield from span_faults(catalog, name, component.axis, span)
        yield from undefined(catalog, name, span.names)
    if not all(all(port.versions) for port in component.ports):
        yield f"{name}: a port needs both from and until"


def _rules(catalog: Catalog, component: Component) -> Iterator[str]:
    name = component.name
    if component.counterpart:
        other = catalog.component(component.counterpart.component)
        if (other.counterpart or ("",))[0] != name or other.axis != component.axis:
            yield f"{name}: its counterpart {other.name} must name it too, on the same axis"
    for note in component.notes:
        yield from undefined(catalog, name, note.rocm_floors)
        yield from plain(name, note.text, note.experimental)
    for rule in component.exceptions:
        yield from undefined(catalog, name, rule.targets)
        yield from reason(name, rule.reason)
    for first, second in combinations(component.exceptions, 2):
        if set(first.targets) & set(second.targets) and set(first.oses) & set(second.oses):
            yield from overlaps(f"{name} exceptions", [first.versions, second.versions])
    yield from overlaps(f"{name} spellings", [each.versions for each in component.spellings])
    for spelling in component.spellings:
        yield from undefined(catalog, name, (parse_target(t).processor for t in spelling.accepted))


def _products(catalog: Catalog, component: Component) -> Iterator[str]:
    spans, where = catalog.by_product(component.name), f"by_product/{component.name}"
    known = {product for products in catalog.products.values() for product in products}
    yield from rivals(where, spans)
    for span in spans:
        yield from _whole(where, span)
        yield from span_faults(catalog, where, component.axis, span)
        yield from (f"{where}: undefined product {name}" for name in set(span.names) - known)


def _cycles(catalog: Catalog) -> Iterator[str]:
    graph = {
        each.name: {
            *each.requires,
            *each.uses,
            *(name for table in (*each.spans, *each.ports) for name in table.requires or ()),
        }
        for each in catalog.components()
    }
    for name, required in graph.items():
        yield from (f"{name}: undefined component {other}" for other in required - graph.keys())
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"cycle of requires: {' '.join(error.args[1])}"
