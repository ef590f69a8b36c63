"""Debian's own build of ROCm, which Ubuntu shares, where it differs from AMD's."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gfxctl.data.references import version_of
from gfxctl.data.rows import pairs
from gfxctl.host.packages import recorded
from gfxctl.host.system import System
from gfxctl.target import Target


def stand_in(system: System, library: str, device: Target) -> Target | None:
    """The target whose code the device loads in place of its own, from this real path."""
    other = dict(pairs("debian.txt")).get(device.processor)
    with suppress(OSError):
        if other and Path(library).is_relative_to(system.path("/usr/lib")):
            hip = system.exists("/var/lib/dpkg") and recorded(system, "/usr").get("hip")
            if hip and hip.series == version_of("debian-patches").series:
                return replace(device, processor=other)
    return None
