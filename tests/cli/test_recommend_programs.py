"""`gfxctl recommend` for Ollama, llama.cpp and ComfyUI, and what `support` says of them."""

import json
import re
import shlex
import subprocess

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OSES
from gfxctl.data.programs import load_ways
from gfxctl.target import Target
from gfxctl.verdicts.installs.choosing import Request
from gfxctl.verdicts.installs.standings import Standings
from gfxctl.verdicts.stand_ins import gfx_version_of
from gfxctl.verdicts.ways.advice import advise_program
from gfxctl.verdicts.ways.steps import formats_of

IGPU = {"OLLAMA_IGPU_ENABLE": "1"}
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
HALO = "Ryzen AI Max+ 395"


@pytest.fixture
def ask(gfxctl):
    """The JSON result, for Linux unless the arguments say otherwise."""

    def run(arguments):
        words = shlex.split(arguments)
        done = gfxctl("recommend", *words, "--json", env={"GFXCTL_OS": "linux"})
        result = done.json["result"]
        assert done.code == (result["backend"] not in ("rocm", "vulkan")), done.err
        return result

    return run


# The program, the GPU, the backend, the variables, and words that the answer must hold.
ON_LINUX = [
    ("ollama", "RX 580", "vulkan", {}, ["mesa-vulkan-drivers"]),
    ("ollama", "RX 5700 XT", "vulkan", {}, []),
    ("ollama", "RX 6700 XT", "vulkan", {}, ["Vulkan", f"{OVERRIDE}=10.3.0"]),
    ("ollama", "RX 6800", "rocm", {}, []),
    ("ollama", "680M", "vulkan", IGPU, [f"{OVERRIDE}=10.3.0"]),
    ("ollama", "780M", "vulkan", IGPU, [f"{OVERRIDE}=11.0.0", "cannot launch", "cwsr_enable"]),
    ("ollama", "890M", "rocm", IGPU, ["0x83"]),
    ("ollama", HALO, "rocm", {}, ["6.18.4", "0x83", "amdgpu-dkms"]),
    ("ollama", "RX 7900 XTX", "rocm", {}, ["driver of ROCm 7"]),
    ("ollama", "RX 9070 XT", "rocm", {}, []),
    ("ollama", "MI50", "vulkan", {}, ["slower"]),
    ("ollama", "MI300X", "rocm", {}, []),
    ("llama.cpp", "RX 580", "vulkan", {}, ["rejects gfx803"]),
    ("llama.cpp", "RX 5700 XT", "vulkan", {}, ["Linux 6.12"]),
    ("llama.cpp", "RX 6700 XT", "vulkan", {}, ["--backend rocm"]),
    ("llama.cpp", "RX 6800", "vulkan", {}, ["--flash-attn off"]),
    ("llama.cpp", "680M", "vulkan", {}, []),
    ("llama.cpp", "780M", "vulkan", {}, ["Vulkan", "cwsr_enable"]),
    ("llama.cpp", "890M", "vulkan", {}, ["0x83"]),
    ("llama.cpp", HALO, "vulkan", {}, ["6.18.4", "0x83", "registers", "amdgpu-dkms", "15.5 GB"]),
    ("llama.cpp", "RX 7900 XTX", "vulkan", {}, ["--backend rocm"]),
    ("llama.cpp", "RX 9070 XT", "vulkan", {}, ["--backend rocm"]),
    ("llama.cpp", "MI50", "vulkan", {}, ["Vulkan", "ROCm 6.3"]),
    ("llama.cpp", "MI300X", "rocm", {}, []),
    ("llama.cpp", "MI355X", "rocm", {}, ["-DGPU_TARGETS=", "gfx950"]),
    ("comfyui", "RX 580", "cpu", {}, ["main.py --cpu", "rejects gfx803"]),
    ("comfyui", "RX 5700 XT", "rocm", {}, ["device-gfx1010", "Linux 6.12"]),
    ("comfyui", "RX 6700 XT", "rocm", {}, ["device-gfx1031"]),
    ("comfyui", "RX 6800", "rocm", {}, ["device-gfx1030"]),
    ("comfyui", "680M", "rocm", {}, ["device-gfx1035"]),
    ("comfyui", "780M", "rocm", {}, ["cwsr_enable"]),
    ("comfyui", "890M", "rocm", {}, ["0x83"]),
    ("comfyui", HALO, "rocm", {}, ["6.18.4", "0x83"]),
    ("comfyui", "RX 7900 XTX", "rocm", {}, ["--disable-pinned-memory"]),
    ("comfyui", "RX 9070 XT", "rocm", {}, ["--disable-pinned-memory"]),
    ("comfyui", "MI50", "rocm", {}, ["torch==2.7.0+rocm6.3"]),
    ("comfyui", "MI300X", "rocm", {}, ["device-gfx942"]),
]
ON_WINDOWS = [
    ("ollama", "RX 7900 XTX", "rocm", {}, ["HIP 7"]),
    ("ollama", "RX 6800", "vulkan", {"OLLAMA_LLM_LIBRARY": "vulkan"}, ["may not offer ROCm 7"]),
    ("ollama", "RX 9070 XT", "rocm", {}, ["--backend vulkan"]),
    ("ollama", "780M", "vulkan", IGPU, ["setx OLLAMA_IGPU_ENABLE 1", "start it again"]),
    ("ollama", "Radeon VII", "vulkan", {}, []),
    ("ollama", "MI50", "cpu", {}, ["--os linux"]),
    ("llama.cpp", "RX 580", "vulkan", {}, ["win-vulkan"]),
    ("llama.cpp", "RX 9070 XT", "vulkan", {}, ["DLLs"]),
    ("comfyui", "RX 9070 XT", "rocm", {}, ["device-gfx1201", "desktop app"]),
    ("comfyui", "RX 6700 XT", "rocm", {}, ["device-gfx1031"]),
]
ON_WSL = [
    ("ollama", "RX 7900 XTX", "cpu", {}, ["--os windows", "HSA_ENABLE_DXG_DETECTION"]),
    ("llama.cpp", "RX 7900 XTX", "rocm", {}, ["librocdxg"]),
    ("llama.cpp", "RX 580", "cpu", {}, ["--os windows"]),
    ("comfyui", "890M", "rocm", {}, ["rocm10.1.0"]),
]


