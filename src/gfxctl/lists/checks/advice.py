"""What to do at a place when a GPU is added or retired, and the edit, where that is safe."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.checks.porting import ChecklistEntry, with_gpu
from gfxctl.lists.editing.edits import edit_of
from gfxctl.lists.editing.rewrite import Edit
from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.decisions import Decision
from gfxctl.lists.reading.linted_file import SyncedList
from gfxctl.lists.reading.listings import WrittenList
from gfxctl.lists.text.document import is_quoted_code
from gfxctl.lists.text.runs import NameRun

_FORMS = {
    "order": "comparison",
    "digits": "pattern",
    "architecture": "name of an architecture",
    "part": "test of the version",
}


class Todo(NamedTuple):
    message: str
    fix: str
    edit: Edit | None = None


def on_adding(
    place: ChecklistEntry, new: str, old: str, gates: FeatureGates, synced: SyncedList | None
) -> Todo:
    decision, facts = place.decision, gates.facts
    if place.lacks:
        message = f"This gives {new} the answer of {old}, but {new} lacks {place.lacks.title}."
        return Todo(message, f"Keep {new} away from it.")
    message, fix = _difference(decision, new, old)
    if objection := gates.objection(decision, new, old):
        return Todo(f"{message} {objection.message}", objection.fix)
    if synced:
        return Todo(message, f"Add {new} to the list {synced.name} in the config, and run sync.")
    if any(not each.in_comment for each in place.folded) or not (
        run := _run_to_edit(decision, old)
    ):
        return Todo(message, fix)
    ids = with_gpu([item.id for item in run.items], new, old)
    settings = facts.suffixes.get(new, ())
    suffixes = (s for each in ids if each.startswith(new) for s in re.findall(r":(\w+)", each))
    if extra := next((each for each in suffixes if each not in settings), None):
        return Todo(message, f"Add {new} without the {extra} suffix, which it does not take.")
    if decision.depends_on_version or (decision.is_build and decision.document.pins_rocm):
        return Todo(message, f"Add {new} if the ROCm version that is used here can compile it.")
    edit = _edit(decision, run, ids, facts)
    return Todo(message, f"Add {new}." if edit else fix, edit)


def on_retiring(decision: Decision, old: str, facts: Facts, synced: SyncedList | None) -> Todo:
    if decision.is_prose:
        return Todo(f"This text names {old}.", "Bring it up to date.")
    if decision.is_only_about(old):
        return Todo(f"This is about {old} alone.", "Remove it, or give it another GPU.")
    message = f"This {'test' if decision.is_test else 'list'} names {old}."
    if synced:
        return Todo(message, f"Take it out of the list {synced.name} in the config, and run sync.")
    if decision.is_exclusion:
        return Todo(f"This list leaves out {old}.", "Remove it once nothing can ask for it.")
    run = _run_to_edit(decision, old)
    ids = [item.id for item in run.items if item.name != old] if run else []
    return Todo(message, "Remove it.", _edit(decision, run, ids, facts) if run and ids else None)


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
            fix = f"Add {new} to the test, or give it its own case."
            return f"This tests for {old} alone.", fix
        return f"This is for {old} alone.", f"Write its like for {new}, if {new} needs one."
    what = "test" if decision.is_test else "list"
    return f"This {what} has {old} and not {new}.", f"Add {new} by hand."


def _run_to_edit(decision: Decision, old: str) -> NameRun | None:
    """The list that holds all the decision's mentions of the GPU, if it is just a list."""
    listing = decision.listing
    if not listing or not (run := listing.run) or decision.is_prose or _needs_a_person(listing):
        return None
    spans = ((each.start, each.end) for each in decision.mentions if old in each.gpus)
    is_whole = all(run.start <= start and end <= run.end for start, end in spans)
    has_old = any(item.name == old for item in run.items)
    return run if is_whole and has_old and not _runs_parallel(decision, listing) else None


def _needs_a_person(listing: WrittenList) -> bool:
    document, items = listing.document, listing.items
    if listing.kind == "prose" or document.is_test or is_quoted_code(document.path):
        return True
    has_repeats = len({item.id for item in items}) < len(items)
    chooses_a_machine = document.is_ci and listing.kind == "condition"
    is_in_help = document.in_long_string(items[0].start) and not listing.goes_to_compiler
    is_a_default = len(items) == 1 and listing.kind == "build"  # which may be read as one name
    return has_repeats or chooses_a_machine or is_in_help or is_a_default


def _runs_parallel(decision: Decision, listing: WrittenList) -> bool:
    """Whether an array of the same length stands beside it, whose entries may go with its own."""
    size, first, below = len(listing.items), listing.line, decision.last + 1
    lines = (*range(first - size - 3, first), *range(below, below + size + 4))
    text = "\n".join(map(decision.outline.code, lines))
    pattern = r"(?:[=:] *(?:\w+)?[\[{]|= *\(|\b(?:set|list) *\((?:APPEND )?\w+)([^(){}\[\]]*)[)\]}]"
    for entries in re.findall(pattern, text, re.IGNORECASE) if not decision.is_test else ():
        count = len(re.findall(r""""[^"]*"|'[^']*'|[^\s,;]+""", entries))
        if count == size > 1 and "gfx" not in entries:
            return True
    return False


def _edit(decision: Decision, run: NameRun, ids: Sequence[str], facts: Facts) -> Edit | None:
    try:
        return edit_of(decision.document, run, ids, facts.members)
    except InputError:
        return None
