"""A program's own rules on which GPUs it uses, from programs.toml."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gfxctl.diagnosis import advice
from gfxctl.diagnosis.backends import find_backends, switch_of
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.fitness import costs_a_gpu, holds, other_ways, replace_gfx_version
from gfxctl.diagnosis.installs import Install
from gfxctl.diagnosis.subject import Subject, listed, named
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


def wrong_choice(subject: Subject, install: Install) -> Finding | None:
    """Where a variable or a setting has left the program no back end for an AMD GPU."""
    layout, chosen = install.layout, subject.loaded.backends.chosen
    if not (layout and chosen):
        return None
    if layout.runtimes:
        message = (
            f"{install.title} has the runtime {quoted(chosen)} selected, which uses no AMD GPU."
        )
        return Finding(
            SKIPS, "error", message, layout.runtimes.select, None, layout.runtimes.sources
        )
    assert layout.discovery is not None
    variable, sources = layout.discovery.chooser, layout.discovery.sources
    others = find_backends(install, layout, {**subject.env, variable: ""})
    if not (others.rocm or others.vulkan):
        return None
    message = f"{variable}={quoted(chosen)} names none of {install.title}'s folders for AMD GPUs"
    if install.is_recent:
        message += ", so it uses none of them."
        return Finding(SKIPS, "error", message, f"`unset {variable}`", None, sources)
    message += ". Some old versions then use no GPU, and its files do not tell its version."
    return Finding("unreadable", "warning", message, f"`unset {variable}`", None, sources)


def vulkan_step(subject: Subject, install: Install) -> str:
    """How to get a program with `discovery` to load its Vulkan back end, if it does not."""
    layout, backends = install.layout, subject.loaded.backends
    assert layout is not None
    assert layout.discovery is not None
    if backends.vulkan:
        return ""
    if not install.newest(layout.vulkan):
        return "This installation lacks that part; the newest release has it."
    switch, chooser = layout.discovery.vulkan_switch, layout.discovery.chooser
    if find_backends(install, layout, {**subject.env, chooser: ""}).vulkan:
        return f"To allow it: `unset {chooser}`"
    return f"To turn it on: `export {switch}=1`"


def refusals(subject: Subject, install: Install, gpu: Gpu) -> Iterator[Finding]:
    """Why the program would keep a GPU from its ROCm part, whatever code that has."""
    layout, loaded, name = install.layout, subject.loaded, subject.device(gpu).processor
    if layout and layout.runtimes and (allowed := loaded.backends.allowed):
        sources = layout.runtimes.sources
        fix = advice.own_fix(install.programs, "allow-list", {}) or layout.runtimes.select
        message = f"{install.title}'s ROCm runtime accepts only {', '.join(allowed)}"
        if name not in allowed:
            yield Finding(
                "allow-list", "error", f"{message}, and not {named(gpu)}.", fix, name, sources
            )
        elif gpu.target not in allowed:
            message += ". Whether an override gets past that list is not known."
            yield Finding("unreadable", "warning", message, layout.trial, name, sources)
    seen = _as_seen(subject, gpu)
    if not (layout and layout.discovery) or seen == name:
        return
    if holds(subject, loaded.rocblas, subject.device(gpu, seen)) is False:
        variable = gfx_version_variable(gpu, subject.env, subject.rules)
        fix = f"Use the general variable: `{replace_gfx_version(subject, gpu, name)}`"
        if judge_pair(gpu.target or name, name, subject.catalog).status == "bad":
            fix = f"`unset {variable}`"
        elif costs_a_gpu(subject, gpu, name):
            fix = f"The general one would harm the other GPU.{other_ways(subject, seen)}"
        who = (
            f"{install.title} does" if install.is_recent else f"Some versions of {install.title} do"
        )
        message = (
            f"{who} not read {variable}, so the GPU counts as {seen}, which its rocBLAS lacks."
        )
        sources = layout.discovery.sources
        if install.is_recent:
            yield Finding(SKIPS, "error", message, fix, name, sources)
        else:
            yield Finding("unreadable", "warning", message, fix, name, sources)


def check_integrated(
    subject: Subject, install: Install, gpus: Sequence[Gpu], backend: Backend
) -> Iterator[Finding]:
    """A program may use an integrated GPU only when a variable says so."""
    discovery = install.layout and install.layout.discovery
    if not (discovery and install.is_recent and all(gpu.integrated for gpu in gpus)):
        return
    ways = install.programs[0].install
    if not (rule := ways and ways.integrated):
        return
    switches = {switch_of(subject.env, name) for name in rule.variables}
    if switches == {True}:
        return
    target, which = _as_seen(subject, gpus[0]), listed(gpu.target for gpu in gpus)
    command, names = "; ".join(settings(rule.variables, "shell")), listed(rule.variables)
    if False in switches or rule.needed(target, backend, _NEWEST):
        message = f"{install.title} leaves the integrated {which} unused unless {names} is on."
        yield Finding(SKIPS, "error", message, f"`{command}`", gpus[0].target, rule.sources)
    elif rule.needed(target, backend, discovery.since):
        message = f"{install.title} {discovery.since} left {which} unused, and later ones do not."
        fix = f"If `{install.programs[0].id} --version` prints that version: `{command}`"
        yield Finding(SKIPS, "info", message, fix, gpus[0].target, rule.sources)


def _as_seen(subject: Subject, gpu: Gpu) -> str:
    """The GPU's target to a program that reads only the general override."""
    if gpu.node is None:  # a tool's list, or Windows: there is no override per node
        return gpu.effective_target or gpu.target or ""
    return parse_gfx_version(subject.env.get(GFX_VERSION, "")) or gpu.target or ""
