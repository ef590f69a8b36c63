"""loading.toml."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.catalog import Catalog
from gfxctl.data.loading import load_abilities
from gfxctl.run.installed.will_run import NEXT_ARCHIVE

ABILITIES = ("generic", "spirv", NEXT_ARCHIVE)
_NUMBERED = r"(?:compressed|object|hip)-[0-9]+"


def check(catalog: Catalog) -> Iterator[str]:
    abilities = load_abilities(catalog)
    for name in sorted(set(ABILITIES) - abilities.keys()):
        yield f"loading.toml: {name} is missing"
    for name, ability in abilities.items():
        generic, _, member = name.partition("-on-")
        members = catalog.members.get(generic, ())
        is_generic = member in members if member else members
        if not (name in ABILITIES or re.fullmatch(_NUMBERED, name) or is_generic):
            yield f"loading.toml: {name} is neither an ability nor a generic target"
        if ability.has_from < ability.lacks_until:
            yield f"loading.toml: {name} is both lacked and had in {ability.has_from}"
