"""Checked random access to bytes, wherever they are: on disk, in an archive or in a stream."""

from __future__ import annotations

import io
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Literal

from gfxctl.binary.limits import KIB, MIB, TABLE_BYTES, Refused, size_text

CHUNK = 256 * KIB
IN_MEMORY = 8 * MIB  # the most of a stream that is copied to memory
OPEN_ENDED = 1 << 62  # the size of a stream whose end has not been met


class Reader:
    """`size` bytes. No count or offset in a file is trusted: every read is checked here."""

    size: int
    # What a long step back costs. One of up to CHUNK bytes is always free.
    seeking: Literal["free", "slow", "never"] = "free"

    def _read(self, offset: int, count: int) -> bytes:
        raise NotImplementedError

    def check(self, offset: int, count: int, what: str) -> None:
        if offset < 0 or count < 0 or offset + count > self.size:
            raise Refused(f"is truncated or corrupt: {what} lies past the end")

    def read(self, offset: int, count: int, what: str) -> bytes:
        """Exactly `count` bytes; `what` names them if they are not there."""
        self.check(offset, count, what)
        if count > TABLE_BYTES:
            raise Refused(f"has {what} past the limit of {size_text(TABLE_BYTES)}")
        data = self._read(offset, count) if count else b""
        if len(data) != count:
            raise Refused(f"is truncated: it ends inside {what}")
        return data

    def peek(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes."""
        count = min(count, self.size - offset)
        if self.size == OPEN_ENDED:
            return self._read(offset, count)
        return self.read(offset, count, "its data") if count > 0 else b""

    def unpack(self, layout: str, offset: int, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout), what))

    def window(self, offset: int, size: int, what: str) -> Reader:
        self.check(offset, size, what)
        return Window(self, offset, size)

    def rest(self, offset: int) -> Reader:
        return self.window(offset, self.size - offset, "its data")

    def verify(self) -> None:
        """Compare the bytes with their checksum, where the container keeps one."""


class Window(Reader):
    def __init__(self, whole: Reader, start: int, size: int) -> None:
        self._whole, self._start, self.size, self.seeking = whole, start, size, whole.seeking

    def _read(self, offset: int, count: int) -> bytes:
        return self._whole._read(self._start + offset, count)


class HashingReader(Reader):
    """Takes the SHA-256 on the way, so that a stream is decoded only once."""

    def __init__(self, content: Reader) -> None:
        from hashlib import sha256

        self._content, self.size, self.seeking = content, content.size, content.seeking
        self._hash, self._hashed = sha256(), 0

    def _read(self, offset: int, count: int) -> bytes:
        self._catch_up(offset)
        data = self._content._read(offset, count)
        if (new := offset + len(data) - self._hashed) > 0:
            self._hash.update(memoryview(data)[-new:])
            self._hashed += new
        return data

    def _catch_up(self, offset: int) -> None:
        while self._hashed < offset:
            data = self._content.read(self._hashed, min(offset - self._hashed, CHUNK), "its data")
            self._hash.update(data)
            self._hashed += len(data)

    def digest(self) -> str:
        self._catch_up(self.size)
        return self._hash.hexdigest()

    def verify(self) -> None:
        self._catch_up(self.size)
        self._content.verify()


class FileReader(Reader):
    """An open file, which several threads may read."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self.size = file, size
        self._lock = threading.Lock()

    def _read(self, offset: int, count: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(count)


class Spool(Reader):
    """A stream that only runs forward, copied as far as it is read.

    The copy is in memory while it is small and then in a temporary file that has no name.
    """

    def __init__(self, pull: Callable[[int], bytes], size: int, copy: IO[bytes]) -> None:
        self._pull, self.size, self._copy = pull, size, copy
        self._copied = 0

    def fill(self, end: int) -> int:
        """Copy up to `end` or the end of the stream, and return how much there is."""
        self._copy.seek(self._copied)
        while self._copied < end and (data := self._pull(min(CHUNK, end - self._copied))):
            self._copied += self._copy.write(data)
        return self._copied

    def _read(self, offset: int, count: int) -> bytes:
        self.fill(offset + count)
        self._copy.seek(offset)
        return self._copy.read(count)


@contextmanager
def spooled(pull: Callable[[int], bytes], size: int) -> Iterator[Spool]:
    if size <= IN_MEMORY:
        yield Spool(pull, size, io.BytesIO())
        return
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(IN_MEMORY) as copy:
        yield Spool(pull, size, copy)


class Stream(io.RawIOBase):
    """A Reader as a file object, for the libraries that want one."""

    def __init__(self, reader: Reader, what: str = "its data") -> None:
        self._reader, self._what, self._at = reader, what, 0

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._reader.size)[whence]
        if at < 0:
            raise OSError("seek before the start")
        self._at = at
        return at

    def read(self, size: int | None = -1) -> bytes:
        left = self._reader.size - self._at
        count = left if size is None or size < 0 else min(size, left)
        if count > TABLE_BYTES:
            raise Refused(f"has {self._what} past the limit of {size_text(TABLE_BYTES)}")
        data = self._reader.peek(self._at, count) if count > 0 else b""
        self._at += len(data)
        return data


def skip_zeros(reader: Reader, offset: int) -> int:
    """The offset of the next byte that is not padding, or the end."""
    step = 4 * KIB
    while data := reader.peek(offset, step):
        if data != bytes(len(data)):
            return offset + len(data) - len(data.lstrip(b"\0"))
        offset += len(data)
        step = min(2 * step, CHUNK)
    return offset
