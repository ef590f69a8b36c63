"""The keys of a project's config. Each of the larger tables is read by a module of its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from gfxctl.data.catalog import Additions
from gfxctl.data.model import Os, Texts
from gfxctl.errors import Notice
from gfxctl.run.config.stated import PytorchKey, RocmKey, Stated

if TYPE_CHECKING:
    from gfxctl.run.config.list_config import LintSettings, NamedList

FORMAT = 1

_ForLater = Annotated[object, lambda value: value]  # most runs need not import its reader
_NO_TABLE: Any = {}
_NO_TABLES: Any = []


class Keys(NamedTuple):
    format: int = FORMAT
    targets: Texts | None = None
    rocm: RocmKey = Stated()
    pytorch: PytorchKey = Stated()
    os: Os | None = None
    lists: _ForLater = _NO_TABLE
    lint: _ForLater = _NO_TABLE
    overrides: _ForLater = _NO_TABLES
    new_targets: _ForLater = _NO_TABLE
    new_components: _ForLater = _NO_TABLE


class Config(NamedTuple):
    path: Path | None = None
    targets: Texts = ()
    versions: Stated = Stated()
    additions: Additions | None = None
    warnings: tuple[Notice, ...] = ()
    lists: "Mapping[str, NamedList]" = _NO_TABLE
    lint: "LintSettings | None" = None
