"""What is missing, forbidden or changed. Many files that share an answer are given it once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from gfxctl.output.audit.files import inner
from gfxctl.output.terminal import plain, width, wrapped
from gfxctl.reports.audit import Audit
from gfxctl.reports.audit.groups import InputAnswer
from gfxctl.reports.audit.required import Shortfall
from gfxctl.run.context import Context
from gfxctl.wording import joined

_LONG = 20  # more entries than this are summed up
_EXAMPLES = 3
_CELLS = {"yes": "yes", "no": "NO", "unknown": "?", "no-code": "-"}


def _by_reason(found: Sequence[Shortfall], report: Audit) -> Iterator[tuple[str, str]]:
    """Each file's name with a reason. Reasons that differ only in the target are given once."""
    inputs = {file.input for file in report.files}
    only = inputs.pop() if len(inputs) == 1 else None
    for path, items in groupby(found, lambda item: item.path):
        targets = defaultdict(list)
        for item in items:
            targets[item.around or item.reason].append(item.target)
        name = (inner(path, only) if only else "") or path
        for why, names in targets.items():
            yield name, why if isinstance(why, str) else f"{why[0]} {', '.join(names)}{why[1]}"


def shortfalls(title: str, found: Sequence[Shortfall], report: Audit) -> Iterator[str]:
    entries = list(_by_reason(found, report))
    if entries:
        yield title
    if report.verbose or len(entries) <= _LONG:
        for name, reason in entries:
            yield from wrapped(f"{name} {reason}", "  ", "    ")
        return
    names = defaultdict(list)
    for name, reason in entries:
        names[reason].append(name)
    commonest = sorted(names.items(), key=lambda item: -len(item[1]))[: _LONG // 2]
    for reason, group in commonest:
        if group[1:]:
            yield from wrapped(f"Each of {len(group):,} files {reason}:", "  ", "    ")
            yield from _examples(group, "    ")
        else:
            yield from wrapped(f"{group[0]} {reason}", "  ", "    ")
    if left := len(entries) - sum(len(group) for _, group in commonest):
        yield f"  And {left:,} more."
    yield "  --verbose lists them all."


def _examples(names: Sequence[str], indent: str) -> Iterator[str]:
    shown = names if len(names) <= _EXAMPLES + 1 else names[:_EXAMPLES]
    yield from (indent + name for name in shown)
    if len(names) > len(shown):
        yield f"{indent}and {len(names) - len(shown):,} more"


def per_target(report: Audit) -> Iterator[str]:
    if report.verbose:
        yield from shortfalls(
            "Written for another GPU, so not required:", report.per_target, report
        )
    elif report.per_target:
        counts = Counter(item.target for item in report.per_target)
        lacking = joined([f"{count:,} for {target}" for target, count in counts.items()])
        yield from wrapped(
            "Each GPU has its own folder of kernels, and they differ by design. Kernels with no "
            f"counterpart are not counted as missing: {lacking}. --verbose lists them."
        )


def groups(report: Audit, context: Context) -> Iterator[str]:
    """The inputs by the kinds of node, which are numbered because their names are long."""
    if not report.groups:
        return
    yield "Nodes:"
    for number, group in enumerate(report.groups, 1):
        rocm = f"ROCm {group.rocm_version}" if group.rocm_version else "ROCm unknown"
        text = f"{group.title}: {' '.join(group.required)}, {rocm}"
        yield from wrapped(text, f"  {number:<3}", " " * 7)
    if context.doubt:
        yield "  Some nodes or GPUs could not be read, and the table does not speak for them."
    names = [plain(each.input) for each in report.groups[0].inputs]
    column = min(max(len("INPUT"), *map(len, names)), max(width() - 2 - 5 * len(report.groups), 20))

    def row(name: str, cells: Sequence[object]) -> str:
        return f"  {name:{column}}{''.join(f'  {cell!s:3}' for cell in cells)}".rstrip()

    yield ""
    carried = defaultdict(set)
    for file in report.files:
        carried[file.input].add(file.own_rocm)
    yield row("INPUT", range(1, len(report.groups) + 1))
    for index, name in enumerate(names):
        if len(name) > column:
            yield f"  {name}"
        answers = [group.inputs[index] for group in report.groups]
        yield row(name if len(name) <= column else "", [_CELLS[each.answer] for each in answers])
        for remark in _remarks(carried[answers[0].input], answers):
            yield from wrapped(remark, "    ", "      ")
    shown = {each.answer for group in report.groups for each in group.inputs}
    legend = {"unknown": "? cannot tell", "no-code": "- no GPU code"}
    if marks := [text for answer, text in legend.items() if answer in shown]:
        yield f"  ({', '.join(marks)})"


def _remarks(own: Iterable[str | None], answers: Sequence[InputAnswer]) -> Iterator[str]:
    """What stands below an input's row: the ROCm that it carries, and its unmet needs."""
    if versions := sorted(filter(None, own)):
        yield f"with its own ROCm ({', '.join(versions)})"
    columns = defaultdict(list)
    for number, each in enumerate(answers, 1):
        if each.need:
            columns[each.need].append(str(number))
    for need, numbers in columns.items():
        yield need if len(numbers) == len(answers) else f"on {joined(numbers)}: {need}"


def changes(report: Audit) -> Iterator[str]:
    if not report.changes:
        if report.unreadable or any(not file.bundles for file in report.files):
            yield "Nothing that could be read has changed."
        else:
            yield from wrapped(f"No target was gained or lost since {report.baseline}.")
        return
    yield f"Since {report.baseline}:"
    names = _by_change(report)
    is_long = len(report.changes) > _LONG and not report.verbose
    shown = list(names.items())
    if is_long:  # in a summary, losses come first
        shown = sorted(shown, key=lambda item: not item[0][1])[:_LONG]
    for (gained, lost), group in shown:
        yield from _examples(group, "  ") if is_long else (f"  {name}" for name in group)
        for label, text in (("lost", lost), ("gained", gained)):
            if text:
                yield from wrapped(text, f"    {label + ':':8}", " " * 12)
    if is_long:
        yield f"  --verbose lists all {len(report.changes):,} changes."


def _by_change(report: Audit) -> dict[tuple[str, str], list[str]]:
    """The files' names, under the targets that they gained and lost."""
    files = {file.path: file for file in report.files}
    several = len({file.input for file in report.files}) > 1
    names = defaultdict(list)
    for change in report.changes:
        file = files.get(change.path or "")
        if file is None:
            gone = change.baseline_path or ""
            name = f"{inner(gone, report.baseline or '') or gone} (gone)"
        else:
            name = file.path if several else inner(file.path, file.input) or file.path
            name += "" if change.baseline_path else " (new)"
        partial = file.partial if file else ()
        gained = [f"{t} (in some bundles)" if t in partial else t for t in change.gained]
        lost = [f"{t} (from some bundles)" if t in partial else t for t in change.lost]
        names[" ".join(gained), " ".join(lost)].append(name)
    return names
