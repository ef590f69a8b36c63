"""A project's own variables: reading the targets that they hold, and writing new ones."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gfxctl.data.consumers import PLACEHOLDER, UPPER_PLACEHOLDER, ComputeUnits, Consumer
from gfxctl.errors import Notice
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import Target
from gfxctl.version import Version
from gfxctl.wording import joined

if TYPE_CHECKING:
    from gfxctl.host.machine import Gpu


def present_values(consumer: Consumer, env: Mapping[str, str]) -> dict[str, str]:
    """The targets that the project's variables hold now, by variable.

    One that the project takes as -DNAME may be in CMAKE_ARGS, or in the environment as NAME.
    """
    values = {}
    for name, template in consumer.variables.items():
        if template == PLACEHOLDER:
            values[name] = env.get(name, "")
        elif flag := re.search(rf"-D(\w+)={PLACEHOLDER}", template):
            pattern = rf"""-D\s*{flag[1]}(?::\w+)?=("[^"]*"|'[^']*'|\S*)"""
            values[name] = "".join(re.findall(pattern, env.get(name, ""))[-1:])
            values[flag[1]] = env.get(flag[1], "")
    return values


def build_variables(
    inquiry: Inquiry,
    consumer: Consumer,
    release: Version | None,
    targets: Sequence[Target],
    gpus: Sequence[Gpu],
) -> dict[str, str]:
    """`gpus` are the real ones behind the targets, where those came from a machine."""
    names = [_name(consumer, target, gpus) for target in targets]
    for note in consumer.notes:
        is_meant = not note.targets or set(note.targets) & set(names)
        if is_meant and (len(names) > 1 or not note.only_with_several):
            inquiry.warn(Notice("project-note", note.text))
    listed = (consumer.separator or "").join(names)
    variables = {
        key: text.replace(PLACEHOLDER, listed).replace(UPPER_PLACEHOLDER, listed.upper())
        for key, text in consumer.variables.items()
    }
    present = inquiry.inputs.env.get("CMAKE_ARGS", "")
    if present and variables.get("CMAKE_ARGS", present) != present:
        message = "This replaces the CMAKE_ARGS that is already set."
        inquiry.warn(Notice("replaces-variable", message, "Add your own arguments afterwards."))
    if (units := consumer.compute_units) and units.versions.holds(release):
        variables |= _compute_units(inquiry, consumer.title, units, names, gpus)
    return variables


def _name(consumer: Consumer, target: Target, gpus: Sequence[Gpu]) -> str:
    detected = (gpu.name or "" for gpu in gpus if gpu.target == target.processor)
    words = " ".join((*target.products, *detected)).split()
    own_names = (name for word, name in consumer.product_names.items() if word in words)
    return next(own_names, str(target))


def _compute_units(
    inquiry: Inquiry, title: str, units: ComputeUnits, names: Sequence[str], gpus: Sequence[Gpu]
) -> dict[str, str]:
    """The variable is one count for all targets, so it is set only where all GPUs agree."""
    assumed = {name: units.assumed[name] for name in names if name in units.assumed}
    real = {(gpu.target, gpu.compute_units) for gpu in gpus}
    if inquiry.inputs.env.get(units.variable) or real == set(assumed.items()):
        return {}
    if len(names) == len(real) == 1 and (count := gpus[0].compute_units):
        return {units.variable: str(count)}
    counts = joined([f"{count} compute units for {name}" for name, count in assumed.items()])
    hint = f"For a partitioned card, or one with fewer, set {units.variable} to its count."
    inquiry.warn(Notice("compute-units", f"{title} picks its tuned kernels for {counts}.", hint))
    return {}
