"""Runs one command's report and prints it. Errors become exit codes here and nowhere else."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

from gfxctl import __version__
from gfxctl.cli.commands import COMMANDS
from gfxctl.errors import (
    EXIT_BAD_INPUT,
    EXIT_BUG,
    EXIT_CANNOT_TELL,
    EXIT_YES,
    GfxctlError,
    Notice,
    missing_package,
)
from gfxctl.output.origins import warnings_besides
from gfxctl.output.terminal import tell_all, tell_notice
from gfxctl.reports.report import Report
from gfxctl.run.context import Context
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry

EXIT_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended

_R = TypeVar("_R", bound=Report)
_Show = Callable[[_R, Context], None]


class Call(NamedTuple):
    """One call of a command, with the options that commands share already read."""

    command: str | None
    options: Options = Options()
    as_json: bool = False
    targets: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()  # about the command line itself

    def but(self, **options: Any) -> "Call":
        return self._replace(options=self.options._replace(**options))

    def with_words(self, words: list[str], is_saved: Callable[[str], bool]) -> "Call":
        """`--from *.json` leaves all but one file among the arguments."""
        files = dict.fromkeys(word for word in words if self.options.saved and is_saved(word))
        targets = tuple(word for word in words if word not in files)
        return self.but(saved=(*self.options.saved, *files))._replace(targets=targets)

    def run(
        self, build: Callable[[Inquiry], _R], show: _Show[_R], *, at_list: bool = False
    ) -> NoReturn:
        """Build the report, print it as JSON or through `show`, and exit with its code.

        With `at_list`, targets that are one named list bring that list's versions.
        """
        inquiry: Inquiry | None = None
        report: _R | None = None
        error: Notice | None
        try:
            inquiry = Inquiry(Inputs(self.options, os.environ))
            inquiry = inquiry.at_list(self.targets) if at_list else inquiry
            inquiry.warn(*self.warnings)
            report = build(inquiry)
            code, error = report.exit_code, report.error
        except Exception as failure:
            code, error = _failure(failure)
        context = inquiry.context() if inquiry else Context()
        if report is not None and context.doubt and code in (EXIT_YES, EXIT_CANNOT_TELL):
            code, error = EXIT_CANNOT_TELL, context.doubt
        try:
            if self.as_json:
                from gfxctl.output.envelope import envelope

                sys.stdout.write(envelope(self.command, context, report, error))
            else:
                tell_all(warnings_besides(context, report.restated if report else ()))
                if report is not None:
                    show(report, context)
            sys.stdout.flush()
        except OSError as failure:
            code, error = _unwritten(failure)
        except Exception as failure:
            code, error = _failure(failure)
        _exit(code, error)


def fail(arguments: list[str], failure: Exception) -> NoReturn:
    """End on a failure that came before a command could run, such as bad usage."""
    if isinstance(failure, OSError):  # only --help and --version write before then
        _exit(*_unwritten(failure))

    def refuse(_: Inquiry) -> NoReturn:
        raise failure

    command = arguments[0] if arguments and arguments[0] in COMMANDS else None
    Call(command, as_json="--json" in arguments).run(refuse, lambda report, context: None)


def _exit(code: int, error: Notice | None) -> NoReturn:
    if error:
        try:
            tell_notice("error", error)
        except OSError:
            _discard(sys.stderr.fileno())
    sys.exit(code)


def _failure(failure: Exception) -> tuple[int, Notice]:
    if isinstance(failure, GfxctlError):
        return failure.exit_code, failure.notice
    if notice := missing_package(failure):
        return EXIT_BAD_INPUT, notice
    if isinstance(failure, FileNotFoundError) and not _has_working_folder():
        message = "The working folder has been deleted, so a relative path leads nowhere."
        return EXIT_BAD_INPUT, Notice("bad-path", message, "Change to a folder that exists.")
    if os.environ.get("GFXCTL_DEBUG"):
        raise failure
    return EXIT_BUG, Notice(
        "bug",
        f"This is a bug in gfxctl {__version__}: {type(failure).__name__}: {failure}.",
        "Please report it, with the traceback that GFXCTL_DEBUG=1 prints.",
    )


def _has_working_folder() -> bool:
    try:
        return bool(Path.cwd())
    except FileNotFoundError:
        return False


def _unwritten(failure: OSError) -> tuple[int, Notice]:
    _discard(sys.stdout.fileno())
    if isinstance(failure, BrokenPipeError):
        message = "The pipe was closed before the whole answer was written."
        return EXIT_CLOSED_PIPE, Notice("closed-pipe", message)
    message = f"Cannot write the answer: {failure.strerror}."
    return EXIT_BAD_INPUT, Notice("cannot-write", message, "Send it somewhere else.")


def _discard(descriptor: int) -> None:
    """Python flushes again as it exits, which must not fail a second time."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
