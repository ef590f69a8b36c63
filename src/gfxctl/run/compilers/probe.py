"""Ask a clang which targets it takes."""

import os
import re
import shutil
from collections.abc import Iterable
from functools import cached_property

from gfxctl.data.model import Status
from gfxctl.errors import InputError
from gfxctl.host.process import run_command
from gfxctl.target import SPIRV, Target
from gfxctl.wording import quoted

TIMEOUT_SECONDS = 30.0  # a cold clang on a network file system loads slowly
_HINT = "Give a clang with the AMDGPU backend, such as ROCm's amdclang++."
_REFUSAL = re.compile(r"error: (?:unsupported \w+ gpu architecture|invalid target ID)")


class Clang:
    """The backend lists its processors, but the HIP driver keeps a list of its own."""

    def __init__(self, path: str) -> None:
        self._given = path
        self.program = shutil.which(os.path.expanduser(path)) or ""  # noqa: PTH111
        if not self.program:
            message = f"The compiler {quoted(path, 300)} is not a program that can be run."
            raise InputError("bad-compiler", message, _HINT)
        self.program = os.path.abspath(self.program)  # noqa: PTH100 (a link's name sets clang's mode)
        output = self._ask("--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
        self._processors = set(re.findall(r"(?m)^\s+(gfx[0-9a-z-]+)\s*$", output))
        if not self._processors:
            said = next((line for line in output.splitlines() if "error" in line), "")
            message = f"The compiler {quoted(path, 300)} lists no AMD GPU"
            message += f": it says {quoted(said, 200)}." if said else "."
            raise InputError("bad-compiler", message, _HINT)
        version = re.search(r"clang version ([0-9][0-9.]*)", output)
        self.name = f"{self.program} (clang {version[1]})" if version else self.program

    def _ask(self, *arguments: str) -> str:
        try:
            return run_command([self.program, *arguments], os.environ, TIMEOUT_SECONDS)[1]
        except OSError as error:
            message = f"The compiler {quoted(self._given, 300)} failed: {error.strerror or error}."
            raise InputError("bad-compiler", message, _HINT) from None

    def _driver_takes(self, targets: Iterable[str]) -> bool:
        flags = (f"--offload-arch={target}" for target in targets)
        plan = self._ask("-###", "-x", "hip", "-nogpulib", "-nogpuinc", "-c", *flags, os.devnull)
        return _REFUSAL.search(plan) is None

    @cached_property
    def _driver_takes_all(self) -> bool:
        return self._driver_takes(sorted(self._processors))

    def measure(self, target: Target) -> tuple[Status, str]:
        if target.processor != SPIRV and target.processor not in self._processors:
            return "unsupported", f"{self.name} does not list {target.processor}."
        is_plain = str(target) in self._processors
        if (is_plain and self._driver_takes_all) or self._driver_takes([str(target)]):
            return "supported", f"{self.name} takes {target}."
        return "unsupported", f"{self.name} refuses --offload-arch={target}."
