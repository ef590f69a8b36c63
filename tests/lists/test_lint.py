"""`gfxctl lint`: each fault in the forms that it takes, and the look-alikes that are none."""

import os
import subprocess

import pytest
import tomli

from tests.lists.forms import FORMS

CDNA = "gfx90a;gfx942;gfx950"
WMMA = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);"
WIDE = f"{CDNA};gfx1100;gfx1101;gfx1150;gfx1151;gfx1200;gfx1201"


def findings(gfxctl, *arguments):
    found = gfxctl("lint", "--json", *arguments).json["result"]["findings"]
    return [
        f"{f['path']}:{f['line']} {f['severity']} {f['code']} {' '.join(f['targets'])}"
        for f in found
    ]


FAULTS = [
    ("CMakeLists.txt", f'set(GPU_TARGETS "{CDNA};gfx9422")', "1 error unknown-target gfx9422"),
    ("b.sh", f'GPU_TARGETS="{CDNA};gfx110"', "1 error unknown-target gfx110"),
    ("b.sh", "cmake -DGPU_TARGETS=gfx1110", "1 error unknown-target gfx1110"),
    ("b.sh", f'GPU_TARGETS="{CDNA};gfx1400"', "1 warning unknown-target gfx1400"),
    ("a.go", 'if arch == "gfx945" {', "1 warning unknown-target gfx945"),
    (
        "a.h",
        "#if defined(__gfx1036__) || \\\n defined(__gfx1037__)",
        "2 error unknown-target gfx1037",
    ),
    ("a.h", "#ifdef __gfx11__", "1 warning unknown-target gfx11"),
    ("a.h", "#ifdef __GFX942__", "1 warning unknown-target gfx942"),
    (
        "a.py",
        'M = {\n 1: "gfx942",\n 2: "gfx945",\n 3: "gfx950",\n}',
        "3 error unknown-target gfx945",
    ),
    (
        "a.py",
        'ok = [\n "native",\n "gfx950",\n "gfx942",\n "gfx950",\n]',
        "1 warning duplicate-target gfx950",
    ),
    ("Dockerfile", f"ARG ARCHS={CDNA};gfx940", "1 warning retired-target gfx940"),
    ("b.sh", f'GPU_TARGETS="{CDNA};gfx90a:xnack+"', "1 error refused-list gfx90a gfx90a:xnack+"),
    ("b.sh", "hipcc --offload-arch=gfx1100:xnack-", "1 error refused-list gfx1100:xnack-"),
    ("b.sh", "hipcc --offload-arch=gfx90a:xnack", "1 error refused-list gfx90a:xnack"),
    ("b.sh", "hipcc --offload-arch=GFX942", "1 error refused-list gfx942"),
    ("b.sh", 'ARCHS="gfx90a;gfx942"', "1 warning missing-target gfx950"),
    ("b.sh", f'ARCHS="{CDNA};gfx1200"', "1 warning missing-target gfx1201"),
    ("b.sh", 'ARCHS="gfx90a;gfx950"', "1 warning missing-target gfx942"),
    ("a.py", 'if arch in ("gfx90a", "gfx942"):', "1 warning missing-target gfx950"),
    (
        "a.py",
        'M = {\n 1: "gfx942",\n 2: "gfx950",\n 3: "gfx1150",\n 4: "gfx1151",\n}',
        "1 warning missing-target gfx1200 gfx1201",
    ),
    (
        "a.h",
        "#if defined(__gfx90a__)\n#define A\n#elif defined(__gfx942__)\n#define B\n#endif",
        "1 warning missing-target gfx950",
    ),
    (
        "a.h",
        "#if defined(__gfx1150__) || defined(__gfx1151__)\n#define RDNA3_5\n#endif",
        "1 warning missing-target gfx1152 gfx1153",
    ),
    (
        "a.cc",
        'a = {\n "gfx90a",\n#if ROCM_VERSION >= 60000\n "gfx942",\n#endif\n};',
        "1 warning missing-target gfx950",
    ),
    (
        "a.py",
        'if a == "gfx90a":\n f()\nelif a == "gfx942":\n g()',
        "1 warning missing-target gfx950",
    ),
    ("a.go", 'case "gfx90a":\n f()\ncase "gfx942":\n g()', "1 warning missing-target gfx950"),
    ("a.py", 'if arch == "gfx1201":', "1 warning missing-target gfx1200"),
    ("a.py", 'CU = {"gfx1100": 96, "gfx1101": 60, "gfx1201": 64}', "1 warning missing-target"),
    ("a.py", 'if arch.startswith("gfx94"):', "1 warning missing-target gfx950"),
    ("a.h", "#if defined(ARCH_AMD_GFX1201)", "1 warning missing-target gfx1200"),
    ("a.c", "if (gfx == 0x90a || gfx == 0x942)", "1 warning missing-target gfx950"),
    ("a.cmake", 'string(REGEX MATCH "gfx[0-9]+" A ${B})', "1 warning prefix-test gfx90a"),
    ("a.py", 'mfma = arch.startswith("gfx9")', "1 warning prefix-test gfx900"),
    ("a.groovy", f'sh """\nrm build/*.so\nGPU_TARGETS="{CDNA};gfx945"\n"""\n/* */', "3 error"),
    ("a.c", f'/* never closed\nchar *GPU_TARGETS = "{CDNA};gfx945";', "2 error"),
    ("a.c", f'#if 0\n# endif\nchar *GPU_TARGETS = "{CDNA};gfx945";\n#endif', "3 error"),
    ("a.py", f'run(\n    """\n    GPU_TARGETS="{CDNA};gfx945"\n    """\n)', "3 error"),
    ("a.py", 'if arch.startswith("gfx12"):', "1 warning prefix-test gfx1250"),
    ("a.py", 'rdna = any(a in name for a in ["gfx11", "gfx12"])', "1 warning prefix-test gfx1250"),
    ("a.py", 'rdna = re.match(r"gfx1[12]", name)', "1 warning prefix-test gfx1250"),
    ("a.go", 'if strings.HasPrefix(a, "gfx12") {', "1 warning prefix-test gfx1250"),
    ("a.cc", 'if (name.find("gfx12") != npos)', "1 warning prefix-test gfx1250"),
    ("a.h", "#if defined(__GFX12__)", "1 warning prefix-test gfx1250"),
    ("b.sh", "case $a in\n gfx12*) ;;\nesac", "2 warning prefix-test gfx1250"),
    ("a.cmake", 'if(A MATCHES "^gfx12")', "1 warning prefix-test gfx1250"),
    ("a.py", 'rdna2 = "gfx10" in arch', "1 warning prefix-test gfx1010 gfx1011 gfx1012 gfx1013"),
    ("a.py", 'arch.startswith(\n    "gfx12"\n)', "2 warning prefix-test gfx1250"),
    ("a.py", 're.match(r"gfx(11|12)", arch)', "1 warning prefix-test gfx1250"),
    ("a.py", 're.match(r"gfx1(?:1|2)", arch)', "1 warning prefix-test gfx1250"),
    ("a.py", 're.match(r"gfx12[0-9]{2}", arch)', "1 warning prefix-test gfx1250"),
    ("a.c", 'x = !memcmp(a, "gfx12", 5);', "1 warning prefix-test gfx1250"),
    ("b.sh", '[[ "$a" == *"gfx12"* ]]', "1 warning prefix-test gfx1250"),
    ("b.sh", '[ "${a:0:5}" = "gfx12" ]', "1 warning prefix-test gfx1250"),
    ("Makefile", "X = $(filter gfx12%,$(A))", "1 warning prefix-test gfx1250"),
    ("a.py", 'int(a.replace("gfx", "")) >= 1200', "1 warning prefix-test gfx1250"),
    ("a.py", 'if "gfx1200" <= arch:', "1 warning prefix-test gfx803"),
    ("a.py", 'if arch>="gfx1200":', "1 warning prefix-test gfx803"),
    ("a.cc", 'if (n == "gfx800" || n == "gfx803")', "1 warning unknown-target gfx800"),
    ("docs/a.py", 'A = ["gfx950", "gfx945"]', "1 warning unknown-target gfx945"),
    ("a.py", 'UNSUPPORTED = ["gfx900", "gfx901"]', "1 warning unknown-target gfx901"),
    ("a.py", 'A = ["gfx950", "gfx11generic"]', "1 warning unknown-target gfx11generic"),
    ("a.py", "if int(arch[3:]) >= 1100:", "1 warning prefix-test gfx1250"),
    ("a.py", 'if arch >= "gfx1200":', "1 warning prefix-test gfx803"),
    ("a.cmake", 'if(A STRGREATER_EQUAL "gfx942")', "1 warning prefix-test gfx1010"),
]


