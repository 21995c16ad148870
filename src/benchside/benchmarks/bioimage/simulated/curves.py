"""Random curves in two or three dimensions, and their distance maps. Points are in array order: (z,) y, x."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from benchside.benchmarks.bioimage.simulated.microscope import Floats


def wander(rng: Generator, start: Floats, heading: Floats, *, steps: int, step: float, bend: float) -> Floats:
    """`steps` + 1 points, `step` apart, on a smooth curve that turns by about `bend` radians a step."""
    turns = ndimage.gaussian_filter1d(rng.normal(0, 2.5 * bend, (steps, len(start))), 2, axis=0)
    points = [start]
    for turn in turns:
        heading = heading / np.linalg.norm(heading) + turn
        points.append(points[-1] + step * heading / np.linalg.norm(heading))
    return np.array(points)


def carve(distance: Floats, points: Floats, *, reach: float, radius: float = 0, spacing: Sequence[float] = ()) -> None:
    """Lower `distance` to the signed distance from a tube round `points`, wherever that is within `reach`.

    Lengths are in the unit of `spacing`, the size of a pixel along each axis, which is 1 by default.
    """
    size = np.array(spacing or [1] * distance.ndim)
    for start, end in pairwise(points):
        low = np.ceil((np.minimum(start, end) - radius - reach) / size).astype(int).clip(0, distance.shape)
        high = np.ceil((np.maximum(start, end) + radius + reach) / size).astype(int).clip(0, distance.shape)
        offset = (np.moveaxis(np.indices(high - low), 0, -1) + low) * size - start
        axis = end - start
        along = np.clip(offset @ axis / (axis @ axis), 0, 1)
        box = distance[tuple(map(slice, low, high))]
        np.minimum(box, np.linalg.norm(offset - along[..., None] * axis, axis=-1) - radius, out=box)
