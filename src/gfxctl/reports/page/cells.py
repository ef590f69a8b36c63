"""The page's verdicts, as `gfxctl support` gives them.

A cell holds a status, a basis, a reason, sources, and whether there is a known defect. A GPU's row
has a cell for each release of the component, and then one for a command that names no version.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from gfxctl.data.model import HARDWARE, Component, Os, Verdict
from gfxctl.data.reasons import ReleaseName, worded
from gfxctl.reports.page.pools import RELEASE, TARGET, Pools
from gfxctl.reports.page.runs import Runs
from gfxctl.target import Target
from gfxctl.verdicts.claims import Claim
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.timeline import releases_in_order, rocm_to_ask_at


class _StoredCell(NamedTuple):
    place: int
    status: str


class VerdictRows:
    def __init__(self, runs: Runs, pools: Pools) -> None:
        self._runs, self._catalog, self._pools = runs, runs.catalog, pools

    def rows(self, component: Component, os: Os, gpus: Sequence[Target]) -> list[int]:
        """One for each GPU. Most releases change nothing, so their cells are an earlier one's."""
        known: dict[Hashable, list[_StoredCell]] = {}
        columns = []
        for resolver, question in self._at_each_release(component, os):
            if (likeness := resolver.likeness(question)) not in known:
                known[likeness] = self._column(resolver, question, gpus)
            columns.append(known[likeness])
        if component.axis == "rocm":
            self._tell_of_later_patches(columns, Question(component.name), os, gpus)
        usual, question = self._runs.at(os).resolver, Question(component.name)
        columns.append([self._whole_cell(usual.verdict(question, gpu)) for gpu in gpus])
        return [self._pools.row(cell.place for cell in row) for row in zip(*columns, strict=True)]

    def usual(self, component: Component, os: Os) -> dict[str, str]:
        """The release, and the ROCm, that a command answers for if it names no version."""
        resolver, question = self._runs.at(os).resolver, Question(component.name)
        parts = (each for each in resolver.scope(question).parts if each.component.axis == "rocm")
        rocm = next((str(each.release.version) for each in parts), "")
        return {"release": self._release(resolver, question), "rocm": rocm}

    def _release(self, resolver: Resolver, question: Question) -> str:
        version = resolver.scope(question).release.version
        return self._catalog.releases(resolver.axis(question)).name(version) if version else ""

    def _at_each_release(self, component: Component, os: Os) -> Iterator[tuple[Resolver, Question]]:
        """How the command that the page prints for each release asks its question."""
        axis, run_at, question = component.axis, self._runs.at, Question(component.name)
        if axis == HARDWARE:
            return
        for version in releases_in_order(self._catalog, axis):
            name = self._catalog.releases(axis).name(version)
            if axis == "rocm":
                yield run_at(os, name).resolver, question
            elif axis == "pytorch":
                rocm = rocm_to_ask_at(self._catalog, version, os)
                yield run_at(os, str(rocm), name).resolver, question
            else:
                yield run_at(os).resolver, question._replace(version=version)

    def _column(
        self, resolver: Resolver, asked: Question, gpus: Sequence[Target]
    ) -> list[_StoredCell]:
        shown = lru_cache(maxsize=None, typed=True)(partial(_shown, self._release(resolver, asked)))

        @cache
        def cell(claim: Claim) -> _StoredCell:
            claim = claim.in_full()
            return self._stored(claim, worded(claim.why, TARGET, shown))

        return [cell(resolver.claim(asked, gpu)) for gpu in gpus]

    def _tell_of_later_patches(
        self, columns: list[list[_StoredCell]], question: Question, os: Os, gpus: Sequence[Target]
    ) -> None:
        """The reason at 6.4.0 says so where 6.4.1 differs. Only a whole verdict has those words."""
        releases = self._catalog.releases("rocm")
        by_version = dict(zip(releases_in_order(self._catalog, "rocm"), columns, strict=True))
        for place, (version, column) in enumerate(by_version.items()):
            if version.patch:
                continue
            later = [by_version[each] for each in releases.later_patches(version)]
            resolver = self._runs.at(os, releases.name(version)).resolver
            columns[place] = [
                self._whole_cell(resolver.verdict(question, gpu))
                if any(other.status != cell.status for other in others)
                else cell
                for gpu, cell, *others in zip(gpus, column, *later, strict=True)
            ]

    def _whole_cell(self, verdict: Verdict) -> _StoredCell:
        return self._stored(verdict, worded(verdict.why, TARGET, partial(_shown, verdict.version)))

    def _stored(self, answer: Claim | Verdict, reason: str) -> _StoredCell:
        texts = self._pools.texts[reason], self._pools.places(answer.sources)
        cell = answer.status, answer.basis, *texts, bool(answer.defects)
        return _StoredCell(self._pools.cells[cell], answer.status)


def _shown(release: str | None, value: object) -> str:
    """A value in a reason, with a blank for the cell's own release."""
    is_own = isinstance(value, ReleaseName) and value == release
    return RELEASE if is_own else str(value)
