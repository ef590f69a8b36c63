"""--installed and --compiler: the machine outranks the data."""

import pytest

from gfxctl.errors import InputError
from gfxctl.run.compilers import probe as compiler_probe
from tests.binary import samples as s
from tests.host.trees import Tree

NEW = "gfx1400"  # no data knows it
SITE = "venv/lib/python3.12/site-packages"
VENV = {"VIRTUAL_ENV": "/venv"}


def blas(*targets, name="rocblas", own=None):
    files = s.under(f"{name}/library", s.tensile_files(*targets))
    return files | {f"lib{name}.so.5": s.library(own or targets)}


@pytest.fixture
def root(tmp_path):
    Tree(tmp_path / "root").rocm("7.2.0")
    return tmp_path / "root"


@pytest.fixture
def check(gfxctl, root):
    """{target: verdict} for one component, with the run as the attribute `run`."""

    def ask(component, *targets, env=None):
        flags = ["--for", component, "--installed", "--sysroot", root, "--json"]
        ask.run = gfxctl("check", *targets, *flags, env=env)
        return {verdict["target"]: verdict for verdict in ask.run.json["result"]["verdicts"]}

    return ask


def statuses(verdicts):
    return [f"{verdict['status']} {verdict['basis']}" for verdict in verdicts.values()]


def warnings(run):
    return {warning["code"]: warning["message"] for warning in run.json["warnings"]}


YES, NO = "supported measured", "unsupported measured"


@pytest.mark.parametrize("name", ["rocblas", "hipblaslt", "hipsparselt"])
def test_a_gpu_that_the_data_lacks_gets_a_true_answer(check, root, name):
    s.write(root / "opt/rocm/lib", blas(NEW, name=name))
    verdicts = check(name, NEW, "gfx1401", "gfx942")
    assert statuses(verdicts) == [YES, NO, NO]
    assert f"opt/rocm/lib/{name}/library" in verdicts[NEW]["reason"]
    assert "differs from the data" in verdicts["gfx942"]["reason"]
    assert check.run.code == 1


def test_support_and_arch_list_take_the_flag(gfxctl, root):
    s.write(root / "opt/rocm/lib", blas(NEW, "gfx942"))
    flags = [f"{NEW};gfx942;gfx1100", "--for", "rocblas", "--installed", "--sysroot", root]
    assert gfxctl("arch-list", *flags, "--strict").out == f"{NEW};gfx942\n"
    verdicts = gfxctl("support", *flags, "--json").json["result"]["verdicts"]
    assert statuses(dict(enumerate(verdicts))) == [YES, YES, NO]


def test_both_the_library_and_its_kernels_must_hold_the_target(check, root):
    s.write(root / "opt/rocm/lib", blas("gfx942", "gfx950", own=["gfx942", "gfx1100"]))
    verdicts = check("rocblas", "gfx942", "gfx950", "gfx1100")
    assert statuses(verdicts) == [YES, NO, NO]
    assert "librocblas.so.5 has no code for gfx950" in verdicts["gfx950"]["reason"]


def test_pytorchs_own_copy_outranks_pips_and_that_the_rocm_roots(check, root):
    targets = ("gfx90a", "gfx942", "gfx1100", "gfx1201")
    s.write(root / "opt/rocm/lib", blas("gfx90a"))
    s.write(root / SITE / "_rocm_sdk_libraries_gfx110X_all/lib", blas("gfx1100"))
    s.write(root / SITE / "_rocm_sdk_libraries_gfx120X_all/lib", blas("gfx1201"))
    assert statuses(check("rocblas", *targets, env=VENV)) == [NO, NO, YES, YES]
    Tree(root).pytorch("2.9.1+rocm6.4", hip="6.4.43484")
    s.write(root / SITE / "torch/lib", blas("gfx942"))
    assert statuses(check("rocblas", *targets, env=VENV)) == [NO, YES, NO, NO]


def test_aotriton_images(check, root):
    Tree(root).pytorch("2.9.1+rocm6.4", hip="6.4.43484")
    images = s.aotriton_files(NEW) | {"amd-gfx11xx/flash/attn_fwd/a.aks2": s.aks2("gfx1100")}
    s.write(root / SITE / "torch/lib/aotriton.images", images)
    verdicts = check("aotriton", NEW, "gfx1100", "gfx1151", env=VENV)
    assert statuses(verdicts)[::2] == [YES, NO]
    assert "has kernels for gfx1100" in verdicts["gfx1100"]["reason"]


