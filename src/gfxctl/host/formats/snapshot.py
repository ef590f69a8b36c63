"""Snapshots: what `gfxctl detect --json` printed, here or on another machine."""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Any, get_args

from gfxctl.errors import InputError, Notice
from gfxctl.host.gpus.pci import is_too_old
from gfxctl.host.machine import Gpu, GpuState, HostOs, Machine, distinct
from gfxctl.target import is_processor
from gfxctl.version import parse_version
from gfxctl.wording import quoted

FORMAT = 1  # the `schema` that this release writes and reads

_KINDS = {"str | None": str, "int | None": int, "bool | None": bool}
_GPU_KINDS = {field.name: _KINDS.get(str(field.type), str) for field in fields(Gpu)}
_RECOMPUTED = ("unknown-target",)  # it depends on the reader's data, not on the machine


class BrokenSnapshotError(Exception):
    """Its text completes the sentence "<the snapshot> ..."."""


def parse_snapshot(document: dict[str, Any]) -> tuple[list[Machine], bool]:
    """Its machines, and whether it had all that it was asked to read. Keys may be added later."""
    if _get(document, "schema", int) != FORMAT:
        raise BrokenSnapshotError(
            f"has format version {quoted(str(document['schema']))}, and this gfxctl reads {FORMAT}"
        )
    if document.get("command") != "detect":
        raise BrokenSnapshotError(f"is from {quoted(str(document.get('command')))}, not `detect`")
    result = _get(document, "result", dict)
    if result is None:
        said = _get(_get(document, "error", dict) or {}, "message", str)
        raise BrokenSnapshotError(f"has no result{f': {quoted(said, 200)}' if said else ''}")
    if nodes := _objects(result, "nodes"):
        machines = [_machine(node, ()) for node in nodes]
        accounted = result.get("complete", True) or not all(each.complete for each in machines)
        return machines, bool(accounted)
    warnings = (
        Notice(_get(each, "code", str), _get(each, "message", str), _get(each, "hint", str))
        for each in _objects(document, "warnings")
    )
    kept = tuple(w for w in warnings if w.code and w.message and w.code not in _RECOMPUTED)
    return [_machine(result, kept)], True


def _machine(result: dict[str, Any], warnings: tuple[Notice, ...]) -> Machine:
    if _get(result, "gpus", list) is None:
        raise BrokenSnapshotError("has no list of GPUs")
    gpus = tuple(map(_gpu, _objects(result, "gpus")))
    if _get(result, "targets", list) not in (None, list(distinct(gpu.target for gpu in gpus))):
        raise BrokenSnapshotError("has `targets` that are not those of its GPUs")
    complete = _get(result, "complete", bool)
    rocm = _get(result, "rocm_version", str)
    try:
        rocm = None if rocm is None else str(parse_version(rocm))
    except InputError:
        raise BrokenSnapshotError(f"has the malformed ROCm version {quoted(rocm)}") from None
    named = all(gpu.target or gpu.state == "no-driver" or is_too_old(gpu) for gpu in gpus)
    return Machine(
        source=_get(result, "source", str) or "none",
        gpus=gpus,
        rocm_version=rocm,
        warnings=warnings,
        complete=all(gpu.target for gpu in gpus) if complete is None else complete and named,
        rocm_path=_get(result, "rocm_path", str),
        hostname=_get(result, "hostname", str),
        name=_get(result, "name", str),
        os=system if (system := _get(result, "os", str)) in get_args(HostOs) else None,
        kernel_version=_get(result, "kernel_version", str),
        driver_version=_get(result, "driver_version", str),
        pytorch_version=_get(result, "pytorch_version", str),
    )


def _gpu(entry: dict[str, Any]) -> Gpu:
    values = {key: value for key, value in entry.items() if key in _GPU_KINDS and value is not None}
    for key, value in values.items():
        out_of_range = isinstance(value, int) and not 0 <= value < 1 << 64
        if out_of_range or type(value) is not _GPU_KINDS[key]:
            raise _wrong(key, value)
    for key in ("target", "effective_target"):
        if key in values and not is_processor(values[key]):
            raise _wrong(key, values[key])
    if values.get("state", "ready") not in get_args(GpuState):
        raise _wrong("state", values["state"])
    return Gpu(**values)


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items: list[Any] = _get(parent, key, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise _wrong(key, items)
    return items


def _get(parent: dict[str, Any], key: str, kind: type) -> Any:
    value = parent.get(key)
    if value is not None and type(value) is not kind:
        raise _wrong(key, value)
    return value


def _wrong(key: str, value: object) -> BrokenSnapshotError:
    return BrokenSnapshotError(f"has {json.dumps(value)[:40]} for `{key}`, which it cannot be")
