"""What compiles, and yet computes something else: empty kernels, FP8 and wave sizes."""

import pytest

from tests.source.kernels import PRELUDE, builds, kernel, scanned

CONVERT = "n = __builtin_amdgcn_cvt_pk_fp8_f32(1, 2, 0, false);"
GUARDED = "#if defined(__gfx1100__)\nUSE;\n#endif"


def found(folder, source, targets="gfx1100,gfx1201", **flags):
    report = scanned(folder, source, targets, **flags)
    return [(each.code, each.line, each.targets, each.certain) for each in report.findings]


def bare(body, head="__global__ void k(int n, int *p)"):
    return f"{head} {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    "source",
    [
        bare(GUARDED),
        bare(GUARDED, "template <int N> __global__ __launch_bounds__(64) void k()"),
        bare(GUARDED, "__attribute__((global)) void k()"),
        bare("#ifndef __GFX12__\np[n] = 1;\n#endif"),
        bare("#if GFXCTL_HAS_WMMA_GFX11\nUSE;\n#else\n(void)p; return;\n#endif"),
        bare(GUARDED.replace("#endif", "#else\nck::ignore = p;\n#endif")),
        bare(f"int lane = threadIdx.x % 32;\nif (lane > n) return;\n{GUARDED}"),
        bare(f"for (int i = 0; i < n; i++) {{\n{GUARDED}\n}}"),
    ],
)
def test_a_kernel_that_is_left_empty(tmp_path, source):
    source = f'#include "gfxctl.h"\n{source}'
    assert found(tmp_path, source) == [("empty-kernel", 2, ("gfx1201",), False)]


def test_a_kernel_that_a_macro_leaves_empty(tmp_path):
    macros = "#ifdef __gfx1100__\n#define MMA() USE\n#else\n#define MMA()\n#endif\n"
    assert found(tmp_path, macros + bare("MMA();")) == [("empty-kernel", 6, ("gfx1201",), False)]


@pytest.mark.parametrize(
    "source",
    [
        bare(GUARDED.replace("#endif", f"#else\n{other}\n#endif"))
        for other in ("__builtin_trap();", "*p = n;", "++*p;", "p[0] += 1;", "slow<2>(p);")
    ]
    + [
        bare(GUARDED.replace("#endif", '#else\nasm volatile("s_nop 0");\n#endif')),
        bare("") + kernel(GUARDED),
        bare("#ifdef DEBUG\n*p = n;\n#endif"),
        bare(GUARDED, "__device__ void hint()"),
    ],
)
def test_a_kernel_that_does_something_or_was_never_meant_to(tmp_path, source):
    assert found(tmp_path, source) == []


@pytest.mark.parametrize("use", [CONVERT, 'asm volatile("v_cvt_pk_fp8_f32 v0, v1, v2");'])
@pytest.mark.parametrize(
    ("targets", "warned"),
    [("gfx942,gfx950,gfx1201", True), ("gfx950,gfx1201", False), ("gfx942", False)],
)
def test_one_operation_with_two_encodings(tmp_path, use, targets, warned):
    expected = [("fp8", 2, tuple(targets.split(",")), False)] * warned
    assert found(tmp_path, kernel(use), targets) == expected


def test_an_operation_that_is_chosen_by_its_encoding(tmp_path):
    source = kernel(f"#ifdef __gfx942__\n{CONVERT}\n#else\n{CONVERT}\n#endif")
    assert found(tmp_path, source, "gfx942,gfx950,gfx1201") == []


@pytest.mark.parametrize(
    ("name", "target", "own"),
    [("__hip_fp8_e4m3", "gfx942", "OCP"), ("__hip_fp8_e4m3_fnuz", "gfx950", "FNUZ")],
)
def test_an_fp8_type_is_guarded_by_its_own_encoding(tmp_path, name, target, own):
    (finding,) = scanned(tmp_path, kernel(f"{name} x;"), target).findings
    assert f"Guard it with `#if GFXCTL_HAS_FP8_{own}`" in finding.message


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        *((name, True) for name in ("kWavefront", "WARP", "THREADS_PER_WARP", "kWaveLanes")),
        *((name, False) for name in ("ROWS_PER_WARP", "kMPerWave", "kWaves", "microwave")),
    ],
)
def test_the_names_of_a_wave_size(tmp_path, name, warned):
    source = f"static constexpr int {name} = 64;\n" + kernel("")
    assert found(tmp_path, source, "gfx1201") == [("wave-size", 1, ("gfx1201",), False)] * warned


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("n = MACRO;", [2]),
        ("n = MACRO__;", [2]),
        ("#if MACRO == 64\n#endif", [2]),
        ("#define WAVE MACRO\nn = WAVE;", [2]),
        ("#ifdef MACRO\nn = MACRO;\n#endif", []),
        ("#if defined(MACRO) && MACRO == 64\n#endif", []),
        ("#ifndef MACRO\n#define MACRO warpSize\n#endif\nn = MACRO;", []),
    ],
)
def test_the_wave_macro_that_clang_no_longer_defines(tmp_path, body, lines):
    source = kernel(body.replace("MACRO", "__AMDGCN_WAVEFRONT_SIZE"))
    assert found(tmp_path, source, "gfx942") == [("macro", n, ("gfx942",), False) for n in lines]


def test_a_barrier_is_replaced_and_the_result_compiles(tmp_path, tool):
    old = 'asm volatile("s_barrier");'
    (finding,) = scanned(tmp_path, PRELUDE + kernel(old), "gfx942,gfx1201").findings
    assert finding.replacements == {"gfx1201": r"s_barrier_signal -1\n s_barrier_wait -1"}
    assert finding.replacements["gfx1201"] in finding.message
    new = old.replace("s_barrier", finding.replacements["gfx1201"])
    ported = PRELUDE + kernel(f"#if {finding.guard}\n{old}\n#else\n{new}\n#endif")
    assert found(tmp_path, ported, "gfx942,gfx1201") == []
    assert builds(tool("clang-22"), tmp_path / "k.hip", "gfx942", "gfx1201")
