"""For which targets a translation unit holds something that only a compile can judge."""

from __future__ import annotations

import re
from typing import NamedTuple

from gfxctl.data.builtins import PREFIX
from gfxctl.data.instructions import has_operand
from gfxctl.source.expansion import Memory, Outlines
from gfxctl.source.files import ANY_SUBJECT
from gfxctl.source.flow import ASSERTS, INCLUDE, Site
from gfxctl.source.predefined import Command
from gfxctl.source.preprocess import Unit
from gfxctl.source.reach import Reach

_SAME_ON_EVERY_TARGET = re.compile(r"(?:sys|linux|asm|bits|arpa|netinet)/|hip/hip_runtime")


class Unchecked(NamedTuple):
    """Each number is a set of lanes."""

    lanes: int
    files: dict[str, int]  # those that it reads
    front_end: int  # it says something else for each target, which may be wrong C++ for one
    back_end: int  # it may use assembly, LDS, a builtin that some target lacks, or unread code


def unchecked(memory: Memory, unit: Unit, command: Command) -> Unchecked:
    files: dict[str, int] = {}
    for visit in unit.visits:
        files[visit.file.path] = files.get(visit.file.path, 0) | visit.lanes & unit.lanes
    if command.unknown:
        return Unchecked(unit.lanes, files, unit.lanes, unit.lanes)
    if not (command.is_hip or unit.has_device_code):
        return Unchecked(unit.lanes, files, 0, 0)
    front = back = 0
    for lanes in unit.missing.values():
        back |= lanes
    for _, mark, lanes, _ in unit.marks:
        if mark.subject.kind == "library" and not _SAME_ON_EVERY_TARGET.match(mark.subject.name):
            front |= lanes
            back |= 0 if mark.subject.name.startswith("hip/") else lanes
    outlines = Outlines(memory, unit)
    reach = Reach(outlines, unit, {unit.path})
    for visit in unit.visits:
        file = visit.file
        if file.varies_by_target or "warpSize" in file.words:
            front |= visit.lanes
        offsets = (*file.offsets(memory.project.spellers(ANY_SUBJECT)), *file.subject_offsets)
        for place, live in outlines.at(visit, offsets).items():
            for lanes, outline in outlines.of(place, live & ~back, needed=True):
                for site in (each for each in outline.sites if _may_fail(memory, each)):
                    front |= lanes
                    back |= 0 if reach.is_unused(visit, site.function, lanes) else lanes
    return Unchecked(unit.lanes, files, front & unit.lanes, back & unit.lanes)


def _may_fail(memory: Memory, site: Site) -> bool:
    text = site.token.text
    if text.startswith(PREFIX):
        return has_operand(text) or not memory.builds.table.is_universal(text)
    is_dynamic_lds = site.function.flow.texts[site.index - 1] == "extern"
    return not (text in ASSERTS or text == INCLUDE or is_dynamic_lds)
