import subprocess

import pytest

from gfxctl.host.detect import detect_machine
from gfxctl.host.python.pytorch import find_pytorch
from gfxctl.host.software.rocm import find_all_rocm, find_rocm

SITE = "/venv/lib/python3.12/site-packages"
HEADER = "".join(
    f"#define ROCM_VERSION_{part}   {n}\n" for part, n in (("MAJOR", 6), ("MINOR", 4), ("PATCH", 3))
)
HIP = "HIP_VERSION_MAJOR=5\nHIP_VERSION_MINOR=7\nHIP_VERSION_PATCH=31921\n"


def dpkg(hip, runtime):
    entry = "Package: {}\nStatus: install ok installed\nVersion: {}\n\n"
    return entry.format("libamdhip64-5", hip) + entry.format("libhsa-runtime64-1", runtime)


@pytest.mark.parametrize(
    ("files", "env", "version"),
    [
        ({"opt/rocm/.info/version": "6.2.0-66\n"}, {}, "6.2.0"),
        ({"opt/rocm/.info/version": "7.0.0.70000\r\n"}, {}, "7.0.0"),
        ({"opt/rocm/.info/version": "", "opt/rocm/.info/version-dev": "5.7.1-98"}, {}, "5.7.1"),
        ({"opt/rocm/include/rocm-core/rocm_version.h": HEADER}, {}, "6.4.3"),
        ({"opt/rocm/include/rocm_version.h": HEADER}, {}, "6.4.3"),
        ({"opt/rocm/core/.info/version": "10.1.0"}, {}, "10.1.0"),
        ({f"opt/rocm/core-{v}/.info/version": v for v in ("7.9", "7.12")}, {}, "7.12.0"),
        ({f"opt/rocm-{v}/.info/version": v for v in ("7.2.0", "10.0.0")}, {}, "10.0.0"),
        (
            {"x/.info/version": "6.4.1", "opt/rocm/.info/version": "7.2"},
            {"ROCM_PATH": "/x/"},
            "6.4.1",
        ),
        ({"x/core/.info/version": "7.12.0"}, {"ROCM_PATH": "/x"}, "7.12.0"),
        ({"env/.info/version": "7.2.4"}, {"CONDA_PREFIX": "/env"}, "7.2.4"),
        ({f"{SITE}/_rocm_sdk_core/.info/version": "7.14.0"}, {"VIRTUAL_ENV": "/venv"}, "7.14.0"),
        (
            {
                f"{SITE}/_rocm_sdk_core/x": "",
                f"{SITE}/rocm_sdk_core-7.13.0a20260313.dist-info/x": "",
            },
            {"VIRTUAL_ENV": "/venv"},
            "7.13.0",
        ),
        (
            {"spack/hip-6.2.4-abcdef/bin/hipcc": ""},
            {"PATH": "/spack/hip-6.2.4-abcdef/bin"},
            "6.2.4",
        ),
        ({"sdk/AMD/ROCm/6.2/bin/hipInfo.exe": ""}, {"HIP_PATH": "/sdk/AMD/ROCm/6.2"}, "6.2.0"),
        ({"usr/include/rocm_version.h": HEADER}, {}, "6.4.3"),
        ({"usr/bin/hipcc": "", "opt/rocm/.info/version": "7.2.0"}, {"PATH": "/usr/bin"}, "7.2.0"),
        (
            {"usr/share/hip/version": HIP, "var/lib/dpkg/status": dpkg("5.2.3-8", "5.2.3-3")},
            {},
            "5.2.3",
        ),
        (
            {"usr/share/hip/version": HIP, "var/lib/dpkg/status": dpkg("5.7.1-6", "6.1.2-3")},
            {},
            "5.7.1",
        ),
        ({"usr/share/hip/version": HIP}, {}, "None"),
        (
            {"x/share/hip/version": HIP, "opt/rocm/.info/version": "7.2"},
            {"ROCM_PATH": "/x"},
            "None",
        ),
    ],
)
def test_rocm_layouts(tree, files, env, version):
    for path, text in files.items():
        tree.file(path, text)
    assert str(find_rocm(tree.system(**env)).version) == version


