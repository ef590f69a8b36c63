"""The members of zip, tar and ar archives. Nothing is extracted, so no name is ever a path."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from gfxctl.binary.containers.tree import SPECIAL, Folder, Link, TreeNode
from gfxctl.binary.limits import NAME_BYTES, Budget, Refused
from gfxctl.binary.readers import CHUNK, OPEN_ENDED, Reader, Stream, skip_zeros, spooled
from gfxctl.binary.readers.compression import Method, corruption, zlib
from gfxctl.binary.readers.unpacking import CrcReader, Unpacked
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

Tick = Callable[[int], None]
_STORED, _DEFLATED, _LZMA = 0, 8, 14
_STREAMS: dict[int, Method] = {_DEFLATED: "deflate", 12: "bzip2", 93: "zstd", 95: "xz"}
_BLOCK = 512
_RECORD, _LARGEST_RECORD = 20 * _BLOCK, 8192 * _BLOCK
_FIRST_AR_MEMBER = 68  # after the magic and one header
_JOINED = "it is damaged, or it is several archives in a row"


class Member(NamedTuple):
    name: str
    content: Callable[[], AbstractContextManager[Reader]] | TreeNode  # a file's must be opened
    inflated_size: int = 0  # what reading all of it would take from the budget
    independent: bool = False  # whether it can be read later, and beside the others
    # The first 512 bytes at little cost, or None. Given True, it also verifies the checksum.
    skim: Callable[[bool], bytes | None] | None = None
    size: int = 0  # of one that has `skim`
    mode: int = 0


class UnfinishedTar(Refused):
    """A tar archive just stops. Some image builders write their layers so."""


def member_name(name: str) -> str:
    if len(name) > NAME_BYTES:
        raise Refused(f"has a member's name past the limit of {NAME_BYTES:,} characters")
    return posixpath.normpath(f"/{name}").lstrip("/") or "."  # as in unpacking, none leads outside


def stored_member(reader: Reader, offset: int, size: int) -> AbstractContextManager[Reader]:
    return nullcontext(reader.window(offset, size, "its data"))


def expect_end(reader: Reader, offset: int) -> int:
    """Where the padding ends, which alone may follow. This also takes a stream to its checksum."""
    if reader.peek(end := skip_zeros(reader, offset), 1):
        raise Refused(f"has more data after its end: {_JOINED}")
    return end


def _pulled(stream: IO[bytes], tick: Tick, most: int, count: int) -> bytes:
    with corruption("its data"):
        data = stream.read(min(count, most))
    tick(len(data))
    return data


def zip_members(reader: Reader, tick: Tick) -> tuple[list[Member], Callable[[], None]]:
    """The members, and a check that they are all that the file holds."""
    from zipfile import ZipFile

    with corruption("its zip directory"):
        archive = ZipFile(Stream(reader, "a zip directory"))
    entries = sorted(archive.infolist(), key=lambda entry: entry.header_offset)
    starts = [*(entry.header_offset for entry in entries), archive.start_dir]
    members = []
    for entry, end in zip(entries, starts[1:], strict=True):
        name = member_name(entry.filename.replace("\\", "/"))
        if entry.filename.endswith(("/", "\\")) and not entry.file_size:
            continue
        members.append(
            Member(
                name,
                partial(_open_zip_member, archive, reader, entry, end, tick),
                entry.file_size if entry.compress_type != _STORED else 0,
                entry.compress_type in (_STORED, _DEFLATED),
                partial(_skim_zip_member, reader, entry, end),
                entry.file_size,
                entry.external_attr >> 16,
            )
        )

    def verify() -> None:
        """Bytes between members are what an editor has dropped, and no tool unpacks them."""
        tail = max(reader.size - (1 << 16) - 22, 0)
        at = tail + reader.peek(tail, 1 << 17).rfind(b"PK\x05\x06")
        count, directory, comment = reader.unpack("<10xH4xIH", at, "its zip directory")
        expect_end(reader, min(at + 22 + comment, reader.size))
        if count not in (len(entries) & 0xFFFF, 0xFFFF):
            raise Refused(f"is corrupt: its zip directory lists {len(entries)} of {count} members")
        if starts[0] and directory != archive.start_dir:
            raise Refused(f"has data before its first member: {_JOINED}")

    return members, verify


def _skim_zip_member(reader: Reader, entry: ZipInfo, end: int, verify: bool) -> bytes | None:
    """For a sound, deflated member, what `_open_zip_member` does in one read."""
    size, at, name = entry.file_size, entry.header_offset, entry.orig_filename
    is_usual = entry.compress_type == _DEFLATED and not entry.flag_bits & 1 and name.isascii()
    if not is_usual or not 0 <= at < end <= reader.size or (verify and end - at > CHUNK):
        return None
    data = reader.peek(at, end - at if verify else min(end - at, 2 * _BLOCK))
    start = 30 + len(name) + int.from_bytes(data[28:30], "little")
    if (
        not data.startswith(b"PK\x03\x04")
        or data[30 : 30 + int.from_bytes(data[26:28], "little")] != name.encode()
        or at + start + entry.compress_size > end
    ):
        return None
    decoder, packed = zlib().decompressobj(-15), data[start : start + entry.compress_size]
    try:
        content: bytes = decoder.decompress(packed, CHUNK if verify else _BLOCK)
    except zlib().error:
        return None
    if not verify:
        return content if len(content) == _BLOCK else None
    is_sound = decoder.eof and len(content) == size and zlib().crc32(content) == entry.CRC
    return content[:_BLOCK] if is_sound else None


@contextmanager
def _open_zip_member(
    archive: ZipFile, reader: Reader, entry: ZipInfo, end: int, tick: Tick
) -> Iterator[Reader]:
    if entry.flag_bits & 1:
        raise Refused("is encrypted")
    magic, name_size, extra_size = reader.unpack("<4s22xHH", entry.header_offset, "its zip header")
    start = entry.header_offset + 30 + name_size + extra_size
    if magic != b"PK\x03\x04" or start + entry.compress_size > end:
        raise Refused("is corrupt: its zip header is missing, or it overlaps the next member")
    name = entry.orig_filename.encode("utf-8" if entry.flag_bits & 0x800 else "cp437")
    if reader.read(entry.header_offset + 30, name_size, "its zip header") != name:
        raise Refused("is corrupt: its zip header and the zip directory give it different names")
    packed = reader.window(start, entry.compress_size, "its data")
    if entry.compress_type == _STORED:
        if entry.compress_size != entry.file_size:
            raise Refused("is corrupt: the zip directory gives it two different sizes")
        yield CrcReader(packed, entry.CRC)
    elif method := _STREAMS.get(entry.compress_type):
        yield Unpacked(packed, method, tick, min(entry.file_size, OPEN_ENDED - 1), entry.CRC)
    elif entry.compress_type == _LZMA:
        with corruption("its data"):
            stream = archive.open(entry)
        # zipfile decodes all the LZMA input that it takes, however large the result.
        with stream, spooled(partial(_pulled, stream, tick, 4096), entry.file_size) as spool:
            yield CrcReader(spool, entry.CRC)
    else:
        raise Refused(f"uses zip method {entry.compress_type}, which gfxctl does not read")


def tar_members(reader: Reader, budget: Budget) -> Iterator[Member]:
    """The reader may run forward only: read each member before asking for the next."""
    import tarfile

    with corruption("its first tar header"):
        archive: Any = tarfile.TarFile(fileobj=Stream(reader, "a tar header"))
    entry, name = archive.next(), ""
    while entry is not None:
        archive.members.clear()  # tarfile would keep every header
        name, end = member_name(entry.name), archive.offset
        if end < entry.offset_data:
            raise Refused("is corrupt: a tar header points backwards")
        if reader.size == OPEN_ENDED:
            budget.check_member(name, end - entry.offset_data)
        if entry.isdir():
            yield Member(name, Folder(is_listed=True))
        elif entry.issym() or entry.islnk():
            budget.count_member(len(entry.linkname))
            yield Member(name, Link(entry.linkname[:NAME_BYTES], entry.islnk()))
        elif entry.isdev():
            yield Member(name, SPECIAL)
        elif entry.issparse():
            pull = partial(_pulled, archive.extractfile(entry), lambda _: None, entry.size)
            yield Member(name, partial(spooled, pull, entry.size), entry.size)
        else:
            place = reader, entry.offset_data, entry.size
            skim = partial(_skim_tar_member, *place)
            yield Member(name, partial(stored_member, *place), skim=skim, mode=entry.mode)
        # tarfile takes a bad or missing header for the end of the archive.
        block = reader.peek(end, _BLOCK)
        if not block:
            raise UnfinishedTar(f"is truncated: no tar header follows {quoted(name, 200)}")
        if block == bytes(_BLOCK):
            return _expect_tar_end(reader, end, name)
        with corruption(f"what follows {quoted(name, 200)}"):
            entry = archive.next()
    raise Refused(f"is truncated or corrupt: no tar header follows {quoted(name, 200)}")


def _skim_tar_member(reader: Reader, offset: int, size: int, verify: bool) -> bytes | None:
    """A tar archive has no checksum of the content to verify."""
    if offset + size > reader.size:
        return None
    return reader.read(offset, min(size, _BLOCK), "its data")


def _expect_tar_end(reader: Reader, end: int, last: str) -> None:
    """A copy that stopped in a file of full length leaves zeros, which look like the end mark.

    A writer adds two blocks and fills its record: 10 KiB, or else nearly always a power of two.
    """
    size = expect_end(reader, end)
    if size - end - 2 * _BLOCK >= max(_RECORD, min(size & -size, _LARGEST_RECORD)):
        raise UnfinishedTar(f"is incomplete: it has only zeros after {quoted(last, 200)}")


def _ar_headers(reader: Reader) -> Iterator[tuple[bytes, int, int]]:
    """Each entry's name as the header has it, its offset and its size."""
    at = 8
    while at < reader.size:
        name, size, end = reader.unpack("16s32x10s2s", at, "a member's header")
        if end != b"`\n" or not size.strip().isdigit():
            raise Refused("is corrupt: a member's header is not valid")
        yield name.rstrip(), at + 60, int(size)
        at += 60 + int(size) + int(size) % 2


