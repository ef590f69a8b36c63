"""Device code outside its usual sections. A magic number is only a lead: each one is parsed."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.binary.code.bundle import COMPRESSED, PLAIN, read_bundle
from gfxctl.binary.code.code_object import read_code_object
from gfxctl.binary.limits import BUNDLES, Budget, Refused
from gfxctl.binary.model import Bundle
from gfxctl.binary.readers import CHUNK, Reader

_CODE_OBJECT = b"\x7fELF\x02\x01\x01\x40"  # 64 bits, little-endian, the HSA ABI
_FALSE_LEADS = 1000


def find(reader: Reader, *magics: bytes) -> Iterator[tuple[int, bytes]]:
    """The offset of each occurrence of any magic, in order."""
    overlap = max(map(len, magics))
    for start in range(0, reader.size, CHUNK):
        data = reader.peek(start, CHUNK + overlap)
        hits = []
        for magic in magics:
            at = data.find(magic)
            while 0 <= at < CHUNK:
                hits.append((start + at, magic))
                at = data.find(magic, at + 1)
        yield from sorted(hits)


def search(reader: Reader, budget: Budget) -> tuple[list[Bundle], list[Bundle], frozenset[str]]:
    """The valid bundles, the code objects outside any bundle, and the bundles' formats."""
    bundles, loose, end, false_leads = [], [], 0, 0
    formats: set[str] = set()
    for count, (offset, magic) in enumerate(find(reader, PLAIN, COMPRESSED, _CODE_OBJECT)):
        if count >= BUNDLES:
            raise Refused(f"goes past the limit of {BUNDLES:,} bundles")
        if offset < end or (magic == COMPRESSED and reader.peek(offset + 5, 1) != b"\0"):
            continue
        try:
            if magic == _CODE_OBJECT:
                loose.append(frozenset([read_code_object(reader.rest(offset))]))
            else:
                bundle, size = read_bundle(reader.rest(offset), budget, formats)
                bundles += [bundle] if bundle else []
                end = offset + size
        except Refused:  # compilers and runtimes hold these magics as plain strings
            if (false_leads := false_leads + 1) > _FALSE_LEADS:
                raise Refused("is corrupt: its data is full of broken bundles") from None
    return bundles, loose, frozenset(formats)