@pytest.mark.parametrize(("name", "text", "expected"), FAULTS)
def test_a_fault_is_found(gfxctl, project, name, text, expected):
    project({name: text})
    (found,) = findings(gfxctl)
    assert found.startswith(f"{name}:{expected}")
    assert gfxctl("lint").code == ("error" in expected)
    assert gfxctl("lint", "--strict").code == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.sh", f'ARCHS="{WIDE}"'),
        ("b.sh", 'A="gfx90a;gfx942"\nif new; then A="${A};gfx950"; fi'),
        ("b.sh", '# ARCHS="gfx90a;gfx945"'),
        ("b.sh", "rocm_agent_enumerator | grep -v gfx000"),
        ("b.sh", 'GPU_TARGETS="gfx90a:xnack+;gfx90a:xnack-;gfx9-4-generic"'),
        ("Dockerfile", 'ARG ROCM_VERSION=6.2\nARG ARCHS="gfx90a;gfx940;gfx942"'),
        ("a.cmake", f'set(SUPPORTED_ARCHS "{CDNA};gfx90a:xnack+")'),
        ("a.cmake", "list(APPEND NAMES MI300X MI300A)\nlist(APPEND FLAGS gfx942 gfx942)"),
        ("ci.yml", "target:\n - gfx942\n - gfx942:xnack+\n - gfx950"),
        ("ci.yml", "default: 'gfx1151,gfx1150,gfx120X,gfx110X,gfx103X'"),
        ("a.py", '"""Runs on gfx90a, gfx942 and gfx945."""'),
        ("a.py", 'raise Error("gfx12 is not supported, use gfx90a or gfx942")'),
        ("a.py", 'if arch in ("gfx942", "gfx950"):'),
        ("a.py", 'UNSUPPORTED = ["gfx908", "gfx90a", "gfx940"]'),
        ("a.py", 'if arch.startswith(("gfx94", "gfx95", "gfx120")):'),
        ("a.py", 'if arch.startswith("gfx12") and not arch.startswith("gfx125"):'),
        ("a.py", 'family = "gfx12"'),
        ("a.py", "if 1100 <= gfx_num < 1250:"),
        ("a.c", "#if defined(__GFX9__)\n#define WAVE 64\n#endif\n/*\n__gfx945__\n*/"),
        ("a.c", "#define __gfx11__\n#ifdef __gfx11__\n#endif\n#ifdef __gfx701__\n#endif"),
        ("a.c", "x = __builtin_amdgcn_wmma_f32_w32_gfx12(a); kernel_gfx945();"),
        ("tests/test_a.py", 'assert not known("gfx999")'),
        ("a.py", 'amdgpu_targets = ("gfx942", "gfx942:xnack+", "gfx950")'),
        ("ci.yml", "gpu_targets: [gfx942, gfx942:xnack+, gfx950]"),
        ("a.cc", '{"gfx803", "gfx803", true},\n{"gfx900", "gfx900", false},'),
        ("a.py", 'if arch in ("gfx906", "gfx1010", "gfx1030"):  # RDNA2 and older'),
        ("a.py", "rdna3 = 1100 <= gfx < 1200"),
        ("a.cc", '{"Fiji", "gfx803"},\n{"gfx800", "gfx803"},\n{"gfx901", "gfx900"},'),
        ("a.py", 'A = {\n "gfx800": "gfx803",\n "gfx901": "gfx900",\n}'),
        ("a.h", "#if defined(__gfx90a__) || defined(__gfx942__) || defined(CDNA4)"),
        ("b.sh", f'GPU_TARGETS="{CDNA};gfx110$i"'),
        ("b.sh", 'GPU_TARGETS="gfx90a:xnack${SIGN}"'),
        ("a.cmake", "check(NEW_ARCHS gfx950)\nset(ARCHS gfx90a gfx942 ${NEW_ARCHS})"),
        ("a.cmake", "list(REMOVE_ITEM TARGETS gfx90a gfx940 gfx942)"),
        ("a.json", '{"layers": ["gfx2d", "gfx3d"]}'),
        ("a.cmake", '#[[\nset(GPU_TARGETS "gfx90a;gfx945")\n]]'),
        ("a.cmake", "set(A 1)# GPU_TARGETS=gfx90a;gfx945"),
        ("a.py", "'''\nGPU_TARGETS=gfx90a;gfx945\n'''"),
        ("a.c", '#if 0\nchar *a[] = {"gfx90a", "gfx945"};\n#endif'),
        ("a.xml", "<!-- GPU_TARGETS=gfx90a;gfx945 -->"),
        ("a.ps1", "<#\nGPU_TARGETS=gfx90a;gfx945\n#>"),
        ("a.cc", 'a = starts_with(n, "gfx9") and n >= "gfx950";'),
        ("a.py", 'exclude_family = {\n "linux": ["gfx90a", "gfx942"],\n}'),
        ("a.py", 'if re.match(r"gfx[0-9]+", arch):'),
        ("a.py", 'a = re.search(r"(gfx[0-9a-f]+)", line)'),
        ("a.py", 'if arch == "gfx90a":'),
        ("a.py", 'if arch == "gfx942":\n f()\n\ndef g():\n return a == "gfx950"'),
        ("a.py", 'fnuz = arch == "gfx942"'),
        ("a.py", 'KNOWN = ["gfx942", "gfx950", "gfx1151", "gfx1201"]'),
        ("a.hip", f"#if defined(__gfx1100__) || defined(__gfx1101__)\n{WMMA}\n#endif"),
        (".github/workflows/ci.yml", "arch: [gfx942, gfx1100]\nif: matrix.arch == 'gfx942'"),
        ("a.cmake", "if(ROCM_VERSION LESS 6.3)\n  set(GPU_TARGETS gfx90a gfx940 gfx942)\nendif()"),
        ("a.cc", "if (n < size_gfx90a_generic_limit)"),
        ("a.h", "#if defined(__HIP__GFX12__)"),
        ("a.cmake", "set(PARTS gfx90akdb gfx942kdb)"),
        ("CHANGELOG.md", "Added gfx940, gfx941 and gfx942."),
    ],
)
def test_a_look_alike_is_no_fault(gfxctl, project, name, text):
    project({name: text})
    assert findings(gfxctl) == []


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_found_and_adopted_as_it_is(gfxctl, project, form):
    name, text = FORMS[form]
    targets = ["gfx942", "gfx940", "gfx1250", "gfx1037"]
    root = project({name: text(targets)})
    result = gfxctl("lint", "--draft", "--all", "--json").json["result"]
    assert targets in [each["targets"] for each in result["lists"]]
    project({"gfxctl.toml": result["draft"]})
    run = gfxctl("sync")
    assert (run.code, (root / name).read_text()) == (0, text(targets))
    assert "warning" not in run.err


