"""detect, and the generated module's detect(), against the devices that a real HIP lists."""

import random
import runpy

import pytest

from gfxctl.data import chips
from gfxctl.host.detect import detect_machine
from gfxctl.host.software.rocm import find_rocm
from gfxctl.host.system import System
from tests.stand_in import lab, machine

MACHINES, SETTINGS = 100, 600
REAL = sorted(name for name in chips.known_targets() if "-" not in name)
EDGE = ["gfx909", "gfx940", "gfx950", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1201"]
ODD_ENTRIES = ["", " 1", "1 ", "01", "0x1", "+0", "-1", "9", "x", "GPU-", "GPU-XX", "gpu-0abc"]
ODD_VERSIONS = ["", "11", "11.0", "10.3.0 ", " 10.3.0", "gfx1030", "0.0.0", "10.3.9", "9.0.a"]


def _mask(rng, count):
    def entry():
        uuid = f"GPU-{machine.UNIQUE_ID + rng.randint(1, count):016x}"
        kinds = [str(rng.randrange(count)), uuid, uuid[:12], rng.choice(ODD_ENTRIES)]
        return rng.choices(kinds, [12, 3, 1, 2])[0]

    value = ",".join(entry() for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 4])))
    return rng.choices([value, f'"{value}"', f"{value},"], [18, 1, 1])[0]


def _override(rng):
    target = rng.choice(rng.choice([REAL, EDGE, ["gfx1030", "gfx1100"]]))
    version = ".".join(map(str, machine.numbers(target)))
    return rng.choices([version, rng.choice(ODD_VERSIONS)], [5, 1])[0]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    rng, top = random.Random(lab.SEED), tmp_path_factory.mktemp("machines")
    machines = []
    for number in range(MACHINES):
        pools = rng.choices([REAL, EDGE, ["gfx1300"]], [14, 5, 1], k=rng.randint(1, 4))
        targets = list(map(rng.choice, pools))
        root = machine.machine(top / str(number), targets)
        if rng.random() < 0.15:
            (root / f"dev/dri/renderD{128 + rng.randrange(len(targets))}").unlink()
        machines.append((root, targets))
    jobs = []
    for _ in range(SETTINGS):
        (root, targets), env = rng.choice(machines), {}
        for name, share in (("ROCR", 0.35), ("HIP", 0.4), ("CUDA", 0.15)):
            if rng.random() < share:
                env[f"{name}_VISIBLE_DEVICES"] = _mask(rng, len(targets))
        for suffix in ("", f"_{rng.randint(0, len(targets))}"):
            if rng.random() < 0.2:
                env[f"HSA_OVERRIDE_GFX_VERSION{suffix}"] = _override(rng)
        if rng.random() < 0.1:
            env["GPU_DEVICE_ORDINAL"] = "0"  # OpenCL's
        jobs.append({"machine": root, "env": env, "targets": targets})
    return jobs


@pytest.fixture
def module(gfxctl, tmp_path):
    assert gfxctl("header", "-o", "gates.py").code == 0
    return runpy.run_path(str(tmp_path / "gates.py"))


def test_the_devices_and_their_order_are_hips(rocm, settings, module):
    (env, *_) = [rocm.copy_records(root) for root in {job["machine"] for job in settings}]
    differences, lengths = [], []
    for job, answer in zip(settings, rocm.ask(settings), strict=True):
        # Where HIP crashes, a program has no GPU.
        real = [(each["bus"], each["target"].split(":")[0]) for each in answer.get("devices", ())]
        variables = {**job["env"], **env}
        found = detect_machine(System.at(job["machine"], variables))
        gpus = found.gpus
        listed = sorted((gpu for gpu in gpus if gpu.visible), key=lambda gpu: gpu.hip_index)
        ours = [(gpu.pci, gpu.effective_target) for gpu in listed]
        alone = module["detect"](job["machine"], variables)
        lengths.append(len(real))
        if real and any("crashes" in notice.message for notice in found.warnings):
            # HIP frees a stray pointer there, which it now and then survives.
            (lacked,) = (each.message for each in found.warnings if each.code == "gpu-left-out")
            real = [each for each in real if each[1] in lacked]
        if ours != real or alone != [target for _, target in real]:
            differences.append(f"{job['targets']} {job['env']}: {answer} {ours} {alone}")
    assert not differences, "\n".join([f"{len(differences)} differ", *differences[:12]])
    assert min(lengths.count(0), lengths.count(1), lengths.count(2)) > SETTINGS / 20


def test_the_installation_is_found_with_its_release(rocm, tmp_path):
    """Nothing but the runtime is installed. HIP's own version vouches for the release."""
    env = {} if rocm.is_debian else {"CONDA_PREFIX": str(rocm.root)}
    found = find_rocm(System.at(rocm.root if rocm.is_debian else None, env))
    (answer,) = rocm.ask([{"machine": machine.machine(tmp_path, ["gfx1030"])}])
    assert found.version.series == divmod(answer["version"] // 100_000, 100)
    assert found.is_exact and (rocm.is_debian or found.label == rocm.name)
