"""`support` for a person: the headline answers about one GPU, and what to do next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from gfxctl.data.headlines import Headline, load_headlines
from gfxctl.data.model import WORST_FIRST, Verdict
from gfxctl.reports.report import Report
from gfxctl.reports.support import ProgramWay, program_ways
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.install_request import wanted_pair, with_products
from gfxctl.run.selection import TargetChoice
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import advise
from gfxctl.verdicts.installs.choosing import Request
from gfxctl.verdicts.installs.standings import Standing
from gfxctl.verdicts.questions import Question


class PytorchBuild(NamedTuple):
    standing: Standing
    label: str  # whose build of what, as in "AMD's 2.15.0 for ROCm 10.2.0"
    has_command: bool


@dataclass(frozen=True)
class Overview(Report):
    target: Target
    architecture: str | None
    official: Verdict
    pytorch: PytorchBuild
    programs: tuple[ProgramWay, ...]
    headlines: tuple[tuple[Headline, Verdict], ...]
    is_set_up: bool  # the GPU is in this machine, beside a ROCm build of PyTorch
    given: tuple[str, ...]  # the arguments that the next command needs, to be about the same GPU

    restated = ("default-rocm", "default-pytorch", "default-version", "known-defect")


def overview(inquiry: Inquiry, chosen: TargetChoice) -> Overview | None:
    """None unless the run is about one real GPU that the data knows."""
    if len(chosen.targets) != 1 or chosen.doubt:
        return None
    known = inquiry.catalog.processors.get(chosen.targets[0].processor)
    if known is None or not known.architecture or known.members:
        return None
    (target,) = with_products(inquiry, chosen.targets) if chosen.is_native else chosen.targets
    request = Request("pytorch", (target,), inquiry.os(), *wanted_pair(inquiry))

    def best(components: tuple[str, ...]) -> Verdict:
        verdicts = (inquiry.resolver.verdict(Question(name), target) for name in components)
        return max(verdicts, key=lambda verdict: WORST_FIRST.index(verdict.status))

    advice = advise(inquiry.catalog, request)
    build = advice.build
    label = f"{build.channel.publisher}'s {build.name} for ROCm {build.rocm_name}" if build else ""
    options = inquiry.inputs.options
    is_here = chosen.origin == "detected"
    flags = {"--rocm": options.rocm, "--pytorch": options.pytorch, "--os": options.os}
    flags["--sysroot"] = str(options.sysroot) if options.sysroot else None
    return Overview(
        target,
        known.architecture,
        best(("official",)),
        PytorchBuild(advice.targets[0].standing, label, advice.install is not None),
        program_ways(inquiry, (target,)),
        tuple((each, best(each.components)) for each in load_headlines(inquiry.catalog)),
        is_here and inquiry.versions.pytorch.origin == "installed" and not any(flags.values()),
        (
            *(() if is_here else target.typed[:1] or (target.processor,)),
            *(word for flag, value in flags.items() if value for word in (flag, value)),
        ),
    )
