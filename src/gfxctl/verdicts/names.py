"""What users type for targets (IDs, groups, products) as a list that clang takes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.errors import InputError
from gfxctl.pasted import without_quotes
from gfxctl.target import Target, is_processor, parse_target, sort_key
from gfxctl.wording import did_you_mean, quoted

ENUMERATOR_CPU = "gfx000"
_LONGEST_NAME = 20  # words; pci.ids lists every board that has the chip
_BRACKETS = "[](){}"
_SEPARATOR = r"(?i)[;,\n]|(?<=[\w+-]) ?/ ?(?=gfx)"  # Other slashes are part of names: MI60 / MI50.

# How other tools wrap a target: as a bundle's or an ISA's name, a compiler's flag, Spack's variant
# and Gentoo's USE flag.
_WRAPPING = (
    r"^(?:(?:hip-|hipv4-|openmp-)?amdgcn-amd-amdhsa--"
    r"|--offload-arch=|--amdgpu-target=|amdgpu_target=|amdgpu_targets_)(?=gfx)"
)
_SPELT_OUT_SUFFIX = r"_(xnack|sramecc)_(plus|minus)"
_KOKKOS = r"(?:kokkos_arch_)?(?:amd_gfx|vega|navi)([0-9a-f]{3,4})(?:_apu)?"
# As lspci, sysfs and Windows write it.
_PCI_ID = r"(?:(?:0x)?1002:(?:0x)?|0x|(?:pci\\)?ven_1002&dev_)([0-9a-f]{4})(?:&\S*)?"


class TargetNames:
    """`dynamic` holds the groups that depend on the run, such as `all` and `native`."""

    def __init__(
        self, catalog: Catalog, dynamic: Mapping[str, Callable[[], Iterable[str]]]
    ) -> None:
        self._catalog = catalog
        self._dynamic = dynamic

    def parse(self, texts: Iterable[str]) -> tuple[Target, ...]:
        """The targets in order, in canonical spelling and without duplicates."""
        named: dict[Target, list[Target]] = {}
        for phrase in re.split(_SEPARATOR, without_quotes(" ".join(texts))):
            for target in self._phrase(phrase.split()):
                named.setdefault(target, []).append(target)
        return tuple(
            replace(
                target,
                products=tuple(dict.fromkeys(name for each in same for name in each.products)),
                typed=tuple(dict.fromkeys(name for each in same for name in each.typed)),
            )
            for target, same in named.items()
        )

    def build_list(self, texts: Iterable[str]) -> tuple[Target, ...]:
        """The same, if clang takes those targets together."""
        targets = self.parse(texts)
        refuse_conflicts(targets)
        return targets

    def _phrase(self, words: Sequence[str]) -> Iterator[Target]:
        position = start = 0  # Products have been read since `start`.
        while position < len(words):
            ahead = words[position : position + _LONGEST_NAME]
            targets = self._word(ahead[0])
            # "Fiji [Radeon R9 FURY / NANO Series]" is one name, though it starts with an alias.
            may_go_on = targets is None or "".join(ahead[1:2]).startswith("[")
            if may_go_on and (product := self._product(ahead)):
                target, length = product
                if stated := self._stated_after(target, "".join(ahead[length : length + 1])):
                    target, length = stated, length + 1
                yield target
                position += length
            elif targets is not None:
                yield from targets
                position = start = position + 1
            else:
                rest = takewhile(lambda word: self._word(word) is None, ahead)
                raise self._unknown(" ".join([*words[start:position], *rest]))

    def _word(self, word: str) -> list[Target] | None:
        """What a word stands for by itself, unless it is a product or unknown."""
        if word in self._catalog.processors:  # as most are, so no pattern need be compiled
            return [Target(word)]
        text = re.sub(_WRAPPING, "", word.lower().strip(_BRACKETS))
        if text in ("", ENUMERATOR_CPU):
            return []
        if device := re.fullmatch(_PCI_ID, text):
            return [_with_pci_id(word, f"0x{device[1]}")]
        text = re.sub(_SPELT_OUT_SUFFIX, lambda m: f":{m[1]}{'+' if m[2] == 'plus' else '-'}", text)
        name, colon, suffixes = text.partition(":")
        name = self._aliases.get(name, name)
        kokkos = re.fullmatch(_KOKKOS, name)
        if kokkos and f"gfx{kokkos[1]}" in self._catalog.processors:
            name = f"gfx{kokkos[1]}"
        if is_processor(name):
            target = self._checked(parse_target(name + colon + suffixes))
            return [target if name in text else replace(target, typed=(word,))]
        if name in self._dynamic:
            members = self._dynamic[name]()
        elif group := self._group(name):
            members = self._catalog.groups[group].targets
        else:
            return None
        if colon:
            raise InputError(
                "bad-target",
                f"{quoted(word)} puts a suffix on a group.",
                "Name the targets that need the suffix one by one.",
            )
        return [parse_target(member) for member in members]

    def _group(self, name: str) -> str | None:
        """TheRock's families go by their stem too: gfx110X is gfx110X-all."""
        names = (name, f"{name}-all") if name.startswith("gfx") else (name,)
        return next((each for each in names if each in self._catalog.groups), None)

    def _product(self, words: Sequence[str]) -> tuple[Target, int] | None:
        """The longest product name that `words` start with, and how many words it took."""
        for length in range(len(words), 0, -1):
            name = " ".join(words[:length])
            found = self._catalog.product_names.find(name)
            if found is None:
                continue
            if len(found.targets) == 1:
                products = (found.product,) if found.product else ()
                return Target(found.targets[0], products=products, typed=(name,)), length
            problem = "is the name of many different GPUs"
            if found.targets:
                problem = f"is sold as {' and '.join(sorted(found.targets, key=sort_key))}"
            raise InputError(
                "ambiguous-product",
                f"{quoted(name)} {problem}.",
                "Name the target; `gfxctl detect` on that machine shows which it is.",
            )
        return None

    def _stated_after(self, product: Target, word: str) -> Target | None:
        """PyTorch's collect_env prints one GPU as "MI210 (gfx90a:sramecc+:xnack-)"."""
        if not word.startswith(f"({product.processor}:"):
            return None
        stated = self._checked(parse_target(word.strip(_BRACKETS)))
        return replace(stated, products=product.products, typed=product.typed)

    def _unknown(self, name: str) -> InputError:
        hint = None if " " in name else self._respelt(name.lower())
        return InputError(
            "bad-target",
            f"{quoted(name)} is not a target, a group or a product that gfxctl knows.",
            hint
            or "A target looks like gfx942. `gfxctl detect` shows this machine's, and "
            "`gfxctl list targets` and `list groups` show all the names.",
        )

    def _respelt(self, word: str) -> str | None:
        """A hint for a slip of the fingers. Another digit, or C for R, would be another GPU."""
        if re.fullmatch(r"gfx\w+(-(xnack|sramecc)[+-])+", word):
            return f"Did you mean {re.sub('-(?=xnack|sramecc)', ':', word)}?"
        if self._catalog.product_names.is_brand(word):
            return None
        number = re.sub(r"^\D*", "", word)
        same = [each for each in self._catalog.processors if each.removeprefix("gfx") == number]
        for group in (*self._catalog.groups, *self._dynamic):
            if group[0] == word[0] and re.findall(r"\d", group) == re.findall(r"\d", word):
                same.append(group)
        return did_you_mean(word, same)

    def _checked(self, target: Target) -> Target:
        processor = self._catalog.processors.get(target.processor)
        for setting in target.settings:
            if processor and setting not in processor.suffixes:
                raise InputError(
                    "bad-target",
                    f"{target.processor} has no {setting} setting, so clang refuses {target}.",
                    f"Leave the {setting} suffix off.",
                )
        return target

    @cached_property
    def _aliases(self) -> dict[str, str]:
        processors = self._catalog.processors.values()
        return {alias: each.name for each in processors for alias in each.aliases}


def _with_pci_id(word: str, device: str) -> Target:
    if target := chips.target_of(device):
        return Target(target, typed=(word,))
    raise InputError(
        "bad-target",
        f"{quoted(word)} is not the PCI id of a GPU whose target gfxctl knows.",
        "Name the target; `gfxctl detect` on that machine shows it if the driver does.",
    )


def refuse_conflicts(targets: Iterable[Target]) -> None:
    """Refuse what clang calls an invalid offload arch combination.

    As in clang's getConflictTargetIDCombination, the IDs are taken in sorted order, and none may
    state a setting that the processor's first leaves open.
    """
    first: dict[str, Target] = {}
    for target in sorted(targets, key=str):
        other = first.setdefault(target.processor, target)
        if not target.settings.keys() <= other.settings.keys():
            raise InputError(
                "conflicting-targets",
                f"clang refuses {other} and {target} in one list.",
                f"State the same settings on every {target.processor}, or keep one of the two.",
            )
