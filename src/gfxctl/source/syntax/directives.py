"""A source file as a tree of directives and stretches of code, the same for every target."""

from __future__ import annotations

import re
import string
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.expressions import KEYWORDS
from gfxctl.source.syntax.macros import Macro, parse_macro
from gfxctl.source.syntax.patterns import hits
from gfxctl.source.syntax.tokens import (
    WORD,
    Token,
    blank_comments,
    blank_strings,
    join_lines,
    tokenize,
)

_DIRECTIVE = re.compile(r"\n[ \t\f\v]*#[ \t]*(\w*)([^\n]*)")
_CONDITIONS = {"if": "{}", "ifdef": "defined {}", "ifndef": "!defined {}"}
_NOT_DEFINED = re.compile(r"!\s*defined\b[\s(]*(\w+)[\s)]*")
_PRAGMA = re.compile(r'(once)\b|(push_macro|pop_macro)\s*\(\s*"(\w+)"')
# Each begins with plain text, which is many times quicker to search for.
_CONSTANTS = (
    re.compile(r"constexpr\b[^;(){}=]{0,200}?\b(\w+)\s*[=({]"),
    re.compile(r"const\s+\w+\s+(\w+)\s*=[\s!]*(?:true|false|[0-9A-Z]\w*)\s*;"),
    re.compile(r"enum\b[^;(){}]{0,200}\{([^;{}]*)"),
)
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation.replace("_", ""), " "))
_OUTER_CONSTANT = re.compile(r"\n(?:static |inline )*const(?:expr)? [^;(){}=\n]*?\b(\w+)\s*[={]")
_WORD_CHARACTERS = re.compile(r"\w+")
_ABOUT_TARGETS = re.compile(r"__gfx|__GFX|__AMDGCN_WAVE|GFXCTL_(HAS|IS|LDS)_")
_ASKS_FOR_TARGET = re.compile(
    r"__(?:has_builtin\s*\(\s*__builtin_amdgcn|CUDA_ARCH__|amdgcn_|HAS_F)|warpSize"
)
_NAMES_CONSTRUCT = (
    re.compile("amdgcn"),
    re.compile(r"__shared__[^;{}]{0,300}\[[^\]]"),
    re.compile(r"__attribute__\s*\(\(\s*shared"),
)
_ASSERTION = re.compile(r"static_assert\s*\(([^,;]*)")
_SEARCHES_BEFORE_INDEX = 40
_VISIBLE = re.compile(r"\S")

TextRange = tuple[int, int]


@dataclass(eq=False, slots=True)
class CodeRange:
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Include:
    start: int
    operand: str
    next: bool  # #include_next


@dataclass(eq=False, slots=True)
class MacroChange:
    """#undef, or a pragma that saves or restores a macro."""

    action: Literal["undef", "push_macro", "pop_macro"]
    name: str


@dataclass(eq=False, slots=True)
class TextHit:
    """A construct that needs no parsing: it counts wherever the preprocessor reaches it."""

    start: int
    construct: Construct
    may_be_doubtful: bool = False  # worth a finding even under an #if of unknown value


@dataclass(eq=False, slots=True)
class Branch:
    start: int
    condition: str
    nodes: list[SourceNode] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)  # at any depth


@dataclass(eq=False, slots=True)
class Conditional:
    branches: list[Branch]
    guard: str | None = None  # the macro, if this is an include guard


SourceNode = CodeRange | Include | Macro | MacroChange | TextHit | Conditional


