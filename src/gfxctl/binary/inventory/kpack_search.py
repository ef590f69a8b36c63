"""Join libraries with their kpack archives, as rocm-kpack's runtime/src/loader.cpp does."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from gfxctl.binary import ids
from gfxctl.binary.inventory.inspection import inspect_file
from gfxctl.binary.model import DeviceCode, FirstArchive, InputPackage, KpackReference
from gfxctl.folders import Resolve
from gfxctl.target import SPIRV, Target
from gfxctl.wording import quoted

_PLACEHOLDER = "@GFXARCH@"
_Archives = Mapping[str, DeviceCode]  # by their names in one folder
_Match = tuple[re.Match[str], DeviceCode]


def with_kpacks(files: Sequence[DeviceCode], resolve: Resolve) -> Iterator[DeviceCode]:
    """The files, each library that refers to archives with the targets of those that are found.

    They are looked for around the library, and in the packages that can be installed with its own,
    because device wheels are installed over the host wheel.
    """
    elsewhere: dict[str, list[tuple[InputPackage, str, DeviceCode]]] = defaultdict(list)
    for code in files:
        if code.package and (code.kind == "kpack" or code.name.endswith(".kpack")):
            folder, name = posixpath.split(code.member)
            elsewhere[folder].append((code.package, name, code))
    on_disk = cache(lambda folder: _archives_in(folder, resolve))

    def beside(own: InputPackage, folder: str) -> _Archives:
        there = elsewhere.get(folder, ())
        found = {name: code for other, name, code in there if own.goes_with(other)}
        return {**found, **own.archives_in(folder)}

    for code in files:
        if (reference := code.reference) and code.package:
            matches = list(_matches(code.member, reference, partial(beside, code.package)))
            if code.on_disk:
                matches += _matches(code.on_disk.as_posix(), reference, on_disk)
            code = _supplied(code, reference, matches)
        yield code


def _archives_in(folder: str, resolve: Resolve) -> _Archives:
    found = {}
    try:
        for path in sorted(resolve(Path(folder)).iterdir()):
            with suppress(FileNotFoundError):  # a broken link
                if path.suffix == ".kpack" and (real := resolve(path)).is_file():
                    found[path.name] = inspect_file(real, path.name).code
    except (OSError, ValueError):
        return {}
    return {name: code for name, code in found.items() if code}


def _matches(
    library: str, reference: KpackReference, archives_in: Callable[[str], _Archives]
) -> Iterator[_Match]:
    """The archives on the search paths, in their order."""
    for search_path in reference.search_paths:
        path = posixpath.join(posixpath.dirname(library), search_path.replace("\\", "/"))
        folder, name = posixpath.split(posixpath.normpath(path))
        before, placeholder, after = name.partition(_PLACEHOLDER)
        pattern = re.escape(before) + ("(.+)" if placeholder else "") + re.escape(after)
        if name.endswith(".kpm"):  # early builds name a manifest of the archives beside it
            pattern = r".*\.kpack"
        for name, archive in archives_in(folder).items():
            if match := re.fullmatch(pattern, name):
                yield match, archive


def _supplied(
    library: DeviceCode, reference: KpackReference, matches: Sequence[_Match]
) -> DeviceCode:
    where = f"keeps its code in {quoted(reference.search_paths[0], 200)}"
    if not matches:
        note = f"{where}, and no such archive was found"
        return replace(library, note=note, archive_missing=True)
    found: dict[int, set[Target]] = {index: set() for index in reference.indexes}
    first: dict[Target, FirstArchive] = {}
    for match, archive in matches:
        if archive.state == "unknown":
            note = f"keeps its code in {quoted(match[0])}, which cannot be read"
            return replace(library, note=note)
        held: Counter[Target] = Counter()
        for index, bundle in archive.contents.get(reference.kernel_name, {}).items():
            if index in found or not reference.indexes:
                loaded = [_as_loaded(target, match) for target in bundle]
                found.setdefault(index, set()).update(filter(None, loaded))
                held.update(filter(None, loaded))
        listed = archive.listed or filter(None, [ids.from_file_name(match[0])])
        for target in filter(None, (_as_loaded(each, match) for each in listed)):
            first.setdefault(target, FirstArchive(match[0], held[target]))
    bundles = Counter(map(frozenset, found.values())) or Counter([frozenset[Target]()])
    return replace(library, bundles=bundles, note=where, first_archives=first)


def _as_loaded(target: Target, match: re.Match[str]) -> Target | None:
    """The loader puts the device's own ID in the path, and takes no SPIR-V from an archive.

    An archive that is named for one setting is opened only with that setting.
    """
    if not match.groups():
        return target if target.processor != SPIRV else None
    named = ids.from_file_name(match[1])
    if named is None or named.processor != target.processor:
        return None
    if any(named.settings.get(name, value) != value for name, value in target.settings.items()):
        return None
    settings = target.settings | named.settings
    return Target(target.processor, settings.get("sramecc"), settings.get("xnack"))
