"""Small invented repositories in the shapes of those that the refresh tool reads."""

import json
import os
import subprocess

from tests.binary import samples

TARGETS_FILE = "cmake/therock_amdgpu_targets.cmake"
THEROCK = {
    TARGETS_FILE: """
# therock_add_amdgpu_target(gfx900 "in a comment")
#[[ therock_add_amdgpu_target(gfx906 "in a long comment")
]]
function(therock_add_amdgpu_target name product)
  message(STATUS "adding ${name} (or not")
endfunction()
therock_add_amdgpu_target(gfx942 "Big (#1)" FAMILY big-all)
THEROCK_ADD_AMDGPU_TARGET(gfx1100 "Small" stray FAMILY small-all gfx110X-all
  EXCLUDE_TARGET_PROJECTS
    hipSPARSELt # rocBLAS is fine (really)
    rccl-tests
)
""",
    "math-libs/BLAS/CMakeLists.txt": """
therock_cmake_subproject_declare(hipBLASLt DEFAULT_GPU_TARGETS gfx1100)
therock_cmake_subproject_declare(rocBLAS)
if(NOT (WIN32))
  therock_cmake_subproject_declare(hipSPARSELt)
endif()
""",
    "math-libs/CMakeLists.txt": "therock_cmake_subproject_declare(rocWMMA)",
    "math-libs/more/CMakeLists.txt": "\n".join(
        f"therock_cmake_subproject_declare({name})"
        for name in ["hipBLAS", "MIOpen", "rocFFT", "rocPRIM", "rocRAND", "rocSOLVER", "rocSPARSE"]
    ),
    "comm-libs/CMakeLists.txt": "therock_cmake_subproject_declare(rccl)",
    "ml-libs/CMakeLists.txt": "therock_cmake_subproject_declare(composable_kernel)",
}

AOTRITON = {
    "CMakeLists.txt": """
# set(AOTRITON_TARGET_ARCH "gfx906")
set(AOTRITON_TARGET_ARCH "gfx942;gfx1100;gfx1151;gfx1250" CACHE STRING "Which; gfx900")
""",
    "python/gpu_targets.py": """
AOTRITON_SUPPORTED_GPUS = (
    'gfx90a_mod0', 'gfx942_mod0', 'gfx1100_mod0', 'gfx1151_mod0', 'gfx1250_mod0',
    # 'gfx950_mod0',
)
""",
    "v3src/util.cc": """
Table Finder::string_to_classifier = {
  {"gfx90a", A}, {"gfx942", B}, {"gfx950", C}, {"gfx1100", D}, {"gfx1250", E},
  // {"gfx1151", F},
};
bool isArchExperimentallySupported(Stream s) {
  auto id = find(s);
  return (id == CAT32(GpuVendor::kAMD, 0x1100) || /* id == CAT32(GpuVendor::kAMD, 0x942) || */
          id == CAT32(GpuVendor::kAMD, 0x1151));
}
bool isArchTechPreview(Stream s) { return id == CAT32(GpuVendor::kAMD, 0x1250); }
""",
}

AITER = {
    "aiter/jit/core.py": """
def check():
    allowed_archs = ["native", "gfx90a", "gfx942", "gfx1100", "gfx1151", "gfx1250", "gfx1250"]
""",
    "aiter/jit/utils/build_targets.py": """
GFX_MAP = {0: "native", 1: "gfx90a", 2: "gfx908", 3: "gfx942", 4: "gfx1100", 5: "gfx1250"}
""",
    "hsa/gfx942/kernel.co": "",
    "hsa/gfx1250/kernel.co": "",
    "hsa/tools/notes.txt": "",
    "README.md": """
### Supported Hardware

| GPU | Target | State |
|---|---|---|
| Big | gfx942 (data centre) | Fully supported |
| Small | gfx1100 | Experimental<sup>1</sup> |
| Small Pro | gfx1100 | Supported |

## Speed
| gfx90a | slow |
""",
}

ROCM_DOCS = {
    "docs/data/gpus.yaml": """
_series:
  - &big {name: Big series}
AMD Instinct:
  AMD Instinct Big: {gfx: gfx942, series: *big}
AMD Ryzen:
  AMD Ryzen Small (4GB): {gfx: gfx1100, igpu: Radeon Tiny}
""",
    "docs/data/os-support.yaml": """
_os:
  - &rhel {abbr: RHEL}
AMD Instinct:
  AMD Instinct Big:
    Red Hat Enterprise Linux:
      <<: *rhel
      versions: ["9"]
AMD Ryzen:
  AMD Ryzen Small (4GB):
    Ubuntu: {versions: ["26.04"]}
    Windows: {versions: ["11"]}
""",
}

