"""Tell what one machine's saved text is, read it, and account for what is left over.

Each line is read, or ignored because no tool that lists GPUs prints it, or not understood. The last
is a problem, which makes the answer "cannot tell".
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from gfxctl.data import chips
from gfxctl.errors import Notice
from gfxctl.host.formats import amd_smi, rocm_smi
from gfxctl.host.formats.snapshot import BrokenSnapshotError, parse_snapshot
from gfxctl.host.formats.text import complaint, device_target, pieces
from gfxctl.host.formats.views import machines_in
from gfxctl.host.machine import Machine
from gfxctl.wording import quoted, some

# Where reading starts afresh, so that a broken snapshot does not take the next with it.
_SNAPSHOT_START = re.compile(r'\{\s*"(?:schema|command)"')
# An object, or a list of them, that starts a line. A prompt such as [me@host ~]$ is neither.
_JSON_START = re.compile(r"(?m)^[ \t]*(?=\{|\[\s*\{)")
_GPU_KEY = re.compile(
    r'"(?:gpus|gpu_data|asic|bdf|card[0-9]+|hip_index|effective_target|render_node|rocm_path'
    r'|targets_origin|target_graphics_version|GFX Version|Card Model)\\?":'
)
_STUMP = re.compile(r'\{\s{0,9}(?:"s?c?h?e?m?a?"?)?\s{0,9}\Z')  # of a snapshot that was cut at once
_STDERR_LINE = re.compile(r"\n[A-Za-z].*")
_DECODER = json.JSONDecoder()
_MENTION = re.compile(r"gfx[0-9a-f]{3,4}\b|1002:[0-9a-f]{4}\]")
# How the tools lead up to a GPU's target.
_TOOLS_WORDS = re.compile(
    r"(?:Name:?(?:\s+amdgcn-amd-amdhsa--)?|VERSION:|GFX Version:|configuration *:.*\(|ATI\].*\[)$"
)


def read_text(text: str, is_node: bool = True) -> tuple[list[Machine], list[str]]:
    """The machines in a text, and what is wrong with it: each completes "<the input> ...".

    The text of a node must hold a machine.
    """
    machines, problems, rest = _read_machines(text)
    if not problems:
        problem, ignored = _left_over(rest, machines)
        problems += filter(None, [problem])
        if ignored and machines:
            machines[0] = replace(machines[0], warnings=(*machines[0].warnings, ignored))
    if is_node and not machines and not problems:
        problems.append(_why_nothing(text))
    return machines, problems


def _read_machines(text: str) -> tuple[list[Machine], list[str], str]:
    """The machines, the faults in the JSON, and the text without the JSON that was read."""
    machines: list[Machine] = []
    problems: list[str] = []
    described: list[Machine] = []  # by the JSON of amd-smi or rocm-smi
    around: list[str] = []
    for piece in pieces(text, _SNAPSHOT_START):
        try:
            for document in _documents(_without_stderr(piece), around):
                if isinstance(document, dict) and "schema" in document:
                    found, whole = parse_snapshot(document)
                    machines += found
                    if not whole:
                        problems.append("was saved from snapshots of which some were broken")
                elif smi := amd_smi.parse_document(document) or rocm_smi.parse_document(document):
                    described.append(smi)
                else:
                    around.append(f"\n{json.dumps(document)}\n")
        except BrokenSnapshotError as error:
            problems.append(str(error))
    rest = "".join(around)
    if described or rest.strip():
        machines += machines_in(rest, described)
    return machines, problems, rest


def _without_stderr(text: str) -> str:
    """Drop the lines of stderr that `2>&1` let into a snapshot, which ends at a lone brace."""
    if not _SNAPSHOT_START.match(text):
        return text
    body, end, rest = f"{text}\n".partition("\n}\n")
    if not end or not _STDERR_LINE.search(body):
        return text
    return _STDERR_LINE.sub("", body) + end + rest + "".join(_STDERR_LINE.findall(body))


def _documents(text: str, around: list[str]) -> Iterator[object]:
    """The JSON documents in a text. What lies between them is added to `around`.

    Braces in a log are someone else's, unless a snapshot starts there or a GPU's keys follow.
    """
    position, key = 0, -1
    while start := _JSON_START.search(text, position):
        if key < position and not _SNAPSHOT_START.match(text, start.end()):
            found = _GPU_KEY.search(text, position) or _STUMP.search(text, position)
            if found is None:
                break
            key = found.start()
        around.append(text[position : start.start()])
        try:
            document, position = _decoded(text, start.end())
        except BrokenSnapshotError:
            around.append(text[start.start() :])
            raise
        yield document
    around.append(text[position:])


def _decoded(text: str, start: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise BrokenSnapshotError("is JSON that was cut short") from None
        line = text[max(0, error.pos - 40) : error.pos + 40].strip()
        raise BrokenSnapshotError(f"is broken JSON near {quoted(line)}") from None
    except (RecursionError, ValueError):
        raise BrokenSnapshotError("is JSON with too deep a nesting or too long a number") from None


def _left_over(text: str, machines: list[Machine]) -> tuple[str | None, Notice | None]:
    """What was not understood, and the targets that were ignored because no tool printed them."""
    if "\0" in text:
        return "has NUL characters, as a damaged file has, or one with UTF-16 added to it", None
    if key := _GPU_KEY.search(text):
        return f"has JSON about GPUs that is not whole: {_line(text, key)}", None
    known = {target for machine in machines for target in machine.targets}
    ignored: dict[str, None] = {}
    for match in _MENTION.finditer(text):
        name = match[0] if match[0][0] == "g" else chips.target_of(f"0x{match[0][5:9]}")
        if name is None or name in known or (name not in ignored and not device_target(name)):
            continue
        if _is_listed(text, match):
            return f"names {name} in a line that was not understood: {_line(text, match)}", None
        ignored[name] = None
    if not ignored:
        return None, None
    message = f"The text also mentions {some(list(ignored))}, but not as a tool lists a GPU."
    return None, Notice("ignored-text", message, "If the machine has that GPU, name it as well.")


def _is_listed(text: str, match: re.Match[str]) -> bool:
    """Whether the target stands as a tool would print it: after its label, or alone on a line."""
    start = match.start()
    if '{"log":' in text[max(0, start - 200) : start].rpartition("\n")[2]:  # Docker's own log files
        return True
    if start and text[start - 1] not in " \t\n-([":
        return False
    if before := text[max(0, start - 200) : start].rpartition("\n")[2].strip():
        return _TOOLS_WORDS.search(before) is not None
    return text[match.end() : match.end() + 1] in ":\n"


def _line(text: str, match: re.Match[str]) -> str:
    before = text[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]
    return quoted((before + text[match.start() : match.end() + 40].partition("\n")[0]).strip(), 120)


def _why_nothing(text: str) -> str:
    if not text.strip():
        return "is empty"
    if start := _JSON_START.match(text):
        try:
            _decoded(text, start.end())
        except BrokenSnapshotError as error:
            return str(error)
        return "is JSON, but from neither gfxctl nor amd-smi nor rocm-smi"
    return f"is nothing that gfxctl reads: {quoted(complaint(text), 120)}"
