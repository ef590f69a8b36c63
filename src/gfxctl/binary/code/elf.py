"""The tables of an ELF file, laid out by pyelftools.

Its ELFFile is not used: that parses symbol, hash and version tables on the way to a section,
which costs a pass over a compressed member each time and trusts their counts.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import Any, Literal

from gfxctl.binary.limits import DEVICE_SECTIONS, ID_BYTES, KIB, Refused
from gfxctl.binary.readers import Reader

MAGIC = b"\x7fELF"
_SHN_XINDEX = 0xFFFF
_SHF_GROUP = 0x200
_DT_STRTAB = 5
_MOST = 1024  # program headers, and dynamic entries
_TEXT = 32 * KIB  # Spack's search paths are long


@dataclass(frozen=True)
class Section:
    name: str
    data: Reader | None  # None where the file stores no bytes for it
    offset: int = 0  # in an ELF file


def check_section_count(count: int) -> None:
    if count > DEVICE_SECTIONS:
        raise Refused(f"goes past the limit of {DEVICE_SECTIONS:,} code and data sections")


@cache
def _layouts(little_endian: bool, bits: int) -> Any:
    from elftools.elf.structs import ELFStructs

    layouts: Any = ELFStructs(little_endian, bits)
    layouts.create_basic_structs()
    layouts.create_advanced_structs()
    return layouts


@cache
def _size(layout: Any) -> int:
    return int(layout.sizeof())


class Elf:
    def __init__(self, reader: Reader) -> None:
        magic, bits, order, self.os_abi, self.abi_version = reader.unpack(
            "4sBBxBB", 0, "the ELF header"
        )
        if magic != MAGIC or bits not in (1, 2) or order not in (1, 2):
            raise Refused("is corrupt: its ELF header is not valid")
        self._reader, self._word = reader, 4 * bits
        self._order: Literal["little", "big"] = "little" if order == 1 else "big"
        self._layouts = _layouts(order == 1, 32 * bits)
        self.header = self._parse(self._layouts.Elf_Ehdr, 0, "the ELF header")
        table_size = self.header.e_shnum * self.header.e_shentsize
        reader.check(self.header.e_shoff, table_size, "the section table")
        self.table_end: int = self.header.e_shoff + table_size

    def _parse(self, layout: Any, offset: int, what: str) -> Any:
        return layout.parse(self._reader.read(offset, _size(layout), what))

    def sections(self, wanted: Callable[[str], bool]) -> list[Section] | None:
        """The wanted sections in file order, or None if the section table was stripped."""
        header, layout = self.header, self._layouts.Elf_Shdr
        if not header.e_shoff or not header.e_shstrndx:
            return None
        step = header.e_shentsize
        # With 65,280 sections or more, the first entry holds the count and the names' index.
        count, names_index = header.e_shnum, header.e_shstrndx
        if not count or names_index == _SHN_XINDEX:
            first = self._parse(layout, header.e_shoff, "the section table")
            count = count or first.sh_size
            names_index = first.sh_link if names_index == _SHN_XINDEX else names_index
        if step != _size(layout) or names_index >= count:
            raise Refused("is corrupt: its section table is not valid")
        table = self._reader.read(header.e_shoff, count * step, "the section table")
        place = layout.parse(table[names_index * step :][:step])
        names = self._reader.read(place.sh_offset, place.sh_size, "the section names")
        if not names.startswith(b"\0") or not names.strip(b"\0"):
            raise Refused("is corrupt: its section names are not valid")
        found = []
        for at in range(0, len(table), step):
            start = int.from_bytes(table[at : at + 4], self._order)
            if start >= len(names):
                raise Refused("is corrupt: a section's name lies outside the table of names")
            name = names[start : start + ID_BYTES].partition(b"\0")[0].decode("ascii", "replace")
            flags = int.from_bytes(table[at + 8 : at + 8 + self._word], self._order)
            if wanted(name) and not flags & _SHF_GROUP:  # a group is one inline function's
                found.append((name, layout.parse(table[at : at + step])))
                check_section_count(len(found))
        found.sort(key=lambda pair: pair[1].sh_offset)
        return [Section(name, self._data(name, entry), entry.sh_offset) for name, entry in found]

    def _data(self, name: str, entry: Any) -> Reader | None:
        if entry.sh_type == "SHT_NOBITS":
            return None
        return self._reader.window(entry.sh_offset, entry.sh_size, f"the section {name!r}")

    def dynamic_strings(self, tags: Container[int]) -> list[tuple[int, str]]:
        """The dynamic entries of these tags, whose values are texts, as the loader finds them."""
        header, layout = self.header, self._layouts.Elf_Phdr
        starts = (header.e_phoff + at * header.e_phentsize for at in range(header.e_phnum))
        segments = [self._parse(layout, at, "the program headers") for at in islice(starts, _MOST)]
        pair = ("<" if self._order == "little" else ">") + ("QQ" if self._word == 8 else "II")
        entries: list[tuple[int, int]] = []
        for segment in [each for each in segments if each.p_type == "PT_DYNAMIC"][:1]:
            size = min(segment.p_filesz // (2 * self._word), _MOST) * 2 * self._word
            data = self._reader.read(segment.p_offset, size, "the dynamic section")
            entries += takewhile(lambda entry: entry[0], struct.iter_unpack(pair, data))
        if not (wanted := [entry for entry in entries if entry[0] in tags]):
            return []
        address = dict(entries).get(_DT_STRTAB, -1)
        for each in segments:
            if each.p_type == "PT_LOAD" and 0 <= address - each.p_vaddr < each.p_filesz:
                table = each.p_offset + address - each.p_vaddr
                texts = {
                    at: self._reader.peek(table + at, _TEXT)
                    for at in sorted(at for _, at in wanted)
                }
                return [(tag, os.fsdecode(texts[at].partition(b"\0")[0])) for tag, at in wanted]
        raise Refused("is corrupt: the names of the libraries that it needs lie outside it")

    def notes(self) -> Iterator[tuple[bytes, int, Reader]]:
        """The owner, type and content of the first few notes in `.note`."""
        for section in (self.sections(lambda name: name == ".note") or [])[:1]:
            data, at = section.data, 0
            for _ in range(16):
                if data is None or at >= data.size:
                    break
                owner_size, size, kind = data.unpack("<III", at, "a note")
                owner = data.read(at + 12, owner_size, "a note").rstrip(b"\0")
                at += 12 + (owner_size + 3) // 4 * 4
                yield owner, kind, data.window(at, size, "a note")
                at += (size + 3) // 4 * 4
