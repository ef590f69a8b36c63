"""The largest sweeps take a seeded sample of their cases, unless ALL_CASES is set, as in CI."""

import os
import random


def sample(cases, count, seed=""):
    """They stay in their order."""
    cases = list(cases)
    if os.environ.get("ALL_CASES") or len(cases) <= count:
        return cases
    chosen = random.Random(seed).sample(range(len(cases)), count)
    return [cases[index] for index in sorted(chosen)]
