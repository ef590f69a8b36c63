"""Which ROCm, PyTorch and OS a run is about: flag, environment, config, the machine, a default.

Versions come in pairs: the default for one is the newest that goes with the other.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OS_TITLES, Os, parse_os
from gfxctl.errors import Default, InputError, Notice
from gfxctl.host.python.pytorch import find_pytorch, version_of_label
from gfxctl.run.config.stated import Stated
from gfxctl.run.inputs import Inputs, Options
from gfxctl.verdicts.versions import Versions, as_labelled, build_for, pytorch_of, rocm_for
from gfxctl.version import Version, built_with, from_image, parse_rocm, parse_version
from gfxctl.wording import joined

Origin = Literal["flag", "environment", "config", "installed", "saved", "pytorch", "default"]
RocmOrPytorch = Literal["rocm", "pytorch"]

_TITLES = {"rocm": "ROCm", "pytorch": "PyTorch"}
_FOUND = ("installed", "saved", "default")
_RANKS = ("flag", "environment", "config")


class Choice(NamedTuple):
    """A version and its origin. `warning` and `problem` count only if an answer depends on it."""

    version: Version
    origin: Origin
    warning: Notice | None = None
    problem: Notice | None = None  # why there is no telling; `version` then only holds the place
    rocm: Version | None = None  # of a PyTorch whose version names one, as 2.8.0+rocm6.4 does
    goes_with: str = ""  # for a default that was chosen by the other version: "ROCm 6.4.0"
    builder: str = ""  # of such a PyTorch
    typed: str = ""  # a config keeps no spelling, so its 2.9.0 is the same as 2.9


class OsChoice(NamedTuple):
    name: Os
    origin: Origin
    problem: Notice | None = None


class VersionChoice(NamedTuple):
    rocm: Choice
    stated_pytorch: Choice | None
    pytorch_rocm: Choice | None  # the PyTorch's own, where that is known and counts
    os: OsChoice
    catalog: Catalog
    is_pair_built: bool = False

    @property
    def pytorch(self) -> Choice:
        """Its default is worked out only for the answers that need a PyTorch."""
        return self.stated_pytorch or _default(self.catalog, "pytorch", self.rocm, self.os.name)

    @property
    def fixed(self) -> Versions:
        origin = self.rocm.origin
        is_free = origin == "default" and not self.stated_pytorch
        return Versions(
            self.rocm.version,
            self.stated_pytorch.version if self.stated_pytorch else None,
            self.pytorch_rocm.version if self.pytorch_rocm else None,
            self.os.name,
            self.is_pair_built,
            "default" if is_free else "found" if origin in _FOUND else "asked",
        )


def from_flags(options: Options) -> dict[str, Choice]:
    """--rocm and --pytorch. A bad one is refused whether or not the answer would depend on it."""
    flags: dict[RocmOrPytorch, str | None] = {"rocm": options.rocm, "pytorch": options.pytorch}
    return {
        project: _parsed(project, text, "flag")
        for project, text in flags.items()
        if text is not None
    }


def choose_versions(inputs: Inputs, config: Stated) -> VersionChoice:
    rocm, pytorch = _given(inputs, config, "rocm"), _given(inputs, config, "pytorch")
    os = _os(inputs, config)
    is_live, own = not inputs.options.saved, None
    found_rocm = partial(_found, inputs, "rocm")
    if pytorch and pytorch.rocm:
        own = Choice(pytorch.rocm, "pytorch", typed=pytorch.typed.partition("+")[2])
        if rocm is None or _RANKS.index(pytorch.origin) < _RANKS.index(rocm.origin):
            rocm = own
    elif pytorch is None and (pytorch := _found(inputs, "pytorch")):
        own = Choice(pytorch.rocm, "pytorch") if pytorch.rocm and not rocm else None
    if rocm is None:
        rocm = found_rocm() or (own if is_live else None)
    elif rocm.origin == "config" and is_live:
        rocm = rocm._replace(warning=_overruled(inputs, rocm.version, found_rocm()))
    rocm = rocm or _with_unnumbered(inputs, _default(inputs.catalog, "rocm", pytorch, os.name))
    is_pair_built = own is not None or _is_built_for(pytorch, rocm.version, found_rocm)
    if own and pytorch and pytorch.origin != "installed" and own.version[:2] == rocm.version[:2]:
        own = None  # a wheel's 6.4 stands for any 6.4.x
    return VersionChoice(rocm, pytorch, own, os, inputs.catalog, is_pair_built)


def _is_built_for(pytorch: Choice | None, rocm: Version, find: Callable[[], Choice | None]) -> bool:
    """A PyTorch that was found, and names no ROCm, was built for the one beside it."""
    if not pytorch or pytorch.origin not in _FOUND:
        return False
    own = pytorch.rocm or ((beside := find()) and beside.version)
    return own is not None and own.series == rocm.series


def _parsed(project: RocmOrPytorch, text: str, origin: Origin, where: str = "") -> Choice:
    text = from_image(text, project)
    what = f"{_TITLES[project]} version{where}"
    if project == "rocm":
        return Choice(parse_rocm(text, what), origin, typed=text)
    version = as_labelled(Catalog(), parse_version(text, what), text)
    return Choice(version, origin, rocm=built_with(text), typed=text)


def _given(inputs: Inputs, config: Stated, project: RocmOrPytorch) -> Choice | None:
    if flag := from_flags(inputs.options).get(project):
        return flag
    variable = f"GFXCTL_{project.upper()}"
    if text := inputs.env.get(variable, "").strip():
        try:
            return _parsed(project, text, "environment", f" (from {variable})")
        except InputError as error:
            placeholder = _default(inputs.catalog, project).version
            return Choice(placeholder, "environment", problem=error.notice)
    if project == "rocm":
        return Choice(config.rocm, "config") if config.rocm else None
    return Choice(config.pytorch, "config", rocm=config.pytorch_rocm) if config.pytorch else None


def _os(inputs: Inputs, config: Stated) -> OsChoice:
    if inputs.options.os is not None:
        return OsChoice(parse_os(inputs.options.os, "--os"), "flag")
    if text := inputs.env.get("GFXCTL_OS", "").strip():
        try:
            return OsChoice(parse_os(text, "GFXCTL_OS"), "environment")
        except InputError as error:
            return OsChoice("linux", "environment", error.notice)
    if config.os:
        return OsChoice(config.os, "config")
    if not inputs.options.saved:
        return OsChoice(inputs.system.os, "installed")
    machines = inputs.fleet.machines
    # Only Windows and WSL leave a mark in a tool's output, so no mark counts as Linux.
    counted = [machine for machine in machines if machine.gpus] or machines
    names: list[Os] = sorted({machine.os or "linux" for machine in counted})
    problem = None
    if len(names) > 1:
        message = f"The saved machines differ in their OS: {joined([OS_TITLES[n] for n in names])}."
        problem = Notice("os-differs", message, "Choose one with --os.")
    return OsChoice(names[0], "saved", problem) if names else OsChoice("linux", "default")


def _found(inputs: Inputs, project: RocmOrPytorch) -> Choice | None:
    if inputs.options.saved:
        return _saved(inputs, project)
    if project == "pytorch":
        torch = find_pytorch(inputs.system)
        return (
            Choice(torch.version, "installed", rocm=torch.rocm) if torch and torch.is_rocm else None
        )
    install = inputs.rocm
    if install is None or install.version is None:
        return None
    message = (
        f"The installed ROCm tells only that it is {install.label}, so this is for "
        f"{install.version}."
    )
    rough = Notice("rocm-patch-unknown", message, "Give the whole version with --rocm.")
    return Choice(install.version, "installed", None if install.is_exact else rough)


def _with_unnumbered(inputs: Inputs, default: Choice) -> Choice:
    """The default, with a warning that names an installation which does not tell its version."""
    if inputs.options.saved or not (install := inputs.rocm):
        return default
    message = (
        f"The ROCm in {install.prefix} does not tell its version, so this is for "
        f"{default.version}, which may have targets that it lacks."
    )
    return default._replace(warning=Notice("default-rocm", message, "Give it with --rocm."))


def _overruled(inputs: Inputs, configured: Version, installed: Choice | None) -> Notice | None:
    """A config's 7.2 stands for any 7.2.x that is installed."""
    if not installed or configured in (installed.version, Version(*installed.version.series)):
        return None
    return Notice(
        "config-overrules",
        f"This is for ROCm {configured}, as {inputs.config.path} says, and not for the installed "
        f"ROCm {installed.version}.",
        f"To build with the installed one, set GFXCTL_ROCM={installed.version}.",
    )


