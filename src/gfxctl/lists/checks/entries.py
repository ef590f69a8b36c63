"""Faults in the entries themselves: names that do not exist, repeat or cannot be compiled."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from gfxctl.errors import InputError
from gfxctl.lists.facts import Facts
from gfxctl.lists.findings import Complaint, LintCode, ListFinding, warning_on
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.lists.reading.listings import WrittenList
from gfxctl.lists.text.document import Document
from gfxctl.lists.text.tokens import NameToken
from gfxctl.target import SPIRV, Target, is_processor, parse_target, sort_key
from gfxctl.wording import did_you_mean, joined

# Composable Kernel's headers define macros such as __gfx11__, in the compiler's style.
_INCLUDES_CK = re.compile(r'include *[<"]ck(_tile)?/')
_GOES_ON = re.compile(r"\$[\w{(]|\{|%[sd]")  # a variable gives the rest of the name
# Drivers and compilers from before the data had names of these forms that are gone now.
_OLDER_THAN_DATA = re.compile(r"gfx([678]\d|90)\d")
_NEW_GPU = "If it is a GPU that gfxctl has not met, declare it under [new_targets] in gfxctl.toml."


def _finding(
    listing: WrittenList, code: LintCode, targets: Collection[str], why: Complaint
) -> ListFinding:
    document = listing.document
    found = warning_on(document, (listing.line, listing.last_line), code, targets, why)
    # A test, a document or a list of what to leave out breaks no build.
    is_text = listing.kind == "prose" or document.is_test or document.is_in_docs
    if why.is_certain and not is_text and not listing.is_exclusion:
        found = replace(found, severity="error")
    return replace(found, folds_widely=listing.kind != "build")


def unknown_names(file: LintedFile, facts: Facts, defined: set[str]) -> Iterator[ListFinding]:
    """`defined` are the macros in the compiler's style that the project defines itself."""
    document = file.document
    listing_of = {item.start: listing for listing in file.listings for item in listing.items}
    told, has_ck = set(), cache(lambda: _INCLUDES_CK.search(document.text))
    for item in file.items:
        spelling, listing = document.text[item.start : item.end], listing_of.get(item.start)
        if item.wrap == "__":
            is_defined = spelling in defined or (facts.caught_by(item.name) and has_ck())
            why = None if is_defined else _macro_problem(item, spelling, facts)
        elif _GOES_ON.match(document.text, item.end):
            continue
        else:
            why = _name_problem(item.name, listing, facts)
        if why and (listing or spelling not in told) and _is_target(document, item, listing, facts):
            told.add(spelling)
            line = document.line(item.start)
            if listing:
                found = _finding(listing, "unknown-target", [item.name], why)
            else:
                found = warning_on(document, (line, line), "unknown-target", [item.name], why)
            yield replace(found, line=line, folds_widely=True)


def _is_target(
    document: Document, item: NameToken, listing: WrittenList | None, facts: Facts
) -> bool:
    """Whether it must be a real target's name, as a test's data or a passing word need not."""
    if document.is_test and not (listing and listing.kind == "build"):
        return False
    if not listing and not item.wrap and not document.before(item.start).endswith("="):
        return False
    return bool(listing and listing.run) or not _is_alias(document, item, facts)


def _is_alias(document: Document, item: NameToken, facts: Facts) -> bool:
    """Whether a table's row pairs it with a real target, as for names that old drivers gave."""
    line = document.before(item.start) + " " + document.after(item.end)
    names = re.findall(r"""["'](gfx\w+)""", line)
    return len(names) == 1 and names[0] in facts.names and not re.search(r"[=!]=|\bif\b", line)


def _macro_problem(item: NameToken, spelling: str, facts: Facts) -> Complaint | None:
    generation = re.fullmatch(r"gfx([6-9]|1[0-9])", item.name)
    if (generation and item.upper) or (item.name in facts.names and not item.upper):
        return None
    if generation or item.name in facts.names:
        step = f"write __{item.name.upper() if generation else item.name.replace('-', '_')}__"
    elif facts.caught_by(item.name):
        step = "test each target's macro"
    else:
        return _no_such(item.name, facts)
    message = f"The compiler does not define {spelling}, and nothing in this project does."
    return Complaint(message, f"Unless a header from elsewhere defines it, {step}.")


def _name_problem(name: str, listing: WrittenList | None, facts: Facts) -> Complaint | None:
    if name in facts.names or name in facts.members or name == SPIRV or name.startswith("gfx0"):
        return None
    compiled, stem = bool(listing and listing.goes_to_compiler), name.partition("-")[0]
    among_targets = listing and any(each.name in facts.names for each in listing.items)
    if facts.caught_by(stem) or stem in facts.names:
        if compiled and among_targets and re.fullmatch(r"[^-]*[^x-]", name):  # and so no family
            message = f"{name} is only the start of a target's name."
            return Complaint(message, _hint(name, facts), True)
        return None
    if compiled or is_processor(name):
        return _no_such(name, facts, compiled or not _OLDER_THAN_DATA.fullmatch(name))
    # Other things are called gfx2d too. Only among real targets is that a slip.
    return _no_such(name, facts, listing.kind == "build") if listing and among_targets else None