@pytest.mark.parametrize(
    ("os", "program", "gpu", "backend", "variables", "words"),
    [
        (os, *case)
        for os, cases in zip(OSES, (ON_LINUX, ON_WINDOWS, ON_WSL), strict=True)
        for case in cases
    ],
)
def test_the_way_onto_a_gpu(gfxctl, ask, os, program, gpu, backend, variables, words):
    result = ask(f'{program} "{gpu}" --os {os}')
    assert (result["package"], result["backend"]) == (program, backend)
    assert result["variables"] == variables
    assert result["sources"]
    text = gfxctl("recommend", program, gpu, "--os", os).out
    for word in (*words, *variables):
        assert word in text
        assert word in json.dumps(result)


@pytest.mark.parametrize("program", load_ways(Catalog()))
@pytest.mark.parametrize("os", OSES)
def test_every_answer_is_whole_and_no_override_is_unsafe(program, os):
    catalog = Catalog()
    standings, rdna1 = Standings(catalog), catalog.groups["rdna1"].targets
    for name, processor in catalog.processors.items():
        for form in formats_of(load_ways(catalog)[program], os):
            for backend in (None, "rocm", "vulkan"):
                request = Request(program, (Target(name),), os)
                advice = advise_program(catalog, request, form, backend, standings)
                steps = "\n".join(advice.steps)
                assert bool(steps) == (advice.backend is not None)
                assert "{" not in steps
                assert all(variable in steps for variable in advice.variables)
                assert not advice.uses_gpu or backend in (None, advice.backend)
                is_met = processor.architecture or processor.is_observed
                assert (is_met and not processor.members) or not advice.backend
                if advice.backend == "vulkan":
                    assert os != "wsl"
                    assert name not in catalog.groups["cdna"].targets
                for major in re.findall(rf"{OVERRIDE}=(\d+)", repr(advice)):
                    assert os == "linux"
                    assert name not in rdna1
                    assert major == gfx_version_of(name).partition(".")[0]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("", ["[Service]", 'Environment="OLLAMA_IGPU_ENABLE=1"', "sudo systemctl restart ollama"]),
        ("--format shell", ["export OLLAMA_IGPU_ENABLE=1", "ollama serve"]),
        ("--os windows", ["setx OLLAMA_IGPU_ENABLE 1"]),
        ("--os windows --format powershell", ["$env:OLLAMA_IGPU_ENABLE='1'", "ollama serve"]),
    ],
)
def test_variables_come_in_the_form_of_their_place(ask, flags, lines):
    result = ask(f"ollama 780M {flags}")
    assert set(lines) <= set("\n".join(result["steps"]).split("\n"))
    assert result["command"] in lines


