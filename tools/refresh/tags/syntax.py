"""Lists out of CMake and Python files. Nothing is run, so only literal lists are understood."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gfxctl.target import is_processor, processor_of
from tools.refresh.tags.repository import File

# https://cmake.org/cmake/help/latest/manual/cmake-language.7.html#syntax
_TOKEN = re.compile(
    r"""(?P<comment>\#\[(?P<a>=*)\[.*?\](?P=a)\]|\#[^\n]*)
    |\[(?P<b>=*)\[(?P<bracket>.*?)\](?P=b)\]
    |"(?P<quoted>(?:[^"\\]|\\.)*)"
    |(?P<paren>[()])
    |(?P<word>(?:[^\s()\#"\\]|\\.)+)
    |(?P<stray>\S)""",
    re.DOTALL | re.VERBOSE,
)
C_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BLOCKS = ("if", "foreach", "while", "function", "macro")


class Command(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    is_conditional: bool  # inside a branch, a loop or a definition


def cmake_commands(file: File) -> list[Command]:
    commands: list[Command] = []
    words: list[str] = []
    parens = blocks = 0
    for token in _TOKEN.finditer(file.text):
        kind, text = token.lastgroup, token[token.lastgroup or 0]
        if kind == "comment":
            continue
        if kind != "paren":
            words.append(text)
        else:
            parens += 1 if text == "(" else -1
        if kind == "stray" or parens < 0 or (parens and not words):
            line = file.text.count("\n", 0, token.start()) + 1
            raise file.unrecognised(f"is not valid CMake at line {line}")
        if kind == "paren" and not parens:
            name, *arguments = words
            name, words = name.lower(), []
            blocks -= name.startswith("end") and name[3:] in _BLOCKS
            commands.append(Command(name, tuple(arguments), blocks > 0))
            blocks += name in _BLOCKS
    if words:
        raise file.unrecognised("ends in the middle of a command")
    return commands


def cmake_changes(commands: Iterable[Command], variable: str) -> list[Command]:
    """The commands that set or edit a variable."""
    reads = ("LENGTH", "GET", "JOIN", "SUBLIST", "FIND")
    return [
        each
        for each in commands
        if (each.name == "set" and each.arguments[:1] == (variable,))
        or (
            each.name in ("list", "string")
            and each.arguments[1:2] == (variable,)
            and each.arguments[0] not in reads
        )
    ]


def cmake_list(file: File, variable: str) -> list[str]:
    """The items of a variable that the file sets once and never edits."""
    changes = cmake_changes(cmake_commands(file), variable)
    if [each.name for each in changes] != ["set"]:
        raise file.unrecognised(f"does not set {variable} exactly once")
    values = changes[0].arguments[1:]
    if "CACHE" in values:
        values = values[: values.index("CACHE")]
    return [item for value in values for item in value.split(";") if item]


def cmake_processors(file: File, variables: Sequence[str]) -> set[str]:
    """Every processor that the file writes into one of the variables, in any branch."""
    values: list[str] = []
    for name, arguments, _ in cmake_commands(file):
        if name == "list" and arguments[:1] == ("APPEND",):
            arguments = arguments[1:]
        elif name == "list" and arguments[:1] in (("REMOVE_ITEM",), ("FILTER",)):
            if arguments[1] in variables:
                raise file.unrecognised(f"takes targets out of {arguments[1]}")
        elif name not in ("set", "rocm_check_target_ids"):
            continue
        if arguments and arguments[0] in variables:
            values += takewhile(lambda each: each != "CACHE", arguments[1:])
    items = {item for value in values for item in value.split(";")} - {"", "TARGETS"}
    literal = (processor_of(item) for item in items if not item.startswith("${"))
    return targets(file, " or ".join(variables), literal)


def _assigned(nodes: Iterable[ast.AST], variable: str) -> Iterator[ast.expr | None]:
    """Each value that the variable is given, and None for each edit of it."""

    def is_it(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == variable

    for node in nodes:
        match node:
            case ast.Assign() if any(map(is_it, node.targets)):
                yield node.value
            case ast.AnnAssign() if is_it(node.target):
                yield node.value
            case (
                ast.AugAssign(target=edited)
                | ast.Subscript(value=edited, ctx=ast.Store())
                | ast.Attribute(
                    edited, "append" | "extend" | "insert" | "add" | "update" | "remove"
                )
            ) if is_it(edited):
                yield None


def python_strings(file: File, variable: str) -> list[str] | dict[object, str]:
    """A list or dictionary of strings that the file assigns once, in any scope, and never edits."""
    try:
        nodes = list(ast.walk(ast.parse(file.text)))
    except (SyntaxError, ValueError) as error:
        raise file.unrecognised(f"is not valid Python ({error})") from None
    values = list(_assigned(nodes, variable))
    if len(values) != 1 or values[0] is None:
        raise file.unrecognised(f"does not set {variable} exactly once")
    try:
        value = ast.literal_eval(values[0])
    except (ValueError, TypeError):
        value = None
    items = value.values() if isinstance(value, dict) else value
    if not isinstance(value, list | tuple | set | dict) or not all(
        isinstance(item, str) for item in items
    ):
        raise file.unrecognised(f"does not give {variable} as literal strings")
    return value if isinstance(value, dict) else list(value)


def python_targets(file: File, variable: str) -> set[str]:
    """The targets among such strings, which may also hold "native"."""
    value = python_strings(file, variable)
    names = set(value.values() if isinstance(value, dict) else value)
    return targets(file, variable, names - {"native"})


def targets(file: File, what: str, names: Iterable[str]) -> set[str]:
    """`names`, which must be some bare target names."""
    found = set(names)
    if not found:
        raise file.unrecognised(f"names no target in {what}")
    if odd := sorted(name for name in found if not is_processor(name)):
        raise file.unrecognised(f"has {odd[0]!r} in {what}, which is not a target")
    return found
