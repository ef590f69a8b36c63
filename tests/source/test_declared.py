"""Explicit instantiations and declared vector types: each certain finding is one of clang's."""

import pytest

from tests.source.kernels import PRELUDE, WMMA, builds, outcome, scanned

MEMBER = "template <int N> struct K {{ static {} void run() {{ USE; }} }};\n"
KERNEL = MEMBER.format("__global__")
HALVES = "typedef _Float16 H8 __attribute__((ext_vector_type(8)));\n"


def call(declarations, argument, parameters="", types=""):
    body = f"{declarations} c = {WMMA}_gfx12({argument}, {argument}, c);"
    return f"{HALVES}{types}\n__global__ void k({parameters}) {{ {body} }}\n"


CERTAIN = {
    "explicit": KERNEL + "template struct K<1>;",
    "explicit, in a namespace": f"namespace n {{\n{KERNEL}template class K<2>;\n}}",
    "pointer": call("", "*p", "A *p"),
    "restricted pointer": call("", "p[1]", "const A *__restrict__ p"),
    "local": call("A x = a;", "x"),
    "array": call("A x[2][2] = {};", "x[0][1]"),
    "using": call("T x = {};", "x", "", "using T = _Float16 __attribute__((ext_vector_type(4)));"),
    "in bytes": call(
        "T x = {};",
        "x",
        "",
        "using T = __attribute__((__vector_size__(16 * sizeof(short)))) _Float16;",
    ),
    "local type": call("typedef _Float16 T __attribute__((ext_vector_type(16))); T x = {};", "x"),
}
COMPILES = {
    "not instantiated": KERNEL,
    "extern": KERNEL + "extern template struct K<1>;",
    "specialized": KERNEL + "template <> struct K<1> {};\ntemplate struct K<1>;",
    "partly specialized": KERNEL
    + "template <int N> requires (N > 0) struct K<N> {};\ntemplate struct K<1>;",
    "member specialized": MEMBER.format("__device__")
    + "template <> __device__ void K<1>::run() {}\ntemplate struct K<1>;",
    "member template": MEMBER.format("__global__").replace("static", "template <int> static")
    + "template struct K<1>;",
    "another of that name": KERNEL
    + "namespace n { template <int> struct K {};\ntemplate struct K<1>; }",
    "dropped device function": MEMBER.format("__device__") + "template struct K<1>;",
    "right size": call("", "*p", "H8 *p"),
    "shadowed": call("A x = a; { H8 y = {}, x = y;", "x").replace("c);", "c); }"),
    "shadowed by auto": call("A x = a; { auto x = H8{};", "x").replace("c);", "c); }"),
    "member": call("A x = a; struct { H8 x; } s = {};", "s.x"),
    "half of it": call("A x = a;", "x.lo"),
    "global behind a later local": call("", "x", "", "__device__ H8 x;").replace(
        "c);", "c); A x = a;"
    ),
    "global behind a closed block": call("{ A x = a; }", "x", "", "__device__ H8 x;"),
    "type by target": call(
        "T x = {};",
        "x",
        "",
        "#ifdef __GFX12__\ntypedef H8 T;\n#else\n"
        "typedef _Float16 T __attribute__((ext_vector_type(16)));\n#endif",
    ),
    "type in two namespaces": call("n::A x = {};", "x", "", "namespace n { using A = H8; }"),
    "local type of another function": call("A x = {};", "x").replace("A x", "using A = H8; A x"),
    "template parameter": call("A x = {};", "x", "", "template <class A>")
    + "template __global__ void k<H8>();",
    "structured binding": call(
        "A x = a; struct { H8 u, v; } s = {}; { auto [x, y] = s;", "x"
    ).replace("c);", "c); }"),
    "lambda parameter": call("A x = a; [](decltype(H8{}) x) {", "x").replace("c);", "c); }(H8{});"),
}


@pytest.mark.parametrize("name", [*CERTAIN, *COMPILES])
def test_scan_is_certain_only_where_clang_fails(tmp_path, tool, name):
    report = scanned(tmp_path, PRELUDE + {**CERTAIN, **COMPILES}[name])
    assert builds(tool("clang-22"), tmp_path / "k.hip", "gfx1201") == (name in COMPILES)
    assert (outcome(report) == "certain") == (name in CERTAIN)


def test_a_file_that_is_a_piece_of_a_function(tmp_path):
    assert outcome(scanned(tmp_path, {"body.inc": f"c = {WMMA}_gfx12(a, b, c);"})) == "clean"


def test_a_bracket_that_is_left_open_in_a_templates_parameters(tmp_path):
    source = KERNEL + "template <int(> struct K {};\ntemplate struct K<1>;"
    assert outcome(scanned(tmp_path, PRELUDE + source)) == "uncertain"


def test_a_renamed_call_is_told_its_operands(tmp_path):
    (finding,) = scanned(tmp_path, PRELUDE + CERTAIN["pointer"]).findings
    assert "argument 1 must be _Float16 x 8, of 16 bytes, and A has 32" in finding.message
    assert any(line.endswith("8 * (lane / 16) + i") for line in finding.porting["gfx1201"])
