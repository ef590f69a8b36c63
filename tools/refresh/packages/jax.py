"""AMD's JAX plugins on PyPI: jax-rocm60-plugin, jax-rocm7-plugin and those for later ROCms."""

import re
from collections.abc import Iterator
from functools import partial

from packaging.version import Version

from gfxctl.binary.limits import Refused
from tools.refresh.observed import Built, Listing, Observed, Read
from tools.refresh.packages import contents
from tools.refresh.packages.contents import Found
from tools.refresh.packages.fetching import Link
from tools.refresh.packages.reading import Reading, apart, by_release, unreadable
from tools.refresh.packages.rows import python_range
from tools.refresh.packages.wheel import Wheel
from tools.refresh.source import NewRelease, Visit

_PART = "plugin"
_NAMED_ROCM = re.compile(r"\(ROCm:(?: Legacy ROCm )?(\d+\.\d+)(?:\.\d+)?\)")


def measure(reading: Reading, link: Link, source: str) -> tuple[Read, Listing]:
    """A target counts if each of the plugin's libraries that has kernels has them for it."""

    def examine(wheel: Wheel) -> Found:
        files = wheel.device_code(lambda name: re.search(r"\.(?:so(?:\.\d+)*|kpack)$", name))
        libraries = [each for each in files if each.kind == "host"]
        if not libraries or not all(any(each.bundles) for each in libraries):
            raise Refused("does not hold its libraries' device code")
        rocm = tuple(_NAMED_ROCM.findall(wheel.summary()))
        return {**contents.judged(_PART, libraries, reading.members), "rocm": rocm}

    read = reading.wheel(link, examine)
    title = f"the target list of the wheel {link.name.partition('-')[0].replace('_', '-')}"
    targets = contents.lists_of([_PART], read.found, reading.members)
    return read, Listing("builds/jax", title, "measured", (source,), **targets)


def releases(visit: Visit) -> Iterator[NewRelease]:
    reading, outcomes = Reading(visit), []
    for major in sorted({each.major for each in visit.catalog.releases("rocm").mainline()}):
        if major >= 6:
            yield from apart(_project(major), _plugin(reading, major, outcomes))
    if outcomes and not any(outcomes):
        raise unreadable(reading.index.url, "has no JAX plugin for ROCm")


def _project(major: int, part: str = _PART) -> str:
    return f"jax-rocm{60 if major == 6 else major}-{part}"


def _plugin(reading: Reading, major: int, outcomes: list[bool]) -> Iterator[NewRelease]:
    project = _project(major)
    versions = by_release(reading.index.files(project))
    if not versions and any(name.startswith(project) for name in reading.visit.earlier):
        raise unreadable(reading.index.url, f"no longer has {project}")
    outcomes.append(bool(versions))
    pjrt = by_release(reading.index.files(_project(major, "pjrt"))) if versions else {}
    # The command asks for ==VERSION.*, so pip takes the last post release of each package.
    last = {each.base_version: each for each in versions}
    runtimes = {each.base_version: files for each, files in pjrt.items()}

    def observe(version: Version, link: Link) -> Observed:
        release, source = version.base_version, reading.cited(project, version, link)
        read, targets = measure(reading, link, source)
        targets = targets._replace(channel="pypi", rocm=(f"{major}.0", f"{major + 1}.0"))
        own, beside = (
            {python for each in files for python in each.pythons("linux")}
            for files in (versions[version], runtimes.get(release, ()))
        )
        python = python_range(own & beside)  # none, and so no command, until both are published
        named = read.found["rocm"][:1] if last[release] == version else ()
        rows = tuple(Built("pypi", rocm, (source,), python=python) for rocm in named)
        return Observed("jax", release, (read,), lists=(targets,), builds=rows)

    for version, files in versions.items():
        if link := reading.one_of(files):
            yield from reading.offer(
                f"{project}-{version}", [link], partial(observe, version, link)
            )
