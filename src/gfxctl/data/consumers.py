"""How each project's build is told its targets: data/consumers/*.toml."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import Bounds, Name
from gfxctl.data.model import Evidence, Sources, Status, Texts
from gfxctl.errors import InputError
from gfxctl.wording import did_you_mean, quoted

PLACEHOLDER = "{targets}"
UPPER_PLACEHOLDER = "{TARGETS}"


class Switch(NamedTuple):
    """A variable that leaves a part out of the build when it is 0, in these PyTorch versions."""

    name: str
    versions: Bounds


class Hazard(NamedTuple):
    """Targets that break a part's build for every GPU, where nothing filters them out."""

    targets: Texts
    versions: Bounds
    reason: str


class Part(NamedTuple):
    """Something that a GPU can go without and still be in the build."""

    component: str
    switches: tuple[Switch, ...] = ()
    hazards: tuple[Hazard, ...] = ()


class ConsumerNote(NamedTuple):
    text: str
    only_with_several: bool = False
    targets: Texts = ()  # it is for lists with one of these; none means any list


class Limit(NamedTuple):
    """What the project's build makes of some targets, or of all but some."""

    versions: Bounds
    status: Status
    basis: Evidence
    reason: str
    sources: Sources
    targets: Texts = ()
    all_but: Texts = ()

    def speaks_of(self, name: str) -> bool:
        return name not in self.all_but if self.all_but else name in self.targets


class ComputeUnits(NamedTuple):
    """The build tunes for these counts, unless `variable` gives another."""

    variable: str
    assumed: Mapping[str, int]
    versions: Bounds


class Consumer(NamedTuple):
    name: Name
    title: str
    variables: Mapping[str, str]
    sources: Sources
    separator: str | None = None  # None for a build that takes one target
    requires: Texts = ()
    drops_misspelt: bool = False  # silently, as against stopping its build
    takes_bare_names: bool = False  # and no suffixed or generic ones
    product_names: Mapping[str, str] = {}  # for products that it does not call by their target
    limits: Annotated[tuple[Limit, ...], "limit"] = ()
    compute_units: ComputeUnits | None = None
    parts: Annotated[tuple[Part, ...], "part"] = ()
    notes: Annotated[tuple[ConsumerNote, ...], "note"] = ()


class SpackTargets(NamedTuple):
    """The names that Spack's amdgpu_target takes."""

    targets: Texts
    sources: Sources


def load_consumer(catalog: Catalog, name: str) -> Consumer:
    if name not in (names := catalog.files("consumers")):
        raise InputError(
            "unknown-project",
            f"There is no project {quoted(name)}.",
            did_you_mean(name, names) or f"The projects are {', '.join(names)}.",
        )
    return catalog.load(f"consumers/{name}", Consumer)


def spack_targets(catalog: Catalog) -> SpackTargets:
    return catalog.load("spack", SpackTargets)
