"""Compile the device code of HIP sources with a real clang, several at a time."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gfxctl.host.process import run_child, stop_children
from gfxctl.run.compiler_probe import Compiler
from gfxctl.source.diagnostics import Error, errors, located
from gfxctl.target import Target

# ROCm's device libraries are left out, as they are only linked in, and may lack the target.
_DEVICE_PASS = ("--offload-device-only", "-nogpulib", "-S", "-Qunused-arguments")
_PLAIN_ERRORS = ("-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_OBJECT_FILE = ("-Xclang", "-emit-obj")
_NO_BACK_END = ("-Xclang", "-emit-llvm-only", "-Xclang", "-disable-llvm-passes")
_IR_WITH_LINES = ("-emit-llvm", "-gline-tables-only")
# What clang's __clang_hip_runtime_wrapper.h would define, if it had found HIP.
_WITHOUT_HIP = (
    "-nogpuinc",
    *(
        f"-D__{w}__=__attribute__(({w}))"
        for w in ("host", "device", "global", "shared", "constant")
    ),
)


class Job(NamedTuple):
    path: str
    folder: str
    arguments: tuple[str, ...]
    target: Target
    whole: bool  # else only the front end runs


class Outcome(NamedTuple):
    """It compiled if it has neither."""

    errors: Sequence[Error] = ()
    unanswered: str | None = None  # why clang gave no answer; it completes "FILE ..."


@contextmanager
def _ended_by_signals() -> Iterator[None]:
    """Python's own answer to SIGTERM is to die at once, which would leave the compilers running."""
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        for each in signal.Signals if is_main else ():
            if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
                signal.signal(each, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, each, signal.SIG_DFL)
        yield


class Compiles:
    def __init__(self, compiler: Compiler, timeout: float, progress: Callable[[str], None]) -> None:
        self.compiler = compiler
        self._timeout, self._progress = timeout, progress
        self._finds_hip: dict[tuple[str, tuple[str, ...]], bool] = {}

    @property
    def lacks_hip(self) -> bool:
        return not all(self._finds_hip.values())

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        futures: list[Future[Outcome]] = []
        with (
            _ended_by_signals(),
            TemporaryDirectory() as scratch,
            ThreadPoolExecutor(cores) as pool,
        ):
            try:
                outputs = (Path(scratch, str(number)) for number in range(len(jobs)))
                futures += (pool.submit(self._outcome, *e) for e in zip(jobs, outputs, strict=True))
                for number, (job, future) in enumerate(zip(jobs, futures, strict=True), 1):
                    name = Path(job.path).name
                    self._progress(f"Compile {number} of {len(jobs)}: {name} for {job.target}")
                    future.result()
            finally:  # Ctrl-C does not reach the compilers, and a thread may be starting one
                pool.shutdown(wait=False, cancel_futures=True)
                while not all(future.done() for future in futures):
                    stop_children()
                    time.sleep(0.01)
        return [future.result() for future in futures]

    def _outcome(self, job: Job, output: Path) -> Outcome:
        if self.compiler.measure(job.target)[0] != "supported":
            return Outcome(unanswered="was not compiled, as the compiler lacks the target")
        try:
            status, said = self._compile(job, output, _OBJECT_FILE if job.whole else _NO_BACK_END)
            if status is None:
                return Outcome(unanswered=f"did not compile within {self._timeout:g} s (--timeout)")
            if not status:
                return Outcome()
            found = [
                e for each in errors(said, job.folder) for e in self._placed(job, output, each)
            ]
        except OSError as error:
            return Outcome(unanswered=f"was not compiled in {job.folder}: {error.strerror}")
        finally:
            output.unlink(missing_ok=True)
        return Outcome(found, None if found else f"ended the compiler with the status {status}")

    def _placed(self, job: Job, output: Path, error: Error) -> list[Error]:
        if error.call is None or self._compile(job, output, _IR_WITH_LINES)[0] != 0:
            return [error]
        return located(error, output.read_text(errors="replace"), job.folder)

    def _compile(self, job: Job, output: Path, stage: Sequence[str]) -> tuple[int | None, str]:
        flags = [*job.arguments, *_DEVICE_PASS, *_PLAIN_ERRORS, f"--offload-arch={job.target}"]
        flags += [*stage, "-o", str(output), "-x", "hip", job.path]
        if (key := (job.folder, job.arguments)) not in self._finds_hip:
            self._finds_hip[key] = (
                "cannot find HIP runtime" not in self._clang(job, "-###", *flags)[1]
            )
        return self._clang(job, *(() if self._finds_hip[key] else _WITHOUT_HIP), *flags)

    def _clang(self, job: Job, *flags: str) -> tuple[int | None, str]:
        env = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}  # a crash would take seconds
        return run_child([self.compiler.program, *flags], env, self._timeout, cwd=job.folder)
