"""Record each dense WMMA and MFMA builtin: its signature from clang, its layout from AMD.

    python -m tools.probe_matrices generate CHECKOUT clang-22 clang-23   rewrite the package's data
    python -m tools.probe_matrices verify CHECKOUT                       compare every element

CHECKOUT is ROCm/amd_matrix_instruction_calculator at the commit that references.toml cites. The
calculator needs `pip install tabulate`. docs/matrices.md explains `lane`, `i` and the expressions.
"""

import argparse
import contextlib
import csv
import io
import itertools
import re
import runpy
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from gfxctl.data.builtins import COMPILES, PREFIX, load_table
from gfxctl.data.catalog import DATA, Catalog
from tools.probe_builtins import PRELUDE, Clang, write_json

Place = tuple[int, int, int]  # row, column and block
Layout = dict[tuple[int, int], Place]  # by lane and i

DENSE = re.compile(r"(mfma|wmma)_\w+")
MNEMONIC = re.compile(
    r"v_(?:mfma|wmma)_(?:(?P<scale>scale\d*)_)?(?P<d>[a-z]+\d+)(?:f32)?"
    r"_(?P<m>\d+)x(?P<n>\d+)x(?P<k>\d+)(?:_(?P<blocks>\d+)b)?_?(?P<a>[^_]+)(?:_(?P<b>[bf][fp]8))?"
)
_SCALES = "a_select a_scale_format a_scale b_select b_scale_format b_scale a_reuse b_reuse"
# Clang's parameters have no names. These follow the comments in LLVM's IntrinsicsAMDGPU.td.
PARAMETERS = {
    r"mfma_scale_.*": "a b c a_format b_format a_select a_scale b_select b_scale",
    r"mfma_.*": "a b c cbsz abid blgp",
    r".*_iu[48]_w\d\d.*": "a_signed a b_signed b c clamp",
    r"wmma_b?f16_.*_w\d\d": "a b c opsel",
    r".*_w\d\d(_gfx12)?": "a b c",
    r".*_iu8": "a_signed a b_signed b c a_reuse b_reuse",
    r".*_[bf][fp]8": "a b c_mod c a_reuse b_reuse",
    r"wmma_scale.*_f8f6f4": f"a_format a b_format b c_mod c {_SCALES}",
    r"wmma_scale.*_f4": f"a b c_mod c {_SCALES}",
    r".*_f8f6f4": "a_format a b_format b c_mod c",
    r".*_f4": "a b c_mod c",
    r".*": "a_neg a b_neg b c_mod c a_reuse b_reuse",
}


class Calculator:
    """AMD's program, run in this process with the arguments of its command line."""

    def __init__(self, checkout: Path) -> None:
        self._program = runpy.run_path(str(checkout / "matrix_calculator.py"))
        self.architectures = {
            name: architecture.upper()
            for name, architecture in self._program["dict_isas"].items()
            if name.startswith("gfx")
        }

    def ask(self, *arguments: str) -> list[str]:
        output = io.StringIO()
        with patch("sys.argv", ["calculator", *arguments]), contextlib.redirect_stdout(output):
            if self._program["parse_and_run"]():
                sys.exit(f"The calculator refused {' '.join(arguments)}.")
        return output.getvalue().splitlines()

    def instructions(self, architecture: str) -> set[str]:
        listing = "\n".join(self.ask("-a", architecture, "--list-instructions"))
        return set(re.findall(r"v_(?:mfma|wmma)_\w+", listing))

    def layout(
        self, architecture: str, instruction: str, wave: int, matrix: str, opsel: int = 0
    ) -> Layout:
        flags = ["-a", architecture, "-i", instruction, f"-{matrix}", "--matrix-layout", "--csv"]
        flags += ["-w", str(wave)] if architecture.startswith("RDNA") else []
        flags += ["--opsel", "4"] if opsel else []  # the builtin's flag is the field's third bit
        header, *rows = csv.reader(line for line in self.ask(*flags) if "," in line)
        found = {}
        for lane, *cells in rows:
            for register, cell in zip(header[1:], cells, strict=True):
                row, column, block = [*map(int, re.findall(r"\d+", cell)), 0][:3]
                found[int(lane), position(register)] = row, column, block
        return found


def position(register: str) -> int:
    """The `i` of v3, of the pair v[3:2] or of the bits v1.[15:8]."""
    numbers = [int(each) for each in re.findall(r"\d+", register)]
    if len(numbers) == 3:
        number, high, low = numbers
        return (32 * number + low) // (high - low + 1)
    return numbers[-1] // len(numbers)


