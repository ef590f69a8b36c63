"""A build as a command for pip or uv, or as a file that they read."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gfxctl.data.builds import Build, Python
from gfxctl.data.model import Os

PackageFormat = Literal["pip", "uv", "pyproject", "requirements"]


class Install(NamedTuple):
    build: Build
    os: Os
    index_url: str  # empty for PyPI
    from_index: tuple[str, ...]
    from_pypi: tuple[str, ...]
    new_python: Python | None  # the command makes an environment with it first

    @property
    def folder(self) -> str:
        """Of the new environment, which must not replace a .venv that is there."""
        return f".venv-{dotted(self.new_python)}" if self.new_python else ""

    @property
    def has_prerelease(self) -> bool:
        """uv 0.9 refuses a pre-release that only a dependency asks for; 0.13 takes it."""
        return any(re.search(r"==[0-9.]+a", each) for each in self.from_index)


def install_of(
    build: Build, os: Os, targets: Sequence[str], new_python: Python | None = None
) -> Install:
    devices = ",".join(f"device-{name}" for name in dict.fromkeys(targets))
    versions = (build.name, *build.row.companions)
    blanks = {"rocm": build.rocm_name, "major": build.rocm.major, "devices": devices}

    def filled(templates: Sequence[str]) -> tuple[str, ...]:
        absent = f"{{{len(versions)}}}"  # a build may lack its last companion
        return tuple(each.format(*versions, **blanks) for each in templates if absent not in each)

    channel = build.channel
    index_url = (build.row.index_url or channel.index_url).format(*versions, **blanks)
    return Install(
        build, os, index_url, filled(channel.requirements), filled(channel.from_pypi), new_python
    )


def written(install: Install, form: PackageFormat) -> str:
    if form == "pyproject":
        return _pyproject(install)
    return _requirements(install) if form == "requirements" else _command(install, form)


def steps_of(install: Install, form: PackageFormat, python: Python | None) -> tuple[str, ...]:
    """From nothing to installed. A step is a sentence, and on each further line what to copy."""
    text = written(install, form)
    if form == "pyproject":
        return f"Save this as pyproject.toml:\n{text}", "Make its environment:\nuv sync"
    if form == "requirements":
        environment = environment_step(install.os, "pip", install.new_python or python)
        last = "Install it:\npython -m pip install -r rocm.txt"
        return environment, f"Save this as rocm.txt:\n{text}", last
    if install.new_python:
        last = f"Activate that environment:\n{_activation(install.os, install.folder)}"
        return f"Install the build into a new virtual environment:\n{text}", last
    return environment_step(install.os, form, python), f"Install the build:\n{text}"


def environment_step(os: Os, tool: str, python: Python | None) -> str:
    if tool == "uv":
        making = f"uv venv --python {dotted(python)}" if python else "uv venv"
    else:
        making = f"{_launcher(os, python)} -m venv .venv"
    lead = "Make a virtual environment and activate it, unless you are in one:"
    return f"{lead}\n{making}\n{_activation(os, '.venv')}"


def _launcher(os: Os, python: Python | None) -> str:
    return ("py -" if os == "windows" else "python") + (dotted(python) if python else "3")


def _activation(os: Os, folder: str) -> str:
    return f".\\{folder}\\Scripts\\activate" if os == "windows" else f". {folder}/bin/activate"


def dotted(python: Python) -> str:
    return f"{python[0]}.{python[1]}"


def pythons_of(build: Build, os: Os) -> str:
    """As in "3.11 to 3.14"."""
    return " to ".join(map(dotted, dict.fromkeys(build.pythons(os))))


def _command(install: Install, tool: PackageFormat) -> str:
    """Double quotes keep these words whole in sh, zsh, fish, PowerShell and cmd.exe alike."""
    steps, start = [], "uv pip install" if tool == "uv" else "python -m pip install"
    if install.new_python:
        python, folder = dotted(install.new_python), install.folder
        if tool == "uv":
            steps, start = [f"uv venv --python {python} {folder}"], f"{start} --python {folder}"
        else:
            steps = [f"{_launcher(install.os, install.new_python)} -m venv {folder}"]
            start = (
                f".\\{folder}\\Scripts\\" if install.os == "windows" else f"{folder}/bin/"
            ) + start
    option = "--extra-index-url" if install.build.channel.beside_pypi else "--index-url"
    url = f'"{install.index_url}"' if "[" in install.index_url else install.index_url  # IPv6
    options = [option, url] if url else []
    if tool == "uv" and install.has_prerelease:
        options.append("--prerelease allow")
    steps.append(" ".join([start, *options, *(f'"{each}"' for each in install.from_index)]))
    if install.from_pypi:
        steps.append(" ".join([start, *(f'"{each}"' for each in install.from_pypi)]))
    # The PowerShell that Windows comes with has no &&.
    return ("\n" if install.os == "windows" else " && ").join(steps)


def _requirements(install: Install) -> str:
    if not install.index_url:
        return "\n".join(install.from_index)
    if install.from_pypi:
        # AMD's index answers 403 for what it lacks, and by default uv then looks no further.
        head = ["# With uv, pass --index-strategy unsafe-best-match."]
    elif install.build.channel.beside_pypi:
        head = []
    else:
        head = [
            "# This index replaces PyPI, so keep other requirements in another file.",
            "# If uv is configured with a mirror, repeat this --index-url on its command line.",
        ]
    if install.has_prerelease:
        head.append("# With uv, pass --prerelease allow.")
    needs_pypi = install.from_pypi or install.build.channel.beside_pypi
    index = f"{'--extra-index-url' if needs_pypi else '--index-url'} {install.index_url}"
    return "\n".join([*head, index, *install.from_index, *install.from_pypi])


def _pyproject(install: Install) -> str:
    first, last = install.build.pythons(install.os)
    platform = "win32" if install.os == "windows" else "linux"
    lines = [
        "[project]",
        'name = "my-project"',
        'version = "0.1.0"',
        f'requires-python = ">={dotted(first)},<{dotted((last[0], last[1] + 1))}"',
        "dependencies = [",
        *(f'    "{each}",' for each in (*install.from_index, *install.from_pypi)),
        "]",
        "",
        "[tool.uv]",
        f"environments = [\"sys_platform == '{platform}'\"]",
        *(['prerelease = "allow"'] if install.has_prerelease else []),
    ]
    index = [
        "",
        "# Not `explicit`, because the packages that these depend on come from here too.",
        "[[tool.uv.index]]",
        'name = "rocm"',
        f'url = "{install.index_url}"',
        "ignore-error-codes = [403]  # how it may answer for a package that PyPI should supply",
    ]
    return "\n".join(lines + index if install.index_url else lines)
