"""What detection finds. In every field, None means that the source does not say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gfxctl.errors import Notice

GpuState = Literal["ready", "no-driver", "unreadable"]
HostOs = Literal["linux", "windows", "wsl"]


@dataclass(frozen=True)
class Gpu:
    """One device as the runtime counts them: a card, or one partition of a card."""

    target: str | None = None  # physical and bare
    effective_target: str | None = None  # after HSA_OVERRIDE_GFX_VERSION
    hip_index: int | None = None
    visible: bool | None = None  # whether HIP lists it
    # "no-driver": on the PCI bus only. "unreadable": the driver has it, but would not tell us.
    state: GpuState = "ready"
    name: str | None = None
    pci: str | None = None  # the card's address, such as 0000:c3:00.0; rocminfo omits the domain
    device_id: str | None = None  # such as 0x74a1
    asic_revision: int | None = None
    uuid: str | None = None  # as the visibility variables take it
    compute_units: int | None = None
    memory_bytes: int | None = None
    lds_bytes: int | None = None
    wave_size: int | None = None
    sramecc: bool | None = None
    xnack: bool | None = None
    integrated: bool | None = None
    card: int | None = None  # the same for all partitions of a card
    partition: int | None = None  # None on a card that is not partitioned
    node: int | None = None  # the runtime's node id: the N of HSA_OVERRIDE_GFX_VERSION_N
    driver: str | None = None  # the kernel driver that holds the card
    render_node: str | None = None
    accessible: bool | None = None  # whether this user can open /dev/kfd and the render node

    @property
    def in_runtime(self) -> bool:
        """Whether the runtime has it before any visibility variable applies."""
        return self.node is not None or self.hip_index is not None


@dataclass(frozen=True)
class Machine:
    """One machine, live or saved."""

    source: str  # such as kfd, rocminfo, pci or none; docs/detect.md lists them
    gpus: tuple[Gpu, ...] = ()
    rocm_version: str | None = None
    warnings: tuple[Notice, ...] = ()
    complete: bool = True  # False when `targets` might miss a GPU's target
    rocm_path: str | None = None
    hostname: str | None = None
    name: str | None = None  # what a saved machine is called: its host, label or file
    os: HostOs | None = None
    kernel_version: str | None = None
    driver_version: str | None = None  # the amdgpu that comes with the kernel has none of its own
    pytorch_version: str | None = None  # as torch.__version__ spells it; only reports tell it

    @property
    def targets(self) -> tuple[str, ...]:
        """The distinct physical targets, hidden GPUs' too."""
        return distinct(gpu.target for gpu in self.gpus)


def distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name))


def target_name(major: int, minor: int, stepping: int) -> str | None:
    """The major is decimal, the others one hex digit each: 9, 0, 10 is gfx90a."""
    if 1 <= major <= 99 and 0 <= minor <= 15 and 0 <= stepping <= 15:
        return f"gfx{major}{minor:x}{stepping:x}"
    return None


def pci_address(domain: int, location: int) -> str:
    """The address for a domain and a 16-bit bus, device and function number."""
    return f"{domain:04x}:{location >> 8 & 0xFF:02x}:{location >> 3 & 0x1F:02x}.{location & 7}"


def number_cards(
    gpus: Sequence[Gpu], name_of: Callable[[Gpu], str | None] = lambda gpu: None
) -> list[Gpu]:
    """Fill in `card` and a missing `name`, and keep `partition` only on partitioned cards.

    An address and partition that repeat are on another card: some sources omit the PCI domain.
    """
    seen: Counter[tuple[str | None, int]] = Counter()
    keys = []
    for gpu in gpus:
        seen[gpu.pci, gpu.partition or 0] += 1
        # With no address, a partition is of the last card that began.
        keys.append((gpu.pci, seen[gpu.pci, (gpu.partition or 0) if gpu.pci else 0]))
    placed = zip(gpus, keys, strict=True)
    sizes = Counter(key for gpu, key in placed if gpu.pci or gpu.partition is not None)
    cards = {key: card for card, key in enumerate(sizes)}
    return [
        replace(
            gpu,
            name=gpu.name or name_of(gpu),
            card=cards.get(key),
            partition=gpu.partition if gpu.partition or sizes[key] > 1 else None,
        )
        for gpu, key in zip(gpus, keys, strict=True)
    ]


def count_cards(gpus: Sequence[Gpu]) -> int:
    """A GPU whose card is not known counts as one."""
    return len({gpu.card for gpu in gpus} - {None}) + sum(gpu.card is None for gpu in gpus)
