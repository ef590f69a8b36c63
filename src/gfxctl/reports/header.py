"""Gates in code, as a C/C++ header or a Python module."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gfxctl.data.model import HARDWARE, parse_os
from gfxctl.errors import EXIT_NO, EXIT_YES, InputError, Notice
from gfxctl.reports.report import Report
from gfxctl.run import features
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.versions import from_flags
from gfxctl.run.writing import FileWrite, present, write_all
from gfxctl.source.headers.c_header import header_text
from gfxctl.source.headers.gates import LDS_FUNCTION, LDS_MACRO, Feature, Gates, is_generated
from gfxctl.source.headers.python_module import module_text
from gfxctl.target import SPIRV, Target
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version
from gfxctl.wording import quoted

Language = Literal["c", "python"]

_WRITE_HINT = "Give -o the name of a file that you can write to."


@dataclass(frozen=True)
class HeaderMacro:
    name: str
    host_function: str


@dataclass(frozen=True)
class Header(Report):
    path: str | None
    changed: bool  # whether the file held another text; false on stdout
    macros: tuple[HeaderMacro, ...]
    text: str
    language: Language
    checked: bool  # --check: nothing was written
    before: str = field(metadata={"json": False})

    @property
    def exit_code(self) -> int:
        return EXIT_NO if self.checked and self.changed else EXIT_YES


def header(
    inquiry: Inquiry,
    output: Path | None,
    targets: Sequence[str],
    libraries: Sequence[str] = (),
    language: Language | None = None,
    check: bool = False,
) -> Header:
    path = None if output is None or str(output) == "-" else output
    if check and path is None:
        raise InputError("usage", "--check needs a file to compare with.", "Name it with -o.")
    language = language or ("python" if path and path.suffix.lower() == ".py" else "c")
    gates = _gates(inquiry, targets, libraries)
    text = module_text(gates) if language == "python" else header_text(gates)
    macros = [HeaderMacro(f.macro, f.function) for f in (*gates.features, *gates.libraries)]
    macros.append(HeaderMacro(LDS_MACRO, LDS_FUNCTION))
    old = present(path, _WRITE_HINT) if path else None
    before = _earlier_output(path, old or b"") if path else text
    # An unchanged file is left alone, to spare needless rebuilds.
    if path and before != text and not check:
        write_all([FileWrite(path, old, text.encode("ascii"))], _WRITE_HINT)
    shown = str(path) if path else None
    return Header(shown, before != text, tuple(macros), text, language, check, before)


def _gates(inquiry: Inquiry, targets: Sequence[str], libraries: Sequence[str]) -> Gates:
    catalog = inquiry.catalog
    tests = [*features.hardware_features(inquiry), *features.architectures(catalog)]
    built = inquiry.targets(targets).targets if targets or inquiry.inputs.config.targets else ()
    gates = _libraries(inquiry, libraries)
    features.refuse_clashes(inquiry, [*tests, *gates])
    names = {name: p.architecture for name, p in catalog.processors.items() if p.architecture}
    sizes, runs_as = features.lds_sizes(catalog), _runs_as(inquiry, built)
    return Gates(tests, gates, sizes, names, runs_as, _written(inquiry, "rocm"))


def _written(inquiry: Inquiry, project: Literal["rocm", "pytorch"]) -> Version | None:
    """From a flag or the config. What is installed must not change a file that is committed."""
    flag, config = from_flags(inquiry.inputs.options).get(project), inquiry.inputs.config.versions
    return flag.version if flag else config.rocm if project == "rocm" else config.pytorch


def _libraries(inquiry: Inquiry, values: Sequence[str]) -> list[Feature]:
    catalog, gates, given = inquiry.catalog, [], inquiry.inputs.options.os
    os = (
        (inquiry.inputs.config.versions.os or "linux") if given is None else parse_os(given, "--os")
    )
    for question in inquiry.questions(values):
        if question.kind != "component":
            message = f"{question.name} is not a library, so the header has no gate for it."
            raise InputError("unknown-component", message, "`gfxctl scan` names its guard.")
        axis, pytorch = catalog.component(question.name).axis, _written(inquiry, "pytorch")
        if axis == "pytorch" and pytorch is None:
            pytorch = catalog.releases("pytorch").mainline()[-1]
            message = f"The pytorch-* gates are those of PyTorch {pytorch}, the newest in the data."
            inquiry.warn(Notice("default-pytorch", message, "Choose one with --pytorch."))
        if axis != HARDWARE:  # the header always has the tests of hardware
            versions = Versions(Version(0, 0), pytorch, os=os)
            gates.append(features.library_gate(catalog, question, versions))
    return gates


def _runs_as(inquiry: Inquiry, built: Sequence[Target]) -> dict[str, str]:
    processors = inquiry.catalog.processors
    own = {target.processor for target in built}
    for name in sorted(own - {*processors, SPIRV}):
        message = f"{name} is not in gfxctl's data, so every macro is 0 for it."
        inquiry.warn(Notice("unknown-target", message, "Define it in gfxctl.toml."))
    return {
        member: name
        for name, processor in processors.items()
        if name in own
        for member in processor.members
        if member not in own
    }


def _earlier_output(path: Path, old: bytes) -> str:
    """What the file holds, which must be nothing or an earlier output."""
    text = old.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    if text.strip() and not is_generated(text):
        raise InputError(
            "file-exists",
            f"{quoted(str(path), 200)} exists, and `gfxctl header` did not write it.",
            "Choose another name, or delete the file.",
        )
    return text
