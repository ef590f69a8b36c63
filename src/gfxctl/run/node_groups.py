"""The nodes of a mixed cluster in groups, each to be asked about at its own versions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from gfxctl.errors import Notice
from gfxctl.host.cluster.node_names import folded
from gfxctl.host.fleet import Fleet
from gfxctl.host.machine import Machine
from gfxctl.run.context import Context
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.selection import doubt_of
from gfxctl.wording import joined

_T = TypeVar("_T")


class SimilarNodes(NamedTuple):
    """Nodes that get the same answers. `inquiry` is the run as if --from named only them."""

    machines: tuple[Machine, ...]
    inquiry: Inquiry

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(machine.name or "" for machine in self.machines)

    @property
    def title(self) -> str:
        return folded(self.nodes)

    @property
    def rocm_version(self) -> str | None:
        """Their own ROCm, or the one given in its place. None if neither is known."""
        choice = self.inquiry.versions.rocm
        return None if choice.origin == "default" else str(choice.version)


def for_each_group(
    inquiry: Inquiry, ask: Callable[[Inquiry], _T], fewest: int = 2
) -> list[tuple[SimilarNodes, _T]]:
    """Each group with its answer; none, unless --from names nodes of at least `fewest` kinds.

    The groups' warnings and doubts, and the versions that they share, go into `inquiry`.
    """
    groups = _groups(inquiry, fewest) if inquiry.inputs.options.saved else []
    answers = [(group, ask(group.inquiry)) for group in groups]
    contexts = [group.inquiry.context() for group in groups]
    defaults = {notice.code: notice for notice in _defaults(groups, contexts)}
    for group in groups:
        inquiry.merge(group.inquiry, but=defaults)
    inquiry.warn(*defaults.values())
    if len({each.rocm for each in contexts}) == 1 and contexts[0].rocm:
        inquiry.version("rocm")
    if len({each.pytorch for each in contexts}) == 1 and contexts[0].pytorch:
        inquiry.version("pytorch")
    if len({each.os for each in contexts}) == 1 and contexts[0].os:
        inquiry.os()
    return answers


def _defaults(groups: Sequence[SimilarNodes], contexts: Sequence[Context]) -> Iterator[Notice]:
    """One warning for each version that was not given, where the groups' own would differ."""
    untold = [
        (group, each.rocm.version)
        for group, each in zip(groups, contexts, strict=True)
        if each.rocm and each.rocm.origin == "default"
    ]
    if untold and len({each.rocm for each in contexts}) > 1:
        nodes = folded(name for group, _ in untold for name in group.nodes)
        taken = joined([str(version) for version in sorted({version for _, version in untold})])
        message = f"The ROCm version of {nodes} is not known, so the answer there is for {taken}."
        yield Notice("default-rocm", message, "A snapshot tells it, and --rocm sets it for all.")
    pytorches = {each.pytorch for each in contexts if each.pytorch}
    if len(pytorches) > 1 and any(each.origin == "default" for each in pytorches):
        message = "With no PyTorch known, nodes get the newest that goes with their ROCm."
        yield Notice("default-pytorch", message, "Choose one with --pytorch.")


def _groups(inquiry: Inquiry, fewest: int) -> list[SimilarNodes]:
    fleet = inquiry.fleet()
    asked = [machine for machine in fleet.machines if machine.targets]
    kinds: dict[object, list[Machine]] = {}
    for machine in _with_common_rocm(asked):
        kinds.setdefault(_kind(machine, inquiry), []).append(machine)
    if len(kinds) < fewest:
        return []
    # A node that shows no target leaves the whole answer in doubt, but not that of any group.
    others = [machine for machine in fleet.machines if not machine.targets]
    inquiry.warn(*(notice for machine in others for notice in machine.warnings))
    inquiry.doubt(doubt_of(fleet))
    groups = []
    for machines in kinds.values():
        inputs = inquiry.inputs.part(nodes=Fleet(tuple(machines), is_saved=True))
        groups.append(SimilarNodes(tuple(machines), Inquiry(inputs, inquiry.named)))
    return groups


def _with_common_rocm(machines: Sequence[Machine]) -> list[Machine]:
    """Where all that tell their ROCm agree, those that do not tell are taken to have it too."""
    told = {machine.rocm_version for machine in machines} - {None}
    version = told.pop() if len(told) == 1 else None
    return [replace(each, rocm_version=each.rocm_version or version) for each in machines]


def _kind(machine: Machine, inquiry: Inquiry) -> object:
    """The number of cards does not count, and nor does a version that was given for all."""
    gpus = frozenset((g.target, g.effective_target, g.sramecc, g.xnack) for g in machine.gpus)
    is_given = inquiry.versions.rocm.origin not in ("saved", "default", "pytorch")
    rocm = None if is_given else machine.rocm_version
    return gpus, rocm, machine.pytorch_version, machine.os or "linux"
