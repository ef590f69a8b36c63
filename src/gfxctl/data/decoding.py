"""TOML as typed values, for our data and for users' configs. A model's annotations are its format.

A model is a NamedTuple, and each field is a key, which is required unless the field has a default.
One text counts as a list of one, and a list that is required may not be empty. In `Annotated`, a
string is the key of a field that has another name, a function reads the value, and a Literal
narrows it. Models do without `from __future__ import annotations`, so that none has to be compiled.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import FunctionType, NoneType
from typing import Annotated, Any, Literal, NewType, TypeVar, cast, get_args, get_origin

import tomli

from gfxctl.errors import InputError
from gfxctl.version import Range, Version, parse_version
from gfxctl.wording import did_you_mean, quoted

Url = NewType("Url", str)  # written as a name from sources.txt, NAME@REF, or the URL itself
Name = NewType("Name", str)  # not a key: the name of the table or file that holds the model
Bounds = Annotated[Range, "from", "until"]  # a range whose two keys stand among the model's own

_T = TypeVar("_T")
_Reader = Callable[[Any, str, Mapping[str, str]], Any]  # of a value, its key and the URLs by name


class BadValue(InputError):
    """A wrong value. Its `key` grows as the error passes out of each table."""

    def __init__(self, problem: str, hint: str | None = None, key: str = "") -> None:
        super().__init__("bad-config", problem, hint)
        self.key = key

    def under(self, key: str) -> "BadValue":
        self.key = key + self.key if self.key[:1] in ("", "[") else f"{key}.{self.key}"
        return self

    def in_file(self, file: Path) -> InputError:
        return InputError(self.code, f"{file}: {self.key} {self.message}", self.hint)


@contextmanager
def under(key: str) -> Iterator[None]:
    """For checks of what is in the table `key`."""
    try:
        yield
    except BadValue as error:
        raise error.under(key) from None


def parse_toml(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:  # TOMLDecodeError is a ValueError
        hint = "Mend that line; text and versions go in straight quotes."
        lines = text.split("\n")
        if 0 < (number := getattr(error, "lineno", 0)) <= len(lines):
            hint = f"The line is {quoted(lines[number - 1].strip())}. {hint}"
        raise InputError("bad-config", f"{file} is not valid TOML: {error}.", hint) from None


def decode(kind: type[_T], value: object, name: str = "", urls: Mapping[str, str] = {}) -> _T:
    """Raises BadValue."""
    return cast("_T", _reader(kind)(value, name, urls))  # type: ignore[arg-type]


def text(value: object, *_: object) -> str:
    return value if type(value) is str else _exactly(str, "text in quotes", value)


def size(value: object) -> int:
    words = "a whole number from 1 to 2147483647, without quotes"
    if not 0 < (number := _exactly(int, words, value)) < 2**31:
        raise BadValue(f"is {number}.", f"It must be {words}.")
    return number


def version(value: object, parse: Callable[[str], Version] = parse_version) -> Version:
    if type(value) in (int, float):
        raise BadValue(
            "is a number, and as a number 7.10 is the same as 7.1.",
            'Put the version in quotes, as in "7.10".',
        )
    written = text(value)
    try:
        return parse(written)
    except InputError as error:
        raise BadValue(f"is wrong: {error.message}", error.hint) from None


def _exactly(kind: type[_T], words: str, value: object) -> _T:
    if type(value) is not kind:
        raise BadValue(f"is {quoted(str(value))}.", f"It must be {words}.")
    return value


@cache
def _reader(kind: Any) -> _Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is str:
        return text
    if kind is bool:
        return lambda value, *_: _exactly(bool, "true or false", value)
    if kind in (int, Version) or isinstance(kind, FunctionType):
        read = size if kind is int else version if kind is Version else kind
        return lambda value, key, urls: read(value)
    if origin is Annotated or NoneType in arguments:
        kinds = [each for each in arguments if type(each) is not str and each is not NoneType]
        return _reader(kinds[-1])
    if origin is Literal:
        return partial(_choice, arguments)
    if origin is tuple:
        return partial(_items, arguments[0], _reader(arguments[0]))
    if origin in (dict, Mapping):
        return partial(_by_name, _reader(arguments[1]))
    return _url if kind is Url else _model(kind)


def _choice(choices: tuple[str, ...], value: object, *_: object) -> object:
    if value in choices or (value := text(value).strip().lower()) in choices:
        return value
    raise BadValue(f"is {quoted(str(value))}.", f"It must be one of {', '.join(choices)}.")


def _url(value: object, _: str, urls: Mapping[str, str]) -> str:
    name, _, ref = (source := text(value)).partition("@")
    if (url := urls.get(name)) is None:
        if source.startswith(("https://", "http://")):
            return source
        problem = f"names {quoted(name)}, which is no URL and is not in sources.txt."
        raise BadValue(problem, did_you_mean(name, urls))
    if bool(ref) != ("{}" in url):
        raise BadValue(f"must write {name} {'without' if ref else 'with'} @REF.")
    return url.replace("{}", ref)


def _range(start: Version | None, end: Version | None) -> Range:
    if start and end and (start >= end or start.line != end.line):
        hint = "`from` is the first version inside the range and `until` the first outside it."
        raise BadValue(f"is {end}, which does not follow from = {start}.", hint, "until")
    return Range(start, end)


def _items(kind: Any, read: _Reader, value: Any, key: str, urls: Mapping[str, str]) -> Any:
    if type(value) is not list:
        if kind is not Version and hasattr(kind, "_fields"):
            _exactly(list, f"tables that each start with [[{key}]]", value)
        value = [value]
    if kind is str:  # most of the data, so no item is read by itself
        if not set(map(type, value)) <= {str}:
            raise BadValue(f"is {quoted(str(value))}.", "It must be a list of quoted texts.")
        return tuple(value)
    items = []
    try:
        for item in value:
            items.append(read(item, key, urls))
    except BadValue as error:
        raise error.under(f"[{len(items) + 1}]") from None
    return tuple(items)


def _by_name(read: _Reader, value: object, _: str, urls: Mapping[str, str]) -> Any:
    found = {}
    for key, item in _exactly(dict, "a table", value).items():
        try:
            found[key] = read(item, key, urls)
        except BadValue as error:
            raise error.under(key) from None
    return found


def _key_readers(kinds: Mapping[str, Any]) -> Iterator[tuple[str, tuple[str, _Reader]]]:
    """Each key of a model with these fields, with the field that it fills and its reader."""
    for field, kind in kinds.items():
        keys = [word for word in getattr(kind, "__metadata__", ()) if type(word) is str]
        if kind is Bounds:
            yield from ((key, (key, _reader(Version))) for key in keys)
        elif kind is not Name:
            yield keys[0] if keys else field, (field, _reader(kind))


def _model(model: Any) -> _Reader:
    """A Range is read as a model whose only field is Bounds."""
    kinds: dict[str, Any] = {"": Bounds} if model is Range else model.__annotations__
    readers = dict(_key_readers(kinds))
    named = next((field for field, kind in kinds.items() if kind is Name), None)
    bounded = next((field for field, kind in kinds.items() if kind is Bounds), None)
    optional = {"from", "until", *model._field_defaults}
    required = [key for key, (field, _) in readers.items() if field not in optional]

    def read(value: object, name: str, urls: Mapping[str, str]) -> object:
        table = _exactly(dict, "a table", value)
        values: dict[str, Any] = {named: name} if named else {}
        try:
            for key, item in table.items():
                if key not in readers:
                    hint = did_you_mean(key, readers) or f"The keys here are {', '.join(readers)}."
                    raise BadValue("is not a known key.", hint)
                field, reader = readers[key]
                values[field] = reader(item, key, urls)
            for key in required:
                if key not in table:
                    raise BadValue("is missing.", "Add it.")
                if table[key] == []:
                    raise BadValue("is empty.", "Give it at least one entry.")
        except BadValue as error:
            raise error.under(key) from None
        if bounded is not None:
            values[bounded] = _range(values.pop("from", None), values.pop("until", None))
        return values[""] if model is Range else model(**values)

    return read
