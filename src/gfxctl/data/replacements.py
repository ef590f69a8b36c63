"""What to write in place of a barrier, wait or permute that a target refuses: replacements.toml."""

from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.instructions import load_instructions, table_of
from gfxctl.data.model import Sources, Texts


class Replacement(NamedTuple):
    code: str  # empty where nothing is to be written in this place
    advice: str
    sources: Sources


class ReplacementRule(NamedTuple):
    names: Texts
    advice: str  # may hold {code}
    sources: Sources
    assembly: Texts = ()  # one instruction each
    code: str = ""  # C++, in a row without assembly
    uses: Texts = ()  # what must compile, beside the instructions of `assembly`
    wave: int | None = None  # the only wave size for which it holds
    crosses_halves: bool = False  # whether a lane of a wave of 64 reads from the other half

    @property
    def needs(self) -> Texts:
        return (*self.uses, *(line.split()[0] for line in self.assembly))


class Replacements(NamedTuple):
    shuffles_64_lanes: Texts
    sources: Sources
    barrier: tuple[ReplacementRule, ...]
    wait: tuple[ReplacementRule, ...]
    permute: tuple[ReplacementRule, ...]
    renamed: tuple[ReplacementRule, ...]

    @property
    def rows(self) -> tuple[ReplacementRule, ...]:
        return (*self.barrier, *self.wait, *self.permute, *self.renamed)


def load_replacements(catalog: Catalog) -> Replacements:
    return catalog.load("replacements", Replacements)


def replacement(name: str, processor: str, wave: int) -> Replacement | None:
    """`name` is a row of the probed tables, which the processor refuses at this wave size."""
    data = load_replacements(Catalog())
    for row in data.rows:
        if name not in row.names or row.wave not in (None, wave):
            continue
        if row.crosses_halves and wave == 64 and processor not in data.shuffles_64_lanes:
            continue
        if all(table_of(n).result(n, processor, wave).outcome == "compiles" for n in row.needs):
            # As text of an asm string. A semicolon would turn the rest into a comment.
            code = row.code or r"\n ".join(row.assembly)
            if row.assembly and name not in load_instructions().mnemonics:
                code = f'asm volatile("{code}" ::: "memory")'
            return Replacement(code, row.advice.format(code=f"`{code}`"), row.sources)
    return None
