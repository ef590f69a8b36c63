"""explain ends on one step, which fits the asker and mends the fault."""

import re

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.data.messages import load_causes
from gfxctl.data.programs import load_programs
from gfxctl.reports.explain import explain
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from tests.binary.samples import library, write
from tests.host.trees import GIB, Tree
from tests.logs.lines import LINES
from tests.reports.patients import SITE, examine, inquiry_on, machine, problems, with_wheel
from tests.reports.programs import followed, with_ollama
from tests.reports.test_doctor_machine import CARD, booted, wheel
from tests.sampling import sample

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
COMMAND = re.compile(r"`(?:export|unset) [^`]*`")
NO_KERNELS = "rocBLAS error: Cannot read /a/TensileLibrary.dat: Illegal seek for GPU arch : "
DEVICE_FUNCTION = "RuntimeError: HIP error: invalid device function"
NO_DEVICE = "RuntimeError: No HIP GPUs are available"
FAULT = "Memory access fault by GPU node-1 (Agent handle: 0x1) on address 0x7f00. Reason: Page not"
FULL = "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB"
NMS = "RuntimeError: operator torchvision::nms does not exist"


@pytest.fixture
def ask(tmp_path):
    def run(text, tree=None, **env):
        (tmp_path / "log").write_text(text, "utf-8")
        inquiry = inquiry_on(tree, **env) if tree else Inquiry(Inputs(Options(no_config=True), {}))
        report = explain(inquiry, [str(tmp_path / "log")], use_host=tree is not None)
        assert [each.fix for each in report.findings[:1]] in ([], [report.next])
        assert len(COMMAND.findall(report.next)) <= 1
        return report

    return run


def codes(report):
    return [each.code for each in report.findings]


def test_no_wording_has_two_commands_for_variables():
    texts = [t for c in load_causes().values() for t in (*c.fix, *c.windows, *c.container)]
    texts += [t for p in load_programs(Catalog()).values() for f in p.fixes for t in f.fix]
    assert [text for text in texts if len(COMMAND.findall(text)) > 1] == []


@pytest.mark.parametrize("name", sample(LINES, 40))
def test_a_container_gets_no_pip_and_no_export(ask, name):
    report = ask(f"$ docker run image\nGPU: gfx1031\n/torch/\n{LINES[name][0]}")
    assert not re.search("-m pip|`export", report.next)


# What comes before the error, with words that the step must have and words that it must not.
ASKERS = {
    "": (f"`export {OVERRIDE}=10.3.0`", "pip"),
    "/opt/rocm ": (f"`-e {OVERRIDE}=10.3.0`", "pip"),
    "immich_machine_learning  | ": (f"`-e {OVERRIDE}=10.3.0`", "export"),
    "ollama[7]: ": (f'`Environment="{OVERRIDE}=10.3.0"`', "export"),
    "source=runner.go ": ("systemctl edit ollama", "pip"),
    "torch.cuda ": ("torch[device-gfx1032]", "gfxctl"),
    "C:\\Users\\a\\torch\\ ": ("torch[device-gfx1032]", OVERRIDE),
    "ComfyUI\\python_embeded\\python.exe ": ("gfx1032", "pip"),
    "koboldcpp_hipblas.dll ": ("--usevulkan", OVERRIDE),
    "Built for gfx1100\n": ("gfx1032", OVERRIDE),
}


@pytest.mark.parametrize("context", ASKERS)
def test_the_step_fits_the_asker(ask, context):
    present, absent = ASKERS[context]
    step = ask(f"{context}{NO_KERNELS}gfx1032").next
    assert (present in step, absent in step) == (True, False), step


@pytest.mark.parametrize("gpu", ["gfx803", "gfx906", "gfx1010", "gfx1201"])
def test_no_override_crosses_a_generation(ask, gpu):
    assert OVERRIDE not in ask(NO_KERNELS + gpu).next


def test_an_override_must_suit_every_gpu_of_the_log(ask):
    log = "Found 2 GPUs: gfx1031, {}\n" + NO_KERNELS + "gfx1031"
    assert f"`export {OVERRIDE}=10.3.0`" in ask(log.format("gfx1036")).next
    assert OVERRIDE not in ask(log.format("gfx1100")).next


