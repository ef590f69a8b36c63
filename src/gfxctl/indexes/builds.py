"""The builds that an index has of one channel, whose `requirements` name the projects."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import Version

from gfxctl.data.builds import Channel, Package, Python
from gfxctl.data.model import Os
from gfxctl.errors import UnreadableError
from gfxctl.indexes.companions import companions_of
from gfxctl.indexes.simple import PYTHONS, Index, IndexFile
from gfxctl.target import is_processor

Pins = Mapping[str, list[IndexFile]]  # "torch==2.15.0+rocm10.2.0" and its files, which may be none

_SDK_DEVICE = "rocm-sdk-device-"
_SDK = ("rocm", "rocm-sdk-core", "rocm-sdk-libraries")  # what every device package works with
# The wheels that several GPUs share: TheRock's rocm_whl_next_ownership.yaml names them, and
# rocm-bootstrap's targets.py has their members.
_FAMILIES = {
    "gfx110x": ("gfx1100", "gfx1101", "gfx1102", "gfx1103"),
    "gfx115x": ("gfx1150", "gfx1151", "gfx1152", "gfx1153"),
    "gfx12-0": ("gfx1200", "gfx1201"),
}
_NUMBER = r"\d{1,4}\.\d{1,4}(?:\.\d{1,4}){0,2}(?:(?:a|b|rc)\d{1,9})?"


class PublishedBuild(NamedTuple):
    """A build as the index has it. It can be installed where `pythons` is not empty."""

    name: str  # its own version, without the ROCm
    rocm: str  # as it is spelt; only the major, such as "7", where the index says no more
    companions: tuple[str, ...] | None  # as in BuildRow; None where they are ambiguous
    pins: Pins  # the first requirement that has the build's own version comes first
    devices: Mapping[str, Pins]  # for each target that was asked about, what it needs besides
    usual: tuple[Python, Python]  # the data's first and last Python for the channel
    has_devices: bool

    def needs(self, targets: Iterable[str] = ()) -> Pins:
        needed = dict(self.pins)
        for target in targets if self.has_devices else ():
            needed |= self.devices.get(target) or {f"{_SDK_DEVICE}{target}=={self.rocm}": []}
        return needed

    def missing(self, os: Os, python: Python | None, targets: Iterable[str] = ()) -> list[str]:
        """The pins that have no file for this Python, or without one for any."""
        wanted, pins = {python} if python else {*PYTHONS}, self.needs(targets)
        return [pin for pin in pins if not any(wanted & each.pythons(os) for each in pins[pin])]

    def pythons(self, os: Os, targets: Iterable[str] = ()) -> list[Python]:
        """Those for which all that is needed is there. Wheels for any Python get the usual ones."""
        found = set(PYTHONS)
        for files in self.needs(targets).values():
            found &= {python for each in files for python in each.pythons(os)}
        first, last = self.usual if PYTHONS[-1] in found else (PYTHONS[0], PYTHONS[-1])
        return sorted(each for each in found if first <= each <= last)


class ChannelPages:
    """One channel on one index. It reads every GPU's page, so the index cannot tell the user's.

    `targets` are asked about where the root page names no device packages.
    """

    def __init__(
        self, index: Index, package: Package, channel: Channel, targets: Iterable[str] = ()
    ) -> None:
        self.index, self.package, self.channel = index, package, channel
        self._known = [each for each in package.builds if each.channel.name == channel.name]
        self._files: dict[str, dict[Version, list[IndexFile]]] = {}
        # A project, its version, and the start of its device packages' names, as templates.
        self._templates = [_parts(each) for each in channel.requirements]
        self._templates.sort(key=lambda each: "{0}" not in each[1])
        majors = {each.rocm.major for each in self._known}
        self._majors = sorted({*majors, max(majors, default=0) + 1})
        prefixes = {prefix for _, _, prefix in self._templates if prefix}
        self.targets: list[str] = []
        self.is_listed = False  # the root page named the targets, so there are no others
        projects = [name.format(major=n) for name, _, _ in self._templates for n in self._majors]
        index.read_ahead(projects)
        if prefixes:
            listed: set[str] = set()
            with suppress(UnreadableError):  # pip needs no root page, so a mirror may have none
                listed = {n.partition("-device-")[2] for n in index.projects() if "-device-" in n}
            self.is_listed = bool(listed)
            self.targets = sorted(filter(is_processor, listed or set(targets)))
            names = (*self.targets, *_FAMILIES)
            index.read_ahead([*_SDK, *(p + n for p in {*prefixes, _SDK_DEVICE} for n in names)])

    def builds(self) -> list[PublishedBuild]:
        """Every build of which the first project has a file, whole or not."""
        found = sorted(set(self._versions(0)))
        built = []
        for rocm in sorted({rocm for _, rocm, _ in found}):
            own = [(name, variant) for name, at, variant in found if at == rocm]
            others = [
                [name for name, at, _ in self._versions(place) if at == rocm]
                for place, (_, version, _) in enumerate(self._templates)
                if re.match(r"\{[1-9]\}", version)
            ]
            paired = companions_of([name for name, _ in own], others, self.package.builds)
            built += [self.build(n, rocm, (v,) if v else paired[n]) for n, v in own]
        return built

    def build(self, name: str, rocm: str, companions: Sequence[str] | None) -> PublishedBuild:
        """What the index has of the build with these versions."""
        versions = (name, *(companions or ()))
        pins: dict[str, list[IndexFile]] = {}
        devices: dict[str, dict[str, list[IndexFile]]] = {each: {} for each in self.targets}
        for project, template, prefix in self._templates:
            with suppress(IndexError):  # a build may lack its last companion
                version = template.format(*versions, rocm=rocm)
                pins |= self._pin(project.format(major=rocm.partition(".")[0]), version)
                for target, needs in devices.items() if prefix else ():
                    needs |= self._pin(prefix + target, version)
                    needs |= self._pin(_SDK_DEVICE + target, rocm)
                    for family in (f for f, members in _FAMILIES.items() if target in members):
                        if self._had(prefix + family, version):
                            needs |= self._pin(prefix + family, version)
        for project in _SDK if self.channel.has_devices else ():
            pins |= self._pin(project, rocm) if self.index.files(project) else {}
        rows = [each for each in self._known if each.row.python]
        same = (each for each in rows if (each.name, each.rocm_name) == (name, rocm))
        usual = next(same, rows[0]).pythons("linux")
        companions = None if companions is None else tuple(companions)
        return PublishedBuild(
            name, rocm, companions, pins, devices, usual, self.channel.has_devices
        )

    def _by_version(self, project: str) -> dict[Version, list[IndexFile]]:
        """Only `rocm` is meant to be built from its sdist."""
        if project not in self._files:
            self._files[project] = {}
            for each in self.index.files(project):
                if each.is_build and (each.tags or project == "rocm"):
                    self._files[project].setdefault(each.version, []).append(each)
        return self._files[project]

    def _pin(self, project: str, version: str) -> dict[str, list[IndexFile]]:
        """A pin that ends in .* is for the post-releases on PyPI."""
        listed = self._by_version(project)
        found = [Version(version.removesuffix(".*"))]
        if version.endswith("*"):
            found += [v for v in listed if str(v).startswith(f"{found[0]}.post")]
        files = [file for each in found for file in listed.get(each, ())]
        return {f"{canonicalize_name(project)}=={version}": files}

    def _had(self, project: str, version: str) -> bool:
        """Whether the project was in use by that version."""
        until = Version(version)
        return any(each <= until for each in self._by_version(project))

    def _versions(self, place: int) -> Iterator[tuple[str, str, str]]:
        """The version, the ROCm and vLLM's name for the ROCm, in each file of a requirement."""
        project, template, _ = self._templates[place]
        pattern = re.escape(template).replace(r"\.\*", r"(?:\.post\d+)?")
        pattern = pattern.replace(r"\+\{1\}", r"\+(?P<variant>rocm\d{2,5})")
        pattern = re.sub(r"\\\{\d\\\}", lambda _: f"(?P<name>{_NUMBER})", pattern)
        pattern = pattern.replace(r"\{rocm\}", f"(?P<rocm>{_NUMBER})")
        for major in self._majors if "{major}" in project else self._majors[:1]:
            for file in self.index.files(project.format(major=major)):
                if file.is_build and (match := re.fullmatch(pattern, str(file.version))):
                    found = match.groupdict()
                    variant = found.get("variant", "")
                    rocm = self._rocm_of(variant) if variant else found.get("rocm", str(major))
                    if rocm and self._is_own(rocm):
                        yield found.get("name", rocm), rocm, variant

    def _rocm_of(self, variant: str) -> str:
        """rocm101 is 10.1, but rocm714 could be 7.14 or 7.1.4, so the data must know it."""
        known = (each.rocm_name for each in self._known if variant in each.row.companions)
        plain = re.fullmatch(r"rocm(1\d|[7-9])(\d)", variant)
        return next(known, f"{plain[1]}.{plain[2]}" if plain else "")

    def _is_own(self, rocm: str) -> bool:
        """A mirror can mix channels. AMD writes 10.0.0 or 10.3.0a20261101, and pytorch.org 10.0."""
        if any(each.rocm_name == rocm for each in self._known):
            return True
        is_nightly = re.search("[a-z]", rocm) is not None
        is_whole = rocm.count(".") == 2
        return is_nightly == self.channel.nightly and is_whole == self.channel.has_devices


def _parts(requirement: str) -> tuple[str, str, str]:
    name, _, version = requirement.partition("==")
    project = name.partition("[")[0]
    prefix = _SDK_DEVICE if project == "rocm" else f"amd-{project}-device-"
    return project, version, prefix if "{devices}" in name else ""


def unbroken(pythons: Collection[Python], around: Python | None = None) -> tuple[Python, Python]:
    """The ends of the unbroken run that holds this Python, or else the newest."""
    first = last = (around or max(pythons))[1]
    while (3, first - 1) in pythons:
        first -= 1
    while (3, last + 1) in pythons:
        last += 1
    return (3, first), (3, last)
