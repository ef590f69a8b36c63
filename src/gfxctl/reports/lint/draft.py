"""A config that adopts a project's lists as they are, so that the first `sync` changes nothing."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import tomli_w

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Os
from gfxctl.errors import InputError
from gfxctl.lists.editing.hazards import obstacle
from gfxctl.lists.editing.places import accepts, anchor_of
from gfxctl.lists.editing.styles import style_at
from gfxctl.lists.facts import Facts, families_in
from gfxctl.lists.reading.linted_file import LintedFile
from gfxctl.lists.reading.listings import WrittenList
from gfxctl.lists.text.outline import BlockOutline
from gfxctl.reports.lint.project import LintedProject
from gfxctl.run.config.keys import Config
from gfxctl.run.config.list_config import is_free_name
from gfxctl.run.config.reading import FILE_NAME, PYPROJECT
from gfxctl.run.sifting import sift
from gfxctl.target import processor_of
from gfxctl.verdicts.names import TargetNames
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import parse_version
from gfxctl.wording import counted, some

_KINDS = ("build", "collection", "condition", "prose")  # in the order of the draft
_WIDTH = 100
_MOST_LISTS = 500  # in one file; finding the text before each takes a pass over the file


class _Adopted(NamedTuple):
    listing: WrittenList
    path: str  # from the config's folder
    after: str
    skip: int


def draft_of(project: LintedProject, facts: Facts, config: Config, everything: bool) -> str:
    """Only the lists that the config does not write yet, each complete in itself."""
    found = [each for file in project.files for each in file.lists if not file.synced(each)]
    wanted = set(found) if everything else _builds_and_copies(found)
    draft = _Draft(facts, config)
    for file in project.files:
        draft.consider(file, project.from_root[file.document.path], wanted)
    remarks = []
    for why, where in draft.left.items():
        remark = f"Not adopted, because {why}: {some([ascii(each)[1:-1] for each in where], 3)}."
        remarks += _wrapped(remark, "# ")
    if others := len(found) - len(wanted):
        more = counted(others, "more list")
        remarks.append(f"# --all would consider {more}: tests, docs and the like.")
    blocks = (draft.heading(), *draft.tables(), remarks)
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


class _Draft:
    def __init__(self, facts: Facts, config: Config) -> None:
        self._facts, self._config, self._catalog = facts, config, facts.catalog
        self._families = families_in(facts.catalog)
        self._adopted: list[_Adopted] = []
        self.left: dict[str, list[str]] = {}  # the places that are not adopted, by the reason

    def consider(self, file: LintedFile, path: str, wanted: Collection[WrittenList]) -> None:
        """Adopt each wanted list with the text that finds it, or note why it is left alone."""
        if sum(each in wanted for each in file.lists) > _MOST_LISTS:
            self.left.setdefault(f"the file has more than {_MOST_LISTS} lists", []).append(path)
            return
        floor, previous = 0, None
        for listing in file.lists:
            if file.synced(listing):
                floor = listing.items[-1].end
            if listing not in wanted:
                continue
            why = _unfit(listing, path, self._families)
            if not why and (found := _anchored(listing, path, floor, previous)):
                floor, previous = listing.items[-1].end, found
                self._adopted.append(found)
            else:
                why = why or "no text between it and the list before it occurs just once"
                self.left.setdefault(why, []).append(f"{path}:{listing.line}")

    def heading(self) -> list[str]:
        if not self._adopted:
            return ["# There is no build list that the config does not write yet."]
        name = self._config.path.name if self._config.path else FILE_NAME
        lines = [f"# For {name}. Keep the lists that you want `gfxctl sync` to write."]
        note = "# Each `rocm` is the newest. Put there the oldest ROCm that uses the list."
        return lines if self._facts.rocm else [*lines, note]

    def tables(self) -> Iterator[list[str]]:
        """One for each list and its copies."""
        config, separators = self._config, _separators(self._adopted)
        prefix = "tool.gfxctl." if config.path and config.path.name == PYPROJECT else ""
        copies: dict[Hashable, list[_Adopted]] = {}
        for each in sorted(self._adopted, key=lambda each: _KINDS.index(each.listing.kind)):
            copies.setdefault(_likeness(each.listing), []).append(each)
        taken = dict.fromkeys(config.lists, 1)
        for places in copies.values():
            header = f"[{prefix}lists.{_name(places[0].listing, taken, self._facts)}]"
            rows = (_place(each, separators) for each in places)
            yield [header, *self._keys([each.listing for each in places]), "in = [", *rows, "]"]

    def _keys(self, copies: Sequence[WrittenList]) -> Iterator[str]:
        version, usual = self._facts.rocm or self._facts.newest, self._config.versions.os or "linux"
        os: Os = "windows" if _is_build(copies[0]) and all(e.on_windows for e in copies) else usual
        targets = _targets(copies, self._catalog)
        yield from _array("targets", targets)
        if keep := _doubted(targets, version, os, self._catalog):
            yield f"# The data would drop or doubt these at ROCm {version}."
            yield from _array("keep", keep)
        yield f"rocm = {_toml(version)}"
        if os != usual:
            yield f"os = {_toml(os)}"


def _builds_and_copies(lists: Sequence[WrittenList]) -> set[WrittenList]:
    builds = {_likeness(each) for each in lists if _is_build(each)}
    return {each for each in lists if _is_copy(each) and _likeness(each) in builds}


def _is_build(listing: WrittenList) -> bool:
    """Whether it is a build's, or holds the targets that a build may be asked for."""
    is_offer = listing.is_named_as_build or (listing.document.is_ci and listing.is_projects_own)
    return (listing.kind == "build" or is_offer) and _is_copy(listing)


