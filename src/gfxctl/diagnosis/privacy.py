"""Takes out of a bug report what names a person, a host or one particular GPU."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

_USER_VARIABLES = ("USER", "LOGNAME", "USERNAME", "SUDO_USER")
_HOST_VARIABLES = ("HOSTNAME", "COMPUTERNAME")
_UUID = r"(?i)GPU-(?!XX)[0-9a-f-]+"
# Any path but the system's own may hold a name, so only its last part stays.
_PATH = r"(?<![\w/.])(?!/dev/|/opt/rocm|/sys/)(?:[A-Za-z]:|[~.]*)(?:[/\\][^\s/\\`'\"]+)+[/\\]"


class Redactor(NamedTuple):
    """The names to take out, each with what stands in its place."""

    names: Mapping[str, str] = {}
    python: str | None = None

    def redact(self, text: str) -> str:
        if self.python and re.search(r"[/\\]", self.python):
            text = text.replace(self.python, "python")
        text = re.sub(_UUID, "GPU-<uuid>", re.sub(_PATH, ".../", text))
        words = "|".join(map(re.escape, sorted(filter(None, self.names), key=len, reverse=True)))
        if not words:
            return text
        return re.sub(
            rf"(?<![A-Za-z0-9])(?:{words})(?![A-Za-z0-9])", lambda m: self.names[m[0]], text
        )


def private_names(env: Mapping[str, str], python: str | None, hostname: str | None) -> Redactor:
    home = env.get("HOME") or env.get("USERPROFILE") or ""
    users = [*(env.get(name, "") for name in _USER_VARIABLES), PurePath(home).name]
    hosts = [hostname or "", *(env.get(name, "") for name in _HOST_VARIABLES)]
    names = {name: "<user>" for name in users if name not in ("", "root")}
    names |= {part: "<host>" for name in hosts if name for part in (name, name.partition(".")[0])}
    return Redactor(names, python)
