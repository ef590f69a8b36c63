"""A CI matrix of several jobs: `arch-list --format matrix` with --by or several ROCm versions."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from gfxctl.data.catalog import Catalog
from gfxctl.errors import Notice
from gfxctl.reports.arch_list import ArchList
from gfxctl.run.config.list_config import words_of
from gfxctl.run.config.stated import Stated
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import processor_of

By = Literal["target", "family", "name"]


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
    selections: list[Sequence[str]] = [targets]
    if by == "name" and (texts := targets or inputs.config.targets):
        pieces = (piece for text in texts for piece in text.replace(";", ",").split(","))
        selections = [[piece] for piece in dict.fromkeys(map(str.strip, pieces)) if piece]
    jobs: list[dict[str, str]] = []
    lists: list[ArchList] = []
    for release in releases or [""]:
        for words in selections:
            options = inputs.options._replace(rocm=release or inputs.options.rocm)
            run = Inquiry(inputs.part(options))
            lists.append(found := one_list(run, words))
            inquiry.merge(run)
            named = inputs.config.lists.get(" ".join(words_of(words))) if by == "name" else None
            own = named.versions(inputs.config.versions) if named else Stated()
            rocm = release or own.rocm_as_written
            if not found.targets and (release or by == "name"):
                what = " at ROCm ".join(filter(None, (" ".join(words) or "The list", release)))
                inquiry.warn(Notice("empty-job", f"{what} has no target left, so it gets no job."))
            version = {"rocm": rocm} if rocm else {}
            version |= {"os": inputs.options.os or own.os} if own.os else {}
            jobs += ({**version, **job} for job in _jobs(found.targets, words, by, inquiry.catalog))
    refusal = next((each.refusal for each in lists if each.refusal), None)
    if refusal and refusal.code == "empty-list" and (jobs or allow_empty):
        refusal = next((e.refusal for e in lists if e.refusal not in (None, refusal)), None)
    failed = refusal or inquiry.context().doubt
    return replace(
        lists[0],
        targets=tuple(dict.fromkeys(name for each in lists for name in each.targets)),
        value="" if failed else json.dumps({"include": jobs}, separators=(",", ":")),
        dropped=tuple(dict.fromkeys(verdict for each in lists for verdict in each.dropped)),
        uncertain=tuple(dict.fromkeys(verdict for each in lists for verdict in each.uncertain)),
        refusal=refusal,
    )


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
