"""AMD's Vulkan drivers on Linux, found as docs/LoaderDriverInterface.md of Vulkan-Loader says."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress

from gfxctl.host.globs import glob
from gfxctl.host.system import System

LOADER = "libvulkan.so.1"
# The first of these that is set replaces the search.
ONLY = ("VK_DRIVER_FILES", "VK_ICD_FILENAMES")

_OF_AMD = ("libvulkan_radeon.so", "amdvlk64.so")  # Mesa's RADV, and AMD's own


def amd_drivers(system: System, env: Mapping[str, str]) -> Iterator[str]:
    """The libraries that the manifests name: a path, or a bare name for ld.so to find."""
    for place in _places(env):
        for manifest in [place] if place.endswith(".json") else glob(system, "*.json", place):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                path = json.loads(system.text(manifest))["ICD"]["library_path"]
                if posixpath.basename(path).startswith(_OF_AMD) and "\0" not in path:
                    yield posixpath.join(posixpath.dirname(manifest), path) if "/" in path else path


def _places(env: Mapping[str, str]) -> list[str]:
    if only := next(filter(None, map(env.get, ONLY)), None):
        return [*filter(None, only.split(":"))]
    home = env.get("HOME", "")
    roots = (
        env.get("XDG_CONFIG_HOME") or f"{home}/.config",
        env.get("XDG_CONFIG_DIRS") or "/etc/xdg",
        "/etc:/usr/local/etc:/run/opengl-driver/share",  # the last is built into NixOS's loader
        env.get("XDG_DATA_HOME") or f"{home}/.local/share",
        env.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share",
    )
    added = filter(None, env.get("VK_ADD_DRIVER_FILES", "").split(":"))
    return [*added, *(f"{each}/vulkan/icd.d" for each in ":".join(roots).split(":"))]
