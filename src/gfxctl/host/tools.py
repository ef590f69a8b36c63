"""Ask AMD's tools, for machines without a KFD topology: WSL, Windows and some sandboxes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gfxctl.errors import Notice
from gfxctl.host.gpus.gfx_version import GFX_VERSION, apply_gfx_version
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.gpus.visibility import MASKS, apply_masks
from gfxctl.host.machine import Machine
from gfxctl.host.python.site_packages import package_folders
from gfxctl.host.software.rocm import RocmInstall, rules_of
from gfxctl.host.system import CommandRunner, System
from gfxctl.pasted import clean
from gfxctl.wording import quoted

_WSL_DEVICE = "/dev/dxg"
# What rocminfo, HIP and amdsmi print when there is simply no driver or no GPU.
_NOTHING_THERE = (
    *("possibly no GPU devices", "hipErrorNoDevice", "no ROCm-capable device"),
    "DRIVER_NOT_LOADED",
)


class Tools:
    def __init__(self, system: System, run: CommandRunner, rocm: RocmInstall | None) -> None:
        self._system = system
        self._runner = run
        self._rocm = rocm
        # A tool would leave hidden GPUs out, so it runs without the masks.
        self._env = {name: value for name, value in system.env.items() if name not in MASKS}
        self._problems: list[Notice] = []

    def ask(self, has_cards: bool) -> Machine:
        """The first whole answer of amdsmi, rocminfo and hipInfo; else the first partial one."""
        best = None
        for source in (self._amdsmi, self._rocminfo, self._hipinfo):
            if (answer := source()) and answer.gpus and (best is None or answer.complete):
                best = answer
                if best.complete:
                    break
        if best is None:
            return self._without_answer(has_cards)
        hangs = [each for each in self._problems if each.code == "tool-timeout"]
        return replace(best, warnings=(*hangs, *best.warnings))

    def _without_answer(self, has_cards: bool) -> Machine:
        """A failed tool leaves the question open, unless the PCI bus can answer it."""
        system = self._system
        on_windows = os.name == "nt" or system.exists(_WSL_DEVICE)
        bus_tells = not on_windows and bool(system.names(DEVICES))
        notices = [
            each for each in self._problems if each.code != "no-amdsmi" or has_cards or on_windows
        ]
        if system.exists(_WSL_DEVICE) and not self._find("rocminfo"):
            message = "Under WSL only rocminfo can list the GPUs, and it was not found."
            notices.append(Notice("no-tool", message, "Put it on PATH, or name the targets."))
        codes = {each.code for each in notices}
        is_open = bool(codes & {"tool-timeout", "no-tool"}) or (
            "tool-failed" in codes and not bus_tells
        )
        return Machine("none", warnings=tuple(notices), complete=has_cards or not is_open)

    def _amdsmi(self) -> Machine | None:
        system, env = self._system, dict(self._env)
        folders = [*package_folders(system), *(sys.path[1:] if system.is_live else ())]
        if self._rocm:
            folders.insert(0, f"{self._rocm.prefix}/share/amd_smi")  # it matches the library
            env.setdefault("ROCM_PATH", self._rocm.prefix)  # where the binding seeks its library
        marks = ("amdsmi/__init__.py", "amdsmi.py")
        folder = next((f for f in folders if any(system.exists(f"{f}/{m}") for m in marks)), None)
        if folder is None:
            return None
        from pathlib import Path

        from gfxctl.host.formats.amd_smi import parse_probe

        command = [sys.executable, str(Path(__file__).with_name("amdsmi_probe.py")), folder]
        machine = self._read("amdsmi", command, env, parse_probe)
        if machine is None or any(gpu.visible is None for gpu in machine.gpus):
            return machine
        rules = rules_of(self._rocm)
        gpus, of_gfx_version = apply_gfx_version(machine.gpus, system.env, rules)
        gpus, of_masks = apply_masks(gpus, system.env, rules)
        return replace(
            machine, gpus=tuple(gpus), warnings=(*machine.warnings, *of_masks, *of_gfx_version)
        )

    def _rocminfo(self) -> Machine | None:
        if not (program := self._find("rocminfo")):
            return None
        from gfxctl.host.formats.rocminfo import has_failed, read_rocminfo
        from gfxctl.host.formats.text import EFFECTIVE_ONLY

        def parse(text: str) -> Machine | None:
            runs = list(read_rocminfo(text))
            return runs[-1] if runs and not any(map(has_failed, runs)) else None

        machine = self._read("rocminfo", [program], self._env, parse)
        if machine is None:
            return None
        gpus, of_masks = apply_masks(machine.gpus, self._system.env, rules_of(self._rocm))
        overridden = any(name.startswith(GFX_VERSION) for name in self._env)
        notices = [each for each in machine.warnings if overridden or each != EFFECTIVE_ONLY]
        return replace(machine, gpus=tuple(gpus), warnings=(*notices, *of_masks))

    def _hipinfo(self) -> Machine | None:
        if not (program := self._find("hipInfo.exe" if os.name == "nt" else "hipInfo")):
            return None
        from gfxctl.host.formats.hipinfo import read_hipinfo
        from gfxctl.host.formats.text import EFFECTIVE_ONLY

        def parse(text: str) -> Machine | None:
            return next(read_hipinfo(text), None)

        machine = self._read("hipInfo", [program], self._env, parse)
        if machine is None:
            return None
        gpus = machine.gpus
        if len(self._env) != len(self._system.env):
            # HIP has another back end on Windows, so we ask it what the masks do.
            masked = self._read("hipInfo", [program], self._system.env, parse)
            indices = {gpu.pci: gpu.hip_index for gpu in masked.gpus} if masked else {}
            gpus = tuple(
                replace(gpu, hip_index=indices.get(gpu.pci), visible=gpu.pci in indices)
                for gpu in gpus
            )
        notices = tuple(each for each in machine.warnings if each != EFFECTIVE_ONLY)
        return replace(machine, gpus=gpus, warnings=notices)

    def _find(self, name: str) -> str | None:
        folders = self._system.search_path()
        if self._rocm:
            folders.append(f"{self._rocm.prefix}/bin")
        paths = (f"{folder}/{name}" for folder in folders)
        return next(filter(self._system.exists, paths), None)

    def _read(
        self,
        tool: str,
        command: Sequence[str],
        env: Mapping[str, str],
        parse: Callable[[str], Machine | None],
    ) -> Machine | None:
        """Run a tool and parse what it prints. Why it gave nothing is kept for later."""
        from gfxctl.host.amdsmi_probe import NO_LIBRARY
        from gfxctl.host.formats.text import complaint

        try:
            status, output = self._runner(command, env)
        except TimeoutError as error:
            hint = "The GPU or its driver may be stuck; name the targets to go on without it."
            self._problems.append(Notice("tool-timeout", f"{tool} hung: {error}.", hint))
            return None
        except OSError as error:
            status, output = 1, error.strerror or str(error)
        output = clean(output)
        machine = parse(output)
        if machine and (machine.gpus or (status == 0 and machine.complete)):
            return machine
        if NO_LIBRARY in output:
            hint = "ROCM_PATH tells it where to look."
            self._problems.append(Notice("no-amdsmi", NO_LIBRARY, hint))
        elif not any(sign in output for sign in _NOTHING_THERE):
            said = quoted(complaint(output), 200) if output.strip() else "nothing"
            message = f"{tool} listed no GPU. It ended with status {status} and said {said}."
            self._problems.append(Notice("tool-failed", message, "Mend that, or name the targets."))
        return None
