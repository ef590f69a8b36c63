"""A program's own rules on which GPUs it uses, from programs.toml."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gfxctl.diagnosis.advice.overrides import costs_a_gpu, override_command
from gfxctl.diagnosis.advice.programs import other_ways, own_fix
from gfxctl.diagnosis.examined.backends import find_backends, switch_of
from gfxctl.diagnosis.examined.programs import ProgramInstall
from gfxctl.diagnosis.examined.stack import GpuStack, listed, named
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.host.gpus.gfx_version import GFX_VERSION, gfx_version_variable, parse_gfx_version
from gfxctl.host.machine import Gpu
from gfxctl.variables import settings
from gfxctl.verdicts.stand_ins import judge_pair
from gfxctl.version import Version
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from gfxctl.data.ways import Backend

SKIPS = "program-skips-gpu"

_NEWEST = Version(9999, 0)


def wrong_choice(stack: GpuStack, install: ProgramInstall) -> Diagnosis | None:
    """Where a variable or a setting has left the program no back end for an AMD GPU."""
    layout, chosen = install.layout, stack.loaded.backends.chosen
    if not (layout and chosen):
        return None
    if runtimes := layout.runtimes:
        message = (
            f"{install.title} has the runtime {quoted(chosen)} selected, which uses no AMD GPU."
        )
        return Diagnosis(SKIPS, "error", message, runtimes.select, None, runtimes.sources)
    assert layout.discovery is not None
    variable, sources = layout.discovery.chooser, layout.discovery.sources
    others = find_backends(install, {**stack.env, variable: ""})
    if not (others.rocm or others.vulkan):
        return None
    message = f"{variable}={quoted(chosen)} names none of {install.title}'s folders for AMD GPUs"
    if install.is_recent:
        message += ", so it uses none of them."
        return Diagnosis(SKIPS, "error", message, f"`unset {variable}`", None, sources)
    message += ". Some old versions then use no GPU, and its files do not tell its version."
    return Diagnosis("unreadable", "warning", message, f"`unset {variable}`", None, sources)


def vulkan_step(stack: GpuStack, install: ProgramInstall) -> str:
    """How to get a program with `discovery` to load its Vulkan back end, if it does not."""
    layout = install.layout
    if not (layout and layout.discovery) or stack.loaded.backends.vulkan:
        return ""
    if not install.newest(layout.vulkan):
        return "This installation lacks that part; the newest release has it."
    switch, chooser = layout.discovery.vulkan_switch, layout.discovery.chooser
    if find_backends(install, {**stack.env, chooser: ""}).vulkan:
        return f"To allow it: `unset {chooser}`"
    return f"To turn it on: `export {switch}=1`"


def refusals(stack: GpuStack, install: ProgramInstall, gpu: Gpu) -> Iterator[Diagnosis]:
    """Why the program would keep a GPU from its ROCm part, whatever code that has."""
    layout, loaded, name = install.layout, stack.loaded, stack.device(gpu).processor
    if layout and layout.runtimes and (allowed := loaded.backends.allowed):
        sources = layout.runtimes.sources
        fix = own_fix(install.programs, "allow-list") or layout.runtimes.select
        message = f"{install.title}'s ROCm runtime accepts only {', '.join(allowed)}"
        if name not in allowed:
            message += f", and not {named(gpu)}."
            yield Diagnosis("allow-list", "error", message, fix, name, sources)
        elif gpu.target not in allowed:
            message += ". Whether an override gets past that list is not known."
            yield Diagnosis("unreadable", "warning", message, layout.trial, name, sources)
    seen = _as_seen(stack, gpu)
    if install.discovery and seen != name and stack.runs(loaded.rocblas, gpu, seen) is False:
        variable = gfx_version_variable(gpu, stack.env, stack.rules)
        fix = f"Use the general variable: `{override_command(stack, gpu, name)}`"
        if judge_pair(gpu.target or name, name, stack.catalog).status == "bad":
            fix = f"`unset {variable}`"
        elif costs_a_gpu(stack, gpu, name):
            fix = f"The general one would harm the other GPU.{other_ways(stack, seen)}"
        problem = f"not read {variable}, so the GPU counts as {seen}, which its rocBLAS lacks."
        sources = install.discovery.sources
        if install.is_recent:
            yield Diagnosis(SKIPS, "error", f"{install.title} does {problem}", fix, name, sources)
        else:
            message = f"Some versions of {install.title} do {problem}"
            yield Diagnosis("unreadable", "warning", message, fix, name, sources)


def check_integrated(
    stack: GpuStack, install: ProgramInstall, gpus: Sequence[Gpu], backend: Backend
) -> Iterator[Diagnosis]:
    """A program may use an integrated GPU only when a variable says so."""
    discovery = install.discovery
    if not (discovery and install.is_recent and all(gpu.integrated for gpu in gpus)):
        return
    ways = install.programs[0].install
    if not (rule := ways and ways.integrated):
        return
    switches = {switch_of(stack.env, name) for name in rule.variables}
    if switches == {True}:
        return
    target, which = _as_seen(stack, gpus[0]), listed(gpu.target for gpu in gpus)
    command, names = "; ".join(settings(rule.variables, "shell")), listed(rule.variables)
    if False in switches or rule.needed(target, backend, _NEWEST):
        message = f"{install.title} leaves the integrated {which} unused unless {names} is on."
        yield Diagnosis(SKIPS, "error", message, f"`{command}`", gpus[0].target, rule.sources)
    elif rule.needed(target, backend, discovery.since):
        message = f"{install.title} {discovery.since} left {which} unused, and later ones do not."
        fix = f"If `{install.programs[0].id} --version` prints that version: `{command}`"
        yield Diagnosis(SKIPS, "info", message, fix, gpus[0].target, rule.sources)


def _as_seen(stack: GpuStack, gpu: Gpu) -> str:
    """The GPU's target to a program that reads only the general override."""
    if gpu.node is None:  # a tool's list, or Windows: there is no override per node
        return gpu.effective_target or gpu.target or ""
    return parse_gfx_version(stack.env.get(GFX_VERSION, "")) or gpu.target or ""