def test_one_edit_to_the_draft_reaches_all_copies(gfxctl, project):
    job = '{0}:\n  env:\n    ARCHS: "gfx90a,gfx942,gfx1100"\n'
    table = "| 7.0 | CDNA: gfx906, gfx908, gfx90a / RDNA: gfx1100, gfx942, gfx90a |\n"
    files = {
        "ci.yml": job.format("one") + job.format("two"),
        "a.json": '{"b": "gfx1100;gfx90a:xnack+;gfx942"}',
        "README.md": table + table.replace("7.0", "7.1"),
    }
    root = project(files)
    draft = gfxctl("lint", "--draft", "--all").out
    project({"gfxctl.toml": draft.replace('"gfx942"', '"cdna3", "cdna4"')})
    assert gfxctl("sync").code == 0
    for name, text in files.items():
        assert (root / name).read_text().count("gfx950") == text.count("gfx942")
    assert "[lists" not in gfxctl("lint", "--draft").out


def test_a_copy_that_lacks_a_target_is_named_with_the_other(gfxctl, project):
    files = {f"{n}/Makefile": f"AMDGPU_TARGETS = {WIDE};gfx1030" for n in "ab"}
    project(files | {"c.sh": f'GPU_TARGETS="{WIDE}"', "windows.sh": f'GPU_TARGETS="{WIDE}"'})
    assert findings(gfxctl) == ["c.sh:1 warning lists-disagree gfx1030"]
    assert "a/Makefile:1 (and 1 more like it)" in gfxctl("lint").out


