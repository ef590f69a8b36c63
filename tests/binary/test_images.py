"""An image gets the answer of the file system that its layers make."""

import gzip
import json
import random
import subprocess
import tempfile

import pytest

from gfxctl.binary.inventory import inspection, take_inventory
from tests.binary import samples as s
from tests.binary.images import FOLDER, Link, docker_save, hard, layer, oci_layout, sha256

A, B = s.library(["gfx942"]), s.library(["gfx1100"])
INDEX = {name: data for name, data in s.tensile_files("gfx942").items() if name.endswith(".dat")}
CODE = {name: data for name, data in s.tensile_files("gfx942").items() if name not in INDEX}
FORMS = {
    "layout": lambda folder, layers: s.write(folder, oci_layout(*layers)),
    "oci-archive": lambda folder, layers: _file(folder, s.tar_of(oci_layout(*layers))),
    "zstd layers": lambda folder, layers: s.write(
        folder, oci_layout(*layers, pack=s.zstd.compress)
    ),
    "docker": lambda folder, layers: _file(folder, s.tar_of(docker_save(*layers))),
    "docker, untarred": lambda folder, layers: s.write(folder, docker_save(*layers)),
    "docker | gzip": lambda folder, layers: _file(
        folder, gzip.compress(s.tar_of(docker_save(*layers)))
    ),
    "oci | zstd": lambda folder, layers: _file(
        folder, s.zstd.compress(s.tar_of(oci_layout(*layers)))
    ),
}
CHANGES = {
    "a whiteout": ([{"l/a.so": A, "l/b.so": B}, {"l/.wh.a.so": b""}], {"l/b.so": "gfx1100"}),
    "of a folder": ([{"l/x/a.so": A}, {".wh.l": b""}], {}),
    "opaque, wherever it stands": (
        [{"l/x/a.so": A}, {"l/b.so": B, "l/.wh..wh..opq": b""}],
        {"l/b.so": "gfx1100"},
    ),
    "not of its own layer": ([{"a.so": A}, {"a.so": B, ".wh.a.so": b""}], {"a.so": "gfx1100"}),
    "put back": ([{"a.so": A}, {".wh.a.so": b""}, {"a.so": B}], {"a.so": "gfx1100"}),
    "replaced by host code": ([{"a.so": A}, {"a.so": s.library()}], {}),
    "a folder replaced by a link": ([{"l/a.so": A}, {"l": Link("m")}], {}),
    "through a link": (
        [{"usr/l/a.so": A, "l": Link("/usr/l")}, {"l/a.so": B}],
        {"usr/l/a.so": "gfx1100"},
    ),
    "over a link": (
        [{"m/a.so": A, "l": Link("m")}, {"l": FOLDER, "l/a.so": B}],
        {"m/a.so": "gfx942", "l/a.so": "gfx1100"},
    ),
    "a hard link outlives its file": (
        [{"a.so": A, "b.so": hard("a.so")}, {".wh.a.so": b""}],
        {"b.so": "gfx942"},
    ),
    "a hard link to a lower layer": (
        [{"a.so": A}, {"b.so": hard("a.so")}],
        {"a.so": "gfx942", "b.so": "gfx942"},
    ),
    "damage that is deleted": (
        [{"a.so": A[:-9], "b.so": B}, {".wh.a.so": b""}],
        {"b.so": "gfx1100"},
    ),
    "an empty layer": ([{"a.so": A}, bytes(1024)], {"a.so": "gfx942"}),
    "no end mark": ([layer({"a.so": A})[: 512 + len(A)]], {"a.so": "gfx942"}),
    "kernels completed": ([s.under("k", INDEX), s.under("k", CODE)], {"k": "gfx942"}),
    "an index deleted": (
        [s.under("k", INDEX | CODE), {"k/.wh.TensileLibrary_lazy_gfx942.dat": b""}],
        {"k": "| gfx942"},
    ),
}


def _file(folder, data):
    return s.write(folder, {"image": data}) / "image"


def answer(path):
    return {code.name: s.held(code) or code.state for code in take_inventory([path]).files}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("change", CHANGES)
def test_layers_are_applied(tmp_path, form, change):
    layers, expected = CHANGES[change]
    assert answer(FORMS[form](tmp_path, layers)) == expected


def test_kpack_archives_are_found_through_the_images_own_links(tmp_path):
    host = {"opt/lib/x.so": s.kpack_library("x"), "opt/.kpack": Link("/store")}
    device = {"store/blas_gfx942.kpack": s.kpack_archive({"x#0": ["gfx942"]})}
    assert answer(s.write(tmp_path, oci_layout(host, device)))["opt/lib/x.so"] == "gfx942"


def test_no_other_input_completes_an_image(tmp_path):
    image = s.write(tmp_path / "app", oci_layout({"lib/x.so": s.kpack_library("x")}))
    wheel = s.zip_of({".kpack/blas_gfx942.kpack": s.kpack_archive({"x#0": ["gfx942"]})})
    assert take_inventory([image, _file(tmp_path, wheel)]).files[0].archive_missing


def test_each_of_several_images_is_listed_under_its_name(tmp_path):
    s.write(tmp_path, oci_layout({"a.so": A}, same=[{"a.so": A}], old=[{"a.so": B}]))
    assert answer(tmp_path) == {"latest/a.so": "gfx942", "old/a.so": "gfx1100"}


