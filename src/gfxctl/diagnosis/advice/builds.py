"""The step that gets a GPU a build with code for it, as `recommend` gives it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from gfxctl.diagnosis.examined.environment import is_python, locate
from gfxctl.diagnosis.examined.stack import GpuStack, listed
from gfxctl.host.python.version import active_python, path_python
from gfxctl.target import Target

_INTERPRETERS = ("bin/python", "Scripts/python.exe", "python.exe")
_INSTALLING = "https://rocm.docs.amd.com"
_VULKAN = "Ollama, LM Studio and llama.cpp can use it through Vulkan, which needs no ROCm."


def install_step(stack: GpuStack, package: str, targets: Sequence[str]) -> str:
    from gfxctl.verdicts.installs.advice import advise  # a machine that works needs none of this
    from gfxctl.verdicts.installs.choosing import Request

    gpus = tuple(map(Target, targets))
    request = Request(package, gpus, stack.os, python=_version(stack), python_is_found=True)
    advice = advise(stack.catalog, request)
    more = f"`gfxctl recommend {package} {' '.join(targets)}`"
    if advice.install is None:
        return f"{advice.summary} {more} lists what else there is. {_VULKAN}"
    if package == "rocm" and (stack.install or (stack.rocm and stack.rocm.is_distributions)):
        # A ROCm from pip would serve only its own Python environment.
        if advice.install.build.channel.nightly:
            return f"Only a nightly build of ROCm has {listed(targets)}; see {more}. {_VULKAN}"
        return (
            f"ROCm {advice.install.build.rocm_name} has code for {listed(targets)}. Take a newer "
            f"ROCm from your distribution if it has one, or install AMD's as {_INSTALLING} says. "
            f"{_VULKAN}"
        )
    command, python = (advice.command() or "").replace("\n", "; "), python_command(stack)
    step = f"Install a build for {listed(targets)}"
    if not advice.install.new_python:
        command = re.sub(r"(?:^|(?<=[&;] ))python(?= -m pip)", lambda _: python, command)
        if not (stack.environment.given or stack.any_pytorch or active_python(stack.system)):
            step += ", in a virtual environment"
        if package == "pytorch" and stack.any_pytorch:
            step = f"Run `{python} -m pip uninstall torch`, or pip may keep it. Then i{step[1:]}"
    return f"{step}: `{command}`. {more} has its conditions and the other builds."


def companion_step(stack: GpuStack, torch: str, names: Sequence[str]) -> str:
    """The command for the torchvision or torchaudio that was built with this very PyTorch."""
    from gfxctl.verdicts.installs.commands import install_of

    pip, pin = f"{python_command(stack)} -m pip", f"torch=={torch}"
    targets = stack.main_targets
    for build in stack.catalog.package("pytorch").builds:
        if torch == f"{build.name}+rocm{build.rocm_name}" and build.row.companions and targets:
            install = install_of(build, stack.os, targets)
            wanted = [each for each in install.from_index if each.startswith(tuple(names))]
            if len(wanted) == len(names):
                words = " ".join(map(quote, (install.index_url, pin, *wanted)))
                return f"Install the ones that match: `{pip} install --index-url {words}`"
    packages = " ".join(names)
    return (
        f"Run `{pip} uninstall {packages}`, and then `{pip} install {quote(pin)} {packages}` with "
        "the --index-url that torch came from."
    )


def from_torchs_index(stack: GpuStack, requirement: str) -> str:
    command = f"{python_command(stack)} -m pip install {quote(requirement)}"
    return f"`{command}`, with the --index-url that torch came from."


def python_command(stack: GpuStack) -> str:
    """The interpreter of the environment that doctor looks into, for a shell line."""
    given = stack.environment.given
    if not given:
        return "python"
    inside = [f"{given.rstrip('/')}/{each}" for each in _INTERPRETERS]
    default = given if is_python(Path(given).name) else inside[0]
    path = next((each for each in inside if locate(stack.system, each)), default)
    return quote(path) if stack.os != "windows" else f"& '{path}'" if " " in path else path


def _version(stack: GpuStack) -> tuple[int, int] | None:
    environment = stack.environment
    if not (environment.given or stack.any_pytorch):
        return active_python(stack.system) or path_python(stack.system)
    found = re.search(r"/python(3)\.(\d+)t?/", " ".join(environment.sites))
    return (int(found[1]), int(found[2])) if found else None
