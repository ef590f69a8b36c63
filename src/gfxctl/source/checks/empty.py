"""Kernels in which the preprocessor leaves nothing that has an effect."""

from __future__ import annotations

import re

from gfxctl.source.checks.recording import Recorder
from gfxctl.source.preprocessor.expansion import Outlines, UnitDeclaration
from gfxctl.source.preprocessor.files import ANY_CONSTRUCT
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.flow import ASM, INCLUDE, Function
from gfxctl.source.syntax.tokens import WORD, Token, is_name

_KERNEL = frozenset({"__global__", "global"})
_CONDITIONAL = re.compile(r"\n[ \t]*#[ \t]*if")
_STORE = re.compile(r"\]\s*[-+]?=[^=]")
_NO_EFFECT = re.compile(
    r"if|while|switch|return|constexpr|sizeof|static_assert|__attribute__"
    r"|__builtin_amdgcn_work(?:item|group)_id_[xyz]"
)
_UPDATES = frozenset({"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="})


def candidates(outlines: Outlines, visit: Visit) -> dict[UnitDeclaration, int]:
    """The kernels that a directive interrupts, unless their text shows a store."""
    file = visit.file
    return {
        place: builds
        for place, builds in outlines.at(visit, file.offsets(_KERNEL)).items()
        if len(parts := place.declaration.parts) > 1
        and not any(_STORE.search(file.code, *part) for part in parts)
    }


def check(recorder: Recorder, kernel: Function, builds: int) -> None:
    """It counts only if its text has an #if, or a macro that may hold a builtin."""
    if _has_effect(kernel):
        return
    visit, tokens, outlines = recorder.visit, kernel.flow.tokens, recorder.outlines
    text = visit.file.code[kernel.offset : tokens[kernel.end - 1].offset]
    macros = outlines.cache.project.expanding_to(ANY_CONSTRUCT)
    if not _CONDITIONAL.search(text) and macros.isdisjoint(WORD.findall(text)):
        return
    recorder.depends_on_unit = True
    # Where nothing asks for the target, it is the build's own flags that empty the kernel.
    if outlines.unit.varies_by_target and not recorder.reach.is_unused(visit, kernel, builds):
        token = Token("", tokens[kernel.start].offset)
        recorder.uses.record(visit, token, Construct("empty-kernel", kernel.name), builds, None)


def _has_effect(function: Function) -> bool:
    """Whether its body has a call, assembly, or an assignment outside a declaration."""
    code, texts = function.flow, function.flow.texts
    index = code.opening.get(function.end - 1)
    if index is None:
        return True
    while (index := index + 1) < function.end:
        before, text = texts[index - 1], texts[index]
        if text == "(" and before == "for":
            index = code.closing[index]
        elif text == "(":
            is_template_call = before == ">" and texts[index - 2] not in ("void", "*")
            if is_template_call or (is_name(before) and not _NO_EFFECT.fullmatch(before)):
                return True
        elif text == "=":
            if before != "ignore" and not _declares(texts, index - 1):  # as in std::ignore = unused
                return True
        elif text in ASM or text in _UPDATES or text == INCLUDE or before + text in ("++", "--"):
            return True
    return False


def _declares(texts: list[str], name: int) -> bool:
    before = texts[name - 2] if texts[name - 1] in ("*", "&") else texts[name - 1]
    return is_name(texts[name]) and is_name(before) and before not in ("else", "do")
