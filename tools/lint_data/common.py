"""Checks that several kinds of file share."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Span, TargetList
from gfxctl.data.reasons import said, worded
from gfxctl.data.releases import Pin
from gfxctl.version import Range

_T = TypeVar("_T", Span, TargetList, Pin)


def written(tables: Iterable[_T]) -> list[_T]:
    return [each for each in tables if not each.is_observed]


def undefined(catalog: Catalog, where: str, names: Iterable[str]) -> Iterator[str]:
    return (f"{where}: undefined target {name}" for name in names if name not in catalog.processors)


def repeated(where: str, names: Iterable[str]) -> Iterator[str]:
    return (f"{where} repeats {name}" for name, times in Counter(names).items() if times > 1)


def reason(where: str, wording: str) -> Iterator[str]:
    try:
        worded(said(wording))
    except (AttributeError, IndexError, KeyError, ValueError):
        yield f"{where}: only {{target}} and {{Target}} may be in braces in {wording!r}"
    if re.search(r"(^|[.!?] +)\{target\}", wording):
        yield f"{where}: start a sentence with {{Target}}, not {{target}}, in {wording!r}"


def plain(where: str, *texts: str) -> Iterator[str]:
    """For texts that are printed as they are."""
    return (f"{where}: nothing fills the blank in {t!r}" for t in texts if "{target}" in t.lower())


def _overlap(first: Range, second: Range) -> bool:
    starts = [each.start for each in (first, second) if each.start]
    if starts:
        return any(first.holds(start) and second.holds(start) for start in starts)
    return len({each.end.line for each in (first, second) if each.end}) < 2


def overlaps(where: str, ranges: Sequence[Range]) -> Iterator[str]:
    return (
        f"{where}: [{a.start}, {a.end}) overlaps [{b.start}, {b.end})"
        for a, b in combinations(ranges, 2)
        if _overlap(a, b)
    )


def rivals(where: str, spans: Sequence[Span]) -> Iterator[str]:
    """Written spans that hold for one version, OS and ROCm."""
    for first, second in combinations(written(spans), 2):
        if set(first.oses) & set(second.oses) and _overlap(first.rocm, second.rocm):
            yield from overlaps(where, [first.versions, second.versions])


def span_faults(catalog: Catalog, where: str, axis: str, span: Span) -> Iterator[str]:
    """Of any span that has versions, whether it names targets or products."""
    yield from repeated(f"{where}: the span from {span.versions.start}", span.names)
    yield from plain(where, span.list_name, span.note, span.experimental_note)
    for name in sorted(span.rocm_floors.keys() - set(span.names)):
        yield f"{where}: {name} has a floor in a span that does not name it"
    if span.basis == "measured" and not span.is_observed:
        yield f"{where}: only what is computed from an observed file is measured"
    if not span.oses:
        yield f"{where}: the span from {span.versions.start} is for no OS"
    if not all(span.versions):
        yield f"{where}: a span needs both from and until"
    elif not any(map(span.versions.holds, catalog.releases(axis).names)):
        yield f"{where}: the span from {span.versions.start} holds no release"
