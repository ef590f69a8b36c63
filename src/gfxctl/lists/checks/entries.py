"""Faults in the entries themselves: names that do not exist, repeat or cannot be compiled."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from typing import Literal

from gfxctl.errors import InputError
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import LintCode, ListFinding
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.lists.reading.listings import WrittenList
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.runs import NameToken
from gfxctl.target import SPIRV, is_processor, parse_target, sort_key
from gfxctl.wording import did_you_mean, joined

# Composable Kernel's headers define macros such as __gfx11__, in the compiler's style.
_INCLUDES_CK = re.compile(r'include *[<"]ck(_tile)?/')
_GOES_ON = re.compile(r"\$[\w{(]|\{|%[sd]")  # a variable gives the rest of the name
# Drivers and compilers from before the data had names of these forms that are gone now.
_OLDER_THAN_DATA = re.compile(r"gfx([678]\d|90)\d")
_NEW_GPU = "If it is a GPU that gfxctl has not met, declare it under [new_targets] in gfxctl.toml."


def finding(
    listing: WrittenList,
    code: LintCode,
    targets: Collection[str],
    message: str,
    fix: str,
    error: bool = False,
) -> ListFinding:
    severity, path = _severity(listing, error), listing.document.path
    line, last, is_habit = listing.line, listing.last_line, listing.kind != "build"
    return ListFinding(
        code,
        severity,
        message,
        path,
        line,
        tuple(targets),
        fix,
        last,
        span=(line, last),
        is_habit=is_habit,
    )


def _severity(listing: WrittenList | None, certain: bool) -> Literal["error", "warning"]:
    """A test, a document or a list of what to leave out breaks no build."""
    if not listing or not certain or listing.kind == "prose" or listing.is_exclusion:
        return "warning"
    return "warning" if listing.document.is_test or listing.document.is_in_docs else "error"


def unknown_names(
    file: LintedFile, facts: Facts, defined: Collection[str]
) -> Iterator[ListFinding]:
    document = file.document
    listing_of = {item.start: listing for listing in file.listings for item in listing.items}
    mentioned, has_ck = set(), cache(lambda: _INCLUDES_CK.search(document.text))
    for item in file.items:
        spelling = document.text[item.start : item.end]
        listing = listing_of.get(item.start)
        if item.wrap == "__":
            problem = None if spelling in defined else _macro_problem(item, spelling, facts)
            if facts.caught_by(item.name) and has_ck():
                continue
        elif _GOES_ON.match(document.text, item.end):
            continue
        else:
            problem = _name_problem(item, listing, facts)
        if not problem or (document.is_test and not (listing and listing.kind == "build")):
            continue
        if not listing and not item.wrap and not document.before(item.start).endswith("="):
            continue
        if not listing and spelling in mentioned:
            continue
        if not (listing and listing.run) and _is_alias(document, item, facts):
            continue
        mentioned.add(spelling)
        message, fix, certain = problem
        line = document.line(item.start)
        span = (listing.line, listing.last_line) if listing else (line, line)
        yield ListFinding(
            "unknown-target",
            _severity(listing, certain),
            message,
            document.path,
            line,
            (item.name,),
            fix,
            span[1],
            span=span,
            is_habit=True,
        )


def _is_alias(document: Document, item: NameToken, facts: Facts) -> bool:
    """Whether a table's row pairs it with a real target, as for names that old drivers gave."""
    line = document.before(item.start) + " " + document.after(item.end)
    names = re.findall(r"""["'](gfx\w+)""", line)
    return len(names) == 1 and names[0] in facts.names and not re.search(r"[=!]=|\bif\b", line)


def _macro_problem(item: NameToken, spelling: str, facts: Facts) -> tuple[str, str, bool] | None:
    generation = re.fullmatch(r"gfx([6-9]|1[0-9])", item.name)
    if (generation and item.upper) or (item.name in facts.names and not item.upper):
        return None
    if generation or item.name in facts.names:
        right = f"__{item.name.upper() if generation else item.name.replace('-', '_')}__"
        message = f"The compiler does not define {spelling}, and nothing in this project does."
        return message, f"Unless a header from elsewhere defines it, write {right}.", False
    if facts.caught_by(item.name):
        message = f"The compiler does not define {spelling}, and nothing in this project does."
        return (
            message,
            "Unless a header from elsewhere defines it, test each target's macro.",
            False,
        )
    return _no_such(item.name, facts)


