"""Compile one kernel with the Triton in SITE, and write OUT/N.hsaco for each target that it takes.

    python -I -S triton_probe.py SITE OUT TARGET/WAVE...

The first target is a control, which must compile. Triton is imported once, and each target gets a
fork, because LLVM aborts on some.
"""

import os
import signal
import subprocess
import sys
import traceback
import types
from pathlib import Path

sys.path.insert(0, sys.argv[1])
# Early releases import it, but use it only to build the launcher for a GPU.
sys.modules["setuptools"] = types.ModuleType("setuptools")

# ruff: noqa: E402

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SECONDS = 120  # for one target
# Either will do, and defects.toml tells where only one does. float32 would prove too little: it
# needs no matrix instruction, so 3.8 compiles it for gfx1170, where both of these stop LLVM.
TYPES = ("fp16", "bf16")
REFUSED, FAILED = 10, 11
# Any other signal, such as the alarm or the kill for lack of memory, says nothing of the target.
CRASHES = (-signal.SIGABRT, -signal.SIGSEGV, -signal.SIGILL, -signal.SIGTRAP, -signal.SIGFPE)


@triton.jit
def kernel(a, b, out):
    index = tl.arange(0, 32)
    square = index[:, None] * 32 + index[None, :]
    product = tl.dot(tl.load(a + square), tl.load(b + square))
    tl.store(out + index, tl.sum(product, axis=1))


def compile_for(target: str, wave: int, kind: str, path: Path) -> None:
    # Early releases take the signature by position, and later ones by name.
    is_early = tuple(map(int, triton.__version__.split(".")[:2])) < (3, 2)
    signature = dict.fromkeys(range(3) if is_early else ("a", "b", "out"), f"*{kind}")
    made = triton.compile(ASTSource(kernel, signature), target=GPUTarget("hip", target, wave))
    path.write_bytes(made.asm["hsaco"])


def attempt(target: str, wave: int, kind: str, path: Path) -> int:
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(SECONDS)
    try:
        compile_for(target, wave, kind, path)
    except BaseException as error:
        traceback.print_exc()
        is_ours = isinstance(error, OSError | MemoryError | subprocess.SubprocessError)
        os._exit(FAILED if is_ours else REFUSED)
    os._exit(0)


# Its cache's key is a hash of the whole compiler, which takes longer than a compilation does.
for module in ("triton.compiler.compiler", "triton.runtime.cache"):
    getattr(sys.modules.get(module), "triton_key", str)()

for number, argument in enumerate(sys.argv[3:]):
    name, _, size = argument.partition("/")
    for kind in TYPES:
        if not (code := attempt(name, int(size), kind, Path(sys.argv[2], f"{number}.hsaco"))):
            break
        if not number:
            sys.exit(f"The control, {name}, does not compile. Up to 3.4, ld.lld must be on PATH.")
        if code not in (1, REFUSED, *CRASHES):  # LLVM's fatal errors exit with 1
            sys.exit(f"The compiler ended with status {code} on {name}, which says nothing of it.")
