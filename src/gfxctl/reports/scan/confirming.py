"""Let a compiler confirm or clear what scan found, and add the errors that scan cannot see."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gfxctl.data.builtins import load_table
from gfxctl.errors import Notice
from gfxctl.reports.scan.faults import FaultFinder
from gfxctl.reports.scan.finding import Compiled, Unread
from gfxctl.run.compilers.compiles import Compiles, Job, Outcome
from gfxctl.run.compilers.diagnostics import Error, Line
from gfxctl.source.checks.recording import UNUSED, Occurrence, Use
from gfxctl.source.checks.unchecked import Unchecked
from gfxctl.source.commands import Entry, Flags
from gfxctl.source.preprocessor.predefined import Build, Command
from gfxctl.source.preprocessor.state import indexes_of
from gfxctl.source.scanner import Scanner
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.walk import is_header

_LDS_SIZE = re.compile(r"local memory \((\d+)\)")
_WRONG_VECTOR = re.compile(r"cannot initialize a parameter of type .*\(vector of ")
_NO_TARGET = "compiles for none of the targets, so it may lack flags that -p, -I or -D can give."
_WAVE_FLAGS = {32: "-mno-wavefrontsize64", 64: "-mwavefrontsize64"}


@dataclass
class Source:
    """A file with the command that builds it, and what came of that in each build."""

    entry: Entry
    unchecked: Unchecked
    outcomes: dict[int, Outcome] = field(default_factory=dict)

    @property
    def is_header(self) -> bool:
        """Compiled alone, a header instantiates nothing, so its success clears nothing."""
        return is_header(self.entry.path)

    @property
    def flags_suffice(self) -> bool:
        """Whether some target shows that the flags and headers are enough to compile it."""
        answered = (each for each in self.outcomes.values() if not each.unanswered)
        return any(all(error.is_about_the_target for error in each.errors) for each in answered)

    def to_compare(self) -> Iterator[int]:
        """More builds to try: a C++ error is a target's fault only if another has none."""
        errors = (error for each in self.outcomes.values() for error in each.errors)
        if not all(error.is_about_the_target for error in errors) and not self.flags_suffice:
            yield from (n for n in indexes_of(self.unchecked.lanes) if n not in self.outcomes)


def confirm(
    finder: FaultFinder,
    scanner: Scanner,
    built: Mapping[Entry, Command],
    flags: Flags,
    compiles: Compiles,
    unread: Unread,
) -> Compiled:
    """It adds to the scanner's uses, and to `unread` the builds of which clang cannot tell."""
    sources = [
        Source(entry, unchecked)
        for entry, command in built.items()
        if (unchecked := scanner.unchecked.get((entry.path, command)))
    ]

    def run(wanted: list[tuple[Source, int, bool]]) -> list[bool]:
        jobs = [_job(s.entry, flags, finder.all_builds[index], whole) for s, index, whole in wanted]
        for (source, index, _), outcome in zip(wanted, compiles.run(jobs), strict=True):
            source.outcomes[index] = outcome
        return [job.whole for job in jobs]

    findings = _OpenFindings(scanner.uses, finder)
    ran = run([*findings.wanted(sources)])
    ran += run([(source, index, False) for source in sources for index in source.to_compare()])
    for source in sources:
        for index, outcome in source.outcomes.items():
            if reason := outcome.unanswered or findings.confirm(source, index):
                key = source.entry.path, reason
                unread[key] = unread.get(key, 0) | 1 << index
    findings.clear(sources)
    if compiles.lacks_hip and any(_NO_TARGET in reason for _, reason in unread):
        hint = "If the code needs them, set ROCM_PATH."
        notice = Notice("no-hip-headers", "The compiler finds no HIP headers.", hint)
        finder.all_builds.inquiry.warn(notice)
    pairs = sum(source.unchecked.lanes.bit_count() for source in sources)
    return Compiled(compiles.compiler.name, pairs, sum(ran), len(ran) - sum(ran))


def _job(entry: Entry, flags: Flags, build: Build, whole: bool) -> Job:
    can_choose = flags.wave and len(load_table().waves.get(build.probed, ())) > 1
    wave = [_WAVE_FLAGS[build.wave]] if can_choose else []
    arguments = (*entry.arguments, *flags.arguments, *wave)
    return Job(entry.path, entry.folder, arguments, build.target, whole)


