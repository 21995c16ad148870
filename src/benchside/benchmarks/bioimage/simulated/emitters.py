"""Point sources that lie between pixel centres, and the curves that carry them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import ndtr

from benchside.benchmarks.bioimage.simulated.microscope import Floats


def render(shape: Sequence[int], positions: Floats, photons: ArrayLike, sigma: ArrayLike) -> Floats:
    """Gaussian spots, integrated over each pixel. Light that falls outside `shape` is lost.

    `positions` has a row for each spot and a column for each axis, with the centre of the first pixel at 0. `sigma`,
    in pixels, is broadcast against it. Along an axis where it is 0, such as time, a spot stays in one pixel.
    """
    widths = np.maximum(np.broadcast_to(sigma, positions.shape), 1e-9)
    light = np.broadcast_to(np.asarray(photons, float), len(positions))[:, None]
    index = np.zeros((len(positions), 1), int)
    for size, centre, width in zip(shape, positions.T[..., None], widths.T[..., None], strict=True):
        reach = round(4 * width.max())
        pixels = np.rint(centre).astype(int) + np.arange(-reach, reach + 1)
        share = ndtr((pixels + 0.5 - centre) / width) - ndtr((pixels - 0.5 - centre) / width)
        share[(pixels < 0) | (pixels >= size)] = 0
        light = (light[:, :, None] * share[:, None]).reshape(len(positions), -1)
        index = (index[:, :, None] * size + pixels.clip(0, size - 1)[:, None]).reshape(len(positions), -1)
    return np.asarray(np.bincount(index.ravel(), light.ravel(), int(np.prod(shape))), float).reshape(shape)


def filament(rng: Generator, middle: Floats, length: float, bend: float, step: float = 0.25) -> Floats:
    """Points `step` apart on a smooth plane curve through `middle`. `bend` is its typical turn, in radians."""
    along = np.linspace(0, np.pi, round(length / step))
    waves = np.arange(1, 5)[:, None]
    heading = rng.uniform(0, 2 * np.pi) + bend * rng.standard_normal(4) @ (np.cos(waves * along) / waves)
    points = step * np.column_stack([np.sin(heading), np.cos(heading)]).cumsum(axis=0)
    return np.asarray(points - points[len(points) // 2] + middle)
