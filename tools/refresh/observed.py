"""An observed file: what was read of one upstream release, and what that says.

The annotations are the format, as in gfxctl/data/decoding.py.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote, urlsplit

import tomlkit

from gfxctl.data.decoding import BadValue, decode, parse_toml
from gfxctl.data.model import WORST_FIRST, Evidence, Oses, Sources, SpanEvidence, Status, Texts
from gfxctl.target import sort_key
from tools.toml_editing import table_of

OBSERVED = "observed"  # the folder in the data
_HEAD = "# Written by `python -m tools.refresh`. Do not edit it.\n"


class Read(NamedTuple):
    """One file that was read."""

    url: str
    hash: str  # KIND:HEX, such as sha256:9f86... or git-blob:e69d...
    found: Mapping[str, Texts] = {}  # what a package holds, so that it need not be read again

    @property
    def name(self) -> str:
        return unquote(urlsplit(self.url).path).rpartition("/")[2]


class Listing(NamedTuple):
    """A span without its range. docs/maintainers/data.md says what the keys of a span mean."""

    of: str  # the data file that it adds to: components/rocblas, builds/jax, by_product/ID or all
    name: Annotated[str, "list"]
    basis: SpanEvidence
    sources: Sources
    oses: Oses = ("linux",)
    supported: Texts = ()
    experimental: Texts = ()
    unsupported: Texts = ()
    unknown: Texts = ()
    others: Status | None = None  # None leaves the other targets to the written spans
    complete: bool = False
    note: str = ""
    channel: str = ""  # in builds/
    rocm: Texts = ()  # in builds/: the first ROCm that it holds for, and the first that it does not


class Built(NamedTuple):
    """A row of builds/AXIS.toml, for the release of the file that it stands in."""

    channel: str
    rocm: str  # as the wheels spell it
    sources: Sources
    oses: Oses = ("linux",)
    python: Texts = ()  # the first and the last; without them there is no command
    windows_python: Texts = ()
    companions: Texts = ()
    index_url: str = ""
    note: str = ""


class Pinned(NamedTuple):
    """The release of another project that this release of PyTorch pins."""

    project: str
    version: str
    sources: Sources
    basis: Evidence = "cited"


class Observed(NamedTuple):
    axis: str  # the file in releases/ that it belongs to
    release: str  # as that file would spell it: 7.14.0, 0.13b. A post release has its release's
    read: tuple[Read, ...]
    commit: str = ""  # of a git tag
    is_side: Annotated[bool, "side"] = False  # a special-purpose tag, never carried forward
    lists: Annotated[tuple[Listing, ...], "list"] = ()
    builds: Annotated[tuple[Built, ...], "build"] = ()
    pins: Annotated[tuple[Pinned, ...], "pin"] = ()
    products: Mapping[str, Texts] = {}  # by target


def by_status(statuses: Mapping[str, Status]) -> dict[str, Any]:
    """The arguments of a Listing for these targets or products."""
    names = sorted(statuses, key=sort_key)
    return {each: tuple(n for n in names if statuses[n] == each) for each in WORST_FIRST}


def in_order(targets: Iterable[str]) -> Texts:
    return tuple(sorted(set(targets), key=sort_key))


def keys_of(model: Any) -> dict[str, Any]:
    """A model as the keys of its table, without those that have their default."""
    found = {}
    for field, value in model._asdict().items():
        names = getattr(type(model).__annotations__[field], "__metadata__", ())
        if field not in model._field_defaults or value != model._field_defaults[field]:
            found[next((each for each in names if type(each) is str), field)] = value
    return found


def as_toml(values: Mapping[str, Any]) -> str:
    """A generated file. A list of models or of dictionaries becomes [[tables]]."""
    document = tomlkit.document()
    tables = {key: value for key, value in values.items() if _holds_tables(value)}
    document.update(table_of({key: values[key] for key in values if key not in tables}))
    for key, value in tables.items():
        if isinstance(value, Mapping):
            document[key] = table_of(value)
        else:
            document[key] = tomlkit.aot()
            document[key].extend(table_of(v if isinstance(v, dict) else keys_of(v)) for v in value)
    return _HEAD + tomlkit.dumps(document)


def _holds_tables(value: object) -> bool:
    is_list = isinstance(value, list | tuple) and not all(isinstance(v, str) for v in value)
    return is_list or isinstance(value, Mapping)


def load(path: Path) -> Observed:
    return parsed(path.read_text("utf-8"), path)


def parsed(text: str, path: Path) -> Observed:
    try:
        return decode(Observed, parse_toml(text, path))
    except BadValue as error:
        raise error.in_file(path) from None


def load_source(data: Path, source: str) -> dict[str, Observed]:
    """One source's files, by name."""
    return {path.stem: load(path) for path in sorted((data / OBSERVED / source).glob("*.toml"))}


def sources_in(data: Path) -> list[str]:
    return sorted(path.name for path in (data / OBSERVED).glob("*") if path.is_dir())
