"""Macro definitions and their expansion: https://eel.is/c++draft/cpp.replace."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from functools import cached_property

from gfxctl.source.syntax.tokens import Token, new_token, tokenize

_DEFINITION = re.compile(r"\s*((?:[^\W\d]|\$)[\w$]*)(?:\(([^)]*)\))?(.*)", re.DOTALL)
# An expansion may handle this many tokens, and so many more for each token that it was given.
_TOKENS, _TOKENS_PER_TOKEN = 300_000, 100
_SMALL_STEPS_PER_TOKEN = 16  # copying so many characters or hidden names counts as one token


class TooComplexError(Exception):
    """The code is past a limit; the text completes "The file ..."."""


class Macro:
    def __init__(self, name: str, parameters: str | None, text: str) -> None:
        self.name = name
        self.text = text.strip()
        self.variadic = parameters is not None and parameters.rstrip().endswith("...")
        self.parameters: tuple[str, ...] | None = None
        if parameters is not None:
            names = parameters.split(",") if parameters.strip() else ()
            self.parameters = tuple(n.replace("...", "").strip() or "__VA_ARGS__" for n in names)

    @cached_property
    def body(self) -> tuple[str, ...]:
        return tuple(token.text for token in tokenize(self.text))


def parse_macro(definition: str) -> Macro | None:
    """What follows `#define`, or None if it begins with no name."""
    match = _DEFINITION.match(definition)
    return Macro(*match.groups()) if match else None


# The macro that a token names, if any, and whether another definition is possible.
MacroLookup = Callable[[Token], tuple[Macro | None, bool]]


class Expander:
    """Expands one list of tokens. The operands of the names in `verbatim` stay as they are.

    Given `names`, it looks up no others.
    """

    def __init__(
        self,
        lookup: MacroLookup,
        verbatim: frozenset[str] = frozenset(),
        names: Container[str] | None = None,
    ) -> None:
        self._lookup, self._names = lookup, names
        self._verbatim = verbatim
        self._budget = _TOKENS

    def expand(self, tokens: Sequence[Token]) -> list[Token]:
        self._budget += _TOKENS_PER_TOKEN * len(tokens)
        return self._expand(tokens, [])

    def beginning(self, tokens: Sequence[Token], limit: int) -> tuple[list[Token], bool]:
        """As much as about `limit` new tokens give, and whether that is all."""
        self._budget, result = limit, list[Token]()
        try:
            return self._expand(tokens, result), True
        except TooComplexError:
            return result, False

    def _expand(self, tokens: Sequence[Token], result: list[Token]) -> list[Token]:
        pending = list(reversed(tokens))
        lookup, verbatim, names = self._lookup, self._verbatim, self._names
        while pending:
            token = pending.pop()
            if names is not None and token.text not in names:
                result.append(token)
                continue
            if token.text in verbatim:
                result.append(token)
                length = 3 if pending and pending[-1].text == "(" else 1
                result += [pending.pop() for _ in range(min(length, len(pending)))]
                continue
            macro, uncertain = lookup(token)
            if uncertain and not token.doubt:
                token = token._replace(doubt=token.text)
            if macro is None or macro.name in token.hidden:
                result.append(token)
            elif macro.parameters is None:
                pending += reversed(self._replace(macro, token, {}, token.hidden))
            elif pending and pending[-1].text == "(":
                arguments, hidden = self._arguments(macro, macro.parameters, pending)
                pending += reversed(self._replace(macro, token, arguments, token.hidden & hidden))
            else:
                result.append(token)
        return result

    def _arguments(
        self, macro: Macro, parameters: tuple[str, ...], pending: list[Token]
    ) -> tuple[dict[str, list[Token]], frozenset[str]]:
        """Take a call's arguments off `pending`; also the closing parenthesis's hidden names."""
        token = pending.pop()
        values: list[list[Token]] = [[]]
        depth, available = 1, len(pending)
        while pending:
            token = pending.pop()
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                break
            is_last = macro.variadic and len(values) == len(parameters)
            if token.text == "," and depth == 1 and not is_last:
                values.append([])
            else:
                values[-1].append(token)
        self._spend(available - len(pending))
        values += [[] for _ in range(len(parameters) - len(values))]
        return dict(zip(parameters, values, strict=False)), token.hidden

    def _replace(
        self, macro: Macro, use: Token, arguments: dict[str, list[Token]], hidden: frozenset[str]
    ) -> list[Token]:
        hidden |= {macro.name}
        via = use.via or macro.name
        body = macro.body
        if macro.variadic and macro.parameters and "__VA_OPT__" in body:
            body = _resolve_va_opt(body, bool(self._expand(arguments[macro.parameters[-1]], [])))
        result: list[Token] = []
        expanded: dict[str, list[Token]] = {}
        left_is_empty = False
        for before, text, after in zip(("", *body), body, (*body[1:], ""), strict=False):
            if text == "##" or (text == "#" and after in arguments):
                continue
            if text not in arguments:
                part = [new_token((text, use.offset, via, use.doubt, hidden))]
            elif before == "#":
                spelling = _spelling(arguments[text]).replace('"', "'")
                part = [Token(f'"{spelling}"', use.offset, via, use.doubt, hidden)]
            else:
                is_pasted = "##" in (before, after)  # then the argument is not expanded
                if not is_pasted and text not in expanded:
                    expanded[text] = self._expand(arguments[text], [])
                part = [
                    new_token((t.text, t.offset, t.via, t.doubt or use.doubt, t.hidden | hidden))
                    for t in (arguments[text] if is_pasted else expanded[text])
                ]
            self._spend(len(part) + len(hidden) // _SMALL_STEPS_PER_TOKEN)
            if before == "##" and result and not left_is_empty:
                self._paste(result, part, Token("", use.offset, via, None, hidden))
            else:
                left_is_empty = not part
            result += part
        return result

    def _paste(self, left: list[Token], right: list[Token], origin: Token) -> None:
        """Move the last token on the left of `##` into the first on its right."""
        if left[-1].text == ",":  # GNU's `, ## __VA_ARGS__` only drops a comma before nothing
            if not right:
                left.pop()
        elif right:
            last, first = left.pop(), right[0]
            self._spend(len(last.text) // _SMALL_STEPS_PER_TOKEN)
            right[0] = origin._replace(text=last.text + first.text, doubt=last.doubt or first.doubt)

    def _spend(self, tokens: int) -> None:
        self._budget -= tokens + 1
        if self._budget < 0:
            raise TooComplexError(
                f"has macros that expand to more than {_TOKENS_PER_TOKEN} times its size"
            )


def _spelling(tokens: list[Token]) -> str:
    """With a space wherever two words would run together, and before an operand of assembly."""
    text = ""
    for token in tokens:
        is_apart = text[-1:].isalnum() and (token.text[0].isalnum() or token.text[0] in "_%")
        text += f" {token.text}" if is_apart else token.text
    return text


def _resolve_va_opt(body: tuple[str, ...], keep: bool) -> tuple[str, ...]:
    result, depth = [], 0
    for before, text in zip(("", *body), body, strict=False):
        if before == "__VA_OPT__":
            depth = 1
        elif depth:
            depth += (text == "(") - (text == ")")
            if depth and keep:
                result.append(text)
        elif text != "__VA_OPT__":
            result.append(text)
    return tuple(result)
