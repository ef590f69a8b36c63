"""AOTriton's kernel images: aotriton.images/amd-gfx*/.../*.aks2, later packed into zip files.

A folder may be named after a family (amd-gfx11xx) and hold only some of its members, so the
targets come from each image's directory. The layout is that of AOTriton's python/aks2.py.
"""

from __future__ import annotations

import re
import struct

from gfxctl.binary import ids
from gfxctl.binary.code.code_object import read_code_object
from gfxctl.binary.limits import METADATA_BYTES, Refused, size_text
from gfxctl.binary.model import Bundle
from gfxctl.binary.readers import Reader
from gfxctl.binary.readers.compression import DecodedHead
from gfxctl.target import Target, is_processor

MAGIC = b"AKS2"
_ENTRY = struct.Struct("<8xIII")  # the image's offset and size, and the length of its name
_ARCH = re.compile(rb"(?:;;arch=|--Arch_|-Gpu-)(gfx[0-9a-z-]+)\0")
_FOLDER = re.compile(r"(?:^|(.*)/)amd-(gfx[0-9a-z_-]+)/")


def read_images(reader: Reader) -> Bundle:
    size, count, directory_size = reader.unpack("<III", len(MAGIC), "the AKS2 header")
    if directory_size > METADATA_BYTES:
        raise Refused(f"has a directory past the limit of {size_text(METADATA_BYTES)}")
    content = DecodedHead(reader.rest(16), "xz", size)
    directory = content.read(0, directory_size, "its directory")
    names, unnamed, at = set(), None, 0
    for _ in range(count):
        if at + _ENTRY.size > directory_size:
            raise Refused(f"is corrupt: its directory is too short for {count:,} kernels")
        offset, image_size, length = _ENTRY.unpack_from(directory, at)
        start, at = at + _ENTRY.size, at + _ENTRY.size + length
        if not image_size:  # the kernel did not compile
            continue
        content.check(directory_size + offset, image_size, "a kernel")
        if match := _ARCH.search(directory, start, at):
            names.add(match[1])
        elif unnamed is None:
            unnamed = content.window(directory_size + offset, image_size, "a kernel")
    targets = {ids.from_target_id(name.decode()) for name in names}
    if unnamed:  # hand-written kernels, and releases before 0.10: one processor to a file
        targets.add(read_code_object(unnamed))
    return frozenset(targets)


def folder_of(name: str) -> tuple[str, Target | None] | None:
    """The images folder that a file is in, and the target, unless its subfolder is a family's."""
    match = _FOLDER.match(name)
    if match is None:
        return None
    return match[1] or "", Target(match[2]) if is_processor(match[2]) else None
