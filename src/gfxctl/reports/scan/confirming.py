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
from gfxctl.run.compilers.compiles import ClangPool, CompileJob, CompileResult
from gfxctl.run.compilers.diagnostics import ClangError, SourceLine
from gfxctl.source.checks.recording import UNUSED, Occurrence, Use
from gfxctl.source.checks.unchecked import Unchecked
from gfxctl.source.commands import DatabaseEntry, Flags
from gfxctl.source.preprocessor.predefined import Command, DeviceBuild
from gfxctl.source.preprocessor.state import indexes_of
from gfxctl.source.scanner import Scanner
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.walk import is_header

_LDS_SIZE = re.compile(r"local memory \((\d+)\)")
_WRONG_VECTOR = re.compile(r"cannot initialize a parameter of type .*\(vector of ")
_NO_TARGET = "compiles for none of the targets, so it may lack flags that -p, -I or -D can give."
_WAVE_FLAGS = {32: "-mno-wavefrontsize64", 64: "-mwavefrontsize64"}


@dataclass
class CompiledSource:
    """A file with the command that builds it, and what came of that in each build."""

    entry: DatabaseEntry
    unchecked: Unchecked
    outcomes: dict[int, CompileResult] = field(default_factory=dict)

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
            yield from (n for n in indexes_of(self.unchecked.builds) if n not in self.outcomes)


def confirm(
    finder: FaultFinder,
    scanner: Scanner,
    built: Mapping[DatabaseEntry, Command],
    flags: Flags,
    compiles: ClangPool,
    unread: Unread,
) -> Compiled:
    """It adds to the scanner's uses, and to `unread` the builds of which clang cannot tell."""
    sources = [
        CompiledSource(entry, unchecked)
        for entry, command in built.items()
        if (unchecked := scanner.unchecked.get((entry.path, command)))
    ]

    def run(wanted: list[tuple[CompiledSource, int, bool]]) -> list[bool]:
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
    pairs = sum(source.unchecked.builds.bit_count() for source in sources)
    return Compiled(compiles.compiler.name, pairs, sum(ran), len(ran) - sum(ran))


def _job(entry: DatabaseEntry, flags: Flags, build: DeviceBuild, whole: bool) -> CompileJob:
    can_choose = flags.wave and len(load_table().waves.get(build.probed, ())) > 1
    wave = [_WAVE_FLAGS[build.wave]] if can_choose else []
    arguments = (*entry.arguments, *flags.arguments, *wave)
    return CompileJob(entry.path, entry.folder, arguments, build.target, whole)