def test_a_retired_target_is_never_asked_for_and_its_mentions_are_one_finding(gfxctl, project):
    files = {f"{n}.sh": f'GPU_TARGETS="{WIDE};gfx940"' for n in "ab"}
    project(files | {"c.sh": f'GPU_TARGETS="{WIDE}"', "d.yml": "gfx942/gfx940:\n  a: 1\n" * 3})
    places = [each.removesuffix(":1 warning retired-target gfx940") for each in findings(gfxctl)]
    assert places == ["a.sh", "b.sh", "d.yml"]


def test_tests_of_one_name_are_listed_apart(gfxctl, project):
    project({"a.py": 'x = "gfx90a"\nif arch == "gfx950":\n    y = "gfx942" in arch\n'})
    result = gfxctl("lint", "--json").json["result"]
    assert [(each["line"], each["target"]) for each in result["tests"]] == [
        (2, "gfx950"),
        (3, "gfx942"),
    ]
    assert result["lists"] == []


def test_catching_old_gpus_matters_only_where_they_are_built_for(gfxctl, project):
    project({"a.py": 'cdna = arch.startswith("gfx9")', "b.sh": f'GPU_TARGETS="{CDNA}"'})
    assert findings(gfxctl) == []
    project({"b.sh": f'GPU_TARGETS="gfx906;{CDNA}"'})
    assert findings(gfxctl)[0].startswith("a.py:1 warning prefix-test gfx900")


