"""The places that a maintainer must visit to add a GPU to a project, or to retire one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gfxctl.lists.checks.gates import FeatureGates, GatedFeature
from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.target import processor_of, sort_key


@dataclass(eq=False)
class ChecklistEntry:
    """A decision, with those inside or next to it that are about the same GPU alone."""

    decision: Decision
    line: int  # where the GPU is named or tested
    end_line: int
    folded: list[Decision] = field(default_factory=list)
    also: list[int] = field(default_factory=list)  # the lines where it is repeated
    last_repeat: int = 0
    lacks: GatedFeature | None = None  # for a place that gives both GPUs one answer, and should not


def nearest(new: str, decisions: Iterable[Decision], facts: Facts) -> str | None:
    """Of the GPUs that the project names, the one that `new` is most like."""
    in_code = (gpu for each in decisions if not each.in_comment for gpu in each.named)
    named = Counter(gpu for gpu in in_code if gpu in facts.gpus and gpu != new)

    def distance(gpu: str) -> tuple[object, ...]:
        age, own = sort_key(gpu[:-1] + "0"), sort_key(new[:-1] + "0")
        ages = sorted({own, *(sort_key(each[:-1] + "0") for each in named)})
        return (  # the weightiest first
            facts.is_retired(gpu, facts.newest),
            facts.generation(gpu) != facts.generation(new),
            facts.line_of(gpu) != facts.line_of(new),
            age > own,
            abs(ages.index(age) - ages.index(own)),
            -named[gpu],
            gpu,
        )

    return min(named, key=distance, default=None)


def places_to_add(
    file: LintedFile, new: str, old: str, gates: FeatureGates
) -> list[ChecklistEntry]:
    """Where the two get different answers and nobody has dealt with `new` yet."""
    differing, alike = [], []
    for decision in file.decisions:
        if _asks_nothing(decision, old) or decision.has_case_for(new, gates.facts, unlike=old):
            continue
        if decision.tells_apart(old, new):
            differing.append(decision)
        elif gate := _shared_gate(decision, new, old, gates):
            alike.append(ChecklistEntry(decision, decision.first, decision.last, lacks=gate))
    return [*_entries(differing, old), *alike]


def places_to_retire(file: LintedFile, old: str) -> list[ChecklistEntry]:
    return _entries((each for each in file.decisions if old in each.named), old)


def _asks_nothing(decision: Decision, old: str) -> bool:
    """Whether it is just a remark on the code, or a lone number or family that is not tested."""
    if decision.in_comment:
        return old not in decision.named or not (decision.group[1:] or len(decision.named) > 1)
    is_list = not decision.is_prose and decision.gpus != decision.mentions[0].gpus
    if decision.is_test or is_list or decision.group[1:]:
        return False
    spelt = decision.document.lower
    return all(m.form == "family" or spelt[m.start].isdigit() for m in decision.mentions)


def _shared_gate(
    decision: Decision, new: str, old: str, gates: FeatureGates
) -> GatedFeature | None:
    """A feature that `new` lacks but would get, by a prefix or by missing from an exclusion."""
    if decision.is_prose or decision.document.is_test:
        return None
    if (new in decision.gpus) == decision.is_exclusion:
        return None
    closed = (gate for gate in gates.of(decision) if gate.open_to(new) is False)
    return next((gate for gate in closed if gate.open_to(old)), None)


def _entries(decisions: Iterable[Decision], old: str) -> list[ChecklistEntry]:
    places: list[ChecklistEntry] = []
    firsts: dict[object, ChecklistEntry] = {}
    for decision in decisions:
        mention = next((m for m in decision.mentions if old in m.gpus), decision.mentions[0])
        line = decision.document.line(mention.start)
        place = ChecklistEntry(decision, line, _end(decision, old))
        last = places[-1] if places and decision.first <= places[-1].end_line + 1 else None
        if last and _goes_with(decision, last.decision, old):
            last.folded.append(decision)
            last.end_line = max(last.end_line, place.end_line)
        elif last and last.decision.in_comment and not decision.in_comment:
            places[-1] = place  # the comment is about this code
        elif (key := _repeat_key(decision, old)) and key in firsts:
            firsts[key].also.append(place.line)
            firsts[key].last_repeat = place.end_line
        else:
            places.append(firsts.setdefault(key or place, place))
    return places


def _end(decision: Decision, old: str) -> int:
    """The last line of the block that is for `old` alone, or of a variable's later additions."""
    if decision.is_build:
        additions = decision.group[1:] if decision is decision.group[0] else ()
        return max([decision.last, *(part.last for part in additions if part.extends(decision))])
    return decision.end if decision.is_only_about(old) and decision.named else decision.last


def _goes_with(decision: Decision, earlier: Decision, old: str) -> bool:
    """Whether one visit deals with both, the second lying in the first or right below it."""
    if decision.in_comment or (decision.is_prose and earlier.is_prose):
        return decision.is_only_about(old) or earlier.is_prose
    if earlier.in_comment:
        return False
    if old not in decision.named:
        return old not in earlier.named or decision.mentions[0] in earlier.titles
    return decision.is_only_about(old) and earlier.is_only_about(old) and not earlier.is_build


def _repeat_key(decision: Decision, old: str) -> object:
    """What repeats share: a file's passing mentions are one entry, as are tests of one prefix."""
    if decision.is_prose:
        is_row = decision.group[1:] or decision.code.lstrip().startswith("|")
        return not is_row and len(decision.named) < 2
    is_asking = decision.is_test or decision.document.is_test
    return old not in decision.named and is_asking and tuple(m.meaning for m in decision.mentions)


def with_gpu(ids: Sequence[str], new: str, old: str) -> list[str]:
    """`new` with each suffix that `old` has, in order if the list is sorted, else after `old`."""
    names = [processor_of(each) for each in ids]
    added = [new + each.removeprefix(old) for each in ids if processor_of(each) == old]
    index = len(names) - names[::-1].index(old)
    if names == sorted(names, key=sort_key):
        index = sorted([*names, new], key=sort_key).index(new)
    elif names == sorted(names):
        index = sorted([*names, new]).index(new)
    return [*ids[:index], *added, *ids[index:]]
