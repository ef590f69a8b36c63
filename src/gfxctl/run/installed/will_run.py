"""Whether this code runs on that GPU with that ROCm. Every command that asks, asks `will_run`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache

from gfxctl.binary.matching import Coverage, about, coverage
from gfxctl.binary.model import Bundle, DeviceCode, FirstArchive, holding
from gfxctl.data.catalog import Catalog
from gfxctl.data.loading import load_abilities
from gfxctl.data.model import COMPILER
from gfxctl.data.references import version_of
from gfxctl.data.rows import pairs
from gfxctl.run.installed.runtime import Runtime
from gfxctl.target import SPIRV, Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version
from gfxctl.wording import joined, quoted

NEXT_ARCHIVE = "next-archive"
_WORDS = {
    "generic": "generic code",
    "spirv": "SPIR-V",
    "compressed": "compressed bundles of version {}",
    "object": "code objects of version {}",
}


def will_run(code: DeviceCode, device: Target, runtime: Runtime, catalog: Catalog) -> Coverage:
    """What is not known of the runtime is taken to be no obstacle. An image brings its own."""
    if code.rocm:
        own = code.rocm
        runtime = Runtime(own.version, runtime.os, own.is_debian, major=own.major)
    answer = _one_file(code, device, runtime, catalog)
    if answer.runs is not False:
        for part in (each for each in code.requires if each.may_concern(device)):
            other = _one_file(part, device, runtime, catalog)
            if _rank(other) < _rank(answer):
                answer = replace(other, part=part.path)
    for rival in code.rivals:
        other = will_run(rival, device, runtime, catalog)
        if _rank(other) > _rank(answer):
            answer = replace(other, part=other.part or rival.path)
    return answer


def _rank(answer: Coverage) -> tuple[int, bool]:
    return (False, None, True).index(answer.runs), answer.extent == "all"


def built_for(targets: Iterable[Target]) -> DeviceCode:
    """The code that a build for these targets makes."""
    return holding("host", [frozenset(targets)])


def _one_file(code: DeviceCode, device: Target, runtime: Runtime, catalog: Catalog) -> Coverage:
    need = _unmet_need(code, runtime, catalog)
    if need and need.extent == "none":
        return need
    if code.archive_missing and runtime.is_whole:
        return Coverage("none", f"{code.note}, so no package of device code is installed")
    answer = as_loaded(_with_borrowed(code, device, runtime), device, runtime, catalog)
    if not answer.bundles:
        return answer
    known = catalog.shipped_processors.get(device.processor)
    if known and not known.members and runtime.rules.lacks(device.processor):
        after = f", but the runtime of ROCm {runtime.rocm} does not know that GPU"
        return replace(about("none", "has code for", device, after), need="needs a newer ROCm")
    # A kernel file's name is not enough for a yes.
    if answer.extent == "all" and code.lacks_code:
        return about("unknown", "has an index for", device, ", but no code objects at all")
    if answer.extent == "all" and device.processor in code.named_only:
        return about("unknown", "has files that are named for", device, " but hold no GPU code")
    return need or answer


def _unmet_need(code: DeviceCode, runtime: Runtime, catalog: Catalog) -> Coverage | None:
    """What keeps the file itself from being loaded, whatever the GPU."""
    if code.os and runtime.os and (code.os == "windows") != (runtime.os == "windows"):
        title = code.os.capitalize()
        return Coverage("none", f"is for {title} only", need=f"{title} only")
    if code.hip is None or code.hip == runtime.major or not (runtime.rocm or runtime.major):
        return None
    is_met = _can(f"hip-{code.hip}", runtime.rocm, catalog) if not runtime.major else False
    if is_met:
        return None
    has = f"ROCm {runtime.rocm}" if runtime.rocm else f"HIP {runtime.major}"
    reason = f"needs ROCm {code.hip} ({code.hip_library}), and is to run with {has}"
    # On Windows the display driver installs HIP runtimes too.
    is_open = is_met is None or code.hip in runtime.other_majors or code.os == "windows"
    return Coverage("unknown" if is_open else "none", reason, need=f"needs ROCm {code.hip}")


def _can(name: str, rocm: Version | None, catalog: Catalog) -> bool | None:
    ability = load_abilities(catalog).get(name)
    return ability.at(rocm) if ability and rocm else None


@cache
def _borrowed() -> dict[str, str]:
    return dict(pairs("debian.txt"))


def _with_borrowed(code: DeviceCode, device: Target, runtime: Runtime) -> DeviceCode:
    """The code as Debian's patched ROCm sees it, which takes some targets' for the device's own."""
    rocm = runtime.rocm if runtime.is_debian else None
    if rocm is None or rocm.series != version_of("debian-patches").series:
        return code
    words = _borrowed().get(device.processor, "").split()
    others = {each.lstrip("*") for each in words if code.kind != "tensile" or each[0] == "*"}
    own = {t: replace(t, processor=device.processor) for t in code.held if t.processor in others}
    return _with_bundles(code, lambda bundle: (*bundle, *(own.get(t, t) for t in bundle)))


