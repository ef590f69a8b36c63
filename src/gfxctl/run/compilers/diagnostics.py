"""The errors in what clang prints, and the lines of those for which it prints none."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

SourceLine = tuple[str, int]  # a real path, and a line's number

_DIAGNOSTIC = re.compile(
    r"(?:(?P<path>.+?):(?P<line>\d+):(?:\d+:)? |(?P<driver>[^\s:]+): )?"
    r"(?P<level>error|fatal error|warning|note|remark): (?P<text>.*)"
)
_INCLUDED = re.compile(r"In file included from (.+):(\d+):")
_CRASH = re.compile(r"(?m)^\d+\.\s+Running pass '([^']+)' on function")
_FROM_THE_BACK_END = re.compile(
    r"error in backend|Illegal instruction detected|local memory \(|.*not supported on subtarget"
    r"|could(?:n't| not) allocate .* for constraint"
)
_NAMES_THE_TARGET = re.compile(r"target feature|__builtin_amdgcn_|__AMDGCN_")
_CANNOT_SELECT = re.compile(r"Cannot select: intrinsic %([\w.]+)")
_DPP_CONTROL = re.compile(r"Invalid dpp_ctrl value.*\n.*_dpp .*?(\d+), \d+, \d+, \d+, implicit")
_NODE = re.compile(r"(?m)^!(\d+) = (?:distinct )?!DI\w+\((.*)\)$")
_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|!?(\w+))')


class ClangError(NamedTuple):
    text: str
    lines: tuple[SourceLine, ...] = ()  # its own, and then those in the macros that it came from
    context: tuple[SourceLine, ...] = ()  # the calls and includes that lead there, nearest first
    in_back_end: bool = False
    call: str | None = None  # a pattern for the call in LLVM's IR, if clang names no line

    @property
    def is_about_the_target(self) -> bool:
        """Whether no missing flag or header could be its cause."""
        return self.in_back_end or _NAMES_THE_TARGET.search(self.text) is not None


def errors(output: str, folder: str) -> list[ClangError]:
    """`folder` is where clang ran, with -fno-caret-diagnostics."""
    found: list[ClangError] = []
    includers: list[SourceLine] = []
    is_open = False  # whether notes belong to the last error
    for text in output.splitlines():
        if included := _INCLUDED.fullmatch(text):
            includers.insert(0, _line(folder, included[1], included[2]))
        elif match := _DIAGNOSTIC.fullmatch(text):
            is_real = match["path"] and not match["path"].startswith("<")
            own = (_line(folder, match["path"], match["line"]),) if is_real else ()
            if match["level"] != "note":
                # The driver's last word on a compile that failed says nothing new.
                is_sequel = found and (match["driver"] or "too many errors" in text)
                if is_open := bool("error" in match["level"] and not is_sequel):
                    found.append(_error(match, output)._replace(lines=own, context=(*includers,)))
            elif is_open:
                found[-1] = _with_note(found[-1], match["text"], own)
            includers = []
    if (crash := _CRASH.search(output)) and not any(each.in_back_end for each in found):
        return [ClangError(f"the back end crashed in its pass '{crash[1]}'", in_back_end=True)]
    return found


def _line(folder: str, path: str, number: str) -> SourceLine:
    return os.path.realpath(os.path.join(folder, path)), int(number)  # noqa: PTH118


def _error(match: re.Match[str], output: str) -> ClangError:
    text, call = match["text"], None
    if intrinsic := _CANNOT_SELECT.search(text):
        call = rf"@{re.escape(intrinsic[1])}(?:\.(?:v\d+)?(?:[ifp]\d+|bf16))*\("
    elif "dpp_ctrl" in text and (control := _DPP_CONTROL.search(output)):
        call = rf"@llvm\.amdgcn\.(?:update|mov)\.dpp.*, i32 {control[1]}, i32 \d+, i32 \d+, i1"
    in_back_end = match["path"] == "<inline asm>" or bool(_FROM_THE_BACK_END.match(text))
    return ClangError(text, in_back_end=in_back_end, call=call)


def _with_note(error: ClangError, text: str, own: tuple[SourceLine, ...]) -> ClangError:
    if text.startswith("expanded from macro"):
        return error._replace(lines=error.lines + own)
    if text.startswith("instantiated into assembly"):
        return error._replace(in_back_end=True)
    if text.startswith(("in instantiation of", "called by", "while substituting")):
        return error._replace(context=error.context + own)
    return error


def located(error: ClangError, ir: str, folder: str) -> list[ClangError]:
    """The error once for each call that causes it. `ir` was made with -gline-tables-only."""
    nodes = {
        number: {name: text or word for name, text, word in _FIELD.findall(fields)}
        for number, fields in _NODE.findall(ir)
    }

    def lines(number: str | None) -> Iterator[SourceLine]:
        while node := nodes.get(number or ""):
            file = nodes.get(nodes.get(node.get("scope", ""), {}).get("file", ""))
            if file and node.get("line", "0") != "0":
                path = os.path.join(file["directory"], file["filename"])  # noqa: PTH118
                yield _line(folder, _unescaped(path), node["line"])
            number = node.get("inlinedAt")

    calls = re.findall(rf"{error.call}.*!dbg !(\d+)", ir)
    chains = {chain[0]: chain for call in calls if (chain := tuple(lines(call)))}
    return [error._replace(lines=each[:1], context=each[1:]) for each in chains.values()] or [error]


def _unescaped(name: str) -> str:
    """LLVM writes a backslash twice, and any byte that is not plain ASCII in hexadecimal."""
    escape = re.compile(rb"\\([0-9A-F]{2})|\\(\\)")
    return os.fsdecode(escape.sub(lambda m: m[2] or bytes([int(m[1], 16)]), name.encode()))
