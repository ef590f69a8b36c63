"""Detect AMD GPUs, look up what each gfx target supports, and emit filtered build lists.

The public API is what `__all__` names; docs/python.md describes it. Each name loads what it needs
when it is first used, and none loads typer or rich.
"""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Iterable
from importlib import import_module
from os import PathLike, environ
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gfxctl.data.model import Verdict
    from gfxctl.errors import GfxctlError, InputError, Notice, UnreadableError, UnsupportedError
    from gfxctl.host.machine import Gpu
    from gfxctl.reports.arch_list import ArchList
    from gfxctl.reports.detect import Detection, Node, NodeGroup
    from gfxctl.reports.support import Support, TargetFacts

__version__ = "0.3.0"
__all__ = [
    "ArchList",
    "Detection",
    "GfxctlError",
    "Gpu",
    "InputError",
    "Node",
    "NodeGroup",
    "Notice",
    "Support",
    "TargetFacts",
    "UnreadableError",
    "UnsupportedError",
    "Verdict",
    "__version__",
    "arch_list",
    "detect",
    "support",
]

_TYPES = {
    "data.model": ("Verdict",),
    "errors": ("GfxctlError", "InputError", "Notice", "UnreadableError", "UnsupportedError"),
    "host.machine": ("Gpu",),
    "reports.arch_list": ("ArchList",),
    "reports.detect": ("Detection", "Node", "NodeGroup"),
    "reports.support": ("Support", "TargetFacts"),
}
# Threads that import one package by different routes can each be given a half-made module.
_importing = allocate_lock()


def __getattr__(name: str) -> object:
    for module, names in _TYPES.items():
        if name in names:
            with _importing:
                return getattr(import_module(f"gfxctl.{module}"), name)
    raise AttributeError(f"module 'gfxctl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def detect(sysroot: str | PathLike[str] | None = None) -> Detection:
    """The GPUs and the ROCm version of this machine, or of the one under `sysroot`.

    A GPU that cannot be read raises nothing: see `complete` and `warnings` in the result.
    """
    with _importing:
        from gfxctl.host.fleet import live_fleet
        from gfxctl.host.system import System
        from gfxctl.reports.detect import detect

    return detect(live_fleet(System.at("." if sysroot == "" else sysroot, environ)))


def support(
    targets: str | Iterable[str] | None = None,
    components: str | Iterable[str] = (),
    *,
    rocm: str | None = None,
    pytorch: str | None = None,
    os: str | None = None,
    sysroot: str | PathLike[str] | None = None,
    config: str | PathLike[str] | bool = True,
) -> Support:
    """Which features and libraries each target has, as `gfxctl support` says.

    `components` are the values of --for. `config` is a file, True for the nearest one, or False
    for none. Raises InputError for bad input, and UnreadableError if a GPU cannot be read.
    """
    with _importing:
        from gfxctl.api import answer, options
        from gfxctl.reports.support import support

    return answer(support, options(rocm, pytorch, os, sysroot, config), targets, components)


def arch_list(
    targets: str | Iterable[str] | None = None,
    components: str | Iterable[str] = (),
    *,
    rocm: str | None = None,
    pytorch: str | None = None,
    os: str | None = None,
    strict: bool = False,
    allow_empty: bool = False,
    sysroot: str | PathLike[str] | None = None,
    config: str | PathLike[str] | bool = True,
) -> ArchList:
    """A build list without the unsupported targets, as `gfxctl arch-list` prints it.

    Raises what `support` raises, and UnsupportedError if no target is left or a component's
    build would not take a target as it is spelt.
    """
    with _importing:
        from gfxctl.api import answer, options
        from gfxctl.reports.arch_list import arch_list

    given = options(rocm, pytorch, os, sysroot, config)
    return answer(arch_list, given, targets, components, strict=strict, allow_empty=allow_empty)
