"""doctor on programs, services and saved machines, and its verdict."""

import json
import os
import subprocess

import pytest

from gfxctl.errors import InputError
from gfxctl.host.software.service import read_service
from tests.binary.samples import fatbin, library, tensile_files, wrappers, write
from tests.reports.patients import examine, machine, problems, with_wheel
from tests.reports.programs import BUNDLED, OVERRIDE, UNIT, followed, with_driver, with_ollama


@pytest.fixture
def link(tool, tmp_path):
    """link(path, targets, *flags) makes a real shared library with code for those targets."""

    def make(path, targets=(), *flags):
        source = ""
        for name, data in ((".hip_fatbin", fatbin(targets)), (".hipFatBinSegment", wrappers(1))):
            (tmp_path / name).write_bytes(data)
            source += f'.section {name},"a"\n.incbin "{tmp_path / name}"\n' if targets else ""
        path.parent.mkdir(parents=True, exist_ok=True)
        command = [tool("cc"), "-shared", "-nostdlib", "-x", "assembler", "-", "-x", "none"]
        command += ["-o", path, f"-Wl,-soname,{path.name},--no-as-needed", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return path

    return make


def test_ollama_is_found_and_its_own_rocblas_decides(tmp_path):
    tree = with_ollama(machine(tmp_path, "gfx1031")).rocm("7.2.0")
    write(tree.root / "opt/rocm/lib/rocblas/library", tensile_files("gfx1030", "gfx1031"))
    report = examine(tree)
    assert problems(report) == [("rocblas-tensile-missing", "error")]
    assert "/usr/local/lib/ollama/rocm_v7_2" in report.verdict.message
    assert report.verdict.works == "no"
    step = report.verdict.next
    assert "Upgrade" not in step  # no release has gfx1031
    assert step.index("Vulkan") < step.index(f"{OVERRIDE}=10.3.0")
    assert examine(tree, **{OVERRIDE: "10.3.0"}).verdict.works == "yes"


def test_an_upgrade_is_advised_where_the_newest_ollama_has_the_gpu(tmp_path):
    assert examine(with_ollama(machine(tmp_path, "gfx1201"))).verdict.next.startswith("Upgrade")


def test_no_override_is_offered_without_a_reported_stand_in(tmp_path):
    report = examine(with_ollama(machine(tmp_path, "gfx900")))
    assert report.verdict.works == "no"
    assert OVERRIDE not in report.verdict.next


@pytest.mark.parametrize("program", [None, "ollama", "/usr/local/bin/ollama", "/usr/local"])
def test_a_service_has_its_own_variables_and_the_advice_mends_it(tmp_path, program):
    tree = with_ollama(machine(tmp_path, "gfx1031"), unit="")
    report = examine(tree, program=program, **{OVERRIDE: "10.3.0"})
    assert report.verdict.works == "no"
    line = f'Environment="{OVERRIDE}=10.3.0"'
    assert f"`{line}`" in report.verdict.next
    assert "export" not in report.verdict.next
    tree.file(f"{UNIT}.d/override.conf", f"[Service]\n{line}\n")
    assert examine(tree, program=program).verdict.works == "yes"


def test_a_wrong_override_in_the_service_alone_is_found(tmp_path):
    tree = with_ollama(machine(tmp_path, "gfx1030"), unit=f"Environment={OVERRIDE}=11.0.0")
    report = examine(tree)
    assert problems(report) == [("override-wrong", "error")]
    assert f"`UnsetEnvironment={OVERRIDE}`" in report.verdict.next
    tree.file(f"{UNIT}.d/z.conf", f"[Service]\nUnsetEnvironment={OVERRIDE}\n")
    assert problems(examine(tree)) == []


def test_a_service_whose_user_may_not_open_the_gpu(tmp_path):
    tree = with_ollama(machine(tmp_path, "gfx1100"), unit="User=ollama")
    for node in (tree.root / "dev").rglob("*"):
        node.chmod(0o770)
    tree.file("etc/group", f"render:x:{os.getegid()}:\n")
    assert "usermod -a -G render ollama" in examine(tree).verdict.next
    tree.file("etc/group", f"render:x:{os.getegid()}:ollama\n")
    assert examine(tree).verdict.works == "yes"


def test_a_unit_is_read_as_systemd_reads_it(tmp_path):
    tree = machine(tmp_path).file("etc/default/x", "# no\nC='from file'\n")
    tree.file(
        "usr/lib/systemd/system/x.service",
        "[Unit]\nEnvironment=U=1\n[Service]\nEnvironment=GONE=1\nEnvironment=\n"
        '#Environment=N=1\nEnvironment="A=a b" \\\n  B=1 C=1\nEnvironmentFile=-/etc/default/x\n',
    )
    tree.file("usr/lib/systemd/system/x.service.d/a.conf", "[Service]\nEnvironment=HIDDEN=1\n")
    tree.file("etc/systemd/system/x.service.d/a.conf", "[Service]\nUser=u\nEnvironment=B=2\n")
    service = read_service(tree.system(), "x")
    assert (service.user, service.env) == ("u", {"A": "a b", "B": "2", "C": "from file"})


def test_ollama_passes_over_a_gpu_that_it_lacks(tmp_path):
    report = examine(with_ollama(machine(tmp_path, "gfx1100", "gfx900", "gfx1036")))
    assert (report.exit_code, report.verdict.works) == (0, "yes")
    assert "gfx900" in report.verdict.message


def test_lm_studios_newest_runtime_counts(tmp_path):
    tree = machine(tmp_path, "gfx1201")
    backends = tree.root / "home/u/.lmstudio/extensions/backends"
    for version, vendor, targets in (("1.9.0", 3, BUNDLED), ("1.10.0", 10, ("gfx1201",))):
        assert examine(tree, HOME="/home/u").verdict.works == "no"
        runtime = backends / f"llama.cpp-linux-x86_64-amd-rocm-avx2-{version}"
        write(runtime, {"libggml-hip.so": library(targets)})
        kernels = backends / f"vendor/linux-llama-rocm-vendor-v{vendor}/rocblas/library"
        write(kernels, tensile_files(*targets))
    assert examine(tree, program="LM Studio", HOME="/home/u").verdict.works == "yes"


@pytest.mark.parametrize(
    ("tags", "works"), [("--enable-new-dtags", "yes"), ("--disable-new-dtags", "no")]
)
def test_the_loaders_order_decides_which_rocblas(tmp_path, link, tags, works):
    tree = machine(tmp_path, "gfx1201")
    for folder, target in (("app/lib", "gfx1100"), ("other", "gfx1201")):
        rocblas = link(tree.root / folder / "librocblas.so.5")
        write(rocblas.parent / "rocblas/library", tensile_files(target))
    link(tree.root / "app/bin/sim", ["gfx1201"], rocblas, f"-Wl,{tags},-rpath,$ORIGIN/../lib")
    assert examine(tree, program="/app/bin/sim").verdict.works == "no"
    assert examine(tree, program="/app/bin/sim", LD_LIBRARY_PATH="/other").verdict.works == works


def test_a_library_that_the_loader_lacks_and_one_that_lacks_the_gpu(tmp_path, link):
    tree = machine(tmp_path, "gfx1201")
    runtime = link(tree.root / "opt/rocm/lib/libamdhip64.so.6")
    kernels = link(tree.root / "app/libkernels.so", ["gfx1200"], runtime)
    link(tree.root / "app/sim", (), kernels, "-Wl,-rpath,$ORIGIN")
    report = examine(tree, program="/app/sim")
    assert "libamdhip64.so.6" in report.verdict.message
    step = examine(tree, program="/app/sim", LD_LIBRARY_PATH="/x").verdict.next
    assert followed(step, {}) == {"LD_LIBRARY_PATH": "/opt/rocm/lib:/x"}
    tree.file("etc/ld.so.conf", "include ld.so.conf.d/*.conf\n")
    tree.file("etc/ld.so.conf.d/rocm.conf", "/opt/rocm/lib\n")
    for program in ("/app/sim", "/app"):
        report = examine(tree, program=program)
        assert problems(report) == [("no-kernel-image", "error")]
        assert "libkernels.so" in report.verdict.message


def test_a_program_without_hip_code_is_not_passed(tmp_path):
    report = examine(machine(tmp_path, "gfx1100").file("app/run", "#!/bin/sh\n"), program="/app")
    assert (report.exit_code, report.verdict.works) == (3, "unknown")
    with pytest.raises(InputError, match="No program"):
        examine(machine(tmp_path / "other"), program="nothing-here")


def test_a_folder_with_an_environment_is_checked_as_that_python(tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1151"))
    report = examine(tree, program="/", VIRTUAL_ENV="")
    assert ("no-kernel-image", "error") in problems(report)
    assert "/venv/bin/python -m pip" in report.verdict.next


def test_unknown_is_not_nothing_to_do(tmp_path):
    report = examine(machine(tmp_path, "gfx1151").rocm("6.4.1"))
    assert report.verdict.works != "yes"
    assert "Nothing needs doing" not in str(report.findings)


@pytest.mark.parametrize(("target", "step"), [("gfx803", "Vulkan"), ("gfx1100", "pip install")])
def test_a_fresh_machine_is_told_what_to_install(tmp_path, target, step):
    report = examine(machine(tmp_path, target))
    assert (report.exit_code, report.verdict.works) == (0, "no")
    assert step in report.verdict.next


def test_a_cuda_build_gets_the_command_for_a_rocm_one(tmp_path):
    tree = machine(tmp_path, "gfx1100").pytorch("2.9.1+cu128", cuda="12.8")
    step = examine(tree).verdict.next
    assert step.index("uninstall torch") < step.index("--index-url")


def test_saved_machines_are_checked_by_kind(gfxctl, tmp_path):
    nodes = {"a": ("gfx1100", {}), "b": ("gfx1100", {}), "c": ("gfx1030", {OVERRIDE: "11.0.0"})}
    (tmp_path / "nodes").mkdir()
    for name, (target, env) in nodes.items():
        tree = machine(tmp_path / name, target).rocm("7.2.0").file("etc/hostname", name)
        saved = gfxctl("detect", "--json", "--sysroot", tree.root, env=env).out
        (tmp_path / f"nodes/{name}.json").write_text(saved)
    run = gfxctl("doctor", "--from", "nodes", "--json", env={"HIP_VISIBLE_DEVICES": "9"})
    machines = json.loads(run.out)["result"]["machines"]
    assert run.code == 1
    assert [(m["names"], m["verdict"]["works"]) for m in machines] == [
        (["c"], "no"),
        (["a", "b"], "yes"),
    ]
    write(tmp_path / "app", {"libsim.so": library(["gfx942"])})
    run = gfxctl("doctor", "app", "--from", "nodes/a.json")
    assert (run.code, "no code for gfx1100" in " ".join(run.out.split())) == (1, True)


def test_a_program_without_kernels_stands_or_falls_with_its_libraries(tmp_path, link):
    for target, works in (("gfx1030", "yes"), ("gfx1201", "no")):
        tree = machine(tmp_path / target, target)
        link(tree.root / "sim", (), link(tree.root / "usr/lib/librocrand.so.1", ["gfx1030"]))
        assert examine(tree, program="/sim").verdict.works == works


def test_a_program_that_is_not_in_python_gets_no_pip_command(tmp_path, link):
    tree = machine(tmp_path, "gfx1201")
    rocblas = link(tree.root / "usr/lib/librocblas.so.5")
    write(rocblas.parent / "rocblas/library", tensile_files("gfx1030"))
    link(tree.root / "app/sim", ["gfx1201"], rocblas)
    step = examine(tree, program="/app/sim").verdict.next
    assert "pip" not in step
    assert "`gfxctl recommend rocm gfx1201`" in step


def test_vulkan_may_be_linked_into_llama_cpp_and_needs_its_loader(tmp_path, link):
    tree = with_driver(machine(tmp_path, "gfx803"))
    loader = link(tree.root / "usr/lib/libvulkan.so.1")
    link(tree.root / "app/llama-server", (), loader)
    assert examine(tree, program="/app/llama-server").verdict.works == "yes"
    loader.unlink()
    report = examine(tree, program="/app/llama-server")
    assert problems(report) == [("vulkan-driver-missing", "error")]


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ({}, "gfxctl doctor --run"),
        ({"python": "/venv"}, "gfxctl doctor --python /venv --run"),
        ({"program": "Ollama"}, "gfxctl doctor ollama --run"),
        ({"program": "/my app"}, "gfxctl doctor '/my app' --run"),
    ],
)
def test_should_work_points_to_a_run_of_the_same_software(tmp_path, options, command):
    tree = with_ollama(with_wheel(machine(tmp_path, "gfx1100")))
    write(tree.root / "my app", {"libsim.so": library(BUNDLED)})
    assert f"`{command}`" in examine(tree, **options).verdict.next
    assert f"`{command}`" in examine(tree, **options, **{OVERRIDE: "11.0.0"}).verdict.message


def test_a_doubt_about_one_program_leaves_the_verdict_on_another(tmp_path):
    tree = with_ollama(with_wheel(machine(tmp_path, "gfx1100")), unit="RootImage=/a.raw")
    verdict = examine(tree).verdict
    assert verdict.works == "yes"
    assert verdict.message.endswith("doctor cannot tell about Ollama.")


def test_known_programs_by_name(tmp_path):
    tree = machine(tmp_path, "gfx1100").file("opt/l/llama-swap")
    with pytest.raises(InputError, match=r"llama\.cpp is installed, give its folder"):
        examine(tree, program="llama.cpp", PATH="/opt/l")
    with pytest.raises(InputError, match="ComfyUI's folder, or its Python"):
        examine(tree, program="comfyui")
    write(tree.root / "opt/l", {"llama-cli": library(), "libggml-hip.so": library(BUNDLED)})
    assert examine(tree, program="llama.cpp", PATH="/opt/l").verdict.works == "yes"
