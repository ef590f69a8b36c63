"""Gives each command the options that it shares with others."""

import os.path
import sys
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

import typer

from gfxctl.cli import options as o
from gfxctl.cli.runner import Call as Call
from gfxctl.cli.unused import unused_options
from gfxctl.run.inputs import Options

_Command = Callable[..., None]

CONFIG = {"config": o.ConfigPath, "no_config": o.NoConfig}
MACHINE = {"sysroot": o.Sysroot, "saved": o.From}
MEASURES = {"installed": o.Installed, "compiler": o.Compiler}
VERSIONS = {"rocm": o.Rocm, "pytorch": o.Pytorch, "os": o.Os}


def _is_path(word: str) -> bool:
    return "/" in word or os.path.isfile(word)  # noqa: PTH113 (Path.is_file raises on long names)


def sharing(**shared: Any) -> Callable[[_Command], _Command]:
    """Gives a command --json and these parameters: `targets`, and fields of `Options`.

    The command gets them as its first argument, a Call.
    """

    def decorate(function: _Command) -> _Command:
        def command(context: typer.Context, as_json: bool, **values: Any) -> None:
            given = {name: values.pop(name) for name in shared}
            words, saved = given.pop("targets", None) or [], tuple(given.pop("saved", None) or ())
            warnings = tuple(unused_options(context, sys.argv[1:]))
            call = Call(context.info_name, Options(saved=saved, **given), as_json, (), warnings)
            function(call.with_words(words, _is_path), **values)

        defaults = {**Options._field_defaults, "targets": None, "saved": None, "as_json": False}
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=defaults[name], annotation=kind)
            for name, kind in {**shared, "as_json": o.Json}.items()
        ]
        _, *own = signature(function).parameters.values()
        context = Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
        vars(command)["__signature__"] = Signature([*own, *added, context])
        command.__doc__, command.__annotations__ = function.__doc__, {}
        return command

    return decorate
