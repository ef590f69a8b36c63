"""--index-url as one plain word for every shell, for TOML and for a requirements file."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from gfxctl.errors import InputError

_HOST = r"(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]+)?"


class IndexUrl(NamedTuple):
    shown: str  # without the user and the password
    whole: str


def parse_index_url(text: str) -> IndexUrl:
    """The error does not repeat the text, which may hold a password."""
    text = text.strip().strip("\"'")
    with suppress(ValueError):
        parts = urlsplit(text)
        user, at, host = parts.netloc.rpartition("@")
        # An @ in the path is what a password with a / in it looks like.
        is_plain = len(text) <= 2000 and text.isprintable() and not re.search("[?#]", text)
        is_web = parts.scheme in ("http", "https") and re.fullmatch(_HOST, host) and parts.port != 0
        if is_plain and is_web and "@" not in parts.path:
            path = quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", parts.path), safe="/%+:")
            return IndexUrl(*(f"{parts.scheme}://{who}{host}{path}" for who in ("", user + at)))
    raise InputError(
        "bad-index-url",
        "--index-url is not an http or https address without a query or a fragment.",
        "Write it as in https://example.com/simple/, and percent-encode any password.",
    )
