"""vLLM: the targets that its build compiles kernels for. It leaves any other out."""

from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.repository import Snapshot
from tools.refresh.tags.syntax import cmake_list, targets
from tools.refresh.tags.upstream import V_TAG, Upstream

_LIST = "HIP_SUPPORTED_ARCHS"


def _extract(snapshot: Snapshot) -> Observed:
    file = snapshot.file("CMakeLists.txt")
    listing = Listing(
        "components/vllm",
        "vLLM's list of supported targets",
        "cited",
        (file.url,),
        supported=in_order(targets(file, _LIST, cmake_list(file, _LIST))),
        others="unsupported",
        complete=True,
    )
    return snapshot.observed(listing)


VLLM = Upstream("https://github.com/vllm-project/vllm", "vllm", V_TAG, Version(0, 4, 1), _extract)
