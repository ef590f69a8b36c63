"""AMD GPUs on the PCI bus, which needs no driver, and joining them to what a driver reports."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.machine import Gpu, distinct
from gfxctl.host.system import System

DEVICES = "/sys/bus/pci/devices"
AMD = 0x1002
# VGA, 3D and other display controllers, and processing accelerators: Instinct cards are these.
GPU_CLASSES = (0x0300, 0x0302, 0x0380, 0x1200)
# The driver of cards from before ROCm, such as the display chip on an old server board.
LEGACY_DRIVER = "radeon"


def card(address: str, device: str | None, driver: str | None = None) -> Gpu:
    """A GPU of which only its place on the bus and its id are known."""
    target = chips.target_of(device)
    return Gpu(
        target=target,
        effective_target=target,
        visible=False,
        state="no-driver",
        pci=address,
        device_id=device,
        integrated=chips.is_integrated(target, device),
        driver=driver,
    )


def is_too_old(gpu: Gpu) -> bool:
    """Whether it has no target because it is older than ROCm, so that no answer misses it."""
    return gpu.target is None and (gpu.driver == LEGACY_DRIVER or chips.is_too_old(gpu.device_id))


def read_cards(system: System) -> list[Gpu]:
    cards = []
    for address in system.names(DEVICES):
        folder = f"{DEVICES}/{address}"
        is_amd = _number(system, f"{folder}/vendor") == AMD
        if is_amd and _number(system, f"{folder}/class") >> 8 in GPU_CLASSES:
            device = chips.device_id(_number(system, f"{folder}/device"))
            cards.append(card(address, device, _driver(system, folder)))
    return cards


def _number(system: System, path: str) -> int:
    with suppress(ValueError):
        return int(system.text(path, 32), 16)
    return 0


def _driver(system: System, folder: str) -> str | None:
    with suppress(OSError):
        name = system.resolve(f"{folder}/driver").rpartition("/")[2]
        return None if name == "driver" else name
    return None


def with_other_cards(gpus: Sequence[Gpu], cards: Sequence[Gpu]) -> list[Gpu]:
    """`gpus`, then each card that is none of them. Unreadable nodes learn what the bus tells."""
    spare = _unclaimed(gpus, cards)
    knows_drivers = any(each.driver for each in cards)
    driven = [each for each in cards if each.driver == "amdgpu" or not knows_drivers]
    alike = len({each.device_id for each in driven}) == 1
    joined = []
    for gpu in gpus:
        if gpu.state == "unreadable":
            # Which node is which card cannot be told, but each node is one of these cards.
            if match := next((each for each in spare if each in driven), None):
                spare.remove(match)
                gpu = replace(match, state="unreadable")
            elif alike:
                gpu = replace(driven[0], state="unreadable", pci=None)
        joined.append(gpu)
    return joined + spare


def _unclaimed(gpus: Sequence[Gpu], cards: Sequence[Gpu]) -> list[Gpu]:
    """A GPU claims the card at its address or, where its source gives none, a card like it."""
    addresses = {gpu.pci for gpu in gpus}
    spare = [each for each in cards if each.pci not in addresses]
    on_bus = {each.pci for each in cards}
    for gpu in gpus:
        if spare and gpu.state == "ready" and gpu.pci not in on_bus and not gpu.partition:
            like = [each for each in spare if _may_be(gpu, each)]
            if like:
                spare.remove(min(like, key=lambda each: each.driver != "amdgpu"))
    return spare


def _may_be(gpu: Gpu, other: Gpu) -> bool:
    if gpu.device_id:
        return gpu.device_id == other.device_id
    return other.target in (gpu.target, None)


def driver_notices(gpus: Sequence[Gpu]) -> list[Notice]:
    """One warning for each reason that cards have no compute driver."""
    idle = [gpu for gpu in gpus if gpu.state == "no-driver"]
    notices = []
    for driver in dict.fromkeys(gpu.driver for gpu in idle):
        places = distinct(gpu.pci for gpu in idle if gpu.driver == driver)
        if driver is None:
            problem, hint = "no driver", "Install or load amdgpu; `sudo dmesg` says why it failed."
        elif driver == "amdgpu":
            problem = "the amdgpu driver but no compute (KFD) node"
            hint = "`sudo dmesg | grep kfd` says why the driver left it out."
        else:
            problem, hint = f"the {driver} driver", "ROCm needs amdgpu."
        subject = "The AMD GPUs at {} have" if places[1:] else "The AMD GPU at {} has"
        notices.append(Notice("no-driver", f"{subject.format(', '.join(places))} {problem}.", hint))
    return notices
