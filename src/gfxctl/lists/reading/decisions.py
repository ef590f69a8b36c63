"""Every list, test and table row of a file as a decision that gives each GPU an answer."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import Complaint, LintCode, ListFinding, warning_on
from gfxctl.lists.reading.conditions import GpuCondition, condition
from gfxctl.lists.reading.listings import WrittenList
from gfxctl.lists.reading.mentions import Mention
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.outline import BlockOutline
from gfxctl.lists.text.runs import NameRun
from gfxctl.target import sort_key

_TEST = re.compile(
    r"(?i)\b(?:(?:el|else)?if|ifn?(?:def|eq)|case|when|while|assert\w*|defined|in|matches|strequal)\b"
    r"|[=!<>]=|=[>~]|&&|\|\||starts_?with|hasprefix|contains|(?:find|cmp|match|search|compile)\w*\("
    r"|\" = \"|\bgrep\b|\$\(f(?:ilter|indstring)|-like\b"
)
_STRING = re.compile(r'"[^"\n]*"')
_ON_VERSION = re.compile(r"(?i)(rocm|hip|clang)\w*?_?(ver|major)|version\w*(rocm|hip)")
# These limits keep the time for a minified file linear.
_LONGEST_CONDITION = 20_000  # characters
_MOST_TITLES = 20
_COMPARED = 50  # names on each side, to see whether a line starts a second list


@dataclass(eq=False)
class Decision:
    """One statement or list that speaks of GPUs, on the lines from `first` to `last`."""

    document: Document
    outline: BlockOutline
    first: int
    last: int
    in_comment: bool
    mentions: list[Mention] = field(default_factory=list)
    runs: list[NameRun] = field(default_factory=list)
    listing: WrittenList | None = None
    # Words such as RDNA3 or gfx11 in the name of its variable or macro. They test nothing.
    titles: list[Mention] = field(default_factory=list)
    by_line: Mapping[int, Sequence[Mention]] = field(default_factory=dict)  # of its file's code
    # Those that decide one thing together with it, itself included: a ladder, a table, a variable.
    group: list[Decision] = field(default_factory=list)

    @cached_property
    def code(self) -> str:
        return "\n".join(map(self.outline.code, range(self.first, self.last + 1)))

    @cached_property
    def is_test(self) -> bool:
        if self.is_prose or self.is_build:
            return False
        # An argument on a line of its own belongs to the call that opens above.
        above = self.outline.code(self.first - 1)
        code = above + self.code if above.endswith("(") else self.code
        # A string of several words is a message, in which "if" and "in" test nothing.
        return bool(_TEST.search(_STRING.sub(lambda m: "" if m[0].count(" ") > 2 else m[0], code)))

    @property
    def is_matching(self) -> bool:
        """Whether a prefix in it is matched against names, and is not just a family's label."""
        is_listed = any(run.delimiter for run in self.runs)
        return self.is_test or is_listed or bool(re.search(r"\d\*| [<>] ", self.code))

    @cached_property
    def is_row(self) -> bool:
        """Whether it is about one GPU or one family, as a table's row is."""
        return any(key.gpus == self.gpus for key in self.mentions)

    @property
    def is_build(self) -> bool:
        return bool(self.listing and self.listing.kind == "build")

    @property
    def is_exclusion(self) -> bool:
        return bool(self.listing and self.listing.is_exclusion)

    @property
    def line(self) -> int:
        """Where it opens, which for an array may be above its first entry."""
        return min(self.first, self.listing.line) if self.listing else self.first

    @property
    def is_prose(self) -> bool:
        return self.in_comment or self.document.language == "prose"

    @cached_property
    def condition(self) -> GpuCondition:
        start, end = self.document.offset(self.first), self.document.offset(self.last + 1)
        if not self.is_test or end - start > _LONGEST_CONDITION:
            return GpuCondition("test", mentions=tuple(self.mentions))
        # Blanks in place of comments keep the offsets.
        lines = self.document.text[start:end].split("\n")
        text = "\n".join(self.document.without_comment(line).ljust(len(line)) for line in lines)
        return condition(text, start, self.mentions)

    @cached_property
    def gpus(self) -> frozenset[str]:
        return frozenset().union(*(each.gpus for each in self.mentions))

    @cached_property
    def named(self) -> frozenset[str]:
        """The GPUs that it names one by one."""
        return frozenset().union(*(each.gpus for each in self.mentions if each.is_exact))

    @cached_property
    def end(self) -> int:
        """The last line of the block that it heads."""
        return self.last if self.is_prose else self.outline.block_end(self.first, self.last)

    @cached_property
    def headers(self) -> list[int]:
        """The lines that open the blocks round it."""
        lines, branch = list(self.outline.ancestors(self.first)), self.outline.branch(self.first)
        while branch:
            lines += {branch.first, branch.ladder} - {self.first}
            branch = branch.outer
        return sorted(lines, reverse=True)

    @cached_property
    def depends_on_version(self) -> bool:
        """Whether it applies only at some versions of ROCm or of the compiler."""
        outline = self.outline
        lines = {self.first, *self.headers, *map(outline.first_step, self.headers)}
        return any(_ON_VERSION.search(e) and _TEST.search(e) for e in map(outline.code, lines))

    def finding(self, code: LintCode, targets: Sequence[str], why: Complaint) -> ListFinding:
        return warning_on(self.document, (self.line, self.last), code, targets, why)

    def add_run(self, run: NameRun, listing: WrittenList | None) -> None:
        self.runs.append(run)
        self.listing = self.listing or listing
        if (last := self.document.line(run.end)) > self.last:
            self.last = last if self.in_comment else self.outline.statement(last)[1]

    def title_against(self, new: str, old: str) -> Mention | None:
        """A word in its name, or in the head of a block round it, that fits `old` and not `new`."""
        for mentions in (self.titles, *(self.by_line.get(line, ()) for line in self.headers)):
            title = next((each for each in mentions if old in each.gpus), None)
            if title and not any(new in each.gpus for each in mentions):
                return title
        return None

    def is_only_about(self, gpu: str) -> bool:
        return all(gpu in each.gpus for each in self.mentions)

    def tells_apart(self, one: str, other: str) -> bool:
        """Whether the two GPUs get different answers."""
        mentions = self.mentions
        if one in self.named and not self.is_test:
            # Beside a whole name, a family that is not in the same list only describes it.
            runs = [run for run in self.runs if any(item.name == one for item in run.items)]
            mentions = [
                m for m in mentions if m.is_exact or any(r.start <= m.start < r.end for r in runs)
            ]
        if one in self.named and not any(other in each.gpus for each in mentions):
            return True
        if all((one in each.gpus) == (other in each.gpus) for each in mentions):
            return False
        return self.condition.answer(one) != self.condition.answer(other)

    def extends(self, earlier: Decision) -> bool:
        """Whether it adds to the variable that the other sets."""
        one, other = self.listing, earlier.listing
        return bool(one and other and one.extends and one.label == other.label)

    def has_case_for(self, gpu: str, facts: Facts, unlike: str) -> bool:
        """Whether it or its group was written for that GPU, and not just for `unlike`."""
        return any(_is_meant_for(each, gpu, unlike, facts) for each in self.group[0].group_mentions)

    @cached_property
    def group_mentions(self) -> list[Mention]:
        found = {mention.meaning: mention for each in self.group for mention in each.mentions}
        return list(found.values())


