"""The features, architectures and LDS sizes that the header defines, and scan takes as defined."""

import re
from collections.abc import Sequence

from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.headers.gates import Feature
from gfxctl.target import SPIRV, Target
from gfxctl.verdicts.questions import Question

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
