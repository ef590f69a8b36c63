"""The data means what TOML says that it means, however the files are laid out."""

from itertools import product

import pytest
import tomli_w
import tomlkit

from gfxctl.data.catalog import Catalog
from gfxctl.data.model import OSES
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import advise
from gfxctl.verdicts.installs.choosing import Request
from gfxctl.verdicts.installs.standings import Standings
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions
from tests.sampling import sample
from tests.tools.copies import copy_data, parsed, texts, verdicts

TARGETS = sample(["gfx906", "gfx942", "gfx1151", "gfx12-generic"], 1)
# In these, the order of the names is a rank, or the order in which they are shown.
RANKED_FILES = ("messages", "programs", "headlines")
RANKED_TABLES = ("channel", "variables")


def backwards(value, is_ranked=False):
    if isinstance(value, list):
        return [backwards(each) for each in value]
    if not isinstance(value, dict):
        return value
    keys = list(value) if is_ranked else sorted(value, reverse=True)
    return {key: backwards(value[key], key in RANKED_TABLES) for key in keys}


def indented(name, values):
    """Keys in another order, each table indented, and Windows' line ends."""
    if not name.startswith(RANKED_FILES):
        values = backwards(values)
    elif name != "headlines.toml":
        values = backwards(values, is_ranked=True)
    lines = tomlkit.dumps(values).splitlines()
    return "".join(f"{'  ' if line.startswith('[') else '    '}{line}\r\n" for line in lines)


def compact(_, values):
    """Short tables inline, each item of a list on a line, and no comments."""
    return tomli_w.dumps(values)


def answers(catalog):
    releases = {axis: list(catalog.releases(axis).names) for axis in catalog.axes}
    found = verdicts(catalog, releases, TARGETS)
    found["for every other target"] = catalog.components(), catalog.defects, catalog.processors
    standings = Standings(catalog)
    for package, os, name in product(catalog.packages(), OSES, TARGETS):
        found[package, os, name] = advise(catalog, Request(package, (Target(name),), os), standings)
    for rocm, os in product(releases["rocm"], OSES):
        resolver = Resolver(catalog, Versions(rocm, os=os))
        for name in ("aotriton", "jax", "pytorch-wheel", "triton", "vllm"):  # ROCm chooses theirs
            found["chosen", name, rocm, os] = resolver.verdict(Question(name), Target("gfx1100"))
        card = Target("gfx1100", products=("Radeon RX 7900 GRE",))
        found["product", rocm, os] = resolver.verdict(Question("official"), card)
        found["all", rocm] = catalog.all_targets(rocm)
    return found


@pytest.fixture(scope="module")
def shipped():
    return answers(Catalog())


@pytest.mark.parametrize("write", [indented, compact])
def test_no_answer_changes(tmp_path, shipped, write):
    folder = copy_data(tmp_path)
    before = texts(folder)
    for name in (name for name in before if name.endswith(".toml")):
        values = parsed(folder / name)
        (folder / name).write_bytes(write(name, values).encode())
        assert parsed(folder / name) == values
    assert texts(folder)["components/rocblas.toml"] != before["components/rocblas.toml"]
    found = answers(Catalog(folder))
    assert found.keys() == shipped.keys()
    assert [key for key in shipped if found[key] != shipped[key]] == []
