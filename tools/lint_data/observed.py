"""observed/ and computed/: what was read is public, and the tables follow from it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.catalog import COMPUTED, Catalog
from tools.refresh.computing import computed_files
from tools.refresh.observed import OBSERVED, load_source, sources_in
from tools.refresh.pruning import replaced

_TOOL = "run `python -m tools.refresh --offline`"
_PUBLIC = re.compile(r"https://([a-z0-9-]+\.)+[a-z]+/")


def check(catalog: Catalog) -> Iterator[str]:
    for source in sources_in(catalog.folder):
        for name, file in load_source(catalog.folder, source).items():
            urls = [each.url for each in file.read]
            urls += [
                url for each in (*file.lists, *file.builds, *file.pins) for url in each.sources
            ]
            if odd := [url for url in urls if not _PUBLIC.match(url)]:
                yield f"{OBSERVED}/{source}/{name}: {odd[0]} is not a public address"
    expected = computed_files(catalog.folder)
    for path in sorted({*expected, *(catalog.folder / COMPUTED).rglob("*.toml")}):
        if not path.exists() or path.read_text("utf-8") != expected.get(path):
            yield f"{path.relative_to(catalog.folder).as_posix()} is out of date; {_TOOL}"
    for file in replaced(catalog):
        yield f"{file}: observed files have replaced one of its spans; {_TOOL}"
