"""Fixtures for every test: the command line, outside material and a clean environment."""

import gc
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import settings
from jsonschema_rs import Draft202012Validator

from gfxctl.host.software import rocm
from tests.host.trees import Tree
from tools import in_process

REPO = Path(__file__).resolve().parent.parent
SHARED = REPO.parent / "shared"
SCHEMA = json.loads((files("gfxctl") / "schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)

# One process keeps the data and thousands of tests, which the collector would walk again and again.
gc.set_threshold(50_000, 20, 20)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_STEERING = (
    *("GFXCTL_", "HSA_", "ROCM_", "ROCR_", "HIP_", "CUDA_VISIBLE_DEVICES", "PYTORCH_ROCM_ARCH"),
    *(
        "CONDA_PREFIX",
        "CMAKE_PREFIX_PATH",
        "VIRTUAL_ENV",
        "GITHUB_",
        "FORCE_COLOR",
        "NO_COLOR",
        "COLUMNS",
    ),
)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(_STEERING):
            monkeypatch.delenv(name)
    # Recipes and CMake call `gfxctl` by name, and must get the one under test.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.fixture(scope="session", autouse=True)
def without_this_machines_rocm():
    """In this process, only a ROCm that a test points at is found, or one in a sysroot."""
    search = rocm._candidates

    def chosen(system):
        by_chance = ("default", "PATH") if system.is_live else ()
        return (each for each in search(system) if each[0] not in by_chance)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rocm, "_candidates", chosen)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real captures, which other people own and so is not in the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the real captures in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def tool():
    """tool("clang-22") is that program's path; the test is skipped where it is not installed."""

    def find(name):
        return shutil.which(name) or pytest.skip(f"needs {name} on PATH")

    return find


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "machine")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        """The output, which must fit the schema and fill `result` as its exit code promises."""
        document = json.loads(self.out)
        VALIDATOR.validate(document)
        assert (document["result"] is not None) == (self.code in (0, 1, 3))
        return document


def _runner(call, folder):
    def run(*args, env=None, stdin=b"", cwd=folder):
        variables = {name: str(value) for name, value in (env or {}).items()}
        data = stdin.encode() if isinstance(stdin, str) else stdin
        result = Run(*call([str(arg) for arg in args], variables, data, cwd))
        assert "Traceback (most recent call last)" not in result.err
        assert result.code != 70, result.err
        return result

    return run


@pytest.fixture
def gfxctl(tmp_path):
    """Run the command line in this process, in tmp_path. No run may end in a bug."""
    return _runner(in_process.call, tmp_path)


@pytest.fixture
def gfxctl_process(tmp_path):
    """Like `gfxctl`, in a real process: slow, so only for pipes, signals and start-up."""

    def call(arguments, env, stdin, cwd):
        done = subprocess.run(
            [sys.executable, "-m", "gfxctl", *arguments],
            input=stdin,
            env={**os.environ, **env},
            cwd=cwd,
            capture_output=True,
            timeout=300,
        )
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return _runner(call, tmp_path)


def pytest_sessionfinish(session):
    """Under .ci/run, which sets NO_SKIPS, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
