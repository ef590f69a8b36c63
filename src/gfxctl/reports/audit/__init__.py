"""Which targets do these files hold, which required ones do they lack, and what changed?"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from gfxctl.binary.model import CodeKind, CodeState, DeviceCode
from gfxctl.errors import EXIT_CANNOT_TELL, EXIT_NO, EXIT_YES, InputError, Notice
from gfxctl.host.machine import distinct
from gfxctl.reports.audit.changes import FileChange, file_changes, unseen_losses
from gfxctl.reports.audit.groups import AuditedGroup, audited_group
from gfxctl.reports.audit.machines import requirement, runtime_of
from gfxctl.reports.audit.pairing import pair
from gfxctl.reports.audit.patterns import EVERY_FILE, by_pattern, fits, shared_out, without_ignored
from gfxctl.reports.audit.required import Shortfall, Shortfalls, find_forbidden, find_missing, once
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.installed.runtime import Runtime
from gfxctl.run.installed.will_run import will_run
from gfxctl.run.node_groups import for_each_group
from gfxctl.run.selection import doubt_of
from gfxctl.target import Target, is_processor, processor_of
from gfxctl.version import rocm_label
from gfxctl.wording import counted, joined, quoted

if TYPE_CHECKING:
    from gfxctl.binary.inventory.inspection import Progress

_Failure = Literal["require", "forbid", "fail-on-loss", "fail-on-no-code"]
_ByPattern = dict[str, tuple[Target, ...]]
_Answer = tuple[tuple[str, ...], Shortfalls]  # with the targets that were required
_WARNINGS_SHOWN = 20


@dataclass(frozen=True)
class FileNeeds:
    """What a file needs besides a GPU. None is what it does not say."""

    os: Literal["linux", "windows"] | None
    hip_library: str | None
    rocm_major: int | None  # the number in that library's name; ROCm 10 still has 7
    formats: tuple[str, ...]


@dataclass(frozen=True)
class AuditedFile:
    path: str
    input: str  # the argument that it was found under
    kind: CodeKind
    state: CodeState
    bundles: int
    targets: tuple[str, ...]
    partial: tuple[str, ...]
    note: str | None
    needs: FileNeeds
    own_rocm: str | None  # the ROCm that came with it and loads it, or "unknown" for its version


@dataclass(frozen=True)
class Ignored:
    count: int
    reason: str  # completes "files that are ..."


@dataclass(frozen=True)
class Audit(Report):
    files: tuple[AuditedFile, ...]
    read: int
    ignored: tuple[Ignored, ...]
    without_code: tuple[str, ...]
    required: tuple[str, ...]
    missing: tuple[Shortfall, ...]
    undecided: tuple[Shortfall, ...]
    per_target: tuple[Shortfall, ...]
    groups: tuple[AuditedGroup, ...]
    forbidden: tuple[str, ...]
    unwanted: tuple[Shortfall, ...]
    baseline: str | None
    changes: tuple[FileChange, ...]
    failed: tuple[_Failure, ...]
    unreadable: int = field(metadata={"json": False})  # the baseline's files too
    verbose: bool = field(metadata={"json": False})
    table: bool = field(metadata={"json": False})
    by_file: bool = field(metadata={"json": False})  # some targets are for some files only

    @property
    def exit_code(self) -> int:
        if self.failed:
            return EXIT_NO
        return EXIT_CANNOT_TELL if self.undecided or self.unreadable else EXIT_YES

    @property
    def error(self) -> Notice | None:
        if self.exit_code != EXIT_CANNOT_TELL:
            return None
        if self.unreadable:
            return Notice(
                "incomplete",
                f"{counted(self.unreadable, 'file')} could not be read, "
                "so the answer is incomplete.",
                "Download or build what is damaged again, or leave it out with --ignore.",
            )
        hints = (item.hint for item in self.undecided if item.hint)
        return Notice(
            "undecided",
            f"The targets cannot be confirmed for "
            f"{counted(len({item.path for item in self.undecided}), 'file')}.",
            next(hints, "If it does not matter here, leave it out with --ignore."),
        )


class AuditRequest(NamedTuple):
    paths: Sequence[str]
    require: Sequence[str] = ()
    forbid: Sequence[str] = ()
    baseline: str | None = None
    ignore: Sequence[str] = ()
    allow_partial: bool = False
    fail_on_loss: bool = False
    fail_on_no_code: bool = False
    verbose: bool = False
    table: bool = False


class _Inputs:
    """The files of the paths and of the baseline, without those that --ignore leaves out."""

    def __init__(self, inquiry: Inquiry, request: AuditRequest, progress: Progress) -> None:
        from gfxctl.binary.inventory import check_path, take_inventory

        self.paths = list(dict.fromkeys(request.paths))
        baselines = [] if request.baseline is None else [request.baseline]
        for path in (*self.paths, *baselines):
            check_path(path)
        new, old = take_inventory(self.paths, progress), take_inventory(baselines, progress)
        self.files = without_ignored(new.files, request.ignore)
        self.old_files = without_ignored(old.files, request.ignore)
        kept = self.files + self.old_files
        unknown = [code for code in kept if code.state == "unknown"]
        self.unreadable = unknown + [code for code in kept if code.named_only]
        with_code = {code.input for code in self.files}
        self.without_code = tuple(path for path in self.paths if path not in with_code)
        self.read = new.read
        ignored = {**new.ignored, "left out by --ignore": len(new.files) - len(self.files)}
        self.ignored = tuple(Ignored(n, reason) for reason, n in sorted(ignored.items()) if n)

        inquiry.warn(*new.warnings, *old.warnings)
        _warn_of_unused(inquiry, request.ignore, new.files + old.files)
        _warn_of_unreadable(inquiry, unknown)
        _warn_of_no_code(inquiry, [*self.paths, *baselines], new.files + old.files)


def audit(inquiry: Inquiry, request: AuditRequest, progress: Progress) -> Audit:
    _check_usage(inquiry, request)
    general, stated, forbidden = _asked(inquiry, request)  # its faults come before the long read
    inputs = _Inputs(inquiry, request, progress)
    groups, answers = _check_required(inquiry, request, inputs, general, stated)
    missing = once(item for _, found in answers for item in found.missing)
    barred = _check_forbidden(inquiry, inputs.files, forbidden)
    undecided = [*(item for _, found in answers for item in found.undecided), *barred.undecided]
    changes: tuple[FileChange, ...] = ()
    if request.baseline is not None:  # nodes of several releases have no one runtime
        runtime = Runtime() if inquiry.versions.rocm.problem and groups else runtime_of(inquiry)
        pairs = pair(inputs.old_files, inputs.files)
        changes = tuple(file_changes(pairs, runtime, inquiry.catalog))
        undecided += unseen_losses(pairs) if request.fail_on_loss else ()
    failures: dict[_Failure, object] = {
        "require": missing,
        "forbid": barred.unwanted,
        "fail-on-loss": request.fail_on_loss and any(change.lost for change in changes),
        "fail-on-no-code": request.fail_on_no_code and inputs.without_code,
    }
    return Audit(
        files=tuple(map(_row, inputs.files)),
        read=inputs.read,
        ignored=inputs.ignored,
        without_code=inputs.without_code,
        required=_names(chain(*(names for names, _ in answers), *stated.values())),
        missing=missing,
        undecided=once(undecided),
        per_target=once(item for _, found in answers for item in found.per_target),
        groups=groups,
        forbidden=_names(chain(*forbidden.values())),
        unwanted=once(barred.unwanted),
        baseline=request.baseline,
        changes=changes,
        failed=tuple(name for name, cause in failures.items() if cause),
        unreadable=len(inputs.unreadable),
        verbose=request.verbose,
        table=request.table,
        by_file=any((*stated, *forbidden)),
    )


def _check_required(
    inquiry: Inquiry, request: AuditRequest, inputs: _Inputs, general: list[str], stated: _ByPattern
) -> tuple[tuple[AuditedGroup, ...], list[_Answer]]:
    """The table of the kinds of node, if there is one, and each kind's answer or the only one."""
    saved, shares = inquiry.inputs.options.saved, shared_out(inputs.files, stated)

    def ask(each: Inquiry) -> _Answer:
        required, runtime = (
            requirement(each, general) if general or saved else ([], runtime_of(each))
        )
        names, found = _names(name for name, _ in required), Shortfalls()
        runs = partial(will_run, runtime=runtime, catalog=each.catalog)
        _warn_of_unchecked_needs(each, inputs.files, runtime)
        for pattern, share in shares.items():
            pairs = [(target, target) for target in stated[pattern]] if pattern else required
            find_missing(found, share, pairs, runs, request.allow_partial, each.warn)
            if pattern and not share:  # a file that a build lost must not pass
                why = "matches no file with GPU code"
                found.missing += (Shortfall(pattern, str(t), why) for t in stated[pattern])
        if not inputs.files:  # nor must a build that came out without any GPU code
            why = "holds no AMD GPU code"
            found.missing += (Shortfall(path, t, why, path) for path in inputs.paths for t in names)
        return names, found

    # One kind of node gets a table too, if it is asked for or other nodes were not read.
    is_tabled = request.table or (saved and doubt_of(inquiry.fleet()))
    groups = for_each_group(inquiry, ask, fewest=1 if is_tabled else 2)
    if not groups:
        return (), [ask(inquiry)] if general or saved or stated else []
    table = tuple(
        audited_group(group, *answer, inputs.paths, inputs.without_code, inputs.unreadable)
        for group, answer in groups
    )
    return table, [answer for _, answer in groups]


