"""The workflow that publishes a tag: which job may publish, and which tags it refuses."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

REPO = Path(__file__).parents[2]
WORKFLOW = yaml.safe_load((REPO / ".github/workflows/publish.yml").read_text())


def test_the_job_that_may_publish_runs_none_of_our_code():
    assert WORKFLOW["permissions"] == {"contents": "read"}
    (job,) = (each for each in WORKFLOW["jobs"].values() if "permissions" in each)
    assert job["permissions"] == {"id-token": "write"}
    assert [step["uses"].partition("@")[0] for step in job["steps"]] == [
        "actions/download-artifact",
        "pypa/gh-action-pypi-publish",
    ]


@pytest.mark.parametrize(
    ("tag", "heading", "error"),
    [
        ("v1.2.0", "1.2.0", ""),
        ("v1.2", "1.2", "is not the version"),
        ("v1.3.0", "1.3.0", "is not the version"),
        ("v1.2.0", "Unreleased", "no heading for 1.2.0"),
    ],
)
def test_a_tag_must_name_the_version_that_was_built(tmp_path, tool, tag, heading, error):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/gfxctl-1.2.0.tar.gz").touch()
    (tmp_path / "CHANGELOG.md").write_text(f"# Changelog\n\n## {heading}\n\n## 1.1.0\n")
    (step,) = (s for s in WORKFLOW["jobs"]["build"]["steps"] if "The tag" in s.get("name", ""))
    done = subprocess.run(
        [tool("bash"), "-ec", step["run"]],
        cwd=tmp_path,
        env={**os.environ, "GITHUB_REF_NAME": tag},
        capture_output=True,
        text=True,
    )
    assert done.returncode == bool(error)
    assert error in done.stdout
