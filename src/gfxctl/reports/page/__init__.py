"""All the data as one web page."""

from __future__ import annotations

import gc
from dataclasses import dataclass
from pathlib import Path

from gfxctl.errors import InputError
from gfxctl.reports.page.contents import contents
from gfxctl.reports.page.document import OPENING, document
from gfxctl.reports.report import Report
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.writing import FileWrite, cannot_write, write_all
from gfxctl.wording import quoted

_WRITE_HINT = "Give -o the name of a file that you can write to."


@dataclass(frozen=True)
class Page(Report):
    path: str
    size: int  # in bytes


def page(inquiry: Inquiry, output: Path, gfxctl_version: str) -> Page:
    old = _earlier_page(output)
    gc.disable()  # all that is made is kept, and searching it for garbage would double the time
    try:
        html = document({"version": gfxctl_version, **contents(inquiry.inputs)})
    finally:
        gc.freeze()
        gc.enable()
    write_all([FileWrite(output, old, html)], _WRITE_HINT)
    return Page(str(output), len(html))


def _earlier_page(output: Path) -> bytes | None:
    """What the file holds, which must be nothing or a page."""
    try:
        if str(output) == "-" or output.is_dir():
            message = f"{quoted(str(output), 200)} is not the name of a file."
            raise InputError("cannot-write", message, "Name one, as in -o gpus.html.")
        if not output.is_file():
            return None
        with output.open("rb") as file:
            if (start := file.read(len(OPENING))) in (b"", OPENING):
                return start + file.read()
    except OSError as error:
        raise cannot_write(output, error, _WRITE_HINT) from None
    raise InputError(
        "file-exists",
        f"{quoted(str(output), 200)} exists, and `gfxctl page` did not write it.",
        "Choose another name, or delete the file.",
    )
