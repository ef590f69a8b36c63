"""The steps of a run, and how each ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from gfxctl.host.machine import Gpu

RunStep = Literal["devices", "code", "rocblas", "hipblaslt", "pytorch", "numbers"]
RunStatus = Literal["passed", "failed", "skipped"]

STEPS: tuple[RunStep, ...] = get_args(RunStep)
TITLES = {"devices": "HIP", "rocblas": "rocBLAS", "hipblaslt": "hipBLASLt", "pytorch": "PyTorch"}


class StepResult(NamedTuple):
    step: RunStep
    status: RunStatus
    text: str = ""  # a sentence on why it did not pass
    output: str = ""  # what the libraries printed meanwhile
    file: str = ""  # the library that did the work
    devices: Sequence[tuple[str | None, str]] = ()  # the target and the PCI address of each
    matches: Mapping[str, bool] = {}  # for each result, whether it is the CPU's
    unloaded: Literal["some", "all"] | None = None  # of the program's code
    has_hung: bool = False


@dataclass(frozen=True)
class Run:
    """One step on one GPU. `target` is the physical one, and `device` the index that HIP gave."""

    step: RunStep
    target: str | None
    device: int | None
    status: RunStatus
    detail: str
    variables: dict[str, str]  # what was set beyond the user's own
    answer: StepResult = field(metadata={"json": False})


@dataclass(frozen=True)
class Attempt:
    """Every step on one GPU, with one setting."""

    gpu: Gpu
    runs: tuple[Run, ...]

    @property
    def variables(self) -> dict[str, str]:
        return self.runs[0].variables

    @property
    def failure(self) -> Run | None:
        """The first that stops a program. Most do without hipBLASLt, and without a few kernels."""
        failed = (each for each in self.runs if each.status == "failed")
        return next((each for each in failed if not is_minor(each.answer)), None)

    @property
    def is_clean(self) -> bool:
        """Whether nothing stops the program, and all of its code was loaded."""
        return not (self.failure or any(each.answer.unloaded for each in self.runs))

    def passed(self, step: RunStep) -> bool:
        return self.runs[STEPS.index(step)].status == "passed"


def is_minor(answer: StepResult) -> bool:
    return (answer.step == "hipblaslt" or answer.unloaded == "some") and not answer.has_hung
