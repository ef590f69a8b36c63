"""The fields of a fix that come from the table of builds, as `recommend` would give them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

from gfxctl.data.builds import Package, Python
from gfxctl.diagnosis.causes.case import LogCase
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import advise
from gfxctl.verdicts.installs.choosing import Request
from gfxctl.verdicts.installs.commands import Install, dotted, install_of, written


def _command(name: str, case: LogCase, gpu: str | None, *, anew: bool = False) -> str | None:
    """`anew` makes an environment first, with the Python that most builds have."""
    package = case.catalog.package(name)
    python = case.facts.python or (case.machine.python if case.machine else None)
    python = _commonest_python(package) if anew else python
    if gpu:
        request = Request(name, (Target(gpu),), case.os, python=python, python_is_found=True)
        install = advise(case.catalog, request).install
    else:
        install = _for_every_gpu(case, package, python)
    if install and anew and not install.new_python:
        install = install._replace(new_python=python)
    return written(install, "pip").replace("\n", "; ") if install else None


def _usual_python(case: LogCase, gpu: str | None) -> str:
    return dotted(_commonest_python(case.catalog.package("pytorch")))


def _no_pytorch(case: LogCase, gpu: str | None) -> str | None:
    """The sentence that no build has the GPU, if that is so."""
    if gpu is None or gpu not in case.catalog.processors:
        return None
    advice = advise(case.catalog, Request("pytorch", (Target(gpu),), case.os))
    return None if advice.build else advice.summary


def _for_every_gpu(case: LogCase, package: Package, python: Python | None) -> Install | None:
    """AMD's newest release, whose extra device-all has the kernels of every GPU."""
    for build in package.builds:
        is_split = any("{devices}" in each for each in build.channel.requirements)
        if (
            is_split
            and build.row.python
            and case.os in build.row.oses
            and not build.channel.nightly
        ):
            first, last = build.pythons(case.os)
            fits = python is None or first <= python <= last
            return install_of(build, case.os, ["all"], None if fits else last)
    return None


def _commonest_python(package: Package) -> Python:
    spans = (each.pythons("linux") for each in package.builds if each.row.python)
    minors = Counter(minor for first, last in spans for minor in range(first[1], last[1] + 1))
    return 3, max(minors, key=lambda minor: (minors[minor], minor))


FIELDS: dict[str, Callable[[LogCase, str | None], str | None]] = {
    **{f"install_{name}": partial(_command, name) for name in ("pytorch", "vllm", "jax")},
    "install_pytorch_anew": partial(_command, "pytorch", anew=True),
    "usual_python": _usual_python,
    "no_pytorch": _no_pytorch,
}
