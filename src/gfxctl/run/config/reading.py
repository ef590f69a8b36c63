"""A project's gfxctl.toml, or the [tool.gfxctl] of its pyproject.toml. See docs/config.md."""

import os
from pathlib import Path
from typing import Any

from gfxctl.data.decoding import BadValue, decode, parse_toml, size, under
from gfxctl.errors import InputError, Notice
from gfxctl.run.config.keys import FORMAT, Config, Keys
from gfxctl.run.config.stated import stated
from gfxctl.wording import some

FILE_NAME = "gfxctl.toml"
PYPROJECT = "pyproject.toml"
MAX_BYTES = 1 << 20

_NO_WAIT = getattr(os, "O_NONBLOCK", 0)


def find_config(start: Path) -> Config:
    """The nearest config from `start` upwards, or an empty one."""
    for folder in (start, *start.parents):
        if path := config_in(folder):
            return load_config(path)
    return Config()


def config_places(start: Path) -> list[Path]:
    """Every file that `find_config` may look at."""
    return [folder / name for folder in (start, *start.parents) for name in (FILE_NAME, PYPROJECT)]


def config_in(folder: Path) -> Path | None:
    """The file that holds this folder's own settings. A folder we may not enter has none."""
    if os.path.lexists(path := folder / FILE_NAME):
        return path
    # A pyproject.toml that never mentions us is not ours to parse, or to refuse.
    path = folder / PYPROJECT
    if os.path.lexists(path) and _mentions_us(path) and "gfxctl" in _tools(_read(path)):
        return path
    return None


def load_config(path: Path) -> Config:
    file = _read(path)
    is_inside = "gfxctl" in _tools(file)
    if path.name == PYPROJECT and not is_inside:
        raise InputError(
            "bad-config", f"{path} has no [tool.gfxctl] table.", "Add one, or leave --config off."
        )
    try:
        config = _decoded(path, _tools(file)["gfxctl"] if is_inside else file)
    except BadValue as error:
        raise (error.under("tool.gfxctl") if is_inside else error).in_file(path) from None
    unused = [key for key in file if is_inside and key != "tool"]
    if path.name == PYPROJECT or not unused or {"project", "build-system"} & set(unused):
        return config
    message = f"{path} has a [tool.gfxctl] table, so these are not used: {some(unused)}."
    notice = Notice("unused-settings", message, "Keep all the settings in one of the two places.")
    return config._replace(warnings=(notice,))


def _decoded(path: Path, table: Any) -> Config:
    """Raises BadValue."""
    if isinstance(table, dict):  # a later format may have other keys
        with under("format"):
            if size(table.get("format", FORMAT)) > FORMAT:
                raise BadValue("is newer than this gfxctl reads.", "Upgrade gfxctl.")
    keys = decode(Keys, table)
    if keys.targets == ():
        raise BadValue("is empty.", "Give it at least one entry.", "targets")
    config = Config(path, keys.targets or (), stated(keys.rocm, keys.pytorch, keys.os))
    if (keys.lists, keys.lint) != ({}, {}):
        from gfxctl.run.config.list_config import LintSettings, read_lists

        with under("lists"):
            config = config._replace(lists=read_lists(keys.lists))
        with under("lint"):
            config = config._replace(lint=decode(LintSettings, keys.lint))
    if (keys.new_targets, keys.new_components, keys.overrides) != ({}, {}, []):
        from gfxctl.run.config.additions import read_additions

        additions = read_additions(config, keys.new_targets, keys.new_components, keys.overrides)
        config = config._replace(additions=additions)
    return config


def _tools(file: dict[str, Any]) -> dict[str, Any]:
    return tools if isinstance(tools := file.get("tool"), dict) else {}


def _head(path: Path) -> bytes:
    try:
        # Opening a pipe that nobody writes to would wait for ever. `--config <(...)` has a writer.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAIT)) as file:
            if _NO_WAIT:
                os.set_blocking(file.fileno(), True)
            data = file.read(MAX_BYTES + 1)
        if not data and path.is_fifo():
            raise OSError(0, "It is a pipe that nothing writes to")
        return data
    except OSError as error:
        raise InputError(
            "bad-config",
            f"Cannot read {path}: {error.strerror}.",
            "Check the path and its permissions, or pass --no-config.",
        ) from None


def _mentions_us(path: Path) -> bool:
    # Without the NULs, UTF-16 matches too, and is then refused by name instead of passed over.
    return b"gfxctl" in _head(path).replace(b"\0", b"")


def _read(path: Path) -> dict[str, Any]:
    data = _head(path)
    if len(data) > MAX_BYTES:
        raise InputError(
            "bad-config", f"{path} is over the limit of 1 MiB.", "Is it the right file?"
        )
    try:
        return parse_toml(data.decode("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise InputError(
            "bad-config",
            f"{path} is not UTF-8 (byte {error.start}), which TOML requires.",
            "Save it as UTF-8.",
        ) from None
