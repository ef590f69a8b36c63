"""`scan` as text: a line per finding for a pipe or GitHub Actions, and by cause for a person."""

from __future__ import annotations

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gfxctl.output.annotations import annotation
from gfxctl.output.origins import tell_implicit
from gfxctl.output.terminal import plain, say, tell_all, width, wrapped
from gfxctl.reports.scan import Scan
from gfxctl.reports.scan.finding import BuiltinFinding
from gfxctl.run.context import Context
from gfxctl.wording import counted, joined, some

_FILES, _LINES = 6, 12  # how many places of one cause a terminal gets
_TABLES = 2  # how many porting tables one cause gets
_OUTLOOKS = {
    "clear": "Can build, as far as scan sees",
    "doubtful": "May build, but see the warnings",
    "fails": "Cannot build",
}


def show(report: Scan, context: Context, as_annotations: bool = False) -> None:
    tell_implicit(context)
    findings, shown = report.standing, set[tuple[str, ...]]()
    if as_annotations:
        say(map(_annotation, findings))
    elif _is_terminal():
        say(_grouped(findings, shown))
    else:
        say(map(str, findings))
        say((line for each in findings for line in _porting(each, shown)), sys.stderr)
    if context.targets_origin == "all" and not as_annotations:
        say(_outlook(report))
    tell_all(_summary(report))


def _summary(report: Scan) -> Iterator[tuple[str, str]]:
    findings = report.standing
    certain = sum(finding.certain for finding in findings)
    found = "no findings"
    if findings:
        found = f"{counted(certain, 'certain finding')}, {len(findings) - certain} not certain"
    elif report.unread:
        paths = len({each.path for each in report.unread})
        found = f"cannot tell, as {counted(paths, 'path')} could not be checked"
    yield (
        "scanned",
        f"{counted(report.file_count, 'file')} for {counted(len(report.targets), 'target')}, "
        f"{counted(len(report.uses), 'use')} of builtins: {found}",
    )
    if compiled := report.compiled:
        yield (
            "compiled",
            f"{compiled.whole} of {counted(compiled.pairs, 'pair')} of a source and a target, and "
            f"{compiled.front_end_only} more without the back end, with {compiled.compiler}. "
            "That cleared "
            f"{counted(len(report.findings) - len(findings), 'finding')}.",
        )
        yield "not checked", f"{joined(report.not_checked)}."
    else:
        yield "not checked", f"{joined(report.not_checked)}. Add --compiler to ask a clang."
    if any("GFXCTL_" in (finding.guard or "") for finding in findings):
        yield "hint", "`gfxctl header -o gfxctl.h` writes the header with the GFXCTL_* macros."


def _is_terminal() -> bool:
    return sys.stdout.isatty()


def _outlook(report: Scan) -> Iterator[str]:
    for outlook, words in _OUTLOOKS.items():
        if targets := [name for name, own in report.outlook.items() if own == outlook]:
            line = f"{words}: {', '.join(targets)}"
            yield from wrapped(line, hanging="  ") if _is_terminal() else [line]


def _grouped(findings: Sequence[BuiltinFinding], shown: set[tuple[str, ...]]) -> Iterator[str]:
    """Each cause once, with its places. The errors come last, where they stay on the screen."""
    causes = defaultdict(list)
    for each in sorted(findings, key=lambda finding: finding.certain):
        construct = each.construct._replace(together=())
        causes[each.certain, construct, each.targets, each.guard].append(each)
    for first, *others in causes.values():
        differ = any(each.doubt != first.doubt for each in others)
        note = " The doubt at the later places may differ." if differ else ""
        yield from wrapped(f"{first.severity}: {first.message}{note}", hanging="  ")
        lines = defaultdict(list)
        for each in (first, *others):
            lines[each.path].append(str(each.line))
        for path in list(lines)[:_FILES]:
            place = f"{path}:{some(lines[path], _LINES)}"
            yield from textwrap.wrap(
                plain(place),
                width(),
                initial_indent="    ",
                subsequent_indent="      ",
                break_on_hyphens=False,
            )
        if len(lines) > _FILES:
            yield f"    and in {counted(len(lines) - _FILES, 'more file')}; a pipe lists them all"
        yield from _porting(first, shown)
        yield ""


def _porting(finding: BuiltinFinding, shown: set[tuple[str, ...]]) -> Iterator[str]:
    """Its first tables, unless they are already shown."""
    tables = [*finding.porting.values()][:_TABLES]
    if shown.issuperset(tables):
        return
    for table in tables:
        yield from () if table in shown else ("", *(f"  {line}" for line in table))
        shown.add(table)
    if others := [*finding.porting][_TABLES:]:
        command = f"gfxctl support {others[0]} --for {finding.builtin} --why"
        yield from ("", *wrapped(f"For another target, run for example `{command}`.", "  "))


def _annotation(finding: BuiltinFinding) -> str:
    message = "\n".join((finding.message, *next(iter(finding.porting.values()), ())))
    return annotation(finding.severity, finding.path, finding.line, "gfxctl scan", message)
