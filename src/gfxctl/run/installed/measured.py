"""Verdicts from the installed libraries in place of the data: `--installed`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from gfxctl.binary.model import DeviceCode
from gfxctl.data.model import Measurement, Status
from gfxctl.errors import Notice, Warn
from gfxctl.host.python.pytorch import find_pytorch
from gfxctl.run.inputs import Inputs
from gfxctl.run.installed.kernels import LIBRARIES, InstalledCopy, find_installed, installed_code
from gfxctl.run.installed.runtime import Runtime, installed_runtime, pytorch_runtime
from gfxctl.run.installed.will_run import will_run
from gfxctl.run.versions import choose_versions
from gfxctl.target import SPIRV, Target
from gfxctl.wording import joined


def installed_measurements(inputs: Inputs, warn: Warn) -> dict[str, Measurement]:
    """One for each library that is installed. Its files are read when it is first asked."""
    found = {name: find_installed(inputs.system, name) for name in LIBRARIES}
    if absent := [LIBRARIES[name].title for name, copies in found.items() if not copies]:
        names = joined(absent, "or")
        warn(
            Notice(
                "not-installed",
                f"No installed {names} was found, so the data answers for "
                f"{'them' if absent[1:] else 'it'}.",
                "To read another installation, activate its environment or set ROCM_PATH.",
            )
        )
    installed = cache(partial(_installed_runtime, inputs))  # the search reads many files
    return {
        name: _measurement(inputs, name, copies, installed, warn)
        for name, copies in found.items()
        if copies
    }


def _installed_runtime(inputs: Inputs) -> Runtime:
    stated = choose_versions(inputs, inputs.config.versions).rocm
    is_given = stated.origin in ("flag", "environment")
    return installed_runtime(inputs.system, stated.version if is_given else None)


def _measurement(
    inputs: Inputs,
    name: str,
    copies: list[InstalledCopy],
    installed: Callable[[], Runtime],
    warn: Warn,
) -> Measurement:
    system, title = inputs.system, LIBRARIES[name].title

    @cache
    def read() -> tuple[DeviceCode, Runtime]:
        code, pytorch = installed_code(system, name, copies), find_pytorch(system)
        if pytorch and pytorch.is_rocm and pytorch.is_beside(code.input):
            return code, pytorch_runtime(system, pytorch, installed())
        return code, installed()

    def measure(target: Target) -> tuple[Status, str] | None:
        if target.processor == SPIRV:
            return None
        code, runtime = read()
        answer = will_run(code, target, runtime, inputs.catalog)
        path = answer.part or code.path
        if answer.runs is None:
            message = f"The data answers for {title} on {target}: {path} {answer.reason}."
            warn(Notice("not-measured", message))
            return None
        if not answer.runs:
            return "unsupported", f"In the installed {title}, {path} {answer.reason}."
        if answer.is_most:
            return "supported", f"The installed {title} has kernels, but {path} {answer.reason}."
        held = f"{target}, as {answer.only_as} only," if answer.only_as else target
        return "supported", f"The installed {title} has kernels for {held} in {path}."

    return measure
