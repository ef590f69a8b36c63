import os
import subprocess
import sys

import pytest

import gfxctl as package
from gfxctl.cli.commands import COMMANDS
from gfxctl.cli.runner import Call
from gfxctl.data.rows import data_date

GFXCTL = [sys.executable, "-m", "gfxctl"]


def test_version(gfxctl):
    assert gfxctl("--version").out == f"gfxctl {package.__version__} (data of {data_date()})\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_fits(gfxctl, command):
    text = gfxctl(command, "--help").out
    assert f"gfxctl {command}" in text.partition("Example")[2]
    assert max(map(len, text.splitlines())) <= 80


def test_the_overview_groups_every_command_by_its_reader(gfxctl):
    _, *groups = gfxctl("--help").out.partition("Commands:")[2].rstrip().split("\n\n")
    rows = {each.split("\n")[0]: each.split("\n")[1:] for each in groups}
    assert rows["If you own a GPU:"][0] == "  detect     Show the GPUs and the ROCm version."
    assert rows["If you run builds or a cluster:"][0].startswith("  arch-list  ")
    assert [row.split(None, 1) for own in rows.values() for row in own] == [
        list(each) for each in COMMANDS.items()
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["suport"], "support"),
        (["support", "--rcom", "7.2"], "--rocm"),
        (["support", "gfx942", "--for", "hipblastl"], "Did you mean hipblaslt?"),
        (["support", "gfx942", "--for", "../targets"], "no component"),
        (["support", "gfx942", "--for", ""], "--for is empty"),
        (["support", "gfx942", "--for", "ck@7.2"], "Use --rocm"),
        (["support", "gfx942", "--for", "aotriton@"], "AOTriton version"),
        (["support", "gfx94"], "Did you mean gfx94"),
        (["support", "gfx942", "--for", "mfma", "--rocm", "seven"], "ROCm version"),
        (["support", "gfx942", "--rocm", "7.2.53211"], "HIP's version"),
        (["support", "gfx942", "--sysroot", "nowhere"], "nowhere"),
        (["support", "gfx942", "--config", "nowhere.toml"], "nowhere.toml"),
        (["support", "--sysroot", ".", "--from", "x"], "contradict"),
        (["arch-list", "gfx90a", "gfx90a:xnack+"], "clang refuses"),
        (["arch-list", "gfx90a", "--var", "A=1;B"], "not a variable name"),
        (["arch-list", "gfx90a", "--format", "csv"], "comma"),
        (["arch-list", "\x1b[2Jx" * 9000], "not a target"),
        (["env", "pytroch", "gfx942"], "Did you mean pytorch?"),
        (["list", "gpus"], "targets"),
        (["diff", "7.2", "gfx942"], "ROCm version"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_bad_input_gets_one_clear_line_or_one_json_object(gfxctl, arguments, words):
    text = gfxctl(*arguments)
    assert (text.code, text.out) == (2, "")
    assert words in text.err.splitlines()[-1]
    assert "\x1b" not in text.err
    assert len(text.err) < 600
    as_json = gfxctl(*arguments, "--json")
    assert (as_json.code, as_json.json["result"]) == (2, None)
    assert as_json.json["error"]["hint"]


@pytest.mark.parametrize(
    "arguments", ["support all", "arch-list gfx942", "list targets --json", "--help"]
)
def test_a_closed_pipe_is_neither_yes_nor_no(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*GFXCTL, *arguments.split()], stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert done.returncode == 141
    assert done.stderr.endswith("error: The pipe was closed before the whole answer was written.\n")


def test_messages_are_wrapped_on_a_terminal():
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    arguments = ["arch-list", "gfx942", "gfx1999", "--for", "hipblaslt", "--rocm", "7.5"]
    subprocess.run([*GFXCTL, *arguments], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    lines = os.read(ours, 4096).decode().splitlines()
    os.close(ours)
    os.close(theirs)
    assert len(lines) > 1
    assert max(map(len, lines)) <= 80


def test_a_bug_exits_70_without_a_traceback(capsys):
    with pytest.raises(SystemExit) as caught:
        Call("check").run(lambda inquiry: 1 / 0, print)
    assert caught.value.code == 70
    assert "bug in gfxctl" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("gfxctl arc", ["arch-list"]),
        ("gfxctl support gfx95", ["gfx950", "gfx950-dcgpu"]),
        ("gfxctl check --for hipb", ["hipblaslt"]),
        ("gfxctl env vl", ["vllm"]),
    ],
)
def test_completion_in_bash(tool, typed, expected):
    script = f"""
        eval "$(_GFXCTL_COMPLETE=source_bash gfxctl)"
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}
        _gfxctl_completion gfxctl; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    offered = subprocess.check_output([tool("bash"), "-c", script], text=True).split()
    assert set(expected) <= set(offered)
    assert all(word.startswith(typed.split()[-1]) for word in offered)


def test_arch_list_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gfxctl", "arch-list", "gfx942"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "gfxctl.verdicts.resolver" in loaded
    assert not loaded & {"rich", "pydantic", "gfxctl.binary", "gfxctl.source", "gfxctl.logs"}
