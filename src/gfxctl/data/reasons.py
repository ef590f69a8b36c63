"""Why an answer is what it is, as values. They become words only when they are printed."""

from collections.abc import Callable
from typing import NamedTuple


class ReleaseName(str):
    """A value that is the name of a release. The page leaves a blank for that of each column."""


class Sentence(NamedTuple):
    """The wording is ours: it has {} for each value, and {target} or {Target} for the target.

    Text from anywhere else is a value, so no brace in it means anything.
    """

    wording: str
    values: tuple[object, ...] = ()
    about: str = ""  # the target, if that is not the one that was asked about


ReasonParts = tuple[Sentence, ...]


def said(wording: str, *values: object) -> ReasonParts:
    return (Sentence(wording, values),) if wording else ()


def quoting(text: str) -> ReasonParts:
    return said("{}", text) if text else ()


def worded(reason: ReasonParts, target: str = "", show: Callable[[object], str] = str) -> str:
    """Without a target, it speaks of "the target", so that it serves for several."""
    lower, upper = target or "the target", target or "The target"
    sentences = [
        wording.format(*map(show, values), target=about or lower, Target=about or upper)
        for wording, values, about in reason
    ]
    return " ".join(sentences)
