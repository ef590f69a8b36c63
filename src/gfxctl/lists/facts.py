"""What the checks of lists need to know about GPUs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import dropwhile, product

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import COMPILER
from gfxctl.errors import Notice
from gfxctl.target import Target, sort_key
from gfxctl.version import parse_version

Families = Mapping[str, Sequence[str]]  # the members of names such as gfx110x

# A list that names no ROCm version is held only to GPUs that AMD has supported for a good while:
# those of the first release of one of these series, counted back from the newest. There are
# several, because the previews 7.9 and 7.10 support few GPUs.
_OLD_SERIES = slice(-12, -9)


def is_chip(name: str) -> bool:
    """Whether a processor's name is one GPU's, and no generic target, variant or SPIR-V."""
    return name[0] == "g" and name[3:].isalnum()


def families_in(catalog: Catalog) -> dict[str, Sequence[str]]:
    """The groups that projects write in place of targets, such as gfx110x, by lower-case name."""
    groups = {name: each.targets for name, each in catalog.groups.items() if name.startswith("gfx")}
    return groups | {n.removesuffix("-all"): t for n, t in groups.items() if n.endswith("x-all")}


class Facts:
    """A version is text such as "7.2". `rocm` is the user's, or None if the user gave none.

    `status` is the resolver's answer for a component, builtin or instruction, a target and a
    version. `conflict` says why clang refuses targets together. `unmet` are names that count as
    GPUs although the data does not have them.
    """

    def __init__(
        self,
        catalog: Catalog,
        rocm: str | None,
        unmet: Sequence[str],
        status: Callable[[str, str, str], str],
        conflict: Callable[[Sequence[Target]], Notice | None],
    ) -> None:
        self.catalog, self.rocm, self.conflict = catalog, rocm, conflict
        self._status, self.mainstream = cache(status), cache(self._mainstream)
        mainline = catalog.releases("rocm").mainline()
        self._series = [*dict.fromkeys("{}.{}".format(*each.series) for each in mainline)]
        self.oldest, self.newest = self._series[0], str(mainline[-1]).removesuffix(".0")
        # Every processor that a compiler has known, generic ones too, and then the real chips.
        self.names = dict.fromkeys([*catalog.processors, *chips.processors(), *unmet])
        self.gpus = dict.fromkeys(filter(is_chip, self.names))
        self.suffixes = {name: each.suffixes for name, each in catalog.processors.items()}
        # The members of generic targets and of families.
        self.members = {n: m for n, m in catalog.members.items() if m} | families_in(catalog)
        # The architecture of each GPU, such as rdna3.5 or gcn, even if the GPU is retired.
        self.design_of = {
            name: re.sub(r"^gcn.*", "gcn", each.architecture.lower())
            for name, each in catalog.processors.items()
            if each.architecture and "-" not in name
        }
        self.architectures = {
            name: group.targets
            for name, group in catalog.groups.items()
            if re.fullmatch(r"gcn|[a-z]+[0-9](\.[0-9])?", name) and not name.startswith("gfx")
        }
        self.architecture_of = {g: each for each, gpus in self.architectures.items() for g in gpus}
        # By `cdna` and `rdna`, the architectures that follow one another.
        self.lines: dict[str, list[str]] = {}
        for name in sorted(self.architectures.keys() - {"gcn"}):
            self.lines.setdefault(name.rstrip("0123456789."), []).append(name)

    def _mainstream(self, version: str | None) -> frozenset[str]:
        """The GPUs that AMD lists as supported. Without a version, those listed a year ago."""
        versions = [version] if version else self._series[_OLD_SERIES] or [self.oldest]
        cases = product(self.architecture_of, versions)
        return frozenset(g for g, at in cases if self._status("official", g, at) == "supported")

    def has(self, what: str, name: str) -> bool | None:
        """Whether a target has a component, a builtin or an instruction. None if no source says."""
        if name not in self.catalog.processors:
            return None
        status = self._status(what, name, self.rocm or self.newest)
        return {"supported": True, "unsupported": False}.get(status)

    def cannot_compile(self, name: str, version: str) -> bool:
        return self._status(COMPILER, name, version) == "unsupported"

    def dropped_in(self, name: str, version: str) -> str | None:
        """The first release, up to `version`, that cannot compile what an earlier one could."""
        past = (each for each in self._series if parse_version(each) <= parse_version(version))
        since = dropwhile(lambda each: self._status(COMPILER, name, each) != "supported", past)
        return next((each for each in since if self.cannot_compile(name, each)), None)

    def are_twins(self, *gpus: str) -> bool:
        """Whether they have the same architecture, registers and shared memory."""
        each = (self.catalog.processors[gpu] for gpu in gpus)
        return len({(e.architecture, e.lds_bytes, e.vgpr_bytes_per_simd) for e in each}) == 1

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
        for name in (each for each in self.names if "-" not in each):
            for length in range(len("gfx") + 1, len(name)):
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
