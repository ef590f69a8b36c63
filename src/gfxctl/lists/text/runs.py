"""Runs of targets in any text: names with the same delimiter between each and the next.

A delimiter is what closes one entry, an operator, and what opens the next. In
`defined(__gfx90a__) || defined(__gfx942__)` those are `)`, `||` and `defined(`. What opens the
second entry must also stand before the first, so one rule covers flags, YAML sequences, chains of
comparisons and forms that we have never met.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gfxctl.lists.text.brackets import enclosing
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.tokens import NameToken

# It takes all the space that there is, so a failed match does not try each shorter stretch.
_SPACE = r"(?:[ \t]|[\\`^]?\r?\n)*(?![ \t\r\n])"
_DELIMITER = re.compile(
    r"(?P<tail>(?:sv?|\*)?\)*[\"']?\)*(?::\s*(?:(?:struct\{\})?\{\}|[Tt]rue)|:(?=\s*case )"
    r"|(?:, \d\))? [=!]= (?:0|-1|[\w:]*npos)\)?|(?:</\w+>)+| \]\]?|\s?\}| (?:not )?in [\w.]+)?)"
    rf"(?P<space>{_SPACE}"
    r"(?P<operator>,\s+(?:and|or)(?=\s)|\|\||&&|\\*[;|]|[,/]|<br ?/?>"
    r"|(?:and|or|AND|OR|-or?|&)(?=\s)|)"
    rf"{_SPACE})(?P<lead>[^\n]{{0,80}})"
)
_SPLIT_STRING = re.compile(r"""([;, ]?)(["'])[ \t]*[+\\]?\r?\n\s*(?:\+ *)?\2([;, ]?)""")
_BLOCK_COMMENT = r"/\*(?:(?!\*/)[\s\S])*\*/"
_COMMENT_LINES = re.compile(rf"\n[ \t]*{_BLOCK_COMMENT}[ \t]*(?=\r?\n)")
_PADDING = re.compile("^: +")  # gofmt lines up a map's values
_CONJUNCTION = re.compile(r"(,\s+)?(and|or|&)")
_CONTINUED_LINE = re.compile(r"[\\`^]\r?\n")  # in a shell, in PowerShell and in cmd
LONGEST_DELIMITER = 1000  # characters
LONGEST_RUN = 10_000  # entries; a run is cut just after that


class Delimiter(NamedTuple):
    tail: str = ""
    operator: str = ""
    lead: str = ""

    def fits(self, before: str, after: str) -> bool:
        """Whether two names both have its lead and its tail, and stand in the same brackets."""
        tail, _, lead = self
        is_negated = bool(lead) and before.endswith(f"!{lead}")
        if is_negated or not before.endswith(lead) or not after.startswith(tail):
            return False
        return all((tail + lead).count(end) == lead.count(start) for start, end in ("()", "[]"))


class NameRun(NamedTuple):
    items: tuple[NameToken, ...]
    delimiter: Delimiter | None  # None for a name that stands alone

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end

    @property
    def operator(self) -> str:
        return self.delimiter.operator if self.delimiter else ""

    @property
    def lead(self) -> str:
        return self.delimiter.lead if self.delimiter else ""

    @property
    def is_macros(self) -> bool:
        return self.items[0].wrap == "__"


def runs_of(document: Document, found: Sequence[NameToken], position: int = 0) -> Iterator[NameRun]:
    """A name in a comment between two entries does not end their run, and is not part of it."""
    while position < len(found):
        items, delimiter = [found[position]], None
        position += 1
        for ahead in range(position, min(len(found), position + LONGEST_RUN)):
            item = found[ahead]
            if item.start - items[-1].end > LONGEST_DELIMITER:
                break
            if link := _link(document, items[-1], item, delimiter):
                items[-1], item, delimiter = link
                items.append(item)
                position = ahead + 1
            elif not document.in_comment(item.start) or document.in_comment(items[-1].start):
                break
        yield NameRun(tuple(items), delimiter)


def _in_line_comment(document: Document, item: NameToken) -> bool:
    before = document.before(item.start)
    return document.comment_start(before) < len(before)


def is_conjunction(gap: str) -> bool:
    """Whether this is the "and" before the last entry of a sentence's list."""
    return _CONJUNCTION.fullmatch(gap.strip()) is not None


def in_one_array(document: Document, last: NameToken, later: NameToken) -> bool:
    """Whether only #if lines, or entries that are no targets, part the ends of two runs."""
    if later.start - last.end > LONGEST_DELIMITER or "__" in (last.wrap, later.wrap):
        return False
    between = document.text[last.end : later.start]
    if document.language == "cmake" and re.fullmatch(r'([\s";]|#.*\n|\$\{\w+\})+', between):
        return True  # a command's arguments make one list, however they are quoted
    bullet = document.before(last.start)
    if bullet.strip() == "-" and document.before(later.start) == bullet:
        first, *lines = between.split("\n")
        return not document.has_code(first) and all(
            line.startswith(bullet) or not document.has_code(line) for line in lines
        )
    if not last.wrap:
        return bool(re.fullmatch(r"([;,] ?)([\w${}()-]+\1)+|( \$[{(]\w+[})])+ ", between))
    code = re.sub(rf"""{_BLOCK_COMMENT}|(#|//).*|"[^"\n]*"|'[^'\n]*'|\$\{{\w+\}}""", "", between)
    return bool(re.fullmatch(r"\s*,[\s,]*", code))


def _link(
    document: Document, first: NameToken, second: NameToken, so_far: Delimiter | None
) -> tuple[NameToken, NameToken, Delimiter] | None:
    """The two names and their delimiter, if they are neighbours in one run."""
    text = document.text
    if text.find("\n", first.end, second.start) >= 0:
        split = _SPLIT_STRING.fullmatch(text, first.unwrapped().end, second.unwrapped().start)
        if split and len(split[1] + split[3]) == 1:
            delimiter = Delimiter(operator=(split[1] + split[3]).strip())
            if so_far in (None, delimiter):
                return first.unwrapped(), second.unwrapped(), delimiter
    found = _delimiter(document, first, second)
    if found and not found.lead and not found.tail and is_conjunction(found.operator):
        if second.wrap in ('"', "'") and document.language != "prose":
            return None  # two different tests, one that ends in a name and one that starts with one
        found = found._replace(operator=",")
    return (first, second, found) if found and so_far in (None, found) else None


def _delimiter(document: Document, first: NameToken, second: NameToken) -> Delimiter | None:
    gap = _gap(document, first, second)
    match = _DELIMITER.fullmatch(gap)
    if not match or not match["space"] or (first.wrap == "__") != (second.wrap == "__"):
        return None
    found = Delimiter(_PADDING.sub(": ", match["tail"]), match["operator"], match["lead"])
    before, after = document.before(first.start), _PADDING.sub(": ", document.after(second.end))
    if not found.fits(before, after):
        return None
    if found.operator == ";" and first.wrap and document.language != "cmake":
        return None  # it ends a statement
    is_plain = not found.tail and not found.lead and found.operator in ("", ",")
    if is_plain and _is_next_key(before, gap, after) and not _in_case(document, first):
        return None
    return found if found.operator or _needs_no_operator(document, first, gap, found) else None


def _gap(document: Document, first: NameToken, second: NameToken) -> str:
    """The text between two names, less comments. It is empty if a comment parts them."""
    gap = document.text[first.end : second.start]
    if document.in_block_comment(first.start) != document.in_block_comment(second.start):
        return ""
    in_comments = _in_line_comment(document, first), _in_line_comment(document, second)
    if "\n" not in gap:
        return gap if in_comments[0] == in_comments[1] else ""
    if any(in_comments):
        return ""
    rest, *lines, last = _COMMENT_LINES.sub("", gap).split("\n")
    kept = [line for line in lines if not line.strip() or document.has_code(line)]
    return "\n".join([document.code_from(first.end, rest).rstrip(), *kept, last])


def _is_next_key(before: str, gap: str, after: str) -> bool:
    """Whether the second name is the key of a mapping's next entry, and so no neighbour."""
    in_mapping = "\n" in gap or "{" in before or before.rstrip().endswith(":")
    return in_mapping and bool(re.match(r"\s*:(?!:)|\s*=[^=]", after))


def _needs_no_operator(document: Document, first: NameToken, gap: str, found: Delimiter) -> bool:
    """Whether space alone makes a list of the two, as it does of words, flags and bullets."""
    tail, _, lead = found
    if "\n" not in gap:
        is_flag, is_call = lead.lstrip("\"'").startswith("-"), tail == ")" != lead
        return not lead or is_flag or is_call
    is_lined_up = document.before(first.start) == gap.rpartition("\n")[2]
    if lead and not (is_lined_up or lead.startswith("--") or _CONTINUED_LINE.search(gap)):
        return False
    # A blank line ends a list, unless bullets or brackets hold it together.
    in_block = lead.startswith(("- ", "* ")) or (not lead and document.language == "cmake")
    return in_block or not re.search(r"\n\s*\n", gap) or _in_words(document, first)


def _in_words(document: Document, item: NameToken) -> bool:
    """Whether it is in an array that has no commas, as a shell's and Nix's are."""
    if document.language in ("prose", "python") or not (bracket := enclosing(document, item.start)):
        return False
    return bracket.heading.endswith(("=", "@") if bracket.character == "(" else "= ")


def _in_case(document: Document, item: NameToken) -> bool:
    """Whether it is in a `case` or an `if`, where a colon follows a name that is no key."""
    earlier = document.text[max(0, item.start - 400) : item.start]
    return re.search(r"\b(case|if|elif)\s[^:{}]*$", earlier) is not None
