"""Clang offload bundles, plain and compressed.

https://clang.llvm.org/docs/ClangOffloadBundler.html
"""

from __future__ import annotations

from typing import NamedTuple

from gfxctl.binary import ids
from gfxctl.binary.code.code_object import object_format, read_code_object
from gfxctl.binary.limits import BUNDLE_ENTRIES, BUNDLES, ID_BYTES, TABLE_BYTES, Budget, Refused
from gfxctl.binary.model import Bundle
from gfxctl.binary.readers import Reader, skip_zeros
from gfxctl.binary.readers.compression import DecodedHead, Method
from gfxctl.target import SPIRV

PLAIN = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED = b"CCOB"

_ALIGNMENT = 4096
_METHODS: dict[int, Method] = {0: "zlib", 1: "zstd"}
# By version: the sizes after the method, and the size of the whole header with its 8-byte hash.
_HEADERS = {1: ("<I", 20), 2: ("<II", 24), 3: ("<QQ", 32)}


class BundleSection(NamedTuple):
    found: list[Bundle]
    formats: frozenset[str]
    has_gap: bool  # more zeros than alignment needs, where a bundle may have been
    places: dict[Bundle, tuple[int, int]]  # for each set of targets, the first's offset and size


def read_bundles(section: Reader, budget: Budget) -> BundleSection:
    """A row of bundles, one per translation unit, with zeros between."""
    found: list[Bundle] = []
    formats: set[str] = set()
    places: dict[Bundle, tuple[int, int]] = {}
    has_gap, end = False, 0
    for _ in range(BUNDLES + 1):
        offset = skip_zeros(section, end)
        has_gap = has_gap or offset - end > (_ALIGNMENT if end else 0)
        if offset == section.size:
            return BundleSection(found, frozenset(formats), has_gap, places)
        bundle, size = read_bundle(section.rest(offset), budget, formats)
        if bundle is not None:
            found.append(bundle)
            places.setdefault(bundle, (offset, size))
        end = offset + size
    raise Refused(f"goes past the limit of {BUNDLES:,} bundles")


def read_bundle(reader: Reader, budget: Budget, formats: set[str]) -> tuple[Bundle | None, int]:
    """The targets of the bundle at the start (None if it is not for AMD GPUs), and its size.

    The versions of its compression and of its code objects are added to `formats`.
    """
    if reader.peek(0, len(COMPRESSED)) == COMPRESSED:
        return _read_compressed(reader, budget, formats)
    return _read_plain(reader, formats)


def _read_plain(reader: Reader, formats: set[str]) -> tuple[Bundle | None, int]:
    if reader.peek(0, len(PLAIN)) != PLAIN:
        raise Refused("is corrupt or in a new format: where a bundle should start, none does")
    (count,) = reader.unpack("<Q", len(PLAIN), "a bundle's header")
    if not 0 < count <= BUNDLE_ENTRIES:
        raise Refused(
            f"is corrupt: a bundle claims {count:,} entries (the limit is {BUNDLE_ENTRIES:,})"
        )
    at, end = len(PLAIN) + 8, 0
    targets, starts, for_amd = set(), [], False
    for _ in range(count):
        offset, size, length = reader.unpack("<QQQ", at, "a bundle's entry")
        if not 0 < length <= ID_BYTES:
            raise Refused(f"is corrupt: a bundle claims an ID of {length:,} bytes")
        entry_id = reader.read(at + 24, length, "a bundle's ID").decode("ascii", "replace")
        at += 24 + length
        text = ids.after_triple(entry_id)
        if text is None and not entry_id.startswith(("host-", "hip", "openmp-", "sycl-")):
            raise Refused("is corrupt or in a new format: a bundle's entry is of no known kind")
        for_amd = for_amd or text is not None
        if size:  # the runtime takes an empty entry for a missing one
            code = reader.window(offset, size, "a bundle's code")
            end = max(end, offset + size)
            if text is not None:
                targets.add(target := ids.from_target_id(text) if text else read_code_object(code))
                starts += [] if target.processor == SPIRV else [(target.is_generic, offset)]
    # One run of clang gives all one version, and only the first is near in a compressed stream.
    # Generic code is always of the version that brought it, so any other code is asked first.
    if starts and (first := min(starts)[1]) < TABLE_BYTES // 2:
        formats |= object_format(reader.peek(first, 16))
    return frozenset(targets) if for_amd else None, max(at, end)


def _read_compressed(
    reader: Reader, budget: Budget, formats: set[str]
) -> tuple[Bundle | None, int]:
    version, method = reader.unpack("<HH", len(COMPRESSED), "a compressed bundle's header")
    if version not in _HEADERS or method not in _METHODS:
        raise Refused(
            f"has a compressed bundle of version {version} and method {method}, "
            "which gfxctl does not read"
        )
    layout, header = _HEADERS[version]
    *total, raw_size = reader.unpack(layout, 8, "a compressed bundle's header")
    packed_size = (total[0] if total else reader.size) - header
    packed = reader.window(header, packed_size, "a compressed bundle")
    plain = DecodedHead(packed, _METHODS[method], raw_size)
    bundle, _ = _read_plain(plain, formats)
    formats.add(f"compressed-{version}")
    if not total:  # version 1 does not say where it ends
        budget.spend(raw_size)
        packed_size = plain.packed_size()
    return bundle, header + packed_size
