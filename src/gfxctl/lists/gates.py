"""What a decision lets a GPU use: a library, a feature, a builtin or an instruction."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from gfxctl.lists.decisions import Decision
from gfxctl.lists.document import Document
from gfxctl.lists.facts import Facts
from gfxctl.lists.outline import Branch, Outline
from gfxctl.lists.runs import shown

_LIBRARIES = "aotriton miopen rocwmma rocfft rocsolver rocsparse rocrand".split()
_FEATURES = "mfma xf32 sramecc wave32 bf16".split()
# The components that a word in a project's names stands for. A GPU needs one of them.
_WORDS: Mapping[str, Sequence[str]] = {
    **{name: (name,) for name in (*_LIBRARIES, *_FEATURES)},
    **{name: (name, f"{name}-source") for name in ("hipblaslt", "hipsparselt", "rocblas", "rccl")},
    **dict.fromkeys(("ck", "composable_kernel"), ("ck",)),
    **dict.fromkeys(("xdl", "xdlops"), ("mfma",)),
    "wmma": ("wmma-gfx11", "wmma-gfx12", "wmma-gfx1250"),
    "fp8": ("fp8-fnuz", "fp8-ocp"),
    "fnuz": ("fp8-fnuz",),
    "ocp": ("fp8-ocp",),
}
_WORD = re.compile(
    "|".join(
        rf"(?<![a-z]){word}(?![a-z])" if len(word) < 4 and word.isalpha() else word
        for word in sorted(_WORDS, key=len, reverse=True)
    )
)
_PRODUCTS = re.compile(r"(?i)navi_?\d\w?|(?<![a-z])mi\d\w*|vega")
_BUILTIN = re.compile(r"(__builtin_amdgcn_\w+)\s*\(")
_ASSEMBLY = re.compile(r"asm(?:__)?\b[^;(]{0,30}\([^;]{0,2000}")
_MNEMONIC = re.compile(r'(?:"|\\[nt])\s*((?:v|s|ds|buffer|global|flat)_[a-z0-9_]+)(?= |\\[nt]|")')


class Gate(NamedTuple):
    title: str
    components: Sequence[str]

    def open_to(self, gpu: str, facts: Facts) -> bool | None:
        answers = {facts.has(each, gpu) for each in self.components}
        return True in answers or (None if None in answers else False)

    def differs_in_kind(self, one: str, other: str, facts: Facts) -> bool:
        """As FP8 does between gfx942 and gfx950. Two builds of one library are no two kinds."""
        kinds = [each for each in self.components if not each.endswith("-source")]
        return len(kinds) > 1 and not any(facts.has(k, one) and facts.has(k, other) for k in kinds)


class Use(NamedTuple):
    """Of a builtin or an instruction."""

    name: str
    document: Document
    line: int
    guards: Collection[str]  # the words of the #if lines round it

    @property
    def title(self) -> str:
        return f"{self.name} ({self.document.path}:{self.line})"


class Objection(NamedTuple):
    message: str
    fix: str


class Gates:
    """Of one project. `rocm` is the user's version. In a library's own project, its name says nothing."""

    def __init__(
        self, documents: Sequence[Document], facts: Facts, project: str, rocm: str | None
    ) -> None:
        self.facts = facts
        self._documents = documents
        self._project = project.lower()
        self._rocm = rocm
        self.lost_uses = cache(self._lost_uses)
        self._lost = cache(self._index)

    def of(self, decision: Decision) -> list[Gate]:
        """Those that its own words name, or else the nearest words round it."""
        for text in _surroundings(decision):
            spaced = re.sub(r"(?<=[a-z])(?=(CK|Ck|OCP|Ocp|XDL|Xdl))", "_", text).lower()
            words = dict.fromkeys(_WORD.findall(spaced))
            if found := [_gate(w, self.facts) for w in words if w not in self._project]:
                return found
        return []

    def objection(self, decision: Decision, new: str, old: str) -> Objection | None:
        """Why `new` should not, or not simply, get the answer that `old` gets."""
        if decision.is_prose:
            return None
        is_exclusion = bool(decision.listing and decision.listing.is_exclusion)
        if not is_exclusion and (found := self._of_code(decision, new, old)):
            return found
        gates = self.of(decision)
        for gate in gates:
            if found := self._of_gate(gate, new, old, is_exclusion):
                return found
        if is_exclusion:
            if any(gate.open_to(new, self.facts) is False for gate in gates):
                return None
            fix = f"Add {new} only if it must be left out too."
            return Objection("It is a list of targets to leave out.", fix)
        if title := decision.title_against(new, old):
            name = title.base.upper() if title.form == "architecture" else shown(title.base)
        elif self.facts.generation(new) != self.facts.generation(old) and decision.listing:
            name = "".join(_PRODUCTS.findall(decision.listing.label)[:1])
        else:
            return None
        message = f"It belongs to {name}, which {new} is not."
        return Objection(message, f"Give {new} its own.") if name else None

    def _of_gate(self, gate: Gate, new: str, old: str, is_exclusion: bool) -> Objection | None:
        theirs, ours = gate.open_to(old, self.facts), gate.open_to(new, self.facts)
        title, dont = gate.title, f"Do not add {new} here."
        if ours is None or theirs is None:
            message = f"No source says whether {new if ours is None else old} has {title}."
            return Objection(message, f"Find that out before you add {new}.")
        if ours and not theirs:
            return Objection(f"But {new} has {title}, which {old} lacks.", dont)
        if theirs and not ours and not is_exclusion:
            return Objection(f"But {new} lacks {title}, which {old} has.", dont)
        if ours and gate.differs_in_kind(old, new, self.facts):
            return Objection(
                f"The two have different kinds of {title}.", f"Give {new} its own case."
            )
        return None

    def _of_code(self, decision: Decision, new: str, old: str) -> Objection | None:
        facts, rocm = self.facts, self._rocm
        if decision.is_build:
            if rocm and new in facts.suffixes and facts.cannot_compile(new, rocm):
                fix = f"Move to a newer ROCm first; `gfxctl history {new}` says which."
                return Objection(f"But ROCm {rocm} cannot compile for {new}.", fix)
            if use := self._lost(new, old).get(None):
                fix = f"Run `gfxctl scan --targets {new}` before you add it."
                return Objection(f"But no #if guards {use.title}, which {new} lacks.", fix)
        elif decision.condition.answer(old) is not False:
            # The block that it heads may use one itself, or define a macro that guards one.
            document, lines = decision.document, range(decision.first, decision.end + 1)
            keys = [
                *decision.defines,
                *((document, line) for line in lines if document.language == "c"),
            ]
            if use := keys and next(filter(None, map(self._lost(new, old).get, keys)), None):
                fix = f"Do not add {new} until that code has a case for it."
                return Objection(f"But it leads to {use.title}, which {new} lacks.", fix)
        return None

    def _lost_uses(self, new: str, old: str) -> list[Use]:
        """The uses of what `old` has and `new` lacks."""
        found, outline_of, guards = [], cache(Outline), cache(_guards)
        for name, places in self._uses.items():
            if self.facts.has(name, new) is not False or not self.facts.has(name, old):
                continue
            for document, offset in places:
                if not document.in_comment(offset):
                    line, outline = document.line(offset), outline_of(document)
                    found.append(Use(name, document, line, guards(outline, outline.branch(line))))
        return found

    def _index(self, new: str, old: str) -> Mapping[object, Use]:
        """One of those uses by its place, by each macro that guards it, or else under None."""
        uses = reversed(self.lost_uses(new, old))
        return {key: use for use in uses for key in (use[1:3], *(use.guards or [None]))}

    @cached_property
    def _uses(self) -> Mapping[str, Sequence[tuple[Document, int]]]:
        found: dict[str, list[tuple[Document, int]]] = {}
        for document in (each for each in self._documents if each.language == "c"):
            text = document.text
            for match in _BUILTIN.finditer(text):
                found.setdefault(match[1], []).append((document, match.start()))
            for statement in _ASSEMBLY.finditer(text):
                for match in _MNEMONIC.finditer(text, *statement.span()):
                    found.setdefault(match[1], []).append((document, match.start()))
        return found


def _gate(word: str, facts: Facts) -> Gate:
    components = _WORDS[word]
    return Gate(word.upper() if word in ("wmma", "fp8") else facts.title(components[0]), components)


def _surroundings(decision: Decision) -> Iterator[str]:
    document, outline = decision.document, decision.outline
    opener = decision.line
    own = document.lines(opener, decision.last)
    if not outline.code(opener - 1):
        own += document.lines(opener - 1, opener - 1)
    yield own + (
        document.lines(decision.last + 1, decision.last + 1) * (decision.end > decision.last)
    )
    yield from map(outline.code, decision.headers)
    yield document.inner.rpartition("/")[2]


def _guards(outline: Outline, branch: Branch | None) -> set[str]:
    """The words of the #if lines round some code. Those that every GPU passes do not count."""
    words: set[str] = set()
    while branch:
        spans = map(outline.statement, {branch.ladder, branch.first})
        text = " ".join(outline.code(n) for first, last in spans for n in range(first, last + 1))
        if "ifndef" not in text:
            words.update(re.findall(r"\b(?!(?:if|ifdef|defined|__HIP\w*|__HCC__)\b)\w+", text))
        branch = branch.outer
    return words
