"""The functions in a declaration's expanded tokens, and whether clang emits each unasked."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gfxctl.source.syntax.brackets import ANGLES
from gfxctl.source.syntax.flow import (
    ASM,
    INCLUDE,
    LIVE,
    MACRO_LIKE,
    STATEMENTS,
    THREAD_NAMES,
    Flow,
    FlowContext,
    Function,
    FunctionKind,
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
_TARGET_ATTRIBUTES = {("__attribute__", "target"), ("[", "target")}
_WITH_OWN_TARGET = FlowContext(doubt="its function has a `target` attribute")


class _Scope(NamedTuple):
    template: bool = False
    on_demand: bool = False  # a class or an unnamed namespace
    classes: tuple[str, ...] = ()  # the words that begin the classes around it
    parameters: frozenset[str] = frozenset()  # the names of the templates' parameters
    own: tuple[str, ...] = ()  # those of the declaration's own template, in order


class _Head(NamedTuple):
    """A declaration up to its semicolon or its opening brace, which is at `end`."""

    indexes: list[int]  # of the tokens outside brackets and template parameters
    end: int
    name: str | None  # if it has a parameter list, which begins at `opening`
    opening: int
    scope: _Scope  # with the parameters of its own template


class Outline:
    def __init__(self, flow: Flow, on_demand: bool) -> None:
        self.flow, self._texts = flow, flow.texts
        self.functions: list[Function] = []
        self._declarations(0, len(flow.tokens), _Scope(on_demand=on_demand))
        self.by_name: dict[str, list[Function]] = {}  # the functions that have each name or use it
        for function in self.functions:
            for name in {function.name, *function.calls}:
                self.by_name.setdefault(name, []).append(function)

    def _declarations(self, index: int, end: int, scope: _Scope) -> None:
        while index < end:
            index = self._declaration(index, end, scope)

    def _declaration(self, start: int, end: int, scope: _Scope) -> int:
        """Read up to a semicolon or through a pair of braces; return where it ended."""
        flow, texts, head = self.flow, self._texts, self._head(start, end, scope)
        words, stop = [texts[each] for each in head.indexes], min(flow.after(head.end), end)
        has_body = head.end < end and texts[head.end] == "{" and not _is_variable(words)
        if has_body and (inner := _inner_scope(words, head.scope)):
            self._declarations(head.end + 1, flow.closing[head.end], inner)
        elif words and words[0] in STATEMENTS:  # the file is a piece of some function's body
            self._other(words, start, stop := end, head.scope)
        elif has_body and head.name:
            self._function(head.name, words, head)
        else:
            self._other(words, start, stop, head.scope)
        return stop

    def _head(self, index: int, end: int, scope: _Scope) -> _Head:
        flow, texts = self.flow, self._texts
        head: list[int] = []
        name, initialises, opening = None, False, index
        while index < end and texts[index] not in (";", INCLUDE):
            text, before = texts[index], texts[index - 1]
            if text == "{" and not self._is_part_of_head(index, head, initialises):
                break
            if text == "template" and texts[index + 1] == "<":
                own = tuple(self._parameters(index + 1))
                scope = scope._replace(template=True, parameters=scope.parameters | {*own}, own=own)
                index = flow.after_angles(index + 1)
                continue
            if text == "(" and not initialises and before not in _ATTRIBUTES:
                name, opening = self._name_before(head) or name, index
            initialises |= text == ":" and name is not None and before not in ("public", "private")
            head.append(index)
            index = flow.after(index)
        return _Head(head, index, name, opening, scope)

    def _parameters(self, opening: int) -> Iterator[str]:
        """The names of a template's parameters; "" for one that has none."""
        for words in self.flow.template_arguments(opening):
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
            depth -= ANGLES.get(text, 0)
            if depth <= 0 and is_name(text):
                return text
        return None

    def _function(self, name: str, words: list[str], head: _Head) -> None:
        flow, texts = self.flow, self._texts
        indexes, brace, _, opening, scope = head
        # Each token in the head's brackets, with the token before the bracket.
        bracketed = {(texts[n - 1], text) for n in indexes for text in texts[n + 1 : flow.after(n)]}
        is_kernel = "__global__" in words or ("__attribute__", "global") in bracketed
        is_generic = any(text == "auto" for _, text in bracketed)
        kind = "template" if scope.template or is_generic else _kind(words, scope, is_kernel)
        end = min(flow.after(brace), len(flow.tokens))
        function = Function(flow, name, flow.tokens[brace].offset, indexes[0], end, kind)
        function.kernel = is_kernel
        function.device = (
            is_kernel or "__device__" in words or ("__attribute__", "device") in bracketed
        )
        is_member = bool(scope.classes) or ("::", name) in pairwise(words)
        function.signature = read_signature(flow, opening, is_member)
        function.implicit = _is_called_implicitly(name, words, scope)
        function.owner = "" if is_generic else _owner(words, scope)
        function.parameters, function.own_parameters = scope.parameters, scope.own
        declared = set(texts[opening + 1 : flow.closing[opening]])
        function.variables = declared - scope.parameters | THREAD_NAMES
        named = (item[-1] for item in flow.items(opening) if item and is_name(item[-1]))
        function.varying.update(THREAD_NAMES, named if is_kernel else ())
        self.functions.append(function)
        initialisers = (n + 1 for n in indexes if texts[n] == ":" and texts[n - 1] == ")")
        context = LIVE if bracketed.isdisjoint(_TARGET_ATTRIBUTES) else _WITH_OWN_TARGET
        flow.read(function, next(initialisers, brace), end, context)

    def _other(self, words: list[str], start: int, stop: int, scope: _Scope) -> None:
        """A variable, an explicit instantiation, a declaration or a loose statement."""
        flow, name = self.flow, words[words.index("=") - 1] if _is_variable(words) else ""
        kind: FunctionKind = "inline" if scope.on_demand else "root"
        kind = "template" if scope.template else kind
        function = Function(flow, name, flow.tokens[start].offset, start, stop, kind, loose=True)
        flow.read(function, start, stop, LIVE)
        if name or words[:1] == ["template"]:  # a mere declaration calls nothing
            self.functions.append(function)