def test_a_container_gets_the_image_of_its_backend_with_its_variables(ask):
    vulkan = shlex.split(ask("ollama 680M --format container")["command"])
    assert vulkan[-1] == "ollama/ollama"
    assert vulkan[vulkan.index("-e") + 1] == "OLLAMA_IGPU_ENABLE=1"
    rocm = shlex.split(ask("ollama 680M --format container --backend rocm")["command"])
    assert rocm[-1] == "ollama/ollama:rocm"
    assert {"/dev/kfd", "/dev/dri", f"{OVERRIDE}=10.3.0"} < set(rocm)


def test_llama_cpps_image_needs_an_override_where_a_build_of_your_own_does_not(ask):
    assert ask("llama.cpp gfx1031 --backend rocm")["variables"] == {}
    image = ask("llama.cpp gfx1031 --backend rocm --format container")
    assert image["variables"] == {OVERRIDE: "10.3.0"}


@pytest.mark.parametrize("arguments", ["llama.cpp gfx1031 gfx1100 --backend rocm", "comfyui mi50"])
def test_the_lines_to_copy_are_shell(ask, arguments):
    script = "\n".join(step.partition("\n")[2] for step in ask(arguments)["steps"])
    assert subprocess.run(["sh", "-n"], input=script, text=True, check=False).returncode == 0


def test_a_card_decides_beside_an_integrated_gpu(ask):
    result = ask("ollama gfx1036 gfx1100")
    assert (result["backend"], result["variables"]) == ("rocm", {})
    assert "leave out the integrated gfx1036" in result["conditions"][0]
    assert "--cuda-device" in ask("comfyui gfx1100 gfx90c")["conditions"][0]


def test_two_cards_get_the_way_that_takes_both(ask):
    result = ask("ollama gfx1100 gfx1031")
    assert (result["backend"], result["variables"]) == ("vulkan", {"OLLAMA_LLM_LIBRARY": "vulkan"})
    assert OVERRIDE not in json.dumps(result)  # it would hold for the gfx1100 too
    assert ask("ollama gfx1030 gfx1031 --backend rocm")["variables"] == {OVERRIDE: "10.3.0"}


@pytest.mark.parametrize(
    "arguments",
    [
        "comfyui gfx803 gfx1103",
        "ollama gfx942 gfx803",
        "ollama gfx1010 --backend rocm",
        "comfyui gfx1100 --backend vulkan",
        "comfyui gfx1100 --pytorch 2.6",
        "llama.cpp gfx950 --format container",
    ],
)
def test_the_cpu_is_not_the_answer_where_another_request_reaches_a_gpu(gfxctl, ask, arguments):
    result = ask(arguments)
    assert (result["backend"], result["steps"]) == (None, [])
    assert result["alternatives"]
    for way in result["alternatives"]:
        assert ask(way["command"].removeprefix("gfxctl recommend"))["summary"].startswith(
            way["text"]
        )
    assert gfxctl("recommend", *arguments.split(), "--os", "linux").out == ""