def test_a_stated_version_makes_a_retired_target_an_error(gfxctl, project):
    project({"b.sh": f'GPU_TARGETS="{CDNA};gfx940"'})
    assert findings(gfxctl, "--rocm", "7.2") == ["b.sh:1 error retired-target gfx940"]
    assert findings(gfxctl, "--rocm", "6.4") == []


STALE = 'ARCHS="gfx90a;gfx942"'


@pytest.mark.parametrize(
    ("text", "config", "count"),
    [
        (f"{STALE} # gfxctl: ignore", "", 0),
        (f"# gfxctl: ignore[missing-target]\n{STALE}", "", 0),
        (f"{STALE} # gfxctl: ignore[gfx950]", "", 0),
        (f"{STALE} # gfxctl: ignore[prefix-test]", "", 1),
        (f"A=1 # gfxctl: ignore\n{STALE}", "", 1),
        (STALE, '[lint]\nignore = ["missing-target"]', 0),
        (STALE, '[lint]\nignore = ["gfx950"]', 0),
        (STALE, '[lint]\nexclude = ["ci/"]', 0),
        (STALE, '[lint]\nexclude = ["c"]', 1),
        (STALE, '[lint.per_file]\n"*.sh" = ["missing-target"]', 0),
        (STALE, '[lint.per_file]\n"*.py" = ["missing-target"]', 1),
        (
            STALE,
            '[lists.a]\ntargets = "cdna2+"\nexcept = "gfx950"\nrocm = "7.2"\n'
            'in = [{ file = "ci/b.sh", after = "ARCHS" }]',
            0,
        ),
    ],
)
def test_silencing(gfxctl, project, text, config, count):
    project({"p/ci/b.sh": text, "p/gfxctl.toml": config})
    assert len(findings(gfxctl, "p")) == count


