"""The extractors that measure packages, against publishers on loopback."""

import hashlib
import os
import random
import subprocess
import sys
import zipfile

import pytest
from packaging import tags

from gfxctl.data.catalog import Catalog
from gfxctl.errors import GfxctlError
from tests.binary import samples
from tests.tools import publishers
from tests.tools.publishers import Server, deb, device_files, publish, publish_apt, wheel
from tools.refresh import observed
from tools.refresh.packages import SOURCES, amd_index
from tools.refresh.source import Visit

CATALOG = Catalog()
PADDING = random.Random(0).randbytes(400_000)  # so that a wheel takes several range requests
CP312 = "cp312-cp312-manylinux_2_28_x86_64"
# It stands in for Triton: it aborts on gfx900, and makes gfx942's code when asked for gfx906's.
TRITON = f"""
import os, sys, types
__version__, jit = "3.9.0", lambda function: function
for name in ("language", "backends", "backends.compiler", "compiler"):
    sys.modules["triton." + name] = sys.modules[__name__]
language = sys.modules[__name__]
ASTSource = GPUTarget = lambda *arguments: arguments
CODE = { {name: samples.code_object(name) for name in ("gfx942", "gfx1100")}!r}
def compile(source, target):
    assert "SECRET" not in os.environ
    if target[1] == "gfx900":
        os.abort()
    return types.SimpleNamespace(asm={{"hsaco": CODE[target[1].replace("906", "942")]}})
"""


class Site:
    """A publisher, and the observed files that the runs so far have made of it."""

    def __init__(self, server, work):
        self.server, self.folder, self.work, self.files = server, server.folder, work, {}

    def run(self, source):
        """The releases that were offered."""
        self.server.requests.clear()
        visit, new = Visit(self.server.url, dict(self.files), CATALOG, self.work), {}
        for release in SOURCES[source].releases(visit):
            text = observed.as_toml(observed.keys_of(release.read()))
            new[release.name] = self.files[release.name] = observed.parsed(text, self.work)
        return new


@pytest.fixture
def site(tmp_path):
    (tmp_path / "work").mkdir()
    with Server(tmp_path / "site") as server:
        yield Site(server, tmp_path / "work")


def lists(file, os="linux"):
    """Each list as one text, with ? for unknown, ! for a named no, and a stop if it is closed."""
    return {
        each.of.partition("/")[2]: " ".join(
            [
                *each.supported,
                *(f"{t}?" for t in each.unknown),
                *(f"{t}!" for t in each.unsupported),
            ]
        )
        + "." * (each.others == "unsupported")
        for each in file.lists
        if os in each.oses
    }


def devices(held, rocm="11.0.0", tag="py3-none-linux_x86_64"):
    wheels = (wheel(f"rocm-sdk-device-{name}", rocm, files, tag) for name, files in held.items())
    return {name: data for each in wheels for name, data in each.items()}


def plugin(version, *targets, rocm="unknown", major=7, tag=CP312):
    files = {"jax/_solver.so": samples.library(targets), "jax/_rnn.so": samples.library()}
    summary = f"JAX Plugin for AMD GPUs (ROCm:{rocm})"
    return wheel(f"jax-rocm{major}-plugin", version, {"pad": PADDING, **files}, tag, (), summary)


def torch(version, *bundles, tag=CP312):
    files = {"pad": PADDING, "torch/lib/libtorch_hip.so": samples.library(*bundles)}
    return wheel("torch", version, files, tag)


def triton(version="3.9.0", text=TRITON):
    tag = str(next(iter(tags.sys_tags())))
    return wheel("triton", version, {"triton/__init__.py": text.encode()}, tag)


def blas(name, *targets, lib="opt/rocm/lib"):
    folder = samples.under(f"{lib}/{name}/library", samples.tensile_files(*targets))
    return deb({f"{lib}/lib{name}.so.4.4": samples.library(targets), **folder})


