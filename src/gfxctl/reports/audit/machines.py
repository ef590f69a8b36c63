"""What audit takes from the machines that it is asked about: their GPUs' settings, and ROCm."""

from __future__ import annotations

from collections.abc import Sequence

from gfxctl.run.inquiry import Inquiry
from gfxctl.run.installed.runtime import Runtime, installed_runtime
from gfxctl.target import Target


def requirement(
    inquiry: Inquiry, words: Sequence[str]
) -> tuple[list[tuple[Target, Target]], Runtime]:
    """Each target as it is reported and as its device is set, and the runtime that must load it."""
    chosen = inquiry.targets(words)
    gpus = (
        [gpu for each in inquiry.fleet().machines for gpu in each.gpus] if chosen.is_native else []
    )
    typed = " ".join(words).lower()
    required = []
    for target in chosen.targets:
        known = inquiry.catalog.processors.get(target.processor)
        suffixes = known.suffixes if known else ()
        devices = [
            Target(
                target.processor,
                gpu.sramecc if "sramecc" in suffixes else None,
                gpu.xnack if "xnack" in suffixes else None,
            )
            for gpu in gpus
            if gpu.target == target.processor and not target.settings
        ]
        if not devices or target.processor in typed:
            required.append((target, target))
        required += [(Target(each.processor, None, each.xnack or None), each) for each in devices]
    return list(dict.fromkeys(required)), runtime_of(inquiry, chosen.is_native)


def runtime_of(inquiry: Inquiry, is_native: bool = False) -> Runtime:
    """The ROCm and OS that happen to be here count only if the question is about this machine."""
    versions, options = inquiry.versions, inquiry.inputs.options
    is_here = not options.saved and (is_native or bool(options.sysroot))
    is_by_chance = ("default",) if is_here else ("default", "installed")
    is_pytorchs = versions.rocm.origin == "pytorch" and versions.pytorch.origin == "installed"
    counts = versions.rocm.origin not in is_by_chance and (is_here or not is_pytorchs)
    rocm = inquiry.version("rocm") if counts else None
    os = inquiry.os() if versions.os.origin not in is_by_chance else None
    if is_here and versions.rocm.origin == "installed":
        # What is audited need not be installed, so its packages of device code may be elsewhere.
        return installed_runtime(inquiry.inputs.system)._replace(os=os, is_whole=False)
    return Runtime(rocm, os)
