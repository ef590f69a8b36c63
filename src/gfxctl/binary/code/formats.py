"""Tell files apart by their content."""

from __future__ import annotations

import re
from typing import Literal, cast

from gfxctl.archive_formats import ArchiveFormat, archive_format
from gfxctl.binary.code import aotriton, bundle, elf, kpack, offload, tensile
from gfxctl.binary.readers import CHUNK, Reader

CodeFormat = Literal[
    "elf", "code-object", "windows", "bundle", "offload", "spirv", "bitcode", "kpack", "aks2",
]  # fmt: skip

# What a name promises. A piece is one part of a split archive.
ExpectedKind = Literal["library", "archive", "piece", "disk", "object", "index"]

HEAD_BYTES = 512
_BANNER_BYTES = 16 * 1024

_MAGICS: dict[bytes, CodeFormat] = {
    elf.MAGIC: "elf",
    bundle.PLAIN: "bundle",
    bundle.COMPRESSED: "bundle",
    offload.MAGIC: "offload",
    kpack.MAGIC: "kpack",
    aotriton.MAGIC: "aks2",
    b"BC\xc0\xde": "bitcode",
    b"\x03\x02\x23\x07": "spirv",
    b"MZ": "windows",
    b"\x64\x86": "windows",  # an x86-64 object
    b"\x64\xaa": "windows",  # an Arm64 object
    b"\0\0\xff\xff\x02\0": "windows",  # /bigobj
}
_ANY = tuple(_MAGICS)
_LEADS = (*_ANY, b"#!")
_ARCHIVE = (
    r"(?:tar(?:\.(?:gz|xz|zst|zstd|bz2|lz|lz4|lzma|Z))?|t[gx]z|tbz2|tzst"
    r"|zip|whl|conda|deb|rpm|sif|7z|kpack)"
)
_NAME = re.compile(
    r"(?i)\.(?:(?P<library>so(?:\.[0-9]+)*|dll|pyd|hsaco)"
    rf"|(?P<archive>{_ARCHIVE}|(?:so(?:\.[0-9]+)*|dll|hsaco)\.(?:lzma|lz4?|lzo|Z|br))"
    rf"|(?P<piece>{_ARCHIVE}[._-](?:a[a-z]|[0-9]{{2,3}}|part[._-]?[a-z0-9]*|crdownload)|z0[1-9])"
    r"|(?P<disk>iso|qcow2|vmdk|msi|cpio(?:\.(?:gz|xz|zst))?)"
    r"|(?P<object>a|o|co|lib|so(?:\.[0-9]+)*\.(?:gz|xz|zst|bz2)))$"
)
_WEB_PAGE = re.compile(
    rb"(?i)[\s\xef\xbb\xbf]*(?:<[!?h]|\{\s*\"|HTTP/|[45][0-9][0-9]\W|(?:entry )?not found)"
)
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_LINKER_SCRIPT = re.compile(rb"GNU ld script|\b(?:INPUT|GROUP|OUTPUT_FORMAT) ?\(")
_BIGOBJ = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")


def expected(name: str) -> ExpectedKind | None:
    """What a file's name promises. Kernel folders answer for their own code."""
    base = name.rpartition("/")[2]
    if base.startswith((".wh.", "._")):  # whiteouts, and macOS's metadata
        return None
    if match := _NAME.search(base):
        return None if tensile.is_code(name) else cast("ExpectedKind", match.lastgroup)
    return "index" if tensile.is_index(base) else None


def is_plain(head: bytes) -> bool:
    """Whether a file with this start is in no known format, whatever follows."""
    return not head.startswith(_LEADS) and archive_format(head) is None


def script_payload(reader: Reader) -> int | None:
    """Where the files start in a script that carries some: an installer, or a Python zipapp."""
    text = reader.peek(0, CHUNK) if reader.peek(0, 2) == b"#!" else b""
    if (binary := text.find(b"\0")) < 0:
        return None
    at = max(binary - 4096, 0)  # it starts on a new line, and soon has a zero byte
    while at := text.find(b"\n", at, binary) + 1:
        if text.startswith(elf.MAGIC, at) or archive_format(text[at : at + HEAD_BYTES]):
            return at
    return None


def is_behind_text(reader: Reader) -> bool:
    """Whether a tar archive follows some lines of text, as when a login's banner got into it."""
    head = reader.peek(0, _BANNER_BYTES)
    if (at := head.find(b"ustar", head.find(b"\0") + 1 or len(head)) - 257) <= 0:
        return False
    return head[at - 1 : at] == b"\n" and archive_format(head[at : at + HEAD_BYTES]) is not None


def is_wiped_program(name: str, mode: int, head: bytes) -> bool:
    """Whether a file that is meant to be run starts with zeros, as after a crash or a full disk."""
    if not head or head.strip(b"\0"):
        return False
    folder, _, base = name.rpartition("/")
    return "." not in base and (bool(mode & 0o111) or folder.endswith(("bin", "libexec")))


def is_lfs_pointer(head: bytes) -> bool:
    return head.startswith(b"version https://git-lfs")


def is_other_library(head: bytes) -> bool:
    """A library for macOS, or a script that points the linker to the real one."""
    return head.startswith(_MACH_O) or (is_text(head) and bool(_LINKER_SCRIPT.search(head)))


def is_web_page(head: bytes) -> bool:
    return b"\0" not in head and _WEB_PAGE.match(head) is not None


def is_text(head: bytes) -> bool:
    """A Git LFS pointer is not: it stands where a binary should be."""
    return len(head) > 3 and head.isascii() and b"\0" not in head and not is_lfs_pointer(head)


def sniff(reader: Reader) -> CodeFormat | ArchiveFormat | None:
    head = reader.peek(0, HEAD_BYTES)
    if head[:4].isalnum() and len(head) > len(bundle.PLAIN) and is_text(head):
        return None  # text, whatever magic it happens to start with
    if packed := archive_format(head):
        return packed
    if not head.startswith(_ANY):
        return None
    found = next(name for magic, name in _MAGICS.items() if head.startswith(magic))
    if found == "elf":
        return "code-object" if head[18:20] == b"\xe0\0" else "elf"  # EM_AMDGPU
    if found == "windows":
        return found if _is_windows(head, reader) else None
    if found == "spirv":  # LLVM marks AMD's flavour with the generator version 0xffff
        return found if head[8:10] == b"\xff\xff" else None
    return found


def _is_windows(head: bytes, reader: Reader) -> bool:
    """These magics are two bytes long, so other data starts with them too."""
    if head.startswith(b"MZ"):
        start = int.from_bytes(head[60:64], "little")
        if len(head) < 64 or start > 4096:
            return False
        return start + 4 > reader.size or reader.peek(start, 4) == b"PE\0\0"
    if head.startswith(b"\0"):
        return head[12:28] == _BIGOBJ
    return head[16:18] == b"\0\0" and head[20:21] in (b".", b"/", b"_")
