import re
import shutil
import subprocess

import pytest

from tests.conftest import REPO
from tests.recipes import blocks

EXAMPLE = REPO / "examples" / "split-build"


@pytest.fixture
def configure(gfxctl, tool, tmp_path):
    """Configures a project without languages. It returns the exit code and the output."""

    def run(body, *flags):
        head = "cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\ninclude(Gfxctl)\n"
        (tmp_path / "CMakeLists.txt").write_text(f'{head}{body}\nmessage("got <${{out}}>")\n')
        modules = f"-DCMAKE_MODULE_PATH={gfxctl('cmake-dir').out.strip()}"
        command = [tool("cmake"), "-S", tmp_path, "-B", tmp_path / "build", modules, *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("FOR ck ROCM 7.14 TARGETS gfx90a gfx942 gfx1250", "gfx90a;gfx942"),
        ('FOR ck ROCM 7.14 TARGETS "gfx90a;gfx942:xnack-;gfx1250"', "gfx90a;gfx942:xnack-"),
        ('FOR "mfma;fp8-ocp" wave64 ROCM 7.14 TARGETS all', "gfx950"),
        ("FOR ck ROCM 7.14 TARGETS gfx1250 ALLOW_EMPTY", ""),
        ("TARGETS gfx1999 gfx942 STRICT", "gfx942"),
        ("FOR pytorch-hipblaslt ROCM 7.14 PYTORCH amd-2.12 TARGETS gfx1250 gfx906", "gfx1250"),
    ],
)
def test_the_function_filters(configure, arguments, expected):
    code, output = configure(f"gfxctl_filter_targets(out {arguments})")
    assert code == 0, output
    assert f"got <{expected}>" in output


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("FOR ck ROCM 7.14 TARGETS gfx1250", "cannot compile for gfx1250"),
        ("FOR hipblastl TARGETS gfx942", "Did you mean hipblaslt?"),
        ("FOR ck TARGETS ${unset}", "TARGETS is empty"),
        ('FOR "" TARGETS gfx942', "FOR is empty"),
        ("TARGETS --help", "is not a target"),
        ("TARGETS [[${CMAKE_COMMAND}]]", "'${CMAKE_COMMAND}' is not a target"),
        ("OS plan9 TARGETS gfx942", "plan9"),
        ("ck", "unknown arguments: ck"),
    ],
)
def test_a_failure_stops_the_configure_with_the_reason(configure, arguments, reason):
    code, output = configure(f"gfxctl_filter_targets(out {arguments})")
    assert code != 0
    assert reason in output
    assert "got <" not in output


@pytest.mark.parametrize("targets", ["gfx942 gfx1250 gfx1999", "gfx1250", "no-such-gpu"])
def test_each_message_is_printed_once_at_its_level(configure, gfxctl, targets):
    lines = gfxctl("arch-list", *targets.split(), "--for", "ck", "--rocm", "7.14").err.splitlines()
    output = configure(f"gfxctl_filter_targets(out FOR ck ROCM 7.14 TARGETS {targets})")[1]
    assert lines
    for line in lines:
        label, _, text = line.partition(": ")
        assert output.count(text) == 1
        if label in ("warning", "error"):
            before = output.partition(f"(message): gfxctl: {text}")[0]
            assert re.findall(r"CMake (Warning|Error) at", before)[-1].lower() == label
        else:
            assert f"-- gfxctl: {line}" in output
    assert output.count("CMake Warning") == sum(each.startswith("warning: ") for each in lines)


@pytest.mark.parametrize("status", ["unsupported", "experimental"])
@pytest.mark.parametrize("text", ["a;b;;c", "a[b;c", "a]];b", '${CMAKE_COMMAND} @out@ \\; "é"'])
def test_a_users_reason_stays_text(configure, tmp_path, status, text):
    (tmp_path / "gfxctl.toml").write_text(
        '[[overrides]]\ncomponent = "ck"\ntargets = ["gfx90a"]\n'
        f"status = '{status}'\nreason = '<{text}>'\n",
        encoding="utf-8",
    )
    code, output = configure("gfxctl_filter_targets(out FOR ck ROCM 7.14 TARGETS gfx90a gfx942)")
    assert (code, output.count(f"<{text}>")) == (0, 1), output


@pytest.mark.parametrize("name", ["a[b", "a]b", "a;b", "${a}"])
def test_the_configs_path_stays_text(configure, tmp_path, name):
    (tmp_path / name).write_text('targets = ["gfx942", "gfx1999"]')
    assert "got <gfx942>" in configure(f"gfxctl_filter_targets(out CONFIG [=[{name}]=] STRICT)")[1]


