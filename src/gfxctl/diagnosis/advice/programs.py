"""The next step in the terms of one program: its own switches and its fallback."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Os
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.target import Target
from gfxctl.wording import ended

if TYPE_CHECKING:
    from gfxctl.data.programs import Program
    from gfxctl.data.ways import Backend
    from gfxctl.diagnosis.examined.stack import GpuStack
    from gfxctl.verdicts.ways.advice import ProgramAdvice

# A program that lacks the GPU in one of these ways may still use it through its fallback.
LACKS = ("no-kernel-image", "rocblas-tensile-missing", "allow-list", "gpu-not-covered")


def own_fix(programs: Sequence[Program], cause: str, target: str = "") -> str | None:
    """What the outermost program that has advice on this cause advises."""
    from gfxctl.data.messages import first_fitting

    fields = {"target": target, "gpu": target} if target else {}
    fixes = next((each.advice[cause] for each in programs if cause in each.advice), None)
    return first_fitting(fixes, fields) if fixes else None


def with_fallback(
    fix: str, programs: Sequence[Program], catalog: Catalog, gpu: str, os: Os, *, sets: bool = False
) -> str:
    """The fix for a GPU that the program lacks, or that no upgrade has it, and then the fallback.

    With `sets`, the variables that the fallback needs come as a command.
    """
    fallback = next((each.fallback for each in programs if each.fallback), "")
    if rocm := _recommended(programs, catalog, gpu, os, "rocm"):
        vulkan = _recommended(programs, catalog, gpu, os, "vulkan")
        if not (vulkan and vulkan.uses_gpu):
            fallback = ""
        elif words := " ".join(f"{name}={value}" for name, value in vulkan.variables.items()):
            fallback += f" That takes `export {words}`" if sets else f" That takes {words}."
        if not rocm.uses_gpu or GFX_VERSION in rocm.variables:
            title = programs[0].title
            newest = f"{title} {rocm.version}" if rocm.version else f"the newest {title}"
            fix = f"Even {newest} has no ROCm code for {gpu}."
    return f"{ended(fix)} {fallback}" if fallback and "Vulkan" not in fix else fix


def recommended_override(
    programs: Sequence[Program], catalog: Catalog, gpu: str, os: Os
) -> Mapping[str, str]:
    """What `recommend` sets, if the program's way onto the GPU through ROCm is an override."""
    rocm = _recommended(programs, catalog, gpu, os, "rocm")
    return rocm.variables if rocm and GFX_VERSION in rocm.variables else {}


def _recommended(
    programs: Sequence[Program], catalog: Catalog, gpu: str, os: Os, backend: Backend
) -> ProgramAdvice | None:
    """`recommend`'s answer, for a program with a choice of backends and a GPU that it knows."""
    if not (programs and programs[0].fallback and programs[0].install):
        return None
    from gfxctl.verdicts.installs.choosing import Request
    from gfxctl.verdicts.ways.advice import advise_program

    if gpu not in catalog.shipped_processors:
        return None
    return advise_program(catalog, Request(programs[0].id, (Target(gpu),), os), backend=backend)


def other_ways(stack: GpuStack, target: str) -> str:
    """A sentence that points to `recommend`, where that knows the software."""
    name = "pytorch" if stack.pytorch else "rocm"
    if install := stack.install:
        if not (install.programs and install.programs[0].install):
            return ""
        name = install.title.lower()
    return f" `gfxctl recommend {name} {target}` gives the ways onto this GPU."


def capitalised(text: str) -> str:
    """For the start of a sentence. A name such as llama.cpp or gfx90a stays as it is."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "a ")) else text
