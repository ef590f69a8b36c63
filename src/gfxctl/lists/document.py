"""A project's text file: its language, its lines and its comments."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add
from pathlib import PurePosixPath

# How far along a line we look. It keeps the time for a minified file linear.
REACH = 400
_SLICE = 1 << 18  # characters that are split into lines at a time, to save memory

_SUFFIXES = {
    "c": "c cc cpp cxx c++ cu cuh h hh hpp hxx h++ hip inc inl ipp tpp tcc cl def",
    "braces": "go rs js mjs ts tsx java kt cs swift zig groovy gradle json jsonc json5 hcl td",
    "python": "py pyi pyx bzl bazel",
    "cmake": "cmake",
    "shell": "sh bash zsh ps1 bat cmd env ebuild sbatch slurm",
    "yaml": "yml yaml",
    "make": "mk mak am",
    "docker": "dockerfile containerfile",
    "prose": "md mdx markdown rst adoc html htm",
}
_LANGUAGES = {suffix: name for name, each in _SUFFIXES.items() for suffix in each.split()}
_STEMS = {
    "cmakelists": "cmake",
    "dockerfile": "docker",
    "containerfile": "docker",
    "makefile": "make",
    "gnumakefile": "make",
    "jenkinsfile": "braces",
    "pkgbuild": "shell",
    "readme": "prose",
}
_TEST = re.compile(
    r"(^|/)(\w+[_-])?(tests?|testing|testdata|fixtures|unittests?)/|(^|/)test_[^/]*$|[_.]tests?\.\w+$"
)
_HISTORY = re.compile(r"change-?log|(^|/)(changes|news|history)\b|release.?notes|(^|/)blogs?/")
_ROCM_VERSION = re.compile(
    r"rocm(?:/[\w./-]{1,40}:|[\w-]{0,12}?[\"' ]{0,2}[-_=: ]{0,2}[\"' v]{0,2})(?:[3-9]|1\d)\.\d"
)
QUOTED_CODE = ("patch", "diff", "s", "ll", "mir", "mlir")
_STRING = r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'"""
_HASH = re.compile(rf"{_STRING}|(?P<comment>(?<!\S)#|^\s*(?:REM\b|rem\b|::))")
_SLASHES = re.compile(rf"{_STRING}|(?P<comment>(?<!:)//|/\*(?=(?:(?!\*/).)*\*/\s*(?:$|//)))")
_PYTHON = re.compile(rf"{_STRING}|(?P<comment>#)")
_LINE_COMMENTS = {"c": _SLASHES, "braces": _SLASHES, "python": _PYTHON, "cmake": _PYTHON}
_QUOTE = re.compile(rf"""{_STRING}|(?P<open>"|(?<!\w)')""")
_CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)(?!.*\\\r?$)")
# By language or suffix, what opens a comment of several lines, and the pattern that closes it.
_BLOCKS = {
    "python": {'"""': '"""', "'''": "'''"},
    "c": {"/*": r"\*/", "#if 0\n": r"#\s*e[ln]", "#if 0\r": r"#\s*e[ln]"},
    "braces": {"/*": r"\*/"},
    "cmake": {"#[[": r"\]\]", "#[=[": r"\]=\]"},
    "prose": {"<!--": "-->"},
    "xml": {"<!--": "-->"},
    "ps1": {"<#": "#>"},
}


def language_of(path: str) -> str:
    """One of the keys of _SUFFIXES, or `other`, which is read as having # comments."""
    name = PurePosixPath(path).name.lower().removesuffix(".in").removesuffix(".j2")
    stem = re.split(r"[._-]", name)[0]
    return _LANGUAGES.get(name.rpartition(".")[2]) or _STEMS.get(stem, "other")


