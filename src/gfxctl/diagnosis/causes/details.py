"""What the support data adds to a message: whether a refused name is a target, and the like."""

from __future__ import annotations

import re
from contextlib import suppress

from gfxctl.data.catalog import Catalog
from gfxctl.data.messages import Cause, load_causes
from gfxctl.errors import InputError
from gfxctl.target import parse_target, processor_of
from gfxctl.verdicts.names import TargetNames
from gfxctl.wording import did_you_mean

_LLVM_INTRINSIC = "llvm.amdgcn."
_MOST_LISTED = 20  # targets that a builtin compiles for
# A refusal in a program's own words is about the first of these that it mentions.
_REFUSED_FEATURES = {
    "refused-fp8": r"(?<!mx)(?:fp|float)8|e4m3|e5m2",
    "refused-hipblaslt": r"hip(?:blas|sparse)lt",
    "refused-ck": r"composable.kernel|(?<![a-z])ck(?![a-z])",
    "refused-attention": r"aotriton|sdpa|(?:flash|efficient|sage|fused).?att(?:ention|n)",
}
_PATH = re.compile(r"\S*[/\\]\S*[/\\]\S*")


def narrowed_refusal(cause: Cause, quote: str) -> Cause:
    """The narrower cause for a refusal that says what it refuses."""
    if cause.id != "allow-list":
        return cause
    words = _PATH.sub("", quote).lower()
    name = next((name for name, sign in _REFUSED_FEATURES.items() if re.search(sign, words)), None)
    return load_causes()[name] if name else cause


def refine(cause: Cause, fields: dict[str, str], catalog: Catalog) -> tuple[Cause, dict[str, str]]:
    """The cause that fits the details best, and the details with what follows from them."""
    fields = dict(fields)
    if cause.id == "refused-target":
        cause = load_causes()[_refusal(fields, catalog)]
    if cause.id == "backend-target":
        refusal = _refusal(fields, catalog)
        has_suffix = ":" in fields["value"] and "target" in fields
        own = "backend-suffix" if has_suffix else cause.id
        cause = load_causes()[own if refusal != "not-a-target" else refusal]
    held, target = (processor_of(fields.get(name, "")) for name in ("held", "target"))
    if cause.id == "no-code" and held and held == target:
        cause = load_causes()["xnack"]
    if cause.id == "misdecoded-target" and (meant := _decoded(fields["value"], catalog)):
        fields["meant"] = meant
    if cause.id == "joined-targets":
        with suppress(InputError):
            targets = TargetNames(catalog, {}).build_list([fields["value"].replace("\\", "")])
            if targets:
                fields["targets"] = " ".join(map(str, targets))
    return cause, fields


def _refusal(fields: dict[str, str], catalog: Catalog) -> str:
    """The cause for a value that a compiler refused. It adds what it learns to `fields`."""
    value = fields["value"]
    name = processor_of(value)
    if meant := _decoded(name, catalog):
        fields["hint"] = f"It is {meant} with its last digit printed as a decimal number."
        return "not-a-target"
    if f"{name}-generic" in catalog.processors:
        fields["hint"] = f"A script may have cut it from {name}-generic in rocminfo's output."
        return "not-a-target"
    with suppress(InputError):
        target = parse_target(value)
        if value == value.lower():
            fields["target"] = str(target)
            processor = catalog.processors.get(name)
            refused = [s for s in target.settings if processor and s not in processor.suffixes]
            fields["setting"] = " or ".join(refused)
            return "refused-suffix" if refused else "refused-target"
    if value.lower() in catalog.groups:
        fields["hint"] = "It is the name of a group, whose members must be listed."
    elif hint := did_you_mean(value, catalog.processors):
        fields["hint"] = hint
    return "not-a-target"


def _decoded(name: str, catalog: Catalog) -> str | None:
    """gfx90a for gfx9010, where the last number was printed as two decimal digits."""
    match = re.fullmatch(r"(gfx(?:9|1[0-9])[0-9])([01][0-9])", name)
    meant = f"{match[1]}{int(match[2]):x}" if match else ""
    return meant if meant in catalog.processors and name not in catalog.processors else None


def builtin_note(fields: dict[str, str]) -> str | None:
    """Where the builtin of a message does compile."""
    if "builtin" not in fields and "intrinsic" not in fields:
        return None
    from gfxctl.data.builtins import PREFIX, load_table

    table = load_table()
    name = fields.get("builtin")
    if name is None:
        stem = PREFIX + fields["intrinsic"].removeprefix(_LLVM_INTRINSIC).replace(".", "_")
        name = next((each for each in (stem, f"{stem}_w32") if each in table.names), None)
    if name is None or name not in table.names:
        return None
    have = [t for t in table.waves if not t.endswith("-generic") and table.working_waves(name, t)]
    if not 0 < len(have) <= _MOST_LISTED:
        return None
    return f"{name} compiles for {', '.join(have)}."
