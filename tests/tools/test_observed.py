"""What observed files do to the answers. The releases and the GPU here are invented."""

from itertools import product

import pytest

from gfxctl.data.model import OSES, YES
from gfxctl.reports.lint.facts import facts_of
from gfxctl.target import Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version, parse_version
from tests.tools.copies import copy_data, parsed, texts
from tools import lint_data
from tools.refresh import main as refresh
from tools.refresh.computing import Current
from tools.refresh.observed import Built, Listing, Observed, Pinned, Read
from tools.refresh.source import NewRelease, Source

NEW = "gfx1990"


def url(release):
    return f"https://packages.example.org/{release}/a.whl"


def listing(of, *targets, release="any", **keys):
    keys = {"basis": "measured", "others": "unsupported", "complete": True, **keys}
    of = of if "/" in of else f"components/{of}"
    return Listing(of, "the package", sources=(url(release),), supported=targets, **keys)


def release(name, *lists, axis="rocm", **keys):
    return Observed(axis, name, (Read(url(name), "sha256:00"),), lists=lists, **keys)


@pytest.fixture
def data(tmp_path):
    return copy_data(tmp_path)


@pytest.fixture
def run(data, monkeypatch):
    """Refreshes from sources that each give these releases, or raise these errors."""

    def outcome(each):
        if isinstance(each, Exception):
            raise each
        return each

    def source(items):
        def releases(_):
            for number, each in enumerate(outcome(items)):
                name = getattr(each, "release", f"broken-{number}")
                yield NewRelease(name, lambda each=each: outcome(each))

        return Source("https://packages.example.org/", releases)

    def run(**sources):
        monkeypatch.setattr(refresh, "SOURCES", {k: source(v) for k, v in sources.items()})
        return refresh.main([*sources, "--data", str(data)])

    return run


@pytest.fixture
def ask(data):
    def ask(name, target, rocm, os="linux", pytorch=None):
        name, _, version = name.partition("@")
        versions = Versions(parse_version(rocm), pytorch and parse_version(pytorch), os=os)
        question = Question(name, parse_version(version) if version else None)
        return Resolver(Current(data), versions).verdict(question, Target(target))

    return ask


def answer(verdict):
    return verdict.status, verdict.basis


def shipping(name, *targets):
    packages = listing("builds/rocm", *targets, channel="amd", release=name)
    built = Built("amd", name, (url(name),), python=("3.12", "3.14"))
    return release(name, packages, listing("rocblas", *targets, release=name), builds=(built,))


def test_a_new_release_and_its_new_gpu_need_no_edit(run, ask, data):
    assert answer(ask("rocblas", NEW, "19.0")) == ("unknown", "none")
    assert run(index=[shipping("19.0.0", "gfx942", NEW)]) == 0
    assert answer(ask("rocblas", NEW, "19.0")) == ("supported", "measured")
    assert answer(ask("compiler", NEW, "19.0")) == ("supported", "measured")
    assert answer(ask("rocblas", "gfx1100", "19.0")) == ("unsupported", "measured")
    assert ask("rocblas", NEW, "19.0").sources[0] == url("19.0.0")
    assert answer(ask("rocblas", NEW, "19.1")) == ("supported", "assumed")
    assert NEW in Current(data).all_targets(Version(19, 0)).targets
    assert NEW not in Current(data).all_targets(Version(10, 2)).targets
    assert lint_data.problems(Current(data)) == []


def test_nothing_is_claimed_of_a_new_gpu_beyond_what_was_read(run, ask, data):
    run(index=[shipping("19.0.0", "gfx942", NEW)])
    known = {"rocblas", "compiler", "packages"}
    for name, os in product(Current(data).component_names, OSES):
        is_read = (name in known and os == "linux") or (name, os) == ("compiler", "wsl")
        assert (ask(name, NEW, "19.0", os).status in YES) == is_read, (name, os)
    assert ask("mfma", NEW, "19.0").status == ask("ck", NEW, "19.0").status == "unknown"


