"""gfxctl arch-list"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import typer

from gfxctl.cli import options as o
from gfxctl.cli.call import CONFIG, MACHINE, MEASURES, Call, sharing
from gfxctl.errors import InputError, Notice, contradiction
from gfxctl.output.arch_list import lines, show
from gfxctl.output.shells import assignment, check_name
from gfxctl.output.spellings import SPELLERS, ListFormat
from gfxctl.reports.arch_list import ArchList, arch_list
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.selection import VARIABLE


@sharing(targets=o.Targets, pytorch=o.Pytorch, os=o.Os, **MEASURES, **MACHINE, **CONFIG)
def command(
    call: Call,
    components: o.For = None,
    list_format: Annotated[
        ListFormat,
        typer.Option(
            "--format",
            metavar="FORMAT",
            case_sensitive=False,
            help=f"One of {', '.join(SPELLERS)}.",
        ),
    ] = "semicolon",
    variable: Annotated[
        str | None, typer.Option("--var", metavar="NAME", help="Print export NAME='list'.")
    ] = None,
    strict: o.StrictList = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Exit 0 when no target is left.")
    ] = False,
    by: Annotated[
        Literal["target", "family", "name"] | None,
        typer.Option("--by", help="With --format matrix: what gets a job of its own."),
    ] = None,
    rocm: Annotated[
        list[str] | None,
        typer.Option(
            "--rocm",
            metavar="VERSION",
            help=f"The ROCm version; several for --format matrix. {o.ROCM_DEFAULT}",
        ),
    ] = None,
    why: o.Why = False,
) -> None:
    """
    \b
    Examples:
      gfxctl arch-list 'gfx90a;gfx942;gfx1250' --for ck --rocm 7.14
      gfxctl arch-list native --var PYTORCH_ROCM_ARCH
      gfxctl arch-list all --for hipblaslt --format cmake
      gfxctl arch-list rdna3+ --format matrix --by family --rocm 7.2,7.14
    """

    def spell(names: Sequence[str]) -> str:
        line = SPELLERS[list_format](names)
        return line if variable is None else assignment("sh", variable, line)

    def build(inquiry: Inquiry) -> ArchList:
        report = sifted(inquiry)
        messages = lines(report, inquiry.context(), why) if call.as_json else ()
        return replace(report, messages=messages)

    def sifted(inquiry: Inquiry) -> ArchList:
        if variable is not None:
            check_name(variable)
        if variable == VARIABLE and list_format != "semicolon":
            message = f"Only semicolons suit every reader of {VARIABLE}."
            inquiry.warn(Notice("separator", message, "Leave --format off."))
        if list_format == "matrix" and (by or len(releases) > 1):
            from gfxctl.reports.job_matrix import job_matrix

            if variable is not None:
                raise contradiction("--var", "--by" if by else "several ROCm versions")
            one_list = partial(arch_list, components=components or (), strict=strict)
            return job_matrix(
                inquiry, call.targets, releases, by or "target", one_list, allow_empty
            )
        if by or len(releases) > len(rocm or ()):
            message = f"{'--by' if by else 'A list of ROCm versions'} is only for a matrix."
            raise InputError("usage", message, "Add --format matrix.")
        return arch_list(
            inquiry,
            call.targets,
            components or (),
            strict=strict,
            allow_empty=allow_empty,
            spell=spell,
            variable=variable,
            for_spack=list_format == "spack",
        )

    # "7,2" is a version with a wrong mark in it, not two versions.
    pieces = (each for text in rocm or () for each in re.split(r"[,;] *(?=\w+\.)", text))
    releases = list(dict.fromkeys(pieces))
    only = None if not releases or (list_format == "matrix" and releases[1:]) else releases[-1]
    call.but(rocm=only).run(build, partial(show, why=why))
