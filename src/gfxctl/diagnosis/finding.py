"""What doctor and explain report: one problem, and the next step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from gfxctl.findings import GRAVEST_FIRST, Finding


@dataclass(frozen=True)
class Diagnosis(Finding):
    """A finding with its next step. In `fix`, commands stand in backticks."""

    fix: str
    target: str | None = None
    sources: tuple[str, ...] = ()
    is_unread_code: bool = field(default=False, kw_only=True, metadata={"json": False})
    # Where `fix` ends by offering an override, the part before that.
    without_offer: str = field(default="", kw_only=True, metadata={"json": False})


_D = TypeVar("_D", bound=Diagnosis)


def unread_code(message: str, fix: str, target: str | None = None) -> Diagnosis:
    """Device code that cannot be judged from its file, which a run can settle."""
    return Diagnosis("unreadable", "warning", message, fix, target, is_unread_code=True)


def first_error(findings: Iterable[_D]) -> _D | None:
    return next((each for each in findings if each.severity == "error"), None)


def gravest_first(findings: Iterable[_D]) -> tuple[_D, ...]:
    return tuple(sorted(findings, key=lambda each: GRAVEST_FIRST.index(each.severity)))


def milder(finding: Diagnosis) -> Diagnosis:
    return replace(finding, severity="warning") if finding.severity == "error" else finding
