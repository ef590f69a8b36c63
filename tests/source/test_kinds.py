"""Assembly, intrinsics, operands, LDS and assertions: what scan says, beside what clang does."""

import pytest

from tests.source.kernels import PRELUDE, builds, scanned, write

TARGETS = ("gfx942", "gfx950", "gfx1100", "gfx1201")
CDNA, RDNA, ALL = TARGETS[:2], TARGETS[2:], TARGETS
SMALL_LDS = ("gfx942", *RDNA)
HEAD = PRELUDE + (
    "#define __shared__ __attribute__((shared))\n#define LANE __builtin_amdgcn_workitem_id_x()\n"
    "typedef int I4 __attribute__((ext_vector_type(4)));\n"
    "typedef __attribute__((address_space(3))) unsigned *Lds;\n"
)
OLD = 'asm volatile("s_barrier");'  # gfx12 lacks it
HELPER = f"static __device__ void helper() {{ {OLD} }}\n"
TO_LDS = (
    'extern "C" __device__ void to_lds(I4, Lds, int, int, int, int, int)\n'
    '    __asm("llvm.amdgcn.raw.buffer.load.lds");\n'
)
EXCHANGE = "s[LANE] = *p; __builtin_amdgcn_s_barrier(); *p = s[n];"


def kernel(body):
    return f"__global__ void k(int n, int *p) {{\n{body}\n}}\n"


def asm(text):
    return kernel(f"asm volatile({text});")


def dpp(control):
    return kernel(f"p[LANE] = __builtin_amdgcn_update_dpp(0, p[LANE], {control}, 15, 15, false);")


def direct_load(width):
    source = "(__attribute__((address_space(1))) void *)p"
    call = f"__builtin_amdgcn_global_load_lds({source}, (Lds)s, {width}, 0, 0);"
    return kernel(f"__shared__ unsigned s[64]; {call} *p = s[n];")


