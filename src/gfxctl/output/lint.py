"""`lint` as text: a line per finding, as compilers write them or as GitHub Actions reads them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from gfxctl.lists.findings import ListFinding
from gfxctl.output.annotations import annotation
from gfxctl.output.origins import tell_implicit
from gfxctl.output.terminal import say, tell, width, wrapped
from gfxctl.reports.lint import Lint, Porting
from gfxctl.run.context import Context
from gfxctl.wording import counted, joined, some

_PASSED_OVER = {"generated": "generated file", "vendored": "vendored file", "record": "data file"}
_BOXES = {"made": "[x]", "possible": "[+]", "manual": "[ ]"}
_EXCERPT = 40  # characters of a line that are shown even beside a long path


def show(report: Lint, context: Context, as_annotations: bool = False) -> None:
    tell_implicit(context)
    if (porting := report.porting) and porting.is_chosen:
        tell(
            "note",
            f"Of the GPUs that this project names, {porting.old} is the nearest to {porting.new}. "
            "Choose another with --like.",
        )
    if report.draft is not None:
        say(report.draft.removesuffix("\n").split("\n"))
    elif as_annotations:
        say(_annotation(each) for each in report.findings if each.edit != "made")
    elif porting:
        say(_checklist(report.findings))
    else:
        say(line for finding in report.findings for line in _lines(finding))
    if passed := Counter(each.why for each in report.passed_over):
        kinds = joined([counted(count, _PASSED_OVER[why]) for why, count in passed.items()])
        tell("passed over", f"{kinds}. To read one, give its path; --json names them")
    files = counted(report.file_count, "text file")
    known = f", and {report.in_baseline} in the baseline" if report.in_baseline else ""
    if porting:
        _sum_up(report, porting, f"{files}: ", known)
        return
    errors = sum(finding.severity == "error" for finding in report.findings)
    warnings = len(report.findings) - errors
    found = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    found = found if report.findings or report.unread else "no findings"
    lists = f"{counted(len(report.lists), 'list')} and {counted(len(report.tests), 'test')}"
    tell("checked", f"{lists} for a single GPU in {files}: {found}{known}")
    if warnings and report.draft is None:
        tell("hint", "Where a warning is intended, put the comment `gfxctl: ignore` on its line.")


def _sum_up(report: Lint, porting: Porting, files: str, known: str) -> None:
    if own := porting.own_files:
        step = f"{porting.new} may need the like" if porting.new else "they may be dead"
        tell("note", f"Named for {porting.old}, so {step}: {some(own, 4)}.")
    edits: Counter[str | None] = Counter(each.edit for each in report.findings)
    words = {"made": "edited", "possible": "that --fix can edit", "manual": "for you"}
    parts = [f"{edits[each]} {words[each]} {_BOXES[each]}" for each in words if edits[each]]
    places = counted(len(report.findings), "place")
    tell("checked", f"{files}{places}{f', {joined(parts)}' if parts else ''}{known}")


def _checklist(findings: Sequence[ListFinding]) -> Iterator[str]:
    """The places that need the same thing stand together, those that can be edited first."""
    groups: dict[tuple[str, str], list[ListFinding]] = {}
    for each in sorted(findings, key=lambda each: each.edit == "manual"):
        groups.setdefault((each.message, each.fix), []).append(each)
    for number, ((message, fix), places) in enumerate(groups.items()):
        if number:
            yield ""
        yield from wrapped(f"{message} {fix}")
        for each in places:
            place = f"  {_BOXES[each.edit or 'manual']} {each.path}:{each.line}: "
            source, room = " ".join(each.source.split()), max(width() - len(place), _EXCERPT)
            yield place + (source if len(source) <= room else f"{source[: room - 3]}...")
            yield from wrapped(_also(each).strip(), " " * 6)


def _also(finding: ListFinding) -> str:
    places = [
        f"line {each.line}" if each.path == finding.path else f"{each.path}:{each.line}"
        for each in finding.also
    ]
    return f" The same holds at {some(places, 3)}." if places else ""


def _lines(finding: ListFinding) -> tuple[str, str]:
    return f"{finding} [{finding.code}]", f"  {finding.fix}{_also(finding)}"


def _annotation(finding: ListFinding) -> str:
    title = f"gfxctl lint ({finding.code})"
    message = f"{finding.message} {finding.fix}{_also(finding)}"
    return annotation(finding.severity, finding.path, finding.line, title, message)
