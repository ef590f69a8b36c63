"""`lint --add` and `lint --retire`: the checklist, and the edits that `--fix` makes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.checks.advice import on_adding, on_retiring
from gfxctl.lists.checks.gates import FeatureGates
from gfxctl.lists.checks.porting import nearest, places_to_add, places_to_retire
from gfxctl.lists.editing.edits import Refusal, edited
from gfxctl.lists.editing.rewrite import Edit
from gfxctl.lists.facts import Facts, is_chip
from gfxctl.lists.findings import (
    Complaint,
    LintCode,
    ListFinding,
    Repeat,
    folded_by_text,
    warning_on,
)
from gfxctl.lists.reading.decisions import Decision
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

GpuPair = tuple[str | None, str | None]  # the new GPU and the old one, as far as they were given


def gpus_of(inquiry: Inquiry, add: str | None, like: str | None, retire: str | None) -> GpuPair:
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
    project: LintedProject, gates: FeatureGates, gpus: GpuPair, fix: bool, warn: Warn
) -> tuple[Porting, list[ListFinding]]:
    decisions = [each for file in project.current_files for each in file.decisions]
    new, old = gpus[0], _model(gpus, decisions, gates.facts, warn)
    lost = _of_uses(project, gates, decisions, new, old) if new else {}
    findings, writes = [], []
    for file in project.current_files:
        document = file.document
        found = list(_advised(file, document.path in project.vendored, gates, new, old))
        if document in lost:
            found.append((lost[document], None))
        found = [each for each in found if not file.silences(each[0])]
        own = sorted((finding for finding, _ in found), key=lambda finding: finding.line)
        edits, original = [edit for _, edit in found if edit], project.original(document)
        try:
            text = edited(original, edits) if edits else None
        except Refusal:  # together they would not parse
            own, text = [replace(each, edit="manual") for each in own], None
        if fix and text:
            path = project.root / project.from_root[document.path]
            writes.append(FileWrite(path, encoded(original.text), encoded(text)))
            own = _after(own, edits, document)
        findings += own
    write_all(writes, "Make the file writable, or add it to `exclude` under [lint].")
    named = re.compile(rf"{old}(?!\d)")
    paths = (path for path, inner in project.from_root.items() if named.search(inner.lower()))
    return Porting(new, old, gpus[1] is None, tuple(paths)), [*folded_by_text(findings)]


def _model(gpus: GpuPair, decisions: Sequence[Decision], facts: Facts, warn: Warn) -> str:
    """The old GPU. Without --like it is the one in the project that the new one is most like."""
    new, old = gpus
    if not (old := old or (new and nearest(new, decisions, facts))):
        message = f"This project names no GPU that {new} could be compared with."
        raise InputError("no-like", message, "Name one with --like.")
    if new and not any(old in each.gpus for each in decisions):
        message = f"Nothing here is about {old}, so there is little to compare {new} with."
        warn(Notice("no-like", message, "Leave --like off to take the nearest GPU that is named."))
    return old


def _advised(
    file: LintedFile, is_vendored: bool, gates: FeatureGates, new: str | None, old: str
) -> Iterator[tuple[ListFinding, Edit | None]]:
    for place in places_to_add(file, new, old, gates) if new else places_to_retire(file, old):
        decision, synced = place.decision, file.synced(place.decision.listing)
        if (synced and new in synced.left_out) or (is_vendored and old not in decision.named):
            continue
        if new:
            message, fix, edit = on_adding(place, new, old, gates, synced)
        else:
            message, fix, edit = on_retiring(decision, old, gates.facts, synced)
        if is_vendored:
            fix, edit = "Change it only if this code is the project's own.", None
        code: LintCode = "treats-differently" if new else "names-retired"
        listed = replace(
            decision.finding(code, [new or old], Complaint(message, fix)),
            folds_widely=file.document.is_test and old not in decision.named,
            line=place.line,
            end_line=max(place.end_line, place.last_repeat),
            edit="possible" if edit else "manual",
            also=tuple(Repeat(file.document.path, line) for line in place.also),
            source=file.document.lines(place.line, place.line),
        )
        yield listed, edit


def _of_uses(
    project: LintedProject, gates: FeatureGates, decisions: list[Decision], new: str, old: str
) -> dict[Document, ListFinding]:
    """Uses of one builtin, or in one file, make one finding, in the file that has the first."""
    files = {file.document: file for file in project.files}
    by_file: dict[Document, list[IntrinsicUse]] = {}
    first_file: dict[str, Document] = {}
    for use in gates.uses.not_guarded_by_gpu(decisions, new, old):
        words = files[use.document].silenced(use.line, use.line)
        if not words & {"treats-differently", new} and use.document.path not in project.vendored:
            by_file.setdefault(first_file.setdefault(use.name, use.document), []).append(use)
    found = {}
    for document, group in by_file.items():
        names = some([*dict.fromkeys(use.name for use in group)], 3)
        first, *also = dict.fromkeys(Repeat(use.document.path, use.line) for use in group)
        message = f"This uses {names}, which {old} has and {new} lacks."
        fix = f"Give {new} a case of its own; `gfxctl scan --targets {new}` says more."
        span = first.line, max(use.line for use in group if use.document is document)
        warning = warning_on(document, span, "treats-differently", [new], Complaint(message, fix))
        source = document.lines(first.line, first.line)
        # Each use was silenced by itself, so the finding has no lines of its own for that.
        found[document] = replace(warning, edit="manual", also=(*also,), source=source, span=(0, 0))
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
