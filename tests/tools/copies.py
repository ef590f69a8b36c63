"""Copies of the shipped data, and all that a copy answers."""

import shutil
from itertools import product

import tomli
import tomli_w

from gfxctl.data.catalog import DATA
from gfxctl.data.model import OSES
from gfxctl.target import Target
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.versions import Versions


def copy_data(folder, shares=None):
    """`shares` names a subfolder that the test only reads, so that a link to it will do."""
    left_out = shutil.ignore_patterns("*.py*", "__*", *filter(None, [shares]))
    copy = shutil.copytree(DATA, folder / "data", ignore=left_out)
    if shares:
        (copy / shares).symlink_to(DATA / shares)
    return copy


def parsed(path):
    return tomli.loads(path.read_text("utf-8"))


def texts(folder):
    files = sorted(each for each in folder.rglob("*") if each.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def edit(path, change):
    """`change` alters the file's values in place."""
    values = parsed(path)
    change(values)
    path.write_text(tomli_w.dumps(values), "utf-8")


def verdicts(catalog, releases, names):
    """Of every component on every OS, at the releases of its axis among `releases`."""
    found, targets = {}, list(map(Target, names))
    newest = releases["rocm"][-1]
    for os in OSES:
        resolvers = {}
        for component in catalog.components():
            axis = component.axis
            for version, target in product(releases.get(axis, [None]), targets):
                rocm = version if axis == "rocm" else newest
                pytorch = version if axis == "pytorch" else releases["pytorch"][-1]
                versions = Versions(rocm, pytorch, os=os, rocm_origin="default")
                if versions not in resolvers:
                    resolvers[versions] = Resolver(catalog, versions)
                question = Question(
                    component.name, None if axis in ("rocm", "pytorch") else version
                )
                key = (component.name, version, os, target.processor)
                found[key] = resolvers[versions].verdict(question, target)
    return found
