"""Group machines that are alike, and say how one group differs from another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gfxctl.host.machine import Gpu, Machine, count_cards
from gfxctl.wording import counted

_MOST_COMPARED = 16  # groups of one model, the largest first, so that time stays linear


def group_machines(machines: Iterable[Machine]) -> list[list[Machine]]:
    """The machines with the same GPUs and software together; the largest group first."""
    groups: dict[object, list[Machine]] = {}
    for machine in machines:
        kinds = frozenset(Counter(map(_kind, machine.gpus)).items())
        key = (kinds, count_cards(machine.gpus), machine.complete, *_software(machine).values())
        groups.setdefault(key, []).append(machine)
    return sorted(groups.values(), key=lambda group: (len(group), group[0].complete), reverse=True)


def nearest(groups: Sequence[Sequence[Machine]]) -> list[int | None]:
    """For each group, the earlier one that it differs from least; None for a kind of its own.

    Only groups that share a model of GPU are compared, and a node that shows none is compared with
    the largest group, since it may have lost its GPUs.
    """
    found: list[int | None] = []
    having: dict[object, list[int]] = {}
    for index, (machine, *_) in enumerate(groups):
        models = _by_model(machine)
        alike = sorted({each for model in models for each in having.get(model, ())})
        if not alike and index and not machine.targets:
            alike = [0]
        distances = {each: _distance(machine, groups[each][0]) for each in alike}
        found.append(min(distances, key=distances.__getitem__, default=None))
        for model in models:
            if len(having.setdefault(model, [])) < _MOST_COMPARED:
                having[model].append(index)
    return found


def _distance(machine: Machine, other: Machine) -> tuple[int, int]:
    other_models = _by_model(machine).keys() ^ _by_model(other).keys()
    return len(other_models), len(list(differences(machine, other)))


def _software(machine: Machine) -> dict[str, str | None]:
    return {
        "ROCm": machine.rocm_version,
        "driver": machine.driver_version,
        "kernel": machine.kernel_version,
    }


def hardware(machine: Machine) -> tuple[str, ...]:
    """A phrase for each model, such as "8 x gfx942 (AMD Instinct MI300X)"."""
    phrases = []
    for gpus in _by_model(machine).values():
        cards = count_cards(gpus)
        parts = f" in {len(gpus)} partitions" if len(gpus) > cards else ""
        phrases.append(f"{cards} x {_title(gpus[0])}{parts}")
    return tuple(phrases or ["no GPU" if machine.complete else "GPUs that could not be read"])


def differences(machine: Machine, usual: Machine) -> Iterator[str]:
    """How `machine` differs from `usual`, in a phrase each."""
    own, others = _by_model(machine), _by_model(usual)
    for model in {**own, **others}:
        if model not in others:
            yield f"another GPU: {_title(own[model][0])}"
        elif model not in own:
            yield f"no {_title(others[model][0])}"
        else:
            yield from _model_differences(own[model], others[model])
    usual_software = _software(usual)
    for name, here in _software(machine).items():
        if here != (there := usual_software[name]):
            yield f"{name} {here or 'unknown'}, not {there or 'unknown'}"
    if machine.complete != usual.complete:
        yield "read in full" if machine.complete else "not read in full"


def _model_differences(own: Sequence[Gpu], usual: Sequence[Gpu]) -> Iterator[str]:
    cards, usual_cards = count_cards(own), count_cards(usual)
    target = own[0].target or "unknown target"
    if cards != usual_cards:
        yield f"{counted(cards, f'{target} card')}, not {usual_cards}"
    if len(own) * usual_cards != len(usual) * cards:
        split, usual_split = len(own) / cards, len(usual) / usual_cards
        devices = "device" if split == 1 else "devices"
        yield f"{split:.3g} {target} {devices} per card, not {usual_split:.3g}"
        return  # partitions share out the units and the memory, so those differ as well
    mine, theirs = [_traits(gpu) for gpu in own], [_traits(gpu) for gpu in usual]
    for trait in mine[0]:
        here = Counter(traits[trait] for traits in mine)
        there = Counter(traits[trait] for traits in theirs)
        if here.keys() != there.keys() or (len(own) == len(usual) and here != there):
            yield f"{target} {trait}: {_tally(here)}, not {_tally(there)}"
            if trait == "state":  # a GPU that is not ready tells nothing else
                return


def _traits(gpu: Gpu) -> dict[str, str]:
    memory = _memory_gib(gpu)
    return {
        "state": gpu.state,
        "runs as": gpu.effective_target or "unknown",
        "compute units": str(gpu.compute_units or "unknown"),
        "memory": "unknown" if memory is None else f"{memory} GiB",
        "sramecc": {True: "on", False: "off", None: "unknown"}[gpu.sramecc],
    }


def _tally(values: Counter[str]) -> str:
    if len(values) == 1:
        return next(iter(values))
    return " and ".join(f"{count} x {value}" for value, count in values.items())


def _kind(gpu: Gpu) -> object:
    """What makes two GPUs the same. Addresses, serial numbers and a job's masks do not."""
    traits = gpu.state, gpu.effective_target, gpu.compute_units, _memory_gib(gpu), gpu.sramecc
    return _model(gpu), traits


def _model(gpu: Gpu) -> object:
    """The PCI id counts where there is one, as names vary with the installed id files."""
    return gpu.target, gpu.device_id or gpu.name


def _memory_gib(gpu: Gpu) -> int | None:
    """Rounded, as the bytes vary a little from card to card."""
    return None if gpu.memory_bytes is None else round(gpu.memory_bytes / (1 << 30))


def _by_model(machine: Machine) -> dict[object, list[Gpu]]:
    models: dict[object, list[Gpu]] = {}
    for gpu in machine.gpus:
        models.setdefault(_model(gpu), []).append(gpu)
    return models


def _title(gpu: Gpu) -> str:
    target, name = gpu.target or "unknown target", gpu.name or gpu.device_id
    return f"{target} ({name})" if name else target
