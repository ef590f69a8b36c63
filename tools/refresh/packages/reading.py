"""Read each package once, and offer only the releases that have something new."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from packaging.version import Version

from gfxctl.binary.limits import Refused
from gfxctl.data.model import OSES, Texts
from gfxctl.errors import GfxctlError, UnreadableError
from gfxctl.indexes.simple import PYPI, Index, IndexFile
from gfxctl.wording import quoted
from tools.refresh.observed import Built, Observed, Read
from tools.refresh.packages.contents import Found
from tools.refresh.packages.fetching import Link, opened
from tools.refresh.packages.wheel import Wheel
from tools.refresh.source import NewRelease, Visit


def unreadable(url: str, why: object) -> UnreadableError:
    """`why` completes a sentence whose subject is the address."""
    hint = "Try again later. If it stays so, the extractor must learn the source's new form."
    return UnreadableError("unreadable-source", f"{quoted(url, 400)} {why}.", hint)


@contextmanager
def blaming(url: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise unreadable(url, refusal) from refusal


def apart(name: str, releases: Iterable[NewRelease]) -> Iterator[NewRelease]:
    """A failure to list these releases is told under `name`, and does not end their source."""
    try:
        yield from releases
    except GfxctlError as error:

        def fail(error: GfxctlError = error) -> Observed:
            raise error

        yield NewRelease(name, fail)


def link_of(file: IndexFile) -> Link:
    return Link(file.name, file.url, file.sha256 and file.sha256.lower(), file.size)


def is_release(version: object) -> bool:
    """Nightlies and pre-releases are none."""
    return re.fullmatch(r"\d{1,4}\.\d{1,4}\.\d{1,4}", str(version)) is not None


def by_release(files: list[IndexFile]) -> dict[Version, list[IndexFile]]:
    """Final and post releases, the oldest first."""
    found = defaultdict(list)
    for file in sorted(files, key=lambda each: each.version):
        version = file.version
        is_final = is_release(version.base_version) and not version.is_prerelease
        if file.is_build and is_final and not version.local:
            found[version].append(file)
    return found


class Reading:
    """One visit's reading of packages, on top of what its earlier files have read."""

    def __init__(self, visit: Visit, address: str = "") -> None:
        self.visit, self.members = visit, visit.catalog.members
        self.index = Index(address or visit.address)
        self._known: dict[str, Read] = {}
        for observed in visit.earlier.values():
            for read in observed.read:
                self.remember(read)

    def remember(self, read: Read) -> Read:
        self._known[read.hash] = self._known[read.name] = read
        return read

    def known(self, link: Link) -> Read | None:
        """By its hash, or by its name where the index gives none."""
        read = self._known.get(f"sha256:{link.sha256}" if link.sha256 else link.name)
        return read and read._replace(url=link.url)

    def one_of(self, files: Iterable[IndexFile], os: str = "linux") -> Link | None:
        """The wheel that was read before, or else that for the lowest Python."""
        fitting = [each for each in files if each.is_build and each.tags and each.pythons(os)]
        fitting.sort(key=lambda each: each.name, reverse=True)  # a higher build number wins
        fitting.sort(key=lambda each: (not self.known(link_of(each)), min(each.pythons(os))))
        return link_of(fitting[0]) if fitting else None

    def cited(self, project: str, version: Version, link: Link) -> str:
        is_pypi = self.index.url == PYPI
        return f"https://pypi.org/project/{project}/{version}/" if is_pypi else link.url

    def wheel(self, link: Link, examine: Callable[[Wheel], Found]) -> Read:
        if read := self.known(link):
            return read
        session, work = self.index.session, self.visit.work
        with blaming(link.url), opened(session, link, work) as (reader, sha256):
            wheel = Wheel(link.name, reader)
            digest = f"sha256:{sha256}" if sha256 else wheel.directory_hash()
            read = Read(link.url, digest, examine(wheel))
        return self.remember(read)

    def offer(
        self, name: str, links: Iterable[Link], observe: Callable[[], Observed]
    ) -> Iterator[NewRelease]:
        """The release, unless its file says all that `observe` would make of these packages."""
        old = self.visit.earlier.get(name)

        def read() -> Observed:
            new = observe()
            if old is None:
                return new
            is_same = {each.hash for each in old.read} == {each.hash for each in new.read}
            return (old if is_same else new)._replace(builds=_grown(old.builds, new.builds))

        if old is None or not all(map(self.known, links)) or read() != old:
            yield NewRelease(name, read)


def _grown(old: Sequence[Built], new: Sequence[Built]) -> tuple[Built, ...]:
    """A file has one row at most. It gains what the index has gained, and loses nothing."""
    if not old or not new:
        return (*old, *new)
    before, now = old[0], new[0]
    python = _hull(before.python + now.python)
    windows = _hull(_for_windows(before) + _for_windows(now))
    row = max(before, now, key=lambda each: (bool(each.python), len(each.companions)))
    oses = tuple(os for os in OSES if os in before.oses + now.oses)
    windows = () if windows == python else windows
    return (row._replace(oses=oses, python=python, windows_python=windows),)


def _for_windows(row: Built) -> Texts:
    return row.windows_python or row.python if "windows" in row.oses else ()


def _hull(pythons: Texts) -> Texts:
    return (min(pythons, key=Version), max(pythons, key=Version)) if pythons else ()
