"""Read one file on disk, and the archives inside it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import cast

from gfxctl.archive_formats import TAR, ArchiveFormat
from gfxctl.binary.code import formats, tensile
from gfxctl.binary.code.code_files import read_code
from gfxctl.binary.containers import archives, images
from gfxctl.binary.containers.archives import Member, UnfinishedTar
from gfxctl.binary.containers.tree import Folder, TreeFile, TreeNode, put
from gfxctl.binary.inventory.own_rocm import VERSION_FILES
from gfxctl.binary.limits import MEMBER_BYTES, MIB, NESTING, Budget, Refused, Stopped
from gfxctl.binary.model import Bundle, DeviceCode, join, unreadable
from gfxctl.binary.readers import (
    CHUNK,
    IN_MEMORY,
    OPEN_ENDED,
    FileReader,
    HashingReader,
    Reader,
    Stream,
    skip_zeros,
    spooled,
)
from gfxctl.binary.readers.compression import Method
from gfxctl.binary.readers.unpacking import Unpacked

Progress = Callable[[str, int], None]  # a file was begun (its name), or more bytes were inflated

_THREADS = min(4, os.cpu_count() or 1)
_DOCUMENT_BYTES = 4 * MIB  # registries refuse a larger manifest
_HASHED_BYTES = 64 * MIB
_ALWAYS_VERIFIED = 64 * 1024
_SOURCES = (".py", ".pyi", ".h", ".hpp", ".cuh", ".cpp", ".hip", ".json", ".dat")  # most of a wheel
_EMPTY_TAR_BYTES = 10240
_NOT_AN_ARCHIVE = "is named like an archive, but is damaged or in another format"
_NOT_A_BINARY = "is not an archive, library, executable, object or code object that gfxctl reads"
_UNREAD = {
    "archive": _NOT_AN_ARCHIVE,
    "piece": "is named like a piece of an archive, which can be read only once it is whole",
    "disk": "is named like a disk image, installer or cpio archive, which gfxctl does not read",
}
# Most files are one of these, and a large image has hundreds of thousands.
_WITHOUT_CODE = TreeFile()
_OTHER = TreeFile(ignored="in no format that holds GPU code")
_WIPED = TreeFile(unreadable("is a program that starts with zeros"))
MISNAMED = TreeFile(ignored="named like a library, but short texts")


def inspect_file(path: Path, name: str, progress: Progress = lambda name, size: None) -> TreeFile:
    """An empty `name` is a file that the user named."""
    progress(name, 0)
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            reader = FileReader(file, status.st_size)
            found = _FileInspector(Budget(reader.size), progress).read(
                reader, name, 0, name or path.name
            )
            head = reader.peek(0, formats.HEAD_BYTES) if found is _OTHER else b""
            if formats.is_wiped_program(name, status.st_mode, head):
                found = _WIPED
            elif found is _OTHER and not name.endswith(_SOURCES) and formats.is_behind_text(reader):
                found = TreeFile(unreadable("is a tar archive behind some lines of text"))
    except OSError as error:
        found = TreeFile(unreadable(f"cannot be read: {error.strerror}"))
    return found._replace(code=replace(found.code, on_disk=path)) if found.code else found


class _FileInspector:
    def __init__(self, budget: Budget, progress: Progress) -> None:
        self._budget, self._progress = budget, progress

    def _tick(self, size: int) -> None:
        if self._budget.stopped:
            raise Stopped
        self._progress("", size)

    def _pay(self, size: int) -> None:
        self._budget.spend(size)
        self._tick(size)

    def read(
        self, reader: Reader, name: str, depth: int, file_name: str, cost: int = 0
    ) -> TreeFile:
        try:
            if name and images.may_be_part(name):
                return self._read_part(reader, name, depth, file_name, cost)
            if name.endswith(VERSION_FILES) and reader.size <= _EMPTY_TAR_BYTES:
                document = reader.peek(0, reader.size)
                if formats.is_plain(document):
                    reader.verify()
                    return _OTHER._replace(document=document)
            return self._read(reader, name, depth, file_name, cost)
        except Refused as refusal:
            return TreeFile(unreadable(str(refusal)))

    def _read_part(
        self, reader: Reader, name: str, depth: int, file_name: str, cost: int
    ) -> TreeFile:
        """An archive may name its images last, so what they need is taken as it passes."""
        part = HashingReader(reader)
        if reader.size <= _DOCUMENT_BYTES and part.peek(0, 64).lstrip().startswith((b"{", b"[")):
            self._budget.spend(cost)
            if not images.may_be_needed(document := part.peek(0, reader.size)):
                return _OTHER
            self._budget.count_member(reader.size)
            return _OTHER._replace(document=document, digest=part.digest())
        # A plain tar archive is read by its headers alone, many times faster than it is hashed.
        is_skimmed = (
            reader.seeking == "free"
            and reader.size > _HASHED_BYTES
            and formats.sniff(reader) == TAR
        )
        file = self._read(reader if is_skimmed else part, name, depth, file_name, cost)
        if file.inside is None or (is_skimmed and not file.is_unfinished):
            return file
        return file._replace(digest=part.digest())

    def _read(
        self, reader: Reader, name: str, depth: int, file_name: str, cost: int = 0
    ) -> TreeFile:
        found = formats.sniff(reader)
        if found is None:
            self._budget.check(cost)
            if (start := formats.script_payload(reader)) is not None:
                return self._read_payload(reader, start, name, depth, file_name)
            return _pass_over(reader, name)
        self._budget.spend(cost)
        if isinstance(found, ArchiveFormat):
            return self._read_archive(reader, found, name, depth, file_name)
        if found != "kpack" and formats.expected(name or file_name) == "archive":
            raise Refused(_NOT_AN_ARCHIVE)
        with _seekable(reader) as content:
            code = read_code(found, content, name, file_name, self._budget)
            # A library was inflated on the way to its section table, so this is nearly free.
            # Kernel folders are most of a PyTorch wheel, and only their files' heads are read.
            if (found != "aks2" and not tensile.is_code(name)) or reader.size <= _ALWAYS_VERIFIED:
                reader.verify()
        return TreeFile(code) if code else _WITHOUT_CODE

    def _read_archive(
        self, reader: Reader, found: ArchiveFormat, name: str, depth: int, file_name: str
    ) -> TreeFile:
        if found.holds == "unread":
            raise Refused(f"is {found.title}, which gfxctl does not read")
        if depth >= NESTING:
            raise Refused(f"lies past the limit of {NESTING} nested archives")
        if found.holds == "stream":
            return self._read_compressed(reader, found, name, depth, file_name)
        if found.name == "rpm":
            return self._read_rpm(reader, name, depth)
        if found == TAR:
            members = archives.tar_members(reader, self._budget)
            return self._read_all(members, name, depth, reader.verify)
        with _seekable(reader) as content:
            read = self._read_zip if found.name == "zip" else self._read_ar
            file = read(content, name, depth)
            if reader.size <= _ALWAYS_VERIFIED or found.name == "ar":
                reader.verify()
        has_files = any(each.startswith(("pkg-", "data.tar")) for each in file.inside or ())
        if file_name.endswith((".conda", ".deb")) and not (file.code or has_files):
            raise Refused("is a package without the member that holds its files")
        return file

    def _read_payload(
        self, script: Reader, start: int, name: str, depth: int, file_name: str
    ) -> TreeFile:
        if not isinstance(formats.sniff(payload := script.rest(start)), ArchiveFormat):
            raise Refused("is an installer with a program inside, which gfxctl does not read")
        file = self._read(payload, name, depth + 1, file_name)
        script.verify()
        return file

    def _read_member(self, member: Member, outer: str, depth: int) -> TreeNode:
        if not callable(member.content):
            return member.content
        name = join(outer, member.name)
        self._progress(name, 0)
        try:
            # Most members need no reader. Whatever is in doubt gets one, and the reason from it.
            is_wanted = images.may_be_part(name) or name.endswith(VERSION_FILES)
            if member.skim and not formats.expected(name) and not is_wanted:
                head = member.skim(_is_worth_verifying(name, member.size))
                if head is not None and formats.is_plain(head):
                    self._budget.check(member.inflated_size)
                    return _WIPED if formats.is_wiped_program(name, member.mode, head) else _OTHER
            with member.content() as reader:
                head = reader.peek(0, formats.HEAD_BYTES)
                if formats.is_wiped_program(name, member.mode, head):
                    return _WIPED
                return self.read(reader, name, depth + 1, member.name, member.inflated_size)
        except Refused as refusal:
            return TreeFile(unreadable(str(refusal)))

    def _read_all(
        self, members: Iterable[Member], outer: str, depth: int, verify: Callable[[], None]
    ) -> TreeFile:
        """An archive that is damaged part of the way keeps what came before."""
        inside, count = Folder(), self._budget.count_member
        try:
            for member in members:
                count(len(member.name))
                put(inside, member.name, self._read_member(member, outer, depth), count)
            verify()
        except Refused as refusal:
            is_unfinished = isinstance(refusal, UnfinishedTar)
            return TreeFile(unreadable(str(refusal)), inside=inside, is_unfinished=is_unfinished)
        return TreeFile(inside=inside)

    def _read_zip(self, reader: Reader, outer: str, depth: int) -> TreeFile:
        members, verify = archives.zip_members(reader, self._tick)
        large = [each for each in members if each.independent and each.inflated_size >= MIB]
        if not large or not isinstance(reader, FileReader):
            return self._read_all(members, outer, depth, verify)
        from concurrent.futures import ThreadPoolExecutor

        # Inflating releases the interpreter lock; small members are all Python, so they stay here.
        with ThreadPoolExecutor(_THREADS) as pool:
            try:
                jobs = {id(m): pool.submit(self._read_member, m, outer, depth) for m in large}
                done = {
                    id(m): self._read_member(m, outer, depth) for m in members if id(m) not in jobs
                }
                done |= {key: job.result() for key, job in jobs.items()}
            except BaseException:
                self._budget.stopped = True
                raise
        read = (member._replace(content=done[id(member)]) for member in members)
        return self._read_all(read, outer, depth, verify)

    def _read_ar(self, reader: Reader, outer: str, depth: int) -> TreeFile:
        """A static library is one file whose bundles are those of its objects."""
        objects: list[DeviceCode] = []
        inside, problem = Folder(), None
        try:
            for member in archives.ar_members(reader):
                self._budget.count_member()
                file = cast("TreeFile", self._read_member(member, outer, depth))
                if (code := file.code) and (code.kind, code.state) == ("host", "embedded"):
                    objects.append(code)
                elif code or file.inside is not None:  # names may repeat, and all are linked
                    name = member.name
                    inside[f"{name} ({len(inside)})" if name in inside else name] = file
        except Refused as refusal:
            problem = str(refusal)
        bundles: Counter[Bundle] = Counter()
        for code in objects:
            bundles.update(code.bundles)
        held = frozenset(name for code in objects for name in code.formats)
        whole = DeviceCode("host", bundles, formats=held, os=objects[0].os if objects else None)
        if problem:
            return TreeFile(replace(whole, state="unknown", note=problem), inside=inside)
        return TreeFile(whole if bundles else None, inside=inside)

    def _unpacked(self, reader: Reader, packing: ArchiveFormat) -> Reader:
        return Unpacked(reader, cast("Method", packing.name), self._pay)

    def _read_rpm(self, reader: Reader, name: str, depth: int) -> TreeFile:
        from gfxctl.binary.containers.rpm import Payload, cpio_members

        content: Reader
        content = payload = Payload(reader)
        if isinstance(packing := formats.sniff(payload), ArchiveFormat):
            if packing.holds != "stream":
                raise Refused(f"has a payload that is {packing.title}, which gfxctl does not read")
            content = self._unpacked(payload, packing)
        return self._read_all(cpio_members(content, self._budget), name, depth, payload.verify)

    def _read_compressed(
        self, reader: Reader, packing: ArchiveFormat, name: str, depth: int, file_name: str
    ) -> TreeFile:
        content = self._unpacked(reader, packing)
        found = formats.sniff(content)
        if found == TAR:
            file = self._read(content, name, depth, file_name)
        elif found is None and formats.script_payload(content) is None:
            file = _pass_over(content, name)
            if file.is_unfinished:  # these zeros were packed on purpose: an empty tar archive
                file = TreeFile(inside=Folder())
        elif content.seeking == "slow":  # a single file, whose size is known only at its end
            content.verify()
            self._budget.check_size(content.size)
            file = self._read(content, name, depth + 1, file_name)
        else:
            with spooled(Stream(content).read, OPEN_ENDED) as spool:
                spool.size = spool.fill(MEMBER_BYTES + CHUNK)
                self._budget.check_size(spool.size)
                content.verify()
                file = self._read(spool, name, depth + 1, file_name)
        return file._replace(is_compressed=True) if file.inside is not None else file


def _seekable(reader: Reader) -> AbstractContextManager[Reader]:
    """The same bytes, for a format whose tables point back and forth."""
    is_cheap = reader.seeking == "free" or reader.size <= CHUNK
    if is_cheap or (reader.seeking == "slow" and reader.size > IN_MEMORY):
        return nullcontext(reader)
    return spooled(Stream(reader).read, reader.size)


def _pass_over(reader: Reader, name: str) -> TreeFile:
    """Most files are in no known format, but damage must not hide a library among them."""
    expected = formats.expected(name) if name else "binary"
    if expected or images.may_be_part(name):
        head = reader.peek(0, _EMPTY_TAR_BYTES + 1)
        if 0 < len(head) <= _EMPTY_TAR_BYTES and skip_zeros(reader, 0) == len(head):
            return TreeFile(unreadable("holds only zeros"), inside=Folder(), is_unfinished=True)
        if expected is None or (expected == "library" and formats.is_other_library(head)):
            return _OTHER
        _refuse_damaged(expected, head)
        if expected == "library":
            return MISNAMED
    if _is_worth_verifying(name, reader.size):
        reader.verify()
    return _OTHER


def _refuse_damaged(expected: str, head: bytes) -> None:
    """Refuse a file that is not what its name promises, unless harmless files have such names."""
    if formats.is_lfs_pointer(head):
        raise Refused("is a Git LFS pointer, whose content `git lfs pull` fetches")
    # An index may be YAML, and so start as JSON does.
    if formats.is_web_page(head) and not (expected == "index" and head.startswith(b"{")):
        raise Refused("holds a web page or an error message, as a failed download does")
    if expected == "object" or (expected == "index" and head):
        return
    is_short_text = len(head) < _EMPTY_TAR_BYTES and formats.is_text(head)
    if not (is_short_text and expected in ("library", "piece", "disk")):
        raise Refused(_UNREAD.get(expected, _NOT_A_BINARY) if head else "is empty")


def _is_worth_verifying(name: str, size: int) -> bool:
    """Whether a file in no known format is inflated to its checksum, as it may be damaged code."""
    if name.endswith(_SOURCES):
        return size <= formats.HEAD_BYTES
    return size <= _ALWAYS_VERIFIED or "." not in name.rpartition("/")[2]
