"""A script that prints what amdsmi knows, in the shape of `amd-smi static --json`.

It runs in a child process, because the binding prints to stdout, raises KeyError when its library
is missing, and can crash or hang in it. Its argument is the folder that holds the binding.
"""

import json
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any

NO_LIBRARY = "The amdsmi package cannot load libamd_smi.so: it is missing, or of another release."


def describe(amdsmi: Any, handle: object) -> dict[str, object]:
    def ask(function: str) -> Any:
        try:
            return getattr(amdsmi, function)(handle)
        except Exception:  # releases differ in what they have, and GPUs in what they answer
            return {}

    kfd = ask("amdsmi_get_gpu_kfd_info")
    return {
        "asic": ask("amdsmi_get_gpu_asic_info"),
        "bus": {"bdf": ask("amdsmi_get_gpu_device_bdf")},
        "vram": {"size": ask("amdsmi_get_gpu_vram_info").get("vram_size")},
        "partition": {"partition_id": kfd.get("current_partition_id")},
        "node_id": kfd.get("node_id"),
        "hip_uuid": ask("amdsmi_get_gpu_enumeration_info").get("hip_uuid"),
    }


def main() -> None:
    sys.path.append(sys.argv[1])
    try:
        spec: Any = PathFinder.find_spec("amdsmi", sys.argv[1:])  # this Python may have another
        amdsmi = sys.modules["amdsmi"] = module_from_spec(spec)
        spec.loader.exec_module(amdsmi)
    except Exception:
        sys.exit(NO_LIBRARY)
    try:
        amdsmi.amdsmi_init()
        gpus = [describe(amdsmi, handle) for handle in amdsmi.amdsmi_get_processor_handles()]
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
    print("\n" + json.dumps({"gpu_data": gpus}, default=str))


if __name__ == "__main__":
    main()
