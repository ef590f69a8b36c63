"""Which causes one message has here, and in which order.

A message starts with the causes that the catalogue gives it, the commonest first. Each of the RULES
then drops, adds, grades or reorders them.
"""

from __future__ import annotations

from collections.abc import Callable

from gfxctl.data import chips
from gfxctl.diagnosis.advice.programs import LACKS
from gfxctl.diagnosis.causes.case import LogCase, Suspect, strongest
from gfxctl.diagnosis.causes.defects import defect_sign
from gfxctl.diagnosis.causes.details import narrowed_refusal
from gfxctl.diagnosis.causes.evidence import SUREST_FIRST, Sign
from gfxctl.diagnosis.causes.log_facts import LOOK_ALIKE
from gfxctl.logs.matcher import Hit
from gfxctl.target import processor_of

Suspects = list[Suspect]

_DEFECT = "known-defect"
_OUT_OF_MEMORY = ("out-of-memory", "out-of-memory-in-attention")
# For these causes doctor's finding has the better fix: a group's name, an index, a package.
_MACHINE_KNOWS_MORE = (
    *("kfd-access", "driver-missing", "visibility-masks", "override-malformed"),
    *("no-kernel-image", "rocblas-tensile-missing", "device-package-missing"),
    *("mixed-rocm-versions", "pytorch-not-rocm", "program-not-rocm", "python-environment"),
)


def weigh(case: LogCase, hit: Hit) -> Suspects:
    """The causes of the message, the likeliest first."""
    signature, target = hit.signature, _failing_target(case, hit)
    is_foreign = case.facts.is_nvidia or (signature.needs == "amd" and not case.is_amd)
    if signature.shared and is_foreign:
        return _of_another_vendor(case, hit)
    causes = (narrowed_refusal(each, hit.quote) for each in signature.causes)
    suspects = [Suspect(hit, each, target, severity=signature.severity) for each in causes]
    for rule in RULES:
        suspects = rule(case, hit, suspects)
    return suspects or _last_resort(hit)


def _failing_target(case: LogCase, hit: Hit) -> str | None:
    is_run = hit.signature.stage == "run"
    return hit.fields.get("target") or (case.facts.target_of(hit) if is_run else None)


def _of_another_vendor(case: LogCase, hit: Hit) -> Suspects:
    """A message that NVIDIA's software prints too, where nothing makes it AMD's."""
    signature = hit.signature
    if pythons := [each for each in signature.causes if each.code == "python-environment"]:
        plain = pythons[0]._replace(code=LOOK_ALIKE)  # its wording suits any machine
        return [Suspect(hit, plain, None, "possible")] if signature.fallback else []
    if case.facts.is_nvidia and (signature.otherwise or not signature.needs):
        return [Suspect(hit, case.cause("nvidia"), severity=signature.severity)]
    return _last_resort(hit)


def _last_resort(hit: Hit) -> Suspects:
    """What is left when nothing speaks for another cause, which does not make it certain."""
    cause = hit.signature.otherwise
    return [Suspect(hit, cause, None, "possible", hit.signature.severity)] if cause else []


def _with_sign(sign: Sign, suspect: Suspect) -> Suspect:
    target = suspect.target or sign.target
    return suspect._replace(sign=sign, certainty=sign.certainty, target=target)