def as_loaded(code: DeviceCode, device: Target, runtime: Runtime, catalog: Catalog) -> Coverage:
    """The file's code for the device, without what the release's loader cannot read."""
    answer = coverage(code, device, catalog.members)
    if answer.bundles and runtime.rocm:
        answer = _at_release(code, device, runtime, catalog, answer)
    first = _first_archive(code, device)
    if first and first.bundles < answer.bundles:
        return _shadowed(answer, device, first, runtime.rocm, catalog)
    return answer


def _features(code: DeviceCode, device: Target, catalog: Catalog) -> dict[str, str]:
    """The file's targets and formats that not every release loads, and the ability each takes."""
    held = {target.processor for target in code.held}
    needs = {name: "generic" for name in held if device.processor in catalog.members.get(name, ())}
    if SPIRV in held and device.processor != SPIRV:
        needs[SPIRV] = "spirv"
    return needs | {name: name for name in code.formats}


def _without(code: DeviceCode, features: Collection[str]) -> DeviceCode:
    """A bundle loses the targets among these, and everything if the file's format is among them."""
    is_readable = code.formats.isdisjoint(features)
    return _with_bundles(
        code, lambda bundle: (t for t in bundle if is_readable and t.processor not in features)
    )


def _with_bundles(code: DeviceCode, change: Callable[[Bundle], Iterable[Target]]) -> DeviceCode:
    bundles: Counter[Bundle] = Counter()
    for bundle, count in code.bundles.items():
        bundles[frozenset(change(bundle))] += count
    return replace(code, bundles=bundles)


def _at_release(
    code: DeviceCode, device: Target, runtime: Runtime, catalog: Catalog, answer: Coverage
) -> Coverage:
    rocm, abilities = runtime.rocm, load_abilities(catalog)
    needs, can = _features(code, device, catalog), {}
    for name, need in needs.items():
        # HIP picks from a bundle by its own table of members, which has had gaps.
        rules = [name, need] if code.is_bare else [f"{name}-on-{device.processor}", name, need]
        can[name] = _can(next((each for each in rules if each in abilities), need), rocm, catalog)
    if can.get(SPIRV) and not _compiles_spirv(device, runtime, catalog):
        can[SPIRV] = False
    if not (lacking := [name for name in can if not can[name]]):
        return answer
    refused = [name for name in can if can[name] is False]
    sure = coverage(_without(code, lacking), device, catalog.members)
    if sure.bundles == answer.bundles:
        return sure
    is_known = coverage(_without(code, refused), device, catalog.members).bundles == sure.bundles
    obstacles = [needs[name] for name in (refused if is_known else lacking)]
    return _limited(sure, device, runtime, obstacles, is_known)


def _limited(
    sure: Coverage, device: Target, runtime: Runtime, obstacles: Iterable[str], is_known: bool
) -> Coverage:
    """`sure`, with the reason why the release does not load the rest of the device's code."""
    parts = (name.partition("-") for name in obstacles)
    what = joined(sorted({_WORDS[kind].format(number) for kind, _, number in parts}), "or")
    verb = "cannot load" if is_known else "is not known to load"
    where = " in some bundles" if sure.bundles else ""
    whose = "Debian's " if runtime.is_debian else ""
    after = f"{where} only as {what}, which {whose}ROCm {runtime.rocm} {verb}"
    found = about(sure.extent if is_known else "unknown", "has code for", device, after)
    return replace(found, bundles=sure.bundles, is_most=sure.is_most, need="needs another ROCm")


def _compiles_spirv(device: Target, runtime: Runtime, catalog: Catalog) -> bool:
    """SPIR-V is compiled as it is loaded. Debian's build cannot load it."""
    if runtime.is_debian:
        return False
    assert runtime.rocm is not None
    resolver = Resolver(catalog, Versions(runtime.rocm, os=runtime.os or "linux"))
    return resolver.verdict(Question(COMPILER), Target(device.processor)).status != "unsupported"


def _shadowed(
    answer: Coverage, device: Target, first: FirstArchive, rocm: Version | None, catalog: Catalog
) -> Coverage:
    """Recent releases differ, so without a release there is no telling."""
    if goes_on := _can(NEXT_ARCHIVE, rocm, catalog):
        return answer
    who = f"ROCm {rocm}" if rocm else "the runtime, depending on its release,"
    after = (
        f", but {who} {'may open' if goes_on is None else 'opens'} only {quoted(first.name)}, "
        f"which has {first.bundles} of its {answer.bundles} bundles"
    )
    found = about("unknown" if goes_on is None else "none", "has code for", device, after)
    return replace(found, shadowed_by=first.name)


def _first_archive(code: DeviceCode, device: Target) -> FirstArchive | None:
    """The loader drops settings from the right until an archive lists the ID: isa_target_match.h.

    Where the device does not say, xnack is off and sramecc on, as Instinct cards come.
    """
    for sramecc in (device.sramecc is not False, None):
        for xnack in (bool(device.xnack), None):
            if first := code.first_archives.get(Target(device.processor, sramecc, xnack)):
                return first
    return None
