import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gfxctl.errors import InputError
from gfxctl.host.cluster.saved import read_saved
from gfxctl.host.formats.recognise import read_text
from tests.host import outputs
from tests.host.outputs import amd_smi, hipinfo, rocminfo, snapshot
from tests.host.trees import GIB

PAIR = ("gfx90a", "gfx1100")
SAMPLES = {
    "rocminfo": rocminfo("gfx90a:sramecc+:xnack-", "gfx1100"),
    "hipinfo": hipinfo("gfx90a:xnack-", "gfx1100"),
    "amd-smi": amd_smi(*PAIR),
    "amd-smi list": amd_smi(*PAIR, wrapped=False),
    "amd-smi text": outputs.amd_smi_text(*PAIR),
    "amd-smi table": outputs.amd_smi_table("...Instinct MI210", "0x744c"),
    "rocm-smi": outputs.rocm_smi(
        "GPU[0]\t\t: Card Model: \t\t0x740f",
        "GPU[0]\t\t: GFX Version: \t\tgfx9010",
        "GPU[1]\t\t: GFX Version: \t\tgfx1100",
    ),
    "rocm-smi table": outputs.rocm_smi(
        "Device  Node  IDs              Temp    Power",
        "0       2     0x740f,   28851  37.0°C  42.0W",
        "1       1     0x744c,   1234   39.0°C  43.0W",
    ),
    "rocm-smi json": '{"card0": {"Card Model": "0x740f"}, "card1": {"GFX Version": "gfx1100"}}\n',
    "clinfo": outputs.clinfo("gfx90a:sramecc+:xnack-", "gfx1100"),
    "other clinfo": outputs.clinfo("gfx90a:xnack-", "gfx1100", amds=False),
    "list": "gfx000\ngfx90a\ngfx1100\n",
    "lspci": "03:00.0 Display controller [0380]: AMD [AMD/ATI] Device [1002:740f]\n"
    "04:00.0 0300: 1002:744c (rev c8)\n04:00.1 Audio device [0403]: [AMD/ATI] X [1002:ab30]\n",
    "snapshot": snapshot(*PAIR),
}
WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "prompt": lambda text: f"[me@box ~]$ sudo tool\n{text}[me@box ~]$ ".encode(),
    "fence": lambda text: f"Here it is:\n\n```console\n{text}```\nThanks!".encode(),
    "indented": lambda text: ("    " + text.replace("\n", "\n    ")).encode(),
    "unindented": lambda text: "\n".join(map(str.strip, text.split("\n"))).encode(),
    "quoted": lambda text: ("> " + text.replace("\n", "\n> ")).encode(),
    "web page": lambda text: text.replace("  ", "\xa0 ").encode(),
    "colours": lambda text: text.replace("\n", "\x1b[0m\n\x1b[1;32m").encode(),
    "old code page": lambda text: b"caf\xe9> tool\n" + text.encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "saved"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        saved = read_saved([str(file)])
        assert saved.broken == ()
        (machine,) = saved.machines
        return machine

    return read


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_output_reads_the_same_however_it_was_saved(read, sample, way):
    machine = read(WAYS[way](SAMPLES[sample]))
    assert machine == read(SAMPLES[sample])
    assert [gpu.target for gpu in machine.gpus] == list(PAIR)


def test_rocminfo_fields(read):
    gpu = read(SAMPLES["rocminfo"]).gpus[0]
    assert (gpu.name, gpu.pci, gpu.compute_units, gpu.wave_size) == ("Test Card", "01:00.0", 96, 32)
    assert (gpu.memory_bytes, gpu.lds_bytes) == (24 * GIB, 65536)
    assert (gpu.sramecc, gpu.xnack, gpu.effective_target) == (True, False, "gfx90a")


def test_hipinfo_counts_pairs_of_compute_units(read):
    gpu = read(hipinfo("gfx1100")).gpus[0]
    assert (gpu.compute_units, gpu.memory_bytes, gpu.pci) == (96, 24 * GIB, "0000:03:00.0")


def test_an_empty_marketing_name_does_not_take_the_next_line(read):
    assert read(rocminfo("gfx908", product="")).gpus[0].name is None