def test_a_command_that_cannot_run_is_named(configure):
    code, output = configure("gfxctl_filter_targets(out)", "-DGFXCTL_EXECUTABLE=no-such-gfxctl")
    assert code != 0
    assert "Could not run no-such-gfxctl" in output


def test_editing_the_config_reruns_the_configure(configure, tmp_path):
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx942"]')
    assert "got <gfx942>" in configure("gfxctl_filter_targets(out ROCM 7.14)")[1]
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx950"]')
    done = subprocess.run(["cmake", "--build", tmp_path / "build"], capture_output=True, text=True)
    assert "got <gfx950>" in done.stderr


@pytest.mark.parametrize(
    "command",
    ["arch-list gfx942 gfx90a:xnack+ --format cmake", "env llama.cpp gfx942 gfx90a:xnack+"],
)
def test_cmake_gets_the_emitted_flags_whole(gfxctl, configure, command):
    line = gfxctl(*command.split()).out
    script = f"{line}printf '%s\\n' $CMAKE_ARGS" if "export" in line else "printf '%s\\n' $0"
    flags = subprocess.check_output(["sh", "-c", script, line], text=True).splitlines()
    assert "got <gfx942;gfx90a:xnack+>" in configure('set(out "${GPU_TARGETS}")', *flags)[1]


def test_the_readmes_property(configure):
    (recipe,) = blocks("README.md", "cmake")
    body = f"add_custom_target(ck_gemm)\n{recipe}get_target_property(out ck_gemm HIP_ARCHITECTURES)"
    code, output = configure(body, "-DCMAKE_HIP_ARCHITECTURES=gfx90a;gfx942;gfx1250")
    assert code == 0, output
    assert "got <gfx90a;gfx942>" in output


def test_the_example_builds_each_library_for_its_own_targets(tool, tmp_path):
    _, readelf, _ = tool("cmake"), tool("llvm-readelf-22"), tool("clang++-22")
    shutil.copytree(EXAMPLE, tmp_path / "examples/split-build")
    (recipe,) = blocks("docs/builds.md", "console")
    subprocess.run(["sh", "-ec", recipe.replace("$ ", "")], cwd=tmp_path, check=True)

    def targets(library):
        listing = subprocess.check_output([readelf, "--offloading", tmp_path / library], text=True)
        return set(re.findall(r"amdhsa--(gfx\w+)", listing))

    assert targets("build/libmain.so") == {"gfx90a", "gfx942", "gfx1250"}
    assert targets("build/libck_gemm.so") == {"gfx90a", "gfx942"}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-DGPU_TARGETS=gfx942;gfx1250"], "gfx942"),
        (["-DAMDGPU_TARGETS=gfx90a;gfx1250", "-DGPU_TARGETS="], "gfx90a"),
        (["-DCMAKE_HIP_ARCHITECTURES=gfx950", "-DGPU_TARGETS=gfx942"], "gfx950"),
        (["-DCMAKE_HIP_ARCHITECTURES=OFF"], "OFF"),
    ],
)
def test_the_builds_own_variables(configure, flags, expected):
    assert (
        f"got <{expected}>" in configure("gfxctl_filter_targets(out FOR ck ROCM 7.14)", *flags)[1]
    )


@pytest.mark.parametrize(
    ("flags", "expected"), [([], "gfx942"), (["-DCMAKE_HIP_ARCHITECTURES=gfx90a"], "gfx90a")]
)
def test_gpu_targets_outranks_only_cmakes_own_guess(configure, tool, flags, expected):
    tool("clang++-22")
    toolchain = ("--toolchain", EXAMPLE / "no-rocm/toolchain.cmake")
    body = "enable_language(HIP)\ngfxctl_filter_targets(out)"
    assert f"got <{expected}>" in configure(body, *toolchain, "-DGPU_TARGETS=gfx942", *flags)[1]


@pytest.mark.parametrize("name", ["CMAKE_HIP_COMPILER_ROCM_ROOT", "HIP_PACKAGE_PREFIX_DIR"])
def test_the_rocm_that_cmake_found_decides(configure, tree, name):
    root = tree.rocm("6.4.1").root / "opt/rocm"
    body = f'set({name} "{root}")\ngfxctl_filter_targets(out TARGETS gfx942 gfx1250)'
    code, output = configure(f'{body}\nmessage("path <$ENV{{ROCM_PATH}}>")')
    assert (code, "got <gfx942>" in output, "path <>" in output) == (0, True, True)
    assert "ROCm 6.4.1" in output
