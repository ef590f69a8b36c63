"""What is defined before a file's first line: by clang, by the build, and by -D and -U."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gfxctl.data.builtins import BuiltinTable
from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError
from gfxctl.source.headers.gates import target_macro
from gfxctl.source.preprocessor.state import (
    EVERY_BUILD,
    NEVER_SEEN,
    Absent,
    BuildGroup,
    Definition,
    MacroState,
    combine,
    union,
)
from gfxctl.source.syntax.macros import Macro, parse_macro
from gfxctl.source.syntax.tokens import WORD
from gfxctl.target import Target
from gfxctl.wording import quoted

# hipcc, CMake and HIP's own headers define these.
_PLATFORM = ("__HIP_PLATFORM_AMD__ 1",)
# Clang defines these like macros, but -dM does not list them.
OPERATORS = {
    *("__has_builtin", "__has_include", "__has_include_next", "__has_feature", "__has_extension"),
    *("__has_attribute", "__has_cpp_attribute", "__has_warning", "__is_identifier"),
}


class DeviceBuild(NamedTuple):
    """One device compile. The wave size is 0 for a target that was never probed."""

    target: Target
    probed: str  # the processor, or the one that it is a variant of
    wave: int
    guards: Mapping[str, int]  # the macros of gfxctl's header
    wave_is_given: bool = False


class BuildSets:
    """All the builds of a scan. The bit after the last is for a build of no particular target."""

    def __init__(self, table: BuiltinTable, each: Sequence[DeviceBuild]) -> None:
        self.table, self.each = table, each
        self.no_target = 1 << len(each)
        self.real = self.no_target - 1
        self.unprobed = self.where(lambda build: not build.wave)
        self.predefined = _predefined(table, [*each, None])

    def where(self, test: Callable[[DeviceBuild], object]) -> int:
        return sum(1 << index for index, build in enumerate(self.each) if test(build))

    def ask(self, group: BuildGroup, question: Callable[[DeviceBuild], bool | None]) -> bool | None:
        """The group's answer. The builds that answer otherwise leave the group."""
        if group.within(self.where(lambda build: question(build) is None)):
            return None
        return group.within(self.where(question))


class Command(NamedTuple):
    """How a file is compiled."""

    builds: int = EVERY_BUILD  # a bit for each
    defines: tuple[Macro, ...] = ()
    undefines: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    forced: tuple[str, ...] = ()  # the headers of -include
    unknown: tuple[str, ...] = ()  # the flags that scan does not understand
    is_hip: bool = False  # whatever the file holds

    def states(self) -> dict[str, MacroState]:
        found: dict[str, MacroState] = {m.name: ((EVERY_BUILD, m),) for m in self.defines}
        return found | dict.fromkeys(self.undefines, ((EVERY_BUILD, Absent.UNDEFINED),))


def recorded_macros(version: str, column: str) -> list[str]:
    """The definitions that this clang printed for a column, such as "gfx1100/32"."""
    return [
        definition
        for columns, definitions in Catalog().load_json("compiler/macros")[version].items()
        if columns == "*" or column in columns.split()
        for definition in definitions
    ]


@cache
def family_macro(version: str, column: str) -> str | None:
    names = (each.partition(" ")[0] for each in recorded_macros(version, column))
    return next((name for name in names if name.startswith("__GFX")), None)


def _variants(table: BuiltinTable, build: DeviceBuild | None) -> list[list[str]]:
    """The definitions under each compiler that the build might use; None has no target."""
    common = [*_PLATFORM]
    compilers, column, replaced = table.compilers, "", ""
    if build:
        compilers, column = table.knowing(build.probed) or compilers, f"{build.probed}/{build.wave}"
        replaced = f"{target_macro(build.probed)} 1"  # a variant defines only its own name
        common += [f"{name} {value}" for name, value in build.guards.items()]
        common += [f"__amdgcn_feature_{n}__ {int(on)}" for n, on in build.target.settings.items()]
        common.append(f"{target_macro(build.target.processor)} 1")
    recorded = (recorded_macros(each.version, column) for each in compilers)
    variants = [[*(text for text in texts if text != replaced), *common] for texts in recorded]
    # Older compilers define the wave size, and the build may choose a newer standard.
    wave = [f"__AMDGCN_WAVEFRONT_SIZE{end} {build.wave}" for end in ("", "__") if build]
    return [*variants, [*variants[0], *wave, "__cplusplus 202002L"]]


def _predefined(table: BuiltinTable, each: list[DeviceBuild | None]) -> dict[str, MacroState]:
    parse = cache(parse_macro)
    builds: defaultdict[str, defaultdict[Definition, int]] = defaultdict(lambda: defaultdict(int))
    for index, build in enumerate(each):
        variants = [{m.name: m for m in map(parse, v) if m} for v in _variants(table, build)]
        for name in set().union(*variants):
            for variant in variants:
                builds[name][variant.get(name, Absent.UNDEFINED)] |= 1 << index
    states = {}
    for name, definitions in builds.items():
        state = tuple((own, definition) for definition, own in definitions.items())
        covered = union(definitions.values())
        states[name] = combine((covered, state), (~covered, NEVER_SEEN))
    return states


@cache  # one Macro for each text lets units share what depends on it
def parse_define(text: str) -> Macro:
    """A -D value: NAME, NAME=VALUE or NAME(ARGS)=VALUE."""
    head, equals, value = text.strip().partition("=")
    macro = parse_macro(head)
    if macro is None or macro.text:
        raise InputError(
            "bad-macro",
            f"-D {quoted(text)} is not a macro definition.",
            "Write -D NAME or -D NAME=VALUE, with a -D for each macro.",
        )
    macro.text = value.strip() if equals else "1"
    return macro


def parse_undefine(text: str) -> str:
    if not WORD.fullmatch(text.strip()):
        raise InputError("bad-macro", f"-U {quoted(text)} is not a macro name.", "Write -U NAME.")
    return text.strip()
