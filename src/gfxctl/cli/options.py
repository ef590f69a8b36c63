"""The arguments and flags that commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gfxctl.data.model import OSES


def _complete_target(incomplete: str) -> list[str]:
    from gfxctl.data.catalog import Catalog

    catalog = Catalog()
    names = [*catalog.processors, *(group.name for group in catalog.groups.values())]
    return [name for name in ("all", "native", *names) if name.startswith(incomplete)]


def _complete_component(incomplete: str) -> list[str]:
    from gfxctl.data.catalog import Catalog

    return [name for name in Catalog().component_names if name.startswith(incomplete)]


def version(flag: str, text: str) -> object:
    """--rocm or --pytorch, with the help that fits the command."""
    return Annotated[str | None, typer.Option(flag, metavar="VERSION", help=text)]


def system(text: str) -> object:
    option = typer.Option("--os", metavar="OS", help=text, autocompletion=lambda: list(OSES))
    return Annotated[str | None, option]


Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="Targets, groups or products, such as gfx942, cdna3+ or mi300x. Without any: the "
        "config's, PYTORCH_ROCM_ARCH, or the detected GPUs.",
        autocompletion=_complete_target,
    ),
]
For = Annotated[
    list[str] | None,
    typer.Option(
        "--for",
        metavar="NAME",
        help="A component, NAME@VERSION, feature, builtin or instruction. Repeat it for several.",
        autocompletion=_complete_component,
    ),
]
ROCM_DEFAULT = "Without it: GFXCTL_ROCM, the config's, the installed, the newest."
Rocm = version("--rocm", f"The ROCm version. {ROCM_DEFAULT}")
Pytorch = version(
    "--pytorch",
    "The PyTorch version; amd-2.12 is AMD's branch, and 2.8.0+rocm6.4 gives both versions. "
    "Without it: as for --rocm.",
)
Os = system("linux, windows or wsl. Without it: GFXCTL_OS, the config's, the machine's, linux.")
Sysroot = Annotated[
    Path | None,
    typer.Option(
        "--sysroot",
        metavar="DIR",
        help="Read the machine from this folder, not from /.",
        parser=lambda text: Path(text) if text else None,
    ),  # Path("") is the working folder
]
From = Annotated[
    list[str] | None,
    typer.Option(
        "--from",
        metavar="FILE",
        help="Use saved machines: snapshots, or output of rocminfo, amd-smi, lspci and the like. "
        "Repeat it, or give a folder, or - for stdin.",
    ),
]
ConfigPath = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Use this config, not the nearest one."),
]
NoConfig = Annotated[bool, typer.Option("--no-config", help="Use no config.")]
Installed = Annotated[
    bool,
    typer.Option("--installed", help="Read the installed libraries' kernels in place of the data."),
]
Compiler = Annotated[
    str | None,
    typer.Option("--compiler", metavar="PATH", help="Ask this clang which targets it takes."),
]
StrictList = Annotated[
    bool, typer.Option("--strict", help="Also drop experimental and unknown targets.")
]
Annotations = Annotated[
    Literal["text", "github"],
    typer.Option("--format", help="github prints annotations for GitHub Actions."),
]
Why = Annotated[bool, typer.Option("--why", help="Give reasons and sources.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def timeout(meaning: str) -> object:
    return typer.Option("--timeout", metavar="SECONDS", min=1, max=86_400, help=meaning)
