"""replacements.toml, against the probed tables, clang 22, and a model of the lanes."""

import re
import subprocess
from functools import cache

import pytest

from gfxctl.data.builtins import load_table
from gfxctl.data.catalog import Catalog
from gfxctl.data.instructions import table_of
from gfxctl.data.replacements import load_replacements, replacement

DATA = load_replacements(Catalog())
COLUMNS = [(target, wave) for target, waves in load_table().waves.items() for wave in waves]
GENERATIONS = ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
# The lanes that HIP's shuffles read. The including text defines WAVE, __lane_id and `read`.
SHUFFLES = """
static int __shfl(int x, int from, int width = WAVE) {
  return read(x, (__lane_id() & -width) | (from & (width - 1)));
}
static int __shfl_xor(int x, int mask) { return read(x, __lane_id() ^ mask); }
static int __shfl_up(int x, int n) { return read(x, __lane_id() - n * (__lane_id() >= n)); }
static int __shfl_down(int x, int n) {
  return read(x, __lane_id() + n * (__lane_id() + n < WAVE));
}
"""


@cache
def offers(target, wave):
    """The replacement of each name that the target refuses, where it has one."""
    names = sorted({name for row in DATA.rows for name in row.names})
    refused = [name for name in names if table_of(name).result(name, target, wave).refuses]
    return {name: found for name in refused if (found := replacement(name, target, wave))}


def code_of(name, target, wave=None):
    found = offers(target, wave or load_table().waves[target][0]).get(name)
    return found and found.code