def _check_forbidden(inquiry: Inquiry, files: list[DeviceCode], barred: _ByPattern) -> Shortfalls:
    found = Shortfalls()
    for pattern, targets in barred.items():
        matched = [code for code in files if fits(code, pattern)] if pattern else files
        find_forbidden(found, matched, targets)
        if pattern and not matched:
            inquiry.warn(Notice("ignore-unused", f"--forbid {quoted(pattern)} matches no file."))
    return found


def _check_usage(inquiry: Inquiry, request: AuditRequest) -> None:
    if not request.paths:
        raise InputError("usage", "audit needs a path.", "Give a wheel, folder or library.")
    if request.allow_partial and not (request.require or inquiry.inputs.options.saved):
        raise InputError("usage", "--allow-partial changes only --require.", "Add --require.")
    if request.table and not inquiry.inputs.options.saved:
        raise InputError("usage", "--table needs the nodes for its columns.", "Add --from.")
    if request.fail_on_loss and request.baseline is None:
        message = "--fail-on-loss needs an older build to compare with."
        raise InputError("usage", message, "Add --baseline.")
    for path in request.paths:
        if is_processor(processor_of(path.lower())) and not Path(path[:200]).exists():
            raise InputError(
                "bad-path",
                f"{quoted(path)} is a target, where a path belongs.",
                "Join the targets into one word, as in --require gfx942,gfx1100.",
            )


