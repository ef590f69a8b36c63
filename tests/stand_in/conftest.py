from pathlib import Path

import pytest

from tests.stand_in import lab


def _installed(name):
    rocm = lab.Rocm(name, Path(lab.LAB or "nowhere"))
    if not rocm.is_installed:
        pytest.skip(f"needs ROCm {name} in $STAND_IN_LAB: see `python -m tools.check_runtime -h`")
    return rocm


@pytest.fixture(params=lab.CHOSEN)
def rocm(request):
    return _installed(request.param)


@pytest.fixture(params=[name for name in lab.CHOSEN if name in lab.DEBIAN])
def debian(request):
    """Only Debian has the libraries and tools."""
    return _installed(request.param)