def _is_meant_for(mention: Mention, gpu: str, unlike: str, facts: Facts) -> bool:
    if mention.form in ("name", "family"):
        return gpu in mention.gpus and (mention.is_exact or unlike not in mention.gpus)
    if mention.form in ("order", "part") and mention.base:
        meant = facts.processors(mention.base)
    elif mention.form in ("prefix", "architecture") and gpu in mention.gpus:
        meant = tuple(mention.gpus)
    else:
        return False
    # "gfx12" was written for gfx1200 and gfx1201, and catches gfx1250 by accident.
    oldest = min(meant, key=lambda name: (name not in facts.design_of, sort_key(name)))
    return unlike not in meant and facts.generation(oldest) == facts.generation(gpu)


def decisions_in(
    document: Document, mentions: list[Mention], runs: list[NameRun], lists: list[WrittenList]
) -> list[Decision]:
    starts = [run.start for run in runs]

    def run_at(offset: int) -> NameRun | None:
        index = bisect_right(starts, offset)
        return runs[index - 1] if index and offset < runs[index - 1].end else None

    run_of = {each.start: run for each in mentions if (run := run_at(each.start))}
    found = list(_statements(document, mentions, run_of, lists))
    entries = {start for start, run in run_of.items() if run.delimiter}
    by_line = {each.first: each.mentions for each in found if not each.in_comment}
    for decision in found:
        decision.by_line = by_line
        decision.titles = list(_titles(decision))
        others = (each for each in decision.mentions if each not in decision.titles[:_MOST_TITLES])
        decision.mentions = [e for e in others if e.start in entries or _counts(decision, e)]
    return [decision for decision in found if decision.mentions]