class _OpenFindings:
    """The uses that may stop a build, which clang's errors confirm and its successes clear."""

    def __init__(self, uses: dict[Occurrence, Use], finder: FaultFinder) -> None:
        self._uses = uses
        self._faulty: defaultdict[str, dict[Occurrence, int]] = defaultdict(dict)  # with lanes
        self._on_line: defaultdict[Line, list[Occurrence]] = defaultdict(list)
        # By file, the lanes in which a finding calls for that much of a compile.
        self._front_end, self._back_end = defaultdict[str, int](int), defaultdict[str, int](int)
        for each, use in uses.items():
            self._on_line[each.path, each.line].append(each)
            used = sum(1 << n for n, doubt in use.doubts.items() if doubt != UNUSED)
            faults = finder.by_index(each.subject).items()
            if lanes := sum(1 << n for n, f in faults if n in use.doubts and not f.is_silent):
                self._faulty[each.path][each] = lanes
                self._back_end[each.path] |= lanes & used
            elif each.subject.kind == "fp8":  # HIP has no conversions for the other encoding
                self._front_end[each.path] |= used

    def wanted(self, sources: Sequence[Source]) -> Iterator[tuple[Source, int, bool]]:
        """The doubtful builds, each with whether the back end must run."""
        taken = defaultdict[object, int](int)  # by flags and doubt, the lanes that settle it
        for source in sources:
            _, files, doubts = source.unchecked
            front = back = 0
            for path, lanes in files.items():
                front |= lanes & self._front_end[path]
                back |= lanes & self._back_end[path]
            for doubt, lanes in () if source.is_header else doubts.items():
                key = source.entry.arguments, doubt
                back |= lanes & ~taken[key] if doubt.in_back_end else 0
                front |= lanes & ~taken[key]
                taken[key] |= lanes
            for index in indexes_of(front | back):
                yield source, index, bool(back >> index & 1)

    def confirm(self, source: Source, index: int) -> str | None:
        """Confirm or add a finding for each error. If none is the target's fault, return why."""
        errors, flags_suffice, is_taken = source.outcomes[index].errors, source.flags_suffice, False
        for error in errors:
            proven = [*self._proven(error, index, flags_suffice)]
            if not proven and (flags_suffice or self._is_about_the_target(error)):
                proven = [self._new(error, source)]
            for each in proven:
                use = self._uses.setdefault(each, Use(None))
                use.doubts.setdefault(index, None)
                use.confirmed[index] = is_taken = True
        if is_taken or not errors:
            return None
        first = errors[0]
        where = "".join(f" at {Path(path).name}:{line}" for path, line in first.lines[:1])
        return f"{_NO_TARGET} clang says{where}: {first.text}"

    def _is_about_the_target(self, error: Error) -> bool:
        is_builtin = any(
            each.subject.kind == "builtin" for line in error.lines for each in self._on_line[line]
        )
        return error.is_about_the_target or bool(is_builtin and _WRONG_VECTOR.match(error.text))

    def _proven(self, error: Error, index: int, flags_suffice: bool) -> Iterator[Occurrence]:
        """The findings that this error is about."""
        if (size := _LDS_SIZE.match(error.text)) and error.lines:
            path, line = error.lines[0]  # the kernel's, and its arrays come next
            arrays = (
                each
                for each, lanes in self._faulty[path].items()
                if lanes >> index & 1 and each.subject.kind == "lds" and each.line >= line
            )
            yield from (each for each in sorted(arrays)[:1] if each.subject.size <= int(size[1]))
            return
        for place in dict.fromkeys((*error.lines, *error.context)):
            for each in self._on_line[place]:
                is_faulty = self._faulty[each.path].get(each, 0) >> index & 1
                is_placed = (place in error.lines) != (each.subject.kind == "library")
                if is_faulty and is_placed and _fits(error, each.subject, flags_suffice):
                    yield each

    def _new(self, error: Error, source: Source) -> Occurrence:
        """At the nearest line that is the project's own."""
        lines = (*error.lines, *error.context)
        path, line = next(
            (e for e in lines if e[0] in source.unchecked.files), (source.entry.path, 1)
        )
        where = "" if lines else "; clang names no line"
        if lines and lines[0] != (path, line):
            where = f" (at {lines[0][0]}:{lines[0][1]})"
        builtins = (e.subject for e in self._on_line[path, line] if e.subject.kind == "builtin")
        name = next((each.name for each in builtins if _WRONG_VECTOR.match(error.text)), "error")
        return Occurrence(path, line, Subject("compiler", name, error.text + where))

    def clear(self, sources: Sequence[Source]) -> None:
        """A finding is cleared once every source that reads its file has compiled."""
        passed, unsettled = defaultdict[str, int](int), defaultdict[str, int](int)
        for source in sources:
            good = sum(1 << n for n, each in source.outcomes.items() if each == Outcome())
            for path, lanes in source.unchecked.files.items():
                passed[path] |= lanes & good
                unsettled[path] |= lanes if source.is_header else lanes & ~good
        for path, faulty in self._faulty.items():
            for each, lanes in faulty.items():
                for index in indexes_of(lanes & passed[path] & ~unsettled[path]):
                    self._uses[each].confirmed[index] = False


def _fits(error: Error, subject: Subject, flags_suffice: bool) -> bool:
    """Whether an error on the subject's line is the one that the subject would cause."""
    is_assertion = error.text.startswith(("static assertion", "static_assert"))
    if _WRONG_VECTOR.match(error.text):
        return subject.kind in ("builtin", "argument")
    if subject.kind in ("builtin", "macro"):
        return f"'{subject.name}'" in error.text or error.in_back_end
    if subject.kind in ("instruction", "intrinsic", "operand"):
        return error.is_about_the_target
    if subject.kind == "library":
        return is_assertion or flags_suffice
    return subject.kind == "error" or (subject.kind == "static-assert" and is_assertion)