class SourceFile:
    def __init__(self, path: str, content: str) -> None:
        self.path = path
        self._lines, self._splices = join_lines("\n" + content)
        self.text = blank_comments(self._lines)
        self.code = blank_strings(self.text)
        self.hits = [TextHit(*each) for each in sorted(set(hits(self.code)))]
        self._tokens: dict[TextRange, list[Token]] = {}
        self._offsets: dict[str, list[int]] = {}
        self.macros: list[Macro] = []
        self.includes: list[Include] = []
        self.balanced = True  # whether each #if has its #endif
        self.nodes = self._parse()

    def line(self, offset: int) -> int:
        return bisect_right(self._newlines, offset) + bisect_right(self._splices, offset)

    @cached_property
    def _newlines(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self._lines)]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.code.translate(_PUNCTUATION).split())

    def code_in(self, parts: Iterable[TextRange]) -> str:
        return " ".join(self.code[start:end] for start, end in parts)

    def tokens(self, start: int, end: int) -> list[Token]:
        if (start, end) not in self._tokens:
            self._tokens[start, end] = tokenize(self.text, start, end)
        return self._tokens[start, end]

    def offsets(self, words: frozenset[str]) -> Iterator[int]:
        for word in sorted(words & self.words):
            if word not in self._offsets and len(self._offsets) < _SEARCHES_BEFORE_INDEX:
                matches = re.finditer(rf"{word}(?<!\w{word})\b", self.code)
                self._offsets[word] = [match.start() for match in matches]
            elif word not in self._offsets:
                self._offsets = {each: [] for each in self.words}
                for match in _WORD_CHARACTERS.finditer(self.code):
                    self._offsets.setdefault(match[0], []).append(match.start())
            yield from self._offsets[word]

    @cached_property
    def tests_targets(self) -> bool:
        return _ABOUT_TARGETS.search(self.code) is not None

    @cached_property
    def varies_by_target(self) -> bool:
        return self.tests_targets or _ASKS_FOR_TARGET.search(self.code) is not None

    @cached_property
    def construct_offsets(self) -> list[int]:
        """Where it names a builtin or a `__shared__` array."""
        return [match.start() for each in _NAMES_CONSTRUCT for match in each.finditer(self.code)]

    @cached_property
    def assertions(self) -> dict[int, frozenset[str]]:
        """The names in the condition of each static_assert, by its offset."""
        matches = _ASSERTION.finditer(self.code)
        return {m.start(): frozenset(WORD.findall(m[1])) - KEYWORDS for m in matches}

    @cached_property
    def outer_constants(self) -> frozenset[str]:
        """The constants that are declared without indentation, and so in no function."""
        return frozenset(_OUTER_CONSTANT.findall(self.code))

    @cached_property
    def constants(self) -> frozenset[str]:
        """The names that it declares as compile-time constants."""
        declared = (name for pattern in _CONSTANTS for name in pattern.findall(self.code))
        return frozenset(WORD.findall(" ".join(declared)))

    def _parse(self) -> list[SourceNode]:
        top = Conditional([Branch(0, "1")])
        stack, done, pending = [top], 0, self.hits[::-1]
        for match in _DIRECTIVE.finditer(self.text):
            branch = stack[-1].branches[-1]
            if _VISIBLE.search(self.text, done, match.start()):
                branch.nodes.append(CodeRange(done, match.start()))
            word, operand, start, done = match[1], match[2].strip(), match.start(1), match.end()
            while pending and pending[-1].start < done:
                branch.nodes.append(pending.pop())
            if word == "error":
                branch.nodes.append(_error(start, operand, stack))
            elif word in _CONDITIONS:
                stack.append(Conditional([Branch(start, _condition(word, operand))]))
                branch.nodes.append(stack[-1])
            elif word not in ("elif", "elifdef", "elifndef", "else", "endif"):
                self._add(branch, word, operand, start)
            elif len(stack) == 1:
                self.balanced = False
            else:
                _end_branch(stack, word, operand, start)
        if _VISIBLE.search(self.text, done):
            stack[-1].branches[-1].nodes.append(CodeRange(done, len(self.text)))
        stack[-1].branches[-1].nodes += pending[::-1]
        self.balanced &= len(stack) == 1
        return top.branches[0].nodes

    def _add(self, branch: Branch, word: str, operand: str, start: int) -> None:
        if word == "define" and (macro := parse_macro(operand)):
            self.macros.append(macro)
            branch.nodes.append(macro)
            branch.defines.add(macro.name)
        elif word == "undef" and (name := WORD.match(operand)):
            branch.nodes.append(MacroChange("undef", name[0]))
        elif word in ("include", "include_next", "import"):
            self.includes.append(Include(start, operand, word == "include_next"))
            branch.nodes.append(self.includes[-1])
        elif word == "pragma" and (pragma := _PRAGMA.match(operand)):
            if pragma[1]:  # `#pragma once` is an include guard whose macro is the file's path
                branch.nodes.append(Macro(self.path, None, ""))
            else:
                pushes = pragma[2] == "push_macro"
                branch.nodes.append(MacroChange("push_macro" if pushes else "pop_macro", pragma[3]))


def _end_branch(stack: list[Conditional], word: str, operand: str, start: int) -> None:
    """Begin the next branch of the innermost #if, or close it at its #endif."""
    if word == "endif":
        closed = stack.pop()
        closed.guard = _guard(closed)
        stack[-1].branches[-1].defines.update(*(branch.defines for branch in closed.branches))
    else:
        condition = "1" if word == "else" else _condition(word.removeprefix("el"), operand)
        stack[-1].branches.append(Branch(start, condition))


def _error(start: int, text: str, stack: list[Conditional]) -> TextHit:
    """Under an unknown #if, an #error is reported only if that #if is about targets."""
    conditions = " ".join(branch.condition for each in stack for branch in each.branches)
    said = " ".join(text.split())
    said = said[1:-1] if said.count('"') == 2 and said[0] == said[-1] == '"' else said
    is_about_targets = bool(_ABOUT_TARGETS.search(conditions))
    return TextHit(start, Construct("error", "#error", said), is_about_targets)


def _condition(word: str, operand: str) -> str:
    return _CONDITIONS[word].format(operand if word == "if" else operand.partition(" ")[0])


def _guard(conditional: Conditional) -> str | None:
    """`#ifndef X`, `#define X` and more. With nothing more, it is a default for an option."""
    first, *others = conditional.branches
    match = _NOT_DEFINED.fullmatch(first.condition)
    if others or not match:
        return None
    if len(nodes := [node for node in first.nodes if not isinstance(node, TextHit)]) < 2:
        return None
    defined = (n for n in (*nodes[:2], nodes[-1]) if isinstance(n, Macro))
    return match[1] if any(m.name == match[1] and m.text in ("", "1") for m in defined) else None
