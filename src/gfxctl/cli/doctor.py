"""gfxctl doctor"""

from typing import Annotated

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, Call, sharing
from gfxctl.errors import InputError, contradiction
from gfxctl.output.doctor import show, show_markdown
from gfxctl.reports.doctor import RUN_SECONDS, Doctor, doctor
from gfxctl.run.inquiry import Inquiry


@sharing(rocm=o.Rocm, **MACHINE, **CONFIG)
def command(
    call: Call,
    program: Annotated[
        str | None,
        typer.Argument(
            metavar="[PROGRAM]",
            help="A program's folder or executable, ollama, lm-studio or llama.cpp.",
        ),
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(
            "--python",
            metavar="EXE",
            help="Check this Python's packages, not the active environment's.",
        ),
    ] = None,
    run: Annotated[
        bool,
        typer.Option(
            "--run", help="Give each GPU small jobs through the software's own libraries."
        ),
    ] = False,
    timeout: Annotated[
        int | None,
        o.timeout(f"With --run, when to stop a process that hangs. Without it: {RUN_SECONDS}."),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--report", help="Print Markdown for a bug report, without names.")
    ] = False,
) -> None:
    """It ends on whether the machine should work, and what to do next. It changes nothing,
    and exits 1 if it finds an error.

    \b
    Examples:
      gfxctl doctor
      gfxctl doctor ollama --run
      gfxctl doctor ~/ComfyUI --report
      gfxctl doctor --from nodes/
    """

    def build(inquiry: Inquiry) -> Doctor:
        if markdown and call.as_json:
            raise contradiction("--report", "--json")
        if not run:
            if timeout is not None:
                raise InputError("usage", "--timeout is for --run.", "Add that, or leave it off.")
            return doctor(inquiry, python, program)
        from gfxctl.output.progress import status_line

        doing = ["Reading the machine"]
        with status_line(lambda: doing[-1]):
            return doctor(inquiry, python, program, timeout or RUN_SECONDS, doing.append)

    call.run(build, show_markdown if markdown else show)
