"""The known defects that a message can be the sign of."""

from __future__ import annotations

from itertools import chain

from gfxctl.data.model import PACKAGES, Defect
from gfxctl.diagnosis.causes.case import LogCase
from gfxctl.diagnosis.causes.evidence import Sign
from gfxctl.host.machine import distinct
from gfxctl.logs.matcher import Hit
from gfxctl.target import processor_of
from gfxctl.verdicts.defects import possible_defects
from gfxctl.wording import joined


def defect_sign(case: LogCase, hit: Hit, target: str | None) -> Sign | None:
    """One sign for the defects that the machine confirms, or else for those it leaves open."""
    if not any(_fits(case, each, hit) for each in case.catalog.defects):
        return None
    gpu, rocm = processor_of(target or "") or case.gpu, case.log.rocm
    rows = _candidates(case, hit, gpu)
    if case.machine and rows and (matches := case.machine.defects(rows, gpu, rocm)):
        if held := [each for each in rows if matches[each].holds]:
            seen = distinct(chain(*(matches[each].seen for each in held)))
            sign = _sign(held, gpu, leads=True)
            here = f" The machine has {joined(seen)}." if seen else ""
            return sign._replace(certainty="likely", text=sign.text + here)
        undecided = (each for each in rows if matches[each].holds is None)
        rows = [each for each in undecided if each.messages or not hit.signature.is_bare]
    return _sign(rows, gpu, leads=bool(rocm or rows[0].targets)) if rows else None


def _candidates(case: LogCase, hit: Hit, gpu: str | None) -> list[Defect]:
    """The defects of the log's software that fit the message. Those that quote it come first."""
    names = chain(*((each.id, *each.components) for each in case.facts.programs))
    about = {PACKAGES, "kernel", *names}
    rows = possible_defects(case.catalog, about, [gpu] if gpu else [], case.os, case.log.rocm)
    return sorted((e for e in rows if _fits(case, e, hit)), key=lambda each: not each.messages)


def _fits(case: LogCase, defect: Defect, hit: Hit) -> bool:
    """A defect of one GPU's runtime that has no message of its own can be behind any crash."""
    if defect.messages:
        return any(each.lower() in hit.quote.lower() for each in defect.messages)
    is_crash = hit.signature.crash and not (hit.signature.is_bare and case.facts.has_own_reason)
    return bool(is_crash and defect.stops_use and defect.targets and PACKAGES in defect.components)


def _sign(rows: list[Defect], gpu: str | None, *, leads: bool) -> Sign:
    first, *others = dict.fromkeys(each.workaround for each in rows)
    text = rows[0].problem + (" Other known defects look the same." if others else "")
    fix = " ".join([first, "If that is not it:", *others]) if others else first
    sources = distinct(chain(*(each.sources for each in rows)))
    target = gpu if rows[0].targets else None
    return Sign("known-defect", "possible", text, fix, target, leads, sources=sources)
