"""Tensile kernel folders, from which rocBLAS, hipBLASLt and hipSPARSELt load by file name.

A target needs an index (TensileLibrary_lazy_gfx942.dat, TensileLibrary_gfx942.dat, or one
TensileLibrary.dat for all) and code objects. If there is a subfolder named after the target,
the library reads that one alone, and otherwise the folder itself.
See TensileHost::initialize in rocBLAS's library/src/tensile_host.cpp.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field, replace

from gfxctl.binary import ids
from gfxctl.binary.model import DeviceCode, holding
from gfxctl.target import Target

_TABLE = r"\.(?:dat|yaml)(?:\.zlib|\.gz)?"
_INDEX = re.compile(rf"TensileLibrary(?:_(?:lazy_)?gfx[^_.]+)?{_TABLE}")
_CODE = re.compile(r"(?:TensileLibrary_|Kernels\.so-|extop_).*\.(?:co|hsaco)")
_OTHER = re.compile(rf"Tensile(?:Lite)?Library_.*{_TABLE}")


def is_code(name: str) -> bool:
    if not name.endswith((".co", ".hsaco")):  # this is asked of every file
        return False
    base = posixpath.basename(name)
    return _CODE.fullmatch(base) is not None and ids.from_file_name(base) is not None


def is_table(name: str) -> bool:
    if "Tensile" not in name:
        return False
    base = posixpath.basename(name)
    return bool(_INDEX.fullmatch(base) or _OTHER.fullmatch(base))


def is_index(name: str) -> bool:
    return "Tensile" in name and _INDEX.fullmatch(posixpath.basename(name)) is not None


def folder_of(name: str) -> str:
    folder = posixpath.dirname(name)
    parent, last = posixpath.split(folder)
    return parent if ids.is_target_name(last) else folder


def _subfolder(name: str) -> str:
    folder = posixpath.dirname(name)
    return folder[len(folder_of(name)) :].lstrip("/")


@dataclass
class TensileFolder:
    """Each target comes with the subfolder that its file is in, which is mostly none."""

    indexed: set[tuple[str, Target]] = field(default_factory=set)
    shared_index: set[str] = field(default_factory=set)
    helpers: set[tuple[str, Target]] = field(default_factory=set)
    kernels: set[tuple[str, Target]] = field(default_factory=set)
    subfolders: set[str] = field(default_factory=set)
    named_only: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)

    def add_table(self, name: str) -> None:
        if not is_index(name):
            return
        if target := ids.from_file_name(posixpath.basename(name)):
            self.indexed.add((_subfolder(name), target))
        else:
            self.shared_index.add(_subfolder(name))

    def add_code(self, name: str, code: DeviceCode | None) -> None:
        """Where the file's header names no target, or it is not code at all, its name stands."""
        base = posixpath.basename(name)
        named, held = ids.from_file_name(base), code.targets if code else ()
        assert named is not None
        if code is None:
            self.named_only.add(named.processor)
        else:
            self.formats |= code.formats
        # A copy under another GPU's name is not code for that GPU.
        own = [target for target in held if target.processor == named.processor]
        variant = any(named.processor.startswith(f"{target.processor}-") for target in held)
        if not base.startswith("extop_"):
            group = self.helpers if base.startswith("Kernels") else self.kernels
            group.update((_subfolder(name), t) for t in (own if held and not variant else [named]))

    def _reachable(self, entries: set[tuple[str, Target]]) -> set[tuple[str, Target]]:
        """Those that lie where the library looks for their target."""
        owners = {name: t.processor for name in self.subfolders if (t := ids.from_file_name(name))}
        return {
            (place, target)
            for place, target in entries
            if owners.get(place) == target.processor
            or not (place or target.processor in owners.values())
        }

    def device_code(self) -> DeviceCode | None:
        """Two bundles, the indexes and the code, where they differ."""
        if not self.helpers and not self.kernels and not self.indexed:
            note = "holds a Tensile index that names no target, and no code objects"
            return DeviceCode("tensile", state="unknown", note=note) if self.shared_index else None
        indexes = {target for _, target in self._reachable(self.indexed)}
        if not self.helpers and not self.kernels:
            return replace(holding("tensile", [frozenset(indexes)]), lacks_code=True)
        # The helper kernels are always loaded, so their xnack setting binds the rest.
        helpers = self._reachable(self.helpers)
        helped = {target.processor for _, target in helpers}
        placed = helpers | {
            each for each in self._reachable(self.kernels) if each[1].processor not in helped
        }
        code = frozenset(target for _, target in placed)
        with_code = {target.processor for target in code}
        with_index = {target.processor for target in indexes}
        indexed = {t for at, t in placed if at in self.shared_index or t.processor in with_index}
        indexed |= {target for target in indexes if target.processor not in with_code}
        return replace(
            holding("tensile", {frozenset(indexed), code}),
            named_only=frozenset(self.named_only),
            formats=frozenset(self.formats),
        )
