"""The lint, on the shipped data and on copies that each have one fault."""

import pytest

from gfxctl.data.catalog import Catalog
from tests.tools.copies import copy_data, edit
from tools.lint_data import (
    CONTENT,
    STRUCTURE,
    answers,
    builds,
    components,
    consumers,
    defects,
    messages,
    problems,
    releases,
    remarks,
    run,
    sources,
    targets,
)

CITED = {"sources": ["pytorch-pr@1"]}


@pytest.fixture
def folder(tmp_path):
    return copy_data(tmp_path, shares="observed")


def by(rule, *faults):
    """Faults that one rule must find. Only that rule is run on them, as the whole lint is slow."""
    assert rule in STRUCTURE + CONTENT
    return [(rule, *fault) for fault in faults]


def complaints(folder, rule):
    return "\n".join(run(Catalog(folder), [rule]))


def test_the_shipped_data_is_sound():
    assert problems(Catalog()) == []


@pytest.mark.parametrize(
    ("rule", "table", "change", "complaint"),
    [
        *by(
            components.check,
            ("components/hipblas span 0", {"until": "10.2"}, "overlaps"),
            ("components/hipblas span 0", {"supported": ["gfx777"]}, "undefined target gfx777"),
            ("components/hipblas span 0", {"supported": ["gfx90a"] * 2}, "repeats gfx90a"),
            ("components/hipblas span 0", {"supported": "gfx90a", "unknown": "gfx90a"}, "repeats"),
            ("components/hipblas span 0", {"suported": []}, "suported is not a known key"),
            ("components/hipblas span 0", {"sources": []}, "sources is empty"),
            ("components/hipblas span 0", {"sources": ["memory"]}, "is no URL"),
            ("components/hipblas span 0", {"os": "beos"}, "beos"),
            ("components/hipblas span 0", {"os": []}, "is for no OS"),
            ("components/hipblas span 0", {"requires": ["compiler", "hipblas"]}, "cycle"),
            ("components/hipblas span 0", {"requires": ["compiler", "x"]}, "undefined component x"),
            ("components/hipblas span 0", {"requires": []}, "does not require compiler"),
            ("components/hipblas span 0", {"from": "1.3", "until": "1.4"}, "holds no release"),
            ("components/hipblas span 0", {"from": "1.2", "until": "1.1"}, "does not follow"),
            ("components/hipblas span 0", {"until": None}, "needs both from and until"),
            ("components/hipblas span 0", {"documented": True}, "are for the spans in builds/"),
            ("components/hipblas span 0", {"note": "Not {target}."}, "nothing fills the blank"),
            ("components/hipblas defaults span", {"others": None}, "a span needs others"),
            ("components/hipblas", {"axis": None}, "a component needs an axis"),
            ("components/hipblas", {"uses": ["x"]}, "undefined component x"),
            ("components/rocblas port 0", {"until": None}, "a port needs both"),
            ("components/rocblas port 0", {"from": "5.7"}, "overlaps"),
            ("components/packages", {"channel": "x"}, "packages: undefined channel x"),
            ("components/hipblas", {"channel": "amd"}, "so it has none itself"),
            ("components/ck exception 0", {"reason": "Not {gpu}."}, "may be in braces"),
            ("components/ck exception 0", {"reason": "Not {}."}, "may be in braces"),
            ("components/ck exception 0", {"reason": "Not {target."}, "may be in braces"),
            ("components/ck exception 0", {"reason": "{target} fails."}, "start a sentence"),
            ("components/ck exception 0", {"reason": "No. {target} fails."}, "start a sentence"),
            ("features/xnack span 0", {"from": "7.0"}, "depends on no version"),
            ("by_product/official span 0", {"unknown": ["Radeon X"]}, "undefined product Radeon X"),
        ),
        *by(
            consumers.check,
            (
                "consumers/aiter limit 0",
                {"targets": ["gfx942"]},
                "exactly one of targets and all_but",
            ),
            ("consumers/aiter limit 0", {"all_but": None}, "exactly one of targets and all_but"),
            ("consumers/aiter limit 0", {"reason": "{target} fails."}, "start a sentence"),
            ("consumers/kokkos limit 0", {"from": "5.0"}, "holds only if kokkos is in requires"),
        ),
        *by(
            builds.check,
            ("builds/pytorch", {"default_channel": "x"}, "undefined channel x"),
            ("builds/pytorch", {"component": "rocblas"}, "the axis of rocblas"),
            ("builds/pytorch build 0", {"channel": "x"}, "undefined channel x"),
            ("builds/pytorch span 0", {"channel": "x"}, "undefined channel x"),
            ("builds/pytorch span 0", {"channel": []}, "a span needs a channel"),
            ("builds/pytorch span 0", {"others": "unknown"}, "pytorch.org with others"),
            ("builds/pytorch span 0", {"unknown": ["gfx906"]}, "repeats gfx906"),
            ("builds/pytorch span 0", {"supported": ["gfx777"]}, "undefined target gfx777"),
            ("builds/pytorch build 0", {"rocm": "10.0.9"}, "that ROCm is not among the releases"),
            ("builds/pytorch build 0", {"rocm": "9.9"}, "that ROCm is not among the releases"),
            ("builds/pytorch build 0", {"rocm": ["10.2.0"] * 2}, "builds/pytorch repeats"),
            ("builds/pytorch build 0", {"version": "2.2.0"}, "2.2.0 is not among the releases"),
            ("builds/pytorch build 0", {"version": None}, "all others need one"),
            ("builds/pytorch build 0", {"python": ["3.14", "3.11"]}, "the first and the last"),
            ("builds/pytorch build 0", {"python": ["3.11"]}, "the first and the last"),
        ),
        *by(
            builds.commands,
            (
                "builds/pytorch build 0",
                {"channel": "amd-earlier"},
                "its channel needs requirements",
            ),
            ("builds/pytorch build 0", {"companions": None}, "it may lack companions"),
            ("builds/pytorch build 0", {"companions": ["1.0"]}, "lacks its last companion"),
            ("builds/pytorch build 0", {"companions": ["1.0"] * 3}, "more companions than"),
            ("builds/pytorch build 0", {"index_url": "http://a.example"}, "is not https"),
            ("builds/jax channel amd", {"from_pypi": ["jax"]}, "jax is not pinned"),
            ("builds/vllm build 0", {"version": "0.17.0"}, "no span gives it a target"),
        ),
        *by(
            defects.check,
            ("defects defect 0", {"components": ["x"]}, "defect 1: undefined component x"),
            ("defects defect 0", {"targets": ["gfx777"]}, "defect 1: undefined target gfx777"),
            ("defects defect 0", {"program": "x"}, "exactly one of components and program"),
            ("defects defect 0", {"components": None}, "exactly one of components and program"),
            ("defects defect 0", {"components": None, "program": "vllm"}, "vllm is a component"),
            ("defects defect 0", {"components": ["mfma"]}, "a hardware feature has no defects"),
            ("defects defect 0", {"versions": [{"from": "2.9"}]}, "other than ROCm"),
            ("defects defect 0", {"problem": "{Target} hangs."}, "nothing fills the blank"),
        ),
        *by(
            remarks.check,
            ("remarks lists", {"instinct": ["gfx924"]}, "undefined target gfx924"),
            ("remarks condition 0", {"channels": ["x"]}, "undefined channel x"),
            ("remarks condition 0", {"packages": ["x"]}, "undefined package x"),
            ("remarks condition 0", {"from": "90.0"}, "no build fits"),
            ("remarks other_way 0", {"from": "7.0"}, "takes no range"),
        ),
        *by(
            targets.names, ("targets", {"checked": ["gfx777"]}, "checked: undefined target gfx777")
        ),
    ],
)
def test_a_fault_in_a_table_is_refused(folder, rule, table, change, complaint):
    """None takes a key away."""
    file, *path = table.split()

    def apply(values):
        for key in path:
            values = values[int(key) if key.isdigit() else key]
        values.update(change)
        for key in (key for key, value in change.items() if value is None):
            del values[key]

    edit(folder / f"{file}.toml", apply)
    assert complaint in complaints(folder, rule)


