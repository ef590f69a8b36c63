"""What to do about a finding. No advice leaves a target without the code's work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gfxctl.data.builtins import load_table
from gfxctl.data.instructions import table_of
from gfxctl.data.replacements import replacement
from gfxctl.reports.scan.builds import TargetBuilds
from gfxctl.source.checks.vectors import is_matrix_builtin
from gfxctl.source.guards import guard, jointly
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.predefined import DeviceBuild
from gfxctl.source.syntax.constructs import Construct
from gfxctl.verdicts.porting import counterpart, porting


class ScanAdvice(NamedTuple):
    sentences: tuple[str, ...] = ()
    guard: str | None = None
    counterparts: Mapping[str, str] = {}  # by target
    replacements: Mapping[str, str] = {}
    porting: Mapping[str, tuple[str, ...]] = {}


class Adviser:
    def __init__(self, all_builds: TargetBuilds) -> None:
        self._all = all_builds
        self.advice, self._guard_for_rows = cache(self._advice), cache(self._new_guard)

    def _advice(self, construct: Construct, indexes: tuple[int, ...]) -> ScanAdvice:
        builds = [self._all[index] for index in indexes]
        return _in_words(construct, builds, self._guard(construct, builds))

    def _guard(self, construct: Construct, builds: Sequence[DeviceBuild]) -> str | None:
        if construct.kind == "lds":
            fits = construct.size <= max(self._all.lds_sizes.values())
            return f"{LDS_MACRO} >= {construct.size}" if fits else None
        if not construct.row:
            return None
        if len({build.target for build in self._all}) == len(self._all):
            builds = self._all  # one command builds them all, so any of them may show its wave size
        chosen = (b.wave for b in builds if b.wave and b.wave != load_table().waves[b.probed][0])
        return self._guard_for_rows((construct.row, *construct.together), next(chosen, None))

    def _new_guard(self, rows: tuple[str, ...], wave: int | None) -> str | None:
        processors = self._all.inquiry.catalog.processors
        variants = {name: p.variant_of for name, p in processors.items() if p.variant_of}
        table, row = jointly([(table_of(row), row) for row in rows])
        return guard(table, self._all.features, row, wave, variants)


def _in_words(
    construct: Construct, builds: Sequence[DeviceBuild], condition: str | None
) -> ScanAdvice:
    counterparts, replacements, said = {}, {}, {}
    for build in builds:
        target, where = str(build.target), (build.probed, build.wave)
        if construct.row and (found := replacement(construct.row, *where)):
            replacements[target], said[target] = found.code, found.advice
        elif construct.kind == "builtin" and (other := counterpart(construct.name, *where)):
            counterparts[target] = other
    everywhere = ", ".join(dict.fromkeys(str(build.target) for build in builds))
    sentences = [f"The counterpart on {own} is {other}." for other, own in _by_value(counterparts)]
    sentences += [s if own == everywhere else f"On {own}: {s}" for s, own in _by_value(said)]
    if condition:
        after = ", after including gfxctl's header" if "GFXCTL_" in condition else ""
        sentences += [
            f"Guard it with `#if {condition}`{after}, and do the same work in its `#else`."
        ]
    if counterparts and is_matrix_builtin(construct.name):
        sentences += ["A new name is not enough, as the operands differ. rocWMMA is portable."]
    is_wrong_call = construct.kind in ("argument", "compiler")
    tables = _tables(
        construct.name, [b for b in builds if is_wrong_call or str(b.target) in counterparts]
    )
    return ScanAdvice(tuple(sentences), condition, counterparts, replacements, tables)


def _tables(builtin: str, builds: Sequence[DeviceBuild]) -> dict[str, tuple[str, ...]]:
    """Of the tables that differ only in their target's name, the first."""
    found: dict[tuple[str, ...], tuple[str, tuple[str, ...]]] = {}
    for build in builds:
        if lines := porting(builtin, build.probed, build.wave):
            words = " ".join(lines).replace(build.probed, "").split()
            found.setdefault(tuple(words), (str(build.target), lines))
    return dict(found.values())


def _by_value(by_target: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    targets = defaultdict(list)
    for target, value in by_target.items():
        targets[value].append(target)
    return ((value, ", ".join(own)) for value, own in targets.items())
