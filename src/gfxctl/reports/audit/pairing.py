"""Which file of an old build is which file of a new one, though versions and hashes differ."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from gfxctl.binary.model import DeviceCode

FilePair = tuple[DeviceCode | None, DeviceCode | None]  # old and new

_NOISE = re.compile(
    r"-[0-9a-f]{8}(?=[.-])"  # the hash that auditwheel adds
    r"|\.(?:cpython|cp|pypy)-?[0-9][^./]*|\.abi3"  # an extension module's tag
    r"|(?<=\.so)(?:\.[0-9]+)+$"
)
_NUMBER = re.compile(r"(gfx[0-9a-z]+)|[0-9]+(?:\.[0-9]+)*")


def _stem(code: DeviceCode) -> str:
    return _NOISE.sub("", code.name or posixpath.basename(code.input))


def _unnumbered(code: DeviceCode) -> str:
    return _NUMBER.sub(lambda match: match[1] or "", _stem(code))


def _last_part(code: DeviceCode) -> str:
    parts = [part for part in _unnumbered(code).split("/") if part]
    return "/".join(parts[-2:] if code.kind == "tensile" else parts[-1:])  # rocblas/library


_KEYS: tuple[Callable[[DeviceCode], str], ...] = (
    lambda code: code.name or posixpath.basename(code.input),
    _stem,
    _unnumbered,
    _last_part,
)


def pair(old: Sequence[DeviceCode], new: Sequence[DeviceCode]) -> list[FilePair]:
    """Each new file with its old one, then the old files that are gone.

    Names are compared ever more loosely, and a name that fits two old files pairs neither.
    """
    if len(old) == 1 and len(new) == 1 and not (old[0].name and new[0].name):
        return [(old[0], new[0])]  # the user named one of them, so they are meant
    partner: dict[int, int] = {}
    for key in _KEYS:
        taken = set(partner.values())
        candidates = defaultdict(list)
        for index, code in enumerate(old):
            if index not in taken:
                candidates[key(code)].append(index)
        for index, code in enumerate(new):
            if index not in partner and len(found := candidates[key(code)]) == 1:
                partner[index] = found[0]
    taken = set(partner.values())
    return [
        *((old[partner[at]] if at in partner else None, code) for at, code in enumerate(new)),
        *((code, None) for at, code in enumerate(old) if at not in taken),
    ]
