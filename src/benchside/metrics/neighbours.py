"""All pairs of points within a radius.

A sorted grid gives the number of comparisons before any is made, so a pile of points is refused at once. A k-d tree
cannot promise that.
"""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from benchside.core.errors import InputError

MAX_PAIRS = 20_000_000
MAX_COMPARISONS = 200_000_000
# Decimals that are exactly the radius apart, such as 0.1 and 0.4 for 0.3, can be a little further in binary.
ROUNDING = 1e-9
_BATCH = 2**16

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class NearPairs:
    """`first` and `second` index `first_rows` and `second_rows`, which list the callers' rows by position in space.

    That order does not depend on the order given, so neither does a choice between equally good pairs.
    """

    first: NDArray[np.int32]
    second: NDArray[np.int32]
    distances: Floats
    first_rows: NDArray[np.intp]
    second_rows: NDArray[np.intp]


def near_pairs(
    first: Floats,
    second: Floats,
    first_groups: NDArray[np.int64],
    second_groups: NDArray[np.int64],
    *,
    scale: Floats,
    radii: Floats,
) -> NearPairs:
    """Pairs in one group whose difference, times `scale`, lies in the ellipsoid with these `radii`.

    `first` is finite and its groups count from 0. A row of `second` that is not finite, or in group -1, has no pair.
    """
    none = np.empty(0, np.int32)
    if not len(first):
        return NearPairs(none, none, np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp))
    dimensions = len(radii)
    # Cells grow beyond the radius where the cell numbers would not fit in 64 bits.
    side = min(2**24, int((2**62 / (first_groups.max() + 1)) ** (1 / dimensions)))
    low = first.min(axis=0)
    width = np.maximum(radii / scale * (1 + 1e-6), first.max(axis=0) / (side - 6) - low / (side - 6))
    strides = side ** np.arange(dimensions, dtype=np.int64)

    def in_grid(points: Floats, groups: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.int64], Floats]:
        with np.errstate(over="ignore", invalid="ignore"):
            cells = np.floor((points - low) / width) + 2
            rows = np.flatnonzero(((cells >= 1) & (cells <= side - 2)).all(axis=1) & (groups >= 0))
            rows = rows[np.argsort((points * [1, np.e, np.pi][:dimensions]).sum(axis=1)[rows])]
        keys = cells[rows].astype(np.int64) @ strides + groups[rows] * side**dimensions
        order = np.argsort(keys, kind="stable")
        return rows[order], keys[order], np.ascontiguousarray(points[rows[order]].T)

    first_rows, first_keys, first_axes = in_grid(first, first_groups)
    second_rows, second_keys, second_axes = in_grid(second, second_groups)
    # The three cells along x are one run of the sorted keys.
    shifts = [np.dot(steps, strides[1:]) for steps in product((-1, 0, 1), repeat=dimensions - 1)]
    starts, stops = (
        np.column_stack([np.searchsorted(second_keys, first_keys + shift + end).astype(np.int32) for shift in shifts])
        for end in (-1, 2)
    )
    counts = stops - starts
    work = np.cumsum(counts.sum(axis=1, dtype=np.int64))
    if work[-1] > MAX_COMPARISONS:
        raise _too_many(f"{MAX_COMPARISONS:,} pairs of spots lie within a few radii of each other")
    parts, total = [(none, none, np.empty(0))], 0
    bounds = np.unique([0, *np.searchsorted(work, np.arange(_BATCH, work[-1], _BATCH)), len(work)])
    for begin, end in pairwise(bounds):
        runs = counts[begin:end].ravel()
        ours = np.repeat(np.arange(begin, end), counts[begin:end].sum(axis=1))
        theirs = np.arange(len(ours)) + np.repeat(starts[begin:end].ravel() - (np.cumsum(runs) - runs), runs)
        with np.errstate(over="ignore"):
            squares = ((first_axes.take(ours, axis=1) - second_axes.take(theirs, axis=1)) * scale[:, None]) ** 2
            near = np.flatnonzero((squares / radii[:, None] ** 2).sum(axis=0) <= 1 + 2 * ROUNDING)
        if (total := total + len(near)) > MAX_PAIRS:
            raise _too_many(f"{MAX_PAIRS:,} pairs of spots lie within the radius")
        distances = np.sqrt(squares.take(near, axis=1).sum(axis=0))
        parts.append((ours[near].astype(np.int32), theirs[near].astype(np.int32), distances))
    left, right, distances = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return NearPairs(left, right, distances, first_rows, second_rows)


def _too_many(what: str) -> InputError:
    return InputError(
        f"More than {what}, which is the limit. Remove piled-up detections, give each spot's frame, or use a smaller "
        "radius."
    )
