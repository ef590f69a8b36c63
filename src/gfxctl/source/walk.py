"""The source files that the paths on a command line stand for."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from gfxctl import folders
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
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on long names)
            found += _walk(real_path(path), problems)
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


def _is_other_device_code(name: str, path: str) -> bool:
    if not name.lower().endswith((*_ASSEMBLY, ".cl")):
        return False
    return (start := _beginning(path)) is None or _FOR_AMD_GPUS.search(start) is not None


def _left_out(name: str, path: Path, names: Collection[str]) -> Collection[str]:
    is_virtual_environment = name and "pyvenv.cfg" in names
    return names if is_virtual_environment else folders.hidden_folders(name, path, names)


def _walk(top: str, problems: dict[str, str]) -> Iterator[str]:
    for entry in folders.FolderWalk(Path(top), _left_out, folders.real_path, follows_upward=True):
        name, path = entry.name.rpartition("/")[2], str(entry.path)
        is_source = name.lower().endswith(SOURCES + HEADERS)
        if entry.kind == "unlisted":
            problems[path] = f"cannot be read: {entry.error.strerror}"
        elif entry.kind == "broken-link":
            # Without a suffix, a link that leads nowhere may stand for a folder of sources.
            if not name.startswith(".") and (is_source or "." not in name):
                problems[path] = entry.failure
        elif entry.kind == "special":
            if is_source:
                problems[path] = "is not a regular file"
        elif is_source:
            yield path
        elif _is_other_device_code(name, path):
            problems[path] = "is GPU code in a language that scan does not read"
