"""A whole condition as a function of the GPU, in which all that is not about GPUs stays unknown."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from gfxctl.lists.reading.mentions import Mention

_TOKEN = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'"""
    r"|(?P<or>\|\||\b(?:or|OR)\b(?<!-or)|\s-or?\s)|(?P<and>&&|\b(?:and|AND)\b(?<!-and)|\s-a(?:nd)?\s)"
    r"|(?P<open>\()|(?P<close>\))|(?P<apart>\s\?\s|(?<=\S\s)(?:if|else)\s)"
)
# Each of these turns the answer round. strcmp and its like give 0 for "the same".
_NEGATION = re.compile(
    r"!(?![=~])|![=~]|\b(?:not|NOT|ifn(?:def|eq))\b|\s-(?:ne|not\w*)\b|\bgrep -\w*v"
    r"|[=!]= *(?:-1|(?:\w+::)*npos|None|nullptr|NULL|[Ff]alse)\b|\bis (?:not )?None"
)
_COMPARES = re.compile(r"(?:str\w*cmp|memcmp|\.compare) *\(")
_DEEPEST = 30


class GpuCondition(NamedTuple):
    """An operand is `test` if it asks about the GPU, or else `other`. `apart` is a ternary."""

    kind: Literal["or", "and", "apart", "test", "other"]
    negated: bool = False
    parts: tuple[GpuCondition, ...] = ()
    mentions: tuple[Mention, ...] = ()
    offset: int = 0

    def answer(self, gpu: str) -> Hashable:
        """True or False if the GPU settles it. Otherwise what is left of it, to compare."""
        if self.kind == "test":
            is_range = all(each.form == "order" for each in self.mentions)  # a <= gfx < b
            return (all if is_range else any)(gpu in m.gpus for m in self.mentions) != self.negated
        if self.kind == "other":
            return self.offset, self.negated
        answers = [part.answer(gpu) for part in self.parts]
        if self.kind != "apart":
            settles = self.kind == "or"
            if any(each is settles for each in answers):
                return settles != self.negated
            answers = [each for each in answers if not isinstance(each, bool)]
            if not answers:
                return settles == self.negated
        only = len(answers) == 1 and not self.negated
        return answers[0] if only else (self.kind, self.negated, *answers)


class _Piece(NamedTuple):
    kind: str  # an operator, or `group` for brackets with all that they hold
    start: int
    end: int
    inner: Sequence[_Piece] = ()


def _pieces(text: str) -> list[_Piece]:
    """The operators and brackets. Brackets may open or close outside the text."""
    stack: list[tuple[int, list[_Piece]]] = [(0, [])]

    def close(end: int) -> None:
        opened, inner = stack.pop()
        stack[-1][1].append(_Piece("group", opened, end, inner))

    too_deep = 0
    for match in _TOKEN.finditer(text):
        if match["open"] and len(stack) == _DEEPEST:
            too_deep += 1
        elif match["open"]:
            stack.append((match.end(), []))
        elif match["close"] and too_deep:
            too_deep -= 1
        elif match["close"] and stack[1:]:
            close(match.start())
        elif match.lastgroup and not match["close"]:
            stack[-1][1].append(_Piece(match.lastgroup, *match.span()))
    while stack[1:]:
        close(len(text))
    return stack[0][1]


def condition(text: str, start: int, mentions: Sequence[Mention]) -> GpuCondition:
    """`text` stands at `start` in its file."""
    offsets = [each.start - start for each in mentions]

    def parse(pieces: Sequence[_Piece], first: int, last: int) -> GpuCondition:
        for kind in ("apart", "or", "and"):
            if cuts := [n for n, piece in enumerate(pieces) if piece.kind == kind]:
                edges = zip([-1, *cuts], [*cuts, len(pieces)], strict=True)
                parts = tuple(
                    parse(
                        pieces[low + 1 : high],
                        pieces[low].end if low >= 0 else first,
                        pieces[high].start if high < len(pieces) else last,
                    )
                    for low, high in edges
                )
                return GpuCondition(kind, parts=parts)
        inside = mentions[bisect_left(offsets, first) : bisect_left(offsets, last)]
        if not inside:
            return GpuCondition("other", offset=first)
        for group in pieces:
            if group.start <= inside[0].start - start and inside[-1].end - start <= group.end:
                inner = parse(group.inner, group.start, group.end)
                outside = text[first : group.start] + text[group.end : last]
                return inner._replace(negated=inner.negated != _negates(outside))
        return GpuCondition("test", _negates(text[first:last]), mentions=tuple(inside))

    return parse(_pieces(text), 0, len(text))


def _negates(text: str) -> bool:
    text = re.sub(r""""[^"\n]*"|'[^'\n]*'""", '""', text)
    turns = len(_NEGATION.findall(text)) + ("is not None" in text)
    if _COMPARES.search(text) and not re.search(r"[=!]= *0\b|\b0 *[=!]=", text):
        turns += 1
    return turns % 2 == 1
