"""A wheel's file list, and the device code in those members that are asked for."""

import hashlib
from collections.abc import Callable
from email.parser import BytesHeaderParser
from zipfile import ZipFile

from gfxctl.archive_formats import ArchiveFormat
from gfxctl.binary.code import formats, tensile
from gfxctl.binary.code.code_files import read_code
from gfxctl.binary.containers import archives
from gfxctl.binary.containers.archives import Member
from gfxctl.binary.containers.tree import Folder, TreeFile, put
from gfxctl.binary.inventory import inventory_of
from gfxctl.binary.inventory.collector import Collector
from gfxctl.binary.limits import Budget, Refused
from gfxctl.binary.model import DeviceCode
from gfxctl.binary.readers import Reader, Stream


class Wheel:
    """Whatever cannot be read raises audit's Refused."""

    def __init__(self, name: str, reader: Reader) -> None:
        self._name, self._reader, self._budget = name, reader, Budget(reader.size)
        if reader.peek(0, 4) != b"PK\x03\x04":
            raise Refused("is not a wheel; it may be an error page")
        members, verify = archives.zip_members(reader, lambda size: None)
        verify()
        self.members = {each.name: each for each in members}

    def directory_hash(self) -> str:
        """The zip directory has every member's name, size and CRC."""
        start = ZipFile(Stream(self._reader)).start_dir
        directory = self._reader.read(start, self._reader.size - start, "its zip directory")
        return f"zip-directory-sha256:{hashlib.sha256(directory).hexdigest()}"

    def summary(self) -> str:
        for name, member in self.members.items():
            if name.endswith(".dist-info/METADATA") and callable(member.content):
                with member.content() as reader:
                    text = reader.read(0, reader.size, "its METADATA")
                    reader.verify()
                return str(BytesHeaderParser().parsebytes(text).get("Summary", ""))
        raise Refused("has no METADATA")

    def device_code(self, is_wanted: Callable[[str], object]) -> tuple[DeviceCode, ...]:
        """That of the wanted members, and of the Tensile folders by their files' names."""
        root = Folder()
        for name, member in self.members.items():
            if tensile.is_table(name) or tensile.is_code(name):
                put(root, name, TreeFile(), self._budget.count_member)
            elif is_wanted(name):
                put(root, name, TreeFile(self._code(member)), self._budget.count_member)
        collector = Collector(self._name)
        collector.add("", TreeFile(inside=root))
        files = inventory_of([collector]).files
        for code in (each for each in files if each.state == "unknown"):
            raise Refused(f"has the member {code.name!r}, which {code.note}")
        return files

    def _code(self, member: Member) -> DeviceCode | None:
        assert callable(member.content)
        try:
            self._budget.spend(member.inflated_size)
            with member.content() as reader:
                kind = formats.sniff(reader)
                if kind is None or isinstance(kind, ArchiveFormat):
                    raise Refused("is neither a library nor a kpack archive")
                code = read_code(kind, reader, member.name, member.name, self._budget)
                if member.inflated_size:  # its tables are at its end, so it has been fetched whole
                    reader.verify()
        except Refused as refusal:
            raise Refused(f"has the member {member.name!r}, which {refusal}") from refusal
        return code
