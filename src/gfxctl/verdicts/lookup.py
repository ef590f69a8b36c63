"""What one component's own lists say of a processor, before anything else counts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import filterfalse

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import (
    FIRM,
    HARDWARE,
    OS_TITLES,
    PACKAGES,
    WORST_FIRST,
    Basis,
    Component,
    Os,
    Rule,
    Span,
    Spelling,
    Status,
)
from gfxctl.data.reasons import quoting, said
from gfxctl.verdicts.claims import Claim, deciding, unknown
from gfxctl.version import Range, Version

_LISTED: dict[Status, str] = {
    "supported": "{Target} is in {}",
    "experimental": "{Target} is experimental in {}",
    "unsupported": "{Target} is ruled out by {}",
    "unknown": "{Target} is not settled by {}",
}
_UNLISTED: dict[Status, str] = {
    "supported": "{Target} is allowed by {}",
    "experimental": "{Target} is allowed, as experimental, by {}",
    "unsupported": "{Target} is not in {}",
    "unknown": "{Target} is neither in nor ruled out by {}",
}
_NOT_IN_DATA = unknown("{Target} is not in gfxctl's data.")
_FROM_CONFIG = unknown("{Target} comes from the project's config, and no override settles this.")
_UNCHECKED = unknown("{Target} joined gfxctl's data after this was last checked.")


def _unchecked(span: Span) -> Span:
    """A written span, at a release that came out after it was written."""
    return span._replace(basis="inferred", complete=False, documented=False)


class Lookup:
    """One component at one version on one OS. `rocm` is called only if the answer depends on it."""

    def __init__(
        self,
        catalog: Catalog,
        component: Component,
        version: Version | None,
        rocm: Callable[[], Version],
        os: Os,
        compiler: Callable[[], Lookup],
    ) -> None:
        self._catalog, self._component, self._rocm = catalog, component, rocm
        self._compiler = compiler
        # The written lists are those of `stand_in`, and the observed ones those of `_release`.
        self._version = self._release = self.stand_in = version
        self._is_unchecked = False
        self._claims: dict[str, Claim] = {}
        self._overrides = catalog.additions.overrides.get(component.name, ())
        is_added = catalog.is_added(component)
        self._lists_generics = component.lists_generics or (
            component.axis == HARDWARE and not is_added
        )
        # On WSL, a component without lists for it starts from those for Linux.
        has_own = component.channel or any(os in span.oses for span in component.spans)
        self._asked_os = os
        self._os: Os = "linux" if os == "wsl" and not has_own else os
        self._at, self._label = "", ("", "", "")  # the words for the release, and their values
        self._every_span = component.spans_on(self._os)
        if version:
            releases = catalog.releases(component.axis)
            self._at = "{} {}{}"
            on = f" on {OS_TITLES[os]}" if self._os != "linux" else ""
            self._label = (releases.title, releases.name(version), on)
            if not is_added:
                checked = [s.versions for s in component.spans if not s.is_observed]
                checked += [s.versions for s in self._every_span if s.is_observed and s.others]
                self.stand_in = releases.stand_in(version, checked)
                self._release = releases.stand_in(version)
                self._is_unchecked = self.stand_in in releases.observed
        self.is_assumed = self.stand_in not in (None, version)
        self._spans = self._that_hold(self._every_span)
        # The spans before this one each settle some targets, and it settles the rest.
        self._span = next((span for span in self._spans if span.others), None)
        self._outranked: list[Span] = []
        if self._span and self._span.is_observed:
            end = self._spans.index(self._span) + 1
            self._spans, self._outranked = self._spans[:end], self._spans[end:]

    def _that_hold(self, spans: Sequence[Span]) -> list[Span]:
        """Those of the release itself come before those that are carried over to it."""
        here = [span for span in spans if span.versions.holds(self.stand_in)]
        if self._release != self.stand_in:
            here = [*filter(self._is_own, spans), *filterfalse(self._is_own, here)]
        here = [span for span in here if span.rocm == Range() or span.rocm.holds(self._rocm())]
        for note in self._component.notes:
            if self._os in note.oses and note.versions.holds(self.stand_in):
                here = list(map(note.added_to, here))
        return [s if s.is_observed or not self._is_unchecked else _unchecked(s) for s in here]

    def _is_own(self, span: Span) -> bool:
        return span.is_observed and span.versions.holds(self._release)

    @property
    def is_for_other_rocm(self) -> bool:
        """Whether the release has lists, but only those of its builds for another ROCm."""
        return not self._spans and any(s.versions.holds(self.stand_in) for s in self._every_span)

    @property
    def is_unread(self) -> bool:
        """Whether every answer is assumed from an earlier release."""
        is_read = self._release == self._version and any(map(self._is_own, self._spans))
        return self.is_assumed and not is_read

    @property
    def basis(self) -> Basis:
        """How firmly the data knows this version."""
        return "assumed" if self.is_assumed else self._span.basis if self._span else "inferred"

    @property
    def requires(self) -> tuple[str, ...]:
        """The components that it needs. To run on WSL, it also needs AMD's packages for WSL."""
        span, component = self._span, self._component
        names = span.requires if span and span.requires is not None else component.requires
        runs = self._os != self._asked_os and self._version and component.wsl == "runs"
        return (*names, PACKAGES) if runs and PACKAGES not in (component.name, *names) else names

    @property
    def spelling(self) -> Spelling | None:
        return next((s for s in self._component.spellings if s.versions.holds(self.stand_in)), None)

    @property
    def ranges(self) -> list[Range]:
        """Those of all the lists and rules that its claims may come from."""
        ranges = [each.versions for each in self._every_span]
        ranges += [each.versions for each in self._component.exceptions if self._os in each.oses]
        ranges += [each.versions for each in self._component.notes]
        ranges += [each.versions for each in self._overrides]
        return ranges + self._linux.ranges if self._os == "wsl" else ranges

    @property
    def likeness(self) -> Hashable:
        """Which parts of the data hold. Only the lists of other projects have floors for ROCm."""
        products = (each.versions for each in self._catalog.by_product(self._component.name))
        rocm = None if self._component.axis in ("rocm", HARDWARE) else self._rocm()
        holding = [each.holds(self.stand_in) for each in (*self.ranges, *products)]
        is_named = self.is_assumed or (self._version and self._version.line)
        return rocm, is_named and self._version, self._is_unchecked, *holding

    def listing(self, name: str) -> Span | None:
        """The span that settles the target, with `documented` from those that it outranks."""
        span = next((span for span in self._spans if span.status_of(name)), self._span)
        if span and any(each.documented and name in each.supported for each in self._outranked):
            return span._replace(documented=True)
        return span

    def claim(self, name: str) -> Claim:
        if (claim := self._claims.get(name)) is None:
            claim = self._new_claim(name)
            is_open = claim.status == "unknown" or claim.basis == "assumed"
            if self._os == "wsl" and is_open and claim.basis != "override":
                on_linux = self._linux.claim(name)  # WSL takes Linux's packages, and has no more
                claim = on_linux if on_linux.status == "unsupported" else claim
            self._claims[name] = claim
        return claim

    @cached_property
    def _linux(self) -> Lookup:
        same = self._catalog, self._component, self._version, self._rocm
        return Lookup(*same, "linux", self._compiler)

    def _new_claim(self, name: str) -> Claim:
        for rule in reversed(self._overrides):
            if name in rule.targets and self._is_in_force(rule):
                return Claim(rule.status, "override", quoting(rule.reason))
        if (processor := self._catalog.processors.get(name)) is None:
            return _NOT_IN_DATA
        if not (self._spans or self._named or self._overrides):
            return self._others
        is_hardware = self._component.axis == HARDWARE
        if processor.members and not self._lists_generics:
            return self._of_worst(processor.members, is_hardware)
        if named := self._named.get(name):
            return self._floored(*named) if named[1] else named[0]
        if processor.variant_of:
            return self._of_variant(processor.variant_of, is_hardware)
        return self._of_unnamed(name)

    def _is_in_force(self, override: Rule) -> bool:
        is_here = self._os in override.oses or self._asked_os in override.oses
        return is_here and override.versions.holds(self._version)

    def _of_variant(self, base: str, is_hardware: bool) -> Claim:
        """A variant has the hardware of its base, but a build may not know its name."""
        if (claim := self.claim(base)).status == "unsupported" or is_hardware:
            return claim.about(base).before(said("{Target} is a variant of {}.", base))
        return unknown("No source says whether {} takes the name {target}.", self._component.title)

    def _of_unnamed(self, name: str) -> Claim:
        """What a list says of all the others holds only for a target that it could have named."""
        if (span := self._span) and span.basis != "override":
            if name not in self._catalog.shipped_processors:
                return _FROM_CONFIG
            if not (name in self._catalog.checked or (span.complete and self.basis in FIRM)):
                return _UNCHECKED
        return self._floored(self._others, span.rocm_floors.get(name)) if span else self._others

    def product_claim(self, product: str, of_target: Claim) -> Claim:
        """Where support is granted product by product, a yes for the target is not enough."""
        lists = self._catalog.by_product(self._component.name)
        if not lists or of_target.status in WORST_FIRST[:2] or of_target.basis == "override":
            return of_target
        spans = self._that_hold([span for span in lists if self._os in span.oses])
        if not spans:
            wording = f"gfxctl does not know which products are listed for {self._at}. By target:"
            return unknown(wording, *self._label).adding(of_target.why, of_target.sources)
        listed = spans[0].status_of(product)
        status = listed or spans[0].others or "unknown"
        claim = self._from_span(spans[0], status, _LISTED if listed else _UNLISTED).about(product)
        if claim.status == of_target.status:
            return claim.no_firmer_than(of_target.basis)
        return claim.adding(said("Other products with the same target are listed."))

    def _of_worst(self, members: Sequence[str], is_hardware: bool) -> Claim:
        """A generic target gains members over time; those newer than this ROCm do not count."""
        compiler = None if is_hardware else self._compiler()
        known = [m for m in members if not compiler or compiler.claim(m).status == "supported"]
        claims = {name: self.claim(name) for name in known or members}
        worst = deciding(list(claims.values()))
        name = next(name for name, claim in claims.items() if claim is worst)
        return worst.about(name).before(said("{Target} gets the verdict of its worst member."))

    @cached_property
    def _named(self) -> dict[str, tuple[Claim, Version | None]]:
        """The claim, and the least ROCm that it needs, of each target that the data names."""
        named: dict[str, tuple[Claim, Version | None]] = {}
        for span in reversed(self._spans):
            for status in reversed(WORST_FIRST):
                if names := getattr(span, status):
                    claim = self._from_span(span, status, _LISTED)
                    named |= {name: (claim, span.rocm_floors.get(name)) for name in names}
        is_measured = any(span.basis == "measured" for span in self._spans)
        for rule in reversed(self._component.exceptions):
            # Only a standing exclusion speaks for versions that no span covers.
            stands = rule.status == "unsupported" and rule.versions == Range()
            is_here = self._os in rule.oses and rule.versions.holds(self.stand_in)
            if is_here and (self._span or stands):
                claim = Claim(rule.status, rule.basis, said(rule.reason), rule.sources)
                claim = claim if self._span else claim.no_firmer_than("inferred")
                claim = self._carried(claim, self.stand_in)
                names = [n for n in rule.targets if not (is_measured and self._gives_way(rule, n))]
                named |= dict.fromkeys(names, (claim, rule.rocm_floor))
        return named

    def _gives_way(self, rule: Rule, name: str) -> bool:
        """A measured list outranks an exception if that is a guess, or if the list says no."""
        if (span := self.listing(name)) is None or span.basis != "measured":
            return False
        is_guess = rule.status == "unknown" or rule.basis == "inferred" or self.is_assumed
        return is_guess or (span.status_of(name) or span.others) == "unsupported"

    @cached_property
    def _others(self) -> Claim:
        if (span := self._span) and span.others:
            return self._from_span(span, span.others, _UNLISTED)
        at = f" at {self._at}" if self._at else ""
        claim = unknown(f"gfxctl has no data on {{}}{at}.", self._component.title, *self._label)
        if (version := self._version) and version.line:
            words = said("--pytorch {}.{} answers for the upstream release.", *version.series)
            return claim.adding(words)
        return claim

    def _from_span(self, span: Span, status: Status, wordings: dict[Status, str]) -> Claim:
        at = f" ({self._at})." if self._at else "."
        why = said(wordings[status] + at, span.list_name, *self._label) + quoting(span.note)
        if status == "experimental":
            why += quoting(span.experimental_note)
        release = self._release if self._is_own(span) else self.stand_in
        return self._carried(Claim(status, span.basis, why, span.sources), release)

    def _floored(self, claim: Claim, floor: Version | None) -> Claim:
        if floor is None or claim.status == "unsupported" or self._rocm() >= floor:
            return claim
        wording = "{} ({} {}{}) takes {target} only with ROCm {} or later, and this is ROCm {}."
        why = said(wording, self._component.title, *self._label, floor, self._rocm())
        return self._carried(claim._replace(status="unsupported", why=why), self.stand_in)

    def _carried(self, claim: Claim, release: Version | None) -> Claim:
        """What is said of this version and OS, given what the data says of `release`."""
        is_untried = self._component.wsl == "unknown" and self._os != self._asked_os
        if is_untried and claim.status != "unsupported":
            words = "No source says that {} runs on WSL. On Linux:"
            return unknown(words, self._component.title).adding(claim.why, claim.sources)
        if release is None or release == self._version:
            return claim
        last = self._catalog.releases(self._component.axis).label(release)
        return claim.no_firmer_than("assumed").adding(said("This is assumed from {}.", last))