def test_the_config_is_not_a_list_and_declares_new_targets(gfxctl, project):
    config = '[tool.gfxctl]\ntargets = ["gfx90a", "gfx942"]\n[tool.gfxctl.new_targets.gfx936]\n'
    project({"pyproject.toml": config, "b.sh": "hipcc --offload-arch=gfx936"})
    assert findings(gfxctl) == []


@pytest.mark.parametrize("in_git", [True, False])
def test_gitignore_is_honoured_but_a_tracked_file_counts(gfxctl, project, tool, in_git):
    files = dict.fromkeys(("build/a.sh", "build.sh", "s/a.tmp", "s/keep.tmp"), STALE)
    root = project(files | {".gitignore": "build*\n", "s/.gitignore": "*.tmp\n!keep.tmp\n"})
    git = tool("git")
    if in_git:
        subprocess.run([git, "init", "-q"], cwd=root, check=True)
        subprocess.run([git, "add", "-f", "build.sh"], cwd=root, check=True)
    paths = [each.partition(":")[0] for each in findings(gfxctl)]
    assert paths == ["build.sh"] * in_git + ["s/keep.tmp"]
    assert len(findings(gfxctl, "build")) == 1


def test_without_git_everything_is_read_and_it_says_so(gfxctl, project):
    project({"a/b.sh": STALE, ".gitignore": "a"})
    run = gfxctl("lint", env={"PATH": "/nowhere"})
    assert "a/b.sh:1: warning" in run.out
    assert "Git is not installed" in run.err


def test_a_file_that_cannot_be_read_is_no_all_clear(gfxctl, project):
    project({"b.ps1": STALE.encode("utf-16"), "c.bin": b"\0gfx945;gfx942"})
    run = gfxctl("lint")
    assert run.code == 3
    assert "b.ps1 is UTF-16" in run.err
    assert gfxctl("lint", "nothing").code == 2


@pytest.mark.parametrize("path", ["wide.sh", "nul.sh", "c.bin", "links", "ignored"])
def test_a_path_that_gave_nothing_to_read_is_no_all_clear(gfxctl, project, path):
    files = {"wide.sh": STALE.encode("utf-16-le"), "nul.sh": f"\0{STALE}", "c.bin": b"\0"}
    root = project(files | {"ok.sh": "", "ignored/.gitignore": "*", "ignored/b.sh": STALE})
    (root / "links").mkdir()
    (root / "links/b.sh").symlink_to("../ignored/b.sh")
    run = gfxctl("lint", "--json", "ok.sh", path)
    assert (run.code, run.json["result"]["unread"]) == (3, [path])
    assert "no findings" not in gfxctl("lint", "ok.sh", path).err


def test_a_folder_of_tests_is_one_however_it_is_named(gfxctl, project):
    project({"gfxctl.toml": "", "tests/b.sh": f'GPU_TARGETS="{CDNA};gfx945"'})
    expected = ["tests/b.sh:1 warning unknown-target gfx945"]
    assert findings(gfxctl, "tests") == findings(gfxctl) == expected


