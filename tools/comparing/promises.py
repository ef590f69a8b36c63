"""What a release promised: each check yields a sentence for everything that no longer works."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from tools.comparing import calls
from tools.comparing.differences import ABSENT, changes, document
from tools.comparing.side import Side, ask_both

_ANSWERED = (0, 1, 3)
_WORDING = re.compile(r"\.(reason|message|hint|sources|differences|hardware)$")


def broken(old: Side, new: Side, folder: Path) -> Iterator[str]:
    for check in (_flags, _names, _schema, _calls, _macros, _configs):
        yield from check(old, new)
    yield from _snapshots(old, new, folder)


def _flags(old: Side, new: Side) -> Iterator[str]:
    commands = re.findall(r"^  (\S+)", old.ask("--help").out.partition("Commands:")[2], re.M)
    for command in ("", *commands):
        options = old.ask(f"{command} --help").out.partition("Options:")[2]
        spellings = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)( \S)?", options, re.M)
        if not spellings:
            yield f"No flag was found in the released `{command} --help`."
        for names, takes_value in spellings:
            for flag in names.split(", "):
                # The parser refuses an unknown flag, or a missing value, before it gets to --help.
                line = f"{command} --help {flag}{'=1' if takes_value else ''}"
                if (answer := new.ask(line)).code != 0:
                    yield f"`{line.strip()}` is refused: {answer.err.strip()}"


def _names(old: Side, new: Side) -> Iterator[str]:
    def listed(kind: str) -> list[Any]:
        return old.ask(f"list {kind} --json").result[kind]

    lines = [f"support gfx942 --for {each['name']}" for each in listed("components")]
    for each in (*listed("groups"), *listed("targets")):
        for name in (each["name"], *each.get("products", ())):
            lines.append(f"check '{name}' --for wave32 --sysroot desktop")
    for line in lines:
        if (answer := new.ask(line)).code not in _ANSWERED and old.ask(line).code in _ANSWERED:
            yield f"`{line}` is refused: {answer.err.strip()}"


def _schema(old: Side, new: Side) -> Iterator[str]:
    before, after = (
        set(_keys(json.loads((side.source / "gfxctl/schema.json").read_text())))
        for side in (old, new)
    )
    return (f"The JSON schema has lost {key}." for key in sorted(before - after))


def _keys(schema: dict[str, Any]) -> Iterator[str]:
    """Every path to a key, and every type and value that it may have, and the keys after it."""

    def walk(node: dict[str, Any], path: str, within: tuple[str, ...]) -> Iterator[str]:
        if (reference := node.get("$ref")) and reference not in within:
            yield from walk(schema["$defs"][reference.split("/")[-1]], path, (*within, reference))
        if isinstance(node.get("type"), str) and node["type"] != "null":
            yield f"{path} as {node['type']}"
        if "enum" in node:
            yield from (f"{path} as string", *(f"{path} = {value}" for value in node["enum"]))
        properties = node.get("properties", {})
        yield from (f"{path}.{key} before {later}" for key, later in combinations(properties, 2))
        for key, child in properties.items():
            yield f"{path}.{key}"
            yield from walk(child, f"{path}.{key}", within)
        if "items" in node:
            yield from walk(node["items"], f"{path}[]", within)
        if "then" in node:
            yield from walk(node["then"], node["if"]["properties"]["command"]["const"], within)
        for child in (*node.get("anyOf", ()), *node.get("allOf", ())):
            yield from walk(child, path, within)

    return walk(schema, "", ())


def _calls(old: Side, new: Side) -> Iterator[str]:
    for line in (*calls.COMMANDS, *calls.API):
        before, after = old.ask(line), new.ask(line)  # in turn, as both would `init` one file
        if before.code in _ANSWERED and after.code not in _ANSWERED:
            yield f"`{line}` now exits {after.code}: {after.err.strip()}"
            continue
        for path, _, now in changes(document(before), document(after)):
            if now == ABSENT and not path.endswith("]") and ".variables." not in path:
                yield f"`{line}` has lost the key {path}."
    for line in calls.EXACT:
        before, after = ask_both(old, new, line)
        if before[:2] != after[:2]:
            yield f"`{line}` printed {before.out!r}, and now {after.out!r} with exit {after.code}."


def _macros(old: Side, new: Side) -> Iterator[str]:
    before, after = (
        set(re.findall(r"\b(?:GFXCTL|gfxctl)_\w*[^\W_]\b", answer.out))
        for answer in ask_both(old, new, "header")
    )
    return (f"The header has lost {name}." for name in sorted(before - after))


def _configs(old: Side, new: Side) -> Iterator[str]:
    for line in calls.CONFIGURED:
        yield from _same_values(old, new, line)


def _snapshots(old: Side, new: Side, folder: Path) -> Iterator[str]:
    for name, line in calls.SNAPSHOTS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(old.ask(line).out)
        yield from _same_values(old, new, f"detect --from {name} --json")


def _same_values(old: Side, new: Side, line: str) -> Iterator[str]:
    """The result may gain keys and change its wording, and nothing else."""
    before, after = ask_both(old, new, line)
    if before.code not in _ANSWERED or before.code != after.code:
        yield f"`{line}` exited {before.code}, and now {after.code}: {after.err.strip()}"
        return
    for path, was, now in changes(before.result, after.result):
        gained = isinstance(was, list) and isinstance(now, list) and path.endswith(".features")
        if was != ABSENT and not _WORDING.search(path) and not (gained and set(was) <= set(now)):
            yield f"`{line}` gave {was!r} for {path}, and now {now!r}."
