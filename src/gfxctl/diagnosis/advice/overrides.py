"""Which HSA_OVERRIDE_GFX_VERSION gets the installed software onto a GPU, and how to set it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.gpus.gfx_version import GFX_VERSION, gfx_version_variable
from gfxctl.host.gpus.visibility import MASKS
from gfxctl.host.machine import Gpu
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair, reported_stand_ins
from gfxctl.wording import ended

if TYPE_CHECKING:
    from gfxctl.diagnosis.examined.stack import GpuStack

OFFER = "There is also an unofficial way"


def in_same_shell(stack: GpuStack) -> list[GpuStack]:
    """This software, and the programs that get their variables from the same shell."""
    return [stack, *(each for each in stack.others if not each.service)]


def sees_node_override(stack: GpuStack) -> bool:
    """Whether the variable for one GPU's node works. A program's own discovery ignores it."""
    discoveries = (each.install.discovery for each in in_same_shell(stack) if each.install)
    return stack.rules.reads_node_override and not any(discoveries)


def costs_a_gpu(stack: GpuStack, gpu: Gpu, stand_in: str) -> bool:
    """Whether `override_variables` would hide a GPU that needs no override, or has no way."""
    if not override_variables(stack, gpu, stand_in):
        return True
    others = (g for g in stack.in_use if g.target not in (gpu.target, stand_in))
    return not sees_node_override(stack) and any(
        each.runs_all(other, other.target)
        for other in others
        if not stack.is_spare_igpu(other)
        for each in in_same_shell(stack)
    )


def working_stand_ins(stack: GpuStack, gpu: Gpu) -> Iterator[str]:
    """The targets that owners report for the GPU, and that all of the software has code for."""
    return (each for each in reported_stand_ins(gpu.target or "") if stack.runs_all(gpu, each))


def override_variables(stack: GpuStack, gpu: Gpu, stand_in: str) -> dict[str, str]:
    """The variables that override this kind of GPU and harm no other; empty if there are none."""
    value, alike = gfx_version_of(stand_in), (gpu.target, stand_in)
    if all(other.target in alike for other in stack.ready):
        return {GFX_VERSION: value}
    if gpu.node is None:  # without the runtime's numbers, only the variable for all GPUs is left
        others = (other.target or "" for other in stack.ready if other.target not in alike)
        suits_all = all(stand_in in reported_stand_ins(other) for other in others)
        return {GFX_VERSION: value} if suits_all else {}
    if sees_node_override(stack):
        return {f"{GFX_VERSION}_{g.node}": value for g in stack.ready if g.target == gpu.target}
    usable = [other for other in stack.machine.gpus if other.node is not None]
    kept = [str(at) for at, other in enumerate(usable) if other.target in alike]
    # HIP's masks count within what the runtime's leaves.
    within = ",".join(map(str, range(len(kept))))
    masks = {name: within for name in MASKS[1:] if name in stack.env}
    return {GFX_VERSION: value, MASKS[0]: ",".join(kept), **masks}


def override_command(
    stack: GpuStack, gpu: Gpu, stand_in: str, *, drops_general: bool = False
) -> str:
    """It first takes away a node's own variable, which would win over the general one."""
    if not (variables := override_variables(stack, gpu, stand_in)):
        return ""
    command = "export " + " ".join(f"{name}={value}" for name, value in variables.items())
    old = gfx_version_variable(gpu, stack.env, stack.rules)
    is_in_the_way = old and old not in variables and (drops_general or old != GFX_VERSION)
    return f"unset {old}; {command}" if is_in_the_way else command


def with_override_advice(stack: GpuStack, gpu: Gpu, finding: Diagnosis) -> Diagnosis:
    """The finding, with an override to drop or to try where the installed files allow one."""
    if gpu.target is None or stack.machine.source != "kfd":
        return finding
    if gpu.effective_target != gpu.target and stack.runs_all(gpu, gpu.target):
        variable = gfx_version_variable(gpu, stack.env, stack.rules)
        return replace(finding, fix=f"It does have code for {gpu.target}: `unset {variable}`")
    for stand_in in working_stand_ins(stack, gpu):
        if stand_in != gpu.effective_target and not costs_a_gpu(stack, gpu, stand_in):
            offer = (
                f" {OFFER}, which AMD does not support: the libraries have {stand_in}, and users "
                f"report that its code runs on {gpu.target}. To try it: "
                f"`{override_command(stack, gpu, stand_in)}`"
            )
            sources = (*finding.sources, *judge_pair(gpu.target, stand_in, stack.catalog).sources)
            fix = ended(finding.fix)
            return replace(finding, fix=fix + offer, without_offer=fix, sources=sources)
    return finding
