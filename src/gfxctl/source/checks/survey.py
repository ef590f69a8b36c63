"""Every subject that one translation unit holds, with its lanes and any doubt that it is built."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Protocol

from gfxctl.data.builtins import PREFIX
from gfxctl.data.instructions import INTRINSIC, has_operand, load_instructions
from gfxctl.source.checks import empty, lds, vectors
from gfxctl.source.checks.constants import KNOWN_WORDS, Constants, Scope
from gfxctl.source.checks.reach import MAX_INSTANCES, Instance, Reach, Rules
from gfxctl.source.preprocessor.expansion import Memory, Outlines, Place, piece_at
from gfxctl.source.preprocessor.files import ANY_SUBJECT
from gfxctl.source.preprocessor.preprocess import Marked, Unit, Visit
from gfxctl.source.preprocessor.state import Lane, distinct_lanes
from gfxctl.source.syntax import assembly
from gfxctl.source.syntax.flow import ASM, ASSERTS, CONSTEXPR, Function, Site
from gfxctl.source.syntax.marks import fp8_encodings
from gfxctl.source.syntax.outline import Outline
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.syntax.tokens import Token

UNUSED = "nothing calls it"  # a use, but no finding
_UNBALANCED = "the brackets of this file do not balance, so scan may misjudge its functions"
_DEVICE_CODE = re.compile(r"__(?:device|global)__|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|__attribute__")


class Ledger(Protocol):
    def mattering(self, subject: Subject) -> int:
        """The lanes in which it may be a fault."""

    def settled(self, visit: Visit, token: Token, subject: Subject) -> int:
        """The lanes in which it is already known to be built."""

    def record(
        self, visit: Visit, token: Token, subject: Subject, lanes: int, doubt: str | None
    ) -> None: ...


class Survey:
    def __init__(self, memory: Memory, unit: Unit, ledger: Ledger) -> None:
        self._memory, self._unit, self._ledger = memory, unit, ledger
        self._outlines = Outlines(memory, unit)
        self._reach = Reach(self._outlines, unit, memory.scanned)
        self._labels: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._encoding_counts: dict[Place, int] = {}
        self._balanced = True
        self._depends_on_unit = False  # of what has been found in the present declaration

    def run(self) -> None:
        for visit in self._unit.visits:
            places = self._outlines.at(visit, self._offsets(visit))
            if self._unit.varies_by_target:
                places |= empty.candidates(self._outlines, visit)
            for place, live in places.items():
                if lanes := live & ~self._memory.harmless.get(place.declaration, 0):
                    self._declaration(place, lanes)
        self._balanced = True
        for name, intrinsics in self._labels.items():
            self._intrinsic_calls(name, intrinsics)
        for marked in self._unit.marks:
            self._mark(marked)

    def _declaration(self, place: Place, live: int) -> None:
        memory, visit = self._memory, place.visit
        is_whole = all(layout.balanced for _, layout in self._outlines.layouts(visit))
        for lanes, outline in self._outlines.of(place, live, needed=True):
            if (outline.flow, lanes) in memory.finished:
                continue
            self._balanced, self._depends_on_unit = is_whole and outline.flow.balanced, False
            self._read(visit, outline, lanes)
            if not self._depends_on_unit:
                memory.finished.add((outline.flow, lanes))
            if self._is_harmless(place, outline):
                memory.harmless[place.declaration] = (
                    memory.harmless.get(place.declaration, 0) | lanes
                )

    def _is_harmless(self, place: Place, outline: Outline) -> bool:
        """Whether it just names builtins that all targets have, whatever another unit defines."""
        file, builds = place.visit.file, self._memory.builds
        spelt = sum(file.code.count("amdgcn", *part) for part in place.declaration.parts)
        is_plain = all(
            builds.table.is_universal(site.token.text)
            and not (site.token.via or site.context.dead or has_operand(site.token.text))
            for site in outline.sites
        )
        if not is_plain or len(place.declaration.parts) > 1 or not 0 < spelt == len(outline.sites):
            return False
        macros = file.offsets(self._memory.project.spellers(ANY_SUBJECT))
        return place not in self._outlines.at(place.visit, macros)

    def _offsets(self, visit: Visit) -> Iterator[int]:
        """Where a subject may be, as far as the text tells."""
        file = visit.file
        yield from file.offsets(self._memory.project.spellers(ANY_SUBJECT))
        yield from file.subject_offsets
        # Only assertions on known values are read. A template's are mostly about its parameters.
        macros = self._unit.macros.states
        for offset, names in file.assertions.items():
            unknown = {name for name in names if name not in macros} - self._outer_constants
            if not unknown or (
                unknown <= self._unit.constants and not self._in_template(visit, offset)
            ):
                yield offset

    def _in_template(self, visit: Visit, offset: int) -> bool:
        declarations = (place.declaration for place in self._outlines.at(visit, [offset]))
        return all(
            visit.file.code.find("template", d.parts[0][0], d.body) >= 0 for d in declarations
        )

    @cached_property
    def _outer_constants(self) -> frozenset[str]:
        return KNOWN_WORDS.union(*(visit.file.outer_constants for visit in self._unit.visits))

    def _is_gpu_code(self, visit: Visit) -> bool:
        """A folder may hold sources for other systems, whose #error says nothing about GPUs."""
        return visit.file.tests_targets or self._unit.has_device_code

    def _read(self, visit: Visit, outline: Outline, lanes: int) -> None:
        shared = defaultdict(list)
        for site in outline.sites:
            text = site.token.text
            if text in ASSERTS:
                self._assertion(visit, site, lanes)
            elif site.context.dead or text[0] == "#":
                continue
            elif text in ASM:
                self._assembly(visit, site, lanes)
            elif text.startswith(PREFIX):
                self._call(visit, site, subject := Subject("builtin", text, row=text), lanes)
                if vectors.is_matrix_builtin(text):
                    self._vectors(visit, site, lanes & ~self._ledger.mattering(subject))
            else:
                shared[site.function].append(site)
        for function, sites in shared.items():
            self._lds(visit, function, sites, lanes)
        for function in outline.functions:
            if function.kernel and empty.is_left_empty(self._memory.project, visit.file, function):
                self._empty_kernel(visit, function, lanes)

    def _empty_kernel(self, visit: Visit, kernel: Function, lanes: int) -> None:
        """Where nothing asks for the target, it is the build's own flags that empty it."""
        self._depends_on_unit = True
        if self._unit.varies_by_target and not self._reach.is_unused(visit, kernel, lanes):
            token = Token("", kernel.flow.tokens[kernel.start].offset)
            self._ledger.record(visit, token, Subject("empty-kernel", kernel.name), lanes, None)

    def _report(
        self, visit: Visit, site: Site, subject: Subject, lanes: int, token: Token | None = None
    ) -> None:
        """Callers are traced only in the lanes where it matters."""
        ledger, token = self._ledger, token or site.token
        mattering = lanes & ledger.mattering(subject)
        is_builtin = subject.kind == "builtin"
        is_kept = is_builtin or subject.takes_fp8
        if not (mattering or is_kept):
            return
        wanted = lanes & ~ledger.settled(visit, token, subject)
        if is_kept and wanted & ~mattering:
            ledger.record(visit, token, subject, wanted & ~mattering, None)
        if not wanted & mattering:
            return
        rules = Rules(late=True)
        if is_builtin:
            builds = self._memory.builds
            if site.function.kind == "template":
                rules = Rules(late=builds.table.fails_late(subject.name))
            else:
                piece = visit.pieces[piece_at(visit, token.offset)]
                rules = Rules(chosen=not piece.lanes & builds.plain)
        doubts = self._reach.doubts(visit, site, wanted & mattering, rules)
        is_final = doubts and set(doubts.values()) <= {None, site.context.doubt}
        self._depends_on_unit |= not is_final
        if is_builtin and not doubts:
            doubts = {wanted & mattering: UNUSED}
        for own, doubt in doubts.items():
            unbalanced = None if self._balanced else _UNBALANCED
            ledger.record(visit, token, subject, own, doubt or unbalanced)

    def _assembly(self, visit: Visit, site: Site, lanes: int) -> None:
        code = site.function.flow
        tokens = assembly.template(code, site.index)
        text = "".join(map(assembly.text_of, tokens))
        if text.startswith(INTRINSIC):
            self._depends_on_unit = True
            labels = self._labels[_labelled(site)]
            labels[text] = labels.get(text, 0) | lanes
            return
        instructions = load_instructions()
        statements = [
            (each, [*instructions.forms(each.mnemonic, each.operands)])
            for each in assembly.statements(tokens)
        ]
        is_idle = assembly.has_no_effect(code, site.index, site.function.end)
        unused = "it is not volatile, and its result is not used" if is_idle else None
        rows = {each.mnemonic for each, _ in statements} & instructions.mnemonics
        together = tuple(sorted(rows.union(form.row for _, forms in statements for form in forms)))
        for (token, mnemonic, _, conditional), forms in statements:
            doubt = "it is under the assembler's .if or .macro" if conditional else unused
            own = site.doubted(doubt or code.doubt_of(token))
            if mnemonic not in instructions.mnemonics:
                if site.function.device:  # else it may be the CPU's, or a symbol's name
                    name = "asm" if assembly.UNREADABLE in mnemonic else mnemonic
                    self._report(visit, own, Subject("instruction", name), lanes, token)
                continue
            subject = Subject("instruction", mnemonic, row=mnemonic, together=together)
            self._report(visit, own, subject, lanes, token)
            for form in forms:
                operand = Subject("operand", mnemonic, *form, together=together)
                self._report(visit, own, operand, lanes & ~self._ledger.mattering(subject), token)

    def _intrinsic_calls(self, name: str, intrinsics: dict[str, int]) -> None:
        """A declaration with an intrinsic as its asm label is harmless until it is called."""
        instructions = load_instructions()
        for intrinsic, declared in intrinsics.items():
            subject = Subject("intrinsic", intrinsic, row=instructions.intrinsic(intrinsic))
            if instructions.position(intrinsic) is None:
                declared &= self._ledger.mattering(subject)
            is_shared = any(
                own & declared for other, own in intrinsics.items() if other != intrinsic
            )
            for lanes, visit, site in self._reach.uses(name, declared) if declared else ():
                doubt = f"several intrinsics are declared as {name}" if is_shared else None
                self._call(visit, site.doubted(doubt), subject, lanes)

    def _call(self, visit: Visit, site: Site, subject: Subject, lanes: int) -> None:
        """Of a builtin or an intrinsic, with the argument whose value some targets refuse."""
        name, code = subject.name, site.function.flow
        position = load_instructions().position(name) if has_operand(name) else None
        is_call = position is not None and code.texts[site.index + 1] == "("
        argument = code.arguments(site.index + 1)[position:][:1] if is_call else []
        for lane in distinct_lanes(lanes):
            value = self._value(argument[0], site, lane) if argument else None
            form = None if value is None else load_instructions().argument(name, value)
            whole = subject._replace(together=(form.row,)) if form else subject
            self._report(visit, site, whole, lane.alike)
            if form:
                operand = Subject("operand", name, *form, together=(subject.row,))
                self._report(visit, site, operand, lane.alike & ~self._ledger.mattering(whole))
            elif argument and value is None:
                own = lane.alike & ~self._ledger.mattering(subject)
                for alike, instance, constants in self._instances(visit, site.function, own):
                    value = constants.value(argument[0], instance.scope)
                    if form := None if value is None else load_instructions().argument(name, value):
                        operand = Subject("operand", name, *form, together=(subject.row,))
                        self._report_instance(visit, site, operand, alike.alike, instance)

    def _vectors(self, visit: Visit, site: Site, lanes: int) -> None:
        for lane in distinct_lanes(lanes):
            sizes = vectors.VectorSizes(self._outlines, lane)
            if subject := sizes.wrong_argument(site):
                self._report(visit, site, subject, lane.alike)
            self._depends_on_unit |= sizes.looked_outside

    def _instances(
        self, visit: Visit, function: Function, lanes: int
    ) -> Iterator[tuple[Lane, Instance, Constants]]:
        if not (function.own_parameters and lanes):
            return
        self._depends_on_unit = True
        instances = self._reach.instances(visit, function, lanes, Rules(late=True))
        for instance in islice(instances, MAX_INSTANCES):
            for lane in distinct_lanes(instance.lanes):
                yield lane, instance, Constants(self._outlines, lane)

    def _report_instance(
        self, visit: Visit, site: Site, subject: Subject, lanes: int, instance: Instance
    ) -> int:
        """Only if it is certain: a branch on a template's argument often avoids this very fault."""
        lanes &= self._ledger.mattering(subject)
        if not lanes or not self._balanced or self._reach.doubt(site, lanes, Rules(late=True)):
            return 0
        self._ledger.record(visit, site.token, subject, lanes := lanes & instance.emitted(), None)
        return lanes

    def _value(self, texts: list[str], site: Site, lane: Lane) -> int | None:
        if not site.function.parameters.isdisjoint(texts):
            return None
        constants = Constants(self._outlines, lane)
        value = constants.value(texts, Scope(site.function.flow))
        self._depends_on_unit |= constants.looked_outside
        return value

    def _assertion(self, visit: Visit, site: Site, lanes: int) -> None:
        code, function = site.function.flow, site.function
        is_template = function.kind == "template"
        # In a template, `else static_assert(false)` is there to go unused.
        if code.texts[site.index + 1] != "(" or (is_template and site.context.doubt == CONSTEXPR):
            return
        condition, *rest = code.items(site.index + 1) or [[]]
        said = "".join(text[1:-1] for text in (rest[-1] if rest else ()) if text[0] == '"')
        subject = Subject("static-assert", "static_assert", said or " ".join(condition))
        piece = visit.pieces[piece_at(visit, site.token.offset)]
        is_unconditional = piece.lanes == self._unit.lanes | self._memory.builds.plain
        is_literal = condition in (["false"], ["0"]) and not code.tokens[site.index + 2].via
        if is_literal and is_unconditional and (is_template or piece.doubts):
            return
        tokens = code.tokens[site.index : code.closing[site.index + 1]]
        doubt = next(filter(None, map(code.doubt_of, tokens)), None)
        if not (visit.file.tests_targets if doubt else self._is_gpu_code(visit)):
            self._depends_on_unit |= not doubt
            return
        for lane in distinct_lanes(lanes & ~self._ledger.settled(visit, site.token, subject)):
            if self._value(condition, site, lane) != 0:
                continue
            if not is_template:  # it is checked whether or not any code is emitted
                doubt = doubt or (site.context.doubt if site.context.doubt != CONSTEXPR else None)
                self._ledger.record(visit, site.token, subject, lane.alike, doubt)
            elif not site.context.dead:
                self._report(visit, site.doubted(doubt), subject, lane.alike)

    def _lds(self, visit: Visit, function: Function, sites: list[Site], lanes: int) -> None:
        for lane in distinct_lanes(lanes):
            constants, scope = Constants(self._outlines, lane), Scope(function.flow)
            found = [array for site in sites for array in lds.arrays(site, constants, scope)]
            self._depends_on_unit |= constants.looked_outside
            too_large = 0
            for site, subject in lds.totals(found):
                too_large |= self._ledger.mattering(subject)
                self._report(visit, site, subject, lane.alike)
            if not lds.may_grow(found, constants):
                continue
            for own, instance, constants in self._instances(
                visit, function, lane.alike & ~too_large
            ):
                found = [
                    each for site in sites for each in lds.arrays(site, constants, instance.scope)
                ]
                for site, subject in lds.totals(found)[:1]:
                    too_large |= self._report_instance(
                        visit, site, subject, own.alike & ~too_large, instance
                    )

    def _mark(self, marked: Marked) -> None:
        visit, mark, lanes, doubts = marked
        subject, token = mark.subject, Token("", mark.start)
        lanes &= self._unit.lanes & self._ledger.mattering(subject)
        if subject.kind in ("error", "wave-size") and not self._is_gpu_code(visit):
            return
        if lanes and subject.kind == "fp8":
            lanes &= ~self._handling_both(visit, mark.start)
        for own, cause in doubts:
            if own & lanes and mark.may_be_doubtful:
                self._ledger.record(visit, token, subject, own & lanes, cause)
            lanes &= ~own
        self._ledger.record(visit, token, subject, lanes, None)

    def _handling_both(self, visit: Visit, offset: int) -> int:
        """The lanes in which an FP8 type is in host code, or beside the other encoding."""
        lanes = 0
        for place, own in self._outlines.at(visit, [offset]).items():
            declaration, file = place.declaration, visit.file
            start, end = declaration.parts[0][0], declaration.parts[-1][1]
            is_on_host = declaration.body < end and not _DEVICE_CODE.search(
                file.code, start, declaration.body
            )
            if is_on_host or self._encodings(place) > 1:
                lanes |= own
        return lanes

    def _encodings(self, place: Place) -> int:
        if place not in self._encoding_counts:
            code = place.visit.file.code
            texts = (code[start:end] for start, end in place.declaration.parts)
            self._encoding_counts[place] = len(fp8_encodings(" ".join(texts)))
        return self._encoding_counts[place]


def _labelled(site: Site) -> str:
    """The name of the function that an asm label follows."""
    code, index = site.function.flow, site.index
    while index > 0 and code.texts[index - 1] != ";":
        index = code.opening.get(index - 1, index - 1)
        if code.texts[index] == "(" and code.texts[index - 1] not in ("__attribute__", "noexcept"):
            return code.texts[index - 1]
    return ""
