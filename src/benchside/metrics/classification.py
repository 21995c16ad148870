"""Two-class scores with intervals, which scikit-learn's metrics do not give."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from benchside.core.trials import Estimate
from benchside.metrics.intervals import average, mean_interval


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
    share = accuracy([call for call in calls if call.positive or not call.right])
    return Estimate(*(j if j is None else 2 * j / (1 + j) for j in (share.value, share.low, share.high)))