# The targets on which clang fails, and for which scan must be certain.
EXACT = {
    "instruction": (kernel(OLD), ["gfx1201"]),
    "two lacks": (asm(r'"s_barrier\nds_load_b32 v0, v1"'), [*CDNA, "gfx1201"]),
    "capitals": (asm('"S_BARRIER"'), ["gfx1201"]),
    "after another": (asm(r'"s_nop 0\n\ts_barrier"'), ["gfx1201"]),
    "in pieces": (asm('"s_" "bar" "rier"'), ["gfx1201"]),
    "after a label": (asm(r'"again_%=: s_barrier" ::'), ["gfx1201"]),
    "raw string": (asm('R"x(\n s_nop 0\n s_barrier\n)x"'), ["gfx1201"]),
    "comments": (asm(r'"s_nop 0 ; s_barrier\n// s_barrier\n/* s_barrier\n*/ s_nop 0"'), []),
    "string from a macro": ('#define OP "s_barrier\\n"\n' + asm('"s_nop 0\\n" OP'), ["gfx1201"]),
    "stringized": (
        "#define DO(...) __asm__ __volatile__(#__VA_ARGS__)\n" + kernel("DO(ds_load_b32 v0, v1);"),
        CDNA,
    ),
    "chosen by target": (
        '#ifdef __GFX12__\n#define OP "s_nop 0"\n#else\n#define OP "s_barrier"\n#endif\n'
        + asm("OP"),
        [],
    ),
    "old name that lives on": (asm('"ds_read_b32 v0, v1"'), []),
    "new name": (asm('"ds_load_b32 v0, v1"'), CDNA),
    "alias": (asm('"v_mfma_f32_16x16x16f16 v[0:3], v[4:5], v[6:7], 0"'), RDNA),
    "encoding": (asm('"v_mov_b32_sdwa v0, v1"'), RDNA),
    "encoding that all have": (asm('"v_add_f32_e64 v0, v1, v2"'), []),
    "dual": (asm('"v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2"'), CDNA),
    "cache bit": (asm('"flat_load_dword v0, v[0:1] sc1"'), RDNA),
    "older cache bit": (asm('"flat_load_dword v0, v[0:1] glc"'), [*CDNA, "gfx1201"]),
    "operand named like a bit": (asm('"flat_load_dword v0, %[nt]" :: [nt] "v"(p)'), []),
    "broadcast": (asm('"v_add_f32 v0, v1, v2 row_bcast:15"'), RDNA),
    "wide load to LDS": (asm('"buffer_load_dwordx4 off, s[0:3], s4 lds"'), SMALL_LDS),
    "helper": (HELPER + kernel("helper();"), ["gfx1201"]),
    "helper under a kernel's condition": (HELPER + kernel("if (n) helper();"), ["gfx1201"]),
    "template": (
        f"template <int> __device__ void f() {{ {OLD} }}\n" + kernel("f<1>();"),
        ["gfx1201"],
    ),
    "templates from an instantiated kernel": (
        f"template <class T> struct S {{ __device__ void run(T) {{ {OLD} }} }};\n"
        "template <class T> __global__ void t(T x) { S<T>().run(x); }\n"
        "template __global__ void t<int>(int);",
        ["gfx1201"],
    ),
    "kernel that the host names": (
        f"template <int> __global__ void t() {{ {OLD} }}\n"
        "template <int N> void *pick() { return (void *)t<N>; }\nvoid *p() { return pick<1>(); }",
        ["gfx1201"],
    ),
    "overloads that differ in length": (
        f"template <class T> __device__ void f(T, T) {{ {OLD} }}\n"
        "template <class T> __device__ void f(T) {}\n" + kernel("f(n, n);"),
        ["gfx1201"],
    ),
    "intrinsic": (
        TO_LDS + kernel("__shared__ unsigned s[64]; to_lds(*(I4 *)p, (Lds)s, 4, 0, 0, 0, 0);"),
        RDNA,
    ),
    "intrinsic's width": (
        TO_LDS + kernel("__shared__ unsigned s[64]; to_lds(*(I4 *)p, (Lds)s, 16, 0, 0, 0, 0);"),
        SMALL_LDS,
    ),
    "intrinsic that is only declared": (TO_LDS + kernel(""), []),
    "intrinsic with types": (
        '__device__ int get(I4, int, int, int) asm("llvm.amdgcn.raw.buffer.load.i32");\n'
        + kernel("*p = get(*(I4 *)p, n, 0, 0);"),
        [],
    ),
    "DPP broadcast": (dpp("0x142"), RDNA),
    "DPP exchange": ("constexpr int XMASK = 0x160;\n" + dpp("XMASK | 1"), CDNA),
    "DPP enumerator": (
        "enum class Dpp { shift = 0x111, cast = 0x142 };\n" + dpp("static_cast<int>(Dpp::cast)"),
        RDNA,
    ),
    "DPP argument of templates": (
        "template <int C> __device__ int f(int x) {\n"
        "return __builtin_amdgcn_mov_dpp(x, C, 15, 15, false); }\n"
        "template <class T, int N> __device__ int g(T x) { return f<N + 1>(x) + f<0x111>(x); }\n"
        + kernel("p[LANE] = g<int, 0x141>(p[LANE]);"),
        RDNA,
    ),
    "DPP argument that a branch avoids": (
        "template <int C> __device__ int f(int x) { if constexpr (C == 0x142) return x;\n"
        "else return __builtin_amdgcn_mov_dpp(x, C, 15, 15, false); }\n"
        + kernel("p[LANE] = f<0x142>(p[LANE]);"),
        [],
    ),
    "LDS of a template's size": (
        "template <class T, int N> "
        + kernel(f"__shared__ T s[N * 2]; {EXCHANGE}")
        + "void *small() { return (void *)k<char, 9000>; }\n"
        "void *large() { return (void *)k<float, 9000>; }",
        SMALL_LDS,
    ),
    "DPP shift": (dpp("0x111"), []),
    "width": (direct_load("sizeof(float) * 4"), SMALL_LDS),
    "LDS": (kernel(f"__shared__ int s[32768]; {EXCHANGE}"), SMALL_LDS),
    "LDS at the limit": (kernel(f"__shared__ int s[16384]; {EXCHANGE}"), []),
    "LDS from constants": (
        "#define ROWS 128\nconstexpr int K = ROWS + 1;\nusing T = float;\n"
        + kernel("__shared__ T s[ROWS][K]; s[LANE][n] = *p; *p = s[n][LANE];"),
        SMALL_LDS,
    ),
    "LDS that adds up": (
        kernel(f"__shared__ int s[9000], t[9000]; t[LANE] = n; {EXCHANGE} p[1] = t[n];"),
        SMALL_LDS,
    ),
    "LDS by target": (
        "#ifdef __gfx950__\nconstexpr int N = 32768;\n#else\nconstexpr int N = 8;\n#endif\n"
        + kernel(f"__shared__ int s[N]; {EXCHANGE}"),
        [],
    ),
    "LDS with a nearer constant": (
        "constexpr int N = 1 << 20;\n"
        + kernel(f"constexpr int N = 8; __shared__ int s[N]; {EXCHANGE}"),
        [],
    ),
    "LDS of a parameter's size": (
        "constexpr int N = 1 << 20;\ntemplate <int N> "
        + kernel(f"__shared__ int s[N]; {EXCHANGE}")
        + "template __global__ void k<8>(int, int *);",
        [],
    ),
    "#error": ('#ifndef __GFX9__\n#error "CDNA only"\n#endif\n', RDNA),
    "assertion": ("#ifdef __gfx950__\nstatic_assert(false);\n#endif\n", ["gfx950"]),
    "assertion on a constant": (
        "#ifdef __GFX9__\nconstexpr int W = 64;\n#else\nconstexpr int W = 32;\n#endif\n"
        'inline __device__ void unused() { static_assert(W == 64, "wide"); }',
        RDNA,
    ),
    "assertion in an instantiated template": (
        "template <int> __device__ void f() {\n#ifdef __GFX11__\nstatic_assert(0);\n#endif\n}\n"
        + kernel("f<1>();"),
        ["gfx1100"],
    ),
    "assertion for a branch that is not taken": (
        "template <int N> __device__ void f() { if constexpr (N) {} else static_assert(false); }\n"
        + kernel("f<1>();"),
        [],
    ),
    "assertion in a primary template": ("template <int> struct S { static_assert(false); };", []),
}
# These compile for gfx1201, and each would not with a small change elsewhere.
DOUBTFUL = {
    "function that no kernel calls": f"__device__ void f() {{ {OLD} }}",
    "function that only the host calls": (
        "inline __attribute__((host)) __device__ void f() {\n"
        f"#if __HIP_DEVICE_COMPILE__\n{OLD}\n#endif\n}}\nvoid g() {{ f(); }}"
    ),
    "constant argument": f"__device__ void f(bool on) {{ if (on) {OLD} }}\n" + kernel("f(false);"),
    "early return": f"__device__ void f(int off) {{ if (off) return; {OLD} }}\n" + kernel("f(1);"),
    "constant variable": kernel(f"int on = 0; if (on) {OLD}"),
    "template's parameter": (
        f"template <int N> __device__ void f() {{ if (N > 1) {OLD} }}\n" + kernel("f<1>();")
    ),
    "constant member": (
        "struct T { static constexpr int on = 0; };\n"
        "template <class U> __device__ void f(U u) { if (u.on) __builtin_amdgcn_sdot4(0,0,0,0); }\n"
        + kernel("f(T());")
    ),
    "other overload": (
        f"template <class T> __device__ void f(T *) {{ {OLD} }}\n"
        "template <class T> __device__ void f(T) {}\n" + kernel("f(n);")
    ),
    "other class's method": (
        f"template <class T> __device__ void run(T) {{ {OLD} }}\n"
        "struct S { __device__ void run(int); };\n" + kernel("S().run(n);")
    ),
    "kernel of a template that is not used": (
        f"template <int> __global__ void t() {{ {OLD} }}\n"
        "template <int N> void *pick() { return (void *)t<N>; }"
    ),
    "result that is not used": kernel('int r; asm("v_mac_f32 %0, %1, %1" : "=v"(r) : "v"(n));'),
    "loop of no rounds": "#define N 0\n" + kernel(f"for (int i = 0; i < N; i++) {OLD}"),
    "loop that never runs": kernel(f"while (0) {OLD}"),
    "assembler's condition": asm(r'".if 0\ns_barrier\n.endif"'),
    "LDS that is not used": kernel("__shared__ int s[32768];"),
    "LDS that is only written": kernel("__shared__ int s[32768]; s[LANE] = n; s[n] = 1;"),
}


