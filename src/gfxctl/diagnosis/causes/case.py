"""A log with its evidence and its machine, and a suspected cause of one of its messages."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.messages import Cause, load_causes
from gfxctl.data.model import Os
from gfxctl.diagnosis.causes.evidence import SUREST_FIRST, Certainty, LogEvidence, Sign
from gfxctl.diagnosis.causes.log_facts import LogFacts
from gfxctl.findings import Severity
from gfxctl.logs.matcher import Hit

if TYPE_CHECKING:
    from gfxctl.diagnosis.causes.machine_evidence import MachineEvidence


class Suspect(NamedTuple):
    """One cause of one message."""

    hit: Hit
    cause: Cause
    target: str | None = None
    certainty: Certainty = "certain"
    severity: Severity = "error"
    sign: Sign | None = None  # the strongest evidence about it


@dataclass
class LogCase:
    """All that is known of one log: what it says, and what the data and the machine add."""

    catalog: Catalog
    facts: LogFacts
    log: LogEvidence
    machine: MachineEvidence | None
    offers_overrides: bool = True

    @property
    def os(self) -> Os:
        return self.facts.os or (self.machine.os if self.machine else "linux")

    @property
    def gpu(self) -> str | None:
        """The target of the GPU that the user works with: the log's, or else the machine's."""
        if self.facts.devices or self.facts.overridden or self.facts.is_nvidia:
            return self.facts.gpu
        return self.machine.gpu if self.machine else None

    @property
    def is_amd(self) -> bool:
        """Whether the log, or a machine that the log does not contradict, shows an AMD GPU."""
        if self.facts.is_amd or self.facts.is_nvidia:
            return self.facts.is_amd
        return bool(self.machine and self.machine.has_amd_gpu)

    @property
    def in_container(self) -> bool:
        return self.facts.in_container or bool(self.machine and self.machine.is_container)

    def cause(self, name: str) -> Cause:
        return load_causes(self.catalog)[name]

    def sign(self, code: str, target: str | None, *, is_bare: bool = False) -> Sign | None:
        signs = [*self.log.signs(target, is_bare=is_bare)]
        signs += self.machine.signs(target) if self.machine else ()
        return strongest(signs, code)


def strongest(signs: list[Sign], code: str) -> Sign | None:
    """The strongest evidence on a cause. Of equal signs, one that brings a fix."""

    def weight(sign: Sign) -> tuple[int, bool, bool]:
        return SUREST_FIRST.index(sign.certainty), sign.fix is None, not sign.leads

    return min((sign for sign in signs if sign.code == code), key=weight, default=None)
