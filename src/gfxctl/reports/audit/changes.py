"""`audit --baseline`: the targets that each file gained and lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gfxctl.binary.matching import cannot_tell
from gfxctl.binary.model import DeviceCode, ordered
from gfxctl.data.catalog import Catalog
from gfxctl.reports.audit.pairing import FilePair
from gfxctl.reports.audit.required import Shortfall, shortfall
from gfxctl.run.installed.runtime import Runtime
from gfxctl.run.installed.will_run import as_loaded
from gfxctl.target import Target


@dataclass(frozen=True)
class FileChange:
    path: str | None  # None for a file that is gone
    baseline_path: str | None  # None for a new file
    gained: tuple[str, ...]
    lost: tuple[str, ...]


def file_changes(
    pairs: Sequence[FilePair], runtime: Runtime, catalog: Catalog
) -> Iterator[FileChange]:
    """By the runtime's rules: trading gfx1100 for gfx11-generic does not lose gfx1100."""
    for old, new in _comparable(pairs):
        gained, lost = [], []
        for target in ordered({held for code in (old, new) if code for held in code.held}):
            before, after = (_extent(code, target, runtime, catalog) for code in (old, new))
            if after > before:
                gained.append(str(target))
            elif after < before:
                lost.append(str(target))
        if gained or lost or not (old and new):
            path, baseline_path = (code.path if code else None for code in (new, old))
            yield FileChange(path, baseline_path, tuple(gained), tuple(lost))


def _comparable(pairs: Sequence[FilePair]) -> Iterator[FilePair]:
    """What seems new or gone may lie in an archive or folder that could not be read to its end."""
    unread_old = [old.name for old, _ in pairs if old and old.state == "unknown"]
    unread_new = [new.name for _, new in pairs if new and new.state == "unknown"]
    for old, new in pairs:
        if old and new:
            if all(code.bundles and code.state != "unknown" for code in (old, new)):
                yield old, new
        elif _is_alone(old, unread_new) or _is_alone(new, unread_old):
            yield old, new


def _is_alone(code: DeviceCode | None, unread: Sequence[str]) -> bool:
    if code is None or code.state == "unknown":
        return False
    return not any(not name or code.name.startswith(f"{name}/") for name in unread)


def unseen_losses(pairs: Sequence[FilePair]) -> Iterator[Shortfall]:
    """Where the old or the new file keeps its code elsewhere, a loss would not show."""
    for old, new in pairs:
        if old and new and "unknown" not in (old.state, new.state):
            unseen = old if new.bundles else new
            if not unseen.bundles:
                yield from (
                    shortfall(unseen, t, cannot_tell(unseen)) for t in old.targets or ["any"]
                )


def _extent(code: DeviceCode | None, target: Target, runtime: Runtime, catalog: Catalog) -> int:
    """0 for no code that is known to run, 2 for code in every bundle and setting, else 1."""
    if code is None:
        return 0
    answer = as_loaded(code, target, runtime, catalog)
    return 1 if answer.only_as else {"all": 2, "some": 1}.get(answer.extent, 0)
