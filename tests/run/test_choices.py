"""The edges of choosing targets and versions. tests/cli/test_sources.py has the order."""

import pytest

from gfxctl.data.catalog import Catalog
from gfxctl.run.inputs import Inputs, Options
from gfxctl.run.inquiry import Inquiry
from gfxctl.target import Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.versions import pytorch_for, rocm_for
from gfxctl.version import parse_version
from tests.host import outputs
from tests.host.trees import NODES

VENV = {"VIRTUAL_ENV": "/venv"}


def codes(run):
    return [each["code"] for each in run.json["warnings"]]


@pytest.fixture
def ask(gfxctl, tree):
    return lambda line, **keys: gfxctl(*line.split(), "--sysroot", tree.root, "--json", **keys)


def test_a_driver_that_cannot_be_read_is_not_taken_for_no_gpu(ask, tree):
    tree.file(NODES)  # there, but not a folder that can be listed
    run = ask("arch-list")
    assert (run.code, run.json["context"]["targets_origin"]) == (3, "detected")
    assert run.json["result"]["targets"] == []


@pytest.mark.parametrize(("host", "built_with", "kept"), [("6.2", "7.2", 1), ("7.2", "6.2", 0)])
def test_a_list_for_pytorch_needs_the_compiler_of_pytorchs_rocm(
    ask, tree, tmp_path, host, built_with, kept
):
    tree.rocm(host).pytorch(f"2.9.1+rocm{built_with}", hip="1")
    (tmp_path / "gfxctl.toml").write_text(
        '[new_components.ours]\naxis = "pytorch"\nothers = "supported"'
    )
    run = ask("arch-list gfx950 --for ours --allow-empty", env=VENV)
    assert run.json["result"]["targets"] == ["gfx950"] * kept
    assert run.json["context"]["rocm"] == {"version": f"{built_with}.0", "origin": "pytorch"}
    assert ask("arch-list gfx950", env=VENV).code == kept


@pytest.mark.parametrize(("host", "expected"), [("6.4", []), ("6.2", ["pytorch-rocm"])])
def test_two_rocms_in_one_answer_are_told(ask, tree, host, expected):
    tree.rocm(host).pytorch("2.9.1+rocm6.4", hip="1")
    run = ask("support gfx942 --for compiler --for pytorch-hipblaslt", env=VENV)
    assert [code for code in codes(run) if code != "known-defect"] == expected
    assert run.json["context"]["rocm"] == {"version": f"{host}.0", "origin": "installed"}


def test_a_pytorch_for_cuda_does_not_count_as_installed(ask, tree):
    tree.rocm("7.2").pytorch("2.6.0+cu124", cuda="12.4")
    run = ask("support gfx942 --for pytorch-hipblaslt", env=VENV)
    assert run.json["context"]["pytorch"]["origin"] == "default"
    assert codes(run) == ["default-pytorch"]


def test_the_first_source_of_pytorchs_version_wins(ask, tree, tmp_path):
    def pytorch(flags="", **env):
        run = ask(f"support gfx942 --for pytorch-tf32 {flags}", env=VENV | env)
        return tuple(run.json["context"]["pytorch"].values())

    tree.pytorch("2.9.1+rocm6.4", hip="1")
    assert pytorch() == ("2.9.1", "installed")
    (tmp_path / "gfxctl.toml").write_text('pytorch = "2.8"')
    assert pytorch(GFXCTL_PYTORCH=" ") == ("2.8.0", "config")
    assert pytorch(GFXCTL_PYTORCH="2.7") == ("2.7.0", "environment")
    assert pytorch("--pytorch 2.6", GFXCTL_PYTORCH="2.7") == ("2.6.0", "flag")


def test_a_bad_variable_matters_only_to_an_answer_that_needs_it(ask):
    env = {"GFXCTL_ROCM": "seven"}
    assert ask("check gfx942 --for mfma", env=env).code == 0
    run = ask("check gfx942 --for compiler", env=env)
    assert run.code == 2
    assert "GFXCTL_ROCM" in run.json["error"]["message"]


def test_a_bad_target_says_where_it_was_written(ask):
    error = ask("arch-list", env={"PYTORCH_ROCM_ARCH": "sm_90"}).json["error"]
    assert error["message"].startswith("PYTORCH_ROCM_ARCH: ")
    assert error["code"] == ask("arch-list sm_90").json["error"]["code"]
    assert error["hint"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("check --for mfma", "no-targets"),
        ("arch-list ;", "no-targets"),
        ("arch-list native", "no-gpu"),
    ],
)
def test_no_targets_is_bad_input(ask, line, code):
    run = ask(line)
    assert (run.code, run.json["error"]["code"]) == (2, code)


