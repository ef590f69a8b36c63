"""The GPUs that a list or a test leaves out, although it has their relatives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product

from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import Complaint, ListFinding
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.groups import DecisionGroup
from gfxctl.target import sort_key
from gfxctl.wording import joined

_MOST_PEERS = 200  # a list is compared with this many others, which keeps the time linear


def missing(group: DecisionGroup, gates: FeatureGates, built: set[str]) -> Iterator[ListFinding]:
    """`built` are the GPUs that the project builds for somewhere."""
    if group.purpose == "exclusion":
        yield from _exclusion_lacks(group, gates, built)
    elif found := list(_architecture_incomplete(group)):
        yield from found
    elif group.purpose != "other":
        yield from _relatives_missing(group, gates, _expected(group, built))


def lacks_relatives(gpus: Collection[str], facts: Facts) -> bool:
    """Whether a sibling or a successor of one of these, which AMD supports, is not among them."""
    return any(
        facts.design_of[old] == facts.design_of[new] or sort_key(old) < sort_key(new)
        for old in gpus
        if old in facts.design_of
        for new in facts.mainstream(facts.newest)
        if new not in gpus and facts.line_of(new) == facts.line_of(old)
    )


def _expected(group: DecisionGroup, built: set[str]) -> set[str]:
    """A build is held to what AMD supports. The rest of a project is held to its builds."""
    facts = group.facts
    usual = set(facts.mainstream(group.rocm))
    own = built & facts.mainstream(group.rocm or facts.newest)
    return usual | own if group.purpose == "build" or not built else own


def _relatives_missing(
    group: DecisionGroup, gates: FeatureGates, expected: set[str]
) -> Iterator[ListFinding]:
    reasons: dict[str, str] = {}
    rules = {_siblings: "the same architecture as", _successors: "a later generation than"}
    for rule, words in rules.items():
        for new, old in rule(group):
            if new in reasons or new not in expected or not group.lacks(new):
                continue
            part = next(part for part in group.parts if old in part.gpus)
            if not group.has_own_version and not gates.objection(part, new, old):
                reasons[new] = f"{words} {old}"
    if not reasons:
        return
    names = sorted(reasons, key=sort_key)
    clauses = [
        f"{joined([name for name in names if reasons[name] == reason])} ({reason})"
        for reason in dict.fromkeys(reasons[name] for name in names)
    ]
    if group.purpose == "test" and group.parts[1:]:
        subject = f"The tests from here to line {group.parts[-1].last} have no case for"
    else:
        subject = f"This {'test' if group.purpose == 'test' else 'list'} lacks"
    yield _finding(group, names, f"{subject} {joined(clauses)}.")


def _siblings(group: DecisionGroup) -> Iterator[tuple[str, str]]:
    """GPUs of an architecture that it has.

    A test is asked only for twins of its GPUs, and so is a table with one row an architecture.
    """
    facts, held = group.facts, group.by_architecture
    has_one_of_each = group.purpose == "catalogue" and len(held) == len(group.held) > 1
    if has_one_of_each and not group.is_table:
        return  # one chip stands for each architecture
    for architecture in (each for each in held if each != "gcn"):
        for new, old in product(facts.architectures.get(architecture, ()), held[architecture]):
            if not (has_one_of_each or group.purpose == "test") or facts.are_twins(new, old):
                yield new, old


def _successors(group: DecisionGroup) -> Iterator[tuple[str, str]]:
    """GPUs of a later architecture in a line that it has, where it has none of that architecture.

    A test is asked only about the line's latest generation, and only if it ends just before that.
    An older gap has stood for years, and so is on purpose.
    """
    facts, held, is_test = group.facts, group.by_architecture, group.purpose == "test"
    is_for_one_architecture = group.first.titles or (not is_test and len(held) < 2)
    if is_for_one_architecture:
        return
    usual = facts.mainstream(group.rocm)
    for line in facts.lines.values():
        old = None
        supported = (gpu for each in line for gpu in facts.architectures[each] if gpu in usual)
        last_two = [*dict.fromkeys(map(facts.generation, supported))][-2:]
        for architecture in line:
            members = facts.architectures[architecture]
            if architecture in held:
                old = held[architecture][-1]
            elif not old or (is_test and [facts.generation(old), architecture] != last_two):
                continue
            elif group.purpose == "build" or all(map(group.lacks, members)):
                yield from ((new, old) for new in members)


def _architecture_incomplete(group: DecisionGroup) -> Iterator[ListFinding]:
    """A macro or a variable that is named for an architecture, and lacks some of it."""
    for part in group.parts:
        titles = {each.base for each in part.titles if each.form == "architecture"}
        if len(titles) == 1 and part.named and part.listing:
            members = group.facts.architectures.get(title := titles.pop(), ())
            lacking = [g for g in members if g not in group.held and g not in group.excused]
            if lacking and not part.named.isdisjoint(members):
                verb = "are" if lacking[1:] else "is"
                message = f"This lacks {joined(lacking)}, which {verb} {title.upper()} too."
                yield _finding(group, lacking, message, part)


def _exclusion_lacks(
    group: DecisionGroup, gates: FeatureGates, built: set[str]
) -> Iterator[ListFinding]:
    """A list of GPUs that lack a library must have each such GPU that the project builds for."""
    facts = group.facts
    for gate in gates.of(group.first)[:1]:
        candidates = sorted((gpu for gpu in built if gpu in facts.design_of), key=sort_key)
        lacking = [g for g in candidates if gate.open_to(g) is False and group.lacks(g)]
        if lacking and any(gate.open_to(gpu) is False for gpu in group.held):
            verb = "lack" if lacking[1:] else "lacks"
            message = f"This list does not leave out {joined(lacking)}, which {verb} {gate.title}."
            yield _finding(group, lacking, message)


def _finding(
    group: DecisionGroup, names: Sequence[str], message: str, part: Decision | None = None
) -> ListFinding:
    fix = f"Add {'them' if names[1:] else 'it'}, unless that is on purpose."
    found = (part or group.first).finding("missing-target", names, Complaint(message, fix))
    return replace(found, folds_widely=group.purpose != "build")


def disagreements(groups: Sequence[DecisionGroup]) -> Iterator[ListFinding]:
    """A list of all the project's GPUs that holds most, but not all, of another such list."""
    lists = {g: g.listing for g in groups if g.listing and g.purpose in ("build", "catalogue")}
    copies = Counter(group.held for group in lists)
    peers: dict[object, DecisionGroup] = {}
    for group in sorted(lists, key=lambda group: -copies[group.held]):
        peers.setdefault((group.held, group.rocm, lists[group].on_windows), group)
    ranked = list(peers.values())[:_MOST_PEERS]
    for group in (each for each in lists if not each.synced and not each.has_own_version):
        for peer in (peer for peer in ranked if _is_fuller_copy(peer, group)):
            count = copies[peer.held]
            if lacking := _lacking(group, peer, is_commoner=copies[group.held] > count):
                others = f" (and {count - 1} more like it)" if count > 1 else ""
                place = f"{peer.first.document.path}:{peer.first.line}{others}"
                message = f"This list lacks {joined(lacking)}, which its copy at {place} has."
                fix = "If they should agree, write both from one named list: see `lint --draft`."
                yield group.first.finding("lists-disagree", lacking, Complaint(message, fix))
                break


