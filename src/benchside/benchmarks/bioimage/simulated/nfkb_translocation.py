"""A p65 reporter that enters the nucleus after TNF, in wells whose responses differ in size, speed and persistence."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from benchside.benchmarks.bioimage.simulated.cells import (
    Monolayer,
    brightnesses,
    colonies,
    grow_monolayer,
    paint,
    scatter,
)
from benchside.benchmarks.bioimage.simulated.microscope import (
    Floats,
    blur,
    illumination,
    record,
    save_image,
    save_table,
    smooth_field,
)

CONDITIONS = ("vehicle", "compound_A", "compound_B", "compound_C")
MINUTES = np.arange(0, 100, 10)
SIZE = 320
PIXEL_UM = 0.65
RING_UM = 4.0


def build(folder: Path, rng: Generator) -> None:
    resting = rng.uniform(0.3, 0.65)
    strengths = rng.uniform(1.0, 2.0) * np.append(1, rng.permutation([0.25, 0.6, 1.3]) * rng.uniform(0.75, 1.25, 3))
    course: list[tuple[str, int, float]] = []
    peaks: list[tuple[str, int, float]] = []
    for condition, strength in zip(CONDITIONS, strengths, strict=True):
        centres = scatter(rng, colonies(rng, SIZE, 30, margin=22), int(rng.integers(32, 42)), spacing=24)
        layer = grow_monolayer(rng, SIZE, centres, nucleus_radius=11, cell_radius=26)
        expression = brightnesses(rng, len(centres), 6)
        photons, ratios = _film(rng, layer, expression, _responses(rng, expression, resting, strength))
        movie = record(rng, photons)
        save_image(folder / f"input/{condition}.tif", movie, "TCYX", pixel_um=PIXEL_UM, interval_s=600)
        course += [(condition, int(minute), row.mean()) for minute, row in zip(MINUTES, ratios, strict=True)]
        peaks += [(condition, cell, peak) for cell, peak in enumerate(ratios.max(axis=0), 1)]
    save_table(folder / "truth/time_course.csv", ("condition", "time_min", "ratio"), course)
    save_table(folder / "truth/peaks.csv", ("condition", "cell", "peak_ratio"), peaks)


def _responses(rng: Generator, expression: Floats, resting: float, strength: float) -> Floats:
    """Nuclear over cytoplasmic concentration, as (time, cell): a pulse that settles on a plateau."""
    cells = len(expression)
    phase = MINUTES[:, None] / (rng.uniform(18, 50) * rng.lognormal(0, 0.18, cells))
    pulse = (phase * np.exp(1 - phase)) ** rng.uniform(2, 4)
    plateau = rng.uniform(0.1, 0.6)
    shape = np.where(phase < 1, pulse, plateau + (1 - plateau) * pulse)
    responds = rng.random(cells) < rng.uniform(0.75, 0.95)
    # Cells with much reporter respond less, so an analysis that loses the dim ones is biased.
    rise = 1.6 * strength / np.sqrt(expression) * rng.lognormal(0, 0.2, cells) * np.where(responds, 1, 0.1)
    return np.asarray(resting * rng.lognormal(0, 0.15, cells) + rise * shape)


def _film(rng: Generator, start: Monolayer, expression: Floats, responses: Floats) -> tuple[Floats, Floats]:
    """The light at the camera, and the ratio that the brief defines, as (time, cell), before any optics."""
    labels = np.arange(1, len(expression) + 1)
    marker, reporter = 60 * expression, 150 * expression**0.6 * rng.lognormal(0, 0.12, len(labels))
    lamp = illumination(rng, (SIZE, SIZE), 0.5)
    medium = rng.uniform(280, 380) * np.exp(0.06 * smooth_field(rng, (SIZE, SIZE), 90))
    bleaching = np.linspace(1, rng.uniform(0.7, 0.85), len(responses))
    frames, ratios = [], []
    for layer, response, left in zip(_crawl(rng, start), responses, bleaching, strict=False):
        in_nucleus = layer.nuclei > 0
        # The amount of reporter is conserved, and a nucleus holds about a third of what the cytoplasm could.
        level = left * reporter / (1 + response / 3)
        nuclear = paint(layer.nuclei, 0.85 * level * response) * layer.chromatin**0.3
        p65 = np.where(in_nucleus, nuclear, paint(layer.cells, level) * layer.cytoplasm)
        distance, nearest = ndimage.distance_transform_edt(~in_nucleus, PIXEL_UM, return_indices=True)
        ring = layer.cells * (~in_nucleus & (distance <= RING_UM) & (layer.nuclei[tuple(nearest)] == layer.cells))
        ratios.append(ndimage.mean(p65, layer.nuclei, labels) / ndimage.mean(p65, ring, labels))
        histone = left * paint(layer.nuclei, marker) * layer.chromatin
        frames.append([lamp * (blur(histone, 1.0) + 0.12 * medium), lamp * (blur(p65, 1.0) + left * medium)])
    return np.array(frames), np.array(ratios)


def _crawl(rng: Generator, layer: Monolayer) -> Iterator[Monolayer]:
    """The sheet, carried along by a smooth flow and shaken by the stage, at one time point after another."""
    flow = np.array([0.4 * smooth_field(rng, (SIZE, SIZE), 30) for _ in "yx"])
    grid = np.indices((SIZE, SIZE), float)
    while True:
        y, x = np.clip(np.rint(grid + rng.uniform(-1.5, 1.5, (2, 1, 1))), 0, SIZE - 1).astype(int)
        yield Monolayer(layer.nuclei[y, x], layer.cells[y, x], layer.chromatin[y, x], layer.cytoplasm[y, x])
        grid += flow
