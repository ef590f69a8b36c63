"""How one build fares on one GPU. It is the verdict on that build, so `support` always agrees."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal

from gfxctl.data.builds import Build, Package
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import PACKAGES, YES, Os
from gfxctl.data.reasons import ReasonParts, said, worded
from gfxctl.target import Target
from gfxctl.verdicts.claims import Claim
from gfxctl.verdicts.installs.commands import install_of
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions, rocm_of
from gfxctl.version import Version

Standing = Literal["official", "published", "nightly", "broken", "none"]

BEST_FIRST: tuple[Standing, ...] = ("official", "published", "nightly", "broken", "none")
USABLE = BEST_FIRST[:3]
_OFFICIAL = Question("official")
_NOT_EVERY = "Not every product with this target is listed: name yours to be sure."
ONLY_PUBLISHED = "It is only published: gfxctl knows of nobody who has tested or supports it."


@dataclass(frozen=True)
class TargetStanding:
    target: str
    products: tuple[str, ...]  # those that were named or detected
    standing: Standing
    reason: str
    sources: tuple[str, ...]
    # Its device package is only inferred to be on the index.
    is_unseen: bool = field(default=False, metadata={"json": False})

    def seen(self) -> "TargetStanding":
        """Once the index has shown its packages."""
        reason = f"{self.reason} The index does have them." if self.is_unseen else self.reason
        return replace(self, reason=reason, is_unseen=False)


class Standings:
    """Keeps what it works out, so ask one of these about many GPUs."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._at = cache(partial(Resolver, catalog))
        self._known: dict[tuple[object, ...], TargetStanding | None] = {}

    def of(self, package: Package, build: Build, os: Os, target: Target) -> TargetStanding | None:
        """None where nothing shows that the build has the target."""
        key = (id(build), os, target.processor, target.products)  # the catalog keeps the build
        if key not in self._known:
            self._known[key] = None if target.is_generic else self._of(package, build, os, target)
        return self._known[key]

    def _of(self, package: Package, build: Build, os: Os, target: Target) -> TargetStanding | None:
        channel, (resolver, question) = build.channel, self._asking(package, build, os)
        claim = resolver.claim(question, target)
        is_broken = any(each.stops_use_everywhere for each in claim.defects)
        if not (claim.status == "supported" or is_broken):
            return None
        name, lookup = target.processor, resolver.lookup(question)
        told, listing = lookup.claim(name), lookup.listing(name)
        is_unseen = False
        if channel.has_devices:
            devices = resolver.lookup(Question(PACKAGES, channel=channel.name))
            seen = devices.listing(name)
            is_unseen = seen is not None and seen.basis == "inferred" and not seen.documented
            if package.name != "rocm" and listing and not listing.status_of(name):
                told = told.adding(devices.claim(name).why, devices.claim(name).sources)
        standing: Standing = "nightly" if channel.nightly else "published"
        if is_broken:
            standing = "broken"
        elif listing and listing.documented:
            # An install page names targets, but AMD supports products, each on some systems.
            official = resolver.claim(_OFFICIAL, target)
            told = told.adding(official.why, official.sources)
            if official.status == "supported" and official.basis != "assumed":
                standing = "official"
                told = told.adding(self._caveats(resolver, target, official))
        told = told._replace(defects=claim.defects).in_full()
        reason = worded(told.why, name)
        return TargetStanding(name, target.products, standing, reason, told.sources, is_unseen)

    def _asking(self, package: Package, build: Build, os: Os) -> tuple[Resolver, Question]:
        pytorch = build.version if package.name == "pytorch" else None
        resolver = self._at(Versions(rocm_of(self._catalog, build), pytorch, os=os))
        version = None if package.name in ("rocm", "pytorch") else build.version
        return resolver, Question(package.file.component, version, channel=build.channel.name)

    def on_index(
        self, package: Package, build: Build, os: Os, target: Target
    ) -> TargetStanding | None:
        """For a build that the index has, along with its device packages, but the data lacks."""
        (resolver, question), name = self._asking(package, build, os), target.processor
        told = resolver.lookup(question).claim(name)
        is_reached = os != "wsl" or resolver.claim(Question(PACKAGES), target).status in YES
        is_vetoed = told.basis == "override" and told.status == "unsupported"
        if target.is_generic or is_vetoed or not is_reached:
            return None
        if package.name in ("rocm", "pytorch") and build.channel.has_devices:
            why = said("The index has this build, with device packages for {target}.")
        elif told.status == "unsupported" or not (
            why := self._by_earlier(package, build, os, target)
        ):
            return None
        sources = (install_of(build, os, ()).index_url,)
        claim = Claim("supported", "measured", why + said(ONLY_PUBLISHED), sources)
        claim = claim.with_defects(resolver.scope(question).all_defects(name)).in_full()
        standing: Standing = "nightly" if build.channel.nightly else "published"
        standing = standing if claim.status == "supported" else "broken"
        reason = worded(claim.why, name)
        return TargetStanding(name, target.products, standing, reason, claim.sources)

    def _by_earlier(self, package: Package, build: Build, os: Os, target: Target) -> ReasonParts:
        """Why a build with one wheel for all GPUs may have this one, going by the build before."""
        own = (b for b in package.builds if b.channel is build.channel and b.row.python)
        earlier = (b for b in own if b.version <= build.version and b.rocm <= build.rocm)
        last = max(earlier, key=lambda each: (each.version, each.rocm), default=None)
        if last is None or os not in last.row.oses:
            return ()
        why = said("The index does not show which GPUs this build's own wheels have code for.")
        if self.of(package, last, os, target):
            return why + said("{} has {target}.", package.label(last))
        if build.channel.has_devices:
            return why + said("It has ROCm's device package for {target}.")
        return ()

    def _caveats(self, resolver: Resolver, target: Target, official: Claim) -> ReasonParts:
        words = () if official.basis == "cited" else said("AMD's support is {}.", official.basis)
        if not target.products:
            every = replace(target, products=self._catalog.products.get(target.processor, ()))
            if resolver.claim(_OFFICIAL, every).status != "supported":
                words += said(_NOT_EVERY)
        return words

    def resolver(self, os: Os, rocm: Version | None) -> Resolver:
        """At that ROCm, or at the newest."""
        return self._at(Versions(rocm or self._catalog.releases("rocm").newest, os=os))

    def overruled(self, package: Package, builds: Iterable[Build], os: Os, target: Target) -> str:
        """The reason of the config's override that keeps the target from one of the builds."""
        for build in builds if self._catalog.additions.overrides else ():
            resolver, question = self._asking(package, build, os)
            claim = resolver.claim(question, target)
            if claim.basis == "override" and claim.status != "supported":
                return worded(claim.in_full().why, target.processor)
        return ""

    def of_source(self, package: Package, os: Os, target: Target, rocm: Version | None) -> str:
        """A word on a build from source, for a GPU that no wheel is known to have."""
        name = package.file.component
        if self._catalog.component(name).channel:
            return ""
        status = self.resolver(os, rocm).claim(Question(name), target).status
        words = f" Built from source, it is {status}: see `gfxctl support --for {name}`."
        return words if status in YES else ""
