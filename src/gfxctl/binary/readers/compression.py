"""Compressed streams: inside AMD's formats, and around tar archives."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from gfxctl.binary.limits import KIB, TABLE_BYTES, Refused, Stopped, size_text
from gfxctl.binary.readers import CHUNK, Reader

Method = Literal["zlib", "deflate", "gzip", "zstd", "xz", "bzip2"]


@cache
def zlib() -> Any:
    from zlib_ng import zlib_ng

    return zlib_ng


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _zstd_options() -> dict[int, int]:
    # clang's window is as large as the bundle. Only the part that is decoded takes memory.
    largest = _zstd().DecompressionParameter.window_log_max
    return {largest: largest.bounds()[1]}


@contextmanager
def corruption(what: str) -> Iterator[None]:
    """Turn a library's complaint about its input into a refusal.

    The archive, compression and MessagePack libraries share no base exception, and on bad input
    they also raise ValueError, OverflowError, struct.error and others that they do not document.
    """
    try:
        yield
    except (Refused, Stopped, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, not the file's
            raise
        cause = str(error)[:120] or type(error).__name__
        raise Refused(f"is truncated or corrupt: {what} cannot be read ({cause})") from None


def decoder_for(method: Method) -> Any:
    """The decoder of one stream."""
    if method == "zstd":
        return _zstd().ZstdDecompressor(options=_zstd_options())
    if method == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ)
    if method == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    return zlib().decompressobj({"zlib": 15, "deflate": -15, "gzip": 31}[method])


class DecodedHead(Reader):
    """One compressed stream of `size` bytes, decoded only as far as it is read.

    What was read is kept, so it suits the head of a stream.
    """

    def __init__(self, packed: Reader, method: Method, size: int) -> None:
        self._packed, self._method, self.size = packed, method, size
        self._taken = 0
        self._head = bytearray()
        self._decoder = decoder_for(method)

    def _more(self, count: int) -> bytes:
        decoder = self._decoder
        while not decoder.eof:
            data = decoder.unconsumed_tail if self._method == "zlib" else b""
            hungry = not data if self._method == "zlib" else decoder.needs_input
            if hungry:
                data = self._packed.peek(self._taken, min(max(self._taken, 4 * KIB), 64 * KIB))
                self._taken += len(data)
            with corruption(f"its {self._method} stream"):
                piece: bytes = decoder.decompress(data, count)
            if piece:
                return piece
            if hungry and not data and not decoder.eof:
                raise Refused(f"is truncated: it ends inside a {self._method} stream")
        return b""

    def _read(self, offset: int, count: int) -> bytes:
        if offset + count > TABLE_BYTES:
            raise Refused(f"has a compressed table past the limit of {size_text(TABLE_BYTES)}")
        while (lacking := offset + count - len(self._head)) > 0:
            if not (piece := self._more(max(lacking, 2 * KIB))):
                break
            self._head += piece
        return bytes(self._head[offset : offset + count])

    def packed_size(self) -> int:
        """Decode to the end of the stream, which is the only way to find it."""
        made = len(self._head)
        while made <= self.size and (piece := self._more(CHUNK)):
            made += len(piece)
        if made != self.size:
            raise Refused(f"is corrupt: a {self._method} stream is not of the size that it states")
        return self._taken - len(self._decoder.unused_data)
