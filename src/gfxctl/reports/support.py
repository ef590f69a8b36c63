"""Which features and libraries each target has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.data.model import Verdict
from gfxctl.data.ways import Backend
from gfxctl.errors import Notice
from gfxctl.reports.check import GroupVerdicts
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import Target
from gfxctl.verdicts.questions import Kind, Question

if TYPE_CHECKING:
    from gfxctl.run.node_groups import SimilarNodes


@dataclass(frozen=True)
class TargetFacts:
    """What holds for a target at every version."""

    name: str
    processor: str
    architecture: str | None
    lds_bytes: int | None
    vgpr_bytes_per_simd: int | None
    features: tuple[str, ...]
    from_config: bool  # whether the project's config defines this target


@dataclass(frozen=True)
class ProgramWay:
    """How a program's newest release gets onto a target. `recommend` has the steps."""

    target: str
    program: str
    backend: Backend | None  # cpu: no way is known to use the GPU. null: the data does not say
    summary: str
    settings: tuple[str, ...]  # the variables that it needs, as NAME=VALUE
    is_nightly: bool  # it takes a nightly build
    title: str = field(metadata={"json": False})


class Topic(NamedTuple):
    """What sort of thing a verdict is about."""

    kind: Kind
    axis: str


class Column(NamedTuple):
    """The nodes that a target's verdicts are for."""

    nodes: str
    rocm: str | None


@dataclass(frozen=True)
class Support(Report):
    """Each target's facts, and its verdict on each component."""

    targets: tuple[TargetFacts, ...]
    verdicts: tuple[Verdict, ...]  # target by target, each in the same order of components
    groups: tuple[GroupVerdicts, ...] = ()  # where --from names nodes of several kinds
    programs: tuple[ProgramWay, ...] = ()  # target by target, unless components were named
    columns: tuple[Column, ...] = field(default=(), metadata={"json": False})  # then, by target
    topics: tuple[Topic, ...] = field(default=(), metadata={"json": False})  # in that order
    typed: tuple[str, ...] = field(default=(), metadata={"json": False})  # other names, by target


def support(inquiry: Inquiry, targets: Sequence[str], components: Sequence[str]) -> Support:
    if inquiry.inputs.options.saved:
        from gfxctl.run.node_groups import for_each_group

        if answers := for_each_group(inquiry, lambda each: _support(each, targets, components)):
            return _side_by_side(answers)
    return _support(inquiry, targets, components)


def _side_by_side(answers: Sequence[tuple[SimilarNodes, Support]]) -> Support:
    """A target comes once for each answer that it has in the cluster."""
    from gfxctl.host.cluster.node_names import folded

    topics = answers[0][1].topics
    nodes: dict[tuple[TargetFacts, tuple[Verdict, ...], str, str | None], list[str]] = {}
    ways: dict[object, list[ProgramWay]] = {}
    for group, report in answers:
        for index, (facts, typed) in enumerate(zip(report.targets, report.typed, strict=True)):
            verdicts = report.verdicts[index * len(topics) : (index + 1) * len(topics)]
            column = facts, verdicts, typed, group.rocm_version
            nodes.setdefault(column, []).extend(group.nodes)
            ways[column] = [each for each in report.programs if each.target == facts.name]
    return Support(
        tuple(facts for facts, *_ in nodes),
        tuple(verdict for _, verdicts, *_ in nodes for verdict in verdicts),
        tuple(GroupVerdicts(g.nodes, g.rocm_version, r.verdicts, g.title) for g, r in answers),
        tuple(way for column in ways.values() for way in column),
        tuple(Column(folded(names, 2), rocm) for (*_, rocm), names in nodes.items()),
        topics,
        tuple(typed for _, _, typed, _ in nodes),
    )


def _support(inquiry: Inquiry, targets: Sequence[str], components: Sequence[str]) -> Support:
    questions = inquiry.questions(components) or tuple(
        Question(component.name) for component in inquiry.catalog.components()
    )
    chosen = inquiry.targets(targets, default_to_all=True).targets
    for target in chosen:
        if target.processor not in inquiry.catalog.processors:
            inquiry.warn(
                Notice(
                    "unknown-target",
                    f"{target.processor} is not in gfxctl's data.",
                    "Check the name against `gfxctl list targets`, or upgrade gfxctl.",
                )
            )
    return Support(
        target_facts(inquiry, chosen),
        tuple(inquiry.resolver.verdict(each, target) for target in chosen for each in questions),
        programs=() if components else program_ways(inquiry, chosen),
        topics=tuple(Topic(each.kind, inquiry.resolver.axis(each)) for each in questions),
        typed=tuple(", ".join(target.typed) for target in chosen),
    )


def program_ways(inquiry: Inquiry, targets: Sequence[Target]) -> tuple[ProgramWay, ...]:
    from gfxctl.data.programs import load_programs, load_ways
    from gfxctl.verdicts.installs.choosing import Request
    from gfxctl.verdicts.installs.standings import Standings
    from gfxctl.verdicts.ways.advice import advise_program

    catalog, standings = inquiry.catalog, Standings(inquiry.catalog)

    def way(name: str, target: Target) -> ProgramWay:
        told = advise_program(catalog, Request(name, (target,), inquiry.os()), standings=standings)
        title = load_programs(catalog)[name].title
        facts = told.backend, told.summary, tuple(map("=".join, told.variables.items()))
        is_nightly = told.targets[0].standing == "nightly"
        return ProgramWay(str(target), title.lower(), *facts, is_nightly, title)

    return tuple(way(name, target) for target in targets for name in load_ways(catalog))


def target_facts(inquiry: Inquiry, targets: Sequence[Target]) -> tuple[TargetFacts, ...]:
    catalog = inquiry.catalog
    hardware = [Question(each.name) for each in catalog.features()]
    facts = []
    for target in targets:
        known = catalog.processors.get(target.processor)
        verdicts = (inquiry.resolver.verdict(feature, target) for feature in hardware)
        facts.append(
            TargetFacts(
                str(target),
                target.processor,
                known.architecture if known else None,
                known.lds_bytes if known else None,
                known.vgpr_bytes_per_simd if known else None,
                tuple(each.component for each in verdicts if each.status == "supported"),
                target.processor in catalog.additions.processors,
            )
        )
    return tuple(facts)
