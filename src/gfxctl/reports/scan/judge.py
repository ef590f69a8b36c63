"""The builds that targets stand for, and what becomes of each subject in each build."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gfxctl.data.builtins import BuiltinTable, clangs, load_table
from gfxctl.data.includes import load_includes
from gfxctl.data.instructions import table_of
from gfxctl.errors import Notice
from gfxctl.reports.scan.advice import Advice, advice
from gfxctl.reports.scan.finding import BuiltinFinding, Fault, finding
from gfxctl.run.features import architectures, hardware_features, lds_sizes
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.checks.survey import UNUSED
from gfxctl.source.guards import guard, jointly
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.predefined import Build
from gfxctl.source.scanner import Use
from gfxctl.source.syntax.marks import FNUZ, IN_DIRECTIVE, OCP
from gfxctl.source.syntax.subjects import Subject
from gfxctl.target import Target
from gfxctl.verdicts.builtins import nearest_builtin, probed_as
from gfxctl.verdicts.questions import Question

_SILENT = "it may be harmless, or give wrong results"
_CLEARED = "the compiler took it"
_UNPROBED = "gfxctl has no probe of it there"


class Judge:
    def __init__(self, inquiry: Inquiry) -> None:
        self.table = load_table()
        self.builds: list[Build] = []
        self._inquiry = inquiry
        self._features = hardware_features(inquiry)
        self._architectures = architectures(inquiry.catalog)
        self._sizes = lds_sizes(inquiry.catalog)
        self._lanes: dict[tuple[Target, int, bool], int] = {}
        self._faults: dict[tuple[Subject, int], Fault | None] = {}
        self._guards: dict[object, str | None] = {}
        self._advised: dict[object, Advice] = {}

    def lanes(self, targets: Iterable[Target], wave: int | None) -> int:
        """A bit for each of these builds. A `wave` of 0 is known to be each target's default."""
        found = 0
        for target in targets:
            name = target.processor
            probed = probed_as(name, self._inquiry.catalog)
            waves = self.table.waves.get(probed, (0,))
            key = (target, wave if wave and wave in waves else waves[0], wave is not None)
            if key not in self._lanes:
                if not waves[0]:
                    text = f"Builtins were not probed for {name}, so no finding is certain for it."
                    self._inquiry.warn(Notice("unknown-target", text))
                tests = (*self._features, *self._architectures)
                guards = {each.macro: int(name in each.targets) for each in tests}
                guards[LDS_MACRO] = self._sizes.get(name, 0)
                self._lanes[key] = 1 << len(self.builds)
                self.builds.append(Build(target, probed, key[1], guards, key[2]))
            found |= self._lanes[key]
        return found

    def names(self, indexes: Iterable[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(self.builds[index].target) for index in indexes))

    def matters(self, subject: Subject, index: int) -> bool:
        return self._fault(subject, index) is not None

    def may_stop(self, subject: Subject, index: int) -> bool:
        """Whether it may stop that build, so that a compiler can confirm or clear it."""
        return (fault := self._fault(subject, index)) is not None and not fault.is_silent

    def findings(
        self, path: str, line: int, subject: Subject, use: Use
    ) -> Iterator[BuiltinFinding]:
        alike = defaultdict(list)
        for index, doubt in sorted(use.doubts.items()):
            confirmed = use.confirmed.get(index)
            if (doubt != UNUSED or confirmed) and (fault := self._fault(subject, index)):
                doubts = ", and ".join(filter(None, (fault.doubt, doubt)))
                doubts = {None: doubts, True: "", False: _CLEARED}[confirmed]
                alike[doubts, fault.fact, confirmed].append(index)
        for (doubt, fact, confirmed), indexes in sorted(alike.items(), key=lambda e: e[0][:2]):
            advice = Advice() if confirmed is False else self._advice(subject, indexes)
            targets, fault = self.names(indexes), Fault(doubt or None, fact)
            yield finding(path, line, subject, use.macro, targets, fault, advice, confirmed)
        if subject.takes_fp8:
            yield from self._two_encodings(path, line, subject, use)

    def _two_encodings(
        self, path: str, line: int, subject: Subject, use: Use
    ) -> Iterator[BuiltinFinding]:
        """One line that compiles for targets of both FP8 encodings computes two things."""
        having = defaultdict(list)
        for index, doubt in sorted(use.doubts.items()):
            if doubt != UNUSED and not self.matters(subject, index):
                having[_encoding(self.builds[index])].append(index)
        if having[FNUZ] and having[OCP]:
            parts = (f"{name} on {', '.join(self.names(having[name]))}" for name in (FNUZ, OCP))
            fault, targets = Fault(_SILENT, " and ".join(parts)), sorted(having[FNUZ] + having[OCP])
            both = Subject("fp8", subject.name)
            yield finding(path, line, both, use.macro, self.names(targets), fault, Advice(), None)

    def _advice(self, subject: Subject, indexes: list[int]) -> Advice:
        builds = [self.builds[index] for index in indexes]
        key = (subject, *indexes)
        if key not in self._advised:
            self._advised[key] = advice(subject, builds, self._guard(subject, indexes))
        return self._advised[key]

    def _guard(self, subject: Subject, indexes: list[int]) -> str | None:
        if subject.kind == "lds":
            fits = subject.size <= max(self._sizes.values())
            return f"{LDS_MACRO} >= {subject.size}" if fits else None
        if not subject.row:
            return None
        # The build has the other wave size if any target that has both does.
        builds = [self.builds[index] for index in indexes]
        is_one_build = len({b.target for b in self.builds}) == len(self.builds)
        waves = self.table.waves
        others = (
            b.wave
            for b in (self.builds if is_one_build else builds)
            if b.wave and b.wave != waves[b.probed][0]
        )
        key = (subject.row, subject.together, wave := next(others, None))
        if key not in self._guards:
            processors = self._inquiry.catalog.processors
            variants = {name: p.variant_of for name, p in processors.items() if p.variant_of}
            table, row = jointly([(table_of(row), row) for row in (subject.row, *subject.together)])
            self._guards[key] = guard(table, self._features, row, wave, variants)
        return self._guards[key]

    def _fault(self, subject: Subject, index: int) -> Fault | None:
        if (subject, index) not in self._faults:
            self._faults[subject, index] = self._new_fault(subject, self.builds[index])
        return self._faults[subject, index]

    def _new_fault(self, subject: Subject, build: Build) -> Fault | None:
        if subject.kind in ("error", "static-assert", "argument", "compiler"):
            return Fault()
        if subject.kind == "header-not-included":
            return Fault(is_silent=True)
        if subject.kind == "empty-kernel":
            return Fault("the host may never launch it there", is_silent=True)
        if subject.kind == "macro":
            doubt = "older compilers define it"
            return Fault(doubt, self.table.title, is_silent=subject.detail == IN_DIRECTIVE)
        if subject.kind == "lds":
            return self._lds(subject.size, build)
        if subject.kind == "wave-size":
            return self._wave(subject.size, build)
        if subject.kind == "fp8":
            own = _encoding(build)
            return Fault(_SILENT, own, is_silent=True) if own and own != subject.detail else None
        if subject.kind == "library":
            return self._library(subject.name, build.target)
        return self._probed(subject, build)

    def _lds(self, size: int, build: Build) -> Fault | None:
        if limit := build.guards[LDS_MACRO]:
            return Fault(None, str(limit)) if size > limit else None
        is_large = size > min(self._sizes.values())
        return Fault("gfxctl does not know this target", "unknown") if is_large else None

    def _wave(self, size: int, build: Build) -> Fault | None:
        if build.wave in (0, size):
            return None
        can_switch = size in self.table.waves[build.probed] and not build.wave_is_given
        unless = f" without -mwavefrontsize{size} (see --wave-size)" if can_switch else ""
        return Fault(_SILENT, f"{build.wave} lanes{unless}", is_silent=True)

    def _library(self, header: str, target: Target) -> Fault | None:
        inquiry = self._inquiry
        library = next((each for each in load_includes(inquiry.catalog) if each.has(header)), None)
        if library is None:
            return None
        verdict = inquiry.resolver.verdict(Question(library.component), target)
        if verdict.status not in ("unsupported", "unknown"):
            return None
        title, rocm = inquiry.catalog.component(library.component).title, inquiry.version("rocm")
        refuses = library.refuses_from is not None and rocm >= library.refuses_from
        if verdict.status == "unknown":
            return Fault(
                "the data does not say", f"{title} of ROCm {rocm} may lack it", not refuses
            )
        doubt = None if refuses else library.doubt
        if refuses and verdict.basis == "assumed":
            doubt = "that is assumed from an earlier release"
        return Fault(doubt, f"{title} of ROCm {rocm} does not support it", not refuses)

    def _probed(self, subject: Subject, build: Build) -> Fault | None:
        table, row, processor = table_of(subject.row), subject.row, build.probed
        if row not in table.names:
            return Fault(_unknown(subject, table))
        outcome, compiles, refuses = table.result(row, processor, build.wave)
        is_variant = processor != build.target.processor  # it may lack what its base has
        if table.is_universal(row) or (outcome == "compiles" and not is_variant):
            return None
        if outcome in ("unknown", "compiles"):
            # Of an operand, that adds nothing to what is said of its instruction.
            return None if subject.kind == "operand" else Fault(_UNPROBED)
        if outcome == "disputed":
            return Fault(f"{clangs(compiles)} compiles it and {clangs(refuses)} does not")
        if not (waves := table.working_waves(row, processor)):
            return Fault()
        if build.wave_is_given:
            return Fault(None, f"It needs a wave size of {waves[0]}.")
        return Fault(f"it compiles only with -mwavefrontsize{waves[0]} (see --wave-size)")


def _encoding(build: Build) -> str | None:
    return next((name for name in (FNUZ, OCP) if build.guards[f"GFXCTL_HAS_FP8_{name}"]), None)


def _unknown(subject: Subject, table: BuiltinTable) -> str:
    if subject.kind == "intrinsic":
        return "gfxctl has no probe of it"
    if subject.name == "asm":
        return "scan cannot work out its text"
    nearest = nearest_builtin(subject.name) if subject.kind == "builtin" else None
    hint = f" (did you mean {nearest}?)" if nearest else ""
    return f"{table.title} have no such {subject.kind}{hint}"
