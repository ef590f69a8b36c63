"""What to do about a finding. It never leaves the code's work undone on some target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gfxctl.data.replacements import replacement
from gfxctl.source.checks.vectors import is_matrix_builtin
from gfxctl.source.preprocessor.predefined import Build
from gfxctl.source.syntax.subjects import Subject
from gfxctl.verdicts.porting import counterpart, porting


class Advice(NamedTuple):
    sentences: tuple[str, ...] = ()
    guard: str | None = None
    counterparts: Mapping[str, str] = {}  # by target
    replacements: Mapping[str, str] = {}
    porting: Mapping[str, tuple[str, ...]] = {}


def advice(subject: Subject, builds: Sequence[Build], guard: str | None) -> Advice:
    counterparts, replacements, said = {}, {}, {}
    for build in builds:
        target, where = str(build.target), (build.probed, build.wave)
        if subject.row and (found := replacement(subject.row, *where)):
            replacements[target], said[target] = found.code, found.advice
        elif subject.kind == "builtin" and (other := counterpart(subject.name, *where)):
            counterparts[target] = other
    everywhere = ", ".join(dict.fromkeys(str(build.target) for build in builds))
    sentences = [f"The counterpart on {own} is {other}." for other, own in _by_value(counterparts)]
    sentences += [s if own == everywhere else f"On {own}: {s}" for s, own in _by_value(said)]
    if guard:
        after = ", after including gfxctl's header" if "GFXCTL_" in guard else ""
        sentences += [f"Guard it with `#if {guard}`{after}, and do the same work in its `#else`."]
    if counterparts and is_matrix_builtin(subject.name):
        sentences += ["A new name is not enough, as the operands differ. rocWMMA is portable."]
    is_wrong_call = subject.kind in ("argument", "compiler")
    tables = _tables(
        subject.name, [b for b in builds if is_wrong_call or str(b.target) in counterparts]
    )
    return Advice(tuple(sentences), guard, counterparts, replacements, tables)


def _tables(builtin: str, builds: Sequence[Build]) -> dict[str, tuple[str, ...]]:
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
