"""Whether a file has code for a device, by the HIP runtime's rules (hipamd/src/hip_fatbin.cpp).

For each bundle the runtime takes the device's own processor, else its generic target, else SPIR-V.
A setting that the code leaves out matches either; one that it states must equal the device's.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from gfxctl.binary.model import KERNEL_FOLDERS, Bundle, DeviceCode, ordered
from gfxctl.target import SPIRV, Target

# Every processor that is known, with its members if it is a generic target.
Members = Mapping[str, Collection[str]]
Extent = Literal["all", "some", "none", "unknown"]


@dataclass(frozen=True)
class Coverage:
    extent: Extent  # how many of the file's bundles have code for the device
    reason: str  # the rest of a sentence whose subject is the file
    # With "all": the device as it must be set, if the request left that open and the code does not.
    only_as: Target | None = None
    around: tuple[str, str] | None = None  # the reason before and after the device, if it names it
    bundles: int = 0  # how many have code for the device
    shadowed_by: str | None = None  # the kpack archive that keeps the runtime from the others
    is_most: bool = False  # with "some": a library that has the device in half its bundles or more
    need: str | None = None  # a few words, if the OS or the ROCm is the obstacle and not the target
    part: str | None = None  # the file that the reason is about, if it is not the one asked about

    @property
    def runs(self) -> bool | None:
        """Sound libraries build a few of their files for some targets only, so most will do."""
        return None if self.extent == "unknown" else self.extent == "all" or self.is_most


def about(extent: Extent, before: str, device: Target, after: str = "") -> Coverage:
    return Coverage(extent, f"{before} {device}{after}", around=(before, after))


def cannot_tell(code: DeviceCode) -> Coverage:
    return Coverage("unknown", code.note or "cannot be read")


def coverage(code: DeviceCode, device: Target, members: Members) -> Coverage:
    """A device that states no xnack is taken to have it off, as it is without HSA_XNACK=1."""
    if not code.bundles:
        return cannot_tell(code)
    states = [
        Target(device.processor, sramecc, xnack)
        for xnack, sramecc in product(_choices(device.xnack), _choices(device.sramecc))
    ]
    by_name = code.kind in KERNEL_FOLDERS
    answers = {
        state: [(_runs(bundle, state, members, by_name), n) for bundle, n in code.bundles.items()]
        for state in states
    }
    sure = {state: sum(n for runs, n in answers[state] if runs) for state in states}
    usual = [state for state in states if state.xnack == bool(device.xnack)]
    best = max(usual, key=sure.__getitem__)
    total = code.bundle_count
    # An unreadable part of a folder can only add targets; that of a file may lack them.
    if code.state == "unknown" and not (by_name and sure[best] == total):
        return cannot_tell(code)
    if sure[best] == total:
        only_as = _condition(device, best, sure, total)
        return Coverage("all", f"has code for {device}", only_as, bundles=total)
    if any(all(runs is not False for runs, _ in answers[state]) for state in usual):
        return about("unknown", "has generic code, which is not known to load on", device)
    return _less_than_all(code, device, sure[best])


def _less_than_all(code: DeviceCode, device: Target, count: int) -> Coverage:
    if code.kind == "data":
        return about("unknown", "has no code for", device, " among the code objects in its data")
    total = code.bundle_count
    if not count:
        near = ordered(held for held in code.held if held.processor == device.processor)
        only = f", only for {' and '.join(map(str, near))}" if near else ""
        return about("none", "has no code for", device, only)
    if code.kind == "tensile":
        some = about("some", "has only an index or only code objects for", device)
    else:
        some = about("some", "has code for", device, f" in only {count} of {total} bundles")
    is_most = code.kind not in KERNEL_FOLDERS and 2 * count >= total
    return replace(some, bundles=count, is_most=is_most)


def _choices(setting: bool | None) -> tuple[bool, ...]:
    return (False, True) if setting is None else (setting,)


def _runs(bundle: Bundle, device: Target, members: Members, by_name: bool) -> bool | None:
    """None where it turns on a generic target's membership that nobody has stated."""
    unsure = False
    for held in bundle:
        if held.processor == SPIRV:
            return True
        if held.sramecc not in (None, device.sramecc) or held.xnack not in (None, device.xnack):
            continue
        if held.processor == device.processor:
            return True
        if held.is_generic and not device.is_generic and device.processor != SPIRV:
            is_member = _is_member(device.processor, held.processor, members)
            if is_member and not by_name:  # kernel folders are asked for the device's own name
                return True
            unsure = unsure or is_member is not False
    if group := members.get(device.processor):
        each = (_runs(bundle, replace(device, processor=name), members, by_name) for name in group)
        return all(each)
    return None if unsure else False


def _is_member(processor: str, generic: str, members: Members) -> bool | None:
    """A processor that is known to be in one generic target is in no other."""
    if processor in members.get(generic, ()):
        return True
    is_placed = generic in members or any(processor in group for group in members.values())
    return False if processor in members and is_placed else None


def _condition(device: Target, best: Target, sure: dict[Target, int], total: int) -> Target | None:
    def matters(other: Target) -> bool:
        return sure.get(other, total) != total

    sramecc = best.sramecc if matters(replace(best, sramecc=not best.sramecc)) else device.sramecc
    xnack = best.xnack if matters(replace(best, xnack=not best.xnack)) else device.xnack
    needed = Target(device.processor, sramecc, xnack)
    return needed if needed != device else None
