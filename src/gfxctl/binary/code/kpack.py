"""kpack: a library's device code, moved out into one archive per target.

The layouts follow https://github.com/ROCm/rocm-kpack (runtime/src).
"""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from typing import Any

from gfxctl.binary import ids
from gfxctl.binary.limits import KIB, METADATA_BYTES, Refused, size_text
from gfxctl.binary.model import Bundle, DeviceCode, KpackReference
from gfxctl.binary.readers import Reader
from gfxctl.binary.readers.compression import corruption
from gfxctl.target import is_processor, processor_of

MAGIC = b"KPAK"
_WRAPPER = struct.Struct("<4s12xI4x")  # the magic, and the bundle's index in the archives
_SEARCH_PATHS = 64


def _unpack(data: bytes) -> Any:
    import msgpack  # type: ignore[import-untyped]

    unpacker = msgpack.Unpacker(max_buffer_size=len(data) + 1)
    unpacker.feed(data)
    return unpacker.unpack()  # padding may follow


def read_reference(section: Reader, wrappers: Reader | None) -> KpackReference:
    with corruption("its kpack reference"):
        record = _unpack(section.peek(0, 64 * KIB))
        name, paths = record["kernel_name"], record["kpack_search_paths"]
    listed = isinstance(paths, list) and 0 < len(paths) <= _SEARCH_PATHS
    if not listed or not all(isinstance(text, str) for text in (name, *paths)):
        raise Refused("is corrupt: its kpack reference names no archive")
    size = wrappers.size - wrappers.size % _WRAPPER.size if wrappers else 0
    table = wrappers.read(0, size, "the table of bundles") if wrappers else b""
    indexes = (index for magic, index in _WRAPPER.iter_unpack(table) if magic == b"HIPK")
    return KpackReference(name, tuple(paths), frozenset(indexes))


def read_archive(reader: Reader) -> DeviceCode:
    version, start = reader.unpack("<IQ", len(MAGIC), "the kpack header")
    if version != 1:
        raise Refused(f"is a kpack archive of version {version}, which gfxctl does not read")
    table = reader.window(start, reader.size - start, "the table of contents")
    if table.size > METADATA_BYTES:
        raise Refused(f"has a table of contents past the limit of {size_text(METADATA_BYTES)}")
    contents: dict[str, dict[int, Bundle]] = defaultdict(dict)
    with corruption("its table of contents"):
        record = _unpack(table.peek(0, table.size))
        listed = {
            ids.from_target_id(t)
            for t in record.get("gfx_arches", ())
            if is_processor(processor_of(t))
        }
        for key, kernels in record["toc"].items():
            name, _, index = key.rpartition("#") if "#" in key else (key, "", "0")
            contents[name][int(index)] = frozenset(map(ids.from_target_id, kernels.keys()))
    bundles = Counter(bundle for library in contents.values() for bundle in library.values())
    return DeviceCode(
        "kpack",
        bundles or {frozenset(): 1},
        contents=dict(contents),
        listed=frozenset(listed.union(*bundles)),
    )
