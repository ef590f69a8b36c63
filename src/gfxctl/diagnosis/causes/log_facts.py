"""What a log tells besides its errors: its program, OS and versions, its builds and its GPUs.

A fact is a named group of any signature, so a new wording needs only a pattern in the data.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from gfxctl.data.catalog import Catalog
from gfxctl.data.chips import is_integrated
from gfxctl.data.decoding import Name
from gfxctl.data.messages import Signature, load_signatures, program_clue
from gfxctl.data.programs import PYTORCH, Program, load_programs, with_foundations
from gfxctl.errors import InputError
from gfxctl.logs.matcher import Hit
from gfxctl.logs.signatures import LISTED, TARGET
from gfxctl.target import Target, is_processor, parse_target, processor_of
from gfxctl.verdicts.names import TargetNames
from gfxctl.version import Version, parse_version

LOOK_ALIKE = "not-arch"
# The codes of causes that neither show whose GPU it is nor depend on its target.
NOT_OF_A_GPU = (
    *(LOOK_ALIKE, "python-environment", "build-environment"),
    *("pytorch-not-rocm", "program-not-rocm"),
)


class LoggedGpu(NamedTuple):
    """A GPU that the log lists."""

    target: str  # as the program saw it, or else as its product name says
    product: str | None  # the target that its product name says
    is_stated: bool  # the log gives the target itself
    number: str | None  # its HIP index
    hit: Hit

    @property
    def processor(self) -> str:
        return processor_of(self.target)

    @property
    def is_integrated(self) -> bool | None:
        return is_integrated(self.product or self.processor, None)


class LoggedTargets(NamedTuple):
    """Targets that the log lists, and the first line that does."""

    targets: tuple[Target, ...]
    line: int

    def __str__(self) -> str:
        return ", ".join(map(str, self.targets))


def searched_signatures(catalog: Catalog) -> tuple[Signature, ...]:
    """All that a log is searched for."""
    marks = (program_clue(program) for program in load_programs(catalog).values())
    return (*load_signatures(catalog), _symptoms(catalog), *marks)


def _symptoms(catalog: Catalog) -> Signature:
    """The messages of the known defects. Like a crash, each counts only where a defect fits."""
    anchors = tuple({text.lower(): 0 for each in catalog.defects for text in each.messages})
    pattern = f"(?P<symptom>{'|'.join(map(re.escape, anchors))})"
    return Signature(
        Name("defect"), anchors, pattern, "run", fallback=True, shared=True, needs="evidence"
    )


class LogFacts:
    def __init__(self, hits: Sequence[Hit], catalog: Catalog) -> None:
        self._hits, self._ids = hits, {hit.signature.id for hit in hits}
        self._clues = [hit for hit in hits if hit.signature.stage == "clue"]
        self.errors = [hit for hit in hits if hit.signature.stage != "clue"]
        self.hints = [hit for hit in self._clues if hit.signature.causes]
        self.pytorch, self.libraries = self._first("torch"), self._first("libraries")
        self.python = (3, int(minor)) if (minor := self._first("python")) else None
        self.programs = self._programs(catalog)
        self.os: Literal["windows", "wsl"] | None = (
            "wsl" if "wsl" in self._ids else "windows" if "windows" in self._ids else None
        )
        self.override = next(self._saying("override"), None)
        self.has_own_reason = any(self._saying("reason"))  # for a crash, such as an assertion
        self.built, self.accepted = self._listed("built"), self._listed("accepted")
        self.rocm_folders = {hit.fields["folder"] for hit in self._saying("folder")}
        self.rocm = self._rocm()
        self.in_container = "container" in self._ids or any(p.container for p in self.programs)
        self.in_service, self.is_bundled = "service" in self._ids, "bundled" in self._ids
        self._read_gpus(TargetNames(catalog, {}))

    def _read_gpus(self, names: TargetNames) -> None:
        """The GPUs that the log lists as devices, or else those that it only mentions."""
        listed = self._devices(names)
        has_amds_words = self.override or self._ids & {"amd", "rocm-folder"}
        shows_amd = bool(listed or has_amds_words or any(map(_proves_amd, self.errors)))
        # Programs built for AMD print CUDA's words at times, so these count only on their own.
        self.is_nvidia = not shows_amd and self._shows_cuda()
        gpus = listed or ([] if self.is_nvidia else self._mentioned(names))
        self.is_amd = shows_amd or bool(gpus)
        self.gpus_are_only_mentioned = bool(gpus and not listed)
        # A name says what the GPU is. Under an override, that is not what the program saw.
        self.overridden = [each for each in gpus if self.override and not each.is_stated]
        self.devices = [each for each in gpus if each not in self.overridden]
        self.has_card = any(each.is_integrated is False for each in self.devices)

    def _shows_cuda(self) -> bool:
        """A CUDA wheel that finds no GPU is as likely to be on AMD's as on NVIDIA's."""
        codes = {cause.code for hit in self.errors for cause in hit.signature.causes}
        has_working_wheel = "cuda-wheel" in self._ids and "pytorch-not-rocm" not in codes
        return "nvidia" in self._ids or has_working_wheel

    def _programs(self, catalog: Catalog) -> tuple[Program, ...]:
        seen = {n for n, p in load_programs(catalog).items() if program_clue(p).id in self._ids}
        return with_foundations(catalog, seen | {PYTORCH} if self.pytorch else seen)

    @property
    def gpu(self) -> str | None:
        """The real target of the GPU that does the work, if the log leaves only one."""
        named = self.devices or self.overridden
        return only_gpu([(each.product or each.processor, each.is_integrated) for each in named])

    @property
    def may_be_pytorch(self) -> bool:
        return not self.programs or any(each.id == PYTORCH for each in self.programs)

    def target_of(self, hit: Hit) -> str | None:
        """The target that a run-time message is about: the failing device's, or the only one."""
        index = hit.fields.get("device") or self._first("device")
        failing = {each.target for each in self.devices if index and each.number == index}
        for targets in (failing, {each.target for each in self.devices}):
            if len({processor_of(each) for each in targets}) == 1:
                return max(targets, key=len) if failing else processor_of(min(targets))
        return None

    def discrete_indices(self) -> str:
        found = (each.number for each in self.devices if each.is_integrated is False)
        return ",".join(dict.fromkeys(filter(None, found)))

    def _saying(self, field: str) -> Iterator[Hit]:
        return (hit for hit in self._hits if field in hit.fields)

    def _first(self, field: str) -> str | None:
        return next((hit.fields[field] for hit in self._saying(field)), None)

    def _devices(self, names: TargetNames) -> list[LoggedGpu]:
        found = []
        for hit in self._clues:
            product, stated = _product(names, hit.fields.get("name")), hit.fields.get("target")
            for name in re.findall(TARGET, hit.fields.get("gpus", "").lower()):
                found.append(LoggedGpu(name, None, True, None, hit))
            if target := stated or product:
                found.append(LoggedGpu(target, product, bool(stated), hit.fields.get("index"), hit))
        return [each for each in found if each.is_stated] or found

    def _mentioned(self, names: TargetNames) -> list[LoggedGpu]:
        """The GPUs that come up in any other wording, if they can all be of one machine."""
        # A name in a list or in an error may be what was wanted, and not what is there.
        taken = {
            hit.line
            for hit in self._hits
            if hit.signature.stage != "clue" or hit.fields.keys() & {"built", "accepted"}
        }
        found = {}
        for hit in self._saying("mention"):
            is_free = hit.signature.stage != "clue" or hit.line not in taken
            if is_free and (target := _product(names, hit.fields["mention"])):
                found[target] = LoggedGpu(target, target, False, None, hit)
        kinds = [bool(each.is_integrated) for each in found.values()]
        return list(found.values()) if len(set(kinds)) == len(kinds) else []

    def _listed(self, field: str) -> LoggedTargets | None:
        hits, targets = list(self._saying(field)), {}
        for hit in hits:
            for name in re.findall(LISTED, hit.fields[field].lower()):
                with suppress(InputError):
                    targets[parse_target(name)] = hit.line
        return LoggedTargets(tuple(targets), hits[0].line) if targets else None

    def _rocm(self) -> Version | None:
        """PyTorch's own, or else the one that all the lines agree on."""
        label = re.search(r"\+rocm(\d+\.\d+(?:\.\d+)?)", self.pytorch or "")
        said = [*(hit.fields["rocm"] for hit in self._saying("rocm")), *self.rocm_folders]
        versions = []
        for text in [label[1]] if label else said:
            with suppress(InputError):
                versions.append(parse_version(".".join(re.findall(r"\d+", text))))
        return max(versions) if len({each.series for each in versions}) == 1 else None


def only_gpu(gpus: Sequence[tuple[str, bool | None]]) -> str | None:
    """The one target of these (target, is integrated) pairs. Beside a card, only cards count."""
    kinds = {name for name, integrated in gpus if not integrated} or {name for name, _ in gpus}
    return kinds.pop() if len(kinds) == 1 else None


def _product(names: TargetNames, name: str | None) -> str | None:
    with suppress(InputError):
        targets = names.parse([name or ""])
        if len(targets) == 1 and is_processor(targets[0].processor):
            return targets[0].processor
    return None


def _proves_amd(hit: Hit) -> bool:
    is_of_a_gpu = all(cause.code not in NOT_OF_A_GPU for cause in hit.signature.causes)
    return is_of_a_gpu and not hit.signature.shared
