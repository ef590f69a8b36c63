"""A script that gives one GPU small jobs through the real HIP, rocBLAS, hipBLASLt and PyTorch.

It runs in a child process, at times in the user's own Python, so it needs only the standard library
of Python 3.8. Its input is a job in JSON. Among whatever the libraries print, it prints a line
of JSON after MARK when it begins something and when a step ends. It stops at the first failure.
"""

from __future__ import annotations

import ctypes
import importlib
import json
import os
import random
import re
import struct
import sys
import traceback
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

MARK = "\n\0gfxctl "
LIBRARIES = {"devices": "amdhip64", "rocblas": "rocblas", "hipblaslt": "hipblaslt"}

_SIZE, _COPIED = 64, 4 << 20
_PLAIN = c_uint(0x80000000)  # hipHostMallocNonCoherent, as the GPU's own memory is
_TO_DEVICE, _TO_HOST = 1, 2  # hipMemcpyKind
_NO_TRANSPOSE = 111  # rocblas_operation_none
_FLOAT, _HALF, _COMPUTE_FLOAT = 0, 2, 2  # hipDataType and hipblasComputeType_t, since ROCm 6


class StepEnded(Exception):
    """A step ends early, with a status and a sentence."""


def say(**event: object) -> None:
    os.write(1, f"{MARK}{json.dumps(event)}\n".encode())


def call(function: str, *arguments: object) -> None:
    """A function is looked up as for a linked program, so LD_PRELOAD counts."""
    process = ctypes.CDLL(None)
    if status := getattr(process, function)(*arguments):
        if function.startswith("hipblas"):
            raise StepEnded("failed", f"{function} returned the status {status}.")
        name = process["rocblas_status_to_string" if "rocblas" in function else "hipGetErrorName"]
        name.restype = ctypes.c_char_p
        raise StepEnded("failed", f"{function} returned {name(status).decode()}.")


