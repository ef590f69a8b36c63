"""One component at the versions that decide it: its own lists, and all that counts beside them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from gfxctl.data.model import PACKAGES, YES, Component, KnownDefect, Measurement, Status
from gfxctl.data.reasons import quoting, said
from gfxctl.errors import Notice, Warn
from gfxctl.target import Target
from gfxctl.verdicts.claims import Claim, deciding
from gfxctl.verdicts.lookup import Lookup
from gfxctl.version import Version

_LONG_REASON = 5  # sentences


class Release(NamedTuple):
    """The version of a component that an answer is for."""

    version: Version | None = None
    choice: Claim | None = None  # how it was chosen, if nobody asked for it
    pair: Claim | None = None  # whether it is built for this ROCm
    instead: Claim | None = None  # the answer for every target, where the lists do not apply


class Scope:
    """Targets whose claims have the same parts get the same claim, which is put together once."""

    def __init__(
        self,
        component: Component,
        release: Release,
        lookup: Lookup,
        defects: Mapping[KnownDefect, tuple[str, ...]],
        needs: Sequence["Scope"],
        uses: Sequence["Scope"],
        is_added: bool,
        measurement: Measurement | None,
        warn: Warn,
    ) -> None:
        self.component, self.release, self.lookup = component, release, lookup
        self._defects, self._needs, self._uses = defects, needs, uses
        self._is_added, self._measurement, self._warn = is_added, measurement, warn
        self._by_target: dict[tuple[str, bool | None, bool | None], Claim] = {}
        self._by_parts: dict[tuple[int, ...], Claim] = {}
        self.claim = cache(self._from_measurement) if measurement else self.from_data

    @cached_property
    def likeness(self) -> Hashable:
        """All that its claims are made from, but the name of its release."""
        others = tuple(each.likeness for each in (*self._needs, *self._uses))
        return self.lookup.likeness, self.release[1:], tuple(self._defects), others

    @cached_property
    def parts(self) -> list["Scope"]:
        """It, and all that it rests on."""
        others = (part for each in (*self._needs, *self._uses) for part in each.parts)
        return [self, *dict.fromkeys(others)]

    def all_defects(self, name: str) -> Iterable[KnownDefect]:
        """The processor's defects here, and those in its parts that hold on every machine."""
        return dict.fromkeys(
            defect
            for part in self.parts
            for defect, names in part._defects.items()
            if (not names or name in names) and (part is self or not defect.depends_on)
        )

    def is_local(self, claim: Claim) -> bool:
        """Whether the project's config or the installed files say it, and not the data."""
        return claim.basis == "override" or (claim.basis == "measured" and bool(self._measurement))

    def _from_measurement(self, target: Target) -> Claim:
        seen = self._measurement and self._measurement(target)
        return self._measured(target, *seen) if seen else self.from_data(target)

    def from_data(self, target: Target) -> Claim:
        name = target.processor
        if claim := self._by_target.get(spelling := (name, target.sramecc, target.xnack)):
            return claim
        parts: list[Any] = [self.lookup.claim(name)]
        for each in self._needs:
            parts.append(each.claim(target))
        for each in self._uses:
            parts.append(each.from_data(target))
        for defect, names in self._defects.items():
            if not names or name in names:
                parts.append(defect)
        # The lookup and the other scopes keep their claims, so no id is ever used again.
        if (claim := self._by_parts.get(key := tuple(map(id, parts)))) is None:
            claim = self._by_parts[key] = self._combined(*parts)
        self._by_target[spelling] = claim
        return claim

    def _combined(self, own: Claim, *others: Any) -> Claim:
        count, end = len(self._needs), len(self._needs) + len(self._uses)
        needed, used, defects = others[:count], others[count:end], others[end:]
        needs = list(zip(self._needs, needed, strict=True))
        if own.basis == "override" and not self._is_added:
            # It speaks of the project's own copy of the library, whatever AMD publishes.
            needs = [(scope, each) for scope, each in needs if scope.component.name != PACKAGES]
            return self._needing(own, needs)
        if own.basis != "override":
            own = self._at_release(own).with_defects(defects)
        claim = self._needing(own, needs)
        for scope, library in zip(self._uses, used, strict=True):
            claim = _using(claim, scope.component.name, library)
        return claim

    def _at_release(self, own: Claim) -> Claim:
        _, choice, pair, instead = self.release
        own = instead or own
        # The lists of a package that was read hold only for the ROCm that it is for.
        is_unbuilt = pair and pair.status != "supported" and self.lookup.is_for_other_rocm
        if pair and (own.status in YES or is_unbuilt):
            if pair.status != "supported":
                return pair
            own = own.no_firmer_than(pair.basis).adding(pair.why, pair.sources)
        if choice and own.basis != "none":
            own = own.no_firmer_than(choice.basis).adding(choice.why, choice.sources)
        return own

    def _measured(self, target: Target, status: Status, reason: str) -> Claim:
        claim, listed = Claim(status, "measured", quoting(reason)), self.from_data(target)
        if (status, listed.status) == ("supported", "experimental"):  # files cannot show that
            claim = claim._replace(status="experimental").adding(listed.why, listed.sources)
        elif listed.status != status:
            # A project's veto stands, since kernels that are there can still be broken.
            if listed.basis == "override" and deciding([claim, listed]) is listed:
                return listed.adding(said("Measured, it is {}: {}", status, reason))
            differs = said("This differs from the data, which says {}:", listed.status)
            claim = claim.adding(differs + listed.why, listed.sources)
            message = (
                f"{self.component.name} on {target} is measured as {status}, where the data says "
                f"{listed.status}."
            )
            self._warn(Notice("measured-differs", message))
        # Kernels that exist were compiled, whatever the data says of the compiler.
        needs = [(each, each.claim(target)) for each in self._needs if each._measurement]
        return self._needing(claim.with_defects(listed.defects), needs)

    def _as_needed(self, claim: Claim) -> Claim:
        name = self.component.name
        # A config's components can require each other so that reasons would double at each step.
        if self._is_added and len(claim.why) > _LONG_REASON:
            return claim._replace(why=said("It needs {}, which is {}.", name, claim.status))
        return claim.before(said("It needs {}:", name))

    def _needing(self, own: Claim, needs: Sequence[tuple["Scope", Claim]]) -> Claim:
        winner = deciding([own, *(claim for _, claim in needs)])
        if winner.status != own.status:
            answer = next(scope._as_needed(claim) for scope, claim in needs if claim is winner)
            if own.basis == "override":
                words = said("The override on {} does not lift that.", self.component.name)
                answer = answer.adding(words)
        elif own.status == "unknown":
            return own
        else:
            answer = Claim(own.status, winner.basis, *own[2:])
            for scope, claim in needs:
                is_telling = scope.release.choice or scope.is_local(claim)
                decides = claim is winner or claim.status == "unsupported"
                if decides or (is_telling and own.status in YES):
                    answer = answer.adding(scope._as_needed(claim).why, claim.sources)
        inherited = [each for _, claim in needs for each in claim.defects if not each.depends_on]
        return answer.with_defects((*own.defects, *inherited))


def _using(claim: Claim, name: str, library: Claim) -> Claim:
    """A program's own kernels are of little use without those of the libraries that it calls."""
    if claim.status not in YES or claim.basis == "override":
        return claim
    if library.status == "unknown":
        words = said("But it runs on {}, which is unknown:", name) + library.why
        return Claim("unknown", library.basis, *claim.adding(words, library.sources)[2:])
    if library.status != "supported" and claim.status == "supported":
        words = said("But it runs on {}, which is {}:", name, library.status)
        claim = claim._replace(status="experimental").adding(words + library.why, library.sources)
        claim = claim.no_firmer_than(library.basis)
    return claim.with_defects(each for each in library.defects if not each.depends_on)
