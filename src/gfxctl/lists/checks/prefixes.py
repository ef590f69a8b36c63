"""Tests of a name's start or order that give a GPU the answer meant for another kind of GPU."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import Complaint, ListFinding
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.mentions import Mention
from gfxctl.target import sort_key
from gfxctl.wording import joined

_FIX = "Test for whole names. `gfxctl list groups` has them by architecture."


def prefix_tests(decision: Decision, gates: FeatureGates, built: set[str]) -> Iterator[ListFinding]:
    """`built` are the GPUs that the project builds for somewhere."""
    for mention in {each.meaning: each for each in reversed(decision.mentions)}.values():
        if mention.form == "digits":
            yield _cuts_letters(decision, mention, gates.facts)
        elif mention.form in ("order", "prefix") and decision.is_matching:
            found = _catches_strays(decision, mention, gates, built)
            found = found or _sorts_as_text(decision, mention, gates.facts)
            yield from [found] if found else ()


def _cuts_letters(decision: Decision, mention: Mention, facts: Facts) -> ListFinding:
    cut = sorted((gpu for gpu in facts.architecture_of if not gpu[-1].isdigit()), key=sort_key)
    names = joined(cut, "or")
    message = f"This pattern takes only digits, so it does not take the whole of {names}."
    return _finding(decision, mention, cut, message, "Let it take letters too: gfx[0-9a-f]+.")


def _catches_strays(
    decision: Decision, mention: Mention, gates: FeatureGates, built: set[str]
) -> ListFinding | None:
    """GPUs of another kind get the same answer from the whole condition as the intended ones."""
    facts, answer = gates.facts, cache(decision.condition.answer)
    meant, kind = _intended(decision, mention, facts)
    if decision.mentions[1:]:  # the rest of the condition may have shut them all out
        meant = [gpu for gpu in meant if answer(gpu) != answer("")]
    if not meant:
        return None
    model = meant[0]
    line = {gpu for gpu in facts.architecture_of if facts.line_of(gpu) == facts.line_of(model)}
    strays = [
        gpu
        for gpu in _on_side_of(model, mention, facts)
        if gpu not in (kind or line)
        if facts.line_of(gpu) != "gcn" or _matters_to_gcn(decision, gpu, model, gates, built)
        if answer(gpu) == answer(model) and not decision.has_case_for(gpu, facts, unlike=model)
    ]
    if not strays:
        return None
    caught, name = _described(strays, facts), facts.architecture_of[model].upper()
    if mention.form == "order":
        message = f"This comparison puts {caught} on the side of {model}, "
        message += f"although {name} is another kind of GPU."
    else:
        written = decision.document.text[mention.start : mention.end]
        others = _described(line.intersection(meant), facts)
        message = f"The prefix {written} catches {caught} as well as {others}."
    return _finding(decision, mention, strays, message, _FIX)


def _intended(decision: Decision, mention: Mention, facts: Facts) -> tuple[list[str], set[str]]:
    """The GPUs that it was written for, oldest first, and all that its title, if any, takes in."""
    own = facts.processors(mention.base) if mention.form == "order" else mention.gpus
    own = sorted((gpu for gpu in own if gpu in facts.architecture_of), key=sort_key)
    titled = {gpu for each in decision.titles if each.form == "architecture" for gpu in each.gpus}
    if meant := [gpu for gpu in own if gpu in titled]:
        return meant, titled
    return [gpu for gpu in own if facts.line_of(gpu) != "gcn"], set()


def _on_side_of(model: str, mention: Mention, facts: Facts) -> list[str]:
    side = [g for g in facts.architecture_of if (g in mention.gpus) == (model in mention.gpus)]
    # `< "gfx1100"` and `>= "gfx1100"` draw one line, and the GPUs from there on are the point.
    later = [gpu for gpu in side if sort_key(gpu) > sort_key(model) or gpu > model]
    return later if mention.form == "order" else side


def _matters_to_gcn(
    decision: Decision, gpu: str, model: str, gates: FeatureGates, built: set[str]
) -> bool:
    """GCN may pass for CDNA, as both are wave64, unless the test guards what GCN lacks."""
    if built and not any(gates.facts.line_of(each) == "gcn" for each in built):
        return False
    if gates.facts.line_of(model) != "cdna" or "cdna" in decision.code.lower():
        return True
    return any(gate.open_to(gpu) is False for gate in gates.of(decision))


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
    found = decision.finding("prefix-test", sorted(targets, key=sort_key), Complaint(message, fix))
    return replace(found, line=decision.document.line(mention.start), folds_widely=True)


def _described(gpus: Collection[str], facts: Facts) -> str:
    found: dict[str, list[str]] = {}
    for gpu in sorted(gpus, key=sort_key):
        found.setdefault(facts.architecture_of[gpu].upper(), []).append(gpu)
    spans = (f"{e[0]} to {e[-1]}" if e[2:] else ", ".join(e) for e in found.values())
    return joined([f"{names} ({kind})" for kind, names in zip(found, spans, strict=True)])
