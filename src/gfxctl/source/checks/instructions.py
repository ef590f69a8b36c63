"""The three ways in which code asks for an instruction: builtins, intrinsics and assembly."""

from __future__ import annotations

from gfxctl.data.instructions import INTRINSIC, has_operand, load_instructions
from gfxctl.source.checks.reach import Reachability
from gfxctl.source.checks.recording import Recorder, UseTable
from gfxctl.source.preprocessor.state import groups_of
from gfxctl.source.syntax import assembly
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.flow import Site

AsmLabels = dict[str, dict[str, int]]  # builds, by function and by the intrinsic that it names


def check_call(recorder: Recorder, site: Site, construct: Construct, builds: int) -> None:
    """A call of a builtin or an intrinsic, and the argument whose value some targets refuse."""
    code, faulty = site.function.flow, recorder.uses.faulty
    position = load_instructions().position(construct.name) if has_operand(construct.name) else None
    is_call = position is not None and code.texts[site.index + 1] == "("
    argument = code.arguments(site.index + 1)[position:][:1] if is_call else []
    for group in groups_of(builds):
        value = recorder.value(argument[0], site, group) if argument else None
        operand = _operand(construct, value)
        whole = construct._replace(together=(operand.row,)) if operand else construct
        recorder.report(site, whole, group.builds)
        accepting = group.builds & ~faulty(whole)
        if operand:
            recorder.report(site, operand, accepting)
        elif argument and value is None:  # the arguments of a template may tell it
            for own, instance, constants in recorder.instances(site.function, accepting):
                if operand := _operand(construct, constants.value(argument[0], instance.scope)):
                    recorder.report_instance(site, operand, own.builds, instance)


def _operand(call: Construct, value: int | None) -> Construct | None:
    form = None if value is None else load_instructions().argument(call.name, value)
    return Construct("operand", call.name, *form, together=(call.row,)) if form else None


def check_assembly(recorder: Recorder, site: Site, builds: int, labels: AsmLabels) -> None:
    """An `asm` statement, or a label that makes a function an intrinsic and goes into `labels`."""
    code = site.function.flow
    tokens = assembly.template(code, site.index)
    if (text := "".join(map(assembly.text_of, tokens))).startswith(INTRINSIC):
        recorder.depends_on_unit = True
        intrinsics = labels.setdefault(assembly.labelled_function(code, site.index), {})
        intrinsics[text] = intrinsics.get(text, 0) | builds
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
            construct = Construct("instruction", mnemonic, row=mnemonic, together=together)
            recorder.report(own, construct, builds, token)
            for form in forms:
                operand = Construct("operand", mnemonic, *form, together=together)
                recorder.report(own, operand, builds & ~recorder.uses.faulty(construct), token)
        elif site.function.device:  # else it may be the CPU's, or a symbol's name
            name = "asm" if assembly.UNREADABLE in mnemonic else mnemonic
            recorder.report(own, Construct("instruction", name), builds, token)


def check_intrinsics(uses: UseTable, reach: Reachability, labels: AsmLabels) -> None:
    """A function with an intrinsic as its asm label is harmless until it is called."""
    for name, intrinsics in labels.items():
        for label, declared in intrinsics.items():
            construct = Construct("intrinsic", label, row=load_instructions().intrinsic(label))
            if load_instructions().position(label) is None:
                declared &= uses.faulty(construct)
            is_shared = any(own & declared for n, own in intrinsics.items() if n != label)
            doubt = f"several intrinsics are declared as {name}" if is_shared else None
            for builds, visit, site in reach.uses(name, declared) if declared else ():
                check_call(Recorder(uses, reach, visit), site.doubted(doubt), construct, builds)
