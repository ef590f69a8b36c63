"""`gfxctl scan` as its users run it."""

import re
import shlex

import pytest

from tests.conftest import REPO
from tests.source.kernels import WMMA, kernel, write

# The fix that a project really made after its build aborted on gfx1201.
PARTLY_GUARDED = kernel("#if !defined(__gfx1200__) && !defined(__gfx1201__)\nUSE;\n#endif")
TEMPLATE = "template <int> " + kernel("USE;")
SIX = "gfx90a,gfx942,gfx1030,gfx1100,gfx1201,gfx1250"


def test_a_finding_names_the_line_the_guard_and_the_counterpart(gfxctl, tmp_path):
    write(tmp_path, {"rocm/q8.cuh": kernel("USE;")})
    run = gfxctl("scan", "rocm", "--targets", "gfx1100;gfx1201")
    assert run.code == 1
    assert run.out == (
        f"rocm/q8.cuh:2: error: {WMMA} does not compile for gfx1201. The counterpart on gfx1201 "
        f"is {WMMA}_gfx12. Guard it with `#if GFXCTL_HAS_WMMA_GFX11`, after including gfxctl's "
        "header, and do the same work in its `#else`. A new name is not enough, as the operands "
        "differ. rocWMMA is portable.\n"
    )
    rows = [line.split("  ") for line in run.err.splitlines() if "D row" in line]
    assert [[*filter(None, row)] for row in rows] == [
        ["D row", " 2 * i + lane / 16", "8 * (lane / 16) + i"]
    ]
    assert "1 certain finding" in run.err


def test_json(gfxctl, tmp_path):
    write(tmp_path, PARTLY_GUARDED)
    run = gfxctl("scan", "k.hip", "--targets", SIX, "--json")
    (finding,) = run.json["result"]["findings"]
    assert run.code == 1
    assert (finding["path"], finding["line"], finding["builtin"]) == ("k.hip", 3, WMMA)
    assert finding["targets"] == ["gfx90a", "gfx942", "gfx1030", "gfx1250"]
    assert finding["certain"] is True
    assert finding["counterparts"] == {
        "gfx90a": "__builtin_amdgcn_mfma_f32_16x16x16f16",
        "gfx942": "__builtin_amdgcn_mfma_f32_16x16x16f16",
        "gfx1250": "__builtin_amdgcn_wmma_f32_16x16x32_f16",
    }


def test_uncertain_findings_exit_3_unless_allowed(gfxctl, tmp_path):
    write(tmp_path, TEMPLATE)
    run = gfxctl("scan", ".", "--targets", "gfx1201")
    assert (run.code, run.out.startswith("k.hip:2: warning: ")) == (3, True)
    assert "template" in run.out
    assert gfxctl("scan", ".", "--targets", "gfx1201", "--allow-uncertain").code == 0
    write(tmp_path, {"b.hip": kernel("USE;")})
    assert gfxctl("scan", ".", "--targets", "gfx1201", "--allow-uncertain").code == 1


def test_flags_are_written_as_for_a_compiler(gfxctl, tmp_path):
    source = "#include <c.h>\n" + kernel("#if TILE == LIMIT && !defined(OFF)\nUSE;\n#endif")
    write(tmp_path, {"k.hip": source, "my include/c.h": "#define LIMIT 16\n"})
    command = ("scan", "k.hip", "--targets", "gfx1201")
    assert gfxctl(*command, "-DTILE=16", "-Imy include").code == 1
    assert gfxctl(*command, "-D", "TILE=8", "-I", "my include").code == 0
    assert gfxctl(*command, "-DTILE=16", "-Imy include", "-DOFF").code == 0


def test_the_wave_size(gfxctl, tmp_path):
    write(tmp_path, kernel("USE;"))
    assert gfxctl("scan", ".", "--targets", "gfx1100").code == 0
    assert gfxctl("scan", ".", "--targets", "gfx1100", "--wave-size", "64").code == 1
    assert gfxctl("scan", ".", "--targets", "gfx1100", "--wave-size", "16").code == 2


def test_a_forgotten_flag_is_not_silent(gfxctl, tmp_path):
    write(tmp_path, kernel("#ifdef WITH_ROCM\nUSE;\n#endif"))
    run = gfxctl("scan", ".", "--targets", "gfx1201", "--json")
    assert (run.code, [each["code"] for each in run.json["warnings"]]) == (0, ["nothing-reachable"])


def test_targets_come_from_the_usual_sources(gfxctl, tmp_path):
    write(tmp_path, kernel("USE;"))
    run = gfxctl("scan", "k.hip", env={"PYTORCH_ROCM_ARCH": "gfx1201"})
    assert (run.code, "PYTORCH_ROCM_ARCH" in run.err) == (1, True)
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx1100"]\n')
    assert gfxctl("scan", "k.hip", env={"PYTORCH_ROCM_ARCH": "gfx1201"}).code == 0


@pytest.mark.parametrize("is_written", [True, False])
@pytest.mark.parametrize("name", ["gfxctl.h", "guards.h"])
@pytest.mark.parametrize(
    ("test", "failing"),
    [
        ("#if GFXCTL_HAS_WMMA_GFX11", []),
        ("#if GFXCTL_HAS_WMMA_GFX12", [["gfx1201"]]),
        ("#if GFXCTL_LDS_BYTES > 65536", [["gfx1250"]]),
        ("#ifdef GFXCTL_HAS_WMMA_GFX11", [["gfx90a", "gfx942", "gfx1030", "gfx1201", "gfx1250"]]),
    ],
)
def test_the_guards_are_known_before_the_header_is_generated(
    gfxctl, tmp_path, is_written, name, test, failing
):
    write(tmp_path, f'#include "{name}"\n' + kernel(f"{test}\nUSE;\n#endif"))
    if is_written:
        gfxctl("header", "-o", name)
    findings = gfxctl("scan", ".", "--targets", SIX, "--json").json["result"]["findings"]
    assert [(each["targets"], each["certain"]) for each in findings] == [(t, True) for t in failing]


def test_annotations_keep_a_path_as_text(gfxctl, tmp_path):
    write(tmp_path, {"a,b:100%\n::x.hip": kernel("USE;"), "t.hip": TEMPLATE})
    lines = gfxctl("scan", ".", "--targets", "gfx1201", "--format", "github").out.splitlines()
    assert [line.partition(WMMA)[0] for line in lines] == [
        "::error file=a%2Cb%3A100%25%0A%3A%3Ax.hip,line=2,title=gfxctl scan::",
        "::warning file=t.hip,line=2,title=gfxctl scan::",
    ]


def test_the_pre_commit_hook_fails_only_on_certain_findings(gfxctl, tmp_path):
    text = (REPO / ".pre-commit-hooks.yaml").read_text().partition("\n- id")[0]
    hook = dict(re.findall(r"^  (\w+): (.*)", text, re.MULTILINE))
    command = [*shlex.split(hook["entry"])[1:], *hook["args"].strip("[]").split(", ")]
    write(tmp_path, {"k.hip": TEMPLATE, "gfxctl.toml": 'targets = ["gfx1201"]\n'})
    assert gfxctl(*command).code == 0
    write(tmp_path, kernel("USE;"))
    assert gfxctl(*command).code == 1
    names = ["a/k.hip", "b.CUH", "gfxctl.toml", "README.md"]
    assert [bool(re.search(hook["files"], name)) for name in names] == [True, True, True, False]
