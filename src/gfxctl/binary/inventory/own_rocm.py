"""The ROCm that an image, a wheel or a folder carries, which then loads its code."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gfxctl.binary.model import DeviceCode, InputPackage, OwnRocm
from gfxctl.version import Version, built_with, hip_major, release_of_hip, version_or_none

# The files that state the release of the installation around them.
VERSION_FILES = (".info/version", "torch/version.py")
_LIBRARY = re.compile(r"(?:lib)?amdhip64(?:_[0-9]+)?(?:-[0-9a-f]{8})?\.(?:dll|so(?:\.[^/]*)?)")


class RocmMarker(NamedTuple):
    """A file that shows a ROCm: a HIP library, or one of VERSION_FILES with its text."""

    package: InputPackage
    path: str  # in the package
    text: str = ""


def is_marker(name: str) -> bool:
    if "amdhip64" in name:
        return _LIBRARY.fullmatch(posixpath.basename(name)) is not None
    return name.endswith(VERSION_FILES)


def with_own_rocm(
    files: Iterable[DeviceCode], markers: Sequence[RocmMarker]
) -> Iterator[DeviceCode]:
    carried = list(_carried(markers))
    for code in files:
        own = _loading(code, code.package, carried) if carried and code.package else None
        yield replace(code, rocm=own) if own else code


def _carried(markers: Sequence[RocmMarker]) -> Iterator[tuple[InputPackage, OwnRocm]]:
    stated = {
        (package, path.removesuffix("version.py").removesuffix(".info/version").rstrip("/")): found
        for package, path, text in markers
        if (found := _stated(path, text))
    }
    libraries: dict[tuple[InputPackage, str, int | None], OwnRocm] = {}
    for package, path, _ in sorted(markers, key=lambda marker: len(marker.path)):
        if not path.endswith(VERSION_FILES):  # the longest name tells most, and comes last
            folder = posixpath.dirname(path)
            is_debian = re.fullmatch(r"usr/lib/\w+-linux-gnu", folder) is not None
            root = "usr" if is_debian else posixpath.dirname(folder)
            version, is_exact = release_of_hip(path)
            if (package, root) in stated:
                version, is_exact = stated[package, root], True
            major = hip_major(path)
            libraries[package, root, major] = OwnRocm(root, version, is_exact, major, is_debian)
    yield from ((package, rocm) for (package, _, _), rocm in libraries.items())
    with_library = {key[:2] for key in libraries}
    for (package, root), version in stated.items():
        if package.kind == "image" and "rocm" in root and (package, root) not in with_library:
            yield package, OwnRocm(root, version)


def _stated(path: str, text: str) -> Version | None:
    if path.endswith(".py"):
        return built_with("".join(re.findall(r"""(?m)^__version__ *= *['"](.*)['"]""", text)[:1]))
    return version_or_none(text.partition("\n")[0])


def _loading(
    code: DeviceCode, package: InputPackage, carried: Sequence[tuple[InputPackage, OwnRocm]]
) -> OwnRocm | None:
    """The nearest that has the library which the file links. An image has no other to turn to."""

    def suits(rocm: OwnRocm) -> bool:
        major = rocm.major or (rocm.version and rocm.version.major)
        if code.hip and major:
            return code.hip == major
        return bool(code.hip) or f"/{code.member}".startswith(f"/{rocm.root}".rstrip("/") + "/")

    def nearness(rocm: OwnRocm) -> tuple[int, Version]:
        common = posixpath.commonpath([f"/{rocm.root}", f"/{code.member}"])
        return len(common), rocm.version or Version(0, 0)

    near = [rocm for other, rocm in carried if package.is_installed_with(other)]
    suiting = list(filter(suits, near))
    return max(suiting or (near if package.image else ()), key=nearness, default=None)
