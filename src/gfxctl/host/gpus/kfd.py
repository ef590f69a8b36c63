"""The topology that the amdgpu compute driver (KFD) publishes in sysfs, for anyone to read.

The keys are those of drivers/gpu/drm/amd/amdkfd/kfd_topology.c in Linux, and the bits of
`capability` those of include/uapi/linux/kfd_sysfs.h.
"""

from __future__ import annotations

import re
from collections.abc import Container

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.gpus.pci import AMD
from gfxctl.host.machine import Gpu, distinct, pci_address, target_name
from gfxctl.host.system import System
from gfxctl.wording import some

_TOPOLOGIES = ("/sys/class/kfd/kfd/topology/nodes", "/sys/devices/virtual/kfd/kfd/topology/nodes")
_SRAMECC_BIT = 1 << 26
_REVISION_SHIFT, _REVISION_MASK = 22, 0xF
_DEVICE_HEAPS = (1, 2)  # the public and the private frame buffer
_PROPERTY = re.compile(r"(?m)^ *(\S+)[ \t]+([0-9]{1,20})\s*$")


def read_kfd(
    system: System, on_bus: Container[str | None]
) -> tuple[list[Gpu], list[Notice]] | None:
    """The GPU nodes in the runtime's order, or None where there is no topology.

    `on_bus` holds the addresses of the machine's PCI cards.
    """
    for topology in _TOPOLOGIES:
        names = [name for name in system.names(topology) if name.isdecimal()]
        if names:
            break
    else:
        return None
    gpus: list[Gpu] = []
    failures: dict[str, list[str]] = {}
    node = 0  # the runtime numbers the nodes that it can use, CPUs too, without gaps
    for name in sorted(names, key=int):
        folder = f"{topology}/{name}"
        try:
            properties = _read_node(system, folder)
        except OSError as error:
            if system.text(f"{folder}/gpu_id") == "0":
                node += 1
            else:
                failures.setdefault(error.strerror or str(error), []).append(name)
                gpus.append(Gpu(state="unreadable", visible=False))
            continue
        if not properties["simd_count"] or properties.get("vendor_id", AMD) != AMD:
            node += 1
            continue
        gpus.append(gpu := _gpu(system, folder, properties, on_bus, node))
        if gpu.node is not None:
            node += 1
    notices = [_unreadable(topology, why, nodes) for why, nodes in failures.items()]
    return gpus, notices + _access_notices(system, gpus)


def is_masked(system: System) -> bool:
    """Whether the driver shows signs of life although its topology gave no node."""
    for topology in _TOPOLOGIES:
        try:
            system.entries(topology)
        except FileNotFoundError:
            continue
        except OSError:
            return True
        return False
    return system.exists("/dev/kfd")


def property_names(system: System, gpu: Gpu) -> set[str] | None:
    """Those that the GPU's node has, which show what the driver can do. None if it is unread."""
    for topology in _TOPOLOGIES:
        for name in system.names(topology):
            found = _numbers(system.text(f"{topology}/{name}/properties"))
            if gpu.render_node == f"/dev/dri/renderD{found.get('drm_render_minor')}":
                return set(found)
    return None


def _read_node(system: System, folder: str) -> dict[str, int]:
    properties = _numbers(system.read(f"{folder}/properties"))
    if "simd_count" not in properties:
        raise OSError("the properties file has no simd_count")
    return properties


def _numbers(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in _PROPERTY.findall(text)}


def _gpu(
    system: System,
    folder: str,
    properties: dict[str, int],
    on_bus: Container[str | None],
    node: int,
) -> Gpu:
    get = properties.get
    device_id = chips.device_id(get("device_id"))
    target = _target(get("gfx_target_version", 0), device_id)
    capability, per_unit = get("capability"), get("simd_per_cu")
    pci, partition = _place(get("domain", 0), get("location_id"), on_bus)
    revision = None if capability is None else capability >> _REVISION_SHIFT & _REVISION_MASK
    render_node = f"/dev/dri/renderD{minor}" if (minor := get("drm_render_minor")) else None
    is_listed, accessible = True, None
    if render_node and (system.is_live or system.exists("/dev")):  # a copy may lack /dev
        is_listed = system.exists(render_node)
        accessible = system.can_open(render_node) and system.can_open("/dev/kfd")
    return Gpu(
        target=target,
        effective_target=target,
        visible=is_listed,
        pci=pci,
        partition=partition,
        device_id=device_id,
        asic_revision=revision,
        uuid=f"GPU-{get('unique_id'):016x}" if get("unique_id") else None,
        compute_units=properties["simd_count"] // per_unit if per_unit else None,
        memory_bytes=_memory(system, folder),
        lds_bytes=get("lds_size_in_kb", 0) * 1024 or None,
        wave_size=get("wave_front_size") or None,
        sramecc=_sramecc(system, target, capability),
        integrated=True if get("cpu_cores_count") else chips.is_integrated(target, device_id),
        node=node if is_listed else None,
        driver="amdgpu",
        render_node=render_node,
        accessible=accessible,
    )


def _target(version: int, device_id: str | None) -> str | None:
    """As in the runtime, the PCI id decides on old kernels.

    The oldest give no version, and the first that did gave gfx90c chips gfx902's.
    """
    if version in (0, 90002) and (listed := chips.target_of(device_id)):
        return listed
    return target_name(version // 10000, version // 100 % 100, version % 100)


def _place(
    domain: int, location: int | None, on_bus: Container[str | None]
) -> tuple[str | None, int | None]:
    """The card's address and the partition, which the driver puts in the function bits.

    A virtual function has function bits too, but is a PCI device of its own.
    """
    if not location:
        return None, None
    address = pci_address(domain, location)
    if address in on_bus:
        return address, 0
    return pci_address(domain, location & ~7), location & 7


def _memory(system: System, folder: str) -> int | None:
    banks = (
        _numbers(system.text(f"{folder}/mem_banks/{bank}/properties"))
        for bank in system.names(f"{folder}/mem_banks")
    )
    sizes = (
        bank.get("size_in_bytes", 0) for bank in banks if bank.get("heap_type") in _DEVICE_HEAPS
    )
    return sum(sizes) or None


def _sramecc(system: System, target: str | None, capability: int | None) -> bool | None:
    if capability is None or not chips.has(target, "sramecc"):
        return None
    forced = system.env.get("HSA_ENABLE_SRAMECC")
    return forced == "1" if forced in ("0", "1") else bool(capability & _SRAMECC_BIT)


def _unreadable(topology: str, why: str, nodes: list[str]) -> Notice:
    which = f"node {nodes[0]}" if len(nodes) == 1 else f"nodes {some(nodes)}"
    return Notice(
        "unreadable-node",
        f"Cannot read GPU {which} in {topology}: {why}.",
        "A container or a batch job can read only the GPUs that it was given.",
    )


def _access_notices(system: System, gpus: list[Gpu]) -> list[Notice]:
    closed = distinct(gpu.render_node for gpu in gpus if gpu.accessible is False)
    paths = [path for path in ("/dev/kfd", *closed) if closed and not system.can_open(path)]
    denied = [path for path in paths if system.exists(path)]
    notices = []
    if missing := [path for path in paths if path not in denied]:
        hint = "A container needs --device /dev/kfd --device /dev/dri to use every GPU."
        notices.append(Notice("no-device-file", f"This machine lacks {some(missing)}.", hint))
    if denied:
        message = f"This user cannot open {some(denied)}, so the runtime finds no GPU at all."
        hint = "`gfxctl doctor` names the group to join."
        notices.append(Notice("no-access", message, hint))
    return notices
