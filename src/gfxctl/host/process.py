"""Run a program that may hang, crash or flood its output."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

TIMEOUT_SECONDS = 10.0
_MAX_OUTPUT = 16 << 20
_GRACE_SECONDS = 1.0
_running: set[subprocess.Popen[bytes]] = set()


def run_command(
    command: Sequence[str], env: Mapping[str, str], timeout: float = TIMEOUT_SECONDS
) -> tuple[int, str]:
    """The exit status and the output, stderr included. Raises TimeoutError or another OSError."""
    status, output = run_child(command, env, timeout)
    if status is None:
        raise TimeoutError(f"no answer in {timeout:g} seconds")
    return status, output


def run_child(
    command: Sequence[str],
    env: Mapping[str, str],
    timeout: float,
    stdin: int = subprocess.DEVNULL,
    cwd: str | None = None,
) -> tuple[int | None, str]:
    """The same, but one that is not done in time has no status. What it started ends with it.

    subprocess.run would wait for the child after killing it, and a process that is stuck in a
    GPU driver never ends.
    """
    child = subprocess.Popen(
        command,
        bufsize=0,
        env=env,
        cwd=cwd,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    _running.add(child)
    output = bytearray()

    def collect() -> None:
        assert child.stdout is not None
        with child.stdout:
            while block := child.stdout.read(min(1 << 16, _MAX_OUTPUT - len(output))):
                output.extend(block)

    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    try:
        status = _status(child, timeout)
    finally:
        _kill(child)
        _running.discard(child)
    _status(child, _GRACE_SECONDS)
    collector.join(_GRACE_SECONDS)
    return status, bytes(output).decode(errors="replace")


def stop_children() -> None:
    """End those that other threads wait for."""
    for child in _running.copy():
        _kill(child)


def _status(child: subprocess.Popen[bytes], timeout: float) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        return child.wait(timeout)
    return None


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
