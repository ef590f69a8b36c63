"""Every check of plain lint, over the files of one project."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gfxctl.lists.checks import entries, omissions, prefixes
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import ListFinding
from gfxctl.lists.reading.groups import DecisionGroup
from gfxctl.lists.reading.linted_file import LintedFile


def check_files(files: Sequence[LintedFile], gates: FeatureGates) -> list[ListFinding]:
    facts, by_path = gates.facts, {file.document.path: file for file in files}
    groups = [group for file in files for group in _groups(file, facts)]
    built = {gpu for group in groups if group.purpose == "build" for gpu in group.held}
    defined = {macro for file in files for macro in file.own_macros()}
    found = list(_in_entries(files, groups, facts, defined))
    slips = {(each.path, each.span[0]) for each in found if each.code == "unknown-target"}
    for group in groups:
        # What a name stands for is not known if it is a slip, or a macro of the project's own.
        path, words = group.first.document.path, re.findall(r"__gfx\w+__", group.first.code)
        if defined.isdisjoint(words) and not any((path, p.line) in slips for p in group.parts):
            found += omissions.missing(group, gates, built)
        for part in group.parts:
            found += prefixes.prefix_tests(part, gates, built)
    found += omissions.disagreements(groups)
    kept = (each for each in found if not by_path[each.path].silences(each))
    return sorted(dict.fromkeys(kept), key=lambda each: (each.path, each.line))


def _in_entries(
    files: Sequence[LintedFile], groups: list[DecisionGroup], facts: Facts, defined: set[str]
) -> Iterator[ListFinding]:
    versioned = {p.listing for g in groups if g.listing and g.has_own_version for p in g.parts}
    for file in files:
        yield from entries.unknown_names(file, facts, defined)
        for listing in file.listings:
            yield from entries.duplicates(listing)
            yield from entries.refusals(listing, facts)
            if listing not in versioned:
                rocm = synced.rocm if (synced := file.synced(listing)) else facts.rocm
                yield from entries.uncompilable(listing, facts, rocm)


def _groups(file: LintedFile, facts: Facts) -> list[DecisionGroup]:
    """Tests hold partial lists on purpose, and docs decide nothing, so neither has any."""
    document = file.document
    if document.is_test or document.language == "prose" or not _may_be_at_fault(file, facts):
        return []
    return [DecisionGroup(file, e.group, facts) for e in file.decisions if e is e.group[0]]


def _may_be_at_fault(file: LintedFile, facts: Facts) -> bool:
    """Most files have no list, and test only for GPUs that have no relative to miss."""
    if file.listings or any(each.form in ("prefix", "order", "digits") for each in file.mentions):
        return True
    return omissions.lacks_relatives(frozenset().union(*(m.gpus for m in file.mentions)), facts)
