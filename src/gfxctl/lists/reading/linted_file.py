"""One pass over a file, which keeps what the checks look at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from gfxctl.lists.reading.decisions import Decision, decisions_in
from gfxctl.lists.reading.grouping import group
from gfxctl.lists.reading.listings import WrittenList, find_lists, is_name_test
from gfxctl.lists.reading.mentions import Mention, MentionFinder
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameToken, find_tokens, runs_of

_OWN_MACRO = re.compile(r"(?:define\s+|-D)$")


class LintedFile:
    """A `thorough` one has comments too, and names inside identifiers."""

    def __init__(self, document: Document, reader: MentionFinder, thorough: bool) -> None:
        self.document = document
        self._reader = reader
        self._thorough = thorough
        self.all_items = find_tokens(document.text)
        self.items = [item for item in self.all_items if not document.in_comment(item.start)]
        self._runs = runs = list(runs_of(document, self.all_items if thorough else self.items))
        if thorough:
            runs = [run for run in runs if not document.in_comment(run.start)]
        self.listings = find_lists(document, runs)

    @cached_property
    def mentions(self) -> list[Mention]:
        return self._reader.mentions(self.document, self._thorough)

    @cached_property
    def decisions(self) -> list[Decision]:
        found = decisions_in(self.document, self.mentions, self._runs, self.listings)
        group([each for each in found if each.in_comment])
        group([each for each in found if not each.in_comment])
        return found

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
