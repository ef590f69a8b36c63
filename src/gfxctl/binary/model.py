"""What an inventory holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from gfxctl.binary.ids import from_file_name
from gfxctl.errors import Notice
from gfxctl.target import Target, is_processor, sort_key
from gfxctl.version import Version, hip_major

Bundle = frozenset[Target]
CodeState = Literal["embedded", "external", "unknown"]
CodeKind = Literal[
    "host",  # a library, executable, object or static archive, whose bundles the runtime picks from
    "data",  # a host file with code objects among its data, which it loads by its own rules
    "code-object",  # a bare code object or bundle
    "kpack",
    "tensile",  # a folder
    "aotriton",  # a folder, or one image file
    "other",  # it could not be read
]
KERNEL_FOLDERS = ("tensile", "aotriton")  # the kinds from which a library loads files by name


@dataclass(frozen=True)
class KpackReference:
    """Where a library's code went: `kernel_name#index` in the archives on `search_paths`."""

    kernel_name: str
    search_paths: tuple[str, ...]
    indexes: frozenset[int]


class FirstArchive(NamedTuple):
    """The first kpack archive on a library's search paths that lists a target ID."""

    name: str
    bundles: int  # how many of the library's it holds


class OwnRocm(NamedTuple):
    """A HIP runtime that came in the same package as the code. None is what it does not tell."""

    root: str  # in the package
    version: Version | None
    is_exact: bool = True  # False where only the first two numbers are known
    major: int | None = None  # the number in its library's name
    is_debian: bool = False


PackageKind = Literal["folder", "archive", "image"]


@dataclass(eq=False)
class InputPackage:
    """An input, or an archive or image in one: files that are installed as a whole."""

    kind: PackageKind
    input: str
    name: str  # inside the input
    outer: InputPackage | None = None
    archives_in: Callable[[str], Mapping[str, DeviceCode]] = field(default=lambda folder: {})
    paths: set[str] = field(default_factory=set)  # of its libraries, and its files for one GPU

    def inner(self, name: str) -> str:
        """Where a file goes when it is installed. Wheels may give that inside NAME.data."""
        return re.sub(r"^[^/]*\.data/(?:pure|plat)lib/", "", name[len(self.name) :].lstrip("/"))

    def goes_with(self, other: InputPackage) -> bool:
        """Whether both can be installed. Two that hold the same file are rival builds."""
        if other is self:
            return True
        return self.image is other.image and self.paths.isdisjoint(other.paths)

    def is_installed_with(self, other: InputPackage) -> bool:
        """Whether its programs find the other's libraries: in one image, or as wheels."""
        if self.image or other.image:
            return other is self.image
        are_wheels = all((each.name or each.input).endswith(".whl") for each in (self, other))
        return other is self or (are_wheels and self.goes_with(other))

    @property
    def image(self) -> InputPackage | None:
        """An image is complete: nothing from outside is installed into it."""
        return self if self.kind == "image" else self.outer and self.outer.image


@dataclass(frozen=True)
class DeviceCode:
    """One file or kernel folder that holds or refers to device code, or could not be read."""

    kind: CodeKind
    bundles: Mapping[Bundle, int] = field(default_factory=dict)  # how many hold each target set
    state: CodeState = "embedded"
    note: str | None = None  # why it is external or unknown; the file is the sentence's subject
    input: str = ""  # the path that was read, as given
    name: str = ""  # the path inside it, with forward slashes; empty for the input itself
    package: InputPackage | None = None
    on_disk: Path | None = None  # None inside an archive
    reference: KpackReference | None = None
    archive_missing: bool = False  # no archive is on the reference's search paths
    contents: Mapping[str, Mapping[int, Bundle]] = field(default_factory=dict)  # of a kpack
    listed: frozenset[Target] = frozenset()  # the target IDs that a kpack says it is for
    first_archives: Mapping[Target, FirstArchive] = field(default_factory=dict)
    formats: frozenset[str] = frozenset()  # such as object-6 or compressed-3, in any bundle
    is_bare: bool = False  # a code object that is in no bundle
    os: Literal["linux", "windows"] | None = None  # of a host file
    hip_library: str | None = None  # the HIP runtime that it links, such as libamdhip64.so.6
    rocm: OwnRocm | None = None
    # Of a kernel folder: the processors with a file that is not code, and whether it has no code.
    named_only: frozenset[str] = frozenset()
    lacks_code: bool = False
    # Of an installed kernel folder: the files that must load too, and copies that may serve.
    requires: tuple[DeviceCode, ...] = ()
    rivals: tuple[DeviceCode, ...] = ()

    @property
    def hip(self) -> int | None:
        return hip_major(self.hip_library) if self.hip_library else None

    def may_concern(self, device: Target) -> bool:
        """A damaged kernel file that is named after one GPU says nothing about another."""
        named = from_file_name(self.name) if self.state == "unknown" else None
        is_family = named is not None and not is_processor(named.processor)
        return named is None or is_family or named.processor == device.processor

    @property
    def path(self) -> str:
        return join(self.input, self.name)

    @property
    def member(self) -> str:
        """The path inside its package."""
        return self.package.inner(self.name) if self.package else self.name

    @property
    def bundle_count(self) -> int:
        return sum(self.bundles.values())

    @property
    def targets(self) -> tuple[Target, ...]:
        """The target IDs in every bundle."""
        return ordered(frozenset.intersection(*self.bundles)) if self.bundles else ()

    @property
    def held(self) -> Bundle:
        """The target IDs in any bundle."""
        return frozenset().union(*self.bundles)

    @property
    def partial(self) -> tuple[Target, ...]:
        """The target IDs in some bundles only."""
        return ordered(self.held.difference(self.targets))


@dataclass(frozen=True)
class Inventory:
    files: tuple[DeviceCode, ...]
    warnings: tuple[Notice, ...]
    read: int  # files, with or without device code
    ignored: Mapping[str, int]  # how many files, for each reason


def holding(kind: CodeKind, bundles: Iterable[Bundle]) -> DeviceCode:
    return DeviceCode(kind, Counter(bundles))


def unreadable(note: str) -> DeviceCode:
    return DeviceCode("other", state="unknown", note=note)


def ordered(targets: Iterable[Target]) -> tuple[Target, ...]:
    return tuple(sorted(targets, key=lambda target: (sort_key(target.processor), str(target))))


def join(outer: str, inner: str) -> str:
    return f"{outer.rstrip('/')}/{inner}" if outer and inner else outer or inner
