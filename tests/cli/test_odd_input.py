"""Input and surroundings that must end in a message, and never in silence, a hang or a crash."""

import os
import subprocess
import sys

import pytest

from gfxctl.variables import COMMAND


def codes(run):
    return [warning["code"] for warning in run.json["warnings"]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--rocm", "6.4", "--rocm=7.2"], "'7.2' is used and '6.4' is not"),
        (["--rocm", "7.2", "--format", "comma", "--format", "space"], "'comma' is not"),
        (["--rocm", "7.2", "--strict", "--os", "wsl", "--os", "linux"], "'wsl' is not"),
        (["--rocm", "7.2", "--sysroot", ""], "--sysroot is empty"),
    ],
)
def test_an_option_that_is_not_used_is_named(gfxctl, arguments, words):
    run = gfxctl("arch-list", "gfx942", *arguments)
    assert (run.code, run.out) == (0, "gfx942\n")
    assert words in run.err


def test_the_same_value_twice_is_no_loss(gfxctl):
    assert gfxctl("arch-list", "gfx942", "--rocm", "7.2", "--rocm", "7.2").err == ""


def test_settings_beside_a_tool_table_are_named(gfxctl, tmp_path):
    text = 'targets = "gfx90a"\n[tool.gfxctl]\ntargets = "gfx942"\nrocm = "7.2"\n'
    (tmp_path / "gfxctl.toml").write_text(text)
    run = gfxctl("arch-list")
    assert run.out == "gfx942\n"
    assert "these are not used: targets" in run.err


@pytest.mark.parametrize("name", ["gfxctl.toml", "pyproject.toml"])
def test_a_pipe_in_the_configs_place_is_refused(gfxctl, tmp_path, name):
    os.mkfifo(tmp_path / name)
    run = gfxctl("arch-list", "gfx942")
    assert run.code == 2
    assert "pipe" in run.err


def test_a_config_may_come_through_a_pipe(gfxctl_process):
    run = gfxctl_process("arch-list", "--config", "/dev/stdin", stdin='targets = "gfx942"')
    assert run.out == "gfx942\n"


@pytest.mark.parametrize("columns", ["0", "-3", "wide", ""])
def test_any_width_prints_the_matrix(gfxctl, columns):
    assert "rocblas" in gfxctl("support", "gfx942", env={"COLUMNS": columns}).out


@pytest.mark.parametrize("others", ["unsupported", "supported"])
def test_components_that_require_each_other_keep_a_short_reason(gfxctl, tmp_path, others):
    tables = (
        f"[new_components.c{n}]\nothers = '{others}'\n"
        f"requires = {[f'c{m}' for m in (n - 1, n - 2) if m >= 0]}\n"
        for n in range(100)
    )
    (tmp_path / "gfxctl.toml").write_text("".join(tables))
    (verdict,) = gfxctl("check", "gfx942", "--for", "c99", "--json").json["result"]["verdicts"]
    assert verdict["status"] == others
    assert len(verdict["reason"]) < 1000


@pytest.mark.parametrize("arguments", ["detect --sysroot .", "header -o gfxctl.h", "init gfx942"])
def test_a_deleted_working_folder(tmp_path, arguments):
    script = f'mkdir gone && cd gone && rmdir ../gone && "$0" -m gfxctl {arguments}'
    command = ["sh", "-c", script, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: ")


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_a_full_disk(flag):
    script = f'"$0" -m gfxctl {flag} >/dev/full'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: Cannot write the answer")


def test_init_leaves_nothing_when_it_cannot_write(tmp_path):
    script = "trap '' XFSZ; ulimit -f 0; \"$0\" -m gfxctl init gfx942"
    command = ["sh", "-c", script, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])


def test_ctrl_c_while_starting(tmp_path):
    (tmp_path / "typer.py").write_text(
        "import signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it\n"
        "signal.raise_signal(signal.SIGINT)\n"
    )
    command = [sys.executable, "-m", "gfxctl", "detect"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "gfxctl was interrupted.\n")


def test_all_the_defaults_share_one_line(gfxctl):
    arguments = ("arch-list", "--for", "vllm", "--for", "pytorch-hipblaslt")
    (line,) = [line for line in gfxctl(*arguments).err.splitlines() if "--rocm" in line]
    assert all(word in line for word in ("`all`", "ROCm", "PyTorch", "vllm@VERSION"))
    expected = {"default-targets", "default-rocm", "default-pytorch", "default-version"}
    assert expected <= set(codes(gfxctl(*arguments, "--json")))


@pytest.mark.parametrize(
    ("env", "value", "warned"),
    [
        ({"GFXCTL_TARGETS": "gfx1100", "PYTORCH_ROCM_ARCH": "gfx90a"}, "gfx1100", False),
        ({"GFXCTL_TARGETS": "", "PYTORCH_ROCM_ARCH": "gfx90a"}, "gfx942;gfx950", True),
        ({"PYTORCH_ROCM_ARCH": "gfx950 gfx942"}, "gfx942;gfx950", False),
        ({"PYTORCH_ROCM_ARCH": "nonsense"}, "gfx942;gfx950", True),
    ],
)
def test_the_config_against_a_packagers_targets(gfxctl, tmp_path, env, value, warned):
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx942", "gfx950"]\nrocm = "7.2"')
    run = gfxctl("arch-list", "--json", env=env)
    assert run.json["result"]["value"] == value
    assert codes(run) == ["config-overrules"] * warned


@pytest.mark.parametrize(("installed", "warned"), [("6.4.1", True), ("7.2.4", False)])
def test_the_config_against_the_installed_rocm(gfxctl, tmp_path, tree, installed, warned):
    (tmp_path / "gfxctl.toml").write_text('rocm = "7.2"')
    run = gfxctl("arch-list", "gfx942", "--sysroot", tree.rocm(installed).root, "--json")
    assert run.json["context"]["rocm"]["version"] == "7.2.0"
    assert codes(run) == ["config-overrules"] * warned


@pytest.mark.parametrize("what", ["pytorch", "jax", "vllm", "rocm", "comfyui", "ollama"])
def test_nothing_is_recommended_for_a_machine_whose_gpus_were_not_read(gfxctl, what):
    failed = "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n"
    run = gfxctl("recommend", what, "--from", "-", "--json", stdin=failed)
    assert (run.code, run.json["result"]["command"], run.json["result"]["steps"]) == (3, None, [])


@pytest.mark.parametrize("targets", ["", ";", " , "])
@pytest.mark.parametrize("by", ["name", "family", "target"])
def test_a_matrix_of_no_targets_is_refused(gfxctl, targets, by):
    run = gfxctl("arch-list", targets, "--format", "matrix", "--by", by, "--json")
    assert (run.code, run.json["error"]["code"]) == (2, "no-targets")


@pytest.mark.parametrize("rocm", ["6.2", "6.4"])
@pytest.mark.parametrize(
    ("other", "commands"),
    [("gfx1036", ["`export HSA_OVERRIDE_GFX_VERSION=10.3.0`"]), ("gfx1100", [])],
)
def test_an_override_for_gpus_without_numbers_suits_them_all(
    gfxctl, tmp_path, rocm, other, commands
):
    (tmp_path / "gpus").write_text(f"gfx1031\ngfx1031\n{other}\n")
    log = "rocBLAS error: Cannot read TensileLibrary.dat: No such file for GPU arch : gfx1031"
    run = gfxctl("explain", "--from", "gpus", "--rocm", rocm, "--json", stdin=log)
    (finding, *_) = run.json["result"]["findings"]
    assert finding["code"] == "rocblas-tensile-missing"
    assert COMMAND.findall(finding["fix"]) == commands
