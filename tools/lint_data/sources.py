"""Every source is named, written once, used, and pinned to something that does not move."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import parse_toml
from gfxctl.data.rows import pairs
from tools.name_sources import forks_last, source_lists, written_files

_TOOL = "run `python -m tools.name_sources`"
_MOVING = re.compile(
    r"/(blob|tree|raw|commits)/(main|master|develop|HEAD|amd-staging|amd-mainline|release)(/|$)"
    r"|/(en|docs)/(latest|develop)/"
)


def _definitions(catalog: Catalog) -> Iterator[str]:
    rows = pairs("sources.txt", str(catalog.folder))
    for word, times in Counter(word for row in rows for word in row).items():
        if times > 1:
            yield f"sources.txt: {word} is written twice"
    for name, url in rows:
        if not url.startswith("https://") or " " in url:
            yield f"sources.txt: {name} is no URL"


def check(catalog: Catalog) -> Iterator[str]:
    yield from _definitions(catalog)
    used = set()
    for path in written_files(catalog.folder):
        where, text = path.relative_to(catalog.folder), path.read_text("utf-8")
        lists = source_lists(parse_toml(text, path))
        for sources in lists:
            if sources != forks_last(sources):
                yield f"{where}: put the fork's copy last in {', '.join(sources)}"
        for source in chain(*lists):
            name, _, ref = source.partition("@")
            used.add(name)
            if "://" in source:
                yield f"{where}: a source has no name; {_TOOL}"
            if _MOVING.search(url := catalog.sources.get(name, source).replace("{}", ref)):
                yield f"{where}: {url} moves; cite a tag or a commit"
    for name in sorted(catalog.sources.keys() - used):
        yield f"sources.txt: nothing cites {name}; {_TOOL}"
