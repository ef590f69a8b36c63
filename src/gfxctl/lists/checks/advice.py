"""What to do at a place when a GPU is added or retired, and the edit, where that is safe."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.checks.porting import ChecklistEntry, with_gpu
from gfxctl.lists.editing.edits import Edit, edit_of
from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.text.document import is_quoted_code
from gfxctl.lists.text.runs import NameRun

_FORMS = {
    "order": "comparison",
    "digits": "pattern",
    "architecture": "name of an architecture",
    "part": "test of the version",
}


class PortingAdvice(NamedTuple):
    message: str
    fix: str
    edit: Edit | None = None


def on_adding(
    place: ChecklistEntry, new: str, old: str, gates: FeatureGates, named_list: str | None
) -> PortingAdvice:
    decision, facts = place.decision, gates.facts
    if place.lacks:
        message = f"This gives {new} the answer of {old}, but {new} lacks {place.lacks.title}."
        return PortingAdvice(message, f"Keep {new} away from it.")
    message, fix = _difference(decision, new, old)
    if objection := gates.objection(decision, new, old):
        return PortingAdvice(f"{message} {objection.message}", objection.fix)
    if named_list:
        return PortingAdvice(
            message, f"Add {new} to the list {named_list} in the config, and run sync."
        )
    if any(not each.in_comment for each in place.folded) or not (run := _run_to_edit(place, old)):
        return PortingAdvice(message, fix)
    ids = with_gpu([item.id for item in run.items], new, old)
    settings = facts.suffixes.get(new, ())
    suffixes = (s for each in ids if each.startswith(new) for s in re.findall(r":(\w+)", each))
    if extra := next((each for each in suffixes if each not in settings), None):
        return PortingAdvice(
            message, f"Add {new} without the {extra} suffix, which it does not take."
        )
    if decision.depends_on_version or (decision.is_build and decision.document.pins_rocm):
        return PortingAdvice(
            message, f"Add {new} if the ROCm version that is used here can compile it."
        )
    edit = _edit(place, run, ids, facts)
    return PortingAdvice(message, f"Add {new}." if edit else fix, edit)


def on_retiring(
    place: ChecklistEntry, old: str, facts: Facts, named_list: str | None
) -> PortingAdvice:
    decision = place.decision
    if decision.is_prose:
        return PortingAdvice(f"This text names {old}.", "Bring it up to date.")
    if decision.is_only_about(old):
        return PortingAdvice(f"This is about {old} alone.", "Remove it, or give it another GPU.")
    message = f"This {'test' if decision.is_test else 'list'} names {old}."
    if named_list:
        return PortingAdvice(
            message, f"Take it out of the list {named_list} in the config, and run sync."
        )
    if decision.is_exclusion:
        return PortingAdvice(
            f"This list leaves out {old}.", "Remove it once nothing can ask for it."
        )
    run = _run_to_edit(place, old)
    ids = [item.id for item in run.items if item.name != old] if run else []
    return PortingAdvice(
        message, "Remove it.", _edit(place, run, ids, facts) if run and ids else None
    )


def _difference(decision: Decision, new: str, old: str) -> tuple[str, str]:
    """What is so, and the next step if nothing speaks against it."""
    if decision.is_prose:
        return f"This text speaks of {old} and not of {new}.", f"Add {new} where it applies."
    if old not in decision.named:
        mention = next(m for m in decision.mentions if (old in m.gpus) != (new in m.gpus))
        one, other = (old, new) if old in mention.gpus else (new, old)
        form = _FORMS.get(mention.form, mention.form)
        return f"This {form} takes in {one} and not {other}.", f"Check the answer that {new} gets."
    if decision.is_only_about(old):
        if decision.is_test:
            return (
                f"This tests for {old} alone.",
                f"Add {new} to the test, or give it its own case.",
            )
        return f"This is for {old} alone.", f"Write its like for {new}, if {new} needs one."
    what = "test" if decision.is_test else "list"
    return f"This {what} has {old} and not {new}.", f"Add {new} by hand."


def _run_to_edit(place: ChecklistEntry, old: str) -> NameRun | None:
    """The list that holds all the decision's mentions of the GPU, if it is just a list."""
    decision, document = place.decision, place.file.document
    listing = decision.listing
    if not listing or not listing.run or listing.kind == "prose" or decision.is_prose:
        return None
    run = listing.run
    if (
        document.is_test
        or is_quoted_code(document.path)
        or len({item.id for item in run.items}) < len(run.items)
    ):
        return None
    if document.is_ci and listing.kind == "condition":
        return None  # it chooses among the machines that there are
    if document.in_long_string(run.start) and not listing.goes_to_compiler:
        return None  # most often an example in a program's help
    if len(run.items) == 1 and listing.kind == "build":
        return None  # a default, which may be read as one name
    spans = ((each.start, each.end) for each in decision.mentions if old in each.gpus)
    is_whole = all(run.start <= start and end <= run.end for start, end in spans)
    has_old = any(item.name == old for item in run.items)
    return run if is_whole and has_old and not _runs_parallel(decision, run) else None


def _runs_parallel(decision: Decision, run: NameRun) -> bool:
    """Whether an array of the same length stands beside it, whose entries may go with its own."""
    outline, first = decision.outline, decision.listing.line if decision.listing else decision.first
    lines = (
        *range(first - len(run.items) - 3, first),
        *range(decision.last + 1, decision.last + len(run.items) + 5),
    )
    text = "\n".join(map(outline.code, lines))
    pattern = r"(?:[=:] *(?:\w+)?[\[{]|= *\(|\b(?:set|list) *\((?:APPEND )?\w+)([^(){}\[\]]*)[)\]}]"
    for entries in re.findall(pattern, text, re.IGNORECASE) if not decision.is_test else ():
        count = len(re.findall(r""""[^"]*"|'[^']*'|[^\s,;]+""", entries))
        if count == len(run.items) > 1 and "gfx" not in entries:
            return True
    return False


def _edit(place: ChecklistEntry, run: NameRun, ids: Sequence[str], facts: Facts) -> Edit | None:
    try:
        return edit_of(place.file.document, place.file.all_items, run, ids, facts.members)
    except InputError:
        return None
