"""One target on each line: target.lst, rocm_agent_enumerator, amdgpu-arch and offload-arch."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gfxctl.host.formats.text import EFFECTIVE_ONLY, device_target, gpu_with, machine_of
from gfxctl.host.machine import Machine

_LINE = r"(?m)^[ \t]*(gfx[0-9]\S{0,60})[ \t]*$"
_CPU = "gfx000"  # as older enumerators list it


def read_target_list(text: str) -> Iterator[Machine]:
    names = re.findall(_LINE, text) if "gfx" in text else []
    targets = [device_target(name) for name in names if name != _CPU]
    if any(targets):
        flaw = None if all(targets) else "has a line that is no GPU's target"
        yield machine_of("target-list", map(gpu_with, targets), EFFECTIVE_ONLY, flaw=flaw)
    elif names and not targets:
        yield Machine("target-list")
