"""`lint --add` and `--retire`: the places in each form, the advice, and the edits."""

import pytest

from tests.conftest import REPO
from tests.lists.forms import FORMS


def places(gfxctl, *arguments):
    found = gfxctl("lint", "--json", *arguments).json["result"]["findings"]
    return [f"{each['line']}-{each['end_line']} {each['edit']}" for each in found]


def added(gfxctl, new="gfx950", old="gfx942"):
    return places(gfxctl, "--add", new, "--like", old)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("b.sh", 'ARCHS="gfx90a;gfx942"', ["1-1 possible"]),
        ("b.sh", "ARCH=gfx942", ["1-1 manual"]),
        ("b.sh", 'A="gfx90a;gfx942"\nx\nif new; then A="${A};gfx1100"; fi', ["1-3 possible"]),
        ("a.py", 'A = [\n "gfx90a",\n "gfx942",\n "gfx1100",\n]', ["3-4 possible"]),
        ("a.py", 'if arch == "gfx942":\n    f()\n    g()\nh()', ["1-3 manual"]),
        ("a.py", 'if arch.startswith("gfx94"):', ["1-1 manual"]),
        ("a.py", 're.match(r"gfx9(0a|4[0-2])$", arch)', ["1-1 manual"]),
        ("a.py", 're.match(r"^gfx94\\d", arch)', ["1-1 manual"]),
        ("a.py", 'if arch <= "gfx942":', ["1-1 manual"]),
        ("a.py", "if gfx_version < 943 or gfx_version == 942:", ["1-1 manual"]),
        ("a.py", 'CU = {\n "gfx90a": 104,\n "gfx942": 304,\n}', ["3-3 manual"]),
        ("a.py", "if isa in [(9, 0, 10), (9, 4, 2)]:", ["1-1 manual"]),
        ("a.py", "if gfx_target_version == 90402:", ["1-1 manual"]),
        ("a.py", "if target == (9,4,2):", ["1-1 manual"]),
        ("a.py", "a = target >= (11,0,0)\n\nb = target[:2] == (9,4)", ["3-3 manual"]),
        ("a.c", "// gfx\nif (p.major == 9 &&\n    p.minor == 4)", ["2-3 manual"]),
        ("a.h", "#if __GFX9__ && !__gfx94__\n#endif\n\n#if __GFX9__ && !__gfx94__", ["1-4 manual"]),
        ("b.sh", "case $a in\n gfx94*) x ;;\nesac", ["2-2 manual"]),
        ("b.sh", "for a in gfx94{0,1,2}; do", ["1-1 manual"]),
        ("a.h", "#if defined(__gfx90a__) || \\\n defined(__gfx942__)\n#endif", ["2-2 possible"]),
        ("a.h", "#ifdef __gfx942__\na\n#else\nb\n#endif", ["1-2 manual"]),
        ("a.h", "#if defined(CDNA3)\n#endif", ["1-1 manual"]),
        ("a.h", "#define HAS_GFX942 1", ["1-1 manual"]),
        ("a.h", "enum A {\n  Gfx90a,\n  Gfx942,\n};", ["3-3 manual"]),
        ("a.h", 'case 0x90a: return "gfx90a";\nx;\ny = id == 0x942;', ["3-3 manual"]),
        ("a.h", "int ids[] = {0x908, 0x90a, 0x942};", ["1-1 manual"]),
        ("a.c", 'switch (a) {\ncase GFX942:\n  return "gfx942";\ndefault:\n}', ["2-3 manual"]),
        ("a.rs", "match a {\n    Arch::GFX94 => 1,\n}", ["2-2 manual"]),
        ("a.md", "| GPU | x |\n| gfx90a | y |\n| gfx942 | y |", ["3-3 manual"]),
        ("a.mk", "# Choose from AMD_GFX90A, AMD_GFX942.", ["1-1 manual"]),
        ("a.xml", '<gfx942 base="gfx9"/>', ["1-1 manual"]),
        ("a.patch", '+ARCHS="gfx90a;gfx942"', ["1-1 manual"]),
        ("third_party/b.sh", 'ARCHS="gfx90a;gfx942"', ["1-1 manual"]),
        ("a.py", 'HELP = """\n run --arch=gfx90a,gfx942\n"""', ["2-2 manual"]),
        ("Jenkinsfile", 'node = "rocm && (gfx90a || gfx942)"', ["1-1 manual"]),
        ("tests/a.py", 'A = ["gfx90a", "gfx942"]', ["1-1 manual"]),
        ("a.py", 'A = ["gfx90a", "gfx942"]\nCU = [104, 304]', ["1-1 manual"]),
        ("a.cmake", "list(APPEND N MI250 MI300)\nlist(APPEND F gfx90a gfx942)", ["2-2 manual"]),
        ("Dockerfile", 'FROM rocm/dev-ubuntu-24.04:6.2\nARG A="gfx90a;gfx942"', ["2-2 manual"]),
        ("a.cmake", "if(HIP_VERSION LESS 6.0)\n  set(A gfx90a gfx942)\nendif()", ["2-2 manual"]),
        ("a.py", 'MI300 = ["gfx940", "gfx942"]', ["1-1 manual"]),
        ("a.py", 'A = {\n "gfx94X": {\n  "a": ["gfx940", "gfx942"],\n },\n}', ["3-3 manual"]),
        ("a.json", '{"a":"gfx90a;gfx942","b":"gfx90a;gfx942;gfx950"}', ["1-1 possible"]),
    ],
)
def test_a_place_is_found(gfxctl, project, name, text, expected):
    project({name: text})
    assert added(gfxctl) == expected
    assert gfxctl("lint", "--add", "gfx950", "--like", "gfx942").code == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.sh", 'ARCHS="gfx90a;gfx942;gfx950"'),
        ("b.sh", 'ARCHS="gfx942;gfx9-4-generic"'),
        ("b.sh", 'A="gfx90a;gfx942"\nif new; then A="${A};gfx950"; fi'),
        ("b.sh", 'ARCHS="gfx90a;gfx942" # gfxctl: ignore[gfx950]'),
        ("b.sh", "# This works round a fault of gfx942."),
        ("a.py", 'if arch.startswith("gfx9"):'),
        ("a.py", 'if arch.startswith("gfx94") or arch.startswith("gfx95"):'),
        ("a.py", 'if (arch.startswith("gfx94")\n    or x\n    or arch.startswith("gfx95")):'),
        ("a.py", 'if arch.startswith("gfx9") and arch >= "gfx950":'),
        ("a.py", 'if arch.startswith("gfx11") and not arch.startswith("gfx94"):'),
        ("a.py", 'if a == "gfx942":\n    f()\nelif a == "gfx950":\n    g()'),
        ("a.py", 'A = [\n {\n  "name": "gfx942",\n },\n {\n  "name": "gfx950",\n },\n]'),
        ("a.py", 'print("No gfx94x is here")\ntimeout = 942  # gfx'),
        ("a.h", "#if defined(__gfx942__)\na\n#elif X\nb\n#elif defined(__gfx950__)\n#endif"),
        ("a.h", "#ifdef __gfx942__\na\n#endif\n\n#ifdef __gfx950__\nb\n#endif"),
        ("a.c", "if (p.major == 9 && p.minor == 4)"),
        ("a.c", "// gfx\nif (p.major == 9 || p.minor == 4)"),
        ("a.h", "#define MASK 0x942 // for gfx"),
        ("a.c", "switch (a) {\ncase GFX942:\n  f();\n  break;\ncase GFX950:\n  g();\n}"),
        ("CHANGELOG.md", "Added gfx942."),
        ("third_party/a.py", 'if arch.startswith("gfx94"):'),
        ("b.sh", '# This file is generated.\nARCHS="gfx90a;gfx942"'),
    ],
)
def test_what_gives_both_one_answer_or_has_a_case_for_each_is_no_place(gfxctl, project, name, text):
    project({name: text, "other.txt": ""})
    run = gfxctl("lint", "--json", "--add", "gfx950", "--like", "gfx942")
    assert (run.code, run.json["result"]["findings"]) == (0, [])


