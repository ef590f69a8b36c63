"""`gfxctl scan --compiler`, with a real clang."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

from tests.cli.test_scan_builds import database
from tests.source.kernels import PRELUDE, WMMA, kernel, write

TEMPLATE = "template <int N> __device__ void f() {\nif constexpr (N == 1) USE;\n}\n"
SHARED = "template <int N> struct S { float a[N]; };\n" + kernel(
    "__attribute__((shared)) S<20000> s; s.a[n] = 1; "
    "__builtin_amdgcn_s_barrier(); c[0] = s.a[n / 2];"
)
MISSING_ON_GFX12 = "#ifndef __GFX12__\n__device__ void g();\n#endif\n" + kernel("g();")


@pytest.fixture
def ask(gfxctl, tmp_path, tool):
    """The sources begin with the prelude, on line 1."""

    def run(files, *flags, targets="gfx1100,gfx1201", compiler=None):
        files = {"k.hip": files} if isinstance(files, str) else files
        write(tmp_path, {"pre.h": f"#pragma once\n{PRELUDE}"})
        write(tmp_path, {name: f'#include "pre.h"\n{text}' for name, text in files.items()})
        chosen = ("--compiler", compiler or tool("clang-22"), "--targets", targets)
        return gfxctl("scan", *(flags or ["."]), *chosen, "--json")

    return run


def found(run):
    fields = ("path", "line", "kind", "targets", "confirmed")
    findings = run.json["result"]["findings"]
    assert all(f["certain"] == f["confirmed"] for f in findings if f["confirmed"] is not None)
    return [tuple(finding[name] for name in fields) for finding in findings]


def script(folder, tool, body):
    """A compiler that answers questions as clang does, and runs `body` before each compile."""
    path = folder / "wrapper"
    path.write_text(
        f'#!/bin/sh\ncase "$*" in *-###*|*--print-*) ;; *) {body};; esac\n'
        f'exec {tool("clang-22")} "$@"\n'
    )
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(("n", "code"), [(1, 1), (2, 0)])
def test_a_doubt_is_confirmed_or_cleared(ask, n, code):
    run = ask(TEMPLATE + kernel(f"f<{n}>();"))
    assert found(run) == [("k.hip", 3, "builtin", ["gfx1201"], n == 1)]
    assert run.code == code
    assert run.json["result"]["outlook"]["gfx1201"] == ("clear", "fails")[code]


def test_without_a_compiler_nothing_is_confirmed(gfxctl, tmp_path):
    write(tmp_path, kernel("USE;"))
    result = gfxctl("scan", ".", "--targets", "gfx1201", "--json").json["result"]
    assert (result["findings"][0]["confirmed"], result["compiled"]) == (None, None)


def test_a_cleared_finding_is_only_counted(gfxctl, tmp_path, tool):
    write(tmp_path, PRELUDE + TEMPLATE)
    run = gfxctl("scan", ".", "--targets", "gfx1201", "--compiler", tool("clang-22"))
    assert (run.code, run.out, "That cleared 1 finding." in run.err) == (0, "", True)


def test_of_two_uses_only_the_one_that_the_back_end_meets_is_confirmed(ask):
    header = TEMPLATE.replace("USE;", "USE;\nelse USE;")
    run = ask(
        {"my dïr/f.h": header, "k.hip": '#include "my dïr/f.h"\n' + kernel("f<2>();")}, ".", "-I."
    )
    assert [(line, confirmed) for _, line, *_, confirmed in found(run)] == [(3, None), (4, True)]


def test_a_header_is_cleared_only_by_all_that_include_it(ask):
    files = {"f.h": TEMPLATE, "a.hip": '#include "f.h"\n' + kernel("f<2>();")}
    assert found(ask(files))[0][-1] is False
    assert found(ask({"b.hip": '#include "f.h"\n#include "gone.h"'}))[0][-1] is None
    assert found(ask({"b.hip": '#include "f.h"\n' + kernel("f<1>();")}))[0][-1] is True


def test_a_header_alone_can_fail_and_cannot_be_cleared(ask):
    assert found(ask({"f.h": TEMPLATE}))[0][-1] is None
    assert found(ask({"f.h": TEMPLATE + kernel("f<1>();")}))[0][-1] is True


@pytest.mark.parametrize(
    ("source", "line", "said"),
    [
        (MISSING_ON_GFX12, 6, "undeclared identifier 'g'"),
        (
            kernel('asm volatile("s_waitcnt_vscnt null, %0" :: "n"(0)); asm volatile("s_nop 0");'),
            3,
            None,
        ),
        (kernel('asm volatile("s_sendmsg sendmsg(MSG_HALT_WAVES)");'), 3, "message id"),
        (
            "struct F { A a; };\n"
            + kernel(f"F f{{}};\n#ifdef __GFX12__\nc = {WMMA}_gfx12(f.a, f.a, c);\n#endif"),
            6,
            "vector of 8",
        ),
    ],
)
def test_clangs_own_errors_are_added_at_their_lines(ask, source, line, said):
    run = ask(source)
    kind = "compiler" if said else "instruction"
    assert (found(run), run.code) == ([("k.hip", line, kind, ["gfx1201"], True)], 1)
    assert (said or "") in run.json["result"]["findings"][0]["message"]


def test_lds_that_a_template_computes(ask):
    run = ask(SHARED, targets="gfx942,gfx950")
    assert found(run) == [("k.hip", 3, "compiler", ["gfx942"], True)]


def test_an_error_in_a_header_that_scan_cannot_find_is_placed_in_the_project(
    ask, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("system")
    write(
        folder,
        {"lib.h": "template <int> __device__ void h() { __builtin_amdgcn_sdot4(1, 2, 3, 0); }"},
    )
    monkeypatch.setenv("CPATH", str(folder))
    run = ask("#include <lib.h>\n" + kernel("h<1>();"), targets="gfx942,gfx1201")
    assert [each[:4] for each in found(run)] == [("k.hip", 2, "compiler", ["gfx1201"])]
    assert "lib.h:1" in run.json["result"]["findings"][0]["message"]


@pytest.mark.parametrize("fault", ['#include "gone.h"\n', "unknown_type x;\n"])
def test_a_file_that_compiles_for_no_target_cannot_be_told(ask, fault):
    run = ask(fault + TEMPLATE + kernel("f<1>();"), ".", "--allow-uncertain")
    (unread,) = run.json["result"]["unread"]
    assert (run.code, [each[-1] for each in found(run)]) == (3, [None])
    assert "compiles for none of the targets" in unread["reason"]
    assert fault.replace('#include "', "")[:4] in unread["reason"].partition("at k.hip:2")[2]


@pytest.mark.parametrize("target", ["gfx1400", "amdgcnspirv"])
def test_a_target_that_cannot_be_compiled_stays_open_alone(ask, target):
    result = ask(TEMPLATE, targets=f"gfx1201,{target}").json["result"]
    assert result["outlook"] == {"gfx1201": "clear", target: "doubtful"}


def test_what_compiles_and_misleads_is_not_cleared(ask):
    run = ask("__global__ void k() {\n#ifdef __gfx1100__\nUSE;\n#endif\n}")
    assert (found(run), run.code) == ([("k.hip", 2, "empty-kernel", ["gfx1201"], None)], 3)


def test_only_doubtful_pairs_are_compiled(ask, tmp_path, tool):
    files = {"plain.hip": kernel(""), "f.hip": TEMPLATE}
    wrapper = script(tmp_path, tool, f'echo "$*" >> {tmp_path}/calls')
    run = ask(files, "plain.hip", "f.hip", compiler=wrapper)
    assert run.json["result"]["compiled"]["pairs"] == 4
    assert {line[-6:] for line in (tmp_path / "calls").read_text().splitlines()} == {"/f.hip"}


def test_a_header_that_tests_for_targets_is_compiled_once_for_each(ask):
    header = "#ifdef __GFX11__\n#define N 1\n#endif\nint x = N;"
    run = ask({"n.h": header} | dict.fromkeys(("a.hip", "b.hip"), '#include "n.h"'))
    assert found(run) == [("n.h", 5, "compiler", ["gfx1201"], True)]
    compiled = run.json["result"]["compiled"]
    assert (compiled["pairs"], compiled["whole"], compiled["front_end_only"]) == (4, 0, 2)


def test_a_templates_assertion_on_a_value_of_the_target(ask):
    header = "#ifdef __GFX9__\n#define W 64\n#else\n#define W 32\n#endif\n"
    header += "template <int N> __device__ void g() { static_assert(N % W == 0); }"
    files = {f"{n}.hip": '#include "w.h"\n' + kernel(f"g<{n}>();") for n in (64, 96)}
    run = ask({"w.h": header, **files}, targets="gfx942,gfx1201")
    assert found(run) == [("w.h", 7, "compiler", ["gfx942"], True)]


def test_the_lds_of_two_functions_adds_up(ask):
    use = "__attribute__((shared)) int s[10000]; s[n] = 1; "
    use += "__builtin_amdgcn_s_barrier(); c[0] += s[2];"
    source = f"__device__ void g(int n) {{ {use} }}\n" + kernel(f"g(n); {use}")
    assert found(ask(source, targets="gfx942,gfx950")) == [
        ("k.hip", 3, "compiler", ["gfx942"], True)
    ]


def test_the_flags_of_the_build_are_used_and_it_writes_no_file(ask, tmp_path):
    source = "consteval int one() { return ON; }\n" + TEMPLATE + kernel("f<one()>();")
    flags = "-std=c++20 -Wp,-DON=1 -MD -MF k.d -save-temps -ftime-trace -fgpu-rdc -O2 -Werror"
    flags += f" -ffile-prefix-map={tmp_path}=/elsewhere"
    command = f"ccache hipcc {flags} --offload-arch=gfx942 --offload-compress -o k.o -c ../k.hip"
    database(tmp_path, {"file": "../k.hip", "command": command})
    assert found(ask(source, "-p", "build")) == [("k.hip", 4, "builtin", ["gfx1201"], True)]
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["compile_commands.json"]


def test_a_flag_that_scan_does_not_understand_is_left_to_the_compiler(ask, tmp_path):
    database(tmp_path, {"file": "../k.hip", "command": "hipcc -Xarch_gfx1201 -DOFF ../k.hip"})
    run = ask(kernel("#ifndef OFF\nUSE;\n#endif"), "-p", "build", targets="gfx1201")
    assert (run.code, found(run)[0][-1]) == (0, False)


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["-fnew"], "-fnew"), (["-mllvm", "-gone"], "-gone"), (["-Wx\0"], "did not start")],
)
def test_a_flag_that_the_compiler_refuses_is_no_finding(ask, tmp_path, flags, said):
    database(tmp_path, {"file": "../k.hip", "arguments": ["hipcc", *flags, "../k.hip"]})
    run = ask(TEMPLATE, "-p", "build")
    assert (run.code, [each[-1] for each in found(run)]) == (3, [None])
    assert said in run.json["result"]["unread"][0]["reason"]


def test_the_wave_size_is_passed_on(ask):
    source = kernel("n = __builtin_amdgcn_ballot_w64(n); USE;")
    assert found(ask(source, ".", "--wave-size", "64", targets="gfx1100"))[0][-1] is True


@pytest.mark.parametrize(
    ("body", "said"), [("sleep 60", "within 1 s"), ("kill -9 $$", "status -9")]
)
def test_a_compile_that_hangs_or_dies_tells_nothing(ask, tmp_path, tool, body, said):
    run = ask(TEMPLATE, ".", "--timeout", "1", compiler=script(tmp_path, tool, body))
    assert (run.code, found(run)[0][-1]) == (3, None)
    assert said in json.dumps(run.json["result"]["unread"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_compilers_too(tmp_path, tool, number):
    write(tmp_path, PRELUDE + TEMPLATE)
    os.mkfifo(tmp_path / "alive")
    wrapper = script(tmp_path, tool, f"exec sleep 100 3> {tmp_path}/alive")
    command = [sys.executable, "-m", "gfxctl", "scan", "k.hip", "--targets", "gfx1201"]
    with subprocess.Popen([*command, "--compiler", wrapper], cwd=tmp_path) as scan:
        with (tmp_path / "alive").open() as alive:
            scan.send_signal(number)
            assert select.select([alive], [], [], 30)[0]  # the last writer is gone
        assert scan.wait(30) in (128 + number, -number)


@pytest.mark.parametrize(
    "flags", [("--compiler", "gone"), ("--compiler", "true"), ("--timeout", "5")]
)
def test_bad_options(gfxctl, tmp_path, flags):
    write(tmp_path, kernel(""))
    assert gfxctl("scan", ".", "--targets", "gfx1201", *flags).code == 2
