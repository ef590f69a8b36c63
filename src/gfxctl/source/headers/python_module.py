"""The text of the Python module that gives the header's host answers, and detects the GPUs."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from importlib.resources import files

from gfxctl.data import chips, runtimes
from gfxctl.source.headers.gates import MARK, Feature, Gates, grouped
from gfxctl.version import Version

_OPENING = f'''\
# {MARK}; run it again after you upgrade gfxctl.
# fmt: off
"""What each AMD GPU has. `arch` is a gcnArchName, such as "gfx90a:sramecc+:xnack-".

Every answer is False, 0 or None for a target that is not named here.
"""

import os
import re
import sys


def _among(arch, names):
    return arch.partition(":")[0] in names.split()
'''
_VERSION = '''

def _version(rocm):
    """From "7.2", "7.2.4" or (7, 2, 4). A third number of 100 or more is HIP's build number."""
    given = ROCM if rocm is None else rocm
    text = ".".join(map(str, given)) if isinstance(given, tuple) else str(given)
    match = re.match(r"(\\d+)\\.(\\d+)(?:\\.(\\d\\d?)(?!\\d))?", text)
    if match is None:
        raise ValueError("Pass the ROCm version, as in rocm='7.2'; got %r." % (given,))
    return tuple(int(number or 0) for number in match.groups())
'''


def module_text(gates: Gates) -> str:
    parts = [_OPENING]
    if gates.libraries:
        default = ascii(gates.rocm and str(gates.rocm))
        parts += [f"\n\nROCM = {default}  # for a call that passes no version\n", _VERSION]
    for feature in gates.features:
        test = _among(gates.on_host(feature.targets))
        parts.append(_function(f"{feature.identifier}(arch)", feature.summary, [f"return {test}"]))
    for library in gates.libraries:
        parts.append(
            _function(f"{library.identifier}(arch, rocm=None)", library.summary, _gate(library))
        )
    sizes = (
        f"if {_among(gates.on_host(names))}:\n    return {size}"
        for size, names in grouped(gates.lds_bytes).items()
    )
    summary = "The most LDS (__shared__ memory) that one workgroup can have."
    parts.append(_function("lds_bytes(arch)", summary, [*sizes, "return 0"]))
    names = (
        f"if {_among(own)}:\n    return {name!a}"
        for name, own in grouped(gates.architectures).items()
    )
    summary = "The name of the architecture, such as CDNA3."
    parts.append(_function("architecture(arch)", summary, [*names, "return None"]))
    return "".join([*parts, *_detection()])


def _detection() -> Iterator[str]:
    """The rules of host/gpus/visibility.py once more, as the module may import nothing of ours."""
    yield "\n\n# The runtime's rules: name, first release, first without it, and targets.\n"
    yield "_RULES = (\n"
    for name, start, end, targets in runtimes.rows():
        yield f'    ("{name}", {start}, {end}, {_literal(targets)}),\n'
    yield f")\n_TARGETS = {_literal(chips.processors())}\n"
    by_id = (f"{device}:{target}" for device, (target, *_) in chips.devices().items())
    yield f"_PCI_IDS = {_literal(by_id)}  # for kernels that tell no target\n\n\n"
    yield (files("gfxctl.source.headers") / "detect.py.txt").read_text(encoding="ascii")


def _gate(library: Feature) -> Iterator[str]:
    yield "version = _version(rocm)"
    for start, end, targets in library.spans:
        within = f"{_tuple(start)} <= version" + (f" < {_tuple(end)}" if end else "")
        yield f"if {within} and {_among(targets)}:\n    return True"
    yield "return False"


def _function(head: str, summary: str, statements: Iterable[str]) -> str:
    body = "\n".join([ascii(summary), *statements])
    return f"\n\ndef {head}:\n{textwrap.indent(body, '    ')}\n"


def _tuple(version: Version) -> str:
    return str((version.major, version.minor, version.patch))


def _among(names: Iterable[str]) -> str:
    return f"_among(arch, {_literal(names)})"


def _literal(words: Iterable[str]) -> str:
    rows = textwrap.wrap(" ".join(words), 80, break_on_hyphens=False)
    if len(rows) < 2 and len("".join(rows)) < 40:
        return f'"{"".join(rows)}"'
    return "(" + "".join(f'\n        "{row} "' for row in rows) + ")"
