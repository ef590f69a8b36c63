"""pytorch.org's wheels, which have an index for each ROCm: whl/rocm7.2/, whl/rocm6.2.4/."""

from collections.abc import Iterator
from functools import partial

from gfxctl.binary.limits import Refused
from gfxctl.indexes import builds
from gfxctl.version import Version, parse_version
from tools.refresh.observed import Listing, Observed
from tools.refresh.packages import contents
from tools.refresh.packages.contents import Found
from tools.refresh.packages.fetching import Link
from tools.refresh.packages.reading import Reading, apart, is_release, unreadable
from tools.refresh.packages.rows import own_files, rocm_range, rows_of
from tools.refresh.packages.wheel import Wheel
from tools.refresh.source import NewRelease, Visit

ADDRESS = "https://download.pytorch.org/whl/"
_CHANNEL = "pytorch.org"
_FIRST = Version(2, 5)
_LIBRARY, _PART = "torch/lib/libtorch_hip.so", "torch_hip"


def releases(visit: Visit) -> Iterator[NewRelease]:
    """The root page lists projects and not these indexes, so each known ROCm is tried."""
    rocms = visit.catalog.releases("rocm").mainline()
    names = dict.fromkeys(str(each).removesuffix(".0") for each in rocms)
    outcomes: list[bool] = []
    for rocm in names | dict.fromkeys(f"{each.major}.{each.minor}" for each in rocms):
        yield from apart(f"rocm{rocm}", _index(visit, rocm, outcomes))
    if outcomes and not any(outcomes):
        raise unreadable(Reading(visit).index.url, "has no index with a PyTorch for ROCm")


def _index(visit: Visit, rocm: str, outcomes: list[bool]) -> Iterator[NewRelease]:
    reading = Reading(visit, f"{visit.address.rstrip('/')}/rocm{rocm}/")
    outcomes.append(bool(reading.index.files("torch")))
    if not outcomes[-1]:
        if any(name.endswith(f"+rocm{rocm}") for name in visit.earlier):
            raise unreadable(reading.index.url, "no longer has torch")
        return
    package = visit.catalog.package("pytorch")
    listing = builds.ChannelPages(reading.index, package, package.file.channels[_CHANNEL])
    for build in listing.builds():
        is_wanted = is_release(build.name) and parse_version(build.name) >= _FIRST
        if is_wanted and build.rocm == rocm and (link := reading.one_of(own_files(build))):
            observe = partial(_observe, reading, listing, build, link)
            yield from reading.offer(f"{build.name}+rocm{rocm}", [link], observe)


def _observe(
    reading: Reading, listing: builds.ChannelPages, build: builds.PublishedBuild, link: Link
) -> Observed:
    def examine(wheel: Wheel) -> Found:
        files = wheel.device_code(lambda name: name == _LIBRARY or name.startswith("torch/.kpack/"))
        own = [each for each in files if each.name == _LIBRARY and each.kind == "host"]
        if not own or not any(own[0].bundles):
            raise Refused(f"does not hold the device code of {_LIBRARY}")
        return contents.judged(_PART, own, reading.members)

    read = reading.wheel(link, examine)
    targets = Listing(
        "builds/pytorch",
        "the target list of pytorch.org's wheel",
        "measured",
        (link.url,),
        channel=_CHANNEL,
        rocm=rocm_range(build.rocm, is_series=True),
        **contents.lists_of([_PART], read.found, reading.members),
    )
    rows = rows_of(listing, build, ["linux"])
    return Observed("pytorch", build.name, (read,), lists=(targets,), builds=rows)