MFMA = "__builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);"
WMMA = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);"
MI300 = "#if defined(__gfx940__) || defined(__gfx942__)"
NAVI3 = "#if defined(__gfx1100__) || defined(__gfx1101__)"


@pytest.mark.parametrize(
    ("files", "new", "old", "edit", "words"),
    [
        (
            {"a.py": 'HIPSPARSELT_ARCHS = ["gfx942", "gfx950"]'},
            *("gfx1100", "gfx942", "manual", "gfx1100 lacks hipSPARSELt, which gfx942 has. Do not"),
        ),
        (
            {"a.py": 'def use_hipblaslt(a):\n    return a in ("gfx90a", "gfx942")'},
            *("gfx950", "gfx942", "possible", "Add gfx950."),
        ),
        (
            {"a.py": 'NO_MFMA = ["gfx1030", "gfx1100"]'},
            *("gfx1201", "gfx1100", "possible", "Add gfx1201."),
        ),
        (
            {"a.py": 'HIPBLASLT_UNSUPPORTED = ["gfx900", "gfx906"]'},
            *("gfx942", "gfx906", "manual", "gfx942 has hipBLASLt, which gfx906 lacks. Do not add"),
        ),
        (
            {"a.py": 'HIPSPARSELT_EXCLUDED = ["gfx900", "gfx906"]'},
            *("gfx1100", "gfx942", "manual", "gfx1100 lacks hipSPARSELt. Keep gfx1100 away"),
        ),
        (
            {"a.py": 'skip = ["gfx1030", "gfx1100"]'},
            *("gfx1101", "gfx1100", "manual", "only if it must be left out too"),
        ),
        (
            {"a.py": 'FP8 = ["gfx940", "gfx942"]'},
            *("gfx950", "gfx942", "manual", "different kinds of FP8"),
        ),
        (
            {"a.py": 'HIPBLASLT = ["gfx942", "gfx1201"]'},
            *("gfx1299", "gfx1201", "manual", "No source says whether gfx1299 has hipBLASLt"),
        ),
        (
            {"a.hip": f"{NAVI3}\n{WMMA}\n#endif"},
            *("gfx1201", "gfx1100", "manual", "f16_w32 (a.hip:2), which gfx1201 lacks. Do not add"),
        ),
        (
            {"a.hip": f"#if !defined(__gfx1100__) && !defined(__gfx1101__)\n#else\n{WMMA}\n#endif"},
            *("gfx1201", "gfx1100", "manual", "(a.hip:3), which gfx1201 lacks"),
        ),
        (
            {"a.hip": f"{MI300}\nint a;\nb = __builtin_amdgcn_cvt_f32_fp8(a, 0);\n#endif"},
            *("gfx950", "gfx942", "manual", "different kinds of FP8"),
        ),
        ({"float8.h": f"{MI300}\n#endif"}, "gfx950", "gfx942", "manual", "different kinds of FP8"),
        ({"a.hip": f"{NAVI3}\n{WMMA}\n#endif"}, "gfx1151", "gfx1100", "possible", "Add gfx1151."),
        (
            {"a.h": f"{NAVI3}\n#define FAST\n#endif", "b.hip": f"#ifdef FAST\n{WMMA}\n#endif"},
            *("gfx1201", "gfx1100", "manual", "(b.hip:2), which gfx1201 lacks"),
        ),
        (
            {"a.hip": f'{NAVI3}\nasm volatile("s_barrier\\n");\n#endif'},
            *("gfx1201", "gfx1100", "manual", "s_barrier (a.hip:2), which gfx1201 lacks"),
        ),
        (
            {"b.sh": 'GPU_TARGETS="gfx90a;gfx942"', "k.hip": MFMA},
            *("gfx1201", "gfx942", "manual", "no #if guards __builtin_amdgcn_mfma"),
        ),
        (
            {"a.h": f"{NAVI3}\n#define RDNA3\n#endif"},
            *("gfx1201", "gfx1100", "manual", "belongs to RDNA3, which gfx1201 is not"),
        ),
        (
            {"b.sh": 'GPU_TARGETS="gfx90a:xnack+;gfx942:xnack+"'},
            *("gfx1201", "gfx942", "manual", "without the xnack suffix"),
        ),
        (
            {"a.py": 'if arch.startswith("gfx12"):'},
            *("gfx1250", "gfx950", "manual", "takes in gfx1250 and not gfx950"),
        ),
        (
            {"a.py": 're.search(r"(gfx[0-9]+)", line)'},
            *("gfx90a", "gfx908", "manual", "takes in gfx908 and not gfx90a"),
        ),
    ],
)
def test_the_data_decides_the_advice(gfxctl, project, files, new, old, edit, words):
    project(files)
    found, *_ = gfxctl("lint", "--json", "--add", new, "--like", old).json["result"]["findings"]
    assert (found["code"], found["edit"]) == ("treats-differently", edit)
    assert words in f"{found['message']} {found['fix']}"


