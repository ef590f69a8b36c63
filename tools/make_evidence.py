"""Write docs/evidence.md: what in the data is inferred, unknown, disputed or defective.

Usage: python -m tools.make_evidence
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE, OS_TITLES, OSES, Component, Os, Span
from gfxctl.data.reasons import said, worded
from gfxctl.target import Target, sort_key
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Range, Version
from gfxctl.wording import joined

PATH = Path(__file__).resolve().parent.parent / "docs" / "evidence.md"
_BASES = ("measured", "cited", "inferred", "assumed", "none")

_HEAD = """\
# How firm the data is

`python -m tools.refresh --offline` writes this page from [the data](maintainers/data.md), and a
test keeps it current. `gfxctl support TARGET --why` gives the reason and the links for one
answer. Versions are those of the component's own project, of ROCm for its libraries, and of
PyTorch for `pytorch-*`.
"""


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(cell.replace('|', '/') for cell in row)} |" for row in (head, *rows))
    return "\n".join([next(lines), "|---" * len(head) + "|", *lines]) + "\n"


def _releases(catalog: Catalog, axis: str, ranges: Sequence[Range]) -> str:
    """The releases that the ranges hold, with each run of neighbours as "first to last"."""
    if axis == HARDWARE or Range() in ranges:
        return "all" if ranges else ""
    releases = catalog.releases(axis)

    def key(version: Version) -> tuple[bool, str]:
        return any(each.holds(version) for each in ranges), version.line

    ordered = sorted(releases.names, key=lambda each: (each.line, each))
    runs = (list(map(releases.name, run)) for (held, _), run in groupby(ordered, key) if held)
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def _where(oses: tuple[Os, ...]) -> str:
    return "" if oses == OSES else f" on {joined([OS_TITLES[os] for os in oses])}"


def _own_spans(component: Component, os: Os) -> list[Span]:
    """A hardware feature's are the same everywhere, so they are shown once."""
    return component.spans_on(os) if component.axis != HARDWARE or os == "linux" else []


def _inferred(catalog: Catalog, component: Component) -> Iterator[list[str]]:
    cells = []
    for os in OSES:
        ranges = [span.versions for span in _own_spans(component, os) if span.basis == "inferred"]
        cells.append(_releases(catalog, component.axis, ranges))
    if not component.spans_on("windows"):
        cells[OSES.index("windows")] = "no data"
    if component.wsl == "unknown":
        cells[OSES.index("wsl")] = "no data"
    if any(cells):
        yield [f"`{component.name}`", *cells]


def _unknown(catalog: Catalog, component: Component) -> Iterator[list[str]]:
    """One row for the targets that are unknown in the same releases."""
    for os in OSES:
        ranges: dict[str, list[Range]] = {}
        for span in _own_spans(component, os):
            for name in span.unknown + ("all that it does not list",) * (span.others == "unknown"):
                ranges.setdefault(name, []).append(span.versions)
        rows: dict[str, list[str]] = {}
        for name in sorted(ranges, key=sort_key):
            rows.setdefault(_releases(catalog, component.axis, ranges[name]), []).append(name)
        where = "any" if component.axis == HARDWARE else OS_TITLES[os]
        for releases, names in rows.items():
            yield [f"`{component.name}`", where, releases, ", ".join(names)]


def _exceptions(catalog: Catalog, component: Component) -> Iterator[list[str]]:
    for rule in component.exceptions:
        versions = _releases(catalog, component.axis, [rule.versions]) + _where(rule.oses)
        answer, reason = f"{rule.status} ({rule.basis})", worded(said(rule.reason))
        yield [f"`{component.name}`", ", ".join(rule.targets), versions, answer, reason]


def _defects(catalog: Catalog) -> Iterator[list[str]]:
    for defect in catalog.defects:
        limits = []
        own = catalog.component(defect.components[0]).axis if defect.components else ""
        for axis, ranges in ((own, defect.versions), ("rocm", defect.rocm)):
            if ranges:
                held = _releases(catalog, axis, ranges) or "nightlies"
                limits.append(f"{catalog.releases(axis).title} {held}")
        when = ("; ".join(limits) or "all") + _where(defect.oses)
        if defect.depends_on:
            when += f", depending on the {joined(defect.depends_on)}"
        yield [
            ", ".join(f"`{name}`" for name in defect.components) or defect.program,
            ", ".join(defect.targets) or "all",
            when,
            "yes" if defect.stops_use else "no",
            defect.problem,
            defect.workaround,
        ]


