"""The source files that the paths on a command line stand for."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from gfxctl.errors import InputError
from gfxctl.wording import quoted

SOURCES = (".hip", ".cu", ".cpp", ".cc", ".cxx", ".c++", ".c")
HEADERS = (".h", ".hpp", ".hh", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".tcc")
# These may quote or generate code, which scan would misread.
_OTHER_LANGUAGES = (
    ".md",
    ".rst",
    ".py",
    ".sh",
    ".json",
    ".toml",
    ".yml",
    ".yaml",
    ".cmake",
    ".log",
)
_LOOKS_LIKE_C = re.compile(
    rb"(?m)^[ \t]*#(?:include|define|pragma|ifn?def|endif)\b|__(?:global|device)__|__builtin_amdgcn"
)
_ASSEMBLY = (".s", ".asm", ".ll")  # a GPU's or a CPU's
_FOR_AMD_GPUS = re.compile(
    rb"(?mi)amd(?:gcn|hsa|gpu)|^[ \t]*(?:[sv]|ds|buffer|global|flat)_\w+\b(?!:)"
)
_SAMPLE = 1 << 20


def is_header(path: str) -> bool:
    return path.lower().endswith(HEADERS)


def source_files(paths: Sequence[str], problems: dict[str, str]) -> list[str]:
    """Their real paths. Whatever might hold a source and cannot be read goes into `problems`."""
    found: list[str] = []
    walked: set[str] = set()
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on long names)
            found += _walk(real_path(path), walked, problems)
        else:
            _check(path)
            found.append(real_path(path))
    return list(dict.fromkeys(found))


def real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except OSError:
        raise InputError(
            "no-such-file", "The working folder has been deleted.", "Change to one that exists."
        ) from None


def _check(path: str) -> None:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on long names)
        raise InputError(
            "no-such-file", f"{quoted(path, 200)} is no file or folder.", "Check the path."
        )
    if (name := Path(path).name.lower()).endswith(SOURCES + HEADERS):
        return
    if (start := _beginning(path)) is None:
        return  # it is reported as unread
    is_other = name.endswith(_OTHER_LANGUAGES + _ASSEMBLY)
    if is_other or b"\0" in start or not _LOOKS_LIKE_C.search(start):
        hint = "Name sources or their folder. For a library or a wheel, use `gfxctl audit`."
        if name == "compile_commands.json":
            hint = "Pass it with -p."
        raise InputError(
            "not-a-source", f"{quoted(path, 200)} is not a C, C++, HIP or CUDA source.", hint
        )


def _beginning(path: str) -> bytes | None:
    try:
        with Path(path).open("rb") as file:
            return file.read(_SAMPLE)
    except OSError:
        return None


def _is_other_device_code(path: str) -> bool:
    if not path.lower().endswith((*_ASSEMBLY, ".cl")):
        return False
    return (start := _beginning(path)) is None or _FOR_AMD_GPUS.search(start) is not None


def _walk(top: str, walked: set[str], problems: dict[str, str]) -> Iterator[str]:
    """It follows links, and enters each folder once."""
    pending = [top]
    while pending:
        if (folder := pending.pop()) in walked:
            continue
        walked.add(folder)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            problems[folder] = f"cannot be read: {error.strerror}"
            continue
        if folder != top and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        folders = []
        for entry in entries:
            is_source = entry.name.lower().endswith(SOURCES + HEADERS)
            try:
                mode = entry.stat().st_mode
            except OSError as error:
                # Without a suffix, a link that leads nowhere may stand for a folder of sources.
                if not entry.name.startswith(".") and (is_source or "." not in entry.name):
                    what = (
                        "is a link that cannot be followed"
                        if entry.is_symlink()
                        else "cannot be read"
                    )
                    problems[entry.path] = f"{what}: {error.strerror}"
                continue
            path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if stat.S_ISDIR(mode):
                folders += [] if entry.name.startswith(".") else [path]
            elif is_source and stat.S_ISREG(mode):
                yield path
            elif is_source:
                problems[entry.path] = "is not a regular file"
            elif stat.S_ISREG(mode) and _is_other_device_code(entry.path):
                problems[path] = "is GPU code in a language that scan does not read"
        pending += reversed(folders)