def _name_problem(
    item: NameToken, listing: WrittenList | None, facts: Facts
) -> tuple[str, str, bool] | None:
    name = item.name
    compiled = bool(listing and listing.goes_to_compiler)
    if name in facts.names or name in facts.members or name == SPIRV or name.startswith("gfx0"):
        return None
    if facts.caught_by(name.partition("-")[0]) or name.partition("-")[0] in facts.names:
        whole = listing and sum(each.name in facts.names for each in listing.items)
        if compiled and whole and name[-1] != "x" and "-" not in name:
            return f"{name} is only the start of a target's name.", _hint(name, facts), True
        return None
    if not compiled and _OLDER_THAN_DATA.fullmatch(name):
        message, fix, _ = _no_such(name, facts)
        return message, fix, False
    if compiled or is_processor(name):
        return _no_such(name, facts)
    # Other things are called gfx2d too. Only among real targets is that a slip.
    if listing and any(each.name in facts.names for each in listing.items):
        message, fix, certain = _no_such(name, facts)
        return message, fix, certain and listing.kind == "build"
    return None


def _no_such(name: str, facts: Facts) -> tuple[str, str, bool]:
    newest = max(sort_key(each)[0] for each in facts.names if each != SPIRV)
    # Of the newest generation and the next ones, the project may know more than the data does.
    certain = not (is_processor(name) and newest <= sort_key(name)[0] < newest + 10)
    message = f"No compiler from ROCm {facts.oldest} to {facts.newest} knows a GPU called {name}."
    return message, f"{_hint(name, facts)} {_NEW_GPU}", certain


def _hint(name: str, facts: Facts) -> str:
    # A well-formed name is one digit from many others, so the nearest would be a poor guess.
    near = (
        None
        if re.fullmatch(r"gfx(9|1\d)\w\w", name) and is_processor(name)
        else did_you_mean(name, facts.architecture_of)
    )
    return near or "Correct it or remove it."


def duplicates(listing: WrittenList) -> Iterator[ListFinding]:
    run, document = listing.run, listing.document
    if not run or not run.delimiter or run.delimiter.operator == "/" or document.is_test:
        return
    if listing.kind == "prose" and run.delimiter.operator not in (",", ";"):
        return
    twice = [name for name, count in Counter(item.id for item in run.items).items() if count > 1]
    if not twice:
        return
    lines = sorted({document.line(item.start) for item in run.items if item.id in twice})
    where = f", on lines {joined([*map(str, lines)])}" if 1 < len(lines) < 6 else ""
    message = f"This list has {joined(twice)} more than once{where}."
    fix = "Remove the repeat, or correct it if another target was meant."
    yield finding(listing, "duplicate-target", twice, message, fix)


def refusals(listing: WrittenList, facts: Facts) -> Iterator[ListFinding]:
    """What makes clang refuse the list at every version."""
    if listing.kind in ("condition", "table", "pattern") or listing.document.is_test:
        return
    compiled, targets = listing.goes_to_compiler, []
    for item in (item for item in listing.items if item.name in facts.suffixes):
        if _GOES_ON.match(listing.document.text, item.end):
            continue
        problem = None
        try:
            target = parse_target(item.id)
            targets.append(target)
            if extra := [s for s in target.settings if s not in facts.suffixes[item.name]]:
                message = f"{item.name} has no {extra[0]} setting, so clang refuses {item.id}."
                problem = message, f"Leave the {extra[0]} suffix off."
            elif compiled and item.upper:
                problem = f"clang refuses {item.name.upper()} in capitals.", f"Write {item.name}."
        except InputError as error:
            problem = error.message, error.hint or ""
        if problem:
            yield finding(listing, "refused-list", [item.id], *problem, listing.kind == "build")
    delimiter = listing.run and listing.run.delimiter
    if compiled or (listing.is_one_value and delimiter and delimiter.operator == ";"):
        for processor in dict.fromkeys(target.processor for target in targets):
            spellings = [target for target in targets if target.processor == processor]
            if notice := facts.conflict(spellings):
                names = dict.fromkeys(map(str, spellings))
                yield finding(
                    listing, "refused-list", names, notice.message, notice.hint or "", True
                )


def uncompilable(listing: WrittenList, facts: Facts, rocm: str | None) -> Iterator[ListFinding]:
    if listing.is_exclusion or listing.document.is_test or listing.kind == "pattern":
        return
    version = rocm or facts.newest
    names = dict.fromkeys(item.name for item in listing.items if item.name in facts.suffixes)
    refused = {n: facts.dropped_in(n, version) for n in names if facts.cannot_compile(n, version)}
    error = bool(rocm) and listing.goes_to_compiler
    if retired := [name for name, once in refused.items() if once]:
        message = f"The compiler dropped {joined(retired)} in ROCm {refused[retired[0]]}."
        fix = (
            f"Remove {'them' if retired[1:] else 'it'}, unless you still build with an older ROCm."
        )
        yield finding(listing, "retired-target", retired, message, fix, error)
    early = [name for name, once in refused.items() if not once]
    if early and rocm and listing.kind == "build" and not listing.extends:
        message = f"ROCm {version} cannot compile for {joined(early, 'or')} yet."
        fix = f"Build this list with a newer ROCm; `gfxctl history {early[0]}` says which."
        yield finding(listing, "unbuildable-target", early, message, fix, error)
