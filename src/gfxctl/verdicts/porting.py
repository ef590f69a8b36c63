"""What takes a builtin's place on another target, and how a matrix builtin's operands change."""

import re
from collections.abc import Iterator
from functools import cache
from textwrap import wrap

from gfxctl.data.builtins import PREFIX, load_table
from gfxctl.data.catalog import Catalog
from gfxctl.data.matrices import MatrixBuiltin, load_matrices
from gfxctl.data.model import Matrix
from gfxctl.data.references import cited
from gfxctl.wording import joined

# sudot is sdot with a flag for each operand's sign.
_RENAMINGS = (("_w32", "_w64"), ("_w64", "_w32"), ("_sdot", "_sudot"), ("_sudot", "_sdot"))
_SPARSE = re.compile(
    rf"{PREFIX}(?:smfmac|swmmac)_(\w+?)_(\d+)x(\d+)x(\d+)_(.+?)(?:_w32|_w64)?(?:_gfx12)?"
)
_PLAIN_AT_ZERO = ("cbsz", "abid", "blgp", "a_neg", "b_neg", "c_mod", "a_reuse", "b_reuse", "clamp")
_OWN_TYPES = {"f16", "f32", "f64", "i32"}  # the other formats travel in some other C type
_PORTABLE = "rocWMMA is the portable way: its fragments hide these layouts."


@cache
def counterpart(builtin: str, processor: str, wave: int) -> str | None:
    """The builtin for the same operation and formats that compiles there, in the nearest shape.

    FP8's encoding and the sign of integers may still differ, which `porting` then says.
    """
    table = load_table()
    if table.result(builtin, processor, wave).outcome in ("compiles", "unknown"):
        return None
    candidates = [builtin.replace(old, new) for old, new in _RENAMINGS if old in builtin]
    if own := _product(builtin):
        operation, tile, depth, blocks = own
        ranked = sorted(
            (t != tile, b != blocks, k < depth, abs(k - depth), "_tied" in name, name)
            for name in table.names
            if (other := _product(name)) and other[0] == operation
            for _, t, k, b in [other]
        )
        candidates += [name for *_, name in ranked]
    compiling = (c for c in candidates if table.result(c, processor, wave).outcome == "compiles")
    return next(compiling, None)


def _product(name: str) -> tuple[str, tuple[int, int], int, int] | None:
    """A matrix builtin's operation, M and N, K, and blocks. The data has no sparse builtins."""
    if dense := load_matrices().get(name):
        m, n, k = dense.shape
        operation = f"{dense.scaling} {dense.formats} {dense.parameters['c'] == dense.result}"
        return operation.replace("iu", "i"), (m, n), k, dense.blocks
    if sparse := _SPARSE.fullmatch(name):
        operation = f"sparse {sparse[1]} {sparse[5]}"
        return operation.replace("iu", "i"), (int(sparse[2]), int(sparse[3])), int(sparse[4]), 1
    return None


def _usable(builtin: str, processor: str, wave: int) -> str | None:
    has_it = load_table().result(builtin, processor, wave).outcome == "compiles"
    return builtin if has_it else counterpart(builtin, processor, wave)


def matrix(builtin: str, processor: str, wave: int) -> Matrix | None:
    """A dense matrix builtin, or else its counterpart, as it is on this processor."""
    if builtin not in load_matrices() or not (name := _usable(builtin, processor, wave)):
        return None
    own = load_matrices()[name].on(processor)
    parameters = ", ".join(map(": ".join, own.parameters.items()))
    signature = f"({parameters}) -> {own.result}"
    sources = cited("matrix-layouts") if own.instructions else ()
    shape, formats = tuple(own.shape), tuple(own.formats)
    return Matrix(name, signature, wave, shape, own.blocks, formats, own.operands, sources)


def porting(builtin: str, processor: str, wave: int) -> tuple[str, ...]:
    """Lines that say how to use a dense matrix builtin, or its counterpart, on this processor."""
    old = load_matrices().get(builtin)
    if not old or load_table().result(builtin, processor, wave).outcome == "unknown":
        return ()
    if not (name := _usable(builtin, processor, wave)):
        inputs = joined(list(dict.fromkeys(old.formats[:2])))
        kind = f"{inputs} inputs and {old.formats[2]} results"
        return (f"gfxctl knows no counterpart on {processor} for {kind}.",)
    new = load_matrices()[name].on(processor)
    columns = {f"on {processor}": new}
    if name != builtin:
        home = "".join(f", on {each}" for each in list(old.instructions)[-1:])
        columns = {f"old{home}": old, f"new, on {processor}": new}
    call = f"d = {name}({', '.join(new.parameters)})"
    return (
        f"On {processor}, {wave} lanes compute D = A * B + C ({_shape(new)}) with",
        *wrap(call, 76, initial_indent="  ", subsequent_indent="    "),
        *_table(columns),
        *(line for note in _notes(builtin, old, new, processor) for line in wrap(note, 76)),
        *([] if name == builtin else [_PORTABLE]),
    )


