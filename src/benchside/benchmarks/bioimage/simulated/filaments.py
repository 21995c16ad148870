"""Microtubules that regrow in flat cells, over cytoplasmic haze and among bright aggregates."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from benchside.benchmarks.bioimage.simulated import curves, microscope
from benchside.benchmarks.bioimage.simulated.microscope import Floats

SHAPE = (384, 384)
PIXEL_UM = 0.1
HALF_WIDTH = 2.0
STEP = 5.0
# One cell for each range of filament counts, so that no single length fits the whole set.
COUNTS = ((6, 10), (10, 15), (15, 21), (21, 28), (28, 36))


def build(folder: Path, rng: Generator) -> None:
    rows = []
    for number, counts in enumerate(rng.permutation(COUNTS), 1):
        name = f"cell_{number}"
        depth = _cell(rng)
        paths = [_filament(rng, depth) for _ in range(rng.integers(*counts))]
        polymer, mask = _draw(rng, paths)
        specimen = polymer + _cytoplasm(rng, depth) + _aggregates(rng, depth)
        photons = microscope.blur(specimen, 1.1, haze=0.25) * microscope.illumination(rng, SHAPE, 0.4)
        image = microscope.record(rng, photons * rng.uniform(0.8, 1.4))
        microscope.save_image(folder / "input" / f"{name}.tif", image, "YX", pixel_um=PIXEL_UM)
        microscope.save_image(folder / "truth" / "masks" / f"{name}.tif", mask.astype(np.uint8), "YX")
        rows.append((name, sum(len(path) - 1 for path in paths) * STEP * PIXEL_UM))
    microscope.save_table(folder / "truth" / "lengths.csv", ("image", "length_um"), rows)


def _cell(rng: Generator) -> Floats:
    """About how many pixels each place lies inside the cell's outline. Negative outside."""
    y, x = np.indices(SHAPE) - (np.array(SHAPE) / 2)[:, None, None]
    angle = np.arctan2(y, x)
    outline = 168 + sum(rng.uniform(2, 6) * np.cos(lobes * angle + rng.uniform(0, 2 * np.pi)) for lobes in (2, 3, 5))
    return np.asarray(outline - np.hypot(y, x))


def _filament(rng: Generator, depth: Floats) -> Floats:
    """A curve of at least 4 µm that ends before the cell's edge, and so lies wholly in the image."""
    while True:
        start = rng.uniform(0, np.subtract(SHAPE, 1))
        path = curves.wander(rng, start, rng.normal(size=2), steps=int(rng.integers(14, 56)), step=STEP, bend=0.06)
        y, x = np.rint(path).astype(int).clip(0, np.subtract(SHAPE, 1)).T
        path = path[np.logical_and.accumulate(depth[y, x] > 5)]
        if len(path) > 8:
            return path


def _draw(rng: Generator, paths: list[Floats]) -> tuple[Floats, NDArray[np.bool_]]:
    polymer, mask = np.zeros(SHAPE), np.zeros(SHAPE, bool)
    for path in paths:
        distance = np.full(SHAPE, 4.0)
        curves.carve(distance, path, reach=4)
        near = distance < 4
        polymer[near] += 55 * 4 ** rng.random() * np.exp(-0.5 * (distance[near] / 0.7) ** 2)
        mask |= distance <= HALF_WIDTH
    return polymer * np.exp(0.2 * microscope.smooth_field(rng, SHAPE, 4)), mask


def _cytoplasm(rng: Generator, depth: Floats) -> Floats:
    thickness = expit(depth / 4) * (0.3 + depth.clip(0) / 150)
    mottle = 0.25 * microscope.smooth_field(rng, SHAPE, 22) + 0.05 * microscope.smooth_field(rng, SHAPE, 4)
    return np.asarray(12 + rng.uniform(70, 110) * thickness * np.exp(mottle))


def _aggregates(rng: Generator, depth: Floats) -> Floats:
    light = np.zeros(SHAPE)
    for centre in rng.choice(np.argwhere(depth > 8), rng.integers(25, 60)):
        sigma = 1.2 * 3 ** rng.random()
        y, x = (np.exp(-0.5 * ((np.arange(size) - at) / sigma) ** 2) for size, at in zip(SHAPE, centre, strict=True))
        light += rng.uniform(120, 380) * np.outer(y, x)
    return light
