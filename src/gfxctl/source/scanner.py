"""Every subject that a project's sources leave in, target by target."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gfxctl.data.builtins import PREFIX, BuiltinTable
from gfxctl.source.checks.survey import UNUSED, Survey
from gfxctl.source.checks.unchecked import Doubt, Unchecked, unchecked
from gfxctl.source.preprocessor.conditions import Builds, Conditions
from gfxctl.source.preprocessor.expansion import Memory
from gfxctl.source.preprocessor.files import Folders, Project
from gfxctl.source.preprocessor.predefined import Build, Command, predefined_states
from gfxctl.source.preprocessor.preprocess import Unit, Visit
from gfxctl.source.preprocessor.state import indexes_of
from gfxctl.source.syntax.macros import TooComplexError
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.syntax.tokens import Token
from gfxctl.source.walk import is_header

_STACK_FRAMES = 3000  # enough for the 200 nested includes that clang allows


class Occurrence(NamedTuple):
    path: str
    line: int
    subject: Subject


@dataclass
class Use:
    """By the index of each build that reaches it, the doubt about that, if any."""

    macro: str | None
    doubts: dict[int, str | None] = field(default_factory=dict)
    settled: int = 0  # the lanes with no doubt
    confirmed: dict[int, bool] = field(default_factory=dict)  # by a compiler


class Scanner:
    """Builtins are kept wherever they are, and other subjects where `matters` holds for the
    index of a build.
    """

    def __init__(
        self,
        project: Project,
        table: BuiltinTable,
        builds: Sequence[Build],
        matters: Callable[[Subject, int], bool],
        for_compiler: bool = False,
    ) -> None:
        self._project = project
        self._builds = Builds(table, builds)
        self._conditions = Conditions(project, self._builds)
        self._memory = Memory(project, self._builds)
        self._predefined = predefined_states(table, [*builds, None])
        self._matters = matters
        self._mattering: dict[Subject, int] = {}
        self._read: set[str] = set()
        self.uses: dict[Occurrence, Use] = {}
        self._for_compiler = for_compiler
        self.unchecked: dict[tuple[str, Command], Unchecked] = {}  # only for a compiler
        self.missing_headers: set[str] = set()
        self.saw_builtins = False  # whether reachable or not

    def scan_compiled(self, compiled: Sequence[tuple[str, Command]]) -> None:
        """Each file as its command builds it."""
        self._run((path, command, False) for path, command in compiled)

    def scan_all(self, command: Command) -> None:
        self._run((path, command, alone) for path, alone in self._roots(command.folders))

    def _run(self, units: Iterator[tuple[str, Command, bool]]) -> None:
        frames, collects = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(max(frames, _STACK_FRAMES))
        gc.disable()  # nearly all that a scan makes lives to its end
        try:
            for unit in units:
                self._scan(*unit)
        finally:
            sys.setrecursionlimit(frames)
            gc.freeze()  # or the next collection would walk it all
            if collects:
                gc.enable()

    def _roots(self, folders: Folders) -> Iterator[tuple[str, bool]]:
        """The sources, then the headers that nothing scanned includes, under any condition."""
        project, paths = self._project, self._project.paths
        sources = [path for path in paths if not is_header(path)]
        included = project.included_by(sources, folders)
        yield from ((path, False) for path in sources if path not in included)
        # Of headers that include one another, the outermost go first.
        rest = [path for path in paths if is_header(path) or path in included]
        covered = project.included_by((path for path in sources if path not in included), folders)
        inner = project.included_by((path for path in rest if path not in covered), folders)
        for path in sorted(rest, key=inner.__contains__):
            if path not in covered and path not in self._read:
                covered |= project.included_by([path], folders, covered)
                yield path, is_header(path)

    def _scan(self, path: str, command: Command, alone: bool) -> None:
        if not (file := self._project.read(path)):
            return
        for macro in command.defines:
            self._project.note_macro(macro)
        if self._for_compiler:  # unless the unit is read to its end
            lanes = command.lanes & self._builds.real
            self.unchecked[path, command] = Unchecked(
                lanes, {path: lanes}, {Doubt(path, 0, True): lanes}
            )
        try:
            unit = Unit(self._conditions, self._predefined, command, file, alone)
            self.missing_headers.update(n for n, own in unit.missing.items() if own & unit.lanes)
            for visit in unit.visits:
                self._read.add(visit.file.path)
                self.saw_builtins = self.saw_builtins or PREFIX in visit.file.text
            Survey(self._memory, unit, self).run()
            if self._for_compiler:
                self.unchecked[path, command] = unchecked(self._memory, unit, command)
        except TooComplexError as error:
            self._project.problems[path] = str(error)
        except RecursionError:
            self._project.problems[path] = "nests includes, #if or brackets too deeply"

    def mattering(self, subject: Subject) -> int:
        if subject not in self._mattering:
            indexes = range(len(self._builds.by_lane))
            self._mattering[subject] = sum(1 << n for n in indexes if self._matters(subject, n))
        return self._mattering[subject]

    def settled(self, visit: Visit, token: Token, subject: Subject) -> int:
        use = self.uses.get(_occurrence(visit, token, subject))
        return use.settled if use else 0

    def record(
        self, visit: Visit, token: Token, subject: Subject, lanes: int, doubt: str | None
    ) -> None:
        if not lanes:
            return
        use = self.uses.setdefault(_occurrence(visit, token, subject), Use(token.via))
        for index in indexes_of(lanes & ~use.settled):
            if doubt is None or use.doubts.get(index, UNUSED) == UNUSED:
                use.doubts[index] = doubt
        use.settled |= lanes if doubt is None else 0


def _occurrence(visit: Visit, token: Token, subject: Subject) -> Occurrence:
    return Occurrence(visit.file.path, visit.file.line(token.offset), subject)
