"""The three ways in which code asks for an instruction: builtins, intrinsics and assembly."""

from __future__ import annotations

from gfxctl.data.instructions import INTRINSIC, has_operand, load_instructions
from gfxctl.source.checks.reach import Reach
from gfxctl.source.checks.recording import Recorder, UseTable
from gfxctl.source.preprocessor.state import distinct_lanes
from gfxctl.source.syntax import assembly
from gfxctl.source.syntax.flow import Site
from gfxctl.source.syntax.subjects import Subject

AsmLabels = dict[str, dict[str, int]]  # by function, the intrinsics that it names, with their lanes


def check_call(recorder: Recorder, site: Site, subject: Subject, lanes: int) -> None:
    """A call of a builtin or an intrinsic, and the argument whose value some targets refuse."""
    code, faulty = site.function.flow, recorder.uses.faulty
    position = load_instructions().position(subject.name) if has_operand(subject.name) else None
    is_call = position is not None and code.texts[site.index + 1] == "("
    argument = code.arguments(site.index + 1)[position:][:1] if is_call else []
    for lane in distinct_lanes(lanes):
        value = recorder.value(argument[0], site, lane) if argument else None
        operand = _operand(subject, value)
        whole = subject._replace(together=(operand.row,)) if operand else subject
        recorder.report(site, whole, lane.alike)
        accepting = lane.alike & ~faulty(whole)
        if operand:
            recorder.report(site, operand, accepting)
        elif argument and value is None:  # the arguments of a template may tell it
            for own, instance, constants in recorder.instances(site.function, accepting):
                if operand := _operand(subject, constants.value(argument[0], instance.scope)):
                    recorder.report_instance(site, operand, own.alike, instance)


def _operand(call: Subject, value: int | None) -> Subject | None:
    form = None if value is None else load_instructions().argument(call.name, value)
    return Subject("operand", call.name, *form, together=(call.row,)) if form else None


def check_assembly(recorder: Recorder, site: Site, lanes: int, labels: AsmLabels) -> None:
    """An `asm` statement, or a label that makes a function an intrinsic and goes into `labels`."""
    code = site.function.flow
    tokens = assembly.template(code, site.index)
    if (text := "".join(map(assembly.text_of, tokens))).startswith(INTRINSIC):
        recorder.depends_on_unit = True
        intrinsics = labels.setdefault(assembly.labelled_function(code, site.index), {})
        intrinsics[text] = intrinsics.get(text, 0) | lanes
        return
    known = load_instructions()
    statements = [(s, [*known.forms(s.mnemonic, s.operands)]) for s in assembly.statements(tokens)]
    is_idle = assembly.has_no_effect(code, site.index, site.function.end)
    unused = "it is not volatile, and its result is not used" if is_idle else None
    rows = {each.mnemonic for each, _ in statements} & known.mnemonics
    together = tuple(sorted(rows.union(form.row for _, forms in statements for form in forms)))
    for (token, mnemonic, _, conditional), forms in statements:
        doubt = "it is under the assembler's .if or .macro" if conditional else unused
        own = site.doubted(doubt or code.doubt_of(token))
        if mnemonic in known.mnemonics:
            subject = Subject("instruction", mnemonic, row=mnemonic, together=together)
            recorder.report(own, subject, lanes, token)
            for form in forms:
                operand = Subject("operand", mnemonic, *form, together=together)
                recorder.report(own, operand, lanes & ~recorder.uses.faulty(subject), token)
        elif site.function.device:  # else it may be the CPU's, or a symbol's name
            name = "asm" if assembly.UNREADABLE in mnemonic else mnemonic
            recorder.report(own, Subject("instruction", name), lanes, token)


def check_intrinsics(uses: UseTable, reach: Reach, labels: AsmLabels) -> None:
    """A function with an intrinsic as its asm label is harmless until it is called."""
    for name, intrinsics in labels.items():
        for intrinsic, declared in intrinsics.items():
            subject = Subject("intrinsic", intrinsic, row=load_instructions().intrinsic(intrinsic))
            if load_instructions().position(intrinsic) is None:
                declared &= uses.faulty(subject)
            is_shared = any(own & declared for n, own in intrinsics.items() if n != intrinsic)
            doubt = f"several intrinsics are declared as {name}" if is_shared else None
            for lanes, visit, site in reach.uses(name, declared) if declared else ():
                check_call(Recorder(uses, reach, visit), site.doubted(doubt), subject, lanes)
