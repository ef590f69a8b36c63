"""The text files of a checkout, without those that git ignores."""

from __future__ import annotations

import os
import re
import stat
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from gfxctl.folders import FolderWalk
from gfxctl.lists.text.document import language_of

MAX_BYTES = 16 << 20

_HEAD = 4096  # a NUL among these first bytes marks a binary file
_NOT_OURS = re.compile(r"(^|/)(\.git|node_modules|site-packages)/")


class Unreadable(Exception):
    """Its message completes a sentence that starts with the file's name."""


class _NoGit(Exception):
    """Its message says why git cannot tell which files are ignored."""


def files_in(folder: str, without_git: Callable[[str], None]) -> Iterator[str]:
    """Paths from `folder`. As with `git ls-files`, a tracked file counts even if it is ignored."""
    try:
        names = _git_files(folder)
    except _NoGit as reason:
        without_git(str(reason))
        names = list(_all_files(folder))
    for name in sorted(set(names)):
        if name.endswith("/"):  # a repository inside this one that is no submodule
            yield from (name + each for each in files_in(f"{folder}/{name}", without_git))
        elif not _NOT_OURS.search(name):
            yield name


def _all_files(folder: str) -> Iterator[str]:
    for entry in FolderWalk(Path(folder)):
        if entry.kind == "unlisted":
            raise Unreadable(f"cannot be listed in full: {entry.path}: {entry.error.strerror}")
        yield entry.name


def _git_files(folder: str) -> list[str]:
    # A hook runs with GIT_DIR and its like set for another folder.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]
        return subprocess.run(command, capture_output=True, env=env | {"LC_ALL": "C"}, check=False)

    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    try:
        done = git(*listing)
    except FileNotFoundError:
        raise _NoGit("Git is not installed") from None
    if done.returncode and b"not a git repository" not in done.stderr:
        # Most often the checkout is another user's. Its tracked files must still be read.
        said = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise _NoGit(f"Git refuses this folder ({said})")
    if not done.stdout:
        import tempfile

        # No repository, or an ignored folder that was asked for by name: lend git an empty one.
        with tempfile.TemporaryDirectory() as empty:
            git("init", "--quiet", "--bare", "--template=", empty)
            done = git(f"--git-dir={empty}", "--work-tree=.", *listing)
    if done.returncode or b"could not open directory" in done.stderr:
        raise Unreadable(f"cannot be listed in full: {os.fsdecode(done.stderr).splitlines()[0]}")
    return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]


def read_bytes(path: str | Path) -> bytes | None:
    """None for a binary file, a link, or anything else that is no text file."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            data = file.read(_HEAD)
            is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
            if b"\0" in data and not is_wide and language_of(str(path)) == "other":
                return None
            if status.st_size <= MAX_BYTES:
                data += file.readall() if len(data) < status.st_size else b""
            else:
                while data and b"gfx" not in data.lower():
                    data = (more := file.read(MAX_BYTES)) and data[-2:] + more
                if data:
                    raise Unreadable(f"is over the limit of {MAX_BYTES >> 20} MiB")
    except (FileNotFoundError, NotADirectoryError):  # git still lists a file that was just deleted
        return None
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None
    return _if_text(data)


def _if_text(data: bytes) -> bytes | None:
    """It raises if the bytes name a target in a form that would be read wrongly."""
    if b"\0" in data[:_HEAD]:
        if b"g\0f\0x\0" in data:
            raise Unreadable("is UTF-16; save it as UTF-8")
        if re.search(rb"g\0{0,3}f\0{0,3}x\0{0,3}[0-9]", data):
            raise Unreadable("has NUL bytes; save it as UTF-8")
        return None
    if b"\n" not in data and b"\r" in data and b"gfx" in data:
        raise Unreadable("ends its lines with CR alone; save it with LF or CRLF")
    return data


def decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 survive in `encoded`."""
    return data.decode("utf-8", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
