"""Options that typer takes without a word, although their values are not used."""

from collections.abc import Iterator, Sequence

import typer
from typer.core import TyperOption

from gfxctl.errors import Notice
from gfxctl.wording import quoted


def unused_options(context: typer.Context, arguments: Sequence[str]) -> Iterator[Notice]:
    """Of an option that takes one value, typer keeps the last."""
    single = {
        spelling: max(option.opts, key=len)
        for option in context.command.params
        if isinstance(option, TyperOption) and not option.is_flag
        if not option.multiple or option.name == "rocm"
        for spelling in option.opts
    }
    given: dict[str, list[str]] = {}
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        name, equals, value = word.partition("=")
        if name in single:
            given.setdefault(single[name], []).append(value if equals else next(words, ""))
    if "matrix" in map(str.lower, given.get("--format", [])[-1:]):  # it alone takes several
        given.pop("--rocm", None)
    for name, (*earlier, last) in given.items():
        if unused := [quoted(value) for value in dict.fromkeys(earlier) if value != last]:
            message = (
                f"{name} takes one value, so {quoted(last)} is used and {', '.join(unused)} is not."
            )
            yield Notice("unused-option", message, "Give it once.")
        if not last and name == "--sysroot":
            hint = "If it comes from a variable, check that the variable is set."
            yield Notice("unused-option", f"{name} is empty, so it is not used.", hint)
