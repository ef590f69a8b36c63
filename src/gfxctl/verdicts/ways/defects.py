"""The known defects that a program meets when it goes through ROCm, as sentences."""

from gfxctl.data.model import PACKAGES, Defect, Os, Sources
from gfxctl.verdicts.defects import possible_defects
from gfxctl.verdicts.ways.choosing import Route, Router
from gfxctl.version import Range
from gfxctl.wording import joined


def known_defects(router: Router, chosen: Route, other: Route | None, os: Os) -> dict[str, Sources]:
    """The defects of the route through ROCm, or of the newest ROCm if there is no such route.

    A defect that names no GPU counts only on the chosen route, and if its ROCm is known.
    """
    catalog, about, version = router.catalog, {router.program.id, PACKAGES}, router.version
    route = chosen if chosen.way.backend == "rocm" else other
    rocm = route.rocm if route else catalog.releases("rocm").newest
    if chosen.build and (build := chosen.build.build):
        about.add(catalog.package(router.facts.package).file.component)
        version = build.version
    names = [each.processor for each in chosen.targets]
    return {
        _told(each, with_releases=rocm is None): each.sources
        for each in possible_defects(catalog, about, names, os, rocm)
        if not each.versions or (version and any(span.holds(version) for span in each.versions))
        if each.targets or (route is chosen and rocm)
    }


def _told(defect: Defect, *, with_releases: bool) -> str:
    releases = joined([_span(each) for each in defect.rocm if with_releases], "or")
    return f"Known defect with {f'ROCm {releases}'.strip()}: {defect.problem} {defect.workaround}"


def _span(span: Range) -> str:
    start, end = (each and str(each).removesuffix(".0") for each in span)
    return " and ".join(filter(None, (start and f"from {start}", end and f"before {end}")))
