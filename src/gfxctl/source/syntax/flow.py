"""The sites and calls in a function's body, each with what decides whether clang emits it.

Clang checks a builtin only where it generates code. It generates none for the branch that a
constant condition rules out, with or without `constexpr`, nor for statements after a `return`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gfxctl.data.builtins import IS_INVOCABLE, PREFIX, PROCESSOR_IS
from gfxctl.source.syntax.brackets import Brackets
from gfxctl.source.syntax.expressions import KEYWORDS, truth
from gfxctl.source.syntax.signatures import FunctionSignature
from gfxctl.source.syntax.tokens import Token, is_name

INCLUDE = "#include"  # the token that stands where a file was included
TEMPLATE = "it is in a template, which may never be instantiated"
CONSTEXPR = "it depends on `if constexpr`"
ASM = frozenset({"asm", "__asm", "__asm__"})
ASSERTS = frozenset({"static_assert", "_Static_assert"})
SHARED = "__shared__"
MEMBER = "."  # marks a test that reads `variable.member`, as the member may be a constant
THREAD_NAMES = frozenset(
    {"threadIdx", "blockIdx", "__lane_id", f"{PREFIX}workitem_id_x", f"{PREFIX}workgroup_id_x"}
)
MACRO_LIKE = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+")
_PREDICATES = (IS_INVOCABLE, PROCESSOR_IS)
_UNEVALUATED = {"decltype", "sizeof", "noexcept", "typeof", "__typeof__", "__has_builtin"}
_TRAIT = re.compile(r"is_\w+|\w+_v")
STATEMENTS = {"if", "else", "for", "while", "switch", "do", "return", "case"}
_EXITS = {"return", "break", "continue", "goto", "__builtin_unreachable"}
_SITES = frozenset({INCLUDE, SHARED, *ASM, *ASSERTS})
_NOT_TYPES = {"return", "else", "do", "template", *KEYWORDS}
# The tokens that an expression's reader passes over, for speed.
_PLAIN = frozenset({*".+-*/%<>&|^!~:)]}", "::", "->", "==", "!=", "<=", ">=", "<<", ">>", "+="})
_ENDS = frozenset({";", INCLUDE})
_MAX_TESTS = 16
_LONGEST_VALUE = 24  # in tokens

# The value of a predicate, given its operand; None if it is not known.
Predicate = Callable[[str, str], bool | None]
# Clang emits a "root" whatever happens, and the other kinds only if they are used.
FunctionKind = Literal["root", "inline", "template"]


class FlowContext(NamedTuple):
    """The conditions under which a statement is reached."""

    dead: bool = False
    doubt: str | None = None
    # The names in each enclosing condition, which is constant if they all are constants.
    tests: tuple[frozenset[str], ...] = ()
    wrapper: str | None = None  # an enclosing call of what looks like a macro but is not defined
    conditional: bool = False  # under any condition that was not evaluated
    foldable: bool = False  # under one that inlining or a template's arguments may decide

    def under(self, other: FlowContext) -> FlowContext:
        if other is LIVE:
            return self
        if self is LIVE:
            return other
        return FlowContext(
            self.dead or other.dead,
            self.doubt or other.doubt,
            (*self.tests, *other.tests)[-_MAX_TESTS:],
            self.wrapper or other.wrapper,
            self.conditional or other.conditional,
            self.foldable or other.foldable,
        )

    def doubted(self, doubt: str | None) -> FlowContext:
        return self.under(FlowContext(doubt=doubt)) if doubt else self


LIVE, DEAD, _AT_RUN_TIME = FlowContext(), FlowContext(dead=True), FlowContext(conditional=True)
_FOLDABLE = FlowContext(foldable=True)


@dataclass(eq=False)
class Function:
    flow: Flow
    name: str
    offset: int
    start: int  # the index of its first token
    end: int
    kind: FunctionKind
    loose: bool = False  # not a function, but code outside any
    implicit: bool = False  # an operator, a constructor or the like
    kernel: bool = False
    device: bool = False  # true of a kernel too
    owner: str = ""  # the class template whose explicit instantiation would emit it
    signature: FunctionSignature = field(default_factory=FunctionSignature)
    parameters: frozenset[str] = frozenset()  # the names of its templates' parameters
    own_parameters: tuple[str, ...] = ()  # those that a call can give, in order
    variables: set[str] = field(default_factory=set)  # parameters, and locals that are not const
    varying: set[str] = field(default_factory=set)  # those known only when a kernel runs
    calls: defaultdict[str, list[tuple[int, FlowContext]]] = field(
        default_factory=lambda: defaultdict(list)
    )


class Site(NamedTuple):
    """A builtin, a call, an #include, or the keyword of another construct."""

    function: Function
    index: int  # type: ignore[assignment]
    context: FlowContext

    @property
    def token(self) -> Token:
        return self.function.flow.tokens[self.index]

    def doubted(self, doubt: str | None) -> Site:
        return self._replace(context=self.context.doubted(doubt)) if doubt else self