def test_code_that_the_new_gpu_lacks_is_a_place_unless_a_test_of_the_gpu_guards_it(gfxctl, project):
    guarded = f"#if defined(__gfx1100__) || defined(__gfx1201__)\n{WMMA}\n#endif"
    project({"a.hip": f"{WMMA}\n#ifdef TRACE\n{WMMA}\n#endif\n{guarded}\n// {WMMA}"})
    assert added(gfxctl, "gfx1201", "gfx1100") == ["1-3 manual"]
    assert added(gfxctl, "gfx1201", "gfx1200") == []


def test_one_line_in_many_tests_is_one_place(gfxctl, project):
    project({f"tests/{n}.py": 'skip = arch.startswith("gfx94")' for n in "abc"})
    run = gfxctl("lint", "--add", "gfx950", "--like", "gfx942")
    assert "The same holds at tests/b.py:1, tests/c.py:1." in run.out
    assert "1 place," in run.err


def test_a_gpu_that_the_data_or_the_project_lacks_is_pointed_out(gfxctl, project):
    project({"b.sh": 'A="gfx90a;gfx942"'})
    assert "The data does not have gfx955" in gfxctl("lint", "--add", "gfx955").err
    assert "Nothing here is about gfx941" in gfxctl("lint", "--add=gfx950", "--like=gfx941").err


