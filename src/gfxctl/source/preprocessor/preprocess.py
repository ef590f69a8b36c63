"""Follows one file's directives and includes for all targets at once, to see which code is left."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gfxctl.source.preprocessor.conditions import Conditions, Doubts, UnreadHeaders
from gfxctl.source.preprocessor.files import HEADER_NAME
from gfxctl.source.preprocessor.predefined import Command
from gfxctl.source.preprocessor.state import (
    EVERY_BUILD,
    NEVER_SEEN,
    Absent,
    BuildGroup,
    MacroState,
    MacroTable,
    builds_with,
    combine,
    groups_of,
)
from gfxctl.source.preprocessor.unseen import is_system_header
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.directives import (
    Branch,
    CodeRange,
    Conditional,
    Include,
    MacroChange,
    SourceFile,
    SourceNode,
    TextHit,
)
from gfxctl.source.syntax.macros import Expander, Macro, TooComplexError
from gfxctl.source.syntax.tokens import Token, tokenize

MAX_INCLUDES = 20_000
_MAX_REENTRIES = 3  # of a file that includes itself and has no guard
_TESTS_FOR_OUR_HEADER = re.compile(r"!\s*defined[\s(]*GFXCTL_\w+[\s)]*")
# A header that is not there yet may be the one that `gfxctl header` writes.
_MAY_BE_GENERATED = re.compile(r'"[^/]*(guard|generated)[^/]*"', re.IGNORECASE)
_DEVICE_WORDS = frozenset({"__global__", "__device__"})


class KeptCode(NamedTuple):
    """Code or an #include that the preprocessor leaves in for some builds."""

    node: CodeRange | Include
    builds: int
    doubts: Doubts


@dataclass(eq=False)
class Visit:
    """One reading of a file."""

    file: SourceFile
    includer: tuple[Visit, Include] | None
    builds: int
    pieces: list[KeptCode] = field(default_factory=list)
    times: list[int] = field(default_factory=list)  # of the macro table, at each piece

    def piece_at(self, offset: int) -> int:
        return bisect_right(self.pieces, offset, key=attrgetter("node.start")) - 1


class ReachedHit(NamedTuple):
    visit: Visit
    hit: TextHit
    builds: int
    doubts: Doubts


