"""`--for` values as questions."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE
from gfxctl.errors import Default, InputError, Warn
from gfxctl.version import Version, parse_version
from gfxctl.wording import quoted

Kind = Literal["component", "builtin", "instruction"]

_BUILTIN = "__builtin_"
_INSTRUCTION = (
    r"(v|s|ds|t?buffer|flat|global|scratch|image|lds|tensor|cluster)_\w+|exp(ort)?|llvm\.amdgcn\..+"
)


class Question(NamedTuple):
    """One `--for`: a component with the version after its `@`, a builtin or an instruction."""

    name: str
    version: Version | None = None
    kind: Kind = "component"
    channel: str = ""  # asks about that publisher's builds of the component's project


def parse_questions(catalog: Catalog, values: Iterable[str], warn: Warn) -> tuple[Question, ...]:
    """Each value is NAME or NAME@VERSION, or several of them separated as targets are."""
    questions = []
    for value in values:
        if not (words := re.findall(r"[^\s,;]+", value)):
            raise InputError(
                "unknown-component",
                "--for is empty.",
                "Name a component; `gfxctl list components` has them all.",
            )
        questions += [_question(catalog, word, warn) for word in words]
    return tuple(dict.fromkeys(questions))


def _question(catalog: Catalog, word: str, warn: Warn) -> Question:
    if word.lower().startswith(_BUILTIN):
        from gfxctl.verdicts.builtins import canonical_builtin

        return Question(canonical_builtin(word), kind="builtin")
    if word.lower() not in catalog.component_names and re.fullmatch(_INSTRUCTION, word.lower()):
        from gfxctl.verdicts.builtins import canonical_instruction

        return Question(canonical_instruction(word), kind="instruction")
    name, at, version = word.lower().partition("@")
    component = catalog.component(name)
    has_own_releases = component.axis not in (HARDWARE, "rocm", "pytorch")
    if at and not has_own_releases:
        hint = (
            "Leave the version off." if component.axis == HARDWARE else f"Use --{component.axis}."
        )
        raise InputError("bad-version", f"{quoted(word)}: {name} has no releases of its own.", hint)
    if at:
        return Question(name, parse_version(version, f"{component.title} version"))
    if has_own_releases and not catalog.is_paired(component.axis):
        if (releases := catalog.releases(component.axis)).pins:
            return Question(name)
        newest, argument = releases.label(releases.newest), f"{name}@VERSION"
        message = f"This is for {newest}, the newest in the data."
        warn(Default("default-version", message, f"Choose one with {argument}.", newest, argument))
    return Question(name)
