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
from gfxctl.run.config.list_config import is_free_name
from gfxctl.run.config.reading import FILE_NAME, PYPROJECT
from gfxctl.run.inquiry import Inquiry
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
    after: str
    skip: int


class _Left(NamedTuple):
    why: str
    place: str


def draft_of(
    project: LintedProject, facts: Facts, inquiry: Inquiry, rocm: str | None, everything: bool
) -> str:
    """Only the lists that the config does not write yet, each complete in itself."""
    config, catalog = inquiry.inputs.config, inquiry.catalog
    found = [each for file in project.files for each in file.lists if not project.intent(each)]
    builds = {_likeness(each) for each in found if _is_build(each)}
    wanted = {
        each
        for each in found
        if everything or _is_build(each) or (_is_copy(each) and _likeness(each) in builds)
    }
    considered = [e for file in project.files for e in _considered(file, wanted, project, catalog)]
    adopted = [each for each in considered if isinstance(each, _Adopted)]
    left: dict[str, list[str]] = {}
    for why, place in (each for each in considered if isinstance(each, _Left)):
        left.setdefault(why, []).append(place)
    separators = {
        listing.label: delimiter.operator or " "
        for listing, _, _ in adopted
        if listing.kind == "build" and listing.label and not listing.items[0].wrap
        if listing.run and (delimiter := listing.run.delimiter) and not delimiter.lead
    }
    copies: dict[Hashable, list[_Adopted]] = {}
    for each in sorted(adopted, key=lambda each: _KINDS.index(each.listing.kind)):
        copies.setdefault(_likeness(each.listing), []).append(each)

    prefix = "tool.gfxctl." if config.path and config.path.name == PYPROJECT else ""
    lines = [
        f"# For {config.path.name if config.path else FILE_NAME}. Keep the lists that you want "
        "`gfxctl sync` to write."
    ]
    if not adopted:
        lines = ["# There is no build list that the config does not write yet."]
    elif not rocm:
        lines.append("# Each `rocm` is the newest. Put there the oldest ROCm that uses the list.")
    taken = dict.fromkeys(config.lists, 1)
    for places in copies.values():
        first = places[0].listing
        name = _name(first, taken, catalog, facts)
        version = rocm or facts.newest
        windows = _is_build(first) and all(each.listing.on_windows for each in places)
        os: Os = "windows" if windows else config.versions.os or "linux"
        targets = _targets(places, catalog)
        lines += ["", f"[{prefix}lists.{name}]", *_array("targets", targets)]
        if keep := _doubted(targets, version, os, catalog):
            lines += [
                f"# The data would drop or doubt these at ROCm {version}.",
                *_array("keep", keep),
            ]
        lines += [
            f"rocm = {_toml(version)}",
            *[f"os = {_toml(os)}"] * (os != (config.versions.os or "linux")),
            "in = [",
        ]
        lines += (_place(e, project.from_root[e.listing.document.path], separators) for e in places)
        lines.append("]")
    lines += [""] * bool(left or len(found) > len(wanted))
    for why, where in left.items():
        remark = f"Not adopted, because {why}: {some([ascii(each)[1:-1] for each in where], 3)}."
        lines += _wrapped(remark, "# ")
    if others := len(found) - len(wanted):
        lines.append(
            f"# --all would consider {counted(others, 'more list')}: tests, docs and the like."
        )
    return "\n".join(lines) + "\n"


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


def _considered(
    file: LintedFile, wanted: Collection[WrittenList], project: LintedProject, catalog: Catalog
) -> Iterator[_Adopted | _Left]:
    """Each list with the text that finds it, or else with the reason why it is left alone."""
    document, families, floor = file.document, families_in(catalog), 0
    items, path, previous = file.all_items, project.from_root[document.path], None
    if sum(each in wanted for each in file.lists) > _MOST_LISTS:
        yield _Left(f"the file has more than {_MOST_LISTS} lists", path)
        return
    for listing in file.lists:
        if project.intent(listing):
            floor = listing.items[-1].end
        if listing not in wanted:
            continue
        why = _unfit(listing, path, families)
        found = None
        if not why and listing.run:
            after = anchor_of(document, items, listing.run, floor)
            line = document.line(listing.run.start)
            if after:
                found = _Adopted(listing, after, 0)
            elif previous and previous.listing.last_line == line:
                # The second list of a table's row has only the first to go by.
                next_one = _Adopted(listing, previous.after, previous.skip + 1)
                found = next_one if accepts(document, items, listing.run, *next_one[1:]) else None
        if found:
            floor, previous = listing.items[-1].end, found
        why = why or "no text between it and the list before it occurs just once"
        yield found or _Left(why, f"{path}:{listing.line}")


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


def _place(adopted: _Adopted, path: str, separators: Mapping[str, str]) -> str:
    listing, after, skip = adopted
    keys = [f"file = {_toml(path)}", f"after = {_toml(after)}", *[f"skip = {skip}"] * bool(skip)]
    # A lone target shows no separator, but another list of its name may.
    if (
        len(listing.items) == 1
        and (separator := separators.get(listing.label))
        and separator != ";"
    ):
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


def _name(listing: WrittenList, taken: dict[str, int], catalog: Catalog, facts: Facts) -> str:
    """Its variable's, with the file's where that says too little or is taken.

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
    design, windows = slug(designs.pop()) * (not designs), "windows" * listing.on_windows
    for words in ([label, design], [file, label, design]):
        base = "-".join(dict.fromkeys("-".join(filter(None, (*words, windows))).split("-")))
        if re.search(r"arch|target|gpu|gfx|famil", base) and base not in taken:
            break
    base = base if is_free_name(base, catalog) else f"our-{base}"
    name = base
    while name in taken:
        taken[base] += 1
        name = f"{base}-{taken[base]}"
    taken[name] = 1
    return name


def _targets(places: Sequence[_Adopted], catalog: Catalog) -> list[str]:
    """With their suffixes, if all copies have the same ones and clang takes them."""
    items = places[0].listing.items
    spelt = list(dict.fromkeys(item.shown for item in items))
    try:
        TargetNames(catalog, {}).build_list(spelt)
        if all({item.shown for item in each.listing.items} == {*spelt} for each in places):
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
