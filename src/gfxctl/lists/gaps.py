"""What a list or a test leaves out. Each rule asks `lint --add`'s question of a pair of GPUs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gfxctl.lists.decisions import Decision
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import ListFinding
from gfxctl.lists.gates import Gates
from gfxctl.lists.listings import Listing
from gfxctl.target import sort_key
from gfxctl.wording import joined

_VARIABLE = re.compile(r"(;|\s+)\$[{(]\w*(?i:target|arch|gpu|gfx)\w*[})]")
_MOST_PEERS = 200  # a list is compared with this many others, which keeps the time linear


@dataclass(eq=False)
class Whole:
    """Decisions that are judged as one: a table, a ladder, or a variable with its additions."""

    parts: Sequence[Decision]
    facts: Facts
    in_file: Collection[str]  # the GPUs that any code of its file takes in
    excused: Collection[str]  # left out on purpose
    rocm: str | None  # the version that the user or the config gives for it
    is_written: bool  # by sync

    @property
    def first(self) -> Decision:
        return self.parts[0]

    @cached_property
    def listing(self) -> Listing | None:
        return next((part.listing for part in self.parts if part.listing), None)

    @cached_property
    def is_build(self) -> bool:
        return bool(self.listing and self.listing.kind == "build")

    @cached_property
    def is_test(self) -> bool:
        return not self.is_build and any(part.is_test for part in self.parts)

    @cached_property
    def is_exclusion(self) -> bool:
        return bool(self.listing and self.listing.is_exclusion)

    @cached_property
    def held(self) -> frozenset[str]:
        mentions = (each for part in self.parts for each in part.mentions)
        # To the compiler a prefix is a mistake, and stands for nothing.
        whole_names = bool(self.listing and self.listing.goes_to_compiler)
        kept = (m.gpus for m in mentions if not whole_names or m.form in ("name", "family"))
        return frozenset().union(*kept)

    @cached_property
    def architectures(self) -> set[str]:
        return {self.facts.design_of[gpu] for gpu in self.held if gpu in self.facts.design_of}

    @cached_property
    def is_choice(self) -> bool:
        """One GPU to build for, or one in each branch: nobody meant it to be complete."""
        if self.is_test:
            return False
        is_values = self.is_build and not self.listing.extends if self.listing else False
        return len(self.held) < 2 or (is_values and all(len(p.gpus) == 1 for p in self.parts))

    @cached_property
    def has_own_version(self) -> bool:
        """Whether the text ties it to a ROCm version. Which one, lint does not guess."""
        if self.is_written:
            return False
        pinned = not self.is_test and self.first.document.pins_rocm
        return pinned or all(part.depends_on_version for part in self.parts)

    def lacks(self, gpu: str) -> bool:
        if gpu in self.held or gpu in self.excused:
            return False
        last = self.parts[-1]
        if self.is_build and _VARIABLE.match(
            last.document.text, last.runs[-1].end if last.runs else 0
        ):
            return gpu not in self.in_file  # the variable at its end may hold any of those
        if self.has_own_version:  # any compiler that takes the list takes what came out with it
            debuts = [self.facts.debut(each) for each in self.held if each in self.facts.suffixes]
            return self.facts.debut(gpu) <= max(debuts, default=0)
        return True


def missing(whole: Whole, gates: Gates, built: Collection[str]) -> Iterator[ListFinding]:
    """`built` are the GPUs that the project builds for somewhere."""
    if whole.first.is_prose or whole.is_choice:
        return
    if whole.is_exclusion:
        yield from _exclusion_lacks(whole, gates, built)
        return
    if found := list(_architecture_incomplete(whole)):
        yield from found
        return
    facts = whole.facts
    usual = set(facts.mainstream(whole.rocm))
    if not whole.rocm:
        usual.update(gpu for gpu in facts.mainstream(facts.newest) if gpu in built)
    reasons: dict[str, str] = {}
    for rule, words in (
        (_siblings, "the same architecture as"),
        (_successors, "a later generation than"),
    ):
        for new, old in rule(whole):
            if new in usual and whole.lacks(new):
                part = next(part for part in whole.parts if old in part.gpus)
                if not gates.objection(part, new, old):
                    reasons.setdefault(new, f"{words} {old}")
    if not reasons:
        return
    names = sorted(reasons, key=sort_key)
    clauses = [
        f"{joined([name for name in names if reasons[name] == reason])} ({reason})"
        for reason in dict.fromkeys(reasons[name] for name in names)
    ]
    if whole.is_test and whole.parts[1:]:
        subject = f"The tests from here to line {whole.parts[-1].last} have no case for"
    else:
        subject = f"This {'test' if whole.is_test else 'list'} lacks"
    yield _finding(whole, names, f"{subject} {joined(clauses)}.")


def _siblings(whole: Whole) -> Iterator[tuple[str, str]]:
    """GPUs of an architecture that it has. A test is held only to chips that are built alike."""
    facts = whole.facts
    for old in sorted(whole.held & facts.design_of.keys(), key=sort_key):
        design = facts.design_of[old]
        for new in facts.architectures.get(design, ()) if design != "gcn" else ():
            if not whole.is_test or (facts.are_twins(new, old) and new not in whole.in_file):
                yield new, old


def _successors(whole: Whole) -> Iterator[tuple[str, str]]:
    """GPUs of a later architecture in a line that it has, where it has none of that architecture.

    A list that is meant to be complete is asked for every later one. A test or a table is asked
    only for the one after its newest, and only if the file does not deal with it elsewhere.
    """
    facts = whole.facts
    if whole.first.titles or (not whole.is_test and len(whole.architectures) < 2):
        return
    for line in facts.lines:
        held = [n for n, each in enumerate(line) if each in whole.architectures]
        for later in range(held[0] + 1, len(line)) if held else ():
            older = line[max(n for n in held if n <= later)]
            members = facts.architectures[line[later]]
            is_next = (
                later == held[-1] + 1
                or facts.generation(members[0]) > line[held[-1]][:5] == line[later - 1][:5]
            )
            if later in held or not (
                whole.is_build or (is_next and {*members}.isdisjoint(whole.in_file))
            ):
                continue
            old = min(
                (gpu for gpu in whole.held if facts.design_of.get(gpu) == older), key=sort_key
            )
            yield from ((new, old) for new in members)


def _architecture_incomplete(whole: Whole) -> Iterator[ListFinding]:
    """A macro or a variable that is named for an architecture, and lacks some of it."""
    for part in whole.parts:
        titles = {each.base for each in part.titles if each.form == "architecture"}
        if len(titles) == 1 and part.named and part.listing:
            members = whole.facts.architectures.get(title := titles.pop(), ())
            lacking = [gpu for gpu in members if whole.lacks(gpu)]
            if lacking and not part.named.isdisjoint(members):
                verb = "are" if lacking[1:] else "is"
                message = f"This lacks {joined(lacking)}, which {verb} {title.upper()} too."
                yield _finding(whole, lacking, message, part)


def _exclusion_lacks(whole: Whole, gates: Gates, built: Collection[str]) -> Iterator[ListFinding]:
    """A list that keeps GPUs from a library, without one that the project builds for and that lacks it."""
    facts = whole.facts
    for gate in gates.of(whole.first)[:1]:
        candidates = sorted((gpu for gpu in built if gpu in facts.design_of), key=sort_key)
        lacking = [g for g in candidates if gate.open_to(g, facts) is False and whole.lacks(g)]
        if lacking and any(gate.open_to(gpu, facts) is False for gpu in whole.held):
            verb = "lack" if lacking[1:] else "lacks"
            message = f"This list does not leave out {joined(lacking)}, which {verb} {gate.title}."
            yield _finding(whole, lacking, message)


def _finding(
    whole: Whole, names: Sequence[str], message: str, part: Decision | None = None
) -> ListFinding:
    fix = f"Add {'them' if names[1:] else 'it'}, unless that is on purpose."
    return (part or whole.first).finding("missing-target", names, message, fix, not whole.is_build)


def disagreements(wholes: Sequence[Whole], facts: Facts) -> Iterator[ListFinding]:
    """A list of all the project's GPUs that holds most, but not all, of another such list."""
    lists = [whole for whole in wholes if _is_complete(whole)]
    copies = Counter(whole.held for whole in lists)
    peers: dict[object, Whole] = {}
    for whole in sorted(lists, key=lambda whole: -copies[whole.held]):
        assert whole.listing
        peers.setdefault((whole.held, whole.rocm, whole.listing.on_windows), whole)
    ranked = list(peers.values())[:_MOST_PEERS]
    for whole in (each for each in lists if not each.is_written):
        for peer in (peer for peer in ranked if _is_fuller_copy(peer, whole)):
            version = whole.rocm or facts.newest
            lacking = [
                gpu
                for gpu in sorted(peer.held - whole.held, key=sort_key)
                if gpu in facts.suffixes and whole.lacks(gpu) and not facts.is_retired(gpu, version)
            ]
            # What most copies agree on is not behind a list that adds only rare or old GPUs.
            count = copies[peer.held]
            if lacking and (
                count >= copies[whole.held] or {*lacking} & {*facts.mainstream(version)}
            ):
                others = f" (and {count - 1} more like it)" if count > 1 else ""
                place = f"{peer.first.document.path}:{peer.first.line}{others}"
                message = f"This list lacks {joined(lacking)}, which its copy at {place} has."
                fix = "If they should agree, write both from one named list: see `lint --draft`."
                yield whole.first.finding("lists-disagree", lacking, message, fix)
                break


def _is_complete(whole: Whole) -> bool:
    listing = whole.listing
    if not listing or whole.first.is_prose or whole.is_test or whole.is_exclusion:
        return False
    return listing.is_projects_own and not whole.is_choice


def _is_fuller_copy(peer: Whole, whole: Whole) -> bool:
    assert peer.listing
    assert whole.listing
    return (
        whole.held < peer.held
        and 2 * len(whole.held) > len(peer.held)
        and whole.rocm == peer.rocm
        and whole.listing.on_windows == peer.listing.on_windows
        # Lists in one file were written side by side, and differ on purpose.
        and whole.first.document is not peer.first.document
    )
