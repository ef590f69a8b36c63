"""Which targets a run is about: arguments and --from, variables, the config, the GPUs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from gfxctl.errors import Default, InputError, Notice, Warn
from gfxctl.host.fleet import Fleet
from gfxctl.run.inputs import Inputs
from gfxctl.target import Target
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import quoted

TargetsOrigin = Literal["arguments", "saved", "config", "environment", "detected", "all"]

VARIABLE = "PYTORCH_ROCM_ARCH"
OWN_VARIABLE = "GFXCTL_TARGETS"

_UNREADABLE = Notice(
    "unreadable-gpu",
    "A GPU is there but its target could not be read, so the answer may miss it.",
    "Name the targets, or see `gfxctl detect` for the cause.",
)


class TargetWords(NamedTuple):
    """Targets, groups and products as they were written. `where` leads an error's message."""

    texts: Sequence[str]
    origin: TargetsOrigin
    where: str | None = None
    overruled: tuple[str, str] | None = None  # a variable that the config outranks, and its value


class TargetChoice(NamedTuple):
    targets: tuple[Target, ...]  # empty only where there is doubt, or the caller allows it
    origin: TargetsOrigin
    doubt: Notice | None  # why a GPU may be missing from them
    is_native: bool = False  # whether they include the GPUs of the run's machines


def target_words(
    inputs: Inputs, arguments: Sequence[str], default_to_all: bool, others: Mapping[str, str]
) -> TargetWords:
    """The first source that has any. `others` are a project's own variables, with their values."""
    if inputs.options.saved:
        return TargetWords([*arguments, "native"], "arguments" if arguments else "saved")
    if arguments:
        return TargetWords(arguments, "arguments")
    values = {name: inputs.env.get(name, "") for name in (OWN_VARIABLE, VARIABLE)} | dict(others)
    stripped = ((name, text.strip(" \t\r\n\"'")) for name, text in values.items())
    variable = next(((name, text) for name, text in stripped if text), None)
    if not (variable and variable[0] == OWN_VARIABLE) and inputs.config.targets:
        where = f"{inputs.config.path}: targets"
        return TargetWords(inputs.config.targets, "config", where, variable)
    if variable:
        return TargetWords([variable[1]], "environment", variable[0])
    if any(machine.gpus or not machine.complete for machine in inputs.fleet.machines):
        return TargetWords(["native"], "detected")
    if default_to_all:
        return TargetWords(["all"], "all")
    raise InputError(
        "no-targets",
        "No targets were given, and no AMD GPU was found.",
        f"Name them, as in gfx942, or set {VARIABLE} or `targets` in gfxctl.toml.",
    )


def choose_targets(
    inputs: Inputs,
    words: TargetWords,
    groups: Mapping[str, Callable[[], Iterable[str]]],
    warn: Warn,
    may_be_empty: Callable[[], bool],
) -> TargetChoice:
    """The words as a list that clang takes. `groups` are `all` and the named lists."""
    if words.origin == "all":
        message = "No targets were given and no AMD GPU was found, so this is for the group `all`."
        warn(Default("default-targets", message, None, "the group `all`", "targets"))
    doubt, is_native = None, False

    def native() -> list[str]:
        nonlocal doubt, is_native
        names, doubt = _native(inputs.fleet, warn)
        is_native = True
        return names

    try:
        names = TargetNames(inputs.catalog, {**groups, "native": native})
        targets = names.build_list(words.texts)
        if not targets and not doubt and not may_be_empty():
            raise InputError(
                "no-targets",
                "The list of targets is empty.",
                "If it comes from a variable, check that the variable is set. If it is a named "
                "list, `gfxctl arch-list NAME` says why.",
            )
    except InputError as error:
        if words.where is None:
            raise
        raise InputError(error.code, f"{words.where}: {error.message}", error.hint) from None
    if words.overruled and not _is_same(inputs, words.overruled[1], targets):
        name, value = words.overruled
        message = (
            f"The targets come from {inputs.config.path}, so {name}={quoted(value)} is not used."
        )
        warn(Notice("config-overrules", message, f"{OWN_VARIABLE} outranks the config."))
    return TargetChoice(targets, words.origin, doubt, is_native)


def _is_same(inputs: Inputs, text: str, targets: Sequence[Target]) -> bool:
    try:
        return set(TargetNames(inputs.catalog, {}).parse([text])) == set(targets)
    except InputError:
        return False


def doubt_of(fleet: Fleet) -> Notice | None:
    """Why a GPU of these machines may have been missed."""
    return fleet.doubt or (None if all(m.complete for m in fleet.machines) else _UNREADABLE)


def _native(fleet: Fleet, warn: Warn) -> tuple[list[str], Notice | None]:
    warn(*fleet.broken, *(notice for machine in fleet.machines for notice in machine.warnings))
    doubt = doubt_of(fleet)
    targets = [target for machine in fleet.machines for target in machine.targets]
    if not targets and not doubt:
        where = "in what --from names" if fleet.is_saved else "on this machine"
        kind = " that ROCm covers" if any(machine.gpus for machine in fleet.machines) else ""
        message = f"There is no AMD GPU{kind} {where}."
        raise InputError("no-gpu", message, "Name the targets, as in gfx942.")
    return targets, doubt
