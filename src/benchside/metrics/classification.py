"""Classification scores with intervals, which scikit-learn's metrics do not give."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from benchside.core.trials import Estimate
from benchside.metrics.intervals import Z, average, mean_interval, t_quantile, wilson

MEASURES = ("f1", "precision", "recall")


class Call(NamedTuple):
    """One decision: whether the truth is the positive class, and whether the decision was right."""

    cluster: Hashable
    positive: bool
    right: bool


def accuracy(calls: Sequence[Call]) -> Estimate:
    return mean_interval((call.cluster, call.right) for call in calls)


def recall(calls: Sequence[Call], *, positive: bool = True) -> Estimate:
    """Accuracy within one true class. With `positive=False` it is specificity."""
    return accuracy([call for call in calls if call.positive == positive])


def balanced_accuracy(calls: Sequence[Call]) -> Estimate:
    """The mean of the two classes' recalls, 0.5 for any constant answer. Empty unless both classes occur."""
    return average([recall(calls), recall(calls, positive=False)])


def precision(calls: Sequence[Call]) -> Estimate:
    """TP / (TP + FP). Empty when nothing was called positive."""
    return accuracy([call for call in calls if call.positive == call.right])


def f1(calls: Sequence[Call]) -> Estimate:
    """2TP / (2TP + FP + FN). Its interval is that of the share J = TP / (TP + FP + FN), mapped by 2J / (1 + J)."""
    return _as_f1(accuracy([call for call in calls if call.positive or not call.right]))


def _as_f1(share: Estimate) -> Estimate:
    return Estimate(*(j if j is None else 2 * j / (1 + j) for j in (share.value, share.low, share.high)))


class Labelled(NamedTuple):
    """One decision among any number of classes. `said` is `None` for no answer, which is wrong and is in no class."""

    cluster: Hashable
    truth: str
    said: str | None


def for_class(measure: str, calls: Sequence[Labelled], label: str) -> Estimate:
    """One class's `f1`, `precision` or `recall`. Empty where its denominator is 0."""
    return _measured(measure, _hits(measure, calls)[label])


def macro(measure: str, calls: Sequence[Labelled]) -> Estimate:
    """The mean of that measure over the true classes; a class never answered has precision 0.

    Macro recall is balanced accuracy. The interval spans two others. Combining each class's own clustered interval
    (MOVER) allows for a class that rests on few clusters. Wilson's interval at the size that the linearised
    cluster-robust variance implies allows for clusters that are hard or easy in every class at once.
    """
    if not calls:
        return Estimate()
    hits, labels = _hits(measure, calls), sorted({call.truth for call in calls})
    apart = average([_measured(measure, hits[label]) if hits[label] else Estimate(0.0, 0.0, 1.0) for label in labels])
    assert apart.value is not None and apart.low is not None and apart.high is not None
    residuals = dict.fromkeys((call.cluster for call in calls), 0.0)
    for group in filter(None, (hits[label] for label in labels)):
        share = sum(hit for _, hit in group) / len(group)
        slope = 2 / (1 + share) ** 2 if measure == "f1" else 1
        for cluster, hit in group:
            residuals[cluster] += slope * (hit - share) / len(group) / len(labels)
    k, squares = len(residuals), math.fsum(residual**2 for residual in residuals.values())
    size = float(k)
    if k > 1 and squares > 1e-18:
        size = apart.value * (1 - apart.value) / (squares * k / (k - 1)) * (Z / t_quantile(k - 1)) ** 2
    together = wilson(apart.value, size)
    assert together.low is not None and together.high is not None
    return Estimate(apart.value, max(0.0, min(apart.low, together.low)), min(1.0, max(apart.high, together.high)))


def _hits(measure: str, calls: Sequence[Labelled]) -> dict[str | None, list[tuple[Hashable, bool]]]:
    """For each class, the calls in the measure's denominator, as their cluster and whether they were right."""
    hits = defaultdict(list)
    for cluster, truth, said in calls:
        for label in {"recall": (truth,), "precision": (said,), "f1": {truth, said}}[measure]:
            hits[label].append((cluster, truth == said))
    return hits


def _measured(measure: str, hits: Sequence[tuple[Hashable, bool]]) -> Estimate:
    share = mean_interval(hits)
    return _as_f1(share) if measure == "f1" else share
