"""The guards that scan recommends, and the builtin data behind them."""

import csv

import pytest

from gfxctl.data.builtins import PREFIX, load_table
from gfxctl.data.instructions import load_instructions
from gfxctl.run.features import hardware_features
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.guards import guard
from tests.source.kernels import clang, clang_targets, kernel, scanned, write

TABLE = load_table()
FEATURES = hardware_features(Inquiry(Inputs(Options(no_config=True), {})))


@pytest.mark.parametrize("wave", [None, 64])
def test_to_clang_every_guard_holds_just_where_its_subject_compiles(gfxctl, tmp_path, tool, wave):
    """Subjects with the same results get the same guard, so one of each kind is enough."""
    guards = []
    for table in (TABLE, load_instructions().table):
        kinds = {tuple(c.rows.get(n) for c in table.compilers): n for n in sorted(table.names)}
        guards += [(table, name, guard(table, FEATURES, name, wave)) for name in kinds.values()]
    guards = [each for each in guards if each[2]]
    assert len(guards) > 150
    gfxctl("header", "-o", "gfxctl.h")
    tests = "".join(f"#if {text}\nyes\n#else\nno\n#endif\n" for *_, text in guards)
    write(tmp_path, f'#include "gfxctl.h"\nanswers\n{tests}')
    for target in (t for t in clang_targets(tool("clang-22")) if t in TABLE.waves):
        own = wave if wave in TABLE.waves[target] else TABLE.waves[target][0]
        flags = ["-mwavefrontsize64"] * (own == 64)
        text = clang(tool("clang-22"), tmp_path / "k.hip", target, "-E", "-P", *flags).stdout
        for (table, name, _), holds in zip(
            guards, text.partition("answers")[2].split(), strict=True
        ):
            result = table.result(name, target, own)
            if result.outcome != "unknown" and name in table.compilers[0].rows:
                allowed = {"compiles": {"yes"}, "fails": {"no"}}.get(result.outcome, {"no"})
                if result.outcome == "disputed" and table.compilers[0] in result.compiles:
                    allowed = {"yes", "no"}
                assert holds in allowed, (name, target)


def test_a_builtin_for_the_other_wave_size_gets_a_guard_that_follows_the_build(tmp_path):
    name = f"{PREFIX}wmma_f32_16x16x16_bf16_w64_gfx12"
    (finding,) = scanned(tmp_path, kernel(f"{name}();")).findings
    assert f"__has_builtin({name})" in finding.guard


def test_a_guard_excludes_the_variant_of_a_target_that_fails(tmp_path):
    source = kernel('asm volatile("s_waitcnt 0");')
    (finding,) = scanned(tmp_path, source, "gfx1250").findings
    guarded = source.replace("asm", f"#if {finding.guard}\nasm").replace(");", ");\n#endif")
    assert not scanned(tmp_path, guarded, "gfx1250,gfx1250-strict").findings


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wmma_f32_16x16x16_f16_w32", "GFXCTL_HAS_WMMA_GFX11"),
        ("wmma_i32_16x16x16_iu8_w32_gfx12", "GFXCTL_HAS_WMMA_GFX12"),
        ("mfma_f32_16x16x16f16", "GFXCTL_HAS_MFMA"),
        ("mfma_f32_16x16x8_xf32", "GFXCTL_HAS_XF32"),
        ("mfma_i32_16x16x16i8", "defined(__gfx908__) || defined(__gfx90a__)"),
        ("sdot4", f"__has_builtin({PREFIX}sdot4)"),
    ],
)
def test_guards(name, expected):
    assert guard(TABLE, FEATURES, PREFIX + name) == expected


def test_the_data_agrees_with_an_independent_probe(shared):
    compilers = {compiler.major: compiler for compiler in TABLE.compilers}
    with (shared / "research" / "builtins.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["clang"] in compilers]
    compared = 0
    for row in rows:
        compiler = compilers[row["clang"]]
        for column, letter in (("compiles", "y"), ("has_builtin_true_but_backend_fails", "x")):
            for word in set(row[column].split()) - {"-"}:
                target = word.removesuffix("(w64)")
                wave = TABLE.waves[target][0] if target == word else 64
                found = compiler.rows[row["builtin"]][compiler.columns[f"{target}/{wave}"]]
                assert found == letter, (row["builtin"], row["clang"], word)
                compared += 1
    assert compared > 300
