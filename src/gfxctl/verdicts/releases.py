"""Which release of a component an answer is for, and whether it is built for the ROCm in play."""

from collections.abc import Callable
from functools import cached_property

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE, YES, Component
from gfxctl.data.reasons import quoting, said
from gfxctl.errors import Default, Notice, Warn
from gfxctl.verdicts.claims import Claim, unknown
from gfxctl.verdicts.scope import Release
from gfxctl.verdicts.versions import (
    Axis,
    Versions,
    build_for,
    known_rocm,
    newest,
    pair_claim,
    publishers_builds,
    pytorch_for,
    rocm_for,
    rocm_of,
)
from gfxctl.version import Version

_NO_PAIR = "gfxctl has no data on which {} goes with {}."


class ReleaseChooser:
    """Chooses each component's release. `rely_on` is called with each version that it uses."""

    def __init__(
        self, catalog: Catalog, versions: Versions, warn: Warn, rely_on: Callable[[Axis], None]
    ) -> None:
        self._catalog, self._versions, self._warn, self._rely_on = catalog, versions, warn, rely_on
        self._os = versions.os

    def rocm(self, in_pytorch: bool = False) -> Version:
        own = self._versions.pytorch_rocm if in_pytorch else None
        self._rely_on("pytorch_rocm" if own else "rocm")
        return own or self._versions.rocm

    def _pytorch(self) -> Version:
        self._rely_on("pytorch")
        return self._versions.pytorch or self._default_pytorch

    @cached_property
    def _default_pytorch(self) -> Version:
        paired = pytorch_for(self._catalog, self._versions.rocm, self._os)
        return paired or self._catalog.releases("pytorch").newest

    def own_versions(self, component: Component, version: Version | None) -> Versions | None:
        """The publisher's own versions, if it lacks the run's ROCm and nobody asked for that."""
        catalog, versions, axis = self._catalog, self._versions, component.axis
        if versions.rocm_origin == "asked" or not catalog.is_paired(axis):
            return None
        package, channel = catalog.package(axis), component.channel
        if channel and package.file.channels[channel].brings_rocm:
            if versions.is_pair_built:
                return None
            own = [each for each in package.builds if each.channel.name == channel]
            of_release = package.builds_of(versions.pytorch, channel) if versions.pytorch else own
            if (build := newest(package, of_release, self._os)) is None:
                return None
            rocm, pytorch = rocm_of(catalog, build), versions.pytorch or build.version
            taken = f"{package.title} {pytorch} for ROCm {build.rocm_name}"
            taken = f"{build.channel.publisher}'s {taken}"
            if versions.pytorch:
                self._rely_on("pytorch")
        elif version and versions.rocm_origin == "default":
            rocm = rocm_for(catalog, version, self._os, axis, channel) or versions.rocm
            pytorch, label = None, package.releases.label(version)
            taken = f"ROCm {rocm}, the newest that {label} is built for"
        else:
            return None
        if rocm == versions.rocm:
            return None
        self._rely_on("os")
        message = f"{component.name} is answered for {taken}."
        self._warn(Notice("default-rocm", message, "Choose one with --rocm."))
        return Versions(rocm, pytorch, os=self._os)

    def channel(self, component: Component, version: Version | None) -> str:
        """The component's channel, or another of its publisher's if only that fits the ROCm."""
        if not (component.channel and version):
            return component.channel
        package = self._catalog.package(component.axis)
        builds = publishers_builds(package, version, self._os, component.channel)
        builds = [b for b in builds if b.version == version or b.channel.name == component.channel]
        fitting = (each.channel.name for each in builds if each.goes_with(self._versions.rocm))
        return next(fitting, component.channel)

    def release(self, component: Component, version: Version | None, in_pytorch: bool) -> Release:
        catalog, axis = self._catalog, component.axis
        if axis == HARDWARE:
            return Release()
        self._rely_on("os")
        if axis == "rocm":
            return Release(self.rocm(in_pytorch))
        if axis == "pytorch":
            if self._follows_publisher(component):
                return self._built(component)
            version = self._pytorch()
        elif version is None:
            has_pytorch = in_pytorch or self._versions.pytorch
            if catalog.releases(axis).pins and (has_pytorch or not catalog.is_paired(axis)):
                return self._pinned(axis, in_pytorch)
            if catalog.is_paired(axis):
                return self._built(component)
            version = catalog.releases(axis).newest
        if catalog.is_added(component) or not catalog.is_paired(axis):
            return Release(version)
        return self._paired(axis, component.channel, version)

    def _follows_publisher(self, component: Component) -> bool:
        """Whether the default PyTorch is not the one to ask this publisher about."""
        if self._versions.pytorch or not component.channel:
            return False
        catalog, rocm = self._catalog, self._versions.rocm
        if build := build_for(catalog, rocm, self._os, channel=component.channel):
            return build.version != self._default_pytorch
        return known_rocm(catalog, rocm, "pytorch") != rocm

    def _paired(self, axis: str, channel: str, version: Version) -> Release:
        package = self._catalog.package(axis)
        label, rocm = package.releases.label(version), self.rocm(axis == "pytorch")
        is_built = axis == "pytorch" and self._versions.is_pair_built
        known = package.known(version)
        pair = pair_claim(package, known, label, rocm, self._os, channel)
        if pair.status == "supported" and (known == version or not channel):
            pair = pair if known == version else pair.no_firmer_than("assumed")
            return Release(version, pair=pair)
        if not channel:
            if is_built or (pair.basis, self._versions.rocm_origin) == ("none", "default"):
                return Release(version)  # or else there is no pair in question
            last_known = known_rocm(self._catalog, rocm, axis)
            if pair_claim(package, known, label, last_known, self._os).status in YES:
                pair = Claim("supported", "assumed", ())
        elif pair.basis != "none":
            publisher = package.file.channels[channel].publisher
            if is_built:
                why = said("{} is not known to build {} for ROCm {},", publisher, label, rocm)
                why += said("so this build is someone else's. `gfxctl audit` reads what it holds.")
                return Release(version, instead=pair._replace(status="unknown", why=why))
            if known != version:  # a later release may be built for a later ROCm, or not at all
                wording = "gfxctl does not know which ROCm {} builds {} for."
                pair = unknown(wording, publisher, label)
        return Release(version, pair=pair)

    def _pinned(self, axis: str, in_pytorch: bool) -> Release:
        """The project's release that the PyTorch in play comes with."""
        own, releases = self._catalog.releases(axis), self._catalog.releases("pytorch")
        version = self._pytorch()
        stand_in = releases.stand_in(version, [pin.versions for pin in own.pins])
        label = releases.label(version)
        if (pin := next((pin for pin in own.pins if pin.versions.holds(stand_in)), None)) is None:
            return Release(instead=unknown(_NO_PAIR, own.title, label))
        if stand_in and stand_in != version:
            self.warn_assumed("pytorch", version)
            wording = "{} is assumed to pin {}, as {} does."
            why = said(wording, label, own.label(pin.version), releases.label(stand_in))
            choice = Claim("supported", "assumed", why, pin.sources)
        else:
            wording = "{} pins {}." if pin.basis == "cited" else "{} is inferred to pin {}."
            why = said(wording, label, own.label(pin.version)) + quoting(pin.note)
            choice = Claim("supported", pin.basis, why, pin.sources)
        pair = None if in_pytorch else self._paired("pytorch", "", version).pair
        return Release(pin.version, choice, pair)

    def _built(self, component: Component) -> Release:
        """The project's newest release that is built for the ROCm."""
        catalog, axis, rocm = self._catalog, component.axis, self.rocm()
        own, rocms = catalog.releases(axis), catalog.releases("rocm")
        build = build_for(catalog, rocm, self._os, axis, component.channel)
        if build is None or (component.channel and not build.goes_with(rocm)):
            return Release(instead=unknown(_NO_PAIR, own.title, rocms.label(rocm)))
        label = rocms.label(known_rocm(catalog, rocm, axis))
        taken, argument = own.label(build.version), f"{component.name}@VERSION"
        why = said("{} is the newest that goes with {}.", taken, label)
        if not (own.pins or component.channel):  # a build from source may be of any release
            message = f"This is for {taken}, the newest that goes with {label}."
            hint = f"Choose one with {argument}."
            self._warn(Default("default-version", message, hint, taken, argument))
        for pin in own.pins:
            pytorch = self._default_pytorch
            if pin.versions.holds(pytorch) and pin.version != build.version:
                wording = "PyTorch {} comes with {} instead, which the pytorch-* answers use."
                why += said(wording, pytorch, own.label(pin.version))
        choice = Claim("supported", build.row.basis, why, build.row.sources)
        return self._paired(axis, component.channel, build.version)._replace(choice=choice)

    def warn_assumed(self, axis: str, version: Version) -> None:
        releases = self._catalog.releases(axis)
        label, problem = releases.label(version), "is past what the data has checked, so"
        if version in releases.observed:
            problem = "is only partly in the data, so some"
        message = f"{label} {problem} answers are assumed from the last release before it."
        hint = "Upgrade gfxctl, or correct an answer with an override in gfxctl.toml."
        self._warn(Notice("assumed-version", message, hint))
