"""AITER: the names that it accepts, the kernels that it ships, and what its README promises."""

import re

from gfxctl.data.model import Status
from gfxctl.target import is_processor
from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, by_status
from tools.refresh.tags.repository import File, Snapshot, unrecognised
from tools.refresh.tags.syntax import python_targets, targets
from tools.refresh.tags.upstream import V_TAG, Upstream

_KERNEL_FOLDERS_SINCE = Version(0, 1, 2)
_NAME_MAP_SINCE = Version(0, 1, 5)
_TABLE_SINCE = Version(0, 1, 13)
_WORDS: dict[str, Status] = {
    "fully supported": "supported",
    "supported": "supported",
    "experimental": "experimental",
}


def _promised(readme: File) -> dict[str, Status]:
    """The table under Supported Hardware. Of two products with one target, the worse counts."""
    section = re.search(r"^#+ Supported Hardware\s(.*?)(?=^#|\Z)", readme.text, re.M | re.S | re.I)
    rows = re.findall(r"^\|.*gfx.*", section[1] if section else "", re.M)
    promised: dict[str, Status] = {}
    for row in rows:
        words = re.sub(r"<sup>.*?</sup>", "", row.strip("| ").rpartition("|")[2]).strip()
        if words.lower() not in _WORDS:
            raise readme.unrecognised(f"gives a GPU the status {words!r}")
        for name in re.findall(r"gfx[\w-]+", row):
            if promised.get(name) != "experimental":
                promised[name] = _WORDS[words.lower()]
    targets(readme, "a table under Supported Hardware", promised)
    return promised


def _extract(snapshot: Snapshot) -> Observed:
    version = snapshot.version
    core = snapshot.file("aiter/jit/core.py")
    accepted = python_targets(core, "allowed_archs")
    sources = [core.url, snapshot.url("hsa", "tree")]
    if version >= _NAME_MAP_SINCE:  # A name that this map lacks raises at run time.
        names = snapshot.file("aiter/jit/utils/build_targets.py", "aiter/jit/utils/chip_info.py")
        accepted &= python_targets(names, "GFX_MAP")
        sources.append(names.url)
    kernels = set(filter(is_processor, snapshot.folders("hsa")))
    if not kernels and version >= _KERNEL_FOLDERS_SINCE:
        raise unrecognised("hsa", snapshot.tag, "has no folder named after a target")
    has_table = version >= _TABLE_SINCE
    stated: dict[str, Status] = dict.fromkeys(kernels, "experimental" if has_table else "supported")
    if has_table:
        readme = snapshot.file("README.md")
        stated |= _promised(readme)
        sources.insert(0, readme.url)
    listing = Listing(
        "components/aiter",
        "AITER's list of targets",
        "cited" if has_table else "inferred",
        tuple(sources),
        **by_status({name: stated.get(name, "unknown") for name in accepted}),
        others="unsupported",
        complete=has_table,
    )
    return snapshot.observed(listing)


AITER = Upstream("https://github.com/ROCm/aiter", "aiter", V_TAG, Version(0, 1, 1), _extract)
