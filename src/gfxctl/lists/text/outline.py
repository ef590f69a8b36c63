"""The shape of a file in any language, from its indentation and its #if lines."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gfxctl.lists.text.document import Document

_DIRECTIVE = re.compile(r"#[ \t]*(if|el|endif)")
_ENDS_OPEN = re.compile(r"(&&|\|\||\b(and|or|AND|OR)|\s-[ao])\s*\\?$")
_STARTS_OPEN = re.compile(r"\s*(&&|\|\||(and|or|AND|OR)\s|-[ao]\s)")
_SCRIPT_TEST = re.compile(r"\b(el)?if\b|\[|\$\{\{")
_CLOSER = re.compile(r"\s*([)\]}]|(end\w*|fi|esac|done)\b|;;)")
_LATER_STEP = re.compile(r"[\s}]*el(se|if)")
_ONLY_CLOSES = re.compile(r"[\W_]+|\s*(end\w*|fi|done|break)\W*")
_DEEPEST = 63  # blocks round a line that are looked at, as many as C promises for #if
_LONGEST_STATEMENT = 200  # lines


def _depth(line: str) -> int:
    rest = line.lstrip()
    # YAML lets a sequence stand level with its key.
    return 2 * len(line[: len(line) - len(rest)].expandtabs(4)) + (rest[:2] == "- ")


class BranchLines(NamedTuple):
    """From one of #if, #elif and #else to the next of its ladder."""

    first: int
    last: int
    ladder: int  # the line of the #if
    outer: BranchLines | None


class BlockOutline:
    """Lines count from 1, and 0 is the file itself. Only what is asked for is worked out."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._code: dict[int, str] = {}
        self._first_steps: dict[int, int] = {}
        self._parents: dict[int, int] = {}

    def code(self, line: int) -> str:
        """The line without its comment and the space after it."""
        if (code := self._code.get(line)) is None:
            document = self._document
            code = document.row(line).rstrip()
            code = code and document.without_comment(code).rstrip()
            if code and document.in_block_comment(document.offset(line) + len(code) - 1):
                code = ""
            self._code[line] = code
        return code

    def indent(self, line: int) -> int | None:
        """None for a line that has no place in the nesting: a blank, a comment, a directive."""
        code = self.code(line)
        if not code or (code.lstrip()[0] == "#" and self._document.language != "prose"):
            return None
        return _depth(code)

    def _above(self, line: int, depth: int) -> int:
        """The nearest line above whose indent is less than `depth`."""
        above = line - 1
        while above > 0 and depth:
            # Most lines are deeper, which shows without a look at their comments.
            is_deeper = not (row := self._document.row(above)) or _depth(row) >= depth
            if not is_deeper and self.indent(above) is not None:
                return above
            above = self._parents.get(above, above - 1) if is_deeper else above - 1
        return 0

    def parent(self, line: int) -> int:
        """The nearest line above that is indented less."""
        if line not in self._parents and (own := self.indent(line)) is not None:
            self._parents[line] = self._above(line, own)
        return self._parents.get(line, 0)

    def ancestors(self, line: int) -> Iterator[int]:
        """The lines that head the blocks round `line`, innermost first."""
        for _ in range(_DEEPEST):
            if not (line := self.parent(line)):
                return
            text, before = self.code(line).strip(), self.code(line - 1)
            # A brace on a line of its own, and the end of a long `if (`, belong to what is above.
            if text == "{" and not before.endswith((",", "{", "[")) and before:
                yield line - 1
            else:
                yield self.previous(line) if text[0] == ")" else line

    def previous(self, line: int) -> int:
        """The nearest line above that is indented no more, and does more than close a block."""
        if (own := self.indent(line)) is None:  # a directive follows just the line above
            return line - 1
        while (line := self._above(line, own + 1)) and self.indent(line) == own:
            if not _ONLY_CLOSES.fullmatch(self.code(line)):
                break
        return line

    def first_step(self, line: int) -> int:
        """The `if` that an `else` or `elif` on this line belongs to."""
        steps = []
        while line not in self._first_steps and _LATER_STEP.match(self.code(line)):
            steps.append(line)
            line = self.previous(line)
        line = self._first_steps.get(line, line)
        self._first_steps.update(dict.fromkeys(steps, line))
        return line

    def block_end(self, first: int, last: int) -> int:
        """The last line of what the statement on those lines heads; `last` if it heads nothing."""
        if branch := self.opened_by(first):
            return branch.last
        own, end = self.indent(first), last
        for line in range(last + 1, self._document.line_count + 1) if own is not None else ():
            if (indent := self.indent(line)) is None:
                continue
            code = self.code(line)
            if indent <= (own or 0) and not (end == last and code.strip() in ("{", "):", ") {")):
                return line if end > last and _CLOSER.match(code) and "el" not in code else end
            end = line
        return end

    def statement(self, line: int) -> tuple[int, int]:
        """The lines that `and` and `or` tie to this one."""
        first = last = line
        if self._document.language != "prose":
            while first > max(1, line - _LONGEST_STATEMENT) and self._goes_on(first - 1):
                first -= 1
            while last < line + _LONGEST_STATEMENT and self._goes_on(last):
                last += 1
        return first, last

    def _goes_on(self, line: int) -> bool:
        code, later = self.code(line), self.code(line + 1)
        if not (_ENDS_OPEN.search(code[-12:]) or _STARTS_OPEN.match(later)):
            return False
        # In a script, && also chains commands.
        in_code = self._document.language in ("c", "braces", "python", "cmake")
        return in_code or bool(_SCRIPT_TEST.search(code) and _SCRIPT_TEST.search(later))

    def branch(self, line: int) -> BranchLines | None:
        """The innermost branch of #if that holds the line."""
        starts, branches = self._branches
        branch = branches[index - 1] if (index := bisect_right(starts, line)) else None
        while branch and branch.last < line:
            branch = branch.outer
        return branch

    def opened_by(self, line: int) -> BranchLines | None:
        """The branch whose #if, #elif or #else is on this line."""
        branch = self.branch(line)
        return branch if branch and branch.first == line else None

    def last_step(self, line: int) -> BranchLines | None:
        """The last branch of the ladder that has an #if or #elif on this line."""
        branch = self.opened_by(line)
        return self._last_steps[branch.ladder] if branch else None

    @cached_property
    def _last_steps(self) -> dict[int, BranchLines]:
        return {branch.ladder: branch for branch in self._branches[1]}

    @cached_property
    def _branches(self) -> tuple[list[int], list[BranchLines]]:
        document = self._document
        spans: list[list[int]] = []  # first, last, ladder, and the index of the outer one
        stack: list[int] = []
        too_deep = 0
        for match in _DIRECTIVE.finditer(document.text) if document.language == "c" else ():
            if document.before(match.start()).strip():
                continue
            if too_deep or (match[1] == "if" and len(stack) == _DEEPEST):
                too_deep += (match[1] == "if") - (match[1] == "endif")
                continue
            line = ladder = document.line(match.start())
            if match[1] != "if" and stack:
                closed = spans[stack.pop()]
                closed[1], ladder = line - (match[1] == "el"), closed[2]
            if match[1] != "endif":
                spans.append([line, document.line_count, ladder, stack[-1] if stack else -1])
                stack.append(len(spans) - 1)
        branches: list[BranchLines] = []
        for first, last, ladder, outer in spans:
            parent = branches[outer] if outer >= 0 else None
            branches.append(BranchLines(first, last, ladder, parent))
        return [each.first for each in branches], branches