def certain_targets(report):
    return {target for each in report.findings if each.certain for target in each.targets}


@pytest.mark.parametrize(("source", "failing"), EXACT.values(), ids=EXACT)
def test_scan_is_certain_where_the_code_fails(tmp_path, source, failing):
    for head in (HEAD, HEAD.replace("#define __", "#define unused_")):  # as with HIP's headers
        report = scanned(tmp_path, head + source, ",".join(TARGETS))
        assert certain_targets(report) == set(failing)
        assert [each.message for each in report.findings if not each.certain] == []


@pytest.mark.parametrize(("source", "failing"), EXACT.values(), ids=EXACT)
def test_clang_fails_there(tmp_path, tool, source, failing):
    write(tmp_path, HEAD + source)
    passing = [target for target in TARGETS if target not in failing]
    assert builds(tool("clang-22"), tmp_path / "k.hip", *passing)
    assert not any(builds(tool("clang-22"), tmp_path / "k.hip", target) for target in failing)


@pytest.mark.parametrize("source", DOUBTFUL.values(), ids=DOUBTFUL)
def test_what_the_compiler_may_drop_is_a_warning(tmp_path, tool, source):
    assert scanned(tmp_path, HEAD + source).exit_code == 3
    assert builds(tool("clang-22"), tmp_path / "k.hip", "gfx1201")


