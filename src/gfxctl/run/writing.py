"""Writing a user's files: all of them whole, or none, and a true word on which it was."""

import errno
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gfxctl.errors import GfxctlError, InputError
from gfxctl.wording import joined, quoted

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_NOTHING_CHANGED = "No file was changed."


class Change(NamedTuple):
    path: Path
    old: bytes | None  # what the file held when it was read; None if there was no file
    new: bytes


class Interrupted(GfxctlError):
    """A signal came while files were being written."""

    def __init__(self, number: int, outcome: str) -> None:
        message = f"gfxctl was interrupted by {signal.Signals(number).name}. {outcome}"
        super().__init__("interrupted", message)
        self.exit_code = 128 + number  # what a shell reports for a program that a signal ended


def write_all(changes: Sequence[Change], hint: str) -> None:
    """Stage every file beside its original, and then put each in place in one step.

    A symbolic link stays a link. `hint` is the next step if the system refuses a write.
    """
    files = [change for change in changes if not _streamed(change, hint)]
    done: list[Change] = []
    with _signals_held() as signals:
        try:
            with ExitStack() as stack:
                staged = [stack.enter_context(_staged(change, hint)) for change in files]
                if signals:
                    raise Interrupted(signals[0], _NOTHING_CHANGED)
                for change, temporary in zip(files, staged, strict=True):
                    _replace(change, temporary, hint)
                    done.append(change)
                for folder in {temporary.parent for temporary in staged}:
                    _flush(folder, hint)
        except InputError as error:
            kept = [change for change in reversed(done) if not _undone(change)]
            outcome = f"These files were changed, and could not be put back: {_names(kept[::-1])}."
            message = f"{error.message} {outcome if kept else _NOTHING_CHANGED}"
            raise InputError(error.code, message, error.hint) from None
    if signals:
        outcome = f"It had finished writing {_names(done)}." if done else _NOTHING_CHANGED
        raise Interrupted(signals[0], outcome)


def present(path: Path, hint: str) -> bytes | None:
    """A `Change`'s `old`, for a file that may not be there."""
    with _explained(path, hint):
        return path.read_bytes() if path.is_file() else None


def _names(changes: Sequence[Change]) -> str:
    return joined([quoted(str(change.path), 200) for change in changes] or [""])


@contextmanager
def _explained(path: Path, hint: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error, hint) from None


def cannot_write(path: Path, error: OSError, hint: str) -> InputError:
    return _refusal(path, error.strerror or str(error), hint)


def _refusal(path: Path, why: str, hint: str, code: str = "cannot-write") -> InputError:
    return InputError(code, f"Cannot write {quoted(str(path), 200)}: {why}.", hint)


def _streamed(change: Change, hint: str) -> bool:
    """Write to what cannot be replaced: a device, a pipe, or an open file that has no name."""
    path = change.path
    with _explained(path, hint):
        if change.old or not path.exists() or Path(os.path.realpath(path)).is_file():
            return False
        path.write_bytes(change.new)  # a folder fails
    return True


@contextmanager
def _signals_held() -> Iterator[list[int]]:
    """Note the signals that would end the run. One that is ignored, as under nohup, stays so."""
    received: list[int] = []
    with ExitStack() as stack:
        for each in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(each) not in (signal.SIG_IGN, None):
                earlier = signal.signal(each, lambda number, _: received.append(number))
                stack.callback(signal.signal, each, earlier)
        yield received


@contextmanager
def _staged(change: Change, hint: str) -> Iterator[Path]:
    """A temporary file that has the new bytes on disk, and is private until it is like the old."""
    real = Path(os.path.realpath(change.path))
    temporary = real.with_name(f".gfxctl-{os.urandom(8).hex()}.tmp")
    with ExitStack() as stack:
        with _explained(change.path, hint):
            _refuse_if_changed(change)
            if change.old is None:
                real.parent.mkdir(parents=True, exist_ok=True)
            else:
                _refuse_if_protected(change.path)
            mode = 0o666 if change.old is None else 0o600  # less the umask
            with open(temporary, "xb", opener=lambda *both: os.open(*both, mode)) as file:
                stack.callback(_remove, temporary)
                file.write(change.new)
                file.flush()
                if change.old is not None:
                    _copy_attributes(change.path, file.fileno())
                os.fsync(file.fileno())
        yield temporary


