"""Integer constant expressions, as in #if, in which some values may be unknown."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gfxctl.source.syntax.tokens import is_name

_BITS = 64
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|[0-9]{1,32})([ulz]*)")
_SPELLINGS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "not_eq": "!=",
    "compl": "~",
    "bitand": "&",
    "bitor": "|",
    "xor": "^",
    "true": "1",
    "false": "0",
}
KEYWORDS = frozenset(_SPELLINGS)
_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {op: level for level, ops in enumerate(_LOOSEST_FIRST) for op in ops.split()}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


class _Number(NamedTuple):
    value: int
    unsigned: bool = False


def truth(texts: Sequence[str], *, folding: bool = False) -> bool | None:
    """Whether the expression holds. A name, or a call of one, is unknown, and so is nonsense.

    `folding` is how clang treats code: it folds `0 && x`, but not `x && 0`.
    """
    value = number(texts, folding=folding)
    return None if value is None else bool(value)


def number(texts: Sequence[str], *, folding: bool = False) -> int | None:
    parser = _Parser([_SPELLINGS.get(text, text) for text in reversed(texts)], folding)
    try:
        found = parser.conditional()
    except ValueError:
        return None
    return None if found is None or parser.pending else found.value


class _Parser:
    def __init__(self, pending: list[str], folding: bool) -> None:
        self._folding = folding
        self.pending = pending  # the next token is last

    def _take(self, text: str) -> bool:
        found = bool(self.pending) and self.pending[-1] == text
        if found:
            self.pending.pop()
        return found

    def conditional(self) -> _Number | None:
        test = self._binary(0)
        if not self._take("?"):
            return test
        yes = self.conditional()
        if not self._take(":"):
            raise ValueError
        no = self.conditional()
        if test is None:
            return yes if yes == no and not self._folding else None
        chosen = yes if test.value else no
        return chosen and _wrap(chosen.value, any(each and each.unsigned for each in (yes, no)))

    def _binary(self, level: int) -> _Number | None:
        left = self._unary()
        while self.pending and _PRECEDENCE.get(self.pending[-1], -1) >= level:
            op = self.pending.pop()
            right = self._binary(_PRECEDENCE[op] + 1)
            left = None if left is None and self._folding else _apply(op, left, right)
        return left

    def _unary(self) -> _Number | None:
        if not self.pending:
            raise ValueError
        text = self.pending.pop()
        if text == "(":
            inner = self.conditional()
            if not self._take(")"):
                raise ValueError
            return inner
        if text in ("!", "~", "-", "+"):
            if (operand := self._unary()) is None:
                return None
            value = operand.value
            if text == "!":
                return _Number(int(not value))
            return _wrap({"~": ~value, "-": -value, "+": value}[text], operand.unsigned)
        if not is_name(text):
            return _literal(text)
        depth = int(self._take("("))
        while depth and self.pending:
            text = self.pending.pop()
            depth += (text == "(") - (text == ")")
        return None


def _literal(text: str) -> _Number | None:
    if text[0] == "'":
        return _Number(ord(text[1])) if len(text) == 3 and text.isascii() else None
    if not (match := _INTEGER.fullmatch(text.lower().replace("'", ""))):
        raise ValueError
    digits = match[1]
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    return _wrap(value, "u" in match[2] or value >= 1 << _BITS - 1)


def _wrap(value: int, unsigned: bool) -> _Number:
    value %= 1 << _BITS
    return _Number(value if unsigned or value < 1 << _BITS - 1 else value - (1 << _BITS), unsigned)


def _apply(op: str, left: _Number | None, right: _Number | None) -> _Number | None:
    if op in ("&&", "||"):
        decisive = op == "||"
        if any(side and bool(side.value) == decisive for side in (left, right)):
            return _Number(int(decisive))
        return _Number(int(not decisive)) if left and right else None
    if left is None or right is None:
        return None
    if op in ("<<", ">>"):
        if not 0 <= right.value < _BITS:
            return None
        shift = operator.lshift if op == "<<" else operator.rshift
        return _wrap(shift(left.value, right.value), left.unsigned)
    unsigned = left.unsigned or right.unsigned
    a, b = (_wrap(side.value, unsigned).value for side in (left, right))
    if op in _COMPARISONS:
        return _Number(int(_COMPARISONS[op](a, b)))
    if op in _ARITHMETIC:
        return _wrap(_ARITHMETIC[op](a, b), unsigned)
    if b == 0:
        return None
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)  # C rounds towards zero
    return _wrap(quotient if op == "/" else a - quotient * b, unsigned)