def fill(source, folder):
    """The least that the source reads."""
    if source == "amd-apt":
        publish_apt(folder, "7.2.4", {"rocblas": blas("rocblas", "gfx942")})
    elif source == "pytorch.org":
        publish(folder / "rocm7.2", torch("2.14.0+rocm7.2", ["gfx942"]))
    elif source == "jax-pypi":
        publish(folder, plugin("0.12.1", "gfx942"))
    elif source == "triton-pypi":
        publish(folder, triton())
    else:
        publishers.publish_rocm(folder, "11.0.0", ["gfx942"], pythons=["3.12"])
        publish(folder, plugin("0.13.0+rocm11.0.0", "gfx942", major=11))


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("hashes", [True, False])
def test_a_rocm_release_is_measured_on_each_os(site, ranges, hashes):
    site.server.ranges = ranges
    options = {"windows": ["gfx1399"], "without_hipblaslt": ["gfx1030"], "hashes": hashes}
    publishers.publish_rocm(site.folder, "11.0.0", ["gfx1030", "gfx1399"], torch=(), **options)
    for nightly in ("11.1.0a20270101", "11.1.0rc1"):
        publishers.publish_rocm(site.folder, nightly, ["gfx1030"], torch=(), hashes=hashes)
    ((name, file),) = site.run("amd-rocm").items()
    assert (name, file.axis, file.release) == ("11.0.0", "rocm", "11.0.0")
    both = "gfx1030 gfx1399"
    assert lists(file) == {
        **dict.fromkeys(("rocblas", "rccl", "rocsolver", "rocsparse", "rocrand", "rocfft"), both),
        "rocm": f"{both}.",
        "hipblaslt": "gfx1399 gfx1030!",
    }
    assert lists(file, "windows")["rocblas"] == "gfx1399"
    assert "rccl" not in lists(file, "windows")
    assert file.lists[0].complete
    (row,) = file.builds
    assert (row.rocm, row.oses, row.index_url) == ("11.0.0", ("linux", "windows"), site.server.url)
    assert row.python
    kinds = {each.hash.partition(":")[0] for each in file.read}
    assert kinds == {"zip-directory-sha256" if ranges and not hashes else "sha256"}
    assert (site.run("amd-rocm"), site.server.for_packages) == ({}, [])
    assert list(site.work.iterdir()) == []


def test_a_library_needs_all_its_parts_in_the_gpus_own_wheel(site):
    def without(files, word):
        return {name: data for name, data in files.items() if word not in name}

    names = ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1101", "gfx1201")
    held = {name: device_files(name, tensile=["rocblas"], packed=["rocblas"]) for name in names}
    held["gfx942"] = without(held["gfx942"], "lazy")
    held["gfx950"] = without(without(held["gfx950"], ".co"), ".hsaco")
    held["gfx1030"] = without(held["gfx1030"], "Tensile")
    held["gfx1100"] = without(held["gfx1100"], ".kpack")
    held["gfx1201"] |= held["gfx1101"]
    held["gfx1101"] = {}
    overlay = samples.kpack_archive(
        {"math-libs/rocblas/stage/lib/librocblas.so.1.0#0": ["gfx90a:xnack+"]}
    )
    held["gfx90a"]["_rocm_sdk_libraries/.kpack/blas_lib_gfx90a:xnack+.kpack"] = overlay
    publish(site.folder, devices(held))
    found = lists(site.run("amd-rocm")["11.0.0"])["rocblas"]
    assert found == "gfx90a gfx1201 gfx950? gfx1100? gfx942! gfx1030! gfx1101!"


def test_names_suffice_for_tensile_and_an_unknown_form_is_no_measurement(site):
    files = dict.fromkeys(device_files("gfx942", packed=[]), b"dummy")
    files = {name.replace("hipblaslt/library/TensileLibrary_lazy", "x"): b"" for name in files}
    publish(site.folder, devices({"gfx942": files}, tag="py3-none-any"), hashes=False)
    file = site.run("amd-rocm")["11.0.0"]
    assert lists(file) == lists(file, "windows") == {"rocm": "gfx942.", "rocblas": "gfx942"}
    assert (len(file.read), file.builds[0].python) == (1, ())


