"""Which targets a package has code for, as audit judges it, and the lists that follow from that.

`Found` is what an observed file keeps of a package. A key is a part: a library's own code, as in
`rocblas`, or its Tensile folder, as in `rocblas/library`. Two more keys may stand beside a part's:
`PART partly` has the targets with too little code to run, and `PART unsure` those that audit cannot
judge.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from gfxctl.binary.matching import Members, coverage
from gfxctl.binary.model import DeviceCode
from gfxctl.data.model import Texts
from gfxctl.target import SPIRV, Target
from tools.refresh.observed import in_order

Found = Mapping[str, Texts]
_PARTLY, _UNSURE, _TENSILE = " partly", " unsure", "/library"


class Library(NamedTuple):
    title: str
    files: str  # a pattern of its files' names, without "lib" and the ending
    packages: str  # a pattern of the names that AMD and Debian give its package
    needs_code: bool = True  # False if it compiles kernels at run time, so that absence is no no
    is_patchy: bool = False  # each of its kernels is for a few targets, so any code counts


# rocPRIM and rocWMMA are headers, and hipBLAS has no kernels, so no package can speak for them.
LIBRARIES = {
    "rocblas": Library("rocBLAS", "rocblas", r"rocblas|librocblas\d+"),
    "hipblaslt": Library("hipBLASLt", "hipblaslt", r"hipblaslt|libhipblaslt\d+"),
    "hipsparselt": Library("hipSPARSELt", "hipsparselt", r"hipsparselt|libhipsparselt\d+"),
    "rccl": Library("RCCL", "rccl", r"rccl|librccl\d+"),
    "rocsolver": Library("rocSOLVER", "rocsolver", r"rocsolver|librocsolver\d+"),
    "rocsparse": Library("rocSPARSE", "rocsparse", r"rocsparse|librocsparse\d+"),
    "rocrand": Library("rocRAND", "rocrand", r"rocrand|librocrand\d+"),
    "rocfft": Library("rocFFT", "rocfft", r"rocfft|librocfft\d+", needs_code=False),
    "miopen": Library(
        "MIOpen", "miopen", r"miopen-hip|libmiopen\d+", needs_code=False, is_patchy=True
    ),
    "rocm-ck": Library(
        "Composable Kernel",
        r"device_(?:\w+_)?operations",
        "composablekernel-dev|libcomposable-kernel-dev",
        is_patchy=True,
    ),
}


def library_of(path: str) -> str | None:
    """rocblas for lib/librocblas.so.5.2 or bin\\rocblas.dll."""
    name = re.split(r"[/\\]", path)[-1].lower()
    for key, library in LIBRARIES.items():
        if re.fullmatch(rf"(?:lib)?{library.files}\.(?:so(?:\.\d+)*|dll|a)", name):
            return key
    return None


def _library_parts(files: Iterable[DeviceCode]) -> Iterator[tuple[str, DeviceCode]]:
    # A library's bundle may be spread over several archives, such as one for each xnack setting.
    packed: dict[str, dict[object, frozenset[Target]]] = defaultdict(dict)
    for code in files:
        if code.kind == "kpack":
            for path, bundles in code.contents.items():
                if key := library_of(path):
                    for index, bundle in bundles.items():
                        packed[key][path, index] = bundle.union(packed[key].get((path, index), ()))
        elif code.kind == "tensile":
            owners = (re.sub(r"^lib|[-.\d]+$", "", each) for each in code.member.split("/")[::-1])
            if key := next((each for each in owners if each in LIBRARIES), None):
                yield key + _TENSILE, code
        elif code.kind == "host" and code.bundles and (key := library_of(code.name)):
            yield key, code
    for key, held in packed.items():
        yield key, DeviceCode("host", Counter(held.values()))


def in_libraries(files: Iterable[DeviceCode], members: Members) -> Found:
    """The parts of ROCm's libraries that are among these files."""
    parts = defaultdict(list)
    for key, code in _library_parts(files):
        parts[key].append(code)
    return {k: v for key in sorted(parts) for k, v in judged(key, parts[key], members).items()}


def judged(part: str, files: list[DeviceCode], members: Members) -> Found:
    """A part that is made of these files, each of which must have code for a target."""
    named = {each.processor for code in files for bundle in code.bundles for each in bundle}

    def standing(name: str) -> str:
        answers = {
            None if code.lacks_code else coverage(code, Target(name), members).runs
            for code in files
        }
        return _PARTLY if False in answers else _UNSURE if None in answers else ""

    # A generic target in some bundles, and a member in the others, is code for that member.
    named.update(*(members.get(name, ()) for name in named if standing(name)))
    groups: dict[str, list[str]] = {part: []}
    for name in in_order(named):
        groups.setdefault(part + standing(name), []).append(name)
    return {key: tuple(names) for key, names in sorted(groups.items())}


def parts_of(library: str, packages: Collection[Found]) -> list[str]:
    """The parts that a release's packages have of a library, or none if they say nothing of it.

    A library that none has may have moved. A part that serves no target at all is in a form that
    audit does not know. Neither is a no for every GPU.
    """
    held = {key for found in packages for key, names in found.items() if names}
    keys = {key for found in packages for key in found}
    parts = [part for part in (library, library + _TENSILE) if part in keys]
    return parts if LIBRARIES[library].is_patchy or held >= set(parts) else []


def standing(
    target: str, parts: list[str], found: Found, members: Members
) -> Literal["supported", "unknown"] | None:
    """None where the code is absent. `parts` are those that the library has in this release."""

    def has(part: str, *extents: str) -> bool:
        held = [name for extent in extents for name in found.get(part + extent, ())]
        return target in held or any(target in members.get(name, ()) for name in held)

    if parts[0] in LIBRARIES and LIBRARIES[parts[0]].is_patchy:
        return "supported" if has(parts[0], "", _PARTLY) else None
    if all(has(part, "") for part in parts):
        return "supported"
    # The last part has the kernels that do the work. Without the rest, some calls may still run.
    return "unknown" if has(parts[-1], "", _UNSURE) else None


def lists_of(parts: list[str], found: Found, members: Members) -> dict[str, Any]:
    """The arguments of a Listing, for a package that holds the code for all of its targets."""
    named = {name for key in found if key.split()[0] in parts for name in found[key]}
    answers = {name: standing(name, parts, found, members) for name in named - {SPIRV}}
    return listed(answers, is_closed=SPIRV not in named, library=LIBRARIES.get(parts[0]))


def listed(
    answers: Mapping[str, str | None], is_closed: bool = True, library: Library | None = None
) -> dict[str, Any]:
    supported = in_order(name for name in answers if answers[name] == "supported")
    if not is_closed or (library and not library.needs_code):
        return {"supported": supported}
    unknown = in_order(name for name in answers if answers[name] == "unknown")
    # A GPU that the data has not met may belong to a generic target.
    is_whole = not any(Target(name).is_generic for name in supported + unknown)
    return {
        "supported": supported,
        "unknown": unknown,
        "others": "unsupported",
        "complete": is_whole,
    }
