"""Runs every check on the declarations of one translation unit."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache

from gfxctl.data.builtins import PREFIX
from gfxctl.data.instructions import has_operand
from gfxctl.source.checks import assertions, empty, instructions, lds, vectors
from gfxctl.source.checks.reach import Reach
from gfxctl.source.checks.recording import Recorder, UseTable
from gfxctl.source.preprocessor.expansion import Memory, Outlines, Place
from gfxctl.source.preprocessor.files import ANY_SUBJECT
from gfxctl.source.preprocessor.preprocess import Marked, Unit, Visit
from gfxctl.source.preprocessor.state import union
from gfxctl.source.syntax.declarations import Declaration
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import ASM, ASSERTS, INCLUDE
from gfxctl.source.syntax.marks import fp8_types
from gfxctl.source.syntax.outline import Outline
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.syntax.tokens import Token

_DEVICE_CODE = re.compile(r"__(?:device|global)__|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|__attribute__")


class UnitChecker:
    def __init__(self, memory: Memory, unit: Unit, uses: UseTable) -> None:
        self._memory, self._unit, self._uses = memory, unit, uses
        self._outlines = Outlines(memory, unit)
        self._reach = Reach(self._outlines, memory.scanned)
        self._labels: instructions.AsmLabels = {}

    def run(self) -> None:
        for visit in self._unit.visits:
            for place, live in self._candidates(visit).items():
                if lanes := live & ~self._memory.harmless.get(place.declaration, 0):
                    self._check_once(place, lanes)
        instructions.check_intrinsics(self._uses, self._reach, self._labels)
        for marked in self._unit.marks:
            self._record_mark(marked)

    def _candidates(self, visit: Visit) -> dict[Place, int]:
        """The declarations whose text shows that they may hold a subject."""
        file, outlines = visit.file, self._outlines
        macros = file.offsets(self._memory.project.spellers(ANY_SUBJECT))
        offsets = (*macros, *file.subject_offsets, *assertions.offsets(outlines, visit))
        places = outlines.at(visit, offsets)
        return places | empty.candidates(outlines, visit) if self._unit.varies_by_target else places

    def _check_once(self, place: Place, live: int) -> None:
        """Check a declaration, and spare later units from it if they could find nothing else."""
        finished, harmless = self._memory.finished, self._memory.harmless
        balanced = all(layout.balanced for _, layout in self._outlines.layouts(place.visit))
        for lanes, outline in self._outlines.of(place, live, needed=True):
            if (outline.flow, lanes) in finished:
                continue
            is_balanced = balanced and outline.flow.balanced
            recorder = Recorder(self._uses, self._reach, place.visit, is_balanced)
            self._check(recorder, outline, lanes)
            if not recorder.depends_on_unit:
                finished.add((outline.flow, lanes))
            if self._is_harmless(place, outline):
                harmless[place.declaration] = harmless.get(place.declaration, 0) | lanes

    def _check(self, recorder: Recorder, outline: Outline, lanes: int) -> None:
        shared = defaultdict(list)
        for site in outline.flow.sites:
            text = site.token.text
            if text in ASSERTS:
                assertions.check(recorder, site, lanes)
            elif site.context.dead or text == INCLUDE:
                continue
            elif text in ASM:
                instructions.check_assembly(recorder, site, lanes, self._labels)
            elif text.startswith(PREFIX):
                builtin = Subject("builtin", text, row=text)
                instructions.check_call(recorder, site, builtin, lanes)
                if vectors.is_matrix_builtin(text):
                    vectors.check(recorder, site, lanes & ~self._uses.faulty(builtin))
            else:
                shared[site.function].append(site)
        for sites in shared.values():
            lds.check(recorder, sites, lanes)
        for kernel in (each for each in outline.functions if each.kernel):
            empty.check(recorder, kernel, lanes)

    def _is_harmless(self, place: Place, outline: Outline) -> bool:
        """Whether it just names builtins that all targets have, whatever another unit defines."""
        file, parts, sites = place.visit.file, place.declaration.parts, outline.flow.sites
        is_plain = all(
            self._memory.all_builds.table.is_universal(site.token.text)
            and not (site.token.via or site.context.dead or has_operand(site.token.text))
            for site in sites
        )
        if (
            not is_plain
            or len(parts) > 1
            or not 0 < len(sites) == file.code.count("amdgcn", *parts[0])
        ):
            return False
        macros = file.offsets(self._memory.project.spellers(ANY_SUBJECT))
        return place not in self._outlines.at(place.visit, macros)

    def _record_mark(self, marked: Marked) -> None:
        visit, mark, lanes, doubts = marked
        subject, token = mark.subject, Token("", mark.start)
        lanes &= self._unit.lanes & self._uses.faulty(subject)
        if subject.kind in ("error", "wave-size") and not self._unit.is_gpu_code(visit):
            return
        if lanes and subject.kind == "fp8":
            around = self._outlines.at(visit, [mark.start]).items()
            lanes &= ~union(own for p, own in around if _suits_any_fp8(visit.file, p.declaration))
        for own, cause in doubts:
            if mark.may_be_doubtful:
                self._uses.record(visit, token, subject, own & lanes, cause)
            lanes &= ~own
        self._uses.record(visit, token, subject, lanes, None)


@lru_cache(maxsize=256)
def _suits_any_fp8(file: SourceFile, declaration: Declaration) -> bool:
    """Whether it is a host function, or names the types of both encodings."""
    parts, body = declaration.parts, declaration.body
    is_on_host = body < parts[-1][1] and not _DEVICE_CODE.search(file.code, parts[0][0], body)
    return is_on_host or len({each.detail for _, each in fp8_types(file.code_in(parts))}) > 1