def test_only_what_was_added_is_read(site):
    publish(site.folder, devices({"gfx942": device_files("gfx942")}))
    site.run("amd-rocm")
    publish(site.folder, added := devices({"gfx950": device_files("gfx950")}))
    assert lists(site.run("amd-rocm")["11.0.0"])["rocblas"] == "gfx942 gfx950"
    assert {each.path.rpartition("/")[2] for each in site.server.for_packages} == added.keys()


def test_amds_older_index_is_read_after_the_stable_one(site, monkeypatch):
    monkeypatch.setattr(amd_index, "STABLE", site.server.url)
    monkeypatch.setattr(amd_index, "_OLDER", f"{site.server.url}older/")
    publishers.publish_rocm(site.folder, "11.0.0", ["gfx942"], torch=())
    for rocm in ("7.14.0", "11.0.0"):
        publishers.publish_rocm(site.folder / "older", rocm, ["gfx950"], torch=())
    rows = {name: file.builds[0].index_url for name, file in site.run("amd-rocm").items()}
    assert rows == {"11.0.0": site.server.url, "7.14.0": f"{site.server.url}older/"}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_only_the_members_that_matter_are_fetched_and_each_byte_once(site, method):
    large = random.Random(1).randbytes(3_000_000)
    code = samples.elf({".hip_fatbin": samples.fatbin(["gfx942"]), ".text": large})
    files = {"a": large, "torch/lib/libtorch_hip.so": code, "b": large, "c": large}
    name = f"torch-2.14.0+rocm7.2-{CP312}.whl"
    publish(site.folder / "rocm7.2", {name: samples.zip_of(files, method)})
    assert lists(site.run("pytorch.org")["2.14.0+rocm7.2"]) == {"pytorch": "gfx942."}
    assert site.server.sent < (500_000 if method == zipfile.ZIP_STORED else 5_000_000)


def test_amds_pytorch_has_its_device_packages_and_companions(site):
    targets = ["gfx942", "gfx1399"]
    publishers.publish_rocm(site.folder, "11.0.0", targets, ["gfx1399"], pythons=["3.12", "3.13"])
    publish(site.folder, wheel("amd-torch-device-gfx110x", "2.17.0+rocm11.0.0"))
    file = site.run("amd-pytorch")["2.17.0+rocm11.0.0"]
    assert (file.release, lists(file)) == ("2.17.0", {"pytorch": "gfx942 gfx1399."})
    assert lists(file, "windows") == {"pytorch": "gfx1399."}
    assert (file.lists[0].channel, file.lists[0].rocm) == ("amd", ("11.0.0", "11.0.1"))
    (row,) = file.builds
    assert (row.python, row.companions) == (("3.12", "3.13"), ("0.32.0", "2.11.2"))

    publishers.publish_rocm(site.folder, "11.0.0", targets, pythons=["3.11"])
    (row,) = site.run("amd-pytorch")["2.17.0+rocm11.0.0"].builds
    assert (row.python, row.windows_python) == (("3.11", "3.13"), ("3.12", "3.13"))
    assert site.server.for_packages == []
    assert site.run("amd-pytorch") == {}


def test_pip_installs_an_invented_release(site, tmp_path):
    publishers.publish_rocm(site.folder, "11.0.0", ["gfx1399"])
    command = [sys.executable, "-m", "pip", "--isolated", "install", "--no-cache-dir"]
    command += ["--disable-pip-version-check", "-i", site.server.url, "-t", tmp_path / "to"]
    env = {k: v for k, v in os.environ.items() if not k.startswith("PIP_")}
    env["PIP_CONFIG_FILE"] = os.devnull
    subprocess.run([*command, "torch[device-gfx1399]==2.17.0+rocm11.0.0"], env=env, check=True)
    assert (tmp_path / "to/torch/.kpack/torch_gfx1399.kpack").is_file()
    assert (tmp_path / "to/_rocm_sdk_libraries/.kpack/rocblas_lib_gfx1399.kpack").is_file()


