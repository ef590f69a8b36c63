"""The commands give one answer, for the common GPUs at every release on every OS."""

from functools import cache

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import HARDWARE, OSES, WORST_FIRST
from gfxctl.data.programs import load_ways
from gfxctl.reports.arch_list import arch_list
from gfxctl.reports.check import check
from gfxctl.reports.history import history
from gfxctl.reports.page.cells import VerdictRows
from gfxctl.reports.page.installs import AdviceRows
from gfxctl.reports.page.pools import RELEASE, TARGET, Pools
from gfxctl.reports.page.runs import Runs
from gfxctl.reports.recommend import recommend
from gfxctl.reports.support import support
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import advise
from gfxctl.verdicts.installs.choosing import Request, VersionLimit
from gfxctl.verdicts.installs.standings import USABLE, Standings
from gfxctl.verdicts.timeline import releases_in_order, rocm_to_ask_at
from gfxctl.verdicts.versions import rocm_of
from tests.sampling import sample

CATALOG = Catalog()
# Each GPU that some release has in its group `all`, or that some package has or once had.
COMMON_GPUS = [
    name
    for name, processor in CATALOG.processors.items()
    if processor.architecture and not processor.members
    if any(name in each.targets for each in CATALOG.all_lists)
    or any(name in span.names for span in CATALOG.package("rocm").file.spans)
]
GPUS = sorted({"gfx942", "gfx1100", *sample(COMMON_GPUS, 3)}, key=COMMON_GPUS.index)
COMPONENTS = {each.name: each for each in CATALOG.components() if each.axis != HARDWARE}
ROCMS = CATALOG.releases("rocm").names
EXIT_CODES = {"supported": 0, "experimental": 0, "unsupported": 1, "unknown": 3}
STANDINGS = Standings(CATALOG)

each_os = pytest.mark.parametrize("os", OSES)


@cache
def run(os, rocm=None, pytorch=None):
    return Inquiry(Inputs(Options(rocm, pytorch, no_config=True, os=os), {}))


@cache
def supported(os, rocm=None, pytorch=None, components=tuple(COMPONENTS)):
    """What `support` says, by GPU and component."""
    verdicts = support(run(os, rocm, pytorch), GPUS, components).verdicts
    return {(each.target, each.component): each for each in verdicts}


def on_page(kind, names, os):
    """The page's rows, unpacked, by GPU and name. With them come the texts that they refer to."""
    pools = Pools()
    rows = kind(Runs(run(os).inputs), pools)
    places = {name: rows.rows(each, os, list(map(Target, GPUS))) for name, each in names.items()}
    runs, stored = list(pools.rows), list(pools.cells or pools.advice)

    def unpacked(row):
        pairs = zip(runs[row][::2], runs[row][1::2], strict=True)
        return [stored[place] for place, count in pairs for _ in range(count)]

    found = {
        (gpu, name): unpacked(places[name][at]) for name in names for at, gpu in enumerate(GPUS)
    }
    return found, list(pools.texts)


def at_each_release(os, component):
    """The name of each release that decides the component, with `support`'s answers there."""
    for version in releases_in_order(CATALOG, component.axis):
        name = CATALOG.releases(component.axis).name(version)
        if component.axis == "rocm":
            yield name, supported(os, name)
        elif component.axis == "pytorch":
            yield name, supported(os, str(rocm_to_ask_at(CATALOG, version, os)), name)
        else:
            yield name, supported(os, components=(f"{component.name}@{name}",))


def test_the_gpus_are_the_common_ones():
    assert {"gfx900", "gfx906", "gfx942", "gfx1030", "gfx1103", "gfx1151", "gfx1250"} < set(
        COMMON_GPUS
    )


@each_os
def test_check_and_arch_list_follow_support(os):
    for rocm in (None, *sample(ROCMS.values(), 8, seed=os)):
        inquiry, answers = run(os, rocm), supported(os, rocm)
        for name in COMPONENTS:
            statuses = {gpu: answers[gpu, name].status for gpu in GPUS}
            for status in set(statuses.values()):
                alike = [gpu for gpu in GPUS if statuses[gpu] == status]
                assert check(inquiry, alike, [name], False).exit_code == EXIT_CODES[status]
            listed = arch_list(inquiry, GPUS, [name])
            told = {each.target: each for each in (*listed.dropped, *listed.uncertain)}
            for gpu, status in statuses.items():
                where = (gpu, name, rocm)
                verdict = told.get(gpu)
                assert (gpu in listed.targets) == (not verdict or verdict.status != "unsupported")
                if verdict and verdict.component != name:  # every list needs the compiler too
                    assert verdict.component == "compiler", where
                    assert WORST_FIRST.index(verdict.status) < WORST_FIRST.index(status), where
                    assert status != "supported" or "compiler" not in COMPONENTS[name].requires
                else:
                    assert (verdict.status if verdict else "supported") == status, where


