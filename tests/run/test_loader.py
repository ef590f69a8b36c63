"""The loader's search, beside the real ld.so and ldconfig."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gfxctl.host.software.ld_cache import read_cache
from gfxctl.host.system import System
from gfxctl.run.installed.loader import closure, find_library, loader_fix
from tests.host.trees import Tree

LD_SO = Path("/lib64/ld-linux-x86-64.so.2")
HIP = "libamdhip64.so.99"
LIVE = System(None, {}, None)


@pytest.fixture
def link(tool):
    """link(path, *flags) makes an empty shared library, whose soname is its name."""
    if not LD_SO.exists():
        pytest.skip("there is no glibc loader for x86-64")

    def make(path, *flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        command = [tool("cc"), "-shared", "-nostdlib", "-x", "assembler", os.devnull, "-x", "none"]
        command += ["-o", path, f"-Wl,-soname,{path.name},--no-as-needed", *flags]
        subprocess.run(command, check=True)
        return path

    return make


@pytest.fixture
def ldconfig():
    if not (program := shutil.which("ldconfig", path="/sbin:/usr/sbin")):
        pytest.skip("there is no ldconfig")
    return program


@pytest.fixture
def refresh(ldconfig):
    def run(tree, *flags):
        subprocess.run([ldconfig, "-X", "-r", tree.root, *flags], check=True)

    return run


def really(file, path=""):
    """What ld.so loads for the file; None if it misses something."""
    env = {"LD_LIBRARY_PATH": path} if path else {}
    done = subprocess.run([LD_SO, "--list", file], env=env, capture_output=True, text=True)
    if done.returncode or "not found" in done.stdout:
        return None
    return [os.path.realpath(each) for each in re.findall(r"=> (\S+)", done.stdout)]


def imitated(file, path=""):
    files, missing = closure(LIVE, [str(file)], path.split(":"), [])
    files = [each for each in map(os.path.realpath, files[1:]) if each != str(LD_SO.resolve())]
    return None if missing else files


@pytest.mark.parametrize("way", ["variable", "runpath", "rpath"])
@pytest.mark.parametrize(
    "folder",
    ["$LIB", "${LIB}", "$PLATFORM", "${PLATFORM}/x", "none;{top}/lib", "$LIBRARY", "none"],
)
def test_tokens_and_separators_mean_what_they_do_to_the_loader(tmp_path, link, way, folder):
    hip = link(tmp_path / "lib" / HIP)
    for each in ("lib64", "lib/x86_64-linux-gnu", "x86_64", "x86_64/x"):
        link(tmp_path / each / HIP)
    (tmp_path / "haswell").symlink_to("x86_64")
    folder = f"{tmp_path}/{folder}".replace("{top}", str(tmp_path))
    tags = "--enable-new-dtags" if way == "runpath" else "--disable-new-dtags"
    flags = [] if way == "variable" else [f"-Wl,{tags},-rpath,{folder}"]
    app, path = link(tmp_path / "app/libapp.so", hip, *flags), folder * (way == "variable")
    assert imitated(app, path) == really(app, path)


def test_a_library_for_another_cpu_is_passed_over(tmp_path, link):
    wrong, right = link(tmp_path / "a" / HIP), link(tmp_path / "b" / HIP)
    wrong.write_bytes(b"\x7fELF\x01" + right.read_bytes()[5:])
    app, path = link(tmp_path / "libapp.so", right), f"{wrong.parent}:{right.parent}"
    assert imitated(app, path) == really(app, path) == [str(right)]


def test_a_loaded_library_answers_to_its_soname(tmp_path, link):
    numbered = link(tmp_path / "build" / HIP)
    bare = link(tmp_path / "build/libamdhip64.so")
    blas = link(tmp_path / "lib/librocblas.so", numbered)
    app = link(tmp_path / "lib/libapp.so", bare, blas, "-Wl,-rpath,$ORIGIN")
    copy = shutil.copy(numbered, tmp_path / "lib/libamdhip64.so")
    assert imitated(app) == really(app) == [str(copy), str(blas)]


def test_this_machines_cache_and_programs(link, ldconfig):
    listed = subprocess.run([ldconfig, "-p"], capture_output=True, text=True, check=True).stdout
    pairs = {(name, path) for name, paths in read_cache(LIVE).items() for path in paths}
    assert pairs == set(re.findall(r"\t(\S+) \(.*\) => (\S+)", listed))
    for program in ("/bin/ls", "/bin/bash"):
        assert imitated(program) == really(program) != []


@pytest.mark.parametrize("form", ["new", "compat"])
def test_the_cache_decides_and_not_its_configuration(tmp_path, link, refresh, form):
    tree = Tree(tmp_path).file("etc/ld.so.conf", "include ld.so.conf.d/*.conf\n")
    link(tmp_path / "app/libapp.so", link(tmp_path / "opt/rocm/lib" / HIP))
    link(tmp_path / "usr/lib/libother.so.1")
    refresh(tree, "-c", form)
    tree.file("etc/ld.so.conf.d/rocm.conf", "/opt/rocm/lib/\n")
    assert closure(tree.system(), ["/app/libapp.so"], [], [])[1] == [HIP]
    assert loader_fix(tree.system(), HIP, {}).endswith("`sudo ldconfig`")
    refresh(tree, "-c", form)
    tree.file("etc/ld.so.conf")
    assert closure(tree.system(), ["/app/libapp.so"], [], [])[0][1:] == [f"/opt/rocm/lib/{HIP}"]


@pytest.mark.parametrize("text", ["", "glibc-ld.so.cache1.1", "glibc-ld.so.cache1.1" + "z" * 99])
def test_a_damaged_cache_is_unread(tmp_path, text):
    assert read_cache(Tree(tmp_path).file("etc/ld.so.cache", text).system()) is None


@pytest.mark.parametrize(
    "folder", ["/opt/rocm-7.2.0/lib", "/venv/lib/python3.12/site-packages/_rocm_sdk_libraries/lib"]
)
def test_a_missing_library_is_found_elsewhere(tmp_path, folder):
    tree = Tree(tmp_path).rocm("6.4.2").rocm("7.2.0", "/opt/rocm-7.2.0").file(f"{folder}/{HIP}")
    system = tree.system(VIRTUAL_ENV="/venv")
    fix = loader_fix(system, HIP, {"LD_LIBRARY_PATH": "/my libs"})
    assert fix.endswith(f"`export LD_LIBRARY_PATH='{folder}:/my libs'`")
    assert find_library(system, "libamdhip64.so.5") is None
