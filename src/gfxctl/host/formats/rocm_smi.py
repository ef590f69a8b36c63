"""rocm-smi: its tables, its `GPU[0] : Card Model: ...` lines, and the same as JSON or CSV.

Like amd-smi it reads the driver's files, so its targets are physical and its order is not HIP's.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.host.formats.lspci import ADDRESS
from gfxctl.host.formats.text import (
    ENDS_EARLY,
    STARTS_LATE,
    lines,
    machine_of,
    no_order,
    number,
    numbering_flaw,
    processor_in,
    size,
)
from gfxctl.host.gpus.products import identified
from gfxctl.host.machine import Gpu, Machine

_HEADER, _FOOTER = "ROCm System Management Interface", "End of ROCm SMI Log"
_PAIR = re.compile(r"GPU\[([0-9]{1,4})\]\s*:\s*([^:]+):\s*(.*)")
# A row of the plain table starts with the index, the node and the PCI id; that of --showhw too.
_ROW = re.compile(r"([0-9]{1,4})\s+(?:(?:[0-9]+|N/A)\s+)?(0x[0-9a-f]{4}),?\s(.*)")
# Before ROCm 6.1 a row has no id, or in brackets that of the board, with a name on the next line.
_OLD_ROW = re.compile(r"([0-9]{1,4})\s+(?:(\[0x\w+ : 0x\w+\])|[0-9.]+(?:c|\W{1,2}C) |N/A ).*%.*")
# "Card model", with a small m, is likewise the board's id and not the chip's.
_IDS = ("Card Model", "Device ID", "GPU ID")
_NAMES = ("Card Series", "Card series", "Device Name")  # the chip's id, where pci.ids lacks it
# A spreadsheet may have saved it again, with quotes or another separator.
_CSV_HEADER = re.compile(r'"?device"? *([,;\t])')
# The headings of the two tables, which people paste without the banner.
_HEADING = re.compile(r"(?m)^\W*(?:Device +Node +IDs|GPU +NODE +DID) ")
# In the plain table it follows the two modes, and --showhw has it last, after the address.
_PARTITION = re.compile(
    r"(?:NPS[0-9]|N/A), +(?:[A-Z]PX|N/A), +([0-9]{1,2})\b|\.[0-7] +([0-9]{1,2})$"
)

_Cards = dict[int, dict[str, str]]


def parse_document(document: object) -> Machine | None:
    if not isinstance(document, dict):
        return None
    cards = {
        int(key[4:]): {label: str(value) for label, value in values.items()}
        for key, values in document.items()
        if re.fullmatch("card[0-9]{1,4}", key) and isinstance(values, dict)
    }
    system = document.get("system")
    driver = system.get("Driver version") if isinstance(system, dict) else None
    return _machine(cards, None, driver) if cards else None


def read_rocm_smi(text: str) -> Iterator[Machine]:
    if _CSV_HEADER.search(text):
        yield from _read_csv(text)
    if any(sign in text for sign in (_HEADER, _FOOTER, "GPU[")) or _HEADING.search(text):
        yield from _read_reports(text)


def _read_reports(text: str) -> Iterator[Machine]:
    """A whole report stands between two banners, but people also paste its lines alone."""
    cards: _Cards = {}
    started, driver, unnamed = False, None, None
    for line in lines(text):
        if _HEADER in line or _FOOTER in line:
            ends = _FOOTER in line
            flaw = None if started == ends else ENDS_EARLY if started else STARTS_LATE
            if cards or flaw:
                yield _machine(cards, flaw, driver)
            cards, started, driver = {}, not ends, None
        elif unnamed is not None:
            unnamed["Card Series"], unnamed = line, None
        elif pair := _PAIR.match(line):
            cards.setdefault(int(pair[1]), {}).setdefault(pair[2].strip(), pair[3].strip())
        elif line.startswith("Driver version:"):
            driver = line.partition(":")[2].strip()
        elif row := _ROW.match(line):
            cards.setdefault(int(row[1]), {}).update(_row_values(row[2], row[3]))
        elif started and (row := _OLD_ROW.match(line)):
            values = cards.setdefault(int(row[1]), {})
            unnamed = values if row[2] else None
    if cards or started:
        yield _machine(cards, ENDS_EARLY if started else None, driver)


def _row_values(device_id: str, rest: str) -> Iterator[tuple[str, str]]:
    """What a table's row tells, under the labels that the other forms use."""
    yield "Device ID", device_id
    if partition := _PARTITION.search(rest):
        yield "Partition ID", partition[1] or partition[2]
    if target := re.search(r"gfx\w+", rest):
        yield "GFX Version", target[0]
    if address := re.search(ADDRESS, rest.lower()):
        yield "PCI Bus", address[0]


def _read_csv(text: str) -> Iterator[Machine]:
    """It has no end mark, but a row that was cut has fewer fields."""
    import csv

    labels: list[str] = []
    cards: _Cards = {}
    flaw, separator = None, ","
    for line in (*lines(text), "device,"):
        header = _CSV_HEADER.match(line)
        if not (header or (labels and "card" in line)):
            continue
        separator = header[1] if header else separator
        line = re.sub("[\0\r]", "", line)  # csv raises on these
        values = [each.strip() for each in next(csv.reader([line], delimiter=separator)) or [""]]
        if header:
            if cards:
                yield _machine(cards, flaw, None)
            labels, cards, flaw = values, {}, None
        elif row := re.fullmatch("card([0-9]{1,4})", values[0]):
            flaw = ENDS_EARLY if len(values) < len(labels) else flaw
            cards[int(row[1])] = {} if flaw else dict(zip(labels, values, strict=False))


def _machine(cards: _Cards, flaw: str | None, driver: object) -> Machine:
    gpus = [_gpu(cards[index]) for index in sorted(cards)]
    notices = [no_order("rocm-smi")] if gpus[1:] else []
    machine = machine_of("rocm-smi", gpus, *notices, flaw=flaw or numbering_flaw(sorted(cards), 0))
    return replace(machine, os="linux", driver_version=driver if isinstance(driver, str) else None)


def _gpu(values: Mapping[str, str]) -> Gpu:
    names = [values.get(key, "") for key in _NAMES]
    ids = (*(values.get(key) for key in _IDS), *(each for each in names if each[:2] == "0x"))
    device_id = chips.device_id(next(filter(None, map(number, ids)), None))
    name = next((each for each in names if each not in ("", "N/A") and each[:2] != "0x"), None)
    address, partition = values.get("PCI Bus", "").lower(), number(values.get("Partition ID"))
    address = f"{address[:-1]}0" if partition else address  # the driver puts it in the function
    return replace(
        identified(device_id, name, processor_in(values.get("GFX Version"))),
        pci=address if re.fullmatch(ADDRESS, address) else None,
        partition=partition,
        memory_bytes=size(values.get("VRAM Total Memory (B)")),
    )
