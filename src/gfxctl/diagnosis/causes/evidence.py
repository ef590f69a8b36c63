"""What the facts of a log, put to the support data, say for or against each cause of a message."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from gfxctl.data import chips
from gfxctl.data.catalog import Catalog
from gfxctl.diagnosis.causes.log_facts import LogFacts, LoggedTargets
from gfxctl.errors import InputError
from gfxctl.host.gpus.gfx_version import GFX_VERSION, parse_gfx_version
from gfxctl.target import Target, is_processor, parse_target, processor_of
from gfxctl.verdicts.questions import Question
from gfxctl.verdicts.resolver import Resolver
from gfxctl.verdicts.stand_ins import gfx_version_of, judge_pair, reported_stand_ins
from gfxctl.verdicts.versions import Versions
from gfxctl.version import Version, version_or_none

if TYPE_CHECKING:
    from gfxctl.binary.matching import Coverage

Certainty = Literal["certain", "likely", "possible", "unlikely"]

SUREST_FIRST: tuple[Certainty, ...] = ("certain", "likely", "possible", "unlikely")

_NO_CODE, _IGPU = "no-kernel-image", "igpu-beside-dgpu"
_NO_KERNEL_FILES, _ROCBLAS = "rocblas-tensile-missing", Question("rocblas")
_WHEEL = "pytorch-wheel"
_WHEEL_LABEL = re.compile(r"\d+\.\d+\.\d+\+rocm\d+\.\d+")  # AMD's own builds have more
_FOR_MIXED_CARDS = (
    "Build for all of them, or show the program one kind with HIP_VISIBLE_DEVICES. If it compiles "
    "kernels as it runs, give each kind a cache folder of its own."
)


class Sign(NamedTuple):
    """A piece of evidence for or against the cause with this code."""

    code: str
    certainty: Certainty
    text: str
    fix: str | None = None
    target: str | None = None  # the GPU that it is about, where the message names none
    leads: bool = False  # it puts its cause before the others that are as certain
    needs_failure: bool = False  # too weak to count in a log in which nothing fails
    sources: tuple[str, ...] = ()


class LogEvidence:
    def __init__(self, facts: LogFacts, catalog: Catalog, rocm: Version | None) -> None:
        """`rocm` is the version that the user gave, which counts before the log's."""
        self._facts, self._catalog, self.rocm = facts, catalog, rocm or facts.rocm
        # The GPUs that are listed under another target than their product has.
        self.disguised = [d for d in facts.devices if d.product not in (None, d.processor)]

    def signs(self, target: str | None, *, is_bare: bool = False) -> Iterator[Sign]:
        """A bare message, such as a crash, does not itself say that code for the GPU is missing."""
        yield from self._of_override()
        for hit in self._facts.hints:
            text = f"Line {hit.line} has {hit.fields['hint']}."
            yield from (Sign(c.code, "possible", text, leads=True) for c in hit.signature.causes)
        if label := self._facts.pytorch:
            yield Sign("pytorch-not-rocm", "unlikely", f"The log is of PyTorch {label}.")
        if len(folders := self._facts.rocm_folders) > 1:
            text = f"The log has paths of ROCm {' and '.join(sorted(folders))}."
            yield Sign("mixed-rocm-versions", "likely", text)
        for sign in self._of_gpus(target, is_bare):
            if not self._facts.gpus_are_only_mentioned:
                yield sign
            elif sign.certainty != "unlikely":  # a machine may have more GPUs than are mentioned
                leads = sign.leads or sign.certainty == "likely"
                yield sign._replace(certainty="possible", leads=leads)
        if target:
            yield from no_settings(self._catalog, [processor_of(target)])

    def _of_gpus(self, target: str | None, is_bare: bool) -> Iterator[Sign]:
        of_failing = self._igpu_by_error(target) if target else None
        if igpu := of_failing or self._igpu_by_list(target, is_bare):
            yield igpu
        devices = self._facts.devices
        if devices and all(each.is_integrated for each in devices):
            yield Sign("apu-memory", "likely", f"{devices[0].processor} is an integrated GPU.")
        yield from self._of_each_gpu(target)
        kinds = dict.fromkeys(each.processor for each in devices if each.is_integrated is False)
        if len(kinds) > 1 and not is_bare:
            text = (
                f"The log lists {' and '.join(kinds)}, and code that was built or cached for one "
                "does not load on the other."
            )
            yield Sign(_NO_CODE, "likely", text, _FOR_MIXED_CARDS)

    def _of_each_gpu(self, target: str | None) -> Iterator[Sign]:
        """Of the GPU that the error names, with the settings that the log gives it, or of all."""
        devices = self._facts.devices
        seen = [each.target for each in devices if each.processor == processor_of(target or "")]
        for name in (seen or [target]) if target else dict.fromkeys(d.target for d in devices):
            for sign in self._of_gpu(name, is_failing=target is not None):
                yield sign._replace(target=processor_of(name))
                if self._facts.has_card and chips.is_integrated(processor_of(name), None):
                    yield sign._replace(code=_IGPU, target=processor_of(name))

    def _of_override(self) -> Iterator[Sign]:
        for device in self.disguised:
            if device.product and is_processor(device.processor):
                seen = f"Line {device.hit.line} shows a {device.product} as {device.processor}."
                yield _gfx_version_sign(self._catalog, device.product, device.processor, seen)
        if self._facts.os == "windows":
            for code in ("override-wrong", "override-malformed"):
                yield Sign(code, "unlikely", "The variable does nothing on Windows.")
        elif hit := self._facts.override:
            text = f"Line {hit.line} sets it to {hit.fields['override']}."
            shown = parse_gfx_version(hit.fields["override"])
            reals = [each.processor for each in self._facts.overridden]
            for real in reals:
                if shown and real != shown:
                    seen = f"{text} The log names a {real}."
                    yield _gfx_version_sign(self._catalog, real, shown, seen)
            if reals and set(reals) == {shown}:
                yield Sign("override-wrong", "unlikely", f"{text} That is the GPU's own target.")
            else:
                yield Sign("override-wrong", "possible", text)

    def _igpu_by_error(self, target: str) -> Sign | None:
        """Whether the GPU that the error names is an integrated one beside a card."""
        name = processor_of(target)
        is_listed = any(d.is_integrated and d.processor == name for d in self._facts.devices)
        if self._facts.has_card and (is_listed or chips.is_integrated(name, None)):
            text = f"The log lists a discrete GPU too, but the error is on the integrated {target}."
            return Sign(_IGPU, "likely", text)
        if is_listed and chips.has(name, "desktop"):
            where = "which is in desktop CPUs and mostly beside a card"
            return Sign(_IGPU, "possible", f"The log shows only {target}, {where}.")
        if chips.is_integrated(name, None) is False:
            return Sign(_IGPU, "unlikely", f"{name} is not an integrated GPU.")
        return None

    def _igpu_by_list(self, target: str | None, is_bare: bool) -> Sign | None:
        """Whether the log lists an integrated GPU beside a card."""
        devices, has_card = self._facts.devices, self._facts.has_card
        integrated = [each for each in devices if each.is_integrated]
        if has_card and not integrated:
            return Sign(_IGPU, "unlikely", "The log lists no integrated GPU.")
        if len({each.processor for each in devices}) == 1:
            return Sign(_IGPU, "unlikely", "The log lists one kind of GPU.")
        # A mere crash is laid to it only if it is device 0, which programs use by default.
        suspects = [d for d in integrated if d.number == "0"] or ([] if is_bare else integrated)
        if target or not (has_card and suspects):
            return None
        name, line = suspects[0].processor, suspects[0].hit.line
        text = f"Line {line} lists the integrated {name} beside a discrete GPU."
        return Sign(_IGPU, "possible", text, target=name)

    def _of_gpu(self, name: str, *, is_failing: bool) -> Iterator[Sign]:
        """The GPU against the log's own lists, and where it has none against the support data."""
        try:
            gpu = parse_target(name)
        except InputError:
            return
        built, accepted = self._facts.built, self._facts.accepted
        if accepted and all(each.processor != gpu.processor for each in accepted.targets):
            text = f"Line {accepted.line} lists {accepted}, and the GPU is {gpu.processor}."
            yield Sign("allow-list", "likely", text)
        if built:
            yield from self._of_build(built, gpu)
        elif self.rocm and self.rocm.series >= self._releases[0].series:
            yield from self._of_data(gpu, self.rocm)
        elif is_failing and not accepted:
            yield from self._of_most_releases(gpu)

    def _of_build(self, built: LoggedTargets, gpu: Target) -> Iterator[Sign]:
        from gfxctl.run.installed.runtime import Runtime
        from gfxctl.run.installed.will_run import built_for, will_run

        def judged(targets: Iterable[Target]) -> Coverage:
            return will_run(built_for(targets), gpu, Runtime(self.rocm), self._catalog)

        # A log seldom tells the GPU's settings, and one that it leaves out may be either way.
        bare = judged(Target(each.processor) for each in built.targets)
        told = (replace(each, xnack=None) if gpu.xnack is None else each for each in built.targets)
        said = f"Line {built.line} says it was built for {built}"
        if bare.runs is False:
            text = f"{said}, and the GPU is {gpu.processor}."
            yield Sign(_NO_CODE, "likely", f"{text} It {bare.reason}." if bare.need else text)
        elif judged(told).runs is False:
            yield Sign("xnack-mismatch", "likely", f"{said}, and the GPU is {gpu}.")

    @cached_property
    def _releases(self) -> list[Version]:
        """The last ROCm release of each series, the oldest first."""
        return [*{each.series: each for each in self._catalog.releases("rocm").mainline()}.values()]

    def _of_most_releases(self, gpu: Target) -> Iterator[Sign]:
        """Where the log names no known ROCm: a GPU that few releases have is a suspect."""
        statuses = [
            Resolver(self._catalog, Versions(each)).verdict(_ROCBLAS, Target(gpu.processor)).status
            for each in self._releases
        ]
        if (lacking := statuses.count("unsupported")) > statuses.count("supported"):
            text = (
                f"AMD's rocBLAS lacks {gpu.processor} in {lacking} of the {len(statuses)} ROCm "
                "releases that gfxctl knows, and the log names none of them."
            )
            for code in (_NO_CODE, _NO_KERNEL_FILES):
                yield Sign(code, "possible", text, needs_failure=True)
            is_in_none = set(statuses) <= {"unsupported", "unknown"}
            yield Sign("gpu-not-covered", "possible", text, leads=is_in_none)

    def _of_data(self, gpu: Target, rocm: Version) -> Iterator[Sign]:
        label, os = self._facts.pytorch or "", self._facts.os or "linux"
        pytorch = version_or_none(label.partition("+")[0])
        versions = Versions(rocm, pytorch, os=os, is_pair_built=pytorch is not None)
        resolver = Resolver(self._catalog, versions)
        names = [name for program in self._facts.programs for name in program.components]
        for component in dict.fromkeys([*names, "compiler"]):
            is_wheel = component == _WHEEL
            if is_wheel and not _WHEEL_LABEL.fullmatch(label):
                continue
            ask = partial(resolver.verdict, Question(component))
            # What was built for no GPU at these versions is not what the log's program has.
            if all(ask(Target(name)).status != "supported" for name in self._catalog.processors):
                continue
            verdict = ask(Target(gpu.processor))
            if verdict.status == "unsupported":
                # Others build ROCm for more GPUs than AMD does, and a log seldom says whose it is.
                certainty: Certainty = "likely" if is_wheel else "possible"
                told = f"PyTorch {label}" if is_wheel else f"ROCm {rocm}"
                text = f"The log is of {told} on {gpu.processor}. {verdict.reason}"
                yield Sign(_NO_CODE, certainty, text)
                if component in ("rocblas", _WHEEL):
                    yield Sign(_NO_KERNEL_FILES, certainty, text)
            if is_wheel and verdict.status != "unknown":
                return  # a wheel brings its own libraries


def _gfx_version_sign(catalog: Catalog, real: str, shown: str, seen: str) -> Sign:
    pair = judge_pair(real, shown, catalog)
    certainty: Certainty = "likely" if pair.status in ("bad", "risky") else "possible"
    fix = None
    if (known := reported_stand_ins(real)) and shown not in known:
        command = f"export {GFX_VERSION}={gfx_version_of(known[0])}"
        fix = f"Remove it, or if the software lacks {real}, set what its owners use: `{command}`"
    return Sign("override-wrong", certainty, f"{seen} {pair.reason}", fix)


def no_settings(catalog: Catalog, targets: Sequence[str]) -> Iterator[Sign]:
    processors = [catalog.processors.get(name) for name in targets]
    if processors and all(each and not each.suffixes for each in processors):
        text = f"There is no such setting on {', '.join(targets)}."
        yield Sign("xnack-mismatch", "unlikely", text)