@pytest.mark.parametrize(
    "name", ["two lacks", "intrinsic's width", "DPP broadcast", "width", "LDS"]
)
def test_the_advised_guard_mends_the_build_and_keeps_the_code_elsewhere(
    gfxctl, tmp_path, tool, name
):
    source, failing = EXACT[name]
    (finding,) = scanned(tmp_path, HEAD + source, failing[-1]).findings
    lines = (HEAD + source).splitlines()
    lines[finding.line - 1] = f"#if {finding.guard}\n{lines[finding.line - 1]}\nKEPT\n#endif"
    gfxctl("header", "-o", "gfxctl.h")
    write(tmp_path, '#include "gfxctl.h"\n' + "\n".join(lines))
    program, path = tool("clang-22"), tmp_path / "k.hip"
    assert builds(program, path, *TARGETS, flags=["-DKEPT="])
    emptied = [t for t in TARGETS if builds(program, path, t, flags=["-DKEPT=?", "-fsyntax-only"])]
    assert emptied == list(failing)


def test_each_instruction_has_its_own_line(tmp_path):
    source = asm('"s_barrier\\n"\n"s_nop 0\\n" R"(\n\ns_barrier)"')
    findings = scanned(tmp_path, source).findings
    assert [(f.line, f.code, f.builtin) for f in findings] == [
        (line, "instruction", "s_barrier") for line in (2, 5)
    ]


@pytest.mark.parametrize(
    ("source", "doubt"),
    [
        (asm("TEXT"), "scan cannot work out its text"),
        (asm('"add.f16 %0, %1;"'), "clang 22 and 23 have no such instruction"),
        ('void wait() { asm("pause"); }\nint f() asm("other_name");', None),
        (asm(r'".macro twice\ns_nop 0\n.endm\ntwice\nx = 1"'), None),
    ],
)
def test_assembly_that_is_not_understood(tmp_path, source, doubt):
    assert [f.doubt for f in scanned(tmp_path, source).findings] == ([doubt] if doubt else [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("using T = __hip_fp8_e4m3_fnuz;", [("fp8", ("gfx950", "gfx1201"))]),
        ("#define T __hip_fp8x4_e5m2\n", [("fp8", ("gfx942",))]),
        ("__global__ void k(__hip_fp8_e4m3 *p) {}", [("fp8", ("gfx942",))]),
        ("#ifdef __gfx942__\nusing T = __hip_fp8_e4m3_fnuz;\n#endif\n", []),
        ("void on_host(__hip_fp8_e4m3 *p) {}", []),
        (kernel("n ? f(__HIP_E4M3_FNUZ) : f(__HIP_E4M3);"), []),
        (
            "using T = c10::Float8_e4m3fn; auto k = ScalarType::Float8_e4m3fn;",
            [("fp8", ("gfx942",))],
        ),
        (kernel("int lane = threadIdx.x & 63; int row = threadIdx.x % 64;"), [("wave-size", RDNA)]),
        (kernel("for (int d = 32; d; d /= 2) n += __shfl_down(n, d);"), [("wave-size", RDNA)]),
        ("#define WARP_SIZE 64\n", [("wave-size", RDNA)]),
        ("static constexpr unsigned kWavefrontSize{32};", [("wave-size", CDNA)]),
        (kernel("n += __shfl_xor(n, 1, 64);"), [("wave-size", RDNA)]),
        (kernel("n += __shfl_xor(n, 1, 32) + __shfl_xor_sync(m, n, 64);"), []),
        ("#ifdef __GFX9__\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif\n", []),
        ("const int MAX_WARP_SIZE = 64; // const int WARP_SIZE = 64;", []),
    ],
)
def test_what_compiles_and_gives_wrong_results_is_a_warning(tmp_path, source, expected):
    findings = scanned(tmp_path, source, ",".join(TARGETS)).findings
    assert [(each.code, each.targets) for each in findings] == expected
    assert not any(each.certain for each in findings)


