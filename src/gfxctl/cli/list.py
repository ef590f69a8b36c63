"""gfxctl list"""

from typing import Annotated, Literal, get_args

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, VERSIONS, Call, sharing
from gfxctl.errors import InputError
from gfxctl.output.list import show
from gfxctl.reports import list as listing
from gfxctl.run.inquiry import Inquiry

_Kind = Literal["components", "targets", "products", "groups", "releases"]


@sharing(**VERSIONS, sysroot=o.Sysroot, **CONFIG)
def command(
    call: Call,
    kind: Annotated[
        _Kind,
        typer.Argument(metavar="KIND", case_sensitive=False, help=", ".join(get_args(_Kind))),
    ],
    components: o.For = None,
) -> None:
    """
    \b
    Examples:
      gfxctl list components
      gfxctl list products --for fp8 --for pytorch-flash-attention
      gfxctl list groups --rocm 7.2
    """

    def build(inquiry: Inquiry) -> listing.Listing:
        if kind == "targets" or kind == "products":
            return (listing.targets if kind == "targets" else listing.products)(
                inquiry, components or ()
            )
        if components:
            message = f"--for chooses among GPUs, not among {kind}."
            raise InputError("usage", message, "Use `list products` or `list targets`.")
        if kind == "components":
            return listing.components(inquiry)
        return listing.groups(inquiry) if kind == "groups" else listing.releases(inquiry)

    call.run(build, show)
