"""The next step for a cause, in the terms of the user's program and system.

Variables are written as `export` and `unset`, at most once in a step. `where_set` rewords them.
"""

from __future__ import annotations

from collections.abc import Mapping

from gfxctl.data import chips
from gfxctl.data.messages import Cause, fields_of, first_fitting
from gfxctl.data.stand_ins import load_stand_ins
from gfxctl.diagnosis.advice.overrides import OFFER
from gfxctl.diagnosis.advice.programs import LACKS, recommended_override, with_fallback
from gfxctl.diagnosis.causes.case import LogCase, Suspect
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.variables import COMMAND, reworded
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair, reported_stand_ins
from gfxctl.wording import ended

_PIP = "pip install"
_BESIDE_A_CARD = "With an integrated GPU beside a card, choose the card with HIP_VISIBLE_DEVICES."


def step_for(case: LogCase, suspect: Suspect, fields: Mapping[str, str]) -> str:
    """The fix that came with the evidence if the user can follow it, and else the catalogue's."""
    cause, signature = suspect.cause, suspect.hit.signature
    exact = suspect.sign.fix if suspect.sign else None
    if exact and _suits(case, exact):
        return exact
    fix = worded_fix(case, cause, fields)
    is_left_out = signature.severity == "info"  # by the program's choice, and not for lack
    if cause.code in LACKS and signature.stage != "build" and not is_left_out:
        return _with_ways_round(case, suspect, fix, fields.get("target", ""))
    if cause.code == "device-package-missing" and _may_be_an_igpu(case, suspect, ""):
        return f"{ended(fix)} {_BESIDE_A_CARD}"
    return fix


def without_pip(case: LogCase, fix: str) -> str:
    """doctor's fix for a fault that no message shows, as far as the user can follow it."""
    if _suits(case, fix):
        return fix
    ways = (f" {OFFER}: {each}" for each in COMMAND.findall(fix)[:1])
    return f"Use another build or image of the program.{''.join(ways)}"


def worded_fix(case: LogCase, cause: Cause, fields: Mapping[str, str]) -> str:
    """The program's advice, or else the cause's for this place, or else its general one."""
    own = next((p.advice[cause.id] for p in case.facts.programs if cause.id in p.advice), ())
    local = cause.windows if case.os == "windows" else cause.container if case.in_container else ()
    wordings, known = own or (*local, *cause.fix), dict(fields)
    if _takes_pip(case):
        known["pip"] = "python -m pip"
    for wording in wordings:
        wanted = fields_of(wording) - known.keys()
        known |= {n: value for n in wanted if (value := _looked_up(case, cause, n, known))}
        if wanted <= known.keys():
            break
    return first_fitting(wordings, known)


def _suits(case: LogCase, fix: str) -> bool:
    """ROCm from pip does not reach a program of which nothing shows that it is in Python."""
    return _PIP not in fix or (_takes_pip(case) and bool(case.facts.programs or "torch" in fix))


def _takes_pip(case: LogCase) -> bool:
    """An image, and a program that brings its own build, are replaced and not patched."""
    programs = case.facts.programs
    is_pythons = not programs or any(each.python for each in programs)
    return is_pythons and not (case.in_container or case.facts.is_bundled)


def _looked_up(case: LogCase, cause: Cause, name: str, fields: Mapping[str, str]) -> str | None:
    """A field from the table of builds. Nothing for AMD goes into an environment on a guess."""
    from gfxctl.diagnosis.causes.build_fields import FIELDS

    is_guess = cause.code == "python-environment" and not case.is_amd
    if name not in FIELDS or (name.startswith("install") and (is_guess or "pip" not in fields)):
        return None
    return FIELDS[name](case, fields.get("target"))


def _with_ways_round(case: LogCase, suspect: Suspect, fix: str, gpu: str) -> str:
    """Adds the program's way without ROCm, and an override, which leads if the fix is unsure."""
    programs = case.facts.programs
    is_open = suspect.cause.stand_in and case.os == "linux" and not case.facts.override
    offer = _override(case, gpu) if is_open and case.offers_overrides else ""
    is_sure = _PIP in fix or any(each.fallback for each in programs)
    fix = with_fallback(fix, programs, case.catalog, gpu, case.os, sets=not offer)
    leads = COMMAND.search(offer) and not is_sure
    parts = [offer, f"If that does not help: {fix}"] if leads else [fix, offer]
    if _may_be_an_igpu(case, suspect, gpu):
        parts.append(_BESIDE_A_CARD)
    *first, last = filter(None, parts)
    return " ".join([*map(ended, first), last])


def _may_be_an_igpu(case: LogCase, suspect: Suspect, gpu: str) -> bool:
    if not (chips.has(gpu, "desktop") or case.cause("igpu") in suspect.hit.signature.causes):
        return False
    sign = case.sign("igpu-beside-dgpu", suspect.target)
    return not (sign and sign.certainty == "unlikely") and not (case.machine and case.machine.gpu)


def _override(case: LogCase, gpu: str) -> str:
    """What is known of running the GPU as another, as far as the log and the machine allow it."""
    if not gpu:
        return case.cause("any-stand-in").fix[0]
    facts = case.facts
    listed = facts.accepted or facts.built
    held = {each.processor for each in listed.targets} if listed else None
    others = {each.product or each.processor for each in facts.devices} - {gpu}
    for pair in load_stand_ins(case.catalog).pairs:
        stand_in = pair.stand_ins[0]
        is_held = held is None or (stand_in in held and gpu not in held)
        # The variable changes every GPU.
        suits_all = all(stand_in in (each, *reported_stand_ins(each)) for each in others)
        if gpu in pair.gpus and pair.status != "bad" and is_held and suits_all:
            return _offer(case, gpu, stand_in)
    return ""


def _offer(case: LogCase, gpu: str, stand_in: str) -> str:
    setting = f"{GFX_VERSION}={gfx_version_of(stand_in)}"
    command = f"export {setting}"
    if case.machine and not (command := case.machine.override(gpu, stand_in, command)):
        return ""
    if (pair := judge_pair(gpu, stand_in, case.catalog)).status != "reported":
        return f"Some owners set {setting}, which is unofficial and risky: {pair.reason}"
    needed = recommended_override(case.facts.programs, case.catalog, gpu, case.os)
    command += "".join(f" {name}={value}" for name, value in needed.items() if name != GFX_VERSION)
    return (
        f"Owners report that {gpu} runs the code for {stand_in}. AMD does not support doing so. "
        f"If the software has that code: `{command}`"
    )


def where_set(case: LogCase, fix: str) -> str:
    """The step with its variables as the program gets them, or as it may get them."""
    service = next((p.layout.service for p in case.facts.programs if p.layout), "")
    if case.os == "windows":
        return reworded(fix, "powershell")
    if case.facts.in_container:
        return reworded(fix, "container")
    if service and case.facts.in_service:
        return reworded(fix, "systemd", service)
    if not (commands := COMMAND.findall(fix)):
        return fix
    parts = [ended(fix)]
    if service:
        parts.append(f"For a service: {reworded(commands[0], 'systemd', service)}")
    if case.in_container or (GFX_VERSION in commands[0] and "export" in commands[0]):
        parts.append(f"For a container: {reworded(commands[0], 'container')}")
    return " ".join(parts) if parts[1:] else fix
