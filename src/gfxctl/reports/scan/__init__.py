"""What in these sources would not compile, or would go wrong, for which targets?"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gfxctl.data.builtins import load_table
from gfxctl.errors import EXIT_CANNOT_TELL, EXIT_NO, EXIT_YES, InputError, Notice
from gfxctl.reports.report import Report
from gfxctl.reports.scan.advice import Adviser
from gfxctl.reports.scan.builds import TargetBuilds
from gfxctl.reports.scan.faults import FaultFinder
from gfxctl.reports.scan.finding import BuiltinFinding, Compiled, Unread, findings
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.checks.recording import Occurrence
from gfxctl.source.commands import DatabaseEntry, Flags, plain_entry, read_database
from gfxctl.source.preprocessor.files import Project
from gfxctl.source.preprocessor.predefined import BuildSets, Command, parse_define, parse_undefine
from gfxctl.source.preprocessor.state import indexes_of
from gfxctl.source.scanner import Scanner
from gfxctl.source.walk import HEADERS, SOURCES, is_header, real_path, source_files
from gfxctl.target import Target
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import counted, joined, quoted, some

if TYPE_CHECKING:
    from gfxctl.run.compilers.compiles import ClangPool

_NAMED = 3  # how many headers or files a warning names
_NOT_CHECKED = (
    "errors of C++ itself",
    "the host pass",
    "values that a template deduces or computes",
    "most operands and constraints of assembly",
    "headers that were not found",
)
_NOT_COMPILED = ("the host pass", "linking", "whatever was not compiled")

Outlook = Literal["clear", "doubtful", "fails"]


@dataclass(frozen=True)
class BuiltinUse:
    path: str
    line: int
    builtin: str
    targets: tuple[str, ...]  # those that may reach it, whether or not it compiles there


@dataclass(frozen=True)
class UnreadSource:
    path: str
    reason: str
    targets: tuple[str, ...]  # those for which it leaves the answer open


@dataclass(frozen=True)
class Scan(Report):
    targets: tuple[str, ...]
    file_count: int
    findings: tuple[BuiltinFinding, ...]
    uses: tuple[BuiltinUse, ...]
    missing_headers: tuple[str, ...]
    unread: tuple[UnreadSource, ...]
    outlook: dict[str, Outlook]  # by target
    not_checked: tuple[str, ...]
    compiled: Compiled | None
    allow_uncertain: bool = field(metadata={"json": False})

    @property
    def standing(self) -> list[BuiltinFinding]:
        """The findings that no compiler has cleared."""
        return [finding for finding in self.findings if finding.confirmed is not False]

    @property
    def exit_code(self) -> int:
        if any(finding.certain for finding in self.findings):
            return EXIT_NO
        is_open = self.unread or (self.standing and not self.allow_uncertain)
        return EXIT_CANNOT_TELL if is_open else EXIT_YES


def scan(
    inquiry: Inquiry,
    paths: Sequence[str],
    targets: Sequence[str],
    flags: Flags,
    allow_uncertain: bool = False,
    database: str | None = None,
    compiles: ClangPool | None = None,
) -> Scan:
    flags = _with_real_paths(inquiry, flags)
    problems: dict[str, str] = {}
    files = source_files(paths, problems)
    entries = [] if database is None else _entries(inquiry, database, files if paths else None)
    if database is not None:
        files = _compiled(inquiry, files, entries)
    elif not files and not problems:
        raise _no_sources(paths)
    all_builds, project = TargetBuilds(inquiry), Project(list(dict.fromkeys(files)), problems)

    @cache
    def command(own: Flags, named: tuple[str, ...]) -> Command:
        """An entry's flags, and after them those of the command line."""
        return Command(
            all_builds.add(_targets(inquiry, targets, named), flags.wave or own.wave),
            tuple(parse_define(text) for text in (*own.defines, *flags.defines)),
            tuple(map(parse_undefine, (*_not_defined(own, flags), *flags.undefines))),
            (*map(real_path, own.include_folders), *flags.include_folders),
            (*own.forced, *flags.forced),
            own.unknown,
            is_hip=database is not None,
        )

    built = {entry: command(entry.flags, entry.targets) for entry in entries}
    default = None if built else command(Flags(), ())
    finder = FaultFinder(all_builds)
    scanner = Scanner(project, BuildSets(load_table(), all_builds), finder.faulty, bool(compiles))
    if default:
        scanner.scan_all(default)
        built = {plain_entry(path): default for path, _ in scanner.unchecked}
    else:
        scanner.scan(dict.fromkeys((e.path, own, False) for e, own in built.items()))
    compiled = None
    unread: Unread = dict.fromkeys(problems.items(), (1 << len(all_builds)) - 1)
    if compiles:
        from gfxctl.reports.scan.confirming import confirm

        compiled = confirm(finder, scanner, built, flags, compiles, unread)
    else:
        unread |= {_unknown_flags(e): own.builds for e, own in built.items() if own.unknown}
    return _report(finder, scanner, len(project.paths), unread, compiled, allow_uncertain)


def _unknown_flags(entry: DatabaseEntry) -> tuple[str, str]:
    named = some([quoted(flag, 100) for flag in entry.flags.unknown], _NAMED)
    return entry.path, f"is built with {named}, which scan understands only with --compiler"


