"""Whether the software as a whole can run as one target, and which stand-in it could run as."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gfxctl.diagnosis.advice import override_offer
from gfxctl.diagnosis.finding import Finding, unread_code
from gfxctl.diagnosis.subject import Subject, named
from gfxctl.host.gpus.gfx_version import GFX_VERSION, gfx_version_variable
from gfxctl.host.gpus.visibility import MASKS
from gfxctl.host.machine import Gpu
from gfxctl.target import Target
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair, reported_stand_ins
from gfxctl.wording import ended, quoted

if TYPE_CHECKING:
    from gfxctl.binary.model import DeviceCode


def holds(subject: Subject, code: DeviceCode | None, device: Target) -> bool | None:
    """Whether a library can run on the device; None where that cannot be told."""
    return subject.judge(code, device).runs if code else None


def obstacles(
    subject: Subject, title: str, files: Iterable[DeviceCode | None], device: Target
) -> list[Finding]:
    """What keeps one of the files from running other than its targets: the OS, or the ROCm."""
    for code in filter(None, files):
        if (answer := subject.judge(code, device)).need and not answer.runs:
            message = f"In {title}, {why(subject, code, device)}."
            fix = f"Get a build that suits this machine and its ROCm; this one {answer.need}."
            if answer.runs is None:
                return [unread_code(message, fix, device.processor)]
            return [Finding("mixed-rocm-versions", "error", message, fix, device.processor)]
    return []


def why(subject: Subject, code: DeviceCode, device: Target) -> str:
    """The judge's reason, after the name of the file that it is about."""
    answer = subject.judge(code, device)
    return f"{quoted(Path(answer.part or code.path).name, 300)} {answer.reason}"


def lack_of_kernels(subject: Subject, code: DeviceCode, gpu: Gpu) -> str:
    """The rest of a sentence on an installed library that does not run on the GPU."""
    device = subject.device(gpu)
    if subject.judge(code, device).part:
        return f"cannot run on {named(gpu)}: {why(subject, code, device)}"
    return f"has no kernel files for {named(gpu)}{held(code)}"


def held(code: DeviceCode) -> str:
    """The rest of a sentence on what a file has instead."""
    from gfxctl.binary.model import ordered

    targets = code.targets or ordered(frozenset().union(*code.bundles))
    return f"; it has {', '.join(map(str, targets))}" if targets else ""


def package_holds(subject: Subject, files: list[DeviceCode], device: Target) -> bool | None:
    """A package may have one library for each kind of GPU, so one that runs will do."""
    answers = {holds(subject, code, device) for code in files}
    return True if True in answers else None if None in answers else False


def essentials(subject: Subject, device: Target) -> dict[str, bool | None]:
    """What must hold a target for anything to run: a program's files, PyTorch's or the system's."""
    if subject.install:
        loaded, title = subject.loaded, subject.install.title
        answers = {title: package_holds(subject, list(loaded.own), device)} if loaded.own else {}
        if loaded.rocblas:
            answers[f"{title}'s rocBLAS"] = holds(subject, loaded.rocblas, device)
        if allowed := loaded.backends.allowed:
            answers[f"{title}'s list of GPUs"] = device.processor in allowed
        # A program without kernels of its own has only those of the libraries that it calls.
        return answers or {Path(c.input).name: holds(subject, c, device) for c in loaded.of_rocm}
    if subject.pytorch:
        kernels = subject.pytorch_kernels
        return {
            "PyTorch": holds(subject, kernels.own, device),
            "PyTorch's rocBLAS": holds(subject, kernels.rocblas, device),
        }
    if subject.rocm_kernels.rocblas:
        return {"rocBLAS": holds(subject, subject.rocm_kernels.rocblas, device)}
    return {}


def all_hold(subject: Subject, device: Target) -> bool:
    """Whether every library that would be loaded for the device was seen to have code for it."""
    answers = list(essentials(subject, device).values())
    if not answers or not all(answers):
        return False
    kernels = subject.pytorch_kernels
    for code, component in (
        (kernels.hipblaslt, "pytorch-hipblaslt"),
        (kernels.aotriton, "pytorch-flash-attention"),
    ):
        verdict = subject.verdict(component, device) if code else None
        if verdict and verdict.status == "supported" and not holds(subject, code, device):
            return False
    return all(package_holds(subject, files, device) for files in subject.extensions.values())


