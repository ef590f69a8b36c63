"""One question at every release of the project that decides it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE, Os
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions, rocm_for
from gfxctl.version import Version


class Step(NamedTuple):
    """How to ask at one release."""

    line: str  # "amd" for AMD's branches of PyTorch
    question: Question
    resolver: Resolver


def releases_in_order(catalog: Catalog, axis: str) -> list[Version]:
    """The main line, oldest first, and then AMD's branches."""
    return sorted(catalog.releases(axis).names, key=lambda each: (each.line, each))


def rocm_to_ask_at(catalog: Catalog, pytorch: Version, os: Os) -> Version:
    return rocm_for(catalog, pytorch, os) or catalog.releases("rocm").newest


def steps(
    catalog: Catalog, usual: Resolver, question: Question, os: Callable[[], Os]
) -> Iterator[Step]:
    """`usual` answers where neither ROCm's nor PyTorch's release varies."""
    axis = usual.axis(question)
    if axis == HARDWARE or question.version:
        yield Step("", question, usual)
        return
    for version in releases_in_order(catalog, axis):
        if axis == "rocm":
            yield Step("", question, usual.at(Versions(version, os=os())))
        elif axis == "pytorch":
            rocm = rocm_to_ask_at(catalog, version, os())
            yield Step(version.line, question, usual.at(Versions(rocm, version, os=os())))
        else:
            yield Step("", question._replace(version=version), usual)
