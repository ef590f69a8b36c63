"""amd-smi's `static` and `list`, as JSON and as text, and what our amdsmi script prints.

amd-smi reads the driver's files, so its targets are physical. It lists GPUs by PCI address, which
need not be HIP's order.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gfxctl.data import chips
from gfxctl.host.formats.text import (
    ENDS_EARLY,
    machine_of,
    no_order,
    number,
    numbering_flaw,
    pairs,
    processor_in,
    size,
)
from gfxctl.host.gpus.products import identified
from gfxctl.host.machine import Gpu, Machine

_SECTIONS = ("asic", "bus", "vram", "partition")


def parse_document(document: object, source: str = "amd-smi") -> Machine | None:
    """Before amd-smi 26 the document is a list of GPUs; since then that list is `gpu_data`."""
    entries = document.get("gpu_data", [document]) if isinstance(document, dict) else document
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        return None
    if not any(key in each for each in entries for key in ("asic", "bus", "bdf")):
        return Machine(source) if document == {"gpu_data": []} else None
    return _machine(source, entries)


def parse_probe(text: str) -> Machine | None:
    for line in text.split("\n"):
        if line.startswith('{"gpu_data"'):
            with suppress(ValueError):
                return parse_document(json.loads(line), "amdsmi")
    return None


def read_text(text: str) -> Iterator[Machine]:
    """The text form has the JSON's keys in capitals; a section's heading has no value."""
    if "GPU:" not in text:
        return
    entries: list[dict[str, Any]] = []
    section: dict[str, Any] = {}
    for label, value in pairs(text):
        if label == "GPU" and value.isdecimal():
            if value == "0":
                yield from filter(None, [parse_document(entries)])
                entries = []
            entries.append(section := {"gpu": number(value)})
        elif entries and label.isupper():
            if value:
                section.setdefault(label.lower(), value)
            else:
                section = entries[-1].setdefault(label.lower(), {})
                section = section if isinstance(section, dict) else {}
    yield from filter(None, [parse_document(entries)])


def _machine(source: str, entries: Sequence[dict[str, Any]]) -> Machine:
    gpus = [_gpu(entry) for entry in entries]
    flaw = numbering_flaw([each["gpu"] for each in entries if type(each.get("gpu")) is int], 0)
    # All the GPUs have the same sections, so a last one with fewer was cut.
    if _known_keys(entries[-1]) < _known_keys(entries[0]):
        flaw = flaw or ENDS_EARLY
    nodes = {gpu.node for gpu in gpus}
    if len(gpus) > 1 and (None in nodes or len(nodes) < len(gpus)):
        unordered = (replace(gpu, node=None) for gpu in gpus)
        machine = machine_of(source, unordered, no_order("amd-smi"), flaw=flaw)
    else:
        gpus.sort(key=lambda gpu: gpu.node or 0)
        ordered = (replace(gpu, hip_index=i, visible=True) for i, gpu in enumerate(gpus))
        machine = machine_of(source, ordered, flaw=flaw)
    driver = entries[0].get("driver")
    version = driver.get("version") if isinstance(driver, dict) else None
    is_version = isinstance(version, str) and version[:1].isdecimal()
    return replace(machine, driver_version=version if is_version else None)


def _known_keys(entry: dict[str, Any]) -> set[str]:
    return entry.keys() & {*_SECTIONS, "bdf", "node_id"}


def _gpu(entry: dict[str, Any]) -> Gpu:
    values = dict(entry)
    for section in _SECTIONS:
        if isinstance(entry.get(section), dict):
            values.update(entry[section])
    get = values.get
    device_id = chips.device_id(number(get("device_id")))
    reported = processor_in(get("target_graphics_version"))
    address = re.fullmatch(r"([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2})\.([0-7])", _lower(get("bdf")))
    memory, name, uuid = get("size"), get("market_name"), _lower(get("hip_uuid"))
    if isinstance(memory, dict):
        memory = f"{memory.get('value')} {memory.get('unit')}"
    is_name = isinstance(name, str) and name not in ("", "N/A") and not name.startswith("0x")
    partition = number(get("partition_id"))
    return replace(
        identified(device_id, name if is_name else None, reported),
        pci=(f"{address[1]}.0" if partition else address[0]) if address else None,
        partition=partition,
        uuid=f"GPU{uuid[3:]}" if re.fullmatch("gpu-[0-9a-f]{16}", uuid) else None,
        compute_units=number(get("num_compute_units")) or None,
        memory_bytes=size(memory, "MB"),
        node=number(get("node_id")) or None,
    )


def _lower(value: object) -> str:
    return value.lower() if isinstance(value, str) else ""
