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
    variants: Mapping[str, str] = {},
) -> str | None:
    """An #if condition that admits the targets on which it compiles, and no other.

    It holds for a build with this wave size. `variants` gives the base of each variant, which
    lacks all that its base lacks.
    """
    waves = {
        target: wave if wave and wave in own else own[0] for target, own in table.waves.items()
    }
    working = [t for t in waves if table.result(name, t, waves[t]).outcome == "compiles"]
    related = {f.macro: set(f.targets) & set(waves) for f in features if _is_about(f, name)}
    for macro, targets in related.items():
        if working and targets == set(working):
            return macro
    if name.startswith(PREFIX) and (test := _has_builtin(table, name, related)):
        return test
    return _by_target(table, working, related, variants) if working else None


def _has_builtin(table: BuiltinTable, name: str, features: Mapping[str, set[str]]) -> str | None:
    """__has_builtin, with a feature that rules out the targets where it is true in error."""
    if not (able := {target for target in table.waves if table.working_waves(name, target)}):
        return None
    misled = {
        column.partition("/")[0]
        for compiler in table.compilers
        for column, index in compiler.columns.items()
        if compiler.rows.get(name, "")[index : index + 1] == BACK_END
    }
    if not misled:
        return f"__has_builtin({name})"
    fitting = (macro for macro, own in features.items() if able <= own and misled.isdisjoint(own))
    return next((f"{macro} && __has_builtin({name})" for macro in fitting), None)


def _by_target(
    table: BuiltinTable, working: list[str], features: dict[str, set[str]], bases: Mapping[str, str]
) -> str | None:
    """Name the targets that work or those that fail, whichever takes fewer tests."""
    failing = [target for target in table.waves if target not in working]
    failing += [variant for variant, base in bases.items() if base in failing]
    families = _families(table, bases)
    admitting = _cover(working, features | families, bases)
    excluding = _cover(failing, families, {})
    if len(excluding) < len(admitting):
        return " && ".join(f"!{term}" for term in excluding) or None
    return " || ".join(admitting)


def jointly(names: Sequence[tuple[BuiltinTable, str]]) -> tuple[BuiltinTable, str]:
    """A table and a row that say where all of these compile. The first may already say so."""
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
    """Tests that together admit the targets, the largest sets first. `spare` may get in too."""
    terms, left = [], set(targets)
    for term, members in sorted(sets.items(), key=lambda each: -len(each[1])):
        if (needed := members.difference(spare)) and needed <= left:
            terms.append(term)
            left -= members
    return [*terms, *(f"defined({target_macro(target)})" for target in targets if target in left)]