def test_a_stated_version_that_cannot_compile_the_gpu_stops_the_edit(gfxctl, project):
    project({"b.sh": 'GPU_TARGETS="gfx90a;gfx942"'})
    assert "ROCm 6.2.0 cannot compile" in gfxctl("lint", "--add", "gfx950", "--rocm", "6.2").out


@pytest.mark.parametrize(
    ("names", "new", "old"),
    [
        ("gfx90a;gfx942;gfx1100", "gfx950", "gfx942"),
        ("gfx90a;gfx940;gfx941;gfx942", "gfx950", "gfx942"),
        ("gfx942;gfx1030;gfx1100", "gfx1201", "gfx1100"),
        ("gfx1100;gfx1150;gfx1201", "gfx1151", "gfx1150"),
        ("gfx950;gfx1201", "gfx1250", "gfx950"),
        ("gfx1100;gfx1200", "RX 9070 XT", "gfx1200"),
        ("gfx942;gfx1201", "gfx1202", "gfx1201"),
    ],
)
def test_without_like_the_nearest_gpu_is_taken_and_named(gfxctl, project, names, new, old):
    project({"b.sh": f'ARCHS="{names}"'})
    assert gfxctl("lint", "--json", "--add", new).json["result"]["porting"]["old"] == old
    assert f"{old} is the nearest" in gfxctl("lint", "--add", new).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--add gfx950", "names no GPU"),
        ("--add rdna3", "takes one GPU"),
        ("--add gfx11-generic", "takes one GPU"),
        ("--add nothing", "is not a target"),
        ("--add gfx950 --like gfx950", "are both gfx950"),
        ("--add gfx950 --retire gfx940", "contradict"),
        ("--like gfx942", "only with --add"),
        ("--fix", "only with --add or --retire"),
        ("--all", "only with --draft"),
    ],
)
def test_bad_usage(gfxctl, project, arguments, words):
    project({"a.txt": "nothing"})
    run = gfxctl("lint", *arguments.split())
    assert (run.code, words in run.err) == (2, True)


