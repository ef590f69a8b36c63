"""Decisions that plain lint checks as one: a table, a ladder, or a variable with its additions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.linted_file import LintedFile, SyncedList
from gfxctl.lists.reading.listings import WrittenList

# build: what one build compiles for. catalogue: all the GPUs that the project accepts or knows, as
# a list or as a table's rows. exclusion: those to leave out. other: not meant to be complete.
GroupPurpose = Literal["build", "catalogue", "exclusion", "test", "other"]

_KEY = re.compile(r"""["']: """)
_VARIABLE = re.compile(r"(;|\s+)\$[{(]\w*(?i:target|arch|gpu|gfx)\w*[})]")


@dataclass(eq=False)
class DecisionGroup:
    file: LintedFile
    parts: Sequence[Decision]
    facts: Facts

    @cached_property
    def synced(self) -> SyncedList | None:
        return next(filter(None, (self.file.synced(part.listing) for part in self.parts)), None)

    @property
    def rocm(self) -> str | None:
        """The version that the config or the user gives for it."""
        return self.synced.rocm if self.synced else self.facts.rocm

    @cached_property
    def excused(self) -> set[str]:
        """What it leaves out on purpose."""
        silenced = (self.file.silenced(part.line, part.last) for part in self.parts)
        return set(self.synced.left_out if self.synced else ()).union(*silenced)

    @property
    def first(self) -> Decision:
        return self.parts[0]

    @cached_property
    def listing(self) -> WrittenList | None:
        return next((part.listing for part in self.parts if part.listing), None)

    @cached_property
    def purpose(self) -> GroupPurpose:
        if self.listing and (purpose := self._purpose_of_list(self.listing)):
            return purpose
        if self.first.document.is_ci:  # its tests and tables are about the machines that there are
            return "other"
        if any(part.is_test for part in self.parts):
            return "test"
        is_own = bool(self.listing and self.listing.is_projects_own)
        return "catalogue" if len(self.held) > 1 and (self.is_table or is_own) else "other"

    def _purpose_of_list(self, listing: WrittenList) -> GroupPurpose | None:
        facts, parts = self.facts, self.parts
        is_real = any(facts.processors(each.name)[0] in facts.names for each in listing.items)
        if listing.kind == "prose" or listing.is_example or not is_real:
            return "other"
        if listing.is_exclusion:
            return "exclusion"
        if listing.kind != "build":
            return None
        # One GPU, one in each branch of a Makefile, or one for each job of CI is a choice.
        is_single = all(len(part.gpus) == 1 and not part.extends(parts[0]) for part in parts)
        is_matrix = listing.document.is_ci and not listing.is_one_value
        return "other" if is_single or is_matrix else "build"

    @cached_property
    def is_table(self) -> bool:
        """Whether it has a row or a key for each GPU."""
        first, parts = self.first, self.parts
        if parts[1:]:
            return len({part.gpus for part in parts}) == len(parts)
        return all(_KEY.match(first.document.text, each.end) for each in first.mentions)

    @cached_property
    def held(self) -> frozenset[str]:
        mentions = (each for part in self.parts for each in part.mentions)
        # To the compiler a prefix is a mistake, and stands for nothing.
        whole_names = bool(self.listing and self.listing.goes_to_compiler)
        kept = (m.gpus for m in mentions if not whole_names or m.form in ("name", "family"))
        return frozenset().union(*kept)

    @cached_property
    def by_architecture(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for gpu, design in self.facts.design_of.items():
            if gpu in self.held:
                found.setdefault(design, []).append(gpu)
        return found

    @cached_property
    def lines(self) -> set[str]:
        return {self.facts.line_of(gpus[0]) for gpus in self.by_architecture.values()}

    @cached_property
    def has_own_version(self) -> bool:
        """Whether the text ties it to a ROCm version. Which one, lint does not guess."""
        if self.synced:
            return False
        pinned = self.first.is_build and self.first.document.pins_rocm
        return pinned or all(part.depends_on_version for part in self.parts)

    def lacks(self, gpu: str) -> bool:
        """Whether the GPU is absent, with nothing in sight to explain that."""
        if gpu in self.held or gpu in self.excused:
            return False
        last = self.parts[-1]
        # Other code of the file may deal with it, and a variable at a list's end may hold it.
        is_open = last.runs and _VARIABLE.match(last.document.text, last.runs[-1].end)
        return gpu not in self.file.gpus or not (is_open or self.purpose in ("catalogue", "test"))
