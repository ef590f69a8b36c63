"""The libraries that ld.so(8) would load for some ELF files, and how to lead it to others."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from shlex import quote

from gfxctl.binary.code.needs import read_needs
from gfxctl.host.globs import glob
from gfxctl.host.python.site_packages import package_folders
from gfxctl.host.software.ld_cache import configured_folders, read_cache
from gfxctl.host.software.rocm import LIB_FOLDERS, find_all_rocm
from gfxctl.host.system import System

ROCM_LIBRARY = re.compile(
    r"(?:lib)?(?:amdhip64|hsa-runtime64|amd_comgr|MIOpen|rccl"
    r"|(?:hip|roc)(?:blas|blaslt|sparse|sparselt|solver|fft|rand|rtc))(?![a-z])",
    re.IGNORECASE,
)

_TOKEN = re.compile(r"\$(?:\{(ORIGIN|LIB|PLATFORM)\}|(ORIGIN|LIB|PLATFORM)\b)")
_LOADERS = ("/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1")
_PLATFORMS = ("x86_64", "haswell", "aarch64")  # the CPU decides, so any of them counts


def closure(
    system: System, roots: Sequence[str], path: Sequence[str], last: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The files in the order in which they are loaded, and the names that are not found.

    `path` stands for LD_LIBRARY_PATH, and `last` is searched after the system's folders.
    """
    cache, libs = read_cache(system), _lib_names(system)
    defaults = [*_default_folders(system, cache is not None, libs), *last]
    path = _expanded(";".join(path).split(";"), _origin(system, roots[0]), libs) if roots else []
    found: dict[str, str | None] = {_soname(system, root): root for root in roots}
    # An RPATH also serves what the file's libraries need. A RUNPATH turns it off and does not.
    queue: list[tuple[str, list[str]]] = [(root, []) for root in roots]
    for file, inherited in queue:
        if (needs := read_needs(system.path(file))) is None:
            continue
        origin, wanted = _origin(system, file), _architecture(system, file)
        rpath, runpath = (_expanded(each, origin, libs) for each in (needs.rpath, needs.runpath))
        rpath = inherited if runpath else [*rpath, *inherited]
        first = [*path, *runpath] if runpath else [*rpath, *path]
        for name in (each for each in needs.libraries if each not in found):
            if "/" in name:
                places = _expanded([name], origin, libs)
            else:
                places = _search_order(name, first, cache or {}, defaults)
            place = found[name] = next((p for p in places if _suits(system, p, wanted)), None)
            if place:
                found.setdefault(_soname(system, place), place)
                queue.append((place, rpath))
    return [file for file, _ in queue], [name for name, place in found.items() if not place]


def _default_folders(system: System, has_cache: bool, libs: Sequence[str]) -> list[str]:
    """A copy of a machine may lack its cache, which is then taken to be up to date."""
    configured = [] if has_cache or system.is_live else configured_folders(system)
    return [*configured, *(f"{top}/{lib}" for lib in (*libs, "lib") for top in ("", "/usr"))]


def _search_order(
    name: str, first: Iterable[str], cache: Mapping[str, list[str]], last: Iterable[str]
) -> list[str]:
    before, after = ([f"{folder}/{name}" for folder in each] for each in (first, last))
    return [*before, *cache.get(name, ()), *after]


def find_library(system: System, name: str) -> str | None:
    """The folder of ld.so.conf, of a ROCm or of AMD's pip packages that has this library."""
    holds = (
        each
        for each in _other_folders(system)
        if _architecture(system, f"{each}/{name}") is not None
    )
    return next(holds, None)


def loader_fix(system: System, name: str, env: Mapping[str, str]) -> str | None:
    """The step that makes the loader find a library that it misses; None if there is none."""
    if (folder := find_library(system, name)) is None:
        return None
    cache = read_cache(system)
    if folder in configured_folders(system) and name not in (cache or {}):
        return f"{name} is in {folder}, but the loader's cache is out of date: `sudo ldconfig`"
    value = ":".join(filter(None, (folder, env.get("LD_LIBRARY_PATH"))))
    return f"{name} is in {folder}. Lead the loader there: `export LD_LIBRARY_PATH={quote(value)}`"


def _other_folders(system: System) -> Iterator[str]:
    yield from configured_folders(system)
    for rocm in find_all_rocm(system):
        yield from (f"{rocm.prefix}/{lib}" for lib in (*LIB_FOLDERS, "lib/rocm_sysdeps/lib"))
    for site in package_folders(system):
        yield from sdk_folders(system, site)


def sdk_folders(system: System, site: str) -> list[str]:
    """The folders of libraries in AMD's rocm-sdk-* packages."""
    return [*glob(system, "_rocm_sdk_*/lib", site), *glob(system, "_rocm_sdk_*/lib/*/lib", site)]


def _lib_names(system: System) -> list[str]:
    """What $LIB stands for: the folder that the loader itself is in, or else each usual one."""
    for loader in filter(system.exists, _LOADERS):
        return [posixpath.dirname(system.resolve(loader)).removeprefix("/usr").lstrip("/")]
    triplets = (each.removeprefix("/usr/") for each in glob(system, "/usr/lib/*-linux-gnu"))
    return [*triplets, "lib64", "lib"]


def _origin(system: System, file: str) -> str:
    """The links that lead to a program are followed, and those that lead to a library are not."""
    return posixpath.dirname(file if ".so" in posixpath.basename(file) else system.resolve(file))


def _expanded(folders: Iterable[str], origin: str, libs: Sequence[str]) -> list[str]:
    def filled(folder: str, lib: str, platform: str) -> str:
        values = {"ORIGIN": origin, "LIB": lib, "PLATFORM": platform}
        return _TOKEN.sub(lambda match: values[match[1] or match[2]], folder)

    choices = product(filter(None, folders), libs, _PLATFORMS)
    return list(dict.fromkeys(filled(*each) for each in choices))


def _soname(system: System, file: str) -> str:
    """Once it is loaded, a library answers to this name, whatever its file is called."""
    needs = read_needs(system.path(file))
    return needs.soname if needs else ""


def _suits(system: System, path: str, wanted: bytes | None) -> bool:
    """The loader passes over a library for another CPU, such as a 32-bit one."""
    return _architecture(system, path) in (wanted or b"", b"")


def _architecture(system: System, path: str) -> bytes | None:
    """An ELF file's word size and CPU. It is empty for another file, and None for no file."""
    with suppress(OSError):
        if (real := system.path(path)).is_file():
            with real.open("rb") as file:
                head = file.read(20)
            return head[4:5] + head[18:] if head.startswith(b"\x7fELF") else b""
    return None
