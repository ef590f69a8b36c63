"""Where a project's sources use a builtin or an instruction that one GPU has and another lacks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.outline import BlockOutline, BranchLines

_BUILTIN = re.compile(r"(__builtin_amdgcn_\w+)\s*\(")
_ASSEMBLY = re.compile(r"asm(?:__)?\b[^;(]{0,30}\([^;]{0,2000}")
_MNEMONIC = re.compile(r'(?:"|\\[nt])\s*((?:v|s|ds|buffer|global|flat)_[a-z0-9_]+)(?= |\\[nt]|")')
_ABOUT_GPUS = re.compile(r"(?i)gfx|[cr]dna|navi|mi\d|mfma|wmma|xdl|__has_builtin")
_DEFINED = re.compile(r"(?:#\s*define\s+|\s-D)(\w+)")


class IntrinsicUse(NamedTuple):
    name: str
    document: Document
    line: int
    guards: Collection[str]  # the words of the #if lines round it

    @property
    def title(self) -> str:
        return f"{self.name} ({self.document.path}:{self.line})"


class IntrinsicUses:
    """Each method is about the uses of what `old` has and `new` lacks."""

    def __init__(self, sources: Sequence[Document], facts: Facts) -> None:
        self._sources = sources
        self._facts = facts
        self._outline, self._guards = cache(BlockOutline), cache(_guards)
        self._lost = cache(self._find)
        self._indexed = cache(self._index)

    def unguarded(self, new: str, old: str) -> IntrinsicUse | None:
        """One that every build compiles."""
        return self._indexed(new, old).get(None)

    def behind(self, decision: Decision, new: str, old: str) -> IntrinsicUse | None:
        """One in a branch that `old` takes there, or guarded by a macro that the branch defines."""
        document, answer = decision.document, decision.condition.answer(old)
        spans = [] if answer is False else [(decision.first, decision.end)]
        last = decision.outline.last_step(decision.first)
        if answer is not True and last and last.first > decision.first:
            spans.append((last.first, last.last))
        keys: list[object] = [m for span in spans for m in _DEFINED.findall(document.lines(*span))]
        if document.language == "c":
            keys += ((document, line) for first, end in spans for line in range(first, end + 1))
        return next(filter(None, map(self._indexed(new, old).get, keys)), None) if keys else None

    def not_guarded_by_gpu(
        self, decisions: Iterable[Decision], new: str, old: str
    ) -> Iterator[IntrinsicUse]:
        """Those that no #if about the GPU guards. `decisions` are all of the project's."""
        uses = self._lost(new, old)
        blocks = (e.document.lines(e.first, e.end) for e in decisions if uses and e.is_test)
        macros = {macro for block in blocks for macro in _DEFINED.findall(block)}
        for use in sorted(uses, key=lambda use: (use.document.path, use.line)):
            if macros.isdisjoint(use.guards) and not _ABOUT_GPUS.search(" ".join(use.guards)):
                yield use

    def _find(self, new: str, old: str) -> list[IntrinsicUse]:
        found = []
        for name, places in self._by_name.items():
            if self._facts.has(name, new) is not False or not self._facts.has(name, old):
                continue
            for document, offset in places:
                if not document.in_comment(offset):
                    line, outline = document.line(offset), self._outline(document)
                    guards = self._guards(outline, outline.branch(line))
                    found.append(IntrinsicUse(name, document, line, guards))
        return found

    def _index(self, new: str, old: str) -> Mapping[object, IntrinsicUse]:
        """A use by its place, by each macro that guards it, or else under None."""
        found: dict[object, IntrinsicUse] = {}
        for use in self._lost(new, old):
            for key in ((use.document, use.line), *(use.guards or (None,))):
                found.setdefault(key, use)
        return found

    @cached_property
    def _by_name(self) -> Mapping[str, Sequence[tuple[Document, int]]]:
        found: dict[str, list[tuple[Document, int]]] = {}
        for document in self._sources:
            text = document.text
            statements = (match.span() for match in _ASSEMBLY.finditer(text))
            mnemonics = (each for span in statements for each in _MNEMONIC.finditer(text, *span))
            for match in (*_BUILTIN.finditer(text), *mnemonics):
                found.setdefault(match[1], []).append((document, match.start()))
        return found


def _guards(outline: BlockOutline, branch: BranchLines | None) -> set[str]:
    """The words of the #if lines round some code. Those that every GPU passes do not count."""
    words: set[str] = set()
    while branch:
        spans = map(outline.statement, {branch.ladder, branch.first})
        text = " ".join(outline.code(n) for first, last in spans for n in range(first, last + 1))
        if "ifndef" not in text or branch.first != branch.ladder:  # or it is an include guard
            words.update(re.findall(r"\b(?!(?:if|ifdef|defined|__HIP\w*|__HCC__)\b)\w+", text))
        branch = branch.outer
    return words
