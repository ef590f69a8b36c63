"""The device code of a library, executable or object, whether ELF or Windows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gfxctl.archive_formats import archive_format
from gfxctl.binary import ids
from gfxctl.binary.code.bundle import PLAIN, read_bundles
from gfxctl.binary.code.elf import Elf, Section
from gfxctl.binary.code.kpack import read_reference
from gfxctl.binary.code.needs import needs_of
from gfxctl.binary.code.offload import read_offload_binaries
from gfxctl.binary.code.search import search
from gfxctl.binary.limits import ID_BYTES, Budget, Refused
from gfxctl.binary.model import Bundle, DeviceCode, holding
from gfxctl.binary.readers import FileReader, Reader

_FATBIN = ".hip_fatbin"
_WRAPPERS = ".hipFatBinSegment"
_WRAPPER_BYTES = 24
_OFFLOADING = ".llvm.offloading"
_KPACK = ".rocm_kpack_ref"
_RDC = PLAIN.decode()  # the old driver's -fgpu-rdc objects: this, then a bundle entry ID
_DATA = (".rodata", ".lrodata", ".data", ".ldata", ".rdata")
_WANTED = {_FATBIN, _WRAPPERS, _OFFLOADING, _KPACK, ".text", *_DATA}


def _wanted(name: str) -> bool:
    return name in _WANTED or name.startswith(_RDC)


def read_elf_file(reader: Reader, budget: Budget) -> DeviceCode | None:
    elf = Elf(reader)
    sections = elf.sections(_wanted)
    _refuse_appended(reader, elf.table_end)
    if sections is not None:
        code = _read_sections(sections, reader, budget)
    else:
        bundles, loose, formats = search(reader, budget)
        code = replace(holding("host", bundles), formats=formats) if bundles else _data(loose)
    return code and replace(code, os="linux", hip_library=_hip(needs_of(elf).libraries))


def bundle_places(path: Path) -> list[tuple[int, int]]:
    """The offset and size of one bundle for each set of targets that an ELF file registers."""
    with suppress(OSError, Refused), path.open("rb") as file:
        size = path.stat().st_size
        for section in Elf(FileReader(file, size)).sections(_FATBIN.__eq__) or ():
            places = read_bundles(section.data, Budget(size)).places if section.data else {}
            return [(section.offset + offset, size) for offset, size in places.values()]
    return []


def _hip(libraries: Iterable[str]) -> str | None:
    return next((name[:ID_BYTES] for name in libraries if "amdhip64" in name.lower()), None)


def _refuse_appended(reader: Reader, end: int) -> None:
    """The loader ignores what follows a program, but an AppImage keeps its files there."""
    packed = archive_format(reader.peek(end, 512)) if end else None
    if packed and packed.holds != "stream":
        raise Refused(f"has {packed.title} appended to it, which gfxctl does not read")


def read_windows_file(reader: Reader, budget: Budget) -> DeviceCode | None:
    from gfxctl.binary.code.coff import coff_sections, imported_libraries

    code = _read_sections(coff_sections(reader, _wanted), reader, budget)
    return code and replace(code, os="windows", hip_library=_hip(imported_libraries(reader)))


def _read_sections(sections: list[Section], file: Reader, budget: Budget) -> DeviceCode | None:
    stored = [(section.name, section.data) for section in sections if section.data]
    if sum(data.size for _, data in stored) > file.size:
        raise Refused("is corrupt: its sections overlap")
    by_name = dict(stored)
    if _KPACK in by_name:
        reference = read_reference(by_name[_KPACK], by_name.get(_WRAPPERS))
        return DeviceCode("host", state="external", reference=reference)
    wrappers = by_name[_WRAPPERS].size // _WRAPPER_BYTES if _WRAPPERS in by_name else 0
    if code := _registered(stored, wrappers, budget):
        return code
    names = {section.name for section in sections}
    if ".text" in names and ".text" not in by_name and _WRAPPERS not in by_name:
        return None  # separate debug information keeps the sections' names and none of their bytes
    if _FATBIN in names:
        raise Refused(f"has a {_FATBIN} section with no AMD device code in it")
    if _WRAPPERS in names:
        note = "registers device code that another file must supply when it is linked or loaded"
        return DeviceCode("host", state="external", note=note)
    found = [search(data, budget) for name, data in stored if name in _DATA]
    return _data([bundle for bundles, loose, _ in found for bundle in bundles + loose])


def _registered(
    stored: list[tuple[str, Reader]], wrappers: int, budget: Budget
) -> DeviceCode | None:
    """The code in the sections that clang writes for the runtime or the linker."""
    bundles: Counter[Bundle] = Counter()
    relocatable, formats = set(), frozenset[str]()
    for name, data in stored:
        if name == _FATBIN:
            row = read_bundles(data, budget)
            # -fgpu-rdc also has more wrappers than bundles, but leaves no gap.
            if row.has_gap and 0 < len(row.found) < wrappers:
                lost = f"some of its {wrappers} bundles"
                raise Refused(f"is corrupt: it has zeros in place of {lost}")
            bundles.update(row.found)
            formats |= row.formats
        elif name == _OFFLOADING:
            bundles.update(read_offload_binaries(data))
        elif name.startswith(_RDC) and (text := ids.after_triple(name)) is not None and data.size:
            relocatable.add(ids.from_target_id(text))
    if relocatable:
        bundles[frozenset(relocatable)] += 1
    return DeviceCode("host", bundles, formats=formats) if bundles else None


def _data(found: list[Bundle]) -> DeviceCode | None:
    return holding("data", [frozenset().union(*found)]) if found else None
