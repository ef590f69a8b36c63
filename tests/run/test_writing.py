"""The one writer of users' files."""

import errno
import os
import signal
import stat
from pathlib import Path

import pytest

from gfxctl.errors import InputError
from gfxctl.run.writing import FileWrite, Interrupted, write_all


@pytest.fixture
def changes(tmp_path):
    """Two files that are there, and between them one that is not."""
    for name in "ac":
        (tmp_path / name).write_bytes(b"old")
    return [FileWrite(tmp_path / n, None if n == "b" else b"old", b"new") for n in "abc"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def before(monkeypatch, owner, name, action):
    """Call `action` with the arguments of each call of that function, and then the function."""
    real = getattr(owner, name)

    def both(*arguments, **options):
        action(*arguments)
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, both)


def test_every_file_is_on_disk_before_the_first_is_replaced(changes, tmp_path, monkeypatch):
    steps = []
    before(
        monkeypatch, os, "fsync", lambda fd: steps.append(stat.filemode(os.fstat(fd).st_mode)[0])
    )
    before(monkeypatch, Path, "replace", lambda _, target: steps.append(target.name))
    write_all(changes, "")
    assert "".join(steps) == "---abcd"  # three files, their renames, and the folder
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


def test_the_copy_is_private_until_it_has_the_old_mode(changes, tmp_path, monkeypatch):
    modes = []
    before(monkeypatch, os, "chown", lambda path, *_: modes.append(path.stat().st_mode & 0o777))
    (tmp_path / "a").chmod(0o750)
    os.utime(tmp_path / "a", (0, 0))
    write_all(changes[:1], "")
    status = (tmp_path / "a").stat()
    assert (modes, status.st_mode & 0o777) == ([0o600], 0o750)
    assert status.st_mtime > 0


def test_a_temporary_name_that_is_taken_is_left_alone(changes, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "urandom", bytes)
    (tmp_path / f".gfxctl-{'0' * 16}.tmp").symlink_to("c")
    earlier = contents(tmp_path)
    with pytest.raises(InputError, match=r"File exists\. No file was changed"):
        write_all(changes[:1], "")
    assert contents(tmp_path) == earlier


def test_the_owner_is_kept_or_the_file_is_left(changes, tmp_path, monkeypatch):
    if os.geteuid():
        pytest.skip("needs root, to give a file away")
    for name in "ac":
        os.chown(tmp_path / name, 1234, 4321)
    write_all(changes[:1], "")
    status = (tmp_path / "a").stat()
    assert (status.st_uid, status.st_gid) == (1234, 4321)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    with pytest.raises(InputError, match="its owner and group could not be kept"):
        write_all(changes[2:], "")
    assert contents(tmp_path) == {"a": b"new", "c": b"old"}


def test_a_symbolic_link_stays_one(changes, tmp_path):
    (tmp_path / "link").symlink_to("a")
    write_all([changes[0]._replace(path=tmp_path / "link")], "")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "a").read_bytes()) == (True, b"new")


@pytest.mark.parametrize(
    ("protect", "why"),
    [
        (lambda path: path.chmod(0o444), "it is read-only"),
        (lambda path: os.link(path, path.with_name("d")), "it has 2 hard links"),
    ],
)
def test_a_protected_file_stops_them_all(changes, tmp_path, protect, why):
    protect(tmp_path / "c")
    earlier = contents(tmp_path)
    with pytest.raises(InputError, match=why):
        write_all(changes, "")
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("name", "bc")
def test_an_edit_made_meanwhile_is_not_overwritten(changes, tmp_path, monkeypatch, name):
    before(monkeypatch, Path, "replace", lambda *_: (tmp_path / name).write_bytes(b"theirs"))
    with pytest.raises(InputError, match=r"while gfxctl ran\. No file was changed"):
        write_all(changes, "")
    assert contents(tmp_path) == {"a": b"old", "c": b"old", name: b"theirs"}


def test_a_file_that_cannot_be_put_back_is_named(changes, tmp_path, monkeypatch):
    def fail_from_the_third(*_):
        if (tmp_path / "a").read_bytes() == b"new" and calls.append(1) is None and calls[1:]:
            raise OSError(errno.EIO, "Input/output error")

    calls = []
    before(monkeypatch, Path, "replace", fail_from_the_third)
    with pytest.raises(InputError) as error:
        write_all(changes, "")
    assert error.value.message.endswith(f"could not be put back: '{tmp_path / 'a'}'.")
    assert contents(tmp_path) == {"a": b"new", "c": b"old"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize(
    ("owner", "step", "words", "left"),
    [
        (os, "fsync", "No file was changed", dict.fromkeys("ac", b"old")),
        (Path, "replace", "It had finished writing", dict.fromkeys("abc", b"new")),
    ],
)
def test_a_signal_leaves_all_or_none(
    changes, tmp_path, monkeypatch, number, owner, step, words, left
):
    handler = signal.signal(number, signal.default_int_handler)  # it may have been ignored
    before(monkeypatch, owner, step, lambda *_: signal.raise_signal(number))
    try:
        with pytest.raises(Interrupted, match=words) as error:
            write_all(changes, "")
    finally:
        assert signal.signal(number, handler) is signal.default_int_handler
    assert (error.value.exit_code, contents(tmp_path)) == (128 + number, left)
