"""Kernel folders, which several packages may fill: one with the index, one for each GPU."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from gfxctl.binary.code.tensile import TensileFolder
from gfxctl.binary.model import DeviceCode, InputPackage, holding
from gfxctl.target import Target
from gfxctl.wording import counted


@dataclass
class AotritonFolder:
    """An aotriton.images folder."""

    targets: set[Target] = field(default_factory=set)
    named_only: set[str] = field(default_factory=set)
    has_unread_family: bool = False

    def device_code(self) -> DeviceCode:
        code = holding("aotriton", [frozenset(self.targets)])
        if self.has_unread_family:
            note = "has images for a family of GPUs that cannot be read"
            return replace(code, state="unknown", note=note)
        return replace(code, named_only=frozenset(self.named_only))


KernelFolder = TensileFolder | AotritonFolder


class KernelFolderPart(NamedTuple):
    """What one package puts into a folder."""

    package: InputPackage
    name: str
    kernels: KernelFolder


def judged_together(parts: Iterable[KernelFolderPart]) -> Iterator[DeviceCode]:
    """Each part, as the folder is once the packages that go with its own are installed too."""
    places = defaultdict(list)
    for part in parts:
        path = part.package.inner(part.name)
        is_shared = part.package.kind == "archive" and path
        places[(path, type(part.kernels)) if is_shared else id(part)].append(part)
    for place in places.values():
        for part in place:
            group = [other.kernels for other in place if part.package.goes_with(other.package)]
            if code := _united(group).device_code():
                together = f"is judged together with {counted(len(group) - 1, 'other package')}"
                yield replace(
                    code,
                    note=code.note or (together if group[1:] else None),
                    input=part.package.input,
                    name=part.name,
                    package=part.package,
                )


def _united(group: list[KernelFolder]) -> KernelFolder:
    """Every field is a set or a flag."""
    whole = type(group[0])()
    for part in group:
        for each in fields(whole):
            setattr(whole, each.name, getattr(whole, each.name) | getattr(part, each.name))
    return whole
