"""Small libraries, code objects, kernel folders and archives, made without a compiler.

Each follows its format's own description; test_compiled.py holds the readers to clang's output.
"""

import hashlib
import io
import lzma
import struct
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import msgpack

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

NUMBERS = {
    "gfx900": 0x2C, "gfx906": 0x2F, "gfx908": 0x30, "gfx90a": 0x3F, "gfx942": 0x4C,
    "gfx950": 0x4F, "gfx1030": 0x36, "gfx1100": 0x41, "gfx1101": 0x46, "gfx1201": 0x4E,
}  # fmt: skip
UNASSIGNED = 0xF0  # any other processor is named by its metadata alone


def elf(sections, machine=62, flags=0, abi=(0, 0), align=16):
    """`sections` is a dict or pairs of name and bytes; None makes a NOBITS section."""
    pairs = list(sections.items() if isinstance(sections, dict) else sections)
    names, body, table = bytearray(b"\0"), bytearray(64), [bytes(64)]
    for name, data in [*pairs, (".shstrtab", names)]:
        start = len(names)
        names += name.encode() + b"\0"
        body += bytes(-len(body) % align)
        kind = 8 if data is None else {".shstrtab": 3, ".note": 7}.get(name, 1)
        size = 4096 if data is None else len(data)
        table.append(struct.pack("<IIQQQQIIQQ", start, kind, 0, 0, len(body), size, 0, 0, 1, 0))
        body += data or b""
    body += bytes(-len(body) % 8)
    body[:64] = struct.pack(
        "<4s5B7xHHIQQQIHHHHHH", b"\x7fELF", 2, 1, 1, *abi, 3, machine, 1,
        0, 0, len(body), flags, 64, 0, 0, 64, len(table), len(table) - 1,
    )  # fmt: skip
    return bytes(body) + b"".join(table)


def code_object(target, number=None, named=True):
    processor, *settings = target.split(":")
    flags = NUMBERS.get(processor, UNASSIGNED) if number is None else number
    for setting in settings:
        flags |= (3 if setting[-1] == "+" else 2) << (8 if "xnack" in setting else 10)
    record = {"amdhsa.kernels": [{".name": "k"}]}
    if named:
        record["amdhsa.target"] = f"amdgcn-amd-amdhsa--{target}"
    metadata = msgpack.packb(record)
    note = struct.pack("<III8s", 7, len(metadata), 32, b"AMDGPU") + metadata
    return elf({".note": note + bytes(-len(note) % 4)}, 224, flags, (64, 3))


def raw_bundle(entries):
    """A plain bundle of (ID, bytes) pairs."""
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    offset = len(head) + sum(24 + len(name) for name, _ in entries)
    for name, data in entries:
        head += struct.pack("<QQQ", offset, len(data), len(name)) + name.encode()
        offset += len(data)
    return head + b"".join(data for _, data in entries)


def bundle(*targets):
    entries = [("host-x86_64-unknown-linux-gnu-", b"")]
    for target in targets:
        arch = "spirv64" if target == "amdgcnspirv" else "amdgcn"
        entries.append((f"hipv4-{arch}-amd-amdhsa--{target}", code_object(target)))
    return raw_bundle(entries)


def compressed(plain, version=3, method="zstd"):
    packed = zstd.compress(plain) if method == "zstd" else zlib.compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(packed), len(plain)),
        3: struct.pack("<QQ", 32 + len(packed), len(plain)),
    }[version]
    head = b"CCOB" + struct.pack("<HH", version, method == "zstd")
    return head + sizes + hashlib.md5(plain).digest()[:8] + packed


def fatbin(*bundles, align=4096):
    """Each bundle is bytes or a list of targets."""
    made = [item if isinstance(item, bytes) else bundle(*item) for item in bundles]
    return b"".join(data + bytes(-len(data) % align) for data in made)


def wrappers(count, magic=b"FPIH"):
    return b"".join(struct.pack("<4sIQQ", magic, 1, 0, index) for index in range(count))


def library(*bundles, align=4096):
    """library(["gfx942", "gfx1100"], ["gfx942"]) has two bundles; library() is host code alone."""
    sections = {".text": b"\xc3"}
    if bundles:
        sections[".hip_fatbin"] = fatbin(*bundles, align=align)
        sections[".hipFatBinSegment"] = wrappers(len(bundles))
    return elf(sections)


def linking(hip, *bundles):
    """A library that needs another, with only the two program headers that lead to its name."""
    body = bytearray(library(*bundles))
    names = f"\0{hip}\0".encode().ljust(64, b"\0")
    start = len(body)
    body += names + struct.pack("<6Q", 1, 1, 5, start, 0, 0)
    body[32:40], body[54:58] = struct.pack("<Q", len(body)), struct.pack("<HH", 56, 2)
    body += struct.pack("<IIQQQQQQ", 1, 4, 0, 0, 0, len(body), len(body), 0)
    return bytes(body + struct.pack("<IIQQQQQQ", 2, 4, start + 64, 0, 0, 48, 48, 0))