def test_a_login_node_does_not_choose_the_rocm(gfxctl):
    stream = outputs.snapshot(rocm="6.2.0") + outputs.snapshot("gfx942", rocm="7.2.0")
    report = gfxctl("arch-list", "--from", "-", "--json", stdin=stream).json
    assert report["context"]["rocm"] == {"version": "7.2.0", "origin": "saved"}


def test_saved_machines_do_not_take_this_machines_pytorch(gfxctl, tree):
    env = {"VIRTUAL_ENV": tree.pytorch("2.6.0+rocm6.2", hip="1").root / "venv"}
    line = ("support", "--for", "pytorch-tf32", "--json")
    assert gfxctl(*line, "gfx942", env=env).json["context"]["pytorch"]["origin"] == "installed"
    saved = gfxctl(*line, "--from", "-", stdin=outputs.snapshot("gfx942"), env=env)
    assert saved.json["context"]["pytorch"]["origin"] == "default"


def inquiry_of(tree, env=None, **options):
    return Inquiry(Inputs(Options(sysroot=tree.root, no_config=True, **options), env or {}))


def test_only_a_version_that_was_given_or_found_is_stated(tree):
    inquiry = inquiry_of(tree, pytorch="2.8.0+rocm6.4")
    assert str(inquiry.stated("rocm").version) == "6.4.0"
    assert inquiry.context().rocm.origin == "pytorch"
    assert inquiry_of(tree).stated("pytorch") is None


def test_a_broken_snapshot_is_doubt_for_whoever_reads_the_machines(tree):
    tree.file("a.json", outputs.snapshot("gfx942")).file("b.json", "{")
    inquiry = Inquiry(Inputs(Options(saved=(str(tree.root),), no_config=True), {}))
    inquiry.fleet()
    assert inquiry.context().doubt.code == "incomplete"


@pytest.mark.parametrize(
    ("component", "version", "rests_on"),
    [("pytorch-tf32", "2.9.0", {"pytorch", "os"}), ("compiler", "6.4.0", {"os"})],
)
def test_another_release_keeps_the_runs_pytorch(tree, component, version, rests_on):
    inquiry = inquiry_of(tree.rocm("7.2"), {"GFXCTL_PYTORCH": "2.9"})
    resolver = inquiry.resolver_at(parse_version("6.4"))
    assert resolver.verdict(Question(component), Target("gfx942")).version == version
    context = inquiry.context()
    assert {axis for axis in ("rocm", "pytorch", "os") if getattr(context, axis)} == rests_on


@pytest.mark.parametrize(("value", "told"), [("mi300x", 0), ("gfx90a", 1), ("sm_90", 1)])
def test_a_variable_that_the_config_overrules_is_told_if_it_differs(ask, tmp_path, value, told):
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx942"]\nrocm = "7.2"')
    assert codes(ask("arch-list", env={"PYTORCH_ROCM_ARCH": value})) == ["config-overrules"] * told


@pytest.mark.parametrize(("installed", "told"), [("7.2.0", 0), ("7.2.4", 0), ("7.1.1", 1)])
def test_a_configs_rocm_stands_for_its_whole_series(ask, tree, tmp_path, installed, told):
    tree.rocm(installed)
    (tmp_path / "gfxctl.toml").write_text('rocm = "7.2"')
    assert codes(ask("arch-list gfx942")) == ["config-overrules"] * told


def test_a_default_is_the_newest_that_goes_with_the_other_version(tree):
    catalog = Catalog()
    by_rocm = inquiry_of(tree, rocm="6.4").versions.pytorch
    assert by_rocm.version == pytorch_for(catalog, parse_version("6.4"), "linux")
    assert by_rocm.warning.message.endswith("the newest that pytorch.org builds for ROCm 6.4.0.")
    by_pytorch = inquiry_of(tree, pytorch="2.8").versions.rocm
    assert by_pytorch.version == rocm_for(catalog, parse_version("2.8"))
    assert by_pytorch.warning.message.endswith("the newest that goes with PyTorch 2.8.0.")
    neither = inquiry_of(tree).versions
    assert neither.rocm.version == catalog.releases("rocm").mainline()[-1]
    assert "the newest that AMD builds for ROCm" in neither.pytorch.warning.message
    for choice in (neither.rocm, inquiry_of(tree, rocm="1.0").versions.pytorch):
        assert choice.warning.message.endswith("the newest in the data.")


