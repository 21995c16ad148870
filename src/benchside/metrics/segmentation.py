"""Scores for masks and label images, of any number of dimensions.

Label 0 is the background, and an object is all the pixels of one label, connected or not. The instance scores are those
of `stardist.matching`, except that two empty images score 1, so that any truth scores 1 against itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from benchside.core.errors import InputError
from benchside.formats.pixels import Image
from benchside.metrics.overlaps import count_overlaps, label_pair

# Divided and not stepped, so that an IoU of 11/20 equals the threshold 0.55 to the last bit.
MEAN_AP_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))


@dataclass(frozen=True)
class Matches:
    """Counts at one IoU threshold. Add them to pool images: `sum(matches, Matches())`."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    summed_iou: float = 0.0

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, self.summed_iou + other.summed_iou)

    @property
    def precision(self) -> float:
        return self._share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self._share(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return self._share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def ap(self) -> float:
        return self._share(self.tp, self.tp + self.fp + self.fn)

    @property
    def panoptic_quality(self) -> float:
        return self._share(2 * self.summed_iou, 2 * self.tp + self.fp + self.fn)

    @property
    def mean_matched_iou(self) -> float:
        return self._share(self.summed_iou, self.tp)

    def _share(self, part: float, whole: int) -> float:
        return part / whole if self.tp else float(self.fp == self.fn == 0)


def dice(truth: ArrayLike, result: ArrayLike) -> float:
    """Overlap of the two non-zero foregrounds, 2|A∩B| / (|A| + |B|). Two empty images score 1."""
    truth, result = label_pair(truth, result)
    total = int(np.count_nonzero(truth)) + int(np.count_nonzero(result))
    return 2 * int(np.count_nonzero(np.logical_and(truth, result))) / total if total else 1.0


def match_instances(truth: ArrayLike, result: ArrayLike, *, iou: float = 0.5) -> Matches:
    """Pair objects one to one: as many pairs with an IoU of at least `iou` as possible, then the most total IoU."""
    return match_at(truth, result, [iou])[0]


def match_at(truth: ArrayLike, result: ArrayLike, thresholds: Iterable[float]) -> list[Matches]:
    """`match_instances` at each threshold, from one pass over the pixels."""
    overlaps = count_overlaps(truth, result)
    ious, matches = overlaps.iou(), []
    for threshold in thresholds:
        if not 0 < threshold <= 1:
            raise InputError(f"An IoU threshold must be above 0 and at most 1, and {threshold} is not.")
        close = ious >= threshold
        matched = _assign(overlaps.rows[close], overlaps.columns[close], ious[close])
        tp = len(matched)
        matches.append(
            Matches(tp, len(overlaps.result_labels) - tp, len(overlaps.truth_labels) - tp, float(matched.sum()))
        )
    return matches


def instance_f1(truth: ArrayLike, result: ArrayLike, *, iou: float = 0.5) -> float:
    """2TP / (2TP + FP + FN)."""
    return match_instances(truth, result, iou=iou).f1


def average_precision(truth: ArrayLike, result: ArrayLike, *, iou: float = 0.5) -> float:
    """TP / (TP + FP + FN), as in the 2018 Data Science Bowl and Cellpose. It is not COCO's area under a curve."""
    return match_instances(truth, result, iou=iou).ap


def mean_average_precision(
    truth: ArrayLike, result: ArrayLike, *, thresholds: Sequence[float] = MEAN_AP_THRESHOLDS
) -> float:
    """`average_precision` averaged over the thresholds 0.50, 0.55, …, 0.95."""
    return fmean(matches.ap for matches in match_at(truth, result, thresholds))


def panoptic_quality(truth: ArrayLike, result: ArrayLike, *, iou: float = 0.5) -> float:
    """The matched pairs' summed IoU / (TP + FP/2 + FN/2) (Kirillov et al. 2019)."""
    return match_instances(truth, result, iou=iou).panoptic_quality


def _assign(rows: Image, columns: Image, ious: Image) -> Image:
    """The IoUs of the chosen pairs. Above 0.5 no pair has a rival, so SciPy is seldom loaded."""
    if len(np.unique(rows)) == len(np.unique(columns)) == len(ious):
        return ious
    from benchside.metrics.assignment import assign

    return ious[assign(rows.astype(np.int32), columns.astype(np.int32), 1 - ious)]
