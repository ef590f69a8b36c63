"""Claims about a target, and how several of them make one answer.

A claim does not name its target, so all the targets that fare alike share one.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gfxctl.data.model import WORST_FIRST, YES, Basis, KnownDefect, Status
from gfxctl.data.reasons import ReasonParts, Sentence, said

# How far each basis is from certain.
_DOUBT: dict[Basis, int] = {
    "measured": 0,
    "cited": 0,
    "inferred": 1,
    "assumed": 2,
    "override": 3,
    "none": 4,
}


class Claim(NamedTuple):
    status: Status
    basis: Basis
    why: ReasonParts
    sources: tuple[str, ...] = ()
    defects: tuple[KnownDefect, ...] = ()

    def before(self, words: ReasonParts) -> "Claim":
        return Claim(self.status, self.basis, words + self.why, self.sources, self.defects)

    def adding(self, words: ReasonParts, sources: tuple[str, ...] = ()) -> "Claim":
        why = self.why + words
        return Claim(self.status, self.basis, why, self.sources + sources, self.defects)

    def about(self, target: str) -> "Claim":
        """For use in the answer for another target."""
        why = [Sentence(wording, values, about or target) for wording, values, about in self.why]
        return Claim(self.status, self.basis, tuple(why), self.sources, self.defects)

    def with_defects(self, defects: Iterable[KnownDefect]) -> "Claim":
        """Caveats on a yes. One that stops ordinary use makes it experimental."""
        if self.status not in YES or not (new := [d for d in defects if d not in self.defects]):
            return self
        stops = any(each.stops_use_everywhere for each in new)
        status = "experimental" if stops else self.status
        return self._replace(status=status, defects=(*self.defects, *new))

    def no_firmer_than(self, basis: Basis) -> "Claim":
        is_firmer = _DOUBT[self.basis] < _DOUBT[basis]
        return Claim(self.status, basis, *self[2:]) if is_firmer else self

    def in_full(self) -> "Claim":
        """With its defects told at the end of the reason, and each source once."""
        claim = self
        for defect in self.defects:
            words = said("It has a known defect: {} {}", defect.problem, defect.workaround)
            claim = claim.adding(words, defect.sources)
        return Claim(*claim[:3], tuple(dict.fromkeys(claim.sources)), claim.defects)


def unknown(wording: str, *values: object) -> Claim:
    return Claim("unknown", "none", said(wording, *values))


def deciding(claims: Sequence[Claim]) -> Claim:
    """The claim that decides, when all must hold: the worst, and the first among equals.

    One firm no is enough, while a yes is only as firm as its weakest part.
    """
    status = min([claim.status for claim in claims], key=WORST_FIRST.index)
    worst = [claim for claim in claims if claim.status == status]
    if status == "unknown" or len(worst) == 1:
        return worst[0]
    pick = min if status == "unsupported" else max
    return pick(worst, key=lambda claim: _DOUBT[claim.basis])
