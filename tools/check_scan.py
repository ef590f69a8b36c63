"""Compare `gfxctl scan` with a real compile of every file for every target.

    python -m tools.check_scan [DATABASE] [--compiler PROGRAM] [--targets LIST] [--truth FILE]

It fails unless `scan --compiler` has a certain finding for just the pairs that the compiler
refuses, and plain scan is never falsely certain. For that each file is scanned alone. One more
scan, of them all, must take less CPU time than compiling every pair.
With no DATABASE it fetches ten files and their headers, which needs Debian's apt and micromamba.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.bench_scan import download
from tools.check_apt import apt_for
from tools.measuring import measure

Json = dict[str, Any]
CORES = len(os.sched_getaffinity(0))
ADVICE = ("fp8", "wave-size", "empty-kernel")  # these warnings are about code that compiles
ANSWERS = ("certain finding", "only warnings", "no finding")
LLAMA_FILES = ("acc", "arange", "argmax", "clamp", "diagmask", "mmid", "scale", "softmax")
# rocPRIM 5.7 takes gfx1201 for a GCN, and gives it a DPP control that the back end refuses.
REDUCE = """#include <rocprim/warp/warp_reduce.hpp>
using Sum = rocprim::warp_reduce<float, 32>;
__global__ void sum(float *x) { __shared__ Sum::storage_type s; Sum().reduce(x[1], x[0], s); }
"""


def fetch_corpus(work: Path) -> list[Json]:
    """Compile commands for llama.cpp, Composable Kernel and rocPRIM, from fixed packages."""

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=work, text=True)

    apt = ["apt-get", "-qq", *apt_for("trixie", work)]
    run(*apt, "download", "libamdhip64-dev", "libhipblas-dev", "librocprim-dev")
    for package in work.glob("*.deb"):
        run("dpkg-deb", "-x", package, work)
    conda = ["micromamba", "create", "-q", "-y", "-p", f"{work}/conda", "-c", "conda-forge"]
    run(*conda, "--no-deps", "rocm-device-libs=6.4.3")  # trixie's lack gfx950 and gfx1201
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    run(*pip, "amd-aiter==0.1.7.post2.dev18")
    run(sys.executable, "-m", "zipfile", "-e", *work.glob("amd_aiter*.whl"), work)
    ck, ggml = "aiter_meta/3rdparty/composable_kernel", download("0.3.19", work).relative_to(work)
    (work / "reduce.hip").write_text(REDUCE)
    llama = f"-DGGML_USE_HIP -D__HIP_PLATFORM_AMD__ -I{ggml}/include -I{ggml}/src"
    files = {
        **{f"{ggml}/src/ggml-cuda/{name}.cu": llama for name in LLAMA_FILES},
        # Its WMMA builtins need a wave of 32. HIP 5.7 has no __hip_assert.
        f"{ck}/test/wmma_op/wmma_op.cpp": f"-mwavefrontsize64 -D__hip_assert=assert -I{ck} "
        f"-I{ck}/include -I{ck}/library/include -I{ck}/../ck_helper",
        "reduce.hip": "",
    }
    # HIP 5.7 needs this macro, which clang no longer defines.
    clang = "clang -x hip -std=c++20 -O3 -D__AMDGCN_WAVEFRONT_SIZE=32 --offload-arch=gfx942"
    clang += " --rocm-path=usr --rocm-device-lib-path=conda/lib/amdgcn/bitcode"
    return [
        {"directory": str(work), "file": file, "command": f"{clang} {flags} -c {file} -o {file}.o"}
        for file, flags in files.items()
    ]


def compile_pair(entry: Json, target: str, compiler: str, known: Json) -> Json:
    """The first error of the device pass, or None, and its cost. `known` is an earlier answer."""
    flags = (entry.get("arguments") or shlex.split(entry["command"]))[1:]
    flags = [flag for flag in flags if not flag.startswith("--offload-arch=")]
    command = ["env", "-C", entry["directory"], compiler, *flags, f"--offload-arch={target}"]
    version = subprocess.check_output([compiler, "--version"], text=True).splitlines()[0]
    asked = {"command": shlex.join(command), "compiler": version, "rocm": os.getenv("ROCM_PATH")}
    if asked.items() <= known.items():
        return known
    with tempfile.TemporaryDirectory() as scratch:
        output = ["--offload-device-only", "-o", f"{scratch}/device.o"]
        done = measure(*command, *output, stderr=subprocess.STDOUT)
    first = re.search(r".*\berror\b[: ].*", done.output, re.IGNORECASE)
    error = (first[0] if first else f"wait status {done.status}") if done.status else None
    return {**asked, "error": error, "cpu_seconds": done.cpu_seconds}


def compare(truth: dict[str, dict[str, Json]], database: Path, *flags: str) -> list[str]:
    """Scans each file alone, prints the table, and returns what is wrong."""
    mode, exact = shlex.join(("scan", *flags)), bool(flags)
    table, wrong = Counter[tuple[bool, str]](), []
    for file, pairs in truth.items():
        scan = ["scan", file, "-p", database, "--targets", ",".join(pairs), "--no-config", "--json"]
        done = measure(sys.executable, "-m", "gfxctl", *scan, *flags)
        if (result := (report := json.loads(done.output))["result"]) is None:
            return [f"{mode} gave no answer for {file}: {report['error']}"]
        for each in result["unread"]:
            print(f"{mode} left unread, for {file}: {each}")
        for target, pair in pairs.items():
            found = [f for f in result["findings"] if target in f["targets"]]
            certain = [f["message"] for f in found if f["certain"]]
            warned = any(f.get("confirmed") is not False and f["kind"] not in ADVICE for f in found)
            table[bool(pair["error"]), ANSWERS[0 if certain else 1 if warned else 2]] += 1
            if certain and not pair["error"]:
                wrong.append(f"{file} compiles for {target}, but {mode} says: {certain[0]}")
            elif exact and pair["error"] and not certain:
                wrong.append(f"{mode} is not certain of {file} for {target}: {pair['error']}")
    print(f"\n{mode:30}", *(f"{each:>16}" for each in ANSWERS))
    for refused, label in ((True, "refused"), (False, "compiled")):
        print(f"{label:30}", *(f"{table[refused, each]:16}" for each in ANSWERS))
    return wrong


def cost(truth: dict[str, dict[str, Json]], database: Path, compiler: str) -> list[str]:
    """Scans the whole project at once, as its maintainer would."""
    targets = ",".join(next(iter(truth.values())))
    scan = ["scan", "-p", database, "--targets", targets, "--compiler", compiler, "--no-config"]
    done = measure(sys.executable, "-m", "gfxctl", *scan, "--json")
    print(json.loads(done.output)["result"]["compiled"])
    every = sum(pair["cpu_seconds"] for pairs in truth.values() for pair in pairs.values())
    print(f"CPU time: {done.cpu_seconds / every:.2f} of compiling every pair ({every:.1f} s)")
    return ["scan --compiler costs more than every compile."] * (done.cpu_seconds >= every)


def main() -> int | str:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "database", nargs="?", type=Path, help="a compile_commands.json, or its folder"
    )
    parser.add_argument("--compiler", default="clang-22")
    parser.add_argument("--targets", default="gfx90a,gfx942,gfx950,gfx1100,gfx1201")
    parser.add_argument("--truth", type=Path, metavar="FILE", help="keep and reuse the compiles")
    parser.add_argument("--truth-only", action="store_true", help="compile, and do not scan")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
        database = options.database or Path(scratch).resolve()
        database = database / "compile_commands.json" if database.is_dir() else database
        if not options.database:
            database.write_text(json.dumps(fetch_corpus(database.parent)))
        entries = json.loads(database.read_text())
        files = {str(Path(entry["directory"], entry["file"])): entry for entry in entries}
        if not files or len(files) < len(entries):
            return f"{database} must have at least one file, and one command for each."
        kept = options.truth or Path(scratch, "truth.json")
        known = json.loads(kept.read_text()) if kept.exists() else {}
        jobs = {
            (file, target): pool.submit(
                compile_pair, entry, target, options.compiler, known.get(file, {}).get(target, {})
            )
            for file, entry in files.items()
            for target in options.targets.split(",")
        }
        truth: dict[str, dict[str, Json]] = {file: {} for file in files}
        for (file, target), job in jobs.items():
            truth[file][target] = known.setdefault(file, {})[target] = job.result()
            kept.write_text(json.dumps(known, indent=1))
        refused = sum(bool(job.result()["error"]) for job in jobs.values())
        print(f"{options.compiler} refuses {refused} of {len(jobs)} pairs.", flush=True)
        wrong = [
            f"{file} compiles for no target: {next(iter(pairs.values()))['error']}"
            for file, pairs in truth.items()
            if all(pair["error"] for pair in pairs.values())
        ]
        if not wrong and not options.truth_only:
            wrong += compare(truth, database)
            wrong += compare(truth, database, "--compiler", options.compiler)
            wrong += cost(truth, database, options.compiler)
    return "\n".join(wrong) or 0


if __name__ == "__main__":
    sys.exit(main())
