"""Whether the list that follows an anchor is the anchor's own, or just the next one along."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from gfxctl.lists.text.brackets import code_in, without_strings
from gfxctl.lists.text.document import REACH, Document

# firm: the list is the anchor's own. loose: it only stands near. none: it is something else's.
AnchorScope = Literal["firm", "loose", "none"]
# In the anchor's statement, in another of the same block, or past the end of that block.
_Position = Literal["inside", "beside", "outside"]

LINES_APART = 40  # the most between a list and a loose anchor

_HEADINGS = {
    "docker": re.compile(r"(?im)^FROM\s.*"),
    "prose": re.compile(r"(?m)^#{1,6} .*"),
    **dict.fromkeys(("toml", "ini", "cfg"), re.compile(r"(?m)^\[\[?[^\s,\]][^,\]\n]*\]")),
}
_UNDERLINE = re.compile(r"\n([=~^-])\1\1+\r?(?=\n)")  # of a heading
_FENCED = re.compile(r"(?s)```.*?(```|\Z)")
_PUNCTUATION = re.compile(r"""[\s:="'`\\\[({*+-]*""")
_BEFORE_VALUE = re.compile(r"""([=:(\[{]|:-|\b(ARG|ENV)\s+\w+)[\s"']*$""")
_IN_NAME = re.compile(r"""[\w-]*["']?\]?(\s*([?+:]?=(?!=)|:(?!:))|[(\[])""")
_IS_KEY = re.compile(r"""[\w-]*["']?\s*(=(?!=)|:(?!:))""")
_FIELD = re.compile(r"""[\s{]*["'.]?\w+["']?\s*[:=]\s*["'][^"']*["'],\s*$""")
_NAME = re.compile(r"(?i)\W*(name|id|label|title)\b")
_KEY = r"""(?:[\w.-]+|" *")\s*(?:=(?!=)|:(?![:\w]))"""
_TOKEN = re.compile(rf"[()\[\]{{}}]|,(?P<key>\s*{_KEY})?|;(?=\s|{_KEY})|\s(?=[\w:-]+=)|\bCACHE\b")
_ASSIGNMENT = re.compile(r"\s*((?i:set|list)\s*\(|(\w+ +)?[\w.]+ *[?+:]?= *[^\s=])")
_GOES_ON = re.compile(r"([\\`^=+|&?]|\b(or|and))$")
_OPTION = re.compile(r"(?<!\S)--[\w-]+ ?$")
_OTHER_OPTION = re.compile(r"""\s--(?!offload-arch|amdgpu-target)[\w-]+[= ]["']?$""")
_KEYWORD_ARGUMENT = re.compile(r"\w\([^()]*\b\w+=[^=()]*$")


def scope_of(document: Document, anchor_end: int, start: int) -> AnchorScope:
    """Between the anchor that ends at `anchor_end` and the list that starts at `start`."""
    text = document.text
    if start <= anchor_end or (
        _PUNCTUATION.fullmatch(text, anchor_end, start)
        and (document.language != "yaml" or text.find("\n", anchor_end, start) < 0)
    ):
        return "firm"
    anchor_end -= len(tail := text[max(0, anchor_end - REACH) : anchor_end]) - len(tail.rstrip())
    head, rest = document.before(anchor_end), document.after(anchor_end)
    is_remark = document.in_comment(anchor_end - 1) and not code_in(document, head + rest).strip()
    is_remark |= document.in_block_comment(anchor_end - 1)
    is_remark |= document.language == "c" and bool(re.match(r"\s*#\s*(if|el|endif)", head))
    if headings := _HEADINGS.get(document.language) or _HEADINGS.get(_suffix(document)):
        if _leaves_section(document, headings, anchor_end, start):
            return "none"
        if headings.match(head + rest):
            return "firm"
    if document.language == "prose" and not (head.endswith("=") or rest.startswith("=")):
        return _in_prose(document, anchor_end, start)
    if is_remark:
        if (below := _next_code(document, anchor_end, start)) is None:
            return "firm"
        position = _position(document, below, start, names_value=False)
        if position == "beside":
            return _nearby(document, anchor_end, start)
        return "firm" if position == "inside" else "none"
    return _in_code(document, anchor_end, start)


