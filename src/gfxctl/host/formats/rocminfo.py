"""rocminfo's output: whole, an excerpt, or only the lines that `grep Name` leaves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.formats.text import (
    EFFECTIVE_ONLY,
    ENDS_EARLY,
    STARTS_LATE,
    device_target,
    gpu_with,
    lines,
    machine_of,
    number,
    numbering_flaw,
    processor_in,
    size,
)
from gfxctl.host.machine import Gpu, Machine, pci_address
from gfxctl.wording import quoted

_HEADER = "HSA System Attributes"
_LOADED = re.compile(r"ROCk module (?:version \S+ )?is loaded|WSL environment detected")
_AGENT = re.compile("Agent [0-9]{1,4}")
_FAILURE = re.compile(r"ROCk module is NOT|Unable to open /dev/kfd|hsa api call failure")
# This counts as a lost machine only beside the output of others.
_NOT_RUN = re.compile(r"rocminfo'?: (?:command not|not found|No such|Permission|error while)")
_SIGNS = ("Name:", "Agent ", _HEADER, "ROCk module", "/dev/kfd", "hsa api", "* Done", "WSL env")
_MARGIN = 10_000  # characters around the signs that are read too: more than an agent takes
_ISA = "amdgcn-amd-"
# Lines that no one greps for, so that an excerpt with them was cut out of the whole.
_BODY = ("Queue Type", "Pool Info", "Accessible by all", "Machine Models", "FBarrier Max Size")


class _RocminfoCall:
    """What one call of rocminfo printed."""

    def __init__(self) -> None:
        self.is_wsl = self.has_greeting = self.has_header = self.is_done = False
        self.has_body = self.is_grepped = self.is_garbled = False
        self.numbers: list[int] = []
        # Each agent's values by label. A pool's size is under its segment; `ISA` is the own ISA.
        self.agents: list[dict[str, str]] = [{}]
        self._segment = ""

    @property
    def has_begun(self) -> bool:
        return self.has_header or len(self.agents) > 1

    def ends_before(self, line: str) -> bool:
        """Whether the line can only be the next call's."""
        if self.is_done:
            return True
        if _LOADED.match(line):
            return self.has_begun or self.has_body or self.has_greeting
        if _HEADER in line:
            return self.has_begun or self.has_body
        return bool(self.numbers) and _agent_number(line) == 1

    def add_line(self, line: str) -> None:
        if (greets := _LOADED.match(line)) or "librocdxg" in line:
            self.has_greeting |= bool(greets)
            self.is_wsl |= not line.startswith("ROCk")
        elif (agent := _agent_number(line)) is not None:
            self.numbers.append(agent)
        elif _HEADER in line:
            self.has_header = True
        elif line.startswith("*** Done ***"):
            self.is_done = True
        else:
            label, _, value = line.partition(":")
            self._add_value(label.strip(), value.strip())

    def _add_value(self, label: str, value: str) -> None:
        agent = self.agents[-1]
        if label == "Name" and value.startswith(_ISA):
            if device_target(value):
                if "ISA" in agent:  # as `grep amdgcn` leaves it
                    self.agents.append(agent := {})
                agent["ISA"] = value
        elif label == "Name":
            self.agents.append({label: value})
        elif label == "Segment":
            self._segment = value.partition(";")[0]
        elif label == "--":
            self.is_grepped = True
        elif label in _BODY or label == "*******":
            self.has_body = True
        elif value:
            self.is_garbled |= label in ("Device Type", "Chip ID") and label in agent
            agent.setdefault(self._segment if label == "Size" else label, value)

    def flaw(self) -> str | None:
        """What grep leaves has no start or end to look for. Anything else must have both."""
        if flaw := numbering_flaw(self.numbers, 1):
            return flaw
        is_excerpt = not (self.has_header or self.is_done or self.has_body)
        if any(map(_has_two_targets, self.agents)):
            return "gives one agent two targets"
        if is_excerpt or (self.is_grepped and not self.has_header):
            return None if any(map(_is_gpu, self.agents)) else ENDS_EARLY
        if not self.is_done:
            return "ends before its `*** Done ***` line"
        if not self.numbers:
            return STARTS_LATE
        named = [agent for agent in self.agents if "Name" in agent]
        is_sound = len(named) == len(self.numbers) and all(map(_is_whole, named))
        return None if is_sound and not self.is_garbled else "has lines missing or out of order"

    def machine(self) -> Machine | None:
        gpus = [_gpu(agent, index) for index, agent in enumerate(filter(_is_gpu, self.agents))]
        is_run = self.has_header or self.has_greeting or (self.is_done and self.has_body)
        if not (gpus or is_run or (self.numbers and self.has_body)):
            return None
        notices = [EFFECTIVE_ONLY] if gpus else []
        notices += dict.fromkeys(filter(None, map(_override_notice, gpus)))
        machine = machine_of("rocminfo", gpus, *notices, flaw=self.flaw())
        return replace(machine, os="wsl") if self.is_wsl else machine


