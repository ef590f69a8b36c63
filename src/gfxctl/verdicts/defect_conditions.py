"""Whether one GPU, its machine and its software meet the conditions of a known defect."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from gfxctl.data.model import Defect
from gfxctl.version import Range, Version


class Setup(NamedTuple):
    """What is known of one GPU, its machine and its software. None is what was not read."""

    targets: tuple[str, ...] = ()  # the GPU's own, and the one that an override makes of it
    rocm: Version | None = None  # the one that is loaded
    is_distributions: bool = False  # that ROCm is a distribution's, which may have patched it
    version: Version | None = None  # the program's own
    kernel: Version | None = None
    dkms: Version | None = None  # the module of AMD's packaged driver
    knows_driver: bool = False  # so that without `dkms` the driver is the kernel's own
    mes_firmware: int | None = None
    properties: Collection[str] | None = None  # the names in the GPU's KFD node
    parameter: Callable[[str], str | None] = lambda _: None  # of the kernel, by its name
    variables: Mapping[str, str] | None = None


class Match(NamedTuple):
    holds: bool | None
    unread: tuple[str, ...] = ()  # what would settle it, such as "the kernel's version"
    seen: tuple[str, ...] = ()  # what of the machine speaks for it, such as "Linux 6.8.0"


def match(defect: Defect, setup: Setup) -> Match:
    """Whether a row holds. Its OS, and what it is about, are for `possible_defects`."""
    tests = [*_of_software(defect, setup), *_of_machine(defect, setup)]
    if any(holds is False for holds, _, _ in tests):
        return Match(False)
    unread = tuple(what for holds, what, _ in tests if holds is None)
    seen = tuple(fact for holds, _, fact in tests if holds and fact)
    return Match(None if unread else True, unread, seen)


_Test = tuple[bool | None, str, str]  # a condition's answer, what it asks for, and what was seen


def _of_software(defect: Defect, setup: Setup) -> Iterator[_Test]:
    if defect.targets:
        # The kernel and the firmware know of no override.
        targets = setup.targets[:1] if defect.depends_on else setup.targets
        answer = _agreed(each in defect.targets for each in targets)
        yield answer, "the override" if targets else "the GPU", ""
    if defect.rocm:
        yield _within(defect.rocm, setup.rocm), "ROCm's version", ""
        if setup.is_distributions and not defect.depends_on:
            yield None, "the distribution's patches", ""
    if defect.versions:
        yield _within(defect.versions, setup.version), "the program's version", ""
    if defect.unless_variable:
        name, _, value = defect.unless_variable.partition("=")
        yield None if setup.variables is None else setup.variables.get(name) != value, name, ""


def _of_machine(defect: Defect, setup: Setup) -> Iterator[_Test]:
    if defect.kernel:
        # AMD's packaged driver replaces the kernel's, with that of another release of Linux.
        answer = _within(defect.kernel, setup.kernel, setup.dkms)
        what = "amdgpu-dkms" if setup.kernel else "the kernel's version"
        yield answer, what, f"Linux {setup.kernel}" if setup.kernel else f"amdgpu {setup.dkms}"
    if defect.unless_property:
        lacks = None if setup.properties is None else defect.unless_property not in setup.properties
        yield lacks, "the kernel's patches", f"a driver without the fix ({defect.unless_property})"
    if defect.unless_parameter:
        name, _, value = defect.unless_parameter.partition("=")
        yield None if (now := setup.parameter(name)) is None else now != value, name, ""
    if defect.mes_firmware:
        mes, bad = setup.mes_firmware, [int(each, 16) for each in defect.mes_firmware]
        yield mes in bad if mes else None, "the MES firmware", f"MES firmware {mes or 0:#x}"
    if defect.driver:
        is_known = defect.dkms and (setup.dkms or setup.knows_driver)
        answer = bool(_within(defect.dkms, setup.dkms)) if is_known else None
        yield answer, "the driver", f"amdgpu-dkms {setup.dkms}"


def _within(ranges: tuple[Range, ...], *versions: Version | None) -> bool | None:
    return _agreed(any(span.holds(each) for span in ranges) for each in versions if each)


def _agreed(answers: Iterable[bool]) -> bool | None:
    """None if there is no answer, or if they differ."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None
