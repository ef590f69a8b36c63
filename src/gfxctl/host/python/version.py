"""The version of the Python that `python -m pip` would install into. Nothing is run."""

from __future__ import annotations

import re

from gfxctl.host.system import System


def active_python(system: System) -> tuple[int, int] | None:
    """That of the activated venv or conda environment."""
    if venv := system.env.get("VIRTUAL_ENV"):  # venv writes `version`, uv `version_info`
        return _first(
            r"(?m)^version(?:_info)?\s*=\s*(\d)\.(\d+)", system.text(f"{venv}/pyvenv.cfg")
        )
    if conda := system.env.get("CONDA_PREFIX"):
        return _first(r"(?m)^python-(\d)\.(\d+)\.", "\n".join(system.names(f"{conda}/conda-meta")))
    return None


def path_python(system: System) -> tuple[int, int] | None:
    """That of the first python3 on PATH, if it is a link whose end names its version."""
    for folder in system.search_path():
        if system.exists(f"{folder}/python3"):
            return _first(r"python(\d)\.(\d+)t?$", system.resolve(f"{folder}/python3"))
    return None


def _first(pattern: str, text: str) -> tuple[int, int] | None:
    match = re.search(pattern, text)
    return (int(match[1]), int(match[2])) if match else None
