"""gfxctl scan"""

from functools import partial
from typing import Annotated, Literal

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, Call, sharing
from gfxctl.errors import InputError
from gfxctl.output.scan import show
from gfxctl.reports.scan import Scan, scan
from gfxctl.run.inquiry import Inquiry
from gfxctl.source.commands import Flags

COMPILE_SECONDS = 300


@sharing(rocm=o.Rocm, **MACHINE, **CONFIG)
def command(
    call: Call,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Source files, or folders of them."),
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(
            "-p",
            "--compile-commands",
            metavar="FILE",
            help="Take each file's flags and targets from this compile_commands.json, or the one "
            "in this folder.",
        ),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--targets",
            metavar="LIST",
            help="Targets, groups or products. Without it: the config's, PYTORCH_ROCM_ARCH, the "
            "detected GPUs, or else all common targets.",
        ),
    ] = None,
    defines: Annotated[
        list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro.")
    ] = None,
    undefines: Annotated[
        list[str] | None, typer.Option("-U", metavar="NAME", help="Take a macro as not defined.")
    ] = None,
    folders: Annotated[
        list[str] | None, typer.Option("-I", metavar="DIR", help="Look for headers here.")
    ] = None,
    forced: Annotated[
        list[str] | None,
        typer.Option("--include", metavar="FILE", help="Read this header first, as -include does."),
    ] = None,
    wave: Annotated[
        Literal["32", "64"] | None,
        typer.Option("--wave-size", help="The build's wave size, on targets that have both."),
    ] = None,
    allow_uncertain: Annotated[
        bool, typer.Option("--allow-uncertain", help="Exit 0 if no finding is certain.")
    ] = False,
    compiler: Annotated[
        str | None,
        typer.Option(
            "--compiler",
            metavar="PATH",
            help="Compile whatever is doubtful with this clang, to confirm or clear it.",
        ),
    ] = None,
    timeout: Annotated[
        int | None,
        o.timeout(f"With --compiler, when to stop one compile. Without it: {COMPILE_SECONDS}."),
    ] = None,
    style: o.Annotations = "text",
) -> None:
    """Exits 1 if a finding is certain, and 3 if there are only uncertain ones.

    \b
    Examples:
      gfxctl scan csrc --targets gfx942,gfx1100,gfx1201 -DUSE_ROCM -Iinclude
      gfxctl scan -p build --compiler amdclang++
      gfxctl scan . --targets all --format github
    """
    macros = tuple(defines or ()), tuple(undefines or ())
    flags = Flags(*macros, tuple(folders or ()), int(wave) if wave else None, tuple(forced or ()))

    def build(inquiry: Inquiry) -> Scan:
        run = partial(scan, inquiry, paths or (), targets or (), flags, allow_uncertain, database)
        if compiler is None:
            if timeout is not None:
                hint = "Add that, or leave it off."
                raise InputError("usage", "--timeout is for --compiler.", hint)
            return run()
        from gfxctl.output.progress import status_line
        from gfxctl.run.compilers.compiles import ClangPool
        from gfxctl.run.compilers.probe import Clang

        doing = ["Reading the sources"]
        with status_line(lambda: doing[-1]):
            return run(ClangPool(Clang(compiler), timeout or COMPILE_SECONDS, doing.append))

    call.run(build, partial(show, as_annotations=style == "github"))
