"""Many nodes' names, and runs of numbers, in few characters."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from gfxctl.wording import some

_MOST_SPANS = 24


def folded(names: Iterable[str], limit: int = 3) -> str:
    """The names for a heading or a message."""
    return some(_host_list(names), limit)


def _host_list(names: Iterable[str]) -> list[str]:
    """Names as Slurm and pdsh fold them: node[01-04,07]."""
    families: dict[tuple[str, str, int], list[int]] = {}
    for name in names:
        *before, after = re.split("([0-9]{1,18})", name)
        digits = before.pop() if before else ""
        families.setdefault(("".join(before), after, len(digits)), []).append(int(digits or 0))
    lists = []
    for (before_digits, after, width), numbers in families.items():
        runs = spans(sorted(set(numbers)), width) if width else ""
        lists.append(before_digits + (f"[{runs}]" if len(runs) > width else runs) + after)
    return lists


def spans(numbers: Sequence[int], width: int = 1) -> str:
    """0, 1, 2, 5 as 0-2,5."""
    runs = []
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (f"{number:0{width}}" for _, number in run)
        runs.append(f"{first}-{rest[-1]}" if rest else first)
    return some(runs, _MOST_SPANS).replace(", ", ",")
