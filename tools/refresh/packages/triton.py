"""Triton on PyPI. It has no device code, so each release is asked to compile for every processor.

This is the one extractor that runs what it downloads. It does so in a child process with a clean
environment, which keeps tokens in variables from it but is no sandbox.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from packaging import tags
from packaging.version import Version

from gfxctl.binary.inventory import take_inventory
from gfxctl.binary.limits import Refused
from gfxctl.data.catalog import Catalog
from gfxctl.indexes.simple import IndexFile
from gfxctl.target import Target
from gfxctl.wording import quoted
from tools.refresh.observed import Listing, Observed, Read, in_order
from tools.refresh.packages.fetching import on_disk
from tools.refresh.packages.reading import Reading, blaming, by_release, unreadable
from tools.refresh.source import NewRelease, Visit

_PROBE = Path(__file__).with_name("triton_probe.py")
_FIRST = Version("3.0")
_CONTROL = "gfx942"
_SECONDS = 1800


def releases(visit: Visit) -> Iterator[NewRelease]:
    reading = Reading(visit)
    versions = {v: f for v, f in by_release(reading.index.files("triton")).items() if v >= _FIRST}
    if not versions:
        raise unreadable(reading.index.url, f"has no Triton from {_FIRST} on")
    for version, files in versions.items():
        if str(version) not in visit.earlier:  # all the wheels of a release hold one compiler
            yield NewRelease(str(version), partial(_observe, reading, version, files))


def _observe(reading: Reading, version: Version, files: list[IndexFile]) -> Observed:
    runnable, work = set(tags.sys_tags()), reading.visit.work
    if not (link := reading.one_of(each for each in files if each.tags & runnable)):
        raise unreadable(reading.index.url, f"has no Triton {version} that this Python can run")
    waves = _waves(reading.visit.catalog)
    with (
        blaming(link.url),
        on_disk(reading.index.session, link, work) as (wheel, sha256),
        tempfile.TemporaryDirectory(dir=work) as folder,
    ):
        compiled = _compiled(wheel, Path(folder), waves)
    targets = Listing(
        "components/triton",
        "the list of targets that Triton compiles for",
        "measured",
        (reading.cited("triton", version, link),),
        supported=in_order(compiled),
        unsupported=in_order(waves.keys() - compiled),
        others="unknown",
    )
    read = Read(link.url, f"sha256:{sha256}")
    return Observed("triton", version.base_version, (read,), lists=(targets,))


def _waves(catalog: Catalog) -> dict[str, int]:
    """The processors to try, each with its wave size. Triton chooses its own in any case."""
    narrow = {name for span in catalog.component("wave32").spans for name in span.supported}
    return {
        name: 32 if name in narrow or each.is_observed else 64
        for name, each in catalog.processors.items()
        if not Target(name).is_generic and not each.variant_of
    }


def _linker() -> str:
    """Triton up to 3.4 brings none. Debian's are named as in ld.lld-22."""
    numbered = (path for folder in os.get_exec_path() for path in Path(folder).glob("ld.lld-*"))
    return shutil.which("ld.lld") or str(max(numbered, default=""))


def _run(folder: Path, what: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    variables = {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.defpath}
    variables |= {"PIP_CONFIG_FILE": os.devnull, "TRITON_HIP_LLD_PATH": _linker()}
    # Some Pythons, such as those of GitHub's runners, find their own library by it.
    variables |= {k: v for k, v in os.environ.items() if k == "LD_LIBRARY_PATH"}
    command = [sys.executable, "-I", "-B", *map(str, arguments)]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Refused(f"could not be {what} within {_SECONDS} seconds") from None
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2]
        raise Refused(f"could not be {what}: {quoted(last, 300)}")
    return done


def _compiled(wheel: Path, folder: Path, waves: Mapping[str, int]) -> set[str]:
    """The targets for which the probe leaves a code object that audit finds to be for them."""
    site, out = folder / "site", folder / "out"
    options = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
    _run(folder, "installed", "-m", "pip", "install", *options, "--target", site, wheel.resolve())
    out.mkdir()
    names = sorted(waves, key=lambda name: name != _CONTROL)
    _run(folder, "probed", "-S", _PROBE, site, out, *(f"{name}/{waves[name]}" for name in names))
    files = {code.name: code for code in take_inventory([out]).files}
    if broken := [code for code in files.values() if code.state == "unknown"]:
        raise Refused(f"made {broken[0].name}, which {broken[0].note}")
    made = {name: files.get(f"{number}.hsaco") for number, name in enumerate(names)}
    found = {n for n, code in made.items() if code and n in (t.processor for t in code.targets)}
    if _CONTROL not in found:
        raise Refused(f"made no code for {_CONTROL}, so the probe no longer fits it")
    return found