def test_no_override_for_a_target_that_an_override_made(ask, tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1101")).file(".dockerenv")
    assert "10.3.0" not in ask(f"{NO_KERNELS}gfx1031", tree, **{OVERRIDE: "10.3.1"}).next


def test_pytorchs_step_is_recommends_command(ask, gfxctl):
    command = gfxctl("recommend", "pytorch", "gfx1201", "--json").json["result"]["command"]
    for error in (DEVICE_FUNCTION, NMS, "AssertionError: Torch not compiled with CUDA enabled"):
        report = ask(f"AMD arch: gfx1201\n{error}")
        assert (report.findings[0].severity, f"`{command}`" in report.next) == ("error", True)
    assert "--cpu" in ask(f"AMD arch: gfx803\n{DEVICE_FUNCTION}").next


def test_ollamas_step_has_recommends_variables(ask):
    step = ask(f"source=runner.go {NO_KERNELS}gfx1035").next
    assert step.index("Vulkan") < step.index(f"`export {OVERRIDE}=10.3.0 OLLAMA_IGPU_ENABLE=1`")
    assert "`$env:OLLAMA_IGPU_ENABLE='1'`" in ask(f"ollama.exe ollama[1] {NO_KERNELS}gfx1103").next
    assert "Vulkan" not in ask(f"source=runner.go {NO_KERNELS}gfx942").next


def test_a_python_error_gets_nothing_for_amd_without_a_sign(ask, tmp_path):
    tree = machine(tmp_path, "gfx1100")
    for text in (NMS, LINES["no-wheel"][0], "ModuleNotFoundError: No module named 'torch'"):
        assert not re.search("amd|rocm", ask(text).next, re.IGNORECASE)
        assert "device-gfx1100" in ask(text, tree).next


def test_no_wheel_names_a_python_that_has_one(ask):
    step = ask(f"Python 3.15.0\nhttps://repo.amd.com/rocm/whl/\n{LINES['no-wheel'][0]}").next
    assert "`python3.12 -m venv" in step


def test_an_optional_import_does_not_hide_the_error_after_it(ask):
    log = f"ModuleNotFoundError: No module named 'cv2'\n{DEVICE_FUNCTION}"
    assert codes(ask(log))[0] == "no-kernel-image"


def test_a_warning_does_not_hide_the_look_alike_after_it(ask):
    assert codes(ask(f"{LINES['pytorch-hipblaslt'][0]}\n{FULL}"))[0] == "not-arch"


def test_the_machines_gpu_stands_in_for_the_logs(ask, tmp_path):
    report = ask("hipErrorNoBinaryForGpu", machine(tmp_path, "gfx1031"))
    assert "no code for gfx1031" in report.findings[0].message
    assert f"`export {OVERRIDE}=10.3.0`" in report.next


def test_in_a_container_doctors_pip_command_gives_way(ask, tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1031")).file(".dockerenv")
    step = ask(DEVICE_FUNCTION, tree).next
    assert ("pip" in step, f"`-e {OVERRIDE}=10.3.0`" in step) == (False, True)
    assert "pip" not in ask("Error: it stops", tree).next


def test_no_override_to_code_that_the_machine_lacks(ask, tmp_path):
    assert OVERRIDE not in ask(DEVICE_FUNCTION, with_wheel(machine(tmp_path, "gfx90c"))).next


@pytest.mark.parametrize(
    ("gpu", "message", "env"),
    [
        ("gfx1031", DEVICE_FUNCTION, {}),
        ("gfx1031", NO_DEVICE, {OVERRIDE: "gfx1030"}),
        ("gfx1031", DEVICE_FUNCTION, {OVERRIDE: "11.0.0"}),
        ("gfx1030", NO_DEVICE, {OVERRIDE: "10.3"}),
        ("gfx1030", NO_DEVICE, {OVERRIDE: "10.3.9"}),
        ("gfx1030", f"{NO_KERNELS}gfx1031", {OVERRIDE: "10.3.1"}),
        ("gfx1030", NO_DEVICE, {"ROCR_VISIBLE_DEVICES": "3", "HIP_VISIBLE_DEVICES": "2"}),
        ("gfx1030", NO_DEVICE, {"HIP_VISIBLE_DEVICES": "-1", "CUDA_VISIBLE_DEVICES": "-1"}),
    ],
)
def test_following_the_step_mends_the_machine(ask, tmp_path, gpu, message, env):
    tree = with_wheel(machine(tmp_path, gpu))
    assert problems(examine(tree, **env))
    assert problems(examine(tree, **followed(ask(message, tree, **env).next, env))) == []


def test_what_the_machine_rules_out_is_dropped(ask, tmp_path):
    tree = machine(tmp_path, "gfx1100")
    assert codes(ask(NO_DEVICE, tree)) == ["gpu-not-covered"]
    # The host's device files and variables say nothing of a container's.
    assert codes(ask(f"app-1  | {NO_DEVICE}", tree))[:2] == ["kfd-access", "visibility-masks"]


def test_what_doctor_finds_in_the_logs_program_outranks_a_guess(ask, tmp_path):
    tree = with_ollama(machine(tmp_path, "gfx1100"), ("gfx1100",))
    tree.file("usr/local/lib/ollama/llama-server")
    log = 'source=types.go msg="inference compute" id=cpu library=cpu'
    assert "OLLAMA_LLM_LIBRARY" in ask(log, tree, OLLAMA_LLM_LIBRARY="rocm").next


def test_a_mismatch_on_the_machine_does_not_explain_a_missing_module(ask, tmp_path):
    tree = with_wheel(machine(tmp_path, "gfx1100"))
    metadata = "Name: torchvision\nVersion: 0.24.1+cu128\n"
    tree.file(f"{SITE}/torchvision-0.24.1+cu128.dist-info/METADATA", metadata)
    assert "is for CUDA" in ask(NMS, tree).findings[0].evidence
    assert "requirements.txt" in ask("ModuleNotFoundError: No module named 'yaml'", tree).next


def test_nomodeset_is_named(ask, tmp_path):
    tree = Tree(tmp_path / "machine").card(0x1586).file("proc/cmdline", "ro nomodeset")
    for message in (NO_DEVICE, LINES["module-not-loaded"][0]):
        report = ask(message, tree)
        assert (codes(report)[0], "nomodeset" in report.next) == ("driver-missing", True)
        assert "modprobe" not in report.next


def test_under_wsl_the_wheels_own_runtime_is_named(ask, tmp_path):
    tree = with_wheel(machine(tmp_path), label="2.6.0+rocm6.2").file("dev/dxg")
    write(tree.root / SITE / "torch/lib", {"libhsa-runtime64.so": library()})
    assert f"`rm /{SITE}/torch/lib/libhsa-runtime64*`" in ask(NO_DEVICE, tree).next
    assert "libhsa-runtime64" in ask(f"microsoft-standard-WSL2\n{NO_DEVICE}").next


def test_a_library_off_the_loaders_path(ask, tmp_path):
    tree = machine(tmp_path, "gfx1151").rocm("7.2.0")
    write(tree.root / "opt/rocm/lib", {"libhipblas.so.3": library()})
    error = "llama-server: error while loading shared libraries: {}: cannot open shared object file"
    assert (
        "`export LD_LIBRARY_PATH=/opt/rocm/lib`" in ask(error.format("libhipblas.so.3"), tree).next
    )
    assert not COMMAND.search(ask(error.format("libhipblas.so.2"), tree).next)


def test_a_memory_fault_leads_with_the_gpus_known_defects(ask):
    report = ask(f"GPU: gfx1151\n{FAULT}")
    assert (codes(report), report.findings[0].certainty) == (["known-defect"], "possible")
    assert report.next.index("MES firmware") < report.next.index("6.18.4")
    assert codes(ask(f"GPU: gfx942\n{FAULT}")) == codes(ask(FAULT)) == ["not-arch"]
    assert "--disable-pinned-memory" in ask(f"AMD arch: gfx1201\n{FAULT}").next


@pytest.mark.parametrize(
    ("kernel", "facts", "code", "words"),
    [
        ("6.18.4", {"fixed": True, "mes": 0x83}, "known-defect", "MES firmware"),
        ("6.8.0", {}, "known-defect", "6.18.4"),
        ("6.18.4", {"fixed": True}, "not-arch", "linux-firmware"),
    ],
)
def test_the_machine_decides_between_defects(ask, tmp_path, kernel, facts, code, words):
    report = ask(FAULT, wheel(booted(tmp_path, "gfx1151", kernel, **facts), "gfx1151"))
    assert (codes(report), words in report.next) == ([code], True)
    assert "If that is not it" not in report.next


def test_a_defects_own_message_needs_no_signature(ask):
    assert "--no-dkms" in ask("Error! Bad return status for module build on kernel: 6.14.0").next
    assert codes(ask("GPU: gfx1012\nFreezing the executable failed")) == ["known-defect"]
    assert codes(ask("GPU: gfx1100\nFreezing the executable failed")) == []


def test_out_of_memory_on_an_apu(ask, tmp_path):
    tree = booted(tmp_path, "gfx1103", "6.12.0").file("proc/meminfo", "MemTotal: 33554432 kB\n")
    report = ask(FULL, tree.file(f"{CARD}/mem_info_gtt_total", str(16 * GIB)))
    assert (codes(report), "`ttm.pages_limit=7340032`" in report.next) == (["apu-memory"], True)
    assert codes(ask(FULL, tree.file(f"{CARD}/mem_info_gtt_total", str(30 * GIB)))) == ["not-arch"]
    for context in ("AMD arch: gfx1103\n{}", "{} (GPU 0; 512.00 MiB total capacity"):
        assert codes(ask(context.format(FULL))) == ["apu-memory"]
    assert codes(ask(f"AMD arch: gfx1100\n{FULL}")) == ["not-arch"]
