"""Is this machine, with its software, set up to run code on its GPUs?"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields

from gfxctl.diagnosis.checks.devices import is_container, is_wsl
from gfxctl.diagnosis.checks.parallel import CheckFinding, CheckResult
from gfxctl.diagnosis.conclusion import UNSETTLED, Conclusion, RunSummary, conclude
from gfxctl.diagnosis.examination import Examination, examine
from gfxctl.diagnosis.examined.programs import named_program
from gfxctl.diagnosis.examined.stack import GpuStack
from gfxctl.diagnosis.privacy import Redactor, private_names
from gfxctl.diagnosis.running.steps import Run
from gfxctl.errors import EXIT_CANNOT_TELL, EXIT_NO, EXIT_YES, InputError, contradiction
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.host.gpus.visibility import MASKS
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry

RUN_SECONDS = 60

_VARIABLES = (*MASKS, "PYTORCH_ROCM_ARCH", "HSA_XNACK", "TORCH_BLAS_PREFER_HIPBLASLT")


@dataclass(frozen=True)
class DoctorGpu:
    """A GPU as the checked software would see it."""

    target: str | None
    effective_target: str | None
    hip_index: int | None
    visible: bool | None
    name: str | None
    integrated: bool | None


@dataclass(frozen=True)
class DoctorProgram:
    """A program that was named, or found where it installs."""

    name: str
    path: str
    service: str | None  # the unit whose user and variables were checked


@dataclass(frozen=True, eq=False)
class _Checked:
    gpus: tuple[DoctorGpu, ...]
    rocm_version: str | None
    pytorch_version: str | None
    programs: tuple[DoctorProgram, ...]
    checks: tuple[CheckResult, ...]
    findings: tuple[CheckFinding, ...]
    verdict: Conclusion


@dataclass(frozen=True, eq=False)
class CheckedMachine(_Checked):
    """What doctor found on this machine, or on one kind of saved machine."""

    FIRST_KEYS = ("names",)

    names: tuple[str, ...]  # of the saved machines that are alike; empty for this machine
    has_rocm: bool = field(metadata={"json": False})
    reads_python: bool = field(metadata={"json": False})


@dataclass(frozen=True, eq=False)
class Doctor(_Checked, Report):
    """The fields of the machine that is worst off, and with --from each kind of machine."""

    machines: tuple[CheckedMachine, ...]  # the worst off first
    runs: tuple[Run, ...] = ()  # of --run
    platform: str = field(default="", metadata={"json": False})
    variables: dict[str, str] = field(default_factory=dict, metadata={"json": False})
    private: Redactor = field(default_factory=Redactor, metadata={"json": False})

    @property
    def exit_code(self) -> int:
        findings = [each for machine in self.machines for each in machine.findings]
        if any(each.severity == "error" for each in findings):
            return EXIT_NO
        return EXIT_CANNOT_TELL if any(each.code in UNSETTLED for each in findings) else EXIT_YES


def doctor(
    inquiry: Inquiry,
    python: str | None = None,
    program: str | None = None,
    run_seconds: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Doctor:
    """With `run_seconds`, which is the limit for each child, it also runs the software."""
    inputs = inquiry.inputs
    if python is not None and program is not None:
        raise contradiction("PROGRAM", "--python")
    if run_seconds:
        _refuse_to_run(inquiry)
    named = None if program is None else named_program(inputs.system, inquiry.catalog, program)
    python, install = (named, None) if isinstance(named, str) else (python, named)
    examinations = examine(inquiry, python, install)
    runs: tuple[Run, ...] = ()
    tried = None
    if run_seconds:
        from gfxctl.diagnosis.running.trial import try_out

        examinations[0], runs, tried = try_out(examinations[0], run_seconds, progress)
    machines = sorted((_checked(each, tried) for each in examinations), key=_worst_first)
    worst, stack = machines[0], examinations[0].stack
    found = stack.known.get("machine")
    env = stack.env
    return Doctor(
        **{each.name: getattr(worst, each.name) for each in fields(_Checked)},
        machines=tuple(machines),
        runs=runs,
        platform=_platform(stack),
        variables={n: env[n] for n in sorted(env) if n in _VARIABLES or n.startswith(GFX_VERSION)},
        private=private_names(inputs.env, python, found.hostname if found else None),
    )


def _refuse_to_run(inquiry: Inquiry) -> None:
    inputs = inquiry.inputs
    if inputs.options.saved or not inputs.system.is_live:
        message = "--run uses this machine's GPUs, so it cannot check a saved machine or a sysroot."
        raise InputError("usage", message, "Run it on that machine, or leave --run off.")
    if sys.platform != "linux":
        raise InputError("usage", "--run works only on Linux and WSL.", "Leave it off.")


def _checked(examination: Examination, tried: RunSummary | None) -> CheckedMachine:
    stack, names, checks, findings = examination
    # Only what the checks managed to read: asking again could hang.
    machine, pytorch = stack.known.get("machine"), stack.known.get("any_pytorch")
    programs = [
        DoctorProgram(each.install.title, each.install.folder, each.service and each.service.name)
        for each in (stack, *stack.known.get("others", ()))
        if each.install
    ]
    return CheckedMachine(
        names=names,
        gpus=tuple(
            DoctorGpu(g.target, g.effective_target, g.hip_index, g.visible, g.name, g.integrated)
            for g in (machine.gpus if machine else ())
        ),
        rocm_version=str(stack.rocm_version) if stack.rocm_version else None,
        pytorch_version=pytorch.install.label if pytorch else None,
        programs=tuple(programs),
        checks=checks,
        findings=findings,
        verdict=conclude(stack, checks, findings, tried),
        has_rocm=stack.rocm is not None,
        reads_python=any(each.name == "pytorch" for each in checks),
    )


def _worst_first(machine: CheckedMachine) -> tuple[bool, int]:
    has_error = any(each.severity == "error" for each in machine.findings)
    return not has_error, ("no", "unknown", "yes").index(machine.verdict.works)


def _platform(stack: GpuStack) -> str:
    system = stack.system
    lines = (line.partition("=") for line in system.text("/etc/os-release").splitlines())
    name = next((value.strip('"') for key, _, value in lines if key == "PRETTY_NAME"), "")
    # Only the numbers: whoever built the kernel may have put a name after them.
    kernel = system.text("/proc/sys/kernel/osrelease").partition("-")[0]
    notes = ["WSL" if is_wsl(system) else "", "in a container" if is_container(system) else ""]
    return ", ".join(filter(None, [name, kernel and f"Linux {kernel}", *notes]))
