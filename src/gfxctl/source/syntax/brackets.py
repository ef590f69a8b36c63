"""Expanded tokens with their brackets matched."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count, takewhile
from operator import itemgetter

from gfxctl.source.syntax.tokens import Token

_OPENING = {")": "(", "]": "[", "}": "{"}
_BRACKETS = frozenset("()[]{}")
ANGLES = {"<": 1, ">": -1, ">>": -2}  # how many template argument lists each token opens


def open_angles(texts: list[str]) -> int:
    return texts.count("<") - texts.count(">") - 2 * texts.count(">>")


class Brackets:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.texts = [*map(itemgetter(0), tokens), "", "", ""]
        self.balanced = True
        self.closing: dict[int, int] = {}
        texts, stack = self.texts, list[int]()
        for index in compress(count(), map(_BRACKETS.__contains__, texts)):
            if (text := texts[index]) not in _OPENING:
                self.closing[index] = len(tokens)
                stack.append(index)
            elif stack and texts[stack[-1]] == _OPENING[text]:
                self.closing[stack.pop()] = index
            else:
                self.balanced = False
        self.balanced &= not stack

    @cached_property
    def opening(self) -> dict[int, int]:
        return {end: start for start, end in self.closing.items()}

    @cached_property
    def block_ends(self) -> list[int]:
        """For each token, the end of the innermost bracket around it."""
        ends, stack = [], [len(self.tokens)]
        for index in range(len(self.tokens)):
            if index == stack[-1]:
                stack.pop()
            ends.append(stack[-1])
            if index in self.closing:
                stack.append(self.closing[index])
        return ends

    @cached_property
    def _indexes(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, text in enumerate(self.texts):
            found[text].append(index)
        return found

    @cached_property
    def references(self) -> frozenset[str]:
        """The names that follow an `&` anywhere."""
        return frozenset(self.texts[index + 1] for index in self.find("&"))

    def find(self, text: str) -> Sequence[int]:
        return self._indexes.get(text, ())

    def has(self, text: str, start: int, end: int) -> bool:
        indexes = self.find(text)
        return bisect_left(indexes, start) < bisect_left(indexes, end)

    def after(self, index: int) -> int:
        """The index after this token, or after the whole bracket that it opens."""
        return self.closing.get(index, index) + 1

    def after_angles(self, index: int) -> int:
        depth = 0
        while self.texts[index] not in (";", "{", ""):
            depth += ANGLES.get(self.texts[index], 0)
            index = self.after(index)
            if depth <= 0:
                break
        return index

    def until(self, index: int, stops: tuple[str, ...]) -> int:
        """The next of these tokens outside brackets, or the end of the bracket that we are in."""
        texts = self.texts
        while texts[index] and texts[index] not in stops and texts[index] not in _OPENING:
            index = self.after(index)
        return index

    def back_to(self, index: int, stops: tuple[str, ...] = (";", "{", "}")) -> int:
        """The index after the last of these tokens; by default, where the statement begins."""
        while index > 0 and self.texts[index - 1] not in stops:
            index -= 1
        return index

    def arguments(self, opening: int) -> list[list[str]]:
        """A call's arguments, up to the first that may hold a template's `<a, b>`."""
        return list(takewhile(lambda item: open_angles(item) <= 0, self.items(opening)))

    def template_arguments(self, opening: int) -> list[list[str]]:
        """The comma-separated items between `<` and `>`."""
        found: list[list[str]] = [[]]
        depth, index, end = 0, opening + 1, self.after_angles(opening) - 1
        while index < end:
            text, stop = self.texts[index], self.after(index)
            depth += ANGLES.get(text, 0)
            if text == "," and not depth:
                found.append([])
            else:
                found[-1] += self.texts[index:stop]
            index = stop
        return found

    def items(self, opening: int) -> list[list[str]]:
        """The comma-separated items in a bracket."""
        found, index, end = [], opening + 1, self.closing[opening]
        while index < end:
            stop = self.until(index, (",",))
            found.append(self.texts[index:stop])
            index = stop + 1
        return found
