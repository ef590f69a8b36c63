"""What the runtime of a ROCm release knows and reads: runtimes.txt."""

from functools import cache
from typing import NamedTuple

from gfxctl.data.rows import pairs
from gfxctl.version import Version

Series = tuple[int, int]
OPEN: Series = (9999, 0)


class RuntimeFact(NamedTuple):
    name: str
    start: Series
    end: Series
    targets: tuple[str, ...]


@cache
def rows() -> tuple[RuntimeFact, ...]:
    def series(text: str) -> Series:
        major, _, minor = text.partition(".")
        return (int(major), int(minor)) if text else OPEN

    found = []
    for name, rest in pairs("runtimes.txt"):
        span, *targets = rest.split()
        start, _, end = span.partition("-")
        found.append(RuntimeFact(name, series(start), series(end), tuple(targets)))
    return tuple(found)


def _holds(name: str, rocm: Version | None, target: str | None = None) -> bool:
    series = rocm.series if rocm else _last_run()
    return any(
        row.name == name and row.start <= series < row.end and target in (None, *row.targets)
        for row in rows()
    )


def _last_run() -> Series:
    return next(row.start for row in rows() if row.name == "last-run")


class Rules(NamedTuple):
    """The releases of a runtime's two libraries, which Debian may mix. None is the newest."""

    hip: Version | None = None
    hsa: Version | None = None

    @staticmethod
    def of(rocm: Version | None, hsa: Version | None) -> "Rules":
        """Those of a release, whose HSA library is its own unless `hsa` names another."""
        return Rules(rocm, hsa or rocm)

    @property
    def takes_uuids(self) -> bool:
        return _holds("hip-uuids", self.hip)

    @property
    def reads_node_override(self) -> bool:
        return _holds("node-override", self.hsa)

    @property
    def ignores_zero(self) -> bool:
        return _holds("zero-override", self.hsa)

    @property
    def survives(self) -> bool:
        return _holds("hip-survives", self.hip)

    def hsa_lacks(self, target: str | None) -> bool:
        is_listed = self.hsa is not None and self.hsa.series <= _last_run()
        return is_listed and target is not None and not _holds("hsa", self.hsa, target)

    def hip_lacks(self, target: str | None) -> bool:
        return self.hip is not None and target is not None and _holds("not-hip", self.hip, target)

    def lacks(self, target: str | None) -> bool:
        return self.hsa_lacks(target) or self.hip_lacks(target)


NEWEST = Rules()
