"""What doctor and explain report: one problem, and the next step."""

from __future__ import annotations

from dataclasses import dataclass, field

from gfxctl import findings


@dataclass(frozen=True)
class Finding(findings.Finding):
    """In `fix`, commands stand in backticks."""

    fix: str
    target: str | None = None
    sources: tuple[str, ...] = ()
    is_of_code: bool = field(default=False, kw_only=True, metadata={"json": False})


def unread_code(message: str, fix: str, target: str | None = None) -> Finding:
    """Device code that cannot be judged from its file, which a run can settle."""
    return Finding("unreadable", "warning", message, fix, target, is_of_code=True)