def ignore_a_skipped_igpu(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Beside a card, a program is right to leave the integrated GPU out."""
    is_remark = case.facts.has_card and hit.signature.severity == "info"
    return [each for each in suspects if not (is_remark and each.cause.code in LACKS)]


def drop_pytorch_causes_without_pytorch(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """A message's only cause stays, unless the message needs further evidence to count."""
    if case.facts.may_be_pytorch or not (len(suspects) > 1 or hit.signature.needs):
        return suspects
    return [each for each in suspects if not each.cause.pytorch_only]


def adapt_to_windows(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Windows and WSL have no /dev/kfd and no amdgpu, so Windows's driver takes their place."""
    if case.os == "linux":
        return suspects
    own, of_linux = case.cause(case.os), ("kfd-access", "driver-missing")
    found = (s._replace(cause=own) if s.cause.code in of_linux else s for s in suspects)
    suspects = list({each.cause.id: each for each in found}.values())
    if case.os == "windows":  # a program brings its own HIP there, which may be too old for the GPU
        suspects.sort(key=lambda each: each.cause.id != "runtime-unknown-gpu")
    return suspects


def grade_by_evidence(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """A message's only cause is certain. Any other is as certain as its strongest sign."""
    needs_evidence = hit.signature.needs == "evidence"
    if not (len(suspects) > 1 or hit.signature.hedged or needs_evidence):
        return [_with_details(case, each) for each in suspects]
    signs = (case.sign(_sign_code(s), s.target, is_bare=needs_evidence) for s in suspects)
    return [
        _with_sign(sign, each) if sign else each._replace(certainty="possible")
        for sign, each in zip(signs, suspects, strict=True)
    ]


def _sign_code(suspect: Suspect) -> str:
    """Signs go by the code, except that each fault of a Python environment has its own."""
    cause = suspect.cause
    is_apart = cause.code == "python-environment" and cause.id != "torch-mismatch"
    return cause.id if is_apart else cause.code


def _with_details(case: LogCase, suspect: Suspect) -> Suspect:
    """A cause that is certain takes a strong sign only for its details and its fix."""
    target, code = suspect.target, _sign_code(suspect)
    signs = list(case.log.signs(target)) if suspect.hit.signature.stage == "run" else []
    if case.machine and code in _MACHINE_KNOWS_MORE:
        signs += case.machine.signs(target)
    sign = strongest(signs, code)
    return suspect._replace(sign=sign) if sign and sign.certainty == "likely" else suspect


def require_evidence_for_a_crash(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """A weak sign makes only a warning, and none if the log gives the crash another reason."""
    if hit.signature.needs != "evidence":
        return suspects
    found = [each for each in suspects if each.certainty == "likely"]
    if not (hit.signature.is_bare and case.facts.has_own_reason):
        possible = (each for each in suspects if each.sign and each.certainty == "possible")
        found += [each._replace(severity="warning") for each in possible]
    return found


def look_for_a_missing_library(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """A library that was not found may be on the machine, but off the loader's path."""
    name = hit.fields.get("missing")
    sign = case.machine.library_sign(name) if name and case.machine else None
    return [_with_sign(sign, each) for each in suspects[:1]] if sign else suspects


def blame_an_apus_memory_limit(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """An integrated GPU runs out of memory at a limit that its owner can raise."""
    if case.facts.is_nvidia or not any(each.cause.id in _OUT_OF_MEMORY for each in suspects):
        return suspects
    sign = case.sign("apu-memory", suspects[0].target)
    if sign is None or sign.certainty == "unlikely":
        return suspects
    return [_with_sign(sign, suspects[0]._replace(cause=case.cause("apu-memory")))]


def add_a_known_defect(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Where the GPU is known, the table of defects replaces a guess at one."""
    target = _failing_target(case, hit)
    suspects = [each for each in suspects if each.cause.code != _DEFECT or not case.gpu]
    if (sign := defect_sign(case, hit, target)) is None:
        return suspects
    return [*suspects, _with_sign(sign, Suspect(hit, case.cause(_DEFECT), target))]


def drop_what_is_ruled_out(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Unlikely causes stay only if the message would otherwise have no cause at all."""
    standing = [each for each in suspects if each.certainty != "unlikely"]
    return standing if standing or hit.signature.otherwise else suspects


def put_the_best_supported_first(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Among likely causes an integrated GPU leads, since hiding it is the quickest to try."""

    def rank(each: Suspect) -> tuple[int, bool, bool]:
        is_quick = (each.cause.id, each.certainty) == ("igpu", "likely")
        leads = bool(each.sign and each.sign.leads)
        return SUREST_FIRST.index(each.certainty), not is_quick, not leads

    return sorted(suspects, key=rank)


def demote_the_rest_to_info(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Only the first and the likely causes keep their severity."""
    rest = (s if s.certainty == "likely" else s._replace(severity="info") for s in suspects[1:])
    return [*suspects[:1], *rest]


def add_a_misused_igpu(case: LogCase, hit: Hit, suspects: Suspects) -> Suspects:
    """Missing kernels for an integrated GPU matter only because the work went to it."""
    lack = next((s for s in suspects if s.certainty == "certain" and s.cause.code in LACKS), None)
    target = processor_of(lack.target or "") if lack and hit.signature.stage == "run" else ""
    if not (lack and chips.is_integrated(target, None)):
        return suspects
    igpu = Suspect(hit, case.cause("igpu"), target, "likely", lack.severity)
    sign = case.sign(igpu.cause.code, target)
    if sign and (sign.certainty == "likely" or sign.leads):
        return [igpu._replace(sign=sign), *suspects]
    if chips.has(target, "desktop") and not (sign and sign.certainty == "unlikely"):
        return [*suspects, igpu._replace(certainty="possible", severity="info")]
    return suspects


RULES: tuple[Callable[[LogCase, Hit, Suspects], Suspects], ...] = (
    ignore_a_skipped_igpu,
    drop_pytorch_causes_without_pytorch,
    adapt_to_windows,
    grade_by_evidence,
    require_evidence_for_a_crash,
    look_for_a_missing_library,
    blame_an_apus_memory_limit,
    add_a_known_defect,
    drop_what_is_ruled_out,
    put_the_best_supported_first,
    demote_the_rest_to_info,
    add_a_misused_igpu,
)
