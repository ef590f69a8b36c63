"""Which runs of a file are lists, and what the text round each says about its purpose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameRun
from gfxctl.lists.text.tokens import NameToken
from gfxctl.target import is_processor

# build: what gets compiled. condition: a test of the GPU's name. table: one entry a line, each
# with a value of its own. pattern: a glob or regular expression. prose: docs and messages.
ListKind = Literal["build", "collection", "condition", "table", "pattern", "prose"]

_BUILD_VARIABLE = re.compile(
    r"(?i)(?:gpu|hip|rocm|offload|gfx|hcc|docker|amd)[\w-]{0,12}?(?:arch|target)|^(arch|target)s$"
)
# These hand their value to clang as it is.
_COMPILER_VARIABLE = re.compile(
    r"(?i)GPU.TARGETS|HIP_ARCHITECTURES|ROCM\w*_ARCH|offload-arch|amdgpu-target"
)
_CHOICES = re.compile(r"(?i)support|allow|known|valid|avail|choices|options|(?:\b|_)all(?:\b|_)")
_EXCLUSIONS = re.compile(
    r"(?i)unsupported|exclu|skip|disable|deny|block|broken|remove|deprecat|legacy|(?:\b|_)not?_"
)
_LABEL = re.compile(
    r"(?:\b(?:set\s*\(|SET\s*\(|list\s*\(\s*APPEND)|#\s*define\s|\bENV\s)\s*(\w+)"
    r"|(?<![\w-])-{0,2}(?:(?<=-)D)?([A-Za-z_][\w-]*)(?:\[\w*\])?[\"']?"
    r"(?:: [\w\[\], .]+)?\s*(?:[?+:]?=(?![=~])|:(?![:\w]))"
)
_TEST = re.compile(r"(?:\bin|MATCHES|=~|startswith|IN_LIST)\s*[(\[{\"'^]*$")
_MESSAGE = re.compile(r"(?i)(?:(?<![\w-])[a-z]{2,}[,.:]? ){3}|^[\"'](Use|Set|Please|Try) ")
_EXAMPLE = re.compile(
    r"(?i)\be\.g\b|\b(for example|such as)\b|\bexamples?:|^\s*(description|name):|^\s*echo \" "
)
_OS = re.compile(r"(?i)(windows|win32|win64|msvc)|linux|ubuntu")
_OS_OR_ELSE = ("win", "msvc", "linux", "ubuntu", "else")
_FORM_KEYS = ("default", "description", "type", "required")  # of a CI input, below its name
_BELOW_LABEL = re.compile(rf"""\s*([-\[({{]|["'].*,|({"|".join(_FORM_KEYS)}):.*|)\s*""")
_LOGICAL_OPERATORS = ("||", "&&", "and", "or", "AND", "OR", "-o", "-or", "|", "\\|")
_OTHER_ENTRY = re.compile(r"""\s*(\w+: )?["'][^"']*["'],\s*""")
_CLASS = re.compile(r"\[((?:[0-9a-f]|[0-9]-[0-9]){1,12})\]")
_ADDS = re.compile(r"\+=|APPEND|\b(append|extend|push_back|add|update)\(")
_LATER_STEP = re.compile(r"\s*(\}\s*|#\s*)?(elif|else ?if|case)\b")
_COMPARED = re.compile(
    r"(?:[=!]=|\" =|-eq|STREQUAL|MATCHES|\bcase|\bin [(\[]|(?:with|Prefix|find)\(.*) *$"
)
_COMPARED_AFTER = re.compile(r" (?:not )?in ")
_HINT_LINES = 25


@dataclass(frozen=True, eq=False)
class WrittenList:
    document: Document
    items: tuple[NameToken, ...]
    kind: ListKind
    label: str = ""  # the variable, key or macro that holds it
    run: NameRun | None = None  # None if `sync` cannot write it

    @cached_property
    def line(self) -> int:
        """Where it opens, which for an array may be above its first entry."""
        document, start = self.document, self.items[0].start
        line = document.line(start)
        if not document.before(start).strip() or self.kind == "table":
            for above in range(line - 1, max(line - 6, 0), -1):
                code = document.without_comment(document.lines(above, above).rstrip()).rstrip()
                if code and not (_OTHER_ENTRY.fullmatch(code) and "gfx" not in code):
                    return above if code.endswith(("[", "(", "{")) else line
        return line

    @cached_property
    def last_line(self) -> int:
        return self.document.line(self.items[-1].end)

    @property
    def goes_to_compiler(self) -> bool:
        return self.is_one_value and bool(_COMPILER_VARIABLE.search(self.label))

    @property
    def is_one_value(self) -> bool:
        """Whether one build gets it all. An array's entries may each be a job or a choice."""
        run = self.run
        if self.kind != "build" or not (run and run.delimiter) or self.document.language == "cmake":
            return self.kind == "build"
        earlier = self.document.code_before(run.start)
        return not (self.items[0].wrap or run.lead.startswith("- ") or earlier.endswith("["))

    @property
    def is_example(self) -> bool:
        return bool(_EXAMPLE.search(self.document.before(self.items[0].start)[-80:]))

    @property
    def is_projects_own(self) -> bool:
        """Whether it seems to hold all the GPUs that the project builds for or accepts."""
        return self.kind in ("build", "table") or bool(_CHOICES.search(self.label))

    @property
    def is_named_as_build(self) -> bool:
        return bool(_BUILD_VARIABLE.search(self.label))

    @cached_property
    def is_exclusion(self) -> bool:
        """Its name says so, or that of the mapping that it is in."""
        *above, own = self.document.lines(self.line - 12, self.line).rstrip("\n").split("\n")
        indent = len(own) - len(own.lstrip())
        outer = next((line for line in reversed(above) if line[:indent].strip()), "")
        key = re.match(r"""\s*["']?([\w-]+)["']?\s*(: *\{?|= *\{)\s*$""", outer)
        names = f"{self.label} {key[1] if key else ''}"
        return "REMOVE_ITEM" in own or bool(_EXCLUSIONS.search(names))

    @cached_property
    def extends(self) -> bool:
        """Whether it adds to what its variable holds already."""
        before = self.document.before(self.items[0].start)
        again = re.search(r"""\$[{(]?(?:env:)?(\w+)[})]?[;, "']*$""", before)
        return bool(_ADDS.search(before) or (again and again[1] == self.label))

    @cached_property
    def on_windows(self) -> bool:
        """Whether it is in a Windows script, or the last system named above it is Windows."""
        document = self.document
        if document.inner.endswith((".bat", ".cmd", ".ps1")):
            return True
        lines = document.lines(self.line - _HINT_LINES, self.line).lower().split("\n")
        code = (document.without_comment(e) for e in lines if any(map(e.__contains__, _OS_OR_ELSE)))
        of_one_os = (line for line in code if len({*map(bool, _OS.findall(line))}) < 2)
        text = "\n".join((document.inner, *of_one_os))
        if not (named := _OS.findall(text)):
            return False
        tested = re.search(r"(?m)^(\s*)if\b.*(?i:linux|windows|win32)", text)
        otherwise = tested and re.search(rf"(?m)^{tested[1]}else\b", text[tested.end() :])
        return "linux" in tested[0].lower() if tested and otherwise else bool(named[-1])


def find_lists(document: Document, runs: Sequence[NameRun]) -> list[WrittenList]:
    """The lists among runs that are outside comments."""
    runs = [NameRun(run.items[:1], None) if _is_record(document, run) else run for run in runs]
    lone = [run.items[0] for run in runs if len(run.items) == 1]
    found = list(_tables(document, lone))
    in_tables = {item for table in found for item in table.items}
    steps = [bool(_LATER_STEP.match(document.before(run.start))) for run in runs]
    for run, is_step, leads_to_step in zip(runs, steps, [*steps[1:], False], strict=False):
        if run.items[0] in in_tables:
            continue
        if listing := _listing(document, run):
            found.append(listing)
        elif (is_step or leads_to_step) and is_name_test(document, run.items[0]):
            found.append(WrittenList(document, run.items, "condition"))
    return sorted(found, key=lambda listing: listing.items[0].start)


def is_name_test(document: Document, item: NameToken) -> bool:
    """Whether a name that stands alone is compared with the GPU's."""
    if document.language == "prose":
        return False
    before, after = document.before(item.start)[-40:], document.text[item.end : item.end + 9]
    return bool(item.wrap == "__" or _COMPARED.search(before) or _COMPARED_AFTER.match(after))


def _is_record(document: Document, run: NameRun) -> bool:
    """Whether two names are the first fields of a table's row, as a target and its alias are."""
    if len(run.items) != 2 or not run.items[0].wrap or document.language == "prose":
        return False
    opener, after = document.before(run.start), document.after(run.end)
    if not re.fullmatch(r"\s*[({\[] ?", opener):
        return False
    line = document.line(run.start)
    neighbours = (document.lines(each, each) for each in (line - 1, line + 1) if each)
    among_rows = re.match(r" ?[)}\]]", after) and any(n.startswith(opener) for n in neighbours)
    return bool(among_rows or re.match(r", *\w", after))


def _spelt_by_class(document: Document, item: NameToken) -> list[str]:
    """The names that a class such as the one in gfx94[012] makes. `0-9` only makes a prefix."""
    if item.wrap or not (letters := _CLASS.match(document.text, item.end)) or "0-9" in letters[1]:
        return []
    ranges = [(each[0], each[-1]) for each in re.findall(r".-.|.", letters[1])]
    return [item.name + c for c in "0123456789abcdef" if any(a <= c <= b for a, b in ranges)]


def _listing(document: Document, run: NameRun) -> WrittenList | None:
    first = run.items[0]
    if len(names := _spelt_by_class(document, first)) > 1 and all(map(is_processor, names)):
        return WrittenList(document, tuple(first._replace(name=name) for name in names), "pattern")
    before = document.before(run.start)
    if len(run.items) == 1 and not _may_be_list_of_one(document, first, before):
        return None
    label = _label(document, run)
    listing = WrittenList(document, run.items, _kind(document, run, before, label), label, run)
    if len(run.items) == 1:
        return listing if _is_list_of_one(listing, before) else None
    if len(run.items) > len({item.id for item in run.items}) and _is_column(document, run):
        return WrittenList(document, run.items, "table", label)
    return listing


def _is_list_of_one(listing: WrittenList, before: str) -> bool:
    document, item = listing.document, listing.items[0]
    if listing.kind == "build":
        is_default = listing.is_named_as_build and not document.is_test
        return is_default or (not before.endswith("=") and listing.extends)
    if listing.kind == "collection":
        return bool(listing.label) and _in_brackets(document, item)
    return listing.kind == "condition" and bool(listing.label) and item.wrap == "__"


def _is_column(document: Document, run: NameRun) -> bool:
    """Whether it runs parallel to the line above, entry for entry, and so may repeat itself."""
    line = document.line(run.start)
    above, own = (document.lines(number, number).split() for number in (line - 1, line))
    same_shape = len(above) == len(own) > len(run.items) and above[0] == own[0]
    return line > 1 and same_shape and "gfx" not in " ".join(above)


def _may_be_list_of_one(document: Document, item: NameToken, before: str) -> bool:
    """A quick test, since nearly every name that stands alone is a comparison or a mention."""
    if document.language == "prose" or re.search(r"([=!]=\s*|\w[-/])$", before[-6:]):
        return False
    return bool(item.wrap) or document.language not in ("python", "c", "braces")


def _in_brackets(document: Document, item: NameToken) -> bool:
    earlier, later = document.code_before(item.start), document.text[item.end : item.end + 80]
    if re.search(r"[\w\])]\[$", earlier[-2:]):  # an index
        return False
    if document.language == "c" and not document.before(item.start).strip():
        # A piece of an array that #if lines cut up.
        above = document.text[max(0, item.start - 200) : item.start]
        if re.match(r",?\s*#", later) or re.search(r"\n\s*#.*\s*$", above):
            return earlier.endswith(("{", ","))
    closing = r"(: *(\{\}|true))?\s*,?\s*[\]}]" if earlier[-1:] != "(" else r",\s*\)"
    return earlier.endswith(("[", "{", "(")) and re.match(closing, later) is not None


def _label(document: Document, run: NameRun) -> str:
    if run.is_macros:
        rest = document.text[run.end : run.end + 200]
        joined = re.sub(r"\\\r?\n", "", document.text[max(0, run.start - 400) : run.start])
        own = re.match(r"\s*#\s*define\s+(\w+)", joined.rpartition("\n")[2])
        named = own or re.match(r"[^\n]*\n\s*#\s*define\s+(\w+)", rest)
        return named[1] if named else ""
    lines = document.code_before(run.start)[-300:].split("\n")
    for line in reversed(lines):
        labels = [one or other for one, other in _LABEL.findall(line)]
        labels += re.findall(r"(?:getenv|environ\.get|Getenv)\(\s*[\"'](\w+)", line)
        labels = [label for label in labels if label not in _FORM_KEYS]
        if labels:
            return str(labels[-1])
        # After a bracket, a bullet, another entry or a `default:`, the name is further up.
        if not _BELOW_LABEL.fullmatch(line):
            break
    return ""


def _kind(document: Document, run: NameRun, before: str, label: str) -> ListKind:
    if document.language == "prose" or run.operator == "/":
        return "prose"
    if run.is_macros or run.operator in _LOGICAL_OPERATORS:
        return "condition"
    spaced = " " in document.text[run.start : run.end] and not run.items[0].wrap
    if _EXAMPLE.search(before) or _is_in_message(document, run, before, spaced):
        return "prose"
    if _TEST.search(document.code_before(run.start)[-40:]) or "case" in run.lead:
        return "build" if re.search(r"\bfor \w+ in $", before) else "condition"
    return _kind_of_value(document, run, label, spaced)


def _is_in_message(document: Document, run: NameRun, before: str, spaced: bool) -> bool:
    if (quote := document.open_quote(run.start)) is None:
        return False
    if _MESSAGE.search(words := before[quote:]) and " -D" not in words:
        return True
    return words.count(" ") > 1 and words.endswith(" ") and run.operator in (",", ";") and spaced


def _kind_of_value(document: Document, run: NameRun, label: str, spaced: bool) -> ListKind:
    """For a run that is neither a test nor in a sentence. Mostly its label decides."""
    if _CHOICES.search(label) or _EXCLUSIONS.search(label):
        return "collection"
    if _COMPILER_VARIABLE.search(label) or run.operator == ";":
        return "build"
    if document.language not in ("python", "c", "braces") or document.path.endswith("json"):
        return "build" if label or run.lead or not spaced else "prose"
    if not run.items[0].wrap and len(run.items) > 1 and _BUILD_VARIABLE.search(label):
        return "build"  # one string holds them all
    return "collection" if run.items[0].wrap or label else "prose"


def _tables(document: Document, lone: Sequence[NameToken]) -> Iterator[WrittenList]:
    """Three or more lines in a row that differ, up to their one name, only in numbers."""
    prose = document.language == "prose"
    rows = [item for item in lone if item.wrap in ('"', "'") or prose]
    if len(rows) < 3:
        return
    shaped = [
        (re.sub(r"\s+|(0x)?[0-9][0-9a-fA-F]*", "", document.before(i.start)), i) for i in rows
    ]
    for shape, group in groupby(shaped, key=lambda pair: pair[0]):
        if (re.search(r"\w", shape) and shape != "case") or (prose and "|" not in shape):
            continue
        blocks: list[list[NameToken]] = []
        for _, item in group:
            if not blocks or document.text.count("\n", blocks[-1][-1].end, item.start) > 2:
                blocks.append([])
            blocks[-1].append(item)
        for block in blocks:
            if len({item.name for item in block}) >= 3:
                start = block[0].start - len(document.before(block[0].start))
                label = _label(document, NameRun((block[0]._replace(start=start),), None))
                yield WrittenList(document, tuple(block), "prose" if prose else "table", label)
