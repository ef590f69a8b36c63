"""Detect a machine's GPUs and its ROCm: KFD, else AMD's tools, and always the PCI bus."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from gfxctl.data.runtimes import Rules
from gfxctl.errors import Notice
from gfxctl.host.gpus.gfx_version import apply_gfx_version
from gfxctl.host.gpus.kfd import is_masked, read_kfd
from gfxctl.host.gpus.pci import driver_notices, is_too_old, read_cards, with_other_cards
from gfxctl.host.gpus.products import CardNames
from gfxctl.host.gpus.visibility import apply_masks, without_runtime
from gfxctl.host.gpus.xnack import apply_xnack
from gfxctl.host.machine import Gpu, Machine, number_cards
from gfxctl.host.software.rocm import RocmInstall, find_rocm, rules_of
from gfxctl.host.system import System
from gfxctl.wording import quoted, some

_DRIVER_VERSION = "/sys/module/amdgpu/version"
_MASKED = Notice(
    "unreadable-node",
    "The amdgpu compute driver is there, but its nodes in /sys/class/kfd cannot be listed.",
    "A sandbox must let this process read /sys.",
)


def detect_machine(system: System, rules: Rules | None = None) -> Machine:
    """`rules` are those of a program's own runtime, where it does not load the installed one."""
    rocm = find_rocm(system)
    rules = rules or rules_of(rocm)
    if system.os == "windows":
        from gfxctl.host.windows import detect_windows

        found, cards = detect_windows(system, rocm), []
    else:
        cards = read_cards(system)
        found = _from_driver(system, cards, rocm, rules)
    gpus = with_other_cards(found.gpus, cards)
    names = CardNames(system)
    gpus = number_cards(gpus, lambda gpu: names.of(gpu.pci, gpu.device_id))
    unnamed = [gpu for gpu in gpus if gpu.target is None and not is_too_old(gpu)]
    return Machine(
        source="pci" if cards and not found.gpus else found.source,
        gpus=tuple(gpus),
        rocm_version=rocm.label if rocm else None,
        warnings=(
            *found.warnings,
            *driver_notices(gpus if cards else ()),
            *_target_notices(unnamed),
            *_rocm_notices(system, rocm),
        ),
        complete=found.complete and not unnamed,
        rocm_path=rocm.prefix if rocm else None,
        hostname=_hostname(system),
        os=system.os,
        kernel_version=found.kernel_version or system.kernel_version,
        driver_version=found.driver_version or system.text(_DRIVER_VERSION, 256) or None,
    )


def _from_driver(
    system: System, cards: Sequence[Gpu], rocm: RocmInstall | None, rules: Rules
) -> Machine:
    if topology := read_kfd(system, {card.pci for card in cards}):
        gpus, notices = topology
        gpus, of_gfx_version = apply_gfx_version(gpus, system.env, rules)
        gpus, of_masks = apply_masks(gpus, system.env, rules)
        gpus, of_xnack = apply_xnack(gpus, system)
        if any(gpu.in_runtime and gpu.accessible is False for gpu in gpus):
            gpus = without_runtime(gpus)
        warnings = (*notices, *of_masks, *of_gfx_version, *of_xnack)
        return Machine("kfd", tuple(gpus), warnings=warnings)
    found = Machine("none")
    if system.run:
        from gfxctl.host.tools import Tools

        found = Tools(system, system.run, rocm).ask(has_cards=bool(cards))
    if found.gpus or not is_masked(system):
        return found
    return replace(found, warnings=(_MASKED, *found.warnings), complete=bool(cards))


def _target_notices(unnamed: Sequence[Gpu]) -> list[Notice]:
    places = [
        f"{gpu.pci or 'an unknown address'} (PCI id {gpu.device_id or 'unknown'})"
        for gpu in unnamed
        if gpu.state != "unreadable" or gpu.pci
    ]
    if not places:
        return []
    message = f"Nothing on this machine tells the target of the GPU at {some(places)}."
    return [Notice("no-target", message, "A newer driver or gfxctl may; until then, name it.")]


def _rocm_notices(system: System, rocm: RocmInstall | None) -> list[Notice]:
    path = system.env.get("ROCM_PATH")
    if not path or (rocm and rocm.origin == "ROCM_PATH"):
        return []
    message = f"ROCM_PATH={quoted(path, 200)} holds no ROCm, so it was ignored."
    return [Notice("bad-rocm-path", message, "Point it at the folder that holds bin and lib.")]


def _hostname(system: System) -> str | None:
    if system.is_live:
        return os.uname().nodename if hasattr(os, "uname") else system.env.get("COMPUTERNAME")
    return system.text("/etc/hostname", 256) or None
