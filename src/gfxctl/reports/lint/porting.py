"""`lint --add` and `lint --retire`: the checklist, and the edits that `--fix` makes."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.checks.advice import on_adding, on_retiring
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.checks.porting import is_named_for, nearest, places_to_add, places_to_retire
from gfxctl.lists.editing.edits import Edit, Refusal, edited
from gfxctl.lists.facts import is_chip
from gfxctl.lists.findings import ListFinding, Repeat, is_silenced, silenced
from gfxctl.lists.reading.intrinsics import IntrinsicUse
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.lists.text.checkout import encoded
from gfxctl.lists.text.document import Document
from gfxctl.reports.lint import Porting
from gfxctl.reports.lint.project import LintedProject
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.writing import FileWrite, write_all
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import quoted, some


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
    if len(names) != 1 or not is_chip(name := names.pop()):
        message = f"{option} takes one GPU, and {quoted(text)} is not one."
        raise InputError("bad-target", message, "Name one at a time, such as gfx1201.")
    if name not in inquiry.catalog.processors and option == "--add":
        message = f"The data does not have {name}, so lint cannot say what it lacks."
        inquiry.warn(Notice("unknown-target", message, "Check its spelling."))
    return name


def port(
    project: LintedProject,
    gates: FeatureGates,
    new: str | None,
    old: str | None,
    fix: bool,
    warn: Warn,
) -> tuple[Porting, list[ListFinding]]:
    files = [file for file in project.files if not file.document.is_history]
    decisions = [each for file in files for each in file.decisions]
    is_chosen = old is None
    if not (old := old or (new and nearest(new, decisions, gates.facts))):
        message = f"This project names no GPU that {new} could be compared with."
        raise InputError("no-like", message, "Name one with --like.")
    if new and not any(old in each.gpus for each in decisions):
        message = f"Nothing here is about {old}, so there is little to compare {new} with."
        warn(Notice("no-like", message, "Leave --like off to take the nearest GPU that is named."))
    lost = _of_uses(gates.uses.open(decisions, new, old), project, new, old) if new else {}
    findings, changes = [], []
    for file in files:
        document = file.document
        found = list(_advised(file, project, gates, new, old))
        found += [(lost[document], None)] if document in lost else []
        found = [each for each in found if not is_silenced(each[0], document, project.ignored)]
        own = sorted((finding for finding, _ in found), key=lambda finding: finding.line)
        edits, original = [edit for _, edit in found if edit], project.original(document)
        try:
            text = edited(original, edits) if edits else None
        except Refusal:  # together they would not parse
            own, text = [replace(each, edit="manual") for each in own], None
        if fix and text:
            path = project.root / project.from_root[document.path]
            changes.append(FileWrite(path, encoded(original.text), encoded(text)))
            own = _after(own, edits, document)
        findings += own
    write_all(changes, "Make the file writable, or add it to `exclude` under [lint].")
    paths = (path for path, inner in project.from_root.items() if is_named_for(inner.lower(), old))
    return Porting(new, old, is_chosen, tuple(paths)), list(_with_tests_folded(findings))


def _with_tests_folded(findings: Sequence[ListFinding]) -> Iterator[ListFinding]:
    """A test suite may choose its GPUs by the same line in a hundred files."""
    alike: dict[object, list[ListFinding]] = {}
    for number, each in enumerate(findings):
        alike.setdefault(each.source.strip() if each.is_habit else number, []).append(each)
    for first, *others in alike.values():
        also = (repeat for e in others for repeat in (Repeat(e.path, e.line), *e.also))
        yield replace(first, also=(*first.also, *also))


def _advised(
    file: LintedFile, project: LintedProject, gates: FeatureGates, new: str | None, old: str
) -> Iterator[tuple[ListFinding, Edit | None]]:
    for place in places_to_add(file, new, old, gates) if new else places_to_retire(file, old):
        decision = place.decision
        intent = project.intent(decision.listing) if decision.listing else None
        if intent and new in intent.left_out:
            continue
        is_vendored = file.document.path in project.vendored
        if is_vendored and old not in decision.named:
            continue
        name = intent.name if intent else None
        if new:
            message, step, edit = on_adding(place, new, old, gates, name)
            found = decision.finding("treats-differently", [new], message, step)
        else:
            message, step, edit = on_retiring(place, old, gates.facts, name)
            found = decision.finding("names-retired", [old], message, step)
        if is_vendored:
            edit = None
            found = replace(found, fix="Change it only if this code is the project's own.")
        listed = replace(
            found,
            is_habit=file.document.is_test and old not in decision.named,
            line=place.line,
            end_line=max(place.end_line, place.last_repeat),
            edit="possible" if edit else "manual",
            also=tuple(Repeat(found.path, line) for line in place.also),
            source=file.document.lines(place.line, place.line),
        )
        yield listed, edit


def _of_uses(
    uses: Iterable[IntrinsicUse], project: LintedProject, new: str, old: str
) -> dict[Document, ListFinding]:
    """Uses of one builtin, or in one file, make one finding, in the file that has the first."""
    groups: dict[object, list[IntrinsicUse]] = {}
    for use in uses:
        words = {*silenced(use.document, use.line, use.line), *project.ignored(use.document.path)}
        if (
            words.isdisjoint(("treats-differently", new))
            and use.document.path not in project.vendored
        ):
            group = groups.get(use.name) or groups.setdefault(use.document, [])
            groups.setdefault(use.name, group).append(use)
    found = {}
    for document, group in groups.items():
        if isinstance(document, Document):
            names = some([*dict.fromkeys(use.name for use in group)], 3)
            first, *also = dict.fromkeys(Repeat(use.document.path, use.line) for use in group)
            found[document] = ListFinding(
                "treats-differently",
                "warning",
                f"This uses {names}, which {old} has and {new} lacks.",
                first.path,
                first.line,
                (new,),
                f"Give {new} a case of its own; `gfxctl scan --targets {new}` says more.",
                max(use.line for use in group if use.document is document),
                "manual",
                tuple(also),
                source=document.lines(first.line, first.line),
            )
    return found


def _after(
    found: Sequence[ListFinding], edits: Sequence[Edit], document: Document
) -> list[ListFinding]:
    """The findings with the lines that they have once the edits are made."""
    edits = sorted(edits)
    ends = [document.line(edit.end) for edit in edits]
    gains = (e.text.count("\n") - document.text.count("\n", e.start, e.end) for e in edits)
    shifts = [0, *accumulate(gains)]

    def moved(line: int) -> int:
        return line + shifts[bisect_left(ends, line)]

    return [
        replace(
            each,
            line=moved(each.line),
            end_line=max(moved(each.line), moved(each.end_line + 1) - 1),
            edit="made" if each.edit == "possible" else each.edit,
            also=tuple(
                replace(repeat, line=moved(repeat.line)) if repeat.path == each.path else repeat
                for repeat in each.also
            ),
        )
        for each in found
    ]