def _in_code(document: Document, end: int, start: int) -> AnchorScope:
    """An anchor that names a value covers that value, and one in a field covers its record."""
    head, rest = document.before(end), document.after(end)
    names_value = bool(_BEFORE_VALUE.search(head) or _IN_NAME.match(rest) or _open_brackets(head))
    names_value |= bool(re.search(r"\bdefine\s+\w+\s*$", head) and rest.strip())
    names_value |= (head + rest).rstrip().endswith("{")
    position = _position(document, end, start, names_value)
    if position == "inside":
        between = document.text[max(end, start - REACH) : start]
        if _OPTION.search(head) and _OTHER_OPTION.search(between):
            return "loose"
        is_argument = _KEYWORD_ARGUMENT.search(document.text, max(end, start - REACH), start)
        return "loose" if is_argument and "=" in (head.rstrip()[-1:], rest.lstrip()[:1]) else "firm"
    is_field = document.language == "yaml" or _suffix(document) in ("json", "jsonc", "toml")
    is_field |= bool(_FIELD.match(head + rest))
    if position == "beside" and is_field and not names_value:
        return "firm"
    # A field that is not its record's name may also stand near a list of an outer record.
    is_outer = _indent(document.before(start)) < _indent(head) and not _NAME.match(head + rest)
    return "none" if names_value or (is_field and not is_outer) else _nearby(document, end, start)


def _suffix(document: Document) -> str:
    return document.path.lower().removesuffix(".in").rpartition(".")[2]


def _nearby(document: Document, end: int, start: int) -> AnchorScope:
    """For a list that is not in the anchor's own statement or paragraph."""
    is_far = start - end > LINES_APART * REACH
    return "none" if is_far or document.text.count("\n", end, start) > LINES_APART else "loose"


def _leaves_section(document: Document, headings: re.Pattern[str], end: int, start: int) -> bool:
    """Whether a heading comes between that is no part of the anchor's own section."""
    text = document.text
    if not (met := headings.findall(_FENCED.sub("", "x" + text[end:start]))):
        return False
    above = headings.findall(text, max(0, end - 10 * REACH), end + len(document.after(end)))
    own = above[-1] if above else ""
    within = own.partition(" ")[0] + "#" if own[:1] == "#" else own.strip("[]") + "."
    return not all(each.lstrip("[").startswith(within) for each in met)


def _in_prose(document: Document, end: int, start: int) -> AnchorScope:
    """An anchor covers its row, bullet or paragraph, and a block that the paragraph leads to."""
    head, between = document.before(end), document.text[end:start]
    if head.lstrip().startswith("|") and "\n" in between:
        return "firm" if re.match(r".*\n\s*\|[ :]*--", between) else "none"
    if (bullet := re.match(r"\s*[-*+] ", head)) and f"\n{bullet[0]}" in between:
        return "none"
    if own := _UNDERLINE.match(between, between.find("\n")):
        return "none" if own[1] in _UNDERLINE.findall(between, own.end()) else "firm"
    paragraph, *others = re.split(r"\n\s*\n", between)
    is_own = not others or (len(others) == 1 and not paragraph.rstrip().endswith("."))
    # As in "Linux: none" above "Windows: gfx1100".
    is_labelled = re.match(r"(?s): *\w.*\n[\w ]+:\W*$", head[-1:].strip() + between[-REACH:])
    is_own &= not is_labelled and not _UNDERLINE.search(between)
    return "firm" if is_own else _nearby(document, end, start)


def _lines(document: Document, offset: int, start: int) -> Iterator[tuple[int, str]]:
    """The lines of code below that of `offset`, each with its offset. The last ends at `start`."""
    text = document.text
    while offset := text.find("\n", offset, start) + 1:
        if (end := text.find("\n", offset, start)) < 0:
            yield offset, text[offset:start]
            return
        code = code_in(document, text[offset:end])
        if code.strip() and not document.in_block_comment(offset + _indent(code)):
            yield offset, code


def _next_code(document: Document, offset: int, start: int) -> int | None:
    """Where the statement below a comment starts. None if that is on the list's own line."""
    at, line = next(_lines(document, offset, start), (start, ""))
    return at + _indent(line) if at + len(line) < start else None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _open_brackets(line: str) -> int:
    depth = 0
    for each in re.findall(r"[()\[\]{}]", without_strings(line)):
        depth = max(0, depth + (1 if each in "([{" else -1))
    return depth


