"""The machines that a run is about: this one, or the saved ones of --from."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gfxctl.errors import Notice
from gfxctl.host.system import System

if TYPE_CHECKING:
    from gfxctl.host.machine import Machine


class Fleet(NamedTuple):
    machines: tuple[Machine, ...]
    is_saved: bool = False
    broken: tuple[Notice, ...] = ()  # one for each saved machine that could not be read

    @property
    def doubt(self) -> Notice | None:
        if not self.broken:
            return None
        return Notice(
            "incomplete",
            f"{len(self.broken)} of the saved machines could not be read, so the answer "
            "covers only the rest.",
            "Save them again, or leave them out.",
        )


def live_fleet(system: System) -> Fleet:
    from gfxctl.host.detect import detect_machine

    return Fleet((detect_machine(system),))
