"""A package's bytes: from the work folder, by range requests, or by a whole download."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from requests import Response, Session

from gfxctl.binary.limits import KIB, MEMBER_BYTES, MIB, Refused
from gfxctl.binary.readers import FileReader, Reader

_SECONDS = 60  # for each wait
_BLOCK = 64 * KIB
_MOST_AHEAD = 16 * MIB
_ABSENT = (403, 404)  # S3 has 403 for a key that it lacks


class Link(NamedTuple):
    """A file as its index lists it."""

    name: str
    url: str
    sha256: str | None = None
    size: int | None = None


class Absent(Refused):
    """The server has no such file."""


@contextmanager
def _asking(session: Session, url: str, span: str = "") -> Iterator[Response]:
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={span}"} if span else {})}
    try:
        with session.get(url, headers=headers, stream=True, timeout=_SECONDS) as reply:
            yield reply
    except (OSError, ValueError) as error:  # their text can hold a proxy's password
        raise Refused(f"could not be fetched whole ({type(error).__name__})") from error


def _expect(reply: Response, status: int) -> None:
    if reply.status_code != status:
        kind = Absent if reply.status_code in _ABSENT else Refused
        raise kind(f"was answered with HTTP status {reply.status_code}")


def _save(reply: Response, link: Link, out: IO[bytes], most: int) -> str:
    """Check a whole file on its way to `out`, and return its SHA-256."""
    _expect(reply, 200)
    digest, size = hashlib.sha256(), 0
    for piece in reply.iter_content(MIB):
        digest.update(piece)
        if (size := size + out.write(piece)) > min(link.size or most, most):
            raise Refused(f"is longer than the {min(link.size or most, most):,} bytes expected")
    out.flush()
    if not size:
        raise Refused("is empty")
    if link.size not in (None, size) or link.sha256 not in (None, digest.hexdigest()):
        raise Refused("does not have the size and the SHA-256 that its index gives")
    return digest.hexdigest()


def download(session: Session, link: Link, out: IO[bytes], most: int = MEMBER_BYTES) -> str:
    with _asking(session, link.url) as reply:
        return _save(reply, link, out, most)


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(MIB):
            digest.update(piece)
    return digest.hexdigest()


def _at_hand(link: Link, work: Path) -> Path | None:
    path = work / link.name
    return path if link.sha256 and path.is_file() and sha256_of(path) == link.sha256 else None


@contextmanager
def on_disk(session: Session, link: Link, work: Path) -> Iterator[tuple[Path, str]]:
    """The whole file and its SHA-256. A download is deleted afterwards."""
    if link.sha256 and (path := _at_hand(link, work)):
        yield path, link.sha256
        return
    with tempfile.TemporaryDirectory(dir=work) as folder:
        with (path := Path(folder, link.name)).open("wb") as out:
            sha256 = download(session, link, out)
        yield path, sha256


@contextmanager
def opened(session: Session, link: Link, work: Path) -> Iterator[tuple[Reader, str | None]]:
    """Random access to the file, and its SHA-256 if the index or a whole download tells that."""
    if path := _at_hand(link, work):
        with path.open("rb") as file:
            yield FileReader(file, path.stat().st_size), link.sha256
        return
    with tempfile.TemporaryFile(dir=work) as copy:
        # The first block is asked for, because some CDNs refuse a range that counts from the end.
        with _asking(session, link.url, f"0-{_BLOCK - 1}") as reply:
            ranges = _Ranges(session, link, copy, reply) if reply.status_code == 206 else None
            sha256 = _save(reply, link, copy, MEMBER_BYTES) if reply.status_code == 200 else None
        if ranges is None:
            sha256 = sha256 or download(session, link, copy)
            yield FileReader(copy, copy.tell()), sha256
            return
        try:
            yield ranges, link.sha256
        finally:
            if ranges.failure:  # a reader may have taken it for damage, or passed over it
                raise ranges.failure


class _Ranges(Reader):
    """Keeps what it has fetched in a sparse file, since a library's tables point back and forth."""

    def __init__(self, session: Session, link: Link, copy: IO[bytes], first: Response) -> None:
        self._session, self._url, self._copy = session, link.url, copy
        total = re.fullmatch(r"bytes \d+-\d+/(\d{1,12})", first.headers.get("Content-Range", ""))
        if not total or link.size not in (None, int(total[1])):
            raise Refused("came with a Content-Range that does not give its size")
        self.size, self._etag = int(total[1]), first.headers.get("ETag")
        self.failure: Refused | None = None
        self._blocks: set[int] = set()
        self._run = range(0)  # the blocks last fetched in a row
        self._keep(first, range(1))

    def _read(self, offset: int, count: int) -> bytes:
        last = (offset + count - 1) // _BLOCK
        for block in range(offset // _BLOCK, last + 1):
            if block not in self._blocks:
                self._fetch(block, last)
        self._copy.seek(offset)
        return self._copy.read(count)

    def _fetch(self, first: int, last: int) -> None:
        """The longer the reading has run forward, the further it fetches ahead."""
        start = self._run.start if first == self._run.stop else first
        ahead = min((first - start) // 2, _MOST_AHEAD // _BLOCK)
        stop = min(last + ahead, (self.size - 1) // _BLOCK) + 1
        blocks = range(first, next((b for b in range(first, stop) if b in self._blocks), stop))
        self._run = range(start, blocks.stop)
        try:
            with _asking(self._session, self._url, self._span(blocks)) as reply:
                self._keep(reply, blocks)
        except Refused as refusal:
            self.failure = refusal
            raise

    def _span(self, blocks: range) -> str:
        return f"{blocks.start * _BLOCK}-{min(blocks.stop * _BLOCK, self.size) - 1}"

    def _keep(self, reply: Response, blocks: range) -> None:
        _expect(reply, 206)
        if reply.headers.get("Content-Range") != f"bytes {self._span(blocks)}/{self.size}":
            raise Refused("came with another Content-Range than was asked for")
        if reply.headers.get("ETag") != self._etag:
            raise Refused("changed while it was read")
        self._copy.seek(blocks.start * _BLOCK)
        end = min(blocks.stop * _BLOCK, self.size)
        for piece in reply.iter_content(MIB):
            self._copy.write(piece)
            if self._copy.tell() > end:
                break
        if self._copy.tell() != end:
            raise Refused("came with more or fewer bytes than its Content-Range gives")
        self._blocks.update(blocks)
