"""The one JSON object that `--json` prints. schema.json describes it."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from gfxctl import __version__
from gfxctl.data.rows import data_date
from gfxctl.errors import Notice
from gfxctl.run.context import Context
from gfxctl.run.versions import Choice

SCHEMA = 1


def json_key(field: dataclasses.Field[Any]) -> str:
    """Its name, unless its metadata has a `key`. `from_` stands for `from`, a reserved word."""
    return str(field.metadata.get("key", field.name.removesuffix("_")))


def json_fields(value: Any) -> list[dataclasses.Field[Any]]:
    """A dataclass's fields, less those marked `metadata={"json": False}`.

    Keys must keep their order. Where a base class would upset it, FIRST_KEYS names the first ones.
    """
    fields = {json_key(each): each for each in dataclasses.fields(value)}
    first = [fields.pop(key) for key in getattr(value, "FIRST_KEYS", ())]
    return [each for each in (*first, *fields.values()) if each.metadata.get("json", True)]


def envelope(
    command: str | None,
    context: Context,
    result: object,
    error: Notice | None,
) -> str:
    document = {
        "schema": SCHEMA,
        "command": command,
        "context": {
            "rocm": _choice(context.rocm),
            "pytorch": _choice(context.pytorch),
            "os": context.os.name if context.os else None,
            "targets_origin": context.targets_origin,
            "config": str(context.config) if context.config else None,
            "gfxctl": {"version": __version__, "data_date": data_date()},
        },
        "result": result,
        "warnings": context.warnings,
        "error": error,
    }
    return json.dumps(document, default=_object, indent=2) + "\n"


def _choice(choice: Choice | None) -> dict[str, str] | None:
    return {"version": str(choice.version), "origin": choice.origin} if choice else None


def _object(value: object) -> dict[str, object]:
    return {json_key(field): getattr(value, field.name) for field in json_fields(value)}
