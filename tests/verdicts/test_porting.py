"""Counterparts, the lines that say how to port, and how `support` shows both."""

import os
import subprocess
import textwrap

import pytest

from gfxctl.data.builtins import PREFIX, load_table
from gfxctl.data.matrices import load_matrices
from gfxctl.verdicts.porting import counterpart, matrix, porting
from tests.conftest import REPO
from tests.recipes import blocks

TABLE = load_table()
RDNA3 = PREFIX + "wmma_f32_16x16x16_f16_w32"
TARGETS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")


def said(name, target):
    return " ".join(" ".join(porting(PREFIX + name, target, TABLE.waves[target][0])).split())


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("wmma_f16_16x16x16_f16_w32_gfx12", "gfx1100", "wmma_f16_16x16x16_f16_w32"),
        ("wmma_i32_16x16x16_iu8_w32_gfx12", "gfx1250", "wmma_i32_16x16x64_iu8"),
        ("mfma_i32_16x16x16i8", "gfx942", "mfma_i32_16x16x32_i8"),
        ("mfma_f32_16x16x16bf16_1k", "gfx1201", "wmma_f32_16x16x16_bf16_w32_gfx12"),
        ("sdot4", "gfx1100", "sudot4"),
        ("ballot_w32", "gfx942", "ballot_w64"),
        ("mfma_f32_16x16x16f16", "gfx1030", None),
        ("mfma_f32_16x16x8_xf32", "gfx950", None),
        ("mfma_f32_16x16x16f16", "gfx942", None),
        ("wmma_f16_16x16x16_f16_tied_w64", "gfx1100", "wmma_f16_16x16x16_f16_tied_w32"),
        ("mfma_f32_32x32x2bf16", "gfx942", "mfma_f32_32x32x4bf16_1k"),
        ("mfma_f32_32x32x4bf16", "gfx942", "mfma_f32_32x32x8bf16_1k"),
        ("wmma_bf16_16x16x16_bf16_w32", "gfx1250", "wmma_bf16_16x16x32_bf16"),
        ("wmma_bf16f32_16x16x32_bf16", "gfx1201", None),
        ("wmma_i32_16x16x16_iu4_w32", "gfx942", None),
        ("smfmac_f32_16x16x32_f16", "gfx1201", "swmmac_f32_16x16x32_f16_w32"),
    ],
)
def test_counterparts(name, target, expected):
    found = counterpart(PREFIX + name, target, TABLE.waves[target][0])
    assert found == (expected and PREFIX + expected)


@pytest.mark.parametrize("target", TARGETS)
def test_every_counterpart_keeps_the_formats_and_fits_on_the_page(target):
    for name, old in load_matrices().items():
        for wave in TABLE.waves[target]:
            lines = porting(name, target, wave)
            assert 0 < max(map(len, lines)) <= 96, name
            if new := matrix(name, target, wave):
                assert TABLE.result(new.builtin, target, wave).outcome == "compiles"
                assert [each.replace("iu", "i") for each in new.formats] == [
                    each.replace("iu", "i") for each in old.formats
                ]
                assert ("FP8 is" in " ".join(lines)) == (old.formats[0] in ("fp8", "bf8"))


@pytest.mark.parametrize(
    ("name", "target", "words"),
    [
        ("mfma_f32_16x16x32_fp8_fp8", "gfx1201", "FP8 is OCP on gfx1201 but FNUZ on gfx942:"),
        ("mfma_f32_16x16x32_fp8_fp8", "gfx950", "FP8 is OCP on gfx950 but FNUZ on gfx942:"),
        ("wmma_f32_16x16x16_fp8_fp8_w32_gfx12", "gfx942", "FP8 is FNUZ on gfx942 but OCP on"),
        ("wmma_f32_16x16x16_fp8_fp8_w32_gfx12", "gfx1250", "FP8 is OCP on gfx1250."),
        ("wmma_i32_16x16x16_iu8_w32", "gfx942", "i8 is always signed, while iu8 can be unsigned."),
        ("wmma_i32_16x16x16_iu8_w32", "gfx942", "a int x 4, as 16 iu8 int64_t, as 8 i8"),
        ("wmma_i32_16x16x16_iu8_w32", "gfx942", "shape M=16, N=16, K=16 M=16, N=16, K=32"),
        ("wmma_f32_16x16x16_f16_w32", "gfx942", "wave 32 lanes 64 lanes"),
        ("wmma_f32_16x16x16_f16_w32", "gfx942", "a constant 0 for cbsz, abid and blgp."),
        ("wmma_f32_16x16x16_f16_w32", "gfx1250", "The layout on gfx1250 is unknown"),
        ("wmma_f32_16x16x16_f16_w32", "gfx1170", "D row 2 * i + lane / 16 unknown"),
        ("wmma_f16_16x16x16_f16_w32", "gfx1201", "D only if i % 2 == opsel -"),
        ("wmma_f16_16x16x16_f16_w32", "gfx1201", "The new call has no opsel."),
        ("wmma_f16_16x16x16_f16_tied_w32", "gfx1100", "the rest is copied from c."),
        ("mfma_f32_4x4x4f16", "gfx90a", "D block lane / 4"),
        ("mfma_f32_16x16x8_xf32", "gfx950", "no counterpart on gfx950 for xf32 inputs"),
    ],
)
def test_what_changes_is_said(name, target, words):
    assert words in said(name, target)


