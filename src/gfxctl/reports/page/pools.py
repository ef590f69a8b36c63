"""Values that repeat on the page are stored once, and referred to by their place in a list.

A stored text has blanks, so that it serves many GPUs and releases. The script fills them in.
"""

from collections.abc import Hashable, Iterable
from itertools import groupby

# The blanks are lone surrogates, which no text in a TOML file can hold.
TARGET, RELEASE, PRODUCT = "\ud801", "\ud802", "\ud803"


class Pool(dict[Hashable, int]):
    """`pool[value]` is the value's place in `list(pool)`."""

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


class Pools:
    def __init__(self) -> None:
        self.texts, self.cells, self.advice, self.rows = Pool(), Pool(), Pool(), Pool()

    def places(self, texts: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.texts.__getitem__, texts))

    def row(self, places: Iterable[int]) -> int:
        """A row holds a place, how often it repeats, the next place, and so on."""
        runs = groupby(places)
        return self.rows[tuple(n for place, same in runs for n in (place, len(list(same))))]


class BlankProduct(str):
    """A product that stands for all that AMD lists alike, and so is printed as a blank."""

    def __format__(self, _: str) -> str:
        return PRODUCT
