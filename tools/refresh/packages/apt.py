"""AMD's apt repositories, one for each ROCm up to 7.2: VERSION/dists/SUITE/main/binary-amd64/.

Release gives the hash of Packages, and that gives the hash of each package. Release's signature is
not checked, so the chain starts at HTTPS. The format is described at
https://wiki.debian.org/DebianRepository/Format.
"""

import gzip
import io
import lzma
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from urllib.parse import quote

from debian import deb822
from debian.debian_support import Version as DebianVersion

from gfxctl.binary.code import tensile
from gfxctl.binary.inventory import take_inventory
from gfxctl.binary.limits import TABLE_BYTES, Refused
from gfxctl.binary.model import DeviceCode
from gfxctl.binary.readers.compression import corruption
from gfxctl.indexes.simple import Index
from gfxctl.version import Version, parse_version
from tools.refresh.observed import Built, Listing, Observed, Read
from tools.refresh.packages import contents
from tools.refresh.packages.contents import LIBRARIES, Library
from tools.refresh.packages.fetching import Absent, Link, download, on_disk
from tools.refresh.packages.reading import Reading, apart, blaming, unreadable
from tools.refresh.source import NewRelease, Visit

ADDRESS = "https://repo.radeon.com/rocm/apt/"
_THEROCK = Version(7, 9)
_SUITES = ("jammy", "noble", "focal")
_LISTS = {".xz": lzma.decompress, ".gz": gzip.decompress, "": bytes}
_NO_KERNELS = re.compile(r"-(?:dev|doc|tests?|bench|asan|rpath|dbg|dbgsym)\b")
_BESIDE = "read with"  # in `found`: the hashes of the packages that hold the rest of the library

Stanzas = Mapping[str, deb822.Packages]


def releases(visit: Visit) -> Iterator[NewRelease]:
    reading = Reading(visit)
    known = visit.catalog.releases("rocm").mainline()
    # The index reader gives the folder 6.4.1 as 6-4-1.
    listed = [each.replace("-", ".") for each in reading.index.projects()]
    folders = listed or [str(each).removesuffix(".0") for each in known]
    versions = {parse_version(f): f for f in folders if re.fullmatch(r"\d\d?(\.\d\d?){1,2}", f)}
    outcomes: list[bool] = []
    for rocm in sorted(each for each in versions if known[0] <= each < _THEROCK):
        url = f"{reading.index.url}{versions[rocm]}/"
        is_due = bool(listed) or str(rocm) in visit.earlier
        yield from apart(str(rocm), _repository(reading, rocm, url, is_due, outcomes))
    if not any(outcomes):
        raise unreadable(reading.index.url, "has no repository of a ROCm release that can be read")


def _repository(
    reading: Reading, rocm: Version, url: str, is_due: bool, outcomes: list[bool]
) -> Iterator[NewRelease]:
    with blaming(url):
        stanzas = _stanzas(reading, url)
        if stanzas is None and not is_due:
            return
        if stanzas is None:
            raise Refused("has no Release file")
        groups = {name: _packages(url, each, stanzas) for name, each in LIBRARIES.items()}
    outcomes.append(True)
    links = [link for group in groups.values() for link in group]
    yield from reading.offer(str(rocm), links, partial(_observe, reading, rocm, url, groups))


def _text(reading: Reading, link: Link) -> bytes:
    try:
        download(reading.index.session, link, out := io.BytesIO(), TABLE_BYTES)
    except Refused as refusal:
        raise type(refusal)(f"has a {link.name} that {refusal}") from refusal
    return out.getvalue()


def _suites(reading: Reading, url: str) -> Iterator[str]:
    yield from _SUITES
    (listing := Index(f"{url}dists/")).session = reading.index.session
    yield from listing.projects()


def _stanzas(reading: Reading, url: str) -> Stanzas | None:
    """The newest version of each package, in the first suite that is there."""
    for folder in (f"{url}dists/{suite}/" for suite in _suites(reading, url)):
        with suppress(Absent):
            release = _text(reading, Link("Release", f"{folder}Release"))
            break
    else:
        return None
    with corruption("its Release file"):
        rows = {each["name"]: each for each in deb822.Release(release)["SHA256"]}
    for ending, unpack in _LISTS.items():
        # Release may name a form that the server does not keep.
        with suppress(Absent), corruption("its list of packages"):
            if row := rows.get(path := f"main/binary-amd64/Packages{ending}"):
                link = Link(f"Packages{ending}", folder + path, row["sha256"], int(row["size"]))
                text = io.BytesIO(unpack(_text(reading, link)))
                found = list(deb822.Packages.iter_paragraphs(text, use_apt_pkg=False))
                found.sort(key=lambda each: DebianVersion(each["Version"]))
                return {each["Package"]: each for each in found}
    raise Refused("has no list of packages for amd64")


