"""ollama: the targets of the CMake presets that its releases are built with."""

import json
import re

from gfxctl.data.model import Os
from gfxctl.target import processor_of
from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, by_status
from tools.refresh.tags.repository import File, Snapshot
from tools.refresh.tags.syntax import targets
from tools.refresh.tags.upstream import V_TAG, Upstream

# Earlier presets also name targets that the bundled rocBLAS lacks, so they can only rule one out.
# https://github.com/ollama/ollama/pull/17010
_EXACT_SINCE = Version(0, 31, 2)
_BY_SYSTEM = "llama/server/CMakePresets.json"
# Before the presets had a system in their names, these files said which one each release takes.
_CHOSEN_IN: dict[Os, str] = {"linux": "Dockerfile", "windows": ".github/workflows/release.yaml"}


def _presets(file: File) -> dict[str, list[str]]:
    """The presets that state their own targets."""
    try:
        presets = json.loads(file.text)["configurePresets"]
        lists = {p["name"]: p.get("cacheVariables", {}).get("AMDGPU_TARGETS") for p in presets}
        return {name: text.split(";") for name, text in lists.items() if text is not None}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise file.unrecognised("is not a list of CMake presets") from None


def _listing(snapshot: Snapshot, file: File, os: Os) -> Listing:
    presets = _presets(file)
    sources = [file.url]
    if file.path == _BY_SYSTEM:
        chosen = {name for name in presets if name.endswith(f"_{os}")}
    else:
        script = snapshot.file(_CHOSEN_IN[os])
        chosen = set(re.findall(r"preset:? '(ROCm \d+)'", script.text))
        sources.append(script.url)
    if len(chosen) != 1 or (name := chosen.pop()) not in presets:
        raise file.unrecognised(f"does not have exactly one ROCm preset for {os}")
    named = targets(file, name, map(processor_of, presets[name]))
    is_exact = snapshot.version >= _EXACT_SINCE
    return Listing(
        "components/ollama",
        "the target list of ollama's ROCm build",
        "cited",
        tuple(sources),
        (os,),
        **by_status(dict.fromkeys(named, "supported" if is_exact else "unknown")),
        others="unsupported",
        complete=True,
    )


def _extract(snapshot: Snapshot) -> Observed:
    file = snapshot.file(_BY_SYSTEM, "CMakePresets.json")
    return snapshot.observed(*(_listing(snapshot, file, os) for os in _CHOSEN_IN))


OLLAMA = Upstream("https://github.com/ollama/ollama", "ollama", V_TAG, Version(0, 5, 8), _extract)
