"""Product, chip and series names, found in the spellings that people and tools use."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from gfxctl.data import chips
from gfxctl.data.model import Sources, Texts

# Words that a name may go without. Those in _TELLING set two products apart, as in the RX 5600M
# and the Pro 5600M, so a name that has one never stands for a product that lacks it.
_BRANDS = ("amd", "radeon", "instinct", "rx", "pro", "ai")
_ENDINGS = ("graphics", "series", "accelerator", "oam", "vf", "mxgpu")
_TELLING = frozenset(("instinct", "rx", "pro", "series"))
_GLUED_BRAND = "|".join(_BRANDS) + "|.+"
_MEMORY = r"\b(\d{1,3}) ?g(?:i?b)?\b"
_WORD = r"[^\s_()\[\]{}\u2010-\u2015-]+"  # Web pages have other hyphens than ASCII's.
_MAX_PLUS = r"(?<=max) ?(?:\+|plus)"  # The number tells a Ryzen AI Max+ from a Max.
_MARKS = r"\((?:tm|r)\)|[™®]"
_RYZEN_TIER = r"\b[3579] "  # The number after it is enough: a Ryzen 5600G is a Ryzen 5 5600G.
_RYZEN_NUMBER = r"(?:amd )?(?:pro )?\d{4} ?[a-z]\w{0,3}"  # A number with no letter is a Radeon's.
_PROCESSOR_WITH_GPU = (
    r"((?:amd )?(?:ryzen\D*(?:\d\D+)?)?\d+\D*?(?:3d)?) (?:w/|with) (?:amd )?radeon(?= )"
    r"(?: (\d{3}m|80\d\ds)| (?:rx )?vega(?: \d+| mobile)?)?(?: graphics| gfx)?"
)
# After a board partner's name, these words say nothing about the GPU. Any other word counts.
_PARTNER = r"(?:acer|asrock|asus|biostar|gigabyte|msi|powercolor|sapphire|visiontek|xfx|yeston) "
_PARTNERS_WORDS = (
    r"(?<!\S)(?:aero|aorus|arez|armor|bifrost|black|challenger(?: d| pro)?|classic|core|creator"
    r"|dual(?! slot)|eagle|edition|elite|evo|evoke|fighter|formula|gaming(?: [dxz])?|gddr[56]|gts"
    r"|hellhound|itx|limited|magnetic air|master|mech|mercury|nitro\+?|oc|phantom|phoenix"
    r"|predator|prime|pulse|pure|quicksilver|reaper|red devil|red dragon|rgb|rog|sakura|spectral"
    r"|speedster|steel legend|strix|swift|taichi|thicc iii?(?: pro)?|top|toxic|trio|tuf|ultra|v[12]"
    r"|white|windforce|xxx|2x|(?:merc|qick|swft)(?: ?[1-3][01]\d)?)(?!\S)"
)
_CHIP_AND_BOARDS = r"([^\[\]]+)\[([^\[\]]+)\]"  # pci.ids: "Navi 21 [Radeon RX 6800]"


class ProductMatch(NamedTuple):
    """A name's targets: one, several if it is ambiguous, none if it names no GPU in particular."""

    targets: tuple[str, ...]
    product: str | None = None  # as the data spells it; a chip or a series has none


class _Spelling(NamedTuple):
    core: str
    optional: frozenset[str]
    memory: str | None

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, name: str) -> "_Spelling":
        name = re.sub(_MAX_PLUS, " ", name.lower())
        memory = re.search(_MEMORY, name)
        core: list[str] = []
        optional = set()
        for word in re.findall(_WORD, re.sub(_MEMORY, " ", name)):
            for part in [word] if core else re.findall(_GLUED_BRAND, word):
                if part in _BRANDS or (core and part in _ENDINGS):
                    optional.add(part)
                else:
                    core.append(part)
        return cls("".join(core), frozenset(optional - {"amd"}), memory[1] if memory else None)

    def distance(self, known: "_Spelling") -> int | None:
        """How much of this spelling `known` lacks; None if it names something else."""
        extra = self.optional - known.optional
        if extra & _TELLING or (self.memory and known.memory not in (None, self.memory)):
            return None
        return len(extra) + bool(self.memory and not known.memory)


