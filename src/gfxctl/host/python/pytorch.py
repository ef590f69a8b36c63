"""The installed PyTorch, read from torch/version.py without importing or running it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gfxctl.host.globs import glob
from gfxctl.host.python.site_packages import package_folders
from gfxctl.host.system import System
from gfxctl.version import Version, built_with, is_amds_build, version_or_none

_ASSIGNMENT = r"""(?m)^(__version__|hip|rocm)\b[^=\n]*= *['"]([^'"\n]+)['"]"""
_COMPANIONS = ("torchvision", "torchaudio")
_PIN = r"(?m)^Requires-Dist: torch *\(? *== *([\w.+-]+)\)?\s*$"


class PytorchInstall(NamedTuple):
    version: Version  # its line is "amd" for a build of AMD's release branch
    rocm: Version | None  # the ROCm that it was built with, which HIP's version does not tell
    is_rocm: bool
    path: Path  # the torch folder
    label: str = ""  # torch.__version__
    brings_rocm: bool = False  # it loads a HIP runtime of its own, as wheels do

    def is_beside(self, path: str) -> bool:
        """Whether a real path is in the folder of packages that holds this PyTorch."""
        return Path(path).is_relative_to(self.path.parent)


class Companion(NamedTuple):
    """A package that is built for one PyTorch."""

    name: str
    label: str  # such as 0.24.1+rocm6.4
    torch: str  # the version that it asks for; empty if it names no single one


def find_pytorch(system: System) -> PytorchInstall | None:
    """The PyTorch of the active environment."""
    found = first_pytorch(system, package_folders(system))
    return found[0] if found else None


def first_pytorch(system: System, folders: Iterable[str]) -> tuple[PytorchInstall, str] | None:
    """The PyTorch that an import from these folders would get, and the folder that holds it."""
    for folder in folders:
        if text := system.text(f"{folder}/torch/version.py"):
            install = _parse_version_file(text, system.path(f"{folder}/torch"))
            bundles = any("amdhip64" in name for name in system.names(f"{folder}/torch/lib"))
            brings = bundles or system.exists(f"{folder}/_rocm_sdk_core")
            return (install._replace(brings_rocm=brings), folder) if install else None
    return None


def find_companions(system: System, folders: Sequence[str]) -> Iterator[Companion]:
    """The torchvision and the torchaudio that an import would get."""
    for name in _COMPANIONS:
        records = (each for f in folders for each in glob(system, f"{name}-*.dist-info", f))
        if record := next(records, None):
            folder, _, version = record.removesuffix(".dist-info").rpartition(f"/{name}-")
            # PyPI allows no local label, so only the package itself tells that it is for CUDA.
            values = dict(re.findall(_ASSIGNMENT, system.text(f"{folder}/{name}/version.py")))
            pin = re.search(_PIN, system.text(f"{record}/METADATA"))
            yield Companion(name, values.get("__version__", version), pin[1] if pin else "")


def _parse_version_file(text: str, torch_folder: Path) -> PytorchInstall | None:
    values = dict(re.findall(_ASSIGNMENT, text))
    label = values.get("__version__", "")
    version = version_of_label(label)
    if version is None:
        return None
    rocm, stated = built_with(label), version_or_none(values.get("rocm", ""))
    if stated and (rocm is None or rocm.series == stated.series):
        rocm = stated
    return PytorchInstall(version, rocm, "hip" in values or rocm is not None, torch_folder, label)


def version_of_label(label: str) -> Version | None:
    """PyTorch's own version in a text such as 2.9.1+rocm6.4."""
    version = version_or_none(label[:200].partition("+")[0])
    if version is None or built_with(label) is None:
        return version
    from gfxctl.data.references import version_of  # detect() seldom needs a TOML parser

    return version._replace(line="amd") if is_amds_build(label, version_of("therock")) else version
