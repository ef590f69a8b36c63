"""`lint --add` and `lint --retire`: the checklist, and the edits that `--fix` makes."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from gfxctl.errors import InputError
from gfxctl.lists.advice import Advice, on_adding, on_retiring
from gfxctl.lists.checkout import encoded
from gfxctl.lists.editing import Edit, edited
from gfxctl.lists.findings import Code, ListFinding, Repeat, silenced
from gfxctl.lists.gates import Gates
from gfxctl.lists.porting import Place, is_named_for, nearest, places_to_add, places_to_retire
from gfxctl.lists.survey import Survey
from gfxctl.reports.lint import Porting
from gfxctl.reports.lint.project import Project
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.writing import Change, write_all
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import quoted


def gpus_of(
    inquiry: Inquiry, add: str | None, like: str | None, retire: str | None
) -> tuple[str | None, str | None]:
    """The new GPU and the old one, as far as they were given."""
    given = {"--add": add, "--like": like, "--retire": retire}
    new, model, old = (None if t is None else _one_gpu(inquiry, o, t) for o, t in given.items())
    if new and new == model:
        message = f"--add and --like are both {new}."
        raise InputError("usage", message, "Give --like a GPU that the project has already.")
    return new, model or old


def _one_gpu(inquiry: Inquiry, option: str, text: str) -> str:
    """The processor that the user means. A GPU that is newer than the data will do."""
    targets = TargetNames(inquiry.catalog, {}).parse([text])
    names = {target.processor for target in targets}
    if len(names) != 1 or not (name := names.pop())[3:].isalnum() or name[0] != "g":
        message = f"{option} takes one GPU, and {quoted(text)} is not one."
        raise InputError("bad-target", message, "Name one at a time, such as gfx1201.")
    return name


def port(
    project: Project, gates: Gates, new: str | None, old: str | None, fix: bool
) -> tuple[Porting, list[ListFinding]]:
    files = [file for file in project.files if not file.document.is_history]
    facts, is_chosen = gates.facts, old is None
    if not (old := old or (new and nearest(new, files, facts))):
        message = f"This project names no GPU that {new} could be compared with."
        raise InputError("no-like", message, "Name one with --like.")
    findings, changes = [], []
    for file in files:
        places = places_to_add(file, new, old, gates) if new else places_to_retire(file, old)
        found, edits = [], []
        for place in sorted(places, key=lambda place: place.line):
            decision = place.decision
            code: Code = "treats-differently" if new else "names-retired"
            words = silenced(file.document, decision.line, decision.last)
            if {code, new or old} & {*words, *project.ignored(file.document.path)}:
                continue
            intent = decision.listing and project.intent(decision.listing)
            name = intent.name if intent else None
            if intent and new in intent.left_out:
                continue
            advice = (
                on_adding(place, new, old, gates, name)
                if new
                else on_retiring(place, old, facts, name)
            )
            found.append(_finding(place, code, (new, old) if new else (old,), advice))
            edits += [advice.edit] if advice.edit else []
        if fix and edits:
            original = project.original(file.document)
            path = project.root / project.from_root[original.path]
            changes.append(Change(path, encoded(original.text), encoded(edited(original, edits))))
            found = _after(found, edits, file)
        findings += found
    write_all(changes, "Make the file writable, or add it to `exclude` under [lint].")
    own = tuple(
        path for path, inner in project.from_root.items() if is_named_for(inner.lower(), old)
    )
    return Porting(new, old, is_chosen, own), findings


def _finding(place: Place, code: Code, targets: tuple[str, ...], advice: Advice) -> ListFinding:
    document = place.file.document
    return ListFinding(
        code,
        "warning",
        document.path,
        place.line,
        targets,
        advice.message,
        advice.fix,
        end_line=place.end_line,
        edit="possible" if advice.edit else "manual",
        also=tuple(Repeat(document.path, line) for line in place.also),
        source=document.lines(place.line, place.line).strip(),
    )


def _after(found: Sequence[ListFinding], edits: Sequence[Edit], file: Survey) -> list[ListFinding]:
    """The findings with the lines that they have once the edits are made."""
    document, edits = file.document, sorted(edits)
    lines = [document.line(edit.end) for edit in edits]
    gains = (e.text.count("\n") - document.text.count("\n", e.start, e.end) for e in edits)
    shifts = [0, *accumulate(gains)]
    moved = []
    for each in found:
        line = each.line + shifts[bisect_left(lines, each.line)]
        end = each.end_line + shifts[bisect_left(lines, each.end_line + 1)]
        edit = "made" if each.edit == "possible" else each.edit
        moved.append(replace(each, line=line, end_line=max(line, end), edit=edit))
    return moved
