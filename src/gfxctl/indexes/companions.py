"""Which torchvision and torchaudio go with which torch, among those built for one ROCm.

Their numbers follow no formula: torch 2.14 has torchvision 0.29.0, and 2.15 has 0.29.2. But each
torch is built with one of each, and a later torch never with an earlier one.
"""

from collections.abc import Sequence

from packaging.version import Version

from gfxctl.data.builds import Build


def companions_of(
    names: Sequence[str], others: Sequence[Sequence[str]], known: Sequence[Build]
) -> dict[str, tuple[str, ...] | None]:
    """`others` has each companion's versions. The last may be left out; None is ambiguous."""
    columns = []
    for place, versions in enumerate(others):
        rows = (each for each in known if each.row.companions[place:])
        pairs = {(each.name, each.row.companions[place]) for each in rows}
        columns.append(_paired(set(names), set(versions), pairs))
    return {
        name: tuple(each[name] for each in columns if name in each)
        if all(name in each for each in columns[:-1])
        else None
        for name in names
    }


def _paired(names: set[str], versions: set[str], known: set[tuple[str, str]]) -> dict[str, str]:
    """The data's pairs hold. The rest pair off in order, if there are as many of each."""
    found = {}
    for name in names:
        if len(same := [each for each in versions if (name, each) in known]) == 1:
            found[name] = same[0]
    rest = sorted(names - found.keys(), key=Version)
    free = sorted(versions - {*found.values()}, key=Version)
    is_shared = len({version for _, version in known}) < len(dict(known))  # as torchaudio is
    is_next = not free and versions and rest == sorted(names, key=Version)[len(found) :]
    if is_shared and (len(versions) == 1 or is_next):
        free = [max(versions, key=Version)] * len(rest)
    for name, version in zip(rest, free, strict=True) if len(rest) == len(free) else ():
        earlier = (Version(v).release[:2] for n, v in known if Version(n) < Version(name))
        if max(earlier, default=()) <= Version(version).release[:2]:
            found[name] = version
    return found
