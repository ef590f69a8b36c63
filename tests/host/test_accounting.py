"""However a saved machine is cut, prefixed, joined, reordered or damaged, the answer is the same,
or doubtful, or a refusal. It is never another yes, wherever the format lets one tell.
"""

import gzip
import random
from itertools import product

import pytest

from gfxctl.errors import InputError
from gfxctl.host.cluster import saved
from tests.host import outputs
from tests.host.test_formats import PAIR, SAMPLES

# The formats that number their GPUs and mark their end, or announce how many follow.
FRAMED = [
    *("rocminfo", "hipinfo", "amd-smi", "amd-smi list", "amd-smi table", "rocm-smi"),
    *("rocm-smi table", "clinfo", "other clinfo", "snapshot"),
]
# Each gives a line's prefix from the node's name, its rank and the line's number.
ONE_MACHINE = {
    "github": lambda _, __, n: f"2026-01-02T03:04:{n // 9:02}.{n:07}Z ",
    "gh run view": lambda _, __, n: f"build (rocm, 7.2)\tRun step {n // 7}\t2026-01-02T03:04:05Z ",
    "gitlab": lambda _, __, n: f"2026-01-02T03:04:05.{n:06}Z 01O ",
    "jenkins": lambda _, __, n: f"[2026-01-02T03:04:05.{n:03}Z] ",
    "ts": lambda _, __, n: f"Jan 02 03:04:{n // 5:02} ",
    "docker build": lambda _, __, n: f"#12 {n / 7:.3f} ",
    "containerd": lambda _, __, n: f"2026-01-02T03:04:05.{n:09}+01:00 stdout F ",
    "logging": lambda _, __, n: f"2026-01-02 03:04:05,{n:03} - INFO - ",
    "epoch": lambda _, __, n: f"{1798216832 + n // 9} ",
    "minutes": lambda _, __, n: f"[00:{n // 2:02}] ",
    "quoted twice": lambda *_: "> > ",
    "comment": lambda *_: "# ",
    "cat -n": lambda _, __, n: f"{n + 1:6}\t",
    "grep -n": lambda _, __, n: f"{n + 1}:",
}
NAMING = {
    "pdsh": lambda name, *_: f"{name}: ",
    "srun": lambda _, rank, __: f"{rank:2}: ",
    "compose": lambda name, *_: f"{name:9}| ",
    "kubectl": lambda name, *_: f"[pod/{name}/main] ",
    "mpirun": lambda _, rank, __: f"[1,{rank}]<stdout>:",
    "mpich": lambda _, rank, __: f"[{rank}] ",
    "torchrun": lambda _, rank, __: f"[default{rank}]:",
    "journal": lambda name, rank, n: f"Dec 25 10:00:{n % 60:02} {name} job[{rank + 70}]: ",
    "ray": lambda _, rank, __: f"(task pid=77, ip=10.0.0.{rank + 10}) ",
    "srun in CI": lambda _, rank, n: f"2026-01-02T03:04:05.{n:07}Z {rank}: ",
}


@pytest.fixture
def answer(monkeypatch):
    """Each machine's targets, or None for doubt or a refusal."""

    def answer(text):
        monkeypatch.setattr(saved, "_text", lambda _: saved.decoded(text.encode()))
        try:
            found = saved.read_saved(["-"])
        except InputError:
            return None
        if found.broken or not all(machine.complete for machine in found.machines):
            return None
        return [machine.targets for machine in found.machines]

    return answer


def prefixed(text, prefix, name="node1", rank=0):
    return [f"{prefix(name, rank, n)}{line}\n" for n, line in enumerate(text.splitlines())]


def union(found):
    return found and {target for targets in found for target in targets}


@pytest.mark.parametrize("way", ONE_MACHINE | NAMING)
def test_a_prefix_changes_nothing(answer, way):
    prefix = (ONE_MACHINE | NAMING)[way]
    found = {name: answer("".join(prefixed(text, prefix))) for name, text in SAMPLES.items()}
    assert found == {name: [PAIR] for name in SAMPLES}


@pytest.mark.parametrize("way", NAMING)
@pytest.mark.parametrize("tool", [outputs.rocminfo, outputs.snapshot, outputs.hipinfo])
def test_machines_are_told_apart_where_the_prefix_names_them(answer, way, tool):
    def stream(*texts):
        queues = [prefixed(text, NAMING[way], f"node{n}", n) for n, text in enumerate(texts)]
        turns = [queue for queue in queues for _ in queue]
        random.Random(way).shuffle(turns)
        return "".join(queue.pop(0) for queue in turns)

    good = tool("gfx90a"), tool("gfx942", "gfx942")
    assert answer(stream(*good)) == [("gfx90a",), ("gfx942",)]
    assert answer(stream(*good, "sh: 1: tool: not found\n")) is None


@pytest.mark.parametrize("sample", FRAMED)
def test_a_cut_is_never_another_yes(answer, sample):
    text = SAMPLES[sample]
    cuts = range(1, len(text), 7)
    parts = [text[:at] for at in cuts]
    if "clinfo" not in sample:  # which announces its devices only at its start
        parts += [text[at:] for at in cuts]
    assert [part for part in parts if answer(part) not in (None, [PAIR])] == []


