"""Find ROCm installations and their versions from files alone.

The version is the one that the installation states, else its package's, else its folder's, and
last what HIP's own version tells of it.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from gfxctl.data.runtimes import NEWEST, Rules
from gfxctl.host.python.site_packages import package_folders
from gfxctl.host.software.packages import packaged_versions
from gfxctl.host.system import System
from gfxctl.version import Version, release_of_hip, rocm_label, version_or_none

ROOT_VARIABLES = ("ROCM_PATH", "ROCM_HOME", "HIP_PATH")
_INFO_FILES = ("version", "version-rocm", "version-dev", "version-libs", "version-utils")
_HEADERS = ("rocm-core/rocm_version.h", "rocm_version.h", "rocm/rocm_version.h")
_PROGRAMS = ("hipconfig", "hipcc", "hipconfig.exe", "hipcc.exe")
_MARKS = (
    *("share/hip/version", "include/hip/hip_version.h", "bin/.hipVersion", "bin/hipInfo.exe"),
    *(f"bin/{program}" for program in _PROGRAMS),
)
# Windows keeps libraries in bin, Fedora in lib64 and Debian in lib/<triplet>.
LIB_FOLDERS = ("lib", "lib64", "bin", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu")
_HIP_LIBRARY = "libamdhip64.so."
_SDK_FOLDER = "_rocm_sdk_core"
# rocm-6.4.1, core-7.12, Spack's hip-6.2.4-<hash> and the Windows SDK's ROCm/6.2
_NUMBERED = (
    r"(?i)/(?:rocm[-/]|core-|rocm-core-|hip-|hipcc-)([0-9]+\.[0-9]+(?:\.[0-9]+)?)(?:-[^/]*)?$"
)


class RocmInstall(NamedTuple):
    version: Version | None
    origin: str  # how it was found: a variable's name, "pip", "PATH" or "default"
    prefix: str  # the root as the machine spells it; it differs under a sysroot
    system: System
    hsa: Version | None = None  # the release of its HSA runtime, where the packages tell it
    is_exact: bool = True  # False where only the first two numbers are known

    @property
    def is_debian(self) -> bool:
        return self.prefix == "/usr" and self.system.exists("/var/lib/dpkg/status")

    @property
    def is_distributions(self) -> bool:
        """AMD's own packages never install into /usr, and it has none for Arch."""
        is_arch = self.prefix == "/opt/rocm" and self.system.exists("/var/lib/pacman/local")
        return self.prefix == "/usr" or is_arch

    @property
    def label(self) -> str | None:
        return rocm_label(self.version, self.is_exact) if self.version else None


def rules_of(install: RocmInstall | None) -> Rules:
    return Rules.of(install.version, install.hsa) if install else NEWEST


def find_rocm(system: System) -> RocmInstall | None:
    """The installation that a build would use."""
    return next(_installs(system), None)


def find_all_rocm(system: System) -> tuple[RocmInstall, ...]:
    """Every installation, once each, starting with the one that find_rocm gives."""
    return tuple(_installs(system))


def _installs(system: System) -> Iterator[RocmInstall]:
    seen = set()
    for origin, folder in _candidates(system):
        if not system.exists(folder):
            continue
        folder = _core_folder(system, folder)
        resolved = system.resolve(folder)
        if resolved in seen:
            continue
        seen.add(resolved)
        if install := _install(system, origin, folder, resolved):
            yield install


def _install(system: System, origin: str, folder: str, resolved: str) -> RocmInstall | None:
    if version := _stated_version(system, folder):
        return RocmInstall(version, origin, folder, system)
    library = "".join(hip_libraries(system, folder)[-1:])
    is_marked = bool(library) or any(system.exists(f"{folder}/{mark}") for mark in _MARKS)
    if not is_marked and origin not in ROOT_VARIABLES:
        return None
    packages = packaged_versions(system, resolved)
    # A Spack view is a folder of links into the numbered folders.
    home = library.rpartition("/lib")[0].rpartition("/lib")[0]
    if version := packages.get("hip") or _numbered(resolved) or _numbered(home):
        return RocmInstall(version, origin, folder, system, packages.get("hsa"))
    version, is_exact = release_of_hip(library)
    return RocmInstall(version, origin, folder, system, None, is_exact) if is_marked else None


def hip_libraries(system: System, prefix: str) -> list[str]:
    """The real paths of an installation's HIP runtimes, the newest last."""
    libs = (f"{prefix}/{each}" for each in LIB_FOLDERS if each != "bin")
    files = (f"{lib}/{n}" for lib in libs for n in system.names(lib) if n.startswith(_HIP_LIBRARY))
    return list(dict.fromkeys(map(system.resolve, filter(system.exists, files))))


