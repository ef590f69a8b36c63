"""doctor on the empty packages that hold AMD's names on PyPI."""

from tests.binary.samples import write
from tests.reports.patients import SITE, examine, machine, problems
from tests.reports.test_doctor import only, split_wheel


def install(tree, *names):
    write(tree.root / SITE, {f"{name}.dist-info/METADATA": b"" for name in names})
    return tree


def test_a_placeholder_is_named_and_is_no_device_package(tmp_path):
    tree = install(split_wheel(tmp_path, "gfx1100", {}), "amd_torch_device_gfx1100-0.0.1.dev0")
    report = examine(tree)
    assert problems(report) == [
        ("device-package-missing", "error"),
        ("placeholder-package", "warning"),
    ]
    finding = only(report, "placeholder-package")
    assert finding.message.startswith("amd-torch-device-gfx1100 0.0.1.dev0 is a placeholder")
    assert "pip uninstall amd-torch-device-gfx1100`" in finding.fix
    assert finding.target == "gfx1100"


def test_without_pytorch_and_beside_real_packages(tmp_path):
    names = ("rocm_sdk_device_gfx1100-0.0.1.dev0", "rocm_sdk_core-10.2.0", "rocm_bootstrap-0.1.0")
    report = examine(install(machine(tmp_path, "gfx1100"), *names))
    assert "`gfxctl recommend rocm`" in only(report, "placeholder-package").fix