def _shape(builtin: MatrixBuiltin) -> str:
    blocks = f", {builtin.blocks} blocks" if builtin.blocks > 1 else ""
    return "M={}, N={}, K={}".format(*builtin.shape) + blocks


def _cells(builtin: MatrixBuiltin) -> dict[str, str]:
    cells = {"wave": f"{builtin.wave} lanes", "shape": _shape(builtin)}
    for name, form in zip("ABD", builtin.formats, strict=True):
        operand = builtin.operands[name]
        c_type = builtin.parameters.get(name.lower(), builtin.result)
        packed = "" if form in _OWN_TYPES else f", as {operand.elements} {form}"
        cells[name.lower()] = c_type + packed
        cells[f"{name} row"] = operand.row or "unknown"
        cells[f"{name} column"] = operand.column or "unknown"
        cells[f"{name} block"] = operand.block or ("unknown" if builtin.blocks > 1 else "")
        cells[f"{name} only if"] = operand.where or ""
    return cells | {
        "c": "" if builtin.parameters["c"] == builtin.result else builtin.parameters["c"]
    }


def _table(columns: dict[str, MatrixBuiltin]) -> Iterator[str]:
    cells = [_cells(each) for each in columns.values()]
    rows = [["", *columns]]
    for label in cells[0]:
        values = [each[label] for each in cells]
        is_said = label in ("wave", "shape") and len(set(values)) == 1
        if not is_said and set(values) - {"", "unknown"}:
            rows.append([label, *(value or "-" for value in values)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _notes(builtin: str, old: MatrixBuiltin, new: MatrixBuiltin, processor: str) -> Iterator[str]:
    yield "T x N is a vector: T __attribute__((ext_vector_type(N)))."
    if old.instructions or new.instructions:
        yield "Value i of each lane is at that row and column, and c is laid out like d."
        if new.formats[0] not in (*_OWN_TYPES, "bf16", "xf32"):
            yield "In a and b, i counts the packed values, from the lowest bits up."
    if not new.instructions:
        yield f"The layout on {processor} is unknown: AMD's calculator does not cover that target."
    if (old.shape, old.blocks) != (new.shape, new.blocks):
        yield "The shape differs, so change the tiles and the loop over K."
    yield from _argument_notes(builtin, old, new)
    if {"fp8", "bf8"} & set(new.formats):
        yield _encodings(builtin, processor)


def _argument_notes(builtin: str, old: MatrixBuiltin, new: MatrixBuiltin) -> Iterator[str]:
    if gone := [name for name in old.parameters if name not in new.parameters]:
        yield f"The new call has no {joined(gone, 'or')}."
    names = {**old.parameters, **new.parameters}
    if zero := [name for name in names if name in _PLAIN_AT_ZERO]:
        yield f"All this assumes a constant 0 for {joined(zero)}."
    if "opsel" in names:
        rest = "is copied from c" if "_tied" in builtin else "is undefined"
        yield f"With opsel, a constant 0 or 1, half of d is the result and the rest {rest}."
    if "a_signed" in names:
        yield "a_signed and b_signed are constants, true for signed values."
    if {old.formats[0], new.formats[0]} == {"i8", "iu8"}:
        yield "i8 is always signed, while iu8 can be unsigned."
    if "a_format" in names or "a_scale" in names:
        yield "gfxctl does not know what values the format and scale arguments take."


def _encodings(builtin: str, processor: str) -> str:
    """FP8's encoding here, and where this builtin takes the other one."""
    table = load_table()
    having: dict[str, str] = {}
    for encoding in ("FNUZ", "OCP"):
        spans = Catalog().component(f"fp8-{encoding.lower()}").spans
        having |= {target: encoding for span in spans for target in span.supported}
    own = having.get(processor, "of an unknown encoding")
    others = [t for t, each in having.items() if each != own and table.working_waves(builtin, t)]
    if not (others := [target for target in others if not target.endswith("-generic")]):
        return f"FP8 is {own} on {processor}."
    return (
        f"FP8 is {own} on {processor} but {having[others[0]]} on {joined(others)}:"
        " the same bits are other numbers, so convert the data."
    )
