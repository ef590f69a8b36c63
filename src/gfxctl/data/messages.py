"""The known messages and their causes: messages/*.toml. See docs/maintainers/messages.md."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import Annotated, Literal, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.decoding import BadValue, Name, decode
from gfxctl.data.model import Sources, Texts
from gfxctl.data.programs import Program
from gfxctl.findings import Severity

Stage = Literal["build", "run", "clue"]
Need = Literal["amd", "evidence"]

_STAGES: tuple[Stage, ...] = ("build", "run", "clue")


class Cause(NamedTuple):
    """One reason for a message. `message` and `fix` are wordings, the most specific first."""

    id: Name
    code: str
    message: Texts
    fix: Texts
    pytorch_only: bool = False  # left out among several, in the log of a program without PyTorch
    stand_in: bool = False  # an override to a related GPU can get round it
    windows: Texts = ()  # fixes that are tried first there
    container: Texts = ()

    def worded(self, fields: Mapping[str, str]) -> tuple[str, str]:
        """The first message and the first fix whose fields are all known."""
        return first_fitting(self.message, fields), first_fitting(self.fix, fields)


def _cause(name: object) -> Cause:
    if (cause := load_causes().get(str(name))) is None:
        raise BadValue(f"names {name}, which is not in causes.toml.")
    return cause


class Signature(NamedTuple):
    """A message. A line is tried against `pattern` only when it holds one of `anchors`."""

    id: Name
    anchors: Annotated[Texts, lambda texts: tuple(map(str.lower, decode(Texts, texts)))]
    pattern: str
    stage: Stage = "clue"  # the name of its file
    sources: Sources = ()
    causes: tuple[Annotated[Cause, _cause], ...] = ()
    severity: Severity = "error"
    before: str | None = None  # must also match the text before the line
    after: str | None = None  # must also match the text after it
    unless: str | None = None  # must not match close to the message
    outline: str | None = None  # a wider and simpler pattern, for RE2
    fallback: bool = False  # counts only on a line that nothing else explains
    hedged: bool = False  # its one cause is not the only possible one
    shared: bool = False  # software for NVIDIA GPUs prints it too
    crash: bool = False  # any defect of the GPU's runtime can end in it
    needs: Need | None = None  # or else only `otherwise` is said
    otherwise: Annotated[Cause | None, _cause] = None

    @property
    def is_bare(self) -> bool:
        """Whether it says only that something failed, as a crash does."""
        return self.fallback and self.needs == "evidence"

    @property
    def is_loose(self) -> bool:
        """Whether it stands for many wordings, so that it would also fit two unrelated lines."""
        return self.fallback and self.hedged


def program_clue(program: Program) -> Signature:
    """The clue by which a log is known to be from a program."""
    anchors = tuple(mark.lower() for mark in program.marks)
    return Signature(Name(f"program {program.id}"), anchors, "|".join(map(re.escape, anchors)))


def fields_of(wording: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(wording) if name}


def first_fitting(wordings: tuple[str, ...], fields: Mapping[str, str]) -> str:
    return next(text for text in wordings if fields_of(text) <= fields.keys()).format_map(fields)


def load_causes(catalog: Catalog | None = None) -> Mapping[str, Cause]:
    return (catalog or Catalog()).load("messages/causes", dict[str, Cause])


def load_signatures(catalog: Catalog | None = None) -> tuple[Signature, ...]:
    """Every signature. Of two that match the same words, the earlier counts."""
    catalog = catalog or Catalog()
    return tuple(
        signature._replace(stage=stage)
        for stage in _STAGES
        for signature in catalog.load(f"messages/{stage}", dict[str, Signature]).values()
    )
