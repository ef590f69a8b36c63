"""audit as a gate: forbidden targets, losses, the given ROCm, and mixed clusters."""

import json

import pytest

from tests.binary import samples as s
from tests.binary.images import oci_layout
from tests.host.trees import Tree


@pytest.fixture
def audit(gfxctl, tmp_path):
    """audit({wheel: {name: bytes}}, flags) audits the wheels, or only the first beside old.whl."""

    def run(wheels, *flags, **keywords):
        s.write(tmp_path, {name: s.zip_of(files) for name, files in wheels.items()})
        return gfxctl("audit", *(name for name in wheels if name != "old.whl"), *flags, **keywords)

    return run


def one(*bundles):
    return {"a.whl": {"a.so": s.library(*bundles)}}


@pytest.mark.parametrize(
    ("bundles", "forbid", "code"),
    [
        ([["gfx942"]], "gfx906", 0),
        ([["gfx942"], ["gfx942", "gfx906:xnack-"]], "gfx906", 1),
        ([["gfx90a:xnack-"]], "gfx90a:xnack+", 0),
        ([["gfx90a:xnack+"]], "gfx90a:xnack+", 1),
        ([["gfx1101"]], "rdna3", 1),
        ([["gfx11-generic"]], "gfx1100", 0),
        ([["amdgcnspirv"]], "amdgcnspirv", 1),
    ],
)
def test_forbid(audit, bundles, forbid, code):
    run = audit(one(*bundles), "--forbid", forbid, "--json")
    assert (run.code, len(run.json["result"]["unwanted"])) == (code, code)


@pytest.mark.parametrize("data", [s.kpack_library("x"), s.library(["gfx906"])[:-9]])
def test_code_that_was_not_seen_may_be_forbidden(audit, data):
    run = audit({"a.whl": {"a.so": data}}, "--forbid", "gfx906")
    assert (run.code, "Nothing forbidden" in run.out) == (3, False)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fail-on-loss"], "Add --baseline"),
        (["--require", "cdna3", "--forbid", "gfx942"], "both"),
    ],
)
def test_bad_usage(audit, flags, words):
    run = audit(one(["gfx942"]), *flags)
    assert (run.code, words in run.err) == (2, True)


@pytest.mark.parametrize(
    ("new", "flags", "code"),
    [
        (s.library(["gfx942", "gfx1100", "gfx950"]), [], 0),
        (s.library(["gfx942"]), [], 1),
        (s.library(["gfx942", "gfx1100"], ["gfx942"]), [], 1),
        (s.library(), [], 1),
        (s.library(["gfx942", "gfx11-generic"]), [], 0),
        (s.library(["gfx942", "gfx11-generic"]), ["--rocm", "6.2"], 1),
        (s.kpack_library("x"), [], 3),
    ],
    ids=range(7),
)
def test_fail_on_loss(audit, new, flags, code):
    wheels = {"new.whl": {"a.so": new}, "old.whl": {"a.so": s.library(["gfx942", "gfx1100"])}}
    assert audit(wheels, "--baseline", "old.whl", *flags).code == 0
    assert audit(wheels, "--baseline", "old.whl", "--fail-on-loss", *flags).code == code


def test_fail_on_any_input_without_code(audit):
    wheels = one(["gfx942"]) | {"cpu.whl": {"a.so": s.library()}}
    assert audit(wheels, "--require", "gfx942").code == 0
    run = audit(wheels, "--fail-on-no-code", "--json")
    assert (run.code, run.json["result"]["without_code"]) == (1, ["cpu.whl"])
    assert audit({"cut.whl": {"a.so": b"\x7fELF"}}, "--fail-on-no-code").code == 3


