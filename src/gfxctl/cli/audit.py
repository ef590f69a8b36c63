"""gfxctl audit"""

from typing import Annotated

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, Call, sharing
from gfxctl.output.audit import show
from gfxctl.output.progress import reading_progress
from gfxctl.reports.audit import Audit, AuditRequest, audit
from gfxctl.run.inquiry import Inquiry

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Wheels, packages, saved images, folders or libraries."),
]
Require = Annotated[
    list[str] | None,
    typer.Option(
        "--require",
        metavar="TARGETS",
        help="Exit 1 if a file lacks one of these targets or groups, such as gfx942,rdna4. "
        "PATTERN=TARGETS states them for some files.",
    ),
]
Forbid = Annotated[
    list[str] | None,
    typer.Option("--forbid", metavar="TARGETS", help="Exit 1 if a file has code for one of these."),
]
FailOnLoss = Annotated[
    bool, typer.Option("--fail-on-loss", help="Exit 1 if a target was lost since --baseline.")
]
FailOnNoCode = Annotated[
    bool, typer.Option("--fail-on-no-code", help="Exit 1 if any one PATH has no GPU code.")
]
Table = Annotated[
    bool, typer.Option("--table", help="With --from, print only the table of inputs and nodes.")
]
Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", help="List every file, and count what was ignored.")
]
AllowPartial = Annotated[
    bool,
    typer.Option("--allow-partial", help="Pass a required target that only some bundles have."),
]
OlderBuild = Annotated[
    str | None,
    typer.Option("--baseline", metavar="PATH", help="Show what changed since this older build."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore", metavar="PATTERN", help="Leave out files or folders of this name. It repeats."
    ),
]
_Rocm = o.version(
    "--rocm",
    "The ROCm that must load the code. Without it: GFXCTL_ROCM, the config's, or that of a machine "
    "which --from, --sysroot or native names. With none, only the targets count.",
)


@sharing(rocm=_Rocm, **MACHINE, **CONFIG)
def command(
    call: Call,
    paths: Paths,
    require: Require = None,
    forbid: Forbid = None,
    allow_partial: AllowPartial = False,
    baseline: OlderBuild = None,
    fail_on_loss: FailOnLoss = False,
    fail_on_no_code: FailOnNoCode = False,
    ignore: Ignore = None,
    table: Table = False,
    verbose: Verbose = False,
) -> None:
    """
    \b
    Examples:
      gfxctl audit dist/*.whl --require "$PYTORCH_ROCM_ARCH"
      gfxctl audit new.whl --baseline old.whl --fail-on-loss
      gfxctl audit /opt/rocm --require native
      gfxctl audit dist --require gfx942,gfx1250 --require 'libck*=gfx942'
      gfxctl audit app.tar solver.rpm --from nodes.txt --table
    """
    call = call.with_words(paths, lambda path: path.endswith(".json"))
    request = AuditRequest(
        call.targets, require or (), forbid or (), baseline, ignore or (),
        allow_partial, fail_on_loss, fail_on_no_code, verbose, table,
    )  # fmt: skip

    def build(inquiry: Inquiry) -> Audit:
        with reading_progress() as progress:
            return audit(inquiry, request, progress)

    call.run(build, show)