def test_amds_jax_is_measured_by_its_libraries(site):
    fill("amd-jax", site.folder)
    publish(site.folder, wheel("jax-rocm11-pjrt", "0.13.0+rocm11.0.0"))
    file = site.run("amd-jax")["0.13.0+rocm11.0.0"]
    assert (lists(file), file.lists[0].rocm) == ({"jax": "gfx942."}, ("11.0.0", "11.0.1"))
    assert file.builds[0].python == ("3.12", "3.12")


def test_pytorch_org_counts_a_target_that_most_bundles_have(site):
    bundles = [["gfx90a", "gfx942"], ["gfx90a", "gfx942"], ["gfx942", "gfx950"]]
    files = torch("2.7.0+rocm6.2.4", *bundles) | torch("2.4.1+rocm6.2.4", ["gfx900"])
    files |= torch("2.7.0+rocm6.2.4", ["gfx900"], tag="cp313-cp313-manylinux_2_28_x86_64")
    for python in ("3.12", "3.13"):
        tag = publishers.python_tag(python, "linux_x86_64")
        files |= wheel("torchvision", "0.22.0+rocm6.2.4", tag=tag)
    publish(site.folder / "rocm6.2.4", files)
    ((name, file),) = site.run("pytorch.org").items()
    assert (name, lists(file)) == ("2.7.0+rocm6.2.4", {"pytorch": "gfx90a gfx942."})
    assert file.lists[0].rocm == ("6.2", "6.3")
    (row,) = file.builds
    assert (row.rocm, row.python, row.companions) == ("6.2.4", ("3.12", "3.13"), ("0.22.0",))
    assert "no torchaudio" in row.note


def test_a_build_that_cannot_be_installed_does_not_replace_a_row(site):
    files = torch("2.14.0+rocm7.2", ["gfx942"]) | torch("2.99.0+rocm7.2", ["gfx942"])
    publish(site.folder / "rocm7.2", files)
    rows = {name: [r.python for r in file.builds] for name, file in site.run("pytorch.org").items()}
    assert rows == {"2.14.0+rocm7.2": [], "2.99.0+rocm7.2": [()]}
    publish(site.folder / "rocm7.2", wheel("torchvision", "0.29.0+rocm7.2"))
    (row,) = site.run("pytorch.org")["2.14.0+rocm7.2"].builds
    assert (row.python, row.companions) == (("3.12", "3.12"), ("0.29.0",))


def test_jax_on_pypi_has_a_file_for_each_post_release(site):
    files = plugin("0.9.1", "gfx942", rocm="7.1.0") | plugin("0.9.2rc1", "gfx942")
    files |= plugin("0.9.1.post1", "gfx90a", "gfx11-generic", rocm=" Legacy ROCm 7.2.0")
    files |= plugin("0.10.0", "gfx942", rocm="7.2.0") | plugin(
        "0.5.0", "amdgcnspirv", "gfx908", major=60
    )
    files |= wheel("jax-rocm7-pjrt", "0.9.1") | wheel("jax-rocm10-plugin", "0.0.0")
    publish(site.folder, files)
    found = {
        name.removeprefix("jax-"): (file.release, lists(file)["jax"], file.lists[0].complete)
        for name, file in site.run("jax-pypi").items()
    }
    assert found == {
        "rocm60-plugin-0.5.0": ("0.5.0", "gfx908", False),
        "rocm7-plugin-0.9.1": ("0.9.1", "gfx942.", True),
        "rocm7-plugin-0.9.1.post1": ("0.9.1", "gfx90a gfx11-generic.", False),
        "rocm7-plugin-0.10.0": ("0.10.0", "gfx942.", True),
    }
    rows = {
        n: (row.rocm, bool(row.python)) for n, file in site.files.items() for row in file.builds
    }
    assert rows == {
        "jax-rocm7-plugin-0.9.1.post1": ("7.2", True),
        "jax-rocm7-plugin-0.10.0": ("7.2", False),  # it has no pjrt package, and so no command
    }
    assert site.files["jax-rocm60-plugin-0.5.0"].lists[0].rocm == ("6.0", "7.0")


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_file_in_the_work_folder_is_read_there_if_its_hash_matches(site, is_sound):
    ((name, data),) = plugin("0.12.1", "gfx942").items()
    publish(site.folder, {name: data})
    (site.work / name).write_bytes(data if is_sound else data[:-1])
    (file,) = site.run("jax-pypi").values()
    assert file.read[0].hash == f"sha256:{hashlib.sha256(data).hexdigest()}"
    assert (site.server.for_packages == []) == is_sound
    assert (site.work / name).exists()