@pytest.mark.parametrize(
    ("bundle", "target", "rocm", "code"),
    [
        (["gfx11-generic"], "gfx1100", "6.2", 1),
        (["gfx11-generic"], "gfx1100", "6.3.4", 1),
        (["gfx11-generic"], "gfx1100", "6.4", 0),
        (["gfx11-generic", "gfx1100"], "gfx1100", "6.2", 0),
        (["gfx11-generic", "amdgcnspirv"], "gfx1100", "6.2", 1),
        (["amdgcnspirv"], "gfx1100", "6.4", 0),
        (["amdgcnspirv"], "gfx1250", "6.4", 1),
        (["gfx12-5-generic"], "gfx1250", "10.0", 3),
        (s.compressed(s.bundle("gfx942")), "gfx942", "6.1", 1),
        (s.compressed(s.bundle("gfx942"), 2), "gfx942", "6.2", 0),
        (s.compressed(s.bundle("gfx942"), 3), "gfx942", "6.3", 1),
        (s.compressed(s.bundle("gfx942"), 3), "gfx942", "6.4", 3),
        (["gfx1201"], "gfx1201", "6.1", 1),
        (["gfx11-generic"], "gfx1152", "6.4", 1),
        (["gfx9-generic"], "gfx906", "7.2", 1),
        (["gfx9-generic"], "gfx900", "7.2", 0),
    ],
    ids=range(16),
)
def test_matching_follows_the_given_rocm(audit, bundle, target, rocm, code):
    run = audit(one(bundle), "--require", target, "--rocm", rocm)
    assert (run.code, f"ROCm {rocm}" in " ".join(run.out.split())) == (code, code != 0)
    assert audit(one(bundle), "--require", target).code == 0


def test_a_rocm_that_is_installed_counts_only_for_its_own_gpus(audit, tmp_path):
    s.write(tmp_path, {"rocm/.info/version": b"6.2.4\n"})
    run = audit(
        one(["gfx11-generic"]), "--require", "gfx1100", env={"ROCM_PATH": tmp_path / "rocm"}
    )
    assert run.code == 0
    node(tmp_path, "m", "gfx1100", "6.2.4")
    assert audit(one(["gfx11-generic"]), "--require", "native", "--sysroot", "m").code == 1


@pytest.mark.parametrize(
    ("target", "flags", "code"),
    [
        ("gfx90a", ["--rocm", "7.14.0"], 1),
        ("gfx90a", ["--rocm", "7.14.0", "--allow-partial"], 1),
        ("gfx90a:xnack+", ["--rocm", "7.14.0"], 0),
        ("gfx90a", ["--rocm", "10.0"], 3),
        ("gfx90a", ["--rocm", "10.1"], 0),
        ("gfx90a", [], 3),
    ],
)
def test_an_xnack_archive_shadows_the_full_one_in_some_releases(audit, target, flags, code):
    """ROCm/rocm-systems#9953"""
    files = {
        "lib/x.so": s.kpack_library("x", bundles=3),
        ".kpack/blas_gfx90a.kpack": s.kpack_archive({f"x#{n}": ["gfx90a"] for n in range(3)}),
        ".kpack/blas_gfx90a:xnack-.kpack": s.kpack_archive({"x#1": ["gfx90a:xnack-"]}),
    }
    run = audit({"a.whl": files}, "--require", target, *flags)
    assert (run.code, "has 1 of its 3 bundles" in " ".join(run.out.split())) == (code, code != 0)


def test_a_kernel_files_name_alone_is_no_yes(audit):
    files = s.tensile_files("gfx942")
    emptied = files | {"Kernels.so-000-gfx942.hsaco": b""}
    indexes = {name: data for name, data in files.items() if name.endswith(".dat")}
    codes = [
        audit({"a.whl": s.under("k", each)}, "--require", "gfx942").code
        for each in (files, emptied, indexes)
    ]
    assert codes == [0, 3, 3]


def test_kernels_that_differ_by_gpu_are_summed_up(audit):
    files = {
        f"hsa/{t}/{n}_{t[-1]}.co": s.code_object(t)
        for t in ("gfx942", "gfx950")
        for n in range(300)
    }
    run = audit({"a.whl": files}, "--require", "gfx942,gfx950")
    assert (run.code, "300 for gfx942" in " ".join(run.out.split())) == (0, True)
    run = audit({"a.whl": files}, "--require", "gfx1100")
    assert (run.code, "Each of 600 files has no code for gfx1100" in run.out) == (1, True)
    assert len(run.out.splitlines()) < 20
    assert (
        audit({"a.whl": files}, "--require", "gfx1100", "--verbose").out.count("has no code") == 600
    )