@pytest.mark.parametrize("version", ["19.0.0", "10.2.7"])
def test_what_was_not_read_of_a_new_release_is_still_carried_over(run, data, version):
    def statuses():
        catalog, found = Current(data), {}
        for os in OSES:
            resolver = Resolver(catalog, Versions(parse_version(version), os=os))
            for each, target in product(catalog.components(), ("gfx942", "gfx1201", "gfx803")):
                claim = resolver.claim(Question(each.name), Target(target))
                found[each.name, os, target] = claim.status
                is_firm = claim.basis in ("cited", "measured") and claim.status in YES
                assert not (is_firm and each.axis == "rocm" and each.name != "rocwmma")
        return found

    before = statuses()
    run(tags=[release(version, listing("rocwmma", "gfx942", "gfx1201", basis="cited"))])
    changed = {name for (name, *_), _ in statuses().items() - before.items()}
    assert changed <= {"pytorch-wheel"}  # pytorch.org's build for a series goes with its patches


def test_a_measurement_outranks_the_written_span_and_replaces_it(run, ask, data):
    def starts():
        spans = parsed(data / "components/rocblas.toml")["span"]
        return [span["from"] for span in spans if "os" not in span]

    assert ask("rocblas", "gfx1030", "7.0.1").status == "supported"
    run(apt=[release("7.0.0", listing("rocblas", "gfx942", "gfx1031"))])
    assert answer(ask("rocblas", "gfx1030", "7.0.0")) == ("unsupported", "measured")
    assert answer(ask("rocblas", "gfx1031", "7.0.0")) == ("supported", "measured")
    assert answer(ask("rocblas", "gfx1030", "7.0.1")) == ("supported", "inferred")
    assert "7.0" in starts()
    run(apt=[release("7.0.1", listing("rocblas", "gfx942", "gfx1031"))])
    assert "7.0" not in starts()
    spans = parsed(data / "computed/components/rocblas.toml")["span"]
    assert ("7.0", "7.0.2", "measured") in [(s["from"], s["until"], s["basis"]) for s in spans]


def test_a_measurement_settles_a_guess_but_not_a_cited_exception(run, ask):
    assert ask("rocblas", "gfx1103", "7.1.0").status == "unknown"
    run(apt=[release(each, listing("rocblas", "gfx1103")) for each in ("7.1.0", "7.2.0")])
    assert answer(ask("rocblas", "gfx1103", "7.1.0")) == ("supported", "measured")
    assert answer(ask("rocblas", "gfx1103", "7.2.0")) == ("unsupported", "cited")


def test_linuxs_packages_say_nothing_of_windows(run, ask):
    before = answer(ask("rocblas", "gfx1201", "10.2", "windows"))
    run(index=[release(each, listing("rocblas", "gfx942")) for each in ("10.1.0", "10.2.0")])
    assert answer(ask("rocblas", "gfx1201", "10.2")) == ("unsupported", "measured")
    assert answer(ask("rocblas", "gfx1201", "10.2", "windows")) == before


def test_wsl_loses_a_gpu_when_linuxs_packages_do(run, ask):
    run(index=[shipping("19.0.0", "gfx1201")])
    assert answer(ask("packages", "gfx1201", "19.0", "wsl")) == ("supported", "assumed")
    assert answer(ask("packages", "gfx1100", "19.0", "wsl")) == ("unsupported", "measured")


def test_new_releases_never_make_lint_expect_less_of_a_list(run, data):
    for minor in range(4):
        run(index=[shipping(f"19.{minor}.0", "gfx942")])
        assert {"gfx90a", "gfx1100", "gfx1201"} <= facts_of(Current(data)).mainstream(None)


@pytest.mark.parametrize("skipped", ["19.0.1", "19.1.0"])
def test_a_release_that_one_source_skips_is_assumed_from_the_one_before(run, ask, skipped):
    run(
        tags=[
            release(v, listing("rocwmma", "gfx942", basis="cited")) for v in ("19.0.0", "19.2.0")
        ],
        index=[shipping(skipped, "gfx942")],
    )
    assert answer(ask("rocwmma", "gfx942", skipped)) == ("supported", "assumed")


def test_generic_code_serves_its_members(run, ask):
    run(apt=[release("7.2.0", listing("rocrand", "gfx12-generic"))])
    assert answer(ask("rocrand", "gfx1200", "7.2.0")) == ("supported", "measured")
    assert ask("rocrand", "gfx942", "7.2.0").status == "unsupported"


