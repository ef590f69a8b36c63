"""A repository whose release tags are observed, one file for each."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from gfxctl.errors import InputError
from gfxctl.version import Version, parse_version
from tools.refresh.observed import Observed
from tools.refresh.source import NewRelease, Visit
from tools.refresh.tags.repository import Snapshot, clone_of, tags_in

ROCM_TAG = r"(rocm|therock)-\d+\.\d+(\.\d+)?"
V_TAG = r"v\d+\.\d+\.\d+(\.(post)?\d+)?"


class Upstream(NamedTuple):
    home: str  # its public address
    axis: str
    release_tag: str  # a regular expression that no pre-release matches
    since: Version  # the first release that is read
    extract: Callable[[Snapshot], Observed]

    def releases(self, visit: Visit) -> Iterator[NewRelease]:
        folder = clone_of(visit.address, visit.work)
        tags = (tag for tag in tags_in(folder) if re.fullmatch(self.release_tag, tag))
        found = sorted((parse_version(tag), tag) for tag in tags)
        if not found or found[-1][0] < self.since:
            raise InputError(
                "no-tags",
                f"{visit.address} has no release tag of {self.home} from {self.since} on.",
                "Check the address. In a local clone, run `git fetch --tags`.",
            )
        for version, tag in found:
            if version >= self.since and tag not in visit.earlier:
                snapshot = Snapshot(folder, self.home, self.axis, tag)
                yield NewRelease(tag, partial(self.extract, snapshot))
