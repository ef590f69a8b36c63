"""gfxctl support"""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, MEASURES, VERSIONS, Call, sharing
from gfxctl.output.support import SupportFormat, show
from gfxctl.reports.support import Support, support
from gfxctl.run.inquiry import Inquiry

if TYPE_CHECKING:
    from gfxctl.reports.overview import Overview


@sharing(targets=o.Targets, **VERSIONS, **MEASURES, **MACHINE, **CONFIG)
def command(
    call: Call,
    components: o.For = None,
    why: o.Why = False,
    every_row: Annotated[
        bool,
        typer.Option("--all", help="For one GPU on a terminal, show every row and not a summary."),
    ] = False,
    output_format: Annotated[
        SupportFormat,
        typer.Option("--format", case_sensitive=False, help="markdown suits a job summary."),
    ] = "text",
) -> None:
    """
    \b
    Examples:
      gfxctl support "RX 7900 XTX"
      gfxctl support gfx1250 --rocm 7.14 --pytorch amd-2.12
      gfxctl support mi300x r9700 --for hipblaslt --for aotriton --why
      gfxctl support cdna --format markdown >> "$GITHUB_STEP_SUMMARY"
    """

    def build(inquiry: Inquiry) -> "Support | Overview":
        if (
            sys.stdout.isatty()
            and output_format == "text"
            and not (components or every_row or why or call.as_json)
            and not (call.options.saved and inquiry.fleet().machines[1:])
        ):
            from gfxctl.reports.overview import overview

            if report := overview(inquiry, inquiry.targets(call.targets, default_to_all=True)):
                return report
        return support(inquiry, call.targets, components or ())

    call.run(build, partial(show, style=output_format, whole=not components, why=why), at_list=True)
