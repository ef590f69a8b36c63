"""What an extractor is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from tools.refresh.observed import Observed


class Visit(NamedTuple):
    """One run's reading of one source."""

    address: str  # the source's own, or what --from puts in its place
    earlier: Mapping[str, Observed]  # its observed files, by name
    catalog: Catalog
    work: Path  # a folder for clones and downloads, which may hold those of an earlier run


class NewRelease(NamedTuple):
    """A release that has no observed file yet, or that upstream has added to."""

    name: str  # of its file. Of two with one release, that whose name has the higher numbers counts
    read: Callable[[], Observed]  # raises a GfxctlError rather than return a part


class Source(NamedTuple):
    address: str  # the public one
    # It leaves out the releases that `earlier` has, and raises a GfxctlError on a reply that is
    # empty, cut or of an unknown shape. Each release is read before the next is asked for.
    releases: Callable[[Visit], Iterable[NewRelease]]
