"""ROCm's libraries: the targets in each one's own CMake files, wherever the library lives."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from gfxctl.version import Version, parse_version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.ck import ck_listing
from tools.refresh.tags.repository import File, Snapshot, unrecognised
from tools.refresh.tags.syntax import cmake_commands, cmake_processors
from tools.refresh.tags.upstream import ROCM_TAG, Upstream

_THEROCK_SINCE = Version(7, 9)
_DEFAULTS = ("DEFAULT_AMDGPU_TARGETS", "DEFAULT_GPU_TARGETS")
_ACCEPTED = ("SUPPORTED_ARCHITECTURES", "BASE_ARCHITECTURES")


class _Library(NamedTuple):
    repository: str  # its own, from before AMD merged the libraries into two
    merged_into: str
    folder: str
    component: str
    defaults: tuple[str, ...]  # the variables that have held its default targets
    accepted_in: tuple[str, ...] = ()  # the files that have held the only targets that it takes
    since: Version = Version(5, 7)  # the first release that has a list and is in the data


_LIBRARIES = (
    _Library("rocBLAS", "rocm-libraries", "rocblas", "rocblas-source", ("target_list",)),
    _Library(
        *("hipBLASLt", "rocm-libraries", "hipblaslt", "hipblaslt-source", _DEFAULTS),
        ("cmake/tensilelite_supported_architectures.cmake",),
    ),
    _Library(
        *("hipSPARSELt", "rocm-libraries", "hipsparselt", "hipsparselt-source", _DEFAULTS),
        (
            "cmake/hipsparselt_supported_architectures.cmake",
            "cmake/hipSPARSELtSupportedArchitectures.cmake",
        ),
    ),
    _Library("rocWMMA", "rocm-libraries", "rocwmma", "rocwmma", _DEFAULTS),
    _Library(
        *("composable_kernel", "rocm-libraries", "composablekernel", "ck"),
        (*_DEFAULTS, "CK_GPU_TARGETS"),
        since=Version(6, 0),
    ),
    _Library("rccl", "rocm-systems", "rccl", "rccl-source", ("DEFAULT_GPUS",)),
)


def _list_for(file: File, version: Version) -> tuple[str, ...]:
    """rocBLAS keeps a list for each ROCm, and takes the newest that is not newer than it."""
    names = (each.arguments[0] for each in cmake_commands(file) if each.arguments)
    found = (re.fullmatch(r"TARGET_LIST_ROCM_(\d+\.\d+)", name) for name in names)
    since = {parse_version(match[1]): match[0] for match in found if match}
    fitting = [each for each in since if each <= version]
    return (since[max(fitting)],) if fitting else ()


def _listings(library: _Library, snapshot: Snapshot, root: str) -> Iterator[Listing]:
    file = snapshot.file(*(root + path for path in (*library.accepted_in, "CMakeLists.txt")))
    is_default = file.path.endswith("CMakeLists.txt")
    variables = (_list_for(file, snapshot.version) or library.defaults) if is_default else _ACCEPTED
    named = cmake_processors(file, variables)
    if library.component == "ck":
        yield ck_listing(snapshot.file(f"{root}include/ck/ck.hpp"), file, named)
        return
    listing = Listing(
        f"components/{library.component}",
        f"{library.repository}'s list of {'default' if is_default else 'accepted'} targets",
        "cited",
        (file.url,),
        supported=in_order(named),
    )
    # A default list does not say what else would build.
    yield listing if is_default else listing._replace(others="unsupported", complete=True)
    if library.folder == "rocblas" and snapshot.version < _THEROCK_SINCE:
        yield listing._replace(of="all", others="unsupported", complete=True)


def _extract_own(library: _Library, snapshot: Snapshot) -> Observed:
    return snapshot.observed(*_listings(library, snapshot, ""))


def _extract_merged(repository: str, snapshot: Snapshot) -> Observed:
    """The libraries moved in one at a time, so an early tag lacks some."""
    present = snapshot.folders("projects")
    if not present:
        raise unrecognised("projects", snapshot.tag, "is missing")
    lists: list[Listing] = []
    for each in _LIBRARIES:
        if each.merged_into == repository and each.folder in present:
            lists += _listings(each, snapshot, f"projects/{each.folder}/")
    return snapshot.observed(*lists)


def _upstream(name: str, since: Version, extract: Callable[[Snapshot], Observed]) -> Upstream:
    return Upstream(f"https://github.com/ROCm/{name}", "rocm", ROCM_TAG, since, extract)


LIBRARIES = {
    name: _upstream(name, Version(7, 0), partial(_extract_merged, name))
    for name in dict.fromkeys(each.merged_into for each in _LIBRARIES)
} | {
    each.repository.lower(): _upstream(each.repository, each.since, partial(_extract_own, each))
    for each in _LIBRARIES
}