def _statements(
    document: Document, mentions: list[Mention], runs: dict[int, NameRun], lists: list[WrittenList]
) -> Iterator[Decision]:
    """One for each statement or list, with all its mentions. `runs` are by a mention's start."""
    outline = BlockOutline(document)
    listing_of = {item.start: each for each in lists for item in each.items}
    latest: dict[bool, Decision] = {}  # in comments, and outside them
    for mention in mentions:
        in_comment, line = document.in_comment(mention.start), document.line(mention.start)
        if (run := runs.get(mention.start)) and in_comment != document.in_comment(run.start):
            continue  # a remark between the entries
        decision = latest.get(in_comment)
        if decision and decision.runs and decision.runs[-1] is run:
            run = None  # an earlier entry has added it
        if not decision or line > decision.last or _is_next_list(decision, run):
            first, last = (line, line) if in_comment else outline.statement(line)
            first = max(first, min(line, decision.last + 1)) if decision else first
            decision = latest[in_comment] = Decision(document, outline, first, last, in_comment)
            yield decision
        decision.mentions.append(mention)
        if run:
            decision.add_run(run, listing_of.get(run.start))


def _is_next_list(decision: Decision, run: NameRun | None) -> bool:
    """Whether a second list starts on the line, as in a table's row or a minified file."""
    if not run or not run.delimiter or run.operator in ("||", "&&", "or", "and"):
        return False
    names = {item.name for item in run.items[:_COMPARED]}
    has_list = any(each.delimiter for each in decision.runs[-_COMPARED:])
    return has_list and any(each.base in names for each in decision.mentions[-_COMPARED:])


def _titles(decision: Decision) -> Iterator[Mention]:
    """Words such as RDNA3 in the name that it is assigned to, or in a macro defined below it."""
    document, mentions, by_line = decision.document, decision.mentions, decision.by_line
    if decision.is_prose or all(each.form == "architecture" for each in mentions):
        return
    named = [each for each in mentions[:-1][:_MOST_TITLES] if _is_assigned(document, each)]
    if decision.line < decision.first:
        named += by_line.get(decision.line, ())
    if re.match(r"\s*#\s*define\b", decision.outline.code(decision.last + 1)):
        named += by_line.get(decision.last + 1, ())[:1]
    yield from (each for each in named if each.form in ("architecture", "prefix"))


def _is_assigned(document: Document, mention: Mention) -> bool:
    before, after = document.before(mention.start), document.after(mention.end)
    is_defined = re.search(r"(#\s*define\s+|\b(set|SET)\s*\()\w*$", before)
    return bool(is_defined or re.match(r"\w*(\[\d*\])?(: [\w\[\], ]+)? *:?=(?![=~>])", after))


def _counts(decision: Decision, mention: Mention) -> bool:
    """Whether it tests anything, as a prefix in a message or in a function's name does not."""
    if mention.is_exact or (mention.form == "family" and decision.is_prose):
        return True
    if decision.is_prose:
        return False
    document = decision.document
    before, after = document.before(mention.start), document.after(mention.end)
    opened = document.open_quote(mention.start)
    if opened is not None and _is_sentence(before[opened:], after):
        return False
    if mention.form in ("family", "order", "digits") or decision.is_test:
        return True
    if re.fullmatch(r"\s*#\s*define\s+\w*", before):
        return True
    if mention.form == "architecture":
        return False
    is_value = before.endswith(('"', "'", "^")) and not after[:1].isalnum()
    is_entry = re.fullmatch(r"\s*(- )?(\w+::)?", before) and re.match(r"\w*\s*($|[,=:)|])", after)
    return bool(is_value or is_entry or re.match(r"[*%]|\.\*", after))


def _is_sentence(before: str, after: str) -> bool:
    """Whether words stand beside it in its string, as in a message."""
    return bool(re.search(r"[a-z] $", before) or re.match(r"\w* [a-z]", after))
