"""Compile the device code of HIP sources with a real clang, several at a time."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gfxctl.host.process import run_child, stop_children
from gfxctl.run.compilers.diagnostics import ClangError, errors, located
from gfxctl.run.compilers.probe import Clang
from gfxctl.run.signals import signals_held
from gfxctl.target import SPIRV, Target

_POLL_SECONDS = 0.1
_DEVICE_PASS = ("--offload-device-only", "-S", "-Qunused-arguments", "-fno-crash-diagnostics")
_PLAIN_ERRORS = ("-fno-caret-diagnostics", "-fno-color-diagnostics", "-fmessage-length=0")
_OBJECT_FILE = ("-Xclang", "-emit-obj")
_NO_BACK_END = ("-Xclang", "-emit-llvm-only", "-Xclang", "-disable-llvm-passes")
_IR_WITH_LINES = ("-emit-llvm", "-gline-tables-only")
# Had clang found HIP, its __clang_hip_runtime_wrapper.h would define these.
_KEYWORDS = ("host", "device", "global", "shared", "constant")
_WITHOUT = {
    "HIP runtime": ("-nogpuinc", *(f"-D__{w}__=__attribute__(({w}))" for w in _KEYWORDS)),
    "ROCm device library": ("-nogpulib",),
}


class CompileJob(NamedTuple):
    path: str
    folder: str
    arguments: tuple[str, ...]
    target: Target
    whole: bool  # else only the front end runs


class CompileResult(NamedTuple):
    """The file compiled if both fields are empty."""

    errors: Sequence[ClangError] = ()
    unanswered: str | None = None  # why clang gave no answer; it completes "FILE ..."


def _not_compiled(reason: str) -> CompileResult:
    return CompileResult(unanswered=f"was not compiled, as {reason}")


class ClangPool:
    def __init__(self, compiler: Clang, timeout: float, progress: Callable[[str], None]) -> None:
        self.compiler = compiler
        self._timeout, self._progress = timeout, progress
        self.lacks_hip = False  # whether some compile went without HIP's headers

    def run(self, jobs: Sequence[CompileJob]) -> list[CompileResult]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with signals_held() as signals, TemporaryDirectory() as scratch:
            pool = ThreadPoolExecutor(cores)
            outputs = (Path(scratch, str(number)) for number in range(len(jobs)))
            futures = [pool.submit(self._outcome, *e) for e in zip(jobs, outputs, strict=True)]
            for number, (job, future) in enumerate(zip(jobs, futures, strict=True), 1):
                name = Path(job.path).name
                self._progress(f"Compile {number} of {len(jobs)}: {name} for {job.target}")
                while not future.done():
                    wait([future], _POLL_SECONDS)
                    if signals:  # not even Ctrl-C reaches the compilers by itself
                        pool.shutdown(wait=False, cancel_futures=True)
                        stop_children()
            pool.shutdown()
        for each in signals:
            signal.raise_signal(each)
        return [future.result() for future in futures]

    def _outcome(self, job: CompileJob, output: Path) -> CompileResult:
        if job.target.processor == SPIRV:
            return _not_compiled("SPIR-V meets its GPU only when it runs")
        if self.compiler.measure(job.target)[0] != "supported":
            return _not_compiled("the compiler lacks the target")
        try:
            status, said = self._compile(job, output, _OBJECT_FILE if job.whole else _NO_BACK_END)
            if status is None:
                why = f"did not compile within {self._timeout:g} s (--timeout)"
                return CompileResult(unanswered=why)
            if not status:
                return CompileResult()
            found = [
                e for each in errors(said, job.folder) for e in self._placed(job, output, each)
            ]
        except (OSError, ValueError) as error:  # a lost folder, or a flag that the system refuses
            return _not_compiled(f"the compiler did not start: {error}")
        finally:
            output.unlink(missing_ok=True)
        if any(each.lines or each.in_back_end for each in found):
            return CompileResult(found)
        # It is about the flags or the installation.
        if words := found[0].text if found else said.strip().partition("\n")[0]:
            return _not_compiled(f"the compiler says: {words[:300]}")
        return CompileResult(unanswered=f"ended the compiler with the status {status}")

    def _placed(self, job: CompileJob, output: Path, error: ClangError) -> list[ClangError]:
        if error.call is None or self._compile(job, output, _IR_WITH_LINES)[0] != 0:
            return [error]
        return located(error, output.read_text(errors="replace"), job.folder)

    def _compile(
        self, job: CompileJob, output: Path, stage: Sequence[str]
    ) -> tuple[int | None, str]:
        flags = [*job.arguments, *_DEVICE_PASS, *_PLAIN_ERRORS, f"--offload-arch={job.target}"]
        flags += [*stage, "-o", str(output), "-x", "hip", job.path]
        status, said = self._clang(job, *flags)
        # The driver stops at once where ROCm is missing, which much code can do without.
        missing = [each for each in _WITHOUT if status and f"error: cannot find {each}" in said]
        self.lacks_hip |= "HIP runtime" in missing
        others = [flag for each in missing for flag in _WITHOUT[each]]
        return self._clang(job, *others, *flags) if missing else (status, said)

    def _clang(self, job: CompileJob, *flags: str) -> tuple[int | None, str]:
        env = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}  # a crash would take seconds
        return run_child([self.compiler.program, *flags], env, self._timeout, cwd=job.folder)
