"""The programs' ways onto a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from string import Formatter
from typing import get_args

from gfxctl.data.catalog import Catalog
from gfxctl.data.programs import load_ways
from gfxctl.data.ways import ProgramFormat, Ways
from gfxctl.verdicts.stand_ins import judge_pair
from gfxctl.verdicts.ways.choosing import named_in_ways
from tools.lint_data.common import undefined

_BLANKS = {None, "gpus", "targets", "pip", "settings"}


def check(catalog: Catalog) -> Iterator[str]:
    products = {name for names in catalog.products.values() for name in names}
    yield from undefined(catalog, "ways", sorted(named_in_ways(catalog) - products))
    for name, facts in load_ways(catalog).items():
        yield from (f"ways: {name} {fault}" for fault in _faults(catalog, facts))


def _faults(catalog: Catalog, facts: Ways) -> Iterator[str]:
    if [way.backend for way in facts.ways].count("cpu") != 1:
        yield "needs one way on the CPU"
    if facts.package and facts.package not in catalog.packages():
        yield f"has the undefined package {facts.package}"
    for name in sorted(facts.setting.keys() - set(get_args(ProgramFormat))):
        yield f"has the undefined format {name}"
    for row in (*facts.ways, *facts.notes):
        if row.component and row.component not in catalog.component_names:
            yield f"has the undefined component {row.component}"
    yield from _faults_of_ways(catalog, facts)


def _faults_of_ways(catalog: Catalog, facts: Ways) -> Iterator[str]:
    steps = [*facts.then, *(step for each in facts.setting.values() for step in each)]
    for way in facts.ways:
        steps += (*way.steps, *way.container, *way.then)
        if way.backend != "cpu" and not (way.targets or way.component or facts.package):
            yield "has a way that takes every GPU"
        for gpu, stand_in in way.risky_stand_ins.items():
            if judge_pair(gpu, stand_in, catalog).status != "risky":
                yield f"calls {gpu} as {stand_in} risky, and stand_ins.toml does not"
    for step in steps:
        if not {blank for _, blank, _, _ in Formatter().parse(step)} <= _BLANKS:
            yield f"has a blank that nothing fills in {step!r}"
