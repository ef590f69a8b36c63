"""Tests of a name's start or order that give a GPU the answer meant for another kind of GPU."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache

from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import ListFinding
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.mentions import Mention
from gfxctl.target import sort_key
from gfxctl.wording import joined

_FIX = "Test for whole names. `gfxctl list groups` has them by architecture."


def prefix_tests(
    decision: Decision, gates: FeatureGates, built: Collection[str]
) -> Iterator[ListFinding]:
    """`built` are the GPUs that the project builds for somewhere."""
    for mention in {each[2:]: each for each in reversed(decision.mentions)}.values():
        if mention.form == "digits":
            yield _cuts_letters(decision, mention, gates.facts)
        elif mention.form in ("order", "prefix") and decision.is_matching:
            found = _catches_strays(decision, mention, gates, built)
            found = found or _sorts_as_text(decision, mention, gates.facts)
            yield from [found] if found else ()


def _cuts_letters(decision: Decision, mention: Mention, facts: Facts) -> ListFinding:
    cut = sorted((gpu for gpu in facts.architecture_of if not gpu[-1].isdigit()), key=sort_key)
    message = (
        f"This pattern takes only digits, so it does not take the whole of {joined(cut, 'or')}."
    )
    return _finding(decision, mention, cut, message, "Let it take letters too: gfx[0-9a-f]+.")


def _catches_strays(
    decision: Decision, mention: Mention, gates: FeatureGates, built: Collection[str]
) -> ListFinding | None:
    """The whole condition gives GPUs of another line, or outside its title, the same answer."""
    facts, answer = gates.facts, cache(decision.condition.answer)
    own = facts.processors(mention.base) if mention.form == "order" else mention.gpus
    own = sorted((gpu for gpu in own if gpu in facts.architecture_of), key=sort_key)
    titles = [each for each in decision.titles if each.form == "architecture"]
    titled = [gpu for gpu in own if any(gpu in title.gpus for title in titles)]
    meant = titled or [gpu for gpu in own if facts.line_of(gpu) != "gcn"]
    if decision.mentions[1:]:  # the rest of the condition may have shut them all out
        meant = [gpu for gpu in meant if answer(gpu) != answer("")]
    if not meant:
        return None
    model = meant[0]
    side = [g for g in facts.architecture_of if (g in mention.gpus) == (model in mention.gpus)]
    # `< "gfx1100"` and `>= "gfx1100"` draw one line, and the GPUs from there on are the point.
    strays = [
        gpu
        for gpu in side
        if (
            all(gpu not in each.gpus for each in titles)
            if titled
            else facts.line_of(gpu) != facts.line_of(model)
        )
        if mention.form != "order" or sort_key(gpu) > sort_key(model) or gpu > model
        if facts.line_of(gpu) != "gcn" or _matters_to_gcn(decision, gpu, model, gates, built)
        if answer(gpu) == answer(model) and not decision.has_case_for(gpu, facts, unlike=model)
    ]
    if not strays:
        return None
    if mention.form == "order":
        kind = facts.architecture_of[model].upper()
        message = (
            f"This comparison puts {_described(strays, facts)} on the side of {model}, although "
            f"{kind} is another kind of GPU."
        )
    else:
        written = decision.document.text[mention.start : mention.end]
        others = _described(
            [
                gpu
                for gpu in own
                if gpu not in strays and gpu in meant and facts.line_of(gpu) == facts.line_of(model)
            ],
            facts,
        )
        message = f"The prefix {written} catches {_described(strays, facts)} as well as {others}."
    return _finding(decision, mention, strays, message, _FIX)


def _matters_to_gcn(
    decision: Decision, gpu: str, model: str, gates: FeatureGates, built: Collection[str]
) -> bool:
    """GCN shares much with CDNA, wave64 above all, so only a test for more is at fault."""
    if built and not any(gates.facts.line_of(each) == "gcn" for each in built):
        return False
    if gates.facts.line_of(model) != "cdna" or "cdna" in decision.code.lower():
        return True
    return any(gate.open_to(gpu, gates.facts) is False for gate in gates.of(decision))


def _sorts_as_text(decision: Decision, mention: Mention, facts: Facts) -> ListFinding | None:
    """Compared as text, and with nothing else to go by, a later GPU falls below the bound."""
    bound = mention.base
    if mention.form != "order" or decision.mentions[1:] or bound not in facts.architecture_of:
        return None
    later = [gpu for gpu in facts.architecture_of if sort_key(gpu) > sort_key(bound)]
    below = [g for g in later if g < bound and (g in mention.gpus) == ("gfx803" in mention.gpus)]
    if not below:
        return None
    below.sort(key=sort_key)
    message = f"As text, {below[0]} to {below[-1]} sort below the older {bound}."
    return _finding(decision, mention, below, message, _FIX)


def _finding(
    decision: Decision, mention: Mention, targets: list[str], message: str, fix: str
) -> ListFinding:
    line = decision.document.line(mention.start)
    return decision.finding("prefix-test", sorted(targets, key=sort_key), message, fix, True, line)


def _described(gpus: Collection[str], facts: Facts) -> str:
    found: dict[str, list[str]] = {}
    for gpu in sorted(gpus, key=sort_key):
        found.setdefault(facts.architecture_of[gpu].upper(), []).append(gpu)
    return joined(
        [
            f"{f'{names[0]} to {names[-1]}' if names[2:] else ', '.join(names)} ({architecture})"
            for architecture, names in found.items()
        ]
    )
