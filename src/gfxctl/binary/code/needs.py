"""The libraries that an ELF file asks the loader for, and where it says to look."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gfxctl.binary.code.elf import Elf
from gfxctl.binary.limits import Refused
from gfxctl.binary.readers import FileReader

_NEEDED, _SONAME, _RPATH, _RUNPATH = 1, 14, 15, 29


class ElfNeeds(NamedTuple):
    libraries: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    soname: str = ""


def needs_of(elf: Elf) -> ElfNeeds:
    texts = elf.dynamic_strings({_NEEDED, _SONAME, _RPATH, _RUNPATH})
    rpath, runpath = (
        tuple(folder for tag, text in texts if tag == kind for folder in text.split(":") if folder)
        for kind in (_RPATH, _RUNPATH)
    )
    soname = next((text for tag, text in texts if tag == _SONAME), "")
    return ElfNeeds(tuple(text for tag, text in texts if tag == _NEEDED), rpath, runpath, soname)


def read_needs(path: Path) -> ElfNeeds | None:
    """None for a file that is not ELF, or whose dynamic section cannot be read."""
    if path.is_file():
        with suppress(OSError, Refused), path.open("rb") as file:
            return needs_of(Elf(FileReader(file, path.stat().st_size)))
    return None
