"""doctor's checks, and which of them it makes on which machine and program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gfxctl.diagnosis.checks.arch_variable import check_arch_variable
from gfxctl.diagnosis.checks.devices import check_access, check_driver
from gfxctl.diagnosis.checks.gfx_version import check_gfx_version
from gfxctl.diagnosis.checks.kernel import check_kernel
from gfxctl.diagnosis.checks.masks import check_igpu, check_visibility
from gfxctl.diagnosis.checks.memory import check_memory
from gfxctl.diagnosis.checks.parallel import CheckFinding, CheckResult, DoctorCheck, run_checks
from gfxctl.diagnosis.checks.programs import OF_ROCM, check_programs, unless_on_vulkan
from gfxctl.diagnosis.checks.pytorch import check_extensions, check_pytorch
from gfxctl.diagnosis.checks.rocm import check_rocm, check_versions
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack
from gfxctl.host.machine import Machine
from gfxctl.run.inquiry import Inquiry

# In the order of the report.
CHECKS: dict[str, DoctorCheck] = {
    "driver": check_driver,
    "access": check_access,
    "visibility": check_visibility,
    "override": check_gfx_version,
    "igpu": check_igpu,
    "rocm": check_rocm,
    "rocm-versions": check_versions,
    "arch-variable": check_arch_variable,
    "pytorch": check_pytorch,
    "extensions": check_extensions,
    "programs": check_programs,
    "kernel": check_kernel,
    "memory": check_memory,
}


class Examination(NamedTuple):
    stack: GpuStack
    names: tuple[str, ...]  # of the saved machines that it stands for
    checks: tuple[CheckResult, ...]
    findings: tuple[CheckFinding, ...]


def examine(
    inquiry: Inquiry,
    python: str | None = None,
    install: ProgramInstall | None = None,
    *,
    reads_python: bool = True,
) -> list[Examination]:
    """One for this machine, or one for each kind of saved machine."""
    groups = _alike(inquiry.fleet().machines) if inquiry.inputs.options.saved else [[]]
    examinations = []
    for group in groups:
        stack = GpuStack(inquiry, python, install, next(iter(group), None), reads_python)
        checks, findings = run_checks(stack, _checks(stack))
        findings = tuple(map(stack.with_fix_where_set, findings))
        names = tuple(each.name or "the saved machine" for each in group)
        examinations.append(Examination(stack, names, checks, findings))
    return examinations


def _checks(stack: GpuStack) -> dict[str, DoctorCheck]:
    """Those that have something to look at."""
    checks, dropped = CHECKS, set[str]()
    if stack.install:  # it has its own libraries
        dropped |= {"rocm", "rocm-versions", "arch-variable", "pytorch", "extensions"}
    elif stack.is_saved:
        dropped |= {"rocm-versions", "arch-variable", "programs"}
        dropped |= set() if stack.environment.given else {"pytorch", "extensions"}
    if stack.is_saved:
        from gfxctl.diagnosis.checks.saved import SAVED

        checks, dropped = checks | SAVED, dropped | {"memory"}
    return {
        name: partial(unless_on_vulkan, check) if name in OF_ROCM else check
        for name, check in checks.items()
        if name not in dropped
    }


def _alike(machines: Sequence[Machine]) -> list[list[Machine]]:
    groups: dict[object, list[Machine]] = {}
    for each in machines:
        gpus = tuple(replace(gpu, uuid=None, pci=None, memory_bytes=None) for gpu in each.gpus)
        codes = frozenset(notice.code for notice in each.warnings)
        versions = (each.rocm_version, each.kernel_version, each.driver_version)
        groups.setdefault((each.source, versions, gpus, codes), []).append(each)
    return list(groups.values())
