"""Every byte is read, ignored for a reason, or makes the answer unknown.

Cut, prefixed, joined or damaged, an input gets the same answer or an unknown, never another.
"""

import bz2
import gzip
import lzma
import random
import tarfile
import zipfile
from io import BytesIO

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gfxctl.binary.inventory import take_inventory
from gfxctl.binary.readers import FileReader
from gfxctl.binary.readers.unpacking import Unpacked
from tests.binary import samples as s
from tests.binary.images import docker_save, oci_layout, rpm_of

FULL, LACKING = s.library(["gfx942", "gfx950"], align=8), s.library(["gfx950"], align=8)
FILES = {
    "a.so": FULL,
    "bin/tool": LACKING,
    "README": b"text",
    **s.under("k", s.tensile_files("gfx942")),
}
TAR = s.tar_of(FILES)
# These have a checksum over all that matters.
SEALED = {
    "x.whl": s.zip_of,
    "stored.zip": lambda files: s.zip_of(files, zipfile.ZIP_STORED),
    "x.tar.gz": lambda files: gzip.compress(s.tar_of(files), mtime=0),
    "x.tar.xz": lambda files: lzma.compress(s.tar_of(files), preset=0),
    "x.tar.bz2": lambda files: bz2.compress(s.tar_of(files), 1),
    "x.deb": lambda files: s.ar_of(
        {"debian-binary": b"2.0\n", "data.tar.gz": gzip.compress(s.tar_of(files), mtime=0)}
    ),
    "x.conda": lambda files: s.zip_of({"pkg-x.tar.zst": s.zstd.compress(s.tar_of(files))}, 0),
    "x.rpm": rpm_of,
    "oci.tar": lambda files: s.tar_of(oci_layout({"a.so": LACKING}, files)),
    "docker.tar": lambda files: s.tar_of(docker_save({"a.so": LACKING}, files)),
}
ALL = SEALED | {"x.tar": s.tar_of, "x.tar.zst": lambda files: s.zstd.compress(s.tar_of(files))}
QUICK = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def answer(tmp_path):
    """Each file's targets, or None for cannot tell. In a folder, an input could be passed over."""

    def run(name, data):
        (tmp_path / name).write_bytes(data)
        files = take_inventory([tmp_path]).files
        is_sure = not any(code.state == "unknown" or code.named_only for code in files)
        return sorted(map(s.held, files)) if is_sure else None

    return run


@pytest.mark.parametrize("name", ALL)
def test_the_samples_are_sound(answer, name):
    assert answer(name, ALL[name](FILES)) == ["gfx942", "gfx942 gfx950", "gfx950"]