class Flow(Brackets):
    """Reads statements from expanded tokens. It is lenient, and relies on brackets alone."""

    _function: Function

    def __init__(
        self, tokens: list[Token], predicate: Predicate, doubts: Callable[[Token], str | None]
    ):
        super().__init__(tokens)
        self.sites: list[Site] = []
        self.doubt_of = doubts
        self._predicate = predicate

    def read(self, function: Function, start: int, end: int, context: FlowContext) -> None:
        self._function = function
        self._block(start, end, context)

    def doubt_in(self, start: int = 0, end: int | None = None) -> str | None:
        """Why some of these tokens may not be there."""
        return next(filter(None, map(self.doubt_of, self.tokens[start:end])), None)

    def _block(self, index: int, end: int, entry: FlowContext) -> FlowContext:
        """Read statements. What is returned applies to the code that follows them."""
        rest = LIVE
        while index < end:
            text = self.texts[index]
            if text == "case" or (is_name(text) and self.texts[index + 1] == ":"):
                while index < end and self.texts[index] != ":":
                    index += 1
                index, rest = index + 1, LIVE
                continue
            index, following = self._statement(index, end, entry.under(rest))
            if following is not LIVE:
                rest = rest.under(following)
        return rest

    def _statement(self, index: int, end: int, context: FlowContext) -> tuple[int, FlowContext]:
        texts = self.texts
        while texts[index] in ("_Pragma", "["):  # a pragma from a macro, or an attribute
            index = self.after(index + 1 if texts[index] == "_Pragma" else index)
        if index >= end:
            return end, LIVE
        text = texts[index]
        if text == "{":
            return self.after(index), self._block(index + 1, self.closing[index], context)
        if text == "if":
            return self._if(index, end, context)
        if text in ("for", "while", "switch") and texts[index + 1] == "(":
            return self._loop_or_switch(index, end, context), LIVE
        if text in ("do", "else", "try"):
            return self._statement(index + 1, end, context)[0], LIVE
        after = self.closing.get  # as self.after, in the loop that sees every token
        stop = after(index, index) + 1
        while stop < end and texts[stop - 1] not in _ENDS and texts[stop] not in STATEMENTS:
            stop = after(stop, stop) + 1
        self._expression(index, min(stop, end), context)
        if text not in _EXITS:
            return stop, LIVE
        doubt = self.doubt_of(self.tokens[index])
        return stop, FlowContext(doubt=doubt) if doubt else DEAD

    def _loop_or_switch(self, index: int, end: int, context: FlowContext) -> int:
        close = self.closing[index + 1]
        self._expression(index + 2, close, context)
        if self.texts[index] == "switch":
            context = context.under(self._test(index + 2, close))
        elif self._never_runs(index + 2, close):
            context = context.under(_FOLDABLE)
        return self._statement(close + 1, end, context)[0]

    def _never_runs(self, start: int, end: int) -> bool:
        """As in `while (0)` and `for (int i = 0; i < 0; i++)`, which macros can give."""
        texts, first = self.texts, self.until(start, (";",))
        test = texts[start:end]
        if first < end:
            name, equals, value = (texts[first - n] for n in (3, 2, 1))
            test = texts[first + 1 : self.until(first + 1, (";",))]
            test = [value if text == name and equals == "=" else text for text in test]
        return truth(test, folding=True) is False

    def _if(self, index: int, end: int, context: FlowContext) -> tuple[int, FlowContext]:
        """A whole chain of `else if`, without recursion."""
        texts, chain, rest = self.texts, LIVE, LIVE
        while True:
            is_constexpr = texts[index + 1] == "constexpr"
            if texts[opening := index + (2 if is_constexpr else 1)] != "(":
                return index + 1, rest
            close = self.closing[opening]
            self._expression(opening + 1, close, context.under(chain))
            yes, no = self._condition(opening + 1, close, is_constexpr)
            index, left = self._statement(close + 1, end, context.under(chain).under(yes))
            rest = rest.under(_after_branch(chain.under(yes), left))
            chain = chain.under(no)
            if index >= end or texts[index] != "else":
                return index, rest
            index += 1
            if texts[index] != "if":
                index, left = self._statement(index, end, context.under(chain))
                return index, rest.under(_after_branch(chain, left))

    def _condition(
        self, start: int, end: int, is_constexpr: bool
    ) -> tuple[FlowContext, FlowContext]:
        """The contexts of the two branches."""
        tokens = self.tokens[start:end]
        texts, index = [], start
        while index < end:
            text = self.texts[index]
            if text in _PREDICATES and self.texts[index + 1] == "(":
                value = self._predicate(text, self.texts[index + 2])
                text = "unknown" if value is None else str(int(value))
                index = self.closing[index + 1]
            texts.append(text)
            index += 1
        # A literal in `if constexpr` is a switch that its author means to flip.
        decided = not is_constexpr or any(t.via or t.text in _PREDICATES for t in tokens)
        if (
            decided
            and not any(t.doubt for t in tokens)
            and (value := truth(texts, folding=True)) is not None
        ):
            return (LIVE, DEAD) if value else (DEAD, LIVE)
        both = FlowContext(doubt=CONSTEXPR) if is_constexpr else self._test(start, end)
        return both, both

    def _test(self, index: int, end: int) -> FlowContext:
        """The context of code under a condition that was not evaluated."""
        operands: list[set[str]] = [set()]
        members: list[set[str]] = []
        while index < end:
            text = self.texts[index]
            if text in _PREDICATES:
                return FlowContext(doubt=f"it depends on {text}")
            if text in ("&&", "||"):
                operands.append(set())
            elif text in _UNEVALUATED:
                index = self.closing.get(index + 1, index)
            elif _TRAIT.fullmatch(text) and self.texts[index + 1] == "<":
                return FlowContext(tests=(frozenset(),), foldable=True)
            elif is_name(text) and text not in KEYWORDS and self.texts[index + 1] != "::":
                operands[-1].add(text)
                if self.texts[index - 1] == "." and self._function.kind == "template":
                    members.append({MEMBER, text})
            index += 1
        open_tests = (names for names in operands if names.isdisjoint(self._function.variables))
        return FlowContext(
            tests=tuple(map(frozenset, (*open_tests, *members)))[:_MAX_TESTS],
            conditional=True,
            foldable=any(names.isdisjoint(self._function.varying) for names in operands),
        )

    def _expression(self, index: int, end: int, context: FlowContext) -> None:
        texts, operand = self.texts, index
        while index < end:
            text = texts[index]
            if text in _PLAIN:
                pass
            elif text in ("(", "[", "{"):
                self._bracket(index, context)
                index = self.closing[index]
            elif text in ("?", "&&", "||"):
                context, operand = context.under(self._test(operand, index)), index + 1
            elif text in ("=", ",", ";", "return"):
                operand = index + 1
            elif text in _PREDICATES or text in _UNEVALUATED:
                index = self.closing.get(index + 1, index)
            elif (
                text in _SITES
                or text.startswith(PREFIX)
                or (text == "shared" and texts[index - 3] == "__attribute__")
            ):
                doubt = self.doubt_of(self.tokens[index])
                self.sites.append(Site(self._function, index, context.doubted(doubt)))
            elif texts[index + 1] in ("(", "<", "<<") or texts[index - 1] in ("=", "&", "::"):
                self._note_call(index, context)
            elif texts[index + 1] == "=" and is_name(text):
                self._assignment(index)
            index += 1

    def _assignment(self, index: int) -> None:
        """Note whether a local that is declared here is a variable, and whether it varies."""
        texts, function = self.texts, self._function
        before = texts[max(index - 4, 0) : index]
        if before and is_name(before[-1]):
            value = texts[index + 2 : index + _LONGEST_VALUE]
            value = value[: value.index(";")] if ";" in value else value
            may_vary = "constexpr" not in before and _UNEVALUATED.isdisjoint(value)
            if may_vary and not function.varying.isdisjoint(value):
                function.varying.add(texts[index])
            is_variable = may_vary and not function.variables.isdisjoint(value)
            if is_variable or {"const", "constexpr"}.isdisjoint(before):
                function.variables.add(texts[index])

    def _note_call(self, index: int, context: FlowContext) -> None:
        """Keep a name that certainly refers to a function, as in a call or `&name`."""
        function, text, before = self._function, self.texts[index], self.texts[index - 1]
        if context.dead or not is_name(text) or text in function.variables:
            return
        declares = not function.loose and is_name(before) and before not in _NOT_TYPES
        if not declares and not self.doubt_of(self.tokens[index]):
            function.calls[text].append((index, context))

    def _bracket(self, index: int, context: FlowContext) -> None:
        texts, close = self.texts, self.closing[index]
        if texts[index] == "{":
            self._block(index + 1, close, context.doubted(self._doubt_of_body(index)))
            return
        if texts[index] == "(" and MACRO_LIKE.fullmatch(texts[index - 1]):
            context = context.under(FlowContext(wrapper=texts[index - 1]))
        self._expression(index + 1, close, context)

    def _doubt_of_body(self, brace: int) -> str | None:
        """Braces in an expression may hold a lambda or a local class, which can go unused."""
        texts, start = self.texts, max(self.back_to(brace, ("[", "{", "}", ";")) - 1, 0)
        head = texts[start:brace]
        if head[1:2] in (["struct"], ["class"]):
            return "it is in a local class, which may never be used"
        if head[:1] != ["["] or "]" not in head:
            return None
        if "auto" in head or texts[self.after(start)] == "<":
            return TEMPLATE
        if texts[start - 1] == "=" and self.find(texts[start - 2])[-1] < brace:
            return "it is in a lambda that is never called"
        return None


def _after_branch(branch: FlowContext, left: FlowContext) -> FlowContext:
    """What a branch means for the code after the `if`, given how it ends."""
    if left == LIVE or branch.dead:
        return LIVE
    if left == _FOLDABLE or branch._replace(foldable=False) == _AT_RUN_TIME:
        return _FOLDABLE if branch.foldable or left.foldable else LIVE
    return left if branch == LIVE else branch.under(left._replace(dead=False))
