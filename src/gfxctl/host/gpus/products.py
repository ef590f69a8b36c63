"""Which product a card is, from the most exact source at hand."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from gfxctl.data import chips
from gfxctl.host.gpus.pci import DEVICES
from gfxctl.host.machine import Gpu
from gfxctl.host.system import System

if TYPE_CHECKING:
    from gfxctl.data.catalog import Catalog

_LIBDRM = ("/opt/amdgpu/share/libdrm/amdgpu.ids", "/usr/share/libdrm/amdgpu.ids")
_PCI_IDS = ("/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids")
_MAX_BYTES = 8 << 20


def identified(device_id: str | None, name: str | None, reported: str | None = None) -> Gpu:
    """A GPU with the target that a tool reports, else that of its PCI id, else that of its name."""
    target = reported or chips.target_of(device_id) or target_of_name(name)
    return Gpu(
        target=target,
        effective_target=target,
        name=name or chips.name_of(device_id),
        device_id=device_id,
        integrated=chips.is_integrated(target, device_id),
    )


def target_of_name(name: str | None) -> str | None:
    """The target of a product or a chip, where its name leaves only one."""
    found = _catalog().product_names.find(name[:200]) if name else None
    return found.targets[0] if found and len(found.targets) == 1 else None


@cache
def _catalog() -> Catalog:
    from gfxctl.data.catalog import Catalog

    return Catalog()


class CardNames:
    def __init__(self, system: System) -> None:
        self._system = system
        self._file = cache(lambda paths: "\n".join(system.text(each, _MAX_BYTES) for each in paths))
        self.of = cache(self._look_up)

    def _look_up(self, address: str | None, device: str | None) -> str | None:
        """libdrm's name, which rocminfo prints too; else the board's own; else the id's."""
        return (
            self._from_libdrm(device, self._attribute(address, "revision"))
            or self._attribute(address, "product_name")
            or chips.name_of(device)
            or self._from_pci_ids(device)
        )

    def _attribute(self, address: str | None, name: str) -> str:
        return self._system.text(f"{DEVICES}/{address}/{name}", 256) if address else ""

    def _from_libdrm(self, device: str | None, revision: str) -> str | None:
        """Its lines are "744C,<tab>C8,<tab>AMD Radeon RX 7900 XTX"."""
        if device and revision:
            for entry in f"\n{self._file(_LIBDRM)}".split(f"\n{device[2:].upper()},")[1:]:
                listed, _, name = entry.partition("\n")[0].partition(",")
                if listed.strip().lower() == revision[-2:]:
                    return name.strip()
        return None

    def _from_pci_ids(self, device: str | None) -> str | None:
        """A vendor's line starts a block, in which each device's line starts with one tab."""
        if device:
            for line in f"\n{self._file(_PCI_IDS)}".partition("\n1002  ")[2].splitlines()[1:]:
                if line.startswith(f"\t{device[2:]} "):
                    return line[5:].strip()
                if line[:1].isalnum():
                    break
        return None
