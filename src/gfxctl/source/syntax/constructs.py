"""The things in a source that one target may take and another refuse."""

from __future__ import annotations

from typing import Literal, NamedTuple

ConstructKind = Literal[
    "builtin",
    "instruction",
    "intrinsic",
    "operand",
    "error",
    "static-assert",
    "lds",
    "library",
    "fp8",
    "wave-size",
    "header-not-included",
    "macro",
    "argument",
    "empty-kernel",
    "compiler",
]


class Construct(NamedTuple):
    kind: ConstructKind
    name: str
    detail: str = ""  # an operand in words, the text of an error, or an FP8 encoding
    row: str = ""  # in the probed tables
    size: int = 0  # of a wave, or of LDS in bytes
    together: tuple[str, ...] = ()  # the other rows of its statement, which a guard must cover too

    @property
    def takes_fp8(self) -> bool:
        """Whether it is an operation on FP8 in whichever encoding the target has."""
        is_operation = self.kind in ("builtin", "instruction", "intrinsic")
        return is_operation and ("fp8" in self.name or "bf8" in self.name)
