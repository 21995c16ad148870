"""Instance scores over several images."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from benchside.formats.pixels import Image
from benchside.metrics.segmentation import MEAN_AP_THRESHOLDS, Matches, dice, match_at


@dataclass(frozen=True)
class PooledInstances:
    """Counts are summed over the images, and Dice is averaged. `unsplit` means that the results look like masks."""

    matches: Matches
    mean_ap: float
    dice: float
    unsplit: bool

    def figures(self) -> dict[str, float]:
        counts = {name: getattr(self.matches, name) for name in ("tp", "fp", "fn", "precision", "recall", "f1", "ap")}
        return counts | {"mean_ap": self.mean_ap, "panoptic_quality": self.matches.panoptic_quality, "dice": self.dice}


def pool_instances(
    pairs: Iterable[tuple[Image, Image | None]], *, iou: float = 0.5, split: bool = False
) -> PooledInstances:
    """Each pair is a truth and a result. A result of `None` has no objects and a Dice of 0."""
    thresholds = (iou, *MEAN_AP_THRESHOLDS)
    pooled, dices, binary = [Matches()] * len(thresholds), [], True
    for truth, result in pairs:
        dices.append(0 if result is None else dice(truth, result))
        result = np.zeros(truth.shape, np.uint8) if result is None else result
        counts = match_at(_split(truth), _split(result), thresholds) if split else match_at(truth, result, thresholds)
        binary &= counts[0].tp + counts[0].fp <= 1
        pooled = [total + count for total, count in zip(pooled, counts, strict=True)]
    matches, *series = pooled
    unsplit = binary and 0 < matches.tp + matches.fp < matches.tp + matches.fn
    return PooledInstances(matches, fmean(step.ap for step in series), fmean(dices), unsplit)


def _split(image: Image) -> Image:
    """A binary mask's parts, joined across corners as in ImageJ. An image with several labels is already split."""
    foreground = image != 0
    if (foreground & (image != image.max())).any():
        return image
    from scipy.ndimage import label

    return np.asarray(label(foreground, np.ones((3,) * image.ndim))[0])
