"""Crowded puncta in the cytoplasm of single cells, among tubules and a diffuse pool of the same protein."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchside.benchmarks.bioimage.simulated import microscope
from benchside.benchmarks.bioimage.simulated.emitters import filament, render
from benchside.benchmarks.bioimage.simulated.microscope import Floats

STACKS = 3
SHAPE = (24, 192, 192)
PIXEL_UM, Z_UM = 0.1, 0.3
PSF_SIGMA = (1.15, 1.25, 1.25)
# The least distance between two puncta, in widths of the point-spread function: closer pairs cannot be resolved.
SEPARATION = 3.2


def build(folder: Path, rng: Generator) -> None:
    spots: list[tuple[object, ...]] = []
    counts = []
    for number in range(1, STACKS + 1):
        name = f"cell_{number}"
        cytoplasm, nucleus = _cell(rng)
        puncta = _puncta(rng, cytoplasm, round(np.exp(rng.uniform(np.log(170), np.log(620)))))
        photons = np.exp(rng.uniform(np.log(1500), np.log(24000), len(puncta)))
        sharp = render(SHAPE, puncta, photons, np.outer(rng.uniform(1, 1.15, len(puncta)), PSF_SIGMA))
        focused = sharp + microscope.blur(_diffuse(rng, cytoplasm, nucleus), PSF_SIGMA)
        depth = np.exp(-np.arange(SHAPE[0]) * Z_UM / rng.uniform(4.5, 6.5))[:, None, None]
        light = depth * microscope.illumination(rng, SHAPE, 0.3)
        stack = microscope.record(rng, light * (0.85 * focused + 0.15 * microscope.blur(focused, (3, 6, 6))) + 1)
        microscope.save_image(folder / f"input/{name}.tif", stack, "ZYX", pixel_um=PIXEL_UM, z_um=Z_UM)
        spots += [(name, x, y, z) for z, y, x in puncta]
        counts.append((name, len(puncta)))
    microscope.save_table(folder / "truth/puncta.csv", ("image", "x", "y", "z"), spots)
    microscope.save_table(folder / "truth/counts.csv", ("image", "count"), counts)


def _cell(rng: Generator) -> tuple[Floats, Floats]:
    """Soft masks of the cytoplasm and the nucleus of a cell that sits like a dome on the coverslip."""
    z, y, x = np.indices(SHAPE, float, sparse=True)
    y, x = y - SHAPE[1] / 2, x - SHAPE[2] / 2
    outline = 80 * (1 + 0.06 * microscope.smooth_field(rng, SHAPE[1:], 18))
    cell = expit(30 * (1 - np.hypot(np.hypot(y, x) / outline, (z - 2) / 20))) * expit(3 * (z - 1.5))
    dy, dx = rng.uniform(-14, 14, 2)
    across = np.hypot((y - dy) / rng.uniform(27, 38), (x - dx) / rng.uniform(27, 38))
    nucleus = expit(20 * (1 - np.hypot(across, (z - 10) / 6.5)))
    return cell * (1 - nucleus), cell * nucleus


def _puncta(rng: Generator, cytoplasm: Floats, count: int) -> Floats:
    crowding = (cytoplasm > 0.9) * np.exp(1.5 * microscope.smooth_field(rng, SHAPE, (3, 8, 8)).clip(max=2))
    voxels = rng.choice(crowding.size, 10 * count, p=crowding.ravel() / crowding.sum())
    candidates = np.column_stack(np.unravel_index(voxels, SHAPE)) + rng.uniform(-0.5, 0.5, (len(voxels), 3))
    kept = candidates[:1]
    for candidate in candidates[1:]:
        if len(kept) < count and np.linalg.norm((kept - candidate) / PSF_SIGMA, axis=1).min() >= SEPARATION:
            kept = np.vstack([kept, candidate])
    return np.asarray(kept)


def _diffuse(rng: Generator, cytoplasm: Floats, nucleus: Floats) -> Floats:
    tubules = []
    for _ in range(70):
        path = filament(rng, rng.uniform(20, SHAPE[1] - 20, 2), rng.uniform(50, 110), 0.6, step=0.5)
        tubules.append(np.column_stack([rng.uniform(3, 15) + np.linspace(0, rng.normal(0, 2), len(path)), path]))
    network = render(SHAPE, np.concatenate(tubules), 130, 0.5)
    pool = rng.uniform(35, 65) * np.exp(0.4 * microscope.smooth_field(rng, SHAPE, (2.5, 7, 7)))
    return np.asarray(cytoplasm * (pool + network) + 0.3 * nucleus * pool)
