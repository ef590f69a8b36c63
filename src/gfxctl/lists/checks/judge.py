"""Every check of plain lint, over the files of one project."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from gfxctl.lists.checks import entries, gaps, name_tests
from gfxctl.lists.checks.gates import Gates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import ListFinding, is_silenced, silenced
from gfxctl.lists.reading.listings import Listing
from gfxctl.lists.reading.survey import Survey
from gfxctl.lists.reading.wholes import Whole


class Intent(NamedTuple):
    """What the config says about a list that it writes."""

    name: str
    rocm: str | None
    left_out: Collection[str]


class Settings(NamedTuple):
    rocm: str | None  # the user's version
    intent: Callable[[Listing], Intent | None]
    ignored: Callable[[str], Collection[str]]  # what the config silences for a path


def judge(files: Sequence[Survey], gates: Gates, settings: Settings) -> list[ListFinding]:
    facts = gates.facts
    files = [file for file in files if not file.document.is_history]
    defined = {macro for file in files for macro in file.own_macros()}
    # Tests hold partial lists on purpose, and docs decide nothing.
    code = [f for f in files if not f.document.is_test and f.document.language != "prose"]
    code = [file for file in code if _may_be_at_fault(file, facts)]
    wholes = [whole for file in code for whole in _wholes(file, gates, settings)]
    built = {gpu for whole in wholes if whole.purpose == "build" for gpu in whole.held}
    versioned = {
        part.listing
        for whole in wholes
        if whole.listing and whole.has_own_version
        for part in whole.parts
    }

    found: list[ListFinding] = []
    for file in files:
        found += entries.unknown_names(file, facts, defined)
        for listing in file.listings:
            found += entries.duplicates(listing)
            found += entries.refusals(listing, facts)
            if listing not in versioned:
                named = settings.intent(listing)
                found += entries.uncompilable(
                    listing, facts, named.rocm if named else settings.rocm
                )
    slips = {(each.path, each.span[0]) for each in found if each.code == "unknown-target"}
    for whole in wholes:
        # What a name stands for is not known if it is a slip, or a macro of the project's own.
        path, words = whole.first.document.path, re.findall(r"__gfx\w+__", whole.first.code)
        if defined.isdisjoint(words) and not any((path, p.line) in slips for p in whole.parts):
            found += gaps.missing(whole, gates, built)
        for part in whole.parts:
            found += name_tests.prefix_tests(part, gates, built)
    found += gaps.disagreements(wholes, facts)

    documents = {file.document.path: file.document for file in files}
    kept = (e for e in found if not is_silenced(e, documents[e.path], settings.ignored))
    return sorted(dict.fromkeys(kept), key=lambda each: (each.path, each.line))


def _may_be_at_fault(file: Survey, facts: Facts) -> bool:
    """Most files have no list, and test only for GPUs that have no relative to miss."""
    if file.listings or any(each.form in ("prefix", "order", "digits") for each in file.mentions):
        return True
    return gaps.lacks_relatives(frozenset().union(*(m.gpus for m in file.mentions)), facts)


def _wholes(file: Survey, gates: Gates, settings: Settings) -> Iterator[Whole]:
    document = file.document
    spoken = {m.gpus for each in file.decisions for m in each.mentions if m.form != "digits"}
    in_file = frozenset().union(*spoken)
    for decision in (each for each in file.decisions if each is each.group[0]):
        excused, intent = set(settings.ignored(document.path)), None
        for part in decision.group:
            excused.update(silenced(document, part.line, part.last))
            intent = intent or (part.listing and settings.intent(part.listing))
        excused.update(intent.left_out if intent else ())
        rocm = intent.rocm if intent else settings.rocm
        yield Whole(decision.group, gates.facts, in_file, excused, rocm, bool(intent))
