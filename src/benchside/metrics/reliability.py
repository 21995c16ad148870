"""How scores vary between tasks and between repeats of one task."""

import math
import statistics
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from benchside.core.suite import Overview
from benchside.core.trials import Estimate, Trial
from benchside.metrics.intervals import Z, mean_interval

UNSTABLE = 0.2


def expected_best(scores: Sequence[float], draws: int) -> float:
    """The mean, over every choice of `draws` of the scores, of the best one."""
    weighted = (score * math.comb(below, draws - 1) for below, score in enumerate(sorted(scores)))
    return math.fsum(weighted) / math.comb(len(scores), draws)


def across_tasks(scores: Mapping[str, Sequence[float]]) -> dict[str, Estimate]:
    """From each task's repeats. Tasks weigh equally; one with too few repeats for a figure is left out of it."""
    means = {task: statistics.fmean(some) for task, some in scores.items() if some}
    spread = statistics.stdev(means.values()) if len(means) > 1 else None
    return {
        "mean": mean_interval(means.items()),
        "sd_across_tasks": Estimate(spread, spread, spread),
        "best_of_3": mean_interval((task, expected_best(some, 3)) for task, some in scores.items() if len(some) >= 3),
        # Rounded, because 0.9 − 0.7 is a little over 0.2 in floating point.
        "unstable_share": mean_interval(
            (task, round(max(some) - min(some), 12) > UNSTABLE) for task, some in scores.items() if len(some) > 1
        ),
    }


def correlation(points: Sequence[tuple[Hashable, float, float]]) -> Estimate:
    """Pearson's r of `(cluster, x, y)` points, with Fisher's interval for as many points as there are clusters."""
    xs, ys = [x for _, x, _ in points], [y for _, _, y in points]
    if len(points) < 3 or min(xs) == max(xs) or min(ys) == max(ys):
        return Estimate()
    r, clusters = max(-1.0, min(1.0, statistics.correlation(xs, ys))), len({cluster for cluster, _, _ in points})
    if clusters <= 3 or abs(r) == 1:
        return Estimate(r, -1.0, 1.0)
    centre, margin = math.atanh(r), Z / math.sqrt(clusters - 3)
    return Estimate(r, math.tanh(centre - margin), math.tanh(centre + margin))


def mean_over_repeats(trials: Sequence[Trial[Any]]) -> Estimate:
    """For a suite of one item, whose repeats are the independent units."""
    return mean_interval((trial.repeat, trial.grade.score or 0.0) for trial in trials)


def task_overview(trials: Mapping[str, Sequence[Trial[Any]]]) -> Overview:
    """Reliability over suites of one task each, broken down by their tags."""

    def figures(tasks: Sequence[str]) -> dict[str, Estimate]:
        return across_tasks({task: [trial.grade.score or 0.0 for trial in trials[task]] for task in tasks})

    groups: dict[str, dict[str, list[str]]] = {}
    for task, some in sorted(trials.items()):
        for tag, value in some[0].case.tags.items() if some else ():
            groups.setdefault(tag, {}).setdefault(value, []).append(task)
    breakdown = {
        tag: {value: (sum(len(trials[t]) for t in tasks), figures(tasks)["mean"]) for value, tasks in values.items()}
        for tag, values in groups.items()
    }
    notes = [
        f"mean weighs the {sum(map(bool, trials.values()))} graded tasks equally, and its interval is across tasks. "
        f"unstable_share is the share of tasks whose repeats differ by more than {UNSTABLE}."
    ]
    return Overview("mean", figures(list(trials)), {}, breakdown, notes)
