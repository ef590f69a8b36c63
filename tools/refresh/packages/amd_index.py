"""ROCm, PyTorch and JAX on AMD's wheel index, which has a device package for each GPU.

The layout is that of TheRock's docs/packaging/python_packaging.md.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from gfxctl.binary import ids
from gfxctl.data.model import Os
from gfxctl.indexes import builds
from gfxctl.indexes.simple import IndexFile
from gfxctl.target import is_processor
from tools.refresh.observed import Listing, Observed, Read, by_status, in_order
from tools.refresh.packages import contents, jax
from tools.refresh.packages.contents import LIBRARIES, Found
from tools.refresh.packages.fetching import Link
from tools.refresh.packages.reading import Reading, is_release, unreadable
from tools.refresh.packages.rows import PUBLISHED_FOR, own_files, rocm_range, rows_of
from tools.refresh.packages.wheel import Wheel
from tools.refresh.source import NewRelease, Source, Visit

STABLE = "https://stable.repo.amd.com/rocm/whl-next/"
_OLDER = "https://repo.amd.com/rocm/whl-multi-arch/"  # it has ROCm 7.14
_CHANNEL = "amd"

Devices = Mapping[Os, Mapping[str, Link]]  # one build's device wheels, by target
Offers = Iterator[tuple[str, list[Link], Callable[[], Observed]]]


def source(axis: str, offers: Callable[[Reading, builds.ChannelPages], Offers]) -> Source:
    def releases(visit: Visit) -> Iterator[NewRelease]:
        package, seen = visit.catalog.package(axis), set()
        for address in (STABLE, _OLDER) if visit.address == STABLE else (visit.address,):
            reading = Reading(visit, address)
            listing = builds.ChannelPages(reading.index, package, package.file.channels[_CHANNEL])
            if not (found := list(offers(reading, listing))):
                raise unreadable(reading.index.url, f"has no release of {package.title}")
            for name, links, observe in found:
                if name not in seen:
                    seen.add(name)
                    yield from reading.offer(name, links, observe)

    return Source(STABLE, releases)


def _device_wheels(reading: Reading, prefix: str) -> dict[str, Devices]:
    """By version. Only the root page can tell that there are no other targets."""
    index = reading.index
    names = (each.removeprefix(prefix) for each in index.projects() if each.startswith(prefix))
    found: dict[str, dict[Os, dict[str, Link]]] = defaultdict(dict)
    for target in in_order(filter(is_processor, names)):
        if not index.files(prefix + target):
            raise unreadable(index.url, f"lists {prefix}{target}, but has no page for it")
        by_version: dict[str, list[IndexFile]] = defaultdict(list)
        for file in index.files(prefix + target):
            by_version[str(file.version)].append(file)
        for version, files in by_version.items():
            for os in PUBLISHED_FOR:
                if link := reading.one_of(files, os):
                    found[version].setdefault(os, {})[target] = link
    return {v: {os: each[os] for os in PUBLISHED_FOR if os in each} for v, each in found.items()}


def _links(devices: Devices) -> list[Link]:
    """A wheel for any platform counts once."""
    return list(dict.fromkeys(link for each in devices.values() for link in each.values()))


def _read_devices(
    reading: Reading, devices: Devices, examine: Callable[[Wheel], Found]
) -> tuple[tuple[Read, ...], dict[Os, dict[str, Found]]]:
    reads = {link: reading.wheel(link, examine) for link in _links(devices)}
    found = {os: {t: reads[link].found for t, link in each.items()} for os, each in devices.items()}
    return tuple(reads.values()), found


def rocm_offers(reading: Reading, listing: builds.ChannelPages) -> Offers:
    for rocm, devices in _device_wheels(reading, "rocm-sdk-device-").items():
        if is_release(rocm):
            yield rocm, _links(devices), partial(_rocm, reading, listing, rocm, devices)


def _rocm(reading: Reading, listing: builds.ChannelPages, rocm: str, devices: Devices) -> Observed:
    def examine(wheel: Wheel) -> Found:
        code = wheel.device_code(lambda name: name.endswith(".kpack") or contents.library_of(name))
        return contents.in_libraries(code, reading.members)

    reads, found = _read_devices(reading, devices, examine)
    measured = partial(Listing, basis="measured", sources=(reading.index.url,))
    lists = []
    for os, held in found.items():
        every = contents.listed(dict.fromkeys(held, "supported"))
        title = "the list of device packages on AMD's index"
        lists.append(measured("builds/rocm", title, oses=(os,), channel=_CHANNEL, **every))
        for name, library in LIBRARIES.items():
            if parts := contents.parts_of(name, held.values()):
                # A GPU's owner installs only that GPU's wheel.
                answers = {t: contents.standing(t, parts, held[t], reading.members) for t in held}
                title = f"the list of AMD's device packages with code of {library.title}"
                # `packages` rules out the GPUs without a wheel, some of which have a nightly one.
                absent = "unsupported" if library.needs_code else None
                targets = by_status({t: s for t, a in answers.items() if (s := a or absent)})
                lists.append(measured(f"components/{name}", title, oses=(os,), **targets))
    rows = rows_of(listing, listing.build(rocm, rocm, ()), devices)
    return Observed("rocm", rocm, reads, lists=tuple(lists), builds=rows)


def _releases(listing: builds.ChannelPages) -> Iterator[tuple[str, builds.PublishedBuild]]:
    for build in listing.builds():
        if is_release(build.name) and is_release(build.rocm):
            yield f"{build.name}+rocm{build.rocm}", build


def pytorch_offers(reading: Reading, listing: builds.ChannelPages) -> Offers:
    wheels = _device_wheels(reading, "amd-torch-device-")
    for version, build in _releases(listing):
        oses = [os for os in PUBLISHED_FOR if reading.one_of(own_files(build), os)]
        if devices := {os: each for os, each in wheels.get(version, {}).items() if os in oses}:
            yield version, _links(devices), partial(_pytorch, reading, listing, build, devices)


def _pytorch(
    reading: Reading, listing: builds.ChannelPages, build: builds.PublishedBuild, devices: Devices
) -> Observed:
    def examine(wheel: Wheel) -> Found:
        """The loader finds an archive by the target in its name: torch/.kpack/torch_T.kpack."""
        named = (ids.from_file_name(name) for name in wheel.members if name.endswith(".kpack"))
        return {"kpack": in_order(each.processor for each in named if each)}

    reads, found = _read_devices(reading, devices, examine)
    lists = []
    for os, held in found.items():
        lacking = {target for target in held if target not in held[target]["kpack"]}
        odd = lacking if lacking != held.keys() else ()  # if all lack one, the code has moved
        targets = contents.listed({t: "unknown" if t in odd else "supported" for t in held})
        title = "the list of PyTorch's device packages on AMD's index"
        each = Listing("builds/pytorch", title, "measured", (reading.index.url,), (os,), **targets)
        lists.append(each._replace(channel=_CHANNEL, rocm=rocm_range(build.rocm, False)))
    rows = rows_of(listing, build, devices)
    return Observed("pytorch", build.name, reads, lists=tuple(lists), builds=rows)


def jax_offers(reading: Reading, listing: builds.ChannelPages) -> Offers:
    for version, build in _releases(listing):
        if link := reading.one_of(own_files(build)):
            yield version, [link], partial(_jax, reading, listing, build, link)


def _jax(
    reading: Reading, listing: builds.ChannelPages, build: builds.PublishedBuild, link: Link
) -> Observed:
    read, targets = jax.measure(reading, link, link.url)
    targets = targets._replace(channel=_CHANNEL, rocm=rocm_range(build.rocm, False))
    rows = rows_of(listing, build, ["linux"])
    return Observed("jax", build.name, (read,), lists=(targets,), builds=rows)
