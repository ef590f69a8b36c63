"""The value of an #if in each build: true, false, or unknown with the cause."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gfxctl.source.preprocessor.files import Folders, Project
from gfxctl.source.preprocessor.predefined import OPERATORS, BuildSets
from gfxctl.source.preprocessor.state import Absent, BuildGroup, Definition, MacroTable, groups_of
from gfxctl.source.preprocessor.unseen import COMPILER_MACRO, SYSTEM_MACRO, TARGET_MACRO
from gfxctl.source.syntax.directives import Branch, SourceFile
from gfxctl.source.syntax.expressions import KEYWORDS, truth
from gfxctl.source.syntax.macros import Expander, Macro
from gfxctl.source.syntax.tokens import Token, is_name, tokenize

_VERBATIM = frozenset({*OPERATORS, "defined"})
_MAX_COMBINATIONS = 64
_OUR_MACROS = ("GFXCTL_HAS_", "GFXCTL_IS_", "GFXCTL_LDS_")

Doubts = tuple[tuple[int, str], ...]  # sets of builds, each with the cause of its doubt


class UnreadHeaders(NamedTuple):
    """The headers that were not read, and so may define macros."""

    any_macro: Doubts = ()  # each cause completes "MACRO, which ..."
    system_macros: int = 0  # the builds that include a system header
    folders: Folders = ()  # where the rest was looked for


class IfValue(NamedTuple):
    true: int
    unknown: Doubts


class Conditions:
    """Evaluates conditions, and remembers each value for the states that it depended on."""

    def __init__(self, project: Project, all_builds: BuildSets) -> None:
        self.project = project
        self.all_builds = all_builds
        self.our_macros: dict[Branch, list[str]] = {}  # those of gfxctl's header that each reads
        self._known: dict[Branch, tuple[tuple[str, ...], dict[object, IfValue]]] = {}

    def value(
        self,
        branch: Branch,
        file: SourceFile,
        builds: int,
        macros: MacroTable,
        unread: UnreadHeaders,
    ) -> IfValue:
        names, values = self._known.get(branch) or ((), {})
        if value := values.get((builds, unread, *map(macros.states.get, names))):
            return value
        true, unknown, read = 0, [], set(names)
        tokens = tokenize(branch.condition)
        for group in groups_of(builds):
            evaluation = _Evaluation(self.project, self.all_builds, file, group, macros, unread)
            holds = evaluation.run(tokens)
            read.update(evaluation.definitions)
            if holds is None:
                cause = next(iter(evaluation.causes), "an expression that scan cannot evaluate")
                unknown.append((group.builds, cause))
            elif holds:
                true |= group.builds
        if len(read) > len(names):
            names, values = tuple(read), {}
            if ours := sorted(name for name in read if name.startswith(_OUR_MACROS)):
                self.our_macros[branch] = ours
        self._known[branch] = (names, values)
        value = IfValue(true, tuple(unknown))
        return values.setdefault((builds, unread, *map(macros.states.get, names)), value)


@dataclass
class _Evaluation:
    """One condition in one build, under every combination of its macros' possible definitions."""

    _project: Project
    _all_builds: BuildSets
    _file: SourceFile
    _group: BuildGroup
    _macros: MacroTable
    _unread: UnreadHeaders
    definitions: dict[str, list[Definition]] = field(default_factory=dict)  # of the names read
    causes: list[str] = field(default_factory=list)  # why its value is not known
    _chosen: dict[str, Definition] = field(default_factory=dict)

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
            self.causes.append(f"{name}, which {why}")
        return results.pop() if len(results) == 1 else None

    def _definition(self, name: str) -> Definition:
        if name not in self.definitions:
            self.definitions[name] = self._group.definitions(self._macros[name])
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
            self.causes.append(f"{name}, which is defined nowhere that scan can see")
            return None
        answer = None
        if name == "__has_builtin":
            table = self._all_builds.table
            answer = self._all_builds.ask(
                self._group, lambda b: table.has_builtin(operand, b.probed, b.wave)
            )
        elif name == "__has_include" and operand:
            path = self._project.resolve(operand, self._file.path, self._unread.folders)
            answer = True if path else None
        if answer is None:
            self.causes.append(f"{name}({operand}), which depends on the compiler")
        return answer

    def _is_defined(self, name: str) -> bool | None:
        definition = self._definition(name)
        if name in OPERATORS or definition is not Absent.UNSEEN:
            return definition is not Absent.UNDEFINED
        group, why = self._group, None
        if TARGET_MACRO.fullmatch(name) and group.within(self._all_builds.unprobed):
            why = "is not known for this target"
        elif not COMPILER_MACRO.fullmatch(name):
            why = next((why for own, why in self._unread.any_macro if group.within(own)), None)
            if not why and SYSTEM_MACRO.match(name) and group.within(self._unread.system_macros):
                why = "a system header may define"
        if why:
            self.causes.append(f"{name}, which {why}")
        return None if why else False
