"""RPM packages: headers, which rpmfile reads, and then a compressed cpio archive.

rpmfile's own reader of that archive is not used: it holds a zstd payload in memory, and skips what
it does not understand. https://rpm-software-management.github.io/rpm/manual/format_v4.html
"""

from __future__ import annotations

import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import rpmfile  # type: ignore[import-untyped]

from gfxctl.binary.containers.archives import Member, expect_end, member_name, stored_member
from gfxctl.binary.containers.tree import Folder, Link
from gfxctl.binary.limits import NAME_BYTES, TABLE_BYTES, Budget, Refused
from gfxctl.binary.readers import OPEN_ENDED, HashingReader, Reader, Stream
from gfxctl.binary.readers.compression import corruption

_LEAD_BYTES = 96
_TAGS = 512
_SHA256 = 8
_CPIO = re.compile(rb"07070[12]" + rb"([0-9A-Fa-f]{8})" * 13)


class Payload(HashingReader):
    def __init__(self, package: Reader) -> None:
        end = _LEAD_BYTES
        for _ in ("signature", "header"):  # rpmfile trusts their sizes
            end += -end % 8
            magic, tags, size = package.unpack(">3s5xII", end, "an RPM header")
            if magic != b"\x8e\xad\xe8" or tags > _TAGS or size > TABLE_BYTES:
                raise Refused("is corrupt: an RPM header is not valid")
            end += 16 + 16 * tags + size
        source = Stream(package.window(0, end, "an RPM header"))
        with corruption("its RPM header"):
            self._headers = rpmfile.RPMFile(fileobj=source).headers
        super().__init__(package.rest(end))

    def verify(self) -> None:
        stated = self._headers.get("payloaddigest")
        is_stated = stated and self._headers.get("payloaddigestalgo") == _SHA256
        if is_stated and stated != [self.digest().encode()]:
            raise Refused("is corrupt: its files do not match the checksum in its header")


def cpio_members(reader: Reader, budget: Budget) -> Iterator[Member]:
    at = 0
    names_of: dict[int, list[str]] = defaultdict(list)  # only the last hard link has the content
    while True:
        if reader.peek(at, 6) == b"07070X":
            raise Refused(
                "is an RPM of format 6, or an older one with a file of over 4 GiB, whose payload "
                "gfxctl does not read; `rpm2archive` makes a tar archive of it"
            )
        if not (header := _CPIO.fullmatch(reader.read(at, 110, "a member's header"))):
            raise Refused("is corrupt or in a new format: a member's header is not valid")
        inode, mode, _, _, links, _, size, *_, length, _ = (int(n, 16) for n in header.groups())
        raw = reader.read(at + 110, min(length, NAME_BYTES), "a member's name").rstrip(b"\0")
        start = at + 110 + length + -(at + 110 + length) % 4
        at = start + size + -size % 4
        if raw == b"TRAILER!!!":
            break
        name = member_name(raw.decode(errors="replace"))
        if reader.size == OPEN_ENDED:
            budget.check_member(name, size)
        if stat.S_ISDIR(mode):
            yield Member(name, Folder(is_listed=True))
        elif stat.S_ISLNK(mode):
            target = reader.read(start, min(size, NAME_BYTES), "a link")
            yield Member(name, Link(target.decode(errors="replace")))
        elif links > 1 and not size and len(names_of[inode]) + 1 < links:
            budget.count_member()
            names_of[inode].append(name)
        else:
            yield Member(name, partial(stored_member, reader, start, size))
            yield from (Member(other, Link(name, True)) for other in names_of.pop(inode, ()))
    if any(names_of.values()):
        raise Refused("is corrupt: a hard link has no content")
    expect_end(reader, start)
