"""`detect` as text: a paragraph for each kind of GPU, or for each group of like nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gfxctl.host.cluster.node_names import folded, spans
from gfxctl.host.machine import Gpu, count_cards
from gfxctl.output.terminal import say, wrapped
from gfxctl.reports.detect import Detection, NodeGroup
from gfxctl.run.context import Context
from gfxctl.wording import counted

_SOURCES = {"kfd": "the kernel driver (KFD)", "pci": "the PCI bus", "hipinfo": "hipInfo"}
_SOURCES["registry"] = "Windows's list of display adapters"
_STATES = {"no-driver": "no compute driver", "unreadable": "cannot be read"}
_MOST_NAMES = 24


def show(report: Detection, context: Context) -> None:
    say(_cluster(report) if report.nodes else _machine(report))


def _machine(report: Detection) -> Iterator[str]:
    kinds: dict[tuple[str, str], list[Gpu]] = {}
    for gpu in report.gpus:
        kinds.setdefault((_title(gpu), _specification(gpu)), []).append(gpu)
    for (title, specification), gpus in kinds.items():
        yield from _paragraph(title, specification, gpus)
        yield ""
    if not report.gpus:
        yield "No AMD GPU was found." if report.complete else "No GPU could be read."
        yield ""
    yield from _summary(report)


def _paragraph(title: str, specification: str, gpus: Sequence[Gpu]) -> Iterator[str]:
    cards, each = count_cards(gpus), ""
    if any(gpu.partition is not None for gpu in gpus):
        title += f": {counted(cards, 'card')}, {counted(len(gpus), 'partition')}"
        each = "each partition: "
    elif cards > 1:
        title += f": {cards} cards"
        each = "each: "
    yield from wrapped(title, hanging="    ")
    if specification:
        yield from wrapped(each + specification, "  ", "    ")
    for line in _cards(gpus):
        yield from wrapped(line, "  ", "    ")


def _summary(report: Detection) -> Iterator[str]:
    if report.targets:
        yield from wrapped(f"Targets  {' '.join(report.targets)}", hanging=" " * 9)
    if report.rocm_path:
        yield f"ROCm     {report.rocm_version or 'of unknown version'} in {report.rocm_path}"
    else:
        yield f"ROCm     {report.rocm_version or ('unknown' if report.is_saved else 'not found')}"
    for label, version in (
        ("PyTorch", report.pytorch_version),
        ("Driver", report.driver_version),
        ("Kernel", report.kernel_version if report.gpus else None),
    ):
        if version:
            yield f"{label:9}{version}"
    if report.source != "none":
        host = f" on {report.hostname}" if report.is_saved and report.hostname else ""
        yield f"Source   {_SOURCES.get(report.source, report.source)}{host}"


def _title(gpu: Gpu) -> str:
    name = gpu.name or (f"PCI id {gpu.device_id}" if gpu.device_id else "")
    title = f"{gpu.target or 'unknown target'}  {name}".rstrip()
    overridden = gpu.effective_target not in (gpu.target, None)
    return f"{title} (runs as {gpu.effective_target})" if overridden else title


def _specification(gpu: Gpu) -> str:
    settings = {"sramecc": gpu.sramecc, "xnack": gpu.xnack}
    parts = [
        gpu.integrated and "integrated",
        gpu.compute_units and f"{gpu.compute_units} CUs",
        gpu.memory_bytes and f"{round(gpu.memory_bytes / (1 << 30), 1):g} GiB",
        gpu.lds_bytes and f"{gpu.lds_bytes // 1024} KiB LDS",
        gpu.wave_size and f"wave{gpu.wave_size}",
        *(f"{name}{'+' if on else '-'}" for name, on in settings.items() if on is not None),
    ]
    return ", ".join(str(part) for part in parts if part)


def _cards(gpus: Sequence[Gpu]) -> Iterator[str]:
    cards: dict[tuple[int | None, str | None], list[Gpu]] = {}
    for gpu in gpus:
        cards.setdefault((gpu.card, gpu.pci), []).append(gpu)
    for (_, pci), parts in cards.items():
        indices = [gpu.hip_index for gpu in parts if gpu.hip_index is not None]
        notes = [f"HIP {spans(indices)}"] if indices else []
        problems = [problem for gpu in parts if (problem := _problem(gpu))]
        for problem in dict.fromkeys(problems):
            count = problems.count(problem)
            notes.append(problem if count == len(parts) else f"{count} {problem}")
        if line := "  ".join(filter(None, (pci, ", ".join(notes)))):
            yield line


def _problem(gpu: Gpu) -> str | None:
    if gpu.state in _STATES:
        return _STATES[gpu.state]
    if gpu.accessible is False:
        return "cannot be opened"
    return "hidden" if gpu.visible is False else None


def _cluster(report: Detection) -> Iterator[str]:
    for group in report.groups:
        yield from _group(group, report.groups)
        yield ""
    kinds = "all alike" if len(report.groups) == 1 else f"of {len(report.groups)} kinds"
    yield f"Nodes    {len(report.nodes)}, {kinds}"
    yield from wrapped(f"Targets  {' '.join(report.targets) or 'none'}", hanging=" " * 9)


def _group(group: NodeGroup, groups: Sequence[NodeGroup]) -> Iterator[str]:
    names = folded(group.nodes, _MOST_NAMES)
    yield from wrapped(f"{counted(len(group.nodes), 'node')}: {names}", hanging="    ")
    lines = [*group.hardware, f"ROCm {group.rocm_version or 'unknown'}"]
    if group.compared_with is not None:
        others = folded(groups[group.compared_with].nodes, 2)
        lines += (f"differs from {others}: {each}" for each in group.differences)
    for line in lines:
        yield from wrapped(line, "  ", "    ")
