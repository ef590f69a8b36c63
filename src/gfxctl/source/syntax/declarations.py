"""Cuts a file into its declarations by their brackets alone, before any macro is expanded.

Only a few declarations hold anything that scan looks for. The rest are never even tokenized,
which matters: a host function's dispatch macros can expand to millions of tokens.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from gfxctl.source.syntax.directives import CodeRange, Include, SourceFile, TextRange

_OUTSIDE_BRACES, _INSIDE_BRACES = re.compile(r"[{}();]"), re.compile(r"[{}]")
_NAMESPACE = re.compile(r'\bnamespace\b([^;(){}=]|\(\([^;{}]*\)\))*$|\bextern\s*"[^"]*"\s*$')
_STATEMENT = re.compile(r"\s*(?:if|else|for|while|switch|do|return|case)\b")
# A brace also ends `member{1}`, after which a declaration goes on with punctuation.
_NEXT_DECLARATION = re.compile(r"\s*[\w}]")
_CLASS = re.compile(r"\b(?:struct|class|union)\s+\w+\s*[<:(]")
_DEFINITION = re.compile(
    r"\s*(?!\s)(?:\w+\s+){0,3}?(?:constexpr|const|using|typedef)\s[\w\s:]{0,200}?\b(\w+)\s*[={;]"
)
_ENUM, _ENUMERATOR = re.compile(r"\s*(?:typedef\s+)?enum\b"), re.compile(r"[{,]\s*(\w+)")
_NAMESPACE_LENGTH = 300
_KNOWN: WeakKeyDictionary[SourceFile, dict[object, Declaration]] = WeakKeyDictionary()


@dataclass(eq=False, slots=True)
class Declaration:
    """It may hold several, where the brackets do not show their ends. That does no harm."""

    parts: tuple[TextRange, ...]  # between its directives; an empty one is an #include
    body: int  # where a function's body begins; for anything else, the end
    on_demand: bool  # it is in an unnamed namespace, so clang emits it only if it is used


def _declaration(
    file: SourceFile, parts: Sequence[TextRange], body: int, on_demand: bool
) -> Declaration:
    """The same object in every layout that has it."""
    key = (tuple(parts), body, on_demand)
    return _KNOWN.setdefault(file, {}).setdefault(key, Declaration(*key))


class FileLayout:
    """The declarations that the preprocessor leaves of a file."""

    def __init__(self, file: SourceFile, declarations: list[Declaration], balanced: bool) -> None:
        self._file, self._declarations, self.balanced = file, declarations, balanced
        self._parts = [(*part, each) for each in declarations for part in each.parts]
        self._starts = [part[0] for part in self._parts]
        self._around: dict[tuple[tuple[int, ...], bool], list[Declaration]] = {}

    def around(self, offsets: tuple[int, ...], heads: bool) -> list[Declaration]:
        """With `heads`, an offset in a function's body does not count."""
        if (offsets, heads) not in self._around:
            found: dict[Declaration, None] = {}
            for offset in offsets:
                if index := bisect_right(self._starts, offset):
                    start, end, each = self._parts[index - 1]
                    if offset < max(end, start + 1) and not (heads and offset > each.body):
                        found[each] = None
            self._around[offsets, heads] = list(found)
        return self._around[offsets, heads]

    @cached_property
    def definitions(self) -> Mapping[str, list[Declaration]]:
        """Those of constants and aliases, by name."""
        found = defaultdict(list)
        for each in self._declarations:
            if match := _DEFINITION.match(self._file.code, *each.parts[0]):
                found[match[1]].append(each)
            elif _ENUM.match(self._file.code, *each.parts[0]):
                for name in set(_ENUMERATOR.findall(self._file.code_in(each.parts))):
                    found[name].append(each)
        return found


def _part(node: CodeRange | Include) -> TextRange:
    return node.start, node.end if isinstance(node, CodeRange) else node.start


def uncut(file: SourceFile, nodes: Sequence[CodeRange | Include]) -> FileLayout:
    """For a file whose macros hide braces."""
    parts = tuple(map(_part, nodes))
    return FileLayout(file, [_declaration(file, parts, parts[-1][1], False)] if parts else [], True)


class DeclarationCutter:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._found: list[Declaration] = []
        self._parts: list[TextRange] = []
        self._head = ""  # the text before the declaration's last outer brace
        self._body: int | None = None
        self._braces = self._parentheses = 0
        self._namespaces: list[bool] = []  # whether each is unnamed
        self._balanced = True
        self._is_fragment = False  # the file is a piece of some function's body

    def cut(self, nodes: Sequence[CodeRange | Include]) -> FileLayout:
        for node in nodes:
            self._read(*_part(node))
        self._keep()
        return FileLayout(self._file, self._found, self._balanced and not self._namespaces)

    def _read(self, start: int, end: int) -> None:
        """An #include has an empty range, which is kept only inside a declaration."""
        code, position = self._file.code, start
        while not self._is_fragment:
            pattern = _INSIDE_BRACES if self._braces else _OUTSIDE_BRACES
            if not (match := pattern.search(code, position, end)):
                break
            text, position = match[0], match.end()
            if self._braces:
                self._braces += 1 if text == "{" else -1
                if not self._braces and self._ends_at_brace(position, end):
                    start = self._close(start, position)
            elif text in "()":
                self._parentheses += 1 if text == "(" else -1
            elif text == "{":
                start = self._open(start, match.start())
            elif text == "}":
                self._close(start, match.start())
                self._balanced &= bool(self._namespaces)
                del self._namespaces[-1:]
                start = position
            elif self._parentheses <= 0:
                start = self._close(start, position)
        if self._parts or self._is_fragment or code[start:end].strip():
            self._parts.append((start, end))

    def _open(self, start: int, brace: int) -> int:
        if self._body is None and self._parentheses <= 0:
            self._head = self._file.code_in([*self._parts, (start, brace)])
            if namespace := _NAMESPACE.search(self._head[-_NAMESPACE_LENGTH:]):
                self._close(start, brace)
                self._namespaces.append(namespace[0].strip() == "namespace")
                return brace + 1
            self._body = brace
        self._braces = 1
        return start

    def _ends_at_brace(self, position: int, end: int) -> bool:
        if self._parentheses > 0:
            return False
        code = self._file.code
        if "requires" in self._head and re.search(r"requires\s*(\([^;]*\))?\s*$", self._head):
            has_body = re.search(r"requires\s+requires|requires\s*$", self._head) is None
            self._head = ""
            if not has_body:
                return False
        return bool(_NEXT_DECLARATION.match(code, position, end)) or (
            self._head.rstrip().endswith(")") and not code[position:end].strip()
        )

    def _close(self, start: int, end: int) -> int:
        """End the declaration; return where the next begins."""
        code = self._file.code
        if _STATEMENT.match(code, *(self._parts[0] if self._parts else (start, end))):
            self._is_fragment = True
            return start
        if start < end:
            self._parts.append((start, end))
        self._keep()
        return end

    def _keep(self) -> None:
        if self._parts:
            head = self._head.rstrip()
            is_function = head.endswith((")", "const")) and not _CLASS.search(head)
            body = self._body if is_function and self._body else self._parts[-1][1]
            self._found.append(_declaration(self._file, self._parts, body, any(self._namespaces)))
        self._parts, self._head, self._body, self._parentheses = [], "", None, 0