@pytest.mark.parametrize("word", ["Name", "gfx", "amdgcn"])
def test_what_grep_leaves_of_rocminfo(read, word):
    lines = rocminfo("gfx90a", "gfx90a", "gfx1100").splitlines(keepends=True)
    machine = read("".join(line for line in lines if word in line))
    assert [gpu.target for gpu in machine.gpus] == ["gfx90a", "gfx90a", "gfx1100"]


def test_rocminfo_tells_partitions_from_cards_in_other_domains(read):
    gpus = read(rocminfo(*["gfx942"] * 4, bdfids=[256, 257, 256, 257])).gpus
    assert [(gpu.card, gpu.partition) for gpu in gpus] == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_a_chip_that_is_not_its_target_betrays_an_override(read):
    machine = read(rocminfo("gfx1030", chip=0x73DF))
    assert machine.targets == ("gfx1030",)
    assert "is a gfx1031" in machine.warnings[-1].message


@pytest.mark.parametrize("sample", ["rocminfo", "hipinfo"])
def test_output_that_was_cut_short_is_incomplete(read, sample):
    machine = read(SAMPLES[sample].partition("gfx1100")[0])
    assert (machine.targets, machine.complete) == (("gfx90a",), False)


def test_a_failed_rocminfo_is_not_a_machine_without_gpus(read):
    machine = read("ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n")
    assert not machine.complete
    assert "Permission denied" in machine.warnings[0].message


@pytest.mark.parametrize("printed", ["gfx9010", "gfx11000", "gfx3ae", "gfx2332", "N/A", None])
def test_a_target_that_amd_smi_misprints_comes_from_the_pci_id(read, printed):
    assert read(amd_smi(printed, device_id="0x740f")).targets == ("gfx90a",)
    assert (read(amd_smi(printed)).targets, read(amd_smi(printed)).complete) == ((), False)


def test_amd_smis_order_is_not_taken_for_hips(read):
    assert {(gpu.hip_index, gpu.visible) for gpu in read(amd_smi(*PAIR)).gpus} == {(None, None)}


def test_pytorchs_report_gives_rocms_version_and_not_hips(read):
    machine = read(
        "PyTorch version: 2.12.0a0+rocm7.13.0a20260313\nROCM used to build PyTorch: 7.2.0\n"
        "GPU models and configuration: AMD Radeon(TM) Graphics (gfx90a:sramecc+:xnack-)\n"
    )
    assert (machine.targets, machine.rocm_version) == (("gfx90a",), "7.13.0")


def test_several_views_of_one_machine_are_one_machine(read):
    machine = read(SAMPLES["lspci"] + SAMPLES["amd-smi"] + SAMPLES["rocminfo"])
    assert (machine.source, len(machine.gpus)) == ("rocminfo", 2)


