"""Following doctor's advice on overrides never makes a machine worse, and comes to an end."""

from functools import cache

import pytest

from tests.binary.samples import tensile_files, write
from tests.reports.patients import WHEEL, examine, machine, with_wheel
from tests.reports.programs import OVERRIDE, followed, with_driver, with_ollama
from tests.sampling import sample

RANK = ("no", "unknown", "yes")
GPUS = [
    *(["gfx1031"], ["gfx1103"], ["gfx1100"], ["gfx1010"], ["gfx1031", "gfx1036"]),
    *(["gfx1100", "gfx1031"], ["gfx1036", "gfx1100"], ["gfx1103", "gfx1102"]),
    *(["gfx1030", "gfx1032"], ["gfx1201", "gfx1102"], ["gfx900", "gfx1032"]),
]
SETTINGS = [
    {},
    {OVERRIDE: "10.3.0"},
    {OVERRIDE: "11.0.0"},
    {f"{OVERRIDE}_1": "10.3.0"},
    {f"{OVERRIDE}_1": "10.3.2"},
    {OVERRIDE: "10.3.0", f"{OVERRIDE}_1": "11.0.0"},
    {OVERRIDE: "11.0.0", f"{OVERRIDE}_2": "10.3.0"},
    {"HIP_VISIBLE_DEVICES": "1"},
]


def with_rocm(tree):
    """As Arch builds it, for GPUs that the programs lack."""
    kernels = tensile_files(*WHEEL, "gfx1031", "gfx1036", "gfx1102", "gfx1103")
    write(tree.rocm("7.2.0").root / "opt/rocm/lib/rocblas/library", kernels)
    return tree


SOFTWARE = {
    "pytorch": (with_wheel, None),
    "ollama": (with_ollama, "ollama"),
    "old ollama": (lambda tree: with_ollama(tree, rocm="rocm"), "ollama"),
    "ollama with vulkan": (lambda tree: with_driver(with_ollama(tree, vulkan=True)), "ollama"),
    "ollama beside rocm": (lambda tree: with_rocm(with_ollama(tree)), None),
}


@pytest.mark.parametrize(
    ("gpus", "software"),
    [(gpus, each) for gpus in GPUS for each in sample(SOFTWARE, 1, seed=str(gpus))],
    ids=lambda value: value if isinstance(value, str) else "+".join(value),
)
def test_advice_on_overrides(tmp_path, gpus, software):
    install, program = SOFTWARE[software]
    tree = install(machine(tmp_path, *gpus))

    @cache
    def report_on(**env):
        return examine(tree, program=program, **env)

    for env in SETTINGS:
        seen = []
        while env not in seen:
            seen.append(env)
            report = report_on(**env)
            for step in (each.fix for each in report.findings):
                after = report_on(**followed(step, env)).verdict
                assert RANK.index(after.works) >= RANK.index(report.verdict.works), (env, step)
            env = followed(report.verdict.next, env)
        assert env == seen[-1], seen  # no circle
        assert "export" not in report.verdict.next, seen  # no step that changes nothing


@pytest.mark.parametrize(("target", "value"), [("gfx1031", "10.3.0"), ("gfx1103", "11.0.0")])
def test_an_override_that_ollama_needs_is_to_be_kept(tmp_path, target, value):
    tree = with_rocm(with_ollama(machine(tmp_path, target)))
    report = examine(tree, OLLAMA_IGPU_ENABLE="1", **{OVERRIDE: value})
    assert report.verdict.works == "yes"
    assert [each.fix[:7] for each in report.findings if each.check == "override"] == ["Keep it"]


def test_no_override_is_offered_that_hides_a_working_gpu(tmp_path):
    report = examine(with_ollama(machine(tmp_path, "gfx1100", "gfx1031")), program="ollama")
    assert report.verdict.works == "yes"
    assert OVERRIDE not in report.verdict.next


def test_without_its_offer_a_services_fix_still_says_where_variables_go(tmp_path):
    """`--run` takes the offer back when the override fails too."""
    tree = with_ollama(machine(tmp_path, "gfx1031"), unit="[Service]\n", rocm="rocm", vulkan=True)
    (finding,) = (f for f in examine(tree, program="ollama").findings if f.without_offer)
    assert OVERRIDE in finding.fix
    assert OVERRIDE not in finding.without_offer
    assert 'Environment="OLLAMA_VULKAN=1"' in finding.without_offer
    assert finding.without_offer.endswith("`sudo systemctl restart ollama`.")
