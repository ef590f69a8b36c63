"""One GPU on a terminal, in plain words that fit a screen."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from itertools import groupby

from gfxctl.data.model import OS_TITLES, Status, Verdict
from gfxctl.data.ways import BACKEND_TITLES
from gfxctl.output.findings import StyledLine, paragraph, write
from gfxctl.reports.overview import Overview
from gfxctl.reports.support import ProgramWay
from gfxctl.run.context import Context
from gfxctl.verdicts.installs.standings import Standing
from gfxctl.wording import joined

_WORDS: dict[Status, str] = {
    "supported": "yes",
    "experimental": "experimental",
    "unsupported": "no",
    "unknown": "unknown",
}
_BUILDS: dict[Standing, tuple[str, str]] = {
    "official": ("yes", ": {}"),
    "published": ("yes", ", unofficially: {}"),
    "nightly": ("experimental", ": only a nightly build has it"),
    "broken": ("no", ", the builds that have it do not work"),
    "none": ("no", " build is known to work"),
}


def show(report: Overview, context: Context) -> None:
    target = report.target
    names = ", ".join(target.products or target.typed)
    design = report.architecture
    title = f"{names} ({target}, {design})" if names else f"{target} ({design})"
    lines: list[StyledLine] = [(title, title)]
    lines += paragraph(_setting(context), "")
    lines += [("", None), *_row("AMD supports it", 18, *_official(report))]
    word, rest = _BUILDS[report.pytorch.standing]
    lines += _row("PyTorch runs on it", 18, word, rest.format(report.pytorch.label))
    for each in report.programs:
        lines += _row(each.title, 18, *_way(each))
    column = max(len(headline.label) for headline, _ in report.headlines) + 2
    for section, members in groupby(report.headlines, lambda each: each[0].section):
        lines += [("", None), (section, section)]
        for headline, verdict in members:
            lines += _row(f"  {headline.label}", column, _WORDS[verdict.status], _caveat(verdict))
    lines += [("", None), *paragraph(_inferred(report), ""), *paragraph(_next(report), "")]
    lines += paragraph("--all shows every component, and --why the reasons and sources.", "")
    write(lines)


def _setting(context: Context) -> str:
    """The OS and the versions, marked where they are not what the user named."""
    marks = {"installed": " (installed)", "default": " (by default)", "config": " (config)"}
    versions = [
        (f"{choice.builder}'s " if choice.builder else "")
        + f"{title} {choice.version}{marks.get(choice.origin, '')}"
        for title, choice in (("ROCm", context.rocm), ("PyTorch", context.pytorch))
        if choice
    ]
    return f"On {OS_TITLES[context.os.name if context.os else 'linux']}, with {joined(versions)}"


def _row(label: str, column: int, word: str, rest: str) -> Iterator[StyledLine]:
    first, *more = paragraph(word + rest, f"{label:{column}}  ", " " * (column + 2))
    return iter([(first[0], f" {word}"), *more])


def _caveat(verdict: Verdict) -> str:
    if any(not each.depends_on for each in verdict.defects) and verdict.status != "unsupported":
        return ", with a known defect"
    return "" if verdict.basis in ("cited", "inferred", "none") else f" ({verdict.basis})"


def _inferred(report: Overview) -> str:
    """It names the answers that are inferred, or the others if those are fewer."""
    rows = [("AMD's support", report.official), *((h.label, v) for h, v in report.headlines)]
    inferred = [label for label, verdict in rows if verdict.basis == "inferred"]
    others = [label for label, verdict in rows if verdict.version and label not in inferred]
    if len(inferred) <= len(others):
        return f"Inferred from related sources: {'; '.join(inferred)}." if inferred else ""
    but = joined(["the hardware", *others])
    return f"These answers are inferred from related sources, except those on {but}."


def _official(report: Overview) -> tuple[str, str]:
    verdict = report.official
    if verdict.status == "supported" and not report.target.products:
        return "yes", ", on the products that AMD lists; name yours to be sure"
    return _WORDS[verdict.status], _caveat(verdict)


def _way(way: ProgramWay) -> tuple[str, str]:
    if way.backend is None:
        return "unknown", ""
    if way.backend == "cpu":
        return "no", " way onto the GPU is known; it runs on the CPU"
    if way.is_nightly:
        return _BUILDS["nightly"]
    settings = f", with {joined(way.settings)}" if way.settings else ""
    return "yes", f", through {BACKEND_TITLES[way.backend]}{settings}"


def _next(report: Overview) -> str:
    if report.is_set_up and report.pytorch.label:
        return "Next: `gfxctl doctor` checks that the installed PyTorch fits this GPU."
    working = [each.program for each in report.programs if each.backend in ("rocm", "vulkan")]
    name, does = "pytorch", "shows what else may work"
    if report.pytorch.has_command:
        does = "prints the install command. Name a program in place of pytorch for its steps"
    elif working and not {"--rocm", "--pytorch"}.intersection(report.given):
        name, does = working[0], "gives the steps, as it does for the other programs"
    return f"Next: `{shlex.join(['gfxctl', 'recommend', name, *report.given])}` {does}."