def _pins(catalog: Catalog) -> Iterator[list[str]]:
    for project in map(catalog.releases, catalog.axes):
        for pin in project.pins:
            pytorch = _releases(catalog, "pytorch", [pin.versions])
            yield [f"PyTorch {pytorch}", project.label(pin.version), pin.basis]


def _pairs(catalog: Catalog) -> Iterator[list[str]]:
    """One row for a project's releases that a publisher builds for the same ROCm."""
    for package in map(catalog.package, filter(catalog.is_paired, catalog.axes)):
        rocms: dict[tuple[str, str], dict[tuple[int, int], str]] = {}
        for build in sorted(package.builds, key=lambda each: (each.version, each.rocm)):
            if not build.channel.nightly:
                words = "{}.{}".format(*build.rocm.series) + " or later" * build.row.or_later
                found = rocms.setdefault((build.channel.publisher, build.name), {})
                # The shortest words are those of a cited row.
                words += " (inferred)" * (build.row.basis == "inferred")
                found[build.rocm.series] = min(found.get(build.rocm.series, words), words, key=len)
        rows: dict[tuple[str, str], list[str]] = {}
        for (publisher, name), series in rocms.items():
            rows.setdefault((publisher, ", ".join(series.values())), []).append(name)
        for (publisher, rocm), names in rows.items():
            yield [package.title, ", ".join(names), publisher, rocm]


def shares(catalog: Catalog) -> Iterator[list[str]]:
    """How the common answers divide among the bases, as `support` gives them on Linux."""
    releases = catalog.releases("rocm").mainline()
    targets = list(map(Target, catalog.all_targets(releases[-1]).targets))
    software = [each.name for each in catalog.components() if each.axis != HARDWARE]
    counts = {}
    for rocm in {each.series: each for each in releases if each.major >= 6}.values():
        resolver = Resolver(catalog, Versions(rocm))
        claims = (resolver.claim(Question(name), t) for name in software for t in targets)
        counts[rocm] = Counter(claim.basis for claim in claims)
    rows = {
        f"ROCm 6.0 to {releases[-1]}": sum(counts.values(), Counter()),
        f"ROCm {releases[-1]}, the default": counts[releases[-1]],
    }
    for title, count in rows.items():
        yield [title, f"{count.total():,}", *(f"{count[b] / count.total():.1%}" for b in _BASES)]


def page(catalog: Catalog) -> str:
    def rows(of):
        return [row for component in catalog.components() for row in of(catalog, component)]

    sections = [
        (
            "Common answers",
            "These are the answers on Linux for every component but the hardware features, for "
            "each GPU in the\nnewest group `all`, at the last release of each series of ROCm. A "
            "yes is only as firm as the weakest\nthing that it needs.",
            _table(["At", "Answers", *(f"`{each}`" for each in _BASES)], shares(catalog)),
        ),
        (
            "Inferred releases",
            "At these releases, some or all of the lists come from a neighbouring release, a "
            "branch, a changelog\nor a fork. On [WSL](maintainers/data.md#wsl), most components "
            "start from Linux's lists.",
            _table(["Component", *OS_TITLES.values()], rows(_inferred)),
        ),
        (
            "Disputed and corrected answers",
            "Where sources disagree, or a list alone would mislead, the answer has a reason of its "
            "own.",
            _table(["Component", "Targets", "Versions", "Answer", "Why"], rows(_exceptions)),
        ),
        (
            "Known defects",
            "One that stops ordinary use makes the answer `experimental`, unless it depends on "
            "the machine.\n[The table of defects](maintainers/data.md#defects) has the rules.",
            _table(
                ["In", "Targets", "Versions", "Stops use", "Problem", "Way round"],
                _defects(catalog),
            ),
        ),
        (
            "Unknown targets",
            "The release has a list, but it does not settle these targets.",
            _table(["Component", "OS", "Versions", "Targets"], rows(_unknown)),
        ),
        (
            "Pinned releases",
            "Each PyTorch comes with these releases of other projects.",
            _table(["With", "The release is", "Basis"], _pins(catalog)),
        ),
        (
            "Versions that go together",
            "These choose [the default](commands.md#versions) for a version that was not given.",
            _table(["Project", "Releases", "Built by", "For ROCm"], _pairs(catalog)),
        ),
    ]
    return _HEAD + "".join(f"\n## {title}\n\n{text}\n\n{table}" for title, text, table in sections)


if __name__ == "__main__":
    PATH.write_text(page(Catalog()), encoding="utf-8")
