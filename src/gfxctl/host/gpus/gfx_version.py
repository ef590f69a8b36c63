"""HSA_OVERRIDE_GFX_VERSION, as libhsakmt/src/topology.c in ROCR-Runtime reads it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.data.runtimes import Rules
from gfxctl.errors import Notice
from gfxctl.host.machine import Gpu, target_name
from gfxctl.wording import quoted

GFX_VERSION = "HSA_OVERRIDE_GFX_VERSION"


def gfx_version_variable(gpu: Gpu, env: Mapping[str, str], rules: Rules) -> str | None:
    """The variable that applies to this GPU: its node's own wins over the general one."""
    if not gpu.in_runtime:
        return None
    own = [f"{GFX_VERSION}_{gpu.node}"] if rules.reads_node_override else []
    return next((name for name in (*own, GFX_VERSION) if name in env), None)


def _numbers(value: str) -> tuple[int, int, int] | None:
    """None for a value that the runtime refuses."""
    match = re.fullmatch(r"\.".join([r"\s*\+?([0-9]{1,9})"] * 3), value, re.ASCII)
    if match is None:
        return None
    major, minor, stepping = map(int, match.groups())
    return (major, minor, stepping) if major <= 63 and max(minor, stepping) <= 255 else None


def parse_gfx_version(value: str) -> str | None:
    """The target that a value names, such as gfx90a for 9.0.10; None if it names none."""
    numbers = _numbers(value)
    return target_name(*numbers) if numbers else None


def is_zero(value: str) -> bool:
    """Recent runtimes take 0.0.0 for no override."""
    return _numbers(value) == (0, 0, 0)


def fails_runtime(gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules) -> bool:
    """After one malformed value the runtime lists no GPU."""
    variables = filter(None, (gfx_version_variable(gpu, env, rules) for gpu in gpus))
    refused = (None,) if rules.ignores_zero else (None, (0, 0, 0))
    return any(_numbers(env[variable]) in refused for variable in variables)


def is_dropped(gpu: Gpu, env: Mapping[str, str], rules: Rules) -> bool:
    """The runtime leaves a GPU out, silently, if it is overridden to an ISA that there is not."""
    variable = gfx_version_variable(gpu, env, rules)
    if variable is None or _numbers(env[variable]) is None or is_zero(env[variable]):
        return False
    target = parse_gfx_version(env[variable])
    return target is None or (target != gpu.target and target not in chips.processors())


def apply_gfx_version(
    gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules
) -> tuple[list[Gpu], list[Notice]]:
    """The GPUs with their effective targets."""
    result = []
    notices: dict[Notice, None] = {}
    for gpu in gpus:
        if (own := f"{GFX_VERSION}_{gpu.node}") in env and not rules.reads_node_override:
            notices[ignored_override(own, rules)] = None
        if variable := gfx_version_variable(gpu, env, rules):
            setting = f"{variable}={quoted(env[variable])}"
            target = parse_gfx_version(env[variable])
            if fails_runtime([gpu], env, rules):
                notices[_malformed(setting)] = None
            elif is_dropped(gpu, env, rules):
                notices[_unknown(setting, gpu.target)] = None
            elif target not in (gpu.target, None):
                notices[_in_force(setting, gpu.target, str(target))] = None
                gpu = replace(gpu, effective_target=target)
        result.append(gpu)
    return result, list(notices)


def ignored_override(variable: str, rules: Rules) -> Notice:
    return Notice(
        "bad-override",
        f"The runtime of ROCm {rules.hsa} does not read {variable}.",
        f"Use a newer ROCm, or set {GFX_VERSION} and hide the other GPUs.",
    )


def _unknown(setting: str, physical: str | None) -> Notice:
    return Notice(
        "bad-override",
        f"{setting} names a target that no ROCm in gfxctl's data has, so the runtime will leave "
        f"out the {physical or 'GPU'}.",
        "Unset it, or name a real target, such as 10.3.0 for gfx1030.",
    )


def _malformed(setting: str) -> Notice:
    return Notice(
        "bad-override",
        f"{setting} names no target, so the runtime will find no GPU.",
        "Unset it, or write major.minor.stepping in decimal, such as 10.3.0 for gfx1030.",
    )


def _in_force(setting: str, physical: str | None, effective: str) -> Notice:
    return Notice(
        "override",
        f"{setting} makes {physical or 'a GPU'} run as {effective}.",
        f"While it is set, that GPU loads code built for {effective}.",
    )
