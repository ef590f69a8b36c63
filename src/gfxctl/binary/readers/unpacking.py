"""The content of a compressed file or zip member, without keeping it in memory or on disk."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from gfxctl.binary.limits import KIB, MIB, Refused
from gfxctl.binary.readers import CHUNK, OPEN_ENDED, Reader, Window, skip_zeros
from gfxctl.binary.readers.compression import Method, corruption, decoder_for, zlib

_CHECKPOINTS = 128  # each holds about 45 KiB of inflater state
_PIECE = 64 * KIB  # larger ones are no faster, and fragment each thread's heap
_KEPT = 2 * CHUNK  # the latest output, for short steps back
_MISMATCH = "is corrupt: it does not match its archive's size and checksum"


class CrcReader(Window):
    """A zip member that `Unpacked` does not read, with its checksum."""

    def __init__(self, content: Reader, crc: int) -> None:
        super().__init__(content, 0, content.size)
        self._crc = crc

    def verify(self) -> None:
        found = 0
        for offset in range(0, self.size, CHUNK):
            found = zlib().crc32(self.peek(offset, CHUNK), found)
        if found != self._crc:
            raise Refused(_MISMATCH)


class _Checkpoint(NamedTuple):
    made: int
    taken: int
    decoder: Any


class Unpacked(Reader):
    """Decodes only as far as it is read.

    A library's section table is at its end and its bundles are in the middle. Deflate's state can
    be copied, so the first pass saves it at intervals and a later read resumes from the nearest.
    The other methods run forward only.

    A zip member is one stream of a stated size and checksum. A compressed file is any number of
    streams, which hold their own checksums, and its size is known only at its end.
    """

    def __init__(
        self,
        packed: Reader,
        method: Method,
        tick: Callable[[int], None],
        size: int = OPEN_ENDED,
        crc: int | None = None,
    ) -> None:
        self._packed, self._method, self._tick = packed, method, tick
        self.size, self._crc = size, crc
        self._is_zlib = method in ("deflate", "gzip")
        self.seeking = "slow" if self._is_zlib and packed.seeking != "never" else "never"
        self._decoder: Any = decoder_for(method)  # None between streams
        self._taken = self._made = 0  # positions in the packed and the decoded bytes
        self._recent: deque[bytes] = deque()
        self._recent_start = 0
        self._checkpoints: list[_Checkpoint] = []
        self._spacing = MIB if crc is None else max(size // _CHECKPOINTS, MIB)
        self._reached = self._sum = self._work = 0
        self._failure: Refused | None = None

    def _read(self, offset: int, count: int) -> bytes:
        self._move_near(offset)
        end = offset + count
        parts, at = [], self._made
        for piece in reversed(self._recent):
            if at <= offset:
                break
            at -= len(piece)
            if at < end:
                parts.append(piece[max(offset - at, 0) : end - at])
        parts.reverse()
        least = _PIECE if self._crc is None else 4 * KIB  # of a zip member, often only the head
        while (at := self._made) < end and (piece := self._more(min(max(end - at, least), _PIECE))):
            if self._made > offset:
                parts.append(piece[max(offset - at, 0) : end - at])
        return b"".join(parts)

    def verify(self) -> None:
        """Decode to the end, which also tells a compressed file's size."""
        self._move_near(self._reached)
        while self._made <= self.size and self._more(_PIECE):
            pass
        if self._crc is None:
            self.size = self._made
            self._packed.verify()  # a zstd stream need not have a checksum, but a zip member has
        elif (self._made, self._sum) != (self.size, self._crc):
            raise Refused(_MISMATCH)

    def _move_near(self, offset: int) -> None:
        if self._recent_start <= offset <= self._made:
            return
        index = bisect_right(self._checkpoints, offset, key=lambda saved: saved.made)
        made, taken, decoder = self._checkpoints[index - 1] if index else (0, 0, None)
        if offset < self._recent_start or made > self._made:
            if self.seeking == "never":
                raise Refused("is corrupt: its tables point back into a stream")
            self._save(1)  # so that the way forward again is free
            self._decoder = decoder.copy() if decoder else decoder_for(self._method)
            self._taken, self._made, self._recent_start = taken, made, made
            self._recent.clear()

    def _more(self, count: int) -> bytes:
        """The next piece of at most `count` bytes; empty at the end."""
        if self._failure:  # a decoder that has failed may go on with nonsense
            raise self._failure
        try:
            while self._has_stream():
                if piece := self._decode(count):
                    self._keep(piece)
                    return piece
        except Refused as refusal:
            self._failure = refusal
            raise
        return b""

    def _has_stream(self) -> bool:
        if self._decoder and self._decoder.eof:
            self._taken -= len(self._decoder.unused_data)
            self._decoder = None
        if self._decoder is None and self._crc is None:
            self._taken = skip_zeros(self._packed, self._taken)
            if self._taken < self._packed.size:
                self._decoder = decoder_for(self._method)
        return self._decoder is not None

    def _decode(self, count: int) -> bytes:
        decoder = self._decoder
        data = decoder.unconsumed_tail if self._is_zlib else b""
        if is_hungry := not data if self._is_zlib else decoder.needs_input:
            self._save(self._spacing)
            data = self._packed.peek(self._taken, min(max(count, KIB), _PIECE))
            self._taken += len(data)
        try:
            piece: bytes = decoder.decompress(data, count)
        except Exception:
            with corruption(f"its {self._method} stream"):  # entering it for each piece is slow
                raise
        if is_hungry and not (data or piece or decoder.eof):
            raise Refused(f"is truncated: it ends inside a {self._method} stream")
        self._work += len(piece) or len(data)
        if self._work > 8 * (self._reached + self._packed.size) + 64 * MIB:
            raise Refused("is corrupt: its tables point back and forth without end")
        return piece

    def _save(self, spacing: int) -> None:
        saved, decoder = self._checkpoints, self._decoder
        is_due = self._made - (saved[-1].made if saved else 0) >= spacing
        if self.seeking == "never" or not is_due or not decoder or decoder.eof:
            return
        saved.append(_Checkpoint(self._made, self._taken, decoder.copy()))
        if len(saved) > _CHECKPOINTS + 1:  # the further back, the wider a gap may be

            def harm(at: int) -> float:
                return (saved[at + 1].made - saved[at - 1].made) / (self._made - saved[at].made)

            del saved[min(range(1, len(saved) - 1), key=harm)]

    def _keep(self, piece: bytes) -> None:
        self._made += len(piece)
        new = max(self._made - self._reached, 0)
        if new and self._crc is not None:
            self._sum = zlib().crc32(piece[-new:], self._sum)
        self._reached += new
        self._recent.append(piece)
        while self._made - self._recent_start - len(self._recent[0]) >= _KEPT:
            self._recent_start += len(self._recent.popleft())
        self._tick(new)
