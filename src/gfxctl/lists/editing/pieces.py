"""The other pieces of a list that something cuts up, such as an #if line or another separator."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.lists.text.brackets import code_in, enclosing
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import LONGEST_DELIMITER, NameRun, in_one_array
from gfxctl.lists.text.tokens import NameToken

_SEPARATORS = re.compile(r"""(["' ]|\\\r?\n\s*)*[;,]([;,"' ]|\\\r?\n\s*)*|( |\\\r?\n\s*)+""")
_BULLET = re.compile(r"\s*[-*+] +")


def neighbours(document: Document, run: NameRun, step: int) -> Iterator[NameToken]:
    """The names in the rest of the run's list: after it if `step` is 1, and before it if -1."""
    items, near = document.tokens, run.items[-1 if step > 0 else 0]
    index = items.index_from(near.start)
    in_comment = document.in_comment(near.start)
    while 0 <= (index := index + step) < len(items):
        item = items[index]
        first, second = sorted((near, item))
        if second.start - first.end > LONGEST_DELIMITER:
            return
        if in_comment or not document.in_comment(item.start):
            if not _in_one_list(document, first, second):
                return
            yield (near := item)


def _in_one_list(document: Document, first: NameToken, second: NameToken) -> bool:
    between = document.text[first.end : second.start]
    if in_one_array(document, first, second):
        return True
    if first.wrap == second.wrap == "__":
        tests = re.sub(r"defined|\w+|[()!\s\\]", "", between)
        return tests.strip("|") == "" != tests and "\n" not in re.sub(r"\\\r?\n", "", between)
    if not first.wrap and _SEPARATORS.fullmatch(between) and not re.search("[\"']", between):
        return True
    lines = between.split("\n")
    if (bullet := document.before(first.start)) and _BULLET.fullmatch(bullet) and lines[1:]:
        # Between two bullets there may be remarks and other bullets.
        rest = (line for line in lines[1:-1] if code_in(document, line).strip())
        indent = " " * len(bullet)
        return lines[-1] == bullet and all(line.startswith((bullet, indent)) for line in rest)
    return _in_one_bracket(document, first, second, lines)


def _in_one_bracket(
    document: Document, first: NameToken, second: NameToken, lines: list[str]
) -> bool:
    """Whether both are whole entries of one array, whatever the `lines` between them hold."""
    bracket = enclosing(document, first.start)
    if not bracket or bracket.is_applied or bracket != enclosing(document, second.start):
        return False
    if document.language == "shell":
        return bracket.character == "(" and bracket.heading.endswith("=")
    code = " ".join((lines[0], *(code_in(document, line) for line in lines[1:]))).strip()
    return bool(first.wrap) and code.startswith(",") and code.endswith(",")