@pytest.mark.parametrize(
    ("rule", "axis", "release", "complaint"),
    [
        *by(
            builds.unstated,
            ("rocm", "7.2.9", "builds/rocm: no row has ROCm 7.2.9"),
            ("rocm", "90.0.0", "builds/pytorch: no row is for ROCm 90.0"),
            ("pytorch", "90.0.0", "builds/pytorch: no row has PyTorch 90.0.0"),
            ("pytorch", "amd-2.3", "builds/pytorch: no row has PyTorch amd-2.3"),
            ("jax", "90.0.0", "builds/jax: no row has JAX 90.0.0"),
            ("vllm", "90.0.0", "builds/vllm: no row has vLLM 90.0.0"),
        ),
        *by(releases.unpinned, ("pytorch", "90.0.0", "releases/triton: no pin holds 90.0.0")),
    ],
)
def test_a_release_needs_its_builds(folder, rule, axis, release, complaint):
    edit(folder / f"releases/{axis}.toml", lambda file: file["releases"].append(release))
    assert complaint in complaints(folder, rule)


def test_a_nightly_is_no_build_of_a_release(folder):
    row = {"channel": "nightly", "rocm": "90.0.0a1", **CITED}
    edit(folder / "releases/rocm.toml", lambda file: file["releases"].append("90.0.0"))
    edit(folder / "builds/rocm.toml", lambda file: file["build"].append(row))
    assert "no row has ROCm 90.0.0" in complaints(folder, builds.unstated)