@pytest.fixture(scope="module")
def clang(tool):
    def run(source, target, wave=None, output="-S"):
        wave = wave or load_table().waves[target][0]
        command = [tool("clang-22"), "-cc1", "-triple", "amdgcn-amd-amdhsa", "-target-cpu", target]
        command += ["-target-feature", f"+wavefrontsize{wave}", "-O1", "-w", output, "-o", "-"]
        done = subprocess.run(
            [*command, "-x", "ir" if source.startswith("define") else "c++", "-"],
            input=source,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        assert done.returncode == 0, f"{target}/{wave}: {done.stderr}"
        return done.stdout

    return run


def functions(assembly):
    """The instructions of each function, without the last, which returns."""
    bodies = re.findall(r"^(\w+):.*?\n(.*?)^\.Lfunc_end", assembly, re.MULTILINE | re.DOTALL)
    return {
        name: re.findall(r"^[\t ]+([a-z].*?)\s*$", body, re.MULTILINE)[:-1] for name, body in bodies
    }


def counters(text):
    """Those that the text waits for, in any generation's spelling."""
    return set(re.findall(r"(?<=[ _])(?!wait)([a-z]+cnt)(?![a-z])", text))


@pytest.mark.parametrize(
    ("name", "target", "wave", "code"),
    [
        ("s_barrier", "gfx1201", 32, r"s_barrier_signal -1\n s_barrier_wait -1"),
        ("s_barrier_wait", "gfx942", 64, "s_barrier"),
        ("__builtin_amdgcn_s_barrier_wait", "gfx1100", 32, "__builtin_amdgcn_s_barrier()"),
        ("__builtin_amdgcn_s_barrier_signal", "gfx1100", 32, ""),
        ("s_waitcnt_vscnt", "gfx942", 64, "s_waitcnt vmcnt(0)"),
        ("s_waitcnt_vscnt", "gfx1201", 32, "s_wait_storecnt 0"),
        ("s_wait_storecnt", "gfx1100", 32, "s_waitcnt_vscnt null, 0"),
        (
            "llvm.amdgcn.s.wait.dscnt",
            "gfx90a",
            64,
            'asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory")',
        ),
        ("s_wait_samplecnt", "gfx1250", 32, None),
        ("s_wait_alu", "gfx942", 64, None),
        ("__builtin_amdgcn_permlane64", "gfx942", 64, "__shfl_xor(x, 32)"),
        ("__builtin_amdgcn_permlane64", "gfx1030", 32, "x"),
        ("__builtin_amdgcn_permlane64", "gfx1030", 64, None),
        ("__builtin_amdgcn_permlane32_swap", "gfx1201", 32, None),
        ("=wave_shr", "gfx1100", 32, "__shfl_up(x, 1)"),
        ("=wave_shr", "gfx1100", 64, None),
        ("=wave_shr", "gfx1201", 64, "__shfl_up(x, 1)"),
        ("v_add_nc_u32", "gfx942", 64, "v_add_u32"),
        ("v_add_nc_u32", "gfx803", 64, None),
    ],
)
def test_the_code_for_a_target(name, target, wave, code):
    assert table_of(name).result(name, target, wave).outcome == "fails"
    assert code_of(name, target, wave) == code


def test_other_names_and_targets_have_none():
    assert replacement("v_mfma_f32_4x4x1f32", "gfx1100", 32) is None
    assert replacement("s_barrier", "gfx9999", 32) is None


def test_each_name_of_each_row_is_offered_to_a_target_that_refuses_it():
    offered = {(name, each.advice) for c in COLUMNS for name, each in offers(*c).items()}
    for row in DATA.rows:
        code = re.escape(row.code) or ".*".join(map(re.escape, row.assembly))
        pattern = re.escape(row.advice).replace(r"\{code\}", f"`.*{code}.*`")
        for name in row.names:
            assert any(name == n and re.fullmatch(pattern, text) for n, text in offered), name


def test_advice_has_its_code_and_names_no_target():
    for each in {each for column in COLUMNS for each in offers(*column).values()}:
        assert not each.code or f"`{each.code}`" in each.advice
        assert re.fullmatch(r"[A-Z].*\.", each.advice)
        assert "gfx" not in each.advice
        assert all(source.startswith("https://") for source in each.sources)


def test_all_code_compiles_wherever_it_is_offered(clang):
    for column in load_table().compilers[0].columns:
        target, wave = column.split("/")
        source = f"""#define WAVE {wave}
            static int __lane_id() {{
              return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
            }}
            static int read(int x, int from) {{ return __builtin_amdgcn_ds_bpermute(4 * from, x); }}
            {SHUFFLES}
            int all(int x, int a, int b, int n, unsigned long sel) {{
        """
        for code in sorted({each.code for each in offers(target, int(wave)).values()}):
            if code.startswith("v_"):
                code = f'asm volatile("{code} %0, %0, %0" : "+v"(x))'
            elif code.startswith("s_"):
                code = f'asm volatile("{code}")'
            source += f"{{ {'x = ' * code.startswith('__shfl')}{code}; }}\n"
        clang(source + "return x + a + b; }", target, wave, "-emit-obj")


@pytest.mark.parametrize("target", GENERATIONS)
def test_a_barrier_becomes_what_clang_emits_for_the_builtin(clang, target):
    split = ["s_barrier_signal", "s_barrier_wait"]
    codes = [code_of(name, target) for name in ("s_barrier", *split)]
    pasted = "".join(f'asm volatile("{code}");' for code in codes if code)
    source = f"""extern "C" void builtin() {{ __builtin_amdgcn_s_barrier(); }}
        extern "C" void pasted() {{ {pasted} }}"""
    found = functions(clang(source, target))
    assert found["pasted"] == found["builtin"]
    barriers = [line.split()[0] for line in found["pasted"] if "barrier" in line]
    assert barriers in (["s_barrier"], split)


ACCESSES = """extern "C" {
  int load(__attribute__((address_space(1))) int *p) { return *p; }
  int ds(__attribute__((address_space(3))) int *p) { return *p; }
  int km() { return *(__attribute__((address_space(4))) int *)__builtin_amdgcn_dispatch_ptr(); }
  void store(__attribute__((address_space(1))) volatile int *p) { *p = 1; }
}"""
WAITS_FOR = {
    "s_waitcnt": "load store ds km",
    "s_waitcnt_vmcnt": "load",
    "s_waitcnt_vscnt": "store",
    "s_waitcnt_lgkmcnt": "ds km",
    "s_wait_loadcnt_dscnt": "load ds",
    "s_wait_storecnt_dscnt": "store ds",
    **{f"s_wait_{kind}cnt": kind for kind in ("load", "store", "ds", "km")},
}


@pytest.mark.parametrize("target", GENERATIONS)
def test_a_wait_is_for_the_counters_that_clang_waits_for(clang, target):
    found = functions(clang(ACCESSES, target))
    last = {
        kind: counters([line for line in lines if line.startswith("s_wait")][-1])
        for kind, lines in found.items()
    }
    codes = {name: code for name in WAITS_FOR if (code := code_of(name, target))}
    assert len(codes) >= 3
    for name, code in codes.items():
        assert counters(code) == set().union(*map(last.get, WAITS_FOR[name].split())), name
        assert set(re.findall(r"\d+", code)) == {"0"}


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1201"])
def test_shuffles_reach_64_lanes_where_llvm_needs_only_one(clang, target):
    source = """define i32 @f(i32 %x, i32 %lane) {
        %r = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %x, i32 %lane)
        ret i32 %r }"""
    reads = clang(source, target, 64).count("ds_bpermute_b32")
    assert reads == (1 if target in DATA.shuffles_64_lanes else 2)


SELECTS = [3, 14, 0, 9, 9, 1, 15, 7, 2, 12, 5, 4, 11, 6, 13, 8]
SEL = sum(lane << 4 * place for place, lane in enumerate(SELECTS))
EIGHT = [int(digit) for digit in f"{SEL & 0xFFFFFF:08o}"[::-1]]


def gather(source):
    """`x` starts as the lane's number; `a` and `b` start as 100 and 200 more."""
    return lambda lanes: ([source(lane, len(lanes)) for lane in lanes], *swap(0)(lanes)[1:])


def swap(size):
    """Every second run of `size` lanes in `a` changes places with the run before it in `b`."""

    def model(lanes):
        a, b = [100 + lane for lane in lanes], [200 + lane for lane in lanes]
        for lane in lanes:
            if lane & size:
                a[lane], b[lane - size] = b[lane - size], a[lane]
        return list(lanes), a, b

    return model


# What each does by LLVM's documents. A lane with nothing to read has what the code leaves in it.
MODELS = {
    "v_permlane16_b32": gather(lambda n, _: n // 16 * 16 + SELECTS[n % 16]),
    "v_permlanex16_b32": gather(lambda n, _: (n // 16 ^ 1) * 16 + SELECTS[n % 16]),
    "v_permlane64_b32": gather(lambda n, wave: (n + 32) % wave),
    "v_permlane16_swap_b32": swap(16),
    "v_permlane32_swap_b32": swap(32),
    "=dpp8": gather(lambda n, _: n // 8 * 8 + EIGHT[n % 8]),
    "=row_share": gather(lambda n, _: n // 16 * 16 + 5),
    "=row_xmask": gather(lambda n, _: n ^ 5),
    "=row_bcast": gather(lambda n, wave: (n // 16 * 16 - 1) % wave),
    "=wave_shl": gather(lambda n, wave: min(n + 1, wave - 1)),
    "=wave_shr": gather(lambda n, _: max(n - 1, 0)),
    "=wave_rol": gather(lambda n, wave: (n + 1) % wave),
    "=wave_ror": gather(lambda n, wave: (n - 1) % wave),
}


@pytest.mark.parametrize("wave", [32, 64])
def test_each_permute_moves_the_lanes_as_its_instruction_does(tool, tmp_path, wave):
    """On the host. A first pass over the lanes notes what each sends, and a second reads it."""
    rows = [row for row in DATA.permute if row.wave in (None, wave)]
    source = f"""#define WAVE {wave}
        extern "C" int printf(const char *, ...);
        int lane, sent[WAVE], n = 5;
        unsigned long long sel = {SEL}ull;
        unsigned __lane_id() {{ return lane; }}
        int read(int x, int from) {{ sent[lane] = x; return sent[from]; }}
        {SHUFFLES}
        int main() {{
    """
    for row in rows:
        source += f"""for (int pass = 0; pass < 2; pass++) for (lane = 0; lane < WAVE; lane++) {{
            int x = lane, a = 100 + lane, b = 200 + lane;
            {"x = " * (";" not in row.code)}{row.code};
            if (pass) printf("%d %d %d%c", x, a, b, lane + 1 < WAVE ? ' ' : 10);
        }}"""
    program = tmp_path / "lanes"
    command = [tool("clang-22"), "-w", "-x", "c++", "-", "-o", program]
    subprocess.run(command, input=source + "}", text=True, check=True)
    lines = subprocess.check_output([program], text=True).splitlines()
    for row, line in zip(rows, lines, strict=True):
        values = list(map(int, line.split()))
        assert (values[::3], values[1::3], values[2::3]) == MODELS[row.names[0]](range(wave))
