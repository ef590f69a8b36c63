"""Finding and reading a project's sources, each once."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from gfxctl.source.preprocessor.unseen import is_system_header
from gfxctl.source.syntax.directives import SourceFile
from gfxctl.source.syntax.macros import Macro
from gfxctl.source.syntax.tokens import WORD, blank_strings

MAX_BYTES = 256 << 20
HEADER_NAME = re.compile(r'"[^"]+"|<[^>]+>')
# Whatever a builtin's name is pasted together from, one part looks like this.
_FRAGMENT = re.compile(r"\w*amdgcn\w*|__builtin_?|static_assert|__shared__")
ANY_CONSTRUCT = ""  # stands for builtins, assembly and the like in `expanding_to`
_CONSTRUCTS = frozenset({"asm", "__asm", "__asm__", "__builtin", "__builtin_"})
LONE_BRACE = "{"  # likewise, for a brace that its macro does not pair

Folders = tuple[str, ...]  # to look for headers in


class Project:
    """The files to scan and the ones that they include. Paths are real, so each is one file."""

    def __init__(self, paths: Sequence[str], problems: dict[str, str]) -> None:
        self.problems = problems  # by path, why it could not be read in full
        self._noted: set[Macro] = set()
        self._files: dict[str, SourceFile | None] = {}
        self._resolved: dict[tuple[str, str, Folders, bool], str | None] = {}
        self._macros_naming: defaultdict[str, set[str]] = defaultdict(set)
        self._expanding_to: dict[str, frozenset[str]] = {}
        self.paths = paths
        self._by_name = defaultdict(list)
        for path in self.paths:
            self._by_name[Path(path).name].append(Path(path))

    def read(self, path: str) -> SourceFile | None:
        if path not in self._files:
            self._files[path] = file = self._load(path)
            for macro in file.macros if file else ():
                self.note_macro(macro)
        return self._files[path]

    def _load(self, path: str) -> SourceFile | None:
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                self.problems[path] = f"is larger than {MAX_BYTES >> 20} MiB"
                return None
            content = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            self.problems[path] = f"cannot be read: {error.strerror}"
            return None
        if "\0" in content[:100]:
            self.problems[path] = "is binary or UTF-16, which clang does not read; save it as UTF-8"
            return None
        file = SourceFile(path, content)
        if not file.balanced:
            self.problems[path] = "has an #if without its #endif, or the reverse"
        return file

    def resolve(
        self, header: str, includer: str, folders: Folders, skip_own: bool = False
    ) -> str | None:
        """The file that `"a.h"` or `<a.h>` names, searched for as clang does."""
        key = (header, includer if skip_own else includer.rpartition(os.sep)[0], folders, skip_own)
        if key not in self._resolved:
            self._resolved[key] = self._search(header, Path(includer), folders, skip_own)
        return self._resolved[key]

    def _search(self, header: str, includer: Path, folders: Folders, skip_own: bool) -> str | None:
        name = header[1:-1].replace("\\", "/")
        own = [str(includer.parent)] if header[0] == '"' else []
        candidates = (str(Path(folder, name)) for folder in (*own, *folders))
        # Path.is_file raises on long names.
        found = [os.path.realpath(path) for path in filter(os.path.isfile, candidates)]
        if skip_own and str(includer) in found:
            found = found[len(found) - found[::-1].index(str(includer)) :]
        if found or skip_own or is_system_header(header):
            return found[0] if found else None
        # Without the build's -I flags, a name that fits just one scanned file means that file.
        fitting = [
            p for p in self._by_name.get(Path(name).name, ()) if p.as_posix().endswith(f"/{name}")
        ]
        return str(fitting[0]) if len(fitting) == 1 else None

    def included_by(
        self, paths: Iterable[str], folders: Folders, known: Container[str] = ()
    ) -> set[str]:
        """Every file that these include under any condition, other than through `known`."""
        found: set[str] = set()
        pending = list(paths)
        while pending:
            file = self.read(path := pending.pop())
            for include in file.includes if file else ():
                header = HEADER_NAME.match(include.operand)
                other = header and self.resolve(header[0], path, folders, include.next)
                if other and other not in found and other not in known:
                    found.add(other)
                    pending.append(other)
        return found

    def note_macro(self, macro: Macro) -> None:
        if macro in self._noted:
            return
        self._noted.add(macro)
        for word in WORD.findall(macro.text):
            self._macros_naming[word].add(macro.name)
            if _FRAGMENT.fullmatch(word):
                self._macros_naming[ANY_CONSTRUCT].add(macro.name)
        if "{" in macro.text or "}" in macro.text:
            bare = blank_strings(macro.text)
            if bare.count("{") != bare.count("}"):
                self._macros_naming[LONE_BRACE].add(macro.name)
        self._expanding_to.clear()

    def expanding_to(self, name: str) -> frozenset[str]:
        """`name` and every macro read so far that might expand to it."""
        if name not in self._expanding_to:
            found = {name, *(_CONSTRUCTS if name == ANY_CONSTRUCT else ())}
            pending = list(found)
            while pending:
                new = self._macros_naming.get(pending.pop(), set()) - found
                found |= new
                pending += new
            self._expanding_to[name] = frozenset(found)
        return self._expanding_to[name]
