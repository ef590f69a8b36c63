"""`audit --baseline`: the targets that each file gained and lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gfxctl.binary.model import DeviceCode, ordered
from gfxctl.binary.pairing import pair
from gfxctl.data.catalog import Catalog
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
    old_files: Sequence[DeviceCode], files: Sequence[DeviceCode], runtime: Runtime, catalog: Catalog
) -> Iterator[FileChange]:
    """By the runtime's rules: trading gfx1100 for gfx11-generic does not lose gfx1100."""
    # What seems new or gone may lie in an archive or folder that could not be read to its end.
    hidden = [
        [code.name for code in side if code.state == "unknown"] for side in (old_files, files)
    ]
    for old, new in pair(old_files, files):
        present = [code for code in (old, new) if code]
        if any(code.state == "unknown" for code in present):
            continue
        if old and new:
            if not old.bundles or not new.bundles:
                continue
        elif any(
            not name or present[0].name.startswith(f"{name}/") for name in hidden[new is None]
        ):
            continue
        gained, lost = [], []
        for target in ordered({t for code in present for bundle in code.bundles for t in bundle}):
            before, after = (_held(code, target, runtime, catalog) for code in (old, new))
            if after > before:
                gained.append(str(target))
            elif after < before:
                lost.append(str(target))
        if gained or lost or len(present) == 1:
            paths = [code.path if code else None for code in (new, old)]
            yield FileChange(paths[0], paths[1], tuple(gained), tuple(lost))


def unseen_changes(
    old_files: Sequence[DeviceCode], files: Sequence[DeviceCode]
) -> Iterator[tuple[DeviceCode, DeviceCode]]:
    """The old and new file where either keeps its code elsewhere, so a loss would not show."""
    for old, new in pair(old_files, files):
        if (
            old
            and new
            and "unknown" not in (old.state, new.state)
            and not (old.bundles and new.bundles)
        ):
            yield old, new


def _held(code: DeviceCode | None, target: Target, runtime: Runtime, catalog: Catalog) -> int:
    """0 for no code that is known to run, 2 for code in every bundle and setting, else 1."""
    if code is None:
        return 0
    answer = as_loaded(code, target, runtime, catalog)
    return 1 if answer.only_as else {"all": 2, "some": 1}.get(answer.extent, 0)
