"""The check of the kernel, the firmware, the driver and the loaded ROCm for known defects."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.model import PACKAGES, Defect
from gfxctl.diagnosis.checks.programs import on_vulkan
from gfxctl.diagnosis.examined.stack import GpuStack, Skipped
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import Severity
from gfxctl.host.gpus.kernel import device_number, kernel_release, packaged_driver, parameter
from gfxctl.host.gpus.kfd import property_names
from gfxctl.host.machine import Gpu
from gfxctl.verdicts.defect_conditions import Match, Setup, match
from gfxctl.verdicts.defects import possible_defects
from gfxctl.version import Version
from gfxctl.wording import joined

_MES = "fw_version/mes_fw_version"
_ACROSS_GPUS = "rccl"  # it joins GPUs, so with a defect in it each GPU still works by itself


def check_kernel(stack: GpuStack) -> Iterator[Diagnosis]:
    if not stack.ready:
        raise Skipped("there is no GPU to compare it with")
    told: set[Defect] = set()
    for place, software in enumerate(_software(stack)):
        # The verdict is about the first software, which the others' defects do not stop.
        is_main = place == 0 and not _has_no_software(software)
        for gpu in _gpus(software):
            for defect, found in _defects(software, gpu):
                if defect not in told:
                    told.add(defect)
                    stops = is_main and defect.stops_use and _ACROSS_GPUS not in defect.components
                    yield _finding(software, gpu, defect, found, stops)
    if not told and not (stack.machine.kernel_version or stack.machine.driver_version):
        raise Skipped("the kernel's version is not known")


def setup_of(stack: GpuStack, gpu: Gpu) -> Setup:
    """What `match` needs to know of this machine and its software."""
    system, machine, runtime = stack.system, stack.machine, stack.runtime
    is_systems = stack.rocm is not None and runtime == stack.installed
    is_read = machine.source == "kfd" and (not stack.is_saved or bool(machine.kernel_version))
    return Setup(
        targets=(gpu.target or "", gpu.effective_target or gpu.target or ""),
        rocm=_rocm(stack),
        is_distributions=bool(is_systems and stack.rocm and stack.rocm.is_distributions),
        version=_version(stack),
        kernel=kernel_release(machine),
        dkms=packaged_driver(machine),
        knows_driver=is_read or machine.driver_version is not None,
        mes_firmware=device_number(system, gpu, _MES),
        properties=property_names(system, gpu),
        parameter=lambda name: parameter(system, name),
        variables=None if stack.is_saved else stack.env,
    )


def _rocm(stack: GpuStack) -> Version | None:
    """Where the runtime's own name does not tell it, Ollama's folder does: rocm_v7_2."""
    library = (stack.install and stack.loaded.backends.rocm) or ""
    named = re.search(r"/rocm_v([0-9]{1,2})_([0-9]{1,2})/", library)
    return stack.runtime.rocm or (Version(int(named[1]), int(named[2])) if named else None)


def _version(stack: GpuStack) -> Version | None:
    """PyTorch's, or the oldest that a program's files allow."""
    if stack.install and stack.install.discovery and stack.install.is_recent:
        return stack.install.discovery.since
    return stack.pytorch.install.version._replace(line="") if stack.pytorch else None


def _software(stack: GpuStack) -> list[GpuStack]:
    """In the verdict's order. The system's ROCm counts only where no PyTorch comes before it."""
    programs = [e for e in stack.programs if e.loaded.uses_rocm and not e.fact(on_vulkan)]
    if stack.pytorch:
        return [stack, *programs]
    is_left_out = stack.install or (stack.others and _has_no_software(stack))
    return programs if is_left_out else [*programs, stack]


def _names(stack: GpuStack) -> list[str]:
    """The software's components and programs, as the table of defects names them."""
    if not stack.pytorch:
        return [program.id for program in stack.install.programs] if stack.install else []
    sites = (site.replace("/Lib/", "/lib/") for site in stack.environment.sites)
    homes = [site.rpartition("/lib")[0].rpartition("/")[0] for site in sites]
    # ComfyUI is known by its package, which lies beside its environment.
    is_comfyui = any(stack.environment.system.exists(f"{home}/comfy") for home in homes)
    return ["pytorch-wheel", "comfyui"] if is_comfyui else ["pytorch-wheel"]


def _gpus(stack: GpuStack) -> list[Gpu]:
    """A program does not take a GPU through ROCm if it has no code for it."""
    gpus = stack.working() or stack.in_use
    if not stack.install:
        return gpus
    return [gpu for gpu in gpus if False not in stack.required_parts(gpu).values()]


def _defects(stack: GpuStack, gpu: Gpu) -> Iterator[tuple[Defect, Match]]:
    """Those that hold, and those that may."""
    setup = setup_of(stack, gpu)
    if is_bare := _has_no_software(stack):  # the machine must suit the ROCm that it would get
        setup = setup._replace(rocm=stack.catalog.releases("rocm").mainline()[-1])
    has_several = not stack.install and sum(g.target == gpu.target for g in stack.in_use) > 1
    names = (PACKAGES, *_names(stack), *([_ACROSS_GPUS] if has_several else []))
    for defect in possible_defects(stack.catalog, names, setup.targets, stack.os, setup.rocm):
        # Without a ROCm to go by, its lesser defects would be those of every release.
        is_vague = _ACROSS_GPUS in defect.components or (defect.rocm and setup.rocm is None)
        if (is_vague and not defect.stops_use) or (is_bare and not defect.depends_on):
            continue
        if (found := match(defect, setup)).holds is not False:
            yield defect, found


def _has_no_software(stack: GpuStack) -> bool:
    return not (stack.install or stack.pytorch or stack.rocm or stack.rocm_version)


def _finding(stack: GpuStack, gpu: Gpu, defect: Defect, found: Match, stops: bool) -> Diagnosis:
    title, rocm = stack.install.title if stack.install else "ROCm", _rocm(stack)
    title = f"PyTorch {stack.pytorch.install.label}" if stack.pytorch else title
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
        has_sign = found.seen or (defect.kernel and kernel_release(stack.machine))
        is_open = stops and (has_sign or not defect.depends_on)
        code, fix = "unreadable" if is_open else code, f"If it does: {fix}"
        severity = "warning" if is_open else "info"
    return Diagnosis(code, severity, message, fix, gpu.target, defect.sources)