def _candidates(system: System) -> Iterator[tuple[str, str]]:
    """Each origin and folder. Those that the environment points a build at come first."""
    env = system.env
    for name in ROOT_VARIABLES:
        if env.get(name):
            # Before ROCm 6, HIP_PATH was <root>/hip.
            folder = env[name].rstrip("/\\")
            yield name, folder.removesuffix("/hip") if name == "HIP_PATH" else folder
    for folder in package_folders(system):
        yield "pip", f"{folder}/{_SDK_FOLDER}"
    if env.get("CONDA_PREFIX"):
        yield "CONDA_PREFIX", env["CONDA_PREFIX"]
    yield from (("PATH", root) for root in _compiler_roots(system))
    # Spack names an environment's view so.
    yield from (("CMAKE_PREFIX_PATH", each) for each in _listed(system, "CMAKE_PREFIX_PATH"))
    yield from (("default", root) for root in _default_roots(system))


def _compiler_roots(system: System) -> Iterator[str]:
    for folder in system.search_path():
        for program in _PROGRAMS if os.name == "nt" else _PROGRAMS[:2]:
            if system.exists(f"{folder}/{program}"):
                root = system.resolve(f"{folder}/{program}").replace("\\", "/").rsplit("/", 2)[0]
                if root != "/usr":  # it is on every PATH, so that shows no choice
                    yield root


def _default_roots(system: System) -> Iterator[str]:
    yield "/opt/rocm"
    yield from _newest_first(system, "/opt/rocm")
    yield from _newest_first(system, "/opt")
    if programs := system.env.get("PROGRAMFILES"):
        yield from _newest_first(system, f"{programs}/AMD/ROCm")
    yield from ("/usr", "/usr/local", "/opt/conda")
    # Last, what a program may load although no build is pointed at it: a module's libraries, or
    # those of a conda environment that is not activated.
    for folder in _listed(system, "LD_LIBRARY_PATH"):
        if any(name.startswith(_HIP_LIBRARY) for name in system.names(folder)):
            yield folder.rpartition("/")[0] or "/usr"
    own = [f"{sys.prefix}/bin"] if system.is_live else []
    for folder in (*_listed(system, "PATH"), *own):
        if system.exists(f"{folder}/../conda-meta"):
            yield folder.rpartition("/")[0]


def _listed(system: System, variable: str) -> Iterator[str]:
    """/usr is on many a path, so there it shows no choice."""
    folders = (each.rstrip("/") for each in system.env.get(variable, "").split(os.pathsep))
    return (each for each in folders if each not in ("", "/usr"))


def _core_folder(system: System, folder: str) -> str:
    """Newer packages install into <root>/core-X.Y, with a link named core to one of them."""
    if system.exists(f"{folder}/.info"):
        return folder
    cores = (name for name in _newest_first(system, folder) if "/core-" in name[len(folder) :])
    options = (f"{folder}/core", *cores)
    return next((core for core in options if system.exists(f"{core}/.info")), folder)


def _newest_first(system: System, parent: str) -> list[str]:
    folders = (f"{parent}/{name}" for name in system.names(parent))
    numbered = [(version, folder) for folder in folders if (version := _numbered(folder))]
    return [folder for _, folder in sorted(numbered, reverse=True)]


def _numbered(folder: str) -> Version | None:
    if not any(map(str.isdigit, folder.rpartition("/")[2])):
        return None
    match = re.search(_NUMBERED, folder.replace("\\", "/"))
    return version_or_none(match[1]) if match else None


def _stated_version(system: System, folder: str) -> Version | None:
    if system.exists(f"{folder}/.info"):
        for name in _INFO_FILES:
            if version := version_or_none(system.text(f"{folder}/.info/{name}").partition("\n")[0]):
                return version
    for header in _HEADERS:
        if text := system.text(f"{folder}/include/{header}"):
            parts = dict(re.findall(r"#define\s+ROCM_VERSION_(\w+)\s+([0-9]+)", text))
            numbers = (parts.get("MAJOR", ""), parts.get("MINOR", ""), parts.get("PATCH", "0"))
            if version := version_or_none(".".join(numbers)):
                return version
    if folder.endswith(_SDK_FOLDER):
        for name in system.names(folder.removesuffix(_SDK_FOLDER)):
            if name.startswith("rocm_sdk_core-") and name.endswith(".dist-info"):
                return version_or_none(name.partition("-")[2].removesuffix(".dist-info"))
    return None
