"""A project's text file: its language, its lines and its comments."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add

from gfxctl.lists.text.tokens import PackedTokens

# How far along a line we look. It keeps the time for a minified file linear.
REACH = 400
_SLICE = 2048  # characters. Only the slices that are asked about are split into lines.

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
_STRING = r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'"""
_HASH = re.compile(rf"{_STRING}|(?P<comment>(?<!\S)#|^\s*(?:REM\b|rem\b|::))")
_SLASHES = re.compile(rf"{_STRING}|(?P<comment>(?<!:)//|/\*(?=(?:(?!\*/).)*\*/\s*(?:$|//)))")
_PYTHON = re.compile(rf"{_STRING}|(?P<comment>#)")
_LINE_COMMENTS = {"c": _SLASHES, "braces": _SLASHES, "python": _PYTHON, "cmake": _PYTHON}
_QUOTE = re.compile(rf"""{_STRING}|(?P<open>"|(?<!\w)')""")
CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)(?!.*\\\r?$)")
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
_CLOSERS = {closer: re.compile(closer) for each in _BLOCKS.values() for closer in each.values()}


def language_of(path: str) -> str:
    """One of the keys of _SUFFIXES, or `other`, which is read as having # comments."""
    name = path.rpartition("/")[2].lower().removesuffix(".in").removesuffix(".j2")
    return _LANGUAGES.get(name.rpartition(".")[2]) or _STEMS.get(
        re.split(r"[._-]", name)[0], "other"
    )


def is_quoted_code(path: str) -> bool:
    """A patch or a compiler's output: it may need a new GPU, but is no file to edit."""
    return path.lower().endswith((".patch", ".diff", ".s", ".ll", ".mir", ".mlir"))


