"""The target of one AMDGPU code object: https://llvm.org/docs/AMDGPUUsage.html#elf-code-object"""

from __future__ import annotations

from gfxctl.binary import ids
from gfxctl.binary.code.elf import MAGIC, Elf
from gfxctl.binary.limits import TABLE_BYTES, Refused
from gfxctl.binary.readers import Reader, Stream
from gfxctl.binary.readers.compression import corruption
from gfxctl.data import chips
from gfxctl.target import Target

_OS_ABI_HSA = 64
_NT_AMDGPU_METADATA = 32


def object_format(head: bytes) -> frozenset[str]:
    """The version of the code object that starts so, which is two more than its ABI version."""
    is_hsa = head.startswith(MAGIC) and len(head) > 8 and head[7] == _OS_ABI_HSA
    return frozenset([f"object-{head[8] + 2}"] if is_hsa else [])


def read_code_object(reader: Reader, file_name: str = "") -> Target:
    """The header's number names the processor; a new one is named by metadata or `file_name`."""
    elf = Elf(reader)
    if elf.header.e_machine != "EM_AMDGPU":
        raise Refused("is corrupt: its device code is not for an AMD GPU")
    flags = elf.header.e_flags
    number = flags & 0xFF
    processor = chips.with_elf_number(number)
    if processor is None:
        if named := _from_metadata(elf) or ids.from_file_name(file_name):
            return named
        if (processor := chips.with_elf_number(number, retired=True)) is None:
            raise Refused(f"is for processor number {number:#x}, which it does not name")
    if elf.os_abi == _OS_ABI_HSA and elf.abi_version >= 2:  # code object version 4 and later
        stated = {2: False, 3: True}
        sramecc, xnack = stated.get(flags >> 10 & 3), stated.get(flags >> 8 & 3)
    else:  # one bit each, and no way to say "either"
        sramecc = bool(flags & 0x200) if chips.has(processor, "sramecc-bit") else None
        xnack = bool(flags & 0x100)
    return Target(processor, sramecc, xnack if chips.has(processor, "xnack") else None)


def _from_metadata(elf: Elf) -> Target | None:
    import msgpack  # type: ignore[import-untyped]

    for owner, kind, note in elf.notes():
        if (owner, kind) != (b"AMDGPU", _NT_AMDGPU_METADATA):
            continue
        with corruption("its metadata"):
            unpacker = msgpack.Unpacker(Stream(note), max_buffer_size=TABLE_BYTES)
            for _ in range(min(unpacker.read_map_header(), 64)):
                if unpacker.unpack() == "amdhsa.target":
                    text = ids.after_triple(unpacker.unpack())
                    return ids.from_target_id(text) if text else None
                unpacker.skip()
    return None
