"""What is wrong with a construct in each build."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from gfxctl.data.builtins import BuiltinTable, clangs, load_table
from gfxctl.data.includes import load_includes
from gfxctl.data.instructions import table_of
from gfxctl.reports.scan.builds import TargetBuilds
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.predefined import DeviceBuild
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.patterns import FNUZ, IN_DIRECTIVE, OCP
from gfxctl.target import Target
from gfxctl.verdicts.builtins import nearest_builtin
from gfxctl.verdicts.questions import Question

SILENT = "it may be harmless, or give wrong results"
_UNPROBED = "gfxctl has no probe of it there"


class Fault(NamedTuple):
    doubt: str | None = None
    fact: str = ""  # what the message says of the build, where its kind has more to say
    is_silent: bool = False  # it compiles, so no compile can clear it


class FaultFinder:
    def __init__(self, all_builds: TargetBuilds) -> None:
        self.all_builds = all_builds
        self.by_index = cache(self._by_index)
        self.faulty = cache(lambda construct: sum(1 << index for index in self.by_index(construct)))

    def _by_index(self, construct: Construct) -> dict[int, Fault]:
        faults = (self._fault(construct, build) for build in self.all_builds)
        return {index: fault for index, fault in enumerate(faults) if fault}

    def _fault(self, construct: Construct, build: DeviceBuild) -> Fault | None:
        if construct.kind in ("error", "static-assert", "argument", "compiler"):
            return Fault()
        if construct.kind == "header-not-included":
            return Fault(is_silent=True)
        if construct.kind == "empty-kernel":
            return Fault("the host may never launch it there", is_silent=True)
        if construct.kind == "macro":
            doubt = "older compilers define it"
            return Fault(doubt, load_table().title, is_silent=construct.detail == IN_DIRECTIVE)
        if construct.kind == "lds":
            return _lds(construct.size, build, min(self.all_builds.lds_sizes.values()))
        if construct.kind == "wave-size":
            return _wave(construct.size, build)
        if construct.kind == "fp8":
            own = fp8_encoding(build)
            return Fault(SILENT, own, is_silent=True) if own and own != construct.detail else None
        if construct.kind == "library":
            return _library(self.all_builds.inquiry, construct.name, build.target)
        return _probed(construct, build)


def _lds(size: int, build: DeviceBuild, smallest_limit: int) -> Fault | None:
    if limit := build.guards[LDS_MACRO]:
        return Fault(None, str(limit)) if size > limit else None
    return Fault("gfxctl does not know this target", "unknown") if size > smallest_limit else None


def _wave(size: int, build: DeviceBuild) -> Fault | None:
    if build.wave in (0, size):
        return None
    can_switch = size in load_table().waves[build.probed] and not build.wave_is_given
    unless = f" without -mwavefrontsize{size} (see --wave-size)" if can_switch else ""
    return Fault(SILENT, f"{build.wave} lanes{unless}", is_silent=True)


def _library(inquiry: Inquiry, header: str, target: Target) -> Fault | None:
    library = next((each for each in load_includes(inquiry.catalog) if each.has(header)), None)
    if library is None:
        return None
    verdict = inquiry.resolver.verdict(Question(library.component), target)
    if verdict.status not in ("unsupported", "unknown"):
        return None
    title, rocm = inquiry.catalog.component(library.component).title, inquiry.version("rocm")
    refuses = library.refuses_from is not None and rocm >= library.refuses_from
    if verdict.status == "unknown":
        return Fault("the data does not say", f"{title} of ROCm {rocm} may lack it", not refuses)
    doubt = None if refuses else library.doubt
    if refuses and verdict.basis == "assumed":
        doubt = "that is assumed from an earlier release"
    return Fault(doubt, f"{title} of ROCm {rocm} does not support it", not refuses)


def _probed(construct: Construct, build: DeviceBuild) -> Fault | None:
    table, row, processor = table_of(construct.row), construct.row, build.probed
    if row not in table.names:
        return Fault(_unknown(construct, table))
    outcome, compiles, refuses = table.result(row, processor, build.wave)
    is_variant = processor != build.target.processor  # it may lack what its base has
    if table.is_universal(row) or (outcome == "compiles" and not is_variant):
        return None
    if outcome in ("unknown", "compiles"):
        # Of an operand, that adds nothing to what is said of its instruction.
        return None if construct.kind == "operand" else Fault(_UNPROBED)
    if outcome == "disputed":
        return Fault(f"{clangs(compiles)} compiles it and {clangs(refuses)} does not")
    if not (waves := table.working_waves(row, processor)):
        return Fault()
    if build.wave_is_given:
        return Fault(None, f"It needs a wave size of {waves[0]}.")
    return Fault(f"it compiles only with -mwavefrontsize{waves[0]} (see --wave-size)")


def fp8_encoding(build: DeviceBuild) -> str | None:
    return next((name for name in (FNUZ, OCP) if build.guards[f"GFXCTL_HAS_FP8_{name}"]), None)


def _unknown(construct: Construct, table: BuiltinTable) -> str:
    if construct.kind == "intrinsic":
        return "gfxctl has no probe of it"
    if construct.name == "asm":
        return "scan cannot work out its text"
    nearest = nearest_builtin(construct.name) if construct.kind == "builtin" else None
    hint = f" (did you mean {nearest}?)" if nearest else ""
    return f"{table.title} have no such {construct.kind}{hint}"