@pytest.mark.parametrize(
    ("rule", "file", "old", "new", "complaint"),
    [
        *by(
            releases.check,
            (
                "releases/aotriton.toml",
                'version = "0.8b"',
                'version = "0.8.7b"',
                "is no release of",
            ),
        ),
        *by(
            releases.unpinned,
            ("releases/aotriton.toml", 'from = "2.7"', 'from = "2.7.1"', "no pin holds 2.7.0"),
        ),
        *by(
            sources.check,
            ("features/wave32.toml", "@llvmorg-22.1.8", "@main", "moves; cite a tag"),
            ("features/wave32.toml", "sources = [", 'sources = ["https://a.example",', "no name"),
            (
                "features/wave32.toml",
                "sources = [",
                'sources = ["fork-llvm-project-gcnprocessors-05c3a88",',
                "fork's copy last",
            ),
            ("sources.txt", "\n", "\n#\nspare https://a.example\n", "nothing cites spare"),
        ),
        *by(components.check, ("features/wave32.toml", "@llvmorg-22.1.8", "", "with @REF")),
        *by(
            targets.hardware,
            ("features/xnack.toml", '"gfx810",', "", "suffixes of gfx810 contradict"),
            ("features/wave64.toml", '"gfx805",', "", "gfx805 has no wave size"),
            ("features/wave32.toml", '"gfx1201",', "", "not all of its members"),
        ),
        *by(
            targets.stand_ins,
            ("stand_ins.toml", '"gfx1031"', '"gfx1039"', "stand_ins: undefined target gfx1039"),
        ),
        *by(
            targets.chips,
            ("chips.txt", "gfx1030 0x36", "gfx1030 0x37", "two have 0x37"),
            ("chips.txt", "gfx1030 0x36", "gfx1030 0x36 xnack", "xnack of gfx1030 contradicts"),
            ("pci_ids.txt", "7300 gfx803", "7300 gfx800", "pci_ids.txt: undefined target gfx800"),
        ),
        *by(targets.generations, ("groups.toml", '["gfx908"]', '["gfx906"]', "cdna1 lacks gfx908")),
        *by(
            answers.check,
            ("all.toml", '"gfx908",', "", "lacks gfx908, which is official"),
            (
                "components/rocfft.toml",
                '"gfx1030"',
                '"gfx1031"',
                "rocfft: lacks gfx1030, which is official",
            ),
            (
                "by_product/official.toml",
                '"Radeon VII"',
                '"Radeon RX 6600"',
                "RX 6600 but not gfx1032, so it is not official",
            ),
        ),
        *by(
            messages.check,
            ("messages/build.toml", "pattern = '''", "pattern = '''(", "does not compile"),
            ("messages/build.toml", 'causes = ["', 'causes = ["no-', "is not in causes.toml"),
        ),
        *by(
            targets.compiler_tables,
            ("compiler/builtins.json", "gfx803/64 ", "", "does not fit the columns"),
        ),
    ],
)
def test_a_fault_in_a_file_is_refused(folder, rule, file, old, new, complaint):
    text = (folder / file).read_text("utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new, 1), "utf-8")
    assert complaint in complaints(folder, rule)


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        ("defects.toml", "defects: it must have defect and no other key"),
        ("stray.toml", "stray.toml: no check reads this file"),
    ],
)
def test_the_whole_lint_refuses_what_no_rule_reads(folder, file, complaint):
    (folder / file).write_text("defects = []\n", "utf-8")
    assert problems(Catalog(folder)) == [complaint]