def test_a_long_table_and_a_long_list_of_changes_are_summed_up(audit):
    def build(*targets):
        return {
            f"lib/{chr(97 + n // 20)}{chr(97 + n % 20)}.so": s.library(targets) for n in range(200)
        }

    wheels = {"new.whl": build("gfx942"), "old.whl": build("gfx942", "gfx950")}
    out = audit(wheels, "--baseline", "old.whl").out
    assert ("lib/ (200 files)" in out, "and 197 more" in out, len(out.splitlines()) < 20) == (
        True,
    ) * 3


def node(folder, name, target, rocm):
    tree = Tree(folder / name)
    tree.cpu()
    tree.gpu(target)
    s.write(tree.root, {"opt/rocm/.info/version": rocm.encode()})


@pytest.mark.parametrize(("xnack", "code"), [("0", 0), ("1", 1)])
def test_native_follows_hsa_xnack(audit, tmp_path, xnack, code):
    node(tmp_path, "m", "gfx90a", "7.2.0")
    flags = ("--require", "native", "--sysroot", "m", "--json")
    run = audit(one(["gfx90a:xnack-"]), *flags, env={"HSA_XNACK": xnack})
    assert (run.code, run.json["result"]["required"]) == (
        code,
        ["gfx90a:xnack+" if code else "gfx90a"],
    )


def test_a_mixed_cluster_gets_a_table_of_inputs_by_kinds_of_node(gfxctl, tmp_path):
    kinds = {
        "a1": ("gfx1100", "6.2.4"),
        "a2": ("gfx1100", "6.2.4"),
        "b": ("gfx1100", "7.2.0"),
        "c": ("gfx942", "7.2.0"),
    }
    for name, kind in kinds.items():
        node(tmp_path, name, *kind)
        snapshot = json.loads(gfxctl("detect", "--sysroot", name, "--json").out)
        s.write(tmp_path, {f"nodes/{name}.json": json.dumps(snapshot).encode()})
    s.write(tmp_path / "app", oci_layout({"a.so": s.library(["gfx11-generic", "gfx942"])}))
    s.write(
        tmp_path,
        {"b.so": s.library(["gfx1100"]), "cpu.so": s.library(), "x.so": s.kpack_library("x")},
    )
    arguments = ("audit", "app", "b.so", "cpu.so", "x.so", "--from", "nodes")
    run = gfxctl(*arguments, "--json")
    table = [
        (len(g["nodes"]), g["rocm_version"], [i["answer"] for i in g["inputs"]])
        for g in run.json["result"]["groups"]
    ]
    assert run.code == 1
    assert table == [
        (2, "6.2.4", ["no", "yes", "no-code", "unknown"]),
        (1, "7.2.0", ["yes", "yes", "no-code", "unknown"]),
        (1, "7.2.0", ["yes", "no", "no-code", "unknown"]),
    ]
    assert ["app", "NO", "yes", "yes"] in [
        line.split() for line in gfxctl(*arguments).out.splitlines()
    ]


def test_folders_and_links_1200_deep(gfxctl, tmp_path):
    path = tmp_path
    for number in range(1200):
        (path := path / "d").mkdir()
        (tmp_path / f"d/link{number}").symlink_to(f"link{number + 1}")
    try:
        run = gfxctl("audit", "d")
        assert (run.code, "100 nested folders" in run.err) == (3, True)
        assert gfxctl("audit", "d/link0").code == 2
        s.write(tmp_path, {"a.tar": s.tar_of({"d/" * 1200 + "a.so": s.library(["gfx942"])})})
        assert gfxctl("audit", "a.tar", "--require", "gfx942").code == 0
    finally:
        while path.parent != tmp_path:  # pytest's own clean-up recurses
            path.rmdir()
            path = path.parent
