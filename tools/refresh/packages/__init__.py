"""The extractors that measure published packages with audit's readers."""

from gfxctl.indexes.simple import PYPI
from tools.refresh.packages import amd_index, apt, jax, pytorch_org, triton
from tools.refresh.source import Source

# ROCm's own come first, because the others look for builds for the releases that those find.
SOURCES: dict[str, Source] = {
    "amd-rocm": amd_index.source("rocm", amd_index.rocm_offers),
    "amd-apt": Source(apt.ADDRESS, apt.releases),
    "amd-pytorch": amd_index.source("pytorch", amd_index.pytorch_offers),
    "amd-jax": amd_index.source("jax", amd_index.jax_offers),
    "pytorch.org": Source(pytorch_org.ADDRESS, pytorch_org.releases),
    "jax-pypi": Source(PYPI, jax.releases),
    "triton-pypi": Source(PYPI, triton.releases),
}
