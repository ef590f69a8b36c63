"""The functions in a declaration's expanded tokens, and whether clang emits each unasked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from gfxctl.source.syntax.flow import (
    ASM,
    INCLUDE,
    LIVE,
    MACRO_LIKE,
    STATEMENTS,
    THREAD_NAMES,
    Context,
    Flow,
    Function,
    Site,
)
from gfxctl.source.syntax.signatures import read_signature
from gfxctl.source.syntax.tokens import is_name

_ATTRIBUTES = {
    *("__attribute__", "__declspec", "__launch_bounds__", "__align__", "alignas", "_Pragma"),
    *("decltype", "noexcept", "throw", "requires", *ASM),
}
_ON_DEMAND = {"static", "inline", "constexpr", "__inline", "__inline__", "__forceinline__"}
_IMPLICIT = ("begin", "end", "get")  # of range-for and structured bindings
_CLASSES = {"struct", "class", "union"}


class Outline(NamedTuple):
    flow: Flow
    functions: list[Function]
    by_name: Mapping[str, list[Function]]  # those that have each name or use it
    sites: list[Site]


class _Scope(NamedTuple):
    template: bool = False
    on_demand: bool = False  # a class or an unnamed namespace
    classes: tuple[str, ...] = ()  # the words that begin the classes around it
    parameters: frozenset[str] = frozenset()  # the names of the templates' parameters
    own: tuple[str, ...] = ()  # those of the declaration's own template, in order


def outline(flow: Flow, on_demand: bool) -> Outline:
    reader = _Reader(flow)
    reader.declarations(0, len(flow.tokens), _Scope(on_demand=on_demand))
    by_name = defaultdict(list)
    for function in reader.functions:
        for name in {function.name, *function.calls}:
            by_name[name].append(function)
    return Outline(flow, reader.functions, by_name, flow.sites)


class _Reader:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._texts = flow.texts
        self.functions: list[Function] = []

    def declarations(self, index: int, end: int, scope: _Scope) -> None:
        while index < end:
            index = self._declaration(index, end, scope)

    def _declaration(self, start: int, end: int, scope: _Scope) -> int:
        """Read up to a semicolon or through a pair of braces; return where it ended."""
        flow, texts = self._flow, self._texts
        head: list[int] = []  # the tokens outside brackets and template parameters
        index, name, initialises, opening = start, None, False, start
        while index < end and texts[index] not in (";", INCLUDE):
            text, before = texts[index], texts[index - 1]
            if text == "{" and not self._is_part_of_head(index, head, initialises):
                break
            if text == "template" and texts[index + 1] == "<":
                stop = flow.after_angles(index + 1)
                own = tuple(self._parameters(index + 1))
                scope = scope._replace(
                    template=True, parameters=scope.parameters.union(own), own=own
                )
                index = stop
                continue
            if text == "(" and not initialises and before not in _ATTRIBUTES:
                name, opening = self._name_before(head) or name, index
            initialises |= text == ":" and name is not None and before not in ("public", "private")
            head.append(index)
            index = flow.after(index)
        words = [texts[each] for each in head]
        stop = min(flow.after(index), end)
        if index < end and texts[index] == "{" and not _is_variable(words):
            if "namespace" in words or (words[-2:-1] == ["extern"] and words[-1][0] == '"'):
                inner = scope._replace(on_demand=scope.on_demand or words[-1] == "namespace")
                self.declarations(index + 1, flow.closing[index], inner)
                return stop
            if self._is_class(words):
                inner = scope._replace(on_demand=True, classes=(*scope.classes, *words), own=())
                self.declarations(index + 1, flow.closing[index], inner)
                return stop
            if name and words[0] not in STATEMENTS:
                self._function(name, head, opening, index, scope)
                return stop
        if words[:1] and words[0] in STATEMENTS:  # the file is a piece of some function's body
            stop = end
        self._other(words, start, stop, scope)
        return stop

    def _parameters(self, opening: int) -> Iterator[str]:
        """The names of a template's parameters; "" for one that has none."""
        for words in self._flow.template_arguments(opening):
            declared = words[: words.index("=")] if "=" in words else words
            yield declared[-1] if len(declared) > 1 and is_name(declared[-1]) else ""

    def _is_part_of_head(self, brace: int, head: list[int], initialises: bool) -> bool:
        """As in `A() : member{1}` and `requires requires(T t) { ... }`."""
        last = [self._texts[index] for index in head[-3:]]
        if last[-1:] == ["requires"] or last == ["requires", "requires", "("]:
            return True
        return initialises and self._texts[brace - 1] not in (")", "}", "...")

    def _name_before(self, head: list[int]) -> str | None:
        """The name that a parameter list follows, past any template arguments."""
        depth = 0
        for index in reversed(head[-64:]):
            text = self._texts[index]
            depth += {">": 1, ">>": 2, "<": -1}.get(text, 0)
            if depth <= 0 and is_name(text):
                return text
        return None

    @staticmethod
    def _is_class(words: list[str]) -> bool:
        """`struct A : B<(1)> {` is a class, and `struct A f() {` a function."""
        keyword = next((n for n, word in enumerate(words) if word in _CLASSES), None)
        if keyword is None:
            return False
        for before, word in zip(words[keyword:], words[keyword + 1 :], strict=False):
            if word in (":", "<"):
                break
            if word == "(" and before not in _ATTRIBUTES and not MACRO_LIKE.fullmatch(before):
                return False
        return True

    def _function(
        self, name: str, head: list[int], opening: int, brace: int, scope: _Scope
    ) -> None:
        flow, texts = self._flow, self._texts
        words = {texts[index] for index in head}
        bracketed = {
            (texts[index - 1], text)
            for index in head
            for text in texts[index + 1 : flow.after(index)]
        }
        is_kernel = "__global__" in words or ("__attribute__", "global") in bracketed
        is_device = "__device__" in words or ("__attribute__", "device") in bracketed
        kind: Literal["root", "inline", "template"] = "root"
        is_generic = any(text == "auto" for _, text in bracketed)
        if scope.template or is_generic:
            kind = "template"
        elif is_kernel:
            kind = "root"
        elif scope.on_demand or words & _ON_DEMAND or any(map(MACRO_LIKE.fullmatch, words)):
            kind = "inline"
        context = LIVE
        if ("__attribute__", "target") in bracketed or ("[", "target") in bracketed:
            context = Context(doubt="its function has a `target` attribute")
        end = min(flow.after(brace), len(flow.tokens))
        signature = read_signature(
            flow, opening, bool(scope.classes) or ("::" in words and name in self._qualified(head))
        )
        function = Function(
            flow, name, flow.tokens[brace].offset, head[0], end, kind, signature=signature
        )
        function.kernel, function.device = is_kernel, is_kernel or is_device
        function.variables.update(texts[opening + 1 : flow.closing[opening]])
        # A constructor is named for its class, or outside it repeats the name.
        is_repeated = sum(texts[index] == name for index in head) > 1
        function.implicit = (
            "operator" in words or is_repeated or name in (*scope.classes, *_IMPLICIT)
        )
        is_plain = not scope.own and words.isdisjoint(("requires", "friend"))
        if is_plain and not is_generic and len(scope.classes) == 2:
            function.owner = scope.classes[1]
        function.parameters, function.own_parameters = scope.parameters, scope.own
        function.variables -= scope.parameters
        function.variables |= THREAD_NAMES
        named = (item[-1] for item in flow.items(opening) if item and is_name(item[-1]))
        function.varying.update(THREAD_NAMES, named if is_kernel else ())
        self.functions.append(function)
        initialisers = next((n + 1 for n in head if texts[n] == ":" and texts[n - 1] == ")"), brace)
        flow.read(function, initialisers, end, context)

    def _qualified(self, head: list[int]) -> set[str]:
        return {self._texts[index] for index in head if self._texts[index - 1] == "::"}

    def _other(self, words: list[str], start: int, stop: int, scope: _Scope) -> None:
        """A variable, an explicit instantiation, a declaration or a loose statement."""
        name = words[words.index("=") - 1] if _is_variable(words) else ""
        kind: Literal["root", "inline", "template"] = "inline" if scope.on_demand else "root"
        function = Function(
            self._flow,
            name,
            self._flow.tokens[start].offset,
            start,
            stop,
            "template" if scope.template else kind,
            loose=True,
        )
        self._flow.read(function, start, stop, LIVE)
        if name or words[:1] == ["template"]:  # a mere declaration calls nothing
            self.functions.append(function)


def _is_variable(words: list[str]) -> bool:
    return "=" in words[1:] and "operator" not in words