@pytest.mark.parametrize("form", FORMS)
def test_fix_writes_a_form_rightly_or_leaves_it_and_retire_undoes_that(gfxctl, project, form):
    name, text = FORMS[form]
    before, after = text(["gfx90a", "gfx942"]), text(["gfx90a", "gfx942", "gfx950"])
    path = project({name: before}) / name
    run = gfxctl("lint", "--json", "--add", "gfx950", "--fix")
    edits = {each["edit"] for each in run.json["result"]["findings"]}
    assert (edits, run.code, path.read_text()) in (({"made"}, 0, after), ({"manual"}, 1, before))
    gfxctl("lint", "--retire", "gfx950", "--fix")
    assert path.read_text() == before


def test_fix_keeps_order_and_suffixes_and_gives_the_new_lines(gfxctl, project):
    array = 'A = [\n "gfx90a",\n "gfx942",\n{} "gfx1100",\n]\nif a == "gfx942":\n f()\n'
    flags = 'T="gfx942:xnack-;gfx942:xnack+;{}gfx90a"'
    root = project({"a.py": array.format(""), "b.sh": flags.format("")})
    found = places(gfxctl, "--add", "gfx950", "--fix")
    assert found == ["3-5 made", "7-8 manual", "1-1 made"]
    assert (root / "a.py").read_text() == array.format(' "gfx950",\n')
    assert (root / "b.sh").read_text() == flags.format("gfx950:xnack-;gfx950:xnack+;")
    assert added(gfxctl) == ["7-8 manual"]


def test_fix_leaves_the_configs_own_tables_and_lists(gfxctl, project):
    own = '[tool.gfxctl.lists.a]\ntargets = ["gfx90a", "gfx942"]\nrocm = "7.2"\n'
    own += 'in = [{ file = "b.sh", after = "A=" }]\n'
    other = '[tool.x]\narchs = ["gfx90a", "gfx942"]\n'
    root = project({"pyproject.toml": own + other, "b.sh": 'A="gfx90a;gfx942"'})
    run = gfxctl("lint", "--add", "gfx950", "--fix")
    assert "Add gfx950 to the list a in the config" in " ".join(run.out.split())
    assert (root / "pyproject.toml").read_text() == own + other.replace('2"', '2", "gfx950"')
    assert "gfx950" not in (root / "b.sh").read_text()


def test_retire_names_each_place_and_removes_only_entries(gfxctl, project):
    kept = (
        'if a == "gfx940":\n    f()\nSKIP = ["gfx900", "gfx940"]\n\n# Slow on gfx940.\n\n'
        'b = a.startswith("gfx94")\n'
    )
    root = project({"a.py": 'A = ("gfx940", "gfx942")\n' + kept, "k_gfx940.s": "nop"})
    run = gfxctl("lint", "--json", "--retire", "gfx940", "--fix")
    found = [(f["code"], f["line"], f["edit"]) for f in run.json["result"]["findings"]]
    expected = [(1, "made"), (2, "manual"), (4, "manual"), (6, "manual")]
    assert (run.code, found) == (1, [("names-retired", *each) for each in expected])
    assert (root / "a.py").read_text() == 'A = ("gfx942",)\n' + kept
    assert run.json["result"]["porting"]["own_files"] == ["k_gfx940.s"]


def test_a_file_that_was_not_read_is_no_all_clear(gfxctl, project):
    project({"a.sh": 'A="gfx90a;gfx942"', "b.ps1": 'A="gfx90a;gfx942"'.encode("utf-16")})
    assert gfxctl("lint", "--add", "gfx950", "--fix").code == 3


def test_the_example_in_the_docs_is_what_lint_prints(gfxctl, project):
    files = {
        "CMakeLists.txt": '\n\nset(GPU_TARGETS "gfx90a;gfx942")',
        "quant.py": "\n" * 6 + 'if use_fp8 and arch.startswith("gfx94"):',
    }
    project(files)
    run = gfxctl("lint", "--add", "gfx950")
    first, *_, last = run.err.splitlines()
    assert f"{first}\n{run.out}{last}" in (REPO / "docs/lint.md").read_text()