def test_triton_is_asked_to_compile_for_every_processor(site, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    publish(site.folder, triton() | triton("2.3.1"))
    ((name, file),) = site.run("triton-pypi").items()
    (targets,) = file.lists
    assert (name, targets.supported, targets.others) == ("3.9.0", ("gfx942", "gfx1100"), "unknown")
    assert {"gfx900", "gfx906", "gfx1201"} <= set(targets.unsupported)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('== "gfx900"', '== "gfx942"', "The control, gfx942, does not compile"),
        ("os.abort()", "os.kill(os.getpid(), 9)", "status -9 on gfx900"),
        ("import os,", "import absent,", "No module named"),
    ],
)
def test_a_broken_probe_is_no_answer(site, old, new, words):
    publish(site.folder, triton(text=TRITON.replace(old, new)))
    with pytest.raises(GfxctlError, match=words):
        site.run("triton-pypi")


def test_apt_takes_amds_names(site):
    objects = {"a.o": ["gfx90a", "gfx942"], "b.o": ["gfx942"], "c.o": ["gfx1100"]}
    static = samples.ar_of({name: samples.library(each) for name, each in objects.items()})
    packages = {
        "rocblas": blas("rocblas", "gfx90a:xnack-", "gfx942"),
        "rocfft": deb({"opt/rocm/lib/librocfft.so.0": samples.library(["gfx942"])}),
        "rccl": deb({"opt/rocm/lib/librccl.so.1": samples.library()}),
        "composablekernel-dev": deb({"opt/rocm/lib/libdevice_gemm_operations.a": static}),
    }
    for other in ("rocblas-dev", "rocblas-asan", "rocblas-rpath6.4.0", "rocblas6.4.0"):
        packages[other] = blas("rocblas", "gfx900")
    for version in ("5.6", "6.4", "7.0_rc1", "7.2.9", "latest"):
        publish_apt(site.folder, version, packages)
    files = site.run("amd-apt")
    assert list(files) == ["6.4.0", "7.2.9"]
    expected = {
        "rocblas": "gfx90a gfx942.",
        "rocfft": "gfx942",
        "rocm-ck": "gfx90a gfx942 gfx1100.",
    }
    assert lists(files["6.4.0"]) == lists(files["7.2.9"]) == expected
    assert [len(file.builds) for file in files.values()] == [0, 1]
    assert len(site.server.for_packages) == 4  # the two releases have the same files
    assert list(site.work.iterdir()) == []


def test_apt_joins_debians_packages_and_needs_no_listing(site):
    lib = "usr/lib/x86_64-linux-gnu"
    files = samples.under(f"{lib}/rocblas/5/library", samples.tensile_files("gfx942", "gfx1100"))
    packages = {
        "librocblas5": deb({f"{lib}/librocblas.so.5": samples.library(["gfx942", "gfx1030"])}),
        "librocblas5-data": deb({name: files[name] for name in files if name.endswith(".dat")}),
        "librocblas5-gfx942": deb({n: files[n] for n in files if "942" in n and ".dat" not in n}),
        "librocblas5-tests": b"not read",
    }
    depends = {"librocblas5": "libc6 (>= 2.38), librocblas5-data, librocblas5-gfx942 | other"}
    publish_apt(site.folder, "7.2.4", packages, depends, "noble")
    (site.folder / "index.html").unlink()
    assert lists(site.run("amd-apt")["7.2.4"]) == {"rocblas": "gfx942."}
    del packages["librocblas5-data"]
    publish_apt(site.folder, "7.2.4", packages, depends, "noble")
    with pytest.raises(GfxctlError, match="lacks librocblas5-data"):
        site.run("amd-apt")


