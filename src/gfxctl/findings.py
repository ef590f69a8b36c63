"""What doctor, explain, lint and scan report. Each adds the fields that are its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]

GRAVEST_FIRST: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """One problem. Programs can rely on its `code`, but not on the wording of its `message`."""

    code: str
    severity: Severity
    message: str


@dataclass(frozen=True)
class LineFinding(Finding):
    """A problem that one line of a project's file has for some targets."""

    path: str
    line: int
    targets: tuple[str, ...]

    def __str__(self) -> str:
        """In the form that compilers use, which editors can follow."""
        return f"{self.path}:{self.line}: {self.severity}: {self.message}"
