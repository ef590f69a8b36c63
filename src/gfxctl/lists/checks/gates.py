"""Which library, feature or builtin a decision lets a GPU use, and whether another GPU has it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import Complaint
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.intrinsics import IntrinsicUses
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.tokens import shown

_LIBRARIES = ["aotriton", "miopen", "rocwmma", "rocfft", "rocsolver", "rocsparse", "rocrand"]
_FEATURES = ["mfma", "xf32", "sramecc", "wave32", "bf16"]
# The components that a word in a project's names stands for. A GPU needs one of them.
_WORDS: Mapping[str, Sequence[str]] = {
    **{name: (name,) for name in (*_LIBRARIES, *_FEATURES)},
    **{name: (name, f"{name}-source") for name in ("hipblaslt", "hipsparselt", "rocblas", "rccl")},
    **dict.fromkeys(("ck", "composable_kernel"), ("ck",)),
    **dict.fromkeys(("xdl", "xdlops"), ("mfma",)),
    "wmma": ("wmma-gfx11", "wmma-gfx12", "wmma-gfx1250"),
    **dict.fromkeys(("fp8", "bf8", "float8", "e4m3", "e5m2"), ("fp8-fnuz", "fp8-ocp")),
    **dict.fromkeys(("fp4", "mxfp"), ("mx",)),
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


class GatedFeature:
    """A library or a feature that a word in the project's text stands for."""

    def __init__(self, word: str, facts: Facts) -> None:
        self._components, self._has = _WORDS[word], facts.has
        title = facts.catalog.component(self._components[0]).title
        # Of a title such as "FP8 (FNUZ)", only "FP8" fits all the kinds.
        self.title = title.partition(" (")[0] if self._components[1:] else title

    def open_to(self, gpu: str) -> bool | None:
        answers = {self._has(each, gpu) for each in self._components}
        return True in answers or (None if None in answers else False)

    def differs_in_kind(self, one: str, other: str) -> bool:
        """As FP8 does between gfx942 and gfx950. Two builds of one library are no two kinds."""
        kinds = [each for each in self._components if not each.endswith("-source")]
        return len(kinds) > 1 and not any(self._has(k, one) and self._has(k, other) for k in kinds)

    def objection(self, new: str, old: str, is_exclusion: bool) -> Complaint | None:
        theirs, ours = self.open_to(old), self.open_to(new)
        title, dont = self.title, f"Do not add {new} here."
        if ours is None or theirs is None:
            message = f"No source says whether {new if ours is None else old} has {title}."
            return Complaint(message, f"Find that out before you add {new}.")
        if ours and not theirs:
            return Complaint(f"But {new} has {title}, which {old} lacks.", dont)
        if theirs and not ours and not is_exclusion:
            return Complaint(f"But {new} lacks {title}, which {old} has.", dont)
        if ours and self.differs_in_kind(old, new):
            message = f"The two have different kinds of {title}."
            return Complaint(message, f"Give {new} its own case.")
        return None


class FeatureGates:
    """Of one project. A word in its own `name`, as rocblas is in rocBLAS, gates nothing there."""

    def __init__(self, sources: Sequence[Document], facts: Facts, name: str) -> None:
        self.uses = IntrinsicUses(sources, facts)
        self.facts = facts
        self._project = name.lower()

    def of(self, decision: Decision) -> list[GatedFeature]:
        """Those that its own words name, or else the nearest words round it."""
        for text in _surroundings(decision):
            spaced = re.sub(r"(?<=[a-z])(?=(CK|Ck|OCP|Ocp|XDL|Xdl))", "_", text).lower()
            words = dict.fromkeys(_WORD.findall(spaced))
            if found := [GatedFeature(w, self.facts) for w in words if w not in self._project]:
                return found
        return []

    def objection(self, decision: Decision, new: str, old: str) -> Complaint | None:
        """Why `new` should not, or not simply, get the answer that `old` gets."""
        if decision.is_prose:
            return None
        is_exclusion = decision.is_exclusion
        if not is_exclusion and (found := self._of_code(decision, new, old)):
            return found
        gates = self.of(decision)
        for gate in gates:
            if found := gate.objection(new, old, is_exclusion):
                return found
        if is_exclusion:
            if any(gate.open_to(new) is False for gate in gates):
                return None
            fix = f"Add {new} only if it must be left out too."
            return Complaint("It is a list of targets to leave out.", fix)
        if title := decision.title_against(new, old):
            name = title.base.upper() if title.form == "architecture" else shown(title.base)
        elif self.facts.generation(new) != self.facts.generation(old) and decision.listing:
            name = "".join(_PRODUCTS.findall(decision.listing.label)[:1])
        else:
            return None
        message = f"It belongs to {name}, which {new} is not."
        return Complaint(message, f"Give {new} its own.") if name else None

    def _of_code(self, decision: Decision, new: str, old: str) -> Complaint | None:
        facts, rocm = self.facts, self.facts.rocm
        if decision.is_build:
            if rocm and new in facts.suffixes and facts.cannot_compile(new, rocm):
                fix = f"Move to a newer ROCm first; `gfxctl history {new}` says which."
                return Complaint(f"But ROCm {rocm} cannot compile for {new}.", fix)
            if use := self.uses.unguarded(new, old):
                fix = f"Run `gfxctl scan --targets {new}` before you add it."
                return Complaint(f"But no #if guards {use.title}, which {new} lacks.", fix)
        elif use := self.uses.behind(decision, new, old):
            fix = f"Do not add {new} until that code has a case for it."
            return Complaint(f"But it leads to {use.title}, which {new} lacks.", fix)
        return None


def _surroundings(decision: Decision) -> Iterator[str]:
    document, outline, opener = decision.document, decision.outline, decision.line
    # With it go a comment on the line above, and the first line of the block that it heads.
    first = opener if outline.code(opener - 1) else opener - 1
    last = min(decision.last + 1, decision.end)
    yield document.lines(first, last)
    yield " ".join(re.findall(r"__builtin_amdgcn_\w+", document.lines(last, decision.end)))
    yield from map(outline.code, decision.headers)
    yield document.inner.rpartition("/")[2]
