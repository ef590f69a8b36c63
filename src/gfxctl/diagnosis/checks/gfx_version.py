"""The check of HSA_OVERRIDE_GFX_VERSION and its per-GPU forms."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.data.references import cited
from gfxctl.diagnosis.checks.devices import is_windows
from gfxctl.diagnosis.finding import Finding
from gfxctl.diagnosis.fitness import (
    all_hold,
    costs_a_gpu,
    essentials,
    other_ways,
    sees_node_override,
    set_gfx_version,
    sharers,
)
from gfxctl.diagnosis.subject import Subject, listed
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
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair
from gfxctl.wording import quoted

_WHERE = "and take it out of the shell profile, service or container that sets it."


def check_gfx_version(subject: Subject) -> Iterator[Finding]:
    env = subject.env
    for variable in sorted(n for n in env if re.fullmatch(rf"{GFX_VERSION}(_[0-9]+)?", n)):
        value, rules = env[variable], subject.rules
        setting, unset = f"{variable}={quoted(value)}", f"`unset {variable}`"
        gpus = [gpu for gpu in subject.ready if gfx_version_variable(gpu, env, rules) == variable]
        numbered = [gpu for gpu in subject.ready if gpu.node is not None]
        stand_in = parse_gfx_version(value)
        if is_windows(subject.system):
            message = f"{setting} does nothing on Windows."
            sources = cited("override-windows")
            yield Finding("override-unneeded", "warning", message, "Remove it.", None, sources)
        elif variable != GFX_VERSION and not rules.reads_node_override:
            notice = ignored_override(variable, rules)
            yield Finding("override-wrong", "warning", notice.message, notice.hint or unset)
        elif numbered and not gpus and variable != GFX_VERSION:
            nodes = listed(f"{gpu.node} ({gpu.target})" for gpu in numbered)
            message = (
                f"{setting} applies to no GPU. The number is a node's, and CPUs are nodes too."
            )
            fix = f"Use the GPU's node: {nodes}. Or {unset}"
            yield Finding("override-wrong", "warning", message, fix, None, cited("override"))
        elif is_zero(value) and rules.ignores_zero:
            message = f"{setting} does nothing: the runtime takes it for no override."
            yield Finding("override-unneeded", "warning", message, unset, None, cited("override"))
        elif dropped := [gpu for gpu in gpus if is_dropped(gpu, env, rules)]:
            message = (
                f"{setting} names a target that no ROCm in gfxctl's data has, so the runtime "
                f"leaves out the {listed(gpu.target for gpu in dropped)}."
            )
            fix = f"{unset}, {_WHERE}"
            yield Finding("override-wrong", "error", message, fix, None, cited("override-drops"))
        elif stand_in is None:
            yield _malformed(subject, variable, is_fatal=bool(gpus or not numbered))
        elif numbered and not gpus and not sees_node_override(subject):
            continue  # the runtime takes a node's own, but the program goes by this one
        elif subject.machine.source != "kfd" or not gpus:
            message = f"{setting} asks for {stand_in}; doctor sees no real GPU that it changes."
            yield Finding("override-in-force", "info", message, f"If it is left over: {unset}")
        else:
            yield from _applied(subject, variable, stand_in, gpus)


def _malformed(subject: Subject, variable: str, is_fatal: bool) -> Finding:
    value, fix = subject.env[variable], f"`unset {variable}`, {_WHERE}"
    severity: Severity = "error" if is_fatal and subject.machine.gpus else "warning"
    if not value.strip():
        message = f"{variable} is set but empty. All but the newest runtimes then find no GPU."
        return Finding("override-malformed", severity, message, fix, None, cited("override-empty"))
    message = f"{variable}={quoted(value)} names no target, so the runtime finds no GPU."
    bare = value.strip().strip("\"'").lower()
    meant = parse_gfx_version(bare) or "gfx" + bare.removeprefix("gfx").replace(".", "")
    processor = subject.catalog.processors.get(meant)
    if processor and not processor.members:
        message += (
            f" It takes three decimal numbers, without quotes: {gfx_version_of(meant)} is {meant}."
        )
    else:
        message += " It takes three decimal numbers: major.minor.stepping."
    return Finding("override-malformed", severity, message, fix, None, cited("override"))


def _applied(subject: Subject, variable: str, stand_in: str, gpus: list[Gpu]) -> Iterator[Finding]:
    setting = f"{variable}={subject.env[variable].strip()}"
    changed = {gpu.target: gpu for gpu in gpus if gpu.target and gpu.target != stand_in}
    # Beside another override, the GPU's own target may be what shields it from that one.
    if not changed and sum(name.startswith(GFX_VERSION) for name in subject.env) == 1:
        message = f"{setting} names the GPU's own target. It does nothing until the card changes."
        yield Finding("override-unneeded", "warning", message, f"`unset {variable}`", stand_in)
    pairs = {name: judge_pair(name, stand_in, subject.catalog) for name in changed}
    users = {name: _user(subject, gpu) for name, gpu in changed.items()}
    unneeded = {n for n, gpu in changed.items() if not users[n] and _runs_natively(subject, gpu)}
    # The GPU that the value was set for, if there is one besides those that it harms.
    fitting = [name for name in changed if pairs[name].status != "bad" and name not in unneeded]
    meant = min(fitting, key=lambda name: pairs[name].status != "reported", default=None)
    for name in changed:
        pair, user = pairs[name], users[name]
        message, fix = f"{setting} makes {name} run as {stand_in}.", f"`unset {variable}`, {_WHERE}"
        is_bystander = meant not in (None, name) and (
            name in unneeded or pair.status == "bad" or (pair.status != "reported" and not user)
        )
        if meant and is_bystander:
            message = f"{setting} suits {meant}, but also makes {name} run as {stand_in}."
            if not costs_a_gpu(subject, changed[meant], stand_in):
                command = set_gfx_version(subject, changed[meant], stand_in)
                first = "" if f"{variable}=" in command else f"unset {variable}; "
                fix = f"Set it for that GPU alone: `{first}{command}`"
        code, severity = _grade(pair.status, name in unneeded, is_bystander)
        if code == "override-in-force":
            message += f" That is unofficial. {pair.reason}"
            fix = f"If anything crashes, try without it: `unset {variable}`"
        else:
            message += f" {pair.reason}" if pair.status in ("bad", "risky") else ""
            message += f" The software has {name} code of its own." if name in unneeded else ""
        if user and pair.status != "bad":
            whose = user.install.title if user.install else "PyTorch" if user.pytorch else "ROCm"
            fix = f"Keep it while it works: {whose} has no code for {name} itself."
            fix += other_ways(user, name)
        if not any(each.target == name for each in subject.in_use):
            message, severity = f"{message} That GPU is hidden now.", "info"
        yield Finding(code, severity, message, fix, name, pair.sources)


def _grade(status: str, is_unneeded: bool, is_bystander: bool) -> tuple[str, Severity]:
    if status == "bad":
        return "override-wrong", "error"
    if is_bystander or (status == "risky" and not is_unneeded):
        return "override-wrong", "warning"
    return ("override-unneeded", "warning") if is_unneeded else ("override-in-force", "info")


def _user(subject: Subject, gpu: Gpu) -> Subject | None:
    """The software that runs on the GPU only thanks to the override."""
    for each in sharers(subject):
        if all_hold(each, each.device(gpu)) and not _runs_natively(each, gpu):
            return each
    return None


def _runs_natively(subject: Subject, gpu: Gpu) -> bool:
    device = subject.device(gpu, gpu.target)
    if essentials(subject, device):
        return all_hold(subject, device)
    verdict = subject.verdict("rocblas", device)
    return verdict is not None and verdict.status == "supported"
