"""For which targets a translation unit holds something that only a compile can judge."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gfxctl.data.instructions import has_operand
from gfxctl.source.checks import lds
from gfxctl.source.checks.constants import Constants, NameScope
from gfxctl.source.checks.reach import Reachability
from gfxctl.source.checks.vectors import is_matrix_builtin
from gfxctl.source.headers.gates import LDS_MACRO
from gfxctl.source.preprocessor.expansion import Outlines, ScanCache
from gfxctl.source.preprocessor.files import ANY_CONSTRUCT
from gfxctl.source.preprocessor.predefined import Command
from gfxctl.source.preprocessor.preprocess import TranslationUnit
from gfxctl.source.preprocessor.state import EVERY_BUILD, groups_of, indexes_of, union
from gfxctl.source.syntax import assembly
from gfxctl.source.syntax.flow import ASM, ASSERTS, SHARED, Site

_NO_KERNEL_LIBRARY = re.compile(
    r"(?:sys|linux|asm|bits|arpa|netinet|hip|hsa|rocm-core|\w*blas\w*)/"
)


class OpenQuestion(NamedTuple):
    """A place that one compile for each target settles, of any source with the same flags."""

    path: str
    offset: int
    in_back_end: bool


class Unchecked(NamedTuple):
    """What --compiler needs to know of a unit. Each number is a set of builds."""

    builds: int
    files: dict[str, int]  # those that it reads
    doubts: Mapping[OpenQuestion, int] = {}


def unchecked(cache: ScanCache, unit: TranslationUnit, command: Command) -> Unchecked:
    files, doubts = defaultdict[str, int](int), defaultdict[OpenQuestion, int](int)
    for visit in unit.visits:
        files[visit.file.path] |= visit.builds & unit.builds
    if not (command.is_hip or unit.has_device_code):
        return Unchecked(unit.builds, files)
    for path in {visit.file.path for visit in unit.visits if visit.file.varies_by_target}:
        doubts[OpenQuestion(path, 0, False)] = files[path]
    own_front, own_back = OpenQuestion(unit.path, 0, False), OpenQuestion(unit.path, 0, True)
    doubts[own_back] = unit.builds & (EVERY_BUILD if command.unknown else _unread(unit))
    outlines, shared = Outlines(cache, unit), Counter[int]()
    for path, site, builds in _used_sites(outlines):
        text, there = site.token.text, OpenQuestion(path, site.token.offset, True)
        if text in ASM:
            statements = assembly.statements(assembly.template(site.function.flow, site.index))
            doubts[there] |= builds if any(each.operands for each in statements) else 0
        elif text in (SHARED, "shared"):
            doubts[there] |= _add_lds(site, builds, outlines, shared)
        elif has_operand(text):
            doubts[there] |= builds
        elif is_matrix_builtin(text) or (text in ASSERTS and unit.varies_by_target):
            doubts[own_front] |= builds
    limits = [build.guards[LDS_MACRO] for build in cache.all_builds.each]
    doubts[own_back] |= sum(1 << index for index in shared if shared[index] > limits[index])
    return Unchecked(unit.builds, files, doubts)


def _unread(unit: TranslationUnit) -> int:
    """The builds that include a header which was not found, and may hold kernels."""
    return union(unit.missing.values()) | union(
        builds
        for _, hit, builds, _ in unit.hits
        if hit.construct.kind == "library" and not _NO_KERNEL_LIBRARY.match(hit.construct.name)
    )


def _used_sites(outlines: Outlines) -> Iterator[tuple[str, Site, int]]:
    """Those in the unit's own file, and in every function that it may come to call."""
    reach = Reachability(outlines, {outlines.unit.path})
    for visit in outlines.unit.visits:
        file = visit.file
        words = file.offsets(outlines.cache.project.expanding_to(ANY_CONSTRUCT) | {SHARED})
        offsets = (*words, *file.construct_offsets, *file.assertions)
        for place, live in outlines.at(visit, offsets).items():
            for builds, outline in outlines.of(place, live, needed=True):
                for site in outline.flow.sites:
                    is_checked_anyway = (
                        site.token.text in ASSERTS and site.function.kind != "template"
                    )
                    if not (is_checked_anyway or reach.is_unused(visit, site.function, builds)):
                        yield file.path, site, builds


def _add_lds(site: Site, builds: int, outlines: Outlines, totals: Counter[int]) -> int:
    """Add the site's bytes to each build's total. Return the builds in which they are unknown."""
    if "extern" in site.function.flow.texts[max(site.index - 4, 0) : site.index]:
        return 0  # its size is given at the launch
    unknown = 0
    for group in groups_of(builds):
        arrays = lds.arrays(site, Constants(outlines, group), NameScope(site.function.flow))
        unknown |= 0 if arrays and all(array.is_exact for array in arrays) else group.builds
        totals.update(dict.fromkeys(indexes_of(group.builds), sum(array.size for array in arrays)))
    return unknown
