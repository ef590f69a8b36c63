"""The environment reports of PyTorch (`python -m torch.utils.collect_env`) and of vLLM."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gfxctl.errors import Notice
from gfxctl.host.formats.text import EFFECTIVE_ONLY, device_target, gpu_with, machine_of, pairs
from gfxctl.host.gpus.products import target_of_name
from gfxctl.host.machine import Gpu, HostOs, Machine
from gfxctl.host.python.pytorch import version_of_label
from gfxctl.version import built_with, release_of_hip, rocm_label, version_or_none

_GPUS, _HIP = "GPU models and configuration", "ROCM used to build PyTorch"
_LABELS = (_GPUS, _HIP, "PyTorch version", "OS", "Clang version", "Python platform")
_ONE_GPU = Notice(
    "first-gpu-only",
    "PyTorch's report names only the first GPU, so the machine may have others.",
    "`gfxctl detect --json` on that machine lists them all.",
)


def read_collect_env(text: str) -> Iterator[Machine]:
    """The two order their lines differently, so a report ends where a label comes again."""
    if _GPUS not in text and _HIP not in text:
        return
    reports: list[dict[str, str]] = [{}]
    for label, value in pairs(text):
        if label in _LABELS:
            if label in reports[-1]:
                reports.append({})
            reports[-1][label] = value
    yield from (_machine(each) for each in reports if _GPUS in each or _HIP in each)


def _machine(values: Mapping[str, str]) -> Machine:
    label = values.get("PyTorch version", "")
    is_rocm = values.get(_HIP) != "N/A"
    if gpu := _gpu(values.get(_GPUS, "")):
        machine = machine_of("collect-env", [gpu], EFFECTIVE_ONLY, _ONE_GPU)
    else:
        machine = Machine("collect-env", warnings=(_no_gpu(values, is_rocm),), complete=False)
    # The report's two lines on ROCm give HIP's version, which tells less than ROCm's clang does.
    clang = re.search(r"\broc-([0-9]+\.[0-9]+\.[0-9]+)", values.get("Clang version", ""))
    rocm = built_with(label) or (version_or_none(clang[1]) if clang else None)
    rocm, is_exact = (rocm, True) if rocm else release_of_hip(values.get(_HIP, ""))
    platform = values.get("Python platform", "")
    kernel = re.match(r"Linux-(.+?)-(?:x86_64|aarch64|ppc64le)", platform)
    return replace(
        machine,
        rocm_version=rocm_label(rocm, is_exact) if rocm else None,
        pytorch_version=label if is_rocm and version_of_label(label) else None,
        os=_os(f"{values.get('OS', '')} {platform}"),
        kernel_version=kernel[1] if kernel else None,
    )


def _gpu(description: str) -> Gpu | None:
    """Older reports, and some newer, have the product's name alone."""
    description = description.removesuffix("NoGCNArchNameOnOldPyTorch")
    name, _, rest = description.rpartition("(")
    if isa := device_target(rest.partition(")")[0]):
        return replace(gpu_with(isa), hip_index=0, visible=True, name=name.strip() or None)
    if not re.search("AMD|Radeon|Instinct", description):
        return None
    target = target_of_name(description)
    return Gpu(target, target, 0, True, name=description)


def _no_gpu(values: Mapping[str, str], is_rocm: bool) -> Notice:
    if _GPUS not in values:
        message = "PyTorch's report ends before it names the GPU."
        return Notice("cut-short", message, "Save all of it.")
    build = "a ROCm build" if is_rocm else "not a ROCm build"
    message = f"The PyTorch in this report is {build}, and it sees no AMD GPU."
    return Notice("pytorch-sees-no-gpu", message, "Run `gfxctl doctor` on that machine.")


def _os(words: str) -> HostOs | None:
    if "WSL" in words:
        return "wsl"
    return "windows" if "Windows" in words else "linux" if "Linux" in words else None
