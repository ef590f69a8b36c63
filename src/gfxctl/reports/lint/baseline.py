"""A baseline is the JSON of an earlier run. Its findings are known, wherever their lines move."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from gfxctl.errors import InputError
from gfxctl.lists.findings import ListFinding
from gfxctl.wording import quoted

KnownFindings = Counter[tuple[str, str, str]]  # by code, path and target

_HINT = "Make one with `gfxctl lint --json > FILE`."
_MAX_BYTES = 256 << 20


def read_baseline(path: Path) -> KnownFindings:
    name = quoted(str(path), 200)
    try:
        with path.open("rb") as file:
            findings = json.loads(file.read(_MAX_BYTES))["result"]["findings"]
        return Counter(
            (each["code"], place["path"], target)
            for each in findings
            for place in (each, *each.get("also", ()))
            for target in each["targets"]
        )
    except OSError as error:
        message = f"Cannot read the baseline {name}: {error.strerror}."
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = f"The baseline {name} is not the JSON that lint prints."
    raise InputError("bad-baseline", message, _HINT)


def without_known(findings: Iterable[ListFinding], known: KnownFindings) -> list[ListFinding]:
    """One more of a known kind in a file is new, and so is a known one with a further target."""
    left, fresh = known.copy(), []
    for each in findings:
        keys = [(each.code, each.path, target) for target in each.targets]
        if each.edit == "made" or not all(left[key] > 0 for key in keys):
            fresh.append(each)
        else:
            left.subtract(keys)
    return fresh
