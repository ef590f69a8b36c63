"""Damaged samples go through every parser, which must answer or refuse, and never crash."""

import gzip
import io
import struct
import zipfile
import zlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gfxctl.binary.readers import FileReader
from gfxctl.binary.readers.unpacking import Unpacked
from tests.binary import samples as s

PLAIN = s.bundle("gfx942", "gfx1100")
SMALL = s.library(PLAIN, align=8)
SAMPLES = {
    "bundle": PLAIN,
    **{
        f"ccob{version}-{method}": s.compressed(PLAIN, version, method) * 2
        for version in (1, 2, 3)
        for method in ("zstd", "zlib")
    },
    "library": SMALL,
    "data": s.elf({".rodata": s.code_object("gfx942") + s.compressed(PLAIN, 1)}),
    "rdc": s.elf({"__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx942": b"BC"}),
    "code-object": s.code_object("gfx1400"),
    "offload1": s.offload_binary("gfx942") * 2,
    "offload2": s.offload_binary("gfx942", "gfx950", version=2),
    "dll": s.dll({".hip_fat": PLAIN}),
    "kpack-library": s.kpack_library("x"),
    "kpack": s.kpack_archive({"x#0": ["gfx942"], "x#1": ["gfx950"]}),
    "aks2": s.aks2("gfx1100", "gfx1101"),
    "aks2-unnamed": s.aks2("gfx1400", entry="k.co"),
    "ar": s.ar_of({"/": b"long.o/\n", "a.o": SMALL}).replace(b"a.o/", b"/0  "),
    "zip": s.zip_of({"a": SMALL, "b": PLAIN}),
    "zip-lzma": s.zip_of({"a": SMALL}, zipfile.ZIP_LZMA),
    "tar": s.tar_of({"a" * 120: SMALL})[:4096],
    "tar.gz": gzip.compress(s.tar_of({"a": SMALL}), mtime=0),
    "zst": s.zstd.compress(SMALL),
}
EXTREMES = [0, 1, 0x7F, 0xFFFF, 2**31, 2**32 - 1, 2**40, 2**63, 2**64 - 1]
PATCHES = st.binary(min_size=1, max_size=4) | st.sampled_from(
    [struct.pack("<Q", number)[:size] for number in EXTREMES for size in (2, 4, 8)]
)
QUICK = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_are_sound(read_bytes, name):
    assert {code.state for code in read_bytes(SAMPLES[name]).values()} in (
        {"embedded"},
        {"external"},
    )


@pytest.mark.parametrize("name", SAMPLES)
@QUICK
@given(data=st.data())
def test_a_mutated_sample_is_answered_or_refused(read_bytes, name, data):
    sample = bytearray(SAMPLES[name])
    for _ in range(data.draw(st.integers(1, 4))):
        at, patch = data.draw(st.integers(0, len(sample) - 1)), data.draw(PATCHES)
        sample[at : at + len(patch)] = patch
    for code in read_bytes(sample).values():
        assert code.bundles if code.state == "embedded" else code.note


@pytest.mark.parametrize("name", ["bundle", "library", "code-object", "kpack", "zip", "tar.gz"])
@QUICK
@given(data=st.data())
def test_a_truncated_sample_is_always_refused(read_bytes, name, data):
    size = data.draw(st.integers(0, len(SAMPLES[name]) - 1))
    assert read_bytes(SAMPLES[name][:size])[""].state == "unknown"


@pytest.fixture(scope="module")
def deflated():
    raw = b"".join(b"%d," % (n * n) for n in range(400_000))
    return raw, zlib.compress(raw, 1)[2:-4]


@settings(max_examples=20)
@given(reads=st.lists(st.tuples(st.floats(0, 1), st.integers(1, 600_000)), max_size=8))
def test_inflated_bytes_are_the_same_in_any_order(deflated, reads):
    raw, packed = deflated
    source = FileReader(io.BytesIO(packed), len(packed))
    reader = Unpacked(source, "deflate", lambda size: None, len(raw), zlib.crc32(raw))
    for place, count in [*reads, (0.99, 9), *reads]:
        offset = int(place * len(raw))
        same = reader.peek(offset, count) == raw[offset : offset + count]
        assert same
    reader.verify()