LIB = "libamdhip64.so"


@pytest.mark.parametrize(
    ("files", "env", "label"),
    [
        ([f"usr/lib64/{LIB}.6.3.42133"], {}, "6.3"),
        ([f"usr/lib64/{LIB}.6.1.32831"], {}, "6.0"),
        ([f"usr/lib/x86_64-linux-gnu/{LIB}.7.2.53211"], {}, "7.2"),
        ([f"usr/lib64/{LIB}.7.2.53150"], {}, None),  # ROCm 7.11
        ([f"usr/lib64/{LIB}.7.16.26385"], {}, None),
        ([f"opt/rocm/lib/{LIB}.6.4.60401"], {}, "6.4.1"),
        (
            [f"opt/rocm/lib/{LIB}.6", "var/lib/pacman/local/hip-runtime-amd-6.4.3-1/desc"],
            {},
            "6.4.3",
        ),
        ([f"m/lib/{LIB}.6.2.41134"], {"LD_LIBRARY_PATH": "/x:/m/lib/"}, "6.2"),
        (
            [f"c/lib/{LIB}.6", "c/bin/python", "c/conda-meta/hip-runtime-amd-6.3.3-h1_2.json"],
            {"PATH": "/c/bin"},
            "6.3.3",
        ),
    ],
)
def test_a_runtime_alone_is_an_installation(tree, files, env, label):
    for path in files:
        tree.file(path)
    assert find_rocm(tree.system(**env)).label == label


def test_a_spack_view_has_the_version_of_what_it_links_to(tree):
    real = f"/spack/hip-6.2.4-abcdefg/lib/{LIB}.6.2.41134"
    tree.file(real).link(f"view/lib/{LIB}.6", real)
    assert find_rocm(tree.system(CMAKE_PREFIX_PATH="/view")).label == "6.2.4"


def test_fedoras_version_comes_from_rpms_database(tree, tool, tmp_path):
    spec = "Name: rocm-hip\nVersion: 6.4.2\nRelease: 1\nSummary: x\nLicense: MIT\n"
    (tmp_path / "a.spec").write_text(f"{spec}BuildArch: noarch\n%description\n%files\n")
    build = [tool("rpmbuild"), "--quiet", "-bb", "-D", f"_topdir {tmp_path}", tmp_path / "a.spec"]
    subprocess.run(build, check=True)
    database = tree.root / "usr/lib/sysimage/rpm"
    install = ["rpm", "--dbpath", database, "--justdb", "-i", *tmp_path.glob("RPMS/*/*.rpm")]
    subprocess.run(install, check=True)
    tree.file(f"usr/lib64/{LIB}.6.4.43484")
    assert find_rocm(tree.system()).label == "6.4.2"
    (database / "rpmdb.sqlite").write_text("damaged")
    assert find_rocm(tree.system()).label == "6.4"


def test_a_removed_package_does_not_count(tree):
    status = dpkg("6.4.3-1", "6.4.3-1").replace("install ok installed", "deinstall ok config-files")
    tree.file("var/lib/dpkg/status", status).file("usr/bin/hipcc")
    assert find_rocm(tree.system()).version is None


def test_leftovers_and_namesakes_are_no_rocm(tree):
    tree.file("opt/rocm-6.0.0/lib/x").file(f"{SITE}/rocm-0.1.0.dist-info/METADATA")
    assert find_rocm(tree.system(VIRTUAL_ENV="/venv")) is None


