"""How to write more targets beside a name that stands alone, as far as its text shows."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.consumers import PLACEHOLDER, load_consumer
from gfxctl.lists.text.brackets import code_after, enclosing
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.tokens import NameToken

_FLAG = re.compile(r"""(["']?)(--(?:offload-arch|amdgpu-target|cuda-gpu-arch)=)$""")
_SET_VALUE = r": *(?:(?:struct\{\})?\{\}|[Tt]rue)"
_EQUALS = re.compile(r"([=!]=|STREQUAL|\bcase|\b(el)?if\b.*\s=)\s*$")
_MATCHES = re.compile(r"(=~|\bin|MATCHES)\s*$")
_IS_COMPARED = re.compile(r"\s*([=!]=|(not )?in\b|IN_LIST|STREQUAL)")
# What leads up to a string that is some setting's whole value.
_ASSIGNS = re.compile(
    r"(?i)([=:]|= \(|\bor|\|\||\breturn|\s-[\w-]+|\b(ENV|define) \w+|(env|\.get|default)\([^(]*,)$"
)
# The name whose value follows, as in -DA:STRING=, ${A:-, set(A and getenv("A",.
_VARIABLE = re.compile(r"""(?:-D|\b)(\w+)(?::[A-Z]+)?["'}\]]*\s*(?:[:?]?=|:-?|,)?\s*\\?["']?$""")
_OPTION = re.compile(r"""(^|[\s"'])--?[\w-]+["']?,?(\s+-)?$""")
_ENTRY = r"(?:native|all|\$[{(]?\w+[})]?)"  # what lists hold besides targets


class ListStyle(NamedTuple):
    gap: str  # between two entries; it may hold one line break
    in_string: bool = False  # the entries share the quotes that the one has now
    quote: str = ""  # to put round them all, where a shell would split them
    guessed: bool = False
    is_known: bool = False  # the program that reads the list is known to take this gap


def style_at(document: Document, item: NameToken, separator: str | None = None) -> ListStyle | None:
    """None if the text says too little, or if the name is no list: a key, an index, an operand.

    `separator` is the config's. It decides wherever one value holds all the targets.
    """
    before, rest = document.before(item.start), document.after(item.end)
    after = document.without_comment(before + rest)[len(before) :].rstrip()
    if item.wrap == "__":
        return _of_macro(document, item, before)
    if flag := _FLAG.search(before):
        return _of_flag(document, item, flag, after, separator)
    if style := _of_entry(document, item, before, after):
        return style
    is_operand = _EQUALS.search(before) or _IS_COMPARED.match(after)
    if is_operand or (item.wrap in ('"', "'") and after.lstrip().startswith(":")):
        return None
    style = None if _MATCHES.search(before) else _of_value(document, item, before, after)
    if separator:
        quote = style.quote if style and separator != "," else ""
        return ListStyle(separator, in_string=True, quote=quote)
    variable = _VARIABLE.search(document.code_before(item.start)[-80:])
    if not style or not style.guessed or not variable or variable[1] not in _separators():
        return style
    known = _separators()[variable[1]]
    if document.language == "cmake" and known == " ":  # CMake's own property has xformers' name
        known = ";"
    quote = "" if known == "," else style.quote
    return ListStyle(known, style.in_string, quote, is_known=True) if known else None


@cache
def _separators() -> dict[str, str | None]:
    """By build variable. None for one that takes a single target."""
    catalog, found = Catalog(), {}
    for consumer in (load_consumer(catalog, name) for name in catalog.files("consumers")):
        for name, value in consumer.variables.items():
            for variable in re.findall(rf"(?:^|-D)(\w+)={PLACEHOLDER}", f"{name}={value}"):
                found[variable] = consumer.separator
    return found


def is_bound_tighter(document: Document, start: int, end: int, is_or: bool) -> bool:
    """Whether a `not`, or an `and` beside an `or`, takes hold of one end of this chain of tests."""
    earlier = document.code_before(start).rstrip("\\ \t\r\n")
    if re.search(r"(!|\bnot|\bNOT)$", earlier[-5:]):
        return True
    either = r"(&&|\band\b|\bAND\b)"
    later = code_after(document, end)
    return is_or and bool(re.search(f"{either}$", earlier[-5:]) or re.match(either, later))


def _of_macro(document: Document, item: NameToken, before: str) -> ListStyle | None:
    if not (test := re.search(r"(!\s*)?defined\s*(\(?)\s*$", before)):
        return None
    closer = ")" * len(test[2])
    if is_bound_tighter(document, item.start - len(test[0]), item.end + len(closer), not test[1]):
        return None
    return ListStyle(f"{closer} {'&&' if test[1] else '||'} {test[0]}")


def _of_flag(
    document: Document, item: NameToken, flag: re.Match[str], after: str, separator: str | None
) -> ListStyle:
    """clang takes the flag again, or commas within one."""
    quote, start = flag[1] if after.startswith(flag[1]) else "", item.start - len(flag[0])
    before = document.before(start)
    if separator == ",":
        return ListStyle(",")
    if document.language == "yaml" and before.strip() == "-" and after == quote:
        return ListStyle(f"{quote}\n{before}{flag[0]}", is_known=True)
    is_tuple = after.startswith(f"{quote},") and re.search(r"\W\($", document.code_before(start))
    if quote and (is_tuple or _in_array(document, start)) and document.language != "shell":
        gap = f",\n{before}" if not before.strip() and after == f"{quote}," else ", "
        return ListStyle(f"{quote}{gap}{flag[0]}", is_known=True)
    if quote and separator != " ":
        return ListStyle(",")  # the string may be one argument
    return ListStyle(f" {flag[2]}", is_known=not quote)


def _in_array(document: Document, offset: int) -> bool:
    """Whether an entry of an array or a tuple starts here, and no argument or index."""
    earlier = document.code_before(offset).rstrip("\\ \t\r\n")
    bracket = enclosing(document, offset) if earlier.endswith(("[", "{", ",", "@(")) else None
    return bracket is not None and not bracket.is_applied


def _of_entry(document: Document, item: NameToken, before: str, after: str) -> ListStyle | None:
    """As an entry of an array, on a line of its own or not."""
    earlier, later = document.code_before(item.start), code_after(document, item.end)
    if _OPTION.search(earlier[-80:]) and not before.strip("- \t"):
        return None  # it is an option's argument
    if re.fullmatch(r"\s*[-*+] +", before) and not after:
        return ListStyle(f"\n{before}")
    array = _array_round(document, item, earlier, after, later)
    if not before.strip() and (tail := re.fullmatch(rf"({_SET_VALUE})?(,?)\s*\\?", after)):
        gap = array.gap_between_lines(item, earlier, tail[1] or "", before)
    else:
        gap = array.gap_in_line(item, earlier, later)
    if not gap:
        return None
    others = _company(document, item, earlier, later) if array.is_tuple or array.is_open else ""
    # Beside a number or an option it is a field of a record, such as ("gfx90a", 104).
    is_field = re.search(r"""(^|,)\s*(\d|["']-)""", others)
    return None if is_field else ListStyle(gap, guessed=bool(others))


class _Array(NamedTuple):
    """What the text round a lone name shows of an array that holds it."""

    is_open: bool  # an array's bracket or comma stands before the name
    is_tuple: bool  # of this one name
    has_no_commas: bool  # as in a shell and in Nix

    def gap_between_lines(self, item: NameToken, earlier: str, value: str, indent: str) -> str:
        comma = "," if self.is_tuple or (self.is_open and not self.has_no_commas) else ""
        continued = " \\" if earlier.endswith("\\") else ""
        is_entry = comma or self.has_no_commas or not item.wrap
        return f"{value}{comma}{continued}\n{indent}" if is_entry else ""

    def gap_in_line(self, item: NameToken, earlier: str, later: str) -> str:
        if self.has_no_commas:
            return " "
        if self.is_open and item.wrap and (tail := re.match(rf"({_SET_VALUE})\s*[,}}]", later)):
            return f"{tail[1]}, "
        is_entry = self.is_tuple or (self.is_open and re.match(r"[,\]})]", later))
        return ", " if is_entry and (item.wrap or earlier.endswith("[")) else ""


def _array_round(
    document: Document, item: NameToken, earlier: str, after: str, later: str
) -> _Array:
    is_open, is_python = _in_array(document, item.start), document.language == "python"
    if earlier.endswith("("):  # ("gfx90a",)
        is_line = not document.before(item.start).strip() and after == ","
        is_call = re.search(r"[\w)\]]\($", earlier[-2:])
        is_tuple = (is_line and not is_call) or bool(re.match(r",\s*\)", later))
    else:  # Python needs no brackets
        is_tuple = is_python and after == "," and not enclosing(document, item.start)
    in_nix = is_open and document.path.endswith(".nix")
    return _Array(is_open, is_tuple, in_nix or (earlier.endswith("=(") and not is_python))


def _company(document: Document, item: NameToken, earlier: str, later: str) -> str:
    """The entries on either side of a name, but for those that name GPUs too."""
    previous = re.search(r"""("[^"]*"|'[^']*'|[^\s,(\[{]+),$""", earlier[-100:].rstrip("\\ \n\r"))
    if later == ",":
        later += code_after(document, document.text.index(",", item.end) + 1)
    following = re.match(r""",\s*("[^"]*"|'[^']*'|[^\s,)\]}]+)""", later)
    entries = (each[1] for each in (previous, following) if each)
    return ",".join(each for each in entries if not re.match(r"\W?(gfx\d|native\b|all\b)", each))


def _of_value(document: Document, item: NameToken, before: str, after: str) -> ListStyle | None:
    """As one value that holds them all."""
    language, opened = document.language, document.open_quote(item.start)
    if not item.wrap and language != "prose":
        beside = re.search(rf"""[="']{_ENTRY}([;,])$""", before)
        beside = beside or re.match(f"([;,]){_ENTRY}", after)
        if beside and (opened is not None or language in ("docker", "make")):
            return ListStyle(beside[1], in_string=True)  # as in "native,gfx90a"
    if language == "cmake":
        return _of_cmake(document, item, before, opened is not None)
    if item.wrap in ('"', "'", '\\"'):
        earlier = document.code_before(item.start)[-200:]
        is_entry = earlier.endswith("(") and not code_after(document, item.end).startswith(")")
        is_value = _ASSIGNS.search(earlier) and not is_entry
        return ListStyle(";", in_string=True, guessed=True) if is_value else None
    if opened is not None and not item.wrap:
        # A string of several arguments is a command line, and a shell will read it again.
        is_argument = re.search(r" -[\w-]+=$", before[opened:])
        quote = {"'": '"', '"': "'"}[before[opened]] if is_argument else ""
        is_whole = before.endswith(("=", ":-"))
        return ListStyle(";", in_string=True, quote=quote, guessed=True) if is_whole else None
    return _of_unquoted(document, item, before, after)


def _of_unquoted(document: Document, item: NameToken, before: str, after: str) -> ListStyle | None:
    """As a value or a word that is in no string."""
    language = document.language
    if re.fullmatch(r"\s*- +[\w-]+: +|.*<li>", before) and not _has_more_keys(document, item):
        return None  # an entry of a sequence, whose neighbours would be entries too
    if re.match(r"\s*(ARG|ENV)\s", before) or (language == "yaml" and before.endswith(": ")):
        return ListStyle(";", guessed=True)
    if before.endswith("=") and language != "make":
        # In cmd's `set` and in an entry of `environment:`, quotes would become part of the value.
        if re.fullmatch(r"(?i)\s*(set|-) +\w+=", before) and not after:
            return ListStyle(";", guessed=True)
        is_shell = language in ("shell", "docker", "prose") or document.text.startswith("#!")
        if is_shell or re.search(r"(\s-[\w:-]+|\bexport \w+)=$", before) or after[:1] == " ":
            return ListStyle(";", quote='"', guessed=True)
    is_word = language == "prose" and _is_in_words(before, after)
    return ListStyle(", ", guessed=True) if is_word else None


def _is_in_words(before: str, after: str) -> bool:
    """Whether a name is a word of a sentence, and no part of a path, a command or a remark."""
    is_word = re.search(r"(^|[\s(|>])$", before) and re.match(r"$|[\s,)|<]|[.;!?](\s|$)", after)
    is_code = before.count("`") % 2 or re.search(r"(^|\s)--?\w[\w-]* +$", before)
    has_remark = re.match(r"\s*[(:]| [-\u2013\u2014] ", after) or re.fullmatch(r"\s*\d+\. ", before)
    return bool(is_word and not is_code and not has_remark)


def _has_more_keys(document: Document, item: NameToken) -> bool:
    indent = re.sub(r"\w.*", "", document.before(item.start))
    below = document.text[item.end : item.end + 200].partition("\n")[2]
    return document.language == "yaml" and below.startswith(" " * len(indent))


def _of_cmake(
    document: Document, item: NameToken, before: str, in_string: bool
) -> ListStyle | None:
    """A whole argument may become a list. Part of one, such as -DA=gfx90a, would be split."""
    if item.wrap or (in_string and before.endswith(":-")):
        return ListStyle(";", in_string=True, guessed=True)
    bracket = enclosing(document, item.start)
    if in_string or not before.endswith((" ", "\t")) or not bracket:
        return None
    if re.search(r"(?i)\b(set|list|foreach|set_property)\s*$", bracket.heading):
        return ListStyle(" ")
    return ListStyle(";", quote='"', guessed=True) if "PROPERTIES" in before else None
