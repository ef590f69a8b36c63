"""The `__shared__` arrays of a function, and whether the optimizer certainly keeps them."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from gfxctl.source.checks.constants import Binding, Constants, NameScope
from gfxctl.source.checks.recording import Recorder
from gfxctl.source.preprocessor.state import groups_of
from gfxctl.source.syntax.brackets import Brackets
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.flow import LIVE, SHARED, Site
from gfxctl.source.syntax.tokens import is_name

_ATTRIBUTES = {"__attribute__", "__align__", "alignas"}
_DROPPED = "the compiler drops an array that is not really used"
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "|="}


class Array(NamedTuple):
    site: Site
    name: str
    size: int  # at least so many bytes
    is_exact: bool
    is_kept: bool


def check(recorder: Recorder, sites: list[Site], builds: int) -> None:
    """Add up one function's arrays, and in a template add them up again for each instance."""
    function = sites[0].function
    for group in groups_of(builds):
        constants, scope = Constants(recorder.outlines, group), NameScope(function.flow)
        found = [array for site in sites for array in arrays(site, constants, scope)]
        may_grow = _may_grow(found, constants)
        recorder.depends_on_unit |= constants.looked_outside
        too_large = 0
        for site, construct in _totals(found):
            too_large |= recorder.uses.faulty(construct)
            recorder.report(site, construct, group.builds)
        if not may_grow:
            continue
        for own, instance, constants in recorder.instances(function, group.builds & ~too_large):
            found = [each for site in sites for each in arrays(site, constants, instance.scope)]
            for site, construct in _totals(found)[:1]:
                too_large |= recorder.report_instance(
                    site, construct, own.builds & ~too_large, instance
                )


def arrays(site: Site, constants: Constants, scope: NameScope) -> list[Array]:
    """Those that this declaration makes."""
    code = site.function.flow
    texts, index = code.texts, code.back_to(site.index)
    found, words = [], list[str]()
    while texts[index] not in (";", "}", "", "extern", "="):
        text, index = texts[index], code.after(index)
        if text in _ATTRIBUTES:
            index = code.after(index)
        elif is_name(text) and texts[index] == "[":
            lengths = []
            while texts[index] == "[":
                lengths.append(constants.value(texts[index + 1 : code.closing[index]], scope))
                index = code.after(index)
            element = constants.size(words, scope)
            size = math.prod(length or 0 for length in lengths) * (element or 1)
            is_kept = size > 0 and _is_kept(code, text, index, site.function.end)
            found.append(Array(site, text, size, bool(size and element), is_kept))
        elif text not in (",", SHARED):
            words.append(text)
    return found


def _may_grow(found: list[Array], constants: Constants) -> bool:
    """Whether a template's arguments would tell more, which takes reading its callers."""
    for site in {array.site for array in found if not array.is_exact}:
        scope = NameScope(site.function.flow)
        any_values = dict.fromkeys(site.function.own_parameters, Binding(scope, ["4096"]))
        if any_values and any(
            each.size for each in arrays(site, constants, scope._replace(arguments=any_values))
        ):
            return True
    return False


def _totals(found: list[Array]) -> list[tuple[Site, Construct]]:
    """The arrays that are certainly there add up. Any other must be too large by itself."""
    sure = [array for array in found if array.is_kept and array.site.context == LIVE]
    others = ([array] for array in found if array.size and array not in sure)
    sums = []
    for group in filter(None, [sure, *others]):
        site, *_, is_kept = max(group, key=lambda array: array.size)
        names, size = " + ".join(each.name for each in group), sum(each.size for each in group)
        doubt = None if is_kept and not site.function.loose else _DROPPED
        sums.append((site.doubted(doubt), Construct("lds", names, size=size)))
    return sums


@lru_cache(maxsize=256)
def _is_kept(code: Brackets, name: str, start: int, end: int) -> bool:
    """An array goes if it is only read, only written, or each thread reads what it just wrote."""
    texts, is_pointed_to = code.texts, False
    writes, reads = set[tuple[str, ...]](), set[tuple[str, ...]]()
    for index in [n for n in code.find(name) if start <= n < end and texts[n - 1] != "."]:
        stop = index + 1
        while texts[stop] == "[":
            stop = code.after(stop)
        subscript = tuple(texts[index + 1 : stop])
        while texts[stop] == ".":
            stop += 2
        if not subscript or texts[index - 1] == "&":
            is_pointed_to |= texts[index - 2] != "sizeof"
        elif any(map(is_name, subscript)):
            (writes if texts[stop] in _ASSIGNMENTS else reads).add(subscript)
    has_barrier = any("syncthreads" in text or "barrier" in text for text in texts[start:end])
    if is_pointed_to:
        return bool(has_barrier or reads)
    return bool(writes and reads and (has_barrier or reads - writes))