class _OpenFindings:
    """The uses that may stop a build, which clang's errors confirm and its successes clear."""

    def __init__(self, uses: dict[Occurrence, Use], finder: FaultFinder) -> None:
        self._uses = uses
        self._faulty: defaultdict[str, dict[Occurrence, int]] = defaultdict(dict)  # with builds
        self._on_line: defaultdict[SourceLine, list[Occurrence]] = defaultdict(list)
        # By file, the builds in which a finding calls for that much of a compile.
        self._front_end, self._back_end = defaultdict[str, int](int), defaultdict[str, int](int)
        for each, use in uses.items():
            self._on_line[each.path, each.line].append(each)
            used = sum(1 << n for n, doubt in use.doubts.items() if doubt != UNUSED)
            faults = finder.by_index(each.construct).items()
            if builds := sum(1 << n for n, f in faults if n in use.doubts and not f.is_silent):
                self._faulty[each.path][each] = builds
                self._back_end[each.path] |= builds & used
            elif each.construct.kind == "fp8":  # HIP has no conversions for the other encoding
                self._front_end[each.path] |= used

    def wanted(
        self, sources: Sequence[CompiledSource]
    ) -> Iterator[tuple[CompiledSource, int, bool]]:
        """The doubtful builds, each with whether the back end must run."""
        taken = defaultdict[object, int](int)  # by flags and doubt, the builds that settle it
        for source in sources:
            _, files, doubts = source.unchecked
            front = back = 0
            for path, builds in files.items():
                front |= builds & self._front_end[path]
                back |= builds & self._back_end[path]
            for doubt, builds in () if source.is_header else doubts.items():
                key = source.entry.arguments, doubt
                back |= builds & ~taken[key] if doubt.in_back_end else 0
                front |= builds & ~taken[key]
                taken[key] |= builds
            for index in indexes_of(front | back):
                yield source, index, bool(back >> index & 1)

    def confirm(self, source: CompiledSource, index: int) -> str | None:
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

    def _is_about_the_target(self, error: ClangError) -> bool:
        is_builtin = any(
            each.construct.kind == "builtin" for line in error.lines for each in self._on_line[line]
        )
        return error.is_about_the_target or bool(is_builtin and _WRONG_VECTOR.match(error.text))

    def _proven(self, error: ClangError, index: int, flags_suffice: bool) -> Iterator[Occurrence]:
        """The findings that this error is about."""
        if (size := _LDS_SIZE.match(error.text)) and error.lines:
            path, line = error.lines[0]  # the kernel's, and its arrays come next
            arrays = (
                each
                for each, builds in self._faulty[path].items()
                if builds >> index & 1 and each.construct.kind == "lds" and each.line >= line
            )
            yield from (each for each in sorted(arrays)[:1] if each.construct.size <= int(size[1]))
            return
        for place in dict.fromkeys((*error.lines, *error.context)):
            for each in self._on_line[place]:
                is_faulty = self._faulty[each.path].get(each, 0) >> index & 1
                is_placed = (place in error.lines) != (each.construct.kind == "library")
                if is_faulty and is_placed and _fits(error, each.construct, flags_suffice):
                    yield each

    def _new(self, error: ClangError, source: CompiledSource) -> Occurrence:
        """At the nearest line that is the project's own."""
        lines = (*error.lines, *error.context)
        path, line = next(
            (e for e in lines if e[0] in source.unchecked.files), (source.entry.path, 1)
        )
        where = "" if lines else "; clang names no line"
        if lines and lines[0] != (path, line):
            where = f" (at {lines[0][0]}:{lines[0][1]})"
        builtins = (e.construct for e in self._on_line[path, line] if e.construct.kind == "builtin")
        name = next((each.name for each in builtins if _WRONG_VECTOR.match(error.text)), "error")
        return Occurrence(path, line, Construct("compiler", name, error.text + where))

    def clear(self, sources: Sequence[CompiledSource]) -> None:
        """A finding is cleared once every source that reads its file has compiled."""
        passed, unsettled = defaultdict[str, int](int), defaultdict[str, int](int)
        for source in sources:
            good = sum(1 << n for n, each in source.outcomes.items() if each == CompileResult())
            for path, builds in source.unchecked.files.items():
                passed[path] |= builds & good
                unsettled[path] |= builds if source.is_header else builds & ~good
        for path, faulty in self._faulty.items():
            for each, builds in faulty.items():
                for index in indexes_of(builds & passed[path] & ~unsettled[path]):
                    self._uses[each].confirmed[index] = False


def _fits(error: ClangError, construct: Construct, flags_suffice: bool) -> bool:
    """Whether an error on the construct's line is the one that the construct would cause."""
    is_assertion = error.text.startswith(("static assertion", "static_assert"))
    if _WRONG_VECTOR.match(error.text):
        return construct.kind in ("builtin", "argument")
    if construct.kind in ("builtin", "macro"):
        return f"'{construct.name}'" in error.text or error.in_back_end
    if construct.kind in ("instruction", "intrinsic", "operand"):
        return error.is_about_the_target
    if construct.kind == "library":
        return is_assertion or flags_suffice
    return construct.kind == "error" or (construct.kind == "static-assert" and is_assertion)
