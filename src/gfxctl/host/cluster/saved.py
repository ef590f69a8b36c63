"""Machines from saved files, folders and streams: what --from names."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gfxctl.archive_formats import archive_format
from gfxctl.errors import InputError, Notice
from gfxctl.folders import FolderWalk
from gfxctl.host.fleet import Fleet
from gfxctl.host.formats.recognise import read_text
from gfxctl.host.formats.stream import is_task, split_stream
from gfxctl.host.machine import Machine
from gfxctl.pasted import decoded
from gfxctl.wording import quoted, some

MAX_BYTES = 512 << 20  # of one file or stream
_CHUNK = 1 << 20
_CONTROLS = bytes([*range(1, 9), *range(14, 27), *range(28, 32)])
_HINT = (
    "--from takes what `gfxctl detect --json`, rocminfo, hipInfo, amd-smi, rocm-smi, clinfo, lspci "
    "or PyTorch's collect_env prints, or a target on each line. In a stream from many nodes, lines "
    "need labels, as `srun -l` adds."
)


def read_saved(paths: Sequence[str]) -> Fleet:
    """Read files, folders and "-" (stdin). It is an error if none holds a machine."""
    machines: list[Machine] = []
    broken: list[str] = []
    for name, file in _files(paths):
        try:
            text = _text(file)
        except OSError as error:
            broken.append(f"{_title(name)} cannot be read: {error.strerror or error}.")
            continue
        texts, lost = split_stream(text)
        del text
        broken += (f"{_title(name)} tells of a lost node: {quoted(line, 200)}." for line in lost)
        labels = sorted(texts, key=natural_order)
        has_tasks = any(map(is_task, labels))
        for label in labels:
            # A prompt, a banner or a CI's own lines may stand among the nodes', and are no node.
            is_node = len(labels) == 1 or (is_task(label) if has_tasks else bool(label))
            found, problems = read_text(texts.pop(label), is_node)
            node = f"task {label}" if is_task(label) else label
            title = f"{node} in {_title(name)}" if label else _title(name)
            broken += _numbered(title, problems)
            machines += _named(found, label, node or name)
    if not machines:
        broken = broken or ["No machine's output was found."]
        others = f" Nor can {len(broken) - 1} more be used." if broken[1:] else ""
        raise InputError("bad-input", broken[0] + others, _HINT)
    notices = tuple(Notice("broken-input", each) for each in broken)
    return Fleet(_share_warnings(machines), is_saved=True, broken=notices)


def natural_order(name: str) -> list[str]:
    """A sort key that puts node2 before node10."""
    return [part.rjust(20) if part.isdecimal() else part for part in re.split("([0-9]+)", name)]


def _title(name: str) -> str:
    return name if name == "stdin" else quoted(name, 300)


def _files(paths: Sequence[str]) -> Iterator[tuple[str, Path | None]]:
    """Each file once, with its name for messages; None stands for stdin."""
    found: dict[str, tuple[str, Path | None]] = {}
    for given in paths:
        if given == "-":
            found[given] = ("stdin", None)
            continue
        if not os.path.exists(given):  # noqa: PTH110 - Path.exists raises on a denied parent
            raise InputError("no-such-file", f"There is no file {quoted(given, 300)}.", _HINT)
        path = Path(given)
        for file in _folder(path) if path.is_dir() else [path]:
            found.setdefault(str(file.absolute()), (str(file), file))
    return iter(found.values())


def _folder(folder: Path) -> list[Path]:
    if any(os.path.exists(folder / name) for name in ("sys/class", "sys/bus")):  # noqa: PTH110
        message = f"{quoted(str(folder), 300)} is a machine's root, not a folder of saved output."
        raise InputError("bad-input", message, "Give it to --sysroot.")

    files = []
    for entry in FolderWalk(folder, lambda _, __, names: [n for n in names if n.startswith(".")]):
        if entry.kind == "unlisted":
            message = f"Cannot list {quoted(str(entry.path), 300)}: {entry.error.strerror}."
            raise InputError("bad-input", message, "Check its permissions.")
        files.append(entry.path)
    # A pipe or a device would hang us; a dangling link is a lost snapshot, and gets named.
    files = [file for file in files if os.path.isfile(file) or not os.path.exists(file)]  # noqa: PTH110, PTH113
    if not files:
        raise InputError("bad-input", f"The folder {quoted(str(folder), 300)} is empty.", _HINT)
    return sorted(files, key=lambda file: natural_order(str(file)))


def _text(file: Path | None) -> str:
    too_large = OSError(f"it is larger than {MAX_BYTES >> 20} MiB")
    data = bytearray()
    with open(0, "rb", closefd=False) if file is None else file.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size > MAX_BYTES:
            raise too_large
        while chunk := stream.read(_CHUNK):
            data += chunk
            _refuse_binary(bytes(data[:512]), chunk)
            if len(data) > MAX_BYTES:
                raise too_large
    return decoded(data)


def _refuse_binary(head: bytes, chunk: bytes) -> None:
    """A tenth of random bytes are control characters that no tool prints. UTF-16 has them too."""
    if packed := archive_format(head):
        way = f"; pipe it through {packed.pipe}" if packed.pipe else ""
        raise OSError(f"it is {packed.title}{way}")
    controls = len(chunk) - len(chunk.translate(None, _CONTROLS))
    if controls > 16 + len(chunk) // 20 and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise OSError("it is not text")


def _numbered(title: str, problems: list[str]) -> list[str]:
    if len(problems) == 1:
        return [f"{title} {problems[0]}."]
    return [f"{title} (fault {n}) {problem}." for n, problem in enumerate(problems, 1)]


def _named(machines: list[Machine], label: str, fallback: str) -> Iterator[Machine]:
    """pdsh's label is the name that the admin knows; srun's is only a task number."""
    host = "" if is_task(label) else label
    for number, machine in enumerate(machines, 1):
        place = f"{fallback}#{number}" if machines[1:2] else fallback
        yield replace(machine, name=machine.name or host or machine.hostname or place)


def _share_warnings(machines: list[Machine]) -> tuple[Machine, ...]:
    """Name the machines in their warnings; those with the same warning share one."""
    if len(machines) == 1:
        return tuple(machines)
    owners: dict[Notice, list[str]] = {}
    for machine in machines:
        for notice in machine.warnings:
            owners.setdefault(notice, []).append(machine.name or "")
    shared = {
        notice: replace(notice, message=f"{some(names, 3)}: {notice.message}")
        for notice, names in owners.items()
    }
    return tuple(
        replace(machine, warnings=tuple(shared[notice] for notice in machine.warnings))
        for machine in machines
    )