def new(function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    call(function, byref(handle), *arguments)
    return handle


def load(files: list[str]) -> None:
    for file in files:
        try:
            ctypes.CDLL(file, os.RTLD_GLOBAL)
        except OSError as error:
            raise StepEnded("failed", f"error while loading shared libraries: {error}") from None


def loaded(library: str) -> str | None:
    """The copy that this process has, whoever loaded it."""
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    found = re.search(rf" (/.*/lib{library}(?:-\w+)?\.so[^/\n]*)$", maps, re.MULTILINE)
    return found[1] if found else None


def devices() -> dict[str, object]:
    count, found = c_int(), []
    call("hipGetDeviceCount", byref(count))
    # Since ROCm 6 the plain name fills an older structure. In both, the target follows the name.
    suffix = "R0600" if hasattr(ctypes.CDLL(None), "hipGetDevicePropertiesR0600") else ""
    for index in range(count.value):
        fields, address = ctypes.create_string_buffer(1 << 14), ctypes.create_string_buffer(64)
        call(f"hipGetDeviceProperties{suffix}", fields, index)
        ctypes.CDLL(None).hipDeviceGetPCIBusId(address, len(address), index)
        target = re.search(rb"gfx\w+", fields.raw[256:])
        found.append([target and target[0].decode(), address.value.decode().lower()])
    return {"devices": found}


def code(bundles: list[tuple[str, int, int]]) -> dict[str, object]:
    refused = []
    for file, offset, size in bundles:
        with Path(file).open("rb") as stream:
            stream.seek(offset)
            image = stream.read(size)
        say(doing=f"loading {Path(file).name}")
        try:
            new("hipModuleLoadData", image)
        except StepEnded as failure:
            refused.append(f"For {Path(file).name}, {failure.args[1]}")
    if refused:
        share = "some" if len(refused) < len(bundles) else "all"
        return {"status": "failed", "text": refused[0], "unloaded": share}
    return {}


class Product:
    """Two matrices, by columns, in host memory that the GPU reads and writes itself.

    Small whole numbers make the result exact in every precision.
    """

    def __init__(self, kind: str) -> None:
        self._layout = struct.Struct(f"{_SIZE * _SIZE}{kind}")
        numbers, size = random.Random(0), self._layout.size
        self._inputs = [[numbers.randint(-2, 2) for _ in range(_SIZE * _SIZE)] for _ in "ab"]
        self.a, self.b, self.result = (new("hipHostMalloc", c_size_t(size), _PLAIN) for _ in "abc")
        ctypes.memmove(self.a, self._layout.pack(*self._inputs[0]), size)
        ctypes.memmove(self.b, self._layout.pack(*self._inputs[1]), size)
        ctypes.memset(self.result, 0, size)

    def is_right(self) -> bool:
        call("hipDeviceSynchronize")
        a, b = self._inputs
        return self._layout.unpack(ctypes.string_at(self.result, self._layout.size)) == tuple(
            sum(a[k * _SIZE + row] * b[column * _SIZE + k] for k in range(_SIZE))
            for column in range(_SIZE)
            for row in range(_SIZE)
        )


def copy_is_right() -> bool:
    """A large copy goes through the GPU's DMA engines, which no product uses."""
    say(doing="copying memory")
    data, size = os.urandom(_COPIED), c_size_t(_COPIED)
    memory, back = new("hipMalloc", size), ctypes.create_string_buffer(_COPIED)
    call("hipMemcpy", memory, data, size, _TO_DEVICE)
    call("hipMemcpy", back, memory, size, _TO_HOST)
    return back.raw == data


def rocblas() -> dict[str, object]:
    handle, product = new("rocblas_create_handle"), Product("f")
    one, zero, plain = byref(c_float(1)), byref(c_float(0)), _NO_TRANSPOSE
    inputs = (_SIZE, _SIZE, _SIZE, one, product.a, _SIZE, product.b, _SIZE)
    call("rocblas_sgemm", handle, plain, plain, *inputs, zero, product.result, _SIZE)
    if not product.is_right():
        return {"matches": {"rocBLAS's product": False}}
    return {"matches": {"rocBLAS's product": True, "a copy of memory": copy_is_right()}}


def hipblaslt() -> dict[str, object]:
    """In half precision, which it has for every GPU that it has at all."""
    if not hasattr(ctypes.CDLL(None), "hipGetDevicePropertiesR0600"):
        raise StepEnded("skipped", "doctor runs hipBLASLt only from ROCm 6 on.")
    handle, product, size = new("hipblasLtCreate"), Product("e"), c_int64(_SIZE)
    shape = new("hipblasLtMatrixLayoutCreate", _HALF, size, size, size)
    work = new("hipblasLtMatmulDescCreate", _COMPUTE_FLOAT, _FLOAT)
    preference = new("hipblasLtMatmulPreferenceCreate")
    kernel, count = ctypes.create_string_buffer(1024), c_int()
    question = (handle, work, *[shape] * 4, preference, 1)
    call("hipblasLtMatmulAlgoGetHeuristic", *question, kernel, byref(count))
    if not count.value:
        raise StepEnded("failed", "hipblasLtMatmulAlgoGetHeuristic found no kernel.")
    inputs = (byref(c_float(1)), product.a, shape, product.b, shape, byref(c_float(0)))
    outputs = (product.result, shape) * 2
    call("hipblasLtMatmul", handle, work, *inputs, *outputs, kernel, None, c_size_t(0), None)
    return {"matches": {"hipBLASLt's product": product.is_right()}}


def pytorch(torch: Any, device: str) -> dict[str, object]:
    layers = torch.nn.functional
    # Only in half precision does attention use the fused kernels.
    jobs: dict[str, Any] = {
        "product": (layers.linear, torch.float32, [(64, 64), (64, 64), (64,)]),
        "convolution": (layers.conv2d, torch.float32, [(1, 8, 16, 16), (8, 8, 3, 3)]),
        "attention": (layers.scaled_dot_product_attention, torch.float16, [(1, 2, 64, 64)] * 3),
    }
    numbers, matches = torch.Generator().manual_seed(0), {}
    for name, (function, kind, shapes) in jobs.items():
        say(doing=f"running the {name}")
        inputs = [torch.randn(shape, generator=numbers).to(kind) for shape in shapes]
        got = function(*(each.to(device) for each in inputs)).cpu().float()
        wanted = function(*(each.float() for each in inputs))
        matches[f"PyTorch's {name}"] = bool((got - wanted).abs().max() <= wanted.abs().max() / 100)
    return {"matches": matches}


def perform(step: str, job: dict[str, Any], torch: Any) -> dict[str, object]:
    if step == "pytorch":
        return pytorch(torch, f"cuda:{job['device']}")
    if step == "code" and torch:
        torch.ones(8, device=f"cuda:{job['device']}").add(1).cpu()
        return {}
    for each in dict.fromkeys(("devices", step)):
        load(job["libraries"].get(each, []))
        if each in LIBRARIES:
            if (file := loaded(LIBRARIES[each])) is None:
                raise StepEnded("skipped", "")
            load([file])  # PyTorch may have kept its symbols to itself
    if step == "devices":
        return {**devices(), "file": file}
    call("hipSetDevice", job["device"])
    if step == "code":
        return code(job["bundles"])
    return {**(rocblas() if step == "rocblas" else hipblaslt()), "file": file}


def main() -> None:
    import resource
    import signal

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: end when doctor does
    job, torch = json.load(sys.stdin), None
    try:
        if job["has_pytorch"]:
            say(step="pytorch", doing="importing torch")
            torch = importlib.import_module("torch")
            if torch.version.hip is None:
                raise RuntimeError(f"PyTorch {torch.__version__} is not a ROCm build")
        for step in job["steps"]:
            say(step=step, doing="")
            try:
                result = {"status": "passed", **perform(step, job, torch)}
            except StepEnded as end:
                result = {"status": end.args[0], "text": end.args[1]}
            say(**result)
            if result["status"] == "failed":
                break
    except Exception as error:
        traceback.print_exc()
        say(status="failed", raised=f"{type(error).__name__}: {error}".splitlines()[0][:400])
    os._exit(0)  # a runtime can crash or hang as it unloads, which says nothing of the steps


if __name__ == "__main__":
    main()
