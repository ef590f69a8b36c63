"""Where the active Python environment keeps its packages. Nothing in it is run."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator

from gfxctl.host.globs import glob
from gfxctl.host.system import System

_VERSION = r"(?m)python(3\.[0-9]+t?)$"


def package_folders(system: System) -> Iterator[str]:
    """The folders in which to look for an installed package, the likeliest first.

    gfxctl may live in an environment of its own, as with pipx, so an activated one comes first.
    """
    yield from filter(None, system.env.get("PYTHONPATH", "").split(os.pathsep))
    if venv := system.env.get("VIRTUAL_ENV"):
        yield from _venv_folders(system, venv)
        return
    own = sys.path[1:] if system.is_live else []
    if sys.prefix != sys.base_prefix:
        yield from own
    if conda := system.env.get("CONDA_PREFIX"):
        yield from _interpreter_folders(system, f"{conda}/bin")
        return
    yield from own
    for folder in system.search_path():
        if system.exists(f"{folder}/python3"):
            prefix = folder.rstrip("/").rpartition("/")[0]
            is_venv = system.exists(f"{prefix}/pyvenv.cfg")
            yield from (
                _venv_folders(system, prefix) if is_venv else _interpreter_folders(system, folder)
            )
            return
    yield from user_folders(system, None)


def site_folders(system: System, prefix: str) -> Iterator[str]:
    """The package folders below an installation prefix, on Linux and on Windows."""
    for lib in (f"{prefix}/lib", f"{prefix}/lib64"):
        for name in system.names(lib):
            if name.startswith("python3"):
                yield f"{lib}/{name}/site-packages"
                yield f"{lib}/{name}/dist-packages"
    yield f"{prefix}/Lib/site-packages"


def user_folders(system: System, version: str | None) -> list[str]:
    """Where `pip install --user` puts packages for Python 3.12, say, as the site module has it.

    Without a version, that folder counts only if the user has just one.
    """
    env, home = system.env, system.env.get("HOME")
    default = f"{env['APPDATA']}/Python" if env.get("APPDATA") else home and f"{home}/.local"
    base = env.get("PYTHONUSERBASE") or default
    if not base or env.get("PYTHONNOUSERSITE", "") not in ("", "0"):
        return []
    number = version or "3.*"
    parents = (f"lib/python{number}", f"Python{number.replace('.', '')}")
    found = [each for parent in parents for each in glob(system, f"{parent}/site-packages", base)]
    return found if len(found) == 1 else []


def _venv_folders(system: System, venv: str) -> Iterator[str]:
    yield from site_folders(system, venv)
    lines = (line.partition("=") for line in system.text(f"{venv}/pyvenv.cfg").splitlines())
    config = {key.strip(): value.strip() for key, _, value in lines}
    if config.get("include-system-site-packages", "").lower() == "true" and "home" in config:
        yield from _interpreter_folders(system, config["home"])


def _interpreter_folders(system: System, bin_folder: str) -> Iterator[str]:
    prefix = bin_folder.rstrip("/").removesuffix("/bin")
    # The version is in the interpreter's real name, or else in that of its one folder.
    real = system.resolve(f"{prefix}/bin/python3") if system.exists(f"{prefix}/bin/python3") else ""
    versions = re.findall(_VERSION, real) or re.findall(
        _VERSION, "\n".join(system.names(f"{prefix}/lib"))
    )
    yield from user_folders(system, versions[0] if len(versions) == 1 else None)
    if prefix in ("", "/usr"):  # pip installs beside a distribution's Python, not into it
        yield from site_folders(system, "/usr/local")
    yield from site_folders(system, prefix or "/usr")
