"""The sections of Windows DLLs, executables and objects.

https://learn.microsoft.com/en-us/windows/win32/debug/pe-format
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator

from gfxctl.binary.code.elf import Section, check_section_count
from gfxctl.binary.limits import ID_BYTES, Refused
from gfxctl.binary.readers import Reader

_HEADER = "<2xH4xIIH2x"
_SECTION_BYTES = 40
_PE32_PLUS = 0x20B
_IMPORTS = 120  # where its optional header has the import table's address
_MOST_IMPORTS = 256
# An image keeps only 8 characters of a name.
_FULL_NAMES = {
    ".hip_fat": ".hip_fatbin",
    ".hipFatB": ".hipFatBinSegment",
    ".kpackrf": ".rocm_kpack_ref",
    ".llvm.of": ".llvm.offloading",
}


def imported_libraries(reader: Reader) -> Iterator[str]:
    """The DLLs in a 64-bit image's import table."""
    if reader.peek(0, 2) != b"MZ":
        return
    start = reader.unpack("<I", 60, "the DOS header")[0] + 4
    count, optional, magic = reader.unpack("<2xH12xH2xH", start, "the COFF header")
    if magic != _PE32_PLUS or optional < _IMPORTS + 8:
        return
    table = reader.read(start + 20 + optional, count * _SECTION_BYTES, "the section table")
    places = list(struct.iter_unpack("<12xIII16x", table))

    def offset(address: int) -> int:
        for virtual, size, raw in places:
            if 0 <= address - virtual < size:
                return int(raw + address - virtual)
        raise Refused("is corrupt: its import table lies outside its sections")

    (address,) = reader.unpack("<I", start + 20 + _IMPORTS, "the optional header")
    for index in range(_MOST_IMPORTS if address else 0):
        (name,) = reader.unpack("<12xI", offset(address) + 20 * index, "the import table")
        if not name:
            return
        yield reader.peek(offset(name), ID_BYTES).partition(b"\0")[0].decode("ascii", "replace")


def coff_sections(reader: Reader, wanted: Callable[[str], bool]) -> list[Section]:
    head = reader.peek(0, 4)
    is_image = head.startswith(b"MZ")
    if head == b"\0\0\xff\xff":  # /bigobj
        count, symbols, symbol_count = reader.unpack("<III", 44, "the COFF header")
        table, strings = 56, symbols + 20 * symbol_count
    else:
        start = reader.unpack("<I", 60, "the DOS header")[0] + 4 if is_image else 0
        count, symbols, symbol_count, optional = reader.unpack(_HEADER, start, "the COFF header")
        table, strings = start + 20 + optional, symbols + 18 * symbol_count
    entries = reader.read(table, count * _SECTION_BYTES, "the section table")
    long_names, found = b"", []
    for at in range(0, len(entries), _SECTION_BYTES):
        name = entries[at : at + 8].rstrip(b"\0")
        if name.startswith(b"/") and name[1:].isdigit():
            if not long_names:
                (size,) = reader.unpack("<I", strings, "the section names")
                long_names = reader.read(strings, size, "the section names")
            start = int(name[1:])
            if start >= len(long_names):
                raise Refused("is corrupt: a section's name lies outside the table of names")
            name = long_names[start : start + ID_BYTES].partition(b"\0")[0]
        text = name.decode("ascii", "replace")
        text = _FULL_NAMES.get(text, text)
        is_comdat = not is_image and entries[at + 37] & 0x10  # one for each inline function
        if wanted(text) and not is_comdat:
            found.append((text, at))
            check_section_count(len(found))
    sections = []
    for text, at in found:
        true_size, raw_size, start = reader.unpack("<8xI4xII", table + at, "the section table")
        size = min(raw_size, true_size) if is_image else raw_size  # an image pads its sections
        data = reader.window(start, size, f"the section {text!r}") if start and raw_size else None
        sections.append(Section(text, data))
    return sections
