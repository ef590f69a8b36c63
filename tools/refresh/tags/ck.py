"""Composable Kernel: the targets that its main header has device code for."""

import re

from gfxctl.data.model import Status
from tools.refresh.observed import Listing, by_status
from tools.refresh.tags.repository import File
from tools.refresh.tags.syntax import C_COMMENT, targets

# Without this macro no device code compiles.
_NEEDED = "CK_BUFFER_RESOURCE_3RD_DWORD"
_DEFINITION = re.compile(r"^#\s*(?:el)?if\b(.*)\n#\s*define (\w+)", re.MULTILINE)
_FALLBACK = re.compile(rf"^#\s*else\s*\n#\s*define {_NEEDED}\b", re.MULTILINE)
_TEST = re.compile(r"defined\(__(\w+)__\)")


def ck_listing(header: File, cmake: File, defaults: set[str]) -> Listing:
    """A default target is supported, and so is a GPU that shares its family's macro.

    The header names some older GPUs too, for which CK builds nothing by default.
    """
    code = C_COMMENT.sub("", header.text.replace("\\\n", " "))
    members: dict[str, set[str]] = {}
    liked = set(defaults)
    for condition, macro in _DEFINITION.findall(code):
        if macro != _NEEDED and not macro.startswith("__gfx"):
            continue
        if _TEST.sub("", condition).replace("||", "").strip("() "):
            raise header.unrecognised(f"defines {macro} under a condition that is not a list")
        words = {each.replace("_", "-") for each in _TEST.findall(condition)} - {"SPIRV"}
        own = words - members.keys()
        if macro != _NEEDED and own & defaults:
            liked |= {each for each in own if "-" not in each}  # not generic targets or variants
        named = own.union(*(members[each] for each in words - own))
        members.setdefault(macro.strip("_"), set()).update(named)
    named = targets(header, _NEEDED, members.get(_NEEDED, ()))
    statuses: dict[str, Status] = {n: "supported" if n in liked else "unknown" for n in named}
    return Listing(
        "components/ck",
        "Composable Kernel's list of targets",
        "cited",
        (cmake.url, header.url),
        **by_status(statuses),
        others=None if _FALLBACK.search(code) else "unsupported",
    )
