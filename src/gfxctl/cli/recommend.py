"""gfxctl recommend"""

from typing import Annotated, Literal

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, Call, sharing
from gfxctl.data.catalog import Catalog
from gfxctl.data.programs import load_ways
from gfxctl.output.recommend import show
from gfxctl.reports.recommend import RecommendFormat, recommend

_PACKAGES = list(Catalog().packages())

_Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help='Products or targets, such as "RX 7900 XTX" or gfx1100. Without any: the '
        "detected GPUs.",
    ),
]
_Rocm = o.version(
    "--rocm",
    "Only builds for this ROCm. Without it: GFXCTL_ROCM, the config's, or any. The installed ROCm "
    "does not count, because the wheels bring their own.",
)
_Pytorch = o.version("--pytorch", "Only this PyTorch. Without it: as for --rocm.")


@sharing(targets=_Targets, rocm=_Rocm, pytorch=_Pytorch, os=o.Os, **MACHINE, **CONFIG)
def command(
    call: Call,
    package: Annotated[
        str,
        typer.Argument(
            metavar="PACKAGE",
            help=f"{', '.join(_PACKAGES)}, which may have a version, as in jax@0.11.1; or the "
            "program ollama, llama.cpp or comfyui.",
            autocompletion=lambda: [*_PACKAGES, *load_ways(Catalog())],
        ),
    ],
    form: Annotated[
        RecommendFormat | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            case_sensitive=False,
            help="For a package: pip (the default), uv, or a file: pyproject (for uv) or "
            "requirements. For a program's variables: systemd, shell or container on Linux, and "
            "windows (user variables) or powershell on Windows. ComfyUI takes pip or uv.",
        ),
    ] = None,
    backend: Annotated[
        Literal["rocm", "vulkan"] | None,
        typer.Option(
            "--backend",
            case_sensitive=False,
            help="For a program, the way through this backend. Without it: the best one.",
        ),
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(
            "--python",
            metavar="VERSION",
            help="The Python version. Without it: that of the active environment.",
        ),
    ] = None,
    online: Annotated[
        bool,
        typer.Option(
            "--online",
            help="Check a package's wheels on the live index, and look there for newer builds.",
        ),
    ] = False,
    index_url: Annotated[
        str | None,
        typer.Option(
            "--index-url",
            metavar="URL",
            help="With --online, the index to check and install from. Without it: the publisher's.",
        ),
    ] = None,
    why: o.Why = False,
) -> None:
    """It prints what to do, and runs nothing. Exit 1 means that no way is known to use the GPU.

    \b
    Examples:
      gfxctl recommend pytorch
      gfxctl recommend pytorch --online
      gfxctl recommend pytorch "RX 9070 XT" --os windows --format uv
      gfxctl recommend jax mi300x --python 3.12 --format requirements > rocm.txt
      gfxctl recommend ollama 780M
      gfxctl recommend llama.cpp "RX 6800" --backend rocm --format container
    """
    call.run(
        lambda inquiry: recommend(
            inquiry,
            package,
            call.targets,
            form,
            python,
            backend,
            online=online,
            index_url=index_url,
        ),
        lambda report, context: show(report, context, why=why),
    )
