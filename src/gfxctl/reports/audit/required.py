"""`audit --require` and `--forbid`: which files lack a target, or hold one that they should not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

from gfxctl.binary.matching import Coverage, about, cannot_tell
from gfxctl.binary.model import DeviceCode
from gfxctl.errors import Notice, Warn
from gfxctl.reports.audit.siblings import Siblings
from gfxctl.target import Target
from gfxctl.wording import quoted

_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Shortfall:
    path: str
    target: str
    reason: str
    input: str = field(default="", metadata={"json": False})
    # The reason before and after the target, if it names it.
    around: tuple[str, str] | None = field(default=None, metadata={"json": False})
    hint: str | None = field(default=None, metadata={"json": False})  # how to find out
    need: str | None = field(default=None, metadata={"json": False})  # such as "Windows only"


@dataclass
class Shortfalls:
    missing: list[Shortfall] = field(default_factory=list)
    undecided: list[Shortfall] = field(default_factory=list)
    per_target: list[Shortfall] = field(default_factory=list)  # kernels for another GPU alone
    unwanted: list[Shortfall] = field(default_factory=list)  # code for a forbidden target


def once(items: Iterable[Shortfall]) -> tuple[Shortfall, ...]:
    """Without repeats, and each file's side by side."""
    by_path: dict[str, dict[Shortfall, None]] = {}
    for item in items:
        by_path.setdefault(item.path, {})[item] = None
    return tuple(item for each in by_path.values() for item in each)


def shortfall(code: DeviceCode, name: object, answer: Coverage) -> Shortfall:
    reason = f"{answer.around[0]} {name}{answer.around[1]}" if answer.around else answer.reason
    hint = None
    if answer.shadowed_by:
        hint = (
            "Name the release with --rocm, or delete the kpack archives with xnack in their names."
        )
    elif answer.need:
        hint = "Try it on such a machine, or leave it out with --ignore."
    elif code.state == "external" or code.lacks_code:
        hint = "Audit the package that holds its code along with it, or leave it out with --ignore."
    return Shortfall(code.path, str(name), reason, code.input, answer.around, hint, answer.need)


def find_missing(
    found: Shortfalls,
    files: Sequence[DeviceCode],
    required: Sequence[tuple[Target, Target]],
    will_run: Callable[[DeviceCode, Target], Coverage],
    allow_partial: bool,
    warn: Warn,
) -> None:
    """Adds to `found`. `required` has each target as it is reported, and as the device is set."""
    answers = {device: [will_run(code, device) for code in files] for _, device in required}
    siblings = {device: Siblings(files, each, device) for device, each in answers.items()}
    conditions: dict[tuple[Target, Target], list[str]] = defaultdict(list)
    partial = []
    for index, code in enumerate(files):
        for name, device in required:
            answer, alike = answers[device][index], siblings[device]
            # A kpack archive for one setting has a sibling, and their library speaks for both.
            if (only_as := answer.only_as) and code.kind != "kpack":
                sramecc = name.sramecc if device.sramecc is not None else only_as.sramecc
                conditions[name, Target(name.processor, sramecc, only_as.xnack)].append(code.path)
            if answer.extent == "all" or alike.has_counterpart(code):
                continue
            item = shortfall(code, name, answer)
            if answer.extent == "unknown":
                found.undecided.append(item)
            elif alike.is_per_target(code, allow_partial):
                found.per_target.append(item)
            elif answer.extent == "some" and allow_partial and code.kind != "tensile":
                partial.append(f"{quoted(code.path, 400)} {item.reason}.")
            else:
                found.missing.append(item)
    warn(*(Notice("partial", text) for text in partial[:_WARNINGS_SHOWN]))
    if (more := len(partial) - _WARNINGS_SHOWN) > 0:
        warn(Notice("partial", f"The same holds for {more} more.", "--json gives each `partial`."))
    for (name, only_as), paths in conditions.items():
        others = f" and {len(paths) - 1} more" if paths[1:] else ""
        message = f"{name} is covered only as {only_as} in {quoted(paths[0], 400)}{others}."
        warn(Notice("setting-assumed", message, "Require the suffix that your GPUs run with."))


def find_forbidden(
    found: Shortfalls, files: Sequence[DeviceCode], targets: Sequence[Target]
) -> None:
    """Adds the code that was built for a target, in any bundle, and the files that may hold it."""
    for code, target in product(files, targets):
        if any(_is_meant(held, target) for held in code.held):
            found.unwanted.append(shortfall(code, target, about("all", "has code for", target)))
        if not code.bundles or code.state == "unknown":
            found.undecided.append(shortfall(code, target, cannot_tell(code)))


def _is_meant(held: Target, target: Target) -> bool:
    """A bare name forbids every setting."""
    return held.processor == target.processor and held.settings.items() >= target.settings.items()
