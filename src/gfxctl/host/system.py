"""The machine that host code looks at: the real one, or a folder that stands in for it."""

# Paths stay text here: they are spelt as the machine spells them, and may not be ours.
# ruff: noqa: PTH112, PTH115, PTH208

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from gfxctl.errors import InputError
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from pathlib import Path

    from gfxctl.host.machine import HostOs

# Takes a command and its environment; gives the exit status and the output, stderr included.
# Raises TimeoutError when the command hangs and another OSError when it cannot start.
CommandRunner = Callable[[Sequence[str], Mapping[str, str]], tuple[int, str]]

_SMALL_FILE = 1 << 16
_MAX_LINKS = 40  # as Linux allows: path_resolution(7)


class System:
    """A root folder, an environment and, where programs may be run, a command runner.

    The methods take paths as the machine itself spells them, such as "/opt/rocm".
    """

    def __init__(
        self,
        sysroot: str | os.PathLike[str] | None,
        env: Mapping[str, str],
        run: CommandRunner | None,
    ) -> None:
        self.env = env
        self.run = run
        self.is_live = sysroot is None
        self._prefix = "" if sysroot is None else os.path.realpath(sysroot).rstrip("/")
        self._resolved = {"": "", "/": ""}
        # The real paths that were asked for: while they stay as they are, so do the answers.
        self.looked_at: set[str] = set()

    @classmethod
    def at(cls, sysroot: str | os.PathLike[str] | None, env: Mapping[str, str]) -> System:
        """The real machine for None. Under a sysroot, nothing of the real one is read or run."""
        if sysroot is None:
            return cls(None, env, _run)
        if not os.path.isdir(sysroot):
            raise InputError(
                "bad-sysroot",
                f"The sysroot {quoted(str(sysroot), 300)} is not a folder.",
                "Name the folder that holds sys/ or opt/. For a saved file, use --from.",
            )
        return cls(sysroot, env, None)

    @property
    def root(self) -> Path:
        return self.path("/")

    def resolve(self, path: str) -> str:
        """`path` with its links followed. A sysroot confines them, as chroot would."""
        if self.is_live:
            return os.path.realpath(path)
        return self._follow(path, [_MAX_LINKS]) or "/"

    def _follow(self, path: str, links_left: list[int]) -> str:
        known = self._resolved.get(path)
        if known is not None:
            return known
        parent, _, name = path.rpartition("/")
        if parent.count("/") > 200:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), path)
        folder = self._follow(parent, links_left)
        if name in ("", "."):
            return folder
        if name == "..":
            return folder.rpartition("/")[0]
        found = f"{folder}/{name}"
        try:
            link = os.readlink(self._prefix + found)
        except OSError as error:
            if error.errno != errno.EINVAL:  # it is not there, and a link may take its place
                self.looked_at.add(self._prefix + folder)
        else:
            self.looked_at.add(self._prefix + folder)
            links_left[0] -= 1
            if links_left[0] < 0:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            found = self._follow(link if link.startswith("/") else f"{folder}/{link}", links_left)
        self._resolved[path] = found
        return found

    def _real(self, path: str) -> str:
        real = path if self.is_live else self._prefix + self.resolve(path)
        self.looked_at.add(real)
        return real

    def path(self, path: str) -> Path:
        """Where the machine's `path` really is. Raises OSError for a loop of links."""
        from pathlib import Path

        return Path(self._real(path))

    def read(self, path: str, limit: int = _SMALL_FILE) -> str:
        """Up to `limit` bytes of a file, as text. Raises OSError."""
        # O_NONBLOCK, so that a pipe in a file's place cannot hang us.
        handle = os.open(self._real(path), os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            return os.read(handle, limit).decode(errors="replace").removeprefix("\ufeff")
        finally:
            os.close(handle)

    def text(self, path: str, limit: int = _SMALL_FILE) -> str:
        """A file's text without the blanks around it; empty if it cannot be read."""
        try:
            return self.read(path, limit).strip()
        except OSError:
            return ""

    def entries(self, folder: str) -> list[str]:
        """The sorted names in a folder. Raises OSError."""
        return sorted(os.listdir(self._real(folder)))

    def names(self, folder: str) -> list[str]:
        """The same, but none if the folder cannot be listed."""
        try:
            return self.entries(folder)
        except OSError:
            return []

    def exists(self, path: str) -> bool:
        return self._permits(path, os.F_OK)

    def can_open(self, path: str) -> bool:
        """Whether this user may read and write `path`. It is not opened."""
        return self._permits(path, os.R_OK | os.W_OK)

    def _permits(self, path: str, mode: int) -> bool:
        with suppress(OSError):
            return os.access(self._real(path), mode)
        return False

    @cached_property
    def kernel_version(self) -> str | None:
        return self.text("/proc/sys/kernel/osrelease", 256) or None

    @cached_property
    def os(self) -> HostOs:
        if self.is_live and sys.platform == "win32":
            return "windows"
        is_wsl = "microsoft" in (self.kernel_version or "").lower() or self.exists("/dev/dxg")
        return "wsl" if is_wsl else "linux"

    def search_path(self) -> list[str]:
        """The folders of PATH."""
        return [folder for folder in self.env.get("PATH", "").split(os.pathsep) if folder]


def _run(command: Sequence[str], env: Mapping[str, str]) -> tuple[int, str]:
    from gfxctl.host.process import run_command

    return run_command(command, env)
