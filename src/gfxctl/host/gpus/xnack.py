"""Whether a process gets XNACK, which is one mode for all of its GPUs.

The runtime asks for what HSA_XNACK says and, if the driver refuses, keeps the driver's default
(BindXnackMode in ROCR-Runtime). The driver's side is kfd_process_xnack_mode in Linux's
amdkfd/kfd_process.c.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.machine import Gpu, distinct
from gfxctl.host.system import System
from gfxctl.wording import some

_NORETRY = "/sys/module/amdgpu/parameters/noretry"
_RETRYING_MAJOR = 9  # the driver passes over older GPUs, and newer ones forbid XNACK


def apply_xnack(gpus: Sequence[Gpu], system: System) -> tuple[list[Gpu], list[Notice]]:
    """The GPUs with `xnack` filled in, where they have the setting and its value can be told."""
    asked, noretry = system.env.get("HSA_XNACK"), system.text(_NORETRY, 16)
    if asked not in ("0", "1") and not noretry:
        return list(gpus), []
    # The driver counts every GPU that the process may use, whatever the masks hide.
    targets = distinct(gpu.target for gpu in gpus if gpu.state == "ready")
    allowed = {target: _allows(target, asked == "1", noretry) for target in targets}
    refusing = [target for target, answer in allowed.items() if answer is False]
    mode = False if refusing or asked == "0" else None if None in allowed.values() else True
    has_setting = [chips.has(gpu.effective_target, "xnack") for gpu in gpus]
    notices = []
    if asked == "1" and refusing and any(has_setting):
        message = f"HSA_XNACK=1 has no effect: the driver refuses XNACK with {some(refusing)} here."
        by_boot = all(chips.has(target, "noretry") for target in refusing)
        hint = "The kernel option amdgpu.noretry=0 turns it on." if by_boot else None
        notices.append(Notice("xnack-refused", message, hint))
    return [
        replace(gpu, xnack=mode) if has else gpu for gpu, has in zip(gpus, has_setting, strict=True)
    ], notices


def _allows(target: str, is_asked: bool, noretry: str) -> bool | None:
    major = int(target[3:-2])
    if major < _RETRYING_MAJOR or (is_asked and chips.has(target, "xnack-switch")):
        return True
    if major > _RETRYING_MAJOR:
        return False
    if noretry not in ("", "-1"):
        return noretry == "0"
    return False if chips.has(target, "noretry") else None  # kernels differ on the others