def sharers(subject: Subject) -> list[Subject]:
    """The subject, and the programs that get their variables from the same shell."""
    return [subject, *(each for each in subject.others if not each.service)]


def sees_node_override(subject: Subject) -> bool:
    layouts = (each.install.layout for each in sharers(subject) if each.install)
    return subject.rules.reads_node_override and not any(e and e.discovery for e in layouts)


def costs_a_gpu(subject: Subject, gpu: Gpu, stand_in: str) -> bool:
    """Whether `set_gfx_version` would hide a GPU that needs no override."""
    others = (g for g in subject.in_use if g.target not in (gpu.target, stand_in))
    return not sees_node_override(subject) and any(
        all_hold(each, each.device(other, other.target))
        for other in others
        if not subject.is_sideline(other)
        for each in sharers(subject)
    )


def set_gfx_version(subject: Subject, gpu: Gpu, stand_in: str) -> str:
    """The command that overrides this kind of GPU and no other."""
    value = gfx_version_of(stand_in)
    if all(other.target in (gpu.target, stand_in) for other in subject.ready):
        return f"export {GFX_VERSION}={value}"
    if not sees_node_override(subject):
        usable = [other for other in subject.machine.gpus if other.node is not None]
        kept = [
            str(at) for at, other in enumerate(usable) if other.target in (gpu.target, stand_in)
        ]
        # HIP's masks count within what the runtime's leaves.
        within = ",".join(map(str, range(len(kept))))
        masks = "".join(f" {name}={within}" for name in MASKS[1:] if name in subject.env)
        return f"export {GFX_VERSION}={value} {MASKS[0]}={','.join(kept)}{masks}"
    nodes = (other.node for other in subject.ready if other.target == gpu.target)
    return "export " + " ".join(f"{GFX_VERSION}_{node}={value}" for node in nodes)


def replace_gfx_version(subject: Subject, gpu: Gpu, stand_in: str) -> str:
    """`set_gfx_version`, after taking away a node's own variable that would win over it."""
    command = set_gfx_version(subject, gpu, stand_in)
    variable = gfx_version_variable(gpu, subject.env, subject.rules)
    is_in_the_way = variable not in (None, GFX_VERSION) and f"{variable}=" not in command
    return f"unset {variable}; {command}" if is_in_the_way else command


def other_ways(subject: Subject, target: str) -> str:
    """A sentence that points to `recommend`, where that knows the software."""
    name = "pytorch" if subject.pytorch else "rocm"
    if install := subject.install:
        if not (install.programs and install.programs[0].install):
            return ""
        name = install.title.lower()
    return f" `gfxctl recommend {name} {target}` gives the ways onto this GPU."


def with_way_out(subject: Subject, gpu: Gpu, finding: Finding) -> Finding:
    """The finding, with an override to drop or to try where the installed files allow one."""
    if gpu.target is None or subject.machine.source != "kfd":
        return finding
    if gpu.effective_target != gpu.target and all_hold(subject, subject.device(gpu, gpu.target)):
        variable = gfx_version_variable(gpu, subject.env, subject.rules)
        return replace(finding, fix=f"It does have code for {gpu.target}: `unset {variable}`")
    for stand_in in reported_stand_ins(gpu.target):
        if stand_in == gpu.effective_target or costs_a_gpu(subject, gpu, stand_in):
            continue
        if all_hold(subject, subject.device(gpu, stand_in)):
            command = replace_gfx_version(subject, gpu, stand_in)
            offer = override_offer(gpu.target, stand_in, "the libraries have", command)
            fix = f"{ended(finding.fix)} {offer}"
            sources = judge_pair(gpu.target, stand_in, subject.catalog).sources
            return replace(finding, fix=fix, sources=(*finding.sources, *sources))
    return finding