def _is_copy(listing: WrittenList) -> bool:
    """Whether it is a plain list of several GPUs in the project's own code."""
    document = listing.document
    return (
        listing.kind in ("build", "collection")
        and len({item.name for item in listing.items}) > 1
        and not (document.is_test or document.is_in_docs or listing.is_exclusion)
    )


def _anchored(
    listing: WrittenList, path: str, floor: int, last: _Adopted | None
) -> _Adopted | None:
    """The list with text from `floor` on that finds it. `last` is the one adopted before it."""
    document, run = listing.document, listing.run
    assert run
    if after := anchor_of(document, run, floor):
        return _Adopted(listing, path, after, 0)
    # The second list of a table's row has only the first to go by.
    if last and last.listing.last_line == document.line(run.start):
        found = _Adopted(listing, path, last.after, last.skip + 1)
        return found if accepts(document, run, found.after, found.skip) else None
    return None


def _unfit(listing: WrittenList, path: str, families: Collection[str]) -> str | None:
    run, document = listing.run, listing.document
    if path.startswith("../") or not path.isprintable():
        return "the file is outside the config's folder"
    if run is None:
        return "it is a pattern" if listing.kind == "pattern" else "its entries each have a value"
    if document.is_history:
        return "it is a record of the past"
    if listing.kind == "prose" and (len(run.items) < 3 or listing.is_example):
        return "it is a passing mention in a sentence"
    if document.is_test and listing.kind != "condition" and not listing.label.isupper():
        return "it is a test's data"
    if why := obstacle(document, run, families):
        return why
    if len(run.items) == 1 and not style_at(document, run.items[0]):
        return "its one target does not show how to write several"
    return None


def _separators(adopted: Sequence[_Adopted]) -> dict[str, str]:
    """By the name of a build variable, what parts the targets in its value."""
    return {
        listing.label: run.operator or " "
        for listing in (each.listing for each in adopted)
        if listing.kind == "build" and listing.label and not listing.items[0].wrap
        if (run := listing.run) and run.delimiter and not run.lead
    }


