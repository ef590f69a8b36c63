"""The known programs: programs.toml, which docs/maintainers/programs.md describes."""

import re
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import Name
from gfxctl.data.layouts import Layout
from gfxctl.data.model import Sources, Texts
from gfxctl.data.ways import Ways

PYTORCH = "pytorch"


class Fix(NamedTuple):
    causes: Texts
    fix: Texts  # wordings of the next step, the most specific first


class Program(NamedTuple):
    id: Name
    title: str
    marks: Texts
    sources: Sources
    runs_on: str = ""
    components: Texts = ()  # of the support data, which must all have the GPU
    newest: str = ""  # the component that says whether its newest release has a GPU
    fallback: str = ""
    python: bool = False  # it is installed with pip
    container: bool = False  # it comes only as an image
    fixes: Annotated[tuple[Fix, ...], "advice"] = ()
    layout: Layout | None = None
    install: Ways | None = None

    @property
    def advice(self) -> dict[str, Texts]:
        """By cause."""
        return {cause: each.fix for each in self.fixes for cause in each.causes}


def name_key(name: str) -> str:
    """What the spellings of a name share, such as llama.cpp and llama-cpp."""
    return re.sub(r"[ ._-]", "", name.lower())


def load_programs(catalog: Catalog) -> Mapping[str, Program]:
    return catalog.load("programs", dict[str, Program])


def load_layouts(catalog: Catalog) -> dict[str, Layout]:
    """Of the programs that doctor can find, by their ids."""
    return {name: each.layout for name, each in load_programs(catalog).items() if each.layout}


def load_ways(catalog: Catalog) -> dict[str, Ways]:
    """Of the programs that `recommend` takes, by their ids."""
    return {name: each.install for name, each in load_programs(catalog).items() if each.install}


def with_foundations(catalog: Catalog, names: set[str]) -> tuple[Program, ...]:
    """These programs and what they run on, the outermost first."""
    found: list[Program] = []
    for program in load_programs(catalog).values():
        if program.id in names or any(each.runs_on == program.id for each in found):
            found.append(program)
    return tuple(found)
