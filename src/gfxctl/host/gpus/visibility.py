"""Which GPUs HIP lists, and in what order, after the visibility variables.

There are two layers. The runtime applies ROCR_VISIBLE_DEVICES (amd_filter_device.cpp in
ROCR-Runtime); HIP then indexes into what that left (rocclr/device/rocm/rocdevice.cpp in CLR).
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gfxctl.data.runtimes import NEWEST, Rules
from gfxctl.errors import Notice
from gfxctl.host.gpus.gfx_version import fails_runtime, is_dropped
from gfxctl.host.machine import Gpu, distinct
from gfxctl.wording import quoted, some

MASKS = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_ROCR, _HIP, _CUDA = MASKS


class AppliedMask(NamedTuple):
    """What one variable did. `before` and `after` are positions in the list of all GPUs."""

    variable: str
    value: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    bad_entry: str | None  # the entry that ended the list early
    is_fatal: bool = False  # the runtime throws on that entry, and does not start


def layers(gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules) -> list[AppliedMask]:
    """The variables in force, in the order that they apply to the GPUs that the runtime has."""
    return _apply_in_order(gpus, env, rules)[0]


def apply_masks(
    gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules = NEWEST
) -> tuple[list[Gpu], list[Notice]]:
    """The GPUs with `hip_index` and `visible` filled in, and what went wrong in the variables."""
    applied, chosen = _apply_in_order(gpus, env, rules)
    order = [each for each in chosen if not rules.hip_lacks(gpus[each].effective_target)]
    crashes = len(order) < len(chosen) and not rules.survives
    fails = crashes or fails_runtime(gpus, env, rules)
    indices = {} if fails else {at: index for index, at in enumerate(order)}
    masked = [
        replace(gpu, hip_index=indices.get(position), visible=position in indices)
        for position, gpu in enumerate(gpus)
    ]
    notices = [notice for layer in applied if (notice := _notice(layer, rules))]
    return masked, [*_left_out(gpus, rules, crashes), *notices]


def unmasked(gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules) -> tuple[int, ...]:
    """The positions that the variables would leave if the runtime knew every GPU."""
    return _apply_in_order(gpus, env, rules._replace(hsa=None))[1]


def _left_out(gpus: Sequence[Gpu], rules: Rules, crashes: bool) -> list[Notice]:
    targets = distinct(gpu.effective_target for gpu in gpus if gpu.in_runtime)
    if not (lacking := [name for name in targets if rules.lacks(name)]):
        return []
    effect = "HIP does not list such a GPU"
    if crashes:
        effect = "a program nearly always crashes as HIP starts"
    message = f"ROCm {rules.hip} does not know {some(lacking)}, so {effect}."
    hint = "A program that brings a newer ROCm, as PyTorch's wheels do, may see and count it."
    return [Notice("gpu-left-out", message, hint)]


def without_runtime(gpus: Sequence[Gpu]) -> list[Gpu]:
    """The GPUs where the runtime does not start."""
    return [replace(gpu, hip_index=None, visible=False) for gpu in gpus]


def _apply_in_order(
    gpus: Sequence[Gpu], env: Mapping[str, str], rules: Rules
) -> tuple[list[AppliedMask], tuple[int, ...]]:
    """Between the two layers, the runtime drops each GPU whose target it does not know."""
    order = tuple(position for position, gpu in enumerate(gpus) if gpu.in_runtime)
    applied = []
    if _ROCR in env:
        applied.append(_layer(gpus, order, _ROCR, env[_ROCR], env[_ROCR]))
        order = applied[-1].after
    order = known_to_hsa(gpus, order, env, rules)
    for variable in (_HIP, _CUDA):
        if variable in env and (text := _as_hip_reads(env[variable])):
            named = gpus if rules.takes_uuids else [replace(gpu, uuid=None) for gpu in gpus]
            applied.append(_layer(named, order, variable, env[variable], text.strip() and text))
            return applied, applied[-1].after
    return applied, order


def known_to_hsa(
    gpus: Sequence[Gpu], order: Sequence[int], env: Mapping[str, str], rules: Rules
) -> tuple[int, ...]:
    """Those of these positions that HIP's mask can name."""
    return tuple(
        position
        for position in order
        if not is_dropped(gpus[position], env, rules)
        and not rules.hsa_lacks(gpus[position].effective_target)
    )


def _as_hip_reads(value: str) -> str:
    """HIP takes off double quotes. An empty value becomes a blank, but `""` is as good as unset."""
    inside = re.fullmatch(r' *"(.*)" *', value, re.DOTALL)
    return inside[1] if inside else value or " "


def _layer(
    gpus: Sequence[Gpu], order: tuple[int, ...], variable: str, value: str, text: str
) -> AppliedMask:
    uuids = [gpus[position].uuid or "" for position in order]
    is_rocr = variable == _ROCR
    chosen: dict[int, None] = {}
    for entry in text.removesuffix(",").split(",") if text else ():
        if is_rocr and not entry.strip() and len(chosen) < len(order):
            return AppliedMask(variable, value, order, (), entry, is_fatal=True)
        index = _rocr_index(entry, uuids) if is_rocr else _hip_index(entry, uuids)
        if index is None or not 0 <= index < len(order) or (is_rocr and order[index] in chosen):
            return AppliedMask(variable, value, order, tuple(chosen), entry)
        chosen[order[index]] = None
    return AppliedMask(variable, value, order, tuple(chosen), None)


def _rocr_index(entry: str, uuids: list[str]) -> int | None:
    """A number as strtol reads it in base 0, or the start of exactly one UUID."""
    entry = entry.strip().upper()
    if entry.startswith("G"):
        matches = [index for index, uuid in enumerate(uuids) if uuid.upper().startswith(entry)]
        return matches[0] if len(entry) >= 5 and len(matches) == 1 else None
    for pattern, base in (("0X[0-9A-F]{1,16}", 16), ("0[0-7]{0,20}", 8), ("[1-9][0-9]{0,9}", 10)):
        if re.fullmatch(f"[-+]?{pattern}", entry):
            return int(entry, base)
    return None


def _hip_index(entry: str, uuids: list[str]) -> int | None:
    """A plain decimal, or part of a UUID: the first that matches."""
    if "GPU-" in entry:
        return next((index for index, uuid in enumerate(uuids) if entry in uuid), None)
    return int(entry) if re.fullmatch("0|[1-9][0-9]{0,9}", entry) else None


def _notice(layer: AppliedMask, rules: Rules) -> Notice | None:
    if not layer.before or (layer.after and layer.bad_entry is None):
        return None
    setting = f"{layer.variable}={quoted(layer.value)}"
    last = len(layer.before) - 1
    valid = f"The indices that it can name are 0 to {last}" if last else "It can name only index 0"
    hint = f"{valid}. Unset it to use every GPU."
    if layer.variable != _ROCR and "GPU-" in (layer.bad_entry or "") and not rules.takes_uuids:
        hint = f"In ROCm {rules.hip}, only {_ROCR} takes a UUID."
    if layer.is_fatal:
        message = f"{setting} has an empty entry, on which the runtime fails and finds no GPU."
        return Notice("gpus-hidden", message, hint)
    if not layer.after:
        return Notice("gpus-hidden", f"{setting} hides every GPU.", hint)
    return Notice(
        "bad-mask",
        f"{setting} ends at {quoted(layer.bad_entry or '')}, which names no further GPU.",
        hint,
    )
