"""The one walker of folders. It does not recurse, and tells of whatever it could not enter."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

Resolve = Callable[[Path], Path]
# Given a folder's name, its path and the names in it, gives those of them to pass over.
LeaveOut = Callable[[str, Path, Collection[str]], Collection[str]]


class FolderEntry(NamedTuple):
    kind: Literal[
        "file",  # when links are not followed, a link to anything counts as one
        "same-file",  # a file that is also met under another name
        "special",  # a pipe, a socket or a device
        "broken-link",
        "upward-link",  # to a folder that holds the link or the root
        "unlisted",  # a folder whose content is unknown
    ]
    name: str  # from the root, with slashes
    path: Path  # of the file itself, where a link leads to one
    error: OSError = OSError()  # of a broken link or an unlisted folder

    @property
    def failure(self) -> str:
        """The error, as the rest of a sentence that starts with the name."""
        if self.kind == "unlisted":
            return f"cannot be listed: {self.error.strerror}"
        return f"is a link that cannot be followed: {self.error.strerror}"


def real_path(path: Path) -> Path:
    path.stat()  # the kernel refuses a long chain of links at once, where realpath would recurse
    return Path(os.path.realpath(path))


def hidden_folders(name: str, path: Path, names: Collection[str]) -> Collection[str]:
    """A `LeaveOut`. Path.is_dir would raise where permission is denied."""
    return [each for each in names if each.startswith(".") and os.path.isdir(path / each)]  # noqa: PTH112


class FolderWalk:
    """All that lies under a root, by name, with a folder's files before its subfolders.

    Links are followed if `resolve` is given, and upward ones only with `follows_upward`. They wait
    until the end, so that a file is met under its own name first. Each folder is entered once.
    """

    def __init__(
        self,
        root: Path,
        leave_out: LeaveOut | None = None,
        resolve: Resolve | None = None,
        follows_upward: bool = False,
        depth: int | None = None,
    ) -> None:
        self._root = resolve(root) if resolve else root
        self._leave_out, self._resolve, self._follows_upward = leave_out, resolve, follows_upward
        self._depth = depth
        self._folders = [("", self._root)]
        self._links: deque[tuple[str, Path]] = deque()
        self._entered = {self._root}
        self._linked_files: set[Path] = set()

    def __iter__(self) -> Iterator[FolderEntry]:
        while self._folders or self._links:
            if self._folders:
                yield from self._list(*self._folders.pop())
            elif self._resolve:
                yield from self._follow(*self._links.popleft(), self._resolve)

    def _list(self, name: str, folder: Path) -> Iterator[FolderEntry]:
        try:
            if self._depth and name.count("/") >= self._depth:
                raise OSError(None, f"it lies past the limit of {self._depth} nested folders")
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield FolderEntry("unlisted", name, folder, error)
            return
        left_out = self._leave_out(name, folder, entries.keys()) if self._leave_out else ()
        subfolders = []
        for own_name in sorted(entries.keys() - left_out):
            entry, path = entries[own_name], folder / own_name
            inner = f"{name}/{own_name}" if name else own_name
            if entry.is_symlink() and self._resolve:
                self._links.append((inner, path))
            elif entry.is_symlink() or entry.is_file():
                yield FolderEntry(
                    "same-file" if path in self._linked_files else "file", inner, path
                )
            elif not entry.is_dir():
                yield FolderEntry("special", inner, path)
            elif path not in self._entered:
                self._entered.add(path)
                subfolders.append((inner, path))
        self._folders += reversed(subfolders)

    def _follow(self, name: str, link: Path, resolve: Resolve) -> Iterator[FolderEntry]:
        try:
            path = resolve(link)
            path.stat()
        except OSError as error:
            yield FolderEntry("broken-link", name, link, error)
            return
        if path.is_file():
            is_met = path.parent in self._entered or path in self._linked_files
            self._linked_files.add(path)
            yield FolderEntry("same-file" if is_met else "file", name, path)
        elif not path.is_dir():
            yield FolderEntry("special", name, link)
        elif not self._follows_upward and (path in link.parents or path in self._root.parents):
            yield FolderEntry("upward-link", name, link)
        elif path not in self._entered:
            self._entered.add(path)
            self._folders.append((name, path))
