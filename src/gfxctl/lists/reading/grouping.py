"""Which decisions decide one thing together: the steps of a ladder, a table's rows, a variable."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.text.runs import in_one_array

_NAMELESS = re.compile(r"[\W_]*|\s*(- )?\W*(else|default)\W*")


def group(decisions: Sequence[Decision]) -> None:
    """Give each its `group`. They are one file's, and all in comments or all outside them."""
    groups: dict[Hashable, list[Decision]] = {}
    shapes = [_shape(each) for each in decisions]
    # Rows that stand apart are a table only if they are about different GPUs.
    rows = {(shape, each.gpus) for shape, each in zip(shapes, decisions, strict=True)}
    kinds = Counter(shape for shape, _ in rows)
    for index, (decision, shape) in enumerate(zip(decisions, shapes, strict=True)):
        keys = list(_ties(decision, decisions[index - 1] if index else None))
        if shape is not None and kinds[shape] > 1:
            outline = decision.outline
            above = outline.ancestors(decision.first)
            heading = next((n for n in above if not _NAMELESS.fullmatch(outline.code(n))), 0)
            keys.append((shape, heading))
        decision.group = next((groups[key] for key in keys if key in groups), [])
        decision.group.append(decision)
        groups.update(dict.fromkeys((*keys, *_offers(decision)), decision.group))


def _shape(decision: Decision) -> str | None:
    """What stands before a row's GPU, without numbers."""
    if decision.in_comment or not decision.is_row or re.match(r"\W*(el)?if", decision.code):
        return None
    return re.sub(r"\d\w*", "", decision.document.before(decision.mentions[0].start))


def _offers(decision: Decision) -> Iterator[Hashable]:
    """The keys by which later decisions join this one."""
    yield decision
    yield from product(range(decision.first, decision.last + 1), _kinds(decision))
    if decision.listing:
        yield "variable", decision.listing.label
    if branch := decision.outline.opened_by(decision.first):
        yield branch.last, "end of #if"


def _ties(decision: Decision, previous: Decision | None) -> Iterator[Hashable]:
    """The keys by which this decision joins an earlier one."""
    outline, first, listing = decision.outline, decision.first, decision.listing
    if decision.in_comment:
        yield first - 1, "row"
        return
    if branch := outline.opened_by(first):
        yield branch.ladder, "ladder"
        yield next((n for n in range(first - 1, 0, -1) if outline.code(n)), 0), "end of #if"
        return
    if not previous:
        return
    if listing and listing.extends:
        yield "variable", listing.label
    if previous.runs and decision.runs:
        ends = previous.runs[-1].items[-1], decision.runs[0].items[0]
        if in_one_array(decision.document, *ends):
            yield previous
    above = outline.previous(first)
    if outline.indent(above) == outline.indent(first):
        yield from product([above], _kinds(decision))


def _kinds(decision: Decision) -> Iterator[str]:
    if decision.is_test:
        yield "test"
    if decision.is_row:
        yield "row"
