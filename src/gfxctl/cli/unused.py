"""Options that typer takes without a word, although their values are not used."""

from collections.abc import Iterator, Sequence

from gfxctl.errors import Notice
from gfxctl.wording import quoted

# These take one value, and typer keeps the last.
SINGLE = (
    *("--rocm", "--pytorch", "--os", "--sysroot", "--config", "--compiler", "--python"),
    *("--format", "--var", "--baseline", "--output", "--wave-size"),
    *("--add", "--like", "--retire"),
)
_ALIASES = {"-o": "--output", "--shell": "--format"}


def unused_options(arguments: Sequence[str]) -> Iterator[Notice]:
    given: dict[str, list[str]] = {}
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        name, equals, value = word.partition("=")
        if (name := _ALIASES.get(name, name)) in SINGLE:
            given.setdefault(name, []).append(value if equals else next(words, ""))
    if "matrix" in map(str.lower, given.get("--format", [])[-1:]):  # it takes several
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
