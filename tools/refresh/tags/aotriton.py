"""AOTriton: what it can build, builds by default, recognises at run time, and flags."""

import re

from gfxctl.data.model import Status
from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, by_status
from tools.refresh.tags.repository import File, Snapshot
from tools.refresh.tags.syntax import C_COMMENT, cmake_list, python_strings, targets
from tools.refresh.tags.upstream import Upstream

_GPUS = "AOTRITON_SUPPORTED_GPUS"
_FLAGS_SINCE = {
    "isArchExperimentallySupported": Version(0, 9),
    "isArchTechPreview": None,  # Comes and goes with unreleased hardware.
}
# Special builds and tech previews are numbered apart from the releases: 0.11.52b, 0.12.50tp.
_FIRST_SIDE_PATCH = 50
_COMPARISON = re.compile(
    r"\w+ == (?:GPU_ARCH_AMD_GFX(\w+)|CAT32\(GpuVendor::kAMD, 0x([0-9a-fA-F]+)\))"
)


def _built(cmake: File, python: File) -> tuple[set[str], set[str]]:
    """The targets that the build can make, and those that it makes by default."""
    gpus = python_strings(python, _GPUS)
    if isinstance(gpus, dict):  # Up to 0.9, by product name: "MI200": "GPU_ARCH_AMD_GFX90A".
        by_name = {name: each.removeprefix("GPU_ARCH_AMD_").lower() for name, each in gpus.items()}
        possible = list(by_name.values())
        default = [by_name.get(name, name) for name in cmake_list(cmake, "TARGET_GPUS")]
    else:
        possible = [each.partition("_mod")[0] for each in gpus]
        default = cmake_list(cmake, "AOTRITON_TARGET_ARCH")
    return targets(python, _GPUS, possible), targets(cmake, "its default list", default)


def _recognised(file: File, code: str) -> set[str]:
    table = re.search(r"::string_to_\w+ = \{(.*?)\};", code)
    if table is None or "#" in table[1]:
        raise file.unrecognised("has no plain table from target names to GPUs")
    return targets(file, "its table of GPUs", re.findall(r'"([^":]*)[^"]*"', table[1]))


def _flagged(file: File, code: str, version: Version) -> set[str]:
    bodies = dict(re.findall(r"\bbool (isArch\w+) ?\([^)]*\) ?\{(.*?)\}", code))
    if new := sorted(bodies.keys() - _FLAGS_SINCE.keys()):
        raise file.unrecognised(f"has a new tier of support, {new[0]}")
    flagged: set[str] = set()
    for function, since in _FLAGS_SINCE.items():
        if function not in bodies:
            if function in code or (since and version >= since):
                raise file.unrecognised(f"has no plain definition of {function}")
            continue
        result = bodies[function].partition("return")[2]
        rest = _COMPARISON.sub("", result).replace("||", "").strip("(); ")
        if not result or rest not in ("", "false"):
            raise file.unrecognised(f"has a {function} that is not a list of comparisons")
        if not rest:
            names = (f"gfx{old or new}".lower() for old, new in _COMPARISON.findall(result))
            flagged |= targets(file, function, names)
    return flagged


def _extract(snapshot: Snapshot) -> Observed:
    cmake = snapshot.file("CMakeLists.txt")
    runtime = snapshot.file("v3src/util.cc", "v2src/util.cc")
    python = snapshot.file(*(f"{each}python/gpu_targets.py" for each in ("", "v3", "v2")))
    possible, default = _built(cmake, python)
    is_side = "tp" in snapshot.tag or snapshot.version.patch >= _FIRST_SIDE_PATCH
    if is_side:  # It is made for its default targets, although its tables still name the rest.
        possible &= default
    code = " ".join(C_COMMENT.sub(" ", runtime.text).split())
    stable = default - _flagged(runtime, code, snapshot.version)
    statuses: dict[str, Status] = {
        name: "supported" if name in stable else "experimental"
        for name in possible & _recognised(runtime, code)
    }
    listing = Listing(
        "components/aotriton",
        "AOTriton's list of targets",
        "cited",
        (cmake.url, runtime.url, python.url),
        **by_status(statuses),
        others="unsupported",
        complete=True,
    )
    return snapshot.observed(listing, release=snapshot.tag, is_side=is_side)


AOTRITON = Upstream(
    "https://github.com/ROCm/aotriton",
    "aotriton",
    r"\d+\.\d+(\.\d+)?(b|tp\d*)?",
    Version(0, 2),
    _extract,
)
