"""consumers/*.toml."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.data.catalog import Catalog
from gfxctl.data.consumers import PLACEHOLDER, Consumer, load_consumer, spack_targets
from gfxctl.target import is_processor, processor_of
from tools.lint_data.common import plain, reason, undefined


def check(catalog: Catalog) -> Iterator[str]:
    for name in spack_targets(catalog).targets:
        if not is_processor(processor_of(name)):
            yield f"spack: {name} is no target"
    for name in catalog.files("consumers"):
        consumer = load_consumer(catalog, name)
        if not any(PLACEHOLDER in text.lower() for text in consumer.variables.values()):
            yield f"{name}: no variable holds {PLACEHOLDER}"
        for component in (*consumer.requires, *(part.component for part in consumer.parts)):
            if component not in catalog.component_names:
                yield f"{name}: undefined component {component}"
        hazards = [hazard for part in consumer.parts for hazard in part.hazards]
        for each in (*hazards, *consumer.notes):
            yield from undefined(catalog, name, each.targets)
        yield from plain(name, *(h.reason for h in hazards), *(n.text for n in consumer.notes))
        yield from _limits(catalog, consumer)
        if consumer.compute_units:
            yield from undefined(catalog, name, consumer.compute_units.assumed)


def _limits(catalog: Catalog, consumer: Consumer) -> Iterator[str]:
    name = consumer.name
    for limit in consumer.limits:
        if bool(limit.targets) == bool(limit.all_but):
            yield f"{name}: a limit needs exactly one of targets and all_but"
        yield from undefined(catalog, name, limit.targets + limit.all_but)
        yield from reason(name, limit.reason)
        if any(limit.versions) and name not in consumer.requires:
            yield f"{name}: a limit has a range, which holds only if {name} is in requires"