class _Entry(NamedTuple):
    spelling: _Spelling
    target: str
    product: str | None


class ProductsFile(NamedTuple):
    sources: Sources
    products: Mapping[str, Texts]
    others: Mapping[str, Texts]


class ProductNames:
    """`products` and `others` hold names by target; `others` are chips and series."""

    def __init__(self, file: ProductsFile) -> None:
        self.products, self.others = file.products, file.others

    def find(self, name: str) -> ProductMatch | None:
        """What the whole of `name` stands for, or None if it is not known."""
        name = " ".join(re.sub(_MARKS, " ", name.lower()).split())
        if parts := re.fullmatch(_CHIP_AND_BOARDS, name):
            return self._on_chip(parts[1], parts[2]) or self._plain(name)
        if parts := re.fullmatch(_PROCESSOR_WITH_GPU, name):
            processor, gpu = self.find(parts[1]), self._plain(parts[2] or "")
            disagree = processor and gpu and not set(processor.targets) & set(gpu.targets)
            return None if disagree else processor or gpu
        if partner := re.match(_PARTNER, name):
            card = self._plain(re.sub(_PARTNERS_WORDS, "", name[partner.end() :]).strip())
            return card if card and (card.product or card.targets[1:]) else None
        found = self._plain(name)
        if found is None and re.fullmatch(_RYZEN_NUMBER, name):
            return self._plain(f"ryzen {name}")
        return found

    @staticmethod
    def is_brand(word: str) -> bool:
        return word in _BRANDS

    def _plain(self, name: str) -> ProductMatch | None:
        if self.is_brand(name.rpartition(" ")[2]):  # That word starts the next name.
            return None
        typed = _Spelling.of(name)
        if typed.core in _ENDINGS and " " in name:  # "AMD Radeon Graphics"
            return ProductMatch(())
        known = self._index.get(typed.core, ())
        fitting = [(d, each) for each in known if (d := typed.distance(each.spelling)) is not None]
        nearest = min((distance for distance, _ in fitting), default=0)
        return _found(each for distance, each in fitting if distance == nearest)

    def _on_chip(self, chip: str, boards: str) -> ProductMatch | None:
        """The board, if it is one with that chip, and else the chip, whatever its variant."""
        words = chip.replace("/", " ").split()
        for length in range(len(words), 0, -1):
            known = self._index.get(_Spelling.of(" ".join(words[:length])).core, ())
            if found := _found(each for each in known if each.product is None):
                board = self._plain(boards)
                is_board = board and len(board.targets) == 1 and board.targets[0] in found.targets
                return board if is_board else found
        return None

    @cached_property
    def _index(self) -> dict[str, list[_Entry]]:
        named = [(t, name, name) for t, names in self.products.items() for name in names]
        named += [(t, re.sub(_RYZEN_TIER, "", n), n) for t, n, _ in named if n.startswith("Ryzen")]
        unnamed = [(t, name, None) for t, names in self.others.items() for name in names]
        unnamed += [(t, name, None) for t, _, name in chips.devices().values() if name]
        index: dict[str, list[_Entry]] = {}
        for target, name, product in [*named, *unnamed]:
            spelling = _Spelling.of(name)
            index.setdefault(spelling.core, []).append(_Entry(spelling, target, product))
        return index


def _found(entries: Iterable[_Entry]) -> ProductMatch | None:
    """Of one target's names the plainest counts: "Ryzen AI 7 350" is not the PRO model."""
    entries = list(entries)
    if not entries:
        return None
    targets = tuple(dict.fromkeys(each.target for each in entries))
    plainest = min(
        entries,
        key=lambda each: (
            not each.product,
            len(each.spelling.optional),
            bool(each.spelling.memory),
        ),
    )
    return ProductMatch(targets, plainest.product if len(targets) == 1 else None)