def test_each_installation_is_found_once(tree):
    tree.rocm("6.4.1", "/opt/rocm-6.4.1").rocm("7.2.0", "/opt/rocm-7.2.0")
    tree.link("opt/rocm", "/etc/alternatives/rocm").link("etc/alternatives/rocm", "/opt/rocm-6.4.1")
    found = [
        (str(each.version), each.system.path(each.prefix)) for each in find_all_rocm(tree.system())
    ]
    assert found == [(v, tree.root / f"opt/rocm-{v}") for v in ("6.4.1", "7.2.0")]


def test_a_rocm_path_without_rocm_is_named(tree):
    machine = detect_machine(tree.rocm("7.2.0").system(ROCM_PATH="/gone"))
    assert machine.rocm_version == "7.2.0"
    assert "'/gone' holds no ROCm" in machine.warnings[0].message


@pytest.mark.parametrize(
    ("label", "values", "version", "rocm"),
    [
        ("2.9.1+rocm6.4", {"hip": "6.4.43484"}, "2.9.1", "6.4.0"),
        ("2.6.0+rocm6.2.4", {"hip": "6.2.41134"}, "2.6.0", "6.2.4"),
        ("2.10.0+rocm7.1", {"hip": "7.1.25424", "rocm": "7.1.1"}, "2.10.0", "7.1.1"),
        ("2.9.1+rocm7.2.0.git7e1940d4", {"hip": "7.2.26015"}, "amd-2.9.1", "7.2.0"),
        ("2.12.1+rocm7.14.0", {"hip": "7.14.60850"}, "amd-2.12.1", "7.14.0"),
        ("2.12.0a0+rocm7.13.0a20260313", {"hip": "7.2.0"}, "2.12.0", "7.13.0"),
        ("2.14.0.dev20260701+rocm7.14", {"hip": "7.14.1"}, "2.14.0", "7.14.0"),
        ("2.8.0a0+git1234abc", {"hip": "6.4.43484"}, "2.8.0", "None"),
    ],
)
def test_pytorch_builds(tree, label, values, version, rocm):
    found = find_pytorch(tree.pytorch(label, **values).system(VIRTUAL_ENV="/venv"))
    assert (str(found.version), str(found.rocm), found.is_rocm) == (version, rocm, True)
    assert label in (found.path / "version.py").read_text()


def test_a_cuda_build_is_not_rocm(tree):
    tree.pytorch("2.9.0+cu128", cuda="12.8")
    assert not find_pytorch(tree.system(VIRTUAL_ENV="/venv")).is_rocm


def test_version_py_is_never_run(tree, tmp_path):
    text = f"open({str(tmp_path / 'ran')!r}, 'w')\n__version__ = '2.9.0'\n"
    tree.file(f"{SITE}/torch/version.py", text)
    assert str(find_pytorch(tree.system(VIRTUAL_ENV="/venv")).version) == "2.9.0"
    assert not (tmp_path / "ran").exists()


def test_only_the_active_environment_counts(tree):
    tree.pytorch("2.8.0", venv="/conda").file("conda/bin/python3").file("venv/pyvenv.cfg")
    env = {"VIRTUAL_ENV": "/venv", "CONDA_PREFIX": "/conda"}
    assert find_pytorch(tree.system(**env)) is None
    assert find_pytorch(tree.system(PATH="/conda/bin")).label == "2.8.0"
    tree.file("venv/pyvenv.cfg", "home = /conda/bin\ninclude-system-site-packages = true\n")
    assert find_pytorch(tree.system(**env)).label == "2.8.0"


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [("6.3.42134", "rocm-patch-unknown", "for 6.3.0"), ("7.2.53150", "default-rocm", "in /usr")],
)
def test_a_build_is_told_what_is_not_known_of_its_rocm(gfxctl, tree, name, code, words):
    tree.file(f"usr/lib64/{LIB}.{name}")
    (warning,) = gfxctl("arch-list", "gfx942", "--sysroot", tree.root, "--json").json["warnings"]
    assert (warning["code"], words in warning["message"]) == (code, True)
