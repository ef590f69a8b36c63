"""What the judging of lists needs to know about GPUs, as plain values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gfxctl.data.catalog import Catalog
from gfxctl.errors import Notice
from gfxctl.target import Target, sort_key


def is_chip(name: str) -> bool:
    """Whether a processor's name is one GPU's, and no generic target, variant or SPIR-V."""
    return name[0] == "g" and name[3:].isalnum()


def families_in(catalog: Catalog) -> dict[str, Sequence[str]]:
    """The groups that projects write in place of targets, such as gfx110x, by lower-case name."""
    groups = {name: each.targets for name, each in catalog.groups.items() if name.startswith("gfx")}
    return groups | {n.removesuffix("-all"): t for n, t in groups.items() if n.endswith("x-all")}


@dataclass(frozen=True)
class Facts:
    """A version is text such as "7.2". None stands for a list that names no ROCm version."""

    names: Collection[str]  # every processor that a compiler has known, generic ones too
    design_of: Mapping[str, str]  # the architecture, such as rdna3.5, of retired GPUs too
    suffixes: Mapping[str, Collection[str]]  # the settings that each takes, where that is known
    members: Mapping[str, Sequence[str]]  # of generic targets and of families such as gfx110x
    lines: Sequence[Sequence[str]]  # architectures that follow one another: cdna1, cdna2, ...
    architectures: Mapping[str, Sequence[str]]  # the GPUs of each, and of `gcn`
    # The targets that AMD lists as supported. Without a version, those listed for a year or more.
    mainstream: Callable[[str | None], Collection[str]]
    oldest: str
    newest: str
    are_twins: Callable[[str, str], bool]  # the same architecture, registers and shared memory
    cannot_compile: Callable[[str, str], bool]  # for a target, at a version
    dropped_in: Callable[[str, str], str | None]  # the release, up to a version, that dropped it
    # Whether a target has a component, a builtin or an instruction. None if no source says.
    has: Callable[[str, str], bool | None]
    title: Callable[[str], str]  # of a component
    conflict: Callable[[Sequence[Target]], Notice | None]  # why clang refuses them together

    @cached_property
    def architecture_of(self) -> Mapping[str, str]:
        return {name: each for each, names in self.architectures.items() for name in names}

    @cached_property
    def gpus(self) -> Collection[str]:
        """The names of real chips."""
        return dict.fromkeys(filter(is_chip, self.names))

    def generation(self, gpu: str) -> str:
        """Its architecture, with RDNA3.5 as rdna3. Where none is known, gfx117 for gfx1170."""
        return self.design_of.get(gpu, gpu[:-1]).partition(".")[0]

    def line_of(self, gpu: str) -> str:
        """`cdna`, `rdna` or `gcn`. Where no architecture is known, that of the name before it."""
        if not (design := self.design_of.get(gpu)):
            known = (each for each in self.design_of if sort_key(each) <= sort_key(gpu))
            design = self.design_of[max(known, key=sort_key, default="gfx803")]
        return design.rstrip("0123456789.")

    @cached_property
    def _by_prefix(self) -> Mapping[str, Sequence[str]]:
        index: dict[str, list[str]] = {}
        for name in self.names:
            for length in range(len("gfx") + 1, len(name) * ("-" not in name)):
                index.setdefault(name[:length], []).append(name)
        return index

    def is_retired(self, name: str, version: str) -> bool:
        known = name in self.suffixes
        return known and self.cannot_compile(name, version) and bool(self.dropped_in(name, version))

    def caught_by(self, prefix: str) -> Sequence[str]:
        """The processors whose names go on from `prefix`, in which `x` is any digit."""
        return self._by_prefix.get(prefix.rstrip("x"), ())

    def processors(self, name: str) -> Sequence[str]:
        """The GPUs that a name in a list stands for."""
        if name in self.members:
            return self.members[name]
        return (name,) if name in self.names else self.caught_by(name) or (name,)
