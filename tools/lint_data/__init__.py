"""Check what must hold across the data's files. The decoder refuses unknown keys and wrong types.

Usage: python -m tools.lint_data
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from gfxctl.data.catalog import COMPUTED, DATA, Catalog
from gfxctl.data.decoding import parse_toml
from gfxctl.data.headlines import load_headlines
from gfxctl.data.references import load_references
from gfxctl.errors import InputError
from tools.lint_data import (
    answers,
    builds,
    components,
    consumers,
    defects,
    loading,
    messages,
    observed,
    releases,
    remarks,
    sources,
    targets,
    ways,
)
from tools.name_sources import written_files

Check = Callable[[Catalog], Iterable[str]]


def _headlines(catalog: Catalog) -> Iterator[str]:
    named = {name for each in load_headlines(catalog) for name in each.components}
    for name in sorted(named - set(catalog.component_names)):
        yield f"headlines: undefined component {name}"


def _references(catalog: Catalog) -> Iterator[str]:
    code = "".join(path.read_text("utf-8") for path in DATA.parent.rglob("*.py"))
    asked = set(re.findall(r'\b(?:cited|version_of)\("([^"]+)"', code))
    for name in sorted(asked ^ load_references(catalog).keys()):
        yield f"references: {name} is {'missing' if name in asked else 'not used'}"


def _stray_keys(catalog: Catalog) -> Iterator[str]:
    """The catalog takes one key from each of these files, and would pass over a misspelt one."""
    keys = {"all": "span", "defects": "defect", "groups": "group", "includes": "library"}
    keys |= {f"by_product/{name}": "span" for name in catalog.files("by_product")}
    for name, key in keys.items():
        if (path := catalog.folder / f"{name}.toml").exists():
            found = parse_toml(path.read_text("utf-8"), path).keys() - {"defaults"}
            if found - {key} or not (
                found or (catalog.folder / COMPUTED / f"{name}.toml").exists()
            ):
                yield f"{name}: it must have {key} and no other key"
    for name in sorted(set(catalog.files("by_product")) - set(catalog.component_names)):
        yield f"by_product/{name}: undefined component {name}"


# These hold for any data in this format.
STRUCTURE: tuple[Check, ...] = (targets.names, builds.check, components.check, releases.check)
# These take the structure for granted, and know our components by name.
CONTENT: tuple[Check, ...] = (
    observed.check,
    sources.check,
    targets.hardware,
    targets.generations,
    targets.chips,
    targets.stand_ins,
    targets.compiler_tables,
    targets.includes,
    targets.replacements,
    consumers.check,
    _headlines,
    _references,
    builds.commands,
    builds.unstated,
    releases.unpinned,
    defects.check,
    remarks.check,
    ways.check,
    loading.check,
    messages.check,
    answers.check,
)


def run(catalog: Catalog, checks: Iterable[Check]) -> list[str]:
    found: list[str] = []
    for check in checks:
        try:
            found.extend(check(catalog))
        except InputError as error:
            found.append(error.message)
    return list(dict.fromkeys(found))


def problems(catalog: Catalog) -> list[str]:
    """Each stage runs only if those before it find nothing."""
    stages = ([_stray_keys], STRUCTURE, CONTENT, [_unread])
    return next(filter(None, (run(catalog, checks) for checks in stages)), [])


def _unread(catalog: Catalog) -> Iterator[str]:
    for path in (*written_files(catalog.folder), *sorted(catalog.folder.rglob("*.json"))):
        if (name := path.relative_to(catalog.folder).as_posix()) not in catalog.loaded:
            yield f"{name}: no check reads this file"
