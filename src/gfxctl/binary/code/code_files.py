"""The device code of one file that is not an archive."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from gfxctl.binary.code import aotriton, kpack
from gfxctl.binary.code.bundle import read_bundles
from gfxctl.binary.code.code_object import object_format, read_code_object
from gfxctl.binary.code.formats import CodeFormat
from gfxctl.binary.code.host_file import read_elf_file, read_windows_file
from gfxctl.binary.code.offload import read_offload_binaries
from gfxctl.binary.code.search import find
from gfxctl.binary.limits import Budget, Refused
from gfxctl.binary.model import Bundle, DeviceCode, holding
from gfxctl.binary.readers import Reader
from gfxctl.target import SPIRV, Target


def read_code(
    found: CodeFormat, reader: Reader, name: str, file_name: str, budget: Budget
) -> DeviceCode | None:
    """None if it holds none. An empty `name` is a file that the user named."""
    if found == "elf":
        return read_elf_file(reader, budget)
    if found == "windows":
        return read_windows_file(reader, budget)
    if found == "kpack":
        return kpack.read_archive(reader)
    if found == "aks2":
        return holding("aotriton", [aotriton.read_images(reader)])
    if found == "bitcode":
        # Device libraries are bitcode too, but only -flto host code registers a bundle.
        if not name or any(find(reader, b"__hipRegisterFatBinary")):
            raise Refused("is LLVM bitcode, whose targets gfxctl reads only once it is linked")
        return None
    bundles: Iterable[Bundle]
    formats = object_format(reader.peek(0, 16))
    if found == "bundle":
        bundles, formats, *_ = read_bundles(reader, budget)
    elif found == "offload":
        bundles = read_offload_binaries(reader)
    else:
        target = Target(SPIRV) if found == "spirv" else read_code_object(reader, file_name)
        bundles = [frozenset([target])]
    code = holding("code-object", bundles)
    return replace(code, formats=formats, is_bare=found == "code-object") if code.bundles else None
