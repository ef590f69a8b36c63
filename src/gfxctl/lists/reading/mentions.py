"""Each spot where a text speaks of GPUs, in whatever spelling, with the GPUs that it holds for."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.numbers import SIGNS, NumberFinder
from gfxctl.lists.text.document import Document
from gfxctl.target import is_processor, sort_key

# name: whole names, also inside an identifier, as a number or as `gfx94[012]`. family: a generic
# target or a family of packages. digits: a pattern that takes a name's digits and drops its letter.
# part: a test of the major, the minor or the stepping.
MentionForm = Literal["name", "family", "prefix", "order", "architecture", "digits", "part"]

_GFX = re.compile(r"gfx[_-]?(?=[0-9(\[{\\])")
_IN_IDENTIFIER = re.compile(
    r"(?<=[a-z0-9][_./])gfx|gfx[0-9a-f]{3,4}[_./](?!gen)[a-z]|((?<=[A-Z0-9]_)|(?<=[A-Z]__))GFX\d\d?(?!\d|0A)"
)
# What follows "gfx". A plain name is cut short, so that its meaning is worked out only once.
_TAIL = re.compile(r"\d{3}[0-9a-f]?(?![-_]?generic|[\w(\[{\\.?])|\S+")
_WORD = re.compile(
    r"(?P<family>\d+(?:[-_]\d)?[-_]generic|\d+x-(?:all|[di]gpu|dcgpu))"
    r"|(?P<start>1\d[_.][035](?![0-9a-z])|\d*)x*"
)
_PATTERN = re.compile(
    r"(?:(?:\[[0-9a-z-]{1,12}\]|\\{1,2}[dw]|\((?:\?:)?[][0-9a-z|.+\\-]{1,60}\)|\.(?=[.\d\"'$|)]))"
    r"(?:\{\d(?:,\d?)?\}|[+*?])?|\{[0-9a-f]+(?:,[0-9a-f]+)+\}|\?(?=[?\d\"')|])|[0-9a-f]){1,8}\$?"
)
_EXTRACTS = re.compile(r"regex +(match|replace)|grep +(-\w+ +)*-\w*o|findall|\.group\(|\bsed\b")
_ARCHITECTURE = re.compile(r"dna(?<=[cr]dna)[ _-]?(\d)(?:[._]?(5))?(?!\d)")
_SIGN = r"[<>]=?|-[gl][et]|(?:greater|less)(?:_equal)?"
_SIGN_BEFORE = re.compile(
    rf"[\w)\]\"}}](?: +\\?(?:str|version_)?({_SIGN}) +|([<>]=))([\"']?)[(\w:.]*$"
)
_HAS_SIGN = re.compile(r"[<>]|-[gl][et] |greater|less")
_SIGN_AFTER = re.compile(r"([\"']?) +([<>]=?) +\w")
_MISTYPED_DIGITS = re.compile(r"[oil]+(?:\d|\b)")  # gfx1O30 is a wrong name, and no prefix
_IS_WORD = re.compile(r"_[a-z]")
_OR_LATER = re.compile(r"_?(plus|(or|and)_?(later|newer|above|higher|up))")


class Mention(NamedTuple):
    start: int
    end: int
    form: MentionForm
    gpus: frozenset[str]
    base: str  # the name, prefix, bound or architecture that is written

    @property
    def meaning(self) -> tuple[MentionForm, frozenset[str], str]:
        return self[2:]

    @property
    def is_exact(self) -> bool:
        return self.form == "name"


class MentionFinder:
    """Finds mentions. It remembers what each spelling means, so use one for a whole project."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._numbers = NumberFinder(facts.gpus)
        self._word = cache(self._meaning)
        self._ordered = cache(self._ordered_by)

    def mentions(self, document: Document, thorough: bool) -> list[Mention]:
        """Unless `thorough`, without comments, and without names that are part of longer ones."""
        found = [*self._names(document, thorough), *self._numeric(document, thorough)]
        text, of = document.lower, self._facts.design_of
        for match in _ARCHITECTURE.finditer(text) if found or thorough else ():
            start = match.start() - 1
            name = f"{text[start]}dna{match[1]}{'.5' if match[2] else ''}"
            # RDNA3.5 passes for RDNA3.
            if gpus := frozenset(gpu for gpu in of if of[gpu].startswith(name)):
                found.append(Mention(start, match.end(), "architecture", gpus, name))
        return sorted(each for each in found if thorough or not document.in_comment(each.start))

    def _names(self, document: Document, thorough: bool) -> Iterator[Mention]:
        text = document.lower
        for match in _GFX.finditer(text):
            if not thorough and _IN_IDENTIFIER.match(document.text, match.start()):
                continue
            start, rest = match.span()
            word = _TAIL.match(text, rest, rest + 90)
            if not (found := self._word(word[0] if word else "")):
                continue
            mention = Mention(start, rest + found.end, *found.meaning)
            if mention.form == "digits":
                before = text[max(0, start - 80) : start].rpartition("\n")[2]
                whole = before + text[start : start + 120].partition("\n")[0]
                if before.endswith("(") or text[rest] == "(" or _EXTRACTS.search(whole):
                    yield mention
            else:
                yield self._compared(text, mention) if document.language != "prose" else mention

    def _meaning(self, word: str) -> Mention | None:
        """What the text after "gfx" stands for. The offsets are within `word`."""
        facts, match = self._facts, _WORD.match(word)
        assert match
        name = f"gfx{match[0].replace('_', '-')}"
        if name in facts.members and (match["family"] or name.endswith("x")):
            return Mention(0, match.end(), "family", frozenset(facts.members[name]), name)
        for size in (4, 3):
            name = f"gfx{word[:size]}"
            is_whole = len(word) >= size and not word[size : size + 1].isdigit()
            is_unmet = is_processor(name) and not facts.caught_by(name)
            if is_whole and (name in facts.gpus or (is_unmet and not word[size:][:1].isalpha())):
                return Mention(0, size, "name", frozenset([name]), name)
        digits = re.sub(r"\D", "", match["start"] or "")
        base = f"gfx{digits}"
        if (tail := _PATTERN.match(word, match.end())) and not tail[0].isalnum():
            return self._pattern(base, tail[0], tail.end())
        gpus = facts.caught_by(base) if digits else ()
        gpus = () if _MISTYPED_DIGITS.match(word, match.end()) else gpus
        return Mention(0, match.end(), "prefix", frozenset(gpus), base) if gpus else None

    def _pattern(self, base: str, tail: str, size: int) -> Mention | None:
        """A regular expression, a glob or a shell's braces."""
        tail = re.sub(r"(?<![\])}(dw])\?", ".", tail.replace("\\\\", "\\"))
        tail = re.sub(r"(?<![\])dw])\{(.*?)\}", lambda m: f"({m[1].replace(',', '|')})", tail)
        try:
            pattern = re.compile(base + tail.replace("[[", r"[\["))
        except re.error:
            return None
        ends = {gpu: match.end() for gpu in self._facts.gpus if (match := pattern.match(gpu))}
        whole = frozenset(gpu for gpu, end in ends.items() if end == len(gpu))
        is_open = re.search(r"0-9|\\[dw]|\.", tail)
        if base == "gfx" and is_open and "|" not in tail:
            cuts_letters = whole and all(gpu[-1].isdigit() for gpu in whole) and tail[-1] != "$"
            is_faulty = cuts_letters and "a-" not in tail
            return Mention(0, size, "digits", whole, base) if is_faulty else None
        form: MentionForm = "name" if len(whole) == len(ends) and not is_open else "prefix"
        return Mention(0, size, form, frozenset(ends), base) if ends else None

    def _compared(self, text: str, mention: Mention) -> Mention:
        """As the bound of `>=` and its like, if it is one."""
        start, end = mention[:2]
        if _OR_LATER.match(text, end):
            sign, as_text = ">=", False
        elif match := _SIGN_AFTER.match(text, end):
            sign, as_text = match[2].translate(str.maketrans("<>", "><")), bool(match[1])
        elif _IS_WORD.match(text, end):
            return mention
        elif (before := text[max(0, start - 50) : start]) and (
            _HAS_SIGN.search(before) and (match := _SIGN_BEFORE.search(before))
        ):
            sign, as_text = match[1] or match[2], bool(match[3]) or "str" in match[0]
            as_text &= text[start] == "g"  # and not a number
        else:
            return mention
        return mention._replace(form="order", gpus=self._ordered(mention.meaning, sign, as_text))

    def _ordered_by(
        self, bound: tuple[MentionForm, frozenset[str], str], sign: str, as_text: bool
    ) -> frozenset[str]:
        _, gpus, base = bound
        holds = SIGNS[sign]
        if as_text:
            return frozenset(gpu for gpu in self._facts.gpus if holds(gpu, base))
        edge = (min if holds in (operator.ge, operator.lt) else max)(map(sort_key, gpus))
        return frozenset(gpu for gpu in self._facts.gpus if holds(sort_key(gpu), edge))

    def _numeric(self, document: Document, thorough: bool) -> Iterator[Mention]:
        for start, end, name in self._numbers.whole(document, thorough):
            form: MentionForm = "name" if name in self._facts.gpus else "prefix"
            gpus = frozenset(self._facts.processors(name))
            yield self._compared(document.lower, Mention(start, end, form, gpus, name))
        for start, end, gpus, base in self._numbers.parts(document) if thorough else ():
            yield Mention(start, end, "part", gpus, base)
