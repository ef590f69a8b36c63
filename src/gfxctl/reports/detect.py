"""Which GPUs and which ROCm does this machine have, or each of these saved ones?"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import TypeVar

from gfxctl.data import chips
from gfxctl.errors import EXIT_CANNOT_TELL, EXIT_YES, Notice
from gfxctl.host.fleet import Fleet
from gfxctl.host.machine import Gpu, HostOs, Machine, distinct
from gfxctl.reports.report import Report

_T = TypeVar("_T")


@dataclass(frozen=True)
class Node:
    """One of several saved machines."""

    name: str
    source: str
    hostname: str | None
    targets: tuple[str, ...]
    rocm_version: str | None
    rocm_path: str | None
    complete: bool
    gpus: tuple[Gpu, ...]
    os: HostOs | None
    kernel_version: str | None
    driver_version: str | None
    pytorch_version: str | None


@dataclass(frozen=True)
class NodeGroup:
    """Nodes with the same GPUs and the same ROCm."""

    nodes: tuple[str, ...]
    targets: tuple[str, ...]
    rocm_version: str | None
    hardware: tuple[str, ...]  # for people to read, such as "8 x gfx942 (AMD Instinct MI300X)"
    differences: tuple[str, ...]  # likewise, from the group in `compared_with`
    compared_with: int | None  # the index of the larger group that is most like it, if any is


@dataclass(frozen=True)
class Detection(Report):
    """One machine in `gpus`, or several in `nodes` and `groups`."""

    source: str
    hostname: str | None
    targets: tuple[str, ...]
    rocm_version: str | None
    rocm_path: str | None
    complete: bool  # False when `targets` might miss a GPU's target
    gpus: tuple[Gpu, ...]
    nodes: tuple[Node, ...] = ()
    groups: tuple[NodeGroup, ...] = ()
    os: HostOs | None = None  # like the versions, that of all the machines, or None if they differ
    kernel_version: str | None = None
    driver_version: str | None = None
    pytorch_version: str | None = None
    warnings: tuple[Notice, ...] = field(default=(), metadata={"json": False})
    read_failed: bool = field(default=False, metadata={"json": False})
    is_saved: bool = field(default=False, metadata={"json": False})

    @property
    def exit_code(self) -> int:
        return EXIT_CANNOT_TELL if self.read_failed else EXIT_YES

    @property
    def error(self) -> Notice | None:
        message = "Not every GPU's target could be read, so the list of targets may miss one."
        return Notice("unreadable-gpu", message) if self.read_failed else None


def detect(fleet: Fleet, added: Callable[[], Container[str]] = tuple) -> Detection:
    """`added` gives the targets that a config adds to the data."""
    machines = fleet.machines
    targets = distinct(target for machine in machines for target in machine.targets)
    notices = [*fleet.broken, *(notice for machine in machines for notice in machine.warnings)]
    warnings = tuple(dict.fromkeys([*notices, *(_unknown(targets, added()) if targets else ())]))
    only = machines[0] if len(machines) == 1 else None
    return Detection(
        source=only.source if only else "saved",
        hostname=only.hostname if only else None,
        targets=targets,
        rocm_version=_shared(machine.rocm_version for machine in machines),
        rocm_path=only.rocm_path if only else None,
        complete=not fleet.broken and all(machine.complete for machine in machines),
        gpus=only.gpus if only else (),
        nodes=() if only else tuple(map(_node, machines)),
        groups=() if only else _groups(machines),
        os=_shared(machine.os for machine in machines),
        kernel_version=_shared(machine.kernel_version for machine in machines),
        driver_version=_shared(machine.driver_version for machine in machines),
        pytorch_version=_shared(machine.pytorch_version for machine in machines),
        warnings=warnings,
        read_failed=any(map(_read_failed, machines)),
        is_saved=fleet.is_saved,
    )


def _shared(values: Iterable[_T | None]) -> _T | None:
    first, *others = set(values)
    return None if others else first


def _read_failed(machine: Machine) -> bool:
    """A source that lists a GPU without a target, as old amd-smi does, was still read in full."""
    untold = [gpu for gpu in machine.gpus if gpu.target is None]
    return not machine.complete and (
        not untold
        or any(gpu.state == "unreadable" for gpu in untold)
        or any(warning.code == "cut-short" for warning in machine.warnings)
    )


def _node(machine: Machine) -> Node:
    facts = {each.name: getattr(machine, each.name) for each in fields(Node)}
    facts["name"] = machine.name or ""
    return Node(**facts)


def _groups(machines: Sequence[Machine]) -> tuple[NodeGroup, ...]:
    from gfxctl.host.cluster.groups import differences, group_machines, hardware, nearest

    groups = group_machines(machines)
    models = nearest(groups)
    return tuple(
        NodeGroup(
            tuple(machine.name or "" for machine in group),
            group[0].targets,
            group[0].rocm_version,
            hardware(group[0]),
            () if model is None else tuple(differences(group[0], groups[model][0])),
            model,
        )
        for group, model in zip(groups, models, strict=True)
    )


def _unknown(targets: Iterable[str], added: Container[str]) -> list[Notice]:
    known = chips.known_targets()
    return [
        Notice(
            "unknown-target",
            f"{target} is not in the support data, so what it supports is unknown.",
            "Upgrade gfxctl, or define the target in gfxctl.toml.",
        )
        for target in targets
        if target not in known and target not in added
    ]
