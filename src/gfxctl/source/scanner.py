"""Every subject that a project's sources leave in, target by target."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterable, Iterator

from gfxctl.data.builtins import PREFIX
from gfxctl.source.checks.checker import UnitChecker
from gfxctl.source.checks.recording import UseTable
from gfxctl.source.checks.unchecked import Doubt, Unchecked, unchecked
from gfxctl.source.preprocessor.conditions import Conditions
from gfxctl.source.preprocessor.expansion import Memory
from gfxctl.source.preprocessor.files import Folders, Project
from gfxctl.source.preprocessor.predefined import Builds, Command, predefined_states
from gfxctl.source.preprocessor.preprocess import Unit
from gfxctl.source.syntax.macros import TooComplexError
from gfxctl.source.syntax.subjects import Subject
from gfxctl.source.walk import is_header

_STACK_FRAMES = 3000  # enough for the 200 nested includes that clang allows


class Scanner:
    """Builtins are kept wherever they are, and other subjects in the lanes that `faulty` gives."""

    def __init__(
        self,
        project: Project,
        all_builds: Builds,
        faulty: Callable[[Subject], int],
        for_compiler: bool = False,
    ) -> None:
        self._project, self._all_builds = project, all_builds
        self._conditions = Conditions(project, all_builds)
        self._memory = Memory(project, all_builds)
        self._predefined = predefined_states(all_builds)
        self._read: set[str] = set()
        self.uses = UseTable(faulty)
        self._for_compiler = for_compiler
        self.unchecked: dict[tuple[str, Command], Unchecked] = {}  # only for a compiler
        self.missing_headers: set[str] = set()
        self.saw_builtins = False  # whether reachable or not

    def scan_compiled(self, compiled: Iterable[tuple[str, Command]]) -> None:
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
        if self._for_compiler:  # a unit that cannot be read to its end needs a whole compile
            lanes = command.lanes & self._all_builds.real
            doubts = {Doubt(path, 0, in_back_end=True): lanes}
            self.unchecked[path, command] = Unchecked(lanes, {path: lanes}, doubts)
        try:
            unit = Unit(self._conditions, self._predefined, command, file, alone)
            self.missing_headers.update(n for n, own in unit.missing.items() if own & unit.lanes)
            for visit in unit.visits:
                self._read.add(visit.file.path)
                self.saw_builtins = self.saw_builtins or PREFIX in visit.file.text
            UnitChecker(self._memory, unit, self.uses).run()
            if self._for_compiler:
                self.unchecked[path, command] = unchecked(self._memory, unit, command)
        except TooComplexError as error:
            self._project.problems[path] = str(error)
        except RecursionError:
            self._project.problems[path] = "nests includes, #if or brackets too deeply"