def _place(adopted: _Adopted, separators: Mapping[str, str]) -> str:
    listing, path, after, skip = adopted
    keys = [f"file = {_toml(path)}", f"after = {_toml(after)}"]
    if skip:
        keys.append(f"skip = {skip}")
    # A lone target shows no separator, but another list of its name may.
    if len(listing.items) == 1 and (separator := separators.get(listing.label, ";")) != ";":
        keys.append(f"separator = {_toml(separator)}")
    return f"  {{ {', '.join(keys)} }},"


def _likeness(listing: WrittenList) -> Hashable:
    """Equal for copies. Short lists and tests are often the same by chance."""
    names = frozenset(item.name for item in listing.items)
    if listing.kind == "condition" or len(names) == 1 or listing.extends:
        return names, listing.label, listing.document.path
    if len(names) == 2 and not _is_build(listing):
        return names, listing.label or listing
    return names, listing.on_windows


def _name(listing: WrittenList, taken: dict[str, int], facts: Facts) -> str:
    """The name of its variable, with that of its file if that says too little or is taken.

    `taken` has, for each name in use, the last number that was put after it.
    """

    def slug(text: str) -> str:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", text).lower()
        return "-".join(re.findall(r"[a-z0-9]+", words)).lstrip("0123456789-")

    path = PurePosixPath(listing.document.inner)
    is_plain = path.stem in ("cmakelists", "makefile", "dockerfile", "__init__")
    file = slug(path.parent.name if is_plain else "") or slug(path.stem) or "list"
    label = slug(listing.label)
    if label in ("options", "choices"):  # of an input, whose name stands above
        outline = BlockOutline(listing.document)
        label = slug(outline.code(outline.parent(outline.parent(listing.line)))) or label
    designs = {facts.design_of.get(item.name, "") for item in listing.items}
    design = slug(designs.pop()) if len(designs) == 1 else ""
    windows = "windows" if listing.on_windows else ""
    for words in ([label, design], [file, label, design]):
        base = "-".join(dict.fromkeys("-".join(filter(None, (*words, windows))).split("-")))
        if re.search(r"arch|target|gpu|gfx|famil", base) and base not in taken:
            break
    base = base if is_free_name(base, facts.catalog) else f"our-{base}"
    name = base
    while name in taken:
        taken[base] += 1
        name = f"{base}-{taken[base]}"
    taken[name] = 1
    return name


def _targets(copies: Sequence[WrittenList], catalog: Catalog) -> list[str]:
    """With their suffixes, if all copies have the same ones and clang takes them."""
    spelt = list(dict.fromkeys(item.shown for item in copies[0].items))
    try:
        TargetNames(catalog, {}).build_list(spelt)
        if all({item.shown for item in each.items} == {*spelt} for each in copies):
            return spelt
    except InputError:
        pass
    return list(dict.fromkeys(map(processor_of, spelt)))


def _doubted(targets: Sequence[str], version: str, os: Os, catalog: Catalog) -> list[str]:
    resolver = Resolver(catalog, Versions(parse_version(version), os=os))
    sifted = sift(resolver, TargetNames(catalog, {}).parse(targets), (), False, lambda *_: None)
    verdicts = (*sifted.dropped, *sifted.uncertain)
    return list(dict.fromkeys(processor_of(verdict.target) for verdict in verdicts))


def _array(key: str, names: Sequence[str]) -> list[str]:
    entries = ", ".join(map(_toml, names))
    if len(line := f"{key} = [{entries}]") <= _WIDTH:
        return [line]
    return [f"{key} = [", *_wrapped(f"{entries},", "  "), "]"]


def _wrapped(text: str, lead: str) -> list[str]:
    rows = textwrap.wrap(text, _WIDTH - len(lead), break_on_hyphens=False, break_long_words=False)
    return [lead + row for row in rows]


def _toml(text: str) -> str:
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return tomli_w.dumps({"a": text}).removeprefix("a = ").strip().replace("\t", "\\t")
