"""Why a run must not be written. Each rule is a function that gives the end of a sentence."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property

from gfxctl.lists.editing.styles import is_bound_tighter
from gfxctl.lists.text.brackets import Bracket, code_after, enclosing
from gfxctl.lists.text.document import REACH, Document
from gfxctl.lists.text.runs import LONGEST_RUN, Delimiter, NameRun, is_conjunction
from gfxctl.target import is_processor

# As in A[2] = {, [2]string{, std::array<T, 2> a{ and a: [&str; 2] = [.
_SIZED = re.compile(
    r"\w[\s*&]+[\w:]+\s*(\[\w*\])?\[\s*\w[^\]]*\]\s*=?\s*$|(?<!map)\[\w+\][\w.]+$"
    r"|\barray<[^;]*,[^;]*>[\w\s=({]*$|;\s*\w+\]\s*=\s*&?$"
)
_UNPACKED = re.compile(r"(?m)^\s*\(?\w+(, *\w+)+\)? *= *[(\[]?$")
_BINDS_RIGHT = re.compile(r"([+%*/?.]|\b(else|or|and|not))$")
_BINDS_LEFT = re.compile(r"[+%*/?\[\"']|\.\w|(if|or|and|for)\b")
_WORD_BEFORE = re.compile(r"(\w[-/.+]|[})*])$")
_WORD_AFTER = re.compile(r"[$*?{\[%]|:[$\w{]|\.[*+]|[-/+][$\w{]")


def obstacle(document: Document, run: NameRun, families: Collection[str]) -> str | None:
    """Why the run cannot be written, whatever it is to hold."""
    for item in run.items:
        if item.wrap == "__" and item.upper:
            return f"it tests __{item.name.upper()}__, which stands for many targets"
        if not is_processor(item.name) and item.name not in families:
            return f"{item.name} is not a whole target's name"
    if not run.delimiter:
        return None
    if len(run.items) > LONGEST_RUN:
        return f"it has more than {LONGEST_RUN} entries"
    tail, operator, lead = run.delimiter
    if operator.lower() in ("||", "or", "&&", "and"):
        is_or = operator.lower() in ("||", "or")
        if is_bound_tighter(document, run.start - len(lead), run.end + len(tail), is_or):
            return "an `and` or a `not` applies to just one of its tests"
    return _layout_obstacle(document, run)


def _layout_obstacle(document: Document, run: NameRun) -> str | None:
    if run.lead.startswith(("- ", "* ")):
        below = document.text[run.end : run.end + REACH].split("\n")[1:]
        code = next(filter(document.has_code, below), "")
        if len(code) - len(code.lstrip()) > len(document.before(run.start)) - len(run.lead):
            return "its last entry goes on in the lines below"
    is_row = document.language == "prose" and document.before(run.start).lstrip().startswith("|")
    if is_row and run.operator == "|":
        return "its targets are cells of a table"
    is_code = document.language in ("python", "c") and not document.in_comment(run.start)
    if is_code and run.delimiter == Delimiter() and run.items[0].wrap in ('"', "'"):
        return "its strings have no commas between them, and so are one string"
    lines = document.text[run.start : run.end].split("\n")
    is_long = max(len(document.before(run.start)), len(document.after(run.end))) >= REACH
    if is_long and any("gfx" not in line.lower() for line in lines[1:-1]):
        return "it has remarks between its lines, and one of those lines is very long"
    return None


class ProposedEdit:
    """A run, and the ids that it would have afterwards in their new order.

    With `in_string`, the run is one target, and the others would join it within its quotes.
    """

    def __init__(self, document: Document, run: NameRun, ids: list[str], in_string: bool) -> None:
        self._in_string = in_string
        self.document, self.run, self.ids = document, run, ids
        self.tail, self.operator, self.lead = run.delimiter or Delimiter()
        held = {item.id for item in run.items}
        self.added = [each for each in ids if each not in held]
        self.is_resized = len(ids) != len(run.items)
        self.start, self.end = run.start - len(self.lead), run.end + len(self.tail)
        self.is_prose = document.language == "prose" or document.in_comment(run.start)

    @cached_property
    def are_values(self) -> bool:
        """Whether commas part the entries as expressions, and not within one string."""
        if self.is_prose or self._in_string or (self.run.delimiter and self.operator != ","):
            return False
        is_literal = self.run.items[0].wrap in ('"', "'") or re.search("[\"']", self.lead)
        return bool(is_literal or self.are_identifiers)

    @cached_property
    def are_identifiers(self) -> bool:
        """As in `case gfx90a:` and `Arch.gfx90a`."""
        document, run = self.document, self.run
        if run.items[0].wrap or not all(item.id.isalnum() for item in run.items):
            return False
        is_member = document.language == "python" and document.before(run.start).endswith(".")
        is_code = not self.is_prose and document.open_quote(run.start) is None
        return is_code and (is_member or document.language in ("c", "braces"))

    @cached_property
    def bracket(self) -> Bracket | None:
        return enclosing(self.document, self.start) if self.are_values else None

    def harm(self) -> str | None:
        """Why the result would be wrong."""
        return next(filter(None, (rule(self) for rule in _HARMS)), None)

    def doubt(self) -> str | None:
        """Why the result may be wrong, though the file alone cannot show it."""
        bracket = self.bracket
        if not bracket or not self.is_resized:
            return None
        if _is_enum(bracket):
            return "it is an enum, whose other members get other numbers"
        if bracket.is_applied and bracket.character == "(":
            return "its targets are the arguments of a call, which may take just that many"
        is_entry = re.search(r"([\[{]|[)\]}],)\s*$", bracket.heading) and not bracket.is_applied
        outer = enclosing(self.document, bracket.offset) if is_entry else None
        if outer and not outer.is_applied:
            return "it is a row of a table, which may need just that many entries"
        return None


def _is_enum(bracket: Bracket | None) -> bool:
    return bool(bracket and re.search(r"\benum\b[^;{}()]*$", bracket.heading))


def _fixed_size(change: ProposedEdit) -> str | None:
    document, bracket = change.document, change.bracket
    widest = max(len(item.id) for item in change.run.items)
    if bracket and document.language in ("c", "braces") and _SIZED.search(bracket.heading):
        is_width = re.search(r"\bchar\s+\w+\s*\[\w*\]\s*\[", bracket.heading)
        is_wider = bool(is_width) and any(len(each) > widest for each in change.added)
        is_counted = not re.search(r"\[\s*\]\s*\[", bracket.heading)
        if is_wider or (is_counted and change.is_resized):
            return "its array is declared with a fixed size"
    return None


def _tuple_type(change: ProposedEdit) -> str | None:
    """The length of a tuple is part of its type, and without a comma one value is no tuple."""
    bracket, path = change.bracket, change.document.path
    if not bracket or bracket.character != "(" or bracket.is_applied or not change.is_resized:
        return None
    is_typed = path.endswith((".rs", ".swift", ".cs"))
    is_harmed = is_typed or (path.endswith(".jl") and len(change.ids) == 1)
    return "it is a tuple, which would get another type" if is_harmed else None


def _unpacked(change: ProposedEdit) -> str | None:
    if change.document.language != "python" or not (change.are_values and change.is_resized):
        return None
    is_unpacked = _UNPACKED.search(change.document.code_before(change.start).rpartition("\n")[2])
    return "each of its targets is assigned to a name of its own" if is_unpacked else None


def _fixed_length(change: ProposedEdit) -> str | None:
    """As in strncmp(a, "gfx90a", 6) and a[:6] in ("gfx90a", "gfx942")."""
    test = change.lead + change.tail
    if change.bracket:
        test += "".join(re.findall(r"\S+ (?:not )?in $", change.bracket.heading))
    for number in re.findall(r"[:,] ?([5-9]|1\d) ?[\]),}]", test):
        if odd := [each for each in change.added if len(each) != int(number)]:
            return f"it compares {number} characters, and {odd[0]} has {len(odd[0])}"
    return None


def _no_identifier(change: ProposedEdit) -> str | None:
    odd = [each for each in change.added if not each.isalnum()] if change.are_identifiers else []
    return f"its targets are identifiers, and {odd[0]} cannot be one" if odd else None


def _undeclared(change: ProposedEdit) -> str | None:
    """A new identifier must be declared, unless an enum or a macro like X(gfx90a) declares it."""
    if not change.added or not change.are_identifiers or _is_enum(change.bracket):
        return None
    before = change.document.before(change.run.start)
    if re.search(r"\b[A-Z][A-Z_0-9]*\($", before):
        return None
    owner = "".join(re.findall(r"(\w+)(?:::|\.)$", before))
    declaration = rf"class {owner}\b.*:((?:\s*\n[ \t].*)+)"
    if change.document.language != "python":
        declaration = rf"enum\b[^;{{}}()]*?\b{owner}\b[^;{{}}()]*\{{([^}}]*)"
    members = " ".join(re.findall(declaration, change.document.text))
    declared = re.findall(r"(?m)(?:^|,)\s*(\w+)\s*(?:[=,]|$)", members)
    for each in change.added:
        if (name := each.upper() if change.run.items[0].upper else each) not in declared:
            return f"its targets are identifiers, and the file does not declare {name} as one"
    return None


def _repeated_case(change: ProposedEdit) -> str | None:
    """Compilers refuse a switch that has one label twice."""
    document, text = change.document, change.document.text
    if document.language not in ("c", "braces") or not change.added:
        return None
    if not re.search(r"\bcase\s[^;{}]*$", document.before(change.run.start)):
        return None
    start = max(0, text.rfind("switch", max(0, change.start - 50 * REACH), change.start))
    indent = re.sub(r"\S.*", "", document.before(start))
    body = text[start : change.end + 50 * REACH].partition(f"\n{indent}}}")[0]
    labels = re.findall(r"\w+", " ".join(re.findall(r"\bcase\s((?:[^:]|::)*)", body)).lower())
    taken = [each for each in change.added if each in labels]
    return f"another case of its switch has {taken[0]}" if taken else None


def _suffix_in_pattern(change: ProposedEdit) -> str | None:
    is_pattern = change.operator.endswith("|") and change.operator != "||"
    odd = [each for each in change.added if "+" in each and is_pattern and not change.is_prose]
    return f"it is a pattern, where the + of {odd[0]} may not stand for itself" if odd else None


def _no_longer_array(change: ProposedEdit) -> str | None:
    """In PowerShell and Ruby, commas alone make an array."""
    if len(change.ids) == 1 and change.document.path.endswith((".ps1", ".psm1", ".rb")):
        bracket = change.bracket
        is_array = bracket and (bracket.character == "[" or bracket.heading.endswith("@"))
        if change.run.delimiter and change.are_values and not is_array:
            return "one string alone would no longer be an array"
    return None


def _bound_first(change: ProposedEdit) -> str | None:
    """As in `prefix + "gfx90a", "gfx942"` and `dist-gfx90a;gfx942`."""
    document, first = change.document, change.run.items[0]
    if change.ids[0] == first.id or change.is_prose:
        return None
    if change.are_values:
        earlier = document.code_before(change.start)[-8:]
        bound = not earlier.endswith("*/") and _BINDS_RIGHT.search(earlier)
    else:
        is_plain = not first.wrap and not change.lead
        bound = is_plain and _WORD_BEFORE.search(document.before(change.start)[-2:])
    return f"the text before {first.shown} belongs to that entry alone" if bound else None


def _bound_last(change: ProposedEdit) -> str | None:
    """As in `"gfx90a", "gfx942" + suffix`, `gfx90a;gfx942:${MODE}` and `gfx90a, gfx942 (MI300)`."""
    document, (*others, last) = change.document, change.run.items
    if change.ids[-1] == last.id:
        return None
    after = document.after(change.end)
    gap = document.text[others[-1].end : last.start] if others else ""
    bound: object
    if change.is_prose:
        is_bullet = change.lead in ("- ", "* ")
        has_remark = re.match(r".*\w" if is_bullet else r" ?[(\[*]", after)
        bound = has_remark or ("\n" in gap and is_conjunction(gap))
    elif change.are_values:
        has_comment = re.match(r",? */\*.*?\*/ *[^\s/]", after)
        bound = has_comment or _BINDS_LEFT.match(code_after(document, change.end))
    elif last.wrap in ('"', "'"):
        bound = re.match(r"\.\w|\[| *[+%] ", after)
    else:
        bound = not last.wrap and not change.tail and _WORD_AFTER.match(after)
    return f"the text next to {last.shown} may belong to that entry alone" if bound else None


_HARMS = (
    *(_fixed_size, _unpacked, _fixed_length, _no_identifier, _undeclared, _repeated_case),
    *(_tuple_type, _suffix_in_pattern, _no_longer_array, _bound_first, _bound_last),
)
