"""The machine and the software that doctor examines, and whether that software runs on a GPU."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gfxctl.data.model import Verdict
from gfxctl.data.runtimes import Rules
from gfxctl.diagnosis.examined.environment import find_environment, with_variables, without_packages
from gfxctl.diagnosis.examined.libraries import (
    FoundPytorch,
    KernelLibraries,
    read_extensions,
    read_kernels,
    read_rocm_kernels,
)
from gfxctl.diagnosis.examined.programs import ProgramInstall, find_installs
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.detect import detect_machine
from gfxctl.host.gpus.visibility import unmasked
from gfxctl.host.machine import Gpu, Machine, distinct
from gfxctl.host.python.pytorch import first_pytorch
from gfxctl.host.software.rocm import find_rocm, rules_of
from gfxctl.host.system import System
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.installed.runtime import (
    Runtime,
    installed_runtime,
    program_runtime,
    pytorch_runtime,
)
from gfxctl.target import Target
from gfxctl.variables import reworded
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import parse_version
from gfxctl.wording import some

if TYPE_CHECKING:
    from gfxctl.binary.matching import Coverage
    from gfxctl.binary.model import DeviceCode
    from gfxctl.diagnosis.examined.loading import LoadedLibraries

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Diagnosis)


class Skipped(Exception):
    """Raised by a check that has nothing to look at; the text says why."""


class shared_fact(Generic[_T]):
    """cached_property for threads: one works it out, and the others wait for that fact alone."""

    def __init__(self, work: Callable[[GpuStack], _T]) -> None:
        self._work = work

    def __get__(self, stack: GpuStack, _owner: type) -> _T:
        return stack.fact(self._work)


class GpuStack:
    """A machine with one program, or with its Python and its ROCm.

    Each fact is read once, by the first check that asks for it.
    """

    def __init__(
        self,
        inquiry: Inquiry,
        python: str | None = None,
        install: ProgramInstall | None = None,
        saved: Machine | None = None,
        reads_python: bool = True,
    ) -> None:
        """With `install`, the software is that program. Bad options are refused here."""
        self._inquiry, self._saved, self.install = inquiry, saved, install
        self.is_saved, self.is_named = saved is not None, install is not None
        reads_python = reads_python and install is None
        self.catalog = inquiry.catalog
        local = inquiry.inputs.system
        # Of a saved machine nothing is here, unless the user names software to try on it.
        self.system = System(os.devnull, {}, None) if saved else local
        self.env = self.shell = self.system.env
        self.service = install.service if install and not saved else None
        if self.service:
            self.env = self.service.env
            self.system = with_variables(local, self.env)
        self.environment = find_environment(local if python else self.system, python)
        if not reads_python:
            self.environment = without_packages(self.system)
        # A ROCm from pip is in the environment.
        is_apart = self.environment.is_apart or saved is not None
        self.rocm_system = self.system if is_apart else self.environment.system
        self.rocm = find_rocm(self.rocm_system)
        self.rocm_version = self.rocm.version if self.rocm else None
        if saved and not inquiry.inputs.options.rocm:
            self.rocm_version = parse_version(saved.rocm_version) if saved.rocm_version else None
        elif (stated := inquiry.stated("rocm")) and stated.origin not in ("installed", "pytorch"):
            self.rocm_version = stated.version
        # A project's own choice of OS says nothing about a machine.
        self.os = (saved.os if saved else local.os) or inquiry.os()
        self.known: dict[str, Any] = {}  # the facts so far; asking for a missing one could hang
        self._locks: dict[str, threading.Lock] = {}
        self._coverages: dict[tuple[int, Target], tuple[DeviceCode, Coverage]] = {}

    def fact(self, work: Callable[[GpuStack], _T]) -> _T:
        """What `work` makes of this stack. It runs once."""
        with self._locks.setdefault(work.__name__, threading.Lock()):
            if work.__name__ not in self.known:
                self.known[work.__name__] = work(self)
        fact: _T = self.known[work.__name__]
        return fact

    @shared_fact
    def machine(self) -> Machine:
        machine = self._saved or self._inquiry.fleet().machines[0]
        if self._saved and machine.source == "lspci":  # which cannot tell of the compute driver
            return replace(machine, gpus=tuple(replace(g, state="ready") for g in machine.gpus))
        if self._saved or machine.source != "kfd":
            return machine
        is_as_detected = not self.service and self.rules == rules_of(self._inquiry.inputs.rocm)
        return machine if is_as_detected else detect_machine(self.system, self.rules)

    @shared_fact
    def installed(self) -> Runtime:
        """The runtime of the machine's own ROCm."""
        return installed_runtime(self.rocm_system, self.rocm_version)._replace(os=self.os)

    @shared_fact
    def runtime(self) -> Runtime:
        """The one that the software loads, which may be one that it brings."""
        if self.install and (library := self.loaded.runtime):
            own = program_runtime(self.install.system, library, self.installed)
        elif self.install:
            own = Runtime(is_whole=True)
        elif self.pytorch:
            own = pytorch_runtime(self.system, self.pytorch.install, self.installed)
        else:
            own = self.installed
        return own._replace(os=self.os)

    @property
    def rules(self) -> Rules:
        return self.runtime.rules

    @shared_fact
    def others(self) -> list[GpuStack]:
        """The programs that are found where they install, each with its own variables."""
        is_chosen = self.install or self.environment.given
        installs = [] if is_chosen else find_installs(self.system, self.catalog)
        stacks = [GpuStack(self._inquiry, install=each) for each in installs]
        for each in stacks:
            each.is_named = False
        return stacks

    @property
    def programs(self) -> list[GpuStack]:
        """The program that was named, or else those that were found."""
        return [self] if self.install else self.others

    @shared_fact
    def loaded(self) -> LoadedLibraries:
        from gfxctl.diagnosis.examined.loading import load

        assert self.install is not None
        return load(self.install, self.install.system.env if self.is_saved else self.env)

    def where_set(self, fix: str) -> str:
        """The fix with its variables set as this program gets them."""
        if self.os == "windows":
            return reworded(fix, "powershell")
        return reworded(fix, "systemd", self.service.name) if self.service else fix

    def with_fix_where_set(self, finding: _F) -> _F:
        fix, shorter = self.where_set(finding.fix), self.where_set(finding.without_offer)
        return replace(finding, fix=fix, without_offer=shorter)

    @shared_fact
    def any_pytorch(self) -> FoundPytorch | None:
        found = first_pytorch(self.environment.system, self.environment.folders)
        return FoundPytorch(*found) if found else None

    @property
    def pytorch(self) -> FoundPytorch | None:
        """The PyTorch, if it is a ROCm build."""
        found = self.any_pytorch
        return found if found and found.install.is_rocm else None

    @shared_fact
    def rocm_kernels(self) -> KernelLibraries:
        return read_rocm_kernels(self.rocm_system, self.rocm)

    @shared_fact
    def pytorch_kernels(self) -> KernelLibraries:
        if self.pytorch is None:
            return KernelLibraries()
        return read_kernels(self.environment, self.pytorch)

    @shared_fact
    def extensions(self) -> dict[str, list[DeviceCode]]:
        return read_extensions(self.environment)

    @property
    def ready(self) -> list[Gpu]:
        """The GPUs that the compute driver has, with a known target."""
        return [gpu for gpu in self.machine.gpus if gpu.state == "ready" and gpu.target]

    @property
    def in_use(self) -> list[Gpu]:
        """The GPUs that no variable hides, even if the runtime does not know them.

        Where a variable hides them all, those that mending it would show.
        """
        gpus = self.machine.gpus
        chosen = [gpus[at] for at in unmasked(gpus, self.env, self.rules)]
        lacked = [gpu for gpu in chosen if self.rules.lacks(gpu.effective_target)]
        return [g for g in self.ready if g.visible is not False or g in lacked] or self.ready

    @property
    def main_targets(self) -> tuple[str, ...]:
        """The real targets that a new build must have."""
        return distinct(gpu.target for gpu in self.in_use if not self.is_spare_igpu(gpu))

    def is_spare_igpu(self, gpu: Gpu) -> bool:
        """Whether it is an integrated GPU on a machine that also has a discrete one."""
        return bool(gpu.integrated) and any(not other.integrated for other in self.ready)

    def working(self) -> list[Gpu]:
        """One GPU of each kind that the software must cover. Spare ones are the igpu check's."""
        if not self.ready:
            raise Skipped("there is no GPU to compare it with")
        gpus = [gpu for gpu in self.in_use if not self.is_spare_igpu(gpu)]
        return list({self.device(gpu): gpu for gpu in gpus}.values())

    def device(self, gpu: Gpu, target: str | None = None) -> Target:
        """The target ID that the runtime seeks code for, or would as `target`."""
        name = target or gpu.effective_target or gpu.target or ""
        processor = self.catalog.processors.get(name)
        settings = processor.suffixes if processor else ()
        return Target(
            name,
            gpu.sramecc if "sramecc" in settings else None,
            gpu.xnack if "xnack" in settings else None,
        )

    def coverage(self, code: DeviceCode, gpu: Gpu, target: str | None = None) -> Coverage:
        """Whether a library runs on the GPU, or would if that were taken for `target`, and why."""
        from gfxctl.run.installed.will_run import will_run  # only once some device code was found

        device = self.device(gpu, target)
        if (key := (id(code), device)) not in self._coverages:
            is_pytorchs = self.pytorch and self.pytorch.install.is_beside(code.input)
            runtime = self.runtime if self.install or is_pytorchs else self.installed
            # The code is kept, so that no other object gets its id.
            self._coverages[key] = code, will_run(code, device, runtime, self.catalog)
        return self._coverages[key][1]

    def runs(self, code: DeviceCode | None, gpu: Gpu, target: str | None = None) -> bool | None:
        """None where that cannot be told, or the library was not found."""
        return self.coverage(code, gpu, target).runs if code else None

    def lacking(self, files: Iterable[DeviceCode], gpu: Gpu) -> list[DeviceCode]:
        return [code for code in files if self.runs(code, gpu) is False]

    def runs_any(
        self, files: Iterable[DeviceCode], gpu: Gpu, target: str | None = None
    ) -> bool | None:
        """A package may have one library for each kind of GPU, so one that runs will do."""
        answers = {self.runs(code, gpu, target) for code in files}
        return True if True in answers else None if None in answers else False

    def required_parts(self, gpu: Gpu, target: str | None = None) -> dict[str, bool | None]:
        """The parts without which nothing runs, by their titles, and whether each has the GPU."""
        runs = partial(self.runs, gpu=gpu, target=target)
        if self.install:
            loaded, title = self.loaded, self.install.title
            answers = {title: self.runs_any(loaded.own, gpu, target)} if loaded.own else {}
            if loaded.rocblas:
                answers[f"{title}'s rocBLAS"] = runs(loaded.rocblas)
            if allowed := loaded.backends.allowed:
                answers[f"{title}'s list of GPUs"] = self.device(gpu, target).processor in allowed
            # A program without kernels of its own has only those of the libraries that it calls.
            return answers or {Path(code.input).name: runs(code) for code in loaded.of_rocm}
        if self.pytorch:
            kernels = self.pytorch_kernels
            return {"PyTorch": runs(kernels.own), "PyTorch's rocBLAS": runs(kernels.rocblas)}
        return {"rocBLAS": runs(self.rocm_kernels.rocblas)} if self.rocm_kernels.rocblas else {}

    def runs_all(self, gpu: Gpu, target: str | None = None) -> bool:
        """Whether every library that would be loaded for the GPU was seen to have code for it."""
        answers = self.required_parts(gpu, target).values()
        if not answers or not all(answers):
            return False
        for code, component in (
            (self.pytorch_kernels.hipblaslt, "pytorch-hipblaslt"),
            (self.pytorch_kernels.aotriton, "pytorch-flash-attention"),
        ):
            is_used = code and self.status(component, gpu, target) == "supported"
            if is_used and not self.runs(code, gpu, target):
                return False
        return all(self.runs_any(files, gpu, target) for files in self.extensions.values())

    def status(self, component: str, gpu: Gpu, target: str | None = None) -> str | None:
        return verdict.status if (verdict := self.verdict(component, gpu, target)) else None

    def verdict(self, component: str, gpu: Gpu, target: str | None = None) -> Verdict | None:
        """The data's answer for the installed ROCm or PyTorch; None if its version is unknown."""
        rocm, pytorch = self.rocm_version, None
        if component.startswith("pytorch-"):
            if self.pytorch is None:
                return None
            rocm, pytorch = self.pytorch.install.rocm or rocm, self.pytorch.install.version
        if rocm is None:
            return None
        resolver = Resolver(self.catalog, Versions(rocm, pytorch, os=self.os, is_pair_built=True))
        return resolver.verdict(Question(component), Target(self.device(gpu, target).processor))


def named(gpu: Gpu) -> str:
    """The GPU in a sentence: its target, and the one that an override makes of it."""
    if gpu.effective_target in (None, gpu.target):
        return gpu.target or "a GPU"
    return f"{gpu.effective_target} (a {gpu.target} under an override)"


def listed(names: Iterable[str | None]) -> str:
    return some(distinct(names))
