"""`list` as text: one entry after another, each starting with its name."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from gfxctl.output.origins import tell_implicit
from gfxctl.output.support.matrix import size
from gfxctl.output.terminal import say, tell, wrapped
from gfxctl.reports.list import Components, Groups, Listing, Products, TargetEntry, Targets
from gfxctl.run.context import Context

_FLAGS: dict[str | None, str] = {"experimental": " (experimental)"}


def show(report: Listing, context: Context) -> None:
    tell_implicit(context)
    if isinstance(report, Components):
        _entries([(each.name, [each.summary]) for each in report.components], 20)
    elif isinstance(report, Targets):
        _entries([(each.name, _target(each)) for each in report.targets], 17)
    elif isinstance(report, Products):
        runs = groupby(report.products, lambda each: (each.target, _FLAGS.get(each.status, "")))
        _entries(
            [(t, [", ".join(each.name for each in run) + flag]) for (t, flag), run in runs], 10
        )
        if not report.products:
            tell("none", "No product in the data has all of that.")
    elif isinstance(report, Groups):
        _entries([(g.name, [g.summary, " ".join(g.targets or ())]) for g in report.groups], 16)
    else:
        _entries([(each.project, [" ".join(each.versions)]) for each in report.releases], 17)


def _target(entry: TargetEntry) -> list[str]:
    facts = [entry.architecture or "architecture unknown", f"{size(entry.lds_bytes) or '?'} LDS"]
    if entry.vgpr_bytes_per_simd:
        facts.append(f"{size(entry.vgpr_bytes_per_simd)} of VGPRs per SIMD")
    facts += ["from the config"] if entry.from_config else []
    return [
        f"{', '.join(facts)}: {' '.join(entry.features)}".removesuffix(": "),
        f"covers {' '.join(entry.members)}" if entry.members else ", ".join(entry.products),
    ]


def _entries(entries: Sequence[tuple[str, list[str]]], column: int) -> None:
    for name, paragraphs in entries:
        lines = [line for paragraph in paragraphs for line in wrapped(paragraph, " " * column)]
        if lines and len(name) < column:
            say([name + lines[0][len(name) :], *lines[1:]])
        else:
            say([name, *lines])
