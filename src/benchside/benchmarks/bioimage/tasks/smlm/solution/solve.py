"""Localise single molecules by fitting all the Gaussians of a frame together, by Poisson maximum likelihood."""

from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

Array = NDArray[Any]
PIXEL_NM, OFFSET, GAIN = 100, 100, 2
SIGMA = 1.33
REACH = np.arange(-4, 5)


def find(movie: Array, model: Array) -> Array:
    """Rows of frame, y, x and photons, for the peaks that `model` does not explain."""
    excess = ndimage.gaussian_filter(movie - model, (0, SIGMA, SIGMA), mode="constant")
    score = excess * np.sqrt(4 * np.pi * SIGMA**2 / model)
    peaks = (score > 4) & (excess == ndimage.maximum_filter(excess, (1, 3, 3)))
    return np.column_stack([np.argwhere(peaks), 4 * np.pi * SIGMA**2 * excess[peaks]])


def fit(movie: Array, background: Array, spots: Array, rounds: int) -> tuple[Array, Array, Array]:
    """Expectation-maximisation. Gives the spots, the model, and each spot's covariance beyond that of the optics."""
    spots = spots.copy()
    frame = spots[:, 0].astype(int)[:, None, None]
    rows, columns = (np.rint(spots[:, [axis]]).astype(int) + REACH for axis in (1, 2))
    index = np.ravel_multi_index((frame, rows[:, :, None], columns[:, None]), movie.shape, mode="clip")
    pixels, slot = np.unique(index, return_inverse=True)
    slot = slot.reshape(index.shape)
    seen, base = movie.ravel()[pixels], background.ravel()[pixels]
    for _ in range(rounds):
        dy, dx = rows - spots[:, [1]], columns - spots[:, [2]]
        down, across = (np.exp(-(d**2) / (2 * SIGMA**2)) / np.sqrt(2 * np.pi * SIGMA**2) for d in (dy, dx))
        light = (spots[:, [3]] * down)[:, :, None] * across[:, None]
        expected = base + np.bincount(slot.ravel(), light.ravel())
        light *= (seen / expected)[slot]
        by_row, by_column = np.einsum("nij->ni", light), np.einsum("nij->nj", light)
        spots[:, 3] = by_row.sum(axis=1) + 1e-6
        # Steps half as long again converge sooner, and are still stable.
        spots[:, 1] += 1.5 * (by_row * dy).sum(axis=1) / spots[:, 3]
        spots[:, 2] += 1.5 * (by_column * dx).sum(axis=1) / spots[:, 3]
    mixed = np.einsum("nij,ni,nj->n", light, dy, dx)
    moments = np.array([[(by_row * dy**2).sum(axis=1), mixed], [mixed, (by_column * dx**2).sum(axis=1)]])
    model = background.copy()
    model.ravel()[pixels] = expected
    return spots, model, (moments / spots[:, 3]).T - SIGMA**2 * np.eye(2)


def split(spots: Array, spread: Array) -> Array:
    """Replace each spot that is clearly elongated by two, along its long axis."""
    widths, axes = np.linalg.eigh(spread)
    wide = (widths[:, 1] > 0.1) & ((widths[:, 1] - widths[:, 0]) * np.sqrt(spots[:, 3]) > 9)
    step = np.zeros((wide.sum(), 4))
    step[:, 1:3] = axes[wide, :, 1] * np.sqrt(1.5 * widths[wide, 1:])
    halves = spots[wide] * (1, 1, 1, 0.5)
    return np.concatenate([spots[~wide], halves + step, halves - step])


def prune(spots: Array) -> Array:
    """Merge fits that have converged on one place, and drop the faintest."""
    spots = spots.copy()
    for pair in KDTree(spots[:, :3] * (100, 1, 1)).query_pairs(0.9, output_type="ndarray"):
        if spots[pair, 3].all():
            spots[pair[0], 1:] = *np.average(spots[pair, 1:3], axis=0, weights=spots[pair, 3]), spots[pair, 3].sum()
            spots[pair[1], 3] = 0
    return np.asarray(spots[spots[:, 3] > 170])


def main() -> None:
    raw = tifffile.imread("data/movie.tif")
    print(f"movie.tif: {raw.shape} {raw.dtype}, {raw.min()} to {raw.max()}")
    movie = np.maximum(raw.astype(float) - OFFSET, 0) / GAIN
    blocks = np.array_split(movie, len(movie) // 25)
    background = np.concatenate([np.broadcast_to(np.median(block, axis=0), block.shape) for block in blocks])
    background = ndimage.uniform_filter(background, (25, 3, 3))
    spots, model, spread = fit(movie, background, find(movie, background), 10)
    for _ in range(3):
        spots, model, _ = fit(movie, background, split(spots, spread), 20)
        background = np.maximum(ndimage.uniform_filter(movie - model + background, (25, 3, 3)), 1)
        spots, model, spread = fit(movie, background, np.concatenate([prune(spots), find(movie, model)]), 15)
    spots = prune(spots)
    spots = spots[np.argsort(spots[:, 0], kind="stable")]
    table = spots[:, [0, 2, 1]] * (1, PIXEL_NM, PIXEL_NM)
    np.savetxt("localisations.csv", table, fmt="%d,%.1f,%.1f", header="frame,x,y", comments="")

    edges = [np.arange(5 * size + 1) / 5 - 0.5 for size in movie.shape[1:]]
    sharp = np.histogram2d(spots[:, 1], spots[:, 2], edges)[0]
    mean = np.kron(movie.mean(axis=0), np.ones((5, 5)))
    picture = np.hstack([mean / mean.max(), np.minimum(sharp / 3, 1)])
    Image.fromarray((255 * picture).astype(np.uint8)).save("overlay.png")
    print(f"{len(spots)} localisations in {len(movie)} frames, with a median of {np.median(spots[:, 3]):.0f} photons.")
    print("overlay.png shows the mean of the movie beside the reconstruction.")


if __name__ == "__main__":
    main()