def test_the_draft_leaves_a_file_with_too_many_lists(gfxctl, project):
    project({"b.sh": "".join(f'A{n}="{CDNA}"\n' for n in range(501))})
    assert "because the file has more than 500 lists: b.sh" in gfxctl("lint", "--draft").out


def test_annotations_escape_their_text(gfxctl, project):
    project({"a,b%.sh": STALE})
    out = gfxctl("lint", "--format", "github").out
    assert out.startswith("::warning file=a%2Cb%25.sh,line=1,title=gfxctl lint (missing-target)::")


def test_a_version_in_a_comment_is_no_version(gfxctl, project):
    project({"b.sh": f"# See https://example.org/rocm-5.7.x/\n{STALE}"})
    assert findings(gfxctl) == ["b.sh:2 warning missing-target gfx950"]
    assert "5.7" not in gfxctl("lint", "--draft").out


def test_a_version_that_cannot_compile_a_target_yet(gfxctl, project):
    project({"b.sh": f'GPU_TARGETS="{CDNA}"'})
    assert findings(gfxctl, "--rocm", "6.2") == ["b.sh:1 error unbuildable-target gfx950"]


def test_a_list_to_leave_out_lacks_a_gpu_that_is_built_without_the_library(gfxctl, project):
    excluded = 'HIPSPARSELT_UNSUPPORTED = ["gfx90a", "gfx1100", "gfx1101", "gfx1150", "gfx1151"]'
    project({"b.sh": f'GPU_TARGETS="{WIDE}"', "a.py": excluded})
    assert findings(gfxctl, "--rocm", "7.2") == ["a.py:1 warning missing-target gfx1200 gfx1201"]


def test_a_test_is_held_only_to_what_the_project_builds(gfxctl, project):
    project({"a.py": 'if a == "gfx1201":', "b.sh": f'GPU_TARGETS="{CDNA}"'})
    assert findings(gfxctl) == []
    project({"b.sh": f'GPU_TARGETS="{WIDE}"'})
    assert findings(gfxctl) == ["a.py:1 warning missing-target gfx1200"]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (WIDE, ["a.py:1 warning lists-disagree gfx1030"]),
        (CDNA, []),  # half of it or less is another list
        (f"{WIDE};gfx906", []),  # and so is one with a GPU of its own
    ],
)
def test_a_python_list_that_disagrees_with_the_build(gfxctl, project, held, expected):
    build = f'set(GPU_TARGETS "{WIDE};gfx1030")'
    project({"CMakeLists.txt": build, "a.py": f"SUPPORTED = {held.split(';')}"})
    assert [each for each in findings(gfxctl) if "disagree" in each] == expected


def test_repeats_fold_into_one_finding(gfxctl, project):
    test = 'a = arch.startswith("gfx12")\n\nf()\n'
    project({"a.py": test * 2, "b.py": test})
    (found,) = gfxctl("lint", "--json").json["result"]["findings"]
    assert found["also"] == [{"path": "a.py", "line": 4}, {"path": "b.py", "line": 1}]
    assert "The same holds at line 4, b.py:1." in gfxctl("lint").out


def test_one_fault_in_the_build_lists_of_many_files_is_one_finding(gfxctl, project):
    project({f"{n}.sh": STALE for n in "abc"})
    assert len(findings(gfxctl)) == 3
    project({"d.sh": STALE})
    assert len(findings(gfxctl)) == 1


