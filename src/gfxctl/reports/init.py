"""Writes a project's first gfxctl.toml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from gfxctl.errors import InputError
from gfxctl.reports.report import Report
from gfxctl.run.config.keys import FORMAT
from gfxctl.run.config.reading import FILE_NAME, config_in
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.selection import TargetChoice
from gfxctl.run.writing import FileWrite, write_all

_OVERRIDE_EXAMPLE = """
# Where you know better than gfxctl's data:
#
# [[overrides]]
# component = "ck"
# targets = ["gfx1250"]
# from = "7.14"
# status = "supported"
# reason = "Our copy of CK has the gfx1250 patches."
"""


@dataclass(frozen=True)
class Init(Report):
    path: str | None  # None if nothing was written, because a GPU could not be read
    targets: tuple[str, ...]
    rocm: str | None
    pytorch: str | None


def init(inquiry: Inquiry, arguments: Sequence[str]) -> Init:
    if existing := config_in(Path()):
        message = f"{existing} already holds this project's settings, and init never overwrites."
        raise InputError("config-exists", message, "Edit it, or move it away first.")
    chosen = inquiry.targets(arguments, default_to_all=True)
    targets = _as_written(inquiry, chosen, arguments)
    stated = {"rocm": inquiry.stated("rocm"), "pytorch": inquiry.stated("pytorch")}
    settings = {key: str(choice.version) for key, choice in stated.items() if choice}
    os = inquiry.versions.os
    if os.problem or os.origin in ("flag", "environment") or os.name != "linux":
        settings["os"] = inquiry.os()
    written = None
    if not chosen.doubt:
        text = tomli_w.dumps({"format": FORMAT, "targets": targets, **settings}) + _OVERRIDE_EXAMPLE
        hint = "Run init in a folder that you can write to."
        write_all([FileWrite(Path(FILE_NAME), None, text.encode())], hint)
        written = str(Path(FILE_NAME).absolute())
    return Init(written, targets, settings.get("rocm"), settings.get("pytorch"))


def _as_written(
    inquiry: Inquiry, chosen: TargetChoice, arguments: Sequence[str]
) -> tuple[str, ...]:
    """Groups stay groups, so that the project follows them; `native` becomes today's GPUs."""
    if chosen.origin == "all":
        return ("all",)
    expanded = tuple(map(str, chosen.targets))
    words = tuple(re.findall(r"[^\s;,]+", " ".join(arguments).lower()))
    keeps_meaning = {"all", *inquiry.catalog.groups, *expanded}
    is_kept = words and keeps_meaning.issuperset(words) and not inquiry.inputs.options.saved
    return words if is_kept else expanded
