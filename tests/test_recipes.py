import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.recipes import blocks

PAGE = "docs/builds.md"
GOOD = 'targets = ["gfx90a", "gfx942", "gfx1250"]\nrocm = "7.2"\npytorch = "2.10"\n'
BAD = 'targets = ["gfx1250"]\nrocm = "7.2"\npytorch = "2.10"\n'  # nothing is left of this list
BROKEN = "targets = ["
# Runs setup.py in place of setuptools, which may not be installed, and records its lists.
BACKEND = """
import os, runpy, sys, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    flags = runpy.run_path("setup.py")["hipcc_flags"]
    print("unseen", file=sys.stderr)
    name = "p-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("built", " ".join([os.environ["PYTORCH_ROCM_ARCH"], *flags]))
        wheel.writestr("p-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: p\\nVersion: 1\\n")
        wheel.writestr("p-1.dist-info/WHEEL", "Wheel-Version: 1.0\\n")
    return name
"""


@pytest.fixture
def project(tmp_path):
    """Runs a command in a project whose build.sh prints the list that it gets."""
    (tmp_path / "build.sh").write_text('#!/bin/sh\necho "built $PYTORCH_ROCM_ARCH"\n')
    (tmp_path / "build.sh").chmod(0o755)

    def run(config, *command, **env):
        (tmp_path / "gfxctl.toml").write_text(config)
        env = {**os.environ, **env}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("language", "shell"), [("sh", "sh"), ("fish", "fish"), ("powershell", "pwsh")]
)
def test_shell_recipes_set_the_list_or_stop(project, tool, language, shell):
    for recipe in blocks(PAGE, language):
        command = (tool(shell), "-c", recipe + "./build.sh")
        assert project(GOOD, *command).stdout == "built gfx90a;gfx942\n"
        failed = project(BAD, *command)
        assert (failed.returncode, failed.stdout) == (1, "")


def test_the_workflow_builds_once_per_target(project, tmp_path):
    (workflow,) = blocks(PAGE, "yaml")
    jobs = yaml.safe_load(workflow)["jobs"]
    files = {f"GITHUB_{name}": tmp_path / name for name in ("OUTPUT", "ENV", "STEP_SUMMARY")}

    def variables(name):
        return dict(line.split("=", 1) for line in files[name].read_text().splitlines())

    def run_job(name, config, **env):
        """As the runner does, less the installation. It returns the last step that ran."""
        for file in files.values():
            file.write_text("")
        scripts = [step["run"] for step in jobs[name]["steps"] if "run" in step]
        for script in (each for each in scripts if not each.startswith("pip install")):
            paths = {key: str(file) for key, file in files.items()}
            done = project(config, "sh", "-ec", script, **env, **paths, **variables("GITHUB_ENV"))
            if done.returncode:
                break
        return done

    assert run_job("plan", BAD).returncode == 1
    assert variables("GITHUB_OUTPUT") == {}
    assert run_job("plan", GOOD).returncode == 0
    assert files["GITHUB_STEP_SUMMARY"].read_text().startswith("| Component | gfx90a | gfx942 |")
    targets = json.loads(variables("GITHUB_OUTPUT")["matrix"])["target"]
    built = [run_job("build", GOOD, TARGET=target).stdout for target in targets]
    assert built == ["built gfx90a\n", "built gfx942\n"]


def test_the_workflow_is_valid(tool):
    (workflow,) = blocks(PAGE, "yaml")
    done = subprocess.run([tool("actionlint"), "-"], input=workflow, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_dockerfiles_build_step(project):
    (dockerfile,) = blocks(PAGE, "dockerfile")
    command = ("sh", "-c", re.findall(r"(?m)^RUN (.*)", dockerfile)[-1])
    default = re.search(r'ARG TARGETS="(.*)"', dockerfile)[1]
    built = project("", *command, TARGETS=default, GFXCTL_ROCM="7.2")
    assert built.stdout == "built gfx90a;gfx942;gfx950;gfx1200;gfx1201\n"
    failed = project("", *command, TARGETS="")
    assert (failed.returncode, failed.stdout) == (2, "")


@pytest.fixture
def pip_wheel(project, tmp_path):
    """Has pip build a project whose setup.py is the recipe. It gives the run and the built list.

    The project lies under a broken config, which the recipe must not read.
    """
    pytest.importorskip("pip")
    (recipe,) = blocks(PAGE, "python")
    source = tmp_path / "source"
    source.mkdir()
    (source / "setup.py").write_text(recipe)
    (source / "backend.py").write_text(BACKEND)
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )

    def build(**env):
        offline = ("--no-index", "--no-build-isolation", "--disable-pip-version-check")
        command = (sys.executable, "-m", "pip", "wheel", *offline, "--no-cache-dir", source)
        done = project(BROKEN, *command, GFXCTL_ROCM="7.14", PIP_QUIET="0", **env)
        wheel = tmp_path / "p-1-py3-none-any.whl"
        return done, zipfile.Path(wheel, "built").read_text() if wheel.exists() else None

    return build


def test_under_pip_setup_py_stops_on_a_dropped_target_and_its_advice_works(pip_wheel):
    stopped, built = pip_wheel(PYTORCH_ROCM_ARCH="gfx90a;gfx942;gfx1250")
    assert (stopped.returncode, built) == (1, None)
    assert "Cannot build for gfx1250: The copies of Composable Kernel" in stopped.stderr
    advice = re.search(r"set PYTORCH_ROCM_ARCH='(.*)'", stopped.stderr)[1]
    done, built = pip_wheel(PYTORCH_ROCM_ARCH=advice, GFXCTL_TARGETS="gfx950")
    assert done.returncode == 0, done.stderr
    assert built == "gfx90a;gfx942 --offload-arch=gfx90a --offload-arch=gfx942"
    assert "unseen" not in done.stdout + done.stderr  # which is why a warning would not do


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"PYTORCH_ROCM_ARCH": "gfx1250"}, "UnsupportedError: Dropped gfx1250"),
        ({"PYTORCH_ROCM_ARCH": ""}, "InputError"),
        ({"GFXCTL_TARGETS": "all"}, "Cannot build for gfx906"),
    ],
)
def test_setup_py_stops_on_other_lists_that_it_cannot_build(project, env, reason):
    (recipe,) = blocks(PAGE, "python")
    done = project("", sys.executable, "-c", recipe, GFXCTL_ROCM="7.14", **env)
    assert done.returncode == 1
    assert reason in done.stderr


def test_the_api_page_reads_no_config_of_the_callers(project):
    (example,) = blocks("docs/python.md", "python")
    done = project(BROKEN, sys.executable, "-c", example)
    assert done.returncode == 0, done.stderr
    by_default = project(BROKEN, sys.executable, "-c", example.replace(", config=False", ""))
    assert "InputError" in by_default.stderr


def test_the_config_page(gfxctl, tmp_path):
    (config,) = blocks("docs/config.md", "toml")
    (tmp_path / "gfxctl.toml").write_text(config)
    assert gfxctl("arch-list", "--for", "our-kernels").out == "gfx942;gfx1250;gfx1201\n"
