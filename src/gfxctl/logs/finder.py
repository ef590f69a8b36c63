"""The places in a log that are worth a closer look, found in one pass of RE2 over each block."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2  # type: ignore[import-untyped]

from gfxctl.data.messages import Signature
from gfxctl.logs.signatures import regex

# How many places of one anchor are examined. After that only its first place in each block is, and
# its signatures are sought by their outlines, each of which has the same limit.
VISITS = {"build": 500, "run": 500, "clue": 40}

_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1  # a log need not be valid UTF-8
_OPTIONS.case_sensitive = False
_OPTIONS.never_capture = True
# Among many patterns a counted repeat multiplies RE2's states, and RE2 has no look-around.
_COUNTED = re.compile(rb"\{([0-3]),\d{2,}\}")
_GROUP = r"(?:\\.|\[(?:\\.|[^]\\])*\]|[^()[\\]{})*"
_LOOK_AROUND = re.compile(
    r"\(\?<?[!=]" + _GROUP.replace("{}", r"|\(" + _GROUP.replace("{}", "") + r"\)") + r"\)"
)


class AnchorSearch:
    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._signatures = signatures
        owners: dict[str, list[int]] = {}
        for index, signature in enumerate(signatures):
            for anchor in signature.anchors:
                owners.setdefault(anchor, []).append(index)
        self._anchors = [anchor.encode() for anchor in owners]
        self._owners = list(owners.values())
        self._visits = [max(VISITS[signatures[i].stage] for i in own) for own in self._owners]
        self._literals = tuple(map(re2.escape, self._anchors))
        self._of_anchors = _any_of(self._literals)
        self._outlines: dict[int, _Outline] = {}

    def candidates(self, line: str) -> list[Signature]:
        """The signatures that have an anchor in the line, in the order in which they count."""
        anchors = self._of_anchors.Match(line.encode()) or ()
        indexes = sorted({index for anchor in anchors for index in self._owners[anchor]})
        return sorted((self._signatures[i] for i in indexes), key=lambda each: each.fallback)

    def places(self, window: bytes, start: int, end: int) -> list[int]:
        """The places in window[start:end] that may be in a message."""
        places: set[int] = set()
        crowded: set[int] = set()
        # The outlines that earlier blocks needed join this search, which spares each its own pass.
        in_use = list(self._outlines)
        search = _any_of(self._literals + tuple(self._outlines[i].widened for i in in_use))
        found = set(search.Match(window[start:]) or ())
        absent = {index for at, index in enumerate(in_use, len(self._anchors)) if at not in found}
        lowered = window.lower() if found else b""
        for anchor in found.intersection(range(len(self._anchors))):
            text, place = self._anchors[anchor], start - 1
            while (place := lowered.find(text, place + 1, end + len(text) - 1)) >= 0:
                places.add(place)
                if self._visits[anchor] == 0:
                    crowded.update(self._owners[anchor])
                    break
                self._visits[anchor] -= 1
        for index in sorted(crowded - absent):
            signature = self._signatures[index]
            if signature.stage != "clue":
                if index not in self._outlines:
                    self._outlines[index] = _Outline(signature)
                places.update(self._outlines[index].places(window, start, end))
        return sorted(places)


class _Outline:
    """A pattern, widened for RE2. It finds a message whose anchor is all over the log."""

    def __init__(self, signature: Signature) -> None:
        self._visits = VISITS[signature.stage]
        self._regex = outline(signature)
        self.widened = _COUNTED.sub(lambda n: b"*" if n[1] == b"0" else b"+", self._regex.pattern)

    def places(self, window: bytes, start: int, end: int) -> Iterator[int]:
        """The last byte of each match that starts before `end`."""
        for match in self._regex.finditer(window, start):
            if match.start() >= end:
                return
            yield min(match.end(), end) - 1
            if self._visits == 0:
                return
            self._visits -= 1


def outline(signature: Signature) -> Any:
    pattern = _LOOK_AROUND.sub("", regex(signature.outline or signature.pattern).pattern)
    pattern = re.sub(r"\(\?P<\w+>", "(?:", pattern).replace(r"\b", "")
    return re2.compile(f"(?m){pattern}".encode(), _OPTIONS)


@lru_cache(maxsize=2)
def _any_of(patterns: tuple[bytes, ...]) -> Any:
    """A search that tells which of the patterns occur, but not where."""
    search = re2.Set.SearchSet(_OPTIONS)
    for pattern in patterns:
        search.Add(pattern)
    search.Compile()
    return search
