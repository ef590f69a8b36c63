"""The config's [lists.NAME] and [lint] tables. See docs/lists.md."""

import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import BadValue, Name, decode, size, text
from gfxctl.data.model import Os, Texts
from gfxctl.lists.findings import CODES
from gfxctl.run.config.stated import PytorchKey, RocmKey, Stated, stated
from gfxctl.target import is_processor
from gfxctl.wording import did_you_mean, quoted

MAX_DEPTH = 30  # of lists within lists


def words_of(texts: Collection[str]) -> list[str]:
    return re.findall(r"[^\s;,\"']+", " ".join(texts).lower())


def _filled(value: object) -> str:
    if not (written := text(value)).strip() or "\0" in written:
        hint = "`file` is a path from the config's folder, and `after` is text in that file."
        raise BadValue("is empty, or is not text.", hint)
    return written


def _separator(value: object) -> str:
    if not re.fullmatch(r" ?(\\*[;,|]| ) ?", written := text(value)):
        raise BadValue(f"is {quoted(written)}.", 'Use ";", ",", "|" or " ".')
    return written


def _ignored(value: object) -> Texts:
    for word in (words := tuple(words_of(decode(Texts, value)))):
        if word not in CODES and not word.startswith("gfx"):
            hint = did_you_mean(word, CODES) or f"The codes are {', '.join(CODES)}."
            raise BadValue(f"names {quoted(word)}, which is no code or target.", hint)
    return words


class ListPlace(NamedTuple):
    file: Annotated[str, lambda value: _filled(value).replace("\\", "/")]
    after: Annotated[str, _filled] = ""  # without it, the comments `gfxctl: list NAME` in the file
    separator: Annotated[str | None, _separator] = None
    # How many runs of targets lie between `after` and this one.
    skip: Annotated[int, lambda value: size(value) if value else 0] = 0


def _places(value: object) -> tuple[ListPlace, ...]:
    """One place may be written without its brackets."""
    is_one = isinstance(value, dict)
    places = (decode(ListPlace, value),) if is_one else decode(tuple[ListPlace, ...], value, "in")
    if any(place.skip and not place.after for place in places):
        raise BadValue(
            "has a place with `skip` and no `after`.", "Add `after`, or leave `skip` out."
        )
    return places


class NamedList(NamedTuple):
    name: Name
    targets: Texts
    excepted: Annotated[Texts, "except"] = ()
    components: Annotated[Texts, "for"] = ()
    keep: Texts = ()
    rocm: RocmKey = Stated()
    pytorch: PytorchKey = Stated()
    os: Os | None = None
    places: Annotated[tuple[ListPlace, ...], "in", _places] = ()

    def versions(self, config: Stated) -> Stated:
        """Its own, or else the config's."""
        return stated(self.rocm, self.pytorch, self.os).over(config)


class LintSettings(NamedTuple):
    exclude: Texts = ()
    ignore: Annotated[Texts, _ignored] = ()
    per_file: Mapping[str, Annotated[Texts, _ignored]] = {}


def is_free_name(name: str, catalog: Catalog) -> bool:
    is_target = is_processor(name) or re.match(r"gfx\d", name)
    return not (is_target or name in ("all", "native") or name in catalog.groups)


def read_lists(value: object) -> dict[str, NamedList]:
    lists: dict[str, NamedList] = {}
    for key, definition in decode(dict[str, NamedList], value).items():
        name = key.lower()
        if not re.fullmatch(r"[a-z][a-z0-9]*(?:[-_.][a-z0-9]+)*", name):
            hint = "Use letters, digits, hyphens and underscores, starting with a letter."
            raise BadValue("is not a name for a list.", hint, quoted(key))
        if name in lists or not is_free_name(name, Catalog()):
            problem = "has the name of a target, a group or another list."
            raise BadValue(problem, "Choose another name.", key)
        lists[name] = definition._replace(name=Name(name))
    _refuse_loops(lists)
    return lists


def _refuse_loops(lists: Mapping[str, NamedList]) -> None:
    uses = {
        name: [w for w in words_of((*each.targets, *each.excepted, *each.keep)) if w in lists]
        for name, each in lists.items()
    }
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            depths[name] = 1 + max((depths[inner] for inner in uses[name]), default=0)
    except CycleError as error:
        loop = " -> ".join(reversed(error.args[1]))
        raise BadValue(f"has a loop: {loop}.", "Take one step out.") from None
    if max(depths.values(), default=0) > MAX_DEPTH:
        problem = f"has lists within lists more than {MAX_DEPTH} deep."
        raise BadValue(problem, "Name the targets more directly.")