@pytest.mark.parametrize("name", ALL)
@QUICK
@given(data=st.data())
def test_cut(answer, name, data):
    good = ALL[name](FILES)
    step = data.draw(st.sampled_from([1, 512]))
    at = data.draw(st.integers(0, len(good) // step)) * step
    # A plain tar archive that starts at a later header is a sound one.
    parts = [good[:at]] if name.endswith(".tar") else [good[:at], good[at:]]
    assert all(answer(name, part) in (None, answer(name, good)) for part in parts)


@pytest.mark.parametrize("name", ALL)
@QUICK
@given(prefix=st.binary(min_size=1, max_size=9), times=st.sampled_from([1, 512, 11000]))
def test_prefixed(answer, name, prefix, times):
    good = ALL[name](FILES)
    assert answer(name, prefix * times + good) in (None, answer(name, good))


@pytest.mark.parametrize("name", ALL)
@QUICK
@given(data=st.data())
def test_joined(answer, name, data):
    good = ALL[name](FILES)
    other = ALL[data.draw(st.sampled_from([name, *ALL]))]({"b.so": LACKING})
    other = other[: data.draw(st.sampled_from([None, 100, len(other) // 2]))]
    assert answer(name, good + bytes(data.draw(st.sampled_from([0, 512]))) + other) is None
    assert answer(name, other + good) is None


@pytest.mark.parametrize("name", ALL)
@QUICK
@given(order=st.permutations(list(FILES)))
def test_reordered(answer, name, order):
    assert answer(name, ALL[name]({key: FILES[key] for key in order})) == answer(
        name, ALL[name](FILES)
    )


@pytest.mark.parametrize("name", SEALED)
@settings(QUICK, max_examples=60)
@given(chance=st.randoms(use_true_random=False), size=st.sampled_from([1, 1, 1, 8, 512]))
def test_damaged(answer, name, chance, size):
    good = SEALED[name](FILES)
    at = random.Random(chance.random()).randrange(len(good.rstrip(b"\0")))
    patch = bytes([good[at] ^ 1 << chance.randrange(8)]) if size == 1 else bytes(size)
    damaged = (good[:at] + patch + good[at + size :])[: len(good)]
    assert answer(name, damaged) in (None, answer(name, good))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("member", ["a.tar.zst", "a.so.zst"])
def test_the_zip_checksum_covers_a_stream_that_has_none(answer, member, method):
    good = s.zip_of({member: s.zstd.compress(TAR if ".tar" in member else FULL)}, method)
    crc = zipfile.ZipFile(BytesIO(good)).getinfo(member).CRC.to_bytes(4, "little")
    assert answer("x.zip", good)
    assert answer("x.zip", good.replace(crc, bytes(4))) is None


def test_zeros_in_the_zip_directory_do_not_make_a_member_empty(answer):
    good = s.zip_of(FILES, zipfile.ZIP_STORED)
    at = good.rindex(b"bin/tool") - 30  # its checksum and stored size in the directory
    assert answer("x.zip", good[:at] + bytes(8) + good[at + 8 :]) is None


def test_any_header_of_a_plain_tar_may_be_zeroed(answer):
    for name in FILES:
        at = TAR.index(name.encode() + b"\0")
        assert answer("x.tar", TAR[:at] + bytes(512) + TAR[at + 512 :]) is None


@pytest.mark.parametrize("name", [*ALL, "libx.so"])
@pytest.mark.parametrize("page", [b"<!DOCTYPE html><p>Sign in", b"404: Not Found", b'{"error": 1}'])
def test_a_failed_download(answer, name, page):
    assert answer(name, page) is None


def test_a_wheel_that_was_edited_in_place_is_sound(answer):
    """Distributions patch wheels so, which leaves bytes that the directory no longer lists."""
    for dropped in FILES:
        data = BytesIO(s.zip_of({"old.so": LACKING, **FILES, "last": b""}))
        with zipfile.ZipFile(data, "a") as wheel:
            wheel.filelist = [e for e in wheel.filelist if e.filename not in ("old.so", dropped)]
            del wheel.NameToInfo[dropped]
            wheel.writestr(zipfile.ZipInfo(dropped), FILES[dropped])
        assert answer("x.whl", data.getvalue()) == answer("x.whl", s.zip_of(FILES))


def test_a_library_behind_a_long_text(answer):
    assert answer("libx.so", b"log line\n" * 2000 + LACKING) is None


def test_a_zeroed_bundle_is_not_taken_for_padding(answer):
    bundles = [s.fatbin([target]) for target in ("gfx942", "gfx950", "gfx1100")]
    good = s.library(*bundles)
    assert [answer("a.so", good.replace(each, bytes(len(each)))) for each in bundles] == [None] * 3


def test_a_static_library_cut_between_its_objects(answer):
    start = 8 + 60 + 12
    second = start + 60 + len(FULL)
    symbols = b"".join(number.to_bytes(4, "big") for number in (2, start, second))
    good = s.ar_of({"": symbols, "a.o": FULL, "b.o": LACKING})
    assert (answer("x.a", good), answer("x.a", good[:second])) == (["gfx950 | gfx942"], None)


def test_a_program_with_an_archive_appended(answer):
    assert answer("x.AppImage", s.library() + b"hsqs" + bytes(99)) is None


def test_each_file_is_counted_once(tmp_path):
    s.write(tmp_path, {"x.whl": s.zip_of(FILES), "notes.txt": b"text", "cut.so": FULL[:99]})
    (tmp_path / "link").symlink_to("x.whl")
    found = take_inventory([tmp_path])
    assert found.read == 1 + len(FILES) - 1
    assert sorted(found.ignored.values()) == [1, 2]
    assert [code.name for code in found.files if code.state == "unknown"] == ["cut.so"]


@settings(max_examples=10)
@given(reads=st.lists(st.floats(0, 1), max_size=6))
def test_a_gzip_file_of_many_streams_reads_the_same_in_any_order(reads):
    packed = b"".join(gzip.compress(bytes([n]) * 700_000, 1) + bytes(n) for n in range(9))
    reader = Unpacked(FileReader(BytesIO(packed), len(packed)), "gzip", lambda size: None)
    for offset in (int(place * (9 * 700_000 - 1)) for place in [*reads, 1, *reads]):
        assert reader.peek(offset, 1) == bytes([offset // 700_000])
    reader.verify()
    assert reader.size == 9 * 700_000


def hard_link_to_nothing():
    link = tarfile.TarInfo("b.so")
    link.type, link.linkname = tarfile.LNKTYPE, "gone.so"
    return link.tobuf() + s.tar_of({"a.so": FULL})


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("x.tar.gz.ab", gzip.compress(TAR, mtime=0)[300:]),
        ("x.z01", random.Random(0).randbytes(2000)),
        ("disk.iso", bytes(32769) + b"CD001"),
        ("libx.a", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n"),
        ("install.sh", b"#!/bin/sh\nexit\n" + FULL),
        ("unfinished.tar", s.tar_of({"a.so": FULL}) + bytes(10240 * 20)),
        ("linked.tar", hard_link_to_nothing()),
        ("TensileLibrary_lazy_gfx942.dat", b"<html>404</html>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_stands_in_place_of_code_is_not_passed_over(answer, name, data):
    assert answer(name, data) is None


def test_the_archive_inside_an_installer_is_read(answer):
    payload = gzip.compress(s.tar_of({"a.so": LACKING}), mtime=0)
    assert answer("install.run", b"#!/bin/sh\nexit\n" + payload) == ["gfx950"]


@pytest.mark.parametrize("name", ["x.tar.gz.asc", "x.whl.sha256", "setup.sh", "notes.part"])
def test_the_files_that_go_with_an_archive_are_no_doubt(answer, name):
    assert answer(name, b"#!/bin/sh\ntext\n") == []