@pytest.mark.parametrize("target", ["gfx1300", "gfx1170", "gfx11-generic"])
def test_a_gpu_that_the_data_has_not_met_is_unknown(ask, target):
    result = ask(f"ollama {target}")
    assert (result["backend"], result["steps"], result["alternatives"]) == (None, [], [])


def test_this_machine_and_a_saved_one(gfxctl, ask, tree, tmp_path):
    tree.gpu("gfx1103")
    assert ask(f"ollama --sysroot {tree.root}")["variables"] == IGPU
    (tmp_path / "a.txt").write_text("device# 0\nName: AMD Radeon RX 7600\ngcnArchName: gfx1102\n")
    assert ask("ollama --from a.txt")["backend"] == "rocm"
    (tmp_path / "bad.txt").write_text("nothing that gfxctl knows\n")
    done = gfxctl("recommend", "ollama", "--from", "a.txt", "--from", "bad.txt")
    assert (done.code, done.out) == (3, "")


@pytest.mark.parametrize("flags", ["", "--format uv", "--os windows", "--rocm 7.2 --python 3.12"])
def test_comfyui_installs_what_is_recommended_for_pytorch(ask, flags):
    pytorch, comfyui = (ask(f"{name} gfx1201 {flags}") for name in ("pytorch", "comfyui"))
    assert comfyui["command"] == pytorch["command"]
    assert comfyui["steps"][1:-1] == pytorch["steps"]


@pytest.mark.parametrize(
    "name", ["llama.cpp", "llama-cpp", "LlamaCpp", "llama_cpp", "llama-server"]
)
def test_spellings(ask, name):
    assert ask(f"{name} gfx1100")["package"] == "llama.cpp"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("olama gfx1100", 2, "Did you mean ollama?"),
        ("ollama@0.24 gfx1100", 2, "newest release only"),
        ("ollama gfx1100 --format pip", 2, "Use systemd, shell or container."),
        ("ollama gfx1100 --format systemd --os windows", 2, "Use windows or powershell."),
        ("comfyui gfx1100 --format container", 2, "Use pip or uv."),
        ("pytorch gfx1100 --format shell", 2, "does not apply to pytorch"),
        ("ollama gfx1100 --python 3.12", 0, "--python has no bearing"),
        ("llama.cpp gfx1100 --rocm 7.2", 0, "--rocm has no bearing"),
        ("pytorch gfx1100 --backend vulkan", 0, "--backend has no bearing"),
    ],
)
def test_what_does_not_apply_is_named(gfxctl, arguments, code, message):
    done = gfxctl("recommend", *arguments.split(), env={"GFXCTL_OS": "linux"})
    assert done.code == code
    assert message in done.err


def test_support_says_what_does_run(gfxctl):
    arguments = "support", "RX 580", "--os", "linux"
    rows = re.findall(r"(?m)^(Ollama|llama\.cpp|ComfyUI) +(\w+)$", gfxctl(*arguments).out)
    assert rows == [("Ollama", "Vulkan"), ("llama.cpp", "Vulkan"), ("ComfyUI", "CPU")]
    result = gfxctl(*arguments, "--json").json["result"]
    assert [each["backend"] for each in result["programs"]] == ["vulkan", "vulkan", "cpu"]
    (own,) = (each for each in result["verdicts"] if each["component"] == "ollama")
    assert own["status"] == "unsupported"
    assert gfxctl(*arguments, "--for", "rocblas", "--json").json["result"]["programs"] == []
