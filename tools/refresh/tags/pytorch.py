"""PyTorch: the AOTriton and the Triton that it pins."""

from gfxctl.version import Version, version_or_none
from tools.refresh.observed import Observed, Pinned
from tools.refresh.tags.repository import File, Snapshot
from tools.refresh.tags.syntax import cmake_list
from tools.refresh.tags.upstream import V_TAG, Upstream


def _pinned(project: str, file: File, words: list[str]) -> Pinned:
    name = words[0] if words else ""
    if version_or_none(name) is None:
        raise file.unrecognised(f"pins {name!r}, which is not a version")
    return Pinned(project, name, (file.url,))


def _extract(snapshot: Snapshot) -> Observed:
    # The text file was folded into the CMake file, which until then only read it.
    aotriton = snapshot.file(".ci/docker/aotriton_version.txt", "cmake/External/aotriton.cmake")
    is_cmake = aotriton.path.endswith(".cmake")
    words = cmake_list(aotriton, "__AOTRITON_VER") if is_cmake else aotriton.text.split()
    triton = snapshot.file(".ci/docker/triton_version.txt")
    pins = (_pinned("aotriton", aotriton, words), _pinned("triton", triton, triton.text.split()))
    return snapshot.observed(pins=pins)


PYTORCH = Upstream("https://github.com/pytorch/pytorch", "pytorch", V_TAG, Version(2, 5), _extract)