def expression(values: dict[tuple[int, int], int], wave: int, elements: int) -> str:
    """In every layout, each bit of a row, column or block is one bit of `lane` or of `i`."""
    terms = []
    for variable, size in (("lane", wave), ("i", elements)):
        steps = [1 << bit for bit in range(size.bit_length() - 1)]
        weights = {s: values.get((s, 0) if variable == "lane" else (0, s), 0) for s in steps}
        ratios = {step: weights[step] / step for step in steps}
        for ratio, bits in itertools.groupby(steps, ratios.get):
            low, *higher = bits
            count = 2 << len(higher)
            text = variable + f" / {low}" * (low > 1) + f" % {count}" * (low * count < size)
            if weights[low] > 1:
                text = f"{weights[low]} * " + (text if text == variable else f"({text})")
            terms += [(weights[low], text)] if ratio else []
    return " + ".join(text for _, text in sorted(terms, reverse=True)) or "0"


@cache
def evaluate(text: str, lane: int, i: int, opsel: int = 0) -> int:
    variables = {"lane": lane, "i": i, "opsel": opsel}
    return eval(text.replace("/", "//"), {"__builtins__": {}}, variables)


def expand(operand: dict[str, Any], wave: int, opsel: int = 0) -> Layout:
    """The layout that an operand's expressions describe."""
    texts = operand["row"], operand["column"], operand.get("block", "0")
    return {
        (lane, i): tuple(evaluate(text, lane, i) for text in texts)
        for lane in range(wave)
        for i in range(operand["elements"])
        if evaluate(operand.get("where", "1"), lane, i, opsel)
    }


def describe(layouts: list[Layout], wave: int) -> dict[str, Any]:
    """An operand's expressions, from its layout for each value of opsel."""
    whole = {key: place for layout in layouts for key, place in layout.items()}
    lanes, elements = (max(each) + 1 for each in zip(*whole, strict=True))
    operand: dict[str, Any] = {"elements": elements}
    for axis, name in enumerate(("row", "column", "block")):
        values = {key: place[axis] for key, place in whole.items()}
        if name != "block" or any(values.values()):
            operand[name] = expression(values, wave, elements)
    if len(layouts) > 1:
        operand["where"] = "i % 2 == opsel"
    elif lanes < wave:
        operand["where"] = f"lane < {lanes}"
    return operand


def dense_names() -> list[str]:
    names = (name.removeprefix(PREFIX) for name in load_table().names)
    return sorted(filter(DENSE.fullmatch, names))


def spelling(c_type: str) -> str:
    """A type as clang prints it, in short. Its `long` is 64 bits wide on Windows too."""
    if found := re.fullmatch(r".*__vector_size__\((\d+) \* sizeof.*\)\)\) (\w+)", c_type):
        return f"{found[2]} x {found[1]}"
    if found := re.fullmatch(r"(\w+) __attribute__\(\(ext_vector_type\((\d+)\)\)\)", c_type):
        return f"{found[1]} x {found[2]}"
    return "int64_t" if c_type == "long" else c_type


def signatures(clang: Clang, names: list[str]) -> dict[str, list[str]]:
    """The types of each builtin's result and parameters, from clang's syntax tree."""
    names = [name for name in names if name in clang.names]
    source = PRELUDE + "KERNEL k() {" + "".join(f"{PREFIX}{name};" for name in names) + "}"
    tree = clang.hip("gfx1250", source, "-fsyntax-only", "-Xclang", "-ast-dump").stdout
    found = {}
    for node in tree.split("-FunctionDecl ")[1:]:
        if match := re.match(rf"[^\n']* {PREFIX}(\w+) '([^']*)'", node):
            parameters = re.findall(r"-ParmVarDecl [^'\n]*'([^']*)'", node)
            listed = re.escape(", ".join(parameters))
            result = re.sub(rf" \({listed}(, \.\.\.)?\)( noexcept)?", "", match[2])
            found[match[1]] = [spelling(each) for each in (result, *parameters)]
    return found


def compiled(clang: Clang, names: list[str]) -> Iterator[tuple[str, str, int, str]]:
    """Each builtin with each target and wave size that has it, and the instruction it becomes."""
    compiler = next(each for each in load_table().compilers if each.major == clang.major)
    calls = clang.calls([name for name in names if name in clang.names])
    for column, index in compiler.columns.items():
        own = [name for name in calls if compiler.rows[PREFIX + name][index] == COMPILES]
        if not own:
            continue
        source = "".join(f"KERNEL probe_{name}(char *p) {{ {calls[name]} }}\n" for name in own)
        assembly = clang.hip(column, PRELUDE + source, "-S", "-o", "-").stdout
        target, _, wave = column.partition("/")
        for name in own:
            body = assembly.partition(f"\nprobe_{name}:")[2].partition("s_endpgm")[0]
            (instruction,) = re.findall(r"^\s+(v_(?:mfma|wmma)_\w+?)(?:_e64)?\s", body, re.M)
            yield name, target, int(wave), instruction


def covered_targets(calculator: Calculator) -> list[str]:
    """The calculator's targets, and generic ones whose members are of no other architecture."""
    processors = Catalog().processors
    found = list(calculator.architectures)
    for name, processor in processors.items():
        placed = {each for each in processor.members if processors[each].architecture}
        found += [name] if placed and placed <= calculator.architectures.keys() else []
    return found


