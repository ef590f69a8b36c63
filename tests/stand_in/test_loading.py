"""audit against what a real HIP loads, for code that clang 22 builds."""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.binary import samples
from tests.stand_in import lab, machine

GPUS = [
    *("gfx900", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx942", "gfx950", "gfx1010", "gfx1012"),
    *("gfx1030", "gfx1031", "gfx1036", "gfx1100", "gfx1103", "gfx1151", "gfx1152", "gfx1201"),
]
FAMILIES = [
    ["gfx90a", "gfx90a:xnack+", "gfx90a:xnack-", "gfx90a:sramecc-", "gfx90a:sramecc+:xnack-"],
    ["gfx942", "gfx942:xnack+", "gfx950", "gfx9-4-generic", "gfx9-4-generic:xnack+"],
    ["gfx900", "gfx900:xnack-", "gfx906:sramecc+", "gfx908:sramecc-", "gfx9-generic"],
    ["gfx1010", "gfx1010:xnack-", "gfx1012", "gfx10-1-generic"],
    ["gfx1030", "gfx1031", "gfx10-3-generic"],
    ["gfx1100", "gfx1103", "gfx1151", "gfx1152", "gfx11-generic"],
    ["gfx1201", "gfx12-generic", "gfx1250"],
]
FILES = 90
SOURCE = 'extern "C" __attribute__((global)) void k(int* p) { *p = 1; }'


@pytest.fixture(scope="module")
def code(tool, tmp_path_factory):
    """Seeded files, whose names say what they are."""
    rng, folder = random.Random(lab.SEED), tmp_path_factory.mktemp("code")
    clang = [tool("clang-22"), "-x", "hip", "-nogpulib", "-nogpuinc", "--cuda-device-only", "-O1"]
    plans = {"spirv": (["amdgcnspirv"], ["-use-spirv-backend"], "plain")}
    while len(plans) < FILES:
        form = rng.choices(
            ["bare", "plain", "zstd-2", "zstd-3", "zlib-2", "zlib-1"], [2, 6, 2, 2, 1, 1]
        )[0]
        families = rng.sample(FAMILIES, 1 if form == "bare" else rng.randint(2, 7))
        version = rng.choice([4, 5, 6, 6])
        targets = [
            rng.choice([t for t in each if version == 6 or "generic" not in t]) for each in families
        ]
        flags = [f"-mcode-object-version={version}"] + ["--no-gpu-bundle-output"] * (form == "bare")
        plans[f"{len(plans)}-{form}-v{version}"] = (targets, flags, form)

    def build(name):
        targets, flags, form = plans[name]
        method, _, version = form.partition("-")
        flags = [*flags, *(f"--offload-arch={target}" for target in targets)]
        flags += ["--offload-compress"] * (method == "zstd")
        env = {**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": "2" if version == "2" else "3"}
        subprocess.run(
            [*clang, *flags, "-", "-o", folder / name], input=SOURCE.encode(), env=env, check=True
        )
        if method == "zlib":  # as a clang without zstd writes it
            plain = (folder / name).read_bytes()
            (folder / name).write_bytes(samples.compressed(plain, int(version), method))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, plans))
    return folder


def _is_open(rocm, reason):
    """The two cases in which docs/audit.md says that a release gives no one answer."""
    series = {"sid": "6.4"}.get(rocm.name, rocm.name[:3])
    return (series, reason.partition("of version ")[2][:1]) in (("6.3", "1"), ("6.4", "3"))


def test_audit_says_what_the_loader_does(rocm, request, gfxctl, tmp_path):
    code = request.getfixturevalue("code")  # slow, so not made unless there is a runtime
    files, differences, loads = sorted(code.iterdir()), [], []
    for number, (gpu, xnack) in enumerate(
        [*((gpu, "0") for gpu in GPUS), ("gfx90a", "1"), ("gfx942", "1")]
    ):
        root = machine.machine(tmp_path / str(number), [gpu])
        env = {"HSA_XNACK": xnack, **rocm.copy_records(root)}
        # A loader may crash on a file that it cannot read, and then each gets a run of its own.
        job = {"machine": root, "env": {"HSA_XNACK": xnack}}
        batches = [
            [f for f in files if "-z" not in f.name],
            *([f] for f in files if "-z" in f.name),
        ]
        real = {}
        for batch, answer in zip(
            batches, rocm.ask([{**job, "files": b} for b in batches]), strict=True
        ):
            found = answer["devices"][0]["loads"] if answer.get("devices") else [False] * len(batch)
            real |= zip(map(str, batch), found, strict=True)
        run = gfxctl("audit", *files, "--require", "native", "--sysroot", root, "--json", env=env)
        result = run.json["result"]
        missing, undecided = (
            {e["path"]: e["reason"] for e in result[k]} for k in ("missing", "undecided")
        )
        for path, loaded in real.items():
            loads.append(loaded)
            if path in undecided and _is_open(rocm, undecided[path]):
                continue
            if path in undecided or loaded == (path in missing):
                held = next(each["targets"] for each in result["files"] if each["path"] == path)
                ours = missing.get(path) or undecided.get(path)
                differences.append(f"{gpu} {xnack} {Path(path).name} {held}: {loaded}, {ours}")
    assert not differences, "\n".join([f"{len(differences)} differ", *differences[:25]])
    assert min(loads.count(True), loads.count(False)) > 30
