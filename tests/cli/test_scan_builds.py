"""`gfxctl scan` on real builds: compile commands, libraries, folders, and no targets at all."""

import json
import os

import pytest

from tests.source.kernels import WMMA, kernel, write

OPTIONAL = "#include <c.h>\n" + kernel("#if ON && FROM_HEADER\nUSE;\n#endif")


def database(folder, *entries):
    (folder / "build").mkdir(exist_ok=True)
    rows = [{"directory": str(folder / "build"), **entry} for entry in entries]
    (folder / "build" / "compile_commands.json").write_text(json.dumps(rows))


def found(run):
    return [(f["path"], f["targets"], f["certain"]) for f in run.json["result"]["findings"]]


def test_each_file_gets_its_own_flags_and_targets(gfxctl, tmp_path):
    files = dict.fromkeys(("a.hip", "b.hip", "c.cpp", "host.cpp", "unbuilt.hip"), OPTIONAL)
    write(tmp_path, {**files, "my inc/c.h": "#define FROM_HEADER 1", "build/flags.rsp": "-DON"})
    flags = '"-I../my inc" --offload-arch=gfx1100'
    wide = ["clang++", "-x", "hip", "-isystem", "../my inc", "@flags.rsp", "-mwavefrontsize64"]
    database(
        tmp_path,
        {"file": "../a.hip", "command": f"hipcc {flags},gfx1201 -UON -D ON=1 -c ../a.hip"},
        {"file": "../b.hip", "command": f"hipcc {flags} --offload-arch=gfx942 -DON -UON"},
        {"file": "../c.cpp", "arguments": [*wide, "--offload-arch=gfx1101"]},
        {"file": "../host.cpp", "command": "g++ -DON -c ../host.cpp"},
    )
    run = gfxctl("scan", "-p", "build", "--json")
    assert found(run) == [("a.hip", ["gfx1201"], True), ("c.cpp", ["gfx1101"], True)]
    assert run.json["result"]["targets"] == ["gfx1100", "gfx1201", "gfx942", "gfx1101"]
    run = gfxctl("scan", "b.hip", "unbuilt.hip", "-p", "build", "-DON", "--json")
    assert found(run) == [("b.hip", ["gfx942"], True)]
    assert [each["code"] for each in run.json["warnings"]] == ["not-in-database"]
    run = gfxctl("scan", "a.hip", "-pbuild/compile_commands.json", "--targets", "gfx90a", "--json")
    assert found(run) == [("a.hip", ["gfx90a"], True)]


def test_a_forced_header_is_read_first(gfxctl, tmp_path):
    write(tmp_path, {"k.hip": kernel("#ifdef ON\nUSE;\n#endif"), "on.h": "#define ON"})
    database(tmp_path, {"file": "../k.hip", "command": "hipcc -include ../on.h"})
    assert gfxctl("scan", "-p", "build", "--targets", "gfx1201").code == 1
    assert gfxctl("scan", "k.hip", "--include", "on.h", "--targets", "gfx1201").code == 1


def test_a_compiled_file_that_is_gone_is_never_clean(gfxctl, tmp_path):
    database(tmp_path, {"file": "gone.hip", "command": "hipcc --offload-arch=gfx942"})
    assert gfxctl("scan", "-p", "build").code == 3


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<html>", "bad-database"),
        ("{}", "bad-database"),
        ('[{"file": 1, "command": "hipcc"}]', "bad-database"),
        ('[{"file": "k.hip", "command": "hipcc \\"open"}]', "bad-database"),
        ('[{"file": "k.hip", "command": "hipcc @gone.rsp"}]', "bad-database"),
        ('[{"file": "k.cpp", "command": "g++ -c k.cpp"}]', "no-sources"),
    ],
)
def test_a_bad_database(gfxctl, tmp_path, text, code):
    (tmp_path / "c.json").write_text(text)
    run = gfxctl("scan", "-p", "c.json", "--json")
    assert (run.code, run.json["error"]["code"]) == (2, code)


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("README.md", kernel("USE;"), 2),
        ("libk.so", "\x7fELF\0__global__", 2),
        ("Makefile", "all:\n\thipcc k.hip\n", 2),
        ("k.hip.in", kernel("USE;"), 1),
    ],
)
def test_a_file_that_is_no_source_is_bad_input(gfxctl, tmp_path, name, text, code):
    write(tmp_path, {name: text})
    assert gfxctl("scan", name, "--targets", "gfx1201").code == code


