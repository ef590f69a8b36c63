"""A static_assert whose condition is false in some builds."""

from __future__ import annotations

from collections.abc import Iterator

from gfxctl.source.checks.constants import KNOWN_WORDS
from gfxctl.source.checks.recording import Recorder
from gfxctl.source.preprocessor.expansion import Outlines
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.preprocessor.state import groups_of
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.flow import CONSTEXPR, Site


def offsets(outlines: Outlines, visit: Visit) -> Iterator[int]:
    """Only assertions on known values are read. A template's are mostly about its parameters."""
    unit, code = outlines.unit, visit.file.code
    for offset, names in visit.file.assertions.items():
        unknown = {
            n for n in names - KNOWN_WORDS - unit.outer_constants if n not in unit.macros.states
        }
        if not unknown:
            yield offset
        elif unknown <= unit.constants:
            around = (place.declaration for place in outlines.at(visit, [offset]))
            if any(code.find("template", each.parts[0][0], each.body) < 0 for each in around):
                yield offset


def check(recorder: Recorder, site: Site, builds: int) -> None:
    code, visit, opening = site.function.flow, recorder.visit, site.index + 1
    if code.texts[opening] != "(":
        return
    condition, *rest = code.items(opening) or [[]]
    if _is_meant_to_go_unused(recorder, site, condition):
        return
    doubt = code.doubt_in(site.index, code.closing[opening])
    if not (visit.file.tests_targets if doubt else recorder.outlines.unit.is_gpu_code(visit)):
        recorder.depends_on_unit |= not doubt
        return
    said = "".join(text[1:-1] for text in (rest[-1] if rest else ()) if text[0] == '"')
    construct = Construct("static-assert", "static_assert", said or " ".join(condition))
    for group in groups_of(builds & ~recorder.uses.certain(visit, site.token, construct)):
        if recorder.value(condition, site, group) != 0:
            continue
        if site.function.kind != "template":  # it is checked whether or not any code is emitted
            outer = None if site.context.doubt == CONSTEXPR else site.context.doubt
            recorder.uses.record(visit, site.token, construct, group.builds, doubt or outer)
        elif not site.context.dead:
            recorder.report(site.doubted(doubt), construct, group.builds)


def _is_meant_to_go_unused(recorder: Recorder, site: Site, condition: list[str]) -> bool:
    """It is under a template's `if constexpr`, or a plain `false` that no target's #if selects."""
    is_template, visit, outlines = (
        site.function.kind == "template",
        recorder.visit,
        recorder.outlines,
    )
    if is_template and site.context.doubt == CONSTEXPR:
        return True
    if condition not in (["false"], ["0"]) or site.function.flow.tokens[site.index + 2].via:
        return False
    piece = visit.pieces[visit.piece_at(site.token.offset)]
    is_in_every_build = piece.builds == outlines.unit.builds | outlines.cache.all_builds.no_target
    return is_in_every_build and bool(is_template or piece.doubts)
