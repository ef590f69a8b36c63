"""For which targets a translation unit holds something that only a compile can judge."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gfxctl.data.instructions import has_operand
from gfxctl.source.checks import lds
from gfxctl.source.checks.constants import Constants, Scope
from gfxctl.source.checks.reach import Reach
from gfxctl.source.checks.vectors import is_matrix_builtin
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.expansion import Memory, Outlines
from gfxctl.source.preprocessor.files import ANY_SUBJECT
from gfxctl.source.preprocessor.predefined import Command
from gfxctl.source.preprocessor.preprocess import Unit
from gfxctl.source.preprocessor.state import EVERY_LANE, distinct_lanes, indexes_of, union
from gfxctl.source.syntax import assembly
from gfxctl.source.syntax.flow import ASM, ASSERTS, SHARED, Site

_NO_KERNEL_LIBRARY = re.compile(
    r"(?:sys|linux|asm|bits|arpa|netinet|hip|hsa|rocm-core|\w*blas\w*)/"
)


class Doubt(NamedTuple):
    """A place that one compile for each target settles, of any source with the same flags."""

    path: str
    offset: int
    in_back_end: bool


class Unchecked(NamedTuple):
    """What --compiler needs to know of a unit. Each number is a set of lanes."""

    lanes: int
    files: dict[str, int]  # those that it reads
    doubts: Mapping[Doubt, int] = {}


def unchecked(memory: Memory, unit: Unit, command: Command) -> Unchecked:
    files, doubts = defaultdict[str, int](int), defaultdict[Doubt, int](int)
    for visit in unit.visits:
        files[visit.file.path] |= visit.lanes & unit.lanes
    if not (command.is_hip or unit.has_device_code):
        return Unchecked(unit.lanes, files)
    for path in {visit.file.path for visit in unit.visits if visit.file.varies_by_target}:
        doubts[Doubt(path, 0, False)] = files[path]
    own_front, own_back = Doubt(unit.path, 0, False), Doubt(unit.path, 0, True)
    doubts[own_back] = unit.lanes & (EVERY_LANE if command.unknown else _unread(unit))
    outlines, shared = Outlines(memory, unit), Counter[int]()
    for path, site, lanes in _used_sites(outlines):
        text, there = site.token.text, Doubt(path, site.token.offset, True)
        if text in ASM:
            statements = assembly.statements(assembly.template(site.function.flow, site.index))
            doubts[there] |= lanes if any(each.operands for each in statements) else 0
        elif text in (SHARED, "shared"):
            doubts[there] |= _add_lds(site, lanes, outlines, shared)
        elif has_operand(text):
            doubts[there] |= lanes
        elif is_matrix_builtin(text) or (text in ASSERTS and unit.varies_by_target):
            doubts[own_front] |= lanes
    limits = [build.guards[LDS_MACRO] for build in memory.all_builds.each]
    doubts[own_back] |= sum(1 << index for index in shared if shared[index] > limits[index])
    return Unchecked(unit.lanes, files, doubts)


def _unread(unit: Unit) -> int:
    """The lanes that include a header which was not found, and may hold kernels."""
    return union(unit.missing.values()) | union(
        lanes
        for _, mark, lanes, _ in unit.marks
        if mark.subject.kind == "library" and not _NO_KERNEL_LIBRARY.match(mark.subject.name)
    )


def _used_sites(outlines: Outlines) -> Iterator[tuple[str, Site, int]]:
    """Those in the unit's own file, and in every function that it may come to call."""
    reach = Reach(outlines, {outlines.unit.path})
    for visit in outlines.unit.visits:
        file = visit.file
        words = file.offsets(outlines.memory.project.spellers(ANY_SUBJECT) | {SHARED})
        offsets = (*words, *file.subject_offsets, *file.assertions)
        for place, live in outlines.at(visit, offsets).items():
            for lanes, outline in outlines.of(place, live, needed=True):
                for site in outline.flow.sites:
                    is_checked_anyway = (
                        site.token.text in ASSERTS and site.function.kind != "template"
                    )
                    if not (is_checked_anyway or reach.is_unused(visit, site.function, lanes)):
                        yield file.path, site, lanes


def _add_lds(site: Site, lanes: int, outlines: Outlines, totals: Counter[int]) -> int:
    """Add the site's bytes to each lane's total. Return the lanes in which they are unknown."""
    if "extern" in site.function.flow.texts[max(site.index - 4, 0) : site.index]:
        return 0  # its size is given at the launch
    unknown = 0
    for lane in distinct_lanes(lanes):
        arrays = lds.arrays(site, Constants(outlines, lane), Scope(site.function.flow))
        unknown |= 0 if arrays and all(array.is_exact for array in arrays) else lane.alike
        totals.update(dict.fromkeys(indexes_of(lane.alike), sum(array.size for array in arrays)))
    return unknown
