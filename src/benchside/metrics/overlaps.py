"""The pixels that each pair of objects shares, counted without a table of all pairs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from benchside.core.errors import InputError
from benchside.formats.images import as_labels
from benchside.formats.pixels import Image, shape_text

_BLOCK = 2**20


@dataclass(frozen=True)
class Overlaps:
    """Each image's objects in label order. A pair that overlaps indexes the truth's by row, the result's by column."""

    truth_labels: Image
    truth_areas: Image
    result_labels: Image
    result_areas: Image
    rows: Image
    columns: Image
    shared: Image

    def iou(self) -> Image:
        union = self.truth_areas[self.rows] + self.result_areas[self.columns] - self.shared
        return np.asarray(self.shared / union)


def label_pair(truth: ArrayLike, result: ArrayLike) -> tuple[Image, Image]:
    truth, result = as_labels(truth, "The truth"), as_labels(result, "The result")
    if truth.shape != result.shape:
        raise InputError(f"The result is {shape_text(result.shape)}, but the truth is {shape_text(truth.shape)}.")
    return truth, result


def count_overlaps(truth: ArrayLike, result: ArrayLike) -> Overlaps:
    truth, result = (image.ravel() for image in label_pair(truth, result))
    blocks = [_runs(truth[at : at + _BLOCK], result[at : at + _BLOCK]) for at in range(0, truth.size or 1, _BLOCK)]
    first, second, pixels = _summed(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))
    truth_labels, truth_areas = _areas(first, pixels)
    result_labels, result_areas = _areas(second, pixels)
    both = (first != 0) & (second != 0)
    rows, columns = np.searchsorted(truth_labels, first[both]), np.searchsorted(result_labels, second[both])
    return Overlaps(truth_labels, truth_areas, result_labels, result_areas, rows, columns, pixels[both])


def _starts(first: Image, second: Image) -> Image:
    changed = np.ones(len(first), bool)
    np.not_equal(first[1:], first[:-1], out=changed[1:])
    changed[1:] |= second[1:] != second[:-1]
    return np.flatnonzero(changed)


def _runs(first: Image, second: Image) -> tuple[Image, Image, Image]:
    """Labels lie in long runs, so sorting the runs costs a small part of sorting the pixels."""
    starts = _starts(first, second)
    return _summed(first[starts], second[starts], np.diff(starts, append=len(first)))


def _summed(first: Image, second: Image, pixels: Image) -> tuple[Image, Image, Image]:
    order = np.lexsort((second, first))
    first, second = first[order], second[order]
    starts = _starts(first, second)
    return first[starts], second[starts], np.add.reduceat(pixels[order], starts)


def _areas(labels: Image, pixels: Image) -> tuple[Image, Image]:
    inside = labels != 0
    distinct, _, areas = _summed(labels[inside], labels[inside], pixels[inside])
    return distinct, areas