@pytest.mark.parametrize("sample", FRAMED)
def test_lines_that_are_lost_repeated_or_moved_lose_no_gpu(answer, sample):
    chance = random.Random(sample)
    for _ in range(150):
        lines = SAMPLES[sample].splitlines(keepends=True)
        line = lines.pop(at := chance.randrange(len(lines)))
        how = chance.choice(["moved", "repeated", "lost"])
        if how == "repeated":
            lines.insert(at, line)
        if how != "lost":
            lines.insert(chance.randrange(len(lines) + 1), line)
        elif "rocm-smi" in sample:  # nothing shows that its last row is gone
            continue
        assert union(answer("".join(lines))) in (None, set(PAIR)), "".join(lines)


@pytest.mark.parametrize("sample", SAMPLES)
def test_damage_gives_the_same_or_a_reason(answer, sample):
    chance, text = random.Random(sample), SAMPLES[sample]
    for _ in range(100):
        at = chance.randrange(len(text))
        damaged = text[:at] + chance.choice('\0\n:{"\\é\x1b ') + text[at + 1 :]
        found = union(answer(damaged))
        if sample in FRAMED and "rocm-smi" not in sample:
            assert found in (None, set(PAIR)), damaged


def test_no_machine_is_lost_in_a_join(answer):
    others = {
        "rocminfo": outputs.rocminfo("gfx942"),
        "hipinfo": outputs.hipinfo("gfx942"),
        "amd-smi": outputs.amd_smi("gfx942"),
        "amd-smi text": outputs.amd_smi_text("gfx942"),
        "amd-smi table": outputs.amd_smi_table("AMD Instinct MI300X"),
        "rocm-smi": outputs.rocm_smi("GPU[0] : Card Model: 0x74a1"),
        "clinfo": outputs.clinfo("gfx942"),
        "lspci": "03:00.0 1200: 1002:74a1\n",
        "report": "GPU models and configuration: AMD Instinct MI300X (gfx942)\n",
        "list": "gfx942\n",
        "snapshot": outputs.snapshot("gfx942"),
        "labelled": outputs.interleave({"n1": outputs.rocminfo("gfx942")}),
        "escaped": repr(outputs.rocminfo("gfx942")) + "\n",
    }
    lost = [
        (one, other, order)
        for one, other, order in product(SAMPLES, others, (1, -1))
        if union(answer("".join([SAMPLES[one], others[other]][::order])))
        not in (None, {*PAIR, "gfx942"})
    ]
    assert lost == []


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "other",
    [
        "ROCk module is NOT loaded, possibly no GPU devices\n",
        "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n",
        "bash: rocminfo: command not found\n",
        "ROCk module is loaded\n",
        "ssh: connect to host n2 port 22: No route to host\n",
        "n2 | UNREACHABLE! => {\n}\n",
        SAMPLES["rocminfo"][-300:],
        SAMPLES["snapshot"][-900:],
    ],
    ids=[
        "not loaded",
        "denied",
        "not found",
        "head",
        "ssh",
        "ansible",
        "tail",
        "tail of a snapshot",
    ],
)
def test_a_machine_that_failed_or_was_cut_is_missed_beside_a_good_one(answer, other, order):
    assert answer("".join([SAMPLES["rocminfo"], other][::order])) is None


def test_a_ci_logs_other_lines_are_no_machine(answer):
    noise = 'Run actions/checkout\n{"ref": "main"}\n{ echo hi; }\nName: torch\nshell: /bin/bash\n'
    log = noise + SAMPLES["rocminfo"] + noise + "hipcc --offload-arch=gfx942 a.hip\n"
    assert answer("".join(prefixed(log, ONE_MACHINE["github"]))) == [PAIR]


def test_mpirun_tells_of_a_rank_that_it_lost(answer):
    stream = "".join(prefixed(SAMPLES["rocminfo"], NAMING["mpirun"]))
    assert answer(stream + "ssh: connect to host n2 port 22: No route to host\n") is None


def test_the_real_captures_under_a_prefix_and_cut(answer, shared):
    chance = random.Random(0)
    for file in sorted((shared / "captures").glob("*info.txt")):
        text = file.read_text()
        whole = answer(text)
        assert answer("".join(prefixed(text, NAMING["journal"]))) == whole, file.name
        for at in (chance.randrange(len(text)) for _ in range(4 * ("grep" not in file.name))):
            assert answer(text[:at]) in (None, whole), (file.name, at)
            assert answer(text[at:]) in (None, whole), (file.name, at)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (random.Random(0).randbytes(3 << 20), "is not text"),
        (gzip.compress(SAMPLES["rocminfo"].encode()), "zcat"),
        (b"$ hipInfo\n" + SAMPLES["hipinfo"].encode("utf-16-le"), "UTF-16"),
    ],
    ids=["random", "gzip", "mixed"],
)
def test_what_is_not_text_is_refused(gfxctl, data, words):
    run = gfxctl("detect", "--from", "-", stdin=data)
    assert (run.code, words in run.err) == (2, True), run.err
