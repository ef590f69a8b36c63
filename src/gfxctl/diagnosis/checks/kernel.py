"""The check of the kernel, the firmware, the driver and the loaded ROCm for known defects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gfxctl.data.model import PACKAGES, Defect
from gfxctl.diagnosis.checks.programs import on_vulkan
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.fitness import essentials
from gfxctl.diagnosis.subject import Skipped, Subject
from gfxctl.findings import Severity
from gfxctl.host.gpus.kernel import device_number, kernel_release, packaged_driver, parameter
from gfxctl.host.gpus.kfd import property_names
from gfxctl.host.machine import Gpu
from gfxctl.verdicts.defects import Match, Setup, match, possible_defects
from gfxctl.version import Version
from gfxctl.wording import joined

_MES = "fw_version/mes_fw_version"
_ACROSS_GPUS = "rccl"  # with a defect of that, each GPU still works by itself
_FOLDERS = {"comfyui": "comfy"}  # a program in Python, by what lies beside its environment


class _Software(NamedTuple):
    subject: Subject
    title: str
    names: tuple[str, ...]  # its components and programs in the table


def check_kernel(subject: Subject) -> Iterator[Finding]:
    if not subject.ready:
        raise Skipped("there is no GPU to compare it with")
    told: set[Defect] = set()
    for place, software in enumerate(_software(subject)):
        # The verdict is about the first software, which the others' defects do not stop.
        is_main = place == 0 and not _is_bare(software.subject)
        for gpu in _gpus(software.subject):
            for defect, found in _defects(software, gpu):
                if defect not in told:
                    told.add(defect)
                    stops = is_main and defect.stops_use and _ACROSS_GPUS not in defect.components
                    yield _finding(software, gpu, defect, found, stops)
    if not told and not (subject.machine.kernel_version or subject.machine.driver_version):
        raise Skipped("the kernel's version is not known")


def setup_of(subject: Subject, gpu: Gpu) -> Setup:
    """What `match` needs to know of this machine and its software."""
    system, machine, runtime = subject.system, subject.machine, subject.runtime
    is_systems = subject.rocm is not None and runtime == subject.installed
    is_read = machine.source == "kfd" and (not subject.is_saved or bool(machine.kernel_version))
    return Setup(
        targets=(gpu.target or "", gpu.effective_target or gpu.target or ""),
        rocm=_rocm(subject),
        is_distributions=bool(is_systems and subject.rocm and subject.rocm.is_distributions),
        version=_version(subject),
        kernel=kernel_release(machine),
        dkms=packaged_driver(machine),
        knows_driver=is_read or machine.driver_version is not None,
        mes_firmware=device_number(system, gpu, _MES),
        properties=property_names(system, gpu),
        parameter=lambda name: parameter(system, name),
        variables=None if subject.is_saved else subject.env,
    )


def _rocm(subject: Subject) -> Version | None:
    """Where the runtime's own name does not tell it, Ollama's folder does: rocm_v7_2."""
    library = (subject.install and subject.loaded.backends.rocm) or ""
    named = re.search(r"/rocm_v([0-9]{1,2})_([0-9]{1,2})/", library)
    return subject.runtime.rocm or (Version(int(named[1]), int(named[2])) if named else None)


def _version(subject: Subject) -> Version | None:
    """PyTorch's, or the oldest that a program's files allow."""
    if (install := subject.install) and install.layout and install.layout.discovery:
        return install.layout.discovery.since if install.is_recent else None
    return subject.pytorch.install.version._replace(line="") if subject.pytorch else None


def _software(subject: Subject) -> Iterator[_Software]:
    """In the verdict's order. The system's ROCm counts only where no PyTorch comes before it."""
    if subject.pytorch:
        names = ("pytorch-wheel", *_in_python(subject))
        yield _Software(subject, f"PyTorch {subject.pytorch.install.label}", names)
    for each in [subject] if subject.install else subject.others:
        if each.install and each.loaded.uses_rocm and not each.fact(on_vulkan):
            names = tuple(program.id for program in each.install.programs)
            yield _Software(each, each.install.title, names)
    if not (subject.pytorch or subject.install or (subject.others and _is_bare(subject))):
        yield _Software(subject, "ROCm", ())


def _in_python(subject: Subject) -> list[str]:
    sites = (site.replace("/Lib/", "/lib/") for site in subject.environment.sites)
    homes = [site.rpartition("/lib")[0].rpartition("/")[0] for site in sites]
    system = subject.environment.system
    return [
        name for name, mark in _FOLDERS.items() if any(system.exists(f"{h}/{mark}") for h in homes)
    ]


def _gpus(subject: Subject) -> list[Gpu]:
    """A program does not take a GPU through ROCm if it has no code for it."""
    gpus = subject.working() or subject.in_use
    if not subject.install:
        return gpus
    return [gpu for gpu in gpus if False not in essentials(subject, subject.device(gpu)).values()]


def _defects(software: _Software, gpu: Gpu) -> Iterator[tuple[Defect, Match]]:
    """Those that hold, and those that may."""
    subject, setup = software.subject, setup_of(software.subject, gpu)
    if _is_bare(subject):  # the machine must suit the ROCm that it would get
        setup = setup._replace(rocm=subject.catalog.releases("rocm").mainline()[-1])
    is_shared = not subject.install and sum(g.target == gpu.target for g in subject.in_use) > 1
    names = (PACKAGES, *software.names, *[_ACROSS_GPUS] * is_shared)
    for defect in possible_defects(subject.catalog, names, setup.targets, subject.os, setup.rocm):
        # Without a ROCm to go by, its lesser defects would be those of every release.
        is_vague = _ACROSS_GPUS in defect.components or (defect.rocm and setup.rocm is None)
        if (is_vague and not defect.stops_use) or (_is_bare(subject) and not defect.depends_on):
            continue
        if (found := match(defect, setup)).holds is not False:
            yield defect, found


def _is_bare(subject: Subject) -> bool:
    return not (subject.install or subject.pytorch or subject.rocm or subject.rocm_version)


def _finding(software: _Software, gpu: Gpu, defect: Defect, found: Match, stops: bool) -> Finding:
    title, rocm = software.title, _rocm(software.subject)
    if rocm and defect.rocm and f"{rocm.major}.{rocm.minor}" not in title:
        title = f"ROCm {rocm}" if title == "ROCm" else f"{title} with ROCm {rocm}"
    facts = defect.problem + (f" This machine has {joined(found.seen)}." if found.seen else "")
    code, fix = "known-defect", defect.workaround
    if found.holds:
        message = f"A known defect affects {title}. {facts}"
        is_near = defect.targets or defect.depends_on
        severity: Severity = "error" if stops else "warning" if is_near else "info"
    else:
        message = f"A known defect may affect {title}, depending on {found.unread[0]}. {facts}"
        # Where nothing of the machine speaks for it, it is one more thing that was not checked.
        has_sign = found.seen or (defect.kernel and kernel_release(software.subject.machine))
        is_open = stops and (has_sign or not defect.depends_on)
        code, fix = "unreadable" if is_open else code, f"If it does: {fix}"
        severity = "warning" if is_open else "info"
    return Finding(code, severity, message, fix, gpu.target, defect.sources)
