"""The HIP runtime that is to load some code, and the one that a machine's software has."""

from __future__ import annotations

from typing import NamedTuple

from gfxctl.data.model import Os
from gfxctl.data.runtimes import Rules
from gfxctl.host.python.pytorch import PytorchInstall
from gfxctl.host.software.rocm import find_all_rocm, find_rocm, hip_libraries
from gfxctl.host.system import System
from gfxctl.version import Version, hip_major, release_of_hip


class Runtime(NamedTuple):
    """None is what is not known."""

    rocm: Version | None = None
    os: Os | None = None
    is_debian: bool = False  # Debian's own build, which Ubuntu shares
    hsa: Version | None = None  # the release of its HSA library, if that is another
    major: int | None = None  # the number in its HIP library's name, if that was seen
    other_majors: frozenset[int] = frozenset()  # those of the machine's other HIP libraries
    is_whole: bool = False  # it is installed, so a package of device code that is not there fails

    @property
    def rules(self) -> Rules:
        return Rules.of(self.rocm, self.hsa)


def installed_runtime(system: System, stated: Version | None = None) -> Runtime:
    """The machine's own ROCm, or the release that the user states in its place."""
    installs = find_all_rocm(system)
    if not installs or stated not in (None, installs[0].version):
        return Runtime(stated, system.os, is_whole=True)
    rocm = installs[0]
    files = (file for each in installs for file in hip_libraries(system, each.prefix))
    majors = frozenset(filter(None, map(hip_major, files)))
    return Runtime(rocm.version, system.os, rocm.is_debian, rocm.hsa, None, majors, True)


def pytorch_runtime(system: System, pytorch: PytorchInstall, installed: Runtime) -> Runtime:
    """Wheels bring their own. Where the machine's tells no release, PyTorch's is the best guide."""
    if pytorch.brings_rocm or installed.rocm is None:
        return Runtime(pytorch.rocm, system.os, is_whole=True)
    return installed


def program_runtime(system: System, library: str, installed: Runtime) -> Runtime:
    """That of a program which loads this HIP library."""
    real, rocm = system.resolve(library), find_rocm(system)
    if rocm and real in hip_libraries(system, rocm.prefix)[-1:]:
        return installed
    release = release_of_hip(real)[0]
    return Runtime(release, system.os, major=hip_major(library), is_whole=True)
