"""Start the probe, and tell from its output how each step ended."""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Mapping, Sequence
from tempfile import TemporaryFile
from typing import Any

from gfxctl.diagnosis.running import probe
from gfxctl.diagnosis.running.plan import ProbePlan
from gfxctl.diagnosis.running.steps import RunStep, StepResult
from gfxctl.errors import InputError
from gfxctl.host.process import run_child
from gfxctl.wording import quoted


def ask(
    plan: ProbePlan,
    variables: Mapping[str, str],
    device: int,
    steps: Sequence[RunStep],
    seconds: float,
) -> list[StepResult]:
    """The answers up to the first failure, which is PyTorch's if it cannot be imported."""
    job = {"device": device, "steps": steps, "libraries": plan.libraries, "bundles": plan.bundles}
    python = [plan.python] if plan.python else [sys.executable, "-I", "-S"]
    with TemporaryFile("w+") as file:
        json.dump({**job, "has_pytorch": bool(plan.python)}, file)
        file.seek(0)
        command = [*python, probe.__file__]
        try:
            status, output = run_child(command, {**plan.env, **variables}, seconds, file.fileno())
        except OSError as error:
            raise _cannot_start(python[0], f"{error.strerror}.") from None
    before, *events = output.split(probe.MARK)
    events = [each for each in events if "\n" in each]  # a flood of output may have cut the last
    if not events:
        raise _cannot_start(python[0], f"{_end(status, '', seconds)} {last_words(before)}".strip())
    answers: list[StepResult] = []
    current: dict[str, Any] = {}
    for event in events:
        line, _, printed = event.partition("\n")
        current |= json.loads(line)
        if "status" in current:
            doing = current.pop("doing")
            if raised := current.pop("raised", None):
                current["text"] = _sentence(doing, f"Python raised {quoted(raised, 300)}")
            answers.append(StepResult(**current))
            current = {}
        else:
            current["output"] = current.get("output", "") + printed
    if current or (answers[-1].status != "failed" and len(answers) < len(steps)):
        text = _end(status, current.get("doing", ""), seconds)
        step = current.get("step") or steps[len(answers)]
        printed = current.get("output", "")
        answers.append(StepResult(step, "failed", text, printed, has_hung=status is None))
    return answers


def last_words(output: str) -> str:
    """A sentence with the first line that speaks of an error, or else with the last."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    line = next((each for each in lines if "error" in each.lower()), "".join(lines[-1:]))
    return f"It printed {quoted(line, 300)}." if line else ""


def _end(status: int | None, doing: str, seconds: float) -> str:
    if status is None:
        how = f"hung, and was stopped after {seconds:g} seconds"
    elif status < 0:
        how = f"ended on the signal {-status} ({signal.strsignal(-status)})"
    else:
        how = f"ended with the status {status}"
    return _sentence(doing, f"the process {how}")


def _sentence(doing: str, what: str) -> str:
    return f"While {doing}, {what}." if doing else f"{what[0].upper()}{what[1:]}."


def _cannot_start(python: str, reason: str) -> InputError:
    message = f"doctor cannot start {quoted(python, 300)} in the program's environment. {reason}"
    return InputError("bad-python", message, "Name a Python that starts, or leave --run off.")
