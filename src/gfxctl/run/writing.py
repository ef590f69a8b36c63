"""Writing a user's files: all of them whole, or none. An error says which it was."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import GfxctlError, InputError
from gfxctl.run.signals import signals_held
from gfxctl.wording import joined, quoted

_NOTHING_CHANGED = "No file was changed."


class FileWrite(NamedTuple):
    path: Path
    old: bytes | None  # what the file held when it was read; None if there was no file
    new: bytes


class Interrupted(GfxctlError):
    """A signal came while files were being written."""

    def __init__(self, number: int, outcome: str) -> None:
        message = f"gfxctl was interrupted by {signal.Signals(number).name}. {outcome}"
        super().__init__("interrupted", message)
        self.exit_code = 128 + number  # what a shell reports for a program that a signal ended


def write_all(changes: Sequence[FileWrite], hint: str) -> None:
    """Stage every file beside its original, and then put each in place in one step.

    A symbolic link stays a link. `hint` is the next step if the system refuses a write.
    """
    files = [change for change in changes if not _streamed(change, hint)]
    done: list[FileWrite] = []
    with signals_held() as signals:
        try:
            with ExitStack() as stack:
                staged = [stack.enter_context(_staged(change, hint)) for change in files]
                if signals:
                    raise Interrupted(signals[0], _NOTHING_CHANGED)
                for change, temporary in zip(files, staged, strict=True):
                    _replace(change, temporary, hint)
                    done.append(change)
        except InputError as error:
            kept = [change for change in done if not _undone(change)]
            outcome = f"These files were changed, and could not be put back: {_names(kept)}."
            message = f"{error.message} {outcome if kept else _NOTHING_CHANGED}"
            raise InputError(error.code, message, error.hint) from None
        finally:
            for folder in {_real(change).parent for change in done}:
                _flush(folder)
    if signals:
        outcome = f"It had finished writing {_names(done)}." if done else _NOTHING_CHANGED
        raise Interrupted(signals[0], outcome)


def present(path: Path, hint: str) -> bytes | None:
    """A `FileWrite`'s `old`, for a file that may not be there."""
    with _explained(path, hint):
        return path.read_bytes() if path.is_file() else None


def cannot_write(path: Path, error: OSError, hint: str) -> InputError:
    return _refusal(path, error.strerror or str(error), hint)


def _refusal(path: Path, why: str, hint: str, code: str = "cannot-write") -> InputError:
    return InputError(code, f"Cannot write {quoted(str(path), 200)}: {why}.", hint)


@contextmanager
def _explained(path: Path, hint: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error, hint) from None


def _names(changes: Sequence[FileWrite]) -> str:
    return joined([quoted(str(change.path), 200) for change in changes])


def _real(change: FileWrite) -> Path:
    return Path(os.path.realpath(change.path))


def _streamed(change: FileWrite, hint: str) -> bool:
    """Write to what cannot be replaced: a device, a pipe, or an open file that has no name."""
    with _explained(change.path, hint):
        if change.old or not change.path.exists() or _real(change).is_file():
            return False
        change.path.write_bytes(change.new)  # a folder fails
    return True


@contextmanager
def _staged(change: FileWrite, hint: str) -> Iterator[Path]:
    """A temporary file that has the new bytes on disk, and is private until it is like the old."""
    temporary = _real(change).with_name(f".gfxctl-{os.urandom(8).hex()}.tmp")
    with ExitStack() as stack:
        with _explained(change.path, hint):
            _refuse_if_changed(change, hint)
            if change.old is None:
                temporary.parent.mkdir(parents=True, exist_ok=True)
            else:
                _refuse_if_protected(change.path)
            mode = 0o666 if change.old is None else 0o600  # less the umask
            with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
                stack.callback(_remove, temporary)
                file.write(change.new)
                file.flush()
                if change.old is not None:
                    _copy_attributes(change.path, temporary)
                os.fsync(file.fileno())
        yield temporary


def _remove(temporary: Path) -> None:
    with suppress(OSError):  # as a rule it has become the file by now
        temporary.unlink()


def _refuse_if_changed(change: FileWrite, hint: str) -> None:
    if present(change.path, hint) != change.old:
        why = f"another program {'made' if change.old is None else 'changed'} it while gfxctl ran"
        raise _refusal(change.path, why, "Run the command again.", "changed-meanwhile")


def _refuse_if_protected(path: Path) -> None:
    """A rename asks only the folder's permission, and would part the file from its other names."""
    status = path.stat()
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise _refusal(path, "it is read-only", "Make it writable, if it may be changed.")
    if status.st_nlink > 1:
        why = f"it has {status.st_nlink} hard links, and the others would keep the old text"
        raise _refusal(path, why, "Replace it with a copy of itself, or with a symbolic link.")


def _copy_attributes(path: Path, temporary: Path) -> None:
    """Some file systems refuse these calls and need none of them, so the result is what counts."""
    old = path.stat()
    if sys.platform != "win32":
        with suppress(OSError):  # first, because it clears the set-user-ID bit
            os.chown(temporary, old.st_uid, old.st_gid)
    if (new := temporary.stat()).st_uid != old.st_uid or new.st_gid != old.st_gid:
        raise _refusal(path, "its owner and group could not be kept", "Run gfxctl as its owner.")
    with suppress(OSError):
        shutil.copystat(path, temporary)  # with the extended attributes, which hold an ACL
    os.utime(temporary)  # so that a build sees the change
    if sys.platform != "win32" and temporary.stat().st_mode != old.st_mode:
        raise _refusal(path, "its mode could not be kept", "Run gfxctl as its owner.")


def _replace(change: FileWrite, temporary: Path, hint: str) -> None:
    _refuse_if_changed(change, hint)
    with _explained(change.path, hint):
        temporary.replace(_real(change))


def _flush(folder: Path) -> None:
    """A rename is on disk only when its folder is. Not every system can flush one."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


def _undone(change: FileWrite) -> bool:
    """Put the old bytes back, unless somebody has edited the new ones."""
    back = FileWrite(change.path, change.new, change.old or b"")
    try:
        if change.old is None:
            _refuse_if_changed(back, "")
            _real(change).unlink()
        else:
            with _staged(back, "") as temporary:
                _replace(back, temporary, "")
    except (InputError, OSError):
        return False
    return True