def _asked(inquiry: Inquiry, request: AuditRequest) -> tuple[list[str], _ByPattern, _ByPattern]:
    """The words for what every file needs, the targets that some need, and the forbidden."""
    require = by_pattern(request.require, "--require")
    forbid = by_pattern(request.forbid, "--forbid")
    forbidden = {pattern: _as_named(inquiry, words) for pattern, words in forbid.items()}
    stated = {pattern: _as_named(inquiry, words) for pattern, words in require.items() if pattern}
    general = require.get(EVERY_FILE, [])
    wanted = dict(stated)
    if general or inquiry.inputs.options.saved:
        asked = for_each_group(inquiry, lambda each: each.targets(general).targets)
        of_groups = tuple(target for _, each in asked for target in each)
        wanted[EVERY_FILE] = of_groups or inquiry.targets(general).targets
    for pattern, targets in wanted.items():
        barred = (*forbidden.get(pattern, ()), *forbidden.get(EVERY_FILE, ()))
        if both := next((target for target in targets if target in barred), None):
            raise InputError("usage", f"{both} is both required and forbidden.", "Leave one off.")
    return general, stated, forbidden


def _as_named(inquiry: Inquiry, words: Sequence[str]) -> tuple[Target, ...]:
    """--from adds its GPUs to what every file must have, and not to these."""
    inputs = inquiry.inputs
    apart = Inquiry(inputs.part(inputs.options._replace(saved=())), inquiry.named)
    targets = apart.targets(words).targets
    inquiry.merge(apart)
    return targets


def _names(targets: Iterable[object]) -> tuple[str, ...]:
    return distinct(map(str, targets))


def _row(code: DeviceCode) -> AuditedFile:
    targets, in_some = _names(code.targets), _names(code.partial)
    own = code.rocm and (code.rocm.version and rocm_label(code.rocm.version, code.rocm.is_exact))
    needs = FileNeeds(code.os, code.hip_library, code.hip, tuple(sorted(code.formats)))
    return AuditedFile(
        *(code.path, code.input, code.kind, code.state, code.bundle_count, targets, in_some),
        note=code.note,
        needs=needs,
        own_rocm=own or ("unknown" if code.rocm else None),
    )


def _warn_of_unchecked_needs(
    inquiry: Inquiry, files: Sequence[DeviceCode], runtime: Runtime
) -> None:
    majors = {code.hip for code in files if code.hip and not code.rocm}
    if majors and runtime.rocm is None and inquiry.inputs.options.saved:
        needed = joined([str(major) for major in sorted(majors)])
        message = f"The files need ROCm {needed}, and a saved machine does not tell which it has."
        inquiry.warn(Notice("needs-unchecked", message, "A snapshot tells it, or give --rocm."))


def _warn_of_unused(inquiry: Inquiry, ignore: Sequence[str], files: Sequence[DeviceCode]) -> None:
    for pattern in ignore:
        if not any(fits(code, pattern) for code in files):
            inquiry.warn(Notice("ignore-unused", f"--ignore {quoted(pattern)} matches no file."))


def _warn_of_no_code(inquiry: Inquiry, paths: Sequence[str], files: Sequence[DeviceCode]) -> None:
    with_code = {code.input for code in files}
    for path in (each for each in paths if each not in with_code):
        inquiry.warn(Notice("no-device-code", f"{quoted(path, 400)} holds no AMD GPU code."))


def _warn_of_unreadable(inquiry: Inquiry, files: Sequence[DeviceCode]) -> None:
    for code in files[:_WARNINGS_SHOWN]:
        inquiry.warn(Notice("unreadable-file", f"{quoted(code.path, 400)} {code.note}."))
    if (more := len(files) - _WARNINGS_SHOWN) > 0:
        message = f"{more} more could not be read."
        inquiry.warn(Notice("unreadable-file", message, "--json gives each one's cause."))
