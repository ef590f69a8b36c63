"""Take each GPU through the steps: as things are set, and after a failure with an override."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from gfxctl.diagnosis.advice.overrides import override_variables
from gfxctl.diagnosis.causes.findings import causes_in
from gfxctl.diagnosis.running.child import ask, last_words
from gfxctl.diagnosis.running.plan import ProbePlan
from gfxctl.diagnosis.running.steps import STEPS, TITLES, Attempt, Run, RunStep, StepResult
from gfxctl.host.gpus.gfx_version import GFX_VERSION, gfx_version_variable
from gfxctl.host.machine import Gpu
from gfxctl.verdicts.stand_ins import gfx_version_of, reported_stand_ins
from gfxctl.wording import joined, quoted


class ProbeRunner:
    """One child runs at a time, and none after one has hung, since the GPU may be stuck."""

    def __init__(self, plan: ProbePlan, seconds: float, progress: Callable[[str], None]) -> None:
        self._plan, self._stack, self._seconds = plan, plan.stack, seconds
        self._progress = progress
        self._has_hung = False

    def attempts(self) -> list[Attempt]:
        found = list(self._with({}, None))
        for failed in {each.gpu.target: each for each in reversed(found) if each.failure}.values():
            for variables in self._overrides(failed):
                if self._has_hung:
                    return found
                found.append(trial := next(self._with(variables, failed.gpu)))
                if trial.failure is None or trial.failure.step == "numbers":
                    break
        return found

    def _overrides(self, failed: Attempt) -> Iterator[dict[str, str]]:
        """The overrides to try on that kind of GPU. Its own target undoes the user's override."""
        stack, gpu = self._stack, failed.gpu
        if gpu.target is None or gpu.node is None:
            return
        in_force = gfx_version_variable(gpu, stack.env, stack.rules)
        own = [gpu.target] if in_force else []
        has_code = failed.failure is not None and failed.failure.step == "numbers"
        risky = [] if has_code else reported_stand_ins(gpu.target, "risky")
        for target in (*own, *reported_stand_ins(gpu.target), *risky):
            variables = override_variables(stack, gpu, target)
            if in_force not in (None, GFX_VERSION):
                variables[str(in_force)] = gfx_version_of(target)
            if stack.env.get(in_force or "") != gfx_version_of(target):
                yield variables

    def _with(self, variables: dict[str, str], only: Gpu | None) -> Iterator[Attempt]:
        stack = self._stack
        (listing,) = self._ask(variables, 0, ["devices"])
        unlisted = [only] if only else list(stack.in_use or stack.machine.gpus)
        left = sorted(stack.ready, key=lambda gpu: gpu not in unlisted)
        for index, (shown, address) in enumerate(listing.devices):
            gpu = _identified(left, shown, address, stack.env)
            left = [each for each in left if each is not gpu]
            if only is None or gpu is only:
                unlisted = [each for each in unlisted if each is not gpu]
                text = f"HIP lists it as {shown}, from {quoted(listing.file, 300)}."
                answers = [listing._replace(text=text), *self._steps(variables, index)]
                yield _attempt(gpu, index, variables, answers)
        if listing.status == "passed":
            listing = listing._replace(status="failed", text="HIP does not list it.")
        for gpu in unlisted if unlisted or listing.devices else [Gpu()]:
            yield _attempt(gpu, None, variables, [self._worded(listing)])

    def _steps(self, variables: Mapping[str, str], device: int) -> Iterator[StepResult]:
        """After a failure a new process takes the rest, as HIP's errors can stick."""
        plan = self._plan
        left: list[RunStep] = ["code", "rocblas", "hipblaslt", "pytorch"]
        if not plan.python:
            left.remove("pytorch")
            yield StepResult("pytorch", "skipped", "The software does not use PyTorch.")
        if plan.unloadable:
            left.remove("code")
            text = f"doctor cannot give HIP the code of {quoted(plan.unloadable[0], 300)}."
            yield StepResult("code", "skipped", text, unloaded="some")
        elif not (plan.python or plan.bundles or plan.libraries.get("code")):
            left.remove("code")
            yield StepResult("code", "skipped", "There is no code of a program's own to load.")
        while left and not self._has_hung:
            answers = self._ask(variables, device, left)
            yield from map(self._worded, answers)
            left = [each for each in left if all(each != done.step for done in answers)]
            left = left if answers[0].step != "pytorch" else []

    def _ask(
        self, variables: Mapping[str, str], device: int, steps: Sequence[RunStep]
    ) -> list[StepResult]:
        what = "Listing the devices" if "devices" in steps else f"Running on device {device}"
        self._progress(f"{what}{' with an override' if variables else ''}")
        answers = ask(self._plan, variables, device, steps, self._seconds)
        self._has_hung |= answers[-1].has_hung
        return answers

    def _worded(self, answer: StepResult) -> StepResult:
        title = TITLES.get(answer.step, "")
        if answer.step == "rocblas" and not all(answer.matches.values()):
            # Before ROCm 6, a rocBLAS without kernels only warns, and then reports success.
            causes = causes_in(answer.output, self._stack.catalog)
            if any(each.code == "rocblas-tensile-missing" for each in causes):
                answer = StepResult("rocblas", "failed", "It launched no kernel.", answer.output)
        if answer.status == "failed":
            said = "" if "Traceback" in answer.output else last_words(answer.output)
            return answer._replace(text=f"{answer.text} {said}".strip())
        if answer.status == "skipped":
            return answer._replace(text=answer.text or f"The software does not load {title}.")
        if answer.step == "code":
            return answer._replace(text="HIP loads the program's code.")
        whose = quoted(answer.file, 300) if answer.file else title
        return answer._replace(text=f"{whose} takes the work.")


def _identified(
    gpus: Sequence[Gpu], shown: str | None, address: str, env: Mapping[str, str]
) -> Gpu:
    """By its card's address, which some tools give without the domain, or else by its target."""

    def card(pci: str | None) -> list[str]:
        return (pci or "").rpartition(".")[0].split(":")

    alike = (
        *(gpu for gpu in gpus if gpu.pci and card(address)[-len(card(gpu.pci)) :] == card(gpu.pci)),
        *(gpu for gpu in gpus if gpu.effective_target == shown),
    )
    is_overridden = any(name.startswith(GFX_VERSION) for name in env)
    return next(iter(alike), Gpu(None if is_overridden else shown, shown))


def _attempt(
    gpu: Gpu, device: int | None, variables: dict[str, str], answers: list[StepResult]
) -> Attempt:
    given = {each.step: each for each in (*answers, _numbers(answers))}
    untried = StepResult("devices", "skipped", "It was not tried, for what happened before.")
    every = (given.get(step) or untried._replace(step=step) for step in STEPS)
    runs = (Run(a.step, gpu.target, device, a.status, a.text, variables, a) for a in every)
    return Attempt(gpu, tuple(runs))


def _numbers(answers: Sequence[StepResult]) -> StepResult:
    results = {name: is_right for each in answers for name, is_right in each.matches.items()}
    if wrong := [name for name, is_right in results.items() if not is_right]:
        return StepResult("numbers", "failed", f"The CPU gets other numbers for {joined(wrong)}.")
    if results:
        return StepResult("numbers", "passed", f"The CPU agrees on {joined(list(results))}.")
    return StepResult("numbers", "skipped", "Nothing was computed.")