def _position(document: Document, end: int, start: int, names_value: bool) -> _Position:
    """A statement goes on through its brackets, its continued lines and its indented block."""
    head, line_end = document.before(end), document.text.find("\n", end, start)
    first = code_in(document, head + document.text[end : start if line_end < 0 else line_end])
    first = first[len(head) :]
    if (quote := document.open_quote(end)) is not None:  # the rest of that string is read as code
        first = first.replace(head[quote], "", 1)
    statement = _Statement(document, head, code_in(document, head + document.after(end)).rstrip())
    statement.read(first)
    for _, line in _lines(document, end, start):
        if statement.position == "outside" or (names_value and statement.position == "beside"):
            break
        statement.start_line(line)
        statement.read(line)
    is_past = names_value and statement.has_left_value and statement.position == "inside"
    return "beside" if is_past else statement.position


class _Statement:
    """Follows the code from an anchor. `head` is its line up to its end, and `line` all of it."""

    def __init__(self, document: Document, head: str, line: str) -> None:
        self.position: _Position = "inside"
        self.has_left_value = False  # that the anchor is the name of
        self._language, self._line, self._previous = document.language, line, line
        self._depth = 0  # of brackets, from the anchor's
        self._own = _open_brackets(head)
        self._in_string = False
        self._is_assignment = bool(_ASSIGNMENT.match(line))
        dashes = self._language == "yaml" and re.match(r"\s*(- +)+(?=\S+:(\s|$))", line)
        self._indent = dashes.end() if dashes else _indent(line)
        # In a shell `A=native` is one word, but in a makefile a value takes the whole line.
        is_word = re.match(r"[\w-]+=|=", line[len(head) - 1 :]) and not head.endswith(" =")
        is_shell = self._language in ("shell", "docker")
        ends_at_space = is_word and (is_shell or not re.fullmatch(r"[\w-]+=?", head))
        self._value_ends = {";", " ", "\t"} if ends_at_space else {";"}
        is_key = _IS_KEY.match(line, len(head))
        if not self._own or is_key or _BEFORE_VALUE.search(head[-3:].rstrip("([{")):
            self._value_ends.add("key")
        if self._language == "cmake" and "CACHE" not in head:
            self._value_ends.add("CACHE")  # the text after it describes the value

    def read(self, line: str) -> None:
        code = "" if self._in_string else without_strings(line)
        if code.count('"') % 2:  # the list, or the next line, is in the string that opens here
            code = code[: code.rindex('"')]
        if self._language in ("shell", "cmake"):
            self._in_string ^= without_strings(line).count('"') % 2 == 1
        else:
            self._in_string ^= (line.count('"""') + line.count("'" * 3)) % 2 == 1
        for token in _TOKEN.finditer(re.split(r"(?<!\w)'", code)[0]):
            mark = token[0]
            self._depth += (mark in ("(", "[", "{")) - (mark in (")", "]", "}"))
            if self._depth < 0 and (mark == "}" or (mark[0] == "," and not self._is_open)):
                self.position = "outside"
            if self._depth < 0:  # what follows the anchor's own brackets may be their body
                self.has_left_value |= self._language == "cmake" and self._is_assignment
                self._value_ends.clear()
            if self._depth == 0 and ("key" if token["key"] else mark) in self._value_ends:
                self.has_left_value = True

    def start_line(self, line: str) -> None:
        is_continued, indent = self._is_continued(line), _indent(line)
        self._previous = line.rstrip()
        # An assignment has no block, however the next statement is indented.
        has_block = not (self._is_assignment and re.match(r"\s*\w", line))
        if not is_continued and not (has_block and indent > self._indent):
            self.position = "beside" if indent >= self._indent else "outside"

    @property
    def _is_open(self) -> bool:
        return self._depth + self._own > 0

    def _is_continued(self, line: str) -> bool:
        previous = self._previous
        if self._language == "yaml":
            is_entry = _indent(line) == self._indent and line.lstrip().startswith("- ")
            return is_entry and self._line.endswith(":")
        if self._in_string or self._is_open:
            return True
        if _GOES_ON.search(previous[-5:]):
            return not previous.endswith("=") or self._language in ("c", "braces")
        return self._language in ("c", "braces", "shell") and line.lstrip().startswith("{")
