"""What tells overloads apart without types: membership of a class, and counts of arguments."""

from __future__ import annotations

from typing import NamedTuple

from gfxctl.source.syntax.brackets import Brackets, open_angles

_ANY_NUMBER = 1 << 16


class FunctionSignature(NamedTuple):
    member: bool = False
    fewest: int = 0
    most: int = _ANY_NUMBER


class CallSyntax(NamedTuple):
    """A mention of a function."""

    on_object: bool
    scope: str  # the token before `::`
    applied: bool  # followed by arguments of either kind
    arguments: int | None  # how many, unless a template or a pack makes that unclear

    def may_mean(self, signature: FunctionSignature) -> bool:
        fits = self.arguments is None or signature.fewest <= self.arguments <= signature.most
        return fits and (signature.member or not self.on_object)


def read_signature(code: Brackets, opening: int, member: bool) -> FunctionSignature:
    """From a parameter list. Where `<` makes commas ambiguous, both readings are allowed for."""
    items = code.items(opening)
    if items == [["void"]]:
        return FunctionSignature(member, 0, 0)
    if any("..." in item for item in items):
        return FunctionSignature(member)
    depth = fewest = 0
    for item in items:
        if "=" in item:
            return FunctionSignature(member, fewest, len(items))
        depth += open_angles(item)
        fewest += depth <= 0
    return FunctionSignature(member, fewest, fewest if not depth else len(items))


def read_call(code: Brackets, index: int) -> CallSyntax:
    texts = code.texts
    before = index - 2 if texts[index - 1] == "template" else index - 1
    opening = code.after_angles(index + 1) if texts[index + 1] == "<" else index + 1
    items = code.items(opening) if texts[opening] == "(" else None
    return CallSyntax(
        texts[before] in (".", "->"),
        texts[before - 1] if texts[before] == "::" else "",
        texts[index + 1] in ("(", "<", "<<"),
        None if items is None or any("<" in e or "..." in e for e in items) else len(items),
    )
