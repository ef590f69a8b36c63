"""What a child must load, and in which environment, to stand for the software."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gfxctl.binary.code.host_file import bundle_places
from gfxctl.binary.code.needs import read_needs
from gfxctl.diagnosis.examined.stack import GpuStack
from gfxctl.diagnosis.running.probe import LIBRARIES
from gfxctl.host.software.rocm import hip_libraries
from gfxctl.run.installed.kernels import find_installed
from gfxctl.run.installed.loader import closure

_PATH = "LD_LIBRARY_PATH"
# The child has a C library already, and a second one would crash it.
_LIBC = re.compile(r"ld-linux.*|lib(?:c|m|dl|rt|pthread)\.so\.\d")


class ProbePlan(NamedTuple):
    stack: GpuStack
    env: Mapping[str, str]
    python: str | None = None  # the user's, which imports PyTorch and with it the libraries
    libraries: Mapping[str, list[str]] = {}  # for each step, in the order of loading
    bundles: Sequence[tuple[str, int, int]] = ()  # a file, an offset and a size
    unloadable: Sequence[str] = ()  # files whose code is elsewhere, or cannot be read


def plan_pytorch(stack: GpuStack) -> ProbePlan:
    return ProbePlan(stack, stack.env, _python(stack))


def plan_program(stack: GpuStack) -> ProbePlan:
    loaded = stack.loaded
    libraries = _by_step([*loaded.files, *loaded.missing])
    # The real loader has the last word on those that it is thought to miss.
    libraries["code"] = list(loaded.missing)
    places = {code.input: bundle_places(Path(code.input)) for code in loaded.own}
    bundles = [(file, *place) for file, found in places.items() for place in found]
    env = dict(stack.env)
    if loaded.folders:
        env[_PATH] = os.pathsep.join(filter(None, (*loaded.folders, env.get(_PATH))))
    return ProbePlan(stack, env, None, libraries, bundles, [f for f in places if not places[f]])


def plan_rocm(stack: GpuStack) -> ProbePlan:
    """Where there are several HIP libraries, the one that rocBLAS needs counts."""
    system, prefix = stack.rocm_system, stack.rocm.prefix if stack.rocm else None
    copies = (find_installed(system, name)[:1] for name in ("rocblas", "hipblaslt"))
    roots = [str(each.file) for found in copies for each in found if each.file]
    roots = roots or (hip_libraries(system, prefix)[-1:] if prefix else [])
    files, missing = closure(system, roots, system.env.get(_PATH, "").split(os.pathsep), [])
    return ProbePlan(stack, stack.env, None, _by_step([*files, *missing]))


def _by_step(files: Sequence[str]) -> dict[str, list[str]]:
    """Each library comes after what it needs, so the child gets the copies that were found for
    the program, and not those that Python's own search path has."""
    by_name = {posixpath.basename(each): each for each in reversed(files)}

    def with_needs(file: str, seen: set[str]) -> Iterator[str]:
        needs = read_needs(Path(file)) if "/" in file else None
        for name in needs.libraries if needs else ():
            if name in by_name and name not in seen and not _LIBC.fullmatch(name):
                seen.add(name)
                yield from with_needs(by_name[name], seen)
        yield file

    found = {}
    for step, library in LIBRARIES.items():
        named = (f for f in files if re.match(rf"lib{library}[-.]", posixpath.basename(f)))
        found[step] = [*with_needs(file, set())] if (file := next(named, None)) else []
    return found


def _python(stack: GpuStack) -> str:
    """The interpreter of the environment that doctor has read."""
    env, given = stack.env, stack.environment.given
    if given:
        place = Path(given).expanduser()
        return shutil.which(given) or str(place / "bin/python" if place.is_dir() else place)
    if venv := env.get("VIRTUAL_ENV"):
        return f"{venv}/bin/python"
    if stack.any_pytorch and stack.any_pytorch.site in sys.path:
        return sys.executable
    return f"{env['CONDA_PREFIX']}/bin/python" if env.get("CONDA_PREFIX") else "python3"