def test_a_wave_size_that_the_build_chooses_is_no_finding(tmp_path):
    assert not scanned(tmp_path, "#define WARP_SIZE 64\n", "gfx1100", wave=64).findings


@pytest.mark.parametrize(
    ("before", "flags", "expected"),
    [
        ("", {}, [True]),
        ("#include <torch/all.h>\n", {}, [False]),
        ('#include "gfxctl.h"\n', {}, []),
        ('#ifndef GFXCTL_HAS_MFMA\n#include "gfxctl.h"\n#endif\n#include <gfxctl.h>\n', {}, []),
        ("", {"forced": ["gfxctl.h"]}, []),
        ("", {"defines": ["GFXCTL_HAS_MFMA=1"]}, []),
    ],
)
def test_a_guard_without_its_header(tmp_path, before, flags, expected):
    source = before + "#define FAST GFXCTL_HAS_MFMA\n#if FAST\n#endif\n"
    findings = scanned(tmp_path, source, "gfx942", **flags).findings
    assert [each.certain for each in findings if each.code == "header-not-included"] == expected


def test_an_error_about_a_library_version_is_no_finding(tmp_path):
    source = "#include <hip/hip_version.h>\n#if HIP_VERSION < 6\n#error too old\n#endif\n"
    assert not scanned(tmp_path, source).findings


@pytest.mark.parametrize(("called", "code"), [("", 0), ("outer(n);", 3), ("S s; s + s;", 0)])
def test_a_library_is_judged_by_what_the_scanned_files_may_call(tmp_path, called, code):
    library = (
        f"template <class T> __device__ void inner(T) {{ if constexpr (sizeof(T)) {OLD} }}\n"
        "template <class T> __device__ void outer(T x) { inner(x); }\n"
    )
    files = {"lib.h": library, "k.hip": '#include "lib.h"\n' + kernel(called)}
    assert scanned(tmp_path, files, paths=["k.hip"]).exit_code == code
    assert scanned(tmp_path, files).exit_code == 3


@pytest.mark.parametrize("head", ["S()", "void operator+(S)"])
def test_what_runs_without_being_named_may_always_be_called(tmp_path, head):
    files = {"lib.h": f"struct S {{ __device__ {head} {{ {OLD} }} }};", "k.hip": '#include "lib.h"'}
    assert scanned(tmp_path, files, paths=["k.hip"]).exit_code == 3


@pytest.mark.parametrize(("name", "code"), [("k.hip", 1), ("metal.cpp", 0)])
def test_an_error_in_a_source_for_another_system_is_no_finding(tmp_path, name, code):
    source = "#ifndef __APPLE__\n#error macOS only\nstatic_assert(false);\n#endif\n"
    assert scanned(tmp_path, {name: source}).exit_code == code


def test_a_long_chain_of_helpers_is_followed(tmp_path):
    chain = "".join(f"inline __device__ void f{n + 1}() {{ f{n}(); }}\n" for n in range(300))
    source = f"inline __device__ void f0() {{ {OLD} }}\n{chain}" + kernel("f300();")
    assert scanned(tmp_path, source).exit_code == 1
