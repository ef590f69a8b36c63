"""What a file's text shows without being parsed: wave sizes, and FP8 types."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.source.syntax.constructs import Construct

FNUZ, OCP = "FNUZ", "OCP"
ASSUMES = "assumes"  # the detail of code that takes a wave size for granted, but names none
IN_DIRECTIVE = "directive"  # the detail of a macro that an #if may take for 0 without an error
# Each pattern begins with plain text, which is many times quicker to search for.
_WAVE_HINT = re.compile(r"[Ww](?i:a(?:rp|ve|vefront)_?(size|threads|width|lanes)?_?\b)")
# Without a word for its size, a name must say no more than "wave": ROWS_PER_WARP is no wave size.
_JUST_A_WAVE = re.compile(r"(?i)k?_*(?:(?:threads|lanes)_?per_?)?wa(?:rp|ve|vefront)_?")
_WAVE_MACRO = re.compile(r"__AMDGCN_WAVEFRONT_SIZE(?:__)?\b")
_TESTS_OR_DEFINES = re.compile(r"\s*#\s*(?:(?:el)?ifn?def|undef|pragma|define\s*$|.*\bdefined\b)")
_WAVE_SIZE = re.compile(
    r"""
    (?: \#[ \t]*define[ \t]+(\w+)[ \t]+\(?(32|64)[uU]?\)?[ \t]*$
      | \bconst(?:expr)?\s[\w:\s]*\s(\w+)\s*[={]\s*(32|64)[uU]?\s*\}?\s*; )
    """,
    re.VERBOSE,
)
_BOUND = re.compile(r"max|min|half|cuda|nv", re.IGNORECASE)
_SHUFFLE = re.compile(r"__shfl(?:_xor|_up|_down)?(?:_sync)?\s*\((?:[^;(),]+,){2,3}\s*64\s*\)")
# Code for 32 lanes mostly works in halves of a wave of 64, so only the reverse is looked for.
_LANE_NUMBER = re.compile(r"threadIdx\.x\s*(?:[%/]\s*64|&\s*(?:63|0x3[fF])|>>\s*6)[uU]?\s*;")
_NAMED_FOR_WAVES = re.compile(r"\b(\w*(?:lane|warp|wave)\w*)\s*=\s*$", re.IGNORECASE)
_REDUCTION = re.compile(r"for\s*\([\w\s]+=\s*32\s*;[^(){}]{1,80}\)[^;]{0,80}?(__shfl\w*)")
# The types of HIP's amd_hip_fp8.h, and the values that choose an encoding in its conversions.
_FP8 = re.compile(r"__(?:hip_fp8(?:x[24])?_e(?:4m3|5m2)(?:_fnuz)?|HIP_E(?:4M3|5M2)(?:_FNUZ)?)\b")
_TORCH_FP8 = re.compile(r"Float8_(?<=\bFloat8_)(?<!Type::Float8_)e(?:4m3|5m2)(?:fnuz|fn)?\b")
_LONGEST_LINE = 300


def hits(text: str) -> Iterator[tuple[int, Construct]]:
    """Each with its offset, in no order. `text` has neither comments nor strings."""
    yield from _wave_size_constants(text)
    for match in _WAVE_MACRO.finditer(text):
        before = text[max(match.start() - _LONGEST_LINE, 0) : match.start()].rpartition("\n")[2]
        if not _TESTS_OR_DEFINES.match(before):
            detail = IN_DIRECTIVE if before.lstrip().startswith("#") else ""
            yield match.start(), Construct("macro", match[0], detail)
    for offset, name in _assuming_64_threads(text):
        yield offset, Construct("wave-size", name, ASSUMES, size=64)
    yield from fp8_types(text)


def fp8_types(text: str) -> Iterator[tuple[int, Construct]]:
    for match in (*_FP8.finditer(text), *_TORCH_FP8.finditer(text)):
        encoding = FNUZ if match[0].lower().endswith("fnuz") else OCP
        yield match.start(), Construct("fp8", match[0], encoding)


def _wave_size_constants(text: str) -> Iterator[tuple[int, Construct]]:
    for hint in _WAVE_HINT.finditer(text):
        start = max(hint.start() - _LONGEST_LINE, 0)
        start = text.rfind("\n", start, hint.start()) + 1 or start
        line = text[start : hint.end() + _LONGEST_LINE].partition("\n")[0]
        for match in _WAVE_SIZE.finditer(line):
            group = 1 if match[1] else 3
            name = match[group]
            is_a_size = not _BOUND.search(name) if hint[1] else _JUST_A_WAVE.fullmatch(name)
            if start + match.end(group) == hint.end() and is_a_size:
                yield hint.start(), Construct("wave-size", name, size=int(match[group + 1]))


def _assuming_64_threads(text: str) -> Iterator[tuple[int, str]]:
    """Shuffles, reductions and a thread's number in its wave, each with its offset and name."""
    for match in _SHUFFLE.finditer(text):
        name = match[0].partition("(")[0].strip()
        if match[0].count(",") == (3 if name.endswith("_sync") else 2):  # the 64 is its width
            yield match.start(), name
    for match in _REDUCTION.finditer(text):
        yield match.start(1), match[1]
    for match in _LANE_NUMBER.finditer(text):
        if named := _NAMED_FOR_WAVES.search(text[max(match.start() - 60, 0) : match.start()]):
            yield match.start(), named[1]