class Document:
    """`path` is shown to the user. `inner`, the path within the project, marks tests and docs."""

    def __init__(self, path: str, text: str, inner: str | None = None) -> None:
        self.path = path
        self.inner = (inner or path).lower()
        self.text = text
        self.language = language_of(path)
        self._starts: dict[int, Sequence[int]] = {}  # of the lines that follow each slice's breaks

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

    @cached_property
    def pins_rocm(self) -> bool:
        """Whether its name or its code, and not just a comment, names a version of ROCm."""
        found = (match.start() for match in _ROCM_VERSION.finditer(self.lower))
        return bool(_ROCM_VERSION.search(self.inner)) or not all(map(self.in_comment, found))

    @cached_property
    def lower(self) -> str:
        """The text in lower case with the same offsets, which `str.lower` does not promise."""
        text = self.text
        return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()

    @cached_property
    def tokens(self) -> PackedTokens:
        return PackedTokens(self.text)

    @cached_property
    def _breaks_before(self) -> Sequence[int]:
        """How many line breaks precede each slice of the text, and its end."""
        starts = range(0, len(self.text), _SLICE)
        return [0, *accumulate(self.text.count("\n", each, each + _SLICE) for each in starts)]

    @property
    def line_count(self) -> int:
        return self._breaks_before[-1] + 1

    def line(self, offset: int) -> int:
        index = min(offset, len(self.text)) // _SLICE
        return self._breaks_before[index] + self.text.count("\n", index * _SLICE, offset) + 1

    def place(self, offset: int) -> str:
        return f"{self.path}:{self.line(offset)}"

    def offset(self, line: int) -> int:
        """Where that line starts, or past the last line, where the text ends."""
        before = self._breaks_before
        if not 1 < line <= before[-1] + 1:
            return 0 if line <= 1 else len(self.text)
        index = bisect_left(before, line - 1) - 1
        if (starts := self._starts.get(index)) is None:
            start = index * _SLICE
            lengths = map(len, self.text[start : start + _SLICE].split("\n")[:-1])
            starts = array("I", map(add, accumulate(lengths), count(start + 1)))
            self._starts[index] = starts
        return starts[line - 2 - before[index]]

    def row(self, line: int) -> str:
        """The text of one line without its end. Outside the file it is empty."""
        return self.after(self.offset(line)).lstrip("\ufeff") if line > 0 else ""

    def lines(self, first: int, last: int) -> str:
        """The text of those lines, which may lie outside the file."""
        start = self.offset(first)
        return self.text[start : min(self.offset(last + 1), start + REACH * (last - first + 1))]

    def before(self, offset: int) -> str:
        """The line up to `offset`."""
        floor = offset - REACH if offset > REACH else 0
        start = self.text.rfind("\n", floor, offset) + 1
        return self.text[start:offset] if start else self.text[floor:offset].lstrip("\ufeff")

    def after(self, offset: int) -> str:
        """The line from `offset`, without its end."""
        return self.text[offset : offset + REACH].partition("\n")[0].removesuffix("\r")

    def code_before(self, offset: int) -> str:
        """The code that leads up to `offset`, over a few lines, less comments and a last space."""
        lines = self.text[max(0, offset - 600) : offset].split("\n")[-12:]
        if self.language == "c":
            lines = [line for line in lines[:-1] if not CONDITIONAL.match(line)] + lines[-1:]
        return "\n".join(map(self.without_comment, lines)).rstrip()

    def code_from(self, offset: int, rest: str) -> str:
        """`rest`, which starts at `offset`, less a comment. Its line may have opened a string."""
        before = self.before(offset)
        return self.without_comment(before + rest)[len(before) :]

    def without_comment(self, line: str) -> str:
        return line[: self.comment_start(line)]

    def has_code(self, line: str) -> bool:
        return bool(self.without_comment(line).strip())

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
        index = bisect_right(self._blocks, offset)
        if index % 2 == 0 or self.language != "python":
            return index % 2 == 1
        return self._is_docstring(self._blocks[index - 1])

    def in_long_string(self, offset: int) -> bool:
        return self.language == "python" and bisect_right(self._blocks, offset) % 2 == 1

    def open_quote(self, offset: int) -> int | None:
        """Where on its line the string that holds `offset` opens."""
        opened = (match for match in _QUOTE.finditer(self.before(offset)) if match["open"])
        return next((match.start() for match in opened), None)

    @cached_property
    def _blocks(self) -> Sequence[int]:
        """The starts and ends, in turn, of block comments and of Python's long strings."""
        text, edges, position = self.text, array("I"), 0
        closers = _BLOCKS.get(self.language) or _BLOCKS.get(self.path.rpartition(".")[2], {})
        # Most files have one kind, and `re` is many times faster with a literal start.
        openers = "|".join(re.escape(each) for each in closers if each in text)
        unclosed = set()
        for match in re.finditer(openers, text) if openers else ():
            if (start := match.start()) < position or match[0] in unclosed:
                continue
            before = self.before(start)
            if before.strip() and not self._may_open(start, before):
                continue
            if not (end := _CLOSERS[closers[match[0]]].search(text, match.end())):
                unclosed.add(match[0])  # then it was no comment, and hides nothing
                continue
            position = end.end()
            edges.extend((start, position))
        return edges

    def _may_open(self, start: int, before: str) -> bool:
        """Whether a comment can open here: not in a string, a comment or a glob like `a/*.so`."""
        if self.comment_start(before) < len(before):
            return False
        is_glob = self.text[start] == "/" and before[-1] not in " \t;,({\ufeff"
        return self.language == "python" or (not is_glob and self.open_quote(start) is None)

    def _is_docstring(self, start: int) -> bool:
        """A string that is a statement of its own, and not an argument or a value."""
        before = self.before(start)
        if before.strip() not in ("", "r"):
            return False
        above = self.text[max(0, start - len(before) - 100) : start - len(before)].rstrip()
        return not above.endswith(("(", "[", "{", ",", "=", "+", "\\", '":'))