def _no_such(name: str, facts: Facts, may_be_certain: bool = True) -> Complaint:
    newest = max(sort_key(each)[0] for each in facts.names if each != SPIRV)
    # Of the newest generation and the next ones, the project may know more than the data does.
    may_be_new = is_processor(name) and newest <= sort_key(name)[0] < newest + 10
    message = f"No compiler from ROCm {facts.oldest} to {facts.newest} knows a GPU called {name}."
    return Complaint(message, f"{_hint(name, facts)} {_NEW_GPU}", may_be_certain and not may_be_new)


def _hint(name: str, facts: Facts) -> str:
    # A well-formed name is one digit from many others, so the nearest would be a poor guess.
    is_well_formed = re.fullmatch(r"gfx(9|1\d)\w\w", name) and is_processor(name)
    near = None if is_well_formed else did_you_mean(name, facts.architecture_of)
    return near or "Correct it or remove it."


def duplicates(listing: WrittenList) -> Iterator[ListFinding]:
    run, document = listing.run, listing.document
    if not run or not run.delimiter or run.operator == "/" or document.is_test:
        return
    if listing.kind == "prose" and run.operator not in (",", ";"):
        return
    twice = [name for name, count in Counter(item.id for item in run.items).items() if count > 1]
    if not twice:
        return
    lines = sorted({document.line(item.start) for item in run.items if item.id in twice})
    where = f", on lines {joined([*map(str, lines)])}" if 1 < len(lines) < 6 else ""
    message = f"This list has {joined(twice)} more than once{where}."
    fix = "Remove the repeat, or correct it if another target was meant."
    yield _finding(listing, "duplicate-target", twice, Complaint(message, fix))


def refusals(listing: WrittenList, facts: Facts) -> Iterator[ListFinding]:
    """What makes clang refuse the list at every version."""
    if listing.kind in ("condition", "table", "pattern") or listing.document.is_test:
        return
    by_processor: dict[str, list[Target]] = {}
    for item in listing.items:
        if item.name not in facts.suffixes or _GOES_ON.match(listing.document.text, item.end):
            continue
        try:
            target = parse_target(item.id)
            by_processor.setdefault(target.processor, []).append(target)
            words = _refused_spelling(item, target, listing, facts)
        except InputError as error:
            words = error.message, error.hint or ""
        if words:
            why = Complaint(*words, is_certain=listing.kind == "build")
            yield _finding(listing, "refused-list", [item.id], why)
    is_cmake_list = listing.run and listing.run.operator == ";" and listing.is_one_value
    for spellings in by_processor.values() if listing.goes_to_compiler or is_cmake_list else ():
        if notice := facts.conflict(spellings):
            why = Complaint(notice.message, notice.hint or "", True)
            yield _finding(listing, "refused-list", dict.fromkeys(map(str, spellings)), why)


def _refused_spelling(
    item: NameToken, target: Target, listing: WrittenList, facts: Facts
) -> tuple[str, str] | None:
    if extra := [each for each in target.settings if each not in facts.suffixes[item.name]]:
        message = f"{item.name} has no {extra[0]} setting, so clang refuses {item.id}."
        return message, f"Leave the {extra[0]} suffix off."
    if item.upper and listing.goes_to_compiler:
        return f"clang refuses {item.name.upper()} in capitals.", f"Write {item.name}."
    return None


def uncompilable(listing: WrittenList, facts: Facts, rocm: str | None) -> Iterator[ListFinding]:
    if listing.is_exclusion or listing.document.is_test or listing.kind == "pattern":
        return
    version = rocm or facts.newest
    names = dict.fromkeys(item.name for item in listing.items if item.name in facts.suffixes)
    refused = {n: facts.dropped_in(n, version) for n in names if facts.cannot_compile(n, version)}
    error = bool(rocm) and listing.goes_to_compiler
    if retired := [name for name, once in refused.items() if once]:
        message = f"The compiler dropped {joined(retired)} in ROCm {refused[retired[0]]}."
        them = "them" if retired[1:] else "it"
        fix = f"Remove {them}, unless you still build with an older ROCm."
        yield _finding(listing, "retired-target", retired, Complaint(message, fix, error))
    early = [name for name, once in refused.items() if not once]
    if early and rocm and listing.kind == "build" and not listing.extends:
        message = f"ROCm {version} cannot compile for {joined(early, 'or')} yet."
        fix = f"Build this list with a newer ROCm; `gfxctl history {early[0]}` says which."
        yield _finding(listing, "unbuildable-target", early, Complaint(message, fix, error))