@pytest.mark.parametrize("source", SOURCES)
def test_a_second_run_requests_no_package(site, source):
    fill(source, site.folder)
    assert site.run(source)
    assert (site.run(source), site.server.for_packages) == ({}, [])


def empty(reply):
    reply.body, reply.headers["Content-Length"] = b"", 0


def dropped(reply):
    reply.body = reply.body[: len(reply.body) // 2]


def cut(reply):
    dropped(reply)
    reply.headers["Content-Length"] = len(reply.body)


def error_page(reply):
    reply.status, reply.body = 200, b"<html><body>Please sign in.</body></html>"
    reply.headers = {"Content-Type": "text/html", "Content-Length": len(reply.body)}


def absent(reply):
    empty(reply)
    reply.status = 404


def failing(reply):
    empty(reply)
    reply.status = 503


@pytest.mark.parametrize("damage", [empty, dropped, cut, error_page, absent, failing])
@pytest.mark.parametrize("source", SOURCES)
def test_a_bad_reply_is_an_error(site, source, damage):
    fill(source, site.folder)
    pages = ("/Release", "/Packages.gz") if source == "amd-apt" else ("/",)
    for ending in (*pages, (".whl", ".deb")):
        if (ending, damage) == ("/Packages.gz", absent):
            continue  # the plain list then serves

        def spoil(request, reply, ending=ending):
            if request.path.endswith(ending) and reply.status < 300:
                damage(reply)

        for site.server.ranges in (True, False) if ending not in pages else (True,):
            site.server.spoil = spoil
            with pytest.raises(GfxctlError):
                site.run(source)
    assert (site.files, list(site.work.iterdir())) == ({}, [])


@pytest.mark.parametrize("damage", [empty, cut, error_page, absent])
def test_one_bad_device_page_does_not_drop_its_gpu(site, damage):
    publishers.publish_rocm(site.folder, "11.0.0", ["gfx942", "gfx950"], torch=())
    site.server.spoil = lambda request, reply: request.path.endswith("950/") and damage(reply)
    with pytest.raises(GfxctlError, match="rocm-sdk-device-gfx950"):
        site.run("amd-rocm")


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ({"Content-Range": "bytes 0-65535/999999"}, "another Content-Range"),
        ({"ETag": '"new"'}, "changed while it was read"),
    ],
)
def test_a_wrong_range_is_an_error(site, headers, words):
    def spoil(request, reply):
        if request.range and not request.range.startswith("bytes=0-"):
            reply.headers |= headers

    fill("jax-pypi", site.folder)
    site.server.spoil = spoil
    with pytest.raises(GfxctlError, match=words):
        site.run("jax-pypi")


def test_a_server_that_refuses_ranges_gets_a_plain_request(site):
    fill("jax-pypi", site.folder)
    site.server.spoil = lambda request, reply: request.range and failing(reply)
    assert lists(site.run("jax-pypi")["jax-rocm7-plugin-0.12.1"]) == {"jax": "gfx942."}


@pytest.mark.parametrize("content", [b"", b"<html>", samples.kpack_archive({"a#0": ["gfx9"]})[:70]])
def test_a_member_that_cannot_be_read_is_an_error(site, content):
    files = {**device_files("gfx942"), "_rocm_sdk_libraries/.kpack/x_gfx942.kpack": content}
    publish(site.folder, devices({"gfx942": files}))
    with pytest.raises(GfxctlError, match=r"x_gfx942\.kpack"):
        site.run("amd-rocm")


def test_a_package_without_its_code_is_an_error(site):
    publish(site.folder / "rocm7.2", torch("2.14.0+rocm7.2"))
    with pytest.raises(GfxctlError, match="does not hold the device code"):
        site.run("pytorch.org")
    cut_library = deb({"opt/rocm/lib/librccl.so.1": samples.library(["gfx942"])[:-99]})
    publish_apt(site.folder, "7.2.4", {"rocblas": blas("rocblas", "gfx942"), "rccl": cut_library})
    with pytest.raises(GfxctlError, match=r"librccl\.so\.1"):
        site.run("amd-apt")
