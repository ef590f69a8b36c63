"""A bug report may hold several tools' views of one machine. This makes one machine of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gfxctl.host.formats import amd_smi
from gfxctl.host.formats.amd_smi_table import read_table
from gfxctl.host.formats.clinfo import read_clinfo
from gfxctl.host.formats.collect_env import read_collect_env
from gfxctl.host.formats.hipinfo import read_hipinfo
from gfxctl.host.formats.lspci import read_lspci
from gfxctl.host.formats.rocm_smi import read_rocm_smi
from gfxctl.host.formats.rocminfo import has_failed, read_rocminfo
from gfxctl.host.formats.target_list import read_target_list
from gfxctl.host.formats.text import CUT_SHORT
from gfxctl.host.machine import Machine

_FACTS = ("rocm_version", "pytorch_version", "kernel_version", "driver_version", "os")


def machines_in(text: str, described: Sequence[Machine]) -> list[Machine]:
    """The fullest view counts, with the versions that the others add.

    Another view is a machine of its own if it shows a further target or more GPUs, or is cut.
    `described` are the views that came as JSON.
    """
    runs = list(read_rocminfo(text))
    # What grep leaves of rocminfo has no nodes; and clinfo's lines look just like it.
    calls = [run for run in runs if not run.complete or all(gpu.node for gpu in run.gpus)]
    views = [
        calls,
        list(read_hipinfo(text)),
        list(read_clinfo(text)),
        [run for run in runs if run not in calls],
        list(described),
        list(amd_smi.read_text(text)),
        list(read_table(text)),
        list(read_rocm_smi(text)),
        list(read_collect_env(text)),
        list(read_lspci(text)),
    ]
    views.sort(key=lambda view: not any(machine.targets for machine in view))
    machines, *others = [view for view in views if view] or [list(read_target_list(text))]
    for view in others:
        known = {target for machine in machines for target in machine.targets}
        most = max(len(machine.gpus) for machine in machines)
        if any(_is_another(machine, known, most) for machine in view):
            machines += view
        elif len(machines) == 1:
            for other in view:
                machines[0] = _enriched(machines[0], other)
    return machines


def _is_another(machine: Machine, known: set[str], most: int) -> bool:
    if not known.issuperset(machine.targets):
        return True
    is_cut = any(notice.code == CUT_SHORT for notice in machine.warnings)
    is_unnamed = len(machine.gpus) > most and any(g.name and not g.target for g in machine.gpus)
    return (is_cut and machine.source != "lspci") or (is_unnamed and not machine.complete)


def _enriched(machine: Machine, other: Machine) -> Machine:
    facts = {name: getattr(machine, name) or getattr(other, name) for name in _FACTS}
    failures = other.warnings if has_failed(other) else ()
    return replace(machine, warnings=(*machine.warnings, *failures), **facts)
