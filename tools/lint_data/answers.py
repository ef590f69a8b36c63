"""What must hold of the answers that the files give together, at the written releases."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import COMPILER, HARDWARE, OSES
from gfxctl.target import Target
from gfxctl.verdicts.lookup import Lookup
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version
from tools.lint_data.releases import released
from tools.lint_data.targets import MATRIX_FEATURES, described, with_feature

_MATRIX_LIBRARIES = ("hipblaslt", "hipsparselt", "rocwmma")
# AMD releases these for every GPU that it supports.
_FOR_EVERY_OFFICIAL_GPU = (
    "rocblas",
    "miopen",
    "rocfft",
    "rocrand",
    "rocsolver",
    "rocsparse",
    "rocprim",
)
# A gate of PyTorch's, and the one that must be open before it.
_GATES = (
    ("pytorch-hipblaslt-default", "pytorch-hipblaslt"),
    ("pytorch-fp8-gemm", "pytorch-hipblaslt"),
    ("pytorch-mx-gemm", "pytorch-fp8-gemm"),
)
# These have data for every release on their axis. Others may leave a release unknown.
_WITHOUT_GAPS = (COMPILER, "official", "rocblas", "hipblaslt", "aotriton", "aiter", "vllm")


def _having(catalog: Catalog, name: str, version: Version, rocm: Version) -> set[str]:
    """The plain processors that a component supports, with all that it requires of ROCm."""
    compiler = partial(Resolver(catalog, Versions(rocm)).lookup, Question(COMPILER))
    lookup = Lookup(catalog, catalog.component(name), version, lambda: rocm, "linux", compiler)
    plain = (each.name for each in described(catalog).values() if not each.members)
    found = {target for target in plain if lookup.claim(target).status == "supported"}
    for required in map(catalog.component, lookup.requires):
        if required.axis == HARDWARE:
            found &= with_feature(catalog, required.name)
        elif required.axis in ("rocm", "pytorch"):
            at = rocm if required.axis == "rocm" else version
            found &= _having(catalog, required.name, at, rocm)
    return found


def check(catalog: Catalog) -> Iterator[str]:
    yield from _gaps(catalog)
    yield from _official(catalog)
    releases = released(catalog, "rocm")
    capable = set().union(*(with_feature(catalog, each) for each in MATRIX_FEATURES))
    for rocm in releases:
        everything = set(catalog.all_targets(rocm).targets)
        for name in sorted(_having(catalog, "official", rocm, rocm) - everything):
            yield f"all: lacks {name}, which is official in ROCm {rocm}"
        for name in sorted(everything - _having(catalog, COMPILER, rocm, rocm)):
            yield f"all: holds {name}, which ROCm {rocm} cannot compile for"
        for library in _MATRIX_LIBRARIES:
            for name in sorted(_having(catalog, library, rocm, rocm) - capable):
                yield f"{library}: {name} has no matrix instructions"
    for pytorch in catalog.releases("pytorch").names:
        for rocm in {each.series: each for each in releases}.values():
            having = {n: _having(catalog, n, pytorch, rocm) for n in set().union(*_GATES)}
            for gate, base in _GATES:
                for name in sorted(having[gate] - having[base]):
                    yield f"{gate}: {name} lacks {base} in PyTorch {pytorch} with ROCm {rocm}"


def _official(catalog: Catalog) -> Iterator[str]:
    """An official product has an official target, which has the common libraries, defects aside."""
    products = catalog.by_product("official")
    for rocm, os in product(released(catalog, "rocm"), OSES):
        at = f"ROCm {rocm} on {os}"
        resolver = Resolver(catalog, Versions(rocm, os=os))
        spans = [s for s in products if os in s.oses]
        listed = next((s.supported for s in spans if s.versions.holds(rocm)), ())
        for target, names in catalog.products.items():
            if resolver.verdict(Question("official"), Target(target)).status != "supported":
                for name in (each for each in names if each in listed):
                    yield f"official: lists {name} but not {target}, so it is not official in {at}"
                continue
            for library in _FOR_EVERY_OFFICIAL_GPU:
                if (library, os) == ("miopen", "windows"):  # the HIP SDK has none
                    continue
                claim = resolver.claim(Question(library), Target(target))
                is_broken = claim.status == "experimental" and any(
                    each.stops_use_everywhere for each in claim.defects
                )
                if claim.status != "supported" and not is_broken:
                    yield f"{library}: lacks {target}, which is official in {at}"


def _gaps(catalog: Catalog) -> Iterator[str]:
    """A release may be newer than all that was checked, but none before that is left out."""
    for component in catalog.components():
        if component.name in _WITHOUT_GAPS or component.axis == "pytorch":
            ranges = [span.versions for span in component.spans_on("linux") if span.others]
            releases = catalog.releases(component.axis)
            for release in releases.names:
                stand_in = releases.stand_in(release, ranges)
                if not any(each.holds(stand_in) for each in ranges):
                    yield f"{component.name}: no span holds {releases.label(release)}"