def test_only_dense_matrix_builtins_on_probed_targets_have_lines():
    assert said("sdot4", "gfx1100") == said("smfmac_f32_16x16x32_f16", "gfx1201") == ""
    assert porting(RDNA3, "gfx9999", 32) == porting(RDNA3, "gfx1250-strict", 32) == ()


def test_the_json_has_the_counterpart(gfxctl):
    (verdict,) = gfxctl("support", "gfx1201", "--for", RDNA3, "--json").json["result"]["verdicts"]
    k, plain = "8 * (i / 4) + 4 * (lane / 16) + i % 4", {"block": None, "where": None}
    assert verdict["status"] == "unsupported"
    assert verdict["matrix"] == {
        "builtin": RDNA3 + "_gfx12",
        "signature": "(a: _Float16 x 8, b: _Float16 x 8, c: float x 8) -> float x 8",
        "wave": 32,
        "shape": [16, 16, 16],
        "blocks": 1,
        "formats": ["f16", "f16", "f32"],
        "operands": {
            "A": {"elements": 8, "row": "lane % 16", "column": k, **plain},
            "B": {"elements": 8, "row": k, "column": "lane % 16", **plain},
            "D": {"elements": 8, "row": "8 * (lane / 16) + i", "column": "lane % 16", **plain},
        },
        "sources": verdict["sources"][-1:],
    }
    assert "amd_matrix_instruction_calculator/blob/2ef9189" in verdict["sources"][-1]


def test_a_layout_is_unknown_where_the_calculator_is_silent(gfxctl):
    known = ["gfx942", "gfx1151", "gfx11-generic", "gfx12-generic"]
    unknown = ["gfx950", "gfx9-4-generic", "gfx1154", "gfx1170", "gfx1250"]
    run = gfxctl("support", *known, *unknown, "--for", RDNA3, "--json")
    found = {each["target"]: each["matrix"] for each in run.json["result"]["verdicts"]}
    assert {t for t, each in found.items() if each["operands"]["D"]["row"]} == set(known)
    assert {t for t, each in found.items() if not each["sources"]} == set(unknown)
    assert found["gfx950"]["operands"]["A"]["elements"] == 4


@pytest.mark.parametrize(
    ("target", "name", "expected"),
    [
        ("gfx1100", "wmma_f32_16x16x16_f16_w64", "wmma_f32_16x16x16_f16_w64"),
        ("gfx1201", "wmma_f32_16x16x16_f16_w64", "wmma_f32_16x16x16_f16_w64_gfx12"),
        ("gfx1201", "mfma_f32_16x16x16f16", "wmma_f32_16x16x16_f16_w32_gfx12"),
        ("gfx1030", "mfma_f32_16x16x16f16", None),
        ("gfx9999", "mfma_f32_16x16x16f16", None),
        ("gfx1100", "sdot4", None),
    ],
)
def test_the_verdicts_builtin(gfxctl, target, name, expected):
    run = gfxctl("support", target, "--for", PREFIX + name, "--json")
    found = run.json["result"]["verdicts"][0]["matrix"]
    assert (found and found["builtin"]) == (expected and PREFIX + expected)


def test_why_prints_the_docs_table_unwrapped(gfxctl):
    (table,) = blocks("docs/matrices.md", "text")
    arguments = "support", "gfx1201", "--for", RDNA3, "--why"
    assert textwrap.indent(table, "    ") in gfxctl(*arguments, env={"COLUMNS": 40}).out
    assert textwrap.indent(table, "  ") in gfxctl(*arguments, "--format", "markdown").out


def test_the_example_is_right_when_ported_and_wrong_when_renamed(tool):
    folder = REPO / "examples/wmma-port"
    ported = (folder / "matmul.hip").read_text().split("#elif")[1].split("#else")[0]
    new = matrix(RDNA3, "gfx1201", 32)
    assert all(x in ported for x in (new.builtin, new.operands["B"].row, new.operands["D"].row))
    environment = {**os.environ, "CLANG": tool("clang-22")}
    output = subprocess.check_output([tool("bash"), folder / "run"], env=environment, text=True)
    assert [line.split(": ")[1].split()[0] for line in output.splitlines()] == ["1536"] * 3 + ["0"]
    assert [output] == blocks("examples/wmma-port/README.md", "text")