def ar_members(reader: Reader) -> Iterator[Member]:
    """Static archives as GNU, BSD and Microsoft write them, and Debian packages."""
    long_names, lacks_files = b"", False
    for name, start, size in _ar_headers(reader):
        if name == b"//":
            long_names = reader.read(start, size, "the members' names")
            continue
        if name.startswith(b"#1/") and name[3:].isdigit():
            length = int(name[3:])
            name = reader.read(start, length, "a member's name")[:1024]
            start, size = start + length, size - length
        elif name.startswith(b"/") and name[1:].isdigit():
            name = long_names[int(name[1:]) : int(name[1:]) + 1024].partition(b"\n")[0]
        elif name.startswith(b"/"):  # a symbol table
            reader.check(start, size, "the symbol table")
            if name == b"/" and start == _FIRST_AR_MEMBER:
                _check_symbols(reader, reader.window(start, size, "the symbol table"))
            continue
        reader.check(start, 0, "a member")
        text = name.partition(b"\0")[0].decode(errors="replace")
        if text.startswith(("debian-binary", "data.tar")):
            lacks_files = start == _FIRST_AR_MEMBER and text.startswith("debian-binary")
        yield Member(member_name(text), partial(stored_member, reader, start, size))
        if size < 0:
            raise Refused("is corrupt: a member's name is longer than the member")
    if lacks_files:
        raise Refused("is truncated: it is a Debian package without its files")


def _check_symbols(archive: Reader, table: Reader) -> None:
    """Nothing else shows that a static library was cut between two members."""
    (count,) = table.unpack(">I", 0, "the symbol table")
    (last,) = table.unpack(">I", 4 * count, "the symbol table")
    archive.check(last, 60 if count else 0, "a member that its symbol table lists")
