"""What doctor's findings on a machine say for or against each cause of a message."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gfxctl.data.model import Defect, Os
from gfxctl.diagnosis.advice.overrides import (
    override_command,
    with_override_advice,
    working_stand_ins,
)
from gfxctl.diagnosis.advice.programs import LACKS
from gfxctl.diagnosis.causes.evidence import Sign, no_settings
from gfxctl.diagnosis.causes.log_facts import LogFacts, only_gpu
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.host.machine import Gpu, Machine
from gfxctl.host.system import System
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import processor_of
from gfxctl.version import Version

if TYPE_CHECKING:
    from gfxctl.diagnosis.checks.parallel import CheckFinding
    from gfxctl.diagnosis.examination import Examination
    from gfxctl.diagnosis.examined.programs import ProgramInstall
    from gfxctl.diagnosis.examined.stack import GpuStack
    from gfxctl.verdicts.defect_conditions import Match

# The causes that a doctor check would have found. Its other checks see only some software.
_RULED_OUT_BY = {
    "driver": ("driver-missing",),
    "access": ("kfd-access",),
    "visibility": ("visibility-masks",),
    "override": ("override-wrong", "override-malformed"),
    "igpu": ("igpu-beside-dgpu",),
    "memory": ("apu-memory",),
}
# The checks that hold for a container too, when they are made outside it.
_OF_THE_HOST = ("driver", "kernel", "memory")
# A doctor finding of any severity that keeps a cause in the running.
_ALSO_MEANS = {
    "gpu-not-covered": "no-kernel-image",
    "rocblas-tensile-missing": "no-kernel-image",
    "attention-unsupported": "attention-unsupported",
    "override-unneeded": "override-wrong",
    "override-in-force": "override-wrong",
    "igpu-beside-dgpu": "igpu-beside-dgpu",
}


class MachineEvidence:
    """This machine, or those of --from. Nothing is read until it is needed."""

    def __init__(self, inquiry: Inquiry, python: str | None, facts: LogFacts) -> None:
        self._inquiry, self._python, self._facts = inquiry, python, facts
        self.was_used = False

    @property
    def has_amd_gpu(self) -> bool:
        return any(machine.gpus for machine in self._inquiry.fleet().machines)

    @property
    def os(self) -> Os:
        return (self._system and self._system.os) or "linux"

    @property
    def is_container(self) -> bool:
        """Only with an AMD GPU, since gfxctl itself may be run in one."""
        from gfxctl.diagnosis.checks.devices import is_container

        return bool(self._system and is_container(self._system) and self.has_amd_gpu)

    @property
    def gpu(self) -> str | None:
        gpus = (gpu for machine in self._inquiry.fleet().machines for gpu in machine.gpus)
        found = only_gpu([(gpu.target, gpu.integrated) for gpu in gpus if gpu.target])
        self.was_used |= found is not None
        return found

    @property
    def python(self) -> tuple[int, int] | None:
        from gfxctl.host.python.version import active_python

        return active_python(self._system) if self._system and not self._python else None

    @property
    def has_the_program(self) -> bool:
        """Whether doctor looked into the installation of the program that wrote the log."""
        return not self._is_outside and any(e.stack.install for e in self._examinations(None))

    @property
    def _system(self) -> System | None:
        inputs = self._inquiry.inputs
        return None if inputs.options.saved else inputs.system

    @property
    def _is_outside(self) -> bool:
        """Whether the log is from a container, and gfxctl is not in it."""
        return self._facts.in_container and not self.is_container

    def library_sign(self, name: str) -> Sign | None:
        from gfxctl.run.installed.loader import loader_fix

        system = None if self._is_outside else self._system
        if not (system and (fix := loader_fix(system, name, system.env))):
            return None
        self.was_used = True
        return Sign("", "likely", "This machine has it, where the loader does not look.", fix)

    def override(self, target: str, stand_in: str, plain: str) -> str:
        """The command that suits the machine's other GPUs; none if the software lacks the code."""
        for stack, gpu in () if self._is_outside else self._gpus(target):
            is_same = stack.install or self._facts.may_be_pytorch
            if is_same and False in stack.required_parts(gpu, stand_in).values():
                return ""
            return override_command(stack, gpu, stand_in)
        # A machine that has the target only under an override has another GPU.
        return plain if self._is_outside or not self._examinations(target) else ""

    def defects(
        self, rows: Sequence[Defect], target: str | None, rocm: Version | None
    ) -> dict[Defect, Match]:
        """Whether each holds on the machine, with the log's ROCm if it names one."""
        from gfxctl.diagnosis.checks.kernel import setup_of
        from gfxctl.verdicts.defect_conditions import match

        for stack, gpu in self._gpus(target):
            setup = setup_of(stack, gpu)
            is_same = stack.install or stack.pytorch or not self._facts.programs
            if rocm or self._is_outside or not is_same:
                setup = setup._replace(rocm=rocm)
            return {each: match(each, setup) for each in rows}
        return {}

    def _gpus(self, target: str | None) -> Iterator[tuple[GpuStack, Gpu]]:
        for each in self._examinations(target):
            ready = each.stack.ready
            yield from ((each.stack, gpu) for gpu in ready if target in (None, gpu.target))

    def errors(self, target: str | None) -> Iterator[tuple[str, Diagnosis]]:
        """doctor's errors, each after the words that name its machine."""
        for each in self._examinations(target):
            found = self._findings(each, target)
            where = _where(each).replace("On", "on", 1)
            yield from ((where, error) for error in found if error.severity == "error")

    def signs(self, target: str | None) -> Iterator[Sign]:
        gpus: list[Gpu] = []
        for each in self._examinations(target):
            gpus += each.stack.known["machine"].gpus
            for finding in self._findings(each, target):
                text = f"{_where(each)}: {finding.message}"
                # A saved machine has no files to clear its integrated GPU.
                is_remark = finding.check == "memory" or (each.names and finding.check == "igpu")
                if finding.severity != "info" or is_remark:
                    fix = _fix(each.stack, finding)
                    yield Sign(finding.code, "likely", text, fix, finding.target)
                if _is_due_to_an_override(each.stack, finding):
                    yield Sign("override-wrong", "likely", text, finding.fix, leads=True)
                if finding.code in _ALSO_MEANS and finding.check != "extensions":
                    # Of a program, doctor reports only the first thing that it lacks.
                    if each.stack.install and finding.severity == "error":
                        yield Sign(_ALSO_MEANS[finding.code], "likely", text, finding.fix)
                    yield Sign(_ALSO_MEANS[finding.code], "possible", text)
            yield from self._of_checks(each)
        if all(gpu.effective_target for gpu in gpus):
            names = dict.fromkeys(gpu.effective_target or "" for gpu in gpus)
            yield from no_settings(self._inquiry.catalog, list(names))

    def _of_checks(self, examination: Examination) -> Iterator[Sign]:
        gpus, where = examination.stack.known["machine"].gpus, _where(examination)
        for check in examination.checks:
            if self._is_outside and check.name not in _OF_THE_HOST:
                continue
            if check.status == "ok" or (check.status, check.name) == ("skipped", "igpu"):
                text = f"{where}, doctor's {check.name} check finds nothing."
                yield from (Sign(c, "unlikely", text) for c in _RULED_OUT_BY.get(check.name, ()))
        is_at_most = any((c.name, c.status) == ("memory", "ok") for c in examination.checks)
        if gpus and all(gpu.integrated for gpu in gpus) and not is_at_most:
            yield Sign("apu-memory", "likely", f"{where}, the GPU is an integrated one.")

    def _examinations(self, target: str | None) -> list[Examination]:
        """Of the machines that the log can be from: they have an AMD GPU, and the log's."""
        if self.os == "wsl" and not self.has_amd_gpu:  # there a fault can hide the GPU from gfxctl
            self.was_used = True
            return [each for each in self._all if "machine" in each.stack.known]
        if not any(_has(machine, target) for machine in self._inquiry.fleet().machines):
            return []
        self.was_used = True
        return [each for each in self._all if _has(each.stack.known.get("machine"), target)]

    def _findings(self, examination: Examination, target: str | None) -> Iterator[CheckFinding]:
        """Without those about another GPU, or about a program that did not write the log."""
        gpus = examination.stack.known["machine"].gpus
        for each in examination.findings:
            is_other = each.check == "programs" and self._facts.programs
            if (is_other and not examination.stack.install) or each.code == "no-gpu":
                continue
            if self._is_outside and each.check not in _OF_THE_HOST:
                continue
            if not (target and each.target) or any(
                _is(gpu, target) and _is(gpu, each.target) for gpu in gpus
            ):
                yield each

    @cached_property
    def _all(self) -> list[Examination]:
        from gfxctl.diagnosis.examination import examine

        reads_python = self._facts.may_be_pytorch or self._python is not None
        return examine(self._inquiry, self._python, self._install(), reads_python=reads_python)

    def _install(self) -> ProgramInstall | None:
        """The log's program: where its installer puts it, or in the folder that the log names."""
        from gfxctl.diagnosis.examined.programs import find_installs, named_program

        system, catalog, folder = self._system, self._inquiry.catalog, self._facts.libraries
        if system is None:
            return None
        for each in find_installs(system, catalog):
            if each.programs[0] in self._facts.programs[:1]:
                return each
        if folder and not self._is_outside and system.exists(f"{folder}/libggml-hip.so"):
            named = named_program(system, catalog, folder)
            return None if isinstance(named, str) else named
        return None