def test_concatenated_machines_are_all_kept():
    machines, _ = read_text(rocminfo("gfx90a") + rocminfo("gfx90a") + hipinfo("gfx1100"))
    assert [machine.targets for machine in machines] == [("gfx90a",), ("gfx90a",), ("gfx1100",)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("bash: rocminfo: command not found\n", "command not found"),
        ('{"name": "package"}', "neither gfxctl nor amd-smi"),
        ('{"a":' * 100_000, "nesting"),
        (amd_smi("gfx90a")[:-30], "cut short"),
        (snapshot("gfx90a").replace('"schema": 1', '"schema": 2'), "format version '2'"),
        (snapshot("gfx90a").replace('"detect"', '"support"'), "not `detect`"),
        (snapshot("gfx90a; reboot"), "for `target`"),
        (snapshot("gfx90a", compute_units="many"), "for `compute_units`"),
        (snapshot("gfx90a", rocm="new"), "malformed ROCm version"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_the_cause(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_a_snapshot_may_have_keys_from_a_later_release(read):
    assert read(snapshot("gfx90a", colour="red")).targets == ("gfx90a",)


@pytest.mark.parametrize(
    ("text", "source", "gpus"),
    [
        (
            "  Device Type:\t CL_DEVICE_TYPE_GPU\n  Board name:\t Radeon VII\n  Name:\t gfx906\n",
            "clinfo",
            [("gfx906", "Radeon VII")],
        ),
        (outputs.clinfo("Ellesmere"), "clinfo", [("gfx803", "Test Card")]),
        ("Platform #0: AMD\n `-- Device #0: gfx1030\n", "clinfo", [("gfx1030", None)]),
        (
            "| 0000:05:00.0 AMD Instinct MI300X VF | 0 %      39 °C   0        142/750 W |\n",
            "amd-smi",
            [("gfx942", "AMD Instinct MI300X VF")],
        ),
        (
            outputs.amd_smi_table("...deon 8060S Graphics", "AMD Radeon Graphics"),
            "amd-smi",
            [("gfx1151", "...deon 8060S Graphics"), (None, "AMD Radeon Graphics")],
        ),
        (
            outputs.rocm_smi("0   [0x0c34 : 0x02]   37.0°C  42.0W  0%   0%", "    Instinct MI210"),
            "rocm-smi",
            [("gfx90a", "Instinct MI210")],
        ),
        (outputs.rocm_smi("GPU[0] : Card model: 0x744c"), "rocm-smi", [(None, None)]),
        (
            "0a:00.0 VGA compatible controller: Advanced Micro Devices, Inc. [AMD/ATI] "
            "Navi 22 [Radeon RX 6700/6700 XT] (rev c1)\n",
            "lspci",
            [("gfx1031", "Navi 22 [Radeon RX 6700/6700 XT]")],
        ),
        (
            "GPU models and configuration: AMD Radeon RX 7900 XTXNoGCNArchNameOnOldPyTorch\n",
            "collect-env",
            [("gfx1100", "AMD Radeon RX 7900 XTX")],
        ),
    ],
)
def test_names_stand_in_for_targets(read, text, source, gpus):
    machine = read(text)
    assert (machine.source, [(gpu.target, gpu.name) for gpu in machine.gpus]) == (source, gpus)
    assert machine.complete == all(target for target, _ in gpus)


def test_a_gpu_from_before_rocm_is_named_and_leaves_no_doubt(read):
    machine = read("01:00.0 VGA compatible controller [0300]: [AMD/ATI] Oland [1002:6611]\n")
    assert (machine.targets, machine.complete) == ((), True)
    assert "ROCm does not cover the Oland" in machine.warnings[-1].message


def test_amd_smis_table_tells_versions(read):
    machine = read(rocminfo("gfx942") + outputs.amd_smi_table("AMD Instinct MI300X"))
    assert (machine.source, machine.rocm_version) == ("rocminfo", "7.0.2")
    assert machine.driver_version == "6.14.14"


VLLM = (
    "OS                           : Ubuntu 22.04\n"
    "Clang version                : 22.0.0git (llvm-project roc-7.2.0 26014)\n"
    "PyTorch version              : 2.9.1+gitabc\n"
    "ROCM used to build PyTorch   : 7.2.26015-fc0010cf6a\n"
    "Python platform              : Linux-6.8.0-60-generic-x86_64-with-glibc2.35\n"
    "GPU models and configuration :  (gfx942:sramecc+:xnack-)\n"
    + outputs.rocm_smi("GPU[0]\t\t: (Topology) Numa Node: 0", "GPU[1]\t\t: (Topology) Numa Node: 1")
    + "PYTORCH_ROCM_ARCH=gfx90a;gfx942\n"
)


def test_vllms_report(read):
    machine = read(VLLM)
    assert (machine.targets, machine.complete) == (("gfx942",), True)
    assert (machine.rocm_version, machine.pytorch_version) == ("7.2.0", "2.9.1+gitabc")
    assert (machine.os, machine.kernel_version) == ("linux", "6.8.0-60-generic")
    assert "also mentions gfx90a" in machine.warnings[-1].message


def test_a_pytorch_that_sees_no_gpu_does_not_show_that_there_is_none(read):
    machine = read("ROCM used to build PyTorch: 7.0.5\nGPU models and configuration: No CUDA\n")
    assert not machine.complete
    assert "gfxctl doctor" in machine.warnings[0].hint


@given(st.sampled_from(["amd-smi", "snapshot"]), st.data())
def test_any_value_in_any_place_gives_a_machine_or_a_reason(sample, data):
    parent = document = json.loads(SAMPLES[sample])
    while True:
        key = data.draw(st.sampled_from(list(parent if isinstance(parent, dict) else (0, 1))))
        if not (
            parent[key] and isinstance(parent[key], dict | list) and data.draw(st.integers(0, 5))
        ):
            break
        parent = parent[key]
    parent[key] = data.draw(st.sampled_from([None, True, -1, 1e99, "x", [], [1], {}, {"a": []}]))
    assert any(read_text(json.dumps(document)))