def _saved(inputs: Inputs, project: RocmOrPytorch) -> Choice | None:
    machines = inputs.fleet.machines
    machines = tuple(machine for machine in machines if machine.gpus) or machines
    labels = {each.pytorch_version for each in machines if each.pytorch_version}
    if project == "rocm":
        found = {parse_version(text) for text in {m.rocm_version for m in machines} if text}
    else:
        found = {version for label in labels if (version := version_of_label(label))}
    versions = sorted(found)
    problem = None
    if len(versions) > 1:
        names = ", ".join(map(str, versions))
        message = f"The saved machines differ in their {_TITLES[project]}: {names}."
        hint = f"Choose one with --{project}. `check`, `support` and `audit` answer for each."
        problem = Notice(f"{project}-versions-differ", message, hint)
    own = set(map(built_with, labels)) if project == "pytorch" else set()
    rocm = own.pop() if len(own) == 1 else None
    return Choice(versions[0], "saved", problem=problem, rocm=rocm) if versions else None


def _default(
    catalog: Catalog, project: RocmOrPytorch, other: Choice | None = None, os: Os = "linux"
) -> Choice:
    """The newest that goes with the other project's version, or else the newest of all."""
    version, goes_with, builder = catalog.releases(project).newest, "", ""
    newest = "the newest in the data"
    if other and project == "rocm":
        if paired := rocm_for(catalog, other.version, os):
            version, goes_with = paired, f"PyTorch {other.version}"
            newest = f"the newest that goes with {goes_with}"
    elif other and (build := build_for(catalog, other.version, os)):
        version, builder = pytorch_of(catalog, build), build.channel.publisher
        rocm = f"ROCm {other.version if build.goes_with(other.version) else build.rocm_name}"
        goes_with = "" if other.origin == "default" else rocm
        newest = f"the newest that {builder} builds for {rocm}"
    message = (
        f"No {_TITLES[project]} version was given or found, so this is for {version}, {newest}."
    )
    flag, taken = f"--{project}", f"{_TITLES[project]} {version}"
    taken = f"{builder}'s {taken}" if builder else taken
    warning = Default(f"default-{project}", message, f"Choose one with {flag}.", taken, flag)
    return Choice(version, "default", warning, goes_with=goes_with, builder=builder)
