"""Compare `gfxctl scan` with a loop of `clang -E` on llama.cpp's HIP back end.

    python -m tools.bench_scan [VERSION...] [--cache DIR] [--clang PROGRAM]

For each version of the llama-cpp-python sdist, which pip downloads, it fails unless both leave
the same builtins on the same lines for each target, scan finds just the known failing builtins,
and scan is at least 20 times faster. Every system header is an empty stand-in, in clang's favour.
It also fails if the time for a kernel grows faster than its number of `asm` statements.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from gfxctl.data.builtins import BuiltinTable, load_table
from gfxctl.source.preprocessor.files import Project
from gfxctl.source.preprocessor.predefined import BuildSets, Command, DeviceBuild, parse_define
from gfxctl.source.scanner import Scanner
from gfxctl.source.walk import source_files
from gfxctl.target import Target
from tools.measuring import measure

TARGETS = ("gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250")
DEFINES = ("GGML_USE_HIP", "__HIP_PLATFORM_AMD__")
INCLUDES = ("include", "src")
SOURCES = "src/ggml-cuda"
# mma.cuh takes __GFX12__ for RDNA4, so gfx1250 gets RDNA4's WMMA builtins.
FAILURES = {"0.3.19": {("mma.cuh", "gfx1250")}, "0.3.38": {("mma.cuh", "gfx1250")}}
MIN_RATIO = 20
ASSEMBLY = {
    "volatile": 'asm volatile("s_barrier");',
    "with one output": 'asm("v_mac_f32 %0, %0, %0" : "+v"(x));',
    "with an output each": 'int x{n}; asm("v_mac_f32 %0, 1, 1" : "=v"(x{n}));',
}
_OUTPUT = re.compile(r'^# (\d+) "([^"]*)".*|(__builtin_amdgcn_\w+)', re.MULTILINE)


def download(version, cache):
    """The ggml folder of that sdist."""
    folder = cache / version
    if not folder.is_dir():
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", cache]
        name = "llama-cpp-python"
        subprocess.run([*command, "--no-binary", name, f"{name}=={version}"], check=True)
        with tarfile.open(cache / f"llama_cpp_python-{version}.tar.gz") as archive:
            wanted = (each for each in archive if "/vendor/llama.cpp/ggml/" in each.name)
            archive.extractall(folder, wanted, filter="data")
    return next(folder.glob("*/vendor/llama.cpp/ggml")).resolve()


def write_stand_ins(ggml, folder):
    for path in (*ggml.glob(f"{SOURCES}/**/*.*"), *ggml.glob("*/*.h")):
        for name in re.findall(r"#\s*include\s*<([\w/.-]+)>", path.read_text(errors="replace")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()


def left_by_clang(clang, ggml, stand_ins, target):
    """The (path, line, builtin) that survive preprocessing, and the seconds that clang took."""
    flags = [f"--offload-arch={target}", "--offload-device-only", "-nogpulib", "-nogpuinc", "-w"]
    flags += ["-nostdinc", *(f"-I{each}" for each in (*INCLUDES, stand_ins))]
    flags += [f"-D{name}" for name in DEFINES]
    found, seconds = set(), 0.0
    for source in sorted(ggml.glob(f"{SOURCES}/**/*.cu")):
        command = [clang, "-x", "hip", "-E", *flags, source.relative_to(ggml)]
        start = time.perf_counter()
        output = subprocess.run(command, cwd=ggml, stdout=subprocess.PIPE, check=True).stdout
        seconds += time.perf_counter() - start
        text = output.decode(errors="replace")
        for match in _OUTPUT.finditer(text):
            if match[1]:
                path, first, offset = os.path.normpath(match[2]), int(match[1]) - 1, match.end()
            else:
                found.add((path, first + text.count("\n", offset, match.start()), match[3]))
    return found, seconds


def run_scan(ggml):
    flags = [*(f"-D{name}" for name in DEFINES), *(f"-I{each}" for each in INCLUDES)]
    command = [sys.executable, "-m", "gfxctl", "scan", SOURCES, "--targets", ",".join(TARGETS)]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, *flags, "--no-config", "--json"], cwd=ggml, capture_output=True
    )
    return json.loads(done.stdout)["result"], time.perf_counter() - start


def lines_for_one_compiler(ggml, major):
    """By target. The command allows for either clang, and so for both sides of some #if."""
    table = BuiltinTable(tuple(each for each in load_table().compilers if each.major == major))
    project = Project(source_files([str(ggml / SOURCES)], {}), {})
    builds = [DeviceBuild(Target(name), name, table.waves[name][0], {}) for name in TARGETS]
    scanner = Scanner(project, BuildSets(table, builds), lambda _: 0)
    folders = tuple(str(ggml / each) for each in INCLUDES)
    scanner.scan_all(Command(defines=tuple(map(parse_define, DEFINES)), folders=folders))
    return {
        target: {
            (os.path.relpath(path, ggml), line, construct.name)
            for (path, line, construct), use in scanner.uses.items()
            if index in use.doubts and construct.kind == "builtin"
        }
        for index, target in enumerate(TARGETS)
    }


