"""Kernels in which the preprocessor leaves nothing that has an effect."""

from __future__ import annotations

import re

from gfxctl.source.preprocessor.expansion import Outlines, Place
from gfxctl.source.preprocessor.files import ANY_SUBJECT, Project
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import ASM, INCLUDE, Function
from gfxctl.source.syntax.tokens import WORD, is_name

_KERNEL = frozenset({"__global__", "global"})
_CONDITIONAL = re.compile(r"\n[ \t]*#[ \t]*if")
_STORE = re.compile(r"\]\s*[-+]?=[^=]")
_NO_EFFECT = re.compile(
    r"if|while|switch|return|constexpr|sizeof|static_assert|__attribute__"
    r"|__builtin_amdgcn_work(?:item|group)_id_[xyz]"
)
_UPDATES = frozenset({"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="})


def candidates(outlines: Outlines, visit: Visit) -> dict[Place, int]:
    """The kernels that a directive interrupts, unless their text shows a store."""
    file = visit.file
    return {
        place: lanes
        for place, lanes in outlines.at(visit, file.offsets(_KERNEL)).items()
        if len(parts := place.declaration.parts) > 1
        and not any(_STORE.search(file.code, *part) for part in parts)
    }


def is_left_empty(project: Project, file: SourceFile, kernel: Function) -> bool:
    """Whether it does nothing, although its text has an #if or a macro that may hold a builtin."""
    code = kernel.flow
    if _has_effect(kernel):
        return False
    text = file.code[kernel.offset : code.tokens[kernel.end - 1].offset]
    macros = project.spellers(ANY_SUBJECT)
    return bool(_CONDITIONAL.search(text)) or not macros.isdisjoint(WORD.findall(text))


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
    before = texts[name - 1 - (texts[name - 1] in ("*", "&"))]
    return is_name(texts[name]) and is_name(before) and before not in ("else", "do")
