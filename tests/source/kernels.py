"""Small HIP sources, and the two things that read them: scan and clang."""

import os
import re
import subprocess

from gfxctl.reports.scan import scan
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.commands import Flags

WMMA = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32"
# What HIP's headers would give, and three operands. `USE` in a source stands for a call of WMMA.
PRELUDE = (
    "#define __global__ __attribute__((global))\n#define __device__ __attribute__((device))\n"
    "typedef _Float16 A __attribute__((ext_vector_type(16))); __device__ A a, b; "
    "typedef float C __attribute__((ext_vector_type(8))); __device__ C c;\n"
)
CALL = f"c = {WMMA}(a, b, c)"


def kernel(body):
    """It has a statement of its own, so that no #if leaves it empty."""
    return f"__global__ void k(int n) {{ (void)__builtin_readcyclecounter();\n{body}\n}}\n"


def write(folder, files):
    """A text is the file k.hip; a dictionary gives each file's name."""
    for name, text in ({"k.hip": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("USE", CALL), encoding="utf-8")


def scanned(folder, files, targets="gfx1201", paths=(".",), **flags):
    write(folder, files)
    inquiry = Inquiry(Inputs(Options(no_config=True), {}))
    return scan(
        inquiry,
        [str(folder / path) for path in paths],
        [targets],
        Flags(**{name: value if name == "wave" else tuple(value) for name, value in flags.items()}),
    )


def outcome(report):
    assert not report.unread
    return {0: "clean", 1: "certain", 3: "uncertain"}[report.exit_code]


def clang_targets(program):
    command = [program, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return re.findall(r"^\s+(gfx\S+)", done.stdout + done.stderr, re.MULTILINE)


def clang(program, source, target, *flags):
    """A device compile without ROCm."""
    command = [program, "-x", "hip", source, f"--offload-arch={target}", "--offload-device-only"]
    return subprocess.run(
        [*command, "-nogpulib", "-nogpuinc", "-fno-crash-diagnostics", "-o", "-", *flags],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
    )


def compiles(program, source, target, *flags):
    """Whether it gets through the back end. Any failure but a builtin's fails the test."""
    done = clang(program, source, target, "-S", "-O2", "-std=c++20", "-w", *flags)
    assert not done.returncode or "Cannot select" in done.stderr or "needs target" in done.stderr, (
        done.stderr
    )
    return not done.returncode


def builds(program, source, *targets, flags=()):
    """Whether it compiles to object code, where the assembler has its say, for all of these."""
    command = ("-S", "-Xclang", "-emit-obj", "-O2", "-std=c++20", "-w", *flags)
    return not any(clang(program, source, target, *command).returncode for target in targets)