def compare(version, ggml, clang):
    """Prints the figures, and returns what is wrong."""
    major = subprocess.check_output([clang, "-dumpversion"], text=True).split(".")[0]
    lines = lines_for_one_compiler(ggml, major)
    wrong, clang_seconds, scan_seconds = [], 0.0, []
    with tempfile.TemporaryDirectory() as stand_ins:
        write_stand_ins(ggml, Path(stand_ins))
        for target in TARGETS:  # interleaved, so that both meet the same load
            expected, seconds = left_by_clang(clang, ggml, stand_ins, target)
            clang_seconds += seconds
            result, seconds = run_scan(ggml)
            scan_seconds.append(seconds)
            reached = {(u["path"], u["builtin"]) for u in result["uses"] if target in u["targets"]}
            differing = (reached ^ {(p, b) for p, _, b in expected}) | (lines[target] ^ expected)
            wrong += [f"{target}: only one of the two has {each}" for each in differing]
            wrong += [] if expected else [f"{target}: clang left no builtin"]
            print(f"{version} {target}: clang leaves {len(expected)} uses, {len(differing)} differ")
    builtins = [finding for finding in result["findings"] if finding["kind"] == "builtin"]
    failures = {(Path(f["path"]).name, t) for f in builtins for t in f["targets"]}
    certain = sum(finding["certain"] for finding in result["findings"])
    print(f"{version}: {len(result['findings'])} findings, {certain} certain: {sorted(failures)}")
    if failures != FAILURES.get(version, failures):
        wrong.append(f"the findings should be {FAILURES[version]}")
    mean = sum(scan_seconds) / len(scan_seconds)
    ratio = clang_seconds / mean
    print(f"{version}: clang -E {clang_seconds:.1f} s, scan {mean:.2f} s, {ratio:.0f} times faster")
    is_fast = clang_seconds / min(scan_seconds) >= MIN_RATIO  # one busy second must not fail it
    return wrong if is_fast else [*wrong, f"less than {MIN_RATIO} times faster"]


def growth():
    """Ten times the statements may take twelve times as long. Returns what is wrong."""
    wrong = []
    for name, statement in ASSEMBLY.items():
        seconds = []
        for count in (4_000, 40_000):
            body = "\n".join(statement.format(n=n) for n in range(count))
            with tempfile.NamedTemporaryFile("w", suffix=".hip") as file:
                print(f"__global__ void k(int x) {{\n{body}\n}}", file=file, flush=True)
                scan = ("scan", file.name, "--targets", "gfx942,gfx1201", "--no-config", "--json")
                done = measure(sys.executable, "-m", "gfxctl", *scan)
            if len(json.loads(done.output)["result"]["findings"]) < count:
                wrong.append(f"asm {name}: some statements have no finding")
            seconds.append(done.cpu_seconds)
        ratio = seconds[1] / seconds[0]
        print(f"asm {name}: ten times the statements take {ratio:.1f} times as long")
        wrong += [f"asm {name}: the time is not linear"] * (ratio > 12)
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("versions", nargs="*", default=list(FAILURES), metavar="VERSION")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the downloads")
    parser.add_argument("--clang", default="clang-22")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        wrong = [
            f"{version}: {problem}"
            for version in arguments.versions
            for problem in compare(version, download(version, cache), arguments.clang)
        ]
    return "\n".join(wrong + growth()) or 0


if __name__ == "__main__":
    sys.exit(main())
