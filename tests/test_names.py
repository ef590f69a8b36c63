"""Each class and type alias of the source has one meaning, so no two share a name."""

import ast
from collections import defaultdict

from tests.conftest import REPO

SOURCE = REPO / "src/gfxctl"


def type_names(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        is_assigned = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        name = node.targets[0].id if is_assigned else getattr(node, "name", "")
        if name[:1].isupper() and not name.isupper():
            yield name


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    # The shared options are named for their flags, and are always written as `o.NAME`.
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "cli/options.py"}:
        for name in type_names(path):
            homes[name].append(path.relative_to(SOURCE).as_posix())
    assert homes["Finding"] == ["findings.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
