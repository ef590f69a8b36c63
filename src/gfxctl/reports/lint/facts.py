"""The support data as the checks of lists ask for it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import product

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import COMPILER
from gfxctl.errors import InputError, Notice
from gfxctl.lists.facts import Facts, families_in
from gfxctl.target import Target
from gfxctl.verdicts.names import refuse_conflicts
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import parse_version

# A list that names no ROCm version is held only to GPUs that AMD has supported for a good while:
# those of the first release of one of these series, counted back from the newest. There are
# several, because the previews 7.9 and 7.10 support few GPUs.
_OLD_SERIES = slice(-12, -9)


def facts_of(catalog: Catalog, rocm: str | None = None, unmet: Sequence[str] = ()) -> Facts:
    """`unmet` are names that count as GPUs although the data does not have them."""
    mainline = catalog.releases("rocm").mainline()
    series = [f"{major}.{minor}" for major, minor in dict.fromkeys(v.series for v in mainline)]
    newest = str(mainline[-1]).removesuffix(".0")
    architectures = {
        name: group.targets
        for name, group in catalog.groups.items()
        if re.fullmatch(r"gcn|[a-z]+[0-9](\.[0-9])?", name) and not name.startswith("gfx")
    }
    lines: dict[str, list[str]] = {}
    for name in sorted(architectures.keys() - {"gcn"}):
        lines.setdefault(name.rstrip("0123456789."), []).append(name)

    at = cache(partial(Resolver, catalog))

    @cache
    def status(component: str, name: str, version: str) -> str:
        return at(Versions(parse_version(version))).claim(Question(component), Target(name)).status

    @cache
    def has(what: str, name: str) -> bool | None:
        if name not in catalog.processors:
            return None
        if what in catalog.component_names:
            found = status(what, name, rocm or newest)
        else:
            from gfxctl.verdicts.builtins import builtin_verdict

            found = builtin_verdict(what, Target(name), catalog).status
        return {"supported": True, "unsupported": False}.get(found)

    @cache
    def mainstream(version: str | None) -> frozenset[str]:
        names = (name for members in architectures.values() for name in members)
        cases = product(names, [version] if version else series[_OLD_SERIES] or series[:1])
        return frozenset(name for name, at in cases if status("official", name, at) == "supported")

    @cache
    def debut(name: str) -> int:
        able = (n for n, each in enumerate(series) if status(COMPILER, name, each) == "supported")
        return next(able, len(series))

    def build(name: str) -> object:
        chip = catalog.processors[name]
        return chip.architecture, chip.lds_bytes, chip.vgpr_bytes_per_simd

    def dropped_in(name: str, version: str) -> str | None:
        later = (
            each for each in series[debut(name) :] if parse_version(each) <= parse_version(version)
        )
        return next((each for each in later if status(COMPILER, name, each) == "unsupported"), None)

    return Facts(
        names=dict.fromkeys([*catalog.processors, *chips.processors(), *unmet]),
        design_of={
            name: re.sub(r"^gcn.*", "gcn", each.architecture.lower())
            for name, each in catalog.processors.items()
            if each.architecture and "-" not in name
        },
        suffixes={name: each.suffixes for name, each in catalog.processors.items()},
        members={**{n: m for n, m in catalog.members.items() if m}, **families_in(catalog)},
        lines=list(lines.values()),
        architectures=architectures,
        mainstream=mainstream,
        oldest=series[0],
        newest=newest,
        are_twins=lambda one, other: build(one) == build(other),
        cannot_compile=lambda name, version: status(COMPILER, name, version) == "unsupported",
        dropped_in=dropped_in,
        has=has,
        title=lambda name: catalog.component(name).title,
        conflict=_conflict,
    )


def _conflict(targets: Sequence[Target]) -> Notice | None:
    try:
        refuse_conflicts(targets)
    except InputError as error:
        return error.notice
    return None
