"""LLVM offload binaries, which the new offload driver and OpenMP put in `.llvm.offloading`.

The layout is that of llvm/include/llvm/Object/OffloadBinary.h, versions 1 and 2.
"""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.binary import ids
from gfxctl.binary.code.code_object import read_code_object
from gfxctl.binary.limits import BUNDLE_ENTRIES, BUNDLES, ID_BYTES, Refused
from gfxctl.binary.model import Bundle
from gfxctl.binary.readers import Reader, skip_zeros
from gfxctl.target import SPIRV, Target

MAGIC = b"\x10\xff\x10\xad"
_ENTRY_BYTES = 40
_STRINGS = 16  # clang writes two or three


def read_offload_binaries(section: Reader) -> Iterator[Bundle]:
    """One bundle per translation unit. Nothing marks a unit's end but a target that repeats."""
    unit: set[Target] = set()
    for count, target in enumerate(_images(section)):
        if count >= BUNDLES:
            raise Refused(f"goes past the limit of {BUNDLES:,} offload images")
        if target in unit:
            yield frozenset(unit)
            unit = set()
        if target:
            unit.add(target)
    if unit:
        yield frozenset(unit)


def _images(section: Reader) -> Iterator[Target | None]:
    offset = 0
    while (offset := skip_zeros(section, offset)) < section.size:
        magic, version, size, first, count = section.unpack("<4sIQQQ", offset, "an offload header")
        if magic != MAGIC:
            raise Refused("is corrupt: where an offload binary should start, none does")
        if version not in (1, 2):
            raise Refused(f"has an offload binary of version {version}, which gfxctl does not read")
        count = 1 if version == 1 else count  # version 1 keeps its entry's size there
        if not 0 < count <= BUNDLE_ENTRIES:
            raise Refused(f"is corrupt: an offload binary claims {count:,} entries")
        binary = section.window(offset, size, "an offload binary")
        for index in range(count):
            yield _entry(binary, first + index * _ENTRY_BYTES, version)
        offset += size


def _entry(binary: Reader, at: int, version: int) -> Target | None:
    table, count, image, image_size = binary.unpack("<8xQQQQ", at, "an offload entry")
    if count > _STRINGS:
        raise Refused(f"is corrupt: an offload entry claims {count:,} strings")
    strings = {}
    for index in range(count):
        place = table + index * (16 if version == 1 else 24)
        key, value = binary.unpack("<QQ", place, "an offload entry's strings")
        length = ID_BYTES if version == 1 else binary.unpack("<Q", place + 16, "a string")[0]
        strings[_text(binary, key, ID_BYTES)] = _text(binary, value, min(length, ID_BYTES))
    triple, arch = strings.get("triple", ""), strings.get("arch", "")
    if not image_size or ids.after_triple(triple) is None:
        return None
    code = binary.window(image, image_size, "an offload image")
    if triple.startswith("spirv"):
        return Target(SPIRV)
    return ids.from_target_id(arch) if arch else read_code_object(code)


def _text(binary: Reader, offset: int, length: int) -> str:
    binary.check(offset, 0, "an offload entry's string")
    return binary.peek(offset, length).partition(b"\0")[0].decode("ascii", "replace")