def _remove(temporary: Path) -> None:
    with suppress(OSError):  # as a rule it has become the file by now
        temporary.unlink()


def _refuse_if_changed(change: Change) -> None:
    path = change.path
    if (path.read_bytes() if path.is_file() else None) != change.old:
        raise _changed(change)


def _changed(change: Change) -> InputError:
    why = f"another program {'made' if change.old is None else 'changed'} it while gfxctl ran"
    return _refusal(change.path, why, "Run the command again.", "changed-meanwhile")


def _refuse_if_protected(path: Path) -> None:
    """A rename asks only the folder's permission, and would part the file from its other names."""
    status = path.stat()
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise _refusal(path, "it is read-only", "Make it writable, if it may be changed.")
    if status.st_nlink > 1:
        why = f"it has {status.st_nlink} hard links, and the others would keep the old text"
        raise _refusal(path, why, "Replace it with a copy of itself, or with a symbolic link.")


def _copy_attributes(path: Path, descriptor: int) -> None:
    """In this order, because a change of owner clears the set-user-ID bit."""
    if sys.platform == "win32":  # there a new file takes its permissions from the folder
        return

    def attributes(file: Path | int) -> tuple[tuple[int, int], dict[str, bytes], int]:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
        return (status.st_uid, status.st_gid), _extended(file), stat.S_IMODE(status.st_mode)

    owner, extended, mode = wanted = attributes(path)
    # Some file systems refuse these calls and need none of them, so it is the result that counts.
    with suppress(OSError):
        os.fchown(descriptor, *owner)
    if sys.platform == "linux":
        with suppress(OSError):
            for name in _extended(descriptor).keys() - extended:
                os.removexattr(descriptor, name)
            for name, value in extended.items() - _extended(descriptor).items():
                os.setxattr(descriptor, name, value)
    if attributes(descriptor)[:2] == wanted[:2]:
        with suppress(OSError):
            os.fchmod(descriptor, mode)
    parts = ("owner and group", "extended attributes", "mode")
    for part, old, new in zip(parts, wanted, attributes(descriptor), strict=True):
        if old != new:
            raise _refusal(path, f"its {part} could not be kept", "Run gfxctl as its owner.")


def _extended(file: Path | int) -> dict[str, bytes]:
    """Access control lists are among these. IMA's and EVM's are digests of the old bytes."""
    if sys.platform == "linux":
        with suppress(OSError):  # the file system has none
            names = {*os.listxattr(file)} - {"security.ima", "security.evm"}
            return {name: os.getxattr(file, name) for name in names}
    return {}


def _replace(change: Change, temporary: Path, hint: str) -> None:
    real = Path(os.path.realpath(change.path))
    with _explained(change.path, hint):
        try:
            if change.old is None:
                _create(real, temporary)
            else:
                with _locked(real):
                    _refuse_if_changed(change)
                    temporary.replace(real)
        except (FileExistsError, BlockingIOError):
            raise _changed(change) from None


def _create(real: Path, temporary: Path) -> None:
    """Unlike a rename, a link fails if the name is taken."""
    try:
        os.link(temporary, real)
    except OSError:  # perhaps a file system without links, such as FAT
        real.touch(exist_ok=False)
        try:
            temporary.replace(real)
        except OSError:
            _remove(real)
            raise


@contextmanager
def _locked(real: Path) -> Iterator[None]:
    """Keep another gfxctl from replacing the file between our last look at it and our rename."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(stack.enter_context(real.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:  # the file system has no such locks
                pass
        yield


def _flush(folder: Path, hint: str) -> None:
    """A rename is on disk only when its folder is. Windows cannot open one, and some cannot sync."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP, errno.EBADF):
            raise cannot_write(folder, error, hint) from None


def _undone(change: Change) -> bool:
    """Put the old bytes back, unless somebody has edited the new ones."""
    back = Change(change.path, change.new, change.old or b"")
    try:
        if change.old is None:
            _refuse_if_changed(back)
            Path(os.path.realpath(change.path)).unlink()
        else:
            with _staged(back, "") as temporary:
                _replace(back, temporary, "")
    except (InputError, OSError):
        return False
    with suppress(InputError):
        _flush(Path(os.path.realpath(change.path)).parent, "")
    return True