def test_a_part_of_a_run_passes_on_its_doubt_but_not_its_versions(tree):
    whole, part = inquiry_of(tree), inquiry_of(tree.file(NODES))
    part.targets([])
    part.version("rocm")
    whole.merge(part)
    assert (whole.context().doubt.code, whole.context().rocm) == ("unreadable-gpu", None)


def test_the_way_out_of_two_rocms_fits_where_pytorchs_came_from(ask, tree):
    def hint(flags, env):
        run = ask(f"support gfx942 --for compiler --for pytorch-tf32 {flags}", env=env)
        return next(each["hint"] for each in run.json["warnings"] if each["code"] == "pytorch-rocm")

    tree.rocm("6.2").pytorch("2.9.1+rocm6.4", hip="1")
    assert hint("", VENV).startswith("--rocm")
    assert "+rocm" in hint("--rocm 6.2 --pytorch 2.9.1+rocm6.4", {})


def test_no_gpu_is_said_of_the_machine_that_was_asked(gfxctl, ask):
    assert "on this machine" in ask("arch-list native").err
    assert "--from" in gfxctl("arch-list", "--from", "-", stdin=outputs.snapshot()).err


def test_each_target_that_an_override_keeps_is_told_once(ask, tmp_path):
    rule = '[[overrides]]\ncomponent = "ck"\ntargets = ["{}"]\nstatus = "{}"\nreason = "Ours."\n'
    rules = rule.format("gfx90a", "experimental") + rule.format("gfx942", "supported")
    (tmp_path / "gfxctl.toml").write_text(rules)
    run = ask("arch-list gfx90a gfx942 gfx950 --for ck --rocm 7.2")
    assert codes(run) == ["experimental-target", "override"]
    assert run.json["warnings"][1]["message"].startswith("gfx942")


@pytest.mark.parametrize(
    ("env", "options", "rocm", "own"),
    [
        ({"GFXCTL_ROCM": "7.2"}, {"pytorch": "2.8.0+rocm6.4"}, "6.4.0", None),
        ({"GFXCTL_PYTORCH": "2.8.0+rocm6.4"}, {"rocm": "7.2"}, "7.2.0", "6.4.0"),
        ({}, {"pytorch": "2.8.0+rocm6.4", "rocm": "7.2"}, "7.2.0", "6.4.0"),
        ({}, {"pytorch": "2.8.0+rocm6.4", "rocm": "6.4.2"}, "6.4.2", None),
    ],
)
def test_a_pytorchs_rocm_is_the_runs_only_from_a_firmer_source(tree, env, options, rocm, own):
    chosen = inquiry_of(tree, env, **options).versions.fixed
    assert (str(chosen.rocm), chosen.pytorch_rocm and str(chosen.pytorch_rocm)) == (rocm, own)


def test_the_os_is_that_of_the_machines_with_gpus(gfxctl, tree):
    def listed(text):
        return gfxctl("arch-list", "--rocm", "7.2", "--from", "-", "--json", stdin=text).json

    windows = outputs.hipinfo("gfx1100")
    assert listed(outputs.snapshot() + windows)["context"]["os"] == "windows"
    assert listed(outputs.snapshot("gfx942") + windows)["error"]["code"] == "os-differs"
    assert inquiry_of(tree.file("dev/dxg")).os() == "wsl"


def test_a_choice_says_whether_it_is_the_machines_and_which_variable_gave_it(tree):
    inquiry = inquiry_of(tree.gpu("gfx90a"), {"PYTORCH_ROCM_ARCH": "gfx942"})
    assert not inquiry.targets([]).is_native
    assert inquiry.context().targets_variable == "PYTORCH_ROCM_ARCH"
    assert inquiry.targets(["native"]).is_native
    assert inquiry.context().targets_variable is None


def test_our_own_variable_outranks_the_config_and_arguments_lead_saved_machines(
    gfxctl, ask, tmp_path
):
    (tmp_path / "gfxctl.toml").write_text('targets = ["gfx942"]')
    assert ask("arch-list", env={"GFXCTL_TARGETS": "gfx90a"}).json["result"]["value"] == "gfx90a"
    run = gfxctl("arch-list", "gfx950", "--from", "-", "--json", stdin=outputs.snapshot("gfx90a"))
    assert run.json["context"]["targets_origin"] == "arguments"