def _packages(url: str, library: Library, stanzas: Stanzas) -> list[Link]:
    """The library's package, and then those of its name that it depends on, such as NAME-data."""
    own = [name for name in stanzas if re.fullmatch(library.packages, name)]
    names = sorted(own, key=lambda name: DebianVersion(stanzas[name]["Version"]))[-1:]
    for name in names:
        relations = stanzas[name].relations
        for choices in (*relations["depends"], *relations["recommends"]):
            wanted = [each["name"] for each in choices if _is_part(each["name"], library)]
            if wanted and choices in relations["depends"] and not stanzas.keys() & wanted:
                raise Refused(f"lacks {wanted[0]}, on which {name} depends")
            names += [each for each in wanted if each in stanzas and each not in names]
    return [_link(url, stanzas[name]) for name in names]


def _link(url: str, stanza: deb822.Packages) -> Link:
    with corruption("its list of packages"):
        path, sha256, size = stanza["Filename"], stanza["SHA256"].lower(), int(stanza["Size"])
    if not path.endswith(".deb"):
        raise Refused(f"lists {path!r} as a package")
    return Link(posixpath.basename(path), url + quote(path), sha256, size)


def _is_part(name: str, library: Library) -> bool:
    is_named = re.match(rf"(?:lib)?{library.files}\d*-", name)
    return bool(is_named) and not _NO_KERNELS.search(name)


def _observe(
    reading: Reading, rocm: Version, url: str, groups: Mapping[str, list[Link]]
) -> Observed:
    reads, lists = [], []
    for name, links in groups.items():
        reads += (group := _read(reading, links) if links else [])
        if group and (parts := contents.parts_of(name, [group[0].found])):
            title = f"the target list of AMD's package of {LIBRARIES[name].title}"
            targets = contents.lists_of(parts, group[0].found, reading.members)
            sources = (links[0].url,)
            lists.append(Listing(f"components/{name}", title, "measured", sources, **targets))
    if not lists:
        raise unreadable(url, "has no package with the device code of one of ROCm's libraries")
    # A written row also knows of Windows, so only a release without one gets a row.
    is_stated = any(each.rocm == rocm for each in reading.visit.catalog.package("rocm").builds)
    rows = () if is_stated else (Built("amd", str(rocm), (url,)),)
    return Observed("rocm", str(rocm), tuple(reads), lists=tuple(lists), builds=rows)


def _read(reading: Reading, links: list[Link]) -> list[Read]:
    """They are judged together, and the first keeps what was found."""
    first, *rest = (Read(link.url, f"sha256:{link.sha256}") for link in links)
    beside = tuple(each.hash for each in rest)
    if (known := reading.known(links[0])) and known.found.get(_BESIDE, ()) == beside:
        return [known, *rest]
    with ExitStack() as stack:
        paths = {}
        for link in links:
            with blaming(link.url):
                fetched = on_disk(reading.index.session, link, reading.visit.work)
                paths[str(stack.enter_context(fetched)[0])] = link
        files = take_inventory(paths).files
    for code in files:
        if code.state == "unknown" and _matters(code):
            member = f"has the member {code.name!r}, which " if code.name else ""
            raise unreadable(paths[code.input].url, f"{member}{code.note}")
    found = {**contents.in_libraries(files, reading.members), **({_BESIDE: beside} if rest else {})}
    return [reading.remember(first._replace(found=found)), *rest]


def _matters(code: DeviceCode) -> bool:
    """Whether it is the package, its archive of files, or a file that a list is made from."""
    name = code.name
    if "/" not in name or code.kind == "tensile" or name.endswith(".kpack"):
        return True
    is_kernels = tensile.is_code(name) or tensile.is_table(name)
    return is_kernels or any(map(contents.library_of, name.split("/")))
