"""Files that come one for each GPU, as hsa/gfx942/k.co and hsa/gfx950/k.co do, stand together."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gfxctl.binary.ids import without_targets
from gfxctl.binary.matching import Coverage
from gfxctl.binary.model import DeviceCode, InputPackage
from gfxctl.target import Target

_IN_FOLDER = re.compile(r"(.*/|)(gfx[0-9a-z]+)/(.+)", re.DOTALL)  # the last one named for a GPU


class Siblings:
    """The bare code objects and kpack archives among the files, as seen from one device."""

    def __init__(
        self, files: Sequence[DeviceCode], answers: Sequence[Coverage], device: Target
    ) -> None:
        self._device = device.processor
        self._covered: dict[str, set[InputPackage]] = defaultdict(set)
        self._kernels: dict[tuple[InputPackage, str, str], set[str]] = defaultdict(set)
        self._differs: dict[tuple[InputPackage, str, str], bool] = {}
        for code, answer in zip(files, answers, strict=True):
            if answer.extent == "all" and code.package:
                for name in _shared_names(code):
                    self._covered[name].add(code.package)
            place = _place(code)
            if place and (place[0][2] != self._device or answer.extent == "all"):
                self._kernels[place[0]].add(place[1])

    def has_counterpart(self, code: DeviceCode) -> bool:
        """Whether a file whose path differs only in the target has code for the device."""
        own = code.package
        others = (each for name in _shared_names(code) for each in self._covered.get(name, ()))
        return own is not None and any(map(own.goes_with, others))

    def is_per_target(self, code: DeviceCode, allow_fewer: bool) -> bool:
        """Whether it is in another GPU's folder, beside a folder with the device's own kernels.

        Hand-written kernels differ from GPU to GPU. A folder with only fewer may have lost some.
        """
        if (place := _place(code)) is None or (key := place[0])[2] == self._device:
            return False
        own = self._kernels.get((key[0], key[1], self._device), set())
        if key not in self._differs:
            self._differs[key] = not own <= self._kernels[key]
        return self._differs[key] or (allow_fewer and bool(own))


def _shared_names(code: DeviceCode) -> Iterator[str]:
    if code.kind in ("code-object", "kpack"):
        for path in (code.path, code.member):
            if (shared := without_targets(path)) != path:
                yield shared


def _place(code: DeviceCode) -> tuple[tuple[InputPackage, str, str], str] | None:
    """The package, the parent and the GPU of a code object's folder, and its name in there."""
    match = _IN_FOLDER.fullmatch(code.member) if code.kind == "code-object" else None
    if match is None or code.package is None:
        return None
    return (code.package, match[1], match[2]), without_targets(match[3])
