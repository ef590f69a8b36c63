"""What a missing header could have defined, and what nothing but the compiler defines."""

from __future__ import annotations

import re

_SYSTEM_HEADER = re.compile(
    r"""
    (?:assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal
       |std[a-z]+|strings?|tgmath|threads|time|uchar|wchar|wctype
       |alloca|dirent|dlfcn|elf|endian|execinfo|fcntl|features|getopt|glob|libgen|malloc|memory
       |netdb|poll|pthread|pwd|sched|semaphore|syslog|termios|unistd|omp|mpi|windows|io
       |\w*intrin|cpuid|arm_\w+|riscv_vector|cxxabi
       |cuda|cuda_(?:runtime|fp\d|bf16|pipeline|profiler)\w*|cublas\w*|curand\w*|cooperative_groups
       |[rn]ccl|hipblas|rocblas)\.h
    | (?:sys|linux|asm|bits|arpa|netinet|hsa|miopen|rccl|amd_smi|rocm_smi|rocm-core
       |hip(?:|blas|blaslt|cub|fft|rand|solver|sparse|sparselt)
       |roc(?:blas|fft|prim|rand|solver|sparse|tracer|wmma)
       |cub|cuda|thrust|cooperative_groups)/.*
    """,
    re.VERBOSE,
)
_CXX_HEADER = re.compile(r"<[a-z_]+>")
# Reserved names, and those that the headers above use.
SYSTEM_MACRO = re.compile(
    r"_[A-Z_]|(?:HIP|ROC|HSA|MIOPEN|[RN]CCL|THRUST|CUB|MPI)\w*VERSION|ROCWMMA_|ROCPRIM_|HIPCUB_"
)
# Not defined unless this compiler defines it: its names for targets, and other platforms' names.
# Composable Kernel's own __gfx11__ and __gfx103__ are no processors, and do not match.
COMPILER_MACRO = re.compile(
    r"""
    __gfx(?:[6-9]|1[0-9])(?:[0-9a-f]{2}(?:_strict)?|(?:_[0-9]+)?_generic)__ | __GFX[0-9]+__
    | __AMDGCN_\w+ | __amdgcn_\w+ | __HAS_(?:FMAF|FP64|LDEXPF)__ | __SPIRV\w*
    | __HIP_PLATFORM_(?:NVIDIA|NVCC)__ | __HIPCC_RTC__ | __OPENCL\w+ | __SYCL\w+ | _OPENMP
    | __CUDA(?:CC\w*|_ARCH\w*|__) | __NVCC__ | __NVPTX__ | CUDA(?:RT)?_VERSION | __MUSA\w+
    | _WIN(?:32|64) | _MSC_VER | __APPLE__ | __aarch64__ | __ARM_\w+ | __INTEL\w+
    """,
    re.VERBOSE,
)
# These cannot be told for a target that was never probed.
TARGET_MACRO = re.compile(r"__GFX[0-9]+__|__AMDGCN_\w+|__HAS_\w+")


def is_system_header(header: str) -> bool:
    """Whether `<a.h>` or `"a.h"` belongs to C, C++, POSIX, ROCm or CUDA."""
    return bool(_CXX_HEADER.fullmatch(header) or _SYSTEM_HEADER.fullmatch(header[1:-1]))