def test_generated_and_vendored_files_are_counted_and_read_when_named(gfxctl, project):
    files = {
        "a.sh": f"# This file is generated. Do not edit.\n{STALE}",
        "autogen/b.sh": STALE,
        "data.csv": STALE,
        "third_party/c.sh": STALE,
        "z.sh": f"# Do not edit the name below without telling us.\n{STALE}",
    }
    project(files)
    result = gfxctl("lint", "--json").json["result"]
    assert [each["path"] for each in result["findings"]] == ["z.sh"]
    assert [each["why"] for each in result["passed_over"]] == [
        *("generated", "generated", "record", "vendored")
    ]
    assert "2 generated files, 1 data file and 1 vendored file" in gfxctl("lint").err
    for path in ("a.sh", "autogen", "data.csv", "third_party"):
        assert len(findings(gfxctl, path)) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_leaves_only_new_findings(gfxctl, project, encoding):
    test = 'a = arch.startswith("gfx12")\n\nf()\n'
    project({"a.py": test * 2, "b.sh": STALE})
    project({"known.json": gfxctl("lint", "--json").out.encode(encoding)})
    project({"a.py": "\n\n" + test * 2})
    run = gfxctl("lint", "--strict", "--baseline", "known.json")
    assert (run.code, run.out, "3 in the baseline" in run.err) == (0, "", True)
    project({"a.py": test * 3, "b.sh": 'ARCHS="gfx90a;gfx942;gfx1200"'})
    assert findings(gfxctl, "--baseline", "known.json") == [
        "a.py:7 warning prefix-test gfx1250",
        "b.sh:1 warning missing-target gfx950 gfx1201",
    ]


@pytest.mark.parametrize(
    "text", [None, "", "[]", '{"result": null}', '{"result": {"findings": [1]}}']
)
def test_a_bad_baseline_is_refused(gfxctl, project, text):
    project({"a.sh": ""} | ({} if text is None else {"known.json": text}))
    run = gfxctl("lint", "--baseline", "known.json")
    assert (run.code, "gfxctl lint --json" in run.err) == (2, True)


def test_where_git_refuses_a_checkout_its_ignored_files_are_read(gfxctl, project, tool):
    root = project({"build.sh": STALE, ".gitignore": "build*"})
    subprocess.run([tool("git"), "init", "-q"], cwd=root, check=True)
    (root / ".git/config").write_text("[core]\nrepositoryformatversion = 99\n")
    run = gfxctl("lint")
    assert ("build.sh:1" in run.out, "Git refuses" in run.err) == (True, True)


def test_without_git_a_folder_that_cannot_be_listed_is_no_all_clear(gfxctl, project, monkeypatch):
    def scandir(path):
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    project({"ok.sh": "", "closed/b.sh": STALE})
    real = os.scandir
    monkeypatch.setattr(os, "scandir", scandir)
    assert gfxctl("lint", env={"PATH": "/nowhere"}).code == 3


def test_the_draft_has_build_lists_and_their_true_copies(gfxctl, project):
    project(
        {
            "CMakeLists.txt": f'set(GPU_TARGETS "{CDNA}")',
            "a.py": f'SUPPORTED = {CDNA.split(";")}\nif a in ("gfx942", "gfx950"):\n    f()',
            "ci/linux.sh": f'f="{CDNA};gfx1100"\nGPU_ARCH=gfx942',
            "ci/windows.sh": f'f="{CDNA};gfx1100"',
            "README.md": "We support gfx90a, gfx942, gfx950.",
            "tests/b.sh": f'GPU_TARGETS="{CDNA}"',
        }
    )
    lists = tomli.loads(gfxctl("lint", "--draft").out)["lists"]
    assert {name: [place["file"] for place in each["in"]] for name, each in lists.items()} == {
        "gpu-targets": ["CMakeLists.txt", "a.py"],
        "linux-f": ["ci/linux.sh"],
        "windows-f": ["ci/windows.sh"],
    }


@pytest.mark.parametrize("typo", ["gfx1O30", "gfx1l00", "gfx12OO", "gfx12O1"])
def test_a_name_with_letters_for_digits_is_no_prefix(gfxctl, tmp_path, typo):
    (tmp_path / "CMakeLists.txt").write_text(f'set(GPU_TARGETS "gfx90a;gfx942;gfx1200;{typo}")\n')
    (tmp_path / "ops.py").write_text('if arch.startswith("gfx12"):\n    pass\n')
    findings = gfxctl("lint", "--json").json["result"]["findings"]
    assert [each["path"] for each in findings if each["code"] == "prefix-test"] == ["ops.py"]