def read_rocminfo(text: str) -> Iterator[Machine]:
    """A machine for each call, whether it was whole, cut, or failed."""
    if not (signs := [sign for sign in _SIGNS if sign in text]):
        return
    start, end = min(map(text.find, signs)), max(map(text.rfind, signs))
    text = text[max(0, start - _MARGIN) : end + _MARGIN]
    run, has_output = _RocminfoCall(), "Name:" in text
    for line in lines(text):
        if _FAILURE.search(line) or (has_output and _NOT_RUN.search(line)):
            yield from filter(None, [run.machine() if run.has_begun else None, _failed(line)])
            run = _RocminfoCall()
            continue
        if run.ends_before(line):
            yield from filter(None, [run.machine()])
            run = _RocminfoCall()
        run.add_line(line)
    yield from filter(None, [run.machine()])


def _agent_number(line: str) -> int | None:
    return int(line[6:]) if _AGENT.fullmatch(line) else None


def has_failed(machine: Machine) -> bool:
    return any(notice.code == "tool-failed" for notice in machine.warnings)


def _failed(line: str) -> Machine:
    """A run that failed says nothing about which GPUs are there."""
    message = f"rocminfo failed on the saved machine: {quoted(line, 200)}."
    hint = "`gfxctl detect --json` on that machine needs neither ROCm nor access to the GPU."
    return Machine("rocminfo", warnings=(Notice("tool-failed", message, hint),), complete=False)


def _is_gpu(agent: dict[str, str]) -> bool:
    return (
        "ISA" in agent or agent.get("Device Type") == "GPU" or bool(processor_in(agent.get("Name")))
    )


def _has_two_targets(agent: dict[str, str]) -> bool:
    isa = processor_in(agent.get("ISA"))
    return isa is not None and processor_in(agent.get("Name")) not in (None, isa)


def _is_whole(agent: dict[str, str]) -> bool:
    return "Device Type" in agent and (agent["Device Type"] == "GPU") == _is_gpu(agent)


def _gpu(agent: dict[str, str], index: int) -> Gpu:
    get = agent.get
    gpu = gpu_with(device_target(get("ISA")) or device_target(get("Name")))
    device_id = chips.device_id(number(get("Chip ID")))
    location, node, uuid = number(get("BDFID")), number(get("Node")), get("Uuid", "")
    integrated = chips.is_integrated(chips.target_of(device_id) or gpu.target, device_id)
    return replace(
        gpu,
        hip_index=index,
        visible=True,
        name=get("Marketing Name") or chips.name_of(device_id),
        pci=pci_address(0, location & ~7).partition(":")[2] if location else None,
        partition=location & 7 if location else None,
        device_id=device_id,
        asic_revision=number(get("ASIC Revision")),
        uuid=uuid if re.fullmatch("GPU-[0-9a-f]{16}", uuid) else None,
        compute_units=number(get("Compute Unit")),
        memory_bytes=size(get("GLOBAL")),
        lds_bytes=size(get("GROUP")),
        wave_size=number(get("Wavefront Size")),
        integrated=True if "APU" in get("Memory Properties", "") else integrated,
        node=node,
    )


def _override_notice(gpu: Gpu) -> Notice | None:
    """An override leaves the chip id alone. Early MI300s, though, really had other targets."""
    listed = chips.target_of(gpu.device_id)
    if listed is None or gpu.target in (listed, None) or chips.has(gpu.target, "early"):
        return None
    return Notice(
        "override",
        f"rocminfo shows {gpu.target}, but the chip {gpu.device_id} is a {listed}: "
        "HSA_OVERRIDE_GFX_VERSION was probably set.",
        f"Without it, that GPU needs code built for {listed}.",
    )
