"""gfxctl lint"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, Call, sharing
from gfxctl.errors import InputError, contradiction
from gfxctl.output.lint import show
from gfxctl.reports.lint import Lint, LintOptions, lint
from gfxctl.run.inquiry import Inquiry

_Rocm = o.version(
    "--rocm", "The ROCm version that the project builds with. Without it: the config's."
)


def _gpu(name: str, metavar: str, text: str) -> object:
    return typer.Option(name, metavar=metavar, help=text)


@sharing(rocm=_Rocm, **CONFIG)
def command(
    call: Call,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Without any: this folder."),
    ] = None,
    add: Annotated[
        str | None, _gpu("--add", "NEW", "List the places where this GPU must be added.")
    ] = None,
    like: Annotated[
        str | None,
        _gpu("--like", "OLD", "The GPU that NEW is like. Without it: the project's nearest."),
    ] = None,
    retire: Annotated[
        str | None, _gpu("--retire", "OLD", "List the places that still name this GPU.")
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the safe edits of --add or --retire.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Leave out the findings of this earlier `lint --json`."),
    ] = None,
    draft: Annotated[
        bool,
        typer.Option("--draft", help="Print a config that adopts the build lists as they are."),
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Let --draft adopt tests, docs and other lists too.")
    ] = False,
    style: o.Annotations = "text",
) -> None:
    """It needs no config, and skips what .gitignore names. Exits 1 on an error, and with --add or
    --retire while a place remains.

    \b
    Examples:
      gfxctl lint
      gfxctl lint --add gfx1201 --like gfx1100 --fix
      gfxctl lint --strict --format github
      gfxctl lint --draft > gfxctl.toml
    """
    request = LintOptions(paths or (), strict, draft, everything, add, like, retire, fix, baseline)

    def answer(inquiry: Inquiry) -> Lint:
        _check(request)
        return lint(inquiry, request)

    call = call.but(project=Path(paths[0]) if paths else None)
    call.run(answer, partial(show, as_annotations=style == "github"))


def _check(request: LintOptions) -> None:
    adds, retires = request.add is not None, request.retire is not None
    jobs = {"--add": adds, "--retire": retires, "--draft": request.draft}
    if len(given := [name for name in jobs if jobs[name]]) > 1:
        raise contradiction(*given[:2])
    for option, is_given, needed, is_met in (
        ("--like", request.like is not None, "--add", adds),
        ("--fix", request.fix, "--add or --retire", adds or retires),
        ("--all", request.everything, "--draft", request.draft),
    ):
        if is_given and not is_met:
            raise InputError("usage", f"{option} works only with {needed}.", f"Add {needed}.")
