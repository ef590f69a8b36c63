"""Every check of plain lint, over the files of one project."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from gfxctl.lists.checks import entries, omissions, prefixes
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import ListFinding, is_silenced, silenced
from gfxctl.lists.reading.groups import DecisionGroup
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.lists.reading.listings import WrittenList


class SyncedList(NamedTuple):
    """What the config says about a list that it writes."""

    name: str
    rocm: str | None
    left_out: Collection[str]


class Settings(NamedTuple):
    rocm: str | None  # the user's version
    intent: Callable[[WrittenList], SyncedList | None]
    ignored: Callable[[str], Collection[str]]  # what the config silences for a path


def check_files(
    files: Sequence[LintedFile], gates: FeatureGates, settings: Settings
) -> list[ListFinding]:
    facts = gates.facts
    files = [file for file in files if not file.document.is_history]
    defined = {macro for file in files for macro in file.own_macros()}
    # Tests hold partial lists on purpose, and docs decide nothing.
    code = [f for f in files if not f.document.is_test and f.document.language != "prose"]
    code = [file for file in code if _may_be_at_fault(file, facts)]
    groups = [group for file in code for group in _groups(file, gates, settings)]
    built = {gpu for group in groups if group.purpose == "build" for gpu in group.held}
    versioned = {
        part.listing
        for group in groups
        if group.listing and group.has_own_version
        for part in group.parts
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
    for group in groups:
        # What a name stands for is not known if it is a slip, or a macro of the project's own.
        path, words = group.first.document.path, re.findall(r"__gfx\w+__", group.first.code)
        if defined.isdisjoint(words) and not any((path, p.line) in slips for p in group.parts):
            found += omissions.missing(group, gates, built)
        for part in group.parts:
            found += prefixes.prefix_tests(part, gates, built)
    found += omissions.disagreements(groups, facts)

    documents = {file.document.path: file.document for file in files}
    kept = (e for e in found if not is_silenced(e, documents[e.path], settings.ignored))
    return sorted(dict.fromkeys(kept), key=lambda each: (each.path, each.line))


def _may_be_at_fault(file: LintedFile, facts: Facts) -> bool:
    """Most files have no list, and test only for GPUs that have no relative to miss."""
    if file.listings or any(each.form in ("prefix", "order", "digits") for each in file.mentions):
        return True
    return omissions.lacks_relatives(frozenset().union(*(m.gpus for m in file.mentions)), facts)


def _groups(file: LintedFile, gates: FeatureGates, settings: Settings) -> Iterator[DecisionGroup]:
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
        yield DecisionGroup(decision.group, gates.facts, in_file, excused, rocm, bool(intent))
