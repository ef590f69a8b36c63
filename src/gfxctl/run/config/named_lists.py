"""The targets of the config's named lists. They depend on the config and the data alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import Verdict
from gfxctl.errors import InputError, Notice, Warn
from gfxctl.run.config.keys import Config
from gfxctl.run.config.list_config import NamedList, words_of
from gfxctl.run.config.stated import Stated
from gfxctl.run.sifting import Sifted, sift
from gfxctl.target import Target, processor_of
from gfxctl.verdicts.names import TargetNames, refuse_conflicts
from gfxctl.verdicts.questions import parse_questions
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions


class ResolvedList(NamedTuple):
    definition: NamedList
    versions: Versions
    sifted: Sifted
    excepted: tuple[Target, ...]
    origins: Mapping[str, str]  # by processor, the entry of `targets` that brought it in
    exempt: frozenset[str]  # processors that a `keep` holds, here or in a list within
    inner: tuple[ResolvedList, ...]
    named: frozenset[str]  # processors that `targets` names singly, and not through a group or list

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.sifted.kept


class _Located(InputError):
    """An error that already says in which list it arose."""


class NamedLists:
    """`given` is what flags and variables say, which outranks every list.

    `fallback` gives the ROCm version for a list that has none, where one may be assumed.
    """

    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        warn: Warn,
        given: Stated | None = None,
        fallback: Callable[[], Versions] | None = None,
    ) -> None:
        self._config, self._lists = config, config.lists
        self._catalog = catalog
        self._warn = warn
        self._given = given or Stated()
        self._fallback = fallback
        self._resolved: dict[tuple[str, Versions], ResolvedList] = {}

    @property
    def groups(self) -> dict[str, Callable[[], list[str]]]:
        """Each list as a group, for TargetNames."""
        return {name: partial(self._members, name) for name in self._lists}

    def _members(self, name: str) -> list[str]:
        return [str(target) for target in self.resolve(name).targets]

    def resolve(self, name: str, outer: Versions | None = None) -> ResolvedList:
        """`outer` are the versions of the list that it is in, for those that it lacks."""
        definition = self._lists[name]
        try:
            versions = self._versions(definition, outer)
            if (name, versions) not in self._resolved:
                self._resolved[name, versions] = self._resolve(definition, versions)
        except _Located:
            raise
        except InputError as error:
            message = f"{self._config.path}: lists.{name}: {error.message}"
            raise _Located(error.code, message, error.hint) from None
        return self._resolved[name, versions]

    def _versions(self, definition: NamedList, outer: Versions | None) -> Versions:
        stated = self._given.over(definition.versions(self._config.versions))
        is_stated = stated.rocm is not None
        base = outer or (None if is_stated or not self._fallback else self._fallback())
        if base:
            label = base.rocm if base.is_pair_built else None
            stated = stated.over(Stated(base.rocm, base.pytorch, base.os, label))
        if stated.rocm is None:
            raise InputError(
                "no-rocm-version",
                "The list has no ROCm version, and this machine's must not decide it.",
                'Add one, such as rocm = "7.2", to the list or to the top of the config.',
            )
        origin = base.rocm_origin if base and not is_stated else "asked"
        os = stated.os or "linux"
        return Versions(stated.rocm, stated.pytorch, None, os, bool(stated.pytorch_rocm), origin)

    def _resolve(self, definition: NamedList, versions: Versions) -> ResolvedList:
        catalog, used = self._catalog, {}

        def inner(name: str) -> list[str]:
            used[name] = self.resolve(name, versions)
            return [str(target) for target in used[name].targets]

        words = words_of((*definition.targets, *definition.excepted, *definition.keep))
        groups: dict[str, Callable[[], Sequence[str]]] = {
            "all": lambda: catalog.all_targets(versions.rocm).targets,
            "native": _refuse_native,
            **{word: partial(inner, word) for word in words if word in self._lists},
        }
        names = TargetNames(catalog, groups)
        named = names.parse(definition.targets)
        within = tuple(used.values())
        excepted = names.parse(definition.excepted)
        exempt = {each.processor for each in names.parse(definition.keep)}
        exempt.update(*(each.exempt for each in within if not definition.components))
        own_words = words_of(definition.targets)
        targets = _chosen(named, own_words, excepted)
        refuse_conflicts(targets)

        def warn(*notices: Notice) -> None:
            self._warn(*(each for each in notices if each.code != "override"))

        sifted = sift(
            Resolver(catalog, versions, warn),
            [each for each in targets if each.processor not in exempt],
            parse_questions(catalog, definition.components, warn),
            False,
            warn,
        )
        kept = tuple(t for t in targets if t.processor in exempt or t in sifted.kept)
        origins = {
            target.processor: text.strip()
            for text in reversed(definition.targets)
            for target in names.parse([text])
        }
        sifted, own = sifted._replace(kept=kept), {*map(processor_of, own_words)}
        singly = frozenset(each.processor for each in named if each.typed or each.processor in own)
        return ResolvedList(
            definition, versions, sifted, excepted, origins, frozenset(exempt), within, singly
        )


def _chosen(named: Sequence[Target], words: list[str], excepted: Sequence[Target]) -> list[Target]:
    """Without `except`. A gfx90a:xnack+ among `words` also replaces a group's plain gfx90a."""
    respelt = {each.processor for each in named if each.settings}.difference(words)
    kept = (each for each in named if each.settings or each.processor not in respelt)
    return [e for e in kept if e not in excepted and Target(e.processor) not in excepted]


def _refuse_native() -> list[str]:
    raise InputError(
        "bad-target",
        "`native` cannot be in a list, which must be the same on every machine.",
        "Name the targets.",
    )


def why_absent(resolved: ResolvedList, processor: str) -> str | None:
    """Why the list lacks a GPU that it was asked about. None if nothing ever put it in."""
    if any(each.processor == processor for each in resolved.excepted):
        return f"The list {resolved.name} has it in `except`."
    for verdict in (*resolved.sifted.dropped, *resolved.sifted.misspelt):
        if processor_of(verdict.target) == processor:
            return " ".join((verdict.reason, *verdict.sources[:1]))
    return next(filter(None, (why_absent(each, processor) for each in resolved.inner)), None)


def dropped_from(resolved: ResolvedList) -> Iterable[tuple[Verdict, bool]]:
    """What the data took out of a list or of those within it, each with whether it was `named`."""
    settled = {each.processor for each in (*resolved.targets, *resolved.excepted)}
    found: dict[str, tuple[Verdict, bool]] = {}
    pending, seen = [resolved], set()
    for each in pending:
        if id(each) not in seen:
            seen.add(id(each))
            pending += each.inner
            for verdict in each.sifted.dropped:
                name = processor_of(verdict.target)
                if name not in settled and (name not in found or name in each.named):
                    found[name] = verdict, name in each.named
    return found.values()
