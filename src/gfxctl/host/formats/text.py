"""What the readers share: splitting text, reading values, and making a machine of GPUs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from gfxctl.errors import InputError, Notice
from gfxctl.host.gpus.pci import is_too_old
from gfxctl.host.machine import Gpu, Machine, number_cards
from gfxctl.target import Target, parse_target

_UNITS = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
_MAJORS = range(6, 20)

# Ways in which a tool's output is not whole. Each completes "The rocminfo output ...".
ENDS_EARLY = "ends early"
STARTS_LATE = "lacks its start"
CUT_SHORT = "cut-short"  # the code of the warning about any of them

EFFECTIVE_ONLY = Notice(
    "effective-target-only",
    "If HSA_OVERRIDE_GFX_VERSION was set when this listing was made, its targets may not be the "
    "GPUs' own.",
    "If it was not set, there is nothing to do.",
)


def no_order(tool: str) -> Notice:
    message = f"{tool} does not tell in which order HIP lists the GPUs, so they have no index."
    return Notice("hip-order-unknown", message)


def lines(text: str) -> Iterator[str]:
    """Each line that is not blank, without its indentation. No tool prints a long one."""
    return (match[0][:1000].rstrip() for match in re.finditer(r"\S.*", text))


def pieces(text: str, start: re.Pattern[str]) -> Iterator[str]:
    """The text, cut before each match."""
    cuts = [0, *(match.start() for match in start.finditer(text)), len(text)]
    return (text[begin:end] for begin, end in pairwise(cuts))


def numbering_flaw(numbers: Sequence[int], first: int, count: int | None = None) -> str | None:
    """Tools number their devices without gaps, which shows when some are missing."""
    if numbers and min(numbers) > first:
        return STARTS_LATE
    expected = range(first, first + (len(numbers) if count is None else count))
    return None if list(numbers) == list(expected) else "has lines missing or out of order"


def pairs(text: str) -> Iterator[tuple[str, str]]:
    """The label and the value of each `label: value` line; other lines are all label."""
    for line in lines(text):
        label, _, value = line.partition(":")
        yield label.strip(), value.strip()


def complaint(text: str) -> str:
    """The line that most likely says what went wrong."""
    first = list(lines(text[:100_000]))
    signs = re.compile(r"(?i)unable|unsupported|error|denied|not (loaded|live|found)")
    return next(filter(signs.search, first), first[0] if first else "")


def number(value: object) -> int | None:
    """The integer that starts a value such as 64(0x40) or 0x74a1; None for N/A and the like."""
    match = re.match(r"0x[0-9a-f]{1,16}|[0-9]{1,20}", str(value).lower())
    return int(match[0], 16 if "x" in match[0] else 10) if match else None


def size(value: object, unit: str = "B") -> int | None:
    """Bytes, from a value such as 64(0x40) KB or 7.98 GB. These tools count in powers of two."""
    match = re.fullmatch(r"([0-9]{1,15}(?:[.,][0-9]{1,9})?)(?:\(\w+\))?\s*([KMG]?B)?", str(value))
    if match is None:
        return None
    return round(float(match[1].replace(",", ".")) * _UNITS[match[2] or unit]) or None


def device_target(value: object) -> Target | None:
    """The target ID, if it is one that a GPU can have.

    That rules out generic targets, and the gfx9010 or gfx3ae that some amdsmi releases print.
    """
    try:
        target = parse_target(str(value).rpartition("--")[2].replace("-strict", ""))
    except InputError:
        return None
    major = target.processor[3:-2]
    return target if major.isdecimal() and int(major) in _MAJORS else None


def processor_in(value: object) -> str | None:
    target = device_target(value)
    return target.processor if target else None


def gpu_with(isa: Target | None) -> Gpu:
    """A GPU of which only the target ID that the runtime uses is known, if even that."""
    if isa is None:
        return Gpu()
    return Gpu(isa.processor, isa.processor, sramecc=isa.sramecc, xnack=isa.xnack)


def machine_of(
    source: str, gpus: Iterable[Gpu], *notices: Notice, flaw: str | None = None
) -> Machine:
    if flaw == STARTS_LATE:  # the GPUs that are lost had the first indices
        gpus = (replace(gpu, hip_index=None) for gpu in gpus)
    numbered = tuple(number_cards(list(gpus)))
    warnings = list(notices)
    old = [gpu for gpu in numbered if is_too_old(gpu)]
    if unknown := sum(gpu.target is None for gpu in numbered) - len(old):
        message = f"The {source} output tells no target for {unknown} of {len(numbered)} GPUs."
        hint = "Run `gfxctl detect --json` on that machine, or name the targets."
        warnings.append(Notice("no-target", message, hint))
    for name in dict.fromkeys(gpu.name or gpu.device_id for gpu in old):
        message = f"ROCm does not cover the {name}: it is older than every target in the data."
        warnings.append(Notice("too-old", message))
    if flaw:
        message = f"The {source} output {flaw}, so GPUs may be missing."
        warnings.append(Notice(CUT_SHORT, message, "Save all of it."))
    return Machine(source, numbered, warnings=tuple(warnings), complete=not flaw and not unknown)
