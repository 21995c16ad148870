"""Models that need no model: the floor and the ceiling of each suite."""

from collections.abc import Callable
from random import Random
from typing import Any

from benchside.core.errors import InputError
from benchside.core.suite import Suite
from benchside.core.trials import FREE, Attempt, Case, TrialId

RANDOM, CONSTANT, REFERENCE = "baseline/random", "baseline/constant", "baseline/reference"

_REPLIES: dict[str, Callable[[Suite[Any], Case[Any], Random], str]] = {
    RANDOM: lambda suite, case, rng: suite.random_reply(case.item, rng),
    CONSTANT: lambda suite, case, rng: suite.constant_reply(case.item),
    REFERENCE: lambda suite, case, rng: suite.reference_reply(case),
}
NOTES = {
    RANDOM: "baseline/random guesses. It is not a model.",
    CONSTANT: "baseline/constant ignores the question. It is not a model.",
    REFERENCE: "baseline/reference replays the key, or runs the reference solution. It is not a model.",
}


def is_baseline(name: str) -> bool:
    if name.lower().startswith("baseline/") and name not in _REPLIES:
        raise InputError(f"There is no {name}. The baselines are {', '.join(_REPLIES)}.")
    return name in _REPLIES


def attempt(name: str, suite: Suite[Any], case: Case[Any], trial: TrialId, seed: int) -> Attempt:
    """Seeded by the trial, so the reply does not depend on which other trials are run."""
    return Attempt(_REPLIES[name](suite, case, Random(f"{seed} {tuple(trial)}")), usage=FREE)
