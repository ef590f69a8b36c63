"""How one run spells a list's targets: with its own families and suffixes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from gfxctl.lists.facts import Families
from gfxctl.lists.text.runs import NameRun
from gfxctl.target import processor_of


def wanted_ids(
    run: NameRun,
    targets: Sequence[str],
    families: Families,
    spelt: Collection[str],
    settings_of: Callable[[str], Collection[str]],
) -> list[str]:
    """What the run should hold for a list of `targets`, in the spellings that it has.

    `families` gives the members of names such as gfx110x, and `spelt` are those that the list's
    definition uses. A place keeps a family while the list has all its members. `settings_of` gives
    the settings that a processor takes, such as xnack.
    """
    by_processor: dict[str, list[str]] = {}
    for target in targets:
        by_processor.setdefault(processor_of(target), []).append(target)
    own: dict[str, list[str]] = {}
    for item in run.items:
        own.setdefault(item.name, []).append(item.id)
    whole = _whole_families(own, spelt, by_processor, families)
    shared = [] if any(":" in each for each in targets) else _shared_suffixes(run, settings_of)
    ids = []
    for processor, spellings in by_processor.items():
        here = own.get(processor, [])
        covering = [name for name in whole if processor in families[name]]
        ids += [name for name in covering if name in own or not own.keys() & covering]
        if covering and not here:
            continue
        if run.is_macros:
            ids.append(processor)
        elif spellings == [processor]:
            taken = (each for each in shared if each.rstrip("+-") in settings_of(processor))
            ids += here or [":".join((processor, *taken))]
        else:
            # gfx90a:xnack-:sramecc+ stays as it is, in whatever order its suffixes stand.
            same = {":".join(sorted(each.split(":"))): each for each in here}
            ids += [same.get(":".join(sorted(each.split(":"))), each) for each in spellings]
    return list(dict.fromkeys(ids))


def _whole_families(
    own: Collection[str], spelt: Collection[str], gpus: Collection[str], families: Families
) -> list[str]:
    """Those of which the list has every member. A run that has no family gets none."""
    names = [name for name in (*own, *spelt) if name in families] if families.keys() & own else []
    return [name for name in names if all(each in gpus for each in families[name])]


def _shared_suffixes(run: NameRun, settings_of: Callable[[str], Collection[str]]) -> list[str]:
    """Those that every entry has, but for entries whose GPU has no such setting."""
    suffixes = dict.fromkeys(each for item in run.items for each in item.suffix.split(":")[1:])
    return [
        each
        for each in suffixes
        if all(
            each in item.suffix.split(":") or each.rstrip("+-") not in settings_of(item.name)
            for item in run.items
        )
    ]
