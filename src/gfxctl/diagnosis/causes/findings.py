"""A whole log's findings: which of its messages count, their wording, and their order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from gfxctl.data.catalog import Catalog
from gfxctl.data.messages import first_fitting
from gfxctl.diagnosis.advice.programs import capitalised
from gfxctl.diagnosis.causes.case import LogCase, Suspect, strongest
from gfxctl.diagnosis.causes.details import builtin_note, refine
from gfxctl.diagnosis.causes.evidence import SUREST_FIRST, Certainty, LogEvidence
from gfxctl.diagnosis.causes.log_facts import (
    LOOK_ALIKE,
    NOT_OF_A_GPU,
    LogFacts,
    searched_signatures,
)
from gfxctl.diagnosis.causes.steps import step_for, without_pip, worded_fix
from gfxctl.diagnosis.causes.weighing import weigh
from gfxctl.diagnosis.finding import Diagnosis
from gfxctl.findings import GRAVEST_FIRST
from gfxctl.logs.matcher import match_log
from gfxctl.target import is_processor, processor_of
from gfxctl.verdicts.stand_ins import judge_pair


@dataclass(frozen=True)
class LogFinding(Diagnosis):
    line: int = 0  # 0 for a fault of the machine that no line of the log shows
    quote: str = ""
    certainty: Certainty = "certain"
    evidence: str | None = None  # what speaks for or against it, besides the line


MessageCauses = list[LogFinding]  # the causes of one message, the likeliest first


def findings_of(case: LogCase) -> tuple[LogFinding, ...]:
    """The likeliest cause first. Weaker grounds count only where the stronger give nothing."""
    groups = [*_of_messages(case, bare=False), *_of_disguised_gpus(case)]
    if not any(f.severity == "error" and not _is_doubtful(f) for group in groups for f in group):
        groups += _of_messages(case, bare=True)
    found = _ranked(groups or list(_of_a_silent_end(case)))
    found = tuple(replace(f, severity="info") if f.code == LOOK_ALIKE else f for f in found)
    if all(each.severity == "info" for each in found):
        return (*found, *_of_the_machine(case))
    if found[0].certainty == "possible" and case.machine and case.machine.has_the_program:
        return (*_of_the_machine(case), *found)  # what was seen there outranks a guess
    return found


def causes_in(output: str, catalog: Catalog) -> tuple[LogFinding, ...]:
    """The causes in a child's output, with no look at any machine and no offer of an override."""
    facts = LogFacts(match_log(iter([output.encode()]), searched_signatures(catalog)), catalog)
    return findings_of(LogCase(catalog, facts, LogEvidence(facts, catalog, None), None, False))


def step_without_a_cause(case: LogCase) -> str:
    is_crash = any(hit.signature.crash for hit in case.facts.errors)
    is_amds = is_crash and case.is_amd and not case.facts.has_own_reason
    return worded_fix(case, case.cause("crash" if is_amds else "nothing"), {"gpu": "the GPU"})


def _of_messages(case: LogCase, *, bare: bool) -> Iterator[MessageCauses]:
    for hit in case.facts.errors:
        if hit.signature.is_bare == bare and (suspects := weigh(case, hit)):
            yield [_worded(case, each) for each in suspects]


def _of_disguised_gpus(case: LogCase) -> Iterator[MessageCauses]:
    """A GPU that is listed under a target which is not its own, and is no safe stand-in."""
    for device in case.log.disguised:
        real, shown, hit = device.product or "", device.processor, device.hit
        pair = judge_pair(real, shown, case.catalog) if is_processor(shown) else None
        if pair and pair.status == "bad":
            cause = case.cause("override-shown")
            fields = {"name": hit.fields["name"], "physical": real, "gpu": shown}
            message, fix = cause.worded(fields)
            sign = case.sign(cause.code, shown)
            fix = sign.fix if sign and sign.fix else fix
            where = (pair.sources, hit.line, hit.quote)
            yield [LogFinding(cause.code, "error", message, fix, real, *where)]


