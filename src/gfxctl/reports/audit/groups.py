"""`audit --from`: each input's answer for each kind of node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gfxctl.binary.model import DeviceCode
from gfxctl.reports.audit.required import Shortfall, Shortfalls, once
from gfxctl.run.node_groups import SimilarNodes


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
    group: SimilarNodes,
    required: tuple[str, ...],
    found: Shortfalls,
    paths: Sequence[str],
    without_code: Sequence[str],
    unreadable: Sequence[DeviceCode],
) -> AuditedGroup:
    is_in_doubt = group.inquiry.context().doubt is not None
    lacking, unsure = _needs_by_input(found.missing), _needs_by_input(found.undecided)
    unread = {code.input for code in unreadable}

    def answer(path: str) -> InputAnswer:
        if path in without_code:
            return InputAnswer(path, "no-code")
        if path in lacking:
            return InputAnswer(path, "no", lacking[path])
        is_unsure = is_in_doubt or path in unsure or path in unread
        return InputAnswer(path, "unknown" if is_unsure else "yes", unsure.get(path))

    inputs, missing, undecided = map(answer, paths), once(found.missing), once(found.undecided)
    return AuditedGroup(
        group.nodes, group.rocm_version, required, tuple(inputs), missing, undecided, group.title
    )


def _needs_by_input(items: Sequence[Shortfall]) -> dict[str, str | None]:
    """The inputs that fall short, each with its first unmet need."""
    needs: dict[str, str | None] = {}
    for item in items:
        needs[item.input] = needs.get(item.input) or item.need
    return needs
