"""Files at one tag of a git repository, read without touching its work tree."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gfxctl.data.decoding import Url
from gfxctl.errors import InputError
from gfxctl.version import parse_version
from tools.refresh.observed import Listing, Observed, Read

_SECONDS = 1200  # for one git command; the longest is the first clone of PyTorch


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8-sig",
            errors="replace",
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""},
            start_new_session=True,  # Without a terminal, ssh cannot ask for a password either.
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise InputError("no-git", "git is not on PATH.", "Install it.") from None
    except subprocess.TimeoutExpired:
        problem = f"it took more than {_SECONDS} seconds"
    else:
        if not done.returncode:
            return done.stdout
        problem = " ".join(done.stderr.split()).rstrip(".")
    raise InputError(
        "git-failed",
        f"git {arguments[0]} failed in {folder}: {problem}.",
        "Try again, or give a complete clone with --from.",
    )


def clone_of(address: str, work: Path) -> Path:
    """A folder is read as it is. A URL is cloned without its files, which git fetches on demand."""
    if os.path.isdir(address):  # noqa: PTH112 (Path takes "" for the current folder)
        return Path(address)
    folder = work / f"{hashlib.sha256(address.encode()).hexdigest()[:16]}.git"
    if (folder / "HEAD").is_file():
        _git(folder, "fetch", "--quiet", "--tags", "--force", "origin")
    else:
        work.mkdir(parents=True, exist_ok=True)
        _git(work, "clone", "--quiet", "--bare", "--filter=blob:none", "--", address, folder.name)
    return folder


def tags_in(folder: Path) -> list[str]:
    return _git(folder, "for-each-ref", "--format=%(refname:strip=2)", "refs/tags").split()


@dataclass(frozen=True)
class File:
    path: str
    tag: str
    url: Url
    text: str

    def unrecognised(self, problem: str) -> InputError:
        return unrecognised(self.path, self.tag, problem)


def unrecognised(path: str, tag: str, problem: str) -> InputError:
    return InputError(
        "unrecognised-shape",
        f"{path} at {tag} {problem}.",
        "If this is the right repository, teach its extractor in tools/refresh/tags the new shape.",
    )


class Snapshot:
    """One tag. It records what is read, and cites it at `home` wherever the clone came from."""

    def __init__(self, folder: Path, home: str, axis: str, tag: str) -> None:
        self.tag, self.version = tag, parse_version(tag)
        self._folder, self._home, self._axis = folder, home, axis
        self._ref = f"refs/tags/{tag}"
        self._read: dict[str, str] = {}

    def url(self, path: str, kind: str = "blob") -> Url:
        return Url(f"{self._home}/{kind}/{self.tag}/{path}")

    def _entries(self, kind: str, *arguments: str) -> dict[str, str]:
        """The hashes of the blobs or the trees that ls-tree lists, by path."""
        listed = _git(self._folder, "ls-tree", "--full-tree", "-z", self._ref, *arguments)
        rows = (row.split("\t", 1) for row in listed.split("\0")[:-1])
        return {path: head.split()[2] for head, path in rows if head.split()[1] == kind}

    def _file(self, path: str, blob: str) -> File:
        self._read[self.url(path)] = f"git-blob:{blob}"
        return File(path, self.tag, self.url(path), _git(self._folder, "cat-file", "blob", blob))

    def file(self, *paths: str) -> File:
        """The first of `paths` that exists."""
        present = self._entries("blob", *paths)
        for path in paths:
            if path in present:
                return self._file(path, present[path])
        raise unrecognised(" or ".join(paths), self.tag, "is missing")

    def files(self, pattern: str) -> list[File]:
        """The files that match a glob, in which * matches a slash too."""
        every = self._entries("blob", "-r")
        return [self._file(path, every[path]) for path in every if fnmatchcase(path, pattern)]

    def folders(self, path: str) -> list[str]:
        """The names of the folders in one. There are none if it is missing."""
        if tree := self._entries("tree", path).get(path):
            self._read[self.url(path, "tree")] = f"git-tree:{tree}"
        return [each.rpartition("/")[2] for each in self._entries("tree", f"{path}/")]

    def observed(self, *lists: Listing, **more: Any) -> Observed:
        """The tag's observed file, once everything has been read."""
        commit = _git(self._folder, "rev-parse", "--verify", f"{self._ref}^{{commit}}").strip()
        read = tuple(Read(*each) for each in self._read.items())
        return Observed(self._axis, str(self.version), read, commit, lists=lists)._replace(**more)
