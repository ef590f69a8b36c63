"""AMD's compatibility matrix, which has the official targets on Linux up to ROCm 7.2."""

import csv
import re

from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.repository import Snapshot
from tools.refresh.tags.syntax import targets
from tools.refresh.tags.upstream import Upstream

_TAG = r"rocm-(6\.\d|7\.[0-2])\.\d+"  # From 7.9 on, AMD's tables are elsewhere.
# The table's head names a release for each column. Only the first row of targets has a title.
_HEAD = re.compile(r'^ +:header: "ROCm Version",(.*)', re.MULTILINE)
_ROWS = re.compile(r"^ +:doc:`(?:GFX Card|GPU / LLVM target) <.*(?:\n +,.*)*", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[#[\w-]*\]_")


def _extract(snapshot: Snapshot) -> Observed:
    file = snapshot.file("docs/compatibility/compatibility-matrix.rst")
    heads, blocks = _HEAD.findall(file.text), _ROWS.findall(file.text)
    if len(heads) != 1 or len(blocks) != 1:
        raise file.unrecognised("does not have exactly one table of releases and their targets")
    releases = [each.strip('" ') for each in heads[0].split(",")]
    rows = list(csv.reader(_FOOTNOTE.sub("", blocks[0]).splitlines()))
    if any(len(row) != len(releases) + 1 for row in rows):
        raise file.unrecognised("has a row of targets that does not fit the table's head")
    if str(snapshot.version) not in releases:  # AMD tagged it before the table had its column.
        return snapshot.observed()
    column = releases.index(str(snapshot.version)) + 1
    cells = {row[column].strip() for row in rows} - {""}
    listing = Listing(
        "components/official",
        "AMD's list of supported GPUs",
        "cited",
        (file.url,),
        supported=in_order(targets(file, "its table", cells)),
        others="unsupported",
    )
    return snapshot.observed(listing)


MATRIX = Upstream(
    "https://github.com/ROCm/ROCm",
    "rocm",
    _TAG,
    Version(6, 1, 2),
    _extract,
)
