"""targets.toml, and the other files that say something of a processor."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from gfxctl.data import chips as chip_rows
from gfxctl.data.builtins import load_table
from gfxctl.data.catalog import Catalog
from gfxctl.data.includes import load_includes
from gfxctl.data.instructions import table_of
from gfxctl.data.model import Processor
from gfxctl.data.replacements import load_replacements
from gfxctl.data.rows import pairs
from gfxctl.data.stand_ins import load_stand_ins
from gfxctl.target import SETTINGS, is_processor, parse_target
from tools.lint_data.common import undefined

MATRIX_FEATURES = ("mfma", "wmma-gfx11", "wmma-gfx12", "wmma-gfx1250")


def with_feature(catalog: Catalog, feature: str) -> set[str]:
    """The targets that a hardware feature lists, and their variants."""
    component = catalog.component(feature)
    listed = {name for span in component.spans for name in span.supported}
    listed |= {n for e in component.exceptions for n in e.targets if e.status == "supported"}
    return listed | {each.name for each in catalog.processors.values() if each.variant_of in listed}


def described(catalog: Catalog) -> dict[str, Processor]:
    """The processors of targets.toml. Nothing is known of those that were only observed."""
    return {name: each for name, each in catalog.processors.items() if not each.is_observed}


def names(catalog: Catalog) -> Iterator[str]:
    for name, each in described(catalog).items():
        if not is_processor(name) or not set(each.suffixes) <= set(SETTINGS):
            yield f"targets: {name} has a malformed name or suffix"
        elif bool(each.members) != parse_target(name).is_generic:
            yield f"targets: {name} must have members if and only if it is generic"
        yield from undefined(catalog, name, (*each.members, *filter(None, [each.variant_of])))
    yield from undefined(catalog, "checked", sorted(catalog.checked))
    yield from undefined(catalog, "products", [*catalog.products, *catalog.product_names.others])
    for target, products in catalog.products.items():
        for product in products:
            found = catalog.product_names.find(product)
            if not found or target not in found.targets or found.product not in (product, None):
                yield f"products: {product} is taken for another product"
    for group in catalog.groups.values():
        yield from undefined(catalog, group.name, group.targets)


def hardware(catalog: Catalog) -> Iterator[str]:
    processors = described(catalog)
    having = {each.name: with_feature(catalog, each.name) for each in catalog.features()}
    for name in sorted(having["fp8"] ^ (having["fp8-fnuz"] | having["fp8-ocp"])):
        yield f"fp8: {name} must have it if and only if it has one of the encodings"
    for name, each in processors.items():
        if name not in having["wave32"] | having["wave64"]:
            yield f"targets: {name} has no wave size; add it to wave32 or wave64"
        for setting in SETTINGS:
            if (setting in each.suffixes) != (name in having[setting]):
                yield f"targets: the suffixes of {name} contradict the component {setting}"
        if sum(name in having[feature] for feature in MATRIX_FEATURES) > 1:
            yield f"targets: {name} has two kinds of matrix instruction"
        for feature, targets in having.items():
            if name in targets and not set(each.members) <= targets:
                yield f"{feature}: {name} has it, but not all of its members do"
        sizes = [processors[member].lds_bytes or 0 for member in each.members]
        if sizes and each.lds_bytes != min(sizes):
            yield f"targets: {name} must have the LDS of its smallest member"


def generations(catalog: Catalog) -> Iterator[str]:
    """A group named after an architecture holds its processors, but for early silicon."""
    traits = chip_rows.processors(str(catalog.folder))
    for name, each in catalog.processors.items():
        is_early = each.variant_of or (name in traits and "early" in traits[name][1])
        generation = "" if each.members or is_early else (each.architecture or "").lower()
        for key, group in catalog.groups.items():
            belongs = key in (generation, generation[:4])
            if re.fullmatch(r"[cr]dna[0-9.]*", key) and belongs != (name in group.targets):
                yield f"groups: {key} {'lacks' if belongs else 'must not hold'} {name}"


def chips(catalog: Catalog) -> Iterator[str]:
    folder = str(catalog.folder)
    for file in ("chips.txt", "pci_ids.txt"):
        keys = Counter(key for key, _ in pairs(file, folder))
        yield from (f"{file}: {key} is written twice" for key, times in keys.items() if times > 1)
    rows = chip_rows.processors(folder)
    numbers = Counter(
        number for number, traits in rows.values() if number and "retired" not in traits
    )
    yield from (f"chips.txt: two have {number:#x}" for number, n in numbers.items() if n > 1)
    for name, (_, traits) in rows.items():
        if not is_processor(name) or not set(traits) <= set(chip_rows.TRAITS):
            yield f"chips.txt: {name} has a malformed name or trait"
        if ("old" in traits) == (name in described(catalog)):
            yield f"chips.txt: {name} must be either old or in targets.toml"
    for name, each in described(catalog).items():
        if name not in rows:
            yield f"chips.txt: {name} is missing"
        elif ("xnack" in each.suffixes) != ("xnack" in rows[name][1]):
            yield f"chips.txt: the xnack of {name} contradicts its suffixes"
        elif "sramecc" in each.suffixes and "sramecc" not in rows[name][1] and not each.members:
            yield f"chips.txt: the sramecc of {name} contradicts its suffixes"
    yield from _pci_ids(catalog)


def _pci_ids(catalog: Catalog) -> Iterator[str]:
    for device, (target, kind, _) in chip_rows.devices(str(catalog.folder)).items():
        if not re.fullmatch("0x[0-9a-f]{4}", device) or kind not in ("", *chip_rows.KINDS):
            yield f"pci_ids.txt: the line of {device} is malformed"
        yield from undefined(catalog, "pci_ids.txt", [target])


def stand_ins(catalog: Catalog) -> Iterator[str]:
    for pair in load_stand_ins(catalog).pairs:
        yield from undefined(catalog, "stand_ins", (*pair.gpus, *pair.stand_ins))
        try:
            pair.reason.format(gpu="", stand_in="")
        except (AttributeError, IndexError, KeyError, ValueError):
            yield f"stand_ins: only {{gpu}} and {{stand_in}} may be in braces in {pair.reason!r}"


def includes(catalog: Catalog) -> Iterator[str]:
    for library in load_includes(catalog):
        if library.component not in catalog.component_names:
            yield f"includes.toml: there is no component {library.component}"
        if library.refuses_from and not library.sources:
            yield f"includes.toml: refuses_from of {library.component} has no source"


def replacements(catalog: Catalog) -> Iterator[str]:
    data = load_replacements(catalog)
    for target in sorted(set(data.shuffles_64_lanes) - load_table().waves.keys()):
        yield f"replacements: {target} was not probed"
    for row in data.rows:
        for name in (*row.names, *row.needs):
            if name not in table_of(name).names:
                yield f"replacements: {name} was not probed"
        if not row.needs or (row.code and row.assembly):
            yield f"replacements: {row.names[0]} must have assembly, or else code and uses"
        if re.findall(r"{\w*}?|}", row.advice) != ["{code}"] * bool(row.code or row.assembly):
            yield f"replacements: the advice for {row.names[0]} must have its {{code}} once"


def compiler_tables(catalog: Catalog) -> Iterator[str]:
    """compiler/*.json have a letter for each column, and columns only for known processors."""
    names = ("builtins", "instructions", "macros")
    builtins, instructions, macros = (catalog.load_json(f"compiler/{name}") for name in names)
    known = chip_rows.processors(str(catalog.folder))
    for target in catalog.load_json("compiler/matrices")["calculator"]["targets"]:
        if target not in known:
            yield f"compiler/matrices.json: undefined target {target}"
    for position, (version, text) in enumerate(builtins["compilers"].items()):
        columns = text.split()
        for column in columns:
            if column.partition("/")[0] not in known:
                yield f"compiler/builtins.json: undefined target in {column}"
        words = (row.split()[position] for row in builtins["builtins"])
        if any(word != "-" and len(word) != len(columns) for word in words):
            yield f"compiler/builtins.json: a row does not fit the columns of clang {version}"
        rows = (row.split()[position] for row in instructions["names"])
        fits = all(row == "-" or len(row) == len(columns) for row in rows)
        if instructions["compilers"].get(version) != text or not fits:
            yield f"compiler/instructions.json: clang {version} does not fit builtins.json"
        recorded = {column for key in macros.get(version, ()) for column in key.split()}
        if recorded - {"*"} != set(columns):
            yield f"compiler/macros.json: clang {version} has other columns than in builtins.json"
