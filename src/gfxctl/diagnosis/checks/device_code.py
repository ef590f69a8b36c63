"""What the checks say of a library that does not run on a GPU."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gfxctl.diagnosis.examined.stack import GpuStack, named
from gfxctl.diagnosis.finding import Diagnosis, unread_code
from gfxctl.host.machine import Gpu
from gfxctl.wording import quoted

if TYPE_CHECKING:
    from gfxctl.binary.model import DeviceCode


def obstacles(
    stack: GpuStack, title: str, files: Iterable[DeviceCode | None], gpu: Gpu
) -> list[Diagnosis]:
    """What keeps one of the files from running other than its targets: the OS, or the ROCm."""
    name = stack.device(gpu).processor
    for code in filter(None, files):
        if (answer := stack.coverage(code, gpu)).need and not answer.runs:
            message = f"In {title}, {why(stack, code, gpu)}."
            fix = f"Get a build that suits this machine and its ROCm; this one {answer.need}."
            if answer.runs is None:
                return [unread_code(message, fix, name)]
            return [Diagnosis("mixed-rocm-versions", "error", message, fix, name)]
    return []


def why(stack: GpuStack, code: DeviceCode, gpu: Gpu) -> str:
    """The reason that it does not run, after the name of the file that the reason is about."""
    answer = stack.coverage(code, gpu)
    return f"{quoted(Path(answer.part or code.path).name, 300)} {answer.reason}"


def lack_of_kernels(stack: GpuStack, code: DeviceCode, gpu: Gpu) -> str:
    """The rest of a sentence on an installed library that does not run on the GPU."""
    if stack.coverage(code, gpu).part:
        return f"cannot run on {named(gpu)}: {why(stack, code, gpu)}"
    return f"has no kernel files for {named(gpu)}{its_targets(code)}"


def its_targets(code: DeviceCode) -> str:
    """The rest of a sentence on what a file has instead."""
    from gfxctl.binary.model import ordered

    targets = code.targets or ordered(frozenset().union(*code.bundles))
    return f"; it has {', '.join(map(str, targets))}" if targets else ""
