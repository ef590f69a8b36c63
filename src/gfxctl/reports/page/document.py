"""The page's HTML: the files in web/, with the contents packed into it."""

from __future__ import annotations

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from string import Template

OPENING = b"<!doctype html><!-- Written by gfxctl page. -->"

_WEB = Path(__file__).with_name("web")
_SCRIPTS = ("data", "search", "parts", "home", "card", "grid", "cell", "main")


def document(contents: Mapping[str, object]) -> bytes:
    """The same contents give the same bytes. As base64, no text in them can become markup."""
    style, script = _read("page.css"), "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    packed = gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), 6, mtime=0)
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    html = Template(_read("page.html")).substitute(
        policy=policy, style=style, script=script, data=b64encode(packed).decode()
    )
    return OPENING + b"\n" + html.encode()


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
