"""The tests of a target that `header` writes, and that `scan` takes as defined."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.headers.gates import Feature, RocmSpan
from gfxctl.target import SPIRV, Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version

_ARCHITECTURE_GROUP = re.compile(r"(gcn|[cr]dna)[\d.]*\+?")


def hardware_features(inquiry: Inquiry) -> list[Feature]:
    """Each hardware feature with the targets that certainly have it."""
    catalog = inquiry.catalog
    features = []
    for component in catalog.features():
        question = Question(component.name)
        targets = tuple(
            name
            for name in catalog.processors
            if name != SPIRV
            and inquiry.resolver.verdict(question, Target(name)).status == "supported"
        )
        features.append(Feature(component.name, component.summary, targets))
    refuse_clashes(inquiry, features)
    return features


def refuse_clashes(inquiry: Inquiry, features: Sequence[Feature]) -> None:
    seen: dict[str, Feature] = {}
    for feature in features:
        if (other := seen.setdefault(feature.macro, feature)) is feature:
            continue
        if other.name == feature.name:
            message = f"The header can have only one gate for {feature.name}."
            raise InputError("usage", message, "Give --for one version of it.")
        raise InputError(
            "bad-config",
            f"The features {other.name} and {feature.name} would both be {feature.macro}.",
            f"Rename one in {inquiry.inputs.config.path}.",
        )


def architectures(catalog: Catalog) -> list[Feature]:
    """A test for each group such as cdna3 or rdna3+.

    A group is a list to build for. A test also holds for the other processors of the same
    architectures, such as gfx940, and for a generic target that covers no other.
    """
    processors, found = catalog.processors, []
    for name, group in catalog.groups.items():
        if not _ARCHITECTURE_GROUP.fullmatch(name):
            continue
        own = {processors[target].architecture for target in group.targets} - {None}
        targets = []
        for target, processor in processors.items():
            covered = [processors[m] for m in processor.members if m in processors] or [processor]
            known = {each.architecture for each in covered} - {None}
            if target in group.targets or (processor.architecture and known and known <= own):
                targets.append(target)
        found.append(Feature(name, f"{group.summary}.", tuple(targets), "is"))
    return found


def lds_sizes(catalog: Catalog) -> dict[str, int]:
    """A generic target without a size of its own has that of its smallest member."""
    processors = catalog.processors
    sizes = {}
    for name, processor in processors.items():
        members = (processors.get(member) for member in processor.members)
        smallest = min(((each and each.lds_bytes) or 0 for each in members), default=0)
        if size := processor.lds_bytes or smallest:
            sizes[name] = size
    return sizes


def library_gate(catalog: Catalog, question: Question, versions: Versions) -> Feature:
    """Where a library is `supported`, at `versions` with each ROCm in turn.

    The code behind a gate runs in a build that exists, so its pair of versions is not in doubt.
    """
    points = _turning_points(catalog)
    resolvers = [
        Resolver(catalog, versions._replace(rocm=point, is_pair_built=True)) for point in points
    ]
    spans = defaultdict(list)
    for name in (name for name in catalog.processors if name != SPIRV):
        answers = [each.verdict(question, Target(name)).status == "supported" for each in resolvers]
        index = 0
        for is_supported, run in groupby(answers):
            start, index = index, index + len(list(run))
            if is_supported:
                spans[start, index].append(name)
    ends = [*points, None]
    found = tuple(
        RocmSpan(points[start], ends[end], tuple(names))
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
