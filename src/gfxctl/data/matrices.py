"""The dense WMMA and MFMA builtins, as tools/probe_matrices.py recorded them."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from gfxctl.data.builtins import PREFIX
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import MatrixOperand

_BYTES = {"_Float16": 2, "__bf16": 2, "short": 2, "int": 4, "float": 4, "double": 8}


class CType(NamedTuple):
    spelling: str  # "int", or "_Float16 x 8" for a vector

    @property
    def vector_bytes(self) -> int | None:
        element, _, count = self.spelling.partition(" x ")
        return _BYTES[element] * int(count) if count else None


class MatrixBuiltin(NamedTuple):
    result: str
    parameters: Mapping[str, str]  # types by name
    wave: int
    shape: list[int]  # M, N and K
    blocks: int
    formats: list[str]  # of A, B and D, as the instruction's name has them
    scaling: str | None
    instructions: Mapping[str, str]  # on each of the calculator's architectures that has it
    operands: dict[str, MatrixOperand]

    def on(self, processor: str) -> "MatrixBuiltin":
        """Without its layout, unless the calculator covers the processor."""
        if processor in Catalog().load_json("compiler/matrices")["calculator"]["targets"]:
            return self
        bare = {name: MatrixOperand(each.elements) for name, each in self.operands.items()}
        return self._replace(instructions={}, operands=bare)


@cache
def load_matrices() -> Mapping[str, MatrixBuiltin]:
    found = {}
    for name, entry in Catalog().load_json("compiler/matrices")["builtins"].items():
        operands = {matrix: MatrixOperand(**each) for matrix, each in entry["operands"].items()}
        found[PREFIX + name] = MatrixBuiltin(**entry)._replace(operands=operands)
    return found


def parameter_types(builtin: str) -> tuple[CType, ...]:
    """Those of the arguments that a call must have. Empty unless it is a dense matrix builtin."""
    known = load_matrices().get(builtin)
    return tuple(map(CType, known.parameters.values())) if known else ()
