"""What ldconfig(8) has recorded for the loader, and the folders that it is told to record."""

from __future__ import annotations

import posixpath
import struct
from collections.abc import Iterator
from contextlib import suppress

from gfxctl.host.globs import glob
from gfxctl.host.system import System

# The layout is that of sysdeps/generic/dl-cache.h in glibc. An older table may come before it.
_CACHE = "/etc/ld.so.cache"
_MAGIC = b"glibc-ld.so.cache1.1"
_HEADER = struct.Struct("<20sI24x")  # with the number of entries
_ENTRY = struct.Struct("<4xII4xQ")  # where its name and its path begin, and the CPUs it is for


def read_cache(system: System) -> dict[str, list[str]] | None:
    """The paths for each library's name, the one for every CPU first. None if it is unread."""
    with suppress(OSError, ValueError, struct.error):
        file = system.path(_CACHE)
        data = file.read_bytes() if file.is_file() else b""
        data = data[data.index(_MAGIC) :]
        count = _HEADER.unpack_from(data)[1]
        entries = [_ENTRY.unpack_from(data, _HEADER.size + n * _ENTRY.size) for n in range(count)]
        found: dict[str, list[str]] = {}
        for *places, _ in sorted(entries, key=lambda entry: entry[2]):
            name, path = (data[at : data.index(0, at)].decode(errors="replace") for at in places)
            found.setdefault(name, []).append(path)
        return found
    return None


def configured_folders(system: System) -> list[str]:
    return list(_configured(system, "/etc/ld.so.conf", set()))


def _configured(system: System, file: str, seen: set[str]) -> Iterator[str]:
    seen.add(file)
    for line in system.text(file).splitlines():
        line = line.partition("#")[0].strip()
        if line.startswith("/"):
            yield line.rstrip("/")
        elif line.split()[:1] == ["include"]:
            for pattern in line.split()[1:]:
                for each in glob(system, pattern, posixpath.dirname(file)):
                    yield from () if each in seen else _configured(system, each, seen)
