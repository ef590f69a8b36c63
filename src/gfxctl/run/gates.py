"""A library's targets over all ROCm versions, for a gate in code."""

from collections import defaultdict
from itertools import groupby

from gfxctl.data.catalog import Catalog
from gfxctl.source.headers.gates import Feature, Span
from gfxctl.target import SPIRV, Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version


def library_gate(catalog: Catalog, question: Question, versions: Versions) -> Feature:
    """Where it is `supported`, at `versions` with each ROCm in turn.

    The code behind a gate runs in a build that exists, so its pair of versions is not in doubt.
    """
    points = _turning_points(catalog)
    resolvers = [
        Resolver(catalog, versions._replace(rocm=point, is_pair_built=True)) for point in points
    ]
    spans = defaultdict(list)
    for name in catalog.processors.keys() - {SPIRV}:
        answers = [each.verdict(question, Target(name)).status == "supported" for each in resolvers]
        index = 0
        for is_supported, run in groupby(answers):
            start, index = index, index + len(list(run))
            if is_supported:
                spans[start, index].append(name)
    ends = [*points, None]
    found = tuple(
        Span(points[start], ends[end], tuple(name for name in catalog.processors if name in names))
        for (start, end), names in sorted(spans.items())
    )
    component = catalog.component(question.name)
    summary = component.summary
    if component.axis == "pytorch" and versions.pytorch:
        summary += f" As in {catalog.releases('pytorch').label(versions.pytorch)}."
    elif question.version:
        summary += f" As in {catalog.releases(component.axis).label(question.version)}."
    return Feature(question.name, summary, (), spans=found)


def _turning_points(catalog: Catalog) -> list[Version]:
    """The versions at which an answer can change: the releases, and where a gap may begin."""
    releases = catalog.releases("rocm")
    series = {*(each.series for each in releases.names), *releases.nightlies}
    points = {Version(major, minor + step) for major, minor in series for step in (0, 1)}
    for each in releases.names:
        points |= {each, Version(each.major, each.minor, each.patch + 1)}
    return sorted(points)
