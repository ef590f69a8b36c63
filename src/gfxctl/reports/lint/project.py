"""The files that lint looks at, and what the config says about each."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from gfxctl.errors import InputError, Notice
from gfxctl.lists.facts import Facts
from gfxctl.lists.reading.linted_file import LintedFile, SyncedList
from gfxctl.lists.reading.mentions import MentionFinder
from gfxctl.lists.text import checkout, provenance
from gfxctl.lists.text.document import Document, is_quoted_code, language_of
from gfxctl.run.config.list_config import LintSettings
from gfxctl.run.config.reading import FILE_NAME, PYPROJECT
from gfxctl.run.inquiry import Inquiry
from gfxctl.wording import quoted

_OUR_TABLES = re.compile(r"(?ms)^\[+tool\.gfxctl\b.*?(?=^\[(?!\[?tool\.gfxctl\b)|\Z)")


@dataclass(frozen=True)
class PassedOver:
    path: str
    why: provenance.SkipReason


class LintedProject:
    def __init__(
        self,
        inquiry: Inquiry,
        paths: Sequence[str],
        facts: Facts,
        thorough: bool,
        baseline: Path | None,
    ) -> None:
        """`thorough` reads comments, patches and compilers' output too."""
        self._inquiry = inquiry
        self._finder = MentionFinder(facts)
        self._thorough = thorough
        self._settings = inquiry.inputs.config.lint or LintSettings()
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on long names)
                message = f"{quoted(path, 200)} is no file or folder."
                raise InputError("no-such-file", message, "Check the path.")
        self.root = _root(inquiry.inputs.config.path, paths)
        self.count = 0
        self.unread: list[str] = []
        self.passed_over: list[PassedOver] = []
        # Some projects keep their own code in such folders, so --add and --retire read them.
        self.vendored: set[str] = set()
        self.files: list[LintedFile] = []
        self.sources: list[Document] = []  # in C and its relatives, which may use builtins
        self.from_root: dict[str, str] = {}  # by the path that is shown
        # In a project's folder, `lint tests` still knows that it reads tests.
        self._in_project = bool(inquiry.inputs.config.path) or (self.root / ".git").exists()
        self._originals: dict[str, Document] = {}  # of files in which our own tables are blanked
        self._is_text: dict[str, bool] = {}  # by the path from the root
        if baseline:  # it is ours, in whatever encoding a shell saved it
            self._is_text[self._from_root(baseline)] = True
        for path in paths:
            self._read_all(path)
        self._find_synced_lists()

    def _read_all(self, path: str) -> None:
        """A path that was asked for and has nothing to read counts as unread."""
        unread, settled, asked = len(self.unread), False, Path(path).as_posix()
        for shown, inner, from_root in self._files(path):
            if self._settings.exclude and _matches(from_root, self._settings.exclude):
                settled = True
                continue
            if from_root not in self._is_text:
                self.from_root[shown] = from_root
                inside = self._in_project and not from_root.startswith("../")
                self._is_text[from_root] = self._read(
                    shown, from_root if inside else inner, None if shown == asked else inner
                )
            settled |= self._is_text[from_root]
        if not settled and len(self.unread) == unread:
            why = "has no text file that lint reads" if Path(path).is_dir() else "is no text file"
            self._not_read(path, checkout.Unreadable(why))

    def _from_root(self, path: str | Path) -> str:
        return Path(os.path.relpath(os.path.realpath(path), self.root)).as_posix()

    def _files(self, path: str) -> Iterator[tuple[str, str, str]]:
        """Each file's path as it is shown, from the folder asked for, and from the root."""
        base = self._from_root(path)
        shown = Path(path).as_posix()
        if not Path(path).is_dir():
            yield shown, Path(base).name if base.startswith("..") else base, base
            return
        shown, base = (f"{each}/".removeprefix("./") for each in (shown, base))

        def without_git(why: str) -> None:
            message = f"{why}, so files that .gitignore names are read too."
            self._inquiry.warn(Notice("no-git", message))

        try:
            for name in checkout.files_in(path, without_git):
                yield shown + name, name, base + name
        except checkout.Unreadable as error:
            self._not_read(path, error)

    def _read(self, path: str, inner: str, in_folder: str | None) -> bool:
        """Whether it is a text file. `in_folder` is None for a file that was asked for by name."""
        name, real = path.rpartition("/")[2], f"{self.root}/{self.from_root[path]}"
        if name == FILE_NAME:
            return True
        if in_folder and self._passes_over(path, in_folder):
            return False
        try:
            data = checkout.read_bytes(real)
        except checkout.Unreadable as error:
            self._not_read(path, error)
            return False
        if data is None:
            return False
        language = language_of(name)
        # Python also tests a name without its first three letters.
        names_gpus = b"gfx" in data or b"GFX" in data or (language == "python" and b"[3:]" in data)
        if self._thorough or names_gpus or (language == "c" and b"amdgcn_" in data):
            if in_folder and provenance.is_marked_generated(data):
                self.passed_over.append(PassedOver(path, "generated"))
                return True
            self._keep(Document(path, checkout.decoded(data), inner), names_gpus)
        self.count += 1
        return True

    def _passes_over(self, path: str, in_folder: str) -> bool:
        why = provenance.by_path(in_folder)
        if why == "vendored" and self._thorough:
            self.vendored.add(path)
        elif why or (not self._thorough and is_quoted_code(path)):
            self.passed_over.append(PassedOver(path, why or "record"))
            return True
        return False

    def _keep(self, document: Document, names_gpus: bool) -> None:
        if document.path.rpartition("/")[2] == PYPROJECT:
            self._originals[document.path] = document
            text = _OUR_TABLES.sub(lambda table: re.sub(r"[^\r\n]", " ", table[0]), document.text)
            document = Document(document.path, text, document.inner)
        if is_source := document.language == "c":
            self.sources.append(document)
        if names_gpus or self._thorough:
            file = LintedFile(document, self._finder, self._thorough)
            if names_gpus or is_source or file.mentions:
                file.ignored = self._ignored(self.from_root[document.path])
                self.files.append(file)

    @property
    def current_files(self) -> list[LintedFile]:
        """Without changelogs and their like, which are right to name the GPUs of their day."""
        return [file for file in self.files if not file.document.is_history]

    def original(self, document: Document) -> Document:
        """As it is on disk."""
        return self._originals.get(document.path, document)

    def _not_read(self, path: str, error: checkout.Unreadable) -> None:
        self.unread.append(path)
        self._inquiry.warn(Notice("unread", f"{path} {error}."))

    def _find_synced_lists(self) -> None:
        inputs, warn = self._inquiry.inputs, self._inquiry.warn
        if not inputs.config.lists:
            return
        from gfxctl.run.config.list_files import synced_runs
        from gfxctl.run.config.named_lists import NamedLists, why_absent

        lists = NamedLists(inputs.config, inputs.catalog, lambda *_: None)

        @cache
        def synced(name: str) -> SyncedList | None:
            try:
                resolved = lists.resolve(name)
            except InputError as error:
                warn(error.notice)
                return None
            left_out = [each for each in inputs.catalog.processors if why_absent(resolved, each)]
            return SyncedList(name, str(resolved.versions.rocm), left_out)

        for file in self.files:
            path = self.from_root[file.document.path]
            for start, name in synced_runs(inputs.config, path, file.document, warn):
                if found := synced(name):
                    file.synced_at[start] = found

    def _ignored(self, path: str) -> Collection[str]:
        per_file = self._settings.per_file.items()
        words = (words for pattern, words in per_file if _matches(path, [pattern]))
        return set(self._settings.ignore).union(*words)


def _root(config: Path | None, paths: Sequence[str]) -> Path:
    """The folder that the config is in, or should be in."""
    if config:
        return Path(os.path.realpath(config.absolute().parent))
    common = Path(os.path.commonpath([os.path.realpath(path) for path in paths]))
    if common.is_relative_to(Path.cwd()) and not (common / ".git").exists():
        return Path.cwd()
    return common if common.is_dir() else common.parent


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern that fits a folder fits all that is in it, and `*` fits slashes too."""
    for pattern in patterns:
        pattern = pattern.replace("\\", "/").removeprefix("./").strip("/")
        forms = (pattern, pattern.removeprefix("**/"))
        if any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*") for each in forms):
            return True
    return False