def test_what_lies_beside_an_image_is_read_too(tmp_path):
    s.write(tmp_path, oci_layout({"a.so": A}) | {"b.so": B})
    assert answer(tmp_path) == {"a.so": "gfx942", "b.so": "gfx1100"}


def test_another_programs_manifest_makes_no_image(tmp_path):
    s.write(tmp_path, {"manifest.json": b'{"name": "x"}', "index.json": b"[]", "a.so": A})
    assert answer(tmp_path) == {"a.so": "gfx942"}


@pytest.mark.parametrize("make", [oci_layout, docker_save])
def test_an_image_with_any_needed_part_lost_or_swapped_is_unknown(tmp_path, make):
    files = make({"a.so": A}, {"a.so": B})
    needed = [
        n for n in files if n != "oci-layout" and (make is docker_save or b"rootfs" not in files[n])
    ]
    for number, name in enumerate(needed):
        lost = {other: data for other, data in files.items() if other != name}
        swapped = files | {name: layer({"a.so": A, "b.so": A})}
        for kind, changed in (("lost", lost), ("swapped", swapped)):
            assert answer(s.write(tmp_path / f"{kind}{number}", changed)) == {"": "unknown"}


def test_layers_that_the_manifest_has_out_of_order_are_unknown(tmp_path):
    files = docker_save({"a.so": A}, {"a.so": B})
    (image,) = json.loads(files["manifest.json"])
    image["Layers"].reverse()
    s.write(tmp_path, files | {"manifest.json": json.dumps([image]).encode()})
    assert "does not match its checksum" in take_inventory([tmp_path]).files[0].note


def test_a_manifest_leads_to_nothing_outside_its_folder(tmp_path):
    manifest = json.dumps([{"Layers": ["../layer.tar"]}]).encode()
    s.write(tmp_path, {"image/manifest.json": manifest, "layer.tar": layer({"a.so": A})})
    assert answer(tmp_path / "image") == {"": "unknown"}


def test_an_index_of_platforms_and_attestations(tmp_path):
    files = oci_layout({"a.so": A})
    index = json.loads(files["index.json"])
    index["manifests"].append({"digest": f"sha256:{'0' * 64}", "platform": {"os": "unknown"}})
    inner = json.dumps(index).encode()
    outer = json.dumps({"manifests": [{"digest": f"sha256:{sha256(inner)}"}]}).encode()
    s.write(tmp_path, files | {f"blobs/sha256/{sha256(inner)}": inner, "index.json": outer})
    assert answer(tmp_path) == {"a.so": "gfx942"}


@pytest.mark.parametrize("form", ["layout", "docker", "docker | gzip"])
def test_a_large_library_needs_no_temporary_file(tmp_path, monkeypatch, form):
    large = s.elf({".hip_fatbin": s.fatbin(["gfx942"]), ".text": bytes(12 << 20)})
    image = FORMS[form](tmp_path, [{"a.so": large, "b.so": B}])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert answer(image) == {"a.so": "gfx942", "b.so": "gfx1100"}


def test_a_plain_layer_too_large_to_hash_must_still_be_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "_HASHED_BYTES", 0)
    files = docker_save({"a.so": A, "b.so": B})
    assert answer(s.write(tmp_path, files)) == {"a.so": "gfx942", "b.so": "gfx1100"}
    name = next(name for name in files if name.endswith("layer.tar"))
    cut = files[name][: files[name].index(b"b.so")]
    assert answer(s.write(tmp_path, {name: cut})) == {"": "unknown"}


@pytest.fixture
def run(tool, tmp_path):
    def call(program, *arguments):
        done = subprocess.run(
            [tool(program), *map(str, arguments)], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr

    return call


@pytest.mark.parametrize("change", CHANGES)
def test_umoci_unpacks_the_same(run, tmp_path, change):
    layers, expected = CHANGES[change]
    s.write(tmp_path / "image", oci_layout(*layers))
    run("umoci", "raw", "unpack", "--rootless", "--image", "image:latest", "root")
    assert answer(tmp_path / "root") == expected


def test_images_that_umoci_and_skopeo_make(run, tmp_path):
    """Each layer is umoci's own record of random changes to the file system."""
    chance = random.Random(1)
    kernels = s.tensile_files("gfx942", "gfx1100")
    contents = {
        f"{folder}/{name}": data
        for folder in ("opt", "opt/k", "usr/lib")
        for name, data in {**kernels, "a.so": A, "b.so": B}.items()
    }
    run("umoci", "init", "--layout", "image")
    run("umoci", "new", "--image", "image:v")
    run("umoci", "unpack", "--rootless", "--image", "image:v", "bundle")
    root = tmp_path / "bundle/rootfs"
    for _ in range(4):
        for name in chance.sample(sorted(contents), 8):
            (root / name).unlink(missing_ok=True)
        s.write(root, {name: contents[name] for name in chance.sample(sorted(contents), 14)})
        run("umoci", "repack", "--refresh-bundle", "--image", "image:v", "bundle")
    run("umoci", "raw", "unpack", "--rootless", "--image", "image:v", "root")
    expected = answer(tmp_path / "root")
    assert len(expected) > 4
    assert answer(tmp_path / "image") == expected
    for form, name in (("docker-archive", "a.tar"), ("oci-archive", "b.tar"), ("dir", "c")):
        run("skopeo", "--insecure-policy", "copy", "-q", "oci:image:v", f"{form}:{name}")
        assert answer(tmp_path / name) == expected
