"""The parts of a project's config that change the data: new targets, components and overrides."""

import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple

from gfxctl.data.catalog import Additions, Catalog
from gfxctl.data.decoding import BadValue, Bounds, Name, decode, under
from gfxctl.data.model import (
    COMPILER,
    HARDWARE,
    OSES,
    WORST_FIRST,
    Component,
    Oses,
    Processor,
    Rule,
    Span,
    Status,
    Texts,
)
from gfxctl.errors import InputError
from gfxctl.run.config.keys import Config
from gfxctl.run.config.named_lists import NamedLists
from gfxctl.target import SETTINGS, Target, is_processor
from gfxctl.verdicts.names import TargetNames
from gfxctl.version import Range
from gfxctl.wording import did_you_mean, quoted

MAX_NEW_COMPONENTS = 100  # bounds how deep `requires` can nest


class _NewTarget(NamedTuple):
    architecture: str = ""
    lds_bytes: int | None = None
    suffixes: Texts | None = None
    members: Texts = ()
    features: Texts = ()


class _NewComponent(NamedTuple):
    summary: str | None = None
    axis: Literal["rocm", "pytorch", "none"] = "rocm"
    requires: Texts = ()
    others: Status = "unknown"
    unsupported: Texts = ()
    unknown: Texts = ()
    experimental: Texts = ()
    supported: Texts = ()


class _Override(NamedTuple):
    component: str
    targets: Texts
    versions: Bounds
    status: Status
    reason: str
    os: Oses = OSES


def read_additions(config: Config, targets: object, components: object, rules: object) -> Additions:
    """A definition outranks ours of the same name, so a config outlives our catching up."""
    file = config.path.name if config.path else ""
    with under("new_targets"):
        new = {name.lower(): each for name, each in decode(dict[str, _NewTarget], targets).items()}
        processors = {name: _processor(name, each) for name, each in new.items()}
    catalog = Catalog(additions=Additions(processors))
    # A list that is named here is taken as it is without these additions.
    groups = NamedLists(config, catalog, lambda *_: None).groups
    names = TargetNames(catalog, {"all": lambda: catalog.processors, **groups})
    with under("new_components"):
        added = _components(decode(dict[str, _NewComponent], components), catalog, names, file)
    catalog = Catalog(additions=Additions(processors, added))
    overrides: dict[str, tuple[Rule, ...]] = {}
    for name, target in new.items():
        key = f"new_targets.{name}.features"
        for feature in _among(key, target.features, catalog.component_names):
            reason = f"{file} lists {feature} among the features of {name}."
            rule = Rule(Range(), (name,), "supported", "override", reason, ())
            overrides[feature] = (*overrides.get(feature, ()), rule)
    with under("overrides"):
        for number, each in enumerate(decode(tuple[_Override, ...], rules, "overrides"), 1):
            with under(f"[{number}]"):
                (name,) = _among("component", (each.component,), catalog.component_names)
                rule = _rule(each, catalog.component(name), names, file)
            overrides[name] = (*overrides.get(name, ()), rule)
    return Additions(processors, added, overrides)


def _processor(name: str, new: _NewTarget) -> Processor:
    if not is_processor(name):
        raise BadValue("is not a target name.", "One looks like gfx1400.", name)
    base = Catalog().shipped_processors.get(name) or Processor(Name(name), suffixes=SETTINGS)
    members = tuple(member.lower() for member in new.members)
    for member in members:
        if not is_processor(member) or Target(member).is_generic or not Target(name).is_generic:
            hint = "Only a generic target has members, and they are plain processors."
            raise BadValue(f"cannot hold {quoted(member)}.", hint, f"{name}.members")
    suffixes = base.suffixes if new.suffixes is None else new.suffixes
    return base._replace(
        architecture=new.architecture or base.architecture,
        lds_bytes=new.lds_bytes or base.lds_bytes,
        suffixes=_among(f"{name}.suffixes", suffixes, SETTINGS),
        members=members or base.members,
    )


def _among(key: str, texts: Texts, known: Collection[str]) -> Texts:
    values = tuple(value.strip().lower() for value in texts)
    for value in values:
        if value not in known:
            hint = did_you_mean(value, known) or f"It takes {', '.join(known)}."
            raise BadValue(f"names {quoted(value)}, which is not known.", hint, key)
    return values


def _processors(key: str, texts: Texts, names: TargetNames) -> Texts:
    try:
        targets = names.parse(texts)
    except InputError as error:
        raise BadValue(f"is wrong: {error.message}", error.hint, key) from None
    for target in targets:
        if target.settings:
            problem = f"names {target}, but support is per processor."
            raise BadValue(problem, f"Use {target.processor}.", key)
    return tuple(target.processor for target in targets)


def _components(
    tables: Mapping[str, _NewComponent], catalog: Catalog, names: TargetNames, file: str
) -> dict[str, Component]:
    tables = {name.lower(): each for name, each in tables.items()}
    if len(tables) > MAX_NEW_COMPONENTS:
        raise BadValue(f"has more than {MAX_NEW_COMPONENTS} entries.", "Define fewer.")
    known = [*catalog.component_names, *tables]
    components = {}
    for name, new in tables.items():
        if not re.fullmatch(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*", name):
            hint = "Use letters, digits and single hyphens, starting with a letter."
            raise BadValue("is not a component name.", hint, quoted(name))
        lists: dict[str, Any] = {
            status: _processors(f"{name}.{status}", getattr(new, status), names)
            for status in WORST_FIRST
        }
        listing = f"the list for {name} in {file}"
        span = Span(Range(), "override", (), listing, OSES, others=new.others, **lists)
        requires = _among(f"{name}.requires", new.requires, known)
        if new.axis != HARDWARE and name != COMPILER:
            requires = tuple(dict.fromkeys((COMPILER, *requires)))
        summary = f"Defined in {file}." if new.summary is None else new.summary
        components[name] = Component(Name(name), name, summary, new.axis, requires, spans=(span,))
    _refuse_cycles(Catalog(additions=Additions(components=components)))
    return components


def _refuse_cycles(catalog: Catalog) -> None:
    graph: TopologicalSorter[tuple[str, bool]] = TopologicalSorter()
    pending, seen = list(catalog.additions.components.values()), set()
    while pending:
        component = pending.pop()
        if (node := (component.name, catalog.is_added(component))) not in seen:
            seen.add(node)
            names = [name for span in component.spans for name in span.requires or ()]
            names += (*component.requires, *component.uses)
            needed = [catalog.required(name, component) for name in names]
            graph.add(node, *((each.name, catalog.is_added(each)) for each in needed))
            pending += needed
    try:
        graph.prepare()
    except CycleError as error:
        circle = " -> ".join(name for name, _ in reversed(error.args[1]))
        raise BadValue(f"has a circle of `requires`: {circle}.", "Take one step out.") from None


def _rule(override: _Override, component: Component, names: TargetNames, file: str) -> Rule:
    versions = override.versions
    if component.axis == HARDWARE and versions != Range():
        problem = f"has no meaning: no version decides {component.name}."
        raise BadValue(problem, "Leave it out.", "from" if versions.start else "until")
    if not (reason := " ".join(override.reason.split())):
        raise BadValue("is empty.", "Say why; every answer that it decides shows it.", "reason")
    reason = f"An override in {file} says: {reason.removesuffix('.')}."
    targets = _processors("targets", override.targets, names)
    oses = override.os or OSES
    return Rule(versions, targets, override.status, "override", reason, (), oses=oses)
