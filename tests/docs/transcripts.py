"""Runs the `console` blocks of a page as its reader would, and compares what they show.

A line that starts with `$ ` is a command, and the lines under it are its stdout and stderr on a
terminal of 80 columns. A line of `...` stands for one or more lines, and `...` at the end of a
line for the rest of that line. A command must exit 0, unless the next one is `echo $?`.
"""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass

from markdown_it import MarkdownIt

SHOW_STATUS = "echo $?"
# After each command, print its status between two record separators, and leave `$?` as it was.
_REPORT_STATUS = "_status=$?; printf '\\036%s\\036' $_status; (exit $_status)"
# A plain terminal gets neither colours nor progress lines.
_TERMINAL = {"TERM": "dumb", "TTY_COMPATIBLE": "0", "COLUMNS": "80"}
# What changes with a release or with the calendar, and is left out on both sides.
_VARYING = re.compile(
    r"(?<=The data is from )[\d-]{10}"
    r'|(?<="gfxctl": \{\n)\s+"version": "[^"]+",\s+"data_date": "[^"]+"'
    r"|(?<=gfxctl )\d+\.\d+\.\d+\S*"
    r"|^warning: gfxctl's data is \d+ days old.*\n(?:  \S.*\n)*",
    re.MULTILINE,
)


@dataclass
class Step:
    line: int
    command: str
    shown: str = ""


def code_blocks(text):
    """Every block of code, also one that is only indented or that stands in a list."""
    return [each for each in MarkdownIt().parse(text) if each.type in ("fence", "code_block")]


def steps_of(text):
    steps = []
    for block in code_blocks(text):
        if block.info != "console":
            continue
        first_line = block.map[0] + 2
        assert block.content.startswith("$ "), f"line {first_line} is not a command"
        for number, line in enumerate(block.content.splitlines(), first_line):
            if line.startswith("$ "):
                steps.append(Step(number, line[2:]))
            elif steps[-1].command.endswith("\\"):
                steps[-1].command += f"\n{line}"
            else:
                steps[-1].shown += f"{line}\n"
    return steps


def run(steps, folder):
    """The output and the exit status of each step. One shell runs them, so `cd` lasts."""
    script = "".join(f"{step.command}\n{_REPORT_STATUS}\n" for step in steps)
    screen, terminal = os.openpty()
    with subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, **_TERMINAL, "TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ):
        os.close(terminal)
        printed = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 65536):
                printed += chunk
        os.close(screen)
    *parts, rest = printed.decode().replace("\r\n", "\n").split("\x1e")
    results = list(zip(parts[::2], map(int, parts[1::2]), strict=True))
    assert len(results) == len(steps), f"the shell ended at line {steps[len(results)].line}: {rest}"
    return results


def matches(shown, printed):
    pattern = "".join(map(_line_pattern, _VARYING.sub("", shown).splitlines()))
    return re.fullmatch(pattern, _VARYING.sub("", printed)) is not None


def _line_pattern(line):
    if line.strip() == "...":
        return r"(?:.*\n)+?"
    if line.endswith("..."):
        return re.escape(line.removesuffix("...")) + r".+\n"
    return re.escape(line) + r"\n"


def faults(text, folder):
    """A message for each command of the page that does not do what the page shows."""
    steps = steps_of(text)
    assert steps, "the page has no command"
    following = [step.command for step in steps[1:]] + [None]
    found = []
    for step, (printed, status), after in zip(steps, run(steps, folder), following, strict=True):
        where = f"line {step.line}: `{step.command}`"
        if not matches(step.shown, printed):
            found.append(f"{where} printed\n{printed}\nbut the page shows\n{step.shown}")
        if status and after != SHOW_STATUS:
            found.append(f"{where} exited {status}, and no `{SHOW_STATUS}` shows that")
    return found
