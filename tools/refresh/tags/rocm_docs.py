"""AMD's YAML tables: the products that it supports, their targets, and each one's systems."""

from collections.abc import Iterable
from typing import Any

import yaml

from gfxctl.data.model import OSES, Os, Texts
from gfxctl.version import Version
from tools.refresh.observed import Listing, Observed, in_order
from tools.refresh.tags.repository import File, Snapshot
from tools.refresh.tags.syntax import targets
from tools.refresh.tags.upstream import ROCM_TAG, Upstream

# Every other key under a product is a Linux distribution.
_SYSTEMS: dict[str, Os] = {"Windows": "windows", "WSL2": "wsl"}


def _parsed(file: File) -> Any:
    try:
        return yaml.safe_load(file.text)
    except yaml.YAMLError as error:
        raise file.unrecognised(f"is not valid YAML ({' '.join(str(error).split())})") from None


def _products(file: File) -> dict[str, dict[str, Any]]:
    """The file holds products by family. Keys that start with _ only define anchors."""
    try:
        families = [each for key, each in _parsed(file).items() if not key.startswith("_")]
        found = {n.removeprefix("AMD "): {**facts} for f in families for n, facts in f.items()}
    except (AttributeError, TypeError):
        found = {}
    if not found:
        raise file.unrecognised("is not a table of families and their products")
    return found


def _systems(file: File, keys: dict[str, Any]) -> set[Os]:
    for key in keys.keys() - _SYSTEMS.keys():
        if "windows" in key.lower() or "wsl" in key.lower():
            raise file.unrecognised(f"names a new system, {key}")
    return {_SYSTEMS.get(key, "linux") for key in keys}


def _extract(snapshot: Snapshot) -> Observed:
    gpus, support = (snapshot.file(f"docs/data/{name}.yaml") for name in ("gpus", "os-support"))
    known = _products(gpus)
    target_of = {name: str(facts.get("gfx")) for name, facts in known.items()}
    targets(gpus, "its products' gfx", target_of.values())
    systems = {name: _systems(support, keys) for name, keys in _products(support).items()}
    if odd := sorted(systems.keys() - target_of.keys()):
        raise support.unrecognised(f"has {odd[0]}, which gpus.yaml lacks")
    # A Ryzen's graphics count when a Ryzen with them does.
    names_of = {name: {name, str(facts.get("igpu", name))} for name, facts in known.items()}

    def with_graphics(products: Iterable[str]) -> Texts:
        return tuple(sorted({name for each in products for name in names_of[each]}))

    lists = []
    for os in OSES:
        listed = [name for name, each in systems.items() if os in each]
        for of, what, names in (
            ("components/official", "GPUs", in_order(target_of[name] for name in listed)),
            ("by_product/official", "products", with_graphics(listed)),
        ):
            name, sources = f"AMD's list of supported {what}", (support.url, gpus.url)
            lists.append(Listing(of, name, "cited", sources, (os,), names, others="unsupported"))
    products = {
        target: with_graphics(name for name in known if target_of[name] == target)
        for target in in_order(target_of.values())
    }
    return snapshot.observed(*lists, products=products)


ROCM_DOCS = Upstream(
    "https://github.com/ROCm/rocm-docs", "rocm", ROCM_TAG, Version(10, 0), _extract
)
