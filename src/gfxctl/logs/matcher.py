"""Stream a log past the signatures, in flat memory whatever the length of its lines.

Only the few lines that hold an anchor are decoded and tried against the patterns. A short log, or
the end of a long one, is then read once more for anchors that are broken up.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from gfxctl.data.messages import Signature
from gfxctl.logs.signatures import regex
from gfxctl.logs.surroundings import compiled_target, failing_device
from gfxctl.logs.wraps import rejoined, whole_names
from gfxctl.pasted import plain, printable, straight

AROUND = 48 << 10  # bytes kept on each side of a line, to find the target that it is about
NEARBY = 6 << 10  # of those, the bytes that `before` and `after` see
REACH = 2000  # bytes of a long line that are read on each side of an anchor
QUOTE = 400  # characters of a line that are quoted
VARIANTS = 16  # hits kept for a signature, each with other details
TAIL = 8 << 10  # bytes that are read twice, of a log too long to be read twice as a whole
LOOSE = 80  # characters of a wrapped message that only a fallback knows


@dataclass(frozen=True)
class Hit:
    """A signature's first match with these details. `fields` has "target" if the log names it."""

    signature: Signature
    line: int
    quote: str
    fields: dict[str, str]


class _Line(NamedTuple):
    """The text of window[start:end], or of that and the lines after it."""

    text: str
    number: int
    window: bytes
    start: int
    end: int


def match_log(blocks: Iterable[bytes], signatures: Sequence[Signature]) -> list[Hit]:
    """The hits in the log's order. Lines are numbered as `grep -n` numbers them."""
    matcher = _Matcher(signatures)
    window, start, lines = b"", 0, 1  # `lines` is the number of the line at `start`
    for block in chain(filter(None, blocks), [b""]):
        window += block
        if len(window) <= 2 * AROUND and block:
            continue
        if not block:
            window = whole_names(window)
        end = len(window) - AROUND if block else len(window)
        counted = examined = start
        for place in matcher.finder.places(window, start, end):
            if place >= examined:
                lines += window.count(b"\n", counted, place)
                counted = place
                examined = matcher.examine(window, place, lines)
        if block:
            lines += window.count(b"\n", counted, end)
            start = AROUND
            window = window[end - start :]
        else:
            first = window.find(b"\n", len(window) - TAIL) + 1 if start else 0
            matcher.reread(window, first, lines - window.count(b"\n", 0, counted))
    return sorted(matcher.hits.values(), key=lambda hit: hit.line)


class _Matcher:
    def __init__(self, signatures: Sequence[Signature]) -> None:
        from gfxctl.logs.finder import AnchorSearch  # RE2 is needed only once a log is read

        self.finder = AnchorSearch(signatures)
        self.hits: dict[tuple[str, ...], Hit] = {}
        self.variants: Counter[str] = Counter()

    def examine(self, window: bytes, place: int, number: int) -> int:
        """Try the line around `place`, and return how far that got.

        A carriage return ends a line too, as on a terminal.
        """
        low, high = max(place - REACH, 0), min(place + REACH, len(window))
        start = max(low, *(window.rfind(mark, low, place) + 1 for mark in (b"\n", b"\r")))
        ends = (window.find(mark, place, high) for mark in (b"\n", b"\r"))
        end = min((at for at in ends if at >= 0), default=high)
        line = _Line(plain(window[start:end]), number, window, start, end)
        # A message cut off by REACH may look like another; it gets its turn at its own anchor.
        safe_start = start + REACH // 4 if start == place - REACH else start
        safe_end = end - REACH // 2 if end == place + REACH else end
        first = len(plain(window[start:safe_start]))
        last = len(line.text) - len(plain(window[safe_end:end]))
        for match, hit in self.found(line):
            if first <= match.start() <= last:
                self.keep(hit)
        return safe_end

    def reread(self, window: bytes, first: int, number: int) -> None:
        """Find what a colour, an escaped quote or a wrapped line hid from window[first:].

        `number` is the number of the window's first line.
        """
        raws = window.split(b"\n")
        starts = [0, *accumulate(len(raw) + 1 for raw in raws)]
        texts = [plain(raw.rstrip(b"\r")) if len(raw) <= REACH else "" for raw in raws]
        lines = [
            _Line(text, number + index, window, starts[index], starts[index + 1] - 1)
            for index, text in enumerate(texts)
            if text and "\r" not in text and starts[index] >= first
        ]
        explained = self._read_singly(lines)
        for line in lines:
            for text, breaks in rejoined(texts, line.number - number):
                for match, hit in self.found(line._replace(text=text), breaks[0]):
                    span = range(hit.line, hit.line + 1 + sum(at < match.end() for at in breaks))
                    if _says_more(hit, match, [explained[n] for n in span if n in explained]):
                        self.keep(hit)
                        explained |= dict.fromkeys(span, "target" in hit.fields)

    def _read_singly(self, lines: Iterable[_Line]) -> dict[int, bool]:
        """Keeps the hits. Returns, for each line with a clear error, whether it names a target."""
        explained: dict[int, bool] = {}
        for line in lines:
            for _, hit in self.found(line):
                self.keep(hit)
                signature = hit.signature
                if signature.stage != "clue" and not (signature.is_bare or signature.is_loose):
                    explained[line.number] = explained.get(line.number) or "target" in hit.fields
        return explained

    def found(self, line: _Line, across: int | None = None) -> Iterator[tuple[re.Match[str], Hit]]:
        """The messages in a line, or only those that run across an offset in it."""
        text = straight(line.text)
        taken: list[re.Match[str]] = []
        for signature in self.finder.candidates(text):
            is_error = signature.stage != "clue"
            gap = QUOTE if signature.fallback else 0
            for match in islice(regex(signature.pattern).finditer(text), VARIANTS):
                if across is not None and not (is_error and match.start() < across < match.end()):
                    continue
                if is_error and any(_overlap(match, other, gap) for other in taken):
                    continue
                fields = _fields(signature, match, line)
                if fields is not None:
                    taken += [match] if is_error else []
                    yield match, Hit(signature, line.number, _quote(line.text, match), fields)

    def keep(self, hit: Hit) -> None:
        name = hit.signature.id
        key = (name, *chain(*hit.fields.items()))
        if key not in self.hits and self.variants[name] < VARIANTS:
            self.variants[name] += 1
            self.hits[key] = hit


