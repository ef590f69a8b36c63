"""What to install for these GPUs: a command for a package, or the steps for a program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, TypeVar, get_args

from gfxctl.data.builds import Python
from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OS_TITLES
from gfxctl.data.programs import load_programs, load_ways, name_key
from gfxctl.data.rows import data_date
from gfxctl.data.ways import Backend, ProgramFormat
from gfxctl.errors import InputError, Notice, contradiction
from gfxctl.host.gpus.gfx_version import GFX_VERSION
from gfxctl.host.python.version import active_python, path_python
from gfxctl.reports.report import Refusable
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.install_request import is_whole, wanted, wanted_pair, with_products
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import advise
from gfxctl.verdicts.installs.alternatives import Alternative
from gfxctl.verdicts.installs.choosing import Request, VersionLimit
from gfxctl.verdicts.installs.commands import Install, PackageFormat, dotted, steps_of
from gfxctl.verdicts.installs.standings import TargetStanding
from gfxctl.version import built_with, parse_version
from gfxctl.wording import did_you_mean, joined, quoted

RecommendFormat = Literal[PackageFormat, ProgramFormat]
_F = TypeVar("_F", bound=str)
_STALE_DAYS = 90


@dataclass(frozen=True)
class Recommend(Refusable):
    """`version`, `rocm`, `command` and `index_url` are null where no build is known to work."""

    package: str  # or the program
    summary: str
    version: str | None
    rocm: str | None
    python: str | None  # what the choice was made for, if any
    format: RecommendFormat
    command: str | None  # or the file's text
    index_url: str | None
    requirements: tuple[str, ...]
    targets: tuple[TargetStanding, ...]
    conditions: tuple[str, ...]
    alternatives: tuple[Alternative, ...]
    sources: tuple[str, ...]
    data_date: str
    backend: Backend | None
    steps: tuple[str, ...]  # each a sentence, and on its further lines what to copy
    variables: dict[str, str]
    checked_online: bool = False
    is_program: bool = field(default=False, metadata={"json": False})
    refusal: Notice | None = field(default=None, metadata={"json": False})


def recommend(
    inquiry: Inquiry,
    package: str,
    words: Sequence[str],
    form: RecommendFormat | None,
    python: str | None,
    backend: Backend | None = None,
    *,
    online: bool = False,
    index_url: str | None = None,
) -> Recommend:
    if index_url is not None and not online:
        raise InputError("usage", "--index-url is for --online.", "Add --online.")
    catalog = inquiry.catalog
    name = _known_name(catalog, package)
    is_program = name not in catalog.packages()
    runs_on = load_ways(catalog)[name].package if is_program else name
    rocm, version = _limits(inquiry, runs_on, package) if runs_on else (None, None)
    is_here = not words and not inquiry.inputs.options.saved
    chosen = inquiry.targets(["native"] if is_here else words)
    targets = with_products(inquiry, chosen.targets) if chosen.is_native else chosen.targets
    wanted_python = _found_python(inquiry, is_here) if python is None else _python(python)
    if not runs_on:
        options, wanted_python = inquiry.inputs.options, None
        _warn_unused(inquiry, name, rocm=options.rocm, pytorch=options.pytorch, python=python)
    request = Request(name, targets, inquiry.os(), rocm, version, wanted_python, python is None)
    if is_program:
        if online:
            message = "--online checks packages only, so neither it nor --index-url is used."
            inquiry.warn(Notice("unused-option", message))
        report = _for_program(catalog, request, form, backend)
    else:
        _warn_unused(inquiry, name, backend=backend)
        named = () if chosen.is_native else targets
        report = _for_package(inquiry, request, form, online, index_url, named)
    if chosen.doubt:  # a command that leaves out a GPU's kernels would still succeed
        report = _withheld(report, chosen.doubt.message)
    if not report.checked_online:
        _warn_of_age(inquiry, can_check=not (online or is_program))
    if report.requirements and is_here and inquiry.inputs.env.get(GFX_VERSION):
        message = f"{GFX_VERSION} is set, but this build has kernels for the GPU as it really is."
        inquiry.warn(Notice("override-set", message, "Unset it."))
    return report


def _for_package(
    inquiry: Inquiry,
    request: Request,
    given: RecommendFormat | None,
    online: bool,
    index_url: str | None,
    named: Sequence[Target],
) -> Recommend:
    form: PackageFormat = _format(given, get_args(PackageFormat), request.package)
    advice, is_checked = advise(inquiry.catalog, request), False
    if online:
        from gfxctl.run.online.advice import checked

        advice, is_checked = checked(inquiry, request, advice, index_url, named)
    install = advice.install
    report = Recommend(
        request.package,
        advice.summary,
        install.build.name if install else None,
        install.build.rocm_name if install else None,
        _python_used(install, request),
        form,
        advice.command(form),
        *_parts(install),
        advice.targets,
        advice.conditions,
        advice.alternatives,
        advice.sources,
        data_date(),
        "rocm" if install else None,
        steps_of(install, form, request.python) if install else (),
        {},
        is_checked,
        refusal=None if install else Notice("no-build", advice.summary),
    )
    is_in_doubt = online and not is_checked and inquiry.context().doubt
    return _withheld(report, report.summary) if is_in_doubt else report


def _for_program(
    catalog: Catalog, request: Request, given: RecommendFormat | None, backend: Backend | None
) -> Recommend:
    from gfxctl.verdicts.ways.advice import advise_program
    from gfxctl.verdicts.ways.steps import formats_of

    title = load_programs(catalog)[request.package].title
    formats = formats_of(load_ways(catalog)[request.package], request.os)
    form = _format(given, formats, f"{title} on {OS_TITLES[request.os]}")
    advice = advise_program(catalog, request, form, backend)
    no_way = f"With these steps, {title} runs on the CPU." if advice.steps else advice.summary
    return Recommend(
        title.lower(),
        advice.summary,
        str(advice.version) if advice.version else None,
        advice.install.build.rocm_name if advice.install else advice.rocm and str(advice.rocm),
        _python_used(advice.install, request),
        form,
        advice.command,
        *_parts(advice.install),
        advice.targets,
        advice.conditions,
        advice.alternatives,
        advice.sources,
        data_date(),
        advice.backend,
        advice.steps,
        dict(advice.variables),
        is_program=True,
        refusal=None if advice.uses_gpu else Notice("no-way", no_way),
    )


def _parts(install: Install | None) -> tuple[str | None, tuple[str, ...]]:
    """The index and the requirements."""
    if install is None:
        return None, ()
    return install.index_url or None, (*install.from_index, *install.from_pypi)


def _python_used(install: Install | None, request: Request) -> str | None:
    python = (install and install.new_python) or request.python
    return dotted(python) if python else None


def _withheld(report: Recommend, reason: str) -> Recommend:
    report = replace(report, version=None, rocm=None, command=None, index_url=None, backend=None)
    report = replace(report, requirements=(), conditions=(), alternatives=(), sources=(), steps=())
    return replace(report, summary=reason, variables={}, refusal=None)


def _known_name(catalog: Catalog, text: str) -> str:
    """A package's name, or a program's id, from any of its spellings."""
    name, at, _ = text.strip().lower().partition("@")
    packages = catalog.packages()
    if name in packages or name == "torch":
        return name if name in packages else "pytorch"
    programs = load_ways(catalog)
    for program, facts in programs.items():
        if name_key(name) in map(name_key, (program, *facts.spellings)):
            if at:
                message = (
                    f"gfxctl knows the way for the newest release only, not for {quoted(text)}."
                )
                raise InputError("bad-version", message, "Leave out the @ and the version.")
            return program
    hint = f"Name one of {', '.join(packages)} first, then the GPUs. "
    hint += f"It also knows the programs {joined(list(programs))}."
    message = f"gfxctl cannot recommend {quoted(name)}."
    raise InputError("unknown-package", message, did_you_mean(name, [*packages, *programs]) or hint)


def _format(given: RecommendFormat | None, formats: Sequence[_F], subject: str) -> _F:
    """The first of `formats` is the default."""
    for each in formats:
        if given in (None, each):
            return each
    message = f"--format {given} does not apply to {subject}."
    raise InputError("bad-format", message, f"Use {joined(formats, 'or')}.")


def _warn_unused(inquiry: Inquiry, name: str, **options: str | None) -> None:
    for option in (option for option, value in options.items() if value is not None):
        message = f"--{option} has no bearing on which {name} to install, and is not used."
        inquiry.warn(Notice("unused-option", message))


def _limits(
    inquiry: Inquiry, name: str, text: str
) -> tuple[VersionLimit | None, VersionLimit | None]:
    """The ROCm that the package must be for, and its own version. `text` is what was typed."""
    _, at, typed = text.strip().lower().partition("@")
    title, options = inquiry.catalog.package(name).title, inquiry.inputs.options
    if at and getattr(options, name, None) is not None:
        raise contradiction(quoted(text), f"--{name}")
    if name != "pytorch":
        _warn_unused(inquiry, title, pytorch=options.pytorch)
    if at:
        version = VersionLimit(parse_version(typed, f"{title} version"), is_whole(typed))
        if name == "rocm":
            return version, None
        if not options.rocm and (rocm := built_with(typed)):
            return VersionLimit(rocm, is_whole(typed.partition("+")[2])), version
        return wanted(inquiry, "rocm"), version
    return wanted_pair(inquiry) if name == "pytorch" else (wanted(inquiry, "rocm"), None)


def _python(text: str) -> Python:
    match = re.fullmatch(r"(?:python ?|py|cp)?3\.?(\d{1,2})(?:\.\d+)?", text.strip().lower())
    if match is None:
        raise InputError(
            "bad-version",
            f"{quoted(text)} is not a Python version.",
            "Write it as in --python 3.12.",
        )
    return 3, int(match[1])


def _found_python(inquiry: Inquiry, is_here: bool) -> Python | None:
    """Named GPUs may be anywhere, so for them only an activated environment counts."""
    if inquiry.inputs.options.saved:
        return None
    system = inquiry.inputs.system
    return active_python(system) or (path_python(system) if is_here else None)


def _warn_of_age(inquiry: Inquiry, *, can_check: bool) -> None:
    if (days := (date.today() - date.fromisoformat(data_date())).days) > _STALE_DAYS:
        message = f"gfxctl's data is {days} days old, so there are likely to be newer builds."
        hint = "Add --online to ask the index, or upgrade" if can_check else "Upgrade"
        inquiry.warn(Notice("old-data", message, f"{hint} gfxctl."))