def dll(sections):
    header = b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + b"PE\0\0"
    header += struct.pack("<HHIIIHH", 0x8664, len(sections), 0, 0, 0, 240, 0x2022) + bytes(240)
    offset, body = len(header) + 40 * len(sections), b""
    for name, data in sections.items():
        stored = data + b"\xcc" * (-len(data) % 512)
        place = (len(data), 0x1000, len(stored), offset + len(body))
        header += struct.pack("<8sIIII16x", name.encode(), *place)
        body += stored
    return header + body


def offload_binary(*targets, version=1, triple="amdgcn-amd-amdhsa"):
    """Version 1 holds one target; version 2 holds several."""
    step = 16 if version == 1 else 24
    entries, table, rest = b"", b"", b""
    table_at = 32 + 40 * len(targets)
    rest_at = table_at + 2 * step * len(targets)
    for target in targets:
        strings_at = table_at + len(table)
        for key, value in (("triple", triple), ("arch", target)):
            key_at = rest_at + len(rest)
            table += struct.pack("<QQQ", key_at, key_at + len(key) + 1, len(value))[:step]
            rest += f"{key}\0{value}\0".encode()
        entries += struct.pack("<HHIQQQQ", 2, 4, 0, strings_at, 2, rest_at + len(rest), 4)
        rest += b"BC\xc0\xde"
    body = entries + table + rest
    body += bytes(-len(body) % 8)
    last = 40 if version == 1 else len(targets)
    return struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", version, 32 + len(body), 32, last) + body


def kpack_reference(name, search="../.kpack/blas_@GFXARCH@.kpack"):
    return msgpack.packb({"kernel_name": name, "kpack_search_paths": [search]})


def kpack_library(name, search="../.kpack/blas_@GFXARCH@.kpack", bundles=1):
    """A library whose code has moved to kpack archives, where it is filed under `name`."""
    return elf(
        {
            ".text": b"\xc3",
            ".hip_fatbin": None,
            ".hipFatBinSegment": wrappers(bundles, b"HIPK"),
            ".rocm_kpack_ref": kpack_reference(name, search),
        }
    )


def kpack_archive(contents):
    """kpack_archive({"lib/libx.so#0": ["gfx942"]})"""
    toc = {
        key: {target: {"type": "hsaco", "ordinal": 0} for target in targets}
        for key, targets in contents.items()
    }
    arches = sorted({target for targets in contents.values() for target in targets})
    table = msgpack.packb({"format_version": 1, "gfx_arches": arches, "toc": toc})
    return struct.pack("<4sIQ", b"KPAK", 1, 64).ljust(64, b"\0") + table


def aks2(*targets, entry="attn_fwd-Sig-F__x--Arch_{}", failed=()):
    """An AOTriton image file. The `failed` targets have an entry and no code."""
    directory, images = b"", b""
    for target in (*failed, *targets):
        name = entry.format(target).encode() + b"\0"
        image = b"" if target in failed else code_object(target)
        directory += struct.pack("<5I", 0, 256, len(images), len(image), len(name)) + name
        images += image
    sizes = (len(directory + images), len(targets) + len(failed), len(directory))
    return b"AKS2" + struct.pack("<III", *sizes) + lzma.compress(directory + images, preset=0)


def tensile_files(*targets):
    """The files of a lazily loaded Tensile folder, by name."""
    files = {}
    for target in targets:
        processor = target.split(":")[0]
        files[f"TensileLibrary_lazy_{processor}.dat"] = msgpack.packb({"solutions": []})
        files[f"Kernels.so-000-{target.replace(':', '-')}.hsaco"] = code_object(target)
        files[f"TensileLibrary_Type_HH_Contraction_{processor}.dat"] = msgpack.packb({})
        files[f"TensileLibrary_Type_HH_Contraction_{processor}.co"] = code_object(processor)
    return files


def aotriton_files(*targets):
    """The files of an aotriton.images folder, by name."""
    return {f"amd-{target}/flash/attn_fwd/FONLY__x.aks2": aks2(target) for target in targets}


def under(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def write(folder, files):
    """Write {name: bytes} under `folder`, and return it."""
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return Path(folder)


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def tar_of(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def ar_of(files):
    out = b"!<arch>\n"
    for name, data in files.items():
        out += f"{name + '/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode()
        out += data + b"\n" * (len(data) % 2)
    return out


def held(code):
    """An entry's targets as one string; those in only some bundles come last, after a bar."""
    full, partial = (" ".join(map(str, group)) for group in (code.targets, code.partial))
    return f"{full} | {partial}".strip() if partial else full
