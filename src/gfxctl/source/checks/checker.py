"""Runs every check on the declarations of one translation unit."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache

from gfxctl.data.builtins import PREFIX
from gfxctl.source.checks import assertions, empty, instructions, lds, vectors
from gfxctl.source.checks.reach import Reachability
from gfxctl.source.checks.recording import Recorder, UseTable
from gfxctl.source.preprocessor.expansion import Outlines, ScanCache, UnitDeclaration
from gfxctl.source.preprocessor.files import ANY_CONSTRUCT
from gfxctl.source.preprocessor.preprocess import ReachedHit, TranslationUnit, Visit
from gfxctl.source.preprocessor.state import union
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.declarations import Declaration
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import ASM, ASSERTS, INCLUDE
from gfxctl.source.syntax.outline import Outline
from gfxctl.source.syntax.patterns import fp8_types
from gfxctl.source.syntax.tokens import Token

_DEVICE_CODE = re.compile(r"__(?:device|global)__|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|__attribute__")


class UnitChecker:
    def __init__(self, cache: ScanCache, unit: TranslationUnit, uses: UseTable) -> None:
        self._cache, self._unit, self._uses = cache, unit, uses
        self._outlines = Outlines(cache, unit)
        self._reach = Reachability(self._outlines, cache.scanned)
        self._labels: instructions.AsmLabels = {}

    def run(self) -> None:
        for visit in self._unit.visits:
            for place, live in self._candidates(visit).items():
                self._check_once(place, live)
        instructions.check_intrinsics(self._uses, self._reach, self._labels)
        for reached in self._unit.hits:
            self._record_hit(reached)

    def _candidates(self, visit: Visit) -> dict[UnitDeclaration, int]:
        """The declarations whose text shows that they may hold a construct."""
        file, outlines = visit.file, self._outlines
        macros = file.offsets(self._cache.project.expanding_to(ANY_CONSTRUCT))
        offsets = (*macros, *file.construct_offsets, *assertions.offsets(outlines, visit))
        places = outlines.at(visit, offsets)
        return places | empty.candidates(outlines, visit) if self._unit.varies_by_target else places

    def _check_once(self, place: UnitDeclaration, live: int) -> None:
        """Check a declaration, and spare later units from it if they could find nothing else."""
        finished = self._cache.finished
        balanced = all(layout.balanced for _, layout in self._outlines.layouts(place.visit))
        for builds, outline in self._outlines.of(place, live, needed=True):
            if (outline.flow, builds) in finished:
                continue
            is_balanced = balanced and outline.flow.balanced
            recorder = Recorder(self._uses, self._reach, place.visit, is_balanced)
            self._check(recorder, outline, builds)
            if not recorder.depends_on_unit:
                finished.add((outline.flow, builds))

    def _check(self, recorder: Recorder, outline: Outline, builds: int) -> None:
        shared = defaultdict(list)
        for site in outline.flow.sites:
            text = site.token.text
            if text in ASSERTS:
                assertions.check(recorder, site, builds)
            elif site.context.dead or text == INCLUDE:
                continue
            elif text in ASM:
                instructions.check_assembly(recorder, site, builds, self._labels)
            elif text.startswith(PREFIX):
                builtin = Construct("builtin", text, row=text)
                instructions.check_call(recorder, site, builtin, builds)
                if vectors.is_matrix_builtin(text):
                    vectors.check(recorder, site, builds & ~self._uses.faulty(builtin))
            else:
                shared[site.function].append(site)
        for sites in shared.values():
            lds.check(recorder, sites, builds)
        for kernel in (each for each in outline.functions if each.kernel):
            empty.check(recorder, kernel, builds)

    def _record_hit(self, reached: ReachedHit) -> None:
        visit, hit, builds, doubts = reached
        construct, token = hit.construct, Token("", hit.start)
        builds &= self._unit.builds & self._uses.faulty(construct)
        if construct.kind in ("error", "wave-size") and not self._unit.is_gpu_code(visit):
            return
        if builds and construct.kind == "fp8":
            around = self._outlines.at(visit, [hit.start]).items()
            builds &= ~union(own for p, own in around if _suits_any_fp8(visit.file, p.declaration))
        for own, cause in doubts:
            if hit.may_be_doubtful:
                self._uses.record(visit, token, construct, own & builds, cause)
            builds &= ~own
        self._uses.record(visit, token, construct, builds, None)


@lru_cache(maxsize=256)
def _suits_any_fp8(file: SourceFile, declaration: Declaration) -> bool:
    """Whether it is a host function, or names the types of both encodings."""
    parts, body = declaration.parts, declaration.body
    is_on_host = body < parts[-1][1] and not _DEVICE_CODE.search(file.code, parts[0][0], body)
    return is_on_host or len({each.detail for _, each in fp8_types(file.code_in(parts))}) > 1
