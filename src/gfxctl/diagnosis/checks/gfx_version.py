"""The check of HSA_OVERRIDE_GFX_VERSION and its per-GPU forms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gfxctl.data.references import cited
from gfxctl.diagnosis.advice.overrides import (
    costs_a_gpu,
    in_same_shell,
    override_command,
    sees_node_override,
)
from gfxctl.diagnosis.advice.programs import other_ways
from gfxctl.diagnosis.examined.stack import GpuStack, listed
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import Severity
from gfxctl.host.gpus.gfx_version import (
    GFX_VERSION,
    gfx_version_variable,
    ignored_override,
    is_dropped,
    is_zero,
    parse_gfx_version,
)
from gfxctl.host.machine import Gpu
from gfxctl.verdicts.stand_ins import StandInVerdict, gfx_version_of, judge_pair
from gfxctl.wording import quoted

_WHERE = "and take it out of the shell profile, service or container that sets it."


class _Effect(NamedTuple):
    """What an override does to one kind of GPU."""

    gpu: Gpu
    pair: StandInVerdict
    dependent: GpuStack | None  # the software that runs on the GPU only thanks to the override
    is_unneeded: bool

    @property
    def is_unwelcome(self) -> bool:
        """Whether the user would rather not have it on this GPU."""
        is_wanted = self.pair.status == "reported" or self.dependent is not None
        return self.is_unneeded or self.pair.status == "bad" or not is_wanted


def check_gfx_version(stack: GpuStack) -> Iterator[Diagnosis]:
    env = stack.env
    for variable in sorted(n for n in env if re.fullmatch(rf"{GFX_VERSION}(_[0-9]+)?", n)):
        rules = stack.rules
        setting, unset = f"{variable}={quoted(env[variable])}", f"`unset {variable}`"
        gpus = [gpu for gpu in stack.ready if gfx_version_variable(gpu, env, rules) == variable]
        reaches_none = not gpus and any(gpu.node is not None for gpu in stack.ready)
        if ignored := _ignored(stack, variable, reaches_none):
            yield ignored
        elif dropped := [gpu for gpu in gpus if is_dropped(gpu, env, rules)]:
            message = (
                f"{setting} names a target that no ROCm in gfxctl's data has, so the runtime "
                f"leaves out the {listed(gpu.target for gpu in dropped)}."
            )
            fix = f"{unset}, {_WHERE}"
            yield Diagnosis("override-wrong", "error", message, fix, None, cited("override-drops"))
        elif (stand_in := parse_gfx_version(env[variable])) is None:
            yield _malformed(stack, variable, is_fatal=not reaches_none)
        elif gpus and stack.machine.source == "kfd":
            yield from _applied(stack, variable, stand_in, gpus)
        # The runtime may prefer each node's own variable, while a program still goes by this one.
        elif not reaches_none or sees_node_override(stack):
            message = f"{setting} asks for {stand_in}; doctor sees no real GPU that it changes."
            yield Diagnosis("override-in-force", "info", message, f"If it is left over: {unset}")


def _ignored(stack: GpuStack, variable: str, reaches_none: bool) -> Diagnosis | None:
    """The finding on a variable that the runtime does not heed."""
    value, rules = stack.env[variable], stack.rules
    setting, unset = f"{variable}={quoted(value)}", f"`unset {variable}`"
    if stack.system.os == "windows":
        message, sources = f"{setting} does nothing on Windows.", cited("override-windows")
        return Diagnosis("override-unneeded", "warning", message, "Remove it.", None, sources)
    if variable != GFX_VERSION and not rules.reads_node_override:
        notice = ignored_override(variable, rules)
        return Diagnosis("override-wrong", "warning", notice.message, notice.hint or unset)
    if variable != GFX_VERSION and reaches_none:
        nodes = listed(f"{g.node} ({g.target})" for g in stack.ready if g.node is not None)
        message = f"{setting} applies to no GPU. The number is a node's, and CPUs are nodes too."
        fix = f"Use the GPU's node: {nodes}. Or {unset}"
        return Diagnosis("override-wrong", "warning", message, fix, None, cited("override"))
    if is_zero(value) and rules.ignores_zero:
        message = f"{setting} does nothing: the runtime takes it for no override."
        return Diagnosis("override-unneeded", "warning", message, unset, None, cited("override"))
    return None


def _malformed(stack: GpuStack, variable: str, is_fatal: bool) -> Diagnosis:
    value, fix = stack.env[variable], f"`unset {variable}`, {_WHERE}"
    severity: Severity = "error" if is_fatal and stack.machine.gpus else "warning"
    if not value.strip():
        message = f"{variable} is set but empty. All but the newest runtimes then find no GPU."
        sources = cited("override-empty")
        return Diagnosis("override-malformed", severity, message, fix, None, sources)
    message = f"{variable}={quoted(value)} names no target, so the runtime finds no GPU."
    bare = value.strip().strip("\"'").lower()
    meant = parse_gfx_version(bare) or "gfx" + bare.removeprefix("gfx").replace(".", "")
    processor = stack.catalog.processors.get(meant)
    form = ": major.minor.stepping"
    if processor and not processor.members:
        form = f", without quotes: {gfx_version_of(meant)} is {meant}"
    message += f" It takes three decimal numbers{form}."
    return Diagnosis("override-malformed", severity, message, fix, None, cited("override"))


def _applied(stack: GpuStack, variable: str, stand_in: str, gpus: list[Gpu]) -> Iterator[Diagnosis]:
    setting = f"{variable}={stack.env[variable].strip()}"
    changed = {gpu.target: gpu for gpu in gpus if gpu.target and gpu.target != stand_in}
    # Beside another override, the GPU's own target may be what shields it from that one.
    if not changed and sum(name.startswith(GFX_VERSION) for name in stack.env) == 1:
        message = f"{setting} names the GPU's own target. It does nothing until the card changes."
        yield Diagnosis("override-unneeded", "warning", message, f"`unset {variable}`", stand_in)
    effects = [_effect(stack, gpu, stand_in) for gpu in changed.values()]
    # The GPU that the value was set for, if there is one besides those that it harms.
    fitting = [each for each in effects if each.pair.status != "bad" and not each.is_unneeded]
    meant = min(fitting, key=lambda each: each.pair.status != "reported", default=None)
    for effect in effects:
        other = meant.gpu if meant and meant is not effect and effect.is_unwelcome else None
        yield _finding(stack, variable, stand_in, effect, other)


def _effect(stack: GpuStack, gpu: Gpu, stand_in: str) -> _Effect:
    dependents = (e for e in in_same_shell(stack) if e.runs_all(gpu) and not _is_native(e, gpu))
    dependent = next(dependents, None)
    pair = judge_pair(gpu.target or "", stand_in, stack.catalog)
    return _Effect(gpu, pair, dependent, not dependent and _is_native(stack, gpu))


def _finding(
    stack: GpuStack, variable: str, stand_in: str, effect: _Effect, meant: Gpu | None
) -> Diagnosis:
    """`meant` is the other GPU that the value was set for, if this one is only caught by it."""
    gpu, pair, user, is_unneeded = effect
    name, setting = gpu.target or "", f"{variable}={stack.env[variable].strip()}"
    message, fix = f"{setting} makes {name} run as {stand_in}.", f"`unset {variable}`, {_WHERE}"
    if meant:
        message = f"{setting} suits {meant.target}, but also makes {name} run as {stand_in}."
        if not costs_a_gpu(stack, meant, stand_in):
            command = override_command(stack, meant, stand_in, drops_general=True)
            fix = f"Set it for that GPU alone: `{command}`"
    code, severity = _grade(pair.status, is_unneeded, is_bystander=meant is not None)
    if code == "override-in-force":
        message += f" That is unofficial. {pair.reason}"
        fix = f"If anything crashes, try without it: `unset {variable}`"
    else:
        message += f" {pair.reason}" if pair.status in ("bad", "risky") else ""
        message += f" The software has {name} code of its own." if is_unneeded else ""
    if user and pair.status != "bad":
        whose = user.install.title if user.install else "PyTorch" if user.pytorch else "ROCm"
        fix = f"Keep it while it works: {whose} has no code for {name} itself."
        fix += other_ways(user, name)
    if not any(each.target == name for each in stack.in_use):
        message, severity = f"{message} That GPU is hidden now.", "info"
    return Diagnosis(code, severity, message, fix, name, pair.sources)


def _grade(status: str, is_unneeded: bool, is_bystander: bool) -> tuple[str, Severity]:
    if status == "bad":
        return "override-wrong", "error"
    if is_bystander or (status == "risky" and not is_unneeded):
        return "override-wrong", "warning"
    return ("override-unneeded", "warning") if is_unneeded else ("override-in-force", "info")


def _is_native(stack: GpuStack, gpu: Gpu) -> bool:
    """Whether the software has the GPU's own target: by its files, or else by the support data."""
    if stack.required_parts(gpu, gpu.target):
        return stack.runs_all(gpu, gpu.target)
    return stack.status("rocblas", gpu, gpu.target) == "supported"
