"""The one place that answers whether a target has a component."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import (
    COMPILER,
    HARDWARE,
    PACKAGES,
    Component,
    KnownDefect,
    Measurement,
    Verdict,
)
from gfxctl.data.reasons import said, worded
from gfxctl.errors import Caution, Warn
from gfxctl.target import Target
from gfxctl.verdicts.claims import Claim, deciding
from gfxctl.verdicts.defects import defects_of
from gfxctl.verdicts.lookup import Lookup
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.releases import ReleaseChooser
from gfxctl.verdicts.scope import Scope
from gfxctl.verdicts.versions import Axis, Versions
from gfxctl.version import Version


def _ignore(*_: object) -> None:
    pass


class Resolver:
    """Answers at one set of versions. `rely_on` hears of each version that an answer turns on."""

    def __init__(
        self,
        catalog: Catalog,
        versions: Versions,
        warn: Warn = _ignore,
        measurements: Mapping[str, Measurement] | None = None,
        rely_on: Callable[[Axis], None] = _ignore,
    ) -> None:
        self._catalog, self._versions, self._warn = catalog, versions, warn
        self._measurements, self._rely_on = measurements or {}, rely_on
        self._chooser = ReleaseChooser(catalog, versions, warn, rely_on)
        self._asked: dict[tuple[Question, bool], Scope] = {}
        self._scopes: dict[tuple[object, ...], Scope] = {}
        self._counterparts: dict[tuple[str, bool], Scope] = {}
        self._others: dict[tuple[Versions, Warn], Resolver] = {}
        self._warned: set[tuple[KnownDefect, str]] = set()

    def axis(self, question: Question) -> str:
        """The project whose version decides the answer, or HARDWARE for none."""
        is_component = question.kind == "component"
        return self._catalog.component(question.name).axis if is_component else HARDWARE

    def verdict(self, question: Question, target: Target, *, in_pytorch: bool = False) -> Verdict:
        """The answer for the processor. `in_pytorch` asks at the ROCm that PyTorch uses."""
        if question.kind != "component":
            from gfxctl.verdicts.builtins import builtin_verdict, caveats

            self._warn(*caveats(question.name, target))
            return builtin_verdict(question.name, target, self._catalog)
        scope = self.scope(question, in_pytorch)
        claim = self.claim(question, target, in_pytorch)
        self._warn_of_defects(claim, question.name, target)
        is_installed = claim.basis == "measured" and scope.is_local(claim)
        if scope.component.axis == "rocm" and not in_pytorch and not is_installed:
            claim = self._with_later_patch(question, scope, target, claim)
        return self._verdict(scope, target, claim)

    def claim(self, question: Question, target: Target, in_pytorch: bool = False) -> Claim:
        """A component's verdict before it is put into words, and without its warnings."""
        scope = self.scope(question, in_pytorch)
        claim, component = scope.claim(target), scope.component
        if target.products:
            claim = deciding([scope.lookup.product_claim(each, claim) for each in target.products])
        if component.counterpart is None or scope.is_local(claim):
            return claim
        name, words = component.counterpart
        is_packaged = claim.status == "supported" and PACKAGES in component.requires
        if is_packaged or name in self._catalog.additions.components:
            return claim  # what AMD has built can be built
        # Where AMD's packages and the source differ, the reason names the other.
        other = self._counterpart(name, in_pytorch).from_data(target)
        if other.status == claim.status or other.basis == "none":
            return claim
        return claim.adding(said("{} it is {}: see {}.", words, other.status, name))

    def _counterpart(self, name: str, in_pytorch: bool) -> Scope:
        """No answer rests on it, so it warns of nothing."""
        if (key := (name, in_pytorch)) not in self._counterparts:
            self._counterparts[key] = self._scope(self._catalog.component(name), None, in_pytorch)
        return self._counterparts[key]

    def lookup(self, question: Question, in_pytorch: bool = False) -> Lookup:
        return self.scope(question, in_pytorch).lookup

    def likeness(self, question: Question) -> Hashable:
        """A key that two releases share if their verdicts differ only in the release's name."""
        other = (scope := self.scope(question)).component.counterpart
        return scope.likeness, other and self._counterpart(other.component, False).likeness

    def _warn_of_defects(self, claim: Claim, name: str, target: Target) -> None:
        """The status shows one that stops use, and only the machine can tell of some others."""
        for defect in claim.defects:
            if defect.stops_use or defect.depends_on or (defect, target.processor) in self._warned:
                continue
            self._warned.add((defect, target.processor))
            words, hint = f"a known defect in {name}: {defect.problem}", defect.workaround
            self._warn(Caution("known-defect", str(target), f"has {words}", f"have {words}", hint))

    def _with_later_patch(
        self, question: Question, scope: Scope, target: Target, claim: Claim
    ) -> Claim:
        """People write 6.4 for any 6.4.x, and it is read as 6.4.0."""
        rocm = self._versions.rocm
        if rocm.patch or self._versions.rocm_origin != "asked" or self._warn is _ignore:
            return claim
        for later in self._later_patches(scope, bool(target.products)):
            status = self.at(self._versions._replace(rocm=later)).claim(question, target).status
            if status != claim.status:
                words = f"another answer at ROCm {later}, where {question.name} is {status}."
                hint = f"If that is your release, pass --rocm {later}."
                self._warn(
                    Caution("later-patch", str(target), f"gets {words}", f"get {words}", hint)
                )
                return claim.adding(said("At ROCm {} it is {}.", later, status))
        return claim

    def _later_patches(self, scope: Scope, all_of_them: bool) -> list[Version]:
        """Those at or after which something in the data changes."""
        rocm, names = self._versions.rocm, {each.component.name for each in scope.parts}
        ranges = [each for part in scope.parts for each in part.lookup.ranges]
        for defect in self._catalog.defects:
            if defect.stops_use and names.intersection(defect.components):
                ranges += defect.rocm
        bounds = (each for pair in ranges for each in pair if each and each > rocm)
        first = min(bounds, default=rocm)
        later = self._catalog.releases("rocm").later_patches(rocm)
        return [each for each in later if all_of_them or each >= first]

    def spelling_refusal(self, question: Question, target: Target) -> Verdict | None:
        """Why the component's build would not take the target as it is spelt, if so."""
        if question.kind != "component":
            return None
        scope = self.scope(question)
        spelling = scope.lookup.spelling
        if spelling is None or spelling.takes(target) or question.name in self._measurements:
            return None
        instead = target.processor
        if not spelling.takes(Target(instead)):
            processor = self._catalog.processors.get(instead)
            instead = ";".join(processor.members) if processor else "the processors that it covers"
        wording = "{} does not take this spelling: {} {}. Use {}."
        why = said(wording, scope.component.title, target, spelling.effect, instead)
        claim = Claim("unsupported", scope.lookup.basis, why, spelling.sources)
        return self._verdict(scope, target, claim)

    def _verdict(self, scope: Scope, target: Target, claim: Claim) -> Verdict:
        component, version = scope.component, scope.release.version
        name = str(self._catalog.releases(component.axis).name(version)) if version else None
        status, basis, why, sources, defects = claim.in_full()
        reason = worded(why, target.processor)
        return Verdict(
            str(target), component.name, name, status, basis, reason, sources, defects, why
        )

    def at(self, versions: Versions, warn: Warn = _ignore) -> Resolver:
        """A resolver for other versions, from the data alone. It is kept for the next call."""
        if (versions, warn) not in self._others:
            self._others[versions, warn] = Resolver(self._catalog, versions, warn)
        return self._others[versions, warn]

    def scope(self, question: Question, in_pytorch: bool = False) -> Scope:
        """The component at the versions that its verdicts are for."""
        if (scope := self._asked.get((question, in_pytorch))) is None:
            component, resolver = self._catalog.component(question.name), self
            if question.channel:
                component = self._catalog.in_channel(component, question.channel)
            if paired := self._chooser.own_versions(component, question.version):
                resolver = self.at(paired, self._warn)
            scope = resolver._scope(component, question.version, in_pytorch)
            self._asked[question, in_pytorch] = scope
            for part in scope.parts:
                if part.release.version and part.lookup.is_unread:
                    self._chooser.warn_assumed(part.component.axis, part.release.version)
        return scope

    def _scope(
        self, component: Component, version: Version | None, in_pytorch: bool, channel: str = ""
    ) -> Scope:
        """`channel` is that of the build that this is part of: a nightly has nightly packages."""
        catalog, is_added = self._catalog, self._catalog.is_added(component)
        in_pytorch = in_pytorch or component.axis == "pytorch"
        channel = channel or self._chooser.channel(component, version)
        key = (component.name, is_added, version, in_pytorch, channel)
        if key in self._scopes:
            return self._scopes[key]
        if component.channel and channel in catalog.package(component.axis).file.channels:
            component = catalog.in_channel(component, channel)
        rocm = partial(self._chooser.rocm, in_pytorch)
        release = self._chooser.release(component, version, in_pytorch)
        compiler = partial(self.lookup, Question(COMPILER), in_pytorch)
        lookup = Lookup(catalog, component, release.version, rocm, self._versions.os, compiler)

        def part(name: str) -> Scope:
            if is_added:  # what it requires is answered as if it had been asked about
                return self.scope(Question(name), in_pytorch)
            return self._scope(catalog.required(name, component), None, in_pytorch, channel)

        needs, uses = list(map(part, lookup.requires)), list(map(part, component.uses))
        known = defects_of(catalog, component, release.version, rocm, self._versions.os)
        measurement = self._measurements.get(component.name)
        scope = Scope(
            component, release, lookup, known, needs, uses, is_added, measurement, self._warn
        )
        return self._scopes.setdefault(key, scope)
