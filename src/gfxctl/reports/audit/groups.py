"""`audit --from`: each input's answer for each kind of node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gfxctl.binary.model import DeviceCode
from gfxctl.reports.audit.required import Judgement, Shortfall, once
from gfxctl.run.node_groups import NodeGroup


@dataclass(frozen=True)
class InputAnswer:
    input: str
    answer: Literal["yes", "no", "unknown", "no-code"]  # whether it has all that the nodes need
    need: str | None = None  # such as "needs ROCm 5", where that is why it is no yes


@dataclass(frozen=True)
class AuditedGroup:
    """The answer for one kind of node, at its own ROCm."""

    nodes: tuple[str, ...]
    rocm_version: str | None
    required: tuple[str, ...]
    inputs: tuple[InputAnswer, ...]
    missing: tuple[Shortfall, ...]
    undecided: tuple[Shortfall, ...]
    title: str = field(metadata={"json": False})


def audited_group(
    group: NodeGroup,
    required: tuple[str, ...],
    found: Judgement,
    paths: Sequence[str],
    without_code: Sequence[str],
    unreadable: Sequence[DeviceCode],
) -> AuditedGroup:
    is_in_doubt = group.inquiry.context().doubt is not None

    def answer(path: str) -> InputAnswer:
        if path in without_code:
            return InputAnswer(path, "no-code")
        missing = [item for item in found.missing if item.input == path]
        items = missing or [item for item in found.undecided if item.input == path]
        need = next((item.need for item in items if item.need), None)
        is_unsure = items or is_in_doubt or any(code.input == path for code in unreadable)
        return InputAnswer(path, "no" if missing else "unknown" if is_unsure else "yes", need)

    inputs, missing, undecided = map(answer, paths), once(found.missing), once(found.undecided)
    return AuditedGroup(
        group.nodes, group.rocm_version, required, tuple(inputs), missing, undecided, group.title
    )