class Document:
    """`path` is the one to show. `inner` is its part inside the project, which may say more."""

    def __init__(self, path: str, text: str, inner: str | None = None) -> None:
        self.path = path
        self.inner = (inner or path).lower()
        self.text = text
        self.language = language_of(path)

    @cached_property
    def is_test(self) -> bool:
        """Tests name GPUs that do not exist, and hold partial lists, on purpose."""
        return bool(_TEST.search(self.inner)) and not self.inner.startswith(".github/")

    @cached_property
    def is_ci(self) -> bool:
        return self.language == "yaml" or bool(re.search(r"jenkins|\.groovy$", self.inner))

    @property
    def is_in_docs(self) -> bool:
        return bool(re.search(r"(^|/)docs?/", self.inner))

    @cached_property
    def is_history(self) -> bool:
        return self.language in ("prose", "other") and bool(_HISTORY.search(self.inner))

    @property
    def is_quoted_code(self) -> bool:
        """A patch or a compiler's output: it may need a new GPU, but is no file to edit."""
        return self.inner.rpartition(".")[2] in QUOTED_CODE

    @cached_property
    def pins_rocm(self) -> bool:
        """Whether its name or its code, and not just a comment, names a version of ROCm."""
        found = (match.start() for match in _ROCM_VERSION.finditer(self.lower))
        return bool(_ROCM_VERSION.search(self.inner)) or not all(map(self.in_comment, found))

    @cached_property
    def lower(self) -> str:
        """The text in lower case with the same offsets, which `str.lower` does not promise."""
        return self.text.encode("ascii", "replace").lower().decode()

    @cached_property
    def addresses_us(self) -> bool:
        return "gfxctl:" in self.text

    @cached_property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @cached_property
    def _breaks(self) -> Sequence[int]:
        """Where each line but the first starts. No Python code runs per line."""
        breaks = array("I")
        for start in range(0, len(self.text), _SLICE):
            lengths = map(len, self.text[start : start + _SLICE].split("\n")[:-1])
            breaks.extend(map(add, accumulate(lengths), count(start + 1)))
        return breaks

    @property
    def line_count(self) -> int:
        return len(self._breaks) + 1

    def offset(self, line: int) -> int:
        """Where that line starts, or past the last line, where the text ends."""
        if line > self.line_count:
            return len(self.text)
        return self._breaks[line - 2] if line > 1 else 0

    def line(self, offset: int) -> int:
        return bisect_right(self._breaks, offset) + 1

    def lines(self, first: int, last: int) -> str:
        """The text of those lines, which may lie outside the file."""
        start = self.offset(first)
        return self.text[start : min(self.offset(last + 1), start + REACH * (last - first + 1))]

    def before(self, offset: int) -> str:
        """The line up to `offset`."""
        return self.text[max(0, offset - REACH) : offset].rpartition("\n")[2].lstrip("\ufeff")

    def after(self, offset: int) -> str:
        """The line from `offset`, without its end."""
        return self.text[offset : offset + REACH].partition("\n")[0].removesuffix("\r")

    def code_before(self, offset: int) -> str:
        """The code that leads up to `offset`, over a few lines, less comments and a last space."""
        lines = self.text[max(0, offset - 600) : offset].split("\n")[-12:]
        if self.language == "c":
            lines = [line for line in lines[:-1] if not _CONDITIONAL.match(line)] + lines[-1:]
        return "\n".join(line[: self.comment_start(line)] for line in lines).rstrip()

    def comment_start(self, line: str) -> int:
        """Where a comment that runs to the end of `line` starts, or the line's length."""
        if self.language == "prose":
            return len(line)
        marks = _LINE_COMMENTS.get(self.language, _HASH)
        if ("/" if marks is _SLASHES else "#") in line or self.path.endswith((".bat", ".cmd")):
            for match in marks.finditer(line):
                if match["comment"]:
                    return match.start()
        return len(line)

    def in_comment(self, offset: int) -> bool:
        before = self.before(offset)
        marked = "#" in before or "/" in before or self.language == "shell"
        if marked and self.comment_start(before + self.after(offset)) < len(before):
            return True
        return self.in_block_comment(offset)

    def in_block_comment(self, offset: int) -> bool:
        return bisect_right(self._blocks, offset) % 2 == 1

    def open_quote(self, offset: int) -> int | None:
        """Where on its line the string that holds `offset` opens."""
        opened = (match for match in _QUOTE.finditer(self.before(offset)) if match["open"])
        return next((match.start() for match in opened), None)

    @cached_property
    def _blocks(self) -> Sequence[int]:
        """The starts and ends, in turn, of block comments and docstrings."""
        text, edges, position = self.text, array("I"), 0
        closers = _BLOCKS.get(self.language) or _BLOCKS.get(self.path.rpartition(".")[2], {})
        # Most files have one kind, and `re` is many times faster with a literal start.
        openers = "|".join(re.escape(each) for each in closers if each in text)
        unclosed = set()
        for match in re.finditer(openers, text) if openers else ():
            if (start := match.start()) < position or match[0] in unclosed:
                continue
            before, closer = self.before(start), closers[match[0]]
            is_string = closer == match[0] and closer[0] in "\"'"
            if before and self.comment_start(before) < len(before):
                continue
            if before.strip() and not is_string and not self._may_open_comment(start, before):
                continue
            if not (end := re.compile(closer).search(text, match.end())):
                unclosed.add(match[0])  # then it was no comment, and hides nothing
                continue
            position = end.end()
            if not is_string or self._is_docstring(start, before):
                edges.extend((start, position))
        return edges

    def _may_open_comment(self, start: int, before: str) -> bool:
        """`build/*.so` opens none, although its string may have begun some lines above."""
        is_glob = self.text[start] == "/" and before[-1] not in " \t;,({"
        return not is_glob and self.open_quote(start) is None

    def _is_docstring(self, start: int, before: str) -> bool:
        """A string that is a statement of its own, and not an argument or a value."""
        if before.strip() not in ("", "r"):
            return False
        above = self.text[max(0, start - len(before) - 100) : start - len(before)].rstrip()
        return not above.endswith(("(", "[", "{", ",", "=", "+", "\\", '":'))
