"""Whether a GPU can run another target's code, from stand_ins.toml and the architectures."""

from __future__ import annotations

from typing import Literal, NamedTuple

from gfxctl.data.catalog import Catalog


class StandInVerdict(NamedTuple):
    status: Literal["reported", "unreported", "risky", "bad"]
    reason: str
    sources: tuple[str, ...] = ()


def judge_pair(gpu: str, stand_in: str, catalog: Catalog) -> StandInVerdict:
    from gfxctl.data.stand_ins import load_stand_ins  # few runs meet an override

    known = load_stand_ins(catalog)
    for row in known.pairs:
        if gpu in row.gpus and stand_in in row.stand_ins:
            return StandInVerdict(
                row.status, row.reason.format(gpu=gpu, stand_in=stand_in), row.sources
            )
    processors = (catalog.processors.get(name) for name in (gpu, stand_in))
    real, shown = (each.architecture if each else None for each in processors)
    # RDNA3.5 is of RDNA3's generation. The runtime itself compares the first of the three numbers.
    differ = real and shown and real.partition(".")[0] != shown.partition(".")[0]
    if differ or _numbers(gpu)[0] != _numbers(stand_in)[0]:
        which = f" ({shown}, not {real})" if differ else ""
        reason = f"That is another generation{which}: its code faults, and can crash the machine."
        return StandInVerdict("bad", reason, known.across_generations)
    if stand_in not in catalog.processors:
        return StandInVerdict("risky", f"gfxctl knows no target {stand_in}.")
    if real and shown and real != shown:
        return StandInVerdict(
            "risky", f"{shown} and {real} differ, and gfxctl knows no report of this."
        )
    return StandInVerdict("unreported", "gfxctl knows no report of whether this works.")


def reported_stand_ins(gpu: str, status: str = "reported") -> list[str]:
    from gfxctl.data.stand_ins import load_stand_ins

    rows = (row for row in load_stand_ins(Catalog()).pairs if row.status == status)
    return [name for row in rows if gpu in row.gpus for name in row.stand_ins]


def gfx_version_of(target: str) -> str:
    """9.0.10 for gfx90a."""
    return ".".join(map(str, _numbers(target)))


def _numbers(target: str) -> tuple[int, int, int]:
    digits = target.removeprefix("gfx").partition("-")[0]
    return int(digits[:-2]), int(digits[-2], 16), int(digits[-1], 16)
