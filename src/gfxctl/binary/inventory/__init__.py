"""Find the device code in files, archives, images and folders, without running any of it."""

from __future__ import annotations

import errno
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import filterfalse
from pathlib import Path

from gfxctl.binary.code import tensile
from gfxctl.binary.containers.images import Images, is_image
from gfxctl.binary.containers.tree import SPECIAL, TreeFile
from gfxctl.binary.inventory.collector import LINK, Collector, is_loaded_by_name
from gfxctl.binary.inventory.inspection import Progress, inspect_file
from gfxctl.binary.inventory.kernel_folders import judged_together
from gfxctl.binary.inventory.kpack_search import with_kpacks
from gfxctl.binary.inventory.own_rocm import with_own_rocm
from gfxctl.binary.limits import FOLDER_DEPTH
from gfxctl.binary.model import Inventory, join, unreadable
from gfxctl.errors import InputError, Notice
from gfxctl.folders import FolderEntry, FolderWalk, Resolve, real_path
from gfxctl.wording import quoted

_LEADS_TO = {errno.ELOOP: "a loop", errno.ENOENT: "nothing", errno.ENOTDIR: "nothing"}


def take_inventory(
    paths: Iterable[str | Path],
    progress: Progress = lambda name, size: None,
    resolve: Resolve = real_path,
    is_wanted: Callable[[str], bool] | None = None,
) -> Inventory:
    """Each file or kernel folder under `paths` that holds or refers to device code.

    A file that cannot be read is listed as unknown; only a path that is not there is an error.
    `resolve` follows symbolic links, and can keep them inside a saved machine's root.
    Of a folder, only the names that `is_wanted` takes are read, at every depth.
    """
    inputs = {given: check_path(given, resolve) for given in map(str, paths)}
    collectors = []
    for given, path in inputs.items():
        if path.is_dir():
            collector = Collector(given, path.as_posix())
            _FolderReader(collector, progress, resolve, is_wanted).read(path)
        else:
            collector = Collector(given)
            collector.add("", inspect_file(path, "", progress))
        collectors.append(collector)
    return inventory_of(collectors, resolve)


def inventory_of(collectors: Sequence[Collector], resolve: Resolve = real_path) -> Inventory:
    """What several inputs hold, once their kernel folders and kpack archives are joined."""
    folders = list(judged_together(part for each in collectors for part in each.kernel_folders()))
    order = {each.given: number for number, each in enumerate(collectors)}
    files = sorted(
        [*(code for each in collectors for code in each.files), *folders],
        key=lambda code: (order[code.input], code.name, code.note or ""),
    )
    warnings = [notice for each in collectors for notice in each.warnings()]
    for code in folders:
        if code.lacks_code:
            why = "holds Tensile indexes and no code objects, so only their names speak"
            hint = "Reinstall the package that owns it."
            warnings.append(Notice("kernel-code-absent", f"{quoted(code.path, 400)} {why}.", hint))
    markers = [marker for each in collectors for marker in each.markers]
    return Inventory(
        tuple(with_own_rocm(with_kpacks(files, resolve), markers)),
        tuple(warnings),
        sum(each.read for each in collectors),
        sum((each.ignored for each in collectors), Counter()),
    )


def check_path(given: str, resolve: Resolve = real_path) -> Path:
    """The real path of a file or folder that can be read."""
    hint = "Give a wheel, an archive, a saved image, a folder, a library or a code object."
    if not given:
        raise InputError("bad-path", "The path is empty.", hint)
    try:
        path = resolve(Path(given))
        mode = path.stat().st_mode
    except OSError as error:
        message = f"Cannot read {quoted(given, 400)}: {error.strerror}."
        if ":" in given[2:]:
            hint = "To audit an image, save it first: `docker save -o image.tar NAME`."
        raise InputError("bad-path", message, hint) from None
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        message = f"{quoted(given, 400)} is a pipe, socket or device."
        raise InputError("bad-path", message, "Save its content to a file, and give that.")
    return path


class _FolderReader:
    def __init__(
        self,
        collector: Collector,
        progress: Progress,
        resolve: Resolve,
        is_wanted: Callable[[str], bool] | None,
    ) -> None:
        self._collector, self._progress, self._resolve = collector, progress, resolve
        self._is_wanted = is_wanted

    def read(self, root: Path) -> None:
        for entry in FolderWalk(root, self._folder, self._resolve, depth=FOLDER_DEPTH):
            if entry.kind in ("file", "same-file"):
                self._collector.add(entry.name, self._file(entry))
            elif entry.kind == "special":
                self._collector.ignored[str(SPECIAL.ignored)] += 1
            elif entry.kind == "upward-link":
                self._collector.skip(entry.name, "is a symbolic link to a folder that holds it")
            elif entry.kind == "broken-link" and entry.error.errno in _LEADS_TO:
                why = f"is a symbolic link to {_LEADS_TO[entry.error.errno]}"
                self._collector.skip(entry.name, why)
            else:
                self._collector.add(entry.name, TreeFile(unreadable(entry.failure)))

    def _folder(self, name: str, path: Path, names: Collection[str]) -> Collection[str]:
        """Gives the names that are not wanted, or that were read here as the parts of an image."""

        @cache
        def open_file(inner: str) -> TreeFile | None:
            try:
                real = self._resolve(path / inner)
                if real.is_file():
                    return inspect_file(real, join(name, inner), self._progress)
                return TreeFile() if real.is_dir() else None
            except (OSError, ValueError):
                return None

        self._collector.add_subfolder(name)
        if self._is_wanted:
            return set(filterfalse(self._is_wanted, names))
        if not is_image(names, open_file):
            return ()
        images = Images(names, open_file)
        self._collector.add_images(name, images.found)
        return images.parts

    def _file(self, entry: FolderEntry) -> TreeFile:
        if tensile.is_table(entry.name) and not tensile.is_index(entry.name):
            return TreeFile()
        if entry.kind == "same-file" and not is_loaded_by_name(entry.name):
            return LINK
        return inspect_file(entry.path, entry.name, self._progress)
