"""The weekly workflow's scripts, in a repository of their own, with stand-ins for gh and tools."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

WORKFLOW = Path(__file__).parents[2] / ".github/workflows/refresh.yml"
NEW = "src/gfxctl/data/observed/index/19.0.0.toml"
REFRESH = f"""
import os, pathlib, sys
if "--offline" not in sys.argv and os.environ["NEWS"]:
    for name in ("{NEW}", "src/gfxctl/data/catalog.py"):
        pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(name).write_text("new")
    print("index: read 19.0.0")
    sys.exit("error: apt: <b>cut</b>")
"""
COMPARE = "import sys; print('verdict status: rocblas\\n' * 9000); sys.exit(1)"
GH = """#!/bin/sh
echo "$*" >>"$RUNNER_TEMP/gh.txt"
if [ "$2" = list ]; then printf %s "$OPEN"; fi
"""


@pytest.fixture
def week(tmp_path, tool):
    """Runs both jobs, each in its own clone, and gives the last step's exit code."""
    env = {**os.environ, "RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(tmp_path / "output")}
    env["PATH"] = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), env["PATH"]])
    files = {
        "gh": GH,
        "output": "",
        "origin/tools/__init__.py": "",
        "origin/tools/refresh.py": REFRESH,
        "origin/tools/lint_data.py": "",
        "origin/tools/compare_release.py": COMPARE,
        "origin/docs/evidence.md": "",
        "origin/src/gfxctl/data/date.txt": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "gh").chmod(0o755)

    def shell(folder, script, **more):
        command = [tool("bash"), "-ec", script]
        return subprocess.run(command, cwd=tmp_path / folder, env=env | more, timeout=60).returncode

    def week(**settings):
        tool("git"), tool("timeout")
        start = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
        assert shell("origin", start) == 0
        codes = []
        for name, job in yaml.safe_load(WORKFLOW.read_text())["jobs"].items():
            assert shell(".", f"git clone -q origin {name}") == 0
            failed = (tmp_path / "output").read_text().partition("=")[2].strip()
            for script in (step["run"] for step in job["steps"] if "run" in step):
                if not script.startswith("pip install"):
                    codes.append(shell(name, script, FAILED=failed, **settings))
        assert not any(codes[:-1])
        return codes[-1]

    return week


@pytest.mark.parametrize(
    ("number", "call"), [("", "pr create --head refresh-data"), ("7", "pr edit 7")]
)
def test_what_was_read_is_proposed_although_a_source_failed(week, tmp_path, number, call):
    assert week(NEWS="yes", OPEN=number) == 1
    assert call in (tmp_path / "gh.txt").read_text()
    show = ["git", "show", "--name-only", "--format=", "refresh-data"]
    assert subprocess.check_output(show, cwd=tmp_path / "origin", text=True).split() == [NEW]
    body = (tmp_path / "proposal/body.md").read_text()
    for line in (
        "error: apt: <b>cut</b>",
        "index: read 19.0.0",
        "verdict status: rocblas",
        "(cut)",
    ):
        assert f"\n    {line}\n" in body
    assert len(body) < 65536


def test_a_week_without_news_proposes_nothing(week, tmp_path):
    assert week(NEWS="", OPEN="") == 0
    assert not (tmp_path / "gh.txt").exists()