@each_os
def test_history_and_the_page_follow_support(os):
    rows, texts = on_page(VerdictRows, COMPONENTS, os)
    for name, component in COMPONENTS.items():
        releases = dict(at_each_release(os, component))
        names = list(releases)
        told = {gpu: [] for gpu in GPUS}
        for each in history(run(os), GPUS, [name]).ranges:
            count = names.index(each.through) - names.index(each.from_) + 1
            told[each.target] += [(each.status, each.basis)] * count
        for gpu in GPUS:
            verdicts = [answers[gpu, name] for answers in releases.values()]
            assert told[gpu] == [(each.status, each.basis) for each in verdicts], (gpu, name)
            verdicts.append(supported(os)[gpu, name])  # where no version is named
            for cell, verdict in zip(rows[gpu, name], verdicts, strict=True):
                status, basis, text, sources, has_defect = cell
                reason = texts[text].replace(TARGET, gpu).replace(RELEASE, verdict.version or "")
                assert (status, basis, reason) == (verdict.status, verdict.basis, verdict.reason)
                assert tuple(texts[each] for each in sources) == verdict.sources
                assert has_defect == bool(verdict.defects), verdict


@each_os
def test_the_page_recommends_what_recommend_does(os):
    subjects = [*CATALOG.packages(), *load_ways(CATALOG)]
    rows, texts = on_page(AdviceRows, {name: name for name in subjects}, os)
    for gpu in GPUS:
        for name in subjects:
            report = recommend(run(os), name, [gpu], None, None)
            mark, _, (_, *words), steps, *_ = rows[gpu, name][0]
            (own,) = report.targets
            is_nightly = report.backend == "rocm" and own.standing == "nightly"
            assert mark == (
                report.backend if report.is_program and not is_nightly else own.standing
            )
            shown = [texts[each].replace(TARGET, gpu) for each in (*words, *steps)]
            assert shown == [report.summary, own.reason, *report.steps]


@each_os
def test_support_names_the_backend_that_recommend_takes(os):
    ways = support(run(os), GPUS, ()).programs
    assert len(ways) == len(GPUS) * len(load_ways(CATALOG))
    for way in ways:
        report = recommend(run(os), way.program, [way.target], None, None)
        assert (way.backend, way.summary) == (report.backend, report.summary)


def advised(package, gpu, os, rocm=None, version=None):
    limits = (each and VersionLimit(each, exact=True) for each in (rocm, version))
    return advise(CATALOG, Request(package, (Target(gpu),), os, *limits), STANDINGS)


@each_os
def test_recommend_has_rocm_exactly_where_support_has_packages(os):
    for rocm, name in ROCMS.items():
        for gpu in GPUS:
            (own,) = advised("rocm", gpu, os, rocm).targets
            status = supported(os, name)[gpu, "packages"].status
            where = (gpu, name, own.standing, status)
            assert (own.standing in ("official", "published")) == (status == "supported"), where
            assert own.standing != "nightly" or status != "unsupported", where
            if own.standing == "official":
                assert supported(os, name)[gpu, "official"].status == "supported", where


@each_os
@pytest.mark.parametrize("package", ["pytorch", "jax", "vllm"])
def test_what_recommend_offers_is_a_yes_to_support(os, package):
    offered = 0
    for rocm in (None, *ROCMS):
        for gpu in GPUS:
            advice = advised(package, gpu, os, rocm)
            if (build := advice.build) is None or advice.targets[0].standing == "nightly":
                continue
            offered += 1
            at, where = str(rocm_of(CATALOG, build)), (gpu, advice.summary)
            assert supported(os, at)[gpu, "rocblas"].status == "supported", where
            if advice.targets[0].standing == "official":
                assert supported(os, at)[gpu, "official"].status == "supported", where
            if package != "pytorch":
                answers = supported(os, at, components=(f"{package}@{build.name}",))
                assert answers[gpu, package].status == "supported", where
            elif build.channel.name == COMPONENTS["pytorch-wheel"].channel:
                answers = supported(os, at, build.name, ("pytorch-wheel",))
                assert answers[gpu, "pytorch-wheel"].status == "supported", where
    assert offered or (os != "linux" and package != "pytorch")


@each_os
def test_a_yes_for_a_wheel_can_be_installed(os):
    for rocm, name in ROCMS.items():
        for gpu in GPUS:
            for package, component in (("pytorch", "pytorch-wheel"), ("jax", "jax")):
                if (verdict := supported(os, name)[gpu, component]).status == "supported":
                    series = VersionLimit(rocm._replace(patch=0))
                    request = Request(package, (Target(gpu),), os, series)
                    standing = advise(CATALOG, request, STANDINGS).targets[0].standing
                    assert standing in USABLE, (name, verdict)


@each_os
def test_nothing_is_a_plain_yes_where_a_library_that_it_needs_is_a_no(os):
    for name in ("vllm", "sglang", "jax", "pytorch-wheel", "flash-attention", "aiter"):
        assert "rocblas" in (*COMPONENTS[name].requires, *COMPONENTS[name].uses)
    pytorches = CATALOG.releases("pytorch").names.items()
    pairs = [(str(rocm_to_ask_at(CATALOG, version, os)), name) for version, name in pytorches]
    for versions in (*((rocm,) for rocm in ROCMS.values()), *pairs):
        answers = supported(os, *versions)
        for (gpu, name), verdict in answers.items():
            needs = (*COMPONENTS[name].requires, *COMPONENTS[name].uses)
            if verdict.status == "supported":
                lacking = [
                    each
                    for each in needs
                    if each in COMPONENTS and COMPONENTS[each].axis == "rocm"
                    if answers[gpu, each].status == "unsupported"
                ]
                assert not lacking, (versions, verdict)
