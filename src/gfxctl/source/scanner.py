"""Every construct that a project's sources leave in, target by target."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterable, Iterator

from gfxctl.data.builtins import PREFIX
from gfxctl.source.checks.checker import UnitChecker
from gfxctl.source.checks.recording import UseTable
from gfxctl.source.checks.unchecked import OpenQuestion, Unchecked, unchecked
from gfxctl.source.preprocessor.conditions import Conditions
from gfxctl.source.preprocessor.expansion import ScanCache
from gfxctl.source.preprocessor.files import Folders, Project
from gfxctl.source.preprocessor.predefined import BuildSets, Command
from gfxctl.source.preprocessor.preprocess import TranslationUnit
from gfxctl.source.syntax.constructs import Construct
from gfxctl.source.syntax.macros import TooComplexError
from gfxctl.source.walk import is_header

_STACK_FRAMES = 3000  # enough for the 200 nested includes that clang allows


class Scanner:
    """It keeps every builtin, and any other construct in the builds that `faulty` gives."""

    def __init__(
        self,
        project: Project,
        all_builds: BuildSets,
        faulty: Callable[[Construct], int],
        for_compiler: bool = False,
    ) -> None:
        self._project, self._all_builds = project, all_builds
        self._conditions = Conditions(project, all_builds)
        self._cache = ScanCache(project, all_builds)
        self._read: set[str] = set()
        self.uses = UseTable(faulty)
        self._for_compiler = for_compiler
        self.unchecked: dict[tuple[str, Command], Unchecked] = {}  # only for a compiler
        self.missing_headers: set[str] = set()
        self.saw_builtins = False  # whether reachable or not

    def scan_all(self, command: Command) -> None:
        self.scan((path, command, alone) for path, alone in self._roots(command.folders))

    def scan(self, units: Iterable[tuple[str, Command, bool]]) -> None:
        """Each file with its command, and whether it is a header that is read alone."""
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
            builds = command.builds & self._all_builds.real
            doubts = {OpenQuestion(path, 0, in_back_end=True): builds}
            self.unchecked[path, command] = Unchecked(builds, {path: builds}, doubts)
        try:
            unit = TranslationUnit(self._conditions, command, file, alone)
            self.missing_headers.update(n for n, own in unit.missing.items() if own & unit.builds)
            for visit in unit.visits:
                self._read.add(visit.file.path)
                self.saw_builtins = self.saw_builtins or PREFIX in visit.file.text
            UnitChecker(self._cache, unit, self.uses).run()
            if self._for_compiler:
                self.unchecked[path, command] = unchecked(self._cache, unit, command)
        except TooComplexError as error:
            self._project.problems[path] = str(error)
        except RecursionError:
            self._project.problems[path] = "nests includes, #if or brackets too deeply"
