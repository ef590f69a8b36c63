"""compiler/matrices.json, without AMD's calculator. `probe_matrices verify` has that."""

import re
import subprocess
from collections import Counter
from itertools import product

import pytest

from gfxctl.data.builtins import PREFIX, load_table
from gfxctl.data.catalog import Catalog
from gfxctl.data.matrices import load_matrices, parameter_types
from tools import probe_matrices
from tools.probe_builtins import Clang
from tools.probe_matrices import evaluate, expand

ENTRIES = Catalog().load_json("compiler/matrices")["builtins"]
KNOWN = {name: entry for name, entry in ENTRIES.items() if entry["instructions"]}
BITS = {"_Float16": 16, "__bf16": 16, "short": 16, "int": 32, "float": 32}
BITS |= {"double": 64, "int64_t": 64}


def test_every_dense_builtin_is_there_in_the_wave_size_that_compiles():
    table = load_table()
    assert list(ENTRIES) == probe_matrices.dense_names()
    assert (len(ENTRIES), len(KNOWN)) == (115, 77)
    for name, builtin in load_matrices().items():
        waves = {wave for target in table.waves for wave in table.working_waves(name, target)}
        assert waves == {builtin.wave}, name


def test_each_layout_covers_its_matrix_exactly():
    for name, entry in KNOWN.items():
        m, n, k = entry["shape"]
        for matrix, (rows, columns) in {"A": (m, k), "B": (k, n), "D": (m, n)}.items():
            is_repeated = matrix != "D" and "RDNA3" in entry["instructions"]
            places = product(range(rows), range(columns), range(entry["blocks"]))
            expected = dict.fromkeys(places, entry["wave"] // 16 if is_repeated else 1)
            for opsel in (0, 1):
                layout = expand(entry["operands"][matrix], entry["wave"], opsel)
                assert Counter(layout.values()) == expected, (name, matrix)


def test_the_elements_fill_their_c_type():
    for name, entry in ENTRIES.items():
        types = entry["parameters"]["a"], entry["parameters"]["b"], entry["result"]
        for operand, c_type, form in zip(
            entry["operands"].values(), types, entry["formats"], strict=True
        ):
            element, _, count = c_type.partition(" x ")
            bits = int(re.search(r"\d+", form)[0])
            assert operand["elements"] * bits == BITS[element] * int(count or 1), name


def test_the_expressions_mean_the_same_in_c(tool, tmp_path):
    operands = [each for entry in KNOWN.values() for each in entry["operands"].values()]
    texts = sorted({each.get(key, "0") for each in operands for key in ("row", "column", "block")})
    assert all(re.fullmatch(r"(lane|i|[\d+*/%() ])+", text) for text in texts)
    prints = "".join(f'printf("%d ", {text});' for text in texts)
    loops = "for (int lane = 0; lane < 64; ++lane) for (int i = 0; i < 32; ++i)"
    source = f"int printf(const char *, ...); int main(void) {{ {loops} {{ {prints} }} }}"
    program = tmp_path / "indices"
    command = [tool("clang-22"), "-x", "c", "-", "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    assert list(map(int, subprocess.check_output(program).split())) == [
        evaluate(text, lane=lane, i=i) for lane, i, text in product(range(64), range(32), texts)
    ]


def test_the_signatures_are_clangs(tool):
    found = probe_matrices.signatures(Clang(tool("clang-22")), list(ENTRIES))
    assert set(ENTRIES) - set(found) == {"wmma_f64_16x16x4_f64"}  # new in clang 23
    for name, types in found.items():
        stored = [ENTRIES[name]["result"], *ENTRIES[name]["parameters"].values()]
        assert [each.replace("__fp16", "_Float16") for each in types] == stored, name


@pytest.mark.parametrize(
    ("name", "matrix", "opsel", "register", "lane", "place"),
    [
        # From the examples in the calculator's README.
        ("mfma_f32_4x4x4f16", "A", 0, "v1.[15:0]", 17, (1, 2, 4)),
        ("mfma_f32_4x4x4f16", "A", 0, "v1.[31:16]", 17, (1, 3, 4)),
        ("mfma_f32_4x4x4f16", "B", 0, "v0.[31:16]", 6, (1, 2, 1)),
        ("mfma_f32_4x4x4f16", "D", 0, "v3", 6, (3, 2, 1)),
        ("mfma_f32_4x4x4f16", "D", 0, "v2", 33, (2, 1, 8)),
        ("mfma_f64_4x4x4f64", "D", 0, "v[1:0]", 34, (2, 2, 0)),
        ("wmma_f16_16x16x16_f16_w32", "D", 0, "v0.[15:0]", 18, (1, 2, 0)),
        ("wmma_f16_16x16x16_f16_w32", "D", 1, "v0.[31:16]", 18, (1, 2, 0)),
        ("wmma_f16_16x16x16_f16_w32", "D", 1, "v0.[15:0]", 18, None),
        # From its --register-layout and --matrix-layout.
        ("wmma_f32_16x16x16_f16_w32_gfx12", "A", 0, "v0.[15:0]", 17, (1, 4, 0)),
        ("wmma_f32_16x16x16_f16_w32_gfx12", "A", 0, "v2.[31:16]", 1, (1, 9, 0)),
        ("wmma_i32_16x16x16_iu4_w64_gfx12", "A", 0, "v0.[31:28]", 31, (15, 15, 0)),
        ("wmma_i32_16x16x16_iu4_w64_gfx12", "A", 0, "v0.[3:0]", 32, None),
    ],
)
def test_amds_values(name, matrix, opsel, register, lane, place):
    layout = expand(KNOWN[name]["operands"][matrix], KNOWN[name]["wave"], opsel)
    assert layout.get((lane, probe_matrices.position(register))) == place


def test_the_probe_derives_the_stored_expressions_from_their_tables():
    for entry in KNOWN.values():
        for operand in entry["operands"].values():
            opsels = (0, 1) if "opsel" in operand.get("where", "") else (0,)
            layouts = [expand(operand, entry["wave"], opsel) for opsel in opsels]
            assert probe_matrices.describe(layouts, entry["wave"]) == operand


def test_parameter_types():
    def listed(name):
        return [(each.spelling, each.vector_bytes) for each in parameter_types(PREFIX + name)]

    halves = ("_Float16 x 8", 16)
    assert listed("wmma_f32_16x16x16_f16_w32_gfx12") == [halves, halves, ("float x 8", 32)]
    assert listed("mfma_i32_16x16x32_i8")[1:4] == [
        ("int64_t", None),
        ("int x 4", 16),
        ("int", None),
    ]
    assert listed("sdot4") == listed("smfmac_f32_16x16x32_f16") == []
    assert all(listed(name) for name in ENTRIES)