def test_a_linked_subfolder_is_read(gfxctl, tmp_path):
    write(tmp_path, {"src/a.hip": "", "elsewhere/k.hip": kernel("USE;")})
    (tmp_path / "src" / "linked").symlink_to(tmp_path / "elsewhere")
    assert gfxctl("scan", "src", "--targets", "gfx1201").code == 1


@pytest.mark.parametrize(("name", "code"), [("k.hip", 3), ("kernels", 3), ("libk.so", 0)])
def test_a_dangling_link_that_may_hide_sources_is_never_clean(gfxctl, tmp_path, name, code):
    write(tmp_path, {"a.hip": ""})
    (tmp_path / name).symlink_to("nothing")
    run = gfxctl("scan", ".", "--targets", "gfx1201", "--allow-uncertain")
    assert (run.code, "no findings" in run.err) == (code, code == 0)


def test_an_unreadable_subfolder_is_never_clean(gfxctl, tmp_path, monkeypatch):
    write(tmp_path, {"a.hip": "", "locked/k.hip": ""})

    def scandir(path, real=os.scandir):  # permissions do not stop root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    run = gfxctl("scan", ".", "--targets", "gfx1201")
    assert (run.code, "locked cannot be read" in run.err) == (3, True)


def test_folders_1200_deep_are_read(gfxctl, tmp_path):
    folders = [tmp_path / "/".join("d" * depth) for depth in range(1, 1201)]
    for folder in folders:
        folder.mkdir()
    write(folders[-1], kernel("USE;"))
    try:
        assert gfxctl("scan", ".", "--targets", "gfx1201").code == 1
    finally:  # pytest's own clean-up recurses
        (folders[-1] / "k.hip").unlink()
        for folder in reversed(folders):
            folder.rmdir()


@pytest.mark.parametrize(
    ("header", "target", "rocm", "code"),
    [
        ("rocwmma/rocwmma.hpp", "gfx1030", "7.2", 1),
        ("rocwmma/rocwmma.hpp", "gfx950", "6.3", 1),
        ("rocwmma/rocwmma.hpp", "gfx950", "7.2", 0),
        ("rocwmma/rocwmma.hpp", "gfx1030", "6.2", 3),
        ("rocwmma/rocwmma-version.hpp", "gfx1030", "7.2", 0),
        ("hipblaslt/hipblaslt.h", "gfx1030", "7.2", 3),
    ],
)
def test_a_library_that_the_target_lacks(gfxctl, tmp_path, header, target, rocm, code):
    write(tmp_path, f"#include <{header}>\n")
    assert gfxctl("scan", ".", "--targets", target, "--rocm", rocm).code == code


def test_with_no_targets_and_no_gpu_it_says_where_the_code_builds(gfxctl, tmp_path):
    write(tmp_path, kernel("USE;"))
    (tmp_path / "root").mkdir()
    run = gfxctl("scan", "k.hip", "--sysroot", "root", "--rocm", "7.2")
    _, can, cannot = run.out.splitlines()
    assert (can.startswith("Can build"), "gfx1100" in can, "gfx942" in can) == (True, True, False)
    assert (cannot.startswith("Cannot build"), "gfx942" in cannot, run.code) == (True, True, 1)
    assert "not checked" in run.err


def test_a_terminal_gets_each_cause_once_in_lines_that_fit(gfxctl, tmp_path, monkeypatch):
    write(tmp_path, {"a.hip": kernel("USE;\nUSE;"), "b.hip": kernel("USE;")})
    assert len(gfxctl("scan", ".", "--targets", "gfx1201").out.splitlines()) == 3
    monkeypatch.setattr("gfxctl.output.scan._is_terminal", lambda: True)
    out = gfxctl("scan", ".", "--targets", "gfx1201", env={"COLUMNS": "60"}).out
    assert out.count(f"{WMMA} ") == 1
    cause, table = out.strip().split("\n\n")
    assert cause.splitlines()[-2:] == ["    a.hip:2, 3", "    b.hip:2"]
    assert max(map(len, cause.splitlines())) <= 60
    assert table.count("D row") == 1


@pytest.mark.parametrize(
    "flags",
    ["-Wp,-DON", "-Wp,-D,ON", "-Xpreprocessor -DON", "-Xarch_device -DON", "@utf16.rsp"],
)
def test_a_definition_behind_another_flag_is_read(gfxctl, tmp_path, flags):
    write(tmp_path, kernel("#ifdef ON\nUSE;\n#endif"))
    database(tmp_path, {"file": "../k.hip", "command": f"hipcc {flags} -c ../k.hip"})
    (tmp_path / "build" / "utf16.rsp").write_text("-O2\r\n-DON\r\n", encoding="utf-16")
    run = gfxctl("scan", "-p", "build", "--targets", "gfx1201", "--json")
    assert (found(run), run.json["result"]["unread"]) == ([("k.hip", ["gfx1201"], True)], [])


