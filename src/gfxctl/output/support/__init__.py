"""`support` as text. rich is slow to import, so each view is loaded when it is chosen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gfxctl.reports.support import Support
from gfxctl.run.context import Context

if TYPE_CHECKING:
    from gfxctl.reports.overview import Overview

SupportFormat = Literal["text", "markdown"]


def show(
    report: Support | Overview, context: Context, *, style: SupportFormat, whole: bool, why: bool
) -> None:
    if not isinstance(report, Support):
        from gfxctl.output.support import overview

        overview.show(report, context)
        return
    if not report.targets:
        return
    if style == "markdown":
        from gfxctl.output.support.markdown import show
    else:
        from gfxctl.output.support.table import show
    show(report, context, whole=whole, why=why)
