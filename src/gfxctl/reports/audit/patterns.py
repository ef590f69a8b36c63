"""Patterns for files: those of --ignore, and the PATTERN=TARGETS of --require and --forbid."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from gfxctl.binary.model import DeviceCode
from gfxctl.errors import InputError
from gfxctl.wording import quoted

EVERY_FILE = ""  # the pattern of targets that are given without one


def fits(code: DeviceCode, pattern: str) -> bool:
    """Whether the pattern matches any run of whole parts of the file's name inside its input."""
    if "/" in pattern and fnmatchcase(code.path, pattern):  # as the report spells it
        return True
    name = code.name or posixpath.basename(code.input)
    return fnmatchcase(f"/{name}/", f"*/{pattern.strip('/')}/*")


def without_ignored(files: Iterable[DeviceCode], patterns: Sequence[str]) -> list[DeviceCode]:
    return [code for code in files if not any(fits(code, each) for each in patterns)]


def by_pattern(values: Iterable[str], option: str) -> dict[str, list[str]]:
    """The words of an option, under the pattern of the files that they are for."""
    words = defaultdict(list)
    for value in values:
        pattern, sign, targets = (part.strip() for part in value.rpartition("="))
        if sign and not (pattern and targets):
            hint = f"Write a pattern and its targets, as in {option} 'libck*.so=gfx942,gfx950'."
            raise InputError("usage", f"{option} {quoted(value)} lacks one side of its =.", hint)
        words[pattern].append(targets)
    return dict(words)


def shared_out(files: Sequence[DeviceCode], patterns: Iterable[str]) -> dict[str, list[DeviceCode]]:
    """The files that each pattern matches. EVERY_FILE gets those that no other does."""
    matched = {each: [code for code in files if fits(code, each)] for each in patterns}
    taken = {id(code) for group in matched.values() for code in group}
    return {EVERY_FILE: [code for code in files if id(code) not in taken], **matched}
