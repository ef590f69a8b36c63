"""The findings of `scan` for each use, and their messages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from gfxctl.findings import LineFinding, Severity
from gfxctl.reports.scan.advice import Adviser, ScanAdvice
from gfxctl.reports.scan.faults import SILENT, Fault, FaultFinder, fp8_encoding
from gfxctl.source.checks.recording import UNUSED, Occurrence, Use
from gfxctl.source.syntax.constructs import Construct, ConstructKind
from gfxctl.source.syntax.patterns import FNUZ, OCP


@dataclass(frozen=True)
class BuiltinFinding(LineFinding):
    """A line has one finding for its certain targets, and one for each cause of doubt."""

    FIRST_KEYS = (
        *("path", "line", "builtin", "targets", "certain", "doubt", "macro", "guard"),
        *("counterparts", "message"),
    )

    code: ConstructKind = field(metadata={"key": "kind"})
    severity: Severity = field(metadata={"json": False})  # the JSON has `certain`
    builtin: str  # the name of whatever was found
    certain: bool
    doubt: str | None  # why it is not certain
    macro: str | None  # the macro on that line that expands to it
    guard: str | None  # a condition for #if
    counterparts: dict[str, str]  # by target
    confirmed: bool | None  # by --compiler; a finding that it cleared counts for nothing
    replacements: dict[str, str]  # by target, the code to write instead
    # A table that sets a matrix builtin beside its counterpart, by the first target that it fits.
    porting: dict[str, tuple[str, ...]]
    construct: Construct = field(metadata={"json": False})


@dataclass(frozen=True)
class Compiled:
    """What --compiler did. Each number counts pairs of a source and a target."""

    compiler: str
    pairs: int
    whole: int
    front_end_only: int


Unread = dict[tuple[str, str], int]  # by path and reason, the builds for which scan cannot tell


def findings(
    occurrence: Occurrence, use: Use, finder: FaultFinder, adviser: Adviser
) -> Iterator[BuiltinFinding]:
    construct, alike = occurrence.construct, defaultdict(list)
    for index, doubt in sorted(use.doubts.items()):
        confirmed = use.confirmed.get(index)
        if (doubt != UNUSED or confirmed) and (fault := finder.by_index(construct).get(index)):
            doubts = ", and ".join(filter(None, (fault.doubt, doubt)))
            doubts = {None: doubts, True: "", False: "the compiler took it"}[confirmed]
            alike[doubts, fault.fact, confirmed].append(index)
    for (doubt, fact, confirmed), indexes in sorted(alike.items(), key=lambda e: e[0][:2]):
        advice = ScanAdvice() if confirmed is False else adviser.advice(construct, tuple(indexes))
        targets, fault = finder.all_builds.names(indexes), Fault(doubt or None, fact)
        yield _finding(occurrence, use.macro, targets, fault, advice, confirmed)
    if construct.takes_fp8:
        yield from _two_encodings(occurrence, use, finder)


def _two_encodings(
    occurrence: Occurrence, use: Use, finder: FaultFinder
) -> Iterator[BuiltinFinding]:
    """One line that compiles for targets of both FP8 encodings computes two things."""
    having, names = defaultdict(list), finder.all_builds.names
    for index, doubt in sorted(use.doubts.items()):
        if doubt != UNUSED and index not in finder.by_index(occurrence.construct):
            having[fp8_encoding(finder.all_builds[index])].append(index)
    if having[FNUZ] and having[OCP]:
        fact = " and ".join(f"{name} on {', '.join(names(having[name]))}" for name in (FNUZ, OCP))
        both = occurrence._replace(construct=Construct("fp8", occurrence.construct.name))
        targets = names(sorted(having[FNUZ] + having[OCP]))
        yield _finding(both, use.macro, targets, Fault(SILENT, fact), ScanAdvice(), None)


def _finding(
    occurrence: Occurrence,
    macro: str | None,
    targets: tuple[str, ...],
    fault: Fault,
    advice: ScanAdvice,
    confirmed: bool | None,
) -> BuiltinFinding:
    path, line, construct = occurrence
    name, where = construct.name, ", ".join(targets)
    name += f" (from {macro})" if macro and construct.kind != "lds" else ""
    if confirmed is False:
        problem = f"{name} does not stop the build for {where}: the compiler took it."
    else:
        problem = _misbehaving(construct, name, where, fault) or _stopping(
            construct, name, where, fault
        )
    return BuiltinFinding(
        construct.kind,
        "warning" if fault.doubt else "error",
        " ".join((problem, *advice.sentences)),
        path,
        line,
        targets,
        construct.name,
        not fault.doubt,
        fault.doubt,
        macro,
        advice.guard,
        dict(advice.counterparts),
        confirmed,
        dict(advice.replacements),
        dict(advice.porting),
        construct,
    )


def _unsure(fault: Fault) -> str:
    return f"; not certain, as {fault.doubt}" if fault.doubt else ""


def _stopping(construct: Construct, name: str, where: str, fault: Fault) -> str:
    """The words for a kind that stops the build."""
    kind, detail, unsure = construct.kind, construct.detail, _unsure(fault)
    does_not = "may not" if fault.doubt else "does not"
    fails = f"{does_not} compile for {where}"
    if kind == "compiler":
        return f"clang refuses this for {where}: {detail}."
    if kind in ("error", "static-assert"):
        stops = "may stop" if fault.doubt else "stops"
        return f"{name} {stops} the build for {where}{f' ({detail})' if detail else ''}{unsure}."
    if kind == "lds":
        return (
            f"__shared__ {name} takes at least {construct.size} bytes, and the limit is "
            f"{fault.fact}, so it {fails}{unsure}."
        )
    if kind == "library":
        return f"{name} {does_not} work for {where}: {fault.fact}{unsure}."
    if kind == "argument":
        return f"This call of {name} {fails}: {detail}{unsure}."
    what = f"{name} with {detail}" if kind == "operand" else name
    return f"{what} {fails}{unsure}.{f' {fault.fact}' if fault.fact else ''}"


def _misbehaving(construct: Construct, name: str, where: str, fault: Fault) -> str | None:
    """The words for a kind that can compile and then go wrong."""
    if construct.kind == "wave-size":
        fixes = "assumes a wave size of" if construct.detail else "fixes the wave size at"
        return (
            f"{name} {fixes} {construct.size}, but the waves of {where} have {fault.fact}. That "
            "compiles, and can give wrong results. Use warpSize, or choose the value by target."
        )
    if construct.kind == "macro":
        effect = "an #if takes it for 0, and code" if construct.detail else "this"
        return (
            f"{fault.fact} do not define {name}, so {effect} {'may' if fault.doubt else 'does'} "
            f"not compile for {where}{_unsure(fault)}. Use warpSize, or choose a constant by "
            "target."
        )
    if construct.kind == "fp8" and not construct.detail:
        return (
            f"{name} uses each target's own FP8, which is {fault.fact}. The same bits mean other "
            "numbers, and the largest value differs. Choose the scales, limits and stored data "
            "with `#if GFXCTL_HAS_FP8_FNUZ` and its `#else`, after including gfxctl's header."
        )
    if construct.kind == "fp8":
        return (
            f"{name} is {construct.detail} FP8, but the FP8 hardware of {where} is {fault.fact}. "
            "The same bits mean other numbers there, and HIP's type may not even compile. Guard it "
            f"with `#if GFXCTL_HAS_FP8_{construct.detail}`, after including gfxctl's header, and "
            f"use the {fault.fact} type in its `#else`, on data that is converted to it."
        )
    if construct.kind == "header-not-included":
        return (
            f"{name} is tested where no header has defined it, so it is 0 for {where}, and "
            f"the code that it guards is left out without a word{_unsure(fault)}. Include the "
            "header that `gfxctl header -o gfxctl.h` writes."
        )
    if construct.kind == "empty-kernel":
        return (
            f"The preprocessor leaves the kernel {name} empty for {where}, so a launch there "
            "succeeds and computes nothing. Add an `#else` that does the same work another way, or "
            "that calls __builtin_trap() if the host never launches it there."
        )
    return None
