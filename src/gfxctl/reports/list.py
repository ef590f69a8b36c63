"""What the data holds: components, targets, products, groups and releases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gfxctl.data.model import HARDWARE, WORST_FIRST, Status
from gfxctl.errors import Notice
from gfxctl.reports.report import Report
from gfxctl.reports.support import TargetFacts, target_facts
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import Target
from gfxctl.wording import some


@dataclass(frozen=True)
class ComponentEntry:
    name: str
    title: str
    decided_by: str | None  # the project whose version decides; None for hardware
    requires: tuple[str, ...]
    summary: str


@dataclass(frozen=True)
class TargetEntry(TargetFacts):
    suffixes: tuple[str, ...]
    members: tuple[str, ...]
    products: tuple[str, ...]
    sources: tuple[str, ...]


@dataclass(frozen=True)
class ProductEntry:
    name: str
    target: str
    status: Status | None  # the worst of its answers to --for; None without any


@dataclass(frozen=True)
class GroupEntry:
    name: str
    summary: str
    targets: tuple[str, ...] | None  # None for `native`, which depends on the machine
    sources: tuple[str, ...]


@dataclass(frozen=True)
class ReleaseEntry:
    project: str
    title: str
    versions: tuple[str, ...]
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Components(Report):
    components: tuple[ComponentEntry, ...]


@dataclass(frozen=True)
class Targets(Report):
    targets: tuple[TargetEntry, ...]


@dataclass(frozen=True)
class Products(Report):
    products: tuple[ProductEntry, ...]


@dataclass(frozen=True)
class Groups(Report):
    groups: tuple[GroupEntry, ...]


@dataclass(frozen=True)
class ReleaseList(Report):
    releases: tuple[ReleaseEntry, ...]


Listing = Components | Targets | Products | Groups | ReleaseList


def components(inquiry: Inquiry) -> Components:
    entries = []
    for each in inquiry.catalog.components():
        axis = None if each.axis == HARDWARE else each.axis
        entries.append(ComponentEntry(each.name, each.title, axis, each.requires, each.summary))
    return Components(tuple(entries))


def _having(
    inquiry: Inquiry, candidates: Iterable[Target], components: Sequence[str]
) -> Iterator[tuple[Target, Status | None]]:
    """Those that have all the components, if only as experimental. Unknown is no yes."""
    questions = inquiry.questions(components)
    unknown: dict[str, None] = {}
    for target in candidates:
        statuses = (inquiry.resolver.verdict(each, target).status for each in questions)
        status = min(statuses, key=WORST_FIRST.index, default=None)
        if status == "unknown":
            unknown[(*target.products, target.processor)[0]] = None
        elif status != "unsupported":
            yield target, status
    if unknown:
        message = (
            f"No source says either way for {some(list(unknown))}, so the list leaves out each."
        )
        inquiry.warn(Notice("unknown-target", message))


def products(inquiry: Inquiry, components: Sequence[str]) -> Products:
    names = inquiry.catalog.products
    candidates = (
        Target(target, products=(name,))
        for target in inquiry.catalog.processors
        for name in names.get(target, ())
    )
    found = _having(inquiry, candidates, components)
    return Products(tuple(ProductEntry(t.products[0], t.processor, status) for t, status in found))


def targets(inquiry: Inquiry, components: Sequence[str]) -> Targets:
    known = inquiry.catalog.processors
    found = _having(inquiry, map(Target, known), components)
    return Targets(
        tuple(
            TargetEntry(
                **vars(facts),
                suffixes=known[facts.processor].suffixes,
                members=known[facts.processor].members,
                products=inquiry.catalog.products.get(facts.processor, ()),
                sources=known[facts.processor].sources,
            )
            for facts in target_facts(inquiry, [target for target, _ in found])
        )
    )


def groups(inquiry: Inquiry) -> Groups:
    rocm = inquiry.version("rocm")
    everything = inquiry.catalog.all_targets(rocm)
    return Groups(
        (
            GroupEntry("native", "The detected GPUs, hidden ones too", None, ()),
            GroupEntry("all", f"What ROCm {rocm} builds", everything.targets, everything.sources),
            *(GroupEntry(*group) for group in inquiry.catalog.groups.values()),
            *(
                GroupEntry(name, "A list in the config", tuple(inquiry.members_of(name)), ())
                for name in inquiry.inputs.config.lists
            ),
        )
    )


def releases(inquiry: Inquiry) -> ReleaseList:
    by_axis = {axis: inquiry.catalog.releases(axis) for axis in inquiry.catalog.axes}
    return ReleaseList(
        tuple(
            ReleaseEntry(axis, each.title, tuple(each.names.values()), each.sources)
            for axis, each in by_axis.items()
        )
    )
