"""What each release's HIP runtime can load: data/loading.toml."""

from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Sources
from gfxctl.version import Range, Version


class Ability(NamedTuple):
    lacks_until: Version
    has_from: Version
    sources: Sources
    has_until: Version | None = None
    lacks_from: Version | None = None
    unknown_from: Version | None = None

    def at(self, rocm: Version) -> bool | None:
        is_lost = self.lacks_from and Range(self.lacks_from, self.unknown_from).holds(rocm)
        if rocm < self.lacks_until or is_lost:
            return False
        return Range(self.has_from, self.has_until).holds(rocm) or None


def load_abilities(catalog: Catalog) -> dict[str, Ability]:
    return catalog.load("loading", dict[str, Ability])
