"""An argument of a matrix builtin whose declared vector type has the wrong size.

Clang converts between no two vectors of different sizes. Only a variable with one plain
declaration is judged here; `--compiler` judges all the rest.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import lru_cache

from gfxctl.data.matrices import parameter_types
from gfxctl.source.checks.constants import Constants, NameScope
from gfxctl.source.checks.recording import Recorder
from gfxctl.source.preprocessor.state import BuildGroup, groups_of
from gfxctl.source.syntax.brackets import Brackets
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.declarations import Declaration
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.flow import STATEMENTS, Flow, Site
from gfxctl.source.syntax.tokens import is_name

_VARIABLE = re.compile(r"(\* )?(\w+)((?: \[ [^][]+ \])*)")
_MAX_MENTIONS = 200
_DEFINERS = ("using", "struct", "class", "typename", "union")
_BEFORE_NAME = {"*", "&", "const", "__restrict__", "__restrict"}
_ATTRIBUTE = re.compile(r"__attribute__ \( \( _*(ext_vector_type|vector_size)_* \( (.+) \) \) \)")


def is_matrix_builtin(name: str) -> bool:
    return "mma" in name or "mfma" in name


def check(recorder: Recorder, site: Site, builds: int) -> None:
    """Report the first argument of the wrong size."""
    code, builtin = site.function.flow, site.token.text
    arguments = code.arguments(site.index + 1) if code.texts[site.index + 1] == "(" else []
    for group in groups_of(builds):
        for n, (words, wanted) in enumerate(zip(arguments, parameter_types(builtin), strict=False)):
            name = _declared_type(site, words) if wanted.vector_bytes else None
            size = _size(recorder, group, name, code) if name and name != "auto" else None
            if size and size != wanted.vector_bytes:
                detail = (
                    f"argument {n + 1} must be {wanted.spelling}, of {wanted.vector_bytes} bytes, "
                    f"and {name} has {size}"
                )
                recorder.report(site, Construct("argument", builtin, detail), group.builds)
                break


def _size(recorder: Recorder, group: BuildGroup, name: str, local: Flow) -> int | None:
    """In bytes, if all the definitions of this type agree."""
    outlines, homes = recorder.outlines, [local]
    if not _definitions(local, name):
        recorder.depends_on_unit = True
        named = outlines.naming(name, heads=True).items()
        places = [(p, own) for p, own in named if _may_define(p.visit.file, p.declaration, name)]
        homes = [*outlines.seen_by(group, places)]
    sizes: set[int | None] = set()
    for code in homes:
        for start, end in _definitions(code, name):
            constants, words = Constants(outlines, group), code.texts[start:end]
            is_sure = not code.doubt_in(start, end)
            sizes.add(_vector_size(name, words, constants, NameScope(code)) if is_sure else None)
            recorder.depends_on_unit |= constants.looked_outside
    return sizes.pop() if len(sizes) == 1 else None


def _vector_size(name: str, words: list[str], constants: Constants, scope: NameScope) -> int | None:
    if not (match := _ATTRIBUTE.search(text := " ".join(words))):
        return None
    rest = text.replace(match[0], "").split()
    element = constants.size([w for w in rest if w not in ("typedef", "using", "=", name)], scope)
    count = constants.value(match[2].split(), scope)
    if not element or not count or count & (count - 1):
        return None
    return count if match[1] == "vector_size" else count * element


@lru_cache(maxsize=1 << 14)
def _may_define(file: SourceFile, declaration: Declaration, name: str) -> bool:
    """A look at the text, which spares expanding every function that merely takes the type."""
    defines = re.compile(rf"(?:{'|'.join(_DEFINERS)})\s+{name}\b|typedef[^;]{{0,300}}\b{name}\b")
    return any(defines.search(file.code, *part) for part in declaration.parts)


@lru_cache(maxsize=256)
def _definitions(code: Brackets, name: str) -> list[tuple[int, int]]:
    """The statements that may define the type. One that is no alias is left empty."""
    found = []
    for index in code.find(name):
        before, start = code.texts[index - 1], code.back_to(index)
        if before == "using" or code.texts[start] == "typedef":
            found.append((start, code.until(index, (";",))))
        elif before in _DEFINERS:
            found.append((start, start))
    return found


def _declared_type(site: Site, argument: list[str]) -> str | None:
    """The type of `a`, `*a` or `a[i]`, if that leaves neither a pointer nor an array."""
    if not (match := _VARIABLE.fullmatch(" ".join(argument))):
        return None
    function, code, texts = site.function, site.function.flow, site.function.flow.texts
    mentions = code.find(match[2])
    first, last = bisect_left(mentions, function.start), bisect_left(mentions, site.index)
    if last - first > _MAX_MENTIONS:
        return None
    found = [index for index in mentions[first:last] if _may_declare(code, index)]
    if len(found) != 1 or not _is_in_scope(code, found[0], site.index):
        return None
    start, stop, depth = _declarator(code, found[0]), found[0] + 1, 0
    while texts[stop] == "[":
        stop, depth = code.after(stop), depth + 1
    depth += texts[start : found[0]].count("*")
    is_whole, name = depth == bool(match[1]) + match[3].count("["), texts[start - 1]
    return name if is_whole and name.isidentifier() and name not in function.parameters else None


def _declarator(code: Brackets, name: int) -> int:
    while code.texts[name - 1] in _BEFORE_NAME:
        name -= 1
    return name


def _may_declare(code: Brackets, name: int) -> bool:
    texts, before = code.texts, _declarator(code, name) - 1
    if texts[before] == ",":
        return texts[code.until(name, (";",))] != ")"
    if texts[before] == ")":
        return texts[code.opening.get(before, 0) - 1] not in STATEMENTS
    return texts[before] in (">", ">>", "[", "&&") or is_name(texts[before])


def _is_in_scope(code: Brackets, name: int, use: int) -> bool:
    end = code.block_ends[name]
    if code.texts[end] == ")":  # a parameter, or in the head of a loop
        end = code.after(code.until(end + 1, ("{", ";")))
    return use < end