def _fix(stack: GpuStack, finding: CheckFinding) -> str:
    """doctor's fix, completed so that it mends the fault without doctor's other findings."""
    if finding.severity != "error":
        return finding.fix
    if finding.code in _RULED_OUT_BY["override"]:
        return _right_override(stack) or finding.fix
    if finding.check == "pytorch" and GFX_VERSION not in finding.fix:
        for gpu in (each for each in stack.in_use if _is(each, finding.target or "")):
            return with_override_advice(stack, gpu, finding).fix
    return finding.fix


def _is_due_to_an_override(stack: GpuStack, finding: CheckFinding) -> bool:
    """The software lacks the target that the GPU is passed off as, and has the GPU's own."""
    return (finding.severity == "error" and finding.code in LACKS) and any(
        gpu.target != gpu.effective_target == finding.target and stack.runs_all(gpu, gpu.target)
        for gpu in stack.in_use
    )


def _right_override(stack: GpuStack) -> str | None:
    """Where the GPU needs one, removing a wrong one would only lead to the next error."""
    for gpu in stack.in_use:
        is_lacked = not (stack.is_spare_igpu(gpu) or stack.runs_all(gpu, gpu.target))
        stand_in = next(working_stand_ins(stack, gpu), None) if is_lacked else None
        if stand_in and (command := override_command(stack, gpu, stand_in)):
            fix = f"The software lacks {gpu.target}, so set what its owners use: `{command}`"
            return stack.where_set(fix)
    return None


def _where(examination: Examination) -> str:
    return f"On {examination.names[0]}" if examination.names else "On this machine"


def _has(machine: Machine | None, target: str | None) -> bool:
    return machine is not None and any(not target or _is(gpu, target) for gpu in machine.gpus)


def _is(gpu: Gpu, target: str) -> bool:
    return processor_of(target) in (gpu.target, gpu.effective_target)
