"""Whether clang certainly emits the code around a site, within one translation unit."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from gfxctl.source.checks.constants import KNOWN_WORDS, Binding, NameScope
from gfxctl.source.preprocessor.expansion import Outlines
from gfxctl.source.preprocessor.preprocess import Visit
from gfxctl.source.preprocessor.state import union
from gfxctl.source.syntax.flow import MACRO_LIKE, MEMBER, TEMPLATE, Function, Site
from gfxctl.source.syntax.signatures import CallSyntax, read_call
from gfxctl.source.syntax.tokens import is_name

# A call of such a name may mean a function of HIP or of C, whose headers scan does not read.
_SYSTEM_FUNCTION = re.compile(
    r"__\w+|atomic[A-Z]\w*|f?(min|max|abs)f?|(exp|log)(2|10)?f?|(r?sqrt|pow|fma|sin|cos|tanh?)f?"
)
MAX_INSTANCES = 32
_LONGEST_CHAIN, _DEEPEST_TEMPLATE = 500, 3  # of calls that are followed
_FOLDED = "it depends on a condition that the compiler may find constant"


class EmitRules(NamedTuple):
    """What it takes for code to count as emitted."""

    optimized: bool = False  # it fails only after optimization, which drops all that no kernel runs
    chosen_by_if: bool = False  # an #if picked it for these targets, so overloads are no doubt
    on_host: bool = (
        False  # the chain of calls has come to a kernel, which need only be instantiated
    )


class Instance(NamedTuple):
    builds: int
    scope: NameScope
    emitted: Callable[[], int]  # the builds in which that is certain, which is slow to find out


class Reachability:
    """`scanned` are the files that were asked about, as against those that they include."""

    def __init__(self, outlines: Outlines, scanned: Container[str]) -> None:
        self.outlines, self._unit, self._scanned = outlines, outlines.unit, scanned
        self._depth = 0
        self._possible: dict[tuple[str, int], bool] = {}
        self._emitted: dict[tuple[Function, int, EmitRules], int] = {}

    def doubts(
        self, visit: Visit, site: Site, builds: int, rules: EmitRules
    ) -> dict[int, str | None]:
        """Why the site may not be emitted, by sets of builds. It omits those that never do."""
        function = site.function
        if site.context.dead or self.is_unused(visit, function, builds):
            return {}
        if doubt := self.doubt(site, builds, rules):
            return {builds: doubt}
        found: dict[int, str | None] = {}
        emitted = self.emitted(visit, function, builds, rules)
        if builds & ~emitted:
            name = f"{function.name}()" if function.name else "it"
            unused = f"{name} is compiled only if used, and no use is certain"
            found[builds & ~emitted] = TEMPLATE if function.kind == "template" else unused
        if emitted and visit.includer and function.loose:
            # Loose statements belong to whatever surrounds the #include.
            includer, node = visit.includer
            for place, own in self.outlines.at(includer, [node.start]).items():
                for alike, outline in self.outlines.of(place, own & emitted, needed=True):
                    sites = outline.flow.sites
                    outer = next((s for s in sites if s.token.offset == node.start), None)
                    found |= self.doubts(includer, outer, alike, rules) if outer else {alike: None}
                emitted &= ~own
        return {**found, emitted: None} if emitted else found

    def is_unused(self, visit: Visit, function: Function, builds: int) -> bool:
        """Whether it is a library's function that nothing in this unit can come to call."""
        if visit.file.path in self._scanned or _runs_unnamed(function):
            return False
        key = (function.name, builds)
        if key not in self._possible:
            self._possible[key] = self._may_be_called(*key)
        return not self._possible[key]

    def _may_be_called(self, start: str, builds: int) -> bool:
        seen, pending = {start}, [start]
        while pending:
            places = self.outlines.naming(name := pending.pop())
            if any(place.visit.file.path in self._scanned for place in places):
                return True
            for place, live in places.items():
                for _, outline in self.outlines.of(place, live & builds, needed=True):
                    functions = outline.functions
                    for index in outline.flow.find(name):
                        user = next((f for f in functions if f.start <= index < f.end), None)
                        if user is None or _runs_unnamed(user):
                            return True
                        if user.name not in seen:
                            seen.add(user.name)
                            pending.append(user.name)
        return False

    def doubt(self, site: Site, builds: int, rules: EmitRules) -> str | None:
        """Why the site may not be emitted although its function is."""
        context = site.context
        if context.doubt:
            return context.doubt
        if context.wrapper and any(own & builds for own, _ in self._unit.unread.any_macro):
            return (
                f"it is an argument of {context.wrapper}, which may be a macro that scan cannot see"
            )
        if rules.on_host:
            return None
        if context.foldable and rules.optimized:
            return _FOLDED
        for names in context.tests:
            if site.function.kind == "template" and MEMBER not in names and not rules.chosen_by_if:
                return _FOLDED
            if all(n in self._unit.constants or MACRO_LIKE.fullmatch(n) for n in names - {MEMBER}):
                return _FOLDED
        return None

    def uses(self, name: str, builds: int) -> Iterator[tuple[int, Visit, Site]]:
        """Where functions name it. The shortest come first, as they are the quickest to read."""
        places = self.outlines.naming(name)
        for place in sorted(places, key=lambda p: sum(b - a for a, b in p.declaration.parts)):
            for own, outline in self.outlines.of(place, places[place] & builds):
                for function in outline.by_name.get(name, ()):
                    for index, context in function.calls.get(name, ()):
                        yield own, place.visit, Site(function, index, context)

    def _named(self, name: str, builds: int) -> list[tuple[int, Visit, Function]]:
        return [
            (own, place.visit, function)
            for place, live in self.outlines.naming(name, heads=True).items()
            for own, outline in self.outlines.of(place, live & builds)
            for function in outline.by_name.get(name, ())
            if function.name == name
        ]

    def emitted(self, visit: Visit, function: Function, builds: int, rules: EmitRules) -> int:
        """The builds in which a chain of calls, matched by name, leads here from a root."""
        if _is_root(function, rules):
            return builds
        if not function.name or self._depth > _LONGEST_CHAIN:
            return 0
        key = (function, builds, rules)
        if key not in self._emitted:
            self._emitted[key] = 0  # for a function that calls itself
            self._depth += 1
            self._emitted[key] = self._called(visit, function, builds, rules)
            self._depth -= 1
        return self._emitted[key]

    def _called(self, visit: Visit, function: Function, builds: int, rules: EmitRules) -> int:
        is_kept = function.kernel or (function.device and not rules.optimized)
        reached = self._instantiated(function.owner, builds) if function.owner and is_kept else 0
        rules = _for_callers(function, rules)
        for own, home, site in self._calls(visit, function, builds, rules):
            if own & ~reached:
                reached |= self.emitted(home, site.function, own & ~reached, rules)
            if reached == builds:
                break
        return reached

    def _instantiated(self, name: str, builds: int) -> int:
        """The builds with a `template struct NAME<...>;`, if NAME has just one definition."""
        explicit, others = 0, 0
        for place, live in self.outlines.naming(name, heads=True).items():
            for own, outline in self.outlines.of(place, live & builds):
                code, texts = outline.flow, outline.flow.texts
                for index in code.find(name):
                    if texts[index - 1] not in ("struct", "class"):
                        others += texts[:3] == ["template", "<", ">"]
                    elif texts[index - 2] != "template":
                        others += 1
                    elif texts[index - 3] != "extern" and not code.doubt_of(code.tokens[index]):
                        explicit |= own
        return explicit if others == 1 else 0

    def _calls(
        self, visit: Visit, function: Function, builds: int, rules: EmitRules
    ) -> Iterator[tuple[int, Visit, Site]]:
        """The calls that mean this function, and are emitted if their caller is."""
        rivals = [
            (own, other)
            for own, home, other in (
                () if rules.chosen_by_if else self._named(function.name, builds)
            )
            if (home.file, other.offset) != (visit.file, function.offset)
        ]
        # No call can tell it from a function of the same signature, so none need be read.
        builds &= ~union(own for own, rival in rivals if rival.signature == function.signature)
        for own, home, site in self.uses(function.name, builds) if builds else ():
            caller, call = site.function, read_call(site.function.flow, site.index)
            for rival_builds, rival in rivals:
                own &= ~rival_builds if call.may_mean(rival.signature) else own
            if not own or not _means(call, function, visit) or self.doubt(site, own, rules):
                continue
            is_on_host = caller.kind == "root" and not (caller.device or caller.loose)
            if rules.on_host or not (is_on_host or (caller.loose and rules.optimized)):
                yield own, home, site

    def instances(
        self, visit: Visit, function: Function, builds: int, rules: EmitRules, depth: int = 0
    ) -> Iterator[Instance]:
        """The arguments that calls give a function template."""
        rules, seen = _for_callers(function, rules), set()
        for own, home, site in self._calls(visit, function, builds, rules):
            caller, code = site.function, site.function.flow
            if code.texts[site.index + 1] != "<":
                continue
            values = code.template_arguments(site.index + 1)
            if (key := (caller, own, *map(tuple, values))) in seen:
                continue
            seen.add(key)
            emitted = partial(self.emitted, home, caller, own, rules)
            outer = [Instance(own, NameScope(code), emitted)]
            has_names = any(
                is_name(text) and text not in KNOWN_WORDS for each in values for text in each
            )
            if has_names and caller.own_parameters and depth < _DEEPEST_TEMPLATE:
                outer += islice(self.instances(home, caller, own, rules, depth + 1), MAX_INSTANCES)
            for each in outer:
                named = zip(function.own_parameters, values, strict=False)
                arguments = {name: Binding(each.scope, texts) for name, texts in named}
                yield each._replace(scope=NameScope(function.flow, arguments))


def _for_callers(function: Function, rules: EmitRules) -> EmitRules:
    return rules._replace(on_host=rules.on_host or function.kernel)


def _runs_unnamed(function: Function) -> bool:
    """Whether it can be emitted although no code names it, as an operator or a constructor is."""
    return function.kind == "root" or function.loose or function.implicit


def _is_root(function: Function, rules: EmitRules) -> bool:
    if rules.on_host:
        return function.kind != "template"
    is_dropped = rules.optimized and function.device and not function.kernel
    return function.kind == "root" and not is_dropped


def _means(call: CallSyntax, function: Function, home: Visit) -> bool:
    """Whether the call is of this function, and not of one in a header that was not read."""
    if not call.may_mean(function.signature):
        return False
    if function.kind != "template" or function.loose:
        return True
    if call.scope:
        is_known = call.scope != "std" and call.scope in home.file.words
        return call.applied and (is_known or function.signature.member)
    return call.applied and not _SYSTEM_FUNCTION.fullmatch(function.name)
