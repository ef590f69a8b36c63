"""Targets as files spell them. No list is consulted, so a new processor keeps its true name."""

from __future__ import annotations

import re
from functools import lru_cache

from gfxctl.binary.limits import Refused
from gfxctl.target import SPIRV, Target
from gfxctl.wording import quoted

_PROCESSOR = r"gfx[0-9][0-9a-z]{0,8}(?:-(?!xnack|sramecc)[0-9a-z]{1,16}){0,3}"
_SETTING = re.compile(r"(xnack|sramecc)([+-])")
_TARGET_ID = re.compile(rf"({_PROCESSOR}|{SPIRV})((?::(?:xnack|sramecc)[+-])*)")
# File names cannot hold a colon everywhere: Kernels.so-000-gfx90a-xnack+.hsaco.
_IN_NAME = re.compile(rf"(?<![0-9A-Za-z])({_PROCESSOR})((?:[-_:](?:xnack|sramecc)[+-])*)")
# [kind-]arch-vendor-os[-environment]-target. Compilers before LLVM 13 wrote no environment.
# https://clang.llvm.org/docs/ClangOffloadBundler.html#bundle-entry-id
_AFTER_TRIPLE = re.compile(r"-amd-amdhsa(?:-(?:unknown|llvm)?(?=-|$))?-?(.*)", re.DOTALL)


def _target(match: re.Match[str]) -> Target:
    settings = {name: sign == "+" for name, sign in _SETTING.findall(match[2])}
    return Target(match[1], settings.get("sramecc"), settings.get("xnack"))


@lru_cache(maxsize=1024)
def from_target_id(text: str) -> Target:
    if match := _TARGET_ID.fullmatch(text):
        return _target(match)
    raise Refused(f"holds code for {quoted(text)}, which is not a target ID that gfxctl reads")


def after_triple(text: str) -> str | None:
    """What follows an AMD triple, which may be nothing. None for the host or another vendor."""
    match = _AFTER_TRIPLE.search(text)
    return match[1] if match else None


def from_file_name(name: str) -> Target | None:
    """The last target that a file's or folder's name mentions."""
    matches = list(_IN_NAME.finditer(name))
    return _target(matches[-1]) if matches else None


def without_targets(name: str) -> str:
    """The name with each target replaced by `*`, so one kernel's files for all targets agree."""
    return _IN_NAME.sub("*", name)


def is_target_name(name: str) -> bool:
    """Whether a name is one target and nothing else, as that of a GPU's own subfolder is."""
    return without_targets(name) == "*"
