"""Write the JSON Schema of `--json` from the report dataclasses.

Usage: python -m tools.make_schema
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import json
import operator
import types
import typing
from pathlib import Path
from typing import Any, Literal

from gfxctl.cli.commands import COMMANDS, module_of
from gfxctl.data.model import Os
from gfxctl.errors import Notice
from gfxctl.output.envelope import SCHEMA, json_fields, json_key
from gfxctl.reports.report import Report
from gfxctl.run.selection import TargetsOrigin
from gfxctl.run.versions import Origin

PATH = Path(__file__).resolve().parent.parent / "src" / "gfxctl" / "schema.json"

_CLASSES: dict[str, Any] = {}
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


@dataclasses.dataclass
class ChosenVersion:
    version: str
    origin: Origin


@dataclasses.dataclass
class Gfxctl:
    version: str
    data_date: str


@dataclasses.dataclass
class Context:
    rocm: ChosenVersion | None
    pytorch: ChosenVersion | None
    os: Os | None
    targets_origin: TargetsOrigin | None
    config: str | None
    gfxctl: Gfxctl


def _describe(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (types.UnionType, typing.Union):
        return {"anyOf": [_describe(each, definitions) for each in arguments]}
    if origin is tuple:
        return {"type": "array", "items": _describe(arguments[0], definitions)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _describe(arguments[1], definitions)}
    if not dataclasses.is_dataclass(hint):
        return {"type": _SCALARS[hint]}
    name = hint.__name__
    if name not in definitions:
        hints = typing.get_type_hints(hint)
        keys = {json_key(f): _describe(hints[f.name], definitions) for f in json_fields(hint)}
        definitions[name] = {"type": "object", "properties": keys, "required": list(keys)}
    if _CLASSES.setdefault(name, hint) is not hint:
        raise TypeError(f"two report classes are called {name}")
    return {"$ref": f"#/$defs/{name}"}


def _result(command: str) -> Any:
    """Any of the reports that the command's module defines, or None."""
    module = importlib.import_module(module_of(command, "reports"))
    classes = (each for each in vars(module).values() if isinstance(each, type))
    own = (each for each in classes if each.__module__.startswith(module.__name__))
    return functools.reduce(operator.or_, [each for each in own if issubclass(each, Report)]) | None


def schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    keys = {
        "schema": {"const": SCHEMA},
        "command": {"enum": [*COMMANDS, None]},
        "context": _describe(Context, definitions),
        "result": {"type": ["object", "null"]},
        "warnings": _describe(tuple[Notice, ...], definitions),
        "error": _describe(Notice | None, definitions),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gfxctl --json",
        "description": "Later releases may add keys; they remove and rename none.",
        "type": "object",
        "properties": keys,
        "required": list(keys),
        "allOf": [
            {
                "if": {"properties": {"command": {"const": command}}},
                "then": {"properties": {"result": _describe(_result(command), definitions)}},
            }
            for command in COMMANDS
        ],
        "$defs": definitions,
    }


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=1) + "\n", encoding="utf-8")
