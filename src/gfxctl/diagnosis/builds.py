"""The step that gets a GPU a build with code for it, as `recommend` gives it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from gfxctl.diagnosis.environment import is_python, locate
from gfxctl.diagnosis.subject import Subject, listed
from gfxctl.host.machine import distinct
from gfxctl.host.python.version import active_python, path_python
from gfxctl.target import Target

_INTERPRETERS = ("bin/python", "Scripts/python.exe", "python.exe")
_INSTALLING = "https://rocm.docs.amd.com"
_VULKAN = "Ollama, LM Studio and llama.cpp can use it through Vulkan, which needs no ROCm."


def install_step(subject: Subject, package: str, targets: Sequence[str]) -> str:
    from gfxctl.verdicts.installs.advice import advise  # a machine that works needs none of this
    from gfxctl.verdicts.installs.choosing import Request

    gpus = tuple(map(Target, targets))
    request = Request(package, gpus, subject.os, python=_version(subject), python_is_found=True)
    advice = advise(subject.catalog, request)
    more = f"`gfxctl recommend {package} {' '.join(targets)}`"
    if advice.install is None:
        return f"{advice.summary} {more} lists what else there is. {_VULKAN}"
    if package == "rocm" and (subject.install or (subject.rocm and subject.rocm.is_distributions)):
        # A ROCm from pip would serve only its own Python environment.
        if advice.install.build.channel.nightly:
            return f"Only a nightly build of ROCm has {listed(targets)}; see {more}. {_VULKAN}"
        return (
            f"ROCm {advice.install.build.rocm_name} has code for {listed(targets)}. Take a newer "
            f"ROCm from your distribution if it has one, or install AMD's as {_INSTALLING} says. "
            f"{_VULKAN}"
        )
    command, python = (advice.command() or "").replace("\n", "; "), python_command(subject)
    step = f"Install a build for {listed(targets)}"
    if not advice.install.new_python:
        command = re.sub(r"(?:^|(?<=[&;] ))python(?= -m pip)", lambda _: python, command)
        if not (subject.environment.given or subject.any_pytorch or active_python(subject.system)):
            step += ", in a virtual environment"
        if package == "pytorch" and subject.any_pytorch:
            step = f"Run `{python} -m pip uninstall torch`, or pip may keep it. Then i{step[1:]}"
    return f"{step}: `{command}`. {more} has its conditions and the other builds."


def companion_step(subject: Subject, torch: str, names: Sequence[str]) -> str:
    """The command for the torchvision or torchaudio that was built with this very PyTorch."""
    from gfxctl.verdicts.installs.commands import install_of

    pip, pin = f"{python_command(subject)} -m pip", f"torch=={torch}"
    targets = distinct(gpu.target for gpu in subject.in_use if not subject.is_sideline(gpu))
    for build in subject.catalog.package("pytorch").builds:
        if torch == f"{build.name}+rocm{build.rocm_name}" and build.row.companions and targets:
            install = install_of(build, subject.os, targets)
            wanted = [each for each in install.from_index if each.startswith(tuple(names))]
            if len(wanted) == len(names):
                words = " ".join(map(quote, (install.index_url, pin, *wanted)))
                return f"Install the ones that match: `{pip} install --index-url {words}`"
    packages = " ".join(names)
    return (
        f"Run `{pip} uninstall {packages}`, and then `{pip} install {quote(pin)} {packages}` with "
        "the --index-url that torch came from."
    )


def python_command(subject: Subject) -> str:
    """The interpreter of the environment that doctor looks into, for a shell line."""
    given = subject.environment.given
    if not given:
        return "python"
    inside = [f"{given.rstrip('/')}/{each}" for each in _INTERPRETERS]
    default = given if is_python(Path(given).name) else inside[0]
    path = next((each for each in inside if locate(subject.system, each)), default)
    return quote(path) if subject.os != "windows" else f"& '{path}'" if " " in path else path


def _version(subject: Subject) -> tuple[int, int] | None:
    environment = subject.environment
    if not (environment.given or subject.any_pytorch):
        return active_python(subject.system) or path_python(subject.system)
    found = re.search(r"/python(3)\.(\d+)t?/", " ".join(environment.sites))
    return (int(found[1]), int(found[2])) if found else None
