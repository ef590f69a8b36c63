"""Runs reports for Python callers: warnings go to `logging`, and failures are exceptions.

An answer is kept, and given again while the environment and every file behind it stay the same.
"""

import os
import sys
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from gfxctl.errors import InputError, Notice, UnreadableError, UnsupportedError
from gfxctl.reports.report import Report
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry

Words = str | Iterable[str]
_Path = str | os.PathLike[str]

_R = TypeVar("_R", bound=Report)
_MOST_KEPT = 256
# File times move in ticks of up to 10 ms, so a file as new as this could change again unseen.
_TICK_NS = 20_000_000


class _Kept(NamedTuple):
    report: Report
    warnings: tuple[Notice, ...]
    surroundings: object
    stamps: dict[str, tuple[int, ...]]


_kept: dict[Hashable, _Kept] = {}


def options(
    rocm: str | None,
    pytorch: str | None,
    system: str | None,
    sysroot: _Path | None,
    config: _Path | bool,
) -> Options:
    for name, version in (("rocm", rocm), ("pytorch", pytorch)):
        if not isinstance(version, str | None):
            raise InputError(
                "bad-version",
                f"{name}={version!r} is not a string, and as a number 7.10 is the same as 7.1.",
                "Put the version in quotes.",
            )
    return Options(
        rocm,
        pytorch,
        sysroot=None if sysroot is None else Path(sysroot),
        config=None if isinstance(config, bool) else Path(config),
        no_config=config is False,
        os=None if system is None else str(system),
    )


def _words(value: Words) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(map(str, value))


def _target_words(value: Words | None) -> tuple[str, ...]:
    """Only None means "find the targets": an empty list is refused as an empty argument is."""
    return () if value is None else _words(value) or ("",)


def answer(
    build: Callable[..., _R],
    given: Options,
    targets: Words | None,
    components: Words,
    **flags: bool,
) -> _R:
    """The report that `build` makes, unless the command would have failed on it."""
    words = _target_words(targets), _words(components)
    key, surroundings = (build, given, words, *flags.items()), _surroundings()
    kept = _kept.get(key)
    if kept and kept.surroundings == surroundings and _stamps(kept.stamps) == kept.stamps:
        _log(kept.warnings)
        return cast(_R, kept.report)
    settled = time.time_ns() - _TICK_NS
    inquiry = Inquiry(Inputs(given, os.environ)).at_list(words[0])
    report = build(inquiry, *words, **flags)
    reasons = [f"Dropped {each.target}: {each.reason}" for each in getattr(report, "dropped", ())]
    if refusal := report.error:
        raise UnsupportedError(refusal.code, " ".join([*reasons, refusal.message]), refusal.hint)
    inquiry.warn(*(Notice("dropped", reason) for reason in reasons))
    context = inquiry.context()
    _log(context.warnings)
    if doubt := context.doubt:
        raise UnreadableError(doubt.code, doubt.message, doubt.hint)
    stamps = _stamps(map(_first_missing, inquiry.inputs.paths))
    if not any(stamp and settled < stamp[0] <= time.time_ns() for stamp in stamps.values()):
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[key] = _Kept(report, context.warnings, surroundings, stamps)
    return report


def _log(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        if "logging" in sys.modules:
            import logging

            logging.getLogger("gfxctl").warning("gfxctl: %s", warning.message)
        elif sys.stderr:  # It is slow to load, and with no handler set up it would do just this.
            with suppress(OSError, ValueError):
                sys.stderr.write(f"gfxctl: {warning.message}\n")


def _surroundings() -> object:
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        folder = None
    return folder, os.environ.copy(), sys.path.copy()


def _first_missing(path: str) -> str:
    """The path, or the missing folder that would have to appear before it could."""
    parents = takewhile(lambda parent: not _stamp(parent), map(str, Path(path).parents))
    return [path, *parents][-1]


def _stamps(paths: Iterable[str]) -> dict[str, tuple[int, ...]]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> tuple[int, ...]:
    """What changes when the file does, the time of its last change first. Empty for no file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each would double the time)
    except (OSError, ValueError):
        return ()
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    return changed, status.st_ino, status.st_size, status.st_nlink
