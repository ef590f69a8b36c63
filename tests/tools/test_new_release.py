"""An invented ROCm with an invented GPU is published on loopback, and one command reads it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gfxctl.data.catalog import DATA
from tests.tools.copies import texts
from tests.tools.publishers import Server, publish_rocm

REPO = Path(__file__).parents[2]
ROCM, GPU, TORCH = "19.0.0", "gfx1990", ("9.1.0", "0.91.0", "9.1.0")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A copy of gfxctl, after the command has run on it once."""
    folder = tmp_path_factory.mktemp("release")
    shutil.copytree(DATA.parent, folder / "gfxctl", ignore=shutil.ignore_patterns("__pycache__"))
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GFXCTL_", "VIRTUAL_ENV"))}
    env |= {"PYTHONPATH": os.pathsep.join([str(folder), str(REPO)]), "PYTHONDONTWRITEBYTECODE": "1"}
    shutil.copytree(REPO / "tools", folder / "tools", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "docs").mkdir()

    def run(module, *words):
        command = [sys.executable, "-m", module, *words]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    (index := folder / "index").mkdir()
    targets = ["gfx942", "gfx1030", GPU]
    publish_rocm(index, ROCM, targets, windows=[GPU], torch=TORCH, without_hipblaslt=["gfx1030"])
    with Server(index) as server:
        sources = [f"--from={name}={server.url}" for name in ("amd-rocm", "amd-pytorch")]

        def refresh():
            done = run("tools.refresh", *sources)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def gfxctl(line):
            done = run("gfxctl", *line.split(), "--json")
            assert done.returncode == 0, done.stdout
            return json.loads(done.stdout)

        before = texts(folder / "gfxctl")
        refresh()
        yield SimpleNamespace(
            folder=folder, server=server, refresh=refresh, gfxctl=gfxctl, before=before
        )


def test_no_written_file_changes(lab):
    changed = {name for name, _ in texts(lab.folder / "gfxctl").items() - lab.before.items()}
    assert {name.split("/")[1] for name in changed} == {"observed", "computed"}


def test_support_knows_it(lab):
    told = lab.gfxctl(f"support {GPU} gfx1030 --for hipblaslt --rocm {ROCM}")
    answers = [(each["status"], each["basis"]) for each in told["result"]["verdicts"]]
    assert answers == [("supported", "measured"), ("unsupported", "measured")]
    assert told["warnings"] == []


def test_arch_list_knows_it(lab):
    told = lab.gfxctl(f"arch-list all --for hipblaslt --strict --rocm {ROCM}")
    assert told["result"]["value"] == f"gfx942;{GPU}"


def test_history_knows_it(lab):
    last = lab.gfxctl(f"history {GPU} --for rocblas")["result"]["ranges"][-1]
    assert (last["from"], last["status"], last["basis"]) == (ROCM, "supported", "measured")


@pytest.mark.parametrize(("target", "os"), [(GPU, "linux"), (GPU, "windows"), ("gfx942", "linux")])
def test_recommend_knows_it_and_does_not_call_it_official(lab, target, os):
    told = lab.gfxctl(f"recommend pytorch {target} --os {os} --python 3.12")["result"]
    assert told["requirements"][0] == f"torch[device-{target}]=={TORCH[0]}+rocm{ROCM}"
    assert (told["index_url"], told["targets"][0]["standing"]) == (lab.server.url, "published")


def test_a_gpu_without_a_package_loses_the_release_but_keeps_its_nightly(lab):
    (verdict,) = lab.gfxctl(f"support gfx90c --for rocblas --rocm {ROCM}")["result"]["verdicts"]
    assert (verdict["status"], verdict["basis"]) == ("unsupported", "measured")
    assert lab.gfxctl("recommend pytorch gfx90c")["result"]["targets"][0]["standing"] == "nightly"


def test_the_page_knows_it(lab, tool):
    pytest.importorskip("selenium", reason="needs the Python package selenium")
    from tools.browser import PROGRAMS, started, visit

    for program in PROGRAMS["chromium"]:
        tool(program)
    lab.gfxctl("page -o page.html")
    with started("chromium") as browser:
        visit(browser, lab.folder / "page.html", f"gpu={GPU}")
        shown = browser.find_element("id", "install").get_property("textContent")
    assert f"torch[device-{GPU}]=={TORCH[0]}+rocm{ROCM}" in shown


def test_a_second_run_downloads_no_package_and_changes_nothing(lab):
    before, asked = texts(lab.folder / "gfxctl"), len(lab.server.for_packages)
    assert lab.refresh().startswith("Read 0 new releases")
    assert len(lab.server.for_packages) == asked > 0
    assert texts(lab.folder / "gfxctl") == before
