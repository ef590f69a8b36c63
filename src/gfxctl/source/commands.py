"""A compilation database: https://clang.llvm.org/docs/JSONCompilationDatabase.html."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.pasted import decoded
from gfxctl.wording import quoted

NAME = "compile_commands.json"
MAX_BYTES = 512 << 20
_MAX_RESPONSE_FILES = 64
_HINT = "CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."
_OPTION = re.compile(
    r"""
    ( -[DUIx] | -isystem | -iquote | -idirafter | -include(?!-) | -imacros
    | --(?:no-)?(?:offload-arch|cuda-gpu-arch) | --amdgpu-target
    | --include-directory | --include | --define-macro | --undefine-macro ) =? (.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_SHORT = {
    "--include-directory": "-I",
    "--include": "-include",
    "-imacros": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
}
_SEARCH_ORDER = ("-iquote", "-I", "-isystem", "-idirafter")
_WAVES = {"-mwavefrontsize64": 64, "-mno-wavefrontsize64": 32}
_COMPILER = re.compile(r"(?:clang|hipcc|[cg]\+\+)[^/\\]*$")
# `clang --help-hidden` lists the flags below, but for -parallel-jobs, which only AMD's clang has.
_WRAPPERS = ("-Xclang", "-Xpreprocessor", "-Xarch_device")
_TAKES_VALUE = re.compile(
    r"-[olLBz]|-M[FTQJ]|-mllvm|-target|-X(?:linker|assembler|offload-linker|arch_host)"
    r"|--?(?:i?sysroot|resource-dir|serialize-diagnostics|dependency-file)"
)
# These define no macro of a project's, and change no search for its headers.
_HARMLESS = re.compile(
    r"""
    -[fgmOWMRQlLBo].* | -[cSvw] | --?(?:std|rtlib|unwindlib|pedantic|no|save-temps|target).*
    | -(?:pipe|pthread|shared|static|rdynamic|pie|parallel-jobs=.*|emit-llvm|cuid=.*)
    | --(?:hip|rocm|gcc|gpu|cuda|offload|sysroot|genco|coverage|driver-mode=g|ld-path|emit).*
    | -resource-dir=.*
    """,
    re.VERBOSE,
)
# These choose what is made, for which targets and in which files. `scan --compiler` chooses that.
_ABOUT_OUTPUT = re.compile(
    r"""
    -[cSEv] | -o.* | -M.* | -Wp,-M.* | -emit-llvm | --?(?:save-temps|save-stats|genco|coverage).*
    | --(?:no-)?(?:offload-arch|cuda-gpu-arch|amdgpu-target|offload-new-driver).*
    | --(?:cuda|offload)-(?:host|device|compile)-.* | --?(?:serialize-diagnostics|dependency-file).*
    | -f(?:lto|offload-lto|gpu-rdc|time-trace|proc-stat-report|test-coverage|syntax-only).*
    | -f(?:save-optimization-record|optimization-record|diagnostics-format|no-show-).*
    | -f(?:debug|file)-(?:prefix-map|compilation-dir)=.* | -parallel-jobs=.*
    """,
    re.VERBOSE,
)

_Options = list[tuple[str, str]]  # each with its value


class Flags(NamedTuple):
    """What the build passes to the compiler."""

    defines: tuple[str, ...] = ()
    undefines: tuple[str, ...] = ()
    include_folders: tuple[str, ...] = ()
    wave: int | None = None
    forced: tuple[str, ...] = ()  # the headers of -include
    unknown: tuple[str, ...] = ()  # the flags that scan does not understand

    @property
    def arguments(self) -> tuple[str, ...]:
        """As clang takes them, but for the wave size, which not every target can choose."""
        values = self.defines, self.undefines, self.include_folders, self.forced
        options = zip(("-D", "-U", "-I", "-include"), values, strict=True)
        return tuple(word for option, own in options for v in own for word in (option, v.strip()))


class DatabaseEntry(NamedTuple):
    path: str
    flags: Flags
    targets: tuple[str, ...]
    is_hip: bool
    folder: str
    arguments: tuple[str, ...]  # without the compiler, the source, the targets and the outputs


def plain_entry(path: str) -> DatabaseEntry:
    """For a source that no database describes. It is optimized, as by hipcc."""
    return DatabaseEntry(path, Flags(), (), True, os.curdir, ("-O3",))


def read_database(given: str) -> list[DatabaseEntry]:
    """`given` is the file or its folder, as for clang's own tools."""
    path = Path(given, NAME) if os.path.isdir(given) else Path(given)  # noqa: PTH112
    shown = quoted(str(path), 200)
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(
                "no-such-file", f"{shown} is not a file of at most {MAX_BYTES >> 20} MiB.", _HINT
            )
        data, home = json.loads(path.read_bytes()), path.resolve().parent
    except OSError as error:
        raise InputError("no-such-file", f"Cannot read {shown}: {error.strerror}.", _HINT) from None
    except (ValueError, RecursionError) as error:
        raise InputError("bad-database", f"{shown} is not JSON: {error}.", _HINT) from None
    if not isinstance(data, list):
        raise InputError("bad-database", f"{shown} is not a list of compile commands.", _HINT)
    entries = []
    for number, item in enumerate(data, 1):
        try:
            entries.append(_entry(item, home))
        except (ValueError, OSError) as error:
            message = f"Command {number} of {shown} cannot be read: {error}."
            raise InputError("bad-database", message, _HINT) from None
    return entries


def _entry(item: object, home: Path) -> DatabaseEntry:
    words, directory, file = _fields(item)
    folder = home / directory
    path = os.path.realpath(folder / file)
    start = next((n for n, word in enumerate(words[:3]) if _COMPILER.search(word)), 0)
    is_hipcc = "hipcc" in Path(words[start]).name
    given = [*_without_source(_expanded(words[start + 1 :], folder), folder, path)]
    options = [*_options(given)]
    targets, languages = _targets(options), _values(options, "-x")
    is_hip = "hip" in languages or file.endswith(".hip") or (is_hipcc and not languages)
    arguments = ["-O3"] if is_hipcc else []  # hipcc adds it to a command with no -O
    kept = (flag for flag in _grouped(given) if not _ABOUT_OUTPUT.fullmatch(flag[0]))
    arguments += (word for flag in kept for word in flag)
    flags, is_hip = _flags(options, folder), is_hip or bool(targets)
    return DatabaseEntry(path, flags, targets, is_hip, str(folder), tuple(arguments))


def _fields(item: object) -> tuple[list[str], str, str]:
    """An entry's command as words, its directory and its file."""
    fields = item if isinstance(item, dict) else {}
    words = fields.get("arguments")
    if words is None and isinstance(fields.get("command"), str):
        words = _split(fields["command"])
    names = [fields.get("directory", "."), fields.get("file")]
    if not (words and isinstance(words, list) and all(isinstance(w, str) for w in words + names)):
        raise ValueError('it needs "file", and "command" or "arguments"')
    return words, fields.get("directory", "."), fields["file"]


def _values(options: _Options, *names: str) -> list[str]:
    return [value for name in names for option, value in options if option == name]


def _flags(options: _Options, folder: Path) -> Flags:
    macros: dict[str, str | None] = {}  # the last -D or -U of a name wins
    wave = 0  # each target's default
    for option, value in options:
        wave = _WAVES.get(option, wave)
        if option in ("-D", "-U"):
            macros[re.split(r"[=(]", value)[0]] = value if option == "-D" else None
    forced = _values(options, "-include")
    return Flags(
        tuple(text for text in macros.values() if text),
        tuple(name for name, text in macros.items() if not text),
        tuple(os.path.normpath(folder / each) for each in _values(options, *_SEARCH_ORDER)),
        wave,
        tuple(str(folder / name) if (folder / name).is_file() else name for name in forced),
        tuple(_values(options, "?")),
    )


def _targets(options: _Options) -> tuple[str, ...]:
    targets: list[str] = []
    for option, value in options:
        if option.startswith("--no-"):
            targets = [t for t in targets if value != "all" and t not in value.split(",")]
        elif option in ("--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"):
            targets += (t for t in value.split(",") if t and not t.startswith("sm_"))
    return tuple(dict.fromkeys(targets))


def _split(command: str) -> list[str]:
    is_plain = not any(character in command for character in "\"'\\")
    return command.split() if is_plain else shlex.split(command, posix=os.name != "nt")


def _expanded(words: list[str], folder: Path) -> Iterator[str]:
    pending, opened = words[::-1], 0
    while pending:
        if not (word := pending.pop()).startswith("@"):
            yield word
            continue
        if (opened := opened + 1) > _MAX_RESPONSE_FILES or not (folder / word[1:]).is_file():
            raise ValueError(f"its response file {quoted(word[1:])} is missing or endless")
        pending += _split(decoded((folder / word[1:]).read_bytes()))[::-1]


def _without_source(words: Iterator[str], folder: Path, source: str) -> Iterator[str]:
    suffix = Path(source).suffix
    for word in words:
        is_source = word.endswith(suffix) and os.path.realpath(folder / word) == source
        if not is_source and word not in ("", "--"):
            yield word


def _grouped(words: list[str], *, unwrap: bool = False) -> Iterator[list[str]]:
    """Each flag, together with the next word if that is its value.

    With `unwrap`, the flags that -Xclang, -Wp and their like pass on take those wrappers' place.
    """
    pending = [word for word in reversed(words) if not (unwrap and word in _WRAPPERS)]
    while pending:
        word = pending.pop()
        is_wrapper = word in _WRAPPERS or word.startswith("-Xarch_")
        is_bare_option = (match := _OPTION.fullmatch(word)) and word == match[1]
        if unwrap and word.startswith("-Wp,"):
            pending += [] if word.startswith("-Wp,-M") else word.split(",")[:0:-1]
        elif pending and (is_wrapper or is_bare_option or _TAKES_VALUE.fullmatch(word)):
            yield [word, pending.pop()]
        else:
            yield [word]


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    """Those that bear on the device pass, each with its value. "?" is one that is not known."""
    for word, *value in _grouped(words, unwrap=True):
        if _TAKES_VALUE.fullmatch(word):
            continue
        if word in _WAVES:
            yield word, ""
        elif match := _OPTION.fullmatch(word):
            yield _SHORT.get(match[1], match[1]), value[0] if value else match[2]
        elif word == "-target-feature" or not _HARMLESS.fullmatch(word):
            yield "?", " ".join([word, *value])
