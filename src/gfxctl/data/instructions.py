"""Instructions, intrinsics and constant operands, as tools/probe_instructions.py measured them.

compiler/instructions.json is laid out as the builtins' table is. A row is named for a mnemonic,
an intrinsic, a form of operand in assembly ("=glc"), or values of an argument ("...dpp=1-15").
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gfxctl.data.builtins import PREFIX, BuiltinTable, load_table, read_table
from gfxctl.data.catalog import Catalog

INTRINSIC = "llvm.amdgcn."
_TYPE = re.compile(r"\.(?:v\d+)?(?:[ifp]\d+|bf16)$")


class Operand(NamedTuple):
    words: str
    row: str


class Instructions:
    def __init__(self) -> None:
        data = Catalog().load_json("compiler/instructions")
        self.table = read_table(data["compilers"], data["names"])
        self.mnemonics = frozenset(n for n in self.table.names if "=" not in n and "." not in n)
        self.intrinsics = frozenset(n for n in self.table.names if "=" not in n and "." in n)
        self._forms = [
            (re.compile(mnemonics), re.compile(operand), Operand(words, row))
            for row, (words, mnemonics, operand) in data["forms"].items()
        ]
        self._arguments: dict[str, tuple[int, str]] = data["arguments"]
        self._ranges = defaultdict(list)
        for row in self.table.names - self.mnemonics:
            if match := re.fullmatch(r"(.+)=(\d+)-(\d+)", row):
                self._ranges[match[1]].append((int(match[2]), int(match[3]), row))

    def intrinsic(self, name: str) -> str:
        """Its row: most are the same whatever types end the name."""
        base = name
        while base not in self.table.names:
            base, found = _TYPE.subn("", base)
            if not found:
                return name
        return base

    def forms(self, mnemonic: str, operands: str) -> Iterator[Operand]:
        for mnemonics, pattern, operand in self._forms:
            if pattern.search(operands) and mnemonics.fullmatch(mnemonic):
                yield operand

    def position(self, name: str) -> int | None:
        """Of the argument of this builtin or intrinsic whose value some targets refuse."""
        rule = self._arguments.get(self._as_intrinsic(name))
        return rule[0] if rule else None

    def argument(self, name: str, value: int) -> Operand | None:
        intrinsic = self._as_intrinsic(name)
        words = self._arguments[intrinsic][1].format(value)
        rows = (row for low, high, row in self._ranges[intrinsic] if low <= value <= high)
        return next((Operand(words, row) for row in rows), None)

    def _as_intrinsic(self, name: str) -> str:
        if name.startswith(PREFIX):
            return INTRINSIC + name.removeprefix(PREFIX).replace("_", ".")
        return self.intrinsic(name)


def table_of(name: str) -> BuiltinTable:
    """The table that has a row for this builtin, instruction, intrinsic or operand."""
    return load_table() if name.startswith(PREFIX) else load_instructions().table


def has_operand(name: str) -> bool:
    """Whether some targets may refuse a value of its arguments. It needs no table."""
    return "dpp" in name or "lds" in name


@cache
def load_instructions() -> Instructions:
    return Instructions()
