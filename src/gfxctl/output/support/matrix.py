"""The support report as rows and cells, for the terminal and for Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gfxctl.data.model import HARDWARE, Basis, Status, Verdict
from gfxctl.data.ways import BACKEND_TITLES
from gfxctl.reports.support import ProgramWay, Support, TargetFacts, Topic

WORDS: dict[Status, str] = {
    "supported": "yes",
    "experimental": "exp",
    "unsupported": "no",
    "unknown": "?",
}
MARKS: dict[Basis, str] = {"inferred": "~", "assumed": "+", "override": "!", "measured": "="}
PROGRAMS_NOTE = (
    "The row ollama is Ollama's ROCm build alone. Programs shows the best known way for each one's "
    "newest release, and gfxctl recommend PROGRAM gives the steps."
)


class Cell(NamedTuple):
    text: str
    status: Status | None = None
    basis: Basis | None = None


class Row(NamedTuple):
    section: str
    label: str
    cells: list[Cell]  # one per target
    short: str = ""  # the label over a column, if it differs


def column_names(report: Support) -> list[str]:
    """Each target by the names that were typed for it."""
    return [typed or each.name for each, typed in zip(report.targets, report.typed, strict=True)]


def rows(report: Support, whole: bool) -> list[Row]:
    """In the `whole` matrix, a hardware feature that every target lacks gets no row."""
    targets = report.targets
    found = [Row("", "target", [Cell(each.name) for each in targets])] if any(report.typed) else []
    found += _group_rows(report)
    found.append(Row("", "architecture", [_fact(each, each.architecture) for each in targets]))
    lds = [_fact(each, size(each.lds_bytes)) for each in targets]
    found.append(Row("", "LDS per workgroup", lds, "LDS"))
    if whole:
        files = [_fact(each, size(each.vgpr_bytes_per_simd)) for each in targets]
        found.append(Row("", "VGPR file per SIMD", files, "VGPR"))
    for index, topic in enumerate(report.topics):
        verdicts = report.verdicts[index :: len(report.topics)]
        section, label = _place(verdicts, topic)
        if not (whole and section == "Hardware" and all(map(_is_plain_no, verdicts))):
            found.append(Row(section, label, [_cell(verdict) for verdict in verdicts]))
    return [*found, *_program_rows(report)]


def _program_rows(report: Support) -> Iterator[Row]:
    count = len(report.programs) // len(report.targets)
    for index, first in enumerate(report.programs[:count]):
        cells = [_way_cell(each) for each in report.programs[index::count]]
        yield Row("Programs", first.title, cells)


def _way_cell(way: ProgramWay) -> Cell:
    if way.backend is None or way.is_nightly:
        status: Status = "experimental" if way.is_nightly else "unknown"
        return Cell(WORDS[status], status)
    return Cell(BACKEND_TITLES[way.backend], "unsupported" if way.backend == "cpu" else "supported")


def _group_rows(report: Support) -> Iterator[Row]:
    if report.columns:
        yield Row("", "nodes", [Cell(each.nodes) for each in report.columns])
        yield Row("", "ROCm", [Cell(each.rocm or "unknown") for each in report.columns])
    for index, topic in enumerate(report.topics):
        if topic.axis == "pytorch":
            versions = [each.version or "" for each in report.verdicts[index :: len(report.topics)]]
            if len(set(versions)) > 1:
                yield Row("", "PyTorch", list(map(Cell, versions)))
            return


def telling_first(report: Support) -> Iterator[tuple[str, list[Verdict]]]:
    """Each target's heading and verdicts. Those that are no plain yes lead, hardware last."""
    count = len(report.topics)
    for index, (target, typed) in enumerate(zip(report.targets, report.typed, strict=True)):
        verdicts = report.verdicts[index * count : (index + 1) * count]
        ranked = sorted(zip(verdicts, report.topics, strict=True), key=lambda pair: _rank(*pair))
        heading = f"{typed} ({target.name})" if typed else target.name
        where = f" on {report.columns[index].nodes}" if report.columns else ""
        yield heading + where, [each for each, _ in ranked]


def _rank(verdict: Verdict, topic: Topic) -> int:
    if verdict.status == "supported" and verdict.basis != "override" and not verdict.defects:
        return 2
    return int(topic.axis == HARDWARE)


def legend(table: Iterable[Row]) -> str:
    """Explains the abbreviations and marks that the table uses."""
    cells = [cell for row in table for cell in row.cells]
    statuses, bases = {cell.status for cell in cells}, {cell.basis for cell in cells}
    odd: list[Status] = ["experimental", "unknown"]
    return ", ".join(
        [f"{WORDS[status]} {status}" for status in odd if status in statuses]
        + [f"{mark} {basis}" for basis, mark in MARKS.items() if basis in bases]
    )


def size(count: int | None) -> str | None:
    if count is None:
        return None
    return f"{count} B" if count % 1024 else f"{count // 1024} KB"


def _cell(verdict: Verdict) -> Cell:
    if verdict.status == "unknown" and verdict.basis != "override":
        return Cell(WORDS["unknown"], "unknown")
    return Cell(WORDS[verdict.status] + MARKS.get(verdict.basis, ""), verdict.status, verdict.basis)


def _is_plain_no(verdict: Verdict) -> bool:
    return verdict.status == "unsupported" and verdict.basis != "override"


def _fact(target: TargetFacts, text: str | None) -> Cell:
    if text is None:
        return Cell(WORDS["unknown"], "unknown")
    return Cell(text + MARKS["override"], None, "override") if target.from_config else Cell(text)


def _place(verdicts: Sequence[Verdict], topic: Topic) -> tuple[str, str]:
    """Where groups of nodes differ in a version, the rows at the top give it."""
    name, versions = verdicts[0].component, {each.version for each in verdicts}
    version = f" {verdicts[0].version}" if len(versions) == 1 and verdicts[0].version else ""
    if topic.kind != "component":
        return f"{topic.kind.title()}s", name
    if topic.axis == HARDWARE:
        return "Hardware", name
    if title := {"rocm": "ROCm", "pytorch": "PyTorch"}.get(topic.axis):
        return title + version, name
    return "Libraries", name + version