def _lacking(group: DecisionGroup, peer: DecisionGroup, is_commoner: bool) -> list[str]:
    """The commoner of two lists is not out of date if the other adds only rare or old GPUs."""
    facts, version = group.facts, group.rocm or group.facts.newest
    known = (gpu for gpu in sorted(peer.held - group.held, key=sort_key) if gpu in facts.suffixes)
    gpus = [gpu for gpu in known if group.lacks(gpu) and not facts.is_retired(gpu, version)]
    return [] if gpus and is_commoner and facts.mainstream(version).isdisjoint(gpus) else gpus


def _is_fuller_copy(peer: DecisionGroup, group: DecisionGroup) -> bool:
    assert peer.listing and group.listing
    holds_most = group.held < peer.held and len(group.held) > len(peer.held) / 2
    return (
        holds_most
        # A build may well leave out some of what the project knows.
        and (peer.purpose == "build" or peer.listing.label == group.listing.label != "")
        and (group.purpose == "catalogue" or group.listing.goes_to_compiler)
        and all(part.named for part in group.parts)
        # A list for CDNA alone is no copy of one for RDNA too.
        and group.lines >= peer.lines - {"gcn"}
        and group.rocm == peer.rocm
        and group.listing.on_windows == peer.listing.on_windows
        # Lists in one file were written side by side, and differ on purpose.
        and group.first.document is not peer.first.document
    )
