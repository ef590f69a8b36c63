"""What a run asks of a build to install: versions that were given, and the GPUs' products."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gfxctl.run.inquiry import Inquiry
from gfxctl.run.versions import RocmOrPytorch
from gfxctl.target import Target
from gfxctl.verdicts.installs.choosing import VersionLimit


def wanted_pair(inquiry: Inquiry) -> tuple[VersionLimit | None, VersionLimit | None]:
    """The ROCm and the PyTorch. One such as 2.8.0+rocm6.4 gives both."""
    pytorch = wanted(inquiry, "pytorch")
    return wanted(inquiry, "rocm", or_labelled=pytorch is not None), pytorch


def wanted(
    inquiry: Inquiry, project: RocmOrPytorch, *, or_labelled: bool = False
) -> VersionLimit | None:
    """What is installed sets no limit: it is what the user means to replace."""
    choice = getattr(inquiry.versions, project)
    is_given = choice.origin in ("flag", "environment", "config")
    if is_given or (or_labelled and choice.origin == "pytorch"):
        return VersionLimit(inquiry.version(project), is_whole(choice.typed))
    return None


def with_products(inquiry: Inquiry, targets: Sequence[Target]) -> tuple[Target, ...]:
    """AMD's support goes by product, so the names that the machines give their GPUs count."""
    gpus = {(gpu.target, gpu.name) for machine in inquiry.fleet().machines for gpu in machine.gpus}
    products = {target.processor: set(target.products) for target in targets}
    for target, name in gpus:
        found = inquiry.catalog.product_names.find(name) if name else None
        if found and found.product and found.targets == (target,):
            products[found.targets[0]].add(found.product)
    return tuple(replace(t, products=tuple(sorted(products[t.processor]))) for t in targets)


def is_whole(version: str) -> bool:
    return re.match(r"\D*\d+\.\d+\.\d", version) is not None
