"""The versions of HIP and the HSA runtime in the records of dpkg, rpm, pacman and conda.

These number their packages by the ROCm release, and not by HIP's own version.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, suppress

from gfxctl.host.system import System
from gfxctl.version import Version, version_or_none

# As Debian, Fedora and openSUSE, and Arch and conda-forge name them.
_PARTS = {
    "hip": r"libamdhip64-[0-9]+|rocm-hip|hip-runtime-amd",
    "hsa": r"libhsa-runtime64-[0-9]+|rocm-runtime|hsa-rocr|rocr-runtime",
}
_RPM_DATABASES = ("/usr/lib/sysimage/rpm/rpmdb.sqlite", "/var/lib/rpm/rpmdb.sqlite")
_RPM_VERSION = (1001).to_bytes(4, "big")
_STATUS_BYTES = 64 << 20


def packaged_versions(system: System, prefix: str) -> dict[str, Version]:
    """The release of "hip" and of "hsa", where a package has put them below this real path."""
    if prefix == "/usr":
        records = [*_dpkg(system), *_rpm(system)]
    else:
        folder = "/var/lib/pacman/local" if prefix == "/opt/rocm" else f"{prefix}/conda-meta"
        named = (name.rsplit("-", 2) for name in system.names(folder))
        records = [(parts[0], parts[1]) for parts in named if parts[2:]]
    found: dict[str, Version] = {}
    for name, text in records:
        for part, pattern in _PARTS.items():
            number = re.fullmatch(pattern, name) and re.match(r"(?:[0-9]+:)?([0-9.]*[0-9])", text)
            if number and (version := version_or_none(number[1])):
                found[part] = max(version, found.get(part, version))
    return found


def _dpkg(system: System) -> Iterator[tuple[str, str]]:
    text = system.text("/var/lib/dpkg/status", _STATUS_BYTES)
    for entry in text.split("\n\n"):
        if entry.startswith(("Package: libamdhip64-", "Package: libhsa-runtime64-")):
            fields = dict(re.findall(r"(?m)^(Package|Version|Status): (.*)", entry))
            if fields.get("Status", "").endswith(" ok installed"):
                yield fields["Package"], fields.get("Version", "")


def _rpm(system: System) -> Iterator[tuple[str, str]]:
    """https://rpm-software-management.github.io/rpm/manual/format_header.html"""
    if not (path := next(filter(system.exists, _RPM_DATABASES), None)):
        return
    import sqlite3

    query = (
        "SELECT key, blob FROM Name JOIN Packages USING (hnum)"
        " WHERE key IN ('rocm-hip', 'rocm-runtime') OR key LIKE 'libamdhip64-%'"
    )
    # Only root may make the lock files that even reading needs, unless it is called immutable.
    address = f"{system.path(path).as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        for name, header in database.execute(query):
            data = 8 + 16 * int.from_bytes(header[:4], "big")
            for at in range(8, min(data, len(header)), 16):
                if header[at : at + 4] == _RPM_VERSION:
                    start = data + int.from_bytes(header[at + 8 : at + 12], "big")
                    yield name, header[start : start + 64].partition(b"\0")[0].decode("latin-1")
