"""The value of an #if in each lane: true, false, or unknown with the cause."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from gfxctl.source.preprocessor.files import Folders, Project
from gfxctl.source.preprocessor.predefined import OPERATORS, Builds
from gfxctl.source.preprocessor.state import Absent, Definition, Lane, MacroTable, distinct_lanes
from gfxctl.source.preprocessor.unseen import COMPILER_MACRO, SYSTEM_MACRO, TARGET_MACRO
from gfxctl.source.syntax.directives import Branch, SourceFile
from gfxctl.source.syntax.expressions import KEYWORDS, truth
from gfxctl.source.syntax.macros import Expander, Macro
from gfxctl.source.syntax.tokens import Token, is_name, tokenize

_VERBATIM = frozenset({*OPERATORS, "defined"})
_MAX_COMBINATIONS = 64
_OUR_MACROS = ("GFXCTL_HAS_", "GFXCTL_IS_", "GFXCTL_LDS_")

Doubts = tuple[tuple[int, str], ...]  # sets of lanes, each with the cause of its doubt


class Gaps(NamedTuple):
    """The headers that were not read, and so may define macros."""

    any_macro: Doubts = ()  # each cause completes "MACRO, which ..."
    system_macros: int = 0  # the lanes that include a system header
    folders: Folders = ()  # where the rest was looked for


class Value(NamedTuple):
    true: int
    unknown: Doubts


class Conditions:
    """Evaluates conditions, and remembers each value for the states that it depended on."""

    def __init__(self, project: Project, all_builds: Builds) -> None:
        self.project = project
        self.all_builds = all_builds
        self.our_macros: dict[Branch, list[str]] = {}  # those of gfxctl's header that each reads
        self._known: dict[Branch, tuple[tuple[str, ...], dict[object, Value]]] = {}

    def value(
        self, branch: Branch, file: SourceFile, lanes: int, macros: MacroTable, gaps: Gaps
    ) -> Value:
        names, values = self._known.get(branch) or ((), {})
        if value := values.get((lanes, gaps, *map(macros.states.get, names))):
            return value
        true, unknown, read = 0, [], set(names)
        tokens = tokenize(branch.condition)
        for lane in distinct_lanes(lanes):
            evaluation = _Evaluation(self, file, lane, macros, gaps)
            holds = evaluation.run(tokens)
            read.update(evaluation.definitions)
            if holds is None:
                unknown.append((lane.alike, evaluation.cause))
            elif holds:
                true |= lane.alike
        if len(read) > len(names):
            names, values = tuple(read), {}
            if ours := sorted(name for name in read if name.startswith(_OUR_MACROS)):
                self.our_macros[branch] = ours
        self._known[branch] = (names, values)
        value = values[(lanes, gaps, *map(macros.states.get, names))] = Value(true, tuple(unknown))
        return value


class _Evaluation:
    """One condition in one lane, under every combination of its macros' possible definitions."""

    def __init__(
        self, conditions: Conditions, file: SourceFile, lane: Lane, macros: MacroTable, gaps: Gaps
    ) -> None:
        self._project, self._builds = conditions.project, conditions.all_builds
        self._file, self._lane, self._macros, self._gaps = file, lane, macros, gaps
        self.definitions: dict[str, list[Definition]] = {}
        self._chosen: dict[str, Definition] = {}
        self._causes: list[str] = []

    @property
    def cause(self) -> str:
        return self._causes[0] if self._causes else "an expression that scan cannot evaluate"

    def run(self, tokens: list[Token]) -> bool | None:
        while True:
            open_names = {name: d for name, d in self.definitions.items() if len(d) > 1}
            if math.prod(map(len, open_names.values())) > _MAX_COMBINATIONS:
                results: set[bool | None] = {None}
                break
            results = set()
            for choice in itertools.product(*open_names.values()):
                self._chosen = dict(zip(open_names, choice, strict=True))
                expander = Expander(self._lookup, _VERBATIM)
                results.add(truth(list(self._operands([t.text for t in expander.expand(tokens)]))))
            if sum(len(each) > 1 for each in self.definitions.values()) == len(open_names):
                break
        for name in open_names:
            by_compiler = self._macros[name] is self._macros.predefined.get(name)
            why = "differs between compilers" if by_compiler else "has no certain definition"
            self._causes.append(f"{name}, which {why}")
        return results.pop() if len(results) == 1 else None

    def _definition(self, name: str) -> Definition:
        if name not in self.definitions:
            self.definitions[name] = self._lane.definitions(self._macros[name])
        return self._chosen.get(name) or self.definitions[name][0]

    def _lookup(self, token: Token) -> tuple[Macro | None, bool]:
        definition = self._definition(token.text) if is_name(token.text) else None
        return definition if isinstance(definition, Macro) else None, False

    def _operands(self, texts: list[str]) -> Iterator[str]:
        """The expression with a number in place of each name whose value is known."""
        index = 0
        while index < len(texts):
            text = texts[index]
            index += 1
            if not is_name(text) or text in KEYWORDS:
                yield text
                continue
            start, depth = index, 0
            while index < len(texts) and (depth or (index == start and texts[index] == "(")):
                depth += (texts[index] == "(") - (texts[index] == ")")
                index += 1
            operand = "".join(texts[start + 1 : index - 1])
            if text == "defined" and index == start and index < len(texts):
                operand, index = texts[index], index + 1
            value = self._value(text, operand)
            yield "unknown" if value is None else str(int(value))

    def _value(self, name: str, operand: str) -> bool | None:
        if name == "defined":
            return self._is_defined(operand)
        if name not in OPERATORS:
            if self._is_defined(name) is None:
                return None
            # A flag that is off is not defined. A number that nothing defines comes from the build.
            if self._definition(name) is not Absent.UNSEEN or COMPILER_MACRO.fullmatch(name):
                return False
            self._causes.append(f"{name}, which is defined nowhere that scan can see")
            return None
        answer = None
        if name == "__has_builtin":
            table = self._builds.table
            answer = self._builds.ask(
                self._lane, lambda b: table.has_builtin(operand, b.probed, b.wave)
            )
        elif name == "__has_include" and operand:
            path = self._project.resolve(operand, self._file.path, self._gaps.folders)
            answer = True if path else None
        if answer is None:
            self._causes.append(f"{name}({operand}), which depends on the compiler")
        return answer

    def _is_defined(self, name: str) -> bool | None:
        definition = self._definition(name)
        if name in OPERATORS or definition is not Absent.UNSEEN:
            return definition is not Absent.UNDEFINED
        lane, why = self._lane, None
        if TARGET_MACRO.fullmatch(name) and lane.within(self._builds.unprobed):
            why = "is not known for this target"
        elif not COMPILER_MACRO.fullmatch(name):
            why = next((why for lanes, why in self._gaps.any_macro if lane.within(lanes)), None)
            if not why and SYSTEM_MACRO.match(name) and lane.within(self._gaps.system_macros):
                why = "a system header may define"
        if why:
            self._causes.append(f"{name}, which {why}")
        return None if why else False
