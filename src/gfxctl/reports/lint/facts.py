"""Connecting the checks of lists to the resolver, which they may not import themselves."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError, Notice
from gfxctl.lists.facts import Facts
from gfxctl.target import Target
from gfxctl.verdicts.names import refuse_conflicts
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import parse_version


def facts_of(catalog: Catalog, rocm: str | None = None, unmet: Sequence[str] = ()) -> Facts:
    resolver = cache(lambda version: Resolver(catalog, Versions(parse_version(version))))

    def status(what: str, name: str, version: str) -> str:
        if what in catalog.component_names:
            return resolver(version).claim(Question(what), Target(name)).status
        from gfxctl.verdicts.builtins import builtin_verdict

        return builtin_verdict(what, Target(name), catalog).status

    return Facts(catalog, rocm, unmet, status, _conflict)


def _conflict(targets: Sequence[Target]) -> Notice | None:
    try:
        refuse_conflicts(targets)
    except InputError as error:
        return error.notice
    return None
