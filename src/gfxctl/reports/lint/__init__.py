"""The gfx lists and tests in a project, and what is wrong with them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import EXIT_CANNOT_TELL, EXIT_NO, EXIT_YES, Notice
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.checks.plain import check_files
from gfxctl.lists.findings import ListFinding, folded
from gfxctl.lists.reading.listings import ListKind
from gfxctl.reports.lint.baseline import read_baseline, without_known
from gfxctl.reports.lint.facts import facts_of
from gfxctl.reports.lint.project import LintedProject, PassedOver
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry
from gfxctl.wording import counted


@dataclass(frozen=True)
class FoundList:
    path: str
    line: int
    targets: tuple[str, ...]
    kind: ListKind
    list: str | None  # the named list that sync writes there


@dataclass(frozen=True)
class NameTest:
    path: str
    line: int
    target: str


@dataclass(frozen=True)
class Porting:
    new: str | None  # None when `old` is retired
    old: str
    is_chosen: bool  # whether gfxctl chose `old`, for want of --like
    own_files: tuple[str, ...]  # whose paths name `old`


@dataclass(frozen=True)
class Lint(Report):
    lists: tuple[FoundList, ...]
    tests: tuple[NameTest, ...]  # of one name, outside the lists
    findings: tuple[ListFinding, ...]
    file_count: int  # of the text files that were read
    unread: tuple[str, ...]
    draft: str | None
    passed_over: tuple[PassedOver, ...]
    in_baseline: int  # how many findings were left out because the baseline has them
    porting: Porting | None  # with --add and --retire
    strict: bool = field(default=False, metadata={"json": False})

    @property
    def exit_code(self) -> int:
        fails = any(
            each.edit != "made" if self.porting else self.strict or each.severity == "error"
            for each in self.findings
        )
        if fails and self.draft is None:
            return EXIT_NO
        return EXIT_CANNOT_TELL if self.unread else EXIT_YES

    @property
    def error(self) -> Notice | None:
        if self.exit_code != EXIT_CANNOT_TELL:
            return None
        message = f"{counted(len(self.unread), 'path')} could not be read, and may hold a list."
        return Notice("incomplete", message, "Mend that, or add it to `exclude` under [lint].")


class LintOptions(NamedTuple):
    paths: Sequence[str] = ()
    strict: bool = False
    draft: bool = False
    everything: bool = False  # in the draft
    add: str | None = None
    like: str | None = None
    retire: str | None = None
    fix: bool = False
    baseline: Path | None = None


def lint(inquiry: Inquiry, request: LintOptions) -> Lint:
    known = read_baseline(request.baseline) if request.baseline else None
    new = old = None
    if request.add is not None or request.retire is not None:
        from gfxctl.reports.lint.porting import gpus_of, port  # plain lint starts sooner without

        new, old = gpus_of(inquiry, request.add, request.like, request.retire)
    # What is installed here says nothing about a project's lists.
    stated = inquiry.versions.rocm.origin in ("flag", "environment", "config")
    rocm = str(inquiry.version("rocm")) if stated else None
    facts = facts_of(inquiry.catalog, rocm, [each for each in (new, old) if each])
    paths = request.paths or ["."]
    project = LintedProject(inquiry, paths, facts, bool(new or old), request.baseline)
    gates = FeatureGates(project.sources, facts, project.root.name)
    porting = None
    if new or old:
        porting, found = port(project, gates, (new, old), request.fix, inquiry.warn)
    else:
        found = check_files(project.current_files, gates)
    fresh = without_known(found, known) if known else found
    findings = fresh if porting else folded(fresh)
    lists = tuple(
        FoundList(
            listing.document.path,
            listing.line,
            tuple(item.shown for item in listing.items),
            listing.kind,
            synced.name if (synced := file.synced(listing)) else None,
        )
        for file in project.files
        for listing in file.lists
    )
    tests = tuple(
        NameTest(file.document.path, file.document.line(item.start), item.shown)
        for file in project.files
        for item in file.lone_tests()
    )
    text = None
    if request.draft:
        from gfxctl.reports.lint.draft import draft_of

        text = draft_of(project, facts, inquiry.inputs.config, request.everything)
    return Lint(
        lists,
        tests,
        tuple(findings),
        project.count,
        tuple(project.unread),
        text,
        tuple(project.passed_over),
        len(found) - len(fresh),
        porting,
        request.strict,
    )
