"""The instructions in the text of an `asm` statement."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from gfxctl.source.syntax.brackets import Brackets
from gfxctl.source.syntax.tokens import RAW_NEWLINE, Token

UNREADABLE = "\0"  # stands for text that is no string, such as a macro that nothing defines
_QUALIFIERS = {"volatile", "__volatile__", "__volatile", "inline", "__inline__", "goto"}
# Each escape keeps its length, so that an offset in the text is one in the file.
_ESCAPE = re.compile(rf"\\.|{RAW_NEWLINE}")
_ESCAPES = {r"\n": "\n ", r"\r": "\n ", RAW_NEWLINE: "\n"}
_COMMENT = re.compile(r"/\*.*?\*/|(?:;|//|^[ \t]*#)[^\n]*", re.DOTALL | re.MULTILINE)
# After any labels. `::` joins the halves of a dual instruction.
_STATEMENT = re.compile(
    r"(?:^|::)[ \t]*(?:[\w.$%=]+[ \t]*:(?!:)[ \t]*)*([^\s,:(]*)((?:[^\n:]|:(?!:))*)", re.MULTILINE
)
_OPENS = re.compile(r"\.(if\w*|macro|irpc?|rept)")
_CLOSES = (".endif", ".endm", ".endmacro", ".endr")


class Statement(NamedTuple):
    token: Token
    mnemonic: str
    operands: str
    conditional: bool  # under the assembler's own .if or .macro


def template(code: Brackets, keyword: int) -> list[Token]:
    """The tokens of the statement's text; none if the keyword begins no such statement."""
    index = keyword + 1
    while code.texts[index] in _QUALIFIERS:
        index += 1
    if code.texts[index] != "(":
        return []
    tokens = code.tokens[index + 1 : code.until(index + 1, (":", "::"))]
    return [token for token in tokens if token.text != "R"]


def labelled_function(code: Brackets, index: int) -> str:
    """The name of the function that the asm label at this index follows."""
    while index > 0 and code.texts[index - 1] != ";":
        index = code.opening.get(index - 1, index - 1)
        if code.texts[index] == "(" and code.texts[index - 1] not in ("__attribute__", "noexcept"):
            return code.texts[index - 1]
    return ""


def has_no_effect(code: Brackets, keyword: int, end: int) -> bool:
    """Whether it is not volatile, and only sets local variables that nothing reads up to `end`."""
    texts = code.texts
    if texts[keyword + 1] != "(" or texts[start := code.until(keyword + 2, (":", "::"))] != ":":
        return False
    stop, after = code.until(start + 1, (":", "::")), code.after(keyword + 1)
    outputs = [texts[n + 1 : code.closing[n]] for n in range(start, stop) if texts[n] == "("]
    if not outputs or any(len(each) != 1 for each in outputs):
        return False
    # A reference, such as a parameter that is one, outlives the function.
    names = {each[0] for each in outputs}
    return not any(name in code.references or code.has(name, after, end) for name in names)


def text_of(token: Token) -> str:
    if token.text[0] != '"':
        return UNREADABLE
    return _ESCAPE.sub(lambda match: _ESCAPES.get(match[0], "  "), token.text[1:-1])


def statements(tokens: list[Token]) -> Iterator[Statement]:
    parts = [text_of(token) for token in tokens]
    starts = [0, *accumulate(map(len, parts))]
    text = _COMMENT.sub(lambda match: " " * len(match[0]), "".join(parts))
    depth, macros = 0, set[str]()
    for match in _STATEMENT.finditer(text):
        mnemonic, operands = match[1].lower(), match[2].strip()
        if mnemonic.startswith("."):
            depth += bool(_OPENS.fullmatch(mnemonic)) - (mnemonic in _CLOSES)
            if mnemonic == ".macro":
                macros.update(operands.lower().replace(",", " ").split()[:1])
        elif mnemonic and mnemonic not in macros and not operands.startswith("="):
            part = bisect_right(starts, match.start(1)) - 1
            token = tokens[part]
            if not token.via:
                token = token._replace(offset=token.offset + match.start(1) - starts[part])
            yield Statement(token, mnemonic, operands, depth > 0)