def _inner_scope(words: list[str], scope: _Scope) -> _Scope | None:
    """The scope in the braces after these words, if they begin a namespace or a class."""
    if "namespace" in words or (words[-2:-1] == ["extern"] and words[-1][0] == '"'):
        return scope._replace(on_demand=scope.on_demand or words[-1] == "namespace")
    if _is_class(words):
        return scope._replace(on_demand=True, classes=(*scope.classes, *words), own=())
    return None


def _is_class(words: list[str]) -> bool:
    """`struct A : B<(1)> {` is a class, and `struct A f() {` a function."""
    keyword = next((n for n, word in enumerate(words) if word in _CLASSES), None)
    if keyword is None:
        return False
    for before, word in pairwise(words[keyword:]):
        if word in (":", "<"):
            break
        if word == "(" and before not in _ATTRIBUTES and not MACRO_LIKE.fullmatch(before):
            return False
    return True


def _is_variable(words: list[str]) -> bool:
    return "=" in words[1:] and "operator" not in words


def _kind(words: list[str], scope: _Scope, is_kernel: bool) -> FunctionKind:
    """Of a function that is no template. A macro that nothing defines may stand for `inline`."""
    may_be_inline = any(word in _ON_DEMAND or MACRO_LIKE.fullmatch(word) for word in words)
    return "inline" if not is_kernel and (scope.on_demand or may_be_inline) else "root"


def _is_called_implicitly(name: str, words: list[str], scope: _Scope) -> bool:
    """A constructor is named for its class, or outside the class repeats its name."""
    return "operator" in words or words.count(name) > 1 or name in (*scope.classes, *_IMPLICIT)


def _owner(words: list[str], scope: _Scope) -> str:
    """The class around an ordinary member function, if its head is just `struct NAME`."""
    is_ordinary = not scope.own and "requires" not in words and "friend" not in words
    return scope.classes[1] if is_ordinary and len(scope.classes) == 2 else ""
