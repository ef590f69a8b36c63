"""The typer application. Only the command that was asked for is loaded."""

import gc
import importlib
import inspect
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gfxctl import __version__
from gfxctl.cli.commands import BY_READER, COMMANDS, module_of
from gfxctl.data.rows import data_date

_COMPLETION = "_GFXCTL_COMPLETE"
_EXIT_USAGE = 2
# Of its usage errors typer exports only this one, in every version that we take.
_UsageError: Any = typer.BadParameter.__base__


class _Overview(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        formatter.write("\nCommands:\n")
        width = max(map(len, COMMANDS))
        for reader, commands in BY_READER.items():
            with formatter.section(reader):
                formatter.write_dl([(name.ljust(width), line) for name, line in commands.items()])


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gfxctl {__version__} (data of {data_date()})")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Detect AMD GPUs, look up what each gfx target supports, and emit filtered build lists.

    \b
    Examples:
      gfxctl detect
      gfxctl support "RX 7900 XTX"
      gfxctl lint --add gfx1201
      gfxctl arch-list 'gfx90a;gfx942;gfx1250' --for ck --rocm 7.14

    Options follow the command. Exit codes: 0 yes, 1 no, 2 bad input, 3 cannot tell.
    """


def _application(arguments: list[str]) -> typer.Typer:
    is_command = bool(arguments) and arguments[0] in COMMANDS
    app = typer.Typer(
        cls=_Overview,
        add_completion=not is_command,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in arguments[:1] if is_command else COMMANDS:
        if name in arguments or _COMPLETION in os.environ:
            command = importlib.import_module(module_of(name, "cli")).command
            app.command(name, help=f"{COMMANDS[name]}\n\n{inspect.getdoc(command)}")(command)
        else:  # only its name is needed, to suggest it for a misspelt one
            app.command(name)(lambda: None)
    return app


def dispatch(arguments: list[str]) -> int:
    """Run the command line, and give its exit code. Bad usage raises InputError."""
    app = _application(arguments)
    gc.freeze()  # what is loaded by now stays, so the collector need not walk it, not even at exit
    gc.enable()
    try:
        code = app(arguments or ["--help"], prog_name="gfxctl", standalone_mode=False)
    except SystemExit as exit_:
        # typer answers a closed pipe under --help with exit 1, which here means "no".
        if isinstance(exit_.__context__, BrokenPipeError):
            raise exit_.__context__ from None
        raise
    except _UsageError as error:
        from gfxctl.errors import InputError

        problem = " ".join(error.format_message().split())
        where = f"gfxctl {arguments[0]}" if arguments[0] in COMMANDS else "gfxctl"
        raise InputError("usage", problem, f"See `{where} --help`.") from None
    sys.stdout.flush()
    return (code or 0) if arguments else _EXIT_USAGE