def _with_real_paths(inquiry: Inquiry, flags: Flags) -> Flags:
    for folder in flags.include_folders:
        if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on long names)
            inquiry.warn(Notice("no-such-folder", f"-I {quoted(folder, 200)} is not a folder."))
    return flags._replace(
        include_folders=tuple(map(real_path, flags.include_folders)),
        forced=tuple(real_path(n) if os.path.isfile(n) else n for n in flags.forced),  # noqa: PTH113
    )


def _not_defined(entry: Flags, given: Flags) -> list[str]:
    defined = {parse_define(text).name for text in given.defines}
    return [name for name in entry.undefines if name not in defined]


def _no_sources(paths: Sequence[str]) -> InputError:
    if not paths:
        return InputError("no-sources", "No source was named.", "Give a PATH, or -p.")
    return InputError(
        "no-sources",
        f"There is no source file in {', '.join(quoted(path, 200) for path in paths)}.",
        f"In a folder, scan reads {' '.join(SOURCES + HEADERS)}; name any other file itself.",
    )


def _targets(inquiry: Inquiry, given: Sequence[str], named: tuple[str, ...]) -> Sequence[Target]:
    """Those of --targets or --from, else those that a compile command names, else the usual."""
    if given or inquiry.inputs.options.saved or not named or "native" in named:
        return inquiry.targets(given, default_to_all=True).targets
    return TargetNames(inquiry.catalog, {}).build_list(named)


def _entries(inquiry: Inquiry, database: str, files: list[str] | None) -> list[DatabaseEntry]:
    """The HIP compiles of these files. If they are only headers, any compile may include them."""
    entries = [entry for entry in read_database(database) if entry.is_hip]
    sources = {path for path in files or () if not is_header(path)}
    if sources:
        entries = [entry for entry in entries if entry.path in sources]
    if not entries:
        where = " of the sources that you named" if sources else ""
        raise InputError(
            "no-sources",
            f"{quoted(database, 200)} holds no HIP compile{where}.",
            "Check that it is from a HIP build of this checkout, or scan without -p.",
        )
    return entries


def _compiled(inquiry: Inquiry, files: list[str], entries: list[DatabaseEntry]) -> list[str]:
    built = {entry.path for entry in entries}
    if others := [_shown(path) for path in files if path not in built and not is_header(path)]:
        message = (
            f"The compile commands build {counted(len(others), 'source')} not at all, or not as "
            f"HIP, so scan left out {some(others, _NAMED)}."
        )
        inquiry.warn(Notice("not-in-database", message, "Scan without -p to read them."))
    return [entry.path for entry in entries]


def _report(
    finder: FaultFinder,
    scanner: Scanner,
    file_count: int,
    unread: Unread,
    compiled: Compiled | None,
    allow_uncertain: bool,
) -> Scan:
    all_builds, found = finder.all_builds, list[BuiltinFinding]()
    reached: defaultdict[tuple[str, int, str], set[int]] = defaultdict(set)
    shown, adviser = cache(_shown), Adviser(all_builds)
    for (path, line, construct), use in sorted(scanner.uses.items()):
        found += findings(Occurrence(shown(path), line, construct), use, finder, adviser)
        if construct.kind == "builtin":
            reached[shown(path), line, construct.name].update(use.doubts)
    report = Scan(
        all_builds.names(range(len(all_builds))),
        file_count,
        tuple(found),
        tuple(BuiltinUse(*place, all_builds.names(sorted(own))) for place, own in reached.items()),
        tuple(sorted(scanner.missing_headers)),
        tuple(
            UnreadSource(shown(path), reason, all_builds.names(indexes_of(builds)))
            for (path, reason), builds in sorted(unread.items())
        ),
        {},
        _NOT_COMPILED if compiled else _NOT_CHECKED,
        compiled,
        allow_uncertain,
    )
    all_builds.inquiry.warn(*_warnings(report, scanner.saw_builtins))
    return replace(report, outlook=_outlook(report))


def _outlook(report: Scan) -> dict[str, Outlook]:
    outlook: dict[str, Outlook] = dict.fromkeys(report.targets, "clear")
    for each in report.unread:
        outlook |= dict.fromkeys(each.targets, "doubtful")
    for finding in sorted(report.standing, key=lambda each: each.certain):
        outlook |= dict.fromkeys(finding.targets, "fails" if finding.certain else "doubtful")
    return outlook


def _warnings(report: Scan, saw_builtins: bool) -> Iterator[Notice]:
    alike = defaultdict(list)
    for each in report.unread:
        alike[each.reason, each.targets].append(each.path)
    for (reason, targets), paths in alike.items():
        only = f"That leaves the answer open for {joined(targets)}."
        hint = None if targets == report.targets else only
        yield from (Notice("unread-source", f"{path} {reason}.", hint) for path in paths[:_NAMED])
        if others := paths[_NAMED:]:
            message = f"The same holds for {counted(len(others), 'more path')}."
            yield Notice("unread-source", message, "--json lists them all.")
    if report.missing_headers and any(not finding.certain for finding in report.standing):
        message = f"These headers were not found: {some(report.missing_headers, _NAMED)}."
        yield Notice("missing-headers", message, "Add -I to settle what they define.")
    if report.targets and not report.uses and saw_builtins:
        message = "The sources name builtins, but none is reachable for these targets."
        yield Notice("nothing-reachable", message, "Pass the -D flags of your build.")


def _shown(path: str) -> str:
    """Relative to the working folder where it is inside that."""
    try:
        return Path(path).relative_to(Path.cwd().resolve()).as_posix()
    except (ValueError, OSError):
        return path