def test_generic_code_does_not_show_that_the_compiler_knows_each_member(run, ask):
    run(apt=[release("7.2.0", listing("rocrand", "gfx11-generic"))])
    assert answer(ask("compiler", "gfx11-generic", "7.2.0")) == ("supported", "measured")
    assert ask("compiler", "gfx1154", "7.2.0").status == "unsupported"


def test_a_wheel_speaks_only_for_the_rocm_that_it_is_built_for(run, ask):
    wheel = listing("builds/pytorch", "gfx942", channel="pytorch.org", rocm=("7.2", "7.3"))
    built = Built("pytorch.org", "7.2", (url("torch"),))
    run(wheels=[release("9.0.0", wheel, axis="pytorch", builds=(built,))])
    assert answer(ask("pytorch-wheel", "gfx942", "7.2", pytorch="9.0")) == ("supported", "measured")
    other = ask("pytorch-wheel", "gfx942", "6.4", pytorch="9.0")
    assert other.status == "unsupported"
    assert "only for ROCm 7.2" in other.reason


def test_an_observed_build_replaces_the_written_one_and_keeps_what_no_index_shows(run, data):
    built = Built("amd", "10.2.0", (url("t"),), python=("3.12", "3.15"), companions=("9.0", "9.0"))
    run(index=[release("2.15.0", axis="pytorch", builds=(built,))])
    (build,) = Current(data).package("pytorch").builds_of(Version(2, 15), "amd")
    assert build.pythons("linux") == ((3, 12), (3, 15))
    assert (build.row.oses, build.row.companions) == (("linux", "wsl"), ("0.29.2", "2.11.1"))


def test_pins_and_side_tags(run, ask, data):
    pin = Pinned("triton", "3.6.0", (url("pin"),))
    side = release("0.90.50tp", listing("aotriton", "gfx942"), axis="aotriton", is_side=True)
    run(pytorch=[release("9.0.0", axis="pytorch", pins=(pin,))], aotriton=[side])
    assert ask("triton", "gfx942", "10.2", pytorch="9.0").version == "3.6.0"
    assert Version(0, 90, 50) not in Current(data).releases("aotriton").mainline()


def test_one_failure_stops_neither_the_next_release_nor_the_next_source(run, data, capsys):
    releases = [KeyError("files"), shipping("19.0.0", "gfx942")]
    assert run(down=OSError("no route"), index=releases) == 1
    printed = capsys.readouterr()
    assert "error: down:" in printed.err
    assert "error: index broken-0:" in printed.err
    assert [path.name for path in (data / "observed/index").iterdir()] == ["19.0.0.toml"]


def test_a_file_that_upstream_drops_takes_no_fact_with_it(run, data, capsys):
    run(index=[shipping("19.0.0", "gfx942", NEW)])
    before = texts(data)
    less = shipping("19.0.0", "gfx942")._replace(read=(Read(url("19.0.0") + "2", "sha256:01"),))
    assert run(index=[less]) == 1
    assert "no longer has a.whl" in capsys.readouterr().err
    assert run(index=[]) == 0
    assert texts(data) == before


def test_the_lint_refuses_a_mock_and_an_edited_table(run, data):
    local = release("19.0.0")._replace(read=(Read("http://127.0.0.1:8000/a.whl", "sha256:00"),))
    run(index=[local])
    path = data / "computed/releases/rocm.toml"
    path.write_text(path.read_text() + "# edited\n")
    found = "\n".join(lint_data.problems(Current(data)))
    assert "http://127.0.0.1:8000/a.whl is not a public address" in found
    assert "computed/releases/rocm.toml is out of date" in found


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["therok"], "Did you mean therock?"),
        (["--from", "therock"], "Write --from SOURCE=ADDRESS."),
        (["--offline", "therock"], "--offline reads no source."),
        (["--offline", "--data", "."], "has no targets.toml"),
    ],
)
def test_bad_usage(arguments, words, capsys):
    assert refresh.main(arguments) == 2
    assert words in capsys.readouterr().err