def test_debians_layout_and_the_libpath_variable(gfxctl, tmp_path):
    files = s.under("rocblas/4.4.1/library", s.tensile_files("gfx1030"))
    s.write(tmp_path / "debian/usr/lib/x86_64-linux-gnu", files)
    s.write(tmp_path / "debian/kernels", s.tensile_files("gfx1031"))
    command = ["arch-list", "gfx1030;gfx1031", "--for", "rocblas", "--installed"]
    assert gfxctl(*command, "--sysroot", "debian").out == "gfx1030\n"
    elsewhere = {"ROCBLAS_TENSILE_LIBPATH": "/kernels"}
    assert gfxctl(*command, "--sysroot", "debian", env=elsewhere).out == "gfx1031\n"


def test_the_live_machines_rocm_path(gfxctl, tmp_path):
    s.write(tmp_path / "rocm/lib", blas(NEW))
    run = gfxctl("check", NEW, "--for", "rocblas", "--installed", env={"ROCM_PATH": "rocm"})
    assert (run.code, "supported (measured)" in run.out) == (0, True)


def test_a_host_package_without_its_device_package(check, root):
    package = root / SITE / "_rocm_sdk_libraries"
    s.write(package, {"lib/librocblas.so.5": s.kpack_library("blas")})
    assert statuses(check("rocblas", "gfx942", env=VENV)) == [NO]
    s.write(package, {".kpack/blas_gfx942.kpack": s.kpack_archive({"blas#0": ["gfx942"]})})
    s.write(package / "lib/rocblas/library/gfx942", s.tensile_files("gfx942"))
    assert statuses(check("rocblas", "gfx942", "gfx950", env=VENV)) == [YES, NO]


def test_a_library_that_is_not_found_falls_back_to_the_data(check, root):
    s.write(root / "opt/rocm/lib", blas("gfx942"))
    verdict = check("hipblaslt", "gfx942")["gfx942"]
    assert verdict["status"] == "supported"
    assert verdict["basis"] != "measured"
    assert "hipBLASLt, hipSPARSELt or AOTriton" in warnings(check.run)["not-installed"]


def test_a_damaged_kernel_file_leaves_only_its_target_unmeasured(check, root):
    files = blas("gfx942", NEW)
    files[f"rocblas/library/Kernels.so-000-{NEW}.hsaco"] = b"\x7fELF"
    s.write(root / "opt/rocm/lib", files)
    assert statuses(check("rocblas", "gfx942", NEW)) == [YES, "unknown none"]
    assert f"{NEW}.hsaco is truncated" in warnings(check.run)["not-measured"]


def test_links_do_not_lead_out_of_a_sysroot(check, root, tmp_path):
    outside = s.write(tmp_path / "outside", s.tensile_files("gfx950"))
    s.write(root / "store", s.tensile_files("gfx1100"))
    folder = s.write(root / "opt/rocm/lib/rocblas/library", s.tensile_files("gfx942"))
    (folder / "gfx950").symlink_to(outside)
    (folder / "gfx1100").symlink_to("/store")
    assert statuses(check("rocblas", "gfx942", "gfx950", "gfx1100")) == [YES, NO, YES]


def test_a_real_compiler(gfxctl, tool):
    targets = ["gfx1250", "gfx90a:xnack+", "gfx11-generic", "gfx941", NEW, "gfx1401:xnack+"]
    flags = ["--for", "compiler", "--compiler", tool("clang-22"), "--rocm", "6.2", "--json"]
    verdicts = gfxctl("check", *targets, *flags).json["result"]["verdicts"]
    assert statuses(dict(enumerate(verdicts))) == [YES, YES, YES, NO, NO, NO]
    assert "clang 22." in verdicts[0]["reason"]


def program(folder, body):
    path = folder / "my clang"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_a_compiler_newer_than_the_data_whose_driver_lags_its_backend(gfxctl, tmp_path):
    compiler = program(
        tmp_path,
        rf"""case "$*" in
        *supported-cpus*) printf 'Available CPUs:\n\tgfx942\n\t{NEW}\n\tgfx1401\n' >&2 ;;
        *=gfx1401*) echo 'clang: error: unsupported HIP gpu architecture: gfx1401' >&2; exit 1 ;;
        esac""",
    )
    run = gfxctl("arch-list", f"gfx942;gfx950;{NEW};gfx1401", "--strict", "--compiler", compiler)
    assert run.out == f"gfx942;{NEW}\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [(None, "not a program"), ("echo 'cc: error: no such option'; exit 1", "no such option")],
)
def test_what_is_not_an_amdgpu_clang_is_refused(gfxctl, tmp_path, body, cause):
    compiler = program(tmp_path, body) if body else "absent"
    run = gfxctl("check", "gfx942", "--for", "compiler", "--compiler", compiler)
    assert (run.code, cause in run.err) == (2, True)


def test_a_compiler_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler_probe, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(InputError, match="no answer in"):
        compiler_probe.Clang(str(program(tmp_path, "exec sleep 60")))
