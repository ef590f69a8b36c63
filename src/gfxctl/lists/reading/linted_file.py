"""One file as the checks see it: its lists and decisions, and what is silenced in it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from gfxctl.lists.findings import CODES, ListFinding
from gfxctl.lists.reading.decisions import Decision, decisions_in
from gfxctl.lists.reading.grouping import group
from gfxctl.lists.reading.listings import WrittenList, find_lists, is_name_test
from gfxctl.lists.reading.mentions import Mention, MentionFinder
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import runs_of
from gfxctl.lists.text.tokens import NameToken, find_tokens

_OWN_MACRO = re.compile(r"(?:define\s+|-D)$")
_SILENCER = re.compile(r"gfxctl: ?ignore\b(?:\[([^\]\n]*)\])?")


class SyncedList(NamedTuple):
    """What the config says about a list that `sync` writes."""

    name: str
    rocm: str | None
    left_out: Collection[str]


class LintedFile:
    """With `thorough`, names in comments and inside identifiers count too."""

    def __init__(self, document: Document, finder: MentionFinder, thorough: bool) -> None:
        self.document = document
        self._finder = finder
        self._thorough = thorough
        self.ignored: Collection[str] = ()  # the codes and targets that the config silences here
        self.synced_at: dict[int, SyncedList] = {}  # by the offset where the list starts
        self._has_silencer = "gfxctl:" in document.text
        tokens = find_tokens(document.text)
        self.items = [item for item in tokens if not document.in_comment(item.start)]
        self._runs = runs = list(runs_of(document, tokens if thorough else self.items))
        if thorough:
            runs = [run for run in runs if not document.in_comment(run.start)]
        self.listings = find_lists(document, runs)

    @cached_property
    def mentions(self) -> list[Mention]:
        return self._finder.mentions(self.document, self._thorough)

    @cached_property
    def decisions(self) -> list[Decision]:
        found = decisions_in(self.document, self.mentions, self._runs, self.listings)
        group([each for each in found if each.in_comment])
        group([each for each in found if not each.in_comment])
        return found

    @cached_property
    def gpus(self) -> frozenset[str]:
        """Those that any of its code takes in."""
        mentions = (each for decision in self.decisions for each in decision.mentions)
        return frozenset().union(*{each.gpus for each in mentions if each.form != "digits"})

    @property
    def lists(self) -> list[WrittenList]:
        """Without the steps of a ladder that test for one name."""
        return [each for each in self.listings if each.run or each.kind != "condition"]

    def own_macros(self) -> Iterator[str]:
        """The macros in the compiler's style that the file defines itself."""
        for item in self.items:
            if item.wrap == "__" and _OWN_MACRO.search(self.document.before(item.start)):
                yield self.document.text[item.start : item.end]

    def lone_tests(self) -> list[NameToken]:
        listed = {item.start for listing in self.lists for item in listing.items}
        others = (item for item in self.items if item.start not in listed)
        return [item for item in others if is_name_test(self.document, item)]

    def synced(self, listing: WrittenList | None) -> SyncedList | None:
        return self.synced_at.get(listing.items[0].start) if listing else None

    def silenced(self, first: int, last: int) -> set[str]:
        """What the config, those lines, or a comment alone on the line above them silences."""
        words = set(self.ignored)
        if self._has_silencer:
            text, above = self.document.lines(first, last), self.document.row(first - 1)
            if re.match(r"\W*(rem\s+)?gfxctl:", above, re.IGNORECASE):
                text = f"{above}\n{text}"
            for match in _SILENCER.finditer(text):
                words.update(re.findall(r"[\w-]+", match[1].lower()) if match[1] else CODES)
        return words

    def silences(self, finding: ListFinding) -> bool:
        words = self.silenced(*finding.span)
        return finding.code in words or words.issuperset(finding.targets)