@pytest.mark.parametrize(
    "flag", ["--config=my.cfg", "/DON", "-Xarch_gfx1201 -DON", "-include-pch", "-iwithprefix"]
)
@pytest.mark.parametrize("test", ["ifdef", "ifndef"])
def test_a_flag_that_is_not_understood_is_named_and_leaves_doubt(gfxctl, tmp_path, flag, test):
    write(tmp_path, kernel(f"#{test} ON\nUSE;\n#endif"))
    database(tmp_path, {"file": "../k.hip", "command": f"hipcc {flag} -c ../k.hip"})
    run = gfxctl("scan", "-p", "build", "--targets", "gfx1201", "--allow-uncertain")
    assert (run.code, f"is built with '{flag}'" in run.err) == (3, True)


def test_many_files_with_one_reason_are_counted(gfxctl, tmp_path):
    write(tmp_path, {f"{n}.s": "s_endpgm" for n in range(10)})
    run = gfxctl("scan", ".", "--targets", "gfx1201", "--json").json
    assert (len(run["result"]["unread"]), len(run["warnings"])) == (10, 4)
    assert run["warnings"][-1]["message"] == "The same holds for 7 more paths."


def test_the_usual_flags_of_a_build_leave_no_doubt(gfxctl, tmp_path):
    write(tmp_path, kernel(""))
    flags = (
        "-O3 -g -std=gnu++17 -fPIC -Wall -mllvm -amdgpu-early-inline-all=true -MD -MT k.o -MF k.d "
        "--rocm-path=/opt/rocm --offload-compress -parallel-jobs=4 -Xarch_host -march=native "
        "-Xclang -fallow-half-arguments-and-returns -Wp,-D_FORTIFY_SOURCE=2 -pthread -x hip"
    )
    command = f"/usr/bin/sccache /opt/rocm/bin/amdclang++ {flags} -o k.o -c {tmp_path}/k.hip"
    database(tmp_path, {"file": "../k.hip", "command": command})
    assert gfxctl("scan", "-p", "build", "--targets", "gfx1201").code == 0


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("gemm.s", "k:\n  s_barrier\n", 3),
        ("gemm.S", '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n', 3),
        ("gemm.ll", "declare void @llvm.amdgcn.s.barrier()\n", 3),
        ("cpu.S", "s_copy:\n  movq %rax, %rbx\n", 0),
    ],
)
def test_gpu_code_in_another_language_is_named(gfxctl, tmp_path, name, text, code):
    write(tmp_path, {"k.hip": kernel(""), name: text})
    run = gfxctl("scan", ".", "--targets", "gfx1201")
    assert (run.code, name in run.err) == (code, bool(code))


# A header, what a harmless source and a faulty one define for it, and the faulty one's own code.
SHARED_HEADERS = {
    "builtin": (
        "__device__ void f() { __builtin_amdgcn_s_barrier(); HOOK; }",
        "#define HOOK",
        "#define HOOK __builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 0, 0, 0)",
        "",
    ),
    "lds": (
        "template <int N> __global__ void k(float* o) { __shared__ float s[N * K];\n"
        "  s[threadIdx.x] = 1; __syncthreads(); o[0] = s[threadIdx.y]; }",
        "constexpr int K = f();",
        "constexpr int K = 1024;",
        "void g(float* o) { k<1024><<<1, 1>>>(o); }",
    ),
    "static-assert": (
        "__global__ void k() { static_assert(K == 1); }",
        "constexpr int K = 1;",
        "constexpr int K = 2;",
        "",
    ),
}


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("kind", SHARED_HEADERS)
def test_a_header_is_judged_again_for_each_source_that_changes_it(gfxctl, tmp_path, kind, order):
    header, harmless, faulty, use = SHARED_HEADERS[kind]
    (tmp_path / "h.h").write_text(f"{header}\n")
    (tmp_path / "a.hip").write_text(f'{harmless}\n#include "h.h"\n')
    (tmp_path / "b.hip").write_text(f'{faulty}\n#include "h.h"\n{use}\n')
    commands = [{"file": f"{name}.hip", "command": f"hipcc {name}.hip"} for name in order]
    (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
    run = gfxctl("scan", "-p", ".", "--targets", "gfx1201", "--json")
    assert run.code == 1
    assert [(each["kind"], each["path"]) for each in run.json["result"]["findings"]] == [
        (kind, "h.h")
    ]