def record(
    calculator: Calculator, name: str, types: list[str], uses: dict[str, tuple[int, str]]
) -> dict[str, Any]:
    """One builtin's entry. `uses` has its wave size and instruction on each target."""
    (wave,) = {wave for wave, _ in uses.values()}
    names = next(text for pattern, text in PARAMETERS.items() if re.fullmatch(pattern, name))
    instructions = {
        architecture: uses[target][1]
        for target, architecture in calculator.architectures.items()
        if target in uses
    }
    parts = MNEMONIC.match(next(reversed(uses.values()))[1])
    m, n, k = (int(parts[each]) for each in "mnk")
    blocks, operands = int(parts["blocks"] or 1), {}
    for matrix, size in (("A", m * k), ("B", k * n), ("D", m * n)):
        if not instructions:
            operands[matrix] = {"elements": size * blocks // wave}
            continue
        opsels = (0, 1) if matrix == "D" and "opsel" in names else (0,)
        first = next(iter(instructions.items()))
        layouts = [calculator.layout(*first, wave, matrix, opsel) for opsel in opsels]
        operands[matrix] = describe(layouts, wave)
        blocks = 1 + max(block for _, _, block in layouts[0].values())
    return {
        "result": types[0],
        "parameters": dict(zip(names.split(), types[1:], strict=True)),
        "wave": wave,
        "shape": [m, n, k],
        "blocks": blocks,
        "formats": [parts["a"], parts["b"] or parts["a"], parts["d"]],
        "scaling": parts["scale"],
        "instructions": instructions,
        "operands": operands,
    }


def generate(arguments: argparse.Namespace) -> int:
    calculator, names = Calculator(arguments.checkout), dense_names()
    types: dict[str, list[str]] = {}
    uses: dict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
    for clang in map(Clang, arguments.clang):
        for name, own in signatures(clang, names).items():
            # Clang 22 has __fp16 in some of gfx1250's builtins, where clang 23 has _Float16.
            if name in types and [t.replace("__fp16", "_Float16") for t in types[name]] != own:
                sys.exit(f"The compilers disagree on the signature of {name}.")
            types[name] = own
        for name, target, *use in compiled(clang, names):
            if uses[name].setdefault(target, tuple(use)) != tuple(use):
                sys.exit(f"{name} is not always the same instruction on {target}.")
    sections = {
        "calculator": {"targets": covered_targets(calculator)},
        "builtins": {name: record(calculator, name, types[name], uses[name]) for name in names},
    }
    write_json(DATA / "compiler" / "matrices.json", sections)
    return verify(arguments)


def verify(arguments: argparse.Namespace) -> int:
    """Compare each lane and element of A, B, C and D, on each architecture that has the builtin."""
    calculator = Calculator(arguments.checkout)
    builtins = Catalog().load_json("compiler/matrices")["builtins"]
    wrong, seen, counts = [], set(), Counter[str]()
    for name, entry in builtins.items():
        counts["builtins"] += bool(entry["instructions"])
        for pair, matrix in itertools.product(entry["instructions"].items(), "ABCD"):
            seen.add((*pair, entry["wave"]))
            operand = entry["operands"][matrix.replace("C", "D")]
            for opsel in (0, 1) if matrix in "CD" and "opsel" in entry["parameters"] else (0,):
                theirs = calculator.layout(*pair, entry["wave"], matrix, opsel)
                counts.update(layouts=1, elements=len(theirs))
                if theirs != expand(operand, entry["wave"], opsel):
                    wrong.append(f"{matrix} of {name} differs on {pair[0]}.")
    for architecture in dict.fromkeys(calculator.architectures.values()):
        waves = (32, 64) if architecture.startswith("RDNA") else (64,)
        wrong += [
            f"No builtin gives {instruction} on {architecture} in a wave of {wave}."
            for instruction, wave in itertools.product(calculator.instructions(architecture), waves)
            if (architecture, instruction, wave) not in seen
        ]
    print(*wrong, sep="\n", end="\n" if wrong else "")
    totals = ", ".join(f"{count} {what}" for what, count in counts.items())
    print(f"{len(seen)} instructions by architecture and wave size, {totals}", end="")
    print(f": {len(wrong)} differences")
    return 1 if wrong else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    verbs = parser.add_subparsers(required=True)
    verb = verbs.add_parser("generate", help="rewrite the package's data")
    verb.add_argument("checkout", type=Path, help="the calculator's folder")
    verb.add_argument("clang", nargs="+", help="the compilers, oldest first")
    verb.set_defaults(run=generate)
    verb = verbs.add_parser("verify", help="compare the data with the calculator")
    verb.add_argument("checkout", type=Path, help="the calculator's folder")
    verb.set_defaults(run=verify)
    arguments = parser.parse_args()
    return arguments.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
