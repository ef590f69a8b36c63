"""The values of constant expressions in code, as far as plain constants and types tell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gfxctl.source.preprocessor.expansion import Outlines
from gfxctl.source.preprocessor.state import BuildGroup
from gfxctl.source.syntax.brackets import Brackets
from gfxctl.source.syntax.expressions import KEYWORDS, number
from gfxctl.source.syntax.tokens import is_name

_BYTES = {
    **dict.fromkeys(("char", "uchar", "bool"), 1),
    **dict.fromkeys(("short", "ushort", "half", "__half", "_Float16", "__fp16", "__bf16"), 2),
    **dict.fromkeys(("hip_bfloat16", "__hip_bfloat16"), 2),
    **dict.fromkeys(("int", "uint", "unsigned", "float", "__hip_bfloat162"), 4),
    **dict.fromkeys(("double", "size_t", "longlong", "ulonglong"), 8),
    **{f"{sign}int{bits}_t": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
KNOWN_WORDS = frozenset({*_BYTES, "sizeof", "long"})
_VECTOR = re.compile(r"(\w+)([24])")
_QUALIFIERS = {"const", "volatile", "static", "signed", "std", "::"}
_NOT_TYPES = {
    "return",
    "else",
    "case",
    "sizeof",
    "__shared__",
    *KEYWORDS,
    *_QUALIFIERS - {"signed"},
}
_CAST = re.compile(r"static_cast < [\w: ]+? > |\( (?:unsigned |int |u?int32_t |size_t )+\) ")
_MAX_STEPS = 200


class NameScope(NamedTuple):
    """The declaration that an expression is in, and the arguments of its template."""

    code: Brackets
    arguments: Mapping[str, Binding] = {}


class Binding(NamedTuple):
    scope: NameScope
    texts: Sequence[str] | None  # a constant's value or an alias's type; None for anything else


class Constants:
    """Evaluates for one group of builds. A name must have just one definition."""

    def __init__(self, outlines: Outlines, group: BuildGroup) -> None:
        self._outlines, self._group = outlines, group
        self._steps = _MAX_STEPS
        self.looked_outside = False  # of the declaration, so another unit may give other values

    def value(self, texts: Sequence[str], scope: NameScope) -> int | None:
        if "static_cast" in texts or "(" in texts:
            texts = _CAST.sub("", " ".join(texts)).split()
        known, index = [], 0
        while index < len(texts):
            text, value = texts[index], None
            index += 1
            if not is_name(text) or text in KEYWORDS:
                known.append(text)
                continue
            if text == "sizeof" and ")" in texts[index:]:
                end = texts.index(")", index)
                value, index = self.size(texts[index + 1 : end], scope), end + 1
            elif texts[index : index + 1] == ["::"] and index + 1 < len(texts):
                found, index = self._definition(texts[index + 1], scope), index + 2
                if found.texts and found.scope != scope and text in found.scope.code.texts:
                    value = self.value(found.texts, found.scope)  # an enumerator
            elif (found := self._definition(text, scope)).texts:
                value = self.value(found.texts, found.scope)
            if value is None:
                return None
            known += ["(", "-", str(-value), ")"] if value < 0 else [str(value)]
        return number(known)

    def size(self, texts: Sequence[str], scope: NameScope) -> int | None:
        """Of a type, in bytes."""
        words = [text for text in texts if text not in _QUALIFIERS]
        if words.count("long") == 2:
            return 8
        if len(words) > 1 and words[0] == "unsigned":
            del words[0]
        if len(words) != 1:
            return None
        vector = _VECTOR.fullmatch(words[0])
        if words[0] in _BYTES:
            return _BYTES[words[0]]
        if (found := self._definition(words[0], scope)).texts:
            return self.size(found.texts, found.scope)
        return _BYTES[vector[1]] * int(vector[2]) if vector and vector[1] in _BYTES else None

    def _definition(self, name: str, scope: NameScope) -> Binding:
        self._steps -= 1
        if self._steps < 0:
            return Binding(scope, None)
        if name in scope.arguments:
            return scope.arguments[name]
        found = [Binding(scope, texts) for texts in _definitions(name, scope.code)]
        self.looked_outside |= not found
        places = [] if found else self._outlines.defining(name)
        for code in self._outlines.seen_by(self._group, places):
            doubt = code.doubt_in()
            found += [
                Binding(NameScope(code), None if doubt else e) for e in _definitions(name, code)
            ]
        return found[0] if len(found) == 1 else Binding(scope, None)


@lru_cache(maxsize=1024)
def _definitions(name: str, code: Brackets) -> list[list[str] | None]:
    """For each declaration of the name, its value if it is a constant or an alias."""
    texts, found = code.texts, list[list[str] | None]()
    for index in code.find(name):
        before, after = texts[index - 1], texts[index + 1]
        if "enum" in texts[:2] and before in ("{", ","):
            found.append(texts[index + 2 : code.until(index, (",",))] if after == "=" else None)
            continue
        follows_type = is_name(before) and before not in _NOT_TYPES
        if not follows_type and not (before in (",", "*", "&", ">") and after in ("=", ";")):
            continue
        start = code.back_to(index, (";", "{", "}", "(", "<", ",", ":"))
        head, end = texts[start:index], code.until(index + 1, (";", ",", ">"))
        value = None
        if texts[end] != ";" or texts[start - 1] in ("(", "<", ","):
            pass  # a parameter, of a function or of a template, or one of several
        elif "typedef" in head and after == ";":
            value = head[1:]
        elif after in ("=", "{") and {"const", "constexpr", "using"}.intersection(head):
            value = texts[index + 2 : end - 1 if after == "{" else end]
        found.append(value)
    return found