PYTORCH = {
    ".ci/docker/triton_version.txt": "3.9.0\n",
    "cmake/External/aotriton.cmake": """
if(NOT __AOTRITON_INCLUDED)
  # set(__AOTRITON_VER "0.9b")
  set(__AOTRITON_VER "0.12b")
endif()
""",
}

ROCM_LIBRARIES = {
    "projects/rocblas/CMakeLists.txt": """
if(NOT BUILD_ADDRESS_SANITIZER)
  set( TARGET_LIST_ROCM_7.1 "gfx90a:xnack-;gfx942")
  set( TARGET_LIST_ROCM_7.13 "gfx942;gfx1100")
  set( TARGET_LIST_ROCM_10.0 "gfx942;gfx1100;gfx1250")
else()
  set( TARGET_LIST_ROCM_7.13 "gfx942:xnack+")
endif()
rocm_check_target_ids(target_list TARGETS "${SUPPORTED_TARGETS}")
""",
    "projects/hipsparselt/CMakeLists.txt": "include(hipsparselt_supported_architectures)",
    "projects/hipsparselt/cmake/hipsparselt_supported_architectures.cmake": """
set(BASE_ARCHITECTURES "")
list(APPEND BASE_ARCHITECTURES "gfx942" "gfx1250")
set(SUPPORTED_ARCHITECTURES ${BASE_ARCHITECTURES})
list(APPEND SUPPORTED_ARCHITECTURES "gfx950:xnack+")
""",
    "projects/rocwmma/CMakeLists.txt": """
rocm_check_target_ids(DEFAULT_GPU_TARGETS TARGETS "gfx942;;gfx1100;")
""",
}

CK = {
    "CMakeLists.txt": """
set(CK_GPU_TARGETS "gfx942;gfx1200;gfx11-generic")
set(CK_GPU_TARGETS ${GPU_ARCHS})
""",
    "include/ck/ck.hpp": """
#if defined(__gfx942__) || defined(__gfx950__) || defined(__gfx9_4_generic__)
#define __gfx94__
#endif
#if defined(__gfx908__) || defined(__gfx94__)
#define __gfx9__
#endif
#if defined(__gfx1010__)
#define __gfx101__
#endif
#if defined(__gfx1100__) || \\
    defined(__gfx11_generic__) // || defined(__gfx1153__)
#define __gfx11__
#endif
#ifndef __HIP_DEVICE_COMPILE__
#define CK_BUFFER_RESOURCE_3RD_DWORD 0
#elif defined(__gfx906__) || defined(__gfx9__) // old
#define CK_BUFFER_RESOURCE_3RD_DWORD 1
#elif defined(__gfx11__)
#define CK_BUFFER_RESOURCE_3RD_DWORD 2
#endif // the end
""",
}

MATRIX = {
    "docs/compatibility/compatibility-matrix.rst": """
  .. csv-table::
      :header: "ROCm Version", "7.0.1", "6.4.3"

      :doc:`Architecture <a>`,New,Old
      :doc:`GPU / LLVM target <a>`,gfx950 [#big-one]_,
      ,gfx942, gfx942 [#]_
      ,,gfx906
      ,,
      FRAMEWORK SUPPORT,,
      ,gfx803,gfx803
""",
}

FLASH_ATTENTION = {"setup.py": 'allowed_archs = ["native", "gfx942", "gfx90a"]\nsetup()\n'}
VLLM = {"CMakeLists.txt": 'set(HIP_SUPPORTED_ARCHS "gfx1100;gfx942")\n'}


def presets(lists):
    own = [{"name": n, "cacheVariables": {"AMDGPU_TARGETS": text}} for n, text in lists.items()]
    return json.dumps({"configurePresets": [{"name": "default"}, *own]})


OLLAMA = {
    "CMakePresets.json": presets({}),
    "llama/server/CMakePresets.json": presets(
        {"rocm_v8_linux": "gfx90a:xnack+;gfx90a:xnack-;gfx1100", "rocm_v7_windows": "gfx1100"}
    ),
}
OLD_OLLAMA = {
    "CMakePresets.json": presets({"ROCm 6": "gfx940", "ROCm 7": "gfx950"}),
    "Dockerfile": "RUN cmake --preset 'CPU' && cmake --preset 'ROCm 7'",
    ".github/workflows/release.yaml": "preset: 'ROCm 6'",
}


def git(folder, *arguments):
    environment = {name: each for name, each in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(
        ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments],
        cwd=folder,
        env=environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
        check=True,
        capture_output=True,
        text=True,
    ).stdout.strip()


def write(folder, files):
    samples.write(folder, {name: text.encode() for name, text in files.items()})


def release(folder, tag, files):
    """Commit `files` to the repository in `folder`, which is made if need be, and tag them."""
    write(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", tag)
    git(folder, "tag", tag)
    return folder


def edited(files, name, old, new):
    assert old in files[name]
    return files | {name: files[name].replace(old, new)}
