"""What to do about a finding. It never leaves the code's work undone on some target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gfxctl.data.replacements import replacement
from gfxctl.source.predefined import Build
from gfxctl.source.subjects import Subject
from gfxctl.source.vectors import is_matrix_builtin
from gfxctl.verdicts.porting import counterpart, porting


class Advice(NamedTuple):
    sentences: tuple[str, ...] = ()
    guard: str | None = None
    counterparts: Mapping[str, str] = {}  # by target
    replacements: Mapping[str, str] = {}
    porting: Mapping[str, tuple[str, ...]] = {}


def advice(subject: Subject, builds: Sequence[Build], guard: str | None) -> Advice:
    counterparts, replacements, said = {}, {}, {}
    tables: dict[str, tuple[str, tuple[str, ...]]] = {}  # by their text without the target
    for build in builds:
        target, where = str(build.target), (build.probed, build.wave)
        if subject.row and (found := replacement(subject.row, *where)):
            replacements[target], said[target] = found.code, found.advice
        elif subject.kind == "builtin" and (other := counterpart(subject.name, *where)):
            counterparts[target] = other
        has_table = target in counterparts or subject.kind in ("argument", "compiler")
        if has_table and (lines := porting(subject.name, *where)):
            tables.setdefault(
                " ".join(" ".join(lines).replace(build.probed, "").split()), (target, lines)
            )
    sentences = [f"The counterpart on {own} is {other}." for other, own in _by_value(counterparts)]
    for text, own in _by_value(said):
        sentences.append(
            text if own == ", ".join(str(b.target) for b in builds) else f"On {own}: {text}"
        )
    if guard:
        after = ", after including gfxctl's header" if "GFXCTL_" in guard else ""
        sentences.append(
            f"Guard it with `#if {guard}`{after}, and do the same work in its `#else`."
        )
    if counterparts and is_matrix_builtin(subject.name):
        sentences.append("A new name is not enough, as the operands differ. rocWMMA is portable.")
    return Advice(tuple(sentences), guard, counterparts, replacements, dict(tables.values()))


def _by_value(by_target: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    targets = defaultdict(list)
    for target, value in by_target.items():
        targets[value].append(target)
    return ((value, ", ".join(own)) for value, own in targets.items())
