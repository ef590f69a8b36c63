"""A build list with the unsupported targets filtered out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gfxctl.data.model import COMPILER, Verdict
from gfxctl.errors import Notice
from gfxctl.reports.report import Refusable
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.selection import VARIABLE
from gfxctl.run.sifting import Sifted, refusal_of, sift
from gfxctl.target import Target, processor_of
from gfxctl.verdicts.questions import Question
from gfxctl.wording import joined


@dataclass(frozen=True)
class ArchList(Refusable):
    """The targets that stay, and the verdict on each that does not or is in doubt."""

    targets: tuple[str, ...]
    value: str  # what the command prints: empty when it fails
    dropped: tuple[Verdict, ...]
    uncertain: tuple[Verdict, ...]
    refusal: Notice | None = field(default=None, metadata={"json": False})
    messages: tuple[str, ...] = ()  # what the command would print on stderr, but for its error

    restated = ("experimental-target", "unknown-target")

    def __str__(self) -> str:
        return self.value


def arch_list(
    inquiry: Inquiry,
    targets: Sequence[str],
    components: Sequence[str],
    *,
    strict: bool = False,
    allow_empty: bool = False,
    spell: Callable[[Sequence[str]], str] = ";".join,
    variable: str | None = None,
    for_spack: bool = False,
) -> ArchList:
    """`spell` makes the line from the names; `variable` is what the user will set to it."""
    run = inquiry.at_list(targets)
    questions = run.questions(components)
    chosen = run.targets(targets, default_to_all=True, allow_empty_list=True)
    sifted = _sift_with_lists(run, chosen.targets, questions, strict)
    if for_spack:
        sifted = _as_spack_takes(inquiry, sifted)
    names = tuple(map(str, sifted.kept))
    refusal = refusal_of(chosen.doubt, sifted, allow_empty)
    if variable == VARIABLE and not refusal:
        _warn_of_whole_build(run, sifted)
    inquiry.merge(run, versions=True)
    value = "" if refusal or chosen.doubt else spell(names)
    return ArchList(names, value, sifted.dropped + sifted.misspelt, sifted.uncertain, refusal)


def _sift_with_lists(
    inquiry: Inquiry, targets: Sequence[Target], questions: Sequence[Question], strict: bool
) -> Sifted:
    """What a named list dropped is told too. What it keeps stays, but for --for and --strict."""
    lists = inquiry.lists_used
    exempt = {name for each in lists if not (questions or strict) for name in each.exempt}
    asked = [target for target in targets if target.processor not in exempt]
    own = sift(inquiry.resolver, asked, questions, strict, inquiry.warn)
    kept = tuple(each for each in targets if each.processor in exempt or each in own.kept)
    return _combined([*(each.sifted for each in lists), own], kept, strict)


def _combined(parts: Sequence[Sifted], kept: tuple[Target, ...], strict: bool) -> Sifted:
    doubts = {verdict.target: verdict for part in parts for verdict in part.uncertain}
    uncertain = tuple(doubts[str(each)] for each in kept if str(each) in doubts)
    dropped = tuple(verdict for part in parts for verdict in part.dropped)
    misspelt = tuple(verdict for part in parts for verdict in part.misspelt)
    if strict:  # it also drops what a list's own `for` only doubts
        kept = tuple(each for each in kept if str(each) not in doubts)
        dropped, uncertain = dropped + uncertain, ()
    return Sifted(kept, tuple(dict.fromkeys(dropped)), uncertain, misspelt)


def _as_spack_takes(inquiry: Inquiry, sifted: Sifted) -> Sifted:
    """A later Spack may know another processor, so only another spelling is refused."""
    from gfxctl.data.consumers import spack_targets

    names, sources = spack_targets(inquiry.catalog)
    others = [target for target in sifted.kept if str(target) not in names]
    refused = [target for target in others if target.settings or target.is_generic]
    if new := [str(target) for target in others if target not in refused]:
        message = f"Spack's amdgpu_target had no {joined(new, 'or')} when gfxctl's data was read."
        inquiry.warn(Notice("not-in-spack", message, "Check that your Spack takes it."))
    verdicts = []
    for target in refused:
        members = inquiry.catalog.members.get(target.processor) or [target.processor]
        reason = f"{target} is not among Spack's values for amdgpu_target. Use {','.join(members)}."
        verdicts.append(
            Verdict(str(target), "spack", None, "unsupported", "cited", reason, sources)
        )
    return sifted.refusing(verdicts)


def _warn_of_whole_build(inquiry: Inquiry, sifted: Sifted) -> None:
    def compiles(name: str) -> bool:
        verdict = inquiry.resolver.verdict(Question(COMPILER), Target(processor_of(name)))
        return verdict.status == "supported"

    lost = [each.target for each in sifted.dropped if each.component != COMPILER]
    if lost := [name for name in lost if compiles(name)]:
        inquiry.warn(
            Notice(
                "whole-build",
                f"Leaving {', '.join(lost)} out of {VARIABLE} takes that GPU out of the whole "
                "build, not only out of the part named by --for.",
                "`gfxctl env pytorch` keeps it and switches off what it lacks.",
            )
        )
