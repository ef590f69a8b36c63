"""What the tools that write TOML share. tomlkit keeps the comments and layout of what they skip."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, Table

from gfxctl.errors import InputError
from gfxctl.version import Version

WIDTH = 100


def read_document(path: Path) -> tomlkit.TOMLDocument:
    text = path.read_text("utf-8")
    document = tomlkit.parse(text)
    if document.as_string() != text:
        raise InputError(
            "bad-config",
            f"{path} cannot be edited without moving its tables.",
            "Put the tables of each kind, such as [[span]], next to each other.",
        )
    return document


def tables_in(value: object) -> Iterator[Any]:
    """Every table, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from tables_in(each)


def bound(version: Version) -> str:
    """As the data writes the end of a range: 7.2, 7.2.1 or amd-2.12."""
    return str(version) if version.line else str(version).removesuffix(".0")


def array_of(key: str, texts: Sequence[str]) -> Array:
    """On the key's line if it fits there. Otherwise lines are filled, but a source has its own."""
    array = tomlkit.array()
    array.extend(texts)
    if len(f"{key} = {array.as_string()}") <= WIDTH:
        return array
    lines: list[list[str]] = []
    for text in texts:
        if not lines or key == "sources" or _width([*lines[-1], text]) > WIDTH:
            lines.append([])
        lines[-1].append(text)
    array = tomlkit.array()
    for line in lines:
        array.add_line(*line, indent="  ")
    array.add_line(indent="")
    return array


def _width(texts: Iterable[str]) -> int:
    return 1 + sum(len(f' "{text}",') for text in texts)


def table_of(values: Mapping[str, Any]) -> Table:
    """A new table in the layout of the data."""
    table = tomlkit.table(is_super_table=False)
    for key, value in values.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        else:
            table[key] = array_of(key, value) if isinstance(value, list | tuple) else value
    return table
