"""A compiler builtin or an instruction as a `--for`: does it compile for this target?"""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from gfxctl.data.builtins import (
    BACK_END,
    IS_INVOCABLE,
    PREFIX,
    PROCESSOR_IS,
    clangs,
    load_table,
)
from gfxctl.data.catalog import Catalog
from gfxctl.data.instructions import INTRINSIC, load_instructions, table_of
from gfxctl.data.matrices import load_matrices
from gfxctl.data.model import Basis, Status, Verdict
from gfxctl.data.references import cited
from gfxctl.data.replacements import replacement
from gfxctl.errors import InputError, Notice
from gfxctl.target import Target
from gfxctl.verdicts.porting import matrix, porting
from gfxctl.wording import did_you_mean, quoted


def canonical_builtin(name: str) -> str:
    """The builtin as clang spells it."""
    table = load_table()
    known = {each.lower(): each for each in table.names}
    if found := known.get(name.lower().removesuffix("()")):
        return found
    if name.lower() in (IS_INVOCABLE, PROCESSOR_IS):
        message = (
            f"{name.lower()} is a test that newer clangs have for every target, not an instruction."
        )
        raise InputError("unknown-component", message, "Name the builtin that it guards.")
    nearest = nearest_builtin(name)
    raise InputError(
        "unknown-component",
        f"{quoted(name)} is no {PREFIX}* of {table.title}.",
        f"Did you mean {nearest}?" if nearest else "Check its spelling; a newer clang may have it.",
    )


def canonical_instruction(name: str) -> str:
    """The mnemonic, or the intrinsic without the types that make no difference."""
    instructions = load_instructions()
    is_intrinsic = name.lower().startswith(INTRINSIC)
    known = instructions.intrinsics if is_intrinsic else instructions.mnemonics
    if (found := instructions.intrinsic(name.lower())) in known:
        return found
    what = "intrinsic that gfxctl has probed with" if is_intrinsic else "AMD GPU instruction of"
    raise InputError(
        "unknown-component",
        f"{quoted(name)} is no {what} {instructions.table.title}.",
        did_you_mean(name, sorted(known)) or "Check its spelling; a newer clang may have it.",
    )


def nearest_builtin(name: str) -> str | None:
    """The prefix is left out of the comparison, as it would make any two names look alike."""
    known = {each.removeprefix(PREFIX).lower(): each for each in sorted(load_table().names)}
    stem = name[:100].lower().removeprefix(PREFIX).removeprefix("__builtin_")
    return next((known[each] for each in get_close_matches(stem, known, n=1)), None)


def probed_as(processor: str, catalog: Catalog) -> str:
    """The target whose results hold for this one: gfx1250 for gfx1250-strict."""
    known = catalog.processors.get(processor)
    return known.variant_of if known and known.variant_of else processor


def builtin_verdict(name: str, target: Target, catalog: Catalog) -> Verdict:
    base = probed_as(target.processor, catalog)
    status, reason = _answer(name, base)
    basis: Basis = "none" if status == "unknown" else "cited"
    if base != target.processor:
        reason = f"{target.processor} is a variant of {base}, and was not probed itself. {reason}"
        if status == "supported" and not table_of(name).is_universal(name):  # it may lack some
            status = "unknown"
        basis = "none" if status == "unknown" else "inferred"
    urls = cited("builtins") if name.startswith(PREFIX) else cited("instructions")
    sources = urls if basis != "none" and name in table_of(name).compilers[0].rows else ()
    if status == "unsupported" and (other := replacement(name, base, load_table().waves[base][0])):
        reason, sources = f"{reason} {other.advice}", (*dict.fromkeys(sources + other.sources),)
    verdict = Verdict(str(target), name, None, status, basis, reason, sources)
    return _with_matrix(verdict, target.processor) if name in load_matrices() else verdict


def _with_matrix(verdict: Verdict, processor: str) -> Verdict:
    """In the target's default wave size, unless a WMMA builtin was written for its other one."""
    name = verdict.component
    own, waves = load_matrices()[name], load_table().waves.get(processor, (0,))
    wave = own.wave if own.wave in waves and "_wmma_" in name else waves[0]
    found, lines = matrix(name, processor, wave), porting(name, processor, wave)
    shows_layout = found and (found.sources or (found.builtin != name and own.instructions))
    sources = verdict.sources + (cited("matrix-layouts") if shows_layout else ())
    return replace(verdict, matrix=found, porting=lines, sources=sources)


def caveats(name: str, target: Target) -> Iterator[Notice]:
    """The warnings for a yes that needs another wave size, or the newer of the probed compilers."""
    table = table_of(name)
    if not (working := table.working_waves(name, target.processor)):
        return
    if table.waves[target.processor][0] not in working:
        message = f"{name} compiles for {target} only with -mwavefrontsize{working[0]}."
        yield Notice("wave-size", message, "Add that flag to the build.")
    if older := tuple(each for each in table.compilers if name not in each.rows):
        yield Notice("builtin-not-in-every-clang", f"{clangs(older)} does not have {name}.")


def _answer(name: str, processor: str) -> tuple[Status, str]:
    table = table_of(name)
    noun = "builtin" if name.startswith(PREFIX) else "instruction"
    if not (waves := table.waves.get(processor)):
        return "unknown", f"{noun.title()}s were probed with {table.title}, not for {processor}."
    results = {wave: table.result(name, processor, wave) for wave in waves}
    if working := table.working_waves(name, processor):
        compilers = results[working[0]].compiles
        reason = f"It compiles for {processor} with {clangs(compilers)}"
        if waves[0] not in working:
            reason += f", but only with -mwavefrontsize{working[0]}"
        elif working != waves:
            reason += f", but not with -mwavefrontsize{waves[1]}"
        if older := tuple(each for each in table.compilers if name not in each.rows):
            reason += f"; {clangs(older)} does not have this {noun}"
        return "supported", reason + "."
    for wave, (outcome, compiles, refuses) in results.items():
        if outcome == "disputed":
            flag = "" if wave == waves[0] else f" with -mwavefrontsize{wave}"
            return "unsupported", (
                f"The compilers disagree: {clangs(compiles)} compiles it for {processor}{flag}, "
                f"and {clangs(refuses)} does not."
            )
    if any(result.outcome == "unknown" for result in results.values()):
        return "unknown", f"The probe for {processor} failed, perhaps for reasons of its own."
    reason = f"It does not compile for {processor} with {clangs(results[waves[0]].refuses)}."
    letters = table.letters(name, processor, waves[0])
    misleading = tuple(each for each, letter in letters if letter == BACK_END)
    if misleading and noun == "builtin":
        reason += f" In {clangs(misleading)} __has_builtin says yes, and then the back end fails."
    return "unsupported", reason
