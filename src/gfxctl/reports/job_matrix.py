"""A CI matrix of several jobs: `arch-list --format matrix` with --by or several ROCm versions."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Literal, TypeVar

from gfxctl.data.catalog import Catalog
from gfxctl.errors import Notice
from gfxctl.reports.arch_list import ArchList
from gfxctl.run.config.list_config import words_of
from gfxctl.run.config.stated import Stated
from gfxctl.run.inputs import Inputs
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import processor_of

By = Literal["target", "family", "name"]
_T = TypeVar("_T")


def job_matrix(
    inquiry: Inquiry,
    targets: Sequence[str],
    releases: Sequence[str],
    by: By,
    one_list: Callable[[Inquiry, Sequence[str]], ArchList],
    allow_empty: bool,
) -> ArchList:
    """`one_list` makes the list of some targets for one run. A job without targets is left out."""
    inputs = inquiry.inputs
    if inputs.options.saved:
        inquiry.fleet()  # once for all the runs, since it may be stdin
    jobs: list[dict[str, str]] = []
    lists: list[ArchList] = []
    selections = _names(targets or inputs.config.targets) if by == "name" else [targets]
    for release, words in product(releases or [""], selections):
        run = Inquiry(inputs.part(inputs.options._replace(rocm=release or inputs.options.rocm)))
        lists.append(found := one_list(run, words))
        inquiry.merge(run)
        if not found.targets and (release or by == "name"):
            what = " at ROCm ".join(filter(None, (" ".join(words) or "The list", release)))
            inquiry.warn(Notice("empty-job", f"{what} has no target left, so it gets no job."))
        versions = _versions(inputs, release, words if by == "name" else ())
        jobs += (versions | job for job in _jobs(found.targets, words, by, inquiry.catalog))
    refusal = _refusal(lists, may_be_empty=allow_empty or bool(jobs))
    failed = refusal or inquiry.context().doubt
    return replace(
        lists[0],
        targets=_united(each.targets for each in lists),
        value="" if failed else json.dumps({"include": jobs}, separators=(",", ":")),
        dropped=_united(each.dropped for each in lists),
        uncertain=_united(each.uncertain for each in lists),
        refusal=refusal,
    )


def _united(parts: Iterable[Iterable[_T]]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(parts)))


def _names(texts: Sequence[str]) -> list[Sequence[str]]:
    """The words of each job under --by name. Without any, one job has the default targets."""
    pieces = (piece.strip() for text in texts for piece in text.replace(";", ",").split(","))
    return [[piece] for piece in dict.fromkeys(pieces) if piece] or [texts]


def _versions(inputs: Inputs, release: str, words: Sequence[str]) -> dict[str, str]:
    """A job's `rocm` and `os`. If the words are a named list, it has that list's."""
    named = inputs.config.lists.get(" ".join(words_of(words)))
    own = named.versions(inputs.config.versions) if named else Stated()
    keys = {"rocm": release or own.rocm_as_written, "os": own.os and (inputs.options.os or own.os)}
    return {key: value for key, value in keys.items() if value}


def _refusal(lists: Sequence[ArchList], *, may_be_empty: bool) -> Notice | None:
    refusals = (each.refusal for each in lists if each.refusal)
    return next((each for each in refusals if each.code != "empty-list" or not may_be_empty), None)


def _jobs(
    targets: Sequence[str], words: Sequence[str], by: By, catalog: Catalog
) -> Iterator[dict[str, str]]:
    if by == "target":
        yield from ({"target": target} for target in targets)
        return
    groups: dict[str, list[str]] = {}
    for target in targets:
        key = _family(processor_of(target), catalog) if by == "family" else " ".join(words)
        groups.setdefault(key or "all", []).append(target)
    yield from ({by: key, "targets": ";".join(names)} for key, names in groups.items())


def _family(processor: str, catalog: Catalog) -> str:
    """The smallest of TheRock's families that holds it, without its ending; or its own name."""
    holding = [
        each
        for name, each in catalog.groups.items()
        if name.startswith("gfx") and processor in each.targets
        if name.endswith("x-all") or name.startswith(f"{processor}-")
    ]
    smallest = min(holding, key=lambda each: len(each.targets), default=None)
    return smallest.name.partition("-")[0] if smallest else processor
