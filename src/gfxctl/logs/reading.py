"""The log that a user names: a file, standard input, or a message given in its place."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gfxctl.data.messages import Signature
from gfxctl.errors import InputError, Notice
from gfxctl.logs.matcher import Hit, match_log
from gfxctl.pasted import utf8_blocks
from gfxctl.wording import quoted

_PATH = re.compile(r"(?:[~./]|[A-Za-z]:\\)[^:\n]*|[^:\n]*\.[A-Za-z]{1,4}")
# ASCII in the other encoding: with a NUL beside each letter, or two letters taken for one of CJK.
_UTF16 = re.compile(rb"\0(?:[ -~]\0){16}")
_UTF8_AS_UTF16 = re.compile(rb"\xe6(?:[\x80-\xbf]{2}[\xe2-\xe7]){24}")


class ScannedLog(NamedTuple):
    hits: list[Hit]
    unread: Notice | None  # why a part of it could not be read


def read_log(words: Sequence[str], signatures: Sequence[Signature]) -> ScannedLog:
    """No word and "-" are standard input."""
    given = " ".join(words)
    name = quoted(given, 300) if words and given != "-" else "Standard input"
    try:
        if not words or given == "-":
            if sys.stdin is None or (not words and sys.stdin.isatty()):
                hint = (
                    "Name a file, pipe one in (`make 2>&1 | gfxctl explain`), or quote the error."
                )
                raise InputError("usage", "explain needs a log.", hint)
            return _read(sys.stdin.buffer, name, signatures)
        if len(words) > 1 and all(map(os.path.lexists, words)):
            hint = "Give one at a time, or join them with cat."
            raise InputError("usage", f"explain reads one log, not {len(words)}.", hint)
        if not os.path.lexists(given) and (message := _as_message(given, signatures)):
            return message
        with Path(given).open("rb") as stream:
            return _read(stream, name, signatures)
    except OSError as error:
        hint = "Name a log file or pipe the log in. If this is a message, gfxctl does not know it."
        raise InputError("bad-path", f"Cannot read {name}: {error.strerror}.", hint) from None


def _as_message(text: str, signatures: Sequence[Signature]) -> ScannedLog | None:
    """None for what could be a missing file's name, whose text was then never read."""
    log = _read(io.BytesIO(os.fsencode(text)), "The message", signatures)
    is_known = any(hit.signature.stage != "clue" for hit in log.hits)
    if len(text.split()) > 1:
        return log if is_known or ": " in text or "\n" in text.strip() else None
    return log if is_known and not _PATH.fullmatch(text) else None


def _read(stream: BinaryIO, name: str, signatures: Sequence[Signature]) -> ScannedLog:
    is_mixed = False

    def watched(blocks: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal is_mixed
        for block in blocks:
            is_mixed = is_mixed or _is_mixed(block)
            yield block

    hits = match_log(watched(utf8_blocks(stream, name)), signatures)
    message = f"{name} mixes UTF-8 and UTF-16, as after PowerShell's >>, so a part was not read."
    hint = "Drop UTF-16's extra bytes: `tr -d '\\000\\376\\377' < LOG | gfxctl explain`"
    return ScannedLog(hits, Notice("mixed-encoding", message, hint) if is_mixed else None)


def _is_mixed(block: bytes) -> bool:
    if b"\0" in block and _UTF16.search(block):
        return True
    # Real Chinese has such runs too, but they do not turn back into English.
    run = _UTF8_AS_UTF16.search(block) if b"\xe6" in block else None
    return bool(run and run[0][:-1].decode(errors="ignore").encode("utf-16-le").isascii())
