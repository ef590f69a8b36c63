"""Which rows of the table of defects hold for a component at some versions."""

from collections.abc import Callable, Collection

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Component, Defect, KnownDefect, Os
from gfxctl.version import Range, Version


def defects_of(
    catalog: Catalog,
    component: Component,
    version: Version | None,
    rocm: Callable[[], Version],
    os: Os,
) -> dict[KnownDefect, tuple[str, ...]]:
    """Each defect with its targets, where none means all. `rocm` is called only if needed."""
    found = {}
    for defect in catalog.defects if version and not catalog.is_added(component) else ():
        if component.name not in defect.components or os not in defect.oses:
            continue
        own = next((each for each in defect.versions or [Range()] if each.holds(version)), None)
        under = next((each for each in defect.rocm if each.holds(rocm())), None)
        if own and (under or not defect.rocm):
            start, end = (each and str(each) for each in (own if defect.versions else under or own))
            facts = defect.stops_use, defect.sources, defect.depends_on
            known = KnownDefect(defect.problem, defect.workaround, start, end, *facts)
            found[known] = _with_relatives(catalog, defect.targets)
    return found


def possible_defects(
    catalog: Catalog, about: Collection[str], targets: Collection[str], os: Os, rocm: Version | None
) -> list[Defect]:
    """The rows on these components and programs that the GPUs, the OS and the ROCm leave open.

    An unknown ROCm rules out none. defect_conditions.py checks the kernel, firmware and driver.
    """
    return [
        each
        for each in catalog.defects
        if os in each.oses and {*each.components, each.program}.intersection(about)
        if not each.targets or set(each.targets).intersection(targets)
        if not (rocm and each.rocm) or any(span.holds(rocm) for span in each.rocm)
    ]


def _with_relatives(catalog: Catalog, names: tuple[str, ...]) -> tuple[str, ...]:
    """A generic target has the defects of its members, and a variant those of its base."""
    others = (each for each in catalog.processors.values() if each.members or each.variant_of)
    return (*names, *(p.name for p in others if {*p.members, p.variant_of}.intersection(names)))
