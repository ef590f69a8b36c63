"""Give each URL in the data's `sources` a name in sources.txt, and drop unused names.

Usage: python -m tools.name_sources
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tomlkit.items import InlineTable

from gfxctl.data.catalog import COMPUTED, DATA
from gfxctl.data.decoding import parse_toml
from gfxctl.data.rows import pairs
from gfxctl.errors import GfxctlError
from tools.refresh.observed import OBSERVED
from tools.toml_editing import array_of, read_document, tables_in

HEADER = """\
# Every source that the data cites: a name and its URL. NAME@REF puts REF in the place of {}.
# Write a new source as a URL where you cite it; `python -m tools.name_sources` moves it here.
"""
_GITHUB = re.compile(
    r"(?P<home>https://github\.com/[^/]+/(?P<repository>[^/]+))"
    r"/(?P<kind>blob|tree|pull|issues|discussions|releases/tag|commits?)/(?P<ref>[^/#?@]+)(?P<path>.*)"
)
# The repositories that are often read in forks, and whose they are.
_OWNERS = {"pytorch": ("pytorch", "rocm"), "rocm": ("rocm",), "llvm-project": ("llvm", "rocm")}
_KINDS = {"pull": "pr", "issues": "issue", "releases/tag": "release", "blob": "file"}


def _citing(file: object) -> Iterator[tuple[Any, list[str]]]:
    for table in tables_in(file):
        if isinstance(sources := table.get("sources"), list | str):
            yield table, [str(sources)] if isinstance(sources, str) else list(map(str, sources))


def source_lists(file: object) -> list[list[str]]:
    """Each `sources` of a parsed data file, as it is written."""
    return [sources for _, sources in _citing(file)]


def forks_last(sources: list[str]) -> list[str]:
    return sorted(sources, key=lambda source: source.startswith("fork-"))


def _slug(*words: str) -> str:
    parts = re.findall(r"[a-z0-9]+", " ".join(words).lower())
    return "-".join(dict.fromkeys(parts))


def _split(url: str) -> tuple[str, str, list[str]]:
    """The URL with {} for its tag or number, that tag or number, and names to try for it."""
    if not (match := _GITHUB.fullmatch(url)):
        parts = urlsplit(url)
        return url, "", [_slug(parts.netloc.rpartition(".")[0], parts.path.removesuffix(".html"))]
    home, repository, kind, ref, path = match.groups()
    file = Path(path.partition("#")[0])
    what = file.stem or _KINDS.get(kind, kind)
    names = [_slug(repository, what), _slug(repository, file.parent.name, what)]
    names.append(_slug(owner := home.split("/")[-2].lower(), names[0]))
    if owner not in _OWNERS.get(repository.lower(), [owner]):
        names = [f"fork-{name}" for name in names]
    if re.fullmatch("[0-9a-f]{40}", ref):  # too long to repeat wherever it is cited
        return url, "", [f"{name}-{ref[:7]}" for name in names]
    return f"{home}/{kind}/{{}}{path}", ref, names


class _Names:
    def __init__(self, urls: dict[str, str]) -> None:
        self.urls = urls
        self._by_url = {url: name for name, url in urls.items()}

    def of(self, source: str) -> str:
        if not source.startswith("https://"):
            return source
        if source in self._by_url:
            return self._by_url[source]
        url, ref, names = _split(source)
        if url not in self._by_url:
            numbered = (f"{names[0]}-{number}" for number in count(2))
            name = next(n for group in (names, numbered) for n in group if n not in self.urls)
            self.urls[name], self._by_url[url] = url, name
        return f"{self._by_url[url]}@{ref}" if ref else self._by_url[url]

    def rewrite(self, table: Any, sources: list[str]) -> None:
        """A list that gains a name is laid out again, unless that would lose a comment."""
        if (named := list(map(self.of, sources))) == sources:
            return
        written = table["sources"]
        if isinstance(written, str):
            table["sources"] = named[0]
            return
        if "#" not in written.as_string() and not isinstance(table, InlineTable):
            table["sources"] = array_of("sources", forks_last(named))
            return
        for place, name in enumerate(named):
            if name != sources[place]:
                written[place] = name


def written_files(folder: Path) -> list[Path]:
    """The data's TOML files, but for those that tools/refresh writes."""
    paths = sorted(folder.rglob("*.toml"))
    return [p for p in paths if p.relative_to(folder).parts[0] not in (COMPUTED, OBSERVED)]


def name_sources(folder: Path = DATA) -> None:
    names = _Names(dict(pairs("sources.txt", str(folder))))
    documents, used = {}, set()
    for path in written_files(folder):
        cited = list(chain(*source_lists(parse_toml(path.read_text("utf-8"), path))))
        named = list(map(names.of, cited))
        used |= {source.partition("@")[0] for source in named}
        if named != cited:  # tomlkit is slow, so it reads only what changes
            documents[path] = read_document(path)
            for table, sources in _citing(documents[path]):
                names.rewrite(table, sources)
    rows = (f"{name} {url}\n" for name, url in sorted(names.urls.items()) if name in used)
    (folder / "sources.txt").write_text(HEADER + "".join(rows), "utf-8")
    for path, document in documents.items():
        path.write_text(document.as_string(), "utf-8")


if __name__ == "__main__":
    try:
        name_sources()
    except GfxctlError as error:
        sys.exit(f"error: {error}")
