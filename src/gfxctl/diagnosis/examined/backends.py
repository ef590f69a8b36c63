"""Which of its installed back ends a program would use: its variables and settings may choose."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from gfxctl.data.layouts import Layout
from gfxctl.diagnosis.examined.programs import ProgramInstall

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_FALSE = ("0", "f", "F", "false", "FALSE", "False")  # to Go's strconv.ParseBool


class Backends(NamedTuple):
    rocm: str | None = None  # the library with its HIP kernels
    vulkan: str | None = None
    chosen: str = ""  # the one folder of back ends that it was told to use
    libraries: tuple[str, ...] = ()  # where it has the loader look first for `rocm`
    allowed: tuple[str, ...] = ()  # the targets that it lets `rocm` have; empty for any


def find_backends(install: ProgramInstall, env: Mapping[str, str]) -> Backends:
    if (layout := install.layout) is None:
        return Backends()
    chosen = _chosen(install, layout, env)
    rocm, vulkan = (
        next(iter(install.newest(patterns, [chosen] if chosen else [])), None)
        for patterns in (layout.code, layout.vulkan)
    )
    if layout.discovery:
        switch = switch_of(env, layout.discovery.vulkan_switch)
        vulkan = vulkan if (install.is_recent if switch is None else switch) else None
    allowed = vendors = tuple[str, ...]()
    with suppress(*_MALFORMED):
        if rocm and layout.runtimes:
            text = install.system.text(f"{posixpath.dirname(rocm)}/{layout.runtimes.manifest}")
            manifest = json.loads(text)
            vendors = _names(manifest.get("vendor_lib_package_names"))
            allowed = _names(manifest["gpu"]["targets"])
    return Backends(rocm, vulkan, chosen, (*install.newest(layout.libraries, vendors),), allowed)


def switch_of(env: Mapping[str, str], variable: str) -> bool | None:
    """None where the variable leaves the program to its default."""
    value = _value(env, variable)
    return value not in _FALSE if value else None


def _value(env: Mapping[str, str], variable: str) -> str:
    """As Ollama's envconfig/config.go reads it."""
    return env.get(variable, "").strip().strip("\"'")


def _chosen(install: ProgramInstall, layout: Layout, env: Mapping[str, str]) -> str:
    if layout.discovery:
        name = _value(env, layout.discovery.chooser)
        return "" if any(fnmatchcase(name, p) for p in layout.discovery.chooser_ignores) else name
    with suppress(*_MALFORMED):
        if layout.runtimes:
            text = install.system.text(f"{install.folder}/{layout.runtimes.selection}")
            (entry,) = (each for each in json.loads(text) if each["model_format"] == "gguf")
            name = f"{entry['name']}-{entry['version']}"
            return name if name in install.system.names(install.folder) else ""
    return ""


def _names(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()
