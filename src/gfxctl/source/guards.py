"""The #if that admits just the targets on which some code compiles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from gfxctl.data.builtins import BACK_END, COMPILES, PREFIX, BuiltinTable
from gfxctl.source.headers.gates import Feature, target_macro
from gfxctl.source.preprocessor.predefined import family_macro


def guard(
    table: BuiltinTable,
    features: Sequence[Feature],
    name: str,
    wave: int | None = None,
    variants: Mapping[str, str] | None = None,
) -> str | None:
    """An #if condition that admits the targets on which it compiles, and no other.

    It holds for a build with this wave size. `variants` gives their bases, whose lacks they share.
    """
    waves = {target: wave if wave in own else own[0] for target, own in table.waves.items()}
    working = {t for t in waves if table.result(name, t, waves[t] or 0).outcome == "compiles"}
    related = [each for each in features if _is_about(each, name)]
    for feature in related:
        if working and set(feature.targets) & set(waves) == working:
            return feature.macro
    if name.startswith(PREFIX) and any(table.working_waves(name, target) for target in waves):
        misled = {
            column.partition("/")[0]
            for compiler in table.compilers
            for column, index in compiler.columns.items()
            if compiler.rows.get(name, "")[index : index + 1] == BACK_END
        }
        if not misled:
            return f"__has_builtin({name})"
        able = {target for target in waves if table.working_waves(name, target)}
        for feature in related:
            if able <= set(feature.targets) and misled.isdisjoint(feature.targets):
                return f"{feature.macro} && __has_builtin({name})"
    if not working:
        return None
    failing = [t for t in waves if t not in working]
    failing += [variant for variant, base in (variants or {}).items() if base in failing]
    families = _families(table, variants or {})
    own = {feature.macro: set(feature.targets) & set(waves) for feature in related}
    admitting = _cover([t for t in waves if t in working], own | families, variants or {})
    excluding = _cover(failing, families, {})
    if len(excluding) < len(admitting):
        return " && ".join(f"!{term}" for term in excluding) or None
    return " || ".join(admitting)


def jointly(names: Sequence[tuple[BuiltinTable, str]]) -> tuple[BuiltinTable, str]:
    """A table and its row for where all of these compile: the first, if the rest add nothing."""
    first, name = names[0]
    joint, compilers, is_stricter = f"all of {name}", [], False
    for position, compiler in enumerate(first.compilers):
        rows = [table.compilers[position].rows.get(each) for table, each in names]
        own = rows[0] or ""
        cells = zip(*filter(None, rows), strict=True) if own else ()
        row = "".join(next((c for c in cell if c != COMPILES), COMPILES) for cell in cells)
        is_stricter |= row != own
        compilers.append(compiler._replace(rows={joint: row} if row else {}))
    return (BuiltinTable(tuple(compilers)), joint) if is_stricter else (first, name)


def _is_about(feature: Feature, name: str) -> bool:
    """Features that merely have the same targets today would make misleading guards."""
    word = feature.name.partition("-")[0]
    return word in name.replace("swmmac", "wmma").replace("smfmac", "mfma")


def _families(table: BuiltinTable, variants: Mapping[str, str]) -> dict[str, set[str]]:
    """The targets for which clang defines each of __GFX9__ and the like."""
    found = defaultdict(set)
    for target in (*table.waves, *variants):
        base = variants.get(target, target)
        for compiler in table.knowing(base)[-1:]:
            found[family_macro(compiler.version, f"{base}/{table.waves[base][0]}")].add(target)
    return {f"defined({macro})": targets for macro, targets in found.items() if macro}


def _cover(targets: list[str], sets: Mapping[str, set[str]], spare: Collection[str]) -> list[str]:
    """Tests of which one holds for each target: whole sets first, then what they leave."""
    terms, left = [], set(targets)
    for term, members in sorted(sets.items(), key=lambda each: -len(each[1])):
        if (needed := members.difference(spare)) and needed <= left:
            terms.append(term)
            left -= members
    return [*terms, *(f"defined({target_macro(target)})" for target in targets if target in left)]
