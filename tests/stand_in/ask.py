"""Ask a real HIP runtime and rocBLAS. It runs on the stand-in, with only the standard library.

    ask.py FOLDER_OF_LIBRARIES < jobs.json

A job has `env`, and may have `files` to load on each device or `gemm`. Each runs in a process of
its own, as the runtime reads its variables once, and gives one line of JSON.
"""

import ctypes
import json
import os
import re
import signal
import sys
from pathlib import Path

SECONDS = 240  # rocBLAS 5.5 loads all its kernels at once, which takes half a minute for gfx90a


def library(name):
    return ctypes.CDLL(str(min(Path(sys.argv[1]).glob(f"lib{name}.so.*"))))


def devices(hip, files):
    count = ctypes.c_int()
    hip.hipGetDeviceCount(ctypes.byref(count))
    properties = getattr(hip, "hipGetDevicePropertiesR0600", None) or hip.hipGetDeviceProperties
    for index in range(count.value):
        fields, bus = ctypes.create_string_buffer(8192), ctypes.create_string_buffer(32)
        properties(fields, index)
        hip.hipDeviceGetPCIBusId(bus, 32, index)
        hip.hipSetDevice(index)
        module = ctypes.byref(ctypes.c_void_p())
        yield {
            "target": re.search(rb"gfx[\w:+-]+", fields.raw)[0].decode(),
            "bus": bus.value.decode(),
            "loads": [hip.hipModuleLoadData(module, Path(f).read_bytes()) == 0 for f in files],
        }


def gemm(hip):
    """Whether a product on device 0 dispatches a kernel. rocBLAS 5.5 reports success without."""
    rocblas = library("rocblas")
    handle, memory, one = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.byref(ctypes.c_float(1))
    size, plain = 256, 111
    matrix = (memory, size)
    kernels = ctypes.c_int.in_dll(ctypes.CDLL(None), "stand_in_kernels")

    def fails():
        arguments = (handle, plain, plain, size, size, size, one, *matrix, *matrix, one, *matrix)
        return rocblas.rocblas_sgemm(*arguments) or hip.hipDeviceSynchronize()

    hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(1 << 22))
    if rocblas.rocblas_create_handle(ctypes.byref(handle)) or fails():
        return False
    before = kernels.value  # the first call also copies memory, with HIP's own kernels
    return not fails() and kernels.value > before


def answer(job):
    """What the child found, or the signal that ended it."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        signal.alarm(SECONDS)
        os.dup2(2, 1)
        os.environ.update(job["env"])
        hip = library("amdhip64")
        version = ctypes.c_int()
        found = {"devices": list(devices(hip, job.get("files", ())))}
        hip.hipRuntimeGetVersion(ctypes.byref(version))
        found["version"] = version.value
        if job.get("gemm"):
            found["gemm"] = gemm(hip)
        os.write(writing, json.dumps(found).encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return json.loads(text) if status == 0 else {"ended": signal.Signals(-status).name}


if __name__ == "__main__":
    for each in json.load(sys.stdin):
        print(json.dumps(answer(each)), flush=True)
