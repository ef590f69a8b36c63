"""An index's pages: https://packaging.python.org/specifications/simple-repository-api/"""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import requests
from mousebender import simple
from packaging import tags, utils
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from gfxctl.data.builds import Python
from gfxctl.data.model import Os
from gfxctl.errors import UnreadableError

PYPI = "https://pypi.org/simple/"
PYTHONS = tuple((3, minor) for minor in range(8, 30))
_PAGE_BYTES = 16 << 20
_CONNECTIONS = 6
_LINUX = r"any|(many)?linux\w*_x86_64"
_T = TypeVar("_T")

warnings.simplefilter("ignore", simple.APIVersionWarning)  # a minor version only adds fields


class IndexFile(NamedTuple):
    """A wheel, or an sdist, which has no tags. Its URL and hash are the index's own text."""

    name: str
    version: Version
    tags: frozenset[tags.Tag]
    url: str
    sha256: str | None
    size: int | None
    requires_python: str
    yanked: bool

    @property
    def is_build(self) -> bool:
        """AMD holds its names on PyPI with empty packages: 0.0.0, 0.0.1.dev0 and 0.1.0."""
        return not self.yanked and self.version > Version("0.1.0")

    def pythons(self, os: Os) -> frozenset[Python]:
        """The CPythons that can install it on x86-64. Free-threaded ones and musl do not count."""
        return _pythons(self.tags, self.requires_python, os)


@cache
def _pythons(own: frozenset[tags.Tag], requires: str, os: Os) -> frozenset[Python]:
    platform = "any|win_amd64" if os == "windows" else _LINUX
    pairs = {(tag.interpreter, tag.abi) for tag in own if re.fullmatch(platform, tag.platform)}
    try:
        allowed = SpecifierSet(requires)
    except InvalidSpecifier:  # pip ignores it too
        allowed = SpecifierSet()
    fitting = (each for each in PYTHONS if not own or pairs & _taken_by(each))
    return frozenset(each for each in fitting if f"3.{each[1]}.99" in allowed)


@cache
def _taken_by(python: Python) -> set[tuple[str, str]]:
    name = f"cp3{python[1]}"
    taken = (*tags.cpython_tags(python, [name], ["_"]), *tags.compatible_tags(python, name, ["_"]))
    return {(tag.interpreter, tag.abi) for tag in taken}


class Index:
    """Keeps the pages that it has read. A reply that it cannot vouch for is an UnreadableError.

    `timeout` is for each wait, in seconds. `url` keeps no user or password: `session` sends those
    to this host alone. It follows the proxy variables, and says nothing of the machine.
    """

    def __init__(self, url: str, timeout: float = 30) -> None:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        self.url = parts._replace(netloc=host).geturl().rstrip("/") + "/"
        self.timeout = timeout
        self.statuses: set[int] = set()  # of the replies so far
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "gfxctl"
        self._files: dict[str, list[IndexFile]] = {}
        if parts.username:
            sign = requests.auth.HTTPBasicAuth(
                unquote(parts.username), unquote(parts.password or "")
            )
            origin = f"{parts.scheme}://{host}/".lower()
            self.session.auth = lambda r: sign(r) if str(r.url).startswith(origin) else r

    def projects(self) -> list[str]:
        """The normalised names on the root page, or none if there is no such page."""

        def names(text: str, kind: str, _: str) -> list[str]:
            listed = simple.parse_project_index(text, kind)["projects"]
            found = (utils.canonicalize_name(each["name"].strip().strip("/")) for each in listed)
            return sorted({each for each in found if re.fullmatch(r"[a-z0-9-]{1,100}", each)})

        return self._read(self.url, names)

    def files(self, project: str) -> list[IndexFile]:
        """Yanked ones and placeholders too: see `is_build`. An absent project has none."""
        name = utils.canonicalize_name(project)

        def files(text: str, kind: str, base: str) -> list[IndexFile]:
            listed = simple.parse_project_details(text, kind, name)["files"]
            return list(filter(None, (_file(name, each, base) for each in listed)))

        if name not in self._files:
            self._files[name] = self._read(f"{self.url}{name}/", files)
        return self._files[name]

    @property
    def has_files(self) -> bool:
        """Whether any project that was asked for is there."""
        return any(self._files.values())

    def read_ahead(self, projects: Iterable[str]) -> None:
        """Ask for these pages in parallel, in alphabetical order."""
        # Unlike those of concurrent.futures, these threads do not hold up the program's exit.
        with ThreadPool(_CONNECTIONS) as pool:
            list(pool.imap(self.files, sorted(set(projects))))

    def _read(self, url: str, parse: Callable[[str, str, str], list[_T]]) -> list[_T]:
        headers, body = {"Accept": simple.ACCEPT_SUPPORTED}, bytearray()
        try:
            with self.session.get(url, headers=headers, timeout=self.timeout, stream=True) as reply:
                self.statuses.add(reply.status_code)
                if reply.status_code in (403, 404):  # S3 has 403 for a key that it lacks
                    return []
                if reply.status_code != 200:
                    raise unreadable(url, f"it answered with HTTP status {reply.status_code}")
                for chunk in reply.iter_content(1 << 16):
                    body += chunk
                    if len(body) > _PAGE_BYTES:
                        raise unreadable(url, f"the page is over {_PAGE_BYTES >> 20} MB")
        except (OSError, ValueError) as error:  # their text can hold a proxy's password
            raise unreadable(url, f"the connection failed ({type(error).__name__})") from error
        text = body.decode("utf-8-sig", "replace")
        kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        lower = text.lower()
        if "html" in kind and "<html" in lower and "</html" not in lower:
            raise unreadable(url, "the page is cut short")
        try:
            found = parse(text, kind, reply.url)
        except Exception as error:  # mousebender checks no shapes, so any kind can come of it
            raise unreadable(url, "the reply is not a page of a package index") from error
        if not found:
            raise unreadable(url, "the page lists none of what it is for")
        return found


def unreadable(url: str, why: str) -> UnreadableError:
    return UnreadableError("index-unreadable", f"{url} could not be read: {why}.")


def _file(project: str, entry: Any, base: str) -> IndexFile | None:
    """None for what is not a wheel or an sdist of the project."""
    name: str = entry["filename"]
    own: frozenset[tags.Tag] = frozenset()
    try:
        if len(name) > 255 or not re.fullmatch(r"[\w.+!-]+", name, re.ASCII):
            return None
        if name.endswith(".whl"):
            owner, version, _, own = utils.parse_wheel_filename(name)
        else:
            owner, version = utils.parse_sdist_filename(name)
    except ValueError:
        return None
    if owner != project:
        return None
    return IndexFile(
        name,
        version,
        own,
        urldefrag(urljoin(base, entry["url"])).url,
        entry.get("hashes", {}).get("sha256"),
        entry.get("size"),
        str(entry.get("requires-python") or ""),
        bool(entry.get("yanked")),
    )