class TranslationUnit:
    """A source with all that it includes, or a header read `alone` as nothing includes it."""

    def __init__(
        self, conditions: Conditions, command: Command, file: SourceFile, alone: bool
    ) -> None:
        self.path = file.path
        self._conditions = conditions
        self._project = conditions.project
        self.builds = conditions.all_builds.real & command.builds
        builds = self.builds | conditions.all_builds.no_target
        self._predefined = conditions.all_builds.predefined
        self.macros = MacroTable({**self._predefined, **command.states()})
        self._with_our_header = 0  # the builds that include gfxctl's header, which was not found
        self.hits: list[ReachedHit] = []
        self.visits: list[Visit] = []
        self.missing: dict[str, int] = {}  # the headers not found, other than the system's
        unseen: Doubts = ((builds, "this header's includer may define"),) if alone else ()
        if command.unknown:
            unseen = ((builds, f"the flag {command.unknown[0]} may define"),)
        self.unread = UnreadHeaders(unseen, 0, command.folders)
        self._open: Counter[SourceFile] = Counter()
        self._entered: set[tuple[SourceFile, int, Doubts, int]] = set()
        self._pushed: defaultdict[str, list[tuple[int, MacroState]]] = defaultdict(list)
        for header in command.forced:
            include = Include(0, f'"{header}"', False)
            self._follow(Visit(file, None, builds), include, include.operand, builds, ())
        self._enter(file, None, builds, ())

    @cached_property
    def constants(self) -> frozenset[str]:
        """The names that its files declare as compile-time constants."""
        return frozenset().union(*(visit.file.constants for visit in self.visits))

    @cached_property
    def outer_constants(self) -> frozenset[str]:
        return frozenset().union(*(visit.file.outer_constants for visit in self.visits))

    def is_gpu_code(self, visit: Visit) -> bool:
        """A folder may hold sources for other systems, whose #error says nothing about GPUs."""
        return visit.file.tests_targets or self.has_device_code

    @cached_property
    def has_device_code(self) -> bool:
        files = (visit.file for visit in self.visits)
        return any(f.path.endswith((".hip", ".cu")) or _DEVICE_WORDS & f.words for f in files)

    @cached_property
    def varies_by_target(self) -> bool:
        return any(visit.file.varies_by_target for visit in self.visits)

    def _enter(
        self, file: SourceFile, includer: tuple[Visit, Include] | None, builds: int, doubts: Doubts
    ) -> None:
        if not builds & builds_with(self.macros[file.path], Absent):
            return
        # With no macro changed since the last reading, another would find nothing new.
        key = (file, builds, doubts, len(self.macros.log))
        if key in self._entered or self._open[file] > _MAX_REENTRIES:
            return
        if len(self.visits) > MAX_INCLUDES:
            raise TooComplexError(f"follows more than {MAX_INCLUDES} includes")
        self._entered.add(key)
        self._open[file] += 1
        self.visits.append(visit := Visit(file, includer, builds))
        self._run_once(file.path, visit, file.nodes, builds, doubts)  # for #pragma once
        self._open[file] -= 1

    def _run_once(
        self, guard: str, visit: Visit, nodes: list[SourceNode], builds: int, doubts: Doubts
    ) -> None:
        """Run the nodes where `guard` is not defined. No missing header is taken to define it."""
        macros = self.macros
        if not (builds := builds & builds_with(macros[guard], Absent)):
            return
        if not (uncertain := builds & builds_with(macros[guard], Macro)):
            self._run(visit, nodes, builds, doubts)
            return
        start, name = len(macros.log), Path(visit.file.path).name
        cause = (uncertain, f"an uncertain #if may have included {name} before")
        self._run(visit, nodes, builds, (*doubts, cause))
        for name, reached in macros.undo(start, uncertain).items():
            # Read now or read before, the header's own macros are not unseen.
            before = tuple(
                entry for entry in macros[name] if name != guard and entry[1] is not Absent.UNSEEN
            )
            macros[name] = combine((EVERY_BUILD, reached), (uncertain, before))

    def _run(self, visit: Visit, nodes: list[SourceNode], builds: int, doubts: Doubts) -> None:
        macros = self.macros
        for node in nodes:
            if isinstance(node, Macro):
                macros.assign(node.name, builds, node)
            elif isinstance(node, Conditional):
                self._conditional(visit, node, builds, doubts)
            elif isinstance(node, MacroChange):
                self._change(node, builds)
            elif isinstance(node, TextHit):
                name = node.construct.name
                if node.construct.kind != "macro" or macros[name] is self._predefined.get(name):
                    self.hits.append(ReachedHit(visit, node, builds, doubts))
            else:
                visit.pieces.append(KeptCode(node, builds, doubts))
                visit.times.append(len(macros.log))
                if isinstance(node, Include):
                    self._include(visit, node, builds, doubts)

    def _change(self, change: MacroChange, builds: int) -> None:
        name, macros = change.name, self.macros
        if change.action == "undef":
            macros.assign(name, builds, Absent.UNDEFINED)
        elif change.action == "push_macro":
            self._pushed[name].append((builds, macros[name]))
        elif self._pushed[name]:
            pushed, state = self._pushed[name].pop()
            macros[name] = combine((builds & pushed, state), (~(builds & pushed), macros[name]))

    def _conditional(self, visit: Visit, node: Conditional, builds: int, doubts: Doubts) -> None:
        macros = self.macros
        if node.guard:
            self._run_once(node.guard, visit, node.branches[0].nodes, builds, doubts)
            return
        taken, remaining, uncertain = self._branches(visit, node, builds, doubts)
        outcomes: list[tuple[int, dict[str, MacroState]]] = [(remaining & uncertain, {})]
        for branch, entered, branch_doubts in taken:
            if entered:
                start = len(macros.log)
                self._run(visit, branch.nodes, entered, branch_doubts)
                if entered & uncertain:
                    outcomes.append((entered & uncertain, macros.undo(start, uncertain)))
        # Where the branch is uncertain, a macro may be whatever any possible branch leaves.
        for name in {name: None for _, reached in outcomes for name in reached}:
            possible = ((own, reached.get(name, macros[name])) for own, reached in outcomes)
            macros[name] = combine((~uncertain, macros[name]), *possible)
        for branch, entered, _ in taken:
            if branch.defines and builds & ~entered:
                macros.mark_seen(branch.defines, builds & ~entered)

    def _branches(
        self, visit: Visit, node: Conditional, builds: int, doubts: Doubts
    ) -> tuple[list[tuple[Branch, int, Doubts]], int, int]:
        """Each branch with the builds that may take it; the builds left over; the unsure ones."""
        taken, remaining, uncertain = [], builds, 0
        file, conditions = visit.file, self._conditions
        for branch in node.branches:
            true, unknown = conditions.value(branch, file, remaining, self.macros, self.unread)
            if branch in conditions.our_macros and not self._with_our_header & builds:
                self._check_our_macros(visit, branch, remaining, doubts)
            maybe = 0
            for own, cause in unknown:
                maybe |= own
                if own & ~uncertain:
                    place = f"{Path(file.path).name}:{file.line(branch.start)}"
                    doubts += ((own & ~uncertain, f"the #if at {place} depends on {cause}"),)
            uncertain |= maybe
            remaining &= ~true
            taken.append((branch, true | maybe, doubts))
        return taken, remaining, uncertain

    def _check_our_macros(self, visit: Visit, branch: Branch, builds: int, doubts: Doubts) -> None:
        """scan predefines the macros of gfxctl's header. To clang they are 0 until it is read."""
        for name in self._conditions.our_macros[branch]:
            if self.macros[name] is not self._predefined.get(name, NEVER_SEEN):
                continue
            if not _TESTS_FOR_OUR_HEADER.fullmatch(branch.condition):
                causes = ((own, f"it is a macro that {why}") for own, why in self.unread.any_macro)
                hit = TextHit(branch.start, Construct("header-not-included", name), True)
                self.hits.append(ReachedHit(visit, hit, builds, (*doubts, *causes)))
            return

    def _include(self, visit: Visit, node: Include, builds: int, doubts: Doubts) -> None:
        if header := HEADER_NAME.match(node.operand):
            self._follow(visit, node, header[0], builds, doubts)
            return
        for group in groups_of(builds):
            spelling, doubt = self._computed_header(node.operand, group)
            cause = ((group.builds, f"the #include depends on {doubt}"),) if doubt else ()
            self._follow(visit, node, spelling, group.builds, doubts + cause)

    def _computed_header(self, operand: str, group: BuildGroup) -> tuple[str, str | None]:
        def lookup(token: Token) -> tuple[Macro | None, bool]:
            definitions = group.definitions(self.macros[token.text])
            macros = (each for each in definitions if isinstance(each, Macro))
            return next(macros, None), len(definitions) > 1

        tokens = Expander(lookup).expand(tokenize(operand))
        return "".join(t.text for t in tokens), next((t.doubt for t in tokens if t.doubt), None)

    def _follow(
        self, visit: Visit, node: Include, header: str, builds: int, doubts: Doubts
    ) -> None:
        is_name = HEADER_NAME.fullmatch(header)
        unread = self.unread
        path = is_name and self._project.resolve(header, visit.file.path, unread.folders, node.next)
        if file := path and self._project.read(path):
            self._enter(file, (visit, node), builds, doubts)
            return
        if is_name and "/" in header:
            hit = TextHit(node.start, Construct("library", header[1:-1]), True)
            self.hits.append(ReachedHit(visit, hit, builds, doubts))
        if "gfxctl" in header.lower() or _MAY_BE_GENERATED.fullmatch(header):
            self._with_our_header |= builds
        if is_name and is_system_header(header):
            self.unread = unread._replace(system_macros=unread.system_macros | builds)
        elif "gfxctl" not in header.lower():  # its macros are predefined
            self.missing[header] = self.missing.get(header, 0) | builds
            if new := builds & ~sum(own for own, _ in unread.any_macro):
                cause = (new, f"the missing header {header} may define")
                self.unread = unread._replace(any_macro=(*unread.any_macro, cause))
