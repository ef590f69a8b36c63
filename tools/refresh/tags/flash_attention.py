"""flash-attention: the names that the build of its CK backend accepts."""

import re

from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.repository import Snapshot
from tools.refresh.tags.syntax import python_targets
from tools.refresh.tags.upstream import V_TAG, Upstream

_ROCM_SINCE = Version(2, 6, 2)


def _extract(snapshot: Snapshot) -> Observed:
    file = snapshot.file("setup.py")
    name, note = "flash-attention's list of targets", ""
    accepted: set[str] = set()
    if snapshot.version >= _ROCM_SINCE:
        name, accepted = f"{name} for its CK backend", python_targets(file, "allowed_archs")
    elif "setup(" not in file.text or re.search("rocm|gfx", file.text, re.IGNORECASE):
        raise file.unrecognised("is not a build for CUDA alone")
    else:
        note = f"Its ROCm build begins with {_ROCM_SINCE}."
    listing = Listing(
        "components/flash-attention",
        name,
        "cited",
        (file.url,),
        supported=in_order(accepted),
        others="unsupported",
        complete=True,
        note=note,
    )
    return snapshot.observed(listing)


FLASH_ATTENTION = Upstream(
    "https://github.com/Dao-AILab/flash-attention",
    "flash-attention",
    V_TAG,
    Version(2, 5),
    _extract,
)
