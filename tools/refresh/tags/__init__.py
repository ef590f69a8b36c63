"""The sources that are git repositories. Each release tag gets an observed file."""

from tools.refresh.source import Source
from tools.refresh.tags.aiter import AITER
from tools.refresh.tags.aotriton import AOTRITON
from tools.refresh.tags.flash_attention import FLASH_ATTENTION
from tools.refresh.tags.libraries import LIBRARIES
from tools.refresh.tags.matrix import MATRIX
from tools.refresh.tags.ollama import OLLAMA
from tools.refresh.tags.pytorch import PYTORCH
from tools.refresh.tags.rocm_docs import ROCM_DOCS
from tools.refresh.tags.therock import THEROCK
from tools.refresh.tags.vllm import VLLM

_UPSTREAMS = {
    "therock": THEROCK,
    "rocm-docs": ROCM_DOCS,
    "rocm-matrix": MATRIX,
    **LIBRARIES,
    "pytorch": PYTORCH,
    "aotriton": AOTRITON,
    "aiter": AITER,
    "flash-attention": FLASH_ATTENTION,
    "vllm": VLLM,
    "ollama": OLLAMA,
}
SOURCES: dict[str, Source] = {
    name: Source(each.home, each.releases) for name, each in _UPSTREAMS.items()
}