def _says_more(hit: Hit, match: re.Match[str], named: Sequence[bool]) -> bool:
    """Whether rejoined lines beat their own errors, of which `named` tells which name a target."""
    if hit.signature.is_loose or (hit.signature.fallback and len(match[0]) > LOOSE):
        return False
    return not named or (match.groupdict().get("target") is not None and not any(named))


def _overlap(one: re.Match[str], other: re.Match[str], gap: int) -> bool:
    return one.start() < other.end() + gap and other.start() < one.end() + gap


def _fields(signature: Signature, match: re.Match[str], line: _Line) -> dict[str, str] | None:
    """The named groups, with the target or the device that the lines around it name."""
    if (found := _groups(signature, match, line)) is None:
        return None
    text, window, start, end = match.string, line.window, line.start, line.end
    fields = {name: printable(said)[:REACH] for name, said in found.items() if said is not None}
    if "target" in fields:
        fields["target"] = fields["target"].lower()
    elif signature.stage == "build" and "value" not in fields:
        before = window[max(start - AROUND, 0) : start] + text[: match.start()].encode()
        after = text[match.end() :].encode() + window[end : end + AROUND]
        if target := compiled_target(before, after):
            fields["target"] = target
    elif signature.stage == "run" and (device := failing_device(window[start : end + 400])):
        fields["device"] = device
    return fields


def _groups(signature: Signature, match: re.Match[str], line: _Line) -> dict[str, Any] | None:
    """The groups of the pattern, of `before` and of `after`; None if the context does not fit."""
    text, window, start, end = match.string, line.window, line.start, line.end
    found = match.groupdict()
    # A JSON string holds lines of its own.
    own_start = text.rfind("\n", 0, match.start()) + 1
    own_end = match.end() + len(text[match.end() :].partition("\n")[0])
    if signature.unless:
        lead = text[max(match.start() - QUOTE, own_start) : min(match.end() + QUOTE, own_end)]
        if regex(signature.unless).search(lead):
            return None
    if signature.before:
        above = straight(plain(window[max(start - NEARBY, 0) : start])) + text[:own_start]
        earlier = [*regex(signature.before).finditer(above)]
        if not earlier:
            return None
        found |= earlier[-1].groupdict()
    if signature.after:
        below = text[own_end:] + straight(plain(window[end : end + NEARBY]))
        later = regex(signature.after).search(below)
        if not later:
            return None
        found |= later.groupdict()
    return found


def _quote(line: str, match: re.Match[str]) -> str:
    start = max(min(match.start() - QUOTE // 4, len(line) - QUOTE), 0)
    end = start + QUOTE
    return ("..." if start else "") + printable(line[start:end]) + ("..." if line[end:] else "")
