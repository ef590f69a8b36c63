"""Targets that are spelt as numbers. A spelling counts only in a file that shows what it means."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from gfxctl.lists.text.document import Document

SIGNS: Mapping[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys((">=", "-ge", "greater_equal"), operator.ge),
    **dict.fromkeys((">", "-gt", "greater"), operator.gt),
    **dict.fromkeys(("<=", "-le", "less_equal"), operator.le),
    **dict.fromkeys(("<", "-lt", "less"), operator.lt),
    "==": operator.eq,
}

# By name: a pattern, and how it spells a major, a minor and a stepping. For gfx90a they give
# 0x90a, (9, 0, 10), 9.0.10, the kernel's 90010, and nothing, since its name has a letter.
_SPELLINGS: Mapping[str, tuple[str, str]] = {
    "hex": (r"0x[19][0-9a-f]{2,3}", "0x{}{:x}{:x}"),
    "tuple": (r"(?<!\d, )(?<!\d,)\d\d?, *\d, *\d\d?(?!, *\d)", "{},{},{}"),
    "dotted": (r"\d\d?[.:]\d[.:]\d\d?", "{}.{}.{}"),
    "kernel": (r"\d{5,6}", "{}{:02}{:02}"),
    "digits": (r"\d{3,4}", "{}{}{:x}"),
}
_ANY = "|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _SPELLINGS.items())
_NUMBER = re.compile(rf"(?=[0-9])(?<![\w.])(?:{_ANY})(?![\w.])")
# Nothing else would have both of these, which are gfx908 and gfx90a.
_TELLING = {
    "hex": ("0x908", "0x90a"),
    "tuple": ("9, 0, 8", "9, 0, 10"),
    "kernel": ("90008", "90010"),
}
# Lines with these may show a spelling. Each has a literal start, which makes `re` quick.
_WITNESSES = [re.compile("gfx"), re.compile(r"\[3:\]")]
_RARER_WITNESSES = [
    re.compile(each) for each in (r"isa(?<![a-z]isa)", "gcn_?arch", r"(?:target|arch)\w*\W{1,9}\d")
]
# What holds a GPU's number, and then compares or assigns it. `arch` and `target` hold many other
# things, so they count only before a spelling that is rare.
_HOLDER = r"gfx(?![_-]?\d)|(?<![a-z])isa(?!b)|gcn_?arch|\[3:\]"
_LINK = r"[\w.]*\W{0,12}((in|-[egl][qet]|equal)\W+)?$"
_HOLDERS = dict.fromkeys(_SPELLINGS, f"({_HOLDER}){_LINK}")
_HOLDERS.update(dict.fromkeys(("hex", "tuple"), f"({_HOLDER}|target|arch){_LINK}"))
_HOLDER_AFTER = re.compile(r" *([<>]|[=!<>]=) *gfx(?![_-]?\d)")
_COMPARED = re.compile(r"([=!<>]=|\s[<>]|\bcase|\bin [(\[{][\d, ]*)\s*$")
_IS_COMPARED = re.compile(r" +[<>]=? +\w")
_PAIR = re.compile(r"(?:[=!]=|\bin) *[(\[{]+(9|1\d), *(\d)\)")
_PART = re.compile(
    r"(major|minor|stepping)\w*\W{0,3}? *([=!<>]=|[<>]) *(0x[0-9a-f]+|\d{1,3})\b(?!\.)"
)
_SOFTWARE = re.compile("rocm|hip_|clang|gnuc|py|cuda|torch")  # these have versions too
_PARTS = ("major", "minor", "stepping")


class NumberFinder:
    def __init__(self, gpus: Collection[str]) -> None:
        self._parts = {gpu: (int(gpu[3:-2]), int(gpu[-2], 16), int(gpu[-1], 16)) for gpu in gpus}
        self._by_number = {
            form.format(*parts): gpu
            for gpu, parts in self._parts.items()
            for _, form in _SPELLINGS.values()
        }

    def whole(self, document: Document, thorough: bool) -> Iterator[tuple[int, int, str]]:
        """The start and end of each number that is a GPU's, with that GPU."""
        text, shown = document.lower, dict(self._witnessed(document, thorough))
        spellings = {*shown.values()}
        spellings.update(n for n in _TELLING if thorough and all(e in text for e in _TELLING[n]))
        for match, gpu in self._in(text, 0, len(text)) if spellings else ():
            start, end = match.span()
            # Plain digits are many other things too, so there they must be tested for.
            if match.lastgroup in spellings and (
                match.lastgroup != "digits"
                or start in shown
                or _IS_COMPARED.match(text, end)
                or _COMPARED.search(text[max(0, start - 60) : start])
            ):
                yield start, end, gpu
        for match in _PAIR.finditer(text) if "tuple" in spellings else ():
            yield match.start(1), match.end(2), f"gfx{match[1]}{match[2]}"

    def _witnessed(self, document: Document, thorough: bool) -> Iterator[tuple[int, str | None]]:
        """Numbers beside the name that they spell, or beside a word such as `gfx_version`."""
        text, end = document.lower, -1
        witnesses = _WITNESSES + _RARER_WITNESSES if thorough else _WITNESSES
        for offset in sorted(m.start() for each in witnesses for m in each.finditer(text)):
            if offset < end:
                continue
            start, end = offset - len(document.before(offset)), offset + len(document.after(offset))
            for match, gpu in self._in(text, start, end):
                if (
                    gpu in text[start:end]
                    or re.search(_HOLDERS[str(match.lastgroup)], text[start : match.start()])
                    or _HOLDER_AFTER.match(text, match.end())
                ):
                    yield match.start(), match.lastgroup

    def _in(self, text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], str]]:
        for match in _NUMBER.finditer(text, start, end):
            if gpu := self._by_number.get(match[0].replace(" ", "").replace(":", ".")):
                yield match, gpu

    def parts(self, document: Document) -> Iterator[tuple[int, int, frozenset[str], str]]:
        """Tests such as `major == 9 && minor == 4` in a file that names a target, each by itself.

        Each comes with the GPUs that pass it, and a test of the major also with its prefix. `!=`
        is read as `==`, because the condition round it takes care of negation.
        """
        text, reach = document.lower, 0
        majors = {parts[0] for parts in self._parts.values() if parts[0] >= 9}
        for match in _PART.finditer(text) if "gfx" in text else ():
            index, value = _PARTS.index(match[1]), int(match[3], 16 if "x" in match[3] else 10)
            owner = document.before(match.end(2)).lower()[-40:]
            if index == 0:
                reach = match.end() + 200 if value in majors and not _SOFTWARE.search(owner) else 0
            if match.start() < reach:
                holds = SIGNS["==" if match[2] == "!=" else match[2]]
                gpus = (gpu for gpu, parts in self._parts.items() if holds(parts[index], value))
                yield match.start(3), match.end(), frozenset(gpus), "" if index else f"gfx{value}"
