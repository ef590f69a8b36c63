"""What a report is given: it makes each choice once, and records what the answer rests on."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import COMPILER, Measurement, Os
from gfxctl.errors import InputError, Notice
from gfxctl.host.fleet import Fleet
from gfxctl.run.config.stated import Stated
from gfxctl.run.context import Context
from gfxctl.run.inputs import Inputs
from gfxctl.run.selection import TargetChoice, TargetWords, choose_targets, target_words
from gfxctl.run.versions import (
    Choice,
    OsChoice,
    RocmOrPytorch,
    VersionChoice,
    choose_versions,
    from_flags,
)
from gfxctl.verdicts.questions import Question, parse_questions
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Axis, Versions
from gfxctl.version import Version

if TYPE_CHECKING:
    from gfxctl.run.config.list_config import NamedList
    from gfxctl.run.config.named_lists import NamedLists, ResolvedList


class Inquiry:
    """One run's targets, versions and resolver, and the warnings that they have given."""

    def __init__(self, inputs: Inputs, named: NamedList | None = None) -> None:
        """`named` is the list whose versions stand in the place of the config's."""
        self.inputs, self.named = inputs, named
        self._warnings: dict[Notice, None] = {}
        self._relied_on = from_flags(inputs.options)
        self._words: TargetWords | None = None
        self._doubt: Notice | None = None
        self._os: OsChoice | None = None
        self.lists_used: list[ResolvedList] = []  # the named lists among the run's targets

    def warn(self, *notices: Notice) -> None:
        """Record warnings; one that repeats is kept once."""
        self._warnings.update(dict.fromkeys(notices))

    def doubt(self, notice: Notice | None) -> None:
        """Record why the answer may be incomplete. The first reason is kept."""
        self._doubt = self._doubt or notice

    def context(self) -> Context:
        words, config = self._words, self.inputs.config_if_read
        return Context(
            self._relied_on.get("rocm") or self._relied_on.get("pytorch_rocm"),
            self._relied_on.get("pytorch"),
            words.origin if words else None,
            words.where if words and words.origin == "environment" else None,
            config.path,
            (*config.warnings, *self._warnings),
            self._doubt,
            os=self._os,
        )

    @property
    def catalog(self) -> Catalog:
        return self.inputs.catalog

    def fleet(self) -> Fleet:
        fleet = self.inputs.fleet
        self.warn(*fleet.broken)
        self.doubt(fleet.doubt)
        return fleet

    def questions(self, values: Iterable[str]) -> tuple[Question, ...]:
        return parse_questions(self.catalog, values, self.warn)

    def targets(
        self,
        arguments: Sequence[str],
        *,
        default_to_all: bool = False,
        releases: Sequence[Version] = (),
        variables: Mapping[str, str] = {},
        allow_empty_list: bool = False,
    ) -> TargetChoice:
        """`all` is that of the run's ROCm, or of each of `releases`. `variables` come last."""

        def everything() -> list[str]:
            versions = releases or [self.version("rocm")]
            return [name for each in versions for name in self.catalog.all_targets(each).targets]

        words = self._words = target_words(self.inputs, arguments, default_to_all, variables)
        groups = {"all": everything}
        groups |= {name: partial(self.members_of, name) for name in self.inputs.config.lists}
        chosen = choose_targets(
            self.inputs,
            words,
            groups,
            self.warn,
            lambda: allow_empty_list and bool(self.lists_used),
        )
        self.doubt(chosen.doubt)
        return chosen

    @cached_property
    def _named_lists(self) -> NamedLists:
        from gfxctl.run.config.named_lists import NamedLists

        rocm, pytorch, os = self.versions.rocm, self.versions.pytorch, self.versions.os
        outranking = ("flag", "environment")
        by_pytorch = rocm.origin == "pytorch" and pytorch.origin in outranking
        given = Stated(
            self.version("rocm") if rocm.origin in outranking or by_pytorch else None,
            self.version("pytorch") if pytorch.origin in outranking else None,
            self.os() if os.origin in outranking else None,
            pytorch.rocm if by_pytorch else None,
        )

        def fallback() -> Versions:
            return Versions(self.version("rocm"), rocm_origin=self.versions.fixed.rocm_origin)

        return NamedLists(self.inputs.config, self.catalog, self.warn, given, fallback)

    def members_of(self, name: str) -> list[str]:
        self.lists_used.append(resolved := self._named_lists.resolve(name))
        return [str(target) for target in resolved.targets]

    def at_list(self, arguments: Sequence[str]) -> Inquiry:
        """If the targets are one named list, a run at that list's versions. Otherwise this one."""
        lists = self.inputs.config.lists
        words = target_words(self.inputs, arguments, True, {}).texts if lists else ()
        named = lists.get(" ".join(words).strip().lower())
        return Inquiry(self.inputs, named) if named else self

    def merge(self, part: Inquiry, *, versions: bool = False, but: Container[str] = ()) -> None:
        """Record what a run within this one found. Pass `versions` only if it is the only one."""
        self.warn(*(each for each in part._warnings if each.code not in but))
        self._words, self._doubt = part._words, self._doubt or part._doubt
        if versions:
            self._relied_on, self._os = part._relied_on, part._os

    @cached_property
    def versions(self) -> VersionChoice:
        """Looking at these does not put them into the context, as `version` does."""
        config = self.inputs.config.versions
        return choose_versions(self.inputs, self.named.versions(config) if self.named else config)

    def version(self, project: RocmOrPytorch) -> Version:
        self._rely_on(project)
        return self._relied_on[project].version

    def os(self) -> Os:
        choice = self.versions.os
        if problem := choice.problem:
            raise InputError(problem.code, problem.message, problem.hint)
        self._os = choice
        return choice.name

    def stated(self, project: RocmOrPytorch) -> Choice | None:
        """The version that was given or found, as against the default."""
        if getattr(self.versions, project).origin == "default":
            return None
        self._rely_on(project)
        return self._relied_on[project]

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(
            self.catalog, self.versions.fixed, self.warn, self._measurements(), self._rely_on
        )

    def resolver_at(self, rocm: Version) -> Resolver:
        """For another ROCm release than the run's."""
        fixed = self.versions.fixed

        def rely_on(axis: Axis) -> None:
            if axis in ("os", "pytorch"):
                self._rely_on(axis)

        versions = Versions(rocm, fixed.pytorch, os=fixed.os)
        return Resolver(self.catalog, versions, self.warn, rely_on=rely_on)

    def _rely_on(self, axis: Axis) -> None:
        if axis == "os":
            self.os()
            return
        choice: Choice = getattr(self.versions, axis)
        if problem := choice.problem:
            raise InputError(problem.code, problem.message, problem.hint)
        if choice.warning:
            self.warn(choice.warning)
        self._relied_on[axis] = choice
        host = self._relied_on.get("rocm")
        if axis == "pytorch_rocm" and host and host.version != choice.version:
            message = (
                f"This PyTorch was built with ROCm {choice.version}, so the pytorch-* "
                f"answers use that and not ROCm {host.version}."
            )
            is_found = self.versions.pytorch.origin in ("installed", "saved")
            hint = "--rocm sets both." if is_found else "Leave +rocm off the PyTorch version."
            self.warn(Notice("pytorch-rocm", message, hint))

    def _measurements(self) -> Mapping[str, Measurement]:
        options = self.inputs.options
        measurements: dict[str, Measurement] = {}
        if options.installed:
            from gfxctl.run.installed.measured import installed_measurements

            measurements.update(installed_measurements(self.inputs, self.warn))
        if options.compiler is not None:
            from gfxctl.run.compilers.probe import Clang

            measurements[COMPILER] = Clang(options.compiler).measure
        return measurements