def _of_a_silent_end(case: LogCase) -> Iterator[MessageCauses]:
    """A program may die without a word, after it has named a GPU that it has no code for."""
    if case.facts.gpus_are_only_mentioned or case.facts.has_own_reason:
        return
    for device in case.facts.devices:
        signs = [s for s in case.log.signs(device.target, is_bare=True) if not s.needs_failure]
        for cause in map(case.cause, ("no-code", "not-on-list")):
            if (sign := strongest(signs, cause.code)) and sign.certainty != "unlikely":
                suspect = Suspect(device.hit, cause, device.processor, "possible", "warning", sign)
                yield [_worded(case, suspect)]


def _of_the_machine(case: LogCase) -> Iterator[LogFinding]:
    if case.machine is None or case.facts.is_nvidia:
        return
    targets = {each.processor for each in case.facts.devices}
    for where, each in case.machine.errors(targets.pop() if len(targets) == 1 else None):
        fix = without_pip(case, each.fix)
        finding = (each.code, each.severity, each.message, fix, each.target, each.sources)
        yield LogFinding(*finding, certainty="possible", evidence=f"doctor finds this {where}.")


def _worded(case: LogCase, suspect: Suspect) -> LogFinding:
    hit, signature = suspect.hit, suspect.hit.signature
    given = {name: text for name, text in hit.fields.items() if text or name != "value"}
    cause, fields = refine(suspect.cause, given, case.catalog)
    target = fields.pop("target", suspect.target)
    is_run = signature.stage != "build"
    processor = processor_of(target or (is_run and cause.code != LOOK_ALIKE and case.gpu) or "")
    fields["gpu"] = processor or ("the GPU" if is_run else "a target")
    fields["id"] = target or fields["gpu"]
    if is_processor(processor):  # only then can a command take it
        fields["target"] = processor
    if keep := case.facts.discrete_indices():
        fields["keep"] = keep
    is_unsure = signature.shared and not case.is_amd and cause.code != LOOK_ALIKE
    doubt = "The log does not say whether the GPU is AMD's." if is_unsure else None
    return LogFinding(
        cause.code,
        suspect.severity,
        capitalised(first_fitting(cause.message, fields)),
        step_for(case, suspect._replace(cause=cause), fields),
        None if cause.code in NOT_OF_A_GPU else target,
        (*signature.sources, *(suspect.sign.sources if suspect.sign else ())),
        hit.line,
        hit.quote,
        suspect.certainty,
        suspect.sign.text if suspect.sign else doubt or builtin_note(fields),
    )


def _ranked(groups: Sequence[MessageCauses]) -> tuple[LogFinding, ...]:
    """Each message's causes stay together. A message goes if a clearer one explains it."""
    kept: list[MessageCauses] = []
    # Those that name a target go first, so that they stand for those that do not.
    for group in sorted(groups, key=lambda each: (*min(map(_weight, each)), not each[0].target)):
        sure = (each for other in kept for each in other if each.certainty == "certain")
        if not any(_covers(each, group) for each in chain((other[0] for other in kept), sure)):
            kept.append(group)
    kept.sort(key=lambda group: (*_weight(group[0]), group[0].line))
    return tuple(chain.from_iterable(kept))


def _weight(finding: LogFinding) -> tuple[int, bool, int]:
    severity = GRAVEST_FIRST.index(finding.severity)
    return severity, _is_doubtful(finding), SUREST_FIRST.index(finding.certainty)


def _is_doubtful(finding: LogFinding) -> bool:
    """Whether it is a look-alike, or a failed import that may have been optional."""
    is_optional = (finding.code, finding.certainty) == ("python-environment", "possible")
    return is_optional or finding.code == LOOK_ALIKE


def _covers(known: LogFinding, later: MessageCauses) -> bool:
    """Whether a later message adds nothing to a finding that is already kept."""
    new = later[0]
    if new.target and processor_of(known.target or "") != processor_of(new.target):
        return False
    if new.certainty == "certain" or (new.code == LOOK_ALIKE and len(later) == 1):
        is_vaguer = new.target is None and known.target is not None and new.code != LOOK_ALIKE
        return known.code == new.code and (is_vaguer or known.message == new.message)
    return known.code in {each.code for each in later} - {LOOK_ALIKE}
